"""The method of moments."""
