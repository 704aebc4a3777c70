"""Normal random effects on coefficients, for groups whose log-likelihoods are quadratic.

Group g has the log-likelihood s_g·θ - θ'H_gθ / 2, up to a constant. An estimate t with covariance Σ gives
H = Σ⁻¹ and s = Ht. A score U and an information H at θ₀ give s = U + Hθ₀. H may be singular, so a group
needs no estimate of its own. Its coefficients are θ_g = β + Z L v_g, where v_g is standard normal, the
columns of Z are the directions in which groups differ, and T = LL' is the covariance along them.

With A = ZL and K = I + A'HA, a group's effects have the covariance V = A K⁻¹ A' given β. Integrating them
out leaves the information W = H - HVH about β, the score r = s - HVs - Wβ, and the log-likelihood

    Σ (s'Vs - log |K|) / 2 + β·Σ (s - HVs) - β'(ΣW)β / 2,

whose slope in AA' is Σ (rr' - W) / 2. The restricted likelihood (REML) integrates β out too. That subtracts
log |ΣW| / 2, and adds Σ W (ΣW)⁻¹ W / 2 to the slope. Every sum has one term per group.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import inverse

_FLAT = 1e-6
"""The slope of the log-likelihood, per typical standard error of a group, at which the search for T ends."""
_UNBOUNDED = 1e3
"""An interval that reaches so many typical standard errors of a group has no upper limit."""
_LIMIT_PRECISION = 1e-3
"""The relative error of an interval's limits."""


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each group's matrix times its vector."""
    return np.asarray((matrices @ vectors[..., None])[..., 0])


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """The groups' likelihoods under one covariance T, with β at its maximum."""

    scores: Floats
    """Groups by coefficients: s."""
    information: Floats
    """Groups by coefficients by coefficients: H."""
    design: Floats
    """Coefficients by directions: Z."""
    root: Floats
    """L."""

    @property
    def sd(self) -> Floats:
        """Between groups, along each direction."""
        return np.asarray(np.linalg.norm(self.root, axis=1))

    @cached_property
    def precisions(self) -> Floats:
        """K."""
        loadings = self.design @ self.root
        return np.asarray(np.eye(len(self.root)) + loadings.T @ self.information @ loadings)

    @cached_property
    def spreads(self) -> Floats:
        """V."""
        loadings = self.design @ self.root
        return np.asarray(loadings @ np.linalg.inv(self.precisions) @ loadings.T)

    @cached_property
    def shares(self) -> Floats:
        """I - HV: what is left of a group's score for β, once its own effects have taken their part."""
        return np.asarray(np.eye(len(self.design)) - self.information @ self.spreads)

    @cached_property
    def weights(self) -> Floats:
        """W."""
        return np.asarray(self.shares @ self.information)

    @cached_property
    def covariance(self) -> Floats:
        """Of β, if the model is right."""
        return inverse(self.weights.sum(axis=0))

    @cached_property
    def mean(self) -> Floats:
        """β."""
        return np.asarray(self.covariance @ times(self.shares, self.scores).sum(axis=0))

    @cached_property
    def residuals(self) -> Floats:
        """r."""
        return times(self.shares, self.scores - self.information @ self.mean)

    @property
    def effects(self) -> Floats:
        """Groups by coefficients: the mean of θ_g - β, given the group's data."""
        return times(self.spreads, self.scores - self.information @ self.mean)

    def own_covariances(self, covariance: Floats) -> Floats:
        """Of each θ_g given the data, where β has this covariance."""
        return np.asarray(self.spreads + self.shares.swapaxes(1, 2) @ covariance @ self.shares)

    def log_likelihood(self, restricted: bool) -> float:
        twice = np.sum(self.scores * times(self.spreads, self.scores))
        twice += (
            self.mean @ self.weights.sum(axis=0) @ self.mean - np.linalg.slogdet(self.precisions)[1].sum()
        )
        if restricted:
            twice += np.linalg.slogdet(self.covariance)[1]
        return float(twice / 2)

    def slope(self, restricted: bool) -> Floats:
        """Of the log-likelihood, in L."""
        residuals, weights = self.residuals @ self.design, self.weights @ self.design
        twice = residuals.T @ residuals - self.design.T @ weights.sum(axis=0)
        if restricted:
            twice += (weights.swapaxes(1, 2) @ self.covariance @ weights).sum(axis=0)
        return np.asarray(twice @ self.root)


def _typical_root(information: Floats, design: Floats) -> Floats:
    """The lower root of an average group's sampling covariance, which is the natural unit of L."""
    return np.asarray(np.linalg.cholesky(inverse(design.T @ information.mean(axis=0) @ design)))


def fit_random_effects(
    scores: Floats,
    information: Floats,
    design: Floats,
    *,
    restricted: bool = False,
    start: Floats | None = None,
    first_sd: float | None = None,
) -> RandomEffects:
    """At the likeliest T, which may be singular. `start` is a lower root, and `first_sd` fixes its corner."""
    from scipy.optimize import minimize

    size = design.shape[1]
    if not size:
        return RandomEffects(scores, information, design, np.zeros((0, 0)))
    unit, free = _typical_root(information, design), np.tri(size, dtype=bool)
    relative = np.eye(size) if start is None else np.linalg.solve(unit, start)
    if first_sd is not None:
        relative[0, 0], free[0, 0] = first_sd / unit[0, 0], False

    def at(entries: Floats) -> RandomEffects:
        relative[free] = entries
        return RandomEffects(scores, information, design, unit @ relative)

    def loss(entries: Floats) -> tuple[float, Floats]:
        model = at(entries)
        return -model.log_likelihood(restricted), -(unit.T @ model.slope(restricted))[free]

    if not free.any():
        return at(np.zeros(0))
    options = {"gtol": _FLAT * len(scores), "ftol": 0.0, "maxcor": 30}
    # Far beyond these bounds, where a trial step can land, H - HVH is lost in rounding.
    bounds = [(-_UNBOUNDED, _UNBOUNDED)] * int(free.sum())
    return at(minimize(loss, relative[free], jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


def p_value_of(ratio: float, size: int) -> float:
    """For twice the log-likelihood that the last of `size` directions adds.

    Leaving it out removes a variance, at its boundary, and size - 1 covariances. So the ratio follows an even
    mixture of chi-squares on size - 1 and size degrees of freedom.
    """
    from scipy.special import chdtrc

    if ratio < _FLAT:
        return 1.0
    return float(((chdtrc(size - 1, ratio) if size > 1 else 0) + chdtrc(size, ratio)) / 2)


class Spread(NamedTuple):
    """What the data say about a standard deviation between groups."""

    lower: float
    upper: float
    p_value: float


def spread_of(model: RandomEffects, direction: int, level: float) -> Spread:
    """The interval of the restricted profile likelihood, and the likelihood ratio test of 0.

    The interval starts at 0 wherever that test cannot rule it out.
    """
    from scipy.optimize import brentq
    from scipy.special import chdtri

    size = model.design.shape[1]
    design = np.roll(model.design, -direction, axis=1)
    best = fit_random_effects(model.scores, model.information, design, restricted=True)
    unit, critical = _typical_root(model.information, design), float(chdtri(1, 1 - level))

    def ratio(sd: float) -> float:
        # A column of zeros in L is a stationary point, so the search starts a little away from the best.
        start = best.root * np.copysign(1.0, np.diag(best.root)) + unit / 4
        held = fit_random_effects(
            model.scores, model.information, design, restricted=True, start=start, first_sd=sd
        )
        return max(2 * (best.log_likelihood(True) - held.log_likelihood(True)), 0.0)

    def limit(low: float, high: float) -> float:
        return float(
            brentq(lambda sd: math.sqrt(ratio(sd)) - critical**0.5, low, high, rtol=_LIMIT_PRECISION)
        )

    sd, at_zero = float(best.sd[0]), ratio(0.0)
    p_value = p_value_of(at_zero, size)
    lower = limit(0.0, sd) if p_value < 1 - level and at_zero > critical else 0.0
    beyond = 2 * sd + unit[0, 0]
    while ratio(beyond) < critical:
        if (beyond := 4 * beyond) > _UNBOUNDED * (sd + unit[0, 0]):
            return Spread(lower, math.inf, p_value)
    return Spread(lower, limit(sd, beyond), p_value)
