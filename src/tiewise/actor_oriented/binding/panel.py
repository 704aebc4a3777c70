"""A specification bound to every period of every group."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.actor_oriented.binding.periods import Transition
from tiewise.actor_oriented.binding.specification import Specification
from tiewise.actor_oriented.effects.registry import Effect, EffectContext
from tiewise.actor_oriented.variables import Group
from tiewise.arrays import Bools, Floats, Ints
from tiewise.formula import Formula, parse
from tiewise.network import Network

_LEVELS = ("density", "linear")
"""If groups had to share these, their different levels would pass for selection or influence. In a process
that goes only one way, their statistics say no more than the rates' do."""


@dataclass(frozen=True)
class Column:
    """A basic rate or an effect. Every period has the same columns."""

    name: str
    label: str
    process: int
    """0 for the ties, and then the behaviours in order."""
    is_rate: bool = False
    own: bool = False
    """Whether each group has its own coefficient."""
    held: bool = False
    """Whether it is held at 0, since its process goes only one way."""


@dataclass(frozen=True, eq=False)
class Panel:
    """A *parameter* is a log rate of one period, or an effect's coefficient in one group or in all.

    They run through the columns, and within a column through the periods or the groups.
    """

    network: Network
    specification: Specification
    periods: tuple[Transition, ...]
    """Group by group."""
    columns: tuple[Column, ...]

    @property
    def behaviours(self) -> tuple[str, ...]:
        return tuple(self.specification.behaviour)

    @cached_property
    def group_of(self) -> Ints:
        """By period."""
        return np.array([period.group.number for period in self.periods])

    @cached_property
    def slots(self) -> Ints:
        """Periods by columns: the parameter that each uses."""
        groups = np.unique(self.group_of, return_inverse=True)[1]
        within = [np.arange(len(groups)) if each.is_rate else groups * each.own for each in self.columns]
        firsts = np.cumsum([0, *(numbers.max() + 1 for numbers in within)])
        return np.asarray(np.column_stack(within) + firsts[:-1])

    @property
    def size(self) -> int:
        return int(self.slots.max()) + 1

    @cached_property
    def column_of(self) -> Ints:
        """By parameter."""
        found = np.zeros(self.size, np.int64)
        found[self.slots] = np.arange(len(self.columns))
        return found

    @cached_property
    def is_rate(self) -> Bools:
        """By parameter."""
        return np.array([each.is_rate for each in self.columns])[self.column_of]

    @cached_property
    def is_own(self) -> Bools:
        """By parameter: whether it is one group's own coefficient."""
        return np.array([each.own for each in self.columns])[self.column_of]

    @cached_property
    def row_of(self) -> Ints:
        """By parameter, its row in a table. The groups' own coefficients share one."""
        return np.asarray(np.cumsum(self.is_rate | (np.diff(self.column_of, prepend=-1) > 0)) - 1)

    @cached_property
    def rows(self) -> dict[str, str]:
        """The table's labels, by name."""
        rows = {}
        for column in self.columns:
            if not column.is_rate:
                rows[column.name] = column.label
                continue
            for period in self.periods:
                name, words = self.period_name(period)
                rows[f"{column.name}.{name}"] = f"{column.label}, {words}"
        return rows

    def period_name(self, period: Transition) -> tuple[str, str]:
        """For a coefficient's name, and in words."""
        first, last = self.network.wave_names[period.wave : period.wave + 2]
        if len(self.network.group_names) < 2:
            return f"{first}", f"wave {first} to {last}"
        group = self.network.group_names[period.group.number]
        return f"{group}.{first}", f"group {group}, wave {first} to {last}"

    def name_of(self, parameter: int) -> str:
        return list(self.rows)[int(self.row_of[parameter])]

    def vector(self, by_period: Floats) -> Floats:
        """Periods by columns, summed into parameters."""
        return np.asarray(np.bincount(self.slots.ravel(), by_period.ravel(), self.size), float)

    def matrix(self, by_period: Floats) -> Floats:
        """Periods by columns by columns, summed into parameters by parameters."""
        total = np.zeros((self.size, self.size))
        np.add.at(total, (self.slots[:, :, None], self.slots[:, None, :]), by_period)
        return total

    def extended(self, formula: str = "", behaviour: Mapping[str, str] | None = None) -> "Panel":
        """With further effects. To hold them at 0, fill the coefficients by the columns' names."""
        old, more = self.specification, behaviour or {}
        new = replace(
            old,
            formula=_joined(old.formula, formula),
            behaviour={name: _joined(text, more.get(name, "")) for name, text in old.behaviour.items()},
        )
        return bind(self.network, new)


def _joined(formula: str, more: str) -> str:
    """On a line of its own, in case the formula ends in a comment."""
    return f"{formula}\n+ {more}" if more else formula


def bound_effects(group: Group, wave: int, behaviour: str | None, formula: Formula) -> tuple[Effect, ...]:
    effects = EffectContext(group, wave, behaviour, formula.span).bind(formula)
    for name, uses in Counter(each.name for each in effects).items():
        if uses > 1:
            raise formula.span.error(f"The formula has {name} twice. Remove one.")
    return tuple(sorted(effects, key=lambda each: each.part != "rate"))


def _columns(period: Transition, groups_differ: bool) -> tuple[Column, ...]:
    columns = []
    for process, (name, effects) in enumerate(
        zip(("", *period.group.behaviours), period.effects, strict=True)
    ):
        prefix = f"{name}~" if name else ""
        columns.append(Column(f"{prefix}rate", f"Rate of change in {name or 'ties'}", process, is_rate=True))
        for each in effects:
            label = f"{name}: {each.label[0].lower()}{each.label[1:]}" if name else each.label
            held = each.name in _LEVELS and period.only[process] != 0
            own = each.name in _LEVELS and groups_differ and not held
            columns.append(Column(prefix + each.name, label, process, own=own, held=held))
    return tuple(columns)


def bind(network: Network, specification: Specification) -> Panel:
    specification.check(network)
    formulas = {None: parse(specification.formula)} | {
        name: parse(text) for name, text in specification.behaviour.items()
    }
    limits, numbers, periods = specification.limits(network), np.unique(network.group), []
    for number in numbers:
        group = Group(network, int(number), tuple(specification.behaviour), not specification.groups_differ)
        for wave in range(len(network.wave_names) - 1):
            effects = tuple(bound_effects(group, wave, name, formula) for name, formula in formulas.items())
            periods.append(Transition(group, wave, specification, effects, limits[wave + 1, group.members]))
    falls, rises = np.any([period.moves() for period in periods], axis=0).T
    periods = [replace(period, only=tuple((1 * rises - falls).tolist())) for period in periods]
    columns = _columns(periods[0], specification.groups_differ and len(numbers) > 1)
    return Panel(network, specification, tuple(periods), columns)
