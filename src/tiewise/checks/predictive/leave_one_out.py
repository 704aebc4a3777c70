"""Each dyad's predictive density given all the others, by Pareto-smoothed importance sampling.

Weights of 1 / p(dyad | draw) turn the posterior into the one without that dyad. The largest weights are
replaced by the quantiles of a generalised Pareto distribution that is fitted to them. The method and its
constants are those of Vehtari et al. (2024), with the fit of Zhang and Stephens (2009), for many dyads at
once.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.posterior import PointwisePosterior, as_pointwise
from tiewise.running import Run

_UNRELIABLE_SHAPE = 0.7
"""Above this Pareto k the importance weights cannot be trusted."""
_TAIL_ONE_IN, _TAIL_PER_ROOT = 5, 3
"""The tail is a fifth of the draws, or three times their root if that is less."""
_GRID_POINTS, _GRID_SCALE = 30, 3
"""The fit averages over so many rates and more, spaced by this multiple of the first quartile."""
_PRIOR_SHAPE, _PRIOR_WEIGHT = 0.5, 10
"""The fitted shape is drawn toward this value, as if by so many observations."""


@dataclass(frozen=True, eq=False)
class Pointwise:
    """By dyad."""

    left_out: Floats
    fitted: Floats
    """The log predictive density with the dyad left in."""
    shape: Floats
    """Pareto's k."""


def _pareto(excess: Floats) -> tuple[Floats, Floats]:
    """The shape and scale for each ascending row."""
    size = excess.shape[1]
    points = _GRID_POINTS + math.isqrt(size)
    spacing = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[:, -1] + spacing[:, None] / (_GRID_SCALE * excess[:, int(size / 4 + 0.5) - 1])
    shapes = np.array([np.log1p(-rate[:, None] * excess).mean(axis=1) for rate in rates])
    rate = np.sum(rates * softmax(size * (np.log(-rates / shapes) - shapes - 1), axis=0), axis=0)
    shape = np.log1p(-rate[:, None] * excess).mean(axis=1)
    return (size * shape + _PRIOR_WEIGHT * _PRIOR_SHAPE) / (size + _PRIOR_WEIGHT), -shape / rate


def smoothed(values: Floats) -> Pointwise:
    """From log-likelihoods, dyads by draws."""
    draws = values.shape[1]
    tail = math.ceil(min(draws / _TAIL_ONE_IN, _TAIL_PER_ROOT * math.sqrt(draws)))
    ratios = np.partition(-values, draws - tail - 1, axis=1)
    ratios[:, -tail:].sort(axis=1)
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
    # Below the tail, a weight times its likelihood is the same for every draw: the least likelihood.
    raised = np.ones((len(values), tail))
    raised[varies] = weights[varies, -tail:] * np.exp(ratios[varies, -1:] - ratios[varies, -tail:])
    left_out = np.log((draws - tail + raised.sum(axis=1)) / weights.sum(axis=1)) - ratios[:, -1]
    top = values.max(axis=1)
    fitted = top + np.log(np.exp(values - top[:, None]).mean(axis=1))
    return Pointwise(left_out, fitted, np.where(varies, shape, 0.0))


def leave_one_out(model: PointwisePosterior, estimate: Estimate, dyads: int) -> Pointwise:
    """For the model's observed dyads, whose number serves to report progress."""
    parts: list[Pointwise] = []
    done = 0
    with Run("Leaving out dyads", n_jobs=1) as run:
        for values in model.log_likelihoods(estimate):
            parts.append(smoothed(values))
            done += len(values)
            run.report(done / dyads)
    return Pointwise(*np.hstack([[part.left_out, part.fitted, part.shape] for part in parts]))


def loo_table(fits: Mapping[str, tuple[object, Estimate]]) -> pd.DataFrame:
    """A row for each named model and its estimate, the best first."""
    posteriors = [(as_pointwise(model, estimate, "loo"), estimate) for model, estimate in fits.values()]
    outcomes = [model.observed_dyads() for model, _ in posteriors]
    if not all(np.array_equal(outcomes[0].to_numpy(), other.to_numpy()) for other in outcomes[1:]):
        raise TiewiseError("These fits model different ties, so their predictions are not comparable.")
    dyads = len(outcomes[0])
    found = [leave_one_out(model, estimate, dyads) for model, estimate in posteriors]
    densities = np.array([one.left_out[rows.index] for one, rows in zip(found, outcomes, strict=True)])
    differences = densities - densities[densities.sum(axis=1).argmax()]
    columns = {
        "elpd": densities.sum(axis=1),
        "std_error": densities.std(axis=1) * math.sqrt(dyads),
        "p_loo": [np.sum(one.fitted - one.left_out) for one in found],
        "difference": differences.sum(axis=1),
        "difference_error": differences.std(axis=1) * math.sqrt(dyads),
        "unreliable": [np.count_nonzero(one.shape > _UNRELIABLE_SHAPE) for one in found],
    }
    return pd.DataFrame(columns, pd.Index(list(fits), name="model")).sort_values("elpd", ascending=False)


def loo_summary(name: str, model: object, estimate: Estimate) -> pd.Series:
    """The row of one fit, without the columns that compare."""
    return loo_table({name: (model, estimate)}).iloc[0].drop(["difference", "difference_error"])
