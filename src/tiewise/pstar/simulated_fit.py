"""The course of a fit by simulation: a first attempt and, only if that leaves doubt, the examination."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.decays import at_decays, with_estimated_decays
from tiewise.pstar.logit.centring import with_centring
from tiewise.pstar.mcmle.estimator import Doubt, MonteCarloFit
from tiewise.pstar.mcmle.start import Start, find_start
from tiewise.pstar.multilevel.monte_carlo import GroupedMonteCarloFit
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import DEFAULT_R, WIDTHS
from tiewise.running import OutOfTime, Run

if TYPE_CHECKING:
    from tiewise.pstar.mcmle.examination import Examination

VERDICT_STREAM = 0
"""Names the random numbers on which verdicts rest. They are no seed's, and any other number would do."""
_VERDICT_CHAINS = 2
_MANY_TIES = 10_000
"""Beyond this, it would take too long to examine every fit in which the groups turn out to differ."""
_DECAY_PRECISION = 0.05
"""In standard errors. The usual precision, whatever the user's, tells whether a decay must move again."""


def verdict_seeds() -> np.random.SeedSequence:
    return np.random.SeedSequence(VERDICT_STREAM, spawn_key=(2**31,))


@dataclass(frozen=True, eq=False)
class SimulatedFit:
    """The groups may differ if the problem keeps its sums by block."""

    problem: Problem
    settings: Settings
    varying: set[str] | None
    """The coefficients that differ between groups, beside the densities."""
    run: Run

    def solve(self, start: Floats, seeds: np.random.SeedSequence) -> tuple[Problem, Solution]:
        """The problem at the estimated decays, and its solution."""
        try:
            return self.first_attempt(start, seeds)
        except Doubt:
            pass
        except ConvergenceError as error:
            if isinstance(error.__cause__, OutOfTime):
                raise
        return self._examined(seeds)

    def _examined(self, seeds: np.random.SeedSequence) -> tuple[Problem, Solution]:
        """The seed has a part in the last draws alone, so it does not decide which decays are examined."""
        fits: list[MonteCarloFit] = []
        models: list[tuple[Problem, CoefficientMap, Floats]] = []

        def drawn(problem: Problem, parameters: CoefficientMap, _: Floats) -> Solution:
            self._start(problem, parameters, verdict_seeds())  # which asks for any centring again
            return fits[-1].finish(self.settings.precision, seeds, self.settings.chains)

        def examined(problem: Problem, parameters: CoefficientMap, _: Floats) -> Solution:
            examination = self._examination(problem, parameters)
            for earlier in fits[-1:]:
                if isinstance(earlier, GroupedMonteCarloFit) and isinstance(
                    examination.fit, GroupedMonteCarloFit
                ):
                    examination.fit.vary_like(earlier)
            examination.require_sound()
            fits.append(examination.fit)
            if self.problem.binding.decays:
                return fits[-1].finish(_DECAY_PRECISION, verdict_seeds(), _VERDICT_CHAINS)
            return fits[-1].finish(self.settings.precision, seeds, self.settings.chains)

        def solve(problem: Problem, parameters: CoefficientMap, start: Floats, _: bool) -> Solution:
            models.append((problem, parameters, start))
            return with_centring(examined, *models[-1])

        offsets, start = self.settings.offset_coef, self._near_decays()
        problem, solution = with_estimated_decays(self.problem, offsets, start, solve, True, close=True)
        return problem, with_centring(drawn, *models[-1]) if problem.binding.decays else solution

    def first_attempt(self, start: Floats, seeds: np.random.SeedSequence) -> tuple[Problem, Solution]:
        """It may raise Doubt."""
        # Which coefficients vary between groups is a verdict too.
        choosing = self.problem.by_block and self.problem.tie_count < _MANY_TIES
        first = verdict_seeds() if choosing else seeds

        def attempt(problem: Problem, parameters: CoefficientMap, start: Floats, rough: bool) -> Solution:
            own = self._start(problem, parameters, first)
            fit = self._estimator(problem, own.moved_to(start) or own, self.settings.chains, first)
            if choosing and isinstance(fit, GroupedMonteCarloFit):
                if problem.binding.decays and fit.has_candidates:
                    raise Doubt  # the seed would steer the decays at which they are tested
                fit.drawing = seeds
            return fit.solve(None if rough else self.settings.precision)

        return self._with_decays(attempt, start)

    def widest_taper(self) -> float:
        """The widest that holds. It is sought upward from the usual width, or downward if that fails."""
        return self._first_to_hold(math.inf, lambda examination: examination.widest())

    def narrow_taper(self) -> float:
        """A width under which the model fits, that is narrower than its own. No wider one is sought."""

        def fitted(examination: "Examination") -> float:
            r = examination.widest(or_wider=False)
            examination.fit.finish(self.settings.precision, verdict_seeds(), _VERDICT_CHAINS)
            return r

        return self._first_to_hold(self.settings.r or math.inf, fitted)

    def _first_to_hold(self, below: float, judge: Callable[["Examination"], float]) -> float:
        refusal = DegeneracyError(f"No taper narrower than {below:g} is tried.")
        for r in (width for width in WIDTHS[::-1] if width <= DEFAULT_R and width < below):
            tapered = replace(self, settings=replace(self.settings, taper=r))
            try:
                problem = at_decays(self.problem, tapered._near_decays())
                parameters = CoefficientMap.of(problem.binding, self.settings.offset_coef)
                examination = tapered._examination(problem, parameters)
                return judge(examination) if examination.fit.start.parameters.basis.size else r
            except DegeneracyError as error:
                refusal = error
        raise refusal

    def _near_decays(self) -> Floats:
        """A start with the decays that are estimated under a taper, where no trial value can run away."""
        start, columns = np.full(len(self.problem.binding.names), np.nan), list(self.problem.binding.decays)

        def nearly(problem: Problem, parameters: CoefficientMap, _: Floats, rough: bool) -> Solution:
            return self._examination(problem, parameters).nearly(rough)

        if columns:
            solution = self._with_decays(nearly, start)[1]
            start[columns] = solution.parameters.reported(solution.values)[0][columns]
        return start

    def _with_decays(self, linear: Callable[..., Solution], start: Floats) -> tuple[Problem, Solution]:
        """`linear` fits a model whose decays are fixed, as `with_estimated_decays` asks."""

        def solve(problem: Problem, parameters: CoefficientMap, start: Floats, rough: bool) -> Solution:
            return with_centring(partial(linear, rough=rough), problem, parameters, start)

        return with_estimated_decays(self.problem, self.settings.offset_coef, start, solve, True)

    def _start(self, problem: Problem, parameters: CoefficientMap, seeds: np.random.SeedSequence) -> Start:
        # A taper is on the statistics as they stand, so centring them would change the model.
        return find_start(problem, parameters, not self.settings.taper, seeds, self.run)

    def _estimator(
        self, problem: Problem, start: Start, chains: int, seeds: np.random.SeedSequence
    ) -> MonteCarloFit:
        options = start, self.settings.r, chains, seeds, self.run
        if problem.by_block and start.parameters.basis.size:
            return GroupedMonteCarloFit(problem, *options, self.varying)
        return MonteCarloFit(replace(problem, by_block=False) if problem.by_block else problem, *options)

    def _examination(self, problem: Problem, parameters: CoefficientMap) -> "Examination":
        # Imported here, since most fits do without.
        from tiewise.pstar.mcmle.examination import Examination

        seeds = verdict_seeds()
        return Examination(
            self._estimator(problem, self._start(problem, parameters, seeds), _VERDICT_CHAINS, seeds)
        )
