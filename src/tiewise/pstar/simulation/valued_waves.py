"""Panels and futures of values, in which each wave is drawn given the drawn wave before it.

Terms keep the earlier values in their own tables, so the formula is bound again for each wave of each panel.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.model.valued.ties import ValuedCouples, guessed_values, values_at, with_values
from tiewise.network import Network, TieTable
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import RELAXATION, Distribution, burn_in
from tiewise.running import Run
from tiewise.terms.nodes import Nodes


def filled_in(network: Network, distribution: Distribution) -> Network:
    """With a guess at each unobserved value, and nothing left unobserved."""
    reference = distribution.problem.binding.reference
    assert reference is not None
    waves = {
        wave: ValuedCouples.joined([values_at(network, wave), guessed_values(network, wave, reference)])
        for wave in range(len(network.wave_names))
    }
    # The fit allowed a blank covariate only where the value was unobserved, and took it for 0.
    known = {name: replace(own, value=np.nan_to_num(own.value)) for name, own in network.covariates.items()}
    return with_values(replace(network, missing=TieTable.joined([]), covariates=known), waves)


class Waves:
    """Draws one wave at a time from a fit's distribution, for any data with nothing unobserved before it."""

    def __init__(self, fitted: Distribution, seed: np.random.SeedSequence, run: Run) -> None:
        self._fitted, self._seed, self._run = fitted, seed, run
        chains = fitted.chains(seed, 1)
        try:
            time = fitted.correlation_time or burn_in(chains, run, wanted=25, to_come=100)
        except OverCeiling as runaway:
            raise fitted.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None
        self._sweeps = RELAXATION * max(time / chains.sweep, 1)

    def draw(self, network: Network, wave: int, drawn: Floats, conditional: bool = False) -> ValuedCouples:
        """At coefficients as `Distribution.at` takes them. If `conditional`, only the unobserved values."""
        fitted, whole = self._fitted.at(drawn), self._fitted.problem
        binding = whole.binding.rebound(Nodes.of(network, (wave,), whole.binding.depth))
        problem = Problem.of(binding, whole.constraints, held="none")
        # ByWave has only this wave's statistics here.
        columns = [whole.binding.names.index(name) for name in binding.names]
        effects, taper = fitted.group_effects, fitted.taper
        if taper is not None:
            own = np.ix_(whole.frame.wave[whole.frame.block_first] == wave, columns)
            taper = replace(taper, weights=taper.weights[own], centre=taper.centre[own])
        effects = None if effects is None else effects[:, columns]
        one = Distribution(problem, fitted.coefficients[columns], taper, group_effects=effects)
        chains = one.chains(self._seed, 1, conditional)
        hidden = len(problem.space.hidden(binding.modelled[0]))
        try:
            for _ in range(2):
                chains.draw(1, math.ceil(self._sweeps * max(chains.sweep, hidden) / 2), self._run)
                chains.tune()
        except OverCeiling as runaway:
            raise one.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None
        return problem.values_as_actors(chains.samplers[0].tracked)[wave]


def valued_panels(fitted: Distribution, n: int, seed: np.random.SeedSequence, run: Run) -> Iterator[Network]:
    """A non-respondent's values are drawn and carried on like any others, and hidden only at the end."""
    data, waves = fitted.problem.network, Waves(fitted, seed, run)
    complete = filled_in(data, fitted)
    for done in range(n):
        run.report(done / n, "simulating")
        network, drawn = complete, {}
        for wave in fitted.problem.frame.waves:
            drawn[wave] = waves.draw(network, wave, fitted.coefficients)
            network = with_values(network, {wave: drawn[wave]})
        yield with_values(data, drawn)
