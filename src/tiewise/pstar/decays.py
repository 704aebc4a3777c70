"""Estimated decays, by repeated linearisation.

Near a decay a, θ·g(decay) is θ·g(a) + θ(decay - a)·g'(a): an ordinary model in g and its derivative. Its
second coefficient says where to move a, and is 0 at the maximum. So no count of partners is ever cut off.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, listing
from tiewise.model.binding import Binding
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.problem import Problem
from tiewise.pstar.solution import Solution
from tiewise.running import OutOfTime
from tiewise.terms.weights import MAX_DECAY

_ROUNDS = 40
_LONGEST_MOVE = 0.4
_NEAR = 0.15
"""The distance within which a statistic is taken to be linear in its decay."""
_LARGEST = 8.0
_RETREATS, _RETREAT, _SAFE = 4, 0.75, 1.25
"""After a failed trial: how often to try again, at what share of the decays, and at what decay at most."""


def public_values(binding: Binding, values: Floats) -> tuple[Floats, Floats]:
    """With decays in place of the derivatives' coefficients, and the Jacobian of that."""
    public, jacobian = values.copy(), np.eye(len(values))
    for column, decay in binding.decays.items():
        weight = values[column - 1] or np.inf
        public[column] = np.clip(decay + values[column] / weight, 0, MAX_DECAY)
        jacobian[column, column - 1 : column + 1] = -values[column] / weight**2, 1 / weight
    return public, jacobian


def at_decays(problem: Problem, public: Floats) -> tuple[Problem, Floats]:
    """The problem at the decays in `public`, and the coefficients there. NaN keeps a decay as it is."""
    columns = list(problem.binding.decays)
    if not columns:
        return problem, public
    decays = np.where(np.isnan(public[columns]), [*problem.binding.decays.values()], public[columns])
    values = public.copy()
    values[columns] *= 0
    return problem.with_binding(
        problem.binding.rebound(problem.frame, np.clip(decays, 0, MAX_DECAY).tolist())
    ), values


def with_estimated_decays(
    problem: Problem,
    offsets: Sequence[float],
    start: Floats,
    solve: Callable[[Problem, CoefficientMap, Floats, bool], Solution],
    simulated: bool,
) -> tuple[Problem, Solution]:
    """`solve` fits a linear model from a start with NaN where there is none, roughly or in full."""
    free = CoefficientMap.of(problem.binding, offsets)
    public = np.append(start, np.full(len(free.given) - len(start), np.nan))
    columns = list(problem.binding.decays)
    parameters, rough = free, simulated and bool(columns)
    longest, last = np.full(len(columns), _LONGEST_MOVE), np.zeros(len(columns))
    failures = 0
    for _ in range(_ROUNDS):
        problem, values = at_decays(problem, public)
        try:
            solution = solve(problem, parameters, values, rough)
        except ConvergenceError as error:
            error.reached |= {
                problem.binding.names[column]: decay for column, decay in problem.binding.decays.items()
            }
            failures += 1
            if not (simulated and columns) or failures > _RETREATS or isinstance(error.__cause__, OutOfTime):
                raise
            # The model can be degenerate at a trial decay and sound at the estimate. Lower decays are safer.
            public = np.full(len(public), np.nan)
            public[columns] = np.minimum(_RETREAT * np.array([*problem.binding.decays.values()]), _SAFE)
            continue
        public, jacobian = public_values(problem.binding, solution.values)
        decays = np.array([*problem.binding.decays.values()])
        moves = public[columns] - decays
        errors = np.sqrt(np.diag(jacobian @ solution.covariance @ jacobian.T))[columns]
        # A decay that pushes against 0 is held there.
        held = [
            k
            for k, decay in problem.binding.decays.items()
            if decay == 0 == public[k] and parameters.estimated[k]
        ]
        near = np.minimum(0.7 * errors, _NEAR) if simulated else 1e-6
        # One that would pass 0 must first go there, or the other values would be those of a negative decay.
        passing = (public[columns] == 0) & (decays > 0)
        if rough:
            # A rough fit cannot tell a move of half a standard error from its own noise.
            rough = bool(np.any(abs(moves) > np.maximum(3 * near, errors / 2)))
        elif held:
            estimated = parameters.estimated & ~np.isin(np.arange(len(public)), held)
            parameters = replace(parameters, estimated=estimated, basis=np.eye(len(public))[:, estimated])
        elif np.all(abs(moves) <= near) and not passing.any():
            return problem, solution
        longest, last = np.where(moves * last < 0, np.maximum(longest / 2, near), longest), moves
        if np.any(abs(moves) > 0.05):
            public = np.full(len(public), np.nan)
        public[columns] = np.where(passing & (decays <= _NEAR), 0, decays + np.clip(moves, -longest, longest))
        if np.any(public[columns] > _LARGEST):
            break
    names = listing(problem.binding.names[column] for column in columns)
    raise ConvergenceError(
        f"The data do not settle {names}. Fix the decay, as in gwesp(0.5), and compare a few values."
    )
