"""From formulas and data to the arrays of a likelihood."""
