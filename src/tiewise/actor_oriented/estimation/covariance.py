"""The estimate's covariance D⁻¹ V D⁻ᵀ, and how far its standard errors would vary between seeds.

Two things make D = Cov(S, J) and V = Cov(S) noisy, and each has its remedy.

*Bursts.* With some effects, such as `outRate`, a run in a few hundred nearly runs away. Its statistics and
its scores are then so large that a handful of runs would decide both matrices, though they say nothing of how
estimates from data like these vary. Such a run counts as one with the usual statistics. D is then the exact
derivative of the mean of those statistics, and V is their variance.

*Rates.* The score of a log rate has the variance N, the number of ministeps, so its column of D has the noise
V N / n in n panels. The central difference of m panels whose log rates are *shifted* by ±h has the noise
V / (m h²), which is far less. The two are combined by generalised least squares, which also takes from the
other columns the noise that they share with the rates'.

Let a be a row of D⁻¹, and b the same column of the covariance. With u = a'S and w = b'J, a run adds
u² - 2 u w to the variance, to first order. The spread of that over the runs gives the noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.simulator import Simulations, Simulator
from tiewise.arrays import Bools, Floats
from tiewise.running import Run

_BURST = 4.5
"""A run whose ties changed by so many SDs more than the median is a burst: 3 in a million, if normal."""
_ONE_SD_UP = 0.84
"""The quantile that gives that SD, which the bursts themselves do not move."""
_SHIFT = 0.2
"""h. If a statistic settles as exp(-k t), the bias is h² (1 - 3k + k²) / 6: under 1% for k up to 3."""


def _calm(simulations: Simulations) -> Bools:
    """Panels by periods by 1: the runs that are no bursts. The first statistic is the change in the ties."""
    changes = simulations.statistics[..., :1]
    median, upper = np.quantile(changes, [0.5, _ONE_SD_UP], axis=0)
    # A count's SD is about its root, where the quantiles are too coarse to show it.
    return np.asarray(changes <= median + _BURST * np.maximum(upper - median, np.sqrt(median + 1)))


def _centred(simulations: Simulations) -> Floats:
    """The statistics and the scores, each periods by panels by columns, with 0 for a burst."""
    calm, both = _calm(simulations), np.array([simulations.statistics, simulations.scores])
    return np.asarray(calm * (both - both.mean(axis=1, keepdims=True, where=calm))).swapaxes(1, 2)


def _rate_columns(panel: Panel) -> list[int]:
    return [place for place, column in enumerate(panel.columns) if column.is_rate]


@dataclass(frozen=True, eq=False)
class RateDerivative:
    """The rates' columns of D, by central differences."""

    count: int
    """m."""
    columns: Floats
    """Periods by statistics by rates."""

    @classmethod
    def simulated(
        cls, simulator: Simulator, coefficients: Floats, count: int, random: np.random.Generator, run: Run
    ) -> "RateDerivative":
        """The ties' and the behaviours' rates are shifted in every combination, so each run serves all."""
        rates = _rate_columns(simulator.panel)
        signs = np.array(list(product((-1, 1), repeat=len(rates))))
        shifts, each = _SHIFT * signs @ np.eye(coefficients.shape[1])[rates], math.ceil(count / len(signs))
        drawn = (simulator.draw(coefficients + shift, each, random, run) for shift in shifts)
        means = [runs.statistics.mean(axis=0, where=_calm(runs)) for runs in drawn]
        return cls(each * len(signs), np.einsum("spc,sr->pcr", means, signs) / (_SHIFT * len(signs)))


class Moments:
    """D and V by period, from batches of panels and any central differences, all near the solution."""

    def __init__(
        self, panel: Panel, batches: Sequence[Simulations], differences: Sequence[RateDerivative]
    ) -> None:
        self._panel, self._rates = panel, _rate_columns(panel)
        s, j = np.concatenate([_centred(each) for each in batches], axis=2)
        self._statistics, self._scores, self.count = s, j, s.shape[1]
        self.variance, self.derivative, information = (
            a.swapaxes(1, 2) @ b / (self.count - len(batches)) for a, b in ((s, s), (s, j), (j, j))
        )
        self._gain = np.zeros_like(information[:, self._rates])
        """Periods by rates by columns: the share of a rate's correction that each column takes."""
        self._difference_noise = 0.0
        """1 / (m h²)."""
        if differences:
            counts = [each.count for each in differences]
            self._difference_noise = 1 / (sum(counts) * _SHIFT**2)
            shared = information[:, self._rates] / self.count
            both = shared[..., self._rates] + self._difference_noise * np.eye(len(self._rates))
            self._gain = np.linalg.solve(both, shared)
            columns = np.average([each.columns for each in differences], axis=0, weights=counts)
            self.derivative += (columns - self.derivative[..., self._rates]) @ self._gain

    def noise(self, inverse: Floats, covariance: Floats, weights: Floats) -> Floats:
        """The relative Monte Carlo error in the standard error of each weighted sum of the parameters."""
        rows, columns, total = weights @ inverse, weights @ covariance, np.zeros(len(weights))
        for slots, s, j, gain in zip(
            self._panel.slots, self._statistics, self._scores, self._gain, strict=True
        ):
            a, b = rows[:, slots].T, columns[:, slots].T
            u, w = s @ a, j @ b - j[:, self._rates] @ (gain @ b)
            total += np.var(u * (u / 2 - w), axis=0) / self.count
            total += np.var(u, axis=0) * np.sum((gain @ b) ** 2, axis=0) * self._difference_noise
        variances = np.sum(columns * weights, axis=1)
        return np.asarray(np.sqrt(total) / np.where(variances > 0, variances, 1))
