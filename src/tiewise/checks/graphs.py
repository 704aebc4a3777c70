"""Draws of one wave as lists of neighbours, and the walks over them that goodness of fit needs."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.compiling import compiled, inlined
from tiewise.engine.native import count_bits
from tiewise.network import Couples
from tiewise.terms.triad_types import TRIAD_CODES

OUT, IN, BOTH = 1, 2, 3
"""The states of a dyad, seen from one of its actors. An undirected tie is BOTH."""
STATES = 4
"""With 0 for no tie. A state takes two bits."""
_WORD = 64
"""The bits of an int64."""


class Graphs:
    """Several networks on one roster, side by side, so that each count is one call for them all.

    Node `copy * size + actor` is an actor in one network. Each dyad with a tie stands twice, once from each
    end, sorted by `node` and then `partner`. Results have a row per network.
    """

    def __init__(self, ties: Sequence[Couples], size: int, directed: bool) -> None:
        self.copies, self.size, self.nodes = len(ties), size, len(ties) * size
        shift = np.repeat(np.arange(self.copies) * size, [len(each) for each in ties])
        source = shift + np.concatenate([each.source for each in ties])
        target = shift + np.concatenate([each.target for each in ties])
        forth, back = (OUT, IN) if directed else (BOTH, BOTH)
        # One sort orders the dyads and carries their states along, in the two lowest bits.
        ends = np.r_[(source * self.nodes + target) << 2 | forth, (target * self.nodes + source) << 2 | back]
        ends.sort()
        firsts = np.flatnonzero(np.diff(ends >> 2, prepend=-1))
        self.node, self.partner = np.divmod(ends[firsts] >> 2, self.nodes)
        self.state = np.bitwise_or.reduceat(ends & BOTH, firsts)

    @cached_property
    def partners(self) -> Ints:
        """States, by networks, by actors: the number of dyads in that state."""
        counts = np.bincount(self.state * self.nodes + self.node, minlength=STATES * self.nodes)
        return counts.reshape(STATES, self.copies, self.size)

    def degrees(self, direction: int) -> Ints:
        return np.asarray(self.partners[direction] + self.partners[BOTH])

    @cached_property
    def triangles(self) -> tuple[Ints, Ints]:
        """Ties i→j by their number of two-paths i→k→j, and connected triples by `triad_code`."""
        shared = np.zeros((self.copies, self.size), np.int64)
        triads = np.zeros((self.copies, TRIAD_CODES), np.int64)
        _triangles(self._starts(self.node), self.partner, self.state, shared, triads)
        return shared, triads

    def shared_by_pairs(self, among: Bools) -> Ints:
        """By number of shared partners, from 1: the pairs of these actors, whose partners are all others."""
        counts = np.zeros((self.copies, self.size), np.int64)
        _shared_by_pairs(
            self._starts(self.node), self.partner, np.flatnonzero(np.tile(among, self.copies)), counts
        )
        return counts

    def distances(self, sources: Bools) -> Ints:
        """By length: the number of actors that far from one of the `sources`, summed over those."""
        sent, counts = self.state & OUT > 0, np.zeros((self.copies, self.size + 1), np.int64)
        start, partner = self._starts(self.node[sent]), self.partner[sent]
        # Sources that lie close together reach the same actors at the same time, and share the work.
        order = _depth_first(start, partner)
        _distances(start, partner, order[sources[order % self.size]].reshape(self.copies, -1), counts)
        return counts

    def _starts(self, node: Ints) -> Ints:
        return np.concatenate([[0], np.bincount(node, minlength=self.nodes).cumsum()])


def triad_code(ij: int, ik: int, jk: int) -> int:
    """One number below 64 for the states of three dyads."""
    return ij + STATES * (ik + STATES * jk)


inlined(triad_code)


@compiled
def _triangles(start: Ints, partner: Ints, state: Ints, shared: Ints, triads: Ints) -> None:
    nodes = len(start) - 1
    from_i = np.zeros(nodes, np.int64)
    for i in range(nodes):
        copy = i // shared.shape[1]
        for at in range(start[i], start[i + 1]):
            from_i[partner[at]] = state[at]
        for at in range(start[i], start[i + 1]):
            j = partner[at]
            # Walking each dyad from its busier end keeps a hub from costing its degree squared.
            if (start[j + 1] - start[j], j) > (start[i + 1] - start[i], i):
                continue
            forth = back = 0
            for further in range(start[j], start[j + 1]):
                ik, jk = from_i[partner[further]], state[further]
                if ik:
                    triads[copy, triad_code(state[at], ik, jk)] += partner[further] > max(i, j)
                    forth += ik & (jk >> 1) & 1
                    back += jk & (ik >> 1) & 1
            shared[copy, forth] += state[at] & OUT
            shared[copy, back] += state[at] >> 1
        for at in range(start[i], start[i + 1]):
            from_i[partner[at]] = 0


@compiled
def _shared_by_pairs(start: Ints, partner: Ints, nodes: Ints, counts: Ints) -> None:
    """The first walk from a node counts its two-paths to each later one. The second collects and clears."""
    paths = np.zeros(len(start) - 1, np.int64)
    for i in nodes:
        for collecting in range(2):
            for at in range(start[i], start[i + 1]):
                for further in range(start[partner[at]], start[partner[at] + 1]):
                    j = partner[further]
                    if not collecting:
                        paths[j] += j > i
                    elif paths[j]:
                        counts[i // counts.shape[1], paths[j]] += 1
                        paths[j] = 0


@compiled
def _depth_first(start: Ints, partner: Ints) -> Ints:
    """Every node once, each soon after one that is tied to it."""
    nodes = len(start) - 1
    order, stack, seen = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    done = 0
    for root in range(nodes):
        stack[0], height, seen[root] = root, 1 - seen[root], 1
        while height:
            i = order[done] = stack[height - 1]
            done, height = done + 1, height - 1
            for at in range(start[i], start[i + 1]):
                if not seen[partner[at]]:
                    stack[height], seen[partner[at]] = partner[at], 1
                    height += 1
    return order


@compiled
def _distances(start: Ints, partner: Ints, sources: Ints, counts: Ints) -> None:
    """Breadth-first search from 64 sources at a time, one to each bit of a word."""
    nodes, size = len(start) - 1, counts.shape[1] - 1
    arriving, seen = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    frontier, carried, reached = np.zeros((3, size + 1), np.int64)
    for copy in range(len(sources)):
        for first in range(0, sources.shape[1], _WORD):
            for i in range(copy * size, (copy + 1) * size):
                seen[i] = 0
            width, length = min(_WORD, sources.shape[1] - first), 0
            for bit in range(width):
                i = reached[bit] = sources[copy, first + bit]
                arriving[i] = seen[i] = 1 << bit
            while width:
                for place in range(width):
                    i = frontier[place] = reached[place]
                    carried[place], arriving[i] = arriving[i], 0
                    counts[copy, length] += count_bits(carried[place])
                leaving, width, length = width, 0, length + 1
                for place in range(leaving):
                    for at in range(start[frontier[place]], start[frontier[place] + 1]):
                        j = partner[at]
                        new = carried[place] & ~seen[j]
                        reached[width] = j
                        width += (new != 0) & (arriving[j] == 0)
                        arriving[j] |= new
                        seen[j] |= new
