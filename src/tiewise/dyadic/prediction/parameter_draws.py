"""Draws of the parameters, the actors' effects included, from what a fit knows of them.

A posterior has its own. For a likelihood fit they are normal, with the inverse of the information H for
their covariance. An actor's effect rests on few ties, so its likelihood is skewed, and draws about the mode
would give too many ties in a sparse network. They are centred on the mean instead, which to second order is
the mode plus inverse(H) times the gradient of -log|H| / 2.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular

from tiewise.arrays import Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.curvature import determinant_gradient
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import InformationFactor, Penalty
from tiewise.dyadic.likelihood.newton import factor_at
from tiewise.dyadic.maximum.fixed_effects import finite_penalty
from tiewise.dyadic.maximum.marginal_likelihood import LEAST_VARIANCE
from tiewise.dyadic.prediction.probabilities import all_parameters, some_parameters
from tiewise.model.estimate import Estimate
from tiewise.running import Run


def _effect_noise(factor: InformationFactor, count: int, random: np.random.Generator) -> Floats:
    """Normal, with the effects' covariance given the coefficients."""
    noise = random.standard_normal(count)
    for group, root in zip(factor.groups, factor.roots, strict=True):
        noise[group] = solve_triangular(root, noise[group], lower=True, trans="T", check_finite=False)
    return noise


def normal_errors(
    design: Design, coefficients: Coefficients, estimate: Estimate, run: Run
) -> tuple[Floats, InformationFactor]:
    """Of a likelihood fit: the axes of the coefficients' errors, which the effects follow, and H's factor.

    The factor holds the effects' further errors, given the coefficients.
    """
    (mode,), count, integrated = all_parameters(estimate), design.coefficients, bool(coefficients.variances)
    if integrated:
        # Where the first wave's degrees explain part of the effects, that part follows the axes.
        covariance = estimate.arrays.get("residual_covariance", coefficients.covariance(estimate.values))
        covariance = covariance + LEAST_VARIANCE * np.eye(len(covariance))
        penalty = Penalty.normal(design, covariance, np.zeros((count, count)), np.zeros(count))
    else:
        penalty = finite_penalty(design, np.isfinite(estimate.arrays["effects"]))
    factor = factor_at(design, design.odds(mode), penalty, integrated, run)
    if integrated:
        return estimate.arrays["error_axes"], factor
    root = np.linalg.inv(np.linalg.cholesky(factor.profile)).T
    return np.vstack([root, factor.response @ root]), factor


def parameter_draws(
    design: Design, coefficients: Coefficients, estimate: Estimate, n: int, random: np.random.Generator
) -> Iterator[Floats]:
    if estimate.draws is not None:
        yield from some_parameters(estimate, n, random)
        return
    (mode,), count = all_parameters(estimate), design.coefficients
    with Run("Errors of the estimates", n_jobs=1) as run:
        axes, factor = normal_errors(design, coefficients, estimate, run)
        skew = determinant_gradient(design, mode, factor.inverse(), run)
    if coefficients.variances:
        # These coefficients already maximise the likelihood with the effects integrated out.
        centre = mode + np.append(np.zeros(count), factor.solve_effects(skew[count:]))
    else:
        centre = mode + factor.solve(skew)
    for _ in range(n):
        parameters = centre + axes @ random.standard_normal(axes.shape[1])
        parameters[count:] += _effect_noise(factor, len(design.kind), random)
        yield parameters
