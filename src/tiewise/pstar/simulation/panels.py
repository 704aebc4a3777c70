"""Whole panels and futures, in which each wave is drawn given the drawn wave before it.

The model is a Markov chain in time: P(y₂, …, y_T | y₁) = ∏ P(y_t | y_{t-1}). Each factor is drawn by running
the sampler until it has forgotten its last draw, after the earlier waves have been exchanged under it.
"""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.model.observed import Panel, guessed_panel, stacked
from tiewise.model.protocol import Given
from tiewise.network import Network
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import RELAXATION, Distribution, burn_in
from tiewise.running import Run


class Transitions:
    """One chain that draws the modelled waves again and again, each time given other earlier waves.

    If `conditional`, it draws only the unobserved ties.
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
            time = time or burn_in(self._chains, run, wanted=25, to_come=100)
        except OverCeiling as runaway:
            raise self._distribution.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None
        # Unobserved couples are proposed uniformly, so finding an earlier tie among them takes their number.
        marks = [self._problem.space.hidden(base) for base in old.binding.modelled if conditional]
        self._steps = math.ceil(RELAXATION * max(time, self._chains.sweep, sum(map(len, marks))))

    def draw(self, earlier: Mapping[int, Panel], coefficients: Floats) -> Panel:
        """Each modelled wave, given the waves before it in its panel of `earlier`.

        The ties of actors who take no part in a transition stay as they are in that panel.
        """
        problem, (sampler,) = self._problem, self._chains.samplers
        binding, frame = problem.binding, problem.frame
        ties = problem.modelled_ties(sampler.tracked)
        for base, relation in zip(binding.modelled, binding.relations, strict=True):
            for lag in range(1, binding.depth + 1):
                ties[replace(base, lag=lag)] = stacked(
                    frame.to_nodes(wave, earlier[wave][wave - lag, relation]) for wave in frame.waves
                )
        self._chains.set(tracked=problem.tracking(ties))
        self._distribution.set_parameters(self._chains, coefficients)
        try:
            self._chains.draw(1, self._steps, self._run)
        except OverCeiling:
            raise self._distribution.runaway(sampler.tracked.totals.sum(axis=0)) from None
        places = product(frame.waves, binding.relations)
        return problem.as_actors(sampler.tracked, {place: earlier[place[0]][place] for place in places})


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
    under_way = deque((dict(data) for _ in waves), maxlen=len(waves))
    for done in range(1 - len(waves), n):
        run.report(max(done, 0) / n, "simulating")
        earlier = dict(zip(waves, under_way, strict=True))
        drawn = transitions.draw(earlier, distribution.coefficients)
        for wave, relation in drawn:
            earlier[wave][wave, relation] = drawn[wave, relation]
        if done >= 0:
            yield problem.network.with_ties({place: under_way[-1][place] for place in drawn})
        under_way.appendleft(dict(data))
