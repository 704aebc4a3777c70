"""One test for a whole family of statistics. In every array, row 0 is the data and the rest are draws.

The data are ranked among the draws by Mahalanobis distance (Lospinoso & Snijders 2019). Each row is
measured against all the others by the same rule, so that the rank is uniform if the rows are alike.

With r a row's residual from the regression on a basis, and S the covariance of the other rows' residuals, its
distance is r' (S + ridge)^-1 r. One singular value decomposition gives that for every row, from its leverage.
"""

import numpy as np

from tiewise.arrays import Floats

_SHRINKAGE = 0.01
"""The ridge, as a share of the variance. A family can have more statistics than there are draws."""
_NEGLIGIBLE = 1e-9
"""Smaller differences are taken for rounding error."""
_COLLINEAR = 1e-6
"""A smaller singular value of the standardised statistics adds no direction of its own."""
_DISTANCE_DECIMALS, _LOG_DECIMALS = 6, 9
"""Rows that differ by rounding error alone must tie in the ranking."""


def constant(rows: int) -> Floats:
    """The basis that allows for the mean alone."""
    return np.full((rows, 1), rows**-0.5)


def matched(statistics: Floats) -> Floats:
    """An orthonormal basis of the constant and the statistics that a fit has made agree with the data.

    Each draw strays from the mean partly because these statistics do, which the data cannot. Without
    taking that part out, a true model is rejected far less often than its p-values say.
    """
    centred = statistics - statistics.mean(axis=0)
    varying = centred[:, np.ptp(statistics, axis=0) > _NEGLIGIBLE]
    vectors, lengths, _ = np.linalg.svd(varying / varying.std(axis=0), full_matrices=False)
    # Half the rows' degrees of freedom are kept for the test itself.
    kept = min(int((lengths > _COLLINEAR).sum()), len(statistics) // 2 - 1)
    return np.hstack([constant(len(statistics)), vectors[:, :kept]])


def overall_test(values: Floats, basis: Floats, *, ordered: bool) -> tuple[float, float]:
    """The data's squared distance and its p-value, in what `basis` leaves unexplained.

    An `ordered` family is a distribution, and is compared by its running totals.
    """
    if ordered:
        values = values.cumsum(axis=1)
    centred = values - values.mean(axis=0)
    residuals = centred - basis @ (basis.T @ centred)
    freedom = len(values) - basis.shape[1]
    variances = (residuals**2).sum(axis=0) / freedom
    # Without a floor, any draw with a count that no other has would be infinitely far away.
    floors = np.where((values == np.round(values)).all(axis=0), 1.0, _NEGLIGIBLE * centred.var(axis=0))
    ridge = _SHRINKAGE * (variances.mean() if ordered else variances) + floors + _NEGLIGIBLE**2
    vectors, lengths, _ = np.linalg.svd(residuals / np.sqrt(ridge * freedom), full_matrices=False)
    leverage = vectors**2 @ (lengths**2 / (1 + lengths**2))
    share = leverage / np.maximum(1 - (basis**2).sum(axis=1), _NEGLIGIBLE)
    distances = np.round((freedom - 1) * share / np.maximum(1 - share, _NEGLIGIBLE), _DISTANCE_DECIMALS)
    ranked = _levelled(distances, basis)
    return float(distances[0]), float((ranked >= ranked[0]).mean())


def _levelled(distances: Floats, basis: Floats) -> Floats:
    """Log distances, less their trend in the matched statistics.

    Networks with more triangles vary more in their shared partners, say. They would fill the tail, where
    the data, whose statistics are central, could then seldom lie.
    """
    if basis.shape[1] == 1 or np.median(distances) == 0:
        return distances
    logs = np.log(distances + np.median(distances))
    return np.round(logs - basis @ (basis.T @ logs), _LOG_DECIMALS)
