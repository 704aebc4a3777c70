"""Newton's method on the penalised likelihood.

A step is inverse(H) g, where g is the gradient and H the information plus the penalty's precision. It is
halved until the penalised likelihood does not fall. Its *gain*, g' inverse(H) g, is twice the rise that a
quadratic would give, and the squared distance to the maximum in standard errors.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Information, InformationFactor, Penalty, dyad_weights
from tiewise.running import Run

_MOST_STEPS = 300
"""Generous, because an infinite estimate moves by only about one unit of log-odds at each step."""
_MOST_HALVINGS = 40
"""They leave 1e-12 of a step."""
_LONGEST_STEP = 5.0
"""In log-odds, or else the largest parameter. Where the likelihood is flat, a full step overshoots."""
_ROUNDING = 1e-13
"""The relative error of a sum over dyads. A fall that is smaller does not count."""
_QUICK_CONVERGENCE = 5
"""An old factor is kept while each gain is this many times smaller than the last."""


@dataclass(frozen=True, eq=False)
class Mode:
    parameters: Floats
    log_likelihood: float
    penalised: float
    gradient: Floats
    """Of the penalised log-likelihood."""
    factor: InformationFactor
    converged: bool


def factor_at(
    design: Design, odds: Floats, penalty: Penalty, hold_coefficients: bool, run: Run
) -> InformationFactor:
    """Of the observed information; of the expected where the likelihood is not concave."""
    try:
        factor = InformationFactor(Information(design, dyad_weights(design, odds, run), run), penalty, run)
        if not hold_coefficients:
            np.linalg.cholesky(factor.profile)
    except np.linalg.LinAlgError:
        return InformationFactor(
            Information(design, dyad_weights(design, odds, run, expected=True), run), penalty, run
        )
    return factor


def find_mode(
    design: Design,
    penalty: Penalty,
    start: Floats,
    run: Run,
    tolerance: float,
    hold_coefficients: bool = False,
    factor: InformationFactor | None = None,
) -> Mode:
    """Stop when a step would gain less than `tolerance`.

    Factors are the cost, so an old one serves for as long as it converges quickly.
    """

    def evaluate(parameters: Floats) -> tuple[float, float, Floats, Floats]:
        run.check()
        odds = design.odds(parameters)
        (value, gradient), (cost, slope) = design.log_likelihood(odds), penalty.at(parameters)
        return value, value - cost, gradient - slope, odds

    def newton(factor: InformationFactor) -> tuple[Floats, float]:
        if hold_coefficients:
            step = np.append(
                np.zeros(design.coefficients), factor.solve_effects(gradient[design.coefficients :])
            )
        else:
            step = factor.solve(gradient)
        return step, float(step @ gradient)

    parameters, last_gain = start, np.inf
    value, penalised, gradient, odds = evaluate(parameters)
    for _ in range(_MOST_STEPS):
        run.check()
        step, gain = newton(factor) if factor else (start, 0.0)
        if factor is None or not tolerance < gain < last_gain / _QUICK_CONVERGENCE:
            factor = factor_at(design, odds, penalty, hold_coefficients, run)
            step, gain = newton(factor)
            if gain <= tolerance:
                return Mode(parameters, value, penalised, gradient, factor, True)
        last_gain = gain
        step *= min(1.0, max(_LONGEST_STEP, np.abs(parameters).max()) / np.abs(step).max())
        for _ in range(_MOST_HALVINGS):
            trial = evaluate(parameters + step)
            if trial[1] >= penalised - _ROUNDING * (len(design.outcomes) + abs(penalised)):
                parameters, (value, penalised, gradient, odds) = parameters + step, trial
                break
            step /= 2
    assert factor is not None
    return Mode(parameters, value, penalised, gradient, factor, False)
