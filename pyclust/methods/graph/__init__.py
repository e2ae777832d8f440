"""Tools for directed graphs and their round trips. `pyclust.graph` lists the public ones."""
