"""A normal approximation to the posterior that is cheap to renew for each covariance of the effects.

Its precision is an approximate information plus the priors' precision. The information keeps only the
entries between a parameter and those above it in a tree (coefficients, groups, senders, receivers), so its
factor costs time in proportion to the actors (`tree_cholesky`). It only steers the chains: every move is
accepted or refused by the exact posterior.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from tiewise.arrays import Array, Floats
from tiewise.dyadic.likelihood.cholesky import cholesky
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Information, Penalty
from tiewise.model.actors.variances import GROUP_DENSITY, RECEIVER

_PRIOR_SHARE = 0.01
"""This share of the prior settles how senders and receivers split what the data cannot tell apart."""


class Preconditioner(NamedTuple):
    rows: Floats
    """The information, and the coefficients' prior, as a tree: coefficients, then groups, then actors."""
    path: Array
    depth: Array
    centre: Floats
    gradient: Floats
    """At the centre, the gradient of all but the effects' prior."""


def preconditioner_at(
    design: Design, weights: Floats, centre: Floats, gradient: Floats, penalty: Penalty
) -> Preconditioner:
    """Actors are treated as independent once their regression on everything above them is taken out."""
    information, count = Information(design, weights), design.coefficients
    above = count + np.count_nonzero(design.counts[GROUP_DENSITY:])
    rows = np.zeros((design.size, above + 2))
    path = np.tile(np.arange(above + 2, dtype=np.uint32), (design.size, 1))
    depth = np.arange(design.size, dtype=np.uint32)
    rows[:count, :count] = information.corner + penalty.corner
    for group, block in zip(design.groups, information.blocks, strict=True):
        own, first = above - count, count + group.start
        actors, nodes = slice(group.start + own, group.stop), np.arange(first + own, count + group.stop)
        receivers = np.flatnonzero(design.kind[actors] == RECEIVER)
        cross = np.column_stack([information.border[actors], block[own:, :own]])
        inner = np.asfortranarray(block[own:, own:])
        alone, paired = inner.diagonal().copy(), inner[receivers, receivers - 1]
        inner[np.diag_indices(len(inner))] += _PRIOR_SHARE * penalty.diagonal[actors]
        inner[receivers, receivers - 1] += _PRIOR_SHARE * penalty.beside[actors][receivers]
        regression = lapack.dpotrs(cholesky(inner), cross, lower=True)[0]
        weighted = alone[:, None] * regression
        weighted[receivers] += paired[:, None] * regression[receivers - 1]
        weighted[receivers - 1] += paired[:, None] * regression[receivers]
        top = regression.T @ (weighted - cross)
        top[count:] += np.column_stack([information.border[group][:own], block[:own, :own]])
        rows[:count, :count] += top[:count, :count]
        rows[first : first + own, :above] = top[count:]
        depth[first : first + own] = np.arange(count, above)
        path[first : count + group.stop, count:above] = np.arange(first, first + own)
        rows[nodes, :above], rows[nodes, above], depth[nodes] = weighted, alone, above
        later = nodes[receivers]
        rows[later, above], rows[later, above + 1] = paired, alone[receivers]
        depth[later], path[later, above] = above + 1, later - 1
    return Preconditioner(rows, path, depth, centre, gradient)
