"""Each group's log-likelihood of its own coefficients, to second order.

The actors' effects are at their mode, and follow the coefficients. So a group's information is its
coefficients' block less the share that the effects take, and its score is the plain gradient. The expansion
is at the common coefficients plus the group's own density and reciprocity.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.information import Information, InformationFactor, Penalty, dyad_weights
from tiewise.dyadic.likelihood.newton import find_mode
from tiewise.dyadic.maximum.marginal_likelihood import LEAST_VARIANCE
from tiewise.dyadic.maximum.unseen import from_average
from tiewise.model.actors.variances import GROUP_DENSITY, GROUP_RECIPROCITY
from tiewise.model.estimate import Estimate
from tiewise.model.groups.random_effects import RandomEffects, times
from tiewise.running import Run

_INTERCEPTS = {GROUP_DENSITY: "density", GROUP_RECIPROCITY: "reciprocity"}
_HELD, _FREE = 1e10, 1e-4
"""Precisions: one that keeps an effect where it is, and one that only makes fixed effects identifiable."""
_MODE_TOLERANCE = 1e-6
"""A thousandth of a standard error."""


@dataclass(frozen=True, eq=False)
class GroupLikelihoods:
    fitted: RandomEffects
    """In standardised coefficients less their estimates, with the differences that the model allows."""
    response: Floats
    """How the effects follow the coefficients."""


def group_of_dyads(model: Regression) -> Ints:
    """Counted among the groups that have a dyad."""
    actors = model.dyads.frame.actor[model.dyads.ends[:, 0]]
    return np.unique(model.network.group[actors], return_inverse=True)[1]


def _at_mode(model: Regression, estimate: Estimate, run: Run) -> tuple[Floats, Floats, Penalty]:
    """The parameters, the covariance of the kinds of effect, and the effects' penalty."""
    design, count = model.design, model.design.coefficients
    parameters = estimate.arrays["parameters"].mean(axis=(0, 1), dtype=float)
    covariance = model.coefficients.covariance(estimate.values)
    covariance += LEAST_VARIANCE * np.eye(len(covariance))
    penalty = Penalty.normal(design, covariance, np.zeros((count, count)), np.zeros(count))
    if not model.specification.random:
        free = replace(penalty, diagonal=np.full(len(design.kind), _FREE), contrasts=from_average(design))
        return parameters, covariance, free
    mode = find_mode(design, penalty, parameters, run, _MODE_TOLERANCE, hold_coefficients=True)
    return mode.parameters, covariance, penalty


def group_likelihoods(model: Regression, estimate: Estimate, run: Run) -> GroupLikelihoods:
    design, count, group = model.design, model.design.coefficients, group_of_dyads(model)
    parameters, covariance, penalty = _at_mode(model, estimate, run)
    odds, plain = design.odds(parameters), design.without_effects()
    weights = dyad_weights(design, odds, run, expected=True)
    scores, information = np.zeros((group.max() + 1, count)), np.zeros((group.max() + 1, count, count))
    for start, end in pairwise([0, *np.flatnonzero(np.diff(group)) + 1, len(group)]):
        run.check()
        part = plain.within(slice(start, end))
        scores[group[start]] += part.log_likelihood(np.ascontiguousarray(odds[:, start:end]))[1]
        information[group[start]] += Information(part, np.ascontiguousarray(weights[..., start:end])).corner
    held = replace(penalty, diagonal=np.where(design.kind >= GROUP_DENSITY, _HELD, penalty.diagonal))
    given_groups, free = (
        InformationFactor(Information(design, weights, run), each, run) for each in (held, penalty)
    )
    for own, effects in zip(information, design.groups, strict=False):  # none, without actors' effects
        own += given_groups.border[effects].T @ given_groups.response[effects]
    information = (information + information.swapaxes(1, 2)) / 2

    kinds = [kind for kind in _INTERCEPTS if design.counts[kind]]
    directions = np.eye(count)[:, [model.coefficients.names.index(_INTERCEPTS[kind]) for kind in kinds]]
    deviations = np.zeros_like(scores)
    for kind, direction in zip(kinds, directions.T, strict=True):
        deviations += np.outer(parameters[count:][design.kind == kind], direction)
    root = np.diag(np.sqrt(covariance.diagonal()[kinds]))
    fitted = RandomEffects(scores + times(information, deviations), information, directions, root)
    return GroupLikelihoods(fitted, free.response)
