"""Symmetric matrices whose rows may differ widely in scale, as those of covariances and informations do."""

from collections.abc import Callable

import numpy as np

from tiewise.arrays import Floats

TINY = 1e-300
"""Near the smallest double. It keeps a divisor from being 0, and changes no other number."""
_ROUNDING = 1e-13
"""A smaller eigenvalue of a correlation matrix is the rounding of 0."""


def inverse(matrix: Floats) -> Floats:
    """By Cholesky's factors. Raises LinAlgError unless the matrix is positive definite."""
    root = np.linalg.inv(np.linalg.cholesky(matrix))
    return root.T @ root


def covariance_root(covariance: Floats) -> Floats:
    """R with RR' a covariance matrix, which may be singular."""
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    variances, axes = np.linalg.eigh(covariance / np.maximum(np.outer(errors, errors), TINY))
    kept = variances > _ROUNDING
    return np.asarray(errors[:, None] * axes[:, kept] * np.sqrt(variances[kept]))


def rescaled(matrix: Floats, metric: Floats, function: Callable[[Floats], Floats]) -> Floats:
    """`matrix` with a function applied to its eigenvalues relative to the positive `metric`."""
    root = np.linalg.cholesky(metric)
    whitening = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(whitening @ matrix @ whitening.T)
    vectors = root @ vectors
    return np.asarray(vectors * function(values) @ vectors.T)
