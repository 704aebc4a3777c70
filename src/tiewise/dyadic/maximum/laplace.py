"""p2, j2 and b2 by approximate maximum likelihood.

BFGS maximises Laplace's approximation to the likelihood (`marginal_likelihood`) over the coefficients and
the root of the effects' covariance. The Hessian comes from differences of the exact gradient, and the delta
method carries its inverse to the reported coefficients and variances. The actors' effects are their
conditional modes, with errors that include those of the coefficients.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.binding.initial_conditions import InitialConditions
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.binding.specification import ACTOR_PARTS
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.maximum.marginal_likelihood import LEAST_VARIANCE, Objective
from tiewise.dyadic.maximum.separation import limit_notes
from tiewise.errors import ConvergenceError, DataError, listing
from tiewise.model.actors.variances import GROUP_DENSITY, GROUP_RECIPROCITY, KINDS, SENDER
from tiewise.model.estimate import Estimate, Likelihood, Limit
from tiewise.running import Run

_GRADIENT_STEP = 3e-3
"""Of the differences that give the Hessian, in standard errors, as are the next two."""
_PRECISION = 1e-3
"""What BFGS aims for."""
_WORST_PRECISION = 0.05
"""What is still accepted where it stops short: too little to change an interval."""
_MOST_ITERATIONS = 200
"""Of BFGS. It only ends a search that will not settle."""
_LEAST_CURVATURE = 1e-6
"""Below it, a standard error would be a thousand times the rough one: there is no peak."""
_ROUNDING = 1e-6
"""A loading with a smaller part in an infinite unit direction has none."""
_ZERO_SD, _PERFECT_CORRELATION = 0.01, 0.999
"""Where an estimate is said to lie on the boundary. No SD falls below the root of `LEAST_VARIANCE`, 0.003."""
_NO_MAXIMUM = 'The Laplace approximation has no clear maximum. Use method="mcmc", whose priors give one.'
_MOST_ACTORS_PER_TIE = 40
"""With groups the worst bias measured was 0.09 sqrt(actors / ties per actor) standard errors: here 0.6."""
_MOST_ROOT_ACTORS_PER_TIE = 8
"""In one group it was half a standard error where sqrt(actors) / ties per actor was 9, and 0.9 at 12."""


def _require_enough_ties(design: Design) -> None:
    """The approximation's error depends on each actor's ties; standard errors shrink with more actors."""
    actors, senders = design.counts[SENDER], design.kind == SENDER
    ties = np.minimum(*design.tie_counts())[senders].mean()
    grouped = len(design.groups) > 1
    needed = actors / _MOST_ACTORS_PER_TIE if grouped else np.sqrt(actors) / _MOST_ROOT_ACTORS_PER_TIE
    if ties < needed:
        raise DataError(
            "Laplace's approximation would understate the variances here, by more than the intervals allow "
            f"for. With {actors:,} actors{' in groups' if grouped else ''} it needs {needed:.2f} ties per "
            f"actor (or non-ties, if those are fewer), and the data have {ties:.2f}. "
            'Use method="mcmc", the default.'
        )


def _degrees_of_freedom(design: Design, coefficients: Coefficients) -> Floats:
    """The standard errors rest on variances that are estimated from the actors, or from the groups.

    As in an analysis of variance, a coefficient has as many as its level has units, less the coefficients
    of that level. An intercept, or a predictor that is constant within groups, is of the groups' level.
    """
    parts = np.array(coefficients.parts)
    of_actors = 1 + max(np.count_nonzero(parts == part) for part in ACTOR_PARTS)
    freedom = np.full(len(coefficients.all_names), float(design.counts[SENDER] - of_actors))
    for part, kind in [("density", GROUP_DENSITY), ("reciprocity", GROUP_RECIPROCITY)]:
        if design.counts[kind]:
            levels = np.isin(design.effect, np.flatnonzero(design.kind == kind))
            constant = pd.DataFrame(design.fixed[levels]).groupby(design.effect[levels]).nunique().max() == 1
            of_groups = np.flatnonzero(constant & (parts == part))
            freedom[of_groups] = design.counts[kind] - len(of_groups)
    return np.asarray(np.maximum(freedom, 1))


def _boundary_notes(coefficients: Coefficients, estimate: Estimate) -> tuple[str, ...]:
    covariance = coefficients.covariance(estimate.values) + LEAST_VARIANCE * np.eye(len(KINDS))
    errors = np.sqrt(estimate.covariance.diagonal())
    sds, edge = np.sqrt(covariance.diagonal()), []
    for name, _, row, column in coefficients.variances:
        if row == column and sds[row] < _ZERO_SD:
            edge.append(f"{name} is 0")
        elif row == column and covariance[row, row] < errors[coefficients.all_names.index(name)] / 2:
            edge.append(f"{name} is within half a standard error of 0")
        elif row != column and abs(covariance[row, column]) > _PERFECT_CORRELATION * sds[row] * sds[column]:
            edge.append("sender and receiver effects are perfectly correlated")
    note = f"At the estimate, {listing(edge)}. Standard errors of variances fail there."
    return (note,) if edge else ()


def _maximum(
    design: Design, coefficients: Coefficients, start: Mapping[str, float], observations: int, run: Run
) -> Estimate:
    from scipy.optimize import minimize

    _require_enough_ties(design)
    objective = Objective(design, coefficients, start, run)
    units = np.eye(objective.axes.shape[1] + len(coefficients.variances))
    run.report(0.15, "maximising")
    options = {"gtol": _PRECISION, "maxiter": _MOST_ITERATIONS}
    best = minimize(objective, np.zeros(len(units)), jac=True, method="BFGS", options=options)
    values, mode, errors = objective.reported(best.x), objective.mode, np.sqrt(objective.effect_variances)
    hessian = np.empty_like(units)
    for k, unit in enumerate(units):
        run.report(0.5 + 0.5 * k / len(units), "standard errors")
        hessian[k] = (objective(best.x + _GRADIENT_STEP * unit)[1] - best.jac) / _GRADIENT_STEP
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    peaked = mode.converged and curvatures[0] > _LEAST_CURVATURE
    if not (peaked and np.sum((best.jac @ axes) ** 2 / curvatures) < _WORST_PRECISION**2):
        raise ConvergenceError(_NO_MAXIMUM, dict(zip(coefficients.all_names, values.tolist(), strict=True)))
    # What is reported is quadratic in the offsets, so central differences are its exact derivatives.
    axes /= np.sqrt(curvatures)
    spans = [objective.reported(best.x + axis) - objective.reported(best.x - axis) for axis in axes.T]
    root = np.column_stack(spans) / 2
    moves = objective.axes @ axes[: objective.axes.shape[1]]
    return Estimate(
        names=coefficients.all_names,
        labels=coefficients.all_labels,
        values=values,
        covariance=root @ root.T,
        mc_error=np.zeros(len(values)),
        method="laplace",
        description="maximum likelihood by Laplace's approximation",
        limit=objective.limit,
        degrees_of_freedom=_degrees_of_freedom(design, coefficients),
        not_log_odds=coefficients.variance_names,
        likelihood=Likelihood(-float(best.fun), 0.0, len(values), observations),
        arrays={
            "parameters": mode.parameters[None, None],
            "effects": mode.parameters[design.coefficients :],
            "effect_errors": np.hypot(errors, np.linalg.norm(mode.factor.response @ moves, axis=1)),
            "error_axes": np.vstack([moves, mode.factor.response @ moves]),
        },
    )


def _plain_covariance(estimate: Estimate, initial: InitialConditions, axes: Floats) -> tuple[Floats, Floats]:
    """The reported values without the loadings, and their covariance. `axes` are the regression's."""
    own, count = initial.model.coefficients, initial.loadings.start

    def plain(values: Floats) -> Floats:
        explained = initial.explained(values[initial.loadings])
        whole = initial.whole_covariance(initial.coefficients.covariance(values), explained)
        return np.append(values[:count], own.entries(whole))

    # As that is quadratic, central differences are its exact derivatives.
    steps = np.diag(_GRADIENT_STEP * np.maximum(np.sqrt(estimate.covariance.diagonal()), LEAST_VARIANCE))
    spans = [plain(estimate.values + step) - plain(estimate.values - step) for step in steps]
    jacobian = np.column_stack(spans) / (2 * steps.diagonal())
    covariance, root = jacobian @ estimate.covariance @ jacobian.T, own.report @ axes[:count]
    covariance[:count, :count] += root @ root.T
    # A Wishart's entries have cov(E[a, b], E[c, d]) = (E[a, c] E[b, d] + E[a, d] E[b, c]) / freedom.
    e = np.pad(initial.explained(estimate.values[initial.loadings]), (0, len(KINDS) - initial.sides))
    wishart = np.einsum("ac,bd->abcd", e, e) + np.einsum("ad,bc->abcd", e, e)
    covariance[count:, count:] += own.entries(np.moveaxis(own.entries(wishart), -1, 0)) / initial.freedom
    return plain(estimate.values), covariance


def _restated(estimate: Estimate, initial: InitialConditions) -> Estimate:
    """From the model with loadings to the plain one. The likelihood still counts them as parameters."""
    own, loadings, limit = initial.model.coefficients, initial.loadings, estimate.limit
    if limit is not None:
        if np.abs(limit.undetermined[loadings]).max() > _ROUNDING:
            raise ConvergenceError(_NO_MAXIMUM)
        limit = Limit(np.delete(limit.direction, loadings), np.delete(limit.undetermined, loadings, axis=0))
    further = initial.regression_axes(initial.explained(estimate.values[loadings]))
    values, covariance = _plain_covariance(estimate, initial, further)
    old_axes, parameters = (
        estimate.arrays["error_axes"],
        initial.plain_parameters(estimate.arrays["parameters"]),
    )
    axes = np.hstack([initial.plain_parameters(old_axes.T).T, further])
    given_coefficients = estimate.arrays["effect_errors"] ** 2 - np.sum(
        old_axes[loadings.stop :] ** 2, axis=1
    )
    assert estimate.degrees_of_freedom is not None
    return replace(
        estimate,
        names=own.all_names,
        labels=own.all_labels,
        values=values,
        covariance=covariance,
        mc_error=np.zeros(len(values)),
        limit=limit,
        degrees_of_freedom=np.delete(estimate.degrees_of_freedom, loadings),
        arrays={
            "parameters": parameters,
            "effects": parameters[0, 0, loadings.start :],
            "effect_errors": np.sqrt(given_coefficients + np.sum(axes[loadings.start :] ** 2, axis=1)),
            "error_axes": axes,
            "residual_covariance": initial.coefficients.covariance(estimate.values),
        },
    )


def fit_laplace(
    model: Regression, initial: InitialConditions | None, start: Mapping[str, float], run: Run
) -> Estimate:
    model.coefficients.starting(start)  # a wrong name is refused before the loadings' names could be listed
    fitted = initial or model
    estimate = _maximum(fitted.design, fitted.coefficients, start, model.observations, run)
    if initial:
        estimate = _restated(estimate, initial)
    at_boundary = _boundary_notes(model.coefficients, estimate)
    return replace(
        estimate,
        notes=limit_notes(estimate.names, estimate.limit) + at_boundary,
        advice=('Use method="mcmc" for intervals of variances that hold at a boundary.',)
        if at_boundary
        else (),
    )
