"""The families of statistics that goodness of fit compares for a behaviour. Each counts one wave.

An actor counts only where the data have a value, in the data and in the draws alike.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.checks.compared_part import ComparedPart
from tiewise.model.behaviour import behaviours_of
from tiewise.model.protocol import Model
from tiewise.network import Couples, Network
from tiewise.network.behaviour import autocorrelation

_HIGHEST_DEGREE = 8
"""Actors with this many ties or more are counted together, as there are few of each."""
_WIDEST_STEP = 2
"""So are changes of this size or more, in each direction."""
_BY_CHANCE = (0.0, 1.0)
"""Moran's I and Geary's c of a draw in which they are not defined, as when all actors are alike."""


@dataclass(frozen=True, eq=False)
class ComparedBehaviour:
    """One behaviour at one modelled wave."""

    model: Model
    name: str
    wave: int

    @cached_property
    def _data(self) -> Floats:
        return behaviours_of(self.model, self.model.network)[self.name]

    @cached_property
    def _part(self) -> ComparedPart:
        """The ties that it is set against: the modelled ones, or those that the model was given."""
        model = self.model
        wave = self.wave if model.modelled_relations else self.wave - (model.lag or 0)
        relation = (*model.modelled_relations, 0)[0]
        return ComparedPart(model.network, wave, relation, model.modelled_actors(self.wave))

    @cached_property
    def levels(self) -> Floats:
        return np.arange(np.nanmin(self._data), np.nanmax(self._data) + 1)

    @cached_property
    def steps(self) -> Floats:
        widest = min(len(self.levels) - 1, _WIDEST_STEP)
        return np.arange(-widest, widest + 1.0)

    def values(self, network: Network) -> Floats:
        """By actor, with NaN for those who do not count."""
        counted = self._part.actors & ~np.isnan(self._data[self.wave])
        return np.where(counted, behaviours_of(self.model, network)[self.name][self.wave], np.nan)

    def _ties(self, network: Network) -> Couples:
        return self._part.inside(network.tie_couples(self._part.wave, self._part.relation))

    def distribution(self, values: Floats, network: Network) -> Floats:
        return np.asarray(np.sum(values[:, None] == self.levels, axis=0), float)

    def changes(self, values: Floats, network: Network) -> Floats:
        change = np.clip(values - self._data[self.wave - 1], self.steps[0], self.steps[-1])
        return np.asarray(np.sum(change[:, None] == self.steps, axis=0), float)

    def by_degree(self, values: Floats, network: Network) -> Floats:
        degrees = np.minimum(self._ties(network).sent(len(values), network.directed), _HIGHEST_DEGREE)
        amounts = np.nan_to_num(values - self.levels[0]) * self._part.known_degrees[0]
        return np.asarray(np.bincount(degrees, amounts, _HIGHEST_DEGREE + 1), float)

    def autocorrelation(self, values: Floats, network: Network) -> Floats:
        found = np.array(autocorrelation(values, self._ties(network), network.group))
        return np.where(np.isnan(found), _BY_CHANCE, found)


@dataclass(frozen=True)
class BehaviourStatistic:
    family: str
    title: str
    unit: str
    labels: tuple[str, ...]
    count: Callable[[ComparedBehaviour, Floats, Network], Floats]
    ordered: bool = True


class BehaviourCounts:
    """The families of each of a model's behaviours, counted network by network."""

    def __init__(self, model: Model) -> None:
        self._waves = {
            name: [ComparedBehaviour(model, name, wave) for wave in model.modelled_waves]
            for name in behaviours_of(model, model.network)
        }
        self._statistics = {name: [*_statistics(waves[0])] for name, waves in self._waves.items()}
        self._rows: dict[tuple[str, BehaviourStatistic], list[list[Floats]]] = {}

    @property
    def families(self) -> list[str]:
        return [*dict.fromkeys(each.family for own in self._statistics.values() for each in own)]

    def add(self, networks: Sequence[Network], wanted: set[str]) -> None:
        for network in networks:
            for name, waves in self._waves.items():
                values = [(wave, wave.values(network)) for wave in waves]
                for statistic in (each for each in self._statistics[name] if each.family in wanted):
                    row = [statistic.count(wave, own, network) for wave, own in values]
                    self._rows.setdefault((name, statistic), []).append(row)

    def __iter__(self) -> Iterator[tuple[str, BehaviourStatistic, Floats]]:
        """Each behaviour's name and statistic, with waves by networks by labels."""
        return ((*key, np.swapaxes(rows, 0, 1)) for key, rows in self._rows.items())


def _statistics(compared: ComparedBehaviour) -> Iterator[BehaviourStatistic]:
    name, model = compared.name, compared.model
    levels = tuple(f"{level:g}" for level in compared.levels)
    yield BehaviourStatistic("behaviour", f"Values of {name}", "actors", levels, type(compared).distribution)
    if model.temporal:
        steps = [f"{step:+g}" if step else "0" for step in compared.steps]
        if len(compared.levels) - 1 > _WIDEST_STEP:
            steps[0], steps[-1] = f"≤ {steps[0]}", f"≥ {steps[-1]}"
        yield BehaviourStatistic(
            "behaviour_changes", f"Changes in {name}", "actors", tuple(steps), type(compared).changes
        )
    yield BehaviourStatistic(
        "behaviour_by_degree",
        f"{name} by {'out-degree' if model.network.directed else 'degree'}",
        "actors" if len(levels) <= 2 else f"steps above {levels[0]}",
        (*map(str, range(_HIGHEST_DEGREE)), f"{_HIGHEST_DEGREE}+"),
        type(compared).by_degree,
    )
    yield BehaviourStatistic(
        "autocorrelation",
        f"Autocorrelation of {name}",
        "value",
        ("Moran's I", "Geary's c"),
        type(compared).autocorrelation,
        ordered=False,
    )
