"""The joint distribution of a few ties of each pair, given all the other ties of a state.

Outcome k toggles the variables in the bits of k, and its probability is proportional to exp(θ·δₖ), where δₖ
is what that does to the statistics. The δₖ take most of the time and do not depend on θ, so they are kept.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.statistics import TrackedGraph, outcome_changes
from tiewise.model.space import Variable
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.logit.outcomes import blocked_bits, outcome_probabilities
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.terms.layers import Base


class Choices:
    """Of the variables `together` of some pairs.

    With `observed_stay`, only the first and the unobserved ones change. `constraints` replace the model's.
    """

    def __init__(
        self,
        problem: Problem,
        pairs: Couples,
        together: list[Variable],
        observed_stay: bool = False,
        constraints: Constraints | None = None,
    ) -> None:
        self.problem, self.pairs, self.together = problem, pairs, together
        self._constraints = problem.constraints if constraints is None else constraints
        self._stay, unobserved = problem.space.masks(pairs, together)
        if observed_stay:
            self._stay |= ~(unobserved | 1)
        self.couples = [pairs.reversed() if reverse else pairs for _, reverse in together]
        """Each variable's."""
        self.toggles = np.arange(1, 1 << len(together)) >> np.arange(len(together))[:, None] & 1
        """Variables by outcomes other than the state's own."""

    def given(self, tracked: TrackedGraph, ties: Mapping[Base, Couples]) -> "InState":
        """`ties` are the modelled ones of that state."""
        own = [ties[base] for base in self.problem.binding.modelled]
        stay = self._stay | blocked_bits(self._constraints, own, self.pairs, self.together)
        present = [
            couples.among(own[base]) for couples, (base, _) in zip(self.couples, self.together, strict=True)
        ]
        changes = outcome_changes(tracked, self.pairs.source, self.pairs.target, self.together)
        barred = np.arange(1, 1 << len(self.together))[:, None] & stay != 0
        return InState(self, np.array(present), changes, barred, tracked.totals.copy())

    def given_data(self) -> "InState":
        """With the guesses at the unobserved ties."""
        return self.given(self.problem.unmarked.tracked, self.problem.ties)


@dataclass(frozen=True, eq=False)
class InState:
    choices: Choices
    present: Ints
    """Variables by pairs."""
    changes: Floats
    """Pairs by other outcomes by statistics."""
    barred: Ints
    """Other outcomes by pairs."""
    totals: Floats

    def probabilities(self, distribution: Distribution) -> Floats:
        """Other outcomes by pairs."""
        choices, changes, frame = self.choices, self.changes, self.choices.problem.frame
        log_odds = (changes.reshape(-1, changes.shape[2]) @ distribution.coefficients).reshape(
            changes.shape[:2]
        )
        if distribution.group_effects is not None:
            added = distribution.added_by_groups(frame.block[choices.pairs.source])
            log_odds += (changes @ added[..., None])[..., 0]
        if (taper := distribution.taper) is not None:
            blocks = frame.block[choices.pairs.source]
            away = (self.totals - taper.centre)[blocks, None]
            log_odds -= (taper.weights[blocks, None] * changes * (2 * away + changes)).sum(axis=2)
        if distribution.actor_effects is not None:
            gains = [
                distribution.gains(base, couples)
                for couples, (base, _) in zip(choices.couples, choices.together, strict=True)
            ]
            log_odds += (np.array(gains) * (1 - 2 * self.present)).T @ choices.toggles
        return outcome_probabilities(np.where(self.barred, -np.inf, log_odds.T.copy()))[0]

    def toggled(self, distribution: Distribution) -> Floats:
        """Variables by pairs: the probability of not being as in the state."""
        return np.asarray(self.choices.toggles.astype(float) @ self.probabilities(distribution))

    def tied(self, distribution: Distribution) -> Floats:
        """Variables by pairs: the probability of a tie."""
        toggled = self.toggled(distribution)
        return np.where(self.present, 1 - toggled, toggled)
