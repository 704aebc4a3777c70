"""The terms that a formula can name, a family to a file."""
