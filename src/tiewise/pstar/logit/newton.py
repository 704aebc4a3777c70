"""Maximising the likelihood of a table."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import inverse
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import Outcomes
from tiewise.running import Run

_ITERATIONS = 100
_SETTLED = 1e-7
_NO_GAIN = 1e-11
_LONGEST_STEP = 5.0


def maximise(
    table: Outcomes, parameters: CoefficientMap, run: Run, ridge: float = 0.0
) -> tuple[Floats, bool]:
    """The values reached by Newton's method, and whether they are a maximum.

    Toward an infinite estimate the steps keep their length while the gains vanish.
    """
    basis, values = parameters.basis, parameters.given
    flat = table.changes.reshape(-1, len(values))
    penalty = ridge * np.abs(flat).max(axis=0, initial=0) ** 2 * parameters.estimated

    def evaluate(values: Floats) -> tuple[float, Floats, Floats]:
        run.check()
        value, scores, information = table.fit_at(parameters.effective(values))
        score, information = scores.sum(axis=0) - penalty * values, information + np.diag(penalty)
        return value - penalty @ values**2 / 2, basis.T @ score, basis.T @ information @ basis

    value, score, information = evaluate(values)
    for _ in range(_ITERATIONS):
        try:
            move = inverse(information) @ score
        except np.linalg.LinAlgError:
            # Unobserved ties can make the likelihood convex far from its maximum.
            complete = basis.T @ table.moments(parameters.effective(values))[2] @ basis
            move = np.linalg.lstsq(complete, score)[0].astype(float)
            if move @ score < _NO_GAIN:
                break
        step = basis @ move
        length = np.abs(flat @ step).max(initial=0)
        if length < _SETTLED:
            return values + step, True
        if move @ score < _NO_GAIN and length > 0.01:
            break
        step *= min(1, max(_LONGEST_STEP, np.abs(flat @ values).max()) / length)
        while (trial := evaluate(values + step))[0] < value - 1e-10 * (1 + abs(value)):
            step /= 2
        values, (value, score, information) = values + step, trial
    return values, False
