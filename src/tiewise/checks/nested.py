"""Tests of a model against a smaller one inside it."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from tiewise.checks.gof.run import goodness_of_fit
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.protocol import Model

_NEGLIGIBLE = 1e-9
"""A statistic with a smaller range is a constant, but for rounding error."""
_NORMAL_ERRORS = ndtri((np.arange(999) + 0.5) / 999)
"""Evenly spaced quantiles, to average over a Monte Carlo error."""


class Test(NamedTuple):
    test: str
    chi_square: float
    df: int
    p_value: float


def likelihood_ratio(smaller: Likelihood, larger: Likelihood) -> Test:
    """Under the smaller model the statistic is a chi-square plus the Monte Carlo error, which is normal."""
    statistic, df = 2 * (larger.value - smaller.value), larger.parameters - smaller.parameters
    errors = 2 * np.hypot(smaller.mc_error, larger.mc_error) * _NORMAL_ERRORS
    p_value = chdtrc(df, np.maximum(statistic - errors, 0)).mean()
    # Monte Carlo error can leave the larger model a little below the smaller.
    return Test("likelihood ratio", max(statistic, 0.0), df, float(p_value))


def simulated_score(model: Model, estimate: Estimate, formula: str, n: int, seed: int) -> Test:
    """Whether the further statistics of a larger formula are as the smaller model's simulations have them.

    It needs no fit of the larger model. Wald's test of that fit's pseudolikelihood rejects too often.
    """
    (found,) = goodness_of_fit(model, estimate, n=n, statistics=[], formula=formula, seed=seed).overall
    varies = np.ptp(np.vstack([found.observed, found.simulated]), axis=0) > _NEGLIGIBLE
    further = set(np.array(found.labels)[varies]) - set(estimate.names)
    return Test("simulated score", found.distance, len(further), found.p_value)
