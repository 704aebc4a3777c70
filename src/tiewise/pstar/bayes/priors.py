"""The default priors of an ERGM's coefficients: independent, centred on 0, and free of the attributes' units.

A coefficient has j2's prior, t(7, 0, 2.5), for each *unit* of its change statistic. The unit of an indicator
or a count is about 1, however rare it is, and that of a covariate is about its standard deviation.

An intercept, such as `edges`, holds where every other change statistic is 0, which may be far from the data.
Its scale is 10, widened by what the other terms' priors add at their means, so that it restrains none.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.errors import TiewiseError, listing
from tiewise.model.priors import FOR_COEFFICIENTS, Prior, replaced
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.logit.estimator import pilot_outcomes
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.problem import Problem
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.library.configurations import tie_count

_FREEDOM, _SCALE = 7, 2.5
"""As for j2's density terms (Zijlstra 2017)."""
_INTERCEPT_SCALE = 10.0
"""The log-odds of a tie among 100,000 actors is about -10."""
_PAIRS, _SAMPLE = 30_000, 4_000
"""Beyond the first, the pairs with no tie nearby are sampled. A scale is kept to two digits only."""
_ROUNDING = 1e-9
"""A smaller change of a statistic is none."""
_FARTHEST = 1e5
"""In units. The squares of a change statistic that lies further from 0 keep too few of their digits."""


def _change_statistics(problem: Problem, run: Run) -> tuple[Floats, Floats]:
    """What a tie adds to the statistics, for each kind of pair, and the number of such pairs."""
    binding = problem.binding
    # A table holds the effects of toggles. One more count shows each toggle's direction.
    marked = replace(
        binding, counts=(*binding.counts, tie_count("", "", dict.fromkeys(binding.modelled, 1.0)))
    )
    free = replace(problem, binding=marked, constraints=Constraints())
    table = pilot_outcomes(free, Pairs(free, _PAIRS, np.random.default_rng(0)), False, run, _SAMPLE)
    return table.changes[:, 0, :-1] * table.changes[:, 0, -1:], table.weight


def _unit(values: Floats, weights: Floats) -> tuple[float, bool]:
    """The typical size of these changes, or their typical difference if less; and whether all agree."""
    if not len(values):
        return 1.0, False
    size = float(np.sqrt(np.average(values**2, weights=weights)))
    away = values - np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
    differ = abs(away) > _ROUNDING
    if not differ.any():
        return size, True
    return min(size, float(np.sqrt(np.average(away[differ] ** 2, weights=weights[differ])))), False


def _default_scales(problem: Problem, estimated: Bools, run: Run) -> Floats:
    changes, weights = _change_statistics(problem, run)
    changes = changes[:, estimated]
    acts = abs(changes) > _ROUNDING
    found = [_unit(column[rows], weights[rows]) for column, rows in zip(changes.T, acts.T, strict=True)]
    units = np.array([unit for unit, _ in found])
    means = abs((acts.T * weights) @ changes) / np.maximum(weights @ acts, 1)[:, None]
    if (far := np.diag(means) > _FARTHEST * units).any():
        names = listing(np.array(problem.binding.names)[estimated][far])
        raise TiewiseError(
            f"The predictor of {names} is too far from 0 for a posterior to be found. Subtract its mean."
        )
    independent = problem.binding.dependence[estimated] == Dependence.NONE
    indicators = np.flatnonzero(independent & [constant for _, constant in found])
    scales = _SCALE / units
    others = scales.copy()
    for k in indicators:
        if not any(acts[acts[:, k], j].all() and acts[:, j].sum() > acts[:, k].sum() for j in indicators):
            added = np.delete(means[k] * others, k)
            scales[k] = np.sqrt(_INTERCEPT_SCALE**2 + added @ added) / units[k]
    return np.asarray(scales)


def chosen_priors(problem: Problem, estimated: Bools, given: Mapping[str, str], run: Run) -> dict[str, Prior]:
    """For the estimated coefficients, by name: the defaults, but for those `given`."""
    names = np.array(problem.binding.names)[estimated].tolist()
    defaults = {
        name: Prior("t", {"df": _FREEDOM, "mean": 0, "scale": float(f"{scale:.2g}")})
        for name, scale in zip(names, _default_scales(problem, estimated, run), strict=True)
    }
    return replaced(defaults, dict.fromkeys(names, FOR_COEFFICIENTS), given)


def as_array(priors: Mapping[str, Prior]) -> Floats:
    """For a saved fit, which thus keeps its priors whatever the defaults become."""
    return np.array(
        [[prior.freedom, prior.arguments["mean"], prior.scale] for prior in priors.values()], float
    )


def from_array(rows: Floats) -> list[Prior]:
    priors = []
    for freedom, mean, scale in rows.tolist():
        if np.isinf(freedom):
            priors.append(Prior("normal", {"mean": mean, "sd": scale}))
        elif freedom == 1:
            priors.append(Prior("cauchy", {"mean": mean, "scale": scale}))
        else:
            priors.append(Prior("t", {"df": freedom, "mean": mean, "scale": scale}))
    return priors
