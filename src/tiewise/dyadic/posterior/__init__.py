"""Priors, the posterior sampler and cross-validation."""
