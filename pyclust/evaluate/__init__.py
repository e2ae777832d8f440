"""Checks on a clustering and on its input."""
