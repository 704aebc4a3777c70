"""The couples that constraints leave free, held without a list of them all.

Nodes fall into cells, and no free couple leaves its cell. Within a cell a table says, for each kind of sender
and of receiver, whether their couples are free. The few couples that differ from the table are listed. So the
memory grows with the nodes, the exceptions and the square of each cell's kinds, but not with the couples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.model.classes import refined, representatives
from tiewise.model.region.table import table_entries
from tiewise.network import Couples
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

RELEASED = Base("", role="released")
"""Marks the couples of `Region.released` for the sampler."""


@dataclass(frozen=True, eq=False)
class Region:
    cell: Ints
    kind: Ints
    """Per node. A kind lies within one cell, and a cell within one block."""
    row: Ints
    place: Ints
    table: Bools
    """The entry of a couple within a cell is `table[row[source] + place[target]]`."""
    released: Couples
    """The couples that are free although the table says otherwise."""
    excluded: Couples
    """Those that are not, although it says so."""
    sent: Ints
    received: Ints
    """Per node, its number of free couples at that end. An undirected couple counts at both ends."""

    @classmethod
    def of(
        cls, nodes: Nodes, cell: Ints, kind: Ints, unusual: Couples, free: Callable[[Couples], Bools]
    ) -> "Region":
        """`free` must give one answer for all the couples of two kinds, except for the `unusual` ones."""
        directed, size = nodes.network.directed, nodes.nodes
        kind = refined(refined(cell, kind), np.zeros(size) if nodes.mode is None else nodes.mode)
        kind = np.unique(cell * size + kind, return_inverse=True)[1]
        entries, row, place = table_entries(cell, kind)

        unusual = unusual[cell[unusual.source] == cell[unusual.target]].ascending().distinct()
        pairs = representatives(
            kind, entries[entries.source <= entries.target], unusual, np.random.default_rng(0)
        )[0]
        pairs = pairs[nodes.can_join(pairs.source, pairs.target)].ascending()
        table, forward = np.zeros(len(entries), bool), free(pairs)
        table[row[pairs.source] + place[pairs.target]] = forward
        table[row[pairs.target] + place[pairs.source]] = free(pairs.reversed()) if directed else forward

        unusual = unusual | unusual.reversed() if directed else unusual
        listed, usual = free(unusual), table[row[unusual.source] + place[unusual.target]]
        released, excluded = unusual[listed & ~usual], unusual[usual & ~listed]

        def at_source(entries: Couples, released: Couples, excluded: Couples) -> Ints:
            others = np.bincount(kind)[entries.target] - (entries.source == entries.target)
            by_table = np.bincount(entries.source, table * others).astype(np.int64)[kind]
            return by_table + released.sent(size, directed) - excluded.sent(size, directed)

        sent = at_source(entries, released, excluded)
        received = at_source(entries.reversed(), released.reversed(), excluded.reversed())
        # A node with no free couple gets a cell of its own, so that no work is spent on its couples.
        cell = refined(cell, np.where(sent + received > 0, -1, np.arange(size)))
        return cls(cell, refined(cell, kind), row, place, table, released, excluded, sent, received)

    def holds(self, couples: Couples) -> Bools:
        """Which of these couples are free."""
        inside: Bools = self.cell[couples.source] == self.cell[couples.target]
        inside[inside] = self.table[self.row[couples.source[inside]] + self.place[couples.target[inside]]]
        return (inside | couples.among(self.released)) & ~couples.among(self.excluded)
