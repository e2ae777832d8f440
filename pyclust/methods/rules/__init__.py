"""Trees of rules: what the recursive method and the explanation of any labels share."""
