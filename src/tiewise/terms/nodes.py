"""The nodes of a model: each actor at each modelled wave, numbered block by block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Array, Bools, Ints
from tiewise.errors import DataError
from tiewise.network import Attribute, Couples, Network


class OrderMatters(Exception):
    """Something reads the order of the roster, and the nodes are in another."""


@dataclass(frozen=True, eq=False)
class Nodes:
    """A block is one group at one modelled wave. Any two nodes of a block can have a tie.

    With two modes, they must be of different modes, and a block's nodes of the first mode come first.
    A block's nodes follow the roster, unless they were `reordered`.
    """

    network: Network
    waves: tuple[int, ...]
    actor: Ints
    wave: Ints
    block: Ints
    renumbered: bool = False
    turns: bool = False
    """Whether the ends of undirected couples must be exchanged at times, to keep the lower one first."""

    @classmethod
    def of(cls, network: Network, waves: tuple[int, ...], depth: int) -> "Nodes":
        """Actors take part in a wave if they are present at it and at the `depth` waves before it."""
        present = [np.asarray(~network.absent[wave - depth : wave + 1].any(axis=0)) for wave in waves]
        frame = cls.taking_part(network, waves, present)
        if not frame.partners().any():
            who = "of one group and of different modes" if network.two_mode else "of one group"
            raise DataError(f"No two actors {who} are present together, so there is no tie to model.")
        return frame

    @classmethod
    def taking_part(cls, network: Network, waves: tuple[int, ...], present: Sequence[Bools]) -> "Nodes":
        """The nodes of the actors who are `present` at each of the waves."""
        by_group = np.argsort(network.group, kind="stable")
        actors = [by_group[own[by_group]] for own in present]
        actor, wave = np.concatenate(actors), np.repeat(waves, [len(own) for own in actors])
        starts = np.ones(len(actor), bool)
        starts[1:] = (np.diff(wave) != 0) | (np.diff(network.group[actor]) != 0)
        return cls(network, waves, actor, wave, np.cumsum(starts) - 1)

    def reordered(self, order: Ints) -> "Nodes":
        """With the nodes in this order, which keeps each block in its place. For one mode only."""
        assert self.mode is None
        assert np.array_equal(self.block[order], self.block)
        return replace(self, actor=self.actor[order], renumbered=True, turns=not self.network.directed)

    def ordered_like(self, other: "Nodes") -> "Nodes":
        """With the actors in the order that they have at the last wave of `other`."""
        if not other.renumbered:
            return self
        return self.reordered(np.lexsort([other._node_of[other.waves[-1], self.actor], self.block]))

    def require_roster_order(self) -> None:
        """For what takes the lower of two nodes to be the actor who comes first on the roster."""
        if self.renumbered:
            raise OrderMatters

    @property
    def nodes(self) -> int:
        return len(self.actor)

    @cached_property
    def block_sizes(self) -> Ints:
        return np.bincount(self.block)

    @cached_property
    def block_first(self) -> Ints:
        """The first node of each block."""
        return np.cumsum(self.block_sizes) - self.block_sizes

    @cached_property
    def mode(self) -> Ints | None:
        """Per node of a two-mode network, 0 in the first mode and 1 in the second."""
        return None if self.network.mode is None else self.network.mode[self.actor]

    def mode_sizes(self, among: Bools | None = None) -> Ints:
        """Blocks by modes: how many nodes there are, or how many of those `among`."""
        assert self.mode is not None
        sizes = np.bincount(2 * self.block + self.mode, among, 2 * len(self.block_sizes))
        return sizes.astype(np.int64).reshape(-1, 2)

    def partners(self) -> Ints:
        """Per node, how many nodes it can have a tie to."""
        if self.mode is None:
            return self.block_sizes[self.block] - 1
        return np.asarray(self.mode_sizes()[self.block, 1 - self.mode])

    def can_join(self, source: Ints, target: Ints) -> Bools:
        """Which of these pairs of nodes, each pair from one block, can have a tie."""
        return np.asarray(source != target if self.mode is None else self.mode[source] != self.mode[target])

    def couples(self, sizes: Array | None = None) -> Ints:
        """Per block, how many couples can have a tie; or how many pairs there are of `sizes` nodes."""
        if sizes is None:
            return self.couples_among(None)
        ordered = sizes * (sizes - 1)
        return np.asarray(ordered if self.network.directed else ordered // 2)

    def couples_among(self, among: Bools | None) -> Ints:
        """Per block, how many couples of these nodes can have a tie."""
        if self.mode is None:
            return self.couples(np.bincount(self.block, among).astype(np.int64))
        return np.asarray(self.mode_sizes(among).prod(axis=1))

    def block_couples(self, block: int, size: int | None = None) -> Couples:
        """The couples of a block, or of its first `size` nodes of each mode, by source and then target."""
        size = self.block_sizes[block] if size is None else size
        first = self.block_first[block]
        if self.mode is not None:
            ones, twos = np.bincount(self.mode[first : first + self.block_sizes[block]], minlength=2)
            source, target = np.indices((min(ones, size), min(twos, size))).reshape(2, -1)
            return Couples(first + source, first + ones + target)
        exists = ~np.eye(size, dtype=bool) if self.network.directed else ~np.tri(size, dtype=bool)
        return Couples(*(first + np.array(np.nonzero(exists))))

    @cached_property
    def _node_of(self) -> Ints:
        table = np.full((len(self.network.wave_names), len(self.network.ids)), -1)
        table[self.wave, self.actor] = np.arange(self.nodes)
        return table

    def holds(self, wave: int, actors: Couples) -> Bools:
        """Which couples of actors lie in one block of this wave."""
        source, target = self._node_of[wave, actors.source], self._node_of[wave, actors.target]
        return np.asarray((source >= 0) & (target >= 0) & (self.block[source] == self.block[target]))

    def to_nodes(self, wave: int, actors: Couples) -> Couples:
        """The couples that the frame `holds`, as nodes."""
        kept = actors[self.holds(wave, actors)]
        nodes = Couples(self._node_of[wave, kept.source], self._node_of[wave, kept.target])
        return nodes.ascending() if self.turns else nodes

    def to_actors(self, wave: int, nodes: Couples) -> Couples:
        """Those of these couples of nodes that are of this wave, as actors."""
        kept = nodes[self.wave[nodes.source] == wave]
        actors = Couples(self.actor[kept.source], self.actor[kept.target])
        return actors.ascending() if self.turns else actors

    def in_roster_order(self, actors: Couples) -> Couples:
        """Couples that were listed block by block, as they would be if the nodes followed the roster."""
        if not self.renumbered:
            return actors
        return actors[np.lexsort([actors.keys, self.network.group[actors.source]])]

    def values(self, attribute: Attribute, lag: int) -> Array:
        """An attribute's value per node."""
        return np.asarray(attribute.values[self.wave - lag if attribute.changes else 0, self.actor])
