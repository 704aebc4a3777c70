"""Monte Carlo likelihood for groups that differ.

One chain draws all the groups, each at its own coefficients, and keeps the statistics of each block. Blocks
are independent, so each has importance weights of its own, and its draws give its score, information and
third cumulant at any coefficients within about one of its standard errors. Laplace's method runs on those.
Where the maximum is out of their reach, the chains move toward it and draw again.

As in a pooled fit, a taper holds the chains until they are near the maximum, and a doubtful model is left to
`mcmle.examination`. The constants were chosen by trial.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.model.groups.random_effects import times
from tiewise.pstar.mcmle.estimator import TRACE_LENGTH, Doubt, MonteCarloFit
from tiewise.pstar.mcmle.search import Unsettled
from tiewise.pstar.mcmle.start import Start
from tiewise.pstar.mcmle.stepping import DRAWS, Axes, Look
from tiewise.pstar.multilevel.design import design_of
from tiewise.pstar.multilevel.laplace import Expansion, Mode, cumulants, find_mode, positive
from tiewise.pstar.multilevel.solution import shortfall, solution_of
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.simulation.draws import correlation_time
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import variances_under_taper
from tiewise.running import Run

_FIRST_DRAWS, _BURN_IN_PARTS = 48, 4
"""Per chain, a sweep apart, or half that for a rough fit. One more in so many is drawn first and dropped."""
_GROWTH, _MOST_MOVES = 1.3, 18
"""After each move the run is this many times as long. The last is a hundred times as long as the first."""
_REACH, _USUAL_REACH = 2.5, 0.6
"""The largest and the mean d², in a group's standard errors. Draws keep exp(-d²) of their worth."""
_LONGEST_MOVE = 6.0
"""Likewise, of a move with no taper."""
_SHORT_MOVE, _DRAWS_OVER_MODES = 0.4, 1000
"""Likewise, of a move where the chains must cross between several modes; and the draws per chain for it."""
_TESTING_DRAWS = 800
"""Per chain, from which the examination decides which coefficients vary."""
_ASTRAY = 100.0
"""Likewise: a distance that no start near the maximum gives."""
_SETTLED = 1e-4
"""Likewise: a step far below any Monte Carlo error."""
_DAMPING = 0.02
"""The share of the pooled information that a move adds, in case a statistic did not vary in a short run."""
_LEAST_EFFECTIVE, _GREATEST_R_HAT, _DISAGREEING = 50, 1.05, 1.4
"""Third cumulants need more draws than means do. Chains that disagree count as this shortfall."""
_RUN_LENGTHS, _MARGIN = (0.15, 3), 1.05
"""The shortest and the longest run over the draws in hand, and how far past the need a run aims."""
_MOST_CELLS, _KEPT_DRAWS = 4_000_000, (500, 4000)
"""Per chain, the statistics that are kept; but the draws stay between these numbers."""
_MOST_SWEEPS, _USUAL_PRECISION = 200_000, 0.05
"""The budget of a chain at the default precision. It grows with the square of any greater precision."""
_COMPLETIONS = 4
"""Sweeps over the unobserved ties for a taper's centre, times the squared precision."""


@dataclass(frozen=True, eq=False)
class _Draws:
    totals: Floats
    """Blocks by chains by draws by statistics."""
    coefficients: Floats
    """By block, those at which they were drawn."""

    def weighted(self, mode: Mode) -> tuple[Floats, Floats, Floats]:
        """By block: the mean at the mode, the draws less that mean, and their weights."""
        flat = self.totals.reshape(len(self.totals), -1, self.totals.shape[-1])
        exponent = times(flat, mode.coefficients - self.coefficients)
        weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        mean = weights[:, None] @ flat
        return mean[:, 0], flat - mean, weights

    def moments(self, mode: Mode) -> Expansion:
        """With the mean in place of a score."""
        mean, centred, weights = self.weighted(mode)
        return Expansion(np.zeros(len(mean)), mean, *cumulants(centred, weights, mode.spreads))

    def mc_variance(self, mode: Mode) -> Floats:
        """What the noise in the mean and in κ / 2 adds to the variance of the mean coefficients."""
        (_, centred, weights), spreads = self.weighted(mode), mode.spreads
        covariances, skewness = cumulants(centred, weights, spreads)
        pulled = centred @ spreads
        squares = np.sum(pulled * centred, axis=2) - np.sum(covariances * spreads, axis=(1, 2))[:, None]
        in_skewness = centred * squares[..., None] / 2 - pulled @ covariances - skewness[:, None] / 2
        noise = centred - in_skewness if mode.design.within else centred + in_skewness
        influence = (noise * weights[..., None] @ mode.influence.swapaxes(1, 2)).sum(axis=0) * weights.shape[
            1
        ]
        influence = influence.reshape(self.totals.shape[1:])
        return np.asarray(influence.var(axis=(0, 1)) / np.maximum(effective_size(influence), 1))


class GroupedMonteCarloFit(MonteCarloFit):
    """The problem keeps its sums by block. The coefficients with these `names` vary, beside the densities."""

    def __init__(
        self,
        problem: Problem,
        start: Start,
        r: float | None,
        chains: int,
        seed: np.random.SeedSequence,
        run: Run,
        names: set[str] | None,
    ) -> None:
        super().__init__(problem, start, r, chains, seed, run)
        self._design = design_of(problem, start.parameters, start.values, start.information, names, run)
        self._mode = Mode.pooled(self._design)
        self._interval = self.search.sweep
        self._screened = False
        """Whether the candidates for varying have been tested."""
        self._walked = False
        self.drawing: np.random.SeedSequence | None = None
        """The seed of the draws after the candidates' test, where the chains began with another."""
        self._taper_weights: Floats | None = None
        self._unknown: Floats | None = None
        """By block, the statistics' covariance given the observed ties, in a tapered model."""

    def approach(self, r: float) -> None:
        super().approach(r)
        self._mode = Mode.pooled(replace(self._design, origin=self.search.values))
        self._rough = self._settle(r, None)

    def roughly(self) -> Solution:
        return self._rough

    def _settled(self, precision: float, most_steps: float) -> Solution:
        if not self._walked:
            return self._settle(self.r, precision, most_steps=most_steps)
        if self.problem.several_modes:
            return self._settle(self.r, precision, _SHORT_MOVE, _DRAWS_OVER_MODES)
        return self._settle(
            self.r, precision, count=_FIRST_DRAWS * math.ceil(self.search.interval / self.search.sweep)
        )

    @property
    def group_effects(self) -> Floats:
        mode = self._mode
        return np.asarray(
            mode.design.coefficients(mode.position) - self.search.parameters.effective(self.search.values)
        )

    @property
    def place(self) -> tuple[Mode, Floats]:
        return self._mode, self.search.values

    @place.setter
    def place(self, place: tuple[Mode, Floats]) -> None:
        self._mode, self.search.values = place

    def vary_like(self, other: "GroupedMonteCarloFit") -> None:
        """Keep its choice of the coefficients that vary, so that the choice cannot change with a decay."""
        if len(chosen := other._mode.design.chosen) == len(self._design.chosen):
            self._design, self._screened = replace(self._design, chosen=chosen), True

    def widened(self, r: float | None) -> bool:
        if self._screened:
            return False
        before, self._interval = self._mode.design, self.search.interval
        self._test_candidates(self._first_draws(r, None, _TESTING_DRAWS))
        self._screened = True
        return self._mode.design is not before

    def make_independent(self) -> None:
        super().make_independent()
        self._mode = Mode.pooled(replace(self._design, origin=self.search.values))

    def look(self, r: float | None) -> Look:
        self._interval, self._walked, origin = self.search.interval, True, self._mode
        samples = self._first_draws(r, None, DRAWS)
        (target, expansion), drawn = self._newton_step(samples), samples[0].totals
        self._rough = self._solution_at(target, expansion, samples)
        observed = samples[1].totals.mean(axis=(1, 2)) if len(samples) > 1 else self.search.observed
        deviations = drawn.transpose(1, 2, 0, 3) - observed
        axes = Axes.of(deviations.sum(axis=2), self.start.parameters.basis, self.start.information)
        distances = origin.distances(target)

        def move(share: float) -> None:
            self._move(origin.toward(target, share))

        return Look(deviations, axes, math.sqrt(distances.max()), move, len(distances))

    def _settle(
        self,
        r: float | None,
        precision: float | None,
        longest: float = _LONGEST_MOVE,
        count: int = _FIRST_DRAWS,
        most_steps: float = math.inf,
    ) -> Solution:
        """Move and draw until the maximum is known to that precision, or with None until it is in reach."""
        self._interval = math.ceil(self.search.sweep / (1 if precision else 2))
        limit = self.search.steps + most_steps
        for _ in range(_MOST_MOVES):
            self.search.run.report(0, "fitting the groups")
            samples = self._first_draws(r, precision, count)
            if precision and not self._screened:
                samples = self._after_testing(samples, r, precision)
            origin = found = self._mode
            while precision and (maximum := self._maximum(samples, origin, found)):
                found, solution = maximum[0], self._solution_at(*maximum, samples)
                lacking = max(
                    shortfall(solution, solution.mc_error**2, precision), _mixing(solution, samples)
                )
                if lacking <= 1:
                    self._move(found)
                    self.search.prune()
                    return solution
                if self.search.steps > limit:
                    break
                self.search.run.report(1 / lacking, "sampling")
                samples = self._more(samples, lacking, precision)
            target, expansion = self._newton_step(samples)
            distances = origin.distances(target)
            shares = np.sqrt(longest / np.maximum(distances, longest))
            self._move(origin.toward(target, 1 if r else shares))
            if precision is None and distances.max() < _LONGEST_MOVE:
                return self._solution_at(target, expansion, samples)
            if self.search.steps > limit or (not r and distances.mean() > _ASTRAY * len(target.position[0])):
                break
            count = max(math.ceil(_GROWTH * count), samples[0].totals.shape[2])
        raise Unsettled(self._deviations(samples), not r and bool(distances.max() > _ASTRAY), False)

    def _after_testing(self, samples: list[_Draws], r: float | None, precision: float) -> list[_Draws]:
        """The draws to go on with. Those that test the candidates are no seed's, if `drawing` is given."""
        before, search = self._mode.design, self.search
        self._test_candidates(samples)
        if not (self._screened and self.drawing):
            return samples
        if self._mode.design is not before:
            raise Doubt
        search.prune()
        self.renew_chains(self.drawing, len(search.chains.samplers), search.chains.samplers[0].tracked)
        return self._first_draws(r, precision, samples[0].totals.shape[2])

    @property
    def has_candidates(self) -> bool:
        """Whether the draws will decide that some coefficients vary."""
        return self._design.sampled and not self._design.chosen.all()

    def _test_candidates(self, samples: list[_Draws]) -> None:
        """Test the candidates for varying, if these draws are near enough to the maximum to speak for it."""
        target = self._newton_step(samples)[0]
        if self._mode.distances(target).mean() < _LONGEST_MOVE:
            self._screened = True
            if wider := target.widened(self._score_variances(samples, self._mode)):
                self._mode = replace(self._mode, design=wider.design, weight=wider.weight)

    def _move(self, mode: Mode) -> None:
        self._mode = mode
        self.search.values = mode.design.origin + mode.design.basis @ mode.fitted.mean

    def _first_draws(self, r: float | None, precision: float | None, count: int) -> list[_Draws]:
        """Free draws at the present mode; and then draws of the unobserved ties, unless there is a taper.

        Those fix a taper's centre instead, as in a pooled fit.
        """
        search, coefficients = self.search, self._mode.design.coefficients(self._mode.position)
        search.prune()
        for chains in filter(None, [search.chains, search.conditional]):
            chains.set(coefficients=coefficients[0])
            chains.set_group_effects(coefficients - coefficients[0])
            chains.set_taper(None)
        if r and search.conditional:
            search.conditional.set_taper(self._guard(2 * r), search.observed)
            sweeps = max(count, math.ceil(_COMPLETIONS / max(precision or 1, _USUAL_PRECISION) ** 2))
            self._draws(search.conditional, count // _BURN_IN_PARTS)
            given = self._draws(search.conditional, sweeps).moments(self._mode)
            search.observed, self._unknown = given.scores, given.information if self.r else None
        self._taper_weights = self.taper(r) if r else None
        search.chains.set_taper(self._taper_weights, search.observed)
        for chains in self._drawing:
            self._draws(chains, count // _BURN_IN_PARTS)
        search.chains.tune()
        if precision:
            search.branch_for(count, self._interval)
        return [self._draws(chains, count) for chains in self._drawing]

    @property
    def _drawing(self) -> list[Chains]:
        conditional = self.search.conditional if self._taper_weights is None else None
        return [*filter(None, [self.search.chains, conditional])]

    def _draws(self, chains: Chains, count: int) -> _Draws:
        search, interval = self.search, self._interval
        if chains.conditional:
            interval = math.ceil(interval * min(1, chains.sweep / search.sweep))
        count = math.ceil(count / search.branches)
        search.steps += count * interval * len(chains.samplers)
        totals = chains.draw(count, interval, search.run)
        totals = totals.reshape(-1, search.branches * count, *totals.shape[2:]).transpose(2, 0, 1, 3)
        return _Draws(np.ascontiguousarray(totals), self._mode.coefficients)

    def _more(self, samples: list[_Draws], lacking: float, precision: float) -> list[_Draws]:
        """With further draws. Where they would take too much memory, every second one is dropped."""
        blocks, _, drawn, size = samples[0].totals.shape
        budget = _MOST_SWEEPS * self.search.sweep * max(1, _USUAL_PRECISION / precision) ** 2
        if drawn * self._interval > budget:
            raise Unsettled(self._deviations(samples), False, True)
        count = math.ceil(drawn * np.clip(_MARGIN * lacking - 1, *_RUN_LENGTHS))
        while drawn + count > np.clip(_MOST_CELLS // (blocks * size), *_KEPT_DRAWS):
            samples = [replace(each, totals=each.totals[:, :, 1::2]) for each in samples]
            drawn, count, self._interval = drawn // 2, math.ceil(count / 2), 2 * self._interval
        self.search.branch_for(count, self._interval)
        return [
            replace(each, totals=np.concatenate([each.totals, self._draws(chains, count).totals], axis=2))
            for each, chains in zip(samples, self._drawing, strict=True)
        ]

    def _expansion(self, samples: list[_Draws], mode: Mode) -> Expansion:
        self.search.run.check()
        free, *given = (each.moments(mode) for each in samples)
        if given:
            excess = free.plus(given[0], -1)
            return replace(excess, scores=-excess.scores)
        information = free.information
        if self._unknown is not None and self._taper_weights is not None:
            lost = self._following(information) @ self._unknown
            information = information - (lost + lost.swapaxes(1, 2)) / 2
        return replace(free, scores=self.search.observed - free.scores, information=information)

    def _following(self, covariances: Floats) -> Floats:
        """I - 2ΣT: how a block's score follows its statistics, given that the taper's centre follows too."""
        assert self._taper_weights is not None
        return np.asarray(np.eye(covariances.shape[1]) - 2 * covariances * self._taper_weights[:, None])

    def _score_variances(self, samples: list[_Draws], mode: Mode) -> Floats | None:
        """By block, in the design's coordinates. With no taper they are the information."""
        if self._taper_weights is None:
            return None
        covariances, basis = samples[0].moments(mode).information, mode.design.basis
        variances = variances_under_taper(covariances, self._taper_weights)
        if self._unknown is not None:
            following = self._following(covariances)
            variances -= following @ self._unknown @ following.swapaxes(1, 2)
        return positive(basis.T @ variances @ basis)

    def _newton_step(self, samples: list[_Draws]) -> tuple[Mode, Expansion]:
        mode, basis = self._mode, self._design.basis
        expansion, lift = self._expansion(samples, mode), np.linalg.pinv(basis)
        shares = self.problem.frame.block_sizes / self.problem.frame.nodes
        damping = _DAMPING * shares[:, None, None] * (lift.T @ lift)
        expansion = replace(expansion, information=expansion.information + damping)
        variances = self._score_variances(samples, mode)
        if variances is None:
            return replace(mode, weight=1.0).after(expansion), expansion
        information = basis.T @ expansion.information @ basis
        return mode.weighted_for(information, variances + basis.T @ damping @ basis).after(
            expansion
        ), expansion

    def _maximum(self, samples: list[_Draws], origin: Mode, start: Mode) -> tuple[Mode, Expansion] | None:
        def within_reach(mode: Mode) -> bool:
            distances = origin.distances(mode)
            return bool(distances.max() < _REACH and distances.mean() < _USUAL_REACH)

        start = start if self.r else replace(start, weight=1.0)
        return find_mode(lambda mode: self._expansion(samples, mode), start, _SETTLED, within_reach)

    def _deviations(self, samples: list[_Draws]) -> Floats:
        """Chains by draws by statistics: the totals, less the observed ones or their mean."""
        observed = samples[1].totals.mean(axis=(1, 2)) if len(samples) > 1 else self.search.observed
        return np.asarray(samples[0].totals.sum(axis=0) - observed.sum(axis=0))

    def _solution_at(self, mode: Mode, expansion: Expansion, samples: list[_Draws]) -> Solution:
        solution = solution_of(self.problem, mode, expansion, self._score_variances(samples, mode))
        # The draws were made a little way from the maximum in each group, which adds up over many.
        trace = self._deviations(samples)
        trace = trace - trace.mean(axis=(0, 1)) - (expansion.scores + mode.correction(expansion)).sum(axis=0)
        return replace(
            solution,
            mc_error=np.sqrt(sum(each.mc_variance(mode) for each in samples)),
            information=None if self.r else solution.information,
            trace=trace[:, :: 1 + trace.shape[1] // TRACE_LENGTH],
            centre=self.search.observed if self.r else None,
            correlation_time=correlation_time(trace, self._interval),
        )


def _mixing(solution: Solution, samples: list[_Draws]) -> float:
    """Above 1 while the chains disagree, or some statistic has hardly been explored."""
    statistics = samples[0].totals.sum(axis=0) @ solution.parameters.basis
    lacking = _LEAST_EFFECTIVE / max(float(effective_size(statistics).min()), 1)
    return lacking if np.all(r_hat(statistics) < _GREATEST_R_HAT) else max(lacking, _DISAGREEING)
