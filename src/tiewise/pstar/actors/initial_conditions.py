"""Actors' effects that were already at work in the waves that a temporal model takes as given.

An active actor has many earlier ties and many present ones. If its effects were taken to be independent of
the earlier ties, the terms for memory would take the credit. So, as in Wooldridge (2005) and in p2, the
effects are regressed on the actors' initial degrees: u = U a + r.

The degrees also reflect the actors' attributes, and would take over part of their coefficients. So U is what
is left of them after regression on Z: each actor's mean change statistics where there are no ties at all.
The variance of the whole effects is that of r plus E, the variance of U a. Both E and the regression on Z
come from a sample of actors, and their errors are added to those of the fit.
"""

from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.actors.initial_degrees import given_degrees
from tiewise.network import Couples
from tiewise.pstar.prediction.probabilities import tie_changes
from tiewise.pstar.problem import Problem

_LEAST_SHARE = 1e-6
"""What a regression leaves of a column is rounding if it is less than this share of it."""
_LEAST_FREEDOM = 6
"""With fewer actors to spare, E could not be estimated, and the degrees are not used."""


class InitialConditions(NamedTuple):
    degrees: Floats
    """U, actors by columns, with U'U = `freedom` times the identity. So E = a'a."""
    predictors: Floats
    """Z, with orthonormal columns."""
    freedom: int


def _orthonormal(columns: Floats, sizes: Floats) -> Floats:
    """`sizes` are the columns' lengths before anything was taken out of them."""
    axes, lengths, _ = np.linalg.svd(columns[:, sizes > 0] / sizes[sizes > 0], full_matrices=False)
    return np.asarray(axes[:, lengths > _LEAST_SHARE])


def initial_conditions(problem: Problem, grouped: bool) -> InitialConditions:
    """With no column if no term reads an earlier wave of the modelled ties."""
    network, frame, binding = problem.network, problem.frame, problem.binding
    (modelled,), size = binding.modelled, len(network.ids)
    own = [base for base in binding.bases if base.name == modelled.name]
    none = InitialConditions(np.zeros((size, 0)), np.zeros((size, 0)), _LEAST_FREEDOM)
    if len(own) == 1:
        return none
    couples = {wave: problem.space.listed(wave, modelled) for wave in frame.waves}
    empty = problem.with_ties(dict.fromkeys(own, Couples.none()))
    sums = np.zeros((2, size, len(binding.names) + 1))
    for listed in couples.values():
        changes = np.column_stack([tie_changes(empty, modelled, listed), np.ones(len(listed))])
        for total, nodes in zip(sums, (listed.source, listed.target), strict=True):
            np.add.at(total, frame.actor[nodes], changes)
    sums = sums if network.directed else sums.sum(axis=0, keepdims=True)
    means = np.hstack([*sums[..., :-1] / np.maximum(sums[..., -1:], 1)])
    part = np.asarray(sums[..., -1].any(axis=0))
    group = network.group if grouped else np.zeros_like(network.group)
    members = (group[:, None] == np.unique(group[part])) & part[:, None]
    constants = members / np.sqrt(members.sum(axis=0))

    def beyond(columns: Floats, axes: Floats) -> Floats:
        columns = columns * part[:, None]
        return _orthonormal(columns - axes @ (axes.T @ columns), np.linalg.norm(columns, axis=0))

    predictors = beyond(means, constants)
    freedom = int(part.sum()) - constants.shape[1] - predictors.shape[1]
    if freedom < _LEAST_FREEDOM:
        return none
    of_actors = {wave: frame.to_actors(wave, listed) for wave, listed in couples.items()}
    degrees = given_degrees(network, of_actors, binding.depth, binding.relations[0])
    degrees = beyond(degrees, np.hstack([constants, predictors])) * np.sqrt(freedom)
    # The groups' density effects already allow for the error of each group's mean.
    return InitialConditions(degrees, predictors if grouped else np.hstack([constants, predictors]), freedom)
