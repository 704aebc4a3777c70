"""The covariance of smooth functions of a likelihood fit's coefficients and effects."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.prediction.parameter_draws import normal_errors
from tiewise.model.estimate import Estimate
from tiewise.running import Run


def delta_covariance(model: Regression, estimate: Estimate, jacobian: Floats, run: Run) -> Floats:
    """From the coefficients' errors, and from those of the actors' effects given the coefficients."""
    design = model.design
    if not len(design.kind):
        spread = jacobian @ estimate.arrays["error_axes"]
        return np.asarray(spread @ spread.T)
    axes, factor = normal_errors(design, model.coefficients, estimate, run)
    spread, by_effect = jacobian @ axes, jacobian[:, design.coefficients :]
    return np.asarray(spread @ spread.T + by_effect @ np.transpose([*map(factor.solve_effects, by_effect)]))
