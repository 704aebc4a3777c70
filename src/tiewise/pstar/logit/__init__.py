"""Exact likelihood and pseudolikelihood: logistic models, which need no simulation."""
