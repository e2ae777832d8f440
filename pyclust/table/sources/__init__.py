"""Each kind of file or database, read as far as a table of cells."""
