"""Goodness of fit and prediction, for any family, through the Model protocol alone."""
