"""The covariance of smooth functions of a likelihood fit's coefficients and effects."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.prediction.parameter_draws import normal_errors
from tiewise.model.estimate import Estimate
from tiewise.running import Run


def delta_covariance(model: Regression, estimate: Estimate, jacobian: Floats, run: Run) -> Floats:
    """From the coefficients' errors, and from those of the actors' effects given the coefficients."""
    design, count = model.design, model.design.coefficients
    axes, covariance = estimate.arrays["error_axes"], np.zeros((len(jacobian), len(jacobian)))
    if len(design.kind):
        axes, factor = normal_errors(design, model.coefficients, estimate, run)
        covariance += jacobian[:, count:] @ np.transpose([*map(factor.solve_effects, jacobian[:, count:])])
    if (stretch := estimate.arrays.get("group_stretch")) is not None:
        axes = axes + stretch @ axes[:count]
    if (between := estimate.arrays.get("imputation_axes")) is not None:
        axes = np.hstack([axes, between])
    spread = jacobian @ axes
    return np.asarray(covariance + spread @ spread.T)
