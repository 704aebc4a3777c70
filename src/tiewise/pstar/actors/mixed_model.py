"""The linear mixed model that stands in for the ERGM near a point, fitted by restricted likelihood (REML).

Near a centre (θ₀, v₀) the log-likelihood of the fixed parameters θ and the random ones v is a quadratic, with
the score s and the information C. Write H for C's block in v, and z = s + C (0, v₀). With v ~ N(0, Σ) and
S = (I + HΣ)⁻¹, integrating v out leaves θ with

    the score  z_θ - C_θv Σ S z_v    and the information  J = C_θθ - C_θv Σ S C_vθ.

Integrating θ out as well gives the restricted log-likelihood of Σ,

    ½ (z_v' Σ S z_v - log|I + HΣ| + score' J⁻¹ score - log|J|).

With the residual e = S (z_v - C_vθ (θ̂ - θ₀)) and M = S H - S C_vθ J⁻¹ C_θv S', the effects are v̂ = Σ e. The
gradient in an entry of Σ, whose derivative is Σ_k, is ½ (e' Σ_k e - tr M Σ_k), and the expected information
is ½ tr M Σ_k M Σ_l. Nothing needs Σ⁻¹, so a variance of 0 is an ordinary maximum. The groups are
independent, so each has its own matrices, and the time grows with their number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from tiewise.arrays import Floats
from tiewise.model.actors.variances import KINDS
from tiewise.model.linalg import covariance_root, inverse, rescaled
from tiewise.pstar.actors.effects import Effects, Group
from tiewise.running import Run

_MOST_STEPS = 50
"""Scoring seldom takes more than four steps. This only ends a search that will not settle."""
_LEAST_SHARE = 0.2
"""A step is at most so much longer than if the fixed parameters were known: five times."""
_SUFFICIENT = 0.25
"""A step must gain this share of what its slope promises (Armijo's rule)."""
_REACH = 0.2
"""One search may double a variance and add this much."""
_OFF_BOUNDARY = 0.01
"""Added to the variances that a search over their roots starts from, since it could not leave 0."""
_LEAST_INFORMATION = 1e-6
"""Added for each variance, so that one of which the data say nothing gets a huge error, and no crash."""


@dataclass(frozen=True, eq=False)
class Point:
    fixed: Floats
    random: Floats

    def __add__(self, other: "Point") -> "Point":
        return Point(self.fixed + other.fixed, self.random + other.random)

    def __sub__(self, other: "Point") -> "Point":
        return self + other * -1

    def __mul__(self, factor: float) -> "Point":
        return Point(self.fixed * factor, self.random * factor)

    def of(self, group: Group) -> Floats:
        return np.concatenate([self.fixed, self.random[..., group.places]], axis=-1)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The log-likelihood near a centre. Each group has a score and an information, in `Point.of` it."""

    effects: Effects
    centre: Point
    scores: Sequence[Floats]
    informations: Sequence[Floats]


def _derivatives(effects: Effects) -> Floats:
    """Of the covariance among the kinds of effect, in each of its reported entries."""
    derivatives = np.zeros((len(effects.variances), len(KINDS), len(KINDS)))
    for derivative, (_, _, row, column) in zip(derivatives, effects.variances, strict=True):
        derivative[row, column] = derivative[column, row] = 1
    return derivatives


def among_kinds(effects: Effects, variances: Floats) -> Floats:
    return np.tensordot(variances, _derivatives(effects), 1)


def entries(effects: Effects, covariance: Floats) -> Floats:
    """The inverse of `among_kinds`."""
    return np.array([covariance[row, column] for _, _, row, column in effects.variances])


class Part:
    """One group, with its random parameters integrated out."""

    def __init__(self, group: Group, information: Floats, sigma: Floats) -> None:
        count = len(information) - len(group.kind)
        self.group, self.sigma = group, sigma
        self.own, self.cross = information[count:, count:], information[count:, :count]
        matrix = np.eye(len(self.own)) + group.times(sigma, self.own).T
        self.shrink, self.log_determinant = np.linalg.inv(matrix), np.linalg.slogdet(matrix)[1]
        self.lean = self.shrink @ self.cross
        self.information = information[:count, :count] - self.cross.T @ group.times(sigma, self.lean)

    def reduced(self, centre: Point, score: Floats) -> tuple[Floats, Floats, float]:
        """S z_v, the score that is left for the fixed parameters, and z_v' Σ S z_v."""
        count, effects = len(centre.fixed), centre.random[self.group.places]
        working = score[count:] + self.own @ effects
        pull = self.shrink @ working
        mode = self.group.times(self.sigma, pull)
        return pull, score[:count] + (effects - mode) @ self.cross, float(working @ mode)

    def left(self, rows: Floats) -> Floats:
        """Of rows of statistics: those of the fixed parameters, less what the random ones account for."""
        count = len(self.information)
        return np.asarray(rows[:, :count] - rows[:, count:] @ self.group.times(self.sigma, self.lean))

    @cached_property
    def covariance(self) -> Floats:
        """Of the random parameters, given the fixed ones."""
        return self.group.times(self.sigma, self.shrink)

    @cached_property
    def root(self) -> Floats:
        """The symmetric one, by which each effect has mostly its own normal number."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.asarray(axes * np.sqrt(np.maximum(variances, 0)) @ axes.T)


class MixedModel:
    """A quadratic with given variances. Raises LinAlgError if it has no maximum in the fixed parameters.

    `bend`, among the kinds of effect, is what each actor's H gains from the centre to the maximum.
    Only the draws of the effects allow for it.
    """

    def __init__(self, quadratic: Quadratic, variances: Floats, bend: Floats | None = None) -> None:
        self.quadratic, self.variances, self.effects = quadratic, variances, quadratic.effects
        self._bend = bend
        self._sigma, self.derivatives = among_kinds(self.effects, variances), _derivatives(self.effects)
        each = zip(self.effects.groups, quadratic.informations, strict=True)
        self.parts = [Part(group, information, self._sigma) for group, information in each]
        self.fixed_covariance = inverse(np.sum([part.information for part in self.parts], axis=0))
        self.step, self._residuals, fit = self._solved(quadratic.centre, quadratic.scores)
        spread = np.linalg.slogdet(self.fixed_covariance)[1] - sum(
            part.log_determinant for part in self.parts
        )
        self.value = (fit + spread) / 2

    def _solved(self, centre: Point, scores: Sequence[Floats]) -> tuple[Floats, list[Floats], float]:
        """The step of the fixed parameters, each group's e, and twice what they gain."""
        reduced = [part.reduced(centre, score) for part, score in zip(self.parts, scores, strict=True)]
        pulls, left, fits = zip(*reduced, strict=True)
        score = np.sum(left, axis=0)
        step = self.fixed_covariance @ score
        residuals = [pull - part.lean @ step for pull, part in zip(pulls, self.parts, strict=True)]
        return step, residuals, sum(fits) + score @ step

    def newton_step(self, centre: Point, scores: Sequence[Floats]) -> Point:
        """From other scores at another centre, with this information and these variances."""
        step, residuals, _ = self._solved(centre, scores)
        return Point(step, self._times(self._sigma, residuals) - centre.random)

    def group_scores(self) -> Floats:
        """Groups by fixed parameters, at the maximum."""
        each = zip(self.parts, self.quadratic.scores, strict=True)
        centre = self.quadratic.centre
        return np.array([part.reduced(centre, own)[1] - part.information @ self.step for part, own in each])

    def _times(self, covariance: Floats, by_group: Sequence[Floats]) -> Floats:
        pairs = zip(self.effects.groups, by_group, strict=True)
        return np.concatenate([group.times(covariance, values) for group, values in pairs])

    @cached_property
    def maximum(self) -> Point:
        return Point(self.quadratic.centre.fixed + self.step, self._times(self._sigma, self._residuals))

    @cached_property
    def _middles(self) -> list[Floats]:
        """M, without its small blocks between groups."""
        return [
            part.shrink @ part.own - part.lean @ self.fixed_covariance @ part.lean.T for part in self.parts
        ]

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        """The gradient in the variances, and their expected information."""
        count = len(self.variances)
        gradient, information = np.zeros(count), _LEAST_INFORMATION * np.eye(count)
        for part, middle, residual in zip(self.parts, self._middles, self._residuals, strict=True):
            products = np.array([part.group.times(derivative, middle) for derivative in self.derivatives])
            squares = [residual @ part.group.times(derivative, residual) for derivative in self.derivatives]
            gradient += (squares - np.trace(products, axis1=1, axis2=2)) / 2
            information += np.tensordot(products, products, ([1, 2], [2, 1])) / 2
        return gradient, information

    @cached_property
    def average_information(self) -> Floats:
        """Of the variances: ½ e' Σ_k M Σ_l e, the mean of the observed and the expected information."""
        total = np.zeros((len(self.variances),) * 2)
        for part, middle, residual in zip(self.parts, self._middles, self._residuals, strict=True):
            moved = np.array([part.group.times(each, residual) for each in self.derivatives])
            total += moved @ middle @ moved.T / 2
        return total

    @cached_property
    def variance_covariance(self) -> Floats:
        return inverse(self._slopes[1])

    @cached_property
    def information(self) -> Floats:
        """Of the fixed parameters and then the variances."""
        lean = np.vstack([part.lean for part in self.parts])
        cross = np.array([self._times(each, self._residuals) @ lean for each in self.derivatives])
        own = np.sum([part.information for part in self.parts], axis=0)
        return np.block([[own, cross.T], [cross, self._slopes[1]]])

    @cached_property
    def _profiled(self) -> Floats:
        """The variances' information where the fixed parameters follow them."""
        count, own = len(self.step), self._slopes[1]
        cross = self.information[count:, :count]
        left = own - cross @ self.fixed_covariance @ cross.T
        return rescaled(left, own, lambda shares: np.maximum(shares, _LEAST_SHARE))

    def possible(self, wanted: Floats) -> Floats:
        """The nearest variances that make a covariance matrix, in the metric of their information."""
        if np.linalg.eigvalsh(among_kinds(self.effects, wanted))[0] >= 0:
            return wanted

        def squared(cells: Floats) -> Floats:
            root = np.tril(among_kinds(self.effects, cells))
            return entries(self.effects, root @ root.T)

        def distance(cells: Floats) -> float:
            away = squared(cells) - wanted
            return float(away @ self._profiled @ away)

        start = np.linalg.cholesky(self._sigma + _OFF_BOUNDARY * np.eye(len(KINDS)))
        return squared(minimize(distance, entries(self.effects, start)).x)

    def within_reach(self, wanted: Floats) -> Floats:
        """As far toward these variances as the quadratic can be trusted."""
        reach = np.linalg.inv(np.linalg.cholesky(self._sigma + _REACH * np.eye(len(KINDS))))
        move = wanted - self.variances
        growth = np.linalg.eigvalsh(reach @ among_kinds(self.effects, move) @ reach.T)[-1]
        return wanted if growth <= 1 else self.variances + move / growth

    def maximised(self, tolerance: float, run: Run) -> "MixedModel":
        """At the variances of greatest restricted likelihood, to within `tolerance` standard errors.

        The steps are Fisher's. They stop short where the variances would grow beyond reach.
        """
        model = self
        for _ in range(_MOST_STEPS):
            gradient = model._slopes[0]
            wanted = model.possible(model.variances + np.linalg.solve(model._profiled, gradient))
            if (reached := self.within_reach(wanted)) is not wanted:
                return MixedModel(self.quadratic, reached)
            step = wanted - model.variances
            while step @ model._profiled @ step > tolerance**2:
                run.check()
                trial = MixedModel(self.quadratic, model.variances + step)
                if trial.value >= model.value + _SUFFICIENT * abs(gradient @ step):
                    break
                step = step / 2
            else:
                return model
            model = trial
        raise np.linalg.LinAlgError("The variances did not settle.")

    @cached_property
    def response(self) -> Floats:
        """Fixed by random parameters: how the estimates of the first move with the truth of the second."""
        return np.asarray(self.fixed_covariance @ np.vstack([part.lean for part in self.parts]).T)

    def degrees_of_freedom(self, weights: Floats) -> Floats:
        """Satterthwaite's, for the sums `weights @ fixed`, whose errors rest on the estimated variances."""
        by_group = [part.lean @ self.fixed_covariance @ weights.T for part in self.parts]
        slopes = np.array(
            [np.sum(np.vstack(by_group) * self._times(each, by_group), axis=0) for each in self.derivatives]
        )
        variances = np.sum(weights @ self.fixed_covariance * weights, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            freedom = 2 * variances**2 / np.sum(slopes * (self.variance_covariance @ slopes), axis=0)
        return np.where(np.isnan(freedom), np.inf, np.maximum(freedom, 1))

    @cached_property
    def _moves(self) -> Floats:
        """Random by fixed parameters: how the posterior mean of the first moves with the second."""
        return -self._times(self._sigma, [part.lean for part in self.parts])

    @cached_property
    def covariance_given_effects(self) -> Floats:
        """Of the fixed parameters, if the random ones were known."""
        count = len(self.step)
        return inverse(np.sum([each[:count, :count] for each in self.quadratic.informations], axis=0))

    @cached_property
    def _compensation(self) -> Floats:
        cross = np.vstack([part.cross for part in self.parts])
        return np.asarray(-cross @ self.covariance_given_effects)

    @cached_property
    def _roots(self) -> list[Floats]:
        """For each group, A with A'A = V. A bend ΔH takes V ΔH V from V, but never most of it."""
        if self._bend is None:
            return [part.root for part in self.parts]
        bend = self._bend / max(1, *abs(np.linalg.eigvals(self._bend @ self._sigma)))
        return [part.root - part.root @ part.group.times(bend, part.covariance) / 2 for part in self.parts]

    def _traces(self, roots: Sequence[Floats], between: Floats) -> Floats:
        """For each variance σ: the sum over the groups of tr Σ_σ A' B A, with B `between` the kinds."""
        traces = np.zeros(len(self.variances))
        for group, root in zip(self.effects.groups, roots, strict=True):
            right = group.times(between, root).T
            traces += [np.sum(group.times(each, root.T) * right) for each in self.derivatives]
        return traces

    @cached_property
    def spread(self) -> Floats:
        """For each variance σ, tr Σ_σ V: the sums of the effects' posterior variances and covariances."""
        return self._traces(self._roots, np.eye(len(KINDS)))

    @property
    def spread_slopes(self) -> Floats:
        """The derivatives of `spread` in the variances, by ∂V/∂σ = S' Σ_σ S."""
        shrinks = [part.shrink for part in self.parts]
        return np.transpose([self._traces(shrinks, each) for each in self.derivatives])

    def deviations(self, n: int, random: np.random.Generator) -> Point:
        """Rows of draws of the effects around their mean, each with the coefficients that are best for it.

        The actors' normal numbers of each draw are scaled to have exactly their covariance. Closure follows
        the spread of the effects, so that takes out much of the noise, and leaves each number's variance 1.
        """
        root, places = covariance_root(self.fixed_covariance), self.effects.places
        normals = random.standard_normal((n, self.effects.size))
        left, _, right = np.linalg.svd(normals[:, places], full_matrices=False)
        normals[:, places] = left @ right * np.sqrt(len(places))
        each = zip(self.effects.groups, self._roots, strict=True)
        effects = np.hstack([normals[:, group.places] @ own for group, own in each])
        effects += random.standard_normal((n, root.shape[1])) @ (self._moves @ root).T
        return Point(effects @ self._compensation, effects)

    def effect_errors(self) -> Floats:
        """The posterior standard deviations of the actors' own effects r + U a, and then of the groups'."""
        effects, root = self.effects, covariance_root(self.fixed_covariance)
        given = np.concatenate([part.covariance.diagonal() for part in self.parts])
        axes = (self._moves @ root).T
        own = effects.own(root[len(root) - effects.loadings :].T, axes)
        of_actors = given[effects.places] + np.sum(own**2, axis=0)
        of_groups = (given + np.sum(axes**2, axis=0))[effects.group_places]
        return np.asarray(np.sqrt(np.maximum(np.append(of_actors, of_groups), 0)))

    def gradients(self, group: int, rows: Floats) -> Floats:
        """What each row would add to the gradient in parameters and variances, if in a group's score."""
        part, residual = self.parts[group], self._residuals[group]
        moves = np.array([part.group.times(each, residual) for each in self.derivatives]) @ part.shrink
        return np.hstack([part.left(rows), rows[:, len(self.step) :] @ moves.T])

    def shift(self, move: Point) -> tuple[float, float]:
        """What a move does to the model: two sizes, which are free of its number of actors.

        The root mean square change of the ties' log-odds, weighted by their variances; and the largest
        change of a coefficient's statistic, or the typical one of a degree, in standard deviations.
        """
        count, length, ties = len(move.fixed), 0.0, 0.0
        change, variance, of_effects = np.zeros(count), np.zeros(count), []
        for part, information in zip(self.parts, self.quadratic.informations, strict=True):
            own = move.of(part.group)
            moved = information @ own
            length, ties = length + float(own @ moved), ties + float(np.trace(part.own)) / 2
            change, variance = change + moved[:count], variance + information.diagonal()[:count]
            of_effects.append(moved[count:])
        typical = np.sum(np.concatenate(of_effects) ** 2) / (2 * ties)
        return float(np.sqrt(max(length, 0) / ties)), float(np.sqrt(max(typical, *change**2 / variance)))
