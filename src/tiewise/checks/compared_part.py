"""The part of a wave on which data and simulations are compared."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools
from tiewise.checks.graphs import Graphs
from tiewise.network import Couples, Network
from tiewise.terms.nodes import Nodes

_ALL_SOURCES_UP_TO = 2500
_FEWEST_SOURCES = 64
"""Distances cost sources times actors. Beyond so many actors, sources are sampled to keep that cost."""


class ComparedPart:
    """The actors who take part in one wave of one relation, and what is known of their couples."""

    def __init__(self, network: Network, wave: int, relation: int, actors: Bools) -> None:
        self.network, self.wave, self.relation, self.actors = network, wave, relation, actors
        self.directed = network.directed
        nodes = Nodes.taking_part(network, (wave,), [actors])
        self.group_size, self.partners = np.zeros((2, len(actors)), np.int64)
        self.group_size[nodes.actor] = nodes.block_sizes[nodes.block]
        self.partners[nodes.actor] = nodes.partners()
        self.couples = int(nodes.couples().sum())

    def inside(self, couples: Couples) -> Couples:
        """Those between actors who take part and can have a tie."""
        source, target = couples.source, couples.target
        return couples[self.actors[source] & self.actors[target] & self.network.can_join(source, target)]

    def graphs(self, networks: Sequence[Network], lag: int = 0) -> Graphs:
        """The ties of the data, or of draws from their model."""
        ties = [self.inside(network.tie_couples(self.wave - lag, self.relation)) for network in networks]
        return Graphs(ties, len(self.actors), self.directed)

    def unknown(self, wave: int) -> Couples:
        """The couples that were not observed at a wave, or not left to chance."""
        unobserved = self.network.unobserved_couples(wave, self.relation)
        return self.inside(unobserved | self.network.structural_couples(wave, self.relation))

    @cached_property
    def size(self) -> int:
        """The number of ordered pairs within groups."""
        return int(self.partners.sum())

    @cached_property
    def known_degrees(self) -> tuple[Bools, Bools]:
        """Who has an observed couple to send a tie on, and to receive one: silent is not friendless."""
        unknown = self.unknown(self.wave)
        sent, received = (
            np.bincount(end, minlength=len(self.actors)) for end in (unknown.source, unknown.target)
        )
        if not self.directed:
            sent = received = sent + received
        return sent < self.partners, received < self.partners

    @cached_property
    def sampled(self) -> bool:
        return bool(self.actors.sum() > _ALL_SOURCES_UP_TO)

    @cached_property
    def sources(self) -> Bools:
        """Where distances are measured from: the same actors in the data and in every draw."""
        if not self.sampled:
            return self.actors
        actors = np.flatnonzero(self.actors)
        number = max(_ALL_SOURCES_UP_TO**2 // len(actors), _FEWEST_SOURCES)
        chosen = np.random.default_rng(0).choice(actors, number, replace=False)
        return np.bincount(chosen, minlength=len(self.actors)) > 0

    @cached_property
    def unknown_dyads(self) -> Couples:
        """Those with an unknown couple at this wave or the one before."""
        return (self.unknown(self.wave) | self.unknown(self.wave - 1)).ascending().distinct()
