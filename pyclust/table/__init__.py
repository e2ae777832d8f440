"""The typed table: reading, writing, column kinds, summaries and the sample."""
