"""Where a fit with actor effects starts: the penalised pseudolikelihood, with variances by REML.

The pseudolikelihood is a logistic regression of each tie on its change statistics and its two actors. Its
quadratic approximation and the mixed model are iterated, as in penalised quasi-likelihood.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit

from tiewise.arrays import Floats
from tiewise.model.actors.variances import GROUP_DENSITY, KINDS
from tiewise.model.observed import stacked
from tiewise.pstar.actors.effects import Effects
from tiewise.pstar.actors.mixed_model import MixedModel, Point, Quadratic, entries
from tiewise.pstar.logit.outcomes import informative
from tiewise.pstar.prediction.probabilities import tie_changes
from tiewise.running import Run
from tiewise.terms.count import Dependence

_FIRST_VARIANCE = 0.3
"""Of each kind of effect: a usual size in friendship networks."""
_ADDED_VARIANCE = 0.05
"""Pseudolikelihood often finds a correlation of -1, from which the first simulations would learn badly."""
_ADDED_ACTIVITY = 0.1
"""It also takes for closure what is common to an actor's two sides, and misses about this variance of it."""
_ROUNDS, _NEAR = 10, 0.3
"""A start need only be rough: it ends after so many rounds, or with a step of so many standard deviations."""
_LONGEST_STEP = 1.0
"""In the ties' log-odds."""
_RIDGE = 0.01
"""The precision of a prior around the plain start, as a share of that start's information. It keeps a
coefficient finite where only the pseudolikelihood has no maximum."""


class Pseudolikelihood:
    """`natural` gives the engine's coefficients for the fixed parameters, which move them along `axes`."""

    def __init__(self, effects: Effects, axes: Floats, natural: Callable[[Floats], Floats]) -> None:
        problem, frame = effects.problem, effects.problem.frame
        (base,) = problem.binding.modelled
        couples = stacked(problem.space.listed(wave, base) for wave in frame.waves)
        couples = couples[informative(problem, 0, couples)]
        if problem.constraints:
            couples = couples[~problem.constraints.blocked(problem.ties[base], couples)]
        group = effects.group_of_block[frame.block[couples.source]]
        couples = couples[np.argsort(group, kind="stable")]
        self._effects, self._axes, self._natural = effects, axes, natural
        self._ends = np.cumsum([0, *np.bincount(group, minlength=len(effects.groups))])
        self._changes, self._present = tie_changes(problem, base, couples), couples.among(problem.ties[base])
        self._source, self._target = frame.actor[couples.source], frame.actor[couples.target]
        places = np.column_stack([effects.places[self._source, 0], effects.places[self._target, -1]]).ravel()
        starts = np.arange(0, len(places) + 1, 2)
        self._incidence = sparse.csr_array(
            (np.ones(len(places)), places, starts), (len(couples), effects.size)
        )

    def _log_odds(self, point: Point) -> Floats:
        gains = self._effects.whole(point.fixed[self._axes.shape[1] :], point.random)
        own = gains[self._source, 0] + gains[self._target, 1]
        return np.asarray(self._changes @ self._natural(point.fixed) + own)

    def value(self, point: Point) -> float:
        log_odds = self._log_odds(point)
        return -float(np.logaddexp(0, np.where(self._present, -log_odds, log_odds)).sum())

    def _quadratic(self, point: Point) -> Quadratic:
        effects, count = self._effects, self._axes.shape[1]
        probability = expit(self._log_odds(point))
        scores, informations = [], []
        for group, first, end in zip(effects.groups, self._ends[:-1], self._ends[1:], strict=True):
            rows, size = slice(first, end), len(group.actors) * effects.sides
            ends = self._incidence[rows, group.places.start : group.places.start + size]
            changes, weight = self._changes[rows] @ self._axes, probability[rows] * (1 - probability[rows])
            residual, weighted = self._present[rows] - probability[rows], changes * weight[:, None]
            cross, own = ends.T @ weighted, (ends.T @ (ends * weight[:, None])).toarray()
            information = np.block([[changes.T @ weighted, cross.T], [cross, own]])
            score = np.append(residual @ changes, ends.T @ residual)[None]

            def extended(raw: Floats, group=group) -> Floats:  # type: ignore[no-untyped-def]
                degrees = raw[:, count:].reshape(len(raw), -1, effects.sides)
                return effects.statistics(group, raw[:, :count], degrees)

            scores.append(extended(score)[0])
            informations.append(extended(extended(information).T))
        fixed = np.arange(len(point.fixed))
        scores[0][fixed] -= _RIDGE * point.fixed
        informations[0][fixed, fixed] += _RIDGE
        return Quadratic(effects, point, scores, informations)

    def maximum(self, run: Run) -> MixedModel:
        effects = self._effects
        point = Point(np.zeros(self._axes.shape[1] + effects.loadings), np.zeros(effects.size))
        variances = entries(effects, _FIRST_VARIANCE * np.eye(len(KINDS)))
        for done in range(_ROUNDS):
            run.report(0, "finding a start")
            model = MixedModel(self._quadratic(point), variances)
            # With no effects yet, the quadratic is a poor guide to their variances.
            model = model.maximised(_NEAR, run) if done else model
            step, variances = model.maximum - point, model.variances
            log_odds, deviations = model.shift(step)
            if done and deviations < _NEAR:
                break
            point += step * (_LONGEST_STEP / max(log_odds, _LONGEST_STEP))
        added = _ADDED_VARIANCE * np.eye(len(KINDS))
        if effects.problem.dependence is Dependence.NETWORK:
            added[:GROUP_DENSITY, :GROUP_DENSITY] = (
                _ADDED_ACTIVITY + added[:GROUP_DENSITY, :GROUP_DENSITY] / 2
            )
        return MixedModel(model.quadratic, variances + entries(effects, added))
