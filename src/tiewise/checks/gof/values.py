"""The families of statistics that goodness of fit compares when ties have values. Each counts one wave.

Each is a distribution of whole numbers. Its classes are chosen at the end, from the data and the draws
together, so that the data stay exchangeable with the draws.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.checks.compared_part import ComparedPart
from tiewise.model.protocol import Model
from tiewise.model.valued.ties import ValuedCouples, values_at
from tiewise.network import Couples, Network

SHAPES = "shapes"
_CLASSES = 12
"""The most classes of a distribution."""
_THRESHOLDS = (0, 0.5, 0.8, 0.95)
"""The quantiles of the ties' values at which shapes are counted, if they have more values than these."""
Tally = tuple[Ints, Ints]
"""Distinct numbers, and how often each occurs."""


def _ties(compared: ComparedPart, network: Network, lag: int = 0) -> ValuedCouples:
    ties = values_at(network, compared.wave - lag)
    return ties[ties.among(compared.inside(ties)) & ~ties.among(compared.unknown(compared.wave - lag))]


def _tally(numbers: Ints) -> Tally:
    return np.unique(numbers, return_counts=True)


def _values(compared: ComparedPart, network: Network) -> Tally:
    """The pairs with no tie would dwarf the rest, and follow from them."""
    return _tally(_ties(compared, network).value)


def _totals(sent: bool, received: bool, mode: int | None = None) -> Callable[[ComparedPart, Network], Tally]:
    def count(compared: ComparedPart, network: Network) -> Tally:
        ties, size = _ties(compared, network), len(compared.actors)
        totals = sent * np.bincount(ties.source, ties.value, size)
        totals += received * np.bincount(ties.target, ties.value, size)
        counted = compared.known_degrees[not sent] & (mode is None or network.mode == mode)
        return _tally(totals[counted].astype(np.int64))

    return count


def _both_ways(compared: ComparedPart, network: Network) -> tuple[Ints, Ints]:
    """The two values of each dyad that has a tie, and was seen whole."""
    ties = _ties(compared, network)
    dyads = ties.ascending().distinct() - compared.unknown(compared.wave).ascending()
    return ties.at(dyads), ties.at(dyads.reversed())


def _lower(compared: ComparedPart, network: Network) -> Tally:
    return _tally(np.minimum(*_both_ways(compared, network)))


def _differences(compared: ComparedPart, network: Network) -> Tally:
    return _tally(abs(np.subtract(*_both_ways(compared, network))))


def _changes(compared: ComparedPart, network: Network) -> Tally:
    now, before = _ties(compared, network), _ties(compared, compared.network, 1)
    couples: Couples = (now | before) - compared.unknown(compared.wave) - compared.unknown(compared.wave - 1)
    return _tally(now.at(couples) - before.at(couples))


@dataclass(frozen=True)
class ValueStatistic:
    title: str
    unit: str
    count: Callable[[ComparedPart, Network], Tally]


def value_families(model: Model) -> dict[str, ValueStatistic]:
    """Those that suit a model, by name."""
    network = model.network
    found = {"values": ValueStatistic("Values", "ties", _values)}
    if network.two_mode:
        for mode in (0, 1):
            title = f"Total value in mode {mode + 1}"
            found[f"b{mode + 1}totals"] = ValueStatistic(title, "actors", _totals(True, True, mode))
    elif network.directed:
        found["sent"] = ValueStatistic("Total value sent", "actors", _totals(True, False))
        found["received"] = ValueStatistic("Total value received", "actors", _totals(False, True))
        found["reciprocity"] = ValueStatistic("Lower of a pair's two values", "pairs", _lower)
        found["asymmetry"] = ValueStatistic("Difference of a pair's two values", "pairs", _differences)
    else:
        found["totals"] = ValueStatistic("Total value", "actors", _totals(True, True))
    if model.temporal:
        found["changes"] = ValueStatistic("Change in value", "ties at either wave", _changes)
    return found


def shape_counter(model: Model) -> Callable[[Network], pd.DataFrame]:
    """The usual shapes among the ties of at least each value, or of a few values if there are many."""
    from tiewise.model.counting import statistics_of  # the dyadic models do without the engine

    network = model.network
    values = np.concatenate([values_at(network, wave).value for wave in model.modelled_waves])
    thresholds = np.unique(values[values > 0]) if values.max(initial=0) > 0 else np.ones(1, int)
    if len(thresholds) > len(_THRESHOLDS):
        thresholds = np.unique(np.quantile(values[values > 0], _THRESHOLDS, method="lower"))
    shapes = (
        "mutual + ostar2 + istar2 + twopath + ttriple + ctriple"
        if network.directed
        else "kstar(2) + triangle"
    )
    if network.two_mode:
        shapes = "b1star(2) + b2star(2) + cycle(4)"
    return statistics_of(model, " + ".join(f"B(~{shapes}, ~atleast({value}))" for value in thresholds))


class ValueCounts:
    """Some families, counted network by network."""

    def __init__(self, chosen: dict[str, ValueStatistic], waves: Sequence[ComparedPart]) -> None:
        self._chosen, self._waves = chosen, waves
        self._tallies: dict[str, list[list[Tally]]] = defaultdict(list)

    def add(self, networks: Sequence[Network]) -> None:
        for name, family in self._chosen.items():
            self._tallies[name] += [[family.count(wave, each) for wave in self._waves] for each in networks]

    def __iter__(self) -> Iterator[tuple[str, ValueStatistic, tuple[str, ...], Floats]]:
        """Each family's name, statistic and labels, with waves by networks by labels."""
        for name, rows in self._tallies.items():
            starts, labels = _classes([tally for row in rows for tally in row])
            counts = [
                [
                    np.bincount(np.searchsorted(starts, own, "right") - 1, times, len(starts))
                    for own, times in row
                ]
                for row in rows
            ]
            yield name, self._chosen[name], labels, np.swapaxes(counts, 0, 1).astype(float)


def _classes(tallies: list[Tally]) -> tuple[Ints, tuple[str, ...]]:
    """The lowest number of each class, and its label. Many numbers are grouped so that both tails show."""
    numbers, times = map(np.concatenate, zip(*tallies, strict=True))
    lowest, highest = (numbers.min(), numbers.max()) if len(numbers) else (0, 0)
    starts = np.arange(lowest, highest + 1)
    if len(starts) > _CLASSES:
        order = np.argsort(numbers)
        shares = np.sin(np.pi / 2 * np.arange(_CLASSES) / _CLASSES) ** 2
        places = np.searchsorted(np.cumsum(times[order]), shares * times.sum())
        starts = np.unique(np.append(lowest, np.minimum(numbers[order][places[1:]] + 1, highest)))
    ends = np.append(starts[1:] - 1, highest)
    labels = (
        str(first) if first == last else f"{first} to {last}"
        for first, last in zip(starts, ends, strict=True)
    )
    return starts, tuple(labels)
