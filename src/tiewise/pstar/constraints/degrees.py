"""`odegrees`, `idegrees`, `b1degrees`, `b2degrees` and `degrees`: actors keep their numbers of ties.

Where one end of the ties is kept, each actor at that end chooses its partners on its own, and rewiring one
tie at a time reaches every choice. Where both are, ties move round cycles, as `engine.cycles` does.
"""

from typing import ClassVar

import numpy as np

from tiewise.arrays import Ints
from tiewise.formula import Call
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.edges import FixedEdges
from tiewise.pstar.constraints.fixed_counts import FixedCounts
from tiewise.pstar.constraints.protocol import Constraint, Moves
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

SOURCE, TARGET = range(2)
"""The ends of a tie: its sender and its receiver, or its nodes of the first mode and of the second."""


class FixedAtOneEnd(FixedCounts):
    end: ClassVar[int]
    two_mode: ClassVar[bool] = False

    def __init__(self, call: Call, nodes: Nodes) -> None:
        super().__init__(call, nodes)
        network = nodes.network
        if not (network.two_mode if self.two_mode else network.directed):
            instead = "b1degrees, b2degrees" if network.two_mode else "degrees"
            if network.directed:
                instead = "odegrees, idegrees"
            needs = "a network of two modes" if self.two_mode else "directed ties"
            raise call.span.error(f"{self.name} needs {needs}. Use {instead}, edges or bd(maxout=).")

    def _at_own_end(self, per_node: tuple[Ints, Ints]) -> Ints:
        mode = self.nodes.mode
        return per_node[self.end] if mode is None else per_node[self.end] * (mode == self.end)

    def implies(self, other: Constraint) -> bool:
        if other.bounds is None:
            return isinstance(other, FixedEdges)
        opposite = (other.bounds.received, other.bounds.sent)[self.end].limited
        return not np.any(opposite if self.nodes.mode is None else opposite[self.nodes.mode != self.end])

    def counts(self, couples: Couples) -> Ints:
        return np.bincount((couples.source, couples.target)[self.end], minlength=self.nodes.nodes)

    def sizes(self, space: SampleSpace, base: Base) -> Ints:
        return self._at_own_end(space.free_partners(base))

    def moves(self, dyad: float) -> Moves:
        return Moves(rewire=1.0, at_target=self.end == TARGET)


class FixedOutDegrees(FixedAtOneEnd):
    name = usage = "odegrees"
    words, end = "fixed out-degrees", SOURCE


class FixedInDegrees(FixedAtOneEnd):
    name = usage = "idegrees"
    words, end = "fixed in-degrees", TARGET


class FixedFirstModeDegrees(FixedAtOneEnd):
    name = usage = "b1degrees"
    words, end, two_mode = "fixed degrees in the first mode", SOURCE, True


class FixedSecondModeDegrees(FixedAtOneEnd):
    name = usage = "b2degrees"
    words, end, two_mode = "fixed degrees in the second mode", TARGET, True


class FixedDegrees(FixedCounts):
    name = usage = "degrees"

    def __init__(self, call: Call, nodes: Nodes) -> None:
        super().__init__(call, nodes)
        self.words = "fixed in- and out-degrees" if nodes.network.directed else "fixed degrees"

    def implies(self, other: Constraint) -> bool:
        return True

    def moves(self, dyad: float) -> Moves:
        return Moves(cycle=1.0)

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> None:
        """No formula counts the networks with given degrees."""
