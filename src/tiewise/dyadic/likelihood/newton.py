"""Newton's method on the penalised likelihood."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Factor, Information, Penalty, dyad_weights
from tiewise.running import Run

_MOST_STEPS = 300
_LONGEST_STEP = 5.0
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Mode:
    parameters: Floats
    log_likelihood: float
    penalised: float
    gradient: Floats
    """Of the penalised log-likelihood."""
    factor: Factor
    converged: bool


def factor_at(design: Design, odds: Floats, penalty: Penalty, hold_coefficients: bool, run: Run) -> Factor:
    """Of the observed information; of the expected where the likelihood is not concave."""
    try:
        factor = Factor(Information(design, dyad_weights(design, odds, run), run), penalty, run)
        if not hold_coefficients:
            np.linalg.cholesky(factor.profile)
    except np.linalg.LinAlgError:
        return Factor(Information(design, dyad_weights(design, odds, run, expected=True), run), penalty, run)
    return factor


def find_mode(
    design: Design,
    penalty: Penalty,
    start: Floats,
    run: Run,
    tolerance: float,
    hold_coefficients: bool = False,
    factor: Factor | None = None,
) -> Mode:
    """Stop when a step would gain less than `tolerance`.

    Factors are the cost, so an old one serves for as long as it converges quickly.
    """

    def evaluate(parameters: Floats) -> tuple[float, float, Floats, Floats]:
        run.check()
        odds = design.odds(parameters)
        (value, gradient), (cost, pull) = design.log_likelihood(odds), penalty.at(parameters)
        return value, value - cost, gradient - pull, odds

    def newton(factor: Factor) -> tuple[Floats, float]:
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
        if factor is None or not tolerance < gain < last_gain / 5:
            factor = factor_at(design, odds, penalty, hold_coefficients, run)
            step, gain = newton(factor)
            if gain <= tolerance:
                return Mode(parameters, value, penalised, gradient, factor, True)
        last_gain = gain
        step *= min(1.0, max(_LONGEST_STEP, np.abs(parameters).max()) / np.abs(step).max())
        for _ in range(40):
            trial = evaluate(parameters + step)
            if trial[1] >= penalised - _ROUNDING * (len(design.outcomes) + abs(penalised)):
                parameters, (value, penalised, gradient, odds) = parameters + step, trial
                break
            step /= 2
    assert factor is not None
    return Mode(parameters, value, penalised, gradient, factor, False)
