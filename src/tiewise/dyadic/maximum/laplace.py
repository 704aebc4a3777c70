"""p2, j2 and b2 by approximate maximum likelihood.

BFGS maximises Laplace's approximation to the likelihood (`marginal_likelihood`) over the coefficients and
the root of the effects' covariance. The Hessian comes from differences of the exact gradient, and the delta
method carries its inverse to the reported coefficients and variances. The actors' effects are their
conditional modes, with errors that include those of the coefficients.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.binding.specification import ACTOR_PARTS
from tiewise.dyadic.likelihood.design import GROUP_DENSITY, GROUP_RECIPROCITY, SENDER, Design
from tiewise.dyadic.maximum.marginal_likelihood import Objective
from tiewise.dyadic.maximum.separation import limit_notes
from tiewise.errors import ConvergenceError, DataError, listing
from tiewise.model.estimate import Estimate, Likelihood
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


def _boundary_notes(coefficients: Coefficients, covariance: Floats, errors: Floats) -> tuple[str, ...]:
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


def fit_laplace(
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
    notes = _boundary_notes(coefficients, objective.at(best.x)[2], np.linalg.norm(root, axis=1))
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
        notes=limit_notes(coefficients.all_names, objective.limit) + notes,
        advice=('Use method="mcmc" for intervals of variances that hold at a boundary.',) if notes else (),
        arrays={
            "parameters": mode.parameters[None, None],
            "effects": mode.parameters[design.coefficients :],
            "effect_errors": np.hypot(errors, np.linalg.norm(mode.factor.response @ moves, axis=1)),
            "error_axes": np.vstack([moves, mode.factor.response @ moves]),
        },
    )
