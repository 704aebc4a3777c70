"""What a batch of simulated panels says about the moment equations E S = s.

With J the score of a simulated path, the derivative of E S in the parameters is D = Cov(S, J) (Schweinberger
& Snijders 2007). Periods are independent given their starts, so every covariance is taken within periods and
then summed. J has mean 0, so the mean of S less its regression on J is a less noisy estimate of E S.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from tiewise.actor_oriented.simulator import Simulations
from tiewise.arrays import Floats
from tiewise.model.groups.random_effects import times

_ROUNDING = 1e-10
"""A smaller eigenvalue of a correlation matrix is 0."""


def pseudo_inverse(covariances: Floats) -> Floats:
    """Of one or several, whose variables may differ widely in scale, or be constant."""
    spread = np.sqrt(np.abs(np.diagonal(covariances, axis1=-2, axis2=-1)))
    spread = np.where(spread > _ROUNDING, spread, np.inf)
    scale = spread[..., :, None] * spread[..., None, :]
    return np.asarray(np.linalg.pinv(covariances / scale, _ROUNDING, hermitian=True) / scale)


@dataclass(frozen=True, eq=False)
class Batch:
    """Means over the panels. All but `parameters` and `count` are by period and column."""

    count: float
    parameters: Floats
    deviation: Floats
    """Simulated less observed statistics."""
    score: Floats
    duration: Floats
    squared_duration: Floats
    variance: Floats
    """V = Cov(S)."""
    derivative: Floats
    information: Floats
    """Cov(J): what the whole path would tell, if it were seen."""

    @classmethod
    def of(cls, parameters: Floats, simulations: Simulations, observed: Floats) -> "Batch":
        count, durations = len(simulations.scores), simulations.durations
        mean, score = simulations.statistics.mean(axis=0), simulations.scores.mean(axis=0)
        s = (simulations.statistics - mean).transpose(1, 2, 0) / np.sqrt(count - 1)
        j = (simulations.scores - score).transpose(1, 2, 0) / np.sqrt(count - 1)
        covariances = (a @ b.swapaxes(1, 2) for a, b in ((s, s), (s, j), (j, j)))
        timing = durations.mean(axis=0), (durations**2).mean(axis=0)
        return cls(count, parameters, mean - observed, score, *timing, *covariances)

    @classmethod
    def pooled(cls, batches: Sequence["Batch"], shares: Sequence[float] | None = None) -> "Batch":
        """To first order, a batch at the mean of their parameters."""
        counts = np.array([each.count for each in batches]) * (shares or 1)
        parts = ([getattr(each, field.name) for each in batches] for field in fields(cls)[1:])
        return cls(counts.sum(), *(np.average(part, axis=0, weights=counts) for part in parts))

    @cached_property
    def slopes(self) -> Floats:
        """Of the statistics on the scores."""
        return np.asarray(self.derivative @ pseudo_inverse(self.information))

    def controlled(self, slopes: Floats) -> Floats:
        """The deviation, less the part that the scores' chance departure from 0 explains."""
        return self.deviation - times(slopes, self.score)

    @property
    def residual_variance(self) -> Floats:
        return np.asarray(self.variance - self.slopes @ self.derivative.swapaxes(1, 2))
