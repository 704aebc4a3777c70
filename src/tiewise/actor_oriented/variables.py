"""Behaviours and covariates, centred as RSiena centres them.

A covariate has its observed mean subtracted, over all groups, and over all waves but the last. A behaviour
has the average of its group's wave means subtracted, all waves included. The similarity of two actors is
1 - |v_i - v_j| / range, less its mean over the group's pairs at all waves but the last.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.errors import DataError, listing
from tiewise.network import Attribute, Couples, Network
from tiewise.network.conditions import computed

MOST_LEVELS = 101
"""Of a behaviour: enough for percentages. It moves a step at a time, so more would need huge rates."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A behaviour or covariate in one group."""

    row: int
    """Its place among the values that kernels see."""
    name: str
    words: str
    values: Floats
    """Waves by actors, not centred, NaN where not observed."""
    mean: float
    lowest: float
    highest: float
    is_behaviour: bool = False
    categories: int = 0
    """How many texts it has, if it is not numeric."""
    own_range: bool = False
    """Whether the mean similarity is scaled by the group's own range, as in RSiena."""

    @property
    def spread(self) -> float:
        return self.highest - self.lowest or 1.0

    @cached_property
    def mean_similarity(self) -> float:
        distance = pairs = 0.0
        for wave in self.values[:-1]:
            ordered = np.sort(wave[~np.isnan(wave)])
            distance += ordered @ (2 * np.arange(len(ordered)) - len(ordered) + 1)
            pairs += len(ordered) * (len(ordered) - 1) / 2
        spread = self.spread
        if self.own_range and distance:
            spread = float(np.nanmax(self.values[:-1]) - np.nanmin(self.values[:-1]))
        return float(1 - distance / max(pairs, 1) / spread)

    def centred(self, values: Floats) -> Floats:
        """Counted from the lowest value, as ministeps count, so that equal values stay equal."""
        return (self.lowest - self.mean) + (values - self.lowest)

    def filled(self, wave: int) -> Floats:
        """With no blanks. A behaviour takes its latest value, else its next, else the wave's commonest."""
        values = self.values[wave]
        if not np.isnan(values).any():
            return np.asarray(values)
        if not self.is_behaviour:
            return np.where(np.isnan(values), self.mean, values)
        seen = values[~np.isnan(values)]
        levels, counts = np.unique(seen if len(seen) else [self.lowest], return_counts=True)
        carried = pd.DataFrame(self.values).ffill().bfill().to_numpy()[wave]
        return np.asarray(np.where(np.isnan(carried), levels[counts.argmax()], carried))


@dataclass(frozen=True, eq=False)
class Group:
    """One group's data, with its actors numbered from 0."""

    network: Network
    number: int
    behaviours: tuple[str, ...]
    own_ranges: bool
    """Whether a behaviour's range is that seen in this group, as in RSiena, or that seen in any."""
    variables: dict[str, Variable] = field(default_factory=dict)
    """The behaviours, and the covariates that effects have asked for."""
    expressions: dict[str, str] = field(default_factory=dict)
    """Those of the covariates that a formula computes, by name."""

    def __post_init__(self) -> None:
        for name in self.behaviours:
            self.variables[name] = self._behaviour(name)

    @cached_property
    def members(self) -> Ints:
        return np.flatnonzero(self.network.group == self.number)

    def holds(self, couples: Couples) -> np.ndarray:
        group = self.network.group
        return np.asarray((group[couples.source] == self.number) & (group[couples.target] == self.number))

    def own(self, couples: Couples) -> Couples:
        """Those of the network's couples that are in this group, in its numbering."""
        inside = couples[self.holds(couples)]
        return Couples(
            np.searchsorted(self.members, inside.source), np.searchsorted(self.members, inside.target)
        )

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            self.variables[name] = self._covariate(name)
        return self.variables[name]

    def attribute(self, name: str) -> Attribute:
        if name in self.expressions:
            return computed(self.network, self.expressions[name])
        return self.network.attribute(name)

    def _covariate(self, name: str) -> Variable:
        attribute, words, texts = self.attribute(name), name, []
        values = attribute.values
        if not attribute.numeric:
            found = set(values.ravel()) - {None}
            texts = [text for text in attribute.order if text in found] or sorted(found)
            codes = pd.Categorical(values.ravel(), texts).codes.reshape(values.shape)
            values = np.where(codes < 0, np.nan, codes)
            words = f"{name} = {texts[1]}" if len(texts) == 2 else name
        values = np.broadcast_to(values, self.network.absent.shape)
        used = values[:-1][~np.isnan(values[:-1])]
        if not len(used):
            raise DataError(f"{name!r} is blank at every wave that starts a period. Leave out its effects.")
        own = values[:, self.members]
        ends = float(used.min()), float(used.max())
        return Variable(
            len(self.variables),
            name,
            words,
            own,
            float(used.mean()),
            *ends,
            categories=len(texts),
            own_range=self.own_ranges,
        )

    def _behaviour(self, name: str) -> Variable:
        values = _behaviour_values(self.network, name)
        own = values[:, self.members]
        seen = [wave[~np.isnan(wave)] for wave in own if not np.isnan(wave).all()]
        ranged = own if self.own_ranges and seen else values
        mean = np.mean([wave.mean() for wave in seen]) if seen else np.nanmean(values)
        ends = float(np.nanmin(ranged)), float(np.nanmax(ranged))
        return Variable(len(self.variables), name, name, own, float(mean), *ends, is_behaviour=True)


def _behaviour_values(network: Network, name: str) -> Floats:
    attribute = network.attribute(name)
    if not attribute.changes:
        changing = listing(key for key, each in network.attributes.items() if each.changes)
        raise DataError(
            f"A behaviour needs a value at each wave, and {name!r} has one for all. "
            + (f"These attributes change: {changing}." if changing else "Read it with changing=.")
        )
    if not attribute.numeric:
        raise DataError(
            f"The behaviour {name!r} holds text. Code its levels as whole numbers in order, with "
            "with_attribute()."
        )
    values = np.where(network.absent, np.nan, attribute.values)
    if np.isnan(values).all():
        raise DataError(f"The behaviour {name!r} is blank for everybody.")
    seen = values[~np.isnan(values)]
    if (seen != np.round(seen)).any() or not np.ptp(seen) < MOST_LEVELS:
        raise DataError(
            f"A behaviour moves in steps of 1 among at most {MOST_LEVELS} whole numbers, but {name!r} has "
            f"values such as {seen[np.abs(seen - np.round(seen)).argmax()]:g}, from {seen.min():g} to "
            f"{seen.max():g}. Group them into ordered levels, such as 1 to 5, with with_attribute()."
        )
    return values
