"""Whole panels and futures, in which each wave is drawn given the drawn wave before it.

The model is a Markov chain in time: P(y₂, …, y_T | y₁) = ∏ P(y_t | y_{t-1}). Each factor is drawn by running
the sampler until it has forgotten its last draw, after the earlier waves have been exchanged under it.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import product

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling, draw
from tiewise.engine.sampler import Sampler
from tiewise.engine.statistics import copy_tracked
from tiewise.model.observed import Panel, Ties, guessed_panel, stacked
from tiewise.model.protocol import Given
from tiewise.network import Network
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import LONG_WORK, RELAXATION, Distribution, burn_in, correlation_time
from tiewise.running import PIECES, Run

_FINER, _FINE_RECORDS = 8, 800
"""A second look at the correlation time has this many records for each, and lasts 100 of them."""
_PANELS_PER_WASTE = 10
"""A line of panels wastes some runs as it starts, and must yield this many panels for each."""


def earlier_bases(problem: Problem, earlier: Mapping[int, Panel]) -> Ties:
    """What each modelled wave is given of the waves before it in its panel."""
    binding, frame = problem.binding, problem.frame
    return {
        replace(base, lag=lag): stacked(
            frame.to_nodes(wave, earlier[wave][wave - lag, relation]) for wave in frame.waves
        )
        for base, relation in zip(binding.modelled, binding.relations, strict=True)
        for lag in range(1, binding.depth + 1)
    }


class Transitions:
    """Chains that draw the modelled waves again and again, each time given other earlier waves.

    If `conditional`, they draw only the unobserved ties.
    """

    def __init__(
        self, distribution: Distribution, seed: np.random.SeedSequence, run: Run, conditional: bool = False
    ) -> None:
        old = distribution.problem
        self._problem = old if old.held == "none" else Problem.of(old.binding, old.constraints, held="none")
        self._distribution, self._run = replace(distribution, problem=self._problem), run
        self._chains = self._distribution.chains(seed, 1, conditional)
        time = None if conditional else distribution.correlation_time
        try:
            if not time:
                time = burn_in(self._chains, run, wanted=25, to_come=100)
                if not conditional:
                    # The records of a burn-in lie too far apart to show a short correlation time.
                    interval = math.ceil(time / _FINER)
                    records = self._chains.draw(_FINE_RECORDS, interval, run).sum(axis=2)
                    time = min(time, correlation_time(records, interval))
        except OverCeiling as runaway:
            raise self._distribution.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None
        # Unobserved couples are proposed uniformly, so finding an earlier tie among them takes their number.
        marks = [self._problem.space.hidden(base) for base in old.binding.modelled if conditional]
        self._steps = math.ceil(RELAXATION * max(time, self._chains.sweep, sum(map(len, marks))))

    def at_once(self, n: int) -> int:
        """How many of `n` draws to make side by side."""
        return PIECES if n * self._steps >= LONG_WORK else 1

    def draw(self, earlier: Mapping[int, Panel], coefficients: Floats) -> Panel:
        """Each modelled wave, given the waves before it in its panel of `earlier`.

        The ties of actors who take no part in a transition stay as they are in that panel.
        """
        return self.draw_each([earlier], [coefficients])[0]

    def draw_each(
        self, earlier: Sequence[Mapping[int, Panel]], coefficients: Sequence[Floats]
    ) -> list[Panel]:
        """As `draw`, for each of several side by side, on threads."""
        if len(self._chains.samplers) < len(earlier):
            self._chains.fork(len(earlier))
        samplers, problem = self._chains.samplers[: len(earlier)], self._problem
        for job in zip(samplers, earlier, coefficients, strict=True):
            self._prepare(*job)
        try:
            draw(samplers, 1, self._steps, self._run)
        except OverCeiling as runaway:
            raise self._distribution.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None
        places = list(product(problem.frame.waves, problem.binding.relations))
        return [
            problem.as_actors(sampler.tracked, {place: own[place[0]][place] for place in places})
            for sampler, own in zip(samplers, earlier, strict=True)
        ]

    def _prepare(self, sampler: Sampler, earlier: Mapping[int, Panel], coefficients: Floats) -> None:
        problem, alone = self._problem, copy(self._chains)
        ties = problem.modelled_ties(sampler.tracked) | earlier_bases(problem, earlier)
        tracked, alone.samplers = problem.tracking(ties), [sampler]
        # A copy has empty memory around it, which a thread needs.
        sampler.tracked = copy_tracked(tracked) if len(self._chains.samplers) > 1 else tracked
        self._distribution.set_parameters(alone, coefficients)

    def panels(self, coefficients: Sequence[Floats]) -> Iterator[Network]:
        """A panel at each row of `coefficients`. Its waves share them, so each takes a run of its own."""
        problem, size = self._problem, self.at_once(len(coefficients))
        waves, relations = problem.frame.waves, problem.binding.relations
        data = guessed_panel(problem.network, relations)
        for done in range(0, len(coefficients), size):
            self._run.report(done / len(coefficients), "simulating")
            rows = coefficients[done : done + size]
            panels = [dict(data) for _ in rows]
            for wave in waves:
                each = self.draw_each([dict.fromkeys(waves, panel) for panel in panels], rows)
                for panel, drawn in zip(panels, each, strict=True):
                    panel |= {place: ties for place, ties in drawn.items() if place[0] == wave}
            for panel in panels:
                yield problem.network.with_ties({place: panel[place] for place in product(waves, relations)})


def drawn_networks(
    distribution: Distribution,
    n: int,
    given: Given,
    seed: np.random.SeedSequence,
    run: Run,
    spacing: float = 1,
) -> Iterator[Network]:
    """Copies of the data with the modelled waves drawn, each given the observed or the drawn one before."""
    binding = distribution.problem.binding
    if given == "simulated" and binding.depth and len(binding.frame.waves) > 1:
        if binding.reference:
            from tiewise.pstar.simulation.valued_waves import valued_panels

            return valued_panels(distribution, n, seed, run)
        return _panels(distribution, n, seed, run)
    return map(distribution.network, distribution.states(n, seed, run, spacing=spacing))


def _panels(distribution: Distribution, n: int, seed: np.random.SeedSequence, run: Run) -> Iterator[Network]:
    """A non-respondent's ties are drawn and carried on like any others, and hidden only at the end."""
    problem = distribution.problem
    waves, relations = problem.frame.waves, problem.binding.relations
    data, transitions = guessed_panel(problem.network, relations), Transitions(distribution, seed, run)
    # One run of the chain draws every wave, so each wave serves another panel, as on an assembly line.
    number = min(transitions.at_once(n), 1 + n // (_PANELS_PER_WASTE * (len(waves) - 1)))
    lines = [deque((dict(data) for _ in waves), maxlen=len(waves)) for _ in range(number)]
    for done in range((1 - len(waves)) * number, n, number):
        run.report(max(done, 0) / n, "simulating")
        del lines[n - done :]
        earlier = [dict(zip(waves, line, strict=True)) for line in lines]
        each = transitions.draw_each(earlier, [distribution.coefficients] * len(lines))
        for line, panels, drawn in zip(lines, earlier, each, strict=True):
            for wave, relation in drawn:
                panels[wave][wave, relation] = drawn[wave, relation]
            if done >= 0:
                yield problem.network.with_ties({place: line[-1][place] for place in drawn})
            line.appendleft(dict(data))
