"""An ERGM with random actor effects, by a normal approximation to their posterior.

The model is P(y | θ, u) = exp(θ·g(y) + u·d(y)) / κ(θ, u), where d holds the actors' degrees and u is normal
with the covariance Σ. The likelihood integrates over u, and κ can only be simulated. In place of u's
posterior stands the normal distribution q = N(m, V) that is nearest to it in Kullback-Leibler divergence (a
Gaussian variational approximation). The estimates then solve

    g(y) = E_q E[g],    d(y) - Σ⁻¹ m = E_q E[d],    V⁻¹ = Σ⁻¹ + E_q Cov[d],    Σ = mean of (m m' + V).

Penalised quasi-likelihood has the same equations with the moments at m alone. That treats estimated effects
as known, and biases the coefficients as fixed effects do. The mean over q removes that bias to first order,
as the determinant in Laplace's approximation does, but needs no third moments. The variances allow for the
estimated coefficients (REML).

Each round simulates the moments under the present q (`moments`), while stochastic approximation (Robbins &
Monro 1951) steers θ and m toward the first two equations. The linear mixed model that the moments define
(`mixed_model`) then gives Σ and V for the next round, with a correction by third cumulants (`curvature`). The
first rounds are tapered, so that a poor start cannot run away. Rounds near the solution are pooled until the
Monte Carlo error is small enough, and the estimate is the corrected maximum of their mixed model.

The constants were chosen by trial. They govern the time taken and when the search gives up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.errors import ConvergenceError
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.pstar.actors.curvature import Centre, Curvature
from tiewise.pstar.actors.effects import Effects, with_effects
from tiewise.pstar.actors.mixed_model import MixedModel, Point
from tiewise.pstar.actors.moments import (
    RECORDED,
    Collapse,
    Draws,
    Visitor,
    joined,
    scores,
    simulated_quadratic,
)
from tiewise.pstar.actors.start import Pseudolikelihood
from tiewise.pstar.mcmle.start import Start
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.chains import MAX_TIES, Chains
from tiewise.pstar.simulation.draws import correlation_time
from tiewise.pstar.tapering import DEFAULT_R, taper_weights
from tiewise.running import OutOfTime, Run
from tiewise.terms.count import Dependence

_TAPERS = (DEFAULT_R, 5.0, 12.0)
"""The first taper's width, and those that are tried before a model is called degenerate."""
_CONDITIONAL_TAPER = 4
"""Chains over the unobserved ties get the taper's weights divided by this, since the data hold them too."""
_KEPT_TIES, _DEVIATIONS = 1 / 4, 7
"""A chain has collapsed if it keeps less than this share of the ties, and that is beyond chance."""
_LEAST_PAIRS, _DRAWS_PER_EFFECT = 10, 2.5
"""The size of the first rounds: pairs of visits, and draws for each effect of the largest group."""
_GAIN, _LONGEST_STEP = 0.15, 0.2
"""The share of Newton's step that follows a pair of visits, and its limit in the ties' log-odds. It is stable
if the information is up to 13 times too small, and adds about 1% to the spread of the effects visited."""
_WARM_UP = 6
"""The pairs of visits that are dropped after the model changes."""
_ROUGH = 1.0
"""The precision under a taper."""
_POOLED = 0.4
"""A round is dropped once its centre is more standard errors than this from the solution."""
_CENTRED, _LEFT = 4, 1 / 6
"""The pooled rounds' centre may be so many times the precision from the solution, most of which the last
step then makes up. The share that it may leave counts as Monte Carlo error."""
_DRIFTED = 6
"""Beyond so many times the precision, it is cheaper to replace the oldest round than to outweigh it."""
_MOST_NOISE = 0.2
"""The share of noise in the information. What its correction leaves is of the order of the square."""
_FEWEST_PAIRS = 48
"""With fewer, the third cumulants leave over 5% of noise in the standard errors."""
_LEAST_EFFECTIVE, _GREATEST_R_HAT, _DISAGREEING = 25, 1.05, 1.4
"""As in a fit without actor effects: for the slowest statistic, and the shortfall of chains that disagree."""
_GROWTH, _RUN_LENGTHS, _MARGIN = 1.25, (0.2, 2.0), 1.05
"""After a miss, a round grows by the first. Otherwise it is between these shares of the draws in hand, and
aims a little past the draws needed."""
_MOST_ROUNDS = 30
"""A sound model takes about eight."""
_MOST_SWEEPS, _USUAL_PRECISION = 400_000, 0.05
"""The budget at the default precision. It grows with the square of any greater precision."""
_VARIANCE_TOLERANCE = 0.1
"""Of the search for the variances within a round, over the precision."""
_CHECKING_PARTS = 8
"""The check from distant starts may take one step for this many of the fit's."""


@dataclass(frozen=True, eq=False)
class _Round:
    visited: Point
    """A row for each visit."""
    variances: Floats
    spread: Floats
    """The `MixedModel.spread` of the effects that were visited."""
    free: Draws
    given: Draws | None

    @property
    def pairs(self) -> int:
        return len(self.free.correlations)

    @property
    def settled(self) -> bool:
        return self.free.settled and (self.given is None or self.given.settled)


@dataclass(frozen=True, eq=False)
class Found:
    model: MixedModel
    values: Floats
    """The finite part of the engine's coefficients."""
    axes: Floats
    """How they move with the first fixed parameters."""
    covariance: Floats
    """Of the fixed parameters and the variances."""
    noise: Floats
    """Their Monte Carlo covariance."""
    trace: Floats
    correlation_time: float
    interval: int


def _stacked(points: Sequence[Point]) -> Point:
    return Point(np.vstack([own.fixed for own in points]), np.vstack([own.random for own in points]))


def _mean_centre(rounds: list[_Round]) -> Centre:
    def mean(values: list[Floats]) -> Floats:
        return np.asarray(np.average(values, axis=0, weights=[each.pairs for each in rounds]))

    path = _stacked([own.visited for own in rounds])
    centre = Point(path.fixed.mean(axis=0), path.random.mean(axis=0))
    return Centre(centre, mean([each.variances for each in rounds]), mean([each.spread for each in rounds]))


def _distance(curvature: Curvature, rounds: list[_Round]) -> float:
    """From where some rounds were run to the model's solution, in standard errors."""
    centre, variances, _ = _mean_centre(rounds)
    model = curvature.model
    move = model.maximum - centre
    errors = np.append(move.fixed, model.variances - variances) / np.sqrt(curvature.covariance.diagonal())
    return float(max(*abs(errors), model.shift(move)[1]))


class ActorFit:
    def __init__(
        self, effects: Effects, start: Start, chains: int, seed: np.random.SeedSequence, run: Run
    ) -> None:
        self.effects, self.problem, self.start, self.seed, self.run = (
            effects,
            effects.problem,
            start,
            seed,
            run,
        )
        self.axes = start.parameters.basis @ np.linalg.inv(np.linalg.cholesky(start.information)).T
        self.random, chains = np.random.default_rng(seed.spawn(1)[0]), max(chains, 2)
        self.free, self.conditional = Visitor(Chains(self.problem, seed, chains), effects, self.axes), None
        if self.problem.space.has_hidden:
            self.conditional = Visitor(Chains(self.problem, seed, chains, True), effects, self.axes)
        self.observed, self.target = self.free.present(), self.free.chains.samplers[0].tracked.totals.copy()
        largest = max(len(group.kind) for group in effects.groups)
        self.first_pairs = max(_LEAST_PAIRS, _DRAWS_PER_EFFECT * largest / (2 * RECORDED * (chains - 1)))
        self.centre = Point(np.zeros(self.axes.shape[1] + effects.loadings), np.zeros(effects.size))
        self.budget = math.inf

    def _values(self, fixed: Floats) -> Floats:
        return np.asarray(self.start.values + fixed[..., : self.axes.shape[1]] @ self.axes.T)

    def _natural(self, fixed: Floats) -> Floats:
        return self.start.parameters.effective(self._values(fixed))

    def _gains(self, point: Point) -> Floats:
        return self.effects.whole(point.fixed[..., self.axes.shape[1] :], point.random)

    def solve(self, precision: float) -> Found:
        try:
            pseudo = Pseudolikelihood(self.effects, self.axes, self._natural)
            self.model = pseudo.maximum(self.run)
            self.centre = self.model.maximum
            if self.problem.dependence < Dependence.NETWORK:
                return self._settle(precision)
            found = self._from_tapers(precision)
            self._check_degeneracy(found, -pseudo.value(found.model.maximum))
            return found
        except (OverCeiling, Collapse) as runaway:
            reached = runaway.sampler.tracked.totals.sum(axis=0)
            error: ConvergenceError = degeneracy.ran_away(self.problem, reached, advice=self._remedies)
        except np.linalg.LinAlgError:
            error = ConvergenceError(
                "With actor effects the likelihood has no clear maximum: some coefficient may be infinite, "
                "or hardly differ from another. Try fewer terms, and centre any attribute that is far from 0."
            )
        except OutOfTime as late:
            error = ConvergenceError(
                f"The fit had not converged when max_time ({self.run.max_time:g} s) ran out. Allow more time."
            )
            error.__cause__ = late
        except ConvergenceError as failure:
            error = failure
        values = self._values(self.centre.fixed).tolist()
        error.reached = dict(zip(self.problem.binding.names, values, strict=True))
        raise error

    _remedies = (
        "Try weighted terms such as gwesp(0.5) in place of any triangles and stars, a lower decay, or "
        "nodematch() for what the actors cluster by. The actor effects make terms for degrees needless."
    )

    def _pair(self) -> tuple[Point, Draws, Draws | None]:
        """Two visits on opposite sides of the centre, which then moves a little toward their solution."""
        if self.free.steps > self.budget:
            raise self._unconverged()
        drawn = self.model.deviations(1, self.random)
        visited = self.centre + Point(*(np.vstack([own, -own]) for own in (drawn.fixed, drawn.random)))
        places = self._natural(visited.fixed), self._gains(visited), self.run
        free, given = self.free.visit(*places), self.conditional.visit(*places) if self.conditional else None
        self._move(self.model.newton_step(self.centre, scores(free, given, self.observed)) * _GAIN)
        return visited, free, given

    def _move(self, step: Point) -> None:
        self.centre += step * (_LONGEST_STEP / max(self.model.shift(step)[0], _LONGEST_STEP))

    def _round(self, pairs: float) -> _Round:
        visited, frees, givens = zip(*(self._pair() for _ in range(math.ceil(pairs))), strict=True)
        given = joined(givens) if self.conditional else None
        if given is not None:
            self.target = given.by_group
        return _Round(_stacked(visited), self.model.variances, self.model.spread, joined(frees), given)

    def _update(self, rounds: list[_Round], precision: float) -> tuple[Draws, Draws | None, float]:
        """Solve the model of these rounds. Return their pooled draws, and its share of noise."""
        free, givens = joined([each.free for each in rounds]), [each.given for each in rounds if each.given]
        given, centre = joined(givens) if givens else None, _mean_centre(rounds)
        quadratic, noise = simulated_quadratic(centre.point, free, given, self.observed, self.model)
        model = MixedModel(quadratic, self.model.variances).maximised(
            _VARIANCE_TOLERANCE * precision, self.run
        )
        self.curvature = Curvature.of(model, free, given, _stacked([own.visited for own in rounds]))
        if precision < _ROUGH:
            self.curvature = self.curvature.solved(centre)
        self.model = self.curvature.model
        self._move(self.model.maximum - self.centre)
        return free, given, noise

    def _approach(self, r: float) -> None:
        """Get near the solution under a taper on the statistics that make ties dependent."""
        dependent = self.start.parameters.estimated & (self.problem.binding.dependence > Dependence.NONE)
        counts = np.array([count.non_negative or count.increasing for count in self.problem.binding.columns])
        # A statistic that is no count, such as the number of ties, is held by its variance, in any units.
        sizes = np.where(dependent | counts, self.target, self.start.variances / len(self.target))
        taper = taper_weights(sizes, self.start.parameters.estimated, r)
        self.free.chains.set(ceiling=MAX_TIES)
        self.free.floor = 0
        for pairs in (_WARM_UP, _WARM_UP, self.first_pairs):
            self.run.report(0, "finding a start")
            self.free.chains.set_taper(taper, self.target)
            if self.conditional:
                self.conditional.chains.set_taper(taper / _CONDITIONAL_TAPER, self.target)
            latest = self._round(pairs)
            self.free.chains.tune()
        self._update([latest], _ROUGH)
        for visitor in filter(None, [self.free, self.conditional]):
            visitor.chains.set_taper(None)

    def _from_tapers(self, precision: float) -> Found:
        """If the chains run away, the start may have been too rough: come closer under a weaker taper."""
        chains, ties = self.free.chains, int(self.problem.tracked.graph.tie_count[0])
        for r in _TAPERS:
            self._approach(r)
            near = chains.samplers, self.centre, self.model
            chains.fork(len(chains.samplers))
            chains.set(ceiling=degeneracy.ceiling(self.problem))
            self.free.floor = min(_KEPT_TIES * ties, ties - _DEVIATIONS * math.sqrt(ties))
            try:
                return self._settle(precision)
            except (OverCeiling, Collapse) as runaway:
                # A collapse after a whole round without the taper is no fault of the start.
                if r == _TAPERS[-1] or (isinstance(runaway, Collapse) and self.model is not near[-1]):
                    raise
            chains.samplers, self.centre, self.model = near
        raise AssertionError

    def _settle(self, precision: float) -> Found:
        rounds: list[_Round] = []
        pairs = size = self.first_pairs
        self.budget = _MOST_SWEEPS * self.free.chains.sweep * max(1, _USUAL_PRECISION / precision) ** 2
        self.budget *= self.first_pairs / _LEAST_PAIRS
        self._round(_WARM_UP)
        for _ in range(_MOST_ROUNDS):
            rounds.append(self._round(pairs))
            free, given, noise = self._update(rounds, precision)
            near = max(_POOLED, _CENTRED * precision)
            kept = [each for each in rounds if each.settled and _distance(self.curvature, [each]) < near]
            if len(kept) == len(rounds):
                found = self._found(rounds, free, given)
                shortfall = max(self._shortfall(found, rounds, precision), noise / _MOST_NOISE)
                if shortfall <= 1:
                    return found
                self.run.report(1 / shortfall, "sampling")
                pairs = len(free.correlations) * float(np.clip(_MARGIN * shortfall - 1, *_RUN_LENGTHS))
                if len(rounds) > 1 and _distance(self.curvature, rounds) > _DRIFTED * precision:
                    kept, pairs = rounds[1:], _GROWTH * max(each.pairs for each in rounds)
            else:
                pairs = size = _GROWTH * size
            rounds = kept
        raise self._unconverged()

    def _unconverged(self) -> ConvergenceError:
        return ConvergenceError(
            "The fit did not converge. The chains mix too slowly, or the likelihood has no maximum. "
            + self._remedies
        )

    def _found(self, rounds: list[_Round], free: Draws, given: Draws | None) -> Found:
        curvature, visited = self.curvature, _stacked([own.visited for own in rounds])
        moves = curvature.influences(free) - (0 if given is None else curvature.influences(given))
        # The centre moved between the pairs, and their scores with it.
        each = enumerate(zip(self.effects.groups, self.model.quadratic.informations, strict=True))
        by_visit = np.sum([self.model.gradients(k, visited.of(group) @ own) for k, (group, own) in each], 0)
        moves += curvature.moves(by_visit[::2] + by_visit[1::2]) / 2
        # Rounds differ by their variances, which is no noise. A slow statistic ties one pair to the next.
        by_round = np.split(moves, np.cumsum([own.pairs for own in rounds])[:-1])
        moves = np.vstack([own - own.mean(axis=0) for own in by_round])
        scaled = moves / np.sqrt(np.clip(effective_size(moves[None]), 1, len(moves)))
        centre, variances, _ = _mean_centre(rounds)
        left = _LEFT * np.append(self.model.maximum.fixed - centre.fixed, self.model.variances - variances)
        left += curvature.untaken
        target = self.target.sum(axis=0) if given is None else given.totals.mean(axis=(0, 1))
        return Found(
            self.model,
            self._values(self.model.maximum.fixed),
            self.axes,
            curvature.covariance,
            scaled.T @ scaled / (len(moves) - len(rounds)) + np.outer(left, left),
            free.totals - target,
            correlation_time(free.totals - free.totals.mean(axis=0), self.free.interval),
            self.free.interval,
        )

    def _shortfall(self, found: Found, rounds: list[_Round], precision: float) -> float:
        """The draws needed over the draws in hand."""
        # The coefficients, the loadings and the variances.
        count, size = self.axes.shape[1], len(found.noise)
        weights = np.vstack([np.pad(self.axes, [(0, 0), (0, size - count)]), np.eye(size)[count:]])
        weights = weights[weights.any(axis=1)]
        noise, variance = (np.sum(weights @ x * weights, axis=1) for x in (found.noise, found.covariance))
        totals = (
            np.hstack([own.free.totals - own.free.totals.mean(axis=(0, 1)) for own in rounds]) @ self.axes
        )
        return float(
            max(
                np.max(noise / variance) / precision**2,
                _distance(self.curvature, rounds) / (_CENTRED * precision),
                _FEWEST_PAIRS / sum(each.pairs for each in rounds),
                _LEAST_EFFECTIVE / max(effective_size(totals).min(), 1),
                0 if np.all(r_hat(totals) < _GREATEST_R_HAT) else _DISAGREEING,
            )
        )

    def _check_degeneracy(self, found: Found, surprise: float) -> None:
        point = found.model.maximum
        try:
            degeneracy.check_one_mode(self.problem, found.trace, self.start.parameters.estimated)
            degeneracy.check_distant_starts(
                with_effects(self.problem, self._gains(point)),
                np.append(self._natural(point.fixed), 1),
                surprise,
                self.free.steps // _CHECKING_PARTS,
                self.seed,
                self.run,
            )
        except ConvergenceError as error:
            # The usual remedies, a taper and pseudolikelihood, do not go with actor effects.
            error.args = (str(error).replace(degeneracy.remedies(self.problem), self._remedies),)
            raise
