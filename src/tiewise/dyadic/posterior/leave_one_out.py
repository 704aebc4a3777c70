"""Each dyad's predictive density given all the others, by Pareto-smoothed importance sampling.

The method is that of Vehtari et al. (2024), with the fit of Zhang and Stephens (2009), for many
dyads at once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import scored
from tiewise.running import Run

_VALUES_PER_PIECE = 8_000_000


@dataclass(frozen=True, eq=False)
class Pointwise:
    """By dyad."""

    left_out: Floats
    fitted: Floats
    """The log predictive density with the dyad left in."""
    shape: Floats
    """Pareto's k. Above 0.7 the importance weights cannot be trusted."""


def log_likelihoods(design: Design, draws: Floats) -> Iterator[Floats]:
    """Dyads by draws, for some of the dyads at a time."""
    width = max(_VALUES_PER_PIECE // len(draws), 1)
    for start in range(0, len(design.outcomes), width):
        part = design.within(slice(start, start + width))
        cells = [scored(part.marginal, part.odds(row.astype(float)), part.outcomes)[1] for row in draws]
        yield np.log(np.column_stack(cells))


def _pareto(excess: Floats) -> tuple[Floats, Floats]:
    """The shape and scale for each ascending row, with the shape drawn a little toward 0.5."""
    size = excess.shape[1]
    points = 30 + math.isqrt(size)
    spacing = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[:, -1] + spacing[:, None] / (3 * excess[:, int(size / 4 + 0.5) - 1])
    shapes = np.array([np.log1p(-rate[:, None] * excess).mean(axis=1) for rate in rates])
    rate = np.sum(rates * softmax(size * (np.log(-rates / shapes) - shapes - 1), axis=0), axis=0)
    shape = np.log1p(-rate[:, None] * excess).mean(axis=1)
    return (size * shape + 5) / (size + 10), -shape / rate


def smoothed(values: Floats) -> Pointwise:
    """From log-likelihoods, dyads by draws."""
    draws = values.shape[1]
    tail = math.ceil(min(draws / 5, 3 * math.sqrt(draws)))
    ratios = np.sort(-values, axis=1)
    weights = np.exp(ratios - ratios[:, -1:])
    cut = weights[:, -tail - 1, None]
    with np.errstate(all="ignore"):
        shape, scale = _pareto(weights[:, -tail:] - cut)
        quantiles = (
            np.expm1(-shape[:, None] * np.log1p(-(np.arange(tail) + 0.5) / tail)) * (scale / shape)[:, None]
        )
    # A dyad whose likelihood does not vary has no tail to smooth.
    varies = np.isfinite(shape)
    weights[varies, -tail:] = np.minimum(cut + quantiles, 1)[varies]
    left_out = logsumexp(-ratios, b=weights / weights.sum(axis=1, keepdims=True), axis=1)
    return Pointwise(left_out, logsumexp(values, axis=1) - math.log(draws), np.where(varies, shape, 0.0))


def leave_one_out(design: Design, draws: Floats) -> Pointwise:
    parts: list[Pointwise] = []
    with Run("Leaving out dyads", n_jobs=1) as run:
        for values in log_likelihoods(design, draws):
            parts.append(smoothed(values))
            run.report(sum(len(part.shape) for part in parts) / len(design.outcomes))
    return Pointwise(*np.hstack([[part.left_out, part.fitted, part.shape] for part in parts]))
