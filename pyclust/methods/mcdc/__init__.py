"""MCDC. docs/mcdc.md describes the method."""
