"""From text cells to numbers, dates and levels. Each column is judged as a whole."""
