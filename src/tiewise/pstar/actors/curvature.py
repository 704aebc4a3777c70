"""The joint information in the fixed parameters and the variances, with what the mixed model leaves out.

Closure makes degrees unequal, as the effects do, so its coefficient and their variances can stand in for each
other. The mixed model sees only part of that. It holds the effects' information H fixed, whereas H moves with
a parameter θ_k by the third cumulant K_k = κ₃(g_k, d, d), where g_k is what the degrees leave of the
statistic. With V the effects' posterior covariance, the information therefore

    loses ½ tr V K_k V K_l between two fixed parameters,   and gains ½ tr K_k ∂V/∂σ with a variance σ.

Both are covariances of g_k with quadratic forms in the degrees, which the chains show: their mean x̄ and a
difference D between c of them have E[x̄ D D] = κ₃ / c. For the first, K is projected on the matrices that
are the same for all actors, since its single entries are lost in noise.

Without these terms, the standard error of gwesp among 30 actors was 0.7 of its estimates' spread.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import inverse, rescaled
from tiewise.pstar.actors.mixed_model import MixedModel, Point
from tiewise.pstar.actors.moments import RECORDED, Draws

_LEAST_SHARE = 0.15
"""Of the information that parameters and variances would have apart. The rest is a difference of noisy
numbers, and this floor keeps it positive. It lets a standard error about double."""
_NEGLIGIBLE = 1e-4
"""A direction in which the effects vary by less than this share, in squared variance, is left out."""


def _cumulants(model: MixedModel, draws: Draws, visited: Point) -> Floats:
    """Two arrays of fixed parameters by variances: tr K ∂V/∂σ, and tr K V Σ_σ V."""
    total = np.zeros((2, len(model.step), len(model.variances)))
    for part, sums, differences in zip(model.parts, draws.sums, draws.differences, strict=True):
        sums, differences = sums.reshape(-1, sums.shape[-1]), differences.reshape(-1, sums.shape[-1])
        # The effects that were visited move the statistics too, by their covariance.
        response = visited.of(part.group) @ (differences.T @ differences) / len(differences)
        left = part.left(sums - np.repeat(response, RECORDED, axis=0))
        shrunk = part.shrink @ differences[:, len(model.step) :].T
        for own, values in zip(total, (shrunk, part.group.times(part.sigma, shrunk)), strict=True):
            forms = [np.sum(values * part.group.times(each, values), axis=0) for each in model.derivatives]
            by_draw = np.reshape(forms, (len(forms), len(sums), -1))
            own += (by_draw.shape[2] + 1) * (left - left.mean(axis=0)).T @ by_draw.mean(axis=2).T / len(sums)
    return total


@dataclass(frozen=True, eq=False)
class Curvature:
    """Matrices over the fixed parameters and then the variances."""

    model: MixedModel
    further: Floats
    """What the third cumulants add to the mixed model's information."""

    @classmethod
    def of(cls, model: MixedModel, free: Draws, given: Draws | None, visited: Point) -> "Curvature":
        cumulants = _cumulants(model, free, visited)
        if given is not None:
            cumulants -= _cumulants(model, given, visited)
        gram = np.zeros((len(model.variances),) * 2)
        for part in model.parts:
            products = np.array([part.group.times(each, part.covariance) for each in model.derivatives])
            gram += np.tensordot(products, products, ([1, 2], [2, 1]))
        # The groups' few densities are left out of the projection, as their scale is another.
        actors = [variance.row < model.effects.sides for variance in model.effects.variances]
        own = cumulants[1][:, actors]
        lost = own @ np.linalg.pinv(gram[np.ix_(actors, actors)], _NEGLIGIBLE, hermitian=True) @ own.T
        return cls(model, np.block([[-lost, cumulants[0]], [cumulants[0].T, 0 * gram]]) / 2)

    def _positive(self, information: Floats) -> Floats:
        apart, count = self.model.information.copy(), len(self.model.step)
        apart[:count, count:] = apart[count:, :count] = 0
        return rescaled(information, apart, lambda shares: np.maximum(shares, _LEAST_SHARE))

    @cached_property
    def covariance(self) -> Floats:
        return inverse(self._positive(self.model.information + self.further))

    def solved(self, fixed: Floats, variances: Floats) -> "Curvature":
        """With the mixed model's step from these values replaced by Newton's for the whole information."""
        model, count = self.model, len(fixed)
        centre = np.append(fixed, variances)
        step = np.append(model.maximum.fixed, model.variances) - centre
        step = self.covariance @ self._positive(model.information) @ step
        reached = model.within_reach(model.possible(variances + step[count:]))
        step[count:] = reached - variances
        # The score that the fixed parameters would have had there. The groups share it equally.
        scores = [own.copy() for own in model.quadratic.scores]
        for score in scores:
            score[:count] -= self.further[:count] @ step / len(scores)
        return replace(self, model=MixedModel(replace(model.quadratic, scores=scores), reached))

    def influences(self, draws: Draws) -> Floats:
        """By pair of visits: how the estimates would move if that pair's noise were all there is."""
        by_score = self.model.gradients([own.mean(axis=1) for own in draws.sums])[0]
        by_information = self.model.gradients([own.reshape(-1, own.shape[-1]) for own in draws.differences])[
            1
        ]
        by_pair = by_information.reshape(len(by_score), -1, by_score.shape[1]).mean(axis=1)
        return np.asarray((by_pair - by_score) @ self.covariance)
