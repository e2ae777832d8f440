"""Round-Trip kNN. docs/roundtrip.md describes the method."""
