"""Estimates and errors that allow for groups which differ in every coefficient.

The fitted model gives all groups the same slopes. If theirs differ, its errors are too small. Its estimates
also lean towards the groups with the most ties, which are those with the largest slopes, and that bias does
not shrink with more groups. So the groups' quadratic likelihoods are combined twice: as the model combines
them, which gives a mean b and its covariance M, and with normal random effects on every coefficient, which
gives a mean b' and the group-level sandwich V (CR2).

The estimate moves by b' - b. Its errors are multiplied by the matrix A with A M A' = V that is symmetric
where M = I. So they keep what the quadratics leave out, such as the uncertainty of the actors' variances. A
posterior's draws are moved and stretched alike, and further by the ratio of t's quantile to the normal's.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.groups.likelihoods import group_likelihoods, group_of_dyads
from tiewise.dyadic.maximum.bias import bias_notes
from tiewise.model.diagnostics import effective_size
from tiewise.model.estimate import Estimate
from tiewise.model.groups.clustered import ClusteredErrors, enough_groups
from tiewise.model.groups.random_effects import RandomEffects
from tiewise.model.groups.random_slopes import TOO_FEW, means_note, with_random_slopes
from tiewise.options import normal_quantile
from tiewise.running import Run

_ROUNDING = 1e-6
"""A smaller share of a direction, or of a group's information, is none."""
_PRIOR_SHARE = 0.5
"""A posterior variance under this share of the likelihood's comes mostly from the prior."""


def _estimated(model: Regression, estimate: Estimate, information: Floats) -> Bools:
    """The standardised coefficients that the groups' ties determine. The others are left as they are."""
    count, standardise = model.design.coefficients, np.linalg.inv(model.coefficients.report)
    free = np.ones(count, bool)
    if estimate.limit:
        directions = np.abs(standardise @ estimate.limit.undetermined[:count])
        free &= (directions <= _ROUNDING * directions.max(axis=0)).all(axis=1)
    if estimate.draws is not None:
        variances = np.diag(standardise @ estimate.covariance[:count, :count] @ standardise.T)
        free &= variances > _PRIOR_SHARE * np.diag(np.linalg.inv(information + _ROUNDING * np.eye(count)))
    if len(model.design.kind) and not model.specification.random:
        free[0] = False  # fixed effects take up each group's density
    return free


def _stretch(claimed: Floats, found: Floats) -> Floats:
    """A, from M and V."""
    root = np.linalg.cholesky(claimed)
    whiten = np.linalg.inv(root)
    values, axes = np.linalg.eigh(whiten @ found @ whiten.T)
    return np.asarray(root @ (axes * np.sqrt(np.maximum(values, 0))) @ axes.T @ whiten)


def _t_over_normal(freedom: Floats, level: float) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, (1 + level) / 2) / normal_quantile(level))


def _moved(estimate: Estimate, shift: Floats, stretch: Floats, freedom: Floats, level: float) -> Estimate:
    """The arguments are for the reported coefficients, which the variances follow in the estimate."""
    count, whole = len(shift), np.eye(len(estimate.names))
    values, freedom = estimate.values.copy(), np.append(freedom, np.full(len(whole) - count, np.inf))
    values[:count] += shift
    whole[:count, :count] = stretch
    if estimate.draws is None:
        if estimate.degrees_of_freedom is not None:
            freedom = np.minimum(freedom, estimate.degrees_of_freedom)
        covariance = whole @ estimate.covariance @ whole.T
        return replace(estimate, values=values, covariance=covariance, degrees_of_freedom=freedom)
    whole *= _t_over_normal(freedom, level)[:, None]
    draws = values + (estimate.draws - estimate.values) @ whole.T
    covariance = whole @ estimate.covariance @ whole.T
    mc_error = np.sqrt(covariance.diagonal() / np.maximum(effective_size(draws), 1))
    return replace(estimate, values=values, covariance=covariance, draws=draws, mc_error=mc_error)


def _notes(old: Estimate, new: Estimate, groups: int, freedom: Floats) -> tuple[str, ...]:
    notes = old.notes
    if (bias := old.arrays.get("bias")) is not None:
        stale = bias_notes(old.names, old.values - bias, old.limit)
        notes = (*(x for x in notes if x not in stale), *bias_notes(new.names, new.values - bias, new.limit))
    return (*notes, means_note(groups, freedom))


def over_groups(model: Regression, estimate: Estimate, level: float, run: Run) -> Estimate:
    """The estimate of the coefficients' means in the population of groups that these stand for."""
    sizes = np.sqrt(np.bincount(group_of_dyads(model)))  # in proportion to their actors
    if len(sizes) == 1:
        return estimate
    if not enough_groups(sizes):
        return replace(estimate, notes=(*estimate.notes, TOO_FEW))
    likelihoods = group_likelihoods(model, estimate, run)
    every, report = likelihoods.fitted, model.coefficients.report
    if not (free := _estimated(model, estimate, every.weights.sum(axis=0))).any():
        return estimate
    scores, information = every.scores[:, free], every.information[:, free][:, :, free]
    fitted = RandomEffects(scores, information, every.design[free], every.root)
    varying = with_random_slopes(scores, information)
    errors = ClusteredErrors.of(varying.residuals, varying.weights)

    units, stretch = np.eye(len(free)), np.eye(len(free))
    stretch[np.ix_(free, free)] = _stretch(fitted.covariance, errors.covariance)
    shift, freedom = report[:, free] @ (varying.mean - fitted.mean), errors.freedom(report[:, free])
    freedom[~free] = np.inf
    moved = _moved(estimate, shift, report @ stretch @ np.linalg.inv(report), freedom, level)
    if estimate.draws is not None:  # a posterior has no degrees of freedom to widen its intervals later
        stretch *= _t_over_normal(errors.freedom(units[:, free]), level)[:, None]
    added = stretch - units
    return replace(
        moved,
        description=f"{estimate.description}, adjusted for differences between groups",
        notes=_notes(estimate, moved, len(sizes), freedom),
        arrays={**estimate.arrays, "group_stretch": np.vstack([added, likelihoods.response @ added])},
    )
