"""Groups that differ, for any family: random effects, errors between groups, and separate fits."""
