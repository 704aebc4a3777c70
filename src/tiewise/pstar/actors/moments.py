"""The score and the information in the coefficients and the effects, averaged over the effects' posterior.

The chains make *visits*: the effects are drawn, the chains settle, and some networks are recorded. Visits
come in pairs on opposite sides of the mean, so that all that is linear in the draws cancels. The score is
the observed statistics less their mean. The information is their covariance for given effects, which the
differences between chains show without bias, since all chains visit the same effects. With unobserved ties
the mean and the covariance given the observed ones are subtracted (Handcock & Gile 2010).

A covariance of hundreds of degrees is noisy, and the inverse of a noisy matrix is too large: if the
information is off by Δ, the posterior covariance V is off by V E[Δ V Δ] V on average. So Δ V Δ is added to
the information, with half the difference between two halves of the draws for Δ.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert

from tiewise.arrays import Floats
from tiewise.engine.sampler import Sampler
from tiewise.model.linalg import covariance_root
from tiewise.pstar.actors.effects import Effects
from tiewise.pstar.actors.mixed_model import MixedModel, Point, Quadratic
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import Run

SETTLING, RECORDED = 5, 8
"""The intervals of a visit before its first draw, and its draws. Closure follows the effects slowly: with 3
intervals in place of 15, gwesp among 30 actors came out about a tenth of a standard error too high."""
_CORRELATION, _TOO_CLOSE = 0.45, 0.65
"""Of a degree between draws: what is aimed at, and what is refused."""
_FIRST_SWEEPS, _LEAST_INTERVAL = 1.5, 8
"""The first interval, in sweeps; and the shortest, in steps."""
_INTERVAL_CHANGES = (0.8, 2)
"""The most that one pair shortens or lengthens the interval, since a correlation near 1 says little."""
_MOST_NOISE = 0.5
"""Beyond this share of noise, its correction would itself be noise."""


@dataclass(frozen=True, eq=False)
class Draws:
    """Of the statistics of each group's parameters."""

    sums: list[Floats]
    """Pairs of visits by draws by statistics: the mean over the chains."""
    differences: list[Floats]
    """Pairs of visits by rows by statistics. Each row has mean 0 and the statistics' covariance."""
    totals: Floats
    """Chains by draws by the formula's statistics."""
    by_group: Floats
    """Their means, groups by statistics."""
    correlations: Floats
    """For each pair of visits, that of a degree between one draw and the next."""

    @property
    def settled(self) -> bool:
        """Whether the intervals were long enough."""
        return bool(self.correlations.mean() < _TOO_CLOSE)

    def covariances(self, group: int) -> Floats:
        """From the even and from the odd pairs of visits."""
        own = self.differences[group]
        halves = [own[first::2].reshape(-1, own.shape[-1]).astype(float) for first in range(2)]
        return np.array([half.T @ half / len(half) for half in halves])


class Collapse(Exception):
    """A chain lost most of its ties."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler


class Visitor:
    """Chains that visit effects, with an interval that follows how fast their degrees change."""

    def __init__(self, chains: Chains, effects: Effects, axes: Floats) -> None:
        self.chains, self._effects, self._axes = chains, effects, axes
        self._groups, unit = np.unique(effects.group_of_block, return_inverse=True)
        chains.group_totals(unit)
        self.interval, self.steps = max(int(_FIRST_SWEEPS * chains.sweep), _LEAST_INTERVAL), 0
        self.floor = 0.0
        """The fewest ties with which a chain may end a visit."""

    def _statistics(self, totals: Floats, degrees: Floats) -> list[Floats]:
        """By group, from rows of the chains' totals and of the nodes' degrees."""
        effects = self._effects
        by_group = np.zeros((len(effects.groups), len(totals), self._axes.shape[1]))
        by_group[self._groups] = np.swapaxes(totals @ self._axes, 0, 1)
        by_actor = effects.actor_degrees(degrees)
        each = zip(effects.groups, by_group, strict=True)
        return [effects.statistics(group, own, by_actor[:, group.actors]) for group, own in each]

    def present(self) -> list[Floats]:
        """By group, one row with the statistics of the first chain's state."""
        tracked = self.chains.samplers[0].tracked
        return self._statistics(tracked.totals[None], self._effects.node_degrees(tracked.graph)[None] * 1.0)

    def visit(self, coefficients: Floats, gains: Floats, run: Run) -> Draws:
        """At each row of the engine's `coefficients` and of the actors' `gains`. Rows come in pairs."""
        chains, effects = self.chains, self._effects
        shape = len(coefficients), RECORDED, len(chains.samplers)
        totals = np.empty((*shape, *chains.samplers[0].tracked.totals.shape))
        degrees = np.empty((*shape, effects.problem.frame.nodes, effects.sides), np.float32)
        for visit in range(len(coefficients)):
            chains.set(coefficients=coefficients[visit])
            chains.set_actor_effects(gains[visit, None])
            for draw in range(RECORDED):
                steps = self.interval * (1 if draw else SETTLING + 1)
                totals[visit, draw] = chains.draw(1, steps, run)[:, 0]
                degrees[visit, draw] = [effects.node_degrees(each.tracked.graph) for each in chains.samplers]
            for sampler in chains.samplers:
                if sampler.tracked.graph.tie_count[0] < self.floor:
                    raise Collapse(sampler)
        self.steps += len(coefficients) * (SETTLING + RECORDED) * self.interval * shape[2]
        pairs, contrasts = len(coefficients) // 2, helmert(shape[2])
        apart = [
            np.moveaxis(np.tensordot(contrasts.astype(x.dtype), x, (1, 2)), 0, 2) for x in (totals, degrees)
        ]
        means = [x.mean(axis=2, dtype=float).reshape(-1, *x.shape[3:]) for x in (totals, degrees)]
        differences = self._statistics(*(x.reshape(-1, *x.shape[3:]) for x in apart))
        return Draws(
            [own.reshape(pairs, -1, own.shape[-1]) for own in self._statistics(*means)],
            [own.reshape(pairs, -1, own.shape[-1]) for own in differences],
            totals.sum(axis=3).reshape(-1, shape[2], totals.shape[-1]).swapaxes(0, 1),
            means[0].mean(axis=0),
            np.array([self._adapt(apart[1])]),
        )

    def _adapt(self, differences: Floats) -> float:
        """Set the interval from the degrees' differences, visits by draws. Return their correlation."""
        variance = np.mean(differences**2, dtype=float)
        if not variance:
            return 0.0
        correlation = np.mean(differences[:, 1:] * differences[:, :-1], dtype=float) / variance
        factor = math.log(_CORRELATION) / math.log(np.clip(correlation, 0.01, 0.99))
        # Half of the change, on the scale of logarithms, since one pair's correlation is noisy.
        self.interval = max(int(self.interval * np.clip(factor**0.5, *_INTERVAL_CHANGES)), _LEAST_INTERVAL)
        return float(correlation)


def joined(parts: Sequence[Draws]) -> Draws:
    return Draws(
        [np.concatenate(own) for own in zip(*(part.sums for part in parts), strict=True)],
        [np.concatenate(own) for own in zip(*(part.differences for part in parts), strict=True)],
        np.hstack([part.totals for part in parts]),
        np.average([part.by_group for part in parts], 0, [len(part.correlations) for part in parts]),
        np.concatenate([part.correlations for part in parts]),
    )


def _not_negative(information: Floats, complete: Floats) -> Floats:
    """A difference of two noisy covariances, with no direction in which the data would subtract knowledge."""
    root = covariance_root(complete)
    lengths = np.maximum(np.linalg.norm(root, axis=1), np.finfo(float).tiny)
    whitening = np.linalg.pinv(root / lengths[:, None]) * np.where(root.any(axis=1), 1 / lengths, 0)
    shares, axes = np.linalg.eigh(whitening @ information @ whitening.T)
    axes = root @ axes
    return np.asarray(axes * np.maximum(shares, 0) @ axes.T)


def scores(free: Draws, given: Draws | None, observed: Sequence[Floats]) -> list[Floats]:
    targets = observed if given is None else given.sums
    return [np.mean(target - own, axis=(0, 1)) for target, own in zip(targets, free.sums, strict=True)]


def simulated_quadratic(
    centre: Point, free: Draws, given: Draws | None, observed: Sequence[Floats], guess: MixedModel
) -> tuple[Quadratic, float]:
    """With the share of noise in its information, in the metric of the posterior of `guess`."""
    count, informations, corrections, noise, signal = len(centre.fixed), [], [], 0.0, 0.0
    for group, part in enumerate(guess.parts):
        halves = complete = free.covariances(group)
        if given is not None:
            halves = complete - given.covariances(group)
        error = (halves[0] - halves[1])[count:] / 2
        corrections.append(error.T @ part.covariance @ error)
        noise += np.sum(part.covariance * corrections[-1][count:, count:])
        information = halves.mean(axis=0)
        informations.append(
            information if given is None else _not_negative(information, complete.mean(axis=0))
        )
        signal += np.sum(part.covariance * informations[-1][count:, count:])
    share = noise / signal if signal > 0 else 0.0
    # This factor makes the correction exact for the inverse of a Wishart matrix.
    factor = 1 / (1 - min(share, _MOST_NOISE))
    corrected = [own + factor * more for own, more in zip(informations, corrections, strict=True)]
    return Quadratic(guess.effects, centre, scores(free, given, observed), corrected), share
