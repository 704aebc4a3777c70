"""One group from one wave to the next: where its simulation starts, and which pairs its statistics count.

A period starts from its first wave. An unobserved tie takes its latest observed state, or else none, and then
changes freely. Structural zeros and ones cannot change. A pair that is unobserved or structural at either
end, or has an absent actor, is left out of the statistics.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.actor_oriented.binding.specification import NO_LIMIT, Specification
from tiewise.actor_oriented.effects.registry import PATHS, Effect
from tiewise.actor_oriented.process.choice import Far, pairs_of
from tiewise.actor_oriented.process.state import PROBES, Period, Start, graph_of, start_of
from tiewise.actor_oriented.variables import Group
from tiewise.arrays import Array, Bools, Floats, Ints
from tiewise.network import Couples

MOST_WEIGHED = 200
"""In larger groups it is quicker to sample the distant alters than to weigh them all."""


def among(couples: Couples, actors: Bools) -> Couples:
    return couples[actors[couples.source] & actors[couples.target]]


def _by_node(values: Array) -> Array:
    """With zeros for the probes."""
    return np.concatenate([values, np.zeros((*values.shape[:-1], PROBES), values.dtype)], axis=-1)


@dataclass(frozen=True, eq=False)
class Transition:
    """The data of a period, and its effects. Actors are numbered within the group."""

    group: Group
    wave: int
    """The first."""
    specification: Specification
    effects: tuple[tuple[Effect, ...], ...]
    """By process, with the rate effects first."""
    limit: Ints
    only: tuple[int, ...] = ()
    """By process: 1 if it can only rise, -1 if it can only fall, and else 0."""

    @property
    def actors(self) -> int:
        return len(self.group.members)

    @cached_property
    def present(self) -> Bools:
        """At the first wave and at the last."""
        return np.asarray(~self.group.network.absent[self.wave : self.wave + 2, self.group.members])

    @property
    def counted(self) -> Bools:
        """The actors whose pairs count. One who joins midway is known to have started with no ties."""
        return np.asarray(
            self.present[1] if self.specification.turnover == "midway" else self.present.all(axis=0)
        )

    def ties(self, wave: int) -> Couples:
        return self.group.own(self.group.network.tie_couples(wave))

    def unobserved_at(self, wave: int) -> Couples:
        return self.group.own(self.group.network.unobserved_couples(wave))

    @cached_property
    def unobserved(self) -> Couples:
        return self.unobserved_at(self.wave) | self.unobserved_at(self.wave + 1)

    @cached_property
    def structural(self) -> list[Couples]:
        return [self.group.own(self.group.network.structural_couples(self.wave + end)) for end in (0, 1)]

    @cached_property
    def frozen(self) -> Couples:
        first, last = self.structural
        return first | (last - among(last, self.present[0]))

    @cached_property
    def excluded(self) -> Couples:
        return among(self.unobserved | self.structural[0] | self.structural[1], self.counted)

    def counted_of(self, couples: Couples) -> Couples:
        return among(couples, self.counted) - self.excluded

    @cached_property
    def first_ties(self) -> Couples:
        carried = Couples.none()
        for wave in range(self.wave + 1):
            carried = self.ties(wave) | (carried & self.unobserved_at(wave))
        return carried

    @property
    def pairs(self) -> int:
        """How many count in the statistics."""
        size = int(self.counted.sum())
        return size * (size - 1) // (1 if self.group.network.directed else 2) - len(self.excluded)

    def moves(self) -> Bools:
        """By process: whether anything was seen to fall, and to rise."""
        first, last = (self.counted_of(self.ties(self.wave + end)) for end in (0, 1))
        found = [(len(first - last) > 0, len(last - first) > 0)]
        for name in self.group.behaviours:
            before, after = self.group.variable(name).values[self.wave : self.wave + 2]
            found.append(((after < before).any(), (after > before).any()))
        return np.array(found)

    def values_at(self, wave: int) -> Floats:
        """Variables by actors, not centred, with no blanks."""
        rows = [variable.filled(wave) for variable in self.group.variables.values()]
        return np.reshape(rows, (len(rows), self.actors))

    def start_from(self, ties: Couples, values: Floats) -> Start:
        """Any state to start from. `values` are as `values_at` gives them."""
        rows = [
            variable.centred(np.append(row, [variable.lowest, variable.highest, variable.mean]))
            for variable, row in zip(self.group.variables.values(), values, strict=True)
        ]
        return start_of(ties, rows)

    @cached_property
    def start(self) -> Start:
        return self.start_from(self.first_ties, self.values_at(self.wave))

    @cached_property
    def compiled(self) -> Period:
        group, directed, nodes = self.group, self.group.network.directed, self.actors + PROBES
        variables = list(group.variables.values())
        behaviours = variables[: len(group.behaviours)]
        first = self.ties(self.wave)
        fixed = [group.own(group.network.fixed_couples(self.wave + end)) for end in (0, 1)]
        forced = among(fixed[0] | (fixed[1] - self.structural[0]), self.counted)
        seen = [~np.isnan(each.values[self.wave] + each.values[self.wave + 1]) for each in behaviours]
        period = Period(
            actors=self.actors,
            variables=len(variables),
            present=_by_node(self.present[0]),
            present_later=_by_node(self.present[1]),
            turnover=self.specification.turnover == "midway" and (self.present[0] != self.present[1]).any(),
            frozen=pairs_of(self.frozen, nodes, directed),
            limit=_by_node(self.limit),
            limited=(self.limit < NO_LIMIT).any(),
            confirmation=self.specification.pairing == "confirmation",
            only=self.only or [0] * len(self.effects),
            lowest=[each.lowest - each.mean for each in behaviours],
            highest=[each.highest - each.mean for each in behaviours],
            counted=_by_node(self.counted),
            excluded=pairs_of(self.excluded, nodes, directed),
            unobserved=pairs_of(self.unobserved, nodes, directed),
            forced=pairs_of(forced, nodes, directed),
            compared=graph_of(self.counted_of(first) | forced, nodes, directed),
            earlier=graph_of(first - self.unobserved, nodes, directed),
            observed_first=graph_of(first, nodes, directed),
            first_values=[_by_node(each.centred(each.values[self.wave])) for each in variables],
            measured=[_by_node(each) for each in seen],
        )
        self._set_columns(period)
        self._set_nearness(period)
        return period

    def _set_columns(self, period: Period) -> None:
        columns = [each for process in self.effects for each in (None, *process)]
        period.processes, period.columns = len(self.effects), len(columns)
        period.rate_column = np.cumsum([0, *(1 + len(process) for process in self.effects)])
        rate_effects = [sum(each.part == "rate" for each in process) for process in self.effects]
        period.effect_column = period.rate_column[:-1] + 1 + rate_effects
        kept: list[object] = []
        fields: dict[str, Callable[[Effect], float]] = {
            "kernel": lambda each: each.kernel.address(),
            "statistic": lambda each: (each.statistic or each.kernel).address(),
            "settings": lambda each: each.settings(self.actors, self.group.network.directed, kept).address,
            "acts": lambda each: each.acts,
            "far": lambda each: each.far,
            "of_actor": lambda each: each.of_actor,
            "divisor": lambda each: each.divisor,
        }
        for name, field in fields.items():
            setattr(period, name, [field(each) if each else 0 for each in columns])
        period.keep_alive(kept)

    def _set_nearness(self, period: Period) -> None:
        directed = self.group.network.directed
        effects = [each for each in self.effects[0] if each.part == "ties"]
        period.sparse = self.actors > MOST_WEIGHED and all(each.far != Far.UNKNOWN for each in effects)
        period.paths = sum({1 << PATHS.index(path) * directed for each in effects for path in each.paths})
        near = Couples.none()
        for each in effects:
            for factor in each.factors or [each]:
                near |= factor.pairs or Couples.none()
        period.near = pairs_of(near, self.actors + PROBES, directed)
