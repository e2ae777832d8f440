"""What the segments are, in the table's own units."""
