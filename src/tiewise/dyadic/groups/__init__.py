"""Coefficients that differ between groups."""
