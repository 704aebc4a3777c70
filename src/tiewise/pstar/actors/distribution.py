"""Drawing networks for the same actors, each network at another draw of their effects.

The estimated effects are shrunken toward 0, so networks drawn at them alone would have too few ties and
degrees that are too even. A *row* holds one draw: the coefficients, and then the actors' effects.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.engine.statistics import TrackedGraph
from tiewise.model.observed import Ties
from tiewise.network import Network
from tiewise.pstar.actors.effects import with_effects
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.simulation.draws import INDEPENDENT, Distribution
from tiewise.pstar.simulation.panels import Transitions
from tiewise.running import Run

_SETTLING = 8
"""The intervals of the fit between two draws, which leave under 1% of the effects before."""
_FORGETTING = 4
"""The correlation times after which a chain no longer remembers the data."""
_COMPLETING = 12
"""Steps for each unobserved couple. They are proposed uniformly, so each takes their number to be found."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ActorDistribution(Distribution):
    rows: Floats
    interval: int
    """The steps in which a degree loses about half of its correlation."""

    def _parts(self, row: Floats) -> tuple[Floats, Floats]:
        return row[: len(self.coefficients)], row[len(self.coefficients) :].reshape(-1, 2)

    def at(self, row: Floats) -> Distribution:
        coefficients, effects = self._parts(row)
        return Distribution(self.problem, coefficients, actor_effects=effects[None])

    def set_parameters(self, chains: Chains, row: Floats) -> None:
        coefficients, effects = self._parts(row)
        chains.set(coefficients=coefficients)
        if effects.size:
            chains.set_actor_effects(effects[None])

    def shuffled_rows(self, n: int, seed: np.random.SeedSequence) -> Iterator[Floats]:
        order = np.random.default_rng(seed.spawn(1)[0]).permutation(len(self.rows))
        return (self.rows[k] for k in islice(cycle(order), n))

    def given(self, row: Floats, ties: Ties | None = None) -> Distribution:
        """The plain ERGM at one draw, with the effects as a last statistic, and `ties` for the data's."""
        coefficients, effects = self._parts(row)
        problem = self.problem if ties is None else self.problem.with_ties(ties)
        return Distribution(with_effects(problem, effects), np.append(coefficients, 1))

    def with_states(
        self, n: int, seed: np.random.SeedSequence, run: Run, conditional: bool = False, spacing: float = 1
    ) -> Iterator[tuple[Floats, TrackedGraph]]:
        """Rows, each with a state drawn at it, which is valid until the next."""
        chains, time = self.chains(seed, 1, conditional), self.correlation_time or 0
        steps = max(INDEPENDENT * spacing * time, _SETTLING * self.interval)
        if conditional:
            time = len(self.problem.space.hidden(self.problem.binding.modelled[0]))
            steps = _COMPLETING * max(time, chains.sweep)
        try:
            chains.draw(1, math.ceil(_FORGETTING * max(time, steps)), run)
            for done, row in enumerate(self.shuffled_rows(n, seed)):
                run.report(done / n, "simulating")
                self.set_parameters(chains, row)
                chains.draw(1, math.ceil(steps), run)
                yield row, chains.samplers[0].tracked
        except OverCeiling as runaway:
            raise self.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None

    def states(
        self, n: int, seed: np.random.SeedSequence, run: Run, conditional: bool = False, spacing: float = 1
    ) -> Iterator[TrackedGraph]:
        return (tracked for _, tracked in self.with_states(n, seed, run, conditional, spacing))

    def panels(self, n: int, seed: np.random.SeedSequence, run: Run) -> Iterator[Network]:
        """Each wave follows the drawn one before it, and an actor keeps its effects through a panel."""
        return Transitions(self, seed, run).panels([*self.shuffled_rows(n, seed)])
