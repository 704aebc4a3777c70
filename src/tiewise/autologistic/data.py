"""The outcome, ties and attributes of each actor at each modelled wave.

A *slot* is one actor of the roster at one modelled wave, present or not. Slots are numbered wave by wave.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import block_diag, csr_array

from tiewise.arrays import Array, Bools, Floats, Ints
from tiewise.errors import DataError, listing
from tiewise.network import Couples, Network
from tiewise.network.conditions import truth_of
from tiewise.network.measures import known_at


def outcome_of(network: Network, outcome: str) -> Floats:
    """Waves by actors: 1, 0, or NaN where it is blank or the actor absent."""
    if outcome in network.attributes:
        attribute = network.attribute(outcome)
        values = attribute.values
        if not attribute.numeric or not np.isin(values[~np.isnan(values)], (0, 1)).all():
            example = f"{outcome} >= {np.nanmax(values):g}" if attribute.numeric else f"{outcome} == 'yes'"
            raise DataError(
                f'{outcome!r} is not 0 or 1. Give the outcome as a condition, such as "{example}".'
            )
    else:
        values = truth_of(network, outcome)
    if len(values) < len(network.wave_names):
        raise DataError(
            f"The outcome {outcome!r} does not change from wave to wave, and the data have the waves "
            f"{listing(network.wave_names)}. Choose one with select(waves=...) (--waves)."
        )
    return np.where(network.absent, np.nan, values)


def expected_ties(network: Network, wave: int) -> csr_array:
    """Actors by actors: the observed ties, and the probability of each unobserved one that has left a sign.

    The signs are a tie in the other direction, and one at the wave before. The probability is the share of
    ties among the observed pairs with the same signs. A later wave may have been shaped by the outcome.
    """
    ties, unobserved, size = network.tie_couples(wave), network.unobserved_couples(wave), len(network.ids)
    parts = [(ties, 1.0)]
    if len(unobserved):
        returned = ties.reversed() if network.directed else Couples.none()
        earlier = network.tie_couples(wave - 1) if wave else Couples.none()
        for signs in (returned & earlier, returned - earlier, earlier - returned):
            if len(seen := known_at(network, signs, wave, 0)):
                parts.append((signs & unobserved, len(seen & ties) / len(seen)))
    matrix: csr_array = sum(
        csr_array((np.full(len(couples), share), (couples.source, couples.target)), shape=(size, size))
        for couples, share in parts
    )
    return csr_array(matrix if network.directed else matrix + matrix.T)


@dataclass(frozen=True, eq=False)
class ActorData:
    """Ties and changing attributes are read `lag` waves back. After the last wave they stay the same."""

    network: Network
    outcome: Floats
    """Waves by actors, with a row for any future wave that is modelled."""
    waves: tuple[int, ...]
    lag: int

    @property
    def temporal(self) -> bool:
        return self.waves[0] > 0

    def _rows(self, lag: int) -> Ints:
        return np.array([min(wave - lag, len(self.network.wave_names) - 1) for wave in self.waves])

    @cached_property
    def present(self) -> Bools:
        return ~self.network.absent[self._rows(0)].ravel()

    @cached_property
    def values(self) -> Floats:
        """The outcome by slot."""
        return self.outcome[list(self.waves)].ravel()

    @cached_property
    def _cell(self) -> Ints:
        """By slot, a number for its group at its wave."""
        group = self.network.group
        return np.ravel(np.arange(len(self.waves))[:, None] * (group.max() + 1) + group)

    def filled(self, values: Floats) -> Floats:
        """With each blank at the mean of its group at that wave, or else of all."""
        known = ~np.isnan(values)
        sums, sizes = np.bincount(self._cell, np.where(known, values, 0)), np.bincount(self._cell, known)
        means = np.where(sizes > 0, sums / np.maximum(sizes, 1), sums.sum() / max(sizes.sum(), 1))
        return np.where(known, values, means[self._cell])

    @cached_property
    def before(self) -> Floats:
        """The outcome at the wave before, by slot."""
        return self.outcome[[wave - 1 for wave in self.waves]].ravel()

    @cached_property
    def earlier(self) -> Floats:
        """`before`, with each unknown one at the share of its group."""
        return self.filled(self.before)

    def attribute(self, name: str) -> Array:
        """By slot, with its blanks."""
        attribute = self.network.attribute(name)
        return np.concatenate([attribute.at(row) for row in self._rows(self.lag)])

    @cached_property
    def ties(self) -> csr_array:
        """Slots by slots. It is symmetric if the ties are undirected."""
        return csr_array(block_diag([expected_ties(self.network, row) for row in self._rows(self.lag)]))

    @cached_property
    def silent(self) -> Bools:
        """Those of whose possible ties most were not observed."""
        network, rows = self.network, []
        for row in self._rows(self.lag):
            others = np.bincount(network.group, ~network.absent[row])[network.group] - 1
            unknown = network.unobserved_couples(row).sent(len(network.ids), network.directed)
            rows.append((unknown > 0) & (2 * unknown > others))
        return np.concatenate(rows)

    @cached_property
    def out_degrees(self) -> Floats:
        """A silent actor is taken to have at least the mean degree of those in the group who answered."""
        degrees, away = self.ties.sum(axis=1), self.network.absent[self._rows(self.lag)].ravel()
        usual = self.filled(np.where(self.silent | away, np.nan, degrees))
        return np.asarray(np.where(self.silent, np.maximum(degrees, usual), degrees))

    @cached_property
    def held(self) -> Bools:
        """Observed outcomes that are given and not explained, since their strongest predictors are unknown.

        The distribution of the others given these needs nothing of the held actors' own log-odds.
        """
        lacking = self.silent | np.isnan(self.before) if self.temporal else self.silent
        return np.asarray(lacking & ~np.isnan(self.values))

    @cached_property
    def explained(self) -> Bools:
        """The slots whose outcomes the likelihood is of."""
        return np.asarray(~np.isnan(self.values) & ~self.held)
