"""The recursive rule tree: segments that are themselves short rules."""
