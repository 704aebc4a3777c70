"""`edges`: each block keeps its number of ties."""

import numpy as np

from tiewise.arrays import Ints
from tiewise.formula import Call
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.fixed_counts import FixedCounts
from tiewise.pstar.constraints.protocol import Moves
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

_REWIRING = 0.2
"""The share of steps that move a tie within one sender, which is all that a sender at its limit can do."""


class FixedEdges(FixedCounts):
    name = usage = "edges"
    words = "a fixed number of ties"

    def __init__(self, call: Call, nodes: Nodes) -> None:
        super().__init__(call, nodes)
        self.on_out_degrees = nodes.network.directed

    def counts(self, couples: Couples) -> Ints:
        return np.bincount(self.nodes.block[couples.source], minlength=len(self.nodes.block_sizes))

    def sizes(self, space: SampleSpace, base: Base) -> Ints:
        ends = np.bincount(self.nodes.block, space.free_partners(base)[0]).astype(np.int64)
        return ends if self.nodes.network.directed else ends // 2

    def moves(self, dyad: float) -> Moves:
        rewire = _REWIRING if self.nodes.network.directed else 0.0
        return Moves(rewire=rewire, swap=1 - rewire)
