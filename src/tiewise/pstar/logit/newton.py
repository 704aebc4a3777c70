"""Maximising the likelihood of a table of outcomes, by Newton's method with step halving.

Each step is H⁻¹U, for the score U and the information H in the basis of the estimated coefficients. A step is
measured by the most that it changes any log-odds, which is free of the statistics' units. Near a maximum the
steps shrink quadratically. Toward an infinite estimate they keep a length of about 1 while the gain U'H⁻¹U
vanishes, and that is how separation shows.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tiewise.arrays import Floats
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import Outcomes
from tiewise.pstar.logit.rows import largest
from tiewise.running import Run

_ITERATIONS = 150
"""A bound that is seldom met: under separation the gain falls by a factor of e with each step."""
_SETTLED = 1e-7
"""A step so short leaves an error near the rounding of doubles."""
_NO_GAIN, _STILL_MOVING = 1e-11, 0.01
"""A step that gains less than the first, though longer than the second, is on its way to infinity."""
_LONGEST_STEP = 5.0
"""Or the largest log-odds so far, if that is more. The quadratic approximation does not reach further."""
_DAMPING = (0.001, 0.004, 0.015, 0.06, 0.25, 0.6)
"""The shares that `_damped` tries in turn."""
_PATIENCE = 50
"""Until this iteration it takes the short steps of EM, which are less apt to end at a lower local maximum."""
_ROUNDING = 1e-10
"""A smaller relative loss of log-likelihood is no reason to halve a step."""


def _damped(
    table: Outcomes, observed: Floats, complete: Floats, score: Floats, shares: Sequence[float]
) -> Floats:
    """A step with as little of the complete data's information mixed in as makes the matrix definite.

    That information alone gives the steps of EM, which crawl where a coefficient rests on unobserved ties.
    """
    for share in shares:
        with suppress(np.linalg.LinAlgError):
            return table.solve(observed + share * (complete - observed), score)
    return np.linalg.lstsq(complete, score)[0].astype(float)


def maximise(
    table: Outcomes, parameters: CoefficientMap, run: Run, ridge: float = 0.0
) -> tuple[Floats, bool]:
    """The values reached by Newton's method, and whether they are a maximum.

    `ridge` is the precision of a normal prior on each term's largest contribution to a log-odds.
    """
    basis, values, flat = table.compact(parameters.basis), parameters.given, table.flat
    penalty = ridge * largest(flat) ** 2 * parameters.estimated if ridge else np.zeros(len(values))

    def evaluate(values: Floats) -> tuple[float, Floats, Floats]:
        run.check()
        value, score, information = table.fit_at(parameters.effective(values))
        score, information = (
            score - penalty * values,
            information + np.diag(penalty) if ridge else information,
        )
        return value - float(penalty @ values**2) / 2, basis.T @ score, basis.T @ information @ basis

    value, score, information = evaluate(values)
    for iteration in range(_ITERATIONS):
        try:
            move = table.solve(information, score)
        except np.linalg.LinAlgError:
            # Unobserved ties can make the likelihood convex far from its maximum.
            complete = basis.T @ table.moments(parameters.effective(values))[2] @ basis
            move = _damped(table, information, complete, score, _DAMPING if iteration >= _PATIENCE else (1,))
            if move @ score < _NO_GAIN:
                break
        step = basis @ move
        length = np.abs(flat @ step).max(initial=0)
        if length < _SETTLED:
            return values + step, True
        if move @ score < _NO_GAIN and length > _STILL_MOVING:
            break
        step *= min(1, max(_LONGEST_STEP, np.abs(flat @ values).max()) / length)
        while (trial := evaluate(values + step))[0] < value - _ROUNDING * (1 + abs(value)):
            step /= 2
        values, (value, score, information) = values + step, trial
    return values, False
