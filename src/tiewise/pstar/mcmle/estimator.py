"""Monte Carlo maximum likelihood (Geyer & Thompson 1992; Hunter & Handcock 2006).

With unobserved ties that are missing at random, the log-likelihood is log κ(θ | observed ties) - log κ(θ)
(Handcock & Gile 2010). So its score is E[g | observed] - E[g], and its information is Cov[g] less
Cov[g | observed]. *Free* chains estimate the plain moments, and *conditional* chains those given the
observed ties. With complete data the latter are the observed statistics and 0.

A fit starts from the pseudolikelihood, gets near the maximum under a taper, which no bad start can derail,
and then samples the model itself until the estimate is precise enough. That first attempt never refuses a
model. If anything casts doubt on it, even far less than would condemn it, the verdict is left to
`examination`, after which `finish` draws the estimate.

The constants were chosen by trial.
"""

import math
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.engine.statistics import TrackedGraph
from tiewise.errors import DegeneracyError
from tiewise.model.layout import regrouped
from tiewise.model.linalg import inverse
from tiewise.pstar.logit.centring import centred_columns
from tiewise.pstar.mcmle.failures import explained
from tiewise.pstar.mcmle.importance import Maximum
from tiewise.pstar.mcmle.search import Search, Unsettled
from tiewise.pstar.mcmle.stability import Push
from tiewise.pstar.mcmle.start import Start, independent_part
from tiewise.pstar.mcmle.stepping import BURN_IN, DRAWS, Axes, Look
from tiewise.pstar.mcmle.tapered import TaperedSearch
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.simulation.draws import Distribution, correlation_time
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import DEFAULT_R, taper_weights
from tiewise.running import Run
from tiewise.terms.count import Dependence

_SWEEPS, _WORK, _WORK_OF_A_STEP = 16_000, 30_000_000, 2
"""A budget is so many sweeps or, if more, this work. A step costs the last number, plus 1 a statistic."""
_USUAL_PRECISION, _LEAST_NEED = 0.05, 0.25
"""A first attempt has one budget at this precision. Its need grows with the square of the precision, from
this share on, and with the pull of a narrow taper, which slows the chains."""
_SLOW = 1 / 160
"""A correlation time of this share of the budget casts doubt. The examination bears over twice that."""
_INFLATED = 6.0
"""Statistics that nowhere vary this many times as much as independent ties would make them need no push."""
_LARGE = 20_000
"""In steps of a sweep. In so large a network, a push by a few standard errors changes nothing."""
_LEAVING_SWEEPS = 400
"""For all the escapes from an empty start. Where each takes 1,000 on average, which the examination mostly
bears, four fit in this once in a thousand tries."""
_ATTEMPTS = 4
"""At the last draws of a model that was found sound, whose chains may still be unlucky."""
TRACE_LENGTH = 1000
"""The most draws of each chain that a fit keeps, for plots."""


class Doubt(Exception):
    """The first attempt cannot vouch for the model."""


class MonteCarloFit:
    """`r` is the taper's width, or None for the model itself."""

    def __init__(
        self,
        problem: Problem,
        start: Start,
        r: float | None,
        chains: int,
        seed: np.random.SeedSequence,
        run: Run,
    ) -> None:
        self.problem, self.start, self.r, self.seed = problem, start, r, seed
        self.first_width = min(r or DEFAULT_R, DEFAULT_R)
        """A wider taper might not hold the chains at a bad start."""
        self.unit = np.arange(len(problem.totals)) if r else problem.unit_of_block
        observed = regrouped(problem.totals, self.unit)
        free, conditional = self._chains(seed, chains)
        self.search = Search(free, conditional, observed, start.parameters, start.values, run)
        size = len(problem.binding.names)
        self.budget = max(_SWEEPS * self.search.sweep, _WORK / (_WORK_OF_A_STEP + size))
        """In steps: the work after which chains that have not settled are taken to be in trouble."""
        self._spread: Floats | None = None
        """The statistics' covariance in the parameters' basis, in the last run of a walk."""

    def _chains(
        self, seed: np.random.SeedSequence, number: int, state: TrackedGraph | None = None
    ) -> tuple[Chains, Chains | None]:
        free = Chains(self.problem, seed, number, start=state)
        hidden = self.problem.space.has_hidden
        conditional = Chains(self.problem, seed, number, conditional=True) if hidden else None
        for each in filter(None, [free, conditional]):
            each.group_totals(self.unit)
        return free, conditional

    def renew_chains(self, seed: np.random.SeedSequence, number: int, state: TrackedGraph) -> None:
        self.search.chains, self.search.conditional = self._chains(seed, number, state)
        self.search.branches = 1
        if not self.r:
            self.search.chains.hold_near_data(degeneracy.ceiling(self.problem))

    def solve(self, precision: float | None) -> Solution:
        """The first attempt, which may raise Doubt. With no `precision`, stop at the rough maximum."""
        with explained(self.search, self.r):
            if not self.start.parameters.basis.size:
                return self.roughly()
            try:
                self.approach(self.first_width)
                if precision is None:
                    return self.roughly()
                if not self.r:
                    self.search.chains.hold_near_data(degeneracy.ceiling(self.problem))
                need = (
                    max(_LEAST_NEED, (_USUAL_PRECISION / precision) ** 2)
                    * (DEFAULT_R / self.first_width) ** 2
                )
                solution = self._settled(precision, need * self.budget)
                if not self.r:
                    self._screen(solution)
            except (OverCeiling, Unsettled, DegeneracyError):
                raise Doubt from None
            return solution

    def finish(self, precision: float, seed: np.random.SeedSequence, chains: int) -> Solution:
        """The estimate from new chains, once a walk has come near the maximum."""
        search, state = self.search, self.search.chains.samplers[0].tracked
        place, interval = self.place, search.interval

        def attempt() -> Solution:
            self.place, search.interval, search.count = place, interval, DRAWS
            self.renew_chains(seed, chains, state)
            return self._settled(precision, math.inf)

        with explained(search, self.r):
            for _ in range(_ATTEMPTS - 1):
                with suppress(OverCeiling, Unsettled):
                    return attempt()
            return attempt()

    def _screen(self, solution: Solution) -> None:
        """Raise Doubt at the milder signs of whatever the examination would refuse."""
        search, trace, time = self.search, solution.trace, solution.correlation_time
        assert trace is not None
        assert time is not None
        self.check_quickly(trace, wary=not self.problem.several_modes)
        if self.problem.several_modes:
            return
        axes = Axes.of(trace, search.parameters.basis, self.start.information)
        if axes.variances[-1] < _INFLATED:
            return
        if time > _SLOW * self.budget or (search.sweep < _LARGE and Push(search, axes, time).overshoots()):
            raise Doubt

    def check_quickly(self, deviations: Floats, wary: bool = False) -> None:
        search, steps = self.search, _LEAVING_SWEEPS * self.search.sweep if wary else self.search.steps
        degeneracy.check_one_mode(self.problem, deviations, search.parameters.estimated, wary)
        coefficients = search.parameters.effective(search.values)
        degeneracy.check_distant_starts(
            self.problem,
            coefficients,
            self.surprise,
            steps,
            self.seed,
            search.run,
            self.group_effects,
            wary=wary,
        )

    @property
    def surprise(self) -> float:
        """Minus the log-pseudolikelihood at the present values."""
        return -self.start.table.fit_at(self.search.parameters.effective(self.search.values))[0]

    @property
    def group_effects(self) -> Floats | None:
        return None

    @property
    def place(self) -> Any:
        """The present coefficients, in whatever form the fit keeps them."""
        return self.search.values

    @place.setter
    def place(self, place: Any) -> None:
        self.search.values = place

    def widened(self, r: float | None) -> bool:
        """Decide for good which coefficients differ between groups. Return whether they are now more."""
        return False

    def make_independent(self) -> None:
        """Go to the maximum of the model without dependence."""
        parameters, random = self.start.parameters, np.random.default_rng(self.seed)
        values = independent_part(self.problem, parameters, random, self.search.run)[2]
        self.search.values = parameters.projected(values)

    def taper(self, r: float) -> Floats:
        if self.r:
            return taper_weights(self.search.observed, self.start.parameters.estimated, r)
        return self._guard(r)

    def _guard(self, r: float) -> Floats:
        """A taper that is no part of the model. Unlike the usual one, it is free of the attributes' units."""
        observed, binding = self.search.observed, self.problem.binding
        own_scale = (binding.dependence == Dependence.NONE) | centred_columns(binding)
        # Sums of values are no counts, so their size says nothing of their variance.
        own_scale |= binding.reference is not None
        sizes = np.where(own_scale, self.start.variances / len(observed), observed)
        return taper_weights(sizes, self.start.parameters.estimated, r)

    def _guessed_covariance(self, r: float | None) -> Floats:
        """A guess at the statistics' covariance, in the parameters' basis."""
        basis = self.start.parameters.basis
        if r is None:
            return self.start.information
        pull = 2 * self.taper(r).mean(axis=0) / len(self.search.observed)
        # The penalty is on the statistics themselves, of which the basis takes combinations.
        lift = np.linalg.pinv(basis).T
        return inverse(inverse(self.start.information) + lift.T * pull @ lift)

    def approach(self, r: float) -> None:
        """Come roughly to the maximum under a taper of this width."""
        self.search.approach(self.taper(r), self._guessed_covariance(r))
        if self.problem.binding.reference and not self.r:
            from tiewise.pstar.mcmle.unbounded import require_normalisable

            # Chains can stay near the data for a long time in a model that does not exist.
            parameters = self.start.parameters
            rough = Distribution(self.problem, parameters.effective(self.search.values))
            covariance = parameters.basis @ inverse(self.start.information) @ parameters.basis.T
            require_normalisable(rough, "near its estimates", covariance)

    def roughly(self) -> Solution:
        """The present values, as if they were the maximum."""
        return self._solution(self.search.look())

    def hold(self, r: float | None) -> None:
        """Put the chains under the taper of this width, or under none."""
        search = self.search
        search.chains.set_taper(self.taper(r) if r else None, search.observed)
        if search.conditional:
            search.conditional.set_taper(self._guard(2 * r) if r else None, search.observed)

    def look(self, r: float | None) -> Look:
        """One run of a walk. Under a taper its target is the centre, for the reason that `tapered` gives."""
        search, basis, values = self.search, self.start.parameters.basis, self.search.values
        self.hold(r)
        deviations = self._run(search.chains) - search.observed
        if search.conditional and not r:
            deviations += search.observed - self._run(search.conditional).mean(axis=(0, 1))
        axes = Axes.of(deviations.sum(axis=2), basis, self.start.information)
        step, distance = axes.newton()
        inverted = np.linalg.pinv(axes.loadings) @ basis
        self._spread = inverted.T * axes.variances @ inverted

        def move(share: float) -> None:
            search.values = values + share * step

        return Look(deviations, axes, distance, move)

    def _run(self, chains: Chains) -> Floats:
        search = self.search
        interval = math.ceil(
            search.interval * min(1, chains.sweep / search.sweep if chains.conditional else 1)
        )
        search.steps += (BURN_IN + DRAWS) * interval * len(chains.samplers)
        chains.set(coefficients=search.parameters.effective(search.values))
        return chains.draw(BURN_IN + DRAWS, interval, search.run)[:, BURN_IN:]

    def _settled(self, precision: float, most_steps: float) -> Solution:
        guessed = self._guessed_covariance(self.r) if self._spread is None else self._spread
        # A tapered fit's standard errors may take a budget of their own.
        most_steps += self.budget if self.r and self.start.surrounded else 0
        settle = partial(
            self.search.settle, guessed=guessed, most_steps=most_steps, patient=self._spread is not None
        )
        if self.r:
            weights = partial(self.taper, self.r), partial(self._guard, 2 * self.r)
            tapered = TaperedSearch(self.search, *weights, self.budget)
            return self._solution(tapered.settle(precision, settle))
        self.hold(None)
        return self._solution(settle(precision))

    def _solution(self, found: Maximum) -> Solution:
        basis = self.start.parameters.basis
        (expected, spread), (observed, unknown) = (
            draws.moments(draws.totals) for draws in (found.free, found.given)
        )
        residuals, trace = observed - expected, _deviations(found)
        steps = correlation_time(found.free.centred, self.search.interval) if basis.size else None
        return Solution(
            self.start.parameters,
            self.search.values,
            found.covariance,
            np.sqrt(found.mc_variance),
            regrouped(residuals, self.problem.wave_of_block) if self.r else residuals,
            None if self.r else basis.T @ (spread - unknown) @ basis,
            trace=trace[:, :: 1 + trace.shape[1] // TRACE_LENGTH],
            centre=self.search.observed if self.r else None,
            correlation_time=steps,
        )


def _deviations(found: Maximum) -> Floats:
    return found.free.summed - found.given.moments()[0]
