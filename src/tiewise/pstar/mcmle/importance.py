"""What samples of the statistics say about the maximum of the likelihood (Geyer & Thompson 1992).

Draws g₁, ..., gₙ at θ₀ stand for the model at θ if they are given the importance weights
w ∝ exp((θ - θ₀)·g). Newton's method on the weighted moments then finds the maximum with no further draws:

    θ ← θ + I⁻¹ (E[g | observed] - E[g]),    I = Cov[g] - Cov[g | observed].

The estimate's covariance is I⁻¹. Its Monte Carlo error is that of the mean of I⁻¹ w (g - E[g]), with the
chains' autocorrelation allowed for by an effective size. The weights leave a share 1 / mean(w²) of the draws'
worth, and a maximum is believed only while that stays large.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.diagnostics import effective_size
from tiewise.model.linalg import TINY, inverse

_LEAST_EFFICIENCY = 0.3
"""Of the draws' worth. For normal statistics it is exp(-d²) at d standard errors, so this allows d = 1.1."""
_ITERATIONS = 8
"""Newton's method converges quadratically from so near. If it needs more, the draws miss the data."""
_SETTLED = 1e-7
"""A squared step, in standard errors, far below any Monte Carlo error."""


def _end_to_end(runs: Sequence[Floats], chains: int) -> Floats:
    """Chains by draws. Where a chain has branched, each branch's draws follow those of the one before."""
    stretches = (np.hstack([*alike]) for _, alike in groupby(runs, len))
    return np.hstack([own.reshape(chains, -1, *own.shape[2:]) for own in stretches])


@dataclass(frozen=True, eq=False)
class Draws:
    totals: Floats
    """Chains by draws by units by statistics."""
    weights: Floats
    """Chains by draws."""
    summed: Floats
    """The totals, summed over units."""

    @classmethod
    def even(cls, totals: Floats) -> "Draws":
        return cls(totals, np.ones(totals.shape[:2]), totals.sum(axis=2))

    @classmethod
    def pooled(cls, runs: Sequence[tuple[Floats, Floats]], chains: int) -> "Draws":
        """Runs at different coefficients, each given with the step from there to the present ones.

        A run counts for as much as reweighting leaves it worth.
        """
        parts = [cls.even(totals).moved(step) for totals, step in runs]
        weights = _end_to_end([part.weights * part.efficiency for part in parts], chains)
        totals = _end_to_end([part.totals for part in parts], chains)
        return cls(totals, weights / weights.mean(), totals.sum(axis=2))

    @property
    def efficiency(self) -> float:
        """The share of the draws' worth that their weights leave."""
        return 1 / float(np.mean(self.weights**2))

    @property
    def centred(self) -> Floats:
        """The summed totals less their mean, times the weights: runs at other coefficients are then level."""
        return np.asarray((self.summed - self.moments()[0]) * self.weights[..., None])

    def mc_variance(self, covariance: Floats) -> Floats:
        """What the noise in their mean adds to the variance of an estimate with this covariance."""
        influence = self.centred @ covariance
        return np.asarray(influence.var(axis=(0, 1)) / np.maximum(effective_size(influence), 1))

    def moved(self, step: Floats) -> "Draws":
        """Weighted for coefficients that are moved by `step`."""
        exponent = self.summed @ step
        weights = self.weights * np.exp(exponent - exponent.max()) + TINY
        return replace(self, weights=weights / weights.mean())

    def moments(self, values: Floats | None = None) -> tuple[Floats, Floats]:
        """The mean and covariance of the last axis of `values`, which are the summed totals by default."""
        values = self.summed if values is None else values
        flat = values.reshape(self.weights.size, *values.shape[2:])
        shares = self.weights.ravel() / self.weights.size
        mean = (shares @ flat.reshape(len(flat), -1)).reshape(flat.shape[1:])
        centred = np.moveaxis(flat - mean, 0, -1)
        return mean, (centred * shares) @ centred.swapaxes(-1, -2)


@dataclass(frozen=True, eq=False)
class Maximum:
    step: Floats
    covariance: Floats
    mc_variance: Floats
    free: Draws
    given: Draws
    """Both weighted for the maximum."""

    @property
    def relative_error(self) -> float:
        """The worst Monte Carlo error, in standard errors."""
        variances = np.diag(self.covariance)
        return float(np.sqrt(self.mc_variance[variances > 0] / variances[variances > 0]).max(initial=0))


def find_maximum(free: Draws, given: Draws, basis: Floats) -> Maximum | None:
    """The maximum, if it is near enough for these draws to show it.

    `given` holds draws of the unobserved ties, or the observed statistics alone.
    """
    least = _LEAST_EFFICIENCY * min(free.efficiency, given.efficiency)
    step = np.zeros(len(basis))
    for _ in range(_ITERATIONS):
        (mean, spread), (target, unknown) = free.moments(), given.moments()
        try:
            covariance = basis @ inverse(basis.T @ (spread - unknown) @ basis) @ basis.T
        except np.linalg.LinAlgError:
            return None
        move = covariance @ (target - mean)
        if move @ (target - mean) < _SETTLED:
            break
        step, free, given = step + move, free.moved(move), given.moved(move)
        if min(free.efficiency, given.efficiency) < least:
            return None
    else:
        return None
    variance = np.zeros(len(basis))
    for draws in (free, given):
        if draws.weights.size > 1:
            variance += draws.mc_variance(covariance)
    return Maximum(step, covariance, variance, free, given)
