"""True models of counts and ratings, drawn by a plain Metropolis sampler that shares no code with tiewise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numba import njit
from scipy.special import gammaln

import tiewise as tw
from studies.calibration import numbers
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible, predictors
from studies.calibration.truth import Truth

SWEEPS = 150
"""Each value is offered a change this often. These models forget an empty start in about 30 sweeps."""
_HIGHEST_COUNT = 60
"""No count of these models comes near it."""
_MUTUAL, _CLOSURE = "mutual.min", "transitiveweights.min.max.min"
_TERMS = {
    "nodematch.sum.sex": 'nodematch("sex")',
    "nodeicov.sum.score": 'nodeicov("score")',
    "absdiff.sum.noise": 'absdiff("noise")',
    _MUTUAL: "mutual",
    _CLOSURE: "transitiveweights",
} | {f"atleast.{value}": f"atleast({value})" for value in (1, 2, 3)}


@njit(cache=True)
def _supported(y, i, j):
    """The value of i→j, up to that of its strongest two-path."""
    strongest = 0
    for k in range(len(y) if y[i, j] else 0):
        strongest = max(strongest, min(y[i, k], y[k, j]))
    return min(y[i, j], strongest)


@njit(cache=True)
def _log_weight(y, i, j, by_value, linear, mutual, closure):
    """The part of the exponent that depends on i→j."""
    total = by_value[y[i, j]] + linear[i, j] * y[i, j] + mutual * min(y[i, j], y[j, i])
    if closure:
        total += closure * _supported(y, i, j)
        for k in range(len(y)):
            total += closure * (_supported(y, i, k) if y[j, k] else 0)
            total += closure * (_supported(y, k, j) if y[k, i] else 0)
    return total


@njit(cache=True)
def _draw(size, pairs, by_value, linear, mutual, closure, random):
    y = np.zeros((size, size), np.int64)
    for _ in range(SWEEPS):
        for pair in range(len(pairs)):
            i, j = pairs[pair]
            old = y[i, j]
            new = old + (-2, -1, 1, 2)[int(4 * random.random())]
            if 0 <= new < len(by_value):
                before = _log_weight(y, i, j, by_value, linear, mutual, closure)
                y[i, j] = new
                if np.log(random.random()) > _log_weight(y, i, j, by_value, linear, mutual, closure) - before:
                    y[i, j] = old
    return y


@dataclass(frozen=True)
class Valued:
    reference: str
    coefficients: Mapping[str, float]
    first: "Valued | None" = None
    """What draws the first wave of a temporal model."""
    spread: float = 0
    """The standard deviation of `sum` between groups."""

    @property
    def formula(self):
        return " + ".join(_TERMS.get(name, name) for name in self.coefficients)

    def wave(self, roster, pairs, before, levels, random):
        of = self.coefficients.get
        values = np.arange(_HIGHEST_COUNT if self.reference == "Poisson" else 4)
        by_value = of("sum", 0) * values + of("nonzero", 0) * (values > 0)
        by_value = by_value + sum(of(f"atleast.{value}", 0) * (values >= value) for value in (1, 2, 3))
        by_value = by_value - gammaln(values + 1) * (self.reference == "Poisson")
        linear = of("memory", 0.0) * before + levels[:, None]
        linear += sum(of(name.replace(".", ".sum."), 0) * cells for name, cells in predictors(roster).items())
        dependence = float(of(_MUTUAL, 0)), float(of(_CLOSURE, 0))
        return _draw(len(roster), np.argwhere(pairs), by_value, linear, *dependence, random)

    def draw(self, survey, random):
        roster, present = survey.roster(random), survey.presence(random)
        levels = np.repeat(random.normal(0, self.spread, len(survey.groups)), survey.groups)
        waves = [np.zeros((len(roster),) * 2)]
        for wave in range(survey.waves + bool(self.first)):
            model = self.first if self.first and not wave else self
            waves.append(model.wave(roster, possible(roster, present[wave]), waves[-1], levels, random))
        before, after = waves[-2:]
        future = {"ties": after > 0, "sum": after, "rose": after > before, "fell": after < before}
        future = {name: int(cells.sum()) for name, cells in future.items()}
        truth = Truth(self.coefficients, {"nodematch.sum.sex": 1, _MUTUAL: -1}, future=future)
        return survey.recorded(roster, present, waves[1:], random), truth


_PAIRS = {"nodematch.sum.sex": 0.3, "nodeicov.sum.score": 0.15, "absdiff.sum.noise": 0, _MUTUAL: 0.6}
COUNTS = Valued("Poisson", {"sum": -0.1, "nonzero": -1.5, **_PAIRS})
CLOSED_COUNTS = Valued("Poisson", {"sum": -0.3, "nonzero": -1.5, **_PAIRS, _CLOSURE: 0.2})
_FIRST = Valued("DiscUnif(0, 3)", {"atleast.1": -1.8, "atleast.2": -0.6, "atleast.3": -1.2, **_PAIRS})
_LATER = {"atleast.1": -2.0, "atleast.2": -1.2, "atleast.3": -2.0, **_PAIRS, "memory": 0.7}
RATINGS = Valued(_FIRST.reference, _LATER, _FIRST)
CLOSED_RATINGS = Valued(_FIRST.reference, _LATER | {"atleast.1": -2.3, _CLOSURE: 0.2}, _FIRST)


def _design(title, model, estimator, further=(), **survey):
    function = tw.tergm if model.first else tw.ergm
    fit = partial(function, formula=model.formula, reference=model.reference, n_jobs=1)
    read = [numbers.coefficients, numbers.null_term, numbers.contrast, *further]
    return Design(title, partial(model.draw, Survey(**survey)), [Analysis(estimator, fit, read)])


def designs():
    panel = {"groups": (22,), "waves": 3, "silent": 0.15, "leaving": 0.1}
    yield _design("counts with closure: complete", CLOSED_COUNTS, "likelihood", groups=(22,))
    classes = (8, 9, 10, 10, 11, 11, 12, 12, 13, 15)
    yield _design("counts: groups that differ", replace(COUNTS, spread=0.25), "exact", groups=classes)
    checks = [numbers.constant_coefficients, numbers.gof]
    yield _design("ratings over waves: non-response + leavers", RATINGS, "exact", checks, **panel)
    yield _design(
        "ratings with closure: non-response",
        CLOSED_RATINGS,
        "likelihood",
        **panel | {"waves": 2, "leaving": 0},
    )
    yield _design(
        "ratings, next wave: non-response",
        RATINGS,
        "exact",
        [numbers.forecast],
        **panel | {"waves": 2, "leaving": 0},
    )
