"""Maximum likelihood: with fixed effects, or by Laplace's approximation."""
