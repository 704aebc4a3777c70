"""Selection and influence, as tables and plots."""
