"""Why a Monte Carlo fit failed, in the user's words."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.chain import OverCeiling
from tiewise.errors import ConvergenceError, listing
from tiewise.pstar.mcmle.search import Search, Unsettled
from tiewise.pstar.simulation import degeneracy
from tiewise.running import OutOfTime

_WIDE, _SMALL_COUNT = 5, 4
"""A statistic has left the data at so many Poisson standard deviations, of its count plus a small one."""
_ROUNDING = 1e-7
"""A smaller deviation from an observed statistic is none."""
_ON_THE_EDGE = 0.25
"""The share of draws that must equal the data on a combination of statistics, for its edge to be believed."""
_SLIGHT = 0.02
"""A statistic with a smaller share of the greatest weight in a combination is not named."""


@contextmanager
def explained(search: Search, r: float | None) -> Iterator[None]:
    """Turn every way in which a search can end badly into a ConvergenceError with the values reached."""
    problem = search.chains.problem
    try:
        yield
        return
    except OverCeiling as runaway:
        error: ConvergenceError = degeneracy.ran_away(
            problem, runaway.sampler.tracked.totals.sum(axis=0), advice=remedies(search, r)
        )
    except Unsettled as unsettled:
        error = _unsettled(search, r, unsettled)
    except OutOfTime as late:
        error = ConvergenceError(
            f"The fit had not converged when max_time ({search.run.max_time:g} s) ran out. "
            "Allow more time. ergm and tergm can go on from the values reached, given as start=."
        )
        error.__cause__ = late
    except ConvergenceError as failure:
        error = failure
    error.reached = dict(zip(problem.binding.names, search.values.tolist(), strict=True))
    raise error


def remedies(search: Search, r: float | None) -> str:
    if r is None:
        return degeneracy.remedies(search.chains.problem)
    return degeneracy.remedies(search.chains.problem, f"a narrower taper, such as taper={r / 2:g}")


def _unsettled(search: Search, r: float | None, unsettled: Unsettled) -> ConvergenceError:
    problem, deviations, parameters = search.chains.problem, unsettled.deviations, search.parameters
    observed = search.observed.sum(axis=0)
    far = _WIDE * np.sqrt(_SMALL_COUNT + abs(observed))
    wide = parameters.estimated & (np.abs(deviations).mean(axis=(0, 1)) > far)
    if not r and (unsettled.astray or wide.any()):
        return degeneracy.ran_away(problem, observed + deviations.mean(axis=(0, 1)))
    one_sided = parameters.basis.any(axis=1) & (
        (deviations >= -_ROUNDING).all(axis=(0, 1)) | (deviations <= _ROUNDING).all(axis=(0, 1))
    )
    cause = "The chains mix too slowly, or the likelihood has no maximum."
    if one_sided.any():
        names = listing(np.array(problem.binding.names)[one_sided])
        cause = f"No simulated network went beyond the observed {names}, so an estimate may be infinite."
    return ConvergenceError(f"The fit did not converge. {cause} {remedies(search, r)}")


def _on_the_edge(deviations: Floats, basis: Floats) -> Bools | None:
    """The statistics of a combination d with d·(g - g_observed) ≤ 0 in every draw, and 0 in many.

    A maximum exists only if the data lie inside the convex hull of the statistics (Barndorff-Nielsen's
    condition). Otherwise the likelihood rises without end along such a d, which a linear program finds.
    """
    from scipy.optimize import linprog

    flat = deviations.reshape(-1, len(basis))
    sizes = np.maximum(abs(flat @ basis).max(axis=0), 1)
    rows = flat @ basis / sizes
    found = linprog(rows.mean(axis=0), rows, np.zeros(len(rows)), bounds=(-1, 1))
    if found.success and found.fun < -_ROUNDING:
        direction = found.x
    else:  # it may be that no draw left the edge
        direction = np.linalg.svd(rows, full_matrices=False)[2][-1]
    places = rows @ direction
    if places.max() > _ROUNDING or np.mean(places > -_ROUNDING) < _ON_THE_EDGE:
        return None
    weights = abs(basis @ (direction / sizes))
    return np.asarray(weights > _SLIGHT * weights.max())


def at_an_edge(search: Search, deviations: Floats) -> ConvergenceError | None:
    """The refusal, if these draws by unit show that the data are at an edge of the statistics."""
    problem = search.chains.problem
    if (involved := _on_the_edge(deviations.sum(axis=2), search.parameters.basis)) is not None:
        names = np.array(problem.binding.names)[involved]
        what = names[0] if len(names) == 1 else f"a combination of {listing(names)}"
        return ConvergenceError(
            f"The likelihood seems to have no maximum. No simulated network went beyond the data on {what}, "
            "and many equalled them, so some estimates would be infinite. That happens when the terms are "
            "many for the data, or when all actors name nearly the same number of others. A taper does not "
            f"help. Try fewer terms{degeneracy.or_pseudolikelihood(problem)}."
        )
    return None
