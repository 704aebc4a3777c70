"""Cholesky's factor and the inverse from it, a panel of columns at a time.

One call of LAPACK on the effects of 3,000 actors takes seconds, in which neither Ctrl-C nor `max_time` is
seen. The blocked forms do the same arithmetic, and call `check` between panels.

The loops call NumPy alone. SciPy has its own copy of BLAS, whose waiting threads compete with NumPy's for the
cores, and calling the two in turn is four times slower.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from tiewise.arrays import Floats

_AT_ONCE = 1_000
"""Up to this order a single call takes a few hundredths of a second."""
_PANEL = 128
"""Wide enough for matrix products to run at full speed."""


def cholesky(lower: Floats) -> Floats:
    """From a lower triangle, in its place where that can be done."""
    root, failed = lapack.dpotrf(lower, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    return np.asarray(root)


def _panels(order: int) -> list[tuple[int, int]]:
    return [(first, min(first + _PANEL, order)) for first in range(0, order, _PANEL)]


def cholesky_by_panels(lower: Floats, check: Callable[[], None]) -> Floats:
    """As `cholesky`.

    Take from a panel of A what the columns to its left explain. Then L11 L11' = A11 and L21 = A21 L11'^-1.
    """
    if len(lower) <= _AT_ONCE:
        return cholesky(lower)
    for first, end in _panels(len(lower)):
        check()
        panel = lower[first:, first:end] - (lower[first:end, :first] @ lower[first:, :first].T).T
        corner = np.linalg.cholesky(panel[: end - first])
        lower[first:end, first:end] = corner
        lower[end:, first:end] = np.linalg.solve(corner, panel[end - first :].T).T
    return lower


def inverse_by_panels(root: Floats, check: Callable[[], None]) -> Floats:
    """Z = (L L')^-1, in Fortran order. Only its lower triangle is sure to be filled.

    From the last panel to the first, with W = L21 L11^-1: Z21 = -Z22 W and Z11 = (L11 L11')^-1 - W' Z21.
    """
    if len(root) <= _AT_ONCE:
        return np.asarray(lapack.dpotri(root, lower=True)[0])
    inverse = np.empty_like(root, order="F")
    for first, end in reversed(_panels(len(root))):
        check()
        corner_inverse = np.linalg.inv(np.tril(root[first:end, first:end]))
        slopes = root[end:, first:end] @ corner_inverse
        below = -(inverse[end:, end:] @ slopes)
        inverse[end:, first:end], inverse[first:end, end:] = below, below.T
        inverse[first:end, first:end] = corner_inverse.T @ corner_inverse - slopes.T @ below
    return inverse
