"""The plain, frozen result of any estimator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.options import normal_quantile

_TOLERANCE = 1e-7
"""A smaller share of a direction is rounding, as in the search for separation that found it."""


@dataclass(frozen=True)
class Likelihood:
    """A maximised log-likelihood, and what AIC and BIC need."""

    value: float
    mc_error: float
    parameters: int
    observations: int
    """The possible ties that were observed and modelled."""
    sample_space: str = ""
    """Names whatever else must be equal for two values to be comparable: constraints, a taper."""


@dataclass(frozen=True, eq=False)
class Limit:
    """The likelihood rises for ever along `direction`: the estimate is `values + ∞ · direction`."""

    direction: Floats
    undetermined: Floats
    """Orthonormal columns that span the directions in which the limit model does not change."""

    @property
    def idle(self) -> int:
        """The number of directions that change nothing, other than through an infinite coefficient."""
        infinite = self.undetermined[self.direction != 0]
        rank = np.linalg.matrix_rank(infinite, _TOLERANCE) if infinite.size else 0
        return int(self.undetermined.shape[1] - rank)

    def value(self, weights: Floats, finite: Floats) -> float:
        """The limit of `weights · coefficients`: a number, ±∞, or NaN where the data say nothing."""
        scale = _TOLERANCE * np.abs(weights).max(initial=0)
        if np.all(np.abs(weights @ self.undetermined) <= scale):
            return float(weights @ finite)
        slope = float(weights @ self.direction)
        return float(np.copysign(np.inf, slope)) if abs(slope) > scale else float("nan")


@dataclass(frozen=True, eq=False)
class Estimate:
    """Numbers and text alone, so that it can be saved. Vectors follow `names`."""

    names: tuple[str, ...]
    labels: tuple[str, ...]
    """Each coefficient in words."""
    values: Floats
    """Finite even under a `limit`, which then says what to report."""
    covariance: Floats
    mc_error: Floats
    method: str
    """`exact`, `mple`, `mcmle`, `laplace`, `variational` or `mcmc`."""
    description: str
    """The estimator and its standard errors in words, for summaries: "exact maximum likelihood"."""
    limit: Limit | None = None
    fixed: tuple[str, ...] = ()
    """Coefficients that were given, not estimated."""
    pictures: tuple[str, ...] = ()
    """Per coefficient, its configuration as in "0>1:c 1>2:c 0>2:2", or "". Empty where none has one."""
    not_log_odds: tuple[str, ...] = ()
    """Variances and decays, which have no odds ratio."""
    degrees_of_freedom: Floats | None = None
    """Of each coefficient's t distribution, where its variance rests on few imputations. None is normal."""
    observations: int | None = None
    """The possible ties that the estimator used, if not just the model's: imputing adds some, for one."""
    likelihood: Likelihood | None = None
    """Where it came free with the fit. Otherwise ask the model."""
    pseudo_deviance: float | None = None
    draws: Floats | None = None
    """Chains by draws by coefficients, from a posterior or a bootstrap. Intervals are their quantiles."""
    trace: Floats | None = None
    """Chains by draws by coefficients: simulated less observed statistics, from a Monte Carlo fit."""
    notes: tuple[str, ...] = ()
    """Facts about the fit that a paper's reader needs. Every summary and table shows them."""
    advice: tuple[str, ...] = ()
    """What the analyst might do next. It is shown on a screen, and left out of tables for papers."""
    arrays: Mapping[str, Array] = field(default_factory=dict)
    """Whatever else the family needs to simulate and predict. No object arrays."""

    @property
    def parameters(self) -> int:
        """How many were free to improve the fit."""
        return len(self.names) - len(self.fixed) - (self.limit.idle if self.limit else 0)

    @property
    def limits(self) -> Floats:
        """Each coefficient as it is reported: a number, ±∞, or NaN where the data say nothing."""
        return np.array([self.combination(unit)[0] for unit in np.eye(len(self.names))])

    def covariance_of(self, weights: Floats) -> Floats:
        """Of the sums `weights @ coefficients`. A root keeps their digits when a covariate is far from 0."""
        if (root := self.arrays.get("covariance_root")) is not None:
            return np.asarray((weights @ root) @ (weights @ root).T)
        used = np.flatnonzero(weights if weights.ndim == 1 else weights.any(axis=0))
        return np.asarray(weights[..., used] @ self.covariance[used[:, None], used] @ weights[..., used].T)

    def combination(self, weights: Floats) -> tuple[float, float]:
        """The estimate and standard error of `weights · coefficients`."""
        value = self.limit.value(weights, self.values) if self.limit else float(weights @ self.values)
        variance = max(float(self.covariance_of(weights)), 0.0)
        return value, variance**0.5 if np.isfinite(value) else float("nan")

    def _freedom(self, weights: Floats | None) -> float:
        """A sum of coefficients takes the fewest degrees of freedom of its parts; with no weights, of all."""
        if self.degrees_of_freedom is None:
            return math.inf
        parts = self.degrees_of_freedom if weights is None else self.degrees_of_freedom[weights != 0]
        return float(parts.min(initial=math.inf))

    def quantile(self, level: float, weights: Floats | None = None) -> float:
        """The half-width, in standard errors, of an interval for `weights · coefficients`."""
        if math.isinf(freedom := self._freedom(weights)):
            return normal_quantile(level)
        from scipy.special import stdtrit  # SciPy would add 0.1 s to the start of every fit

        return float(stdtrit(freedom, (1 + level) / 2))

    def p_value(self, ratio: float, weights: Floats | None = None) -> float:
        """Two-sided, for `weights · coefficients` over its standard error."""
        if math.isinf(freedom := self._freedom(weights)):
            return math.erfc(abs(ratio) / math.sqrt(2))
        from scipy.special import stdtr

        return float(2 * stdtr(freedom, -abs(ratio)))
