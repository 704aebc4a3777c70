"""An actor-oriented model bound to its data, as checks and reports see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tiewise.actor_oriented.analysis.frequencies import tie_probabilities
from tiewise.actor_oriented.binding.panel import Panel, bind
from tiewise.actor_oriented.binding.periods import Transition, among
from tiewise.actor_oriented.binding.specification import Specification
from tiewise.actor_oriented.simulator import Simulator
from tiewise.arrays import Bools, Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Given
from tiewise.model.suggestions import Suggestions
from tiewise.network import Attribute, Couples, Network, TieTable
from tiewise.running import Run

_MOST_LISTED = 30_000_000
"""Pairs: about half a gigabyte."""
_RUNS, _RUNS_PER_FUTURE = 2000, 10
"""A probability is a share of runs, which is noisier than a p* model's mean of conditional probabilities. So
many keep that noise from costing it a comparison."""


def _lacks(what: str, instead: str) -> NoReturn:
    raise TiewiseError(f"An actor-oriented fit has no {what}; {instead}.")


def _in_network(period: Transition, couples: Couples) -> Couples:
    return Couples(period.group.members[couples.source], period.group.members[couples.target])


def _joined(parts: list[Couples]) -> Couples:
    return Couples.from_keys(np.concatenate([each.keys for each in parts])).distinct()


def _all_ties(periods: Sequence[Transition], ends: Sequence[tuple[Couples, Floats]]) -> Couples:
    return _joined([_in_network(period, ties) for period, (ties, _) in zip(periods, ends, strict=True)])


def _with_behaviours(network: Network, behaviours: Mapping[str, Floats]) -> Network:
    changed = {name: Attribute(values) for name, values in behaviours.items()}
    return replace(network, attributes={**network.attributes, **changed})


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
        directed = self.panel.network.directed
        pairs = pairs | pairs.reversed() if directed else pairs.ascending().distinct()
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
        # Each period has its own rate, and so its own statistic.
        table: dict[str, Floats] = {}
        firsts = self.network.wave_names[:-1]
        for column, own in zip(panel.columns, totals.T, strict=True):
            if column.is_rate:
                table |= dict(zip((f"{column.name}.{each}" for each in firsts), np.diag(own), strict=True))
            else:
                table[column.name] = own
        return pd.DataFrame(table, list(self.network.wave_names[1:]))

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
        return _with_behaviours(drawn, behaviours)

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        from tiewise.actor_oriented.analysis.futures import Futures
        from tiewise.pstar.simulation.forecast import continued

        futures, longer = Futures(self.simulator, estimate), continued(self.network, steps)
        last, names = len(self.network.wave_names) - 1, self.panel.behaviours
        for future in futures.draws(steps, n, seed):
            behaviours = np.reshape([*self.behaviours(longer).values()], (len(names), *longer.absent.shape))
            waves = {}
            for wave, ends in enumerate(zip(*future, strict=True), last):
                waves[wave, 0] = _all_ties(futures.periods, ends)
                for period, (_, levels) in zip(futures.periods, ends, strict=True):
                    behaviours[:, wave, period.group.members] = np.where(period.present[0], levels, np.nan)
            yield _with_behaviours(longer.with_ties(waves), dict(zip(names, behaviours, strict=True)))

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> Floats:
        from tiewise.actor_oriented.analysis.futures import Futures

        futures, runs = Futures(self.simulator, estimate), n * _RUNS_PER_FUTURE
        draws = (
            _all_ties(futures.periods, [waves[-1] for waves in future])
            for future in futures.draws(steps, runs, seed)
        )
        return tie_probabilities(couples, self.network.tie_couples(self.modelled_waves[-1]), draws, runs)

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        random, periods = np.random.default_rng([seed, wave]), self._ending_at(wave)
        numbers = [number for number, period in enumerate(self.panel.periods) if period.wave == wave - 1]
        coefficients, last_state = estimate.arrays["coefficients"], self.simulator.last_state
        draws = (
            _all_ties(periods, [last_state(number, coefficients[number], random) for number in numbers])
            for _ in range(_RUNS)
        )
        before = _joined([_in_network(period, period.first_ties) for period in periods])
        return tie_probabilities(self.modelled_couples(wave, relation), before, draws, _RUNS)

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> NoReturn:
        _lacks(
            "probability of a tie given all the others, which would take its likelihood",
            'leave out given="rest"',
        )

    def suggestions(
        self, estimate: Estimate, terms: str | Sequence[str] | None, groups_differ: bool, n: int, seed: int
    ) -> Suggestions:
        from tiewise.actor_oriented.analysis.suggestion import suggestions

        with Run("Score tests") as run:
            return suggestions(self.panel, estimate, terms, n, seed, run)

    def as_observed(self) -> "ActorOrientedModel":
        return _AsObserved(self.panel)

    def autocorrelation_errors(
        self, estimate: Estimate, behaviour: str, n: int, seed: int, run: Run
    ) -> Floats:
        from tiewise.actor_oriented.analysis.autocorrelation import estimation_errors

        return estimation_errors(self.simulator, estimate, behaviour, n, seed, run)

    def marginal_effects(self, estimate: Estimate) -> NoReturn:
        _lacks(
            "marginal effects, since its coefficients are about single steps and not about a wave's ties",
            "selection_table and influence_table show what they add up to",
        )

    def likelihood(self, estimate: Estimate, seed: int) -> NoReturn:
        _lacks(
            "likelihood, AIC or BIC, since it is made by the method of moments", "use test or gof to judge it"
        )

    def actor_effects(self, estimate: Estimate, level: float) -> None:
        return None


class _AsObserved(ActorOrientedModel):
    """The model as goodness of fit sees it: blank wherever a period's start was not observed.

    A run starts there from a guess, so it cannot be expected to end as the data do.
    """

    @cached_property
    def network(self) -> Network:
        network = self.panel.network
        waves = range(1, len(network.wave_names))
        held = [
            TieTable.of(_in_network(period, self._held(period)), period.wave + 1, 0)
            for period in self.panel.periods
        ]
        masked = replace(network, missing=TieTable.joined([network.missing, *held]).distinct())
        behaviours = {name: np.array(values) for name, values in self.behaviours(network).items()}
        for values in behaviours.values():
            values[1:][np.isnan(values[:-1]) | network.absent[:-1]] = np.nan
        masked = masked.with_ties({(wave, 0): network.tie_couples(wave) for wave in waves})
        return _with_behaviours(masked, behaviours)


def model_of(network: Network, options: Mapping[str, Any]) -> ActorOrientedModel:
    return ActorOrientedModel(bind(network, Specification.of(options)))


def simulate_at(
    network: Network, options: Mapping[str, Any], coefficients: Floats, n: int, seed: int
) -> list[Network]:
    """Whole panels from the first wave. The model is set up anew, since compiled data do not pickle."""
    model, random = model_of(network, options), np.random.default_rng(seed)
    return [model.draw(coefficients, random, "simulated") for _ in range(n)]
