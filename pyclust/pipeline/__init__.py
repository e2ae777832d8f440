"""A run's steps as plain functions, and the run folder."""
