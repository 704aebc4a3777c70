"""From the maximum to the mean coefficients, their errors, and what is known of each group.

With enough groups, the errors come from the differences between them, and hold however they differ. With a
few, they are those of new networks in the same groups: M Σ (I - HV) S (I - HV)' M, where S is the variance of
a group's score.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.groups.clustered import ClusteredErrors
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.groups.random_effects import RandomEffects, times
from tiewise.model.layout import regrouped
from tiewise.pstar.multilevel.laplace import Expansion, Mode
from tiewise.pstar.problem import Problem
from tiewise.pstar.solution import Solution

_LEAST_SHARE = 0.25
"""A variance from few groups can be tiny by chance. Sampling aims at this share or more of the model's."""


def solution_of(
    problem: Problem, mode: Mode, expansion: Expansion, variances: Floats | None = None, naive: bool = False
) -> Solution:
    """`variances` are of the blocks' scores in the design's coordinates, if they are not the information.

    `naive` errors take the model at its word.
    """
    design, basis = mode.design, mode.design.basis
    model = mode.given_counts(expansion) if design.within else mode.fitted
    errors = ClusteredErrors.of(model.residuals, model.weights) if design.clustered and not naive else None
    if design.sampled or errors:
        covariance = errors.covariance if errors else mode.weight * model.covariance
        own = model.own_covariances(covariance)
    elif variances is None or naive:
        covariance, own = _sampling_covariances(model, model.information)
    else:
        covariance, own = _sampling_covariances(model, design.by_group(variances))
    groups = GroupEffects(
        deviations=(mode.position - model.mean) @ np.linalg.pinv(design.varying).T,
        covariances=own,
        informative=design.informative,
        directions=design.directions,
        model=model,
        basis=basis,
        sampled=design.sampled,
        by_likelihood=variances is None,
        penalty=_penalty(mode) if design.sampled else 0.0,
        parameters=_parameters(model, design.sampled),
    )

    def by_wave(by_block: Floats) -> Floats:
        flat = regrouped(by_block.reshape(len(by_block), -1), problem.wave_of_block)
        return flat.reshape(len(flat), *by_block.shape[1:])

    return Solution(
        design.parameters,
        design.origin + basis @ model.mean,
        basis @ covariance @ basis.T,
        np.zeros(len(basis)),
        by_wave(expansion.scores),
        basis.T @ by_wave(expansion.information) @ basis,
        score_variances=None if variances is None else by_wave(variances),
        groups=groups,
        clustered=errors,
    )


def with_value(solution: Solution, expansion: Expansion, error: float = 0.0) -> Solution:
    """With the log-likelihood, where the expansion holds the groups' own."""
    assert solution.groups is not None
    return replace(solution, value=float(expansion.value.sum()) + solution.groups.penalty, value_error=error)


def shortfall(solution: Solution, mc_variance: Floats, precision: float) -> float:
    """The draws that are needed, over those in hand."""
    variances = np.diag(solution.covariance)
    if (groups := solution.groups) and (groups.sampled or solution.clustered):
        claimed = np.sum(groups.basis @ groups.model.covariance * groups.basis, axis=1)
        variances = np.maximum(variances, _LEAST_SHARE * claimed)
    estimated = variances > 0
    return float((mc_variance[estimated] / variances[estimated]).max(initial=0) / precision**2)


def _sampling_covariances(model: RandomEffects, spread: Floats) -> tuple[Floats, Floats]:
    """Of β and of each θ_g, if the groups' scores have this spread."""
    on_mean, follows = model.covariance @ model.shares, model.shares.swapaxes(1, 2)
    parts = on_mean @ spread @ on_mean.swapaxes(1, 2)
    covariance = parts.sum(axis=0)
    on_own = model.spreads + follows @ on_mean
    own = on_own @ spread @ on_own.swapaxes(1, 2) + follows @ (covariance - parts) @ model.shares
    return covariance, own


def _penalty(mode: Mode) -> float:
    """-Σ (v'v + log |K|) / 2."""
    model = mode.fitted
    standard = times(np.linalg.pinv(model.design @ model.root), mode.position - model.mean)
    return float(-(np.sum(standard**2) + np.linalg.slogdet(model.precisions)[1].sum()) / 2 / mode.weight)


def _parameters(model: RandomEffects, sampled: bool) -> int:
    """The entries of T; or the groups' own effects, less those that the mean coefficients could replace."""
    size = len(model.root)
    if sampled:
        return size * (size + 1) // 2
    taken = model.information @ model.spreads
    return round(float(np.trace(taken.sum(axis=0) - (taken @ model.weights).sum(axis=0) @ model.covariance)))
