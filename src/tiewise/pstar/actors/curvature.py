"""The joint information in the fixed parameters and the variances, with what the mixed model leaves out.

Closure makes degrees unequal, as the effects do, so its coefficient and their variances can stand in for each
other. The mixed model sees only part of that, since it holds the effects' information H fixed. But when a
parameter ψ_k moves, the effects' mean follows, and H moves by the third cumulant K_k = κ₃(g_k, d, d). Here
g_k is the statistic whose coefficient then changes: for a fixed parameter, its own, less what the degrees
account for; for a variance, the degrees, weighted by how their effects move. With V the effects' posterior
covariance, and V_k its derivative at a given H, the information therefore gains

    ½ (tr K_k V_l + tr K_l V_k - tr V K_k V K_l).

These are covariances of g_k with quadratic forms in the degrees, which the chains show: their mean x̄ and a
difference D between c of them have E[x̄ D D] = κ₃ / c. The single entries of K are lost in noise, so for the
last term it is projected on the matrices that are the same for all actors. Among 30 actors, that changed
the standard error of gwesp by 4% at most, and the three terms together made it about 10% larger.

For the variances, the standard errors take the average information. The expected one made that of gwesp too
small, and the observed one can vanish along the ridge where closure and the variances trade off. The search
takes the observed one, which says how far the solution is.

The search needs K too. The chains visited effects with some earlier covariance, and the score would have been
less by ½ tr K_k ΔV at the present one. Without that, and without moving H along with the step, it creeps so
slowly from closure toward unequal actors that it seems to have arrived.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import inverse, rescaled
from tiewise.pstar.actors.mixed_model import MixedModel, Part, Point, among_kinds
from tiewise.pstar.actors.moments import RECORDED, Draws

_LEAST_SHARE = 0.15
"""Of the information that parameters and variances would have apart. The rest is a difference of noisy
numbers, and this floor keeps it positive. It lets a standard error grow 2.6-fold."""
_FLATTEST = 0.1
"""The same floor for the observed information."""
_SHARE_NOISE = 1.5
"""Over the root of the pairs of visits, about the noise in that share. A step trusts no smaller share."""
_LONGEST_STEP = 1.0
"""In standard errors: how far third cumulants are trusted to move the mixed model's maximum."""
_NEGLIGIBLE = 1e-4
"""A direction in which the effects vary by less than this share, in squared variance, is left out."""


class Centre(NamedTuple):
    """Where some draws were made."""

    point: Point
    variances: Floats
    spread: Floats
    """The `MixedModel.spread` of the effects that were visited."""


def _forms(model: MixedModel, part: Part, differences: Floats) -> Floats:
    """Two arrays of variances σ by rows D: D' (∂V/∂σ) D, and D' V Σ_σ V D."""
    shrunk = part.shrink @ differences.reshape(-1, differences.shape[-1])[:, len(model.step) :].T
    return np.array(
        [
            [np.sum(values * part.group.times(each, values), axis=0) for each in model.derivatives]
            for values in (shrunk, part.group.times(part.sigma, shrunk))
        ]
    )


def _cumulants(model: MixedModel, draws: Draws, visited: Point) -> Floats:
    """Two arrays of parameters by variances: tr K ∂V/∂σ, and tr K V Σ_σ V."""
    total = np.zeros((2, len(model.information), len(model.variances)))
    for group, part in enumerate(model.parts):
        size = draws.sums[group].shape[-1]
        sums, differences = draws.sums[group].reshape(-1, size), draws.differences[group].reshape(-1, size)
        # The effects that were visited move the statistics too, by their covariance.
        response = visited.of(part.group) @ (differences.T @ differences) / len(differences)
        own = model.gradients(group, sums - np.repeat(response, RECORDED, axis=0))
        by_draw = _forms(model, part, differences).reshape(2, len(model.variances), len(sums), -1)
        chains = by_draw.shape[3] + 1
        total += chains * (own - own.mean(axis=0)).T @ by_draw.mean(axis=3).swapaxes(1, 2) / len(sums)
    return total


@dataclass(frozen=True, eq=False)
class Curvature:
    """Matrices over the fixed parameters and then the variances."""

    model: MixedModel
    further: Floats
    """What the third cumulants add to the mixed model's information."""
    average: Floats
    """What the variances' average information adds to their expected one."""
    slopes: Floats
    """Parameters by variances: the projected K_k is the sum of these times each Σ_σ."""
    pairs: int
    """Of visits."""
    untaken: Floats | float = 0.0
    """The part of Newton's step that was left, because it rests on a curvature that is small and noisy."""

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
        actors = np.array([variance.row < model.effects.sides for variance in model.effects.variances])
        slopes = cumulants[1] @ np.linalg.pinv(gram * np.outer(actors, actors), _NEGLIGIBLE, hermitian=True)
        count = len(model.step)
        cross = np.pad(cumulants[0], [(0, 0), (count, 0)])
        average = (model.average_information - model.information[count:, count:]) * np.outer(actors, actors)
        further = (cross + cross.T - slopes @ cumulants[1].T) / 2
        return cls(model, further, np.pad(average, (count, 0)), slopes, len(free.correlations))

    def _information(self, added: Floats, least: float) -> Floats:
        apart, count = self.model.information.copy(), len(self.model.step)
        apart[:count, count:] = apart[count:, :count] = 0
        return rescaled(self.model.information + added, apart, lambda shares: np.maximum(shares, least))

    @cached_property
    def covariance(self) -> Floats:
        return inverse(self._information(self.further + self.average, _LEAST_SHARE))

    def _observed(self, least: float) -> Floats:
        return self._information(self.further + 2 * self.average, least)

    def moves(self, scores: Floats) -> Floats:
        """Of the solution, for rows of changes in the score: by the observed information."""
        return np.linalg.solve(self._observed(_FLATTEST), scores.T).T

    def solved(self, centre: Centre) -> "Curvature":
        """With a step of Newton's for the whole information, from the maximum of the mixed model."""
        model, count = self.model, len(self.model.step)
        taken = np.append(model.step, model.variances - centre.variances)
        # The part of the change in V that the step of the variances does not account for.
        gap = model.spread - centre.spread - model.spread_slopes @ taken[count:]
        score = -self.further @ taken - self.slopes @ gap / 2
        information = self._observed(max(_FLATTEST, _SHARE_NOISE / self.pairs**0.5))
        step = np.linalg.solve(information, score)
        step /= max(1, *abs(step) / np.sqrt(self.covariance.diagonal()) / _LONGEST_STEP)
        untaken = self.moves(score) - step
        reached = model.within_reach(model.possible(model.variances + step[count:]))
        refused = reached - model.variances - step[count:]
        own, cross = np.hsplit(information[:count], [count])
        step += np.append(-np.linalg.solve(own, cross @ refused), refused)
        # The score that the fixed parameters would have had there. The groups share it equally.
        scores = [each.copy() for each in model.quadratic.scores]
        for each in scores:
            each[:count] += model.information[:count] @ step / len(scores)
        bend = among_kinds(model.effects, (taken + step) @ self.slopes)
        model = MixedModel(replace(model.quadratic, scores=scores), reached, bend)
        return replace(self, model=model, untaken=untaken)

    def influences(self, draws: Draws) -> Floats:
        """By pair of visits: how the estimates would move if that pair's noise were all there is."""
        model, pairs = self.model, len(draws.correlations)
        scores = np.zeros((pairs, len(self.further)))
        for group, part in enumerate(model.parts):
            forms = _forms(model, part, draws.differences[group]).reshape(2, len(model.variances), pairs, -1)
            of_variances, of_spread = forms.mean(axis=3).swapaxes(1, 2) / 2
            scores += of_spread @ self.slopes.T - model.gradients(group, draws.sums[group].mean(axis=1))
            scores[:, len(model.step) :] -= of_variances
        return self.moves(scores)
