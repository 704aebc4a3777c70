"""Standard errors from the differences between independent groups, with their degrees of freedom.

The estimate solves Σ r_g = 0, where group g has the score r_g and the information W_g. Whatever makes groups
differ, its covariance is M (Σ Var r_g) M with M = (ΣW)⁻¹. The residual scores understate that, since the
fit is drawn to each group in proportion to its leverage. In coordinates where M = I, the leverage is W_g
itself, and a residual has the variance W_g (I - W_g) if the model is right. So it is multiplied by
(I - W_g)^(-1/2), which removes the bias exactly in that case: the correction known as CR2.

The estimated variance of a sum c·β is then Σ (a_g·r_g)², with a_g = (I - W_g)^(-1/2) c. Under the model its
terms have the covariances Ω_gh = [g = h] a_g'W_g a_g - (W_g a_g)·(W_h a_h), and Satterthwaite's degrees of
freedom are (tr Ω)² / tr Ω². They are one less than the groups if these are alike, and fewer if not.

A direction that one group alone determines, as ByGroup's do, has a leverage of 1 and no residual. It keeps
the variance that the model gives it, which is known without error.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.model.groups.random_effects import times

FEWEST_GROUPS = 5
"""With fewer, a variance between groups has at most 3 degrees of freedom, and intervals say little."""
_FEWEST_EFFECTIVE = 3
"""The same holds if one or two groups have most of the actors: (Σn)² / Σn² must reach this."""
_ALONE = 1e-6
"""A leverage so near 1 is 1, but for rounding."""


def enough_groups(sizes: Array) -> bool:
    """Whether groups with these numbers of actors can show how groups vary."""
    return bool(len(sizes) >= FEWEST_GROUPS and sizes.sum() ** 2 >= _FEWEST_EFFECTIVE * sizes @ sizes)


@dataclass(frozen=True, eq=False)
class ClusteredErrors:
    root: Floats
    """R with RR' = M. The other fields are in its coordinates."""
    leverages: Floats
    corrections: Floats
    residuals: Floats
    alone: Floats
    """The projection on the directions that one group determines."""

    @classmethod
    def of(cls, residuals: Floats, weights: Floats) -> "ClusteredErrors":
        """From each group's r and W."""
        root = np.linalg.inv(np.linalg.cholesky(weights.sum(axis=0))).T
        leverages = root.T @ weights @ root
        values, axes = np.linalg.eigh(leverages)
        alone = values > 1 - _ALONE
        factors = 1 / np.sqrt(np.where(alone, np.inf, 1 - values))
        corrections = axes * factors[:, None] @ axes.swapaxes(1, 2)
        own = (axes * alone[:, None] @ axes.swapaxes(1, 2)).sum(axis=0)
        return cls(root, leverages, corrections, times(corrections, residuals @ root), own)

    @property
    def covariance(self) -> Floats:
        return np.asarray(self.root @ (self.residuals.T @ self.residuals + self.alone) @ self.root.T)

    def freedom(self, sums: Floats) -> Floats:
        """For each row of weights on the coefficients; infinite where no variance is estimated."""
        found = np.full(len(sums), np.inf)
        for number, weights in enumerate(sums @ self.root):
            corrected = self.corrections @ weights
            pulled = times(self.leverages, corrected)
            own, shared = np.sum(corrected * pulled, axis=1), np.sum(pulled**2, axis=1)
            estimated = np.sum(own - shared)
            squares = np.sum(own**2 - 2 * own * shared) + np.sum((pulled.T @ pulled) ** 2)
            if estimated > _ALONE * (weights @ weights):
                found[number] = (estimated + weights @ self.alone @ weights) ** 2 / squares
        return found
