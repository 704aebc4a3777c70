"""Tapering (Fellows & Handcock 2017): a penalty on statistics that stray from the observed ones.

P(y) ∝ exp(θ·g(y) - Σ τ (g(y) - m)²), with τ = 1 / (r² max(1, |m|)) for each estimated statistic of each
block. The centre m is the observed value, or its mean given the observed ties where some are unobserved.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.model.estimate import Estimate
from tiewise.model.linalg import inverse, rescaled

DEFAULT_R = 2.0
"""The penalty is 1 where a count is this many Poisson standard deviations from the centre."""
WIDTHS = (0.25, 0.5, 1.0, DEFAULT_R, 4.0, 8.0, 16.0)
"""Those among which `taper=True` chooses. Each has a quarter of the pull of the last."""
_LEAST_SHARE = 0.1
"""The floor on a share of variance or information, which would otherwise reach 0. Chosen by trial."""


@dataclass(frozen=True, eq=False)
class Taper:
    weights: Floats
    """Blocks by statistics: τ."""
    centre: Floats
    r: float

    @classmethod
    def of_estimate(cls, estimate: Estimate) -> "Taper | None":
        if (centre := estimate.arrays.get("centre")) is None:
            return None
        r = float(estimate.arrays["r"])
        return cls(taper_weights(centre, ~np.isin(estimate.names, estimate.fixed), r), centre, r)


def taper_weights(sizes: Floats, estimated: Bools, r: float) -> Floats:
    return estimated / (r**2 * np.maximum(1, np.abs(sizes)))


def variances_under_taper(spreads: Floats, taper: Floats) -> Floats:
    """By block, the variance of the score, from the covariance Σ of the statistics under the taper.

    The centre moves with the data, so the score's derivative in a block's statistics is not I but I - 2ΣT.
    The statistics themselves vary as (Σ⁻¹ - 2T)⁻¹, which leaves a share 1 - λ of Σ for each eigenvalue λ of
    2ΣT. Near λ = 1 the untapered model is degenerate and that first-order term vanishes, so the share is kept
    between a floor and 1.
    """
    values, vectors = np.linalg.eigh(spreads)
    roots = vectors * np.sqrt(np.maximum(values, 0))[:, None]
    pull, rotation = np.linalg.eigh(roots.swapaxes(1, 2) @ (2 * taper[:, :, None] * roots))
    roots = roots @ rotation
    return np.asarray(roots * np.clip(abs(1 - pull), _LEAST_SHARE, 1)[:, None] @ roots.swapaxes(1, 2))


def tapered_covariance(spreads: Floats, unknown: Floats, taper: Floats, basis: Floats) -> Floats:
    """Of a tapered estimate. `unknown` is the statistics' covariance given the observed ties."""
    middle = variances_under_taper(spreads, taper).sum(axis=0)
    information = basis.T @ spreads.sum(axis=0) @ basis
    complete = information @ inverse(basis.T @ middle @ basis) @ information
    left = rescaled(complete - basis.T @ unknown @ basis, complete, lambda x: np.maximum(x, _LEAST_SHARE))
    return basis @ inverse(left) @ basis.T
