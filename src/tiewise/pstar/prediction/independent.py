"""Transitions in which dyads are independent, so that each is drawn from its own outcomes with no chain."""

from collections.abc import Mapping, Sequence

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.observed import Panel, stacked
from tiewise.pstar.logit.outcomes import can_join, variables
from tiewise.pstar.prediction.choices import Choices, InState
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.simulation.panels import earlier_bases
from tiewise.terms.count import Dependence

_COUPLES_PER_TIE = 50
"""With more couples than this for each tie or node, a chain is quicker, since it visits few of them."""
_MOST_COUPLES = 2_000_000
"""More would take too much memory."""


def can_list(distribution: Distribution) -> bool:
    """Whether `ListedTransitions` apply, and are the quicker way."""
    problem = distribution.problem
    if problem.dependence is Dependence.NETWORK or problem.constraints or distribution.taper:
        return False
    ties = len(problem.ties[problem.binding.modelled[0]]) + problem.frame.nodes
    return can_join(problem) and problem.space.couples <= min(_COUPLES_PER_TIE * ties, _MOST_COUPLES)


class ListedTransitions:
    """What `Transitions` does for a forecast of binary ties, from a list of every pair."""

    def __init__(self, distribution: Distribution, seed: np.random.SeedSequence) -> None:
        self._distribution, self._random = distribution, np.random.default_rng(seed.spawn(1)[0])
        problem = distribution.problem
        couples = stacked(map(problem.frame.block_couples, range(len(problem.frame.block_sizes))))
        self._choices = Choices(
            problem, couples[couples.source < couples.target], variables(problem, True)[0]
        )
        self._last: tuple[list[bytes], InState] | None = None

    def at_once(self, n: int) -> int:
        return 1

    def draw_each(
        self, earlier: Sequence[Mapping[int, Panel]], coefficients: Sequence[Floats]
    ) -> list[Panel]:
        return [self._draw(*job) for job in zip(earlier, coefficients, strict=True)]

    def _draw(self, earlier: Mapping[int, Panel], coefficients: Floats) -> Panel:
        problem, choices = self._distribution.problem, self._choices
        frame, bases = problem.frame, earlier_bases(problem, earlier)
        # The first step of a forecast most often sets out from the same wave each time.
        keys = [ties.keys.tobytes() for ties in bases.values()]
        if self._last is None or self._last[0] != keys:
            self._last = keys, choices.given(problem.tracking(bases), problem.ties)
        given = self._last[1]
        chances = given.probabilities(self._distribution.at(coefficients)).cumsum(axis=0)
        # Beyond the last of the other outcomes lies the state's own.
        outcome = 1 + np.sum(chances <= self._random.random(len(choices.pairs)), axis=0)
        drawn = {}
        for number, relation in enumerate(problem.binding.relations):
            ties = stacked(
                choices.couples[bit][given.present[bit] != outcome >> bit & 1]
                for bit, (base, _) in enumerate(choices.together)
                if base == number
            )
            for wave in frame.waves:
                before = earlier[wave][wave, relation]
                drawn[wave, relation] = stacked(
                    [frame.to_actors(wave, ties), before[~frame.holds(wave, before)]]
                )
        return drawn
