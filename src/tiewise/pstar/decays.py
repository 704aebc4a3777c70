"""Estimated decays, by repeated linearisation.

Near a decay α₀, θ g(α) is θ g(α₀) + η g'(α₀) with η = θ (α - α₀): an ordinary model in g and its derivative.
Each round fits that model and moves α₀ toward α₀ + η / θ. Where η is 0, the scores of θ and α are both 0, so
this is the maximum of the curved model (Hunter & Handcock 2006). No count of partners is ever cut off.

The constants were chosen by trial.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, listing
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.problem import Problem
from tiewise.pstar.solution import Solution
from tiewise.running import OutOfTime
from tiewise.terms.weights import MAX_DECAY

_ROUNDS = 40
"""Enough to reach `_LARGEST` by the longest moves, and as many again to settle."""
_LONGEST_MOVE = 0.4
"""Of a decay in one round, since the linear model holds only near α₀. It is halved when a move turns back."""
_NEAR = 0.15
"""The distance within which a statistic is taken to be linear in its decay."""
_NEAR_IN_ERRORS = 0.7
"""A simulated fit ends with a move under both `_NEAR` and this many standard errors."""
_NEAR_IN_NOISE = 3
"""And under this many Monte Carlo errors. A round leaves a share of its move undone, up to a third where that
was measured, so a longer last move would add an error that the fit does not report."""
_FULL_ROUNDS = 3
"""Moves that outlast so many full fits are noise, so the limit on them then grows."""
_SETTLED = 1e-6
"""The last move of a fit that has no Monte Carlo error."""
_ROUGHLY_NEAR = 3
"""Rough fits give way to full ones at this many times the last move."""
_STALE = 0.05
"""After a longer move, the other coefficients are no longer a good start."""
_LARGEST = 8.0
"""Beyond this decay, the weights of the first hundred partners differ by less than 4%."""
_RETREATS, _RETREAT, _SAFE = 4, 0.75, 1.25
"""After a failed trial: how often to try again, at what share of the decays, and at what decay at most."""


def at_decays(problem: Problem, reported: Floats) -> Problem:
    """The problem at the decays in `reported`. NaN keeps a decay as it is."""
    binding = problem.binding
    if not binding.decays:
        return problem
    wanted = reported[list(binding.decays)]
    decays = np.clip(np.where(np.isnan(wanted), [*binding.decays.values()], wanted), 0, MAX_DECAY)
    return problem.with_binding(binding.rebound(problem.frame, decays.tolist()))


def with_estimated_decays(
    problem: Problem,
    offsets: Sequence[float],
    start: Floats,
    solve: Callable[[Problem, CoefficientMap, Floats, bool], Solution],
    simulated: bool,
    close: bool = False,
) -> tuple[Problem, Solution]:
    """`solve` fits a linear model from a start with NaN where there is none, roughly or in full.

    If the start's decays are `close`, no fit is rough, and a second failure is final.
    """
    parameters = CoefficientMap.of(problem.binding, offsets)
    reported = np.append(start, np.full(len(parameters.given) - len(start), np.nan))
    columns = list(problem.binding.decays)
    rough, retreats = simulated and bool(columns) and not close, 1 if close else _RETREATS
    longest, last = np.full(len(columns), _LONGEST_MOVE), np.zeros(len(columns))
    failures = full = 0
    for _ in range(_ROUNDS):
        problem = at_decays(problem, reported)
        parameters = replace(parameters, decays=problem.binding.decays)
        decays = np.array([*parameters.decays.values()])
        # Each η starts at 0, or has no start if its decay had none.
        values = reported.copy()
        values[columns] *= 0
        try:
            solution = solve(problem, parameters, values, rough)
        except ConvergenceError as error:
            error.reached |= {
                problem.binding.names[column]: decay for column, decay in parameters.decays.items()
            }
            failures += 1
            if not (simulated and columns) or failures > retreats or isinstance(error.__cause__, OutOfTime):
                raise
            # The model can be degenerate at a trial decay and sound at the estimate. Lower decays are safer.
            reported = np.full(len(reported), np.nan)
            reported[columns] = np.minimum(_RETREAT * decays, _SAFE)
            continue
        reported, jacobian = parameters.reported(solution.values)
        moves = reported[columns] - decays
        errors = np.sqrt(np.diag(jacobian[columns] @ solution.covariance @ jacobian[columns].T))
        # A decay that pushes against 0 is held there.
        held = [
            k
            for k, decay in parameters.decays.items()
            if decay == 0 == reported[k] and parameters.estimated[k]
        ]
        near = np.minimum(_NEAR_IN_ERRORS * errors, _NEAR) if simulated else _SETTLED
        if simulated and not rough:
            full += 1
            noise = (solution.mc_error * abs(np.diag(jacobian)))[columns] * max(1, full - _FULL_ROUNDS + 1)
            near = np.minimum(near, np.where(noise > 0, _NEAR_IN_NOISE * noise, np.inf))
        # One that would pass 0 must first go there, or the other values would be those of a negative decay.
        passing = (reported[columns] == 0) & (decays > 0)
        if rough:
            # A rough fit cannot tell a move of half a standard error from its own noise.
            rough = bool(np.any(abs(moves) > np.maximum(_ROUGHLY_NEAR * near, errors / 2)))
        elif held:
            estimated = parameters.estimated & ~np.isin(np.arange(len(reported)), held)
            parameters = replace(parameters, estimated=estimated, basis=np.eye(len(reported))[:, estimated])
        elif np.all(abs(moves) <= near) and not passing.any():
            return problem, solution
        longest, last = np.where(moves * last < 0, np.maximum(longest / 2, near), longest), moves
        if np.any(abs(moves) > _STALE):
            reported = np.full(len(reported), np.nan)
        reported[columns] = np.where(
            passing & (decays <= _NEAR), 0, decays + np.clip(moves, -longest, longest)
        )
        if endless := [column for column in columns if reported[column] > _LARGEST]:
            columns = endless
            break
    names = listing(problem.binding.names[column] for column in columns)
    raise ConvergenceError(
        f"The data do not settle {names}. Fix the decay, as in gwesp(0.5), and compare a few values."
    )
