"""A dyadic regression as plain arrays.

The parameters are the coefficients, then the effects of groups and actors, group by group. They
reach the dyads through *levels*: an actor as sender or as receiver in one wave, or a class of couples
with equal predictors. So the costly exponentials are taken once per level, not per dyad.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Array, Floats, Ints
from tiewise.compiling import compiled
from tiewise.dyadic.likelihood.dyad_outcomes import (
    NO_TIE,
    TIE,
    all_one_way,
    rough_log_odds,
    scored,
    states_of,
)
from tiewise.model.actors.variances import KINDS

FIRST_SENDER, FIRST_RECEIVER, FIRST_DENSITY = range(3)
SECOND_SENDER, SECOND_RECEIVER, SECOND_DENSITY, RECIPROCITY = range(3, 7)
"""The rows of `Design.levels`: three for a dyad's first tie, three for its second, and one for both."""
LEVEL_ROWS = 7

FIRST_MU, SECOND_MU, RHO = range(3)
"""A dyad's three linear predictors."""
_PREDICTOR_OF = (FIRST_MU, FIRST_MU, FIRST_MU, SECOND_MU, SECOND_MU, SECOND_MU, RHO)
"""The one that each row of levels adds to."""

_PIECE = 2000
"""See `Design.pieces`."""
LARGEST_PREDICTOR = 100.0
"""Beyond this a cell is 0 or 1 to any precision, and products of odds could overflow."""


@compiled
def _sum_levels(levels: Array, values: Floats, predictors: Floats) -> None:
    for d in range(levels.shape[1]):
        first = values[levels[FIRST_SENDER, d]] + values[levels[FIRST_RECEIVER, d]]
        first += values[levels[FIRST_DENSITY, d]]
        second = values[levels[SECOND_SENDER, d]] + values[levels[SECOND_RECEIVER, d]]
        second += values[levels[SECOND_DENSITY, d]]
        for k, value in enumerate((first, second, values[levels[RECIPROCITY, d]])):
            predictors[k, d] = min(max(value, -LARGEST_PREDICTOR), LARGEST_PREDICTOR)


@compiled
def credit_levels(levels: Array, start: int, count: int, scores: Floats, by_level: Floats) -> None:
    """Add the scores of `count` dyads from `start` on to their levels."""
    for k in range(count):
        d = np.uint64(start + k)
        first, second = scores[FIRST_MU, k], scores[SECOND_MU, k]
        by_level[levels[FIRST_SENDER, d]] += first
        by_level[levels[FIRST_RECEIVER, d]] += first
        by_level[levels[FIRST_DENSITY, d]] += first
        by_level[levels[SECOND_SENDER, d]] += second
        by_level[levels[SECOND_RECEIVER, d]] += second
        by_level[levels[SECOND_DENSITY, d]] += second
        by_level[levels[RECIPROCITY, d]] += scores[RHO, k]


class Meeting(NamedTuple):
    """Two of the seven levels that both carry effects."""

    predictors: tuple[int, int]
    entries: Ints
    """By dyad, where the two effects meet in the information's blocks."""
    distinct: bool
    times: int
    """2 where distinct levels carry the same effect, a group's, and so meet on the diagonal twice."""


@dataclass(frozen=True, eq=False)
class Design:
    marginal: bool
    """The j family, not the p family."""
    levels: Array
    """Seven rows by dyads: sender, receiver and density of each tie, then reciprocity."""
    outcomes: Array
    fixed: Floats
    """Levels by coefficients: the standardised predictors."""
    effect: Ints
    """Each level's position among the effects, or -1."""
    kind: Ints
    """Each effect's kind."""
    starts: Ints
    """Where each group's effects begin, and where the last end."""

    @property
    def coefficients(self) -> int:
        return int(self.fixed.shape[1])

    @property
    def size(self) -> int:
        return self.coefficients + len(self.kind)

    @cached_property
    def groups(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.starts.tolist()) if end > start]

    @cached_property
    def counts(self) -> Ints:
        """How many effects there are of each kind."""
        return np.bincount(self.kind, minlength=len(KINDS))

    @cached_property
    def address(self) -> Ints:
        """With the groups' square blocks laid end to end, entry (e, f), f >= e, is at `address[e] + f`."""
        sizes = np.diff(self.starts)
        widths = np.repeat(sizes, sizes)
        return np.asarray(np.cumsum(widths) - widths - np.repeat(self.starts[:-1], sizes))

    @cached_property
    def meetings(self) -> list[Meeting]:
        used = self.levels[:SECOND_SENDER] if all_one_way(self.outcomes) else self.levels
        effects = {k: self.effect[row] for k, row in enumerate(used) if self.effect[row[0]] >= 0}
        return [
            Meeting(
                (_PREDICTOR_OF[k], _PREDICTOR_OF[m]),
                (self.address[np.minimum(e, f)] + np.maximum(e, f)).astype(np.int32),
                k != m,
                2 if k != m and e[0] == f[0] else 1,
            )
            for (k, e), (m, f) in combinations_with_replacement(effects.items(), 2)
        ]

    def start(self, coefficients: Floats) -> Floats:
        """Parameters with no effects. If the coefficients are all 0, density starts at the data's."""
        parameters = np.append(coefficients, np.zeros(len(self.kind)))
        if not coefficients.any():
            parameters[0] = rough_log_odds(self.outcomes)
        return parameters

    def without_effects(self) -> "Design":
        return replace(self, effect=np.full_like(self.effect, -1), kind=self.kind[:0], starts=self.starts[:1])

    def within(self, dyads: slice | Ints) -> "Design":
        """For some of the dyads, with only their levels."""
        used, levels = np.unique(self.levels[:, dyads], return_inverse=True)
        fixed, effect = self.fixed[used], self.effect[used]
        return replace(
            self,
            levels=np.ascontiguousarray(levels, np.uint32),
            outcomes=self.outcomes[dyads],
            fixed=fixed,
            effect=effect,
        )

    @cached_property
    def _with_effect(self) -> Ints:
        return np.flatnonzero(self.effect >= 0)

    def odds(self, parameters: Floats) -> Floats:
        """The exponentials of the three linear predictors, by dyads."""
        values = self.fixed @ parameters[: self.coefficients]
        values[self._with_effect] += parameters[self.coefficients + self.effect[self._with_effect]]
        predictors = np.empty((3, len(self.outcomes)))
        _sum_levels(self.levels, values, predictors)
        return np.exp(predictors, out=predictors)

    def by_effect(self, by_level: Floats) -> Floats:
        """The sums of the rows that belong to each effect."""
        sums = np.zeros((len(self.kind), *by_level.shape[1:]))
        np.add.at(sums, self.effect[self._with_effect], by_level[self._with_effect])
        return sums

    def gradient(self, scores: Floats) -> Floats:
        """Derivatives by the parameters, from those by each dyad's linear predictors."""
        by_level = np.zeros(len(self.effect))
        credit_levels(self.levels, 0, len(self.outcomes), np.ascontiguousarray(scores), by_level)
        return np.concatenate([by_level @ self.fixed, self.by_effect(by_level)])

    def tie_counts(self) -> list[Floats]:
        """By effect, its observed ties and its observed non-ties."""
        states = states_of(self.outcomes)
        for_rho = np.zeros(len(self.outcomes))
        counts = (self.gradient(np.vstack([states == state, for_rho])) for state in (TIE, NO_TIE))
        return [by_parameter[self.coefficients :] for by_parameter in counts]

    def log_likelihood(self, odds: Floats) -> tuple[float, Floats]:
        """Given the effects, with its gradient."""
        scores, cells = scored(self.marginal, odds, self.outcomes)
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.log(cells, out=cells).sum()), self.gradient(scores)

    def pieces(self) -> list[slice]:
        """Runs of dyads short enough for repeated passes to stay in the processor's cache."""
        return [slice(start, start + _PIECE) for start in range(0, len(self.outcomes), _PIECE)]
