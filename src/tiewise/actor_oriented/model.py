"""An actor-oriented model bound to its data, as checks and reports see it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tiewise.actor_oriented.binding.panel import Panel, bind
from tiewise.actor_oriented.binding.periods import Transition, among
from tiewise.actor_oriented.binding.specification import Specification
from tiewise.actor_oriented.simulator import Simulator
from tiewise.arrays import Bools, Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Given
from tiewise.network import Attribute, Couples, Network

_MOST_LISTED = 30_000_000
"""Pairs: about half a gigabyte."""


def _lacks(what: str, instead: str = "simulate gives draws from it") -> NoReturn:
    raise TiewiseError(f"An actor-oriented fit has no {what}; {instead}.")


def _in_network(period: Transition, couples: Couples) -> Couples:
    return Couples(period.group.members[couples.source], period.group.members[couples.target])


def _joined(parts: list[Couples]) -> Couples:
    return Couples.from_keys(np.concatenate([each.keys for each in parts])).distinct()


@dataclass(frozen=True, eq=False)
class ActorOrientedModel:
    """An estimate's `arrays["coefficients"]` holds what the simulator takes: periods by columns."""

    panel: Panel
    modelled_relations = (0,)
    temporal = True
    dependent = True
    lag = 1

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.panel)

    @property
    def network(self) -> Network:
        return self.panel.network

    @property
    def title(self) -> str:
        pairing = self.panel.specification.pairing
        return "Stochastic actor-oriented model" + (f", pairing by {pairing}" if pairing else "")

    @property
    def modelled_waves(self) -> tuple[int, ...]:
        return tuple(range(1, len(self.network.wave_names)))

    @property
    def observations(self) -> int:
        return sum(period.pairs for period in self.panel.periods)

    def behaviours(self, network: Network) -> Mapping[str, Floats]:
        return {name: network.attribute(name).values for name in self.panel.behaviours}

    def modelled_actors(self, wave: int) -> Bools:
        return np.asarray(~self.network.absent[wave])

    def _ending_at(self, wave: int) -> list[Transition]:
        return [period for period in self.panel.periods if period.wave == wave - 1]

    def _pairs_of(self, period: Transition, senders: Bools) -> Couples:
        """The pairs that these actors have at the period's end, but for its structural ones."""
        ends = np.meshgrid(np.flatnonzero(senders), np.flatnonzero(period.present[1]), indexing="ij")
        pairs = Couples(ends[0].ravel(), ends[1].ravel())
        pairs = pairs[pairs.source != pairs.target]
        pairs = pairs | pairs.reversed() if self.network.directed else pairs.ascending().distinct()
        return pairs - period.structural[1]

    def _held(self, period: Transition) -> Couples:
        """Those of actors who have just joined, and those that were unobserved or structural at the start."""
        unknown = among(period.unobserved_at(period.wave) | period.structural[0], period.present[1])
        return self._pairs_of(period, period.present[1] & ~period.counted) | (unknown - period.structural[1])

    def modelled_couples(self, wave: int, relation: int) -> Couples:
        periods = self._ending_at(wave)
        if sum(period.actors**2 for period in periods) > _MOST_LISTED:
            raise TiewiseError(
                f"The model has over {_MOST_LISTED:,} pairs, too many to list. Select a group."
            )
        return _joined(
            [_in_network(each, self._pairs_of(each, each.present[1]) - self._held(each)) for each in periods]
        )

    def held_couples(self, wave: int, relation: int) -> Couples:
        return _joined([_in_network(period, self._held(period)) for period in self._ending_at(wave)])

    def describes(self, estimate: Estimate) -> bool:
        shape = np.shape(estimate.arrays.get("coefficients", ()))
        return estimate.names == tuple(self.panel.rows) and shape == self.panel.slots.shape

    def statistics(self, network: Network) -> pd.DataFrame:
        panel, drawn = self.panel, self.behaviours(network)
        totals = np.zeros((len(self.modelled_waves), len(panel.columns)))
        for number, period in enumerate(panel.periods):
            values = period.values_at(period.wave + 1)
            for row, name in enumerate(panel.behaviours):
                own = drawn[name][period.wave + 1, period.group.members]
                values[row] = np.where(np.isnan(own), values[row], own)
            ties = period.group.own(network.tie_couples(period.wave + 1))
            totals[period.wave] += self.simulator.statistics_of(number, ties, values)
        return pd.DataFrame(
            totals, list(self.network.wave_names[1:]), [column.name for column in panel.columns]
        )

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        random = np.random.default_rng(seed)
        return (self.draw(estimate.arrays["coefficients"], random, given) for _ in range(n))

    @cached_property
    def _kept(self) -> dict[Given, list[Couples]]:
        """By period, the pairs that a draw takes from the data. A whole panel needs only the joiners'."""
        periods = self.panel.periods
        return {
            "observed": [self._held(each) for each in periods],
            "simulated": [self._pairs_of(each, each.present[1] & ~each.counted) for each in periods],
        }

    def draw(self, coefficients: Floats, random: np.random.Generator, given: Given) -> Network:
        """One panel, with the data's absences and blanks."""
        network, names = self.network, self.panel.behaviours
        waves: list[list[Couples]] = [[] for _ in self.modelled_waves]
        behaviours = {name: np.array(values) for name, values in self.behaviours(network).items()}
        start = None
        for number, period in enumerate(self.panel.periods):
            last, members = period.wave + 1, period.group.members
            ties, levels = self.simulator.last_state(number, coefficients[number], random, start)
            kept = self._kept[given][number] | period.structural[1]
            ties = (among(ties, period.present[1]) - kept) | (period.ties(last) & kept)
            waves[period.wave].append(_in_network(period, ties))
            values = period.values_at(last)
            values[: len(names)] = np.where(period.present[0], levels, values[: len(names)])
            for name, row in zip(names, values, strict=False):
                behaviours[name][last, members] = np.where(
                    np.isnan(behaviours[name][last, members]), np.nan, row
                )
            follows = given == "simulated" and last < len(waves)
            start = self.panel.periods[number + 1].start_from(ties, values) if follows else None
        drawn = network.with_ties({(wave + 1, 0): _joined(parts) for wave, parts in enumerate(waves)})
        changed = {name: Attribute(values) for name, values in behaviours.items()}
        return replace(drawn, attributes={**network.attributes, **changed})

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> NoReturn:
        _lacks("forecasts")

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> NoReturn:
        _lacks("probabilities of single ties")

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> NoReturn:
        _lacks("probability of a tie given all the others")

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> NoReturn:
        _lacks("forecasts")

    def marginal_effects(self, estimate: Estimate) -> NoReturn:
        _lacks("marginal effects", "its coefficients are the log-odds of one change against another")

    def likelihood(self, estimate: Estimate, seed: int) -> NoReturn:
        _lacks(
            "likelihood, AIC or BIC, since it is made by the method of moments", "use test or gof to judge it"
        )

    def actor_effects(self, estimate: Estimate, level: float) -> None:
        return None


def model_of(network: Network, options: Mapping[str, Any]) -> ActorOrientedModel:
    return ActorOrientedModel(bind(network, Specification.of(options)))
