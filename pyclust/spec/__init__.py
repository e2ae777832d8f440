"""The YAML spec: its model, its loader and the starter that `pyclust init` writes."""
