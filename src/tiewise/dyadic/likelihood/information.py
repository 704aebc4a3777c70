"""The information matrix: a dense block for each group's effects, bordered by the coefficients."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from tiewise.arrays import Array, Bools, Floats
from tiewise.compiling import compiled
from tiewise.dyadic.likelihood.cholesky import cholesky, cholesky_by_panels, inverse_by_panels
from tiewise.dyadic.likelihood.design import (
    FIRST_DENSITY,
    FIRST_MU,
    FIRST_RECEIVER,
    FIRST_SENDER,
    RECIPROCITY,
    RHO,
    SECOND_DENSITY,
    SECOND_MU,
    SECOND_RECEIVER,
    SECOND_SENDER,
    Design,
)
from tiewise.dyadic.likelihood.dyad_outcomes import expected_information, observed_information
from tiewise.model.actors.variances import RECEIVER, SENDER
from tiewise.running import Run


def dyad_weights(design: Design, odds: Floats, run: Run | None = None, expected: bool = False) -> Floats:
    """Each dyad's 3 by 3 information about its linear predictors, observed or expected; dyads come last."""
    information = expected_information if expected else observed_information
    weights = np.empty((3, 3, len(design.outcomes)))
    for piece in design.pieces():
        if run:
            run.check()
        weights[:, :, piece] = information(design.marginal, odds[:, piece], design.outcomes[piece])
    return weights


def unit_weights(counted: Bools) -> Floats:
    """Those of least squares on the `counted` ties, which are given as dyads by their two couples."""
    weights = np.zeros((3, 3, len(counted)))
    weights[FIRST_MU, FIRST_MU], weights[SECOND_MU, SECOND_MU] = counted.T
    weights[RHO, RHO] = counted.all(axis=1)
    return weights


@dataclass(frozen=True, eq=False)
class Penalty:
    """A normal prior, or a ridge, as a precision matrix."""

    corner: Floats
    centre: Floats
    """Of the coefficients. Effects are centred on 0."""
    diagonal: Floats
    beside: Floats
    """Between each effect and the one before it."""
    contrasts: dict[int, Floats] = field(default_factory=dict)
    """By a group's first effect, rows C over the group's effects. They add CᵀC to the precision."""

    @classmethod
    def normal(cls, design: Design, covariance: Floats, corner: Floats, centre: Floats) -> "Penalty":
        """For effects whose four kinds have this covariance."""
        precision = np.asarray(np.linalg.inv(covariance), float)
        beside = np.where(design.kind == RECEIVER, precision[SENDER, RECEIVER], 0.0)
        return cls(corner, centre, precision.diagonal()[design.kind], beside)

    def at(self, parameters: Floats) -> tuple[float, Floats]:
        """Half the quadratic form, and its gradient."""
        away, effects = parameters[: len(self.centre)] - self.centre, parameters[len(self.centre) :]
        by_effect = self.diagonal * effects
        by_effect[1:] += self.beside[1:] * effects[:-1]
        by_effect[:-1] += self.beside[1:] * effects[1:]
        for first, rows in self.contrasts.items():
            group = slice(first, first + rows.shape[1])
            by_effect[group] += rows @ effects[group] @ rows
        gradient = np.concatenate([self.corner @ away, by_effect])
        return float(gradient @ np.concatenate([away, effects])) / 2, gradient


@compiled
def _fill_levels(levels: Array, fixed: Floats, weights: Floats, by_level: Floats) -> None:
    """Add W x to each of a dyad's levels: W is its weights, and x its three rows of predictors."""
    for d in range(levels.shape[1]):
        s, r, x = levels[FIRST_SENDER, d], levels[FIRST_RECEIVER, d], levels[FIRST_DENSITY, d]
        t, q, y = levels[SECOND_SENDER, d], levels[SECOND_RECEIVER, d], levels[SECOND_DENSITY, d]
        z = levels[RECIPROCITY, d]
        w00, w01, w02 = weights[0, 0, d], weights[0, 1, d], weights[0, 2, d]
        w11, w12, w22 = weights[1, 1, d], weights[1, 2, d], weights[2, 2, d]
        for c in range(fixed.shape[1]):
            there, back = fixed[s, c] + fixed[r, c] + fixed[x, c], fixed[t, c] + fixed[q, c] + fixed[y, c]
            first = w00 * there + w01 * back + w02 * fixed[z, c]
            second = w01 * there + w11 * back + w12 * fixed[z, c]
            by_level[s, c] += first
            by_level[r, c] += first
            by_level[x, c] += first
            by_level[t, c] += second
            by_level[q, c] += second
            by_level[y, c] += second
            by_level[z, c] += w02 * there + w12 * back + w22 * fixed[z, c]


class Information:
    """Of all parameters. Each block is in Fortran order, and only its lower triangle is filled."""

    def __init__(self, design: Design, weights: Floats, run: Run | None = None) -> None:
        sizes = [group.stop - group.start for group in design.groups]
        flat, by_level = np.zeros(sum(size**2 for size in sizes)), np.zeros(design.fixed.shape)
        _fill_levels(design.levels, design.fixed, weights, by_level)
        for meeting in design.meetings:
            if run:
                run.check()
            np.add.at(flat, meeting.entries, weights[meeting.predictors] * meeting.times)
        self.groups = design.groups
        self.corner: Floats = design.fixed.T @ by_level
        self.border = design.by_effect(by_level)
        pieces = np.split(flat, np.cumsum([size**2 for size in sizes], dtype=int))
        self.blocks = [piece.reshape(size, size).T for piece, size in zip(pieces, sizes, strict=False)]


class InformationFactor:
    """The Cholesky factor of information plus penalty. It uses up the information's blocks.

    Raises `numpy.linalg.LinAlgError` if the effects' part is not positive definite.
    """

    def __init__(self, information: Information, penalty: Penalty, run: Run) -> None:
        self._check = run.check
        self.groups, self.border = information.groups, information.border
        self.corner = information.corner + penalty.corner
        self.roots = []
        for group, block in zip(self.groups, information.blocks, strict=True):
            places = np.arange(len(block))
            block[places, places] += penalty.diagonal[group]
            block[places[1:], places[:-1]] += penalty.beside[group][1:]
            if (rows := penalty.contrasts.get(group.start)) is not None:
                blas.dsyrk(1.0, rows.T, 1.0, block, lower=True, overwrite_c=True)
            self.roots.append(cholesky_by_panels(block, run.check))

    @property
    def log_determinant(self) -> float:
        """Of the effects' part."""
        return 2 * sum(float(np.log(root.diagonal()).sum()) for root in self.roots)

    def solve_effects(self, right: Floats) -> Floats:
        """With the coefficients held."""
        solution = np.empty_like(right)
        for group, root in zip(self.groups, self.roots, strict=True):
            solution[group] = lapack.dpotrs(root, right[group], lower=True)[0]
        return solution

    @cached_property
    def response(self) -> Floats:
        """How the best effects change with the coefficients."""
        return -self.solve_effects(self.border)

    @cached_property
    def profile(self) -> Floats:
        """The coefficients' information once the effects have taken their share."""
        profile = self.corner + self.border.T @ self.response
        return (profile + profile.T) / 2

    def solve(self, right: Floats) -> Floats:
        head, tail = right[: len(self.corner)], right[len(self.corner) :]
        root = cholesky(self.profile.copy())
        coefficients = lapack.dpotrs(root, head + self.response.T @ tail, lower=True)[0]
        return np.concatenate([coefficients, self.solve_effects(tail) + self.response @ coefficients])

    def inverse(self) -> Floats:
        """Of the effects' part: entry (e, f), f >= e, is where `Design.address` says."""
        blocks = [inverse_by_panels(root, self._check).ravel("F") for root in self.roots]
        return blocks[0] if len(blocks) == 1 else np.concatenate([np.zeros(0), *blocks])
