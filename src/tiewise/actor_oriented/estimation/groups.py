"""Estimates and errors for groups that may differ in every coefficient.

The moment equations give each group its own rates, density and linear shapes, and share the rest. If the rest
differ too, their errors are too small. Near the solution, a group's statistics are about normal with the mean
E S + D δ and the covariance V. That is a quadratic log-likelihood, with the information D'V⁻¹D. The group's
rates are profiled out of it, and the groups are then combined as `model.groups` does for every family: with
normal random effects on each coefficient, and errors clustered by group.
"""

from dataclasses import replace

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.batches import pseudo_inverse
from tiewise.actor_oriented.estimation.solver import Solution
from tiewise.arrays import Floats, Ints
from tiewise.model.estimate import Estimate
from tiewise.model.groups.clustered import ClusteredErrors, enough_groups
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.groups.random_effects import RandomEffects
from tiewise.model.groups.random_slopes import TOO_FEW, means_note, with_random_slopes


def _coefficients_of(panel: Panel, solution: Solution) -> Ints:
    """Groups by the effects that were estimated in any of them: their parameters."""
    slots = panel.slots[np.unique(panel.group_of, return_index=True)[1]]
    return np.asarray(slots[:, (solution.free & ~panel.is_rate)[slots].any(axis=0)])


def _quadratics(panel: Panel, solution: Solution) -> tuple[Floats, Floats]:
    """Each group's s and H, as `RandomEffects` takes them."""
    pooled, scores, informations = solution.pooled, [], []
    deviation = pooled.controlled(pooled.slopes)
    for group, coefficients in zip(np.unique(panel.group_of), _coefficients_of(panel, solution), strict=True):
        own = panel.group_of == group
        used = np.append(coefficients, panel.slots[own][:, [column.is_rate for column in panel.columns]])
        sums = (panel.slots[own][:, None, :] == used[:, None]) * solution.free[used][:, None]
        derivative, variance = (
            np.sum(sums @ each[own] @ sums.swapaxes(1, 2), axis=0)
            for each in (pooled.derivative, pooled.variance)
        )
        weights = derivative.T @ pseudo_inverse(variance)
        score, information = -weights @ np.einsum("pkc,pc->k", sums, deviation[own]), weights @ derivative
        size = len(coefficients)
        through_rates = information[:size, size:] @ pseudo_inverse(information[size:, size:])
        informations.append(information[:size, :size] - through_rates @ information[size:, :size])
        scores.append(
            score[:size] - through_rates @ score[size:] + informations[-1] @ pooled.parameters[coefficients]
        )
    return np.array(scores), np.array(informations)


def over_groups(panel: Panel, solution: Solution, estimate: Estimate) -> Estimate:
    """The means in the population of groups that these stand for, if they are enough to show it."""
    if not (parameters := _coefficients_of(panel, solution)).size:
        return estimate
    scores, information = _quadratics(panel, solution)
    rows, informative = panel.row_of[parameters[0]], np.asarray(information.any(axis=(1, 2)))
    # In units of a mean group's information, since covariates may have any scale.
    units = 1 / np.sqrt(np.diag(information.mean(axis=0)))
    scores, information = scores * units, information * np.outer(units, units)
    picking = np.eye(len(estimate.names))[:, rows]
    basis, sizes = picking * units, np.bincount(panel.network.group)[np.unique(panel.group_of)]
    if sampled := enough_groups(sizes[informative]):
        model = with_random_slopes(scores, information)
        errors = ClusteredErrors.of(model.residuals, model.weights)
        others, freedom = 1 - picking.sum(axis=1), errors.freedom(basis)
        deviations, covariances = model.effects, model.own_covariances(errors.covariance)
        estimate = replace(
            estimate,
            values=others * estimate.values + basis @ model.mean,
            covariance=np.outer(others, others) * estimate.covariance + basis @ errors.covariance @ basis.T,
            degrees_of_freedom=freedom,
            description=f"{estimate.description}, adjusted for differences between groups",
            notes=(*estimate.notes, means_note(int(informative.sum()), freedom)),
        )
    else:
        design = np.eye(len(rows))[:, panel.is_own[parameters[0]]]
        model = RandomEffects(scores, information, design, np.eye(design.shape[1]))
        deviations = (solution.parameters[parameters] - estimate.values[rows]) / units
        covariances = solution.covariance[parameters[:, :, None], parameters[:, None, :]] / np.outer(
            units, units
        )
        estimate = replace(estimate, notes=(*estimate.notes, TOO_FEW))
    # A direction is one coefficient in its own units.
    stretch = units @ model.design
    model = replace(model, design=model.design / stretch, root=stretch[:, None] * model.root)
    effects = GroupEffects(
        deviations=deviations @ (model.design * stretch**2),
        covariances=covariances,
        informative=informative,
        directions=picking @ (model.design != 0),
        model=model,
        basis=basis,
        sampled=sampled,
        by_likelihood=True,
        penalty=0.0,
        parameters=0,
    )
    return replace(estimate, arrays={**estimate.arrays, **effects.arrays()})
