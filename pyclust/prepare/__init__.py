"""Preprocessing steps, and the coding that turns a table into a method's input."""
