"""Kinds of pair, such as two smokers, and how every observed pair is made one of a kind, for any family.

A kind gives the sender and the receiver a value of some attributes. Its probability is the mean over the
observed pairs of the probability that each would have with those values, and all else as observed. So two
kinds differ by the attributes alone, as the scenarios of a marginal effect do.

Nobody can be a smoker as a sender and a non-smoker as a receiver at once. But any two actors of a group
differ in some bit of their places in it. Give the actors with that bit one value and the rest the other, and
the terms count every pair that the bit divides as one of the kind. A group of 32 takes ten such networks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats, Ints
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.observed import stacked
from tiewise.network import Couples, Network
from tiewise.terms.columns import Supposed, spelled
from tiewise.terms.modes import attribute_of
from tiewise.terms.nodes import Nodes

Kind = Mapping[str, tuple[Any, Any]]
"""By attribute, the sender's value and the receiver's; with two modes, the first's and the second's."""

HISTORIES = ("new", "kept")
"""What a tie is in a temporal model: on a pair without one at the wave before, or with one."""


class KindProbabilities(NamedTuple):
    values: Floats
    """Kinds by modelled relations by `HISTORIES`. A static model has only the first history."""
    covariance: Floats
    """Of the flattened values."""
    pairs: Floats
    """Modelled relations by histories: how many each value is a mean over."""
    given: str
    """What else each probability is given, in words."""


@runtime_checkable
class TellsKinds(Protocol):
    def kind_probabilities(self, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities: ...


@dataclass(frozen=True, eq=False)
class Staging:
    """Data in which some couples are of a kind."""

    network: Network
    senders: Bools | None
    """The actors with the sender's values; None where every couple is of the kind."""
    places: Ints
    bit: int

    def serves(self, frame: Nodes, couples: Couples) -> Bools:
        """Of couples of nodes. Each is served by just one staging of a kind."""
        if self.senders is None:
            return np.ones(len(couples), bool)
        source, target = frame.actor[couples.source], frame.actor[couples.target]
        differing = self.places[source] ^ self.places[target]
        return np.asarray((differing & -differing == self.bit) & self.senders[source])


def stagings(network: Network, kind: Kind) -> Iterator[Staging]:
    places = pd.Series(network.group).groupby(network.group).cumcount().to_numpy()

    def staged(senders: Bools) -> Network:
        attributes = dict(network.attributes)
        for name, ends in kind.items():
            values = np.full_like(attributes[name].values, ends[1])
            values[:, senders] = ends[0]
            attributes[name] = Supposed(values, order=attributes[name].order)
        return replace(network, attributes=attributes)

    if network.mode is not None:
        yield Staging(staged(network.mode == 0), None, places, 0)
        return
    if all(sender == receiver for sender, receiver in kind.values()):
        yield Staging(staged(np.ones(len(places), bool)), None, places, 0)
        return
    for bit in (1 << power for power in range(int(places.max()).bit_length())):
        for senders in (places & bit != 0, places & bit == 0):
            yield Staging(staged(senders), senders, places, bit)


def require_known_levels(kinds: Sequence[Kind], levels: Mapping[str, list[Any]]) -> None:
    """A term of levels would take any other value for its reference level."""
    for key, known in levels.items():
        mode, name = attribute_of(key)
        ends = slice(None) if mode is None else slice(mode, mode + 1)
        for value in (value for kind in kinds for value in kind.get(name, ())[ends] if value not in known):
            raise TiewiseError(
                f"The model knows {name!r} by the levels {listing(map(spelled, known))}, and no modelled "
                f"actor has {spelled(value)}. State the values, as in {{{name!r}: {known[:2]}}}."
            )


def earlier_ties(frame: Nodes, relation: int, temporal: bool) -> Couples:
    """The couples of nodes on which a tie would be kept, not new."""
    waves = frame.waves if temporal else ()
    return stacked(frame.to_nodes(wave, frame.network.tie_couples(wave - 1, relation)) for wave in waves)
