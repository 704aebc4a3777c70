"""Infinite estimates, found in the same way for both families and any pattern of missing ties.

A ridge too weak to move a finite estimate stops an infinite one where the outcomes that it rules out
have probabilities near 1e-9. Along such a direction only the ridge is left to give any information.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.design import Design
from tiewise.errors import listing
from tiewise.model.estimate import Limit

_RIDGE_PER_DYAD, _FEWEST_DYADS = 1e-12, 100
"""Rounding in the information grows with the dyads. Fewer than these count as so many."""
_STRONG_RIDGE = 1e-6
"""Well clear of rounding. Its maximum is the start for the weakest ridge, and the answer if that fails."""
_UNDETERMINED = 3e-4
"""Times the ridge, the variance along a direction is near 0.05 if it is infinite, and 1e-9 if not."""
_NEGLIGIBLE = 1e-3
"""In standardised units: an entry of a direction that is so near a whole number is that number."""
_SLOWEST_DRIFT = 0.01
"""In standardised units: a coefficient that a weaker ridge would move by less goes to neither infinity."""


def ridges_for(design: Design) -> list[float]:
    """The weakest that rounding allows, after a stronger one that can always be reached."""
    weakest = _RIDGE_PER_DYAD * max(len(design.outcomes), _FEWEST_DYADS)
    return [_STRONG_RIDGE, weakest] if weakest < _STRONG_RIDGE else [weakest]


def undetermined(variances: Floats, ridge: float) -> Bools:
    return variances * ridge > _UNDETERMINED


@dataclass(frozen=True, eq=False)
class Directions:
    """The space of the standardised coefficients, split by whether the data determine it."""

    finite: Floats
    """Columns one standard error long, and uncorrelated."""
    infinite: Floats
    """Orthonormal columns."""

    @classmethod
    def of(cls, covariance: Floats, ridge: float) -> "Directions":
        variances, axes = np.linalg.eigh(covariance)
        free = undetermined(np.abs(variances), ridge)
        return cls(axes[:, ~free] * np.sqrt(np.abs(variances[~free])), axes[:, free])

    def limit(self, coefficients: Coefficients, drift: Floats) -> Limit | None:
        """`drift` is where the standardised coefficients would go if the ridge were weaker."""
        if not self.infinite.size:
            return None
        span, sds = coefficients.report @ self.infinite, coefficients.sds
        pivots = qr((span * sds[:, None]).T, pivoting=True)[2][: span.shape[1]]
        # In echelon form the noise shows: it lies between the entries and whole numbers.
        basis = span @ np.linalg.inv(span[pivots])
        noise = np.abs(basis - basis.round()) * sds[:, None] / sds[pivots] < _NEGLIGIBLE
        basis = np.where(noise, basis.round(), basis)
        speeds = (coefficients.report @ drift)[pivots]
        direction = basis @ np.where(np.abs(speeds * sds[pivots]) > _SLOWEST_DRIFT, speeds, 0.0)
        direction[np.abs(direction * sds) < _SLOWEST_DRIFT] = 0
        variances = len(coefficients.variances)
        return Limit(
            np.pad(direction, (0, variances)), np.pad(np.linalg.qr(basis)[0], ((0, variances), (0, 0)))
        )


def limit_notes(names: tuple[str, ...], limit: Limit | None) -> tuple[str, ...]:
    if limit is None:
        return ()
    values = [limit.value(unit, np.zeros(len(names))) for unit in np.eye(len(names))]
    infinite = [
        f"{name} is {'+' if v > 0 else '-'}∞" for name, v in zip(names, values, strict=True) if np.isinf(v)
    ]
    unknown = [name for name, value in zip(names, values, strict=True) if np.isnan(value)]
    notes = []
    if infinite:
        notes.append(
            f"No finite estimate: {listing(infinite)}, because some outcome of a dyad never occurs where the "
            "predictors single it out. The other estimates hold in that limit."
        )
    if unknown:
        notes.append(f"The data say nothing about {listing(unknown)}.")
    return tuple(notes)
