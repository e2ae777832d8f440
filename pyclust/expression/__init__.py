"""Formulas and fitted steps as small trees, which are evaluated on whole columns."""
