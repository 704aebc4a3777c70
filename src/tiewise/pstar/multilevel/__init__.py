"""Fits in which groups have coefficients of their own."""
