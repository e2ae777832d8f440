"""TwoStep clustering. docs/twostep.md gives the formulas."""
