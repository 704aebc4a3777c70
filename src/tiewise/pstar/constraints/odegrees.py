"""`odegrees`: each actor keeps the number of ties that it sends."""

from tiewise.arrays import Ints
from tiewise.formula import Call
from tiewise.network import Couples
from tiewise.pstar.constraints.fixed_counts import FixedCounts
from tiewise.pstar.constraints.protocol import Constraint, Moves
from tiewise.terms.nodes import Nodes


class FixedOutDegrees(FixedCounts):
    name = usage = "odegrees"
    words = "fixed out-degrees"
    on_out_degrees = True

    def __init__(self, call: Call, nodes: Nodes) -> None:
        super().__init__(call, nodes)
        if not nodes.network.directed:
            raise call.span.error("odegrees needs directed ties. Use edges or bd(maxout=).")

    def implies(self, other: Constraint) -> bool:
        return other.on_out_degrees

    def counts(self, couples: Couples) -> Ints:
        return couples.sent(self.nodes.nodes, directed=True)

    def sizes(self) -> Ints:
        return self.nodes.partners()

    def moves(self, dyad: float) -> Moves:
        return Moves(rewire=1.0)
