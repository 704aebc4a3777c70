"""The log normalising constant K(θ) = log Σ exp(θ·g(y)), but for a constant, from runs at many θ.

Runs of nₖ draws at θₖ are one sample from a mixture, so importance weights (Geyer & Thompson 1992) give

    exp K(θ) = Σ_draws exp(θ·g) / Σₖ nₖ exp(θₖ·g - K(θₖ)).

The K(θₖ) on the right are those that solve this equation at each θₖ. They minimise a convex function. The
result tends to the true K as the runs grow, whatever its shape, but the draws needed grow by about 1.6 times
with each coefficient.

So in a large model only the statistics u that are furthest from normal are weighted. The others are taken to
be normal given those: v ~ N(m + Bu + Sθᵥ, S), where m, B and S come from regression over all the runs. Then

    K(θ) = Kᵤ(θᵤ + B'θᵥ) + m·θᵥ + θᵥ'Sθᵥ / 2,

and Kᵤ is found as above. This still is the constant of an exponential family, so it is convex.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.pstar.bayes.log_density import LogSums, Part, Quadratic
from tiewise.pstar.bayes.runs import Simulated

_ALWAYS_WEIGHTED, _MOST_WEIGHTED = 6, 12
"""The statistics that are weighted: the first number, and up to the second if more are skewed."""
_SKEWED = 0.5
"""The skewness of a Poisson count with a mean of 4."""
_DECIMALS = 6
"""States that agree to so many decimals are one."""
_REGRESSIONS = 4
"""S is on both sides of its regression, and each pass squares its relative error."""
_ITERATIONS, _HALVINGS, _SETTLED = 200, 40, 1e-3
"""Of Newton's method. The last is a squared step, in Monte Carlo errors."""
_RIDGE = 1e-6
"""Times a run's draws. It leaves K(θₖ) where it was if that run shares no kind of network with the others."""
_CELLS = 200_000
"""Weights worked out at a time."""


def _skewness(residuals: Floats) -> tuple[Floats, Floats]:
    """And the excess kurtosis. Both are 0 for a constant."""
    spread = residuals.std(axis=0)
    varies = spread > 10.0**-_DECIMALS
    standard = residuals / np.where(varies, spread, np.inf)
    squares = standard * standard
    return np.mean(squares * standard, axis=0), np.mean(squares * squares, axis=0) - 3 * varies


def _within(runs: Sequence[Simulated]) -> Floats:
    return np.vstack([run.deviations - run.deviations.mean(axis=0) for run in runs])


def _near(runs: Sequence[Simulated]) -> Sequence[Simulated]:
    return [run for run in runs if not run.strayed] or runs


def to_weight(runs: Sequence[Simulated]) -> Bools:
    """Which statistics make up u. One that never changed costs nothing, and is always among them."""
    residuals = _within(_near(runs))
    skewness, kurtosis = _skewness(residuals)
    constant = np.ptp(residuals, axis=0) < 10.0**-_DECIMALS
    rank = np.argsort(np.argsort(-(skewness**2 + kurtosis**2 / 4)))
    return np.asarray(
        constant | (rank < _ALWAYS_WEIGHTED) | (rank < _MOST_WEIGHTED) & (abs(skewness) > _SKEWED)
    )


@dataclass(frozen=True, eq=False)
class Surrogate:
    sums: LogSums
    quadratic: Quadratic
    counts: Floats
    """How often each state of `sums` was drawn."""
    constants: Floats
    """Kᵤ at each run."""
    skewness: Floats
    """By statistic, of what was taken to be normal. It is 0 for those that are weighted."""

    @property
    def parts(self) -> list[Part]:
        return [self.sums, self.quadratic]

    def worth(self, points: Floats) -> Floats:
        """At each point, the number of draws that the weights leave in effect."""
        found = []
        for piece in np.array_split(points, min(1 + len(points) * len(self.counts) // _CELLS, len(points))):
            odds, totals, _ = self.sums.softmax(piece)
            found.append(totals[:, 0] ** 2 / (odds[..., 0] ** 2 @ (1 / self.counts)))
        return np.concatenate(found)


def surrogate(
    runs: Sequence[Simulated], weighted: Bools, sign: float, start: Floats | None = None
) -> Surrogate:
    """`sign` times K. `start` is a guess at its `constants`."""
    size, normal = len(weighted), ~weighted
    loadings, slope, matrix, skewness = (
        np.eye(size)[weighted],
        np.zeros(size),
        np.zeros((size, size)),
        np.zeros(size),
    )
    if normal.any():
        found = _regression(_near(runs), weighted)
        slope[normal], loadings[:, normal], matrix[np.ix_(normal, normal)], skewness[normal] = found
    drawn = np.vstack([run.deviations[:, weighted] for run in runs])
    # Equal states are found by a random projection, which is quicker than sorting.
    codes, _ = pd.factorize(drawn.round(_DECIMALS) @ np.random.default_rng(0).uniform(1, 2, drawn.shape[1]))
    counts = np.bincount(codes).astype(float)
    states = np.empty((len(counts), size))
    states[codes] = drawn @ loadings
    points, lengths = np.array([run.point for run in runs]), np.array([len(run.deviations) for run in runs])
    if start is None:
        # K's gradient is the mean of the statistics, so the trapezoid rule gives it roughly.
        means = np.array([run.deviations[:, weighted].mean(axis=0) for run in runs]) @ loadings
        middle = np.median(points, axis=0)
        start = np.sum((points - middle) * (means + np.median(means, axis=0)), axis=1) / 2
    constants, log_mixture = _constants(points @ states.T, lengths.astype(float), counts, start)
    sums = LogSums(states[:, None], (np.log(counts) - log_mixture)[:, None], np.array([sign]))
    return Surrogate(sums, Quadratic(sign * slope, -sign * matrix), counts, constants, skewness)


def _regression(runs: Sequence[Simulated], weighted: Bools) -> tuple[Floats, Floats, Floats, Floats]:
    """m, B', S and the residuals' skewness. The first S comes from the variation within runs."""

    def regressed(u: Floats, v: Floats) -> tuple[Floats, Floats]:
        u, v = u - u.mean(axis=0), v - v.mean(axis=0)
        spreads = u.std(axis=0)
        scales = np.where(spreads > 10.0**-_DECIMALS, spreads, np.inf)
        standard = u / scales
        slopes = np.linalg.lstsq(standard.T @ standard, standard.T @ v)[0] / scales[:, None]
        return slopes, v - u @ slopes

    within, drawn = _within(runs), np.vstack([run.deviations for run in runs])
    points = np.repeat([run.point[~weighted] for run in runs], [len(run.deviations) for run in runs], axis=0)
    residuals = regressed(within[:, weighted], within[:, ~weighted])[1]
    for _ in range(_REGRESSIONS):
        spread = residuals.T @ residuals / len(residuals)
        shifted = drawn[:, ~weighted] - points @ spread
        slopes, residuals = regressed(drawn[:, weighted], shifted)
    return (shifted - drawn[:, weighted] @ slopes).mean(axis=0), slopes, spread, _skewness(residuals)[0]


def _constants(exponents: Floats, lengths: Floats, counts: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The K(θₖ), and the log of the mixture at each state, from runs by states of θₖ·g.

    They minimise Σ_draws log Σₖ nₖ exp(θₖ·g - Kₖ) + Σₖ nₖ Kₖ.
    """

    def evaluate(constants: Floats) -> tuple[float, Floats, Floats]:
        shares = exponents + (np.log(lengths) - constants)[:, None]
        top = shares.max(axis=0)
        shares -= top
        totals = np.exp(shares, out=shares).sum(axis=0)
        shares /= totals
        log_mixture = top + np.log(totals)
        return float(counts @ log_mixture + lengths @ constants), shares, log_mixture

    constants = start
    value, shares, log_mixture = evaluate(constants)
    for _ in range(_ITERATIONS):
        expected = shares @ counts
        rooted = shares * np.sqrt(counts)
        step = np.linalg.solve(np.diag(expected + _RIDGE * lengths) - rooted @ rooted.T, expected - lengths)
        if step @ (expected - lengths) < _SETTLED:
            break
        for _ in range(_HALVINGS):
            if (trial := evaluate(constants + step))[0] < value:
                break
            step /= 2
        else:
            break
        constants, (value, shares, log_mixture) = constants + step, trial
    return constants, log_mixture
