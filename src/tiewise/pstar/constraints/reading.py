"""From the text of `constraints=` to the constraints that it names."""

from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.formula import Call, parse
from tiewise.pstar.constraints.bd import BoundedDegrees
from tiewise.pstar.constraints.combined import Constraints
from tiewise.pstar.constraints.degrees import FixedOutDegrees
from tiewise.pstar.constraints.edges import FixedEdges
from tiewise.pstar.constraints.protocol import Constraint
from tiewise.terms.nodes import Nodes

REGISTRY: dict[str, type[Constraint]] = {
    kind.name: kind for kind in (BoundedDegrees, FixedEdges, FixedOutDegrees)
}
"""In the order in which messages name them."""


def read_constraints(text: str | None, nodes: Nodes, levels: object = None) -> Constraints:
    usages = [kind.usage for kind in REGISTRY.values()]
    if text is None or (isinstance(text, str) and not text.strip("~. ")):
        return Constraints()
    if not isinstance(text, str):
        raise TiewiseError(f"constraints is text such as {listing(map(repr, usages))}, not {text!r}.")
    calls: dict[str, Call] = {}
    for call in parse(text).calls:
        if call.name == ".":
            continue
        if call.name in calls:
            raise call.span.error(f"{call.name} is given twice. Remove one.")
        if call.name not in REGISTRY:
            raise call.span.error(f"The constraints are {listing(usages)}.{suggestion(call.name, REGISTRY)}")
        calls[call.name] = call
    found = Constraints(tuple(kind(calls[name], nodes) for name, kind in REGISTRY.items() if name in calls))
    # The moves that keep a number of ties can get round the limits of senders, but no others.
    if len(found.active) > 1 and not all(own.on_out_degrees for own in found.active):
        raise calls[found.active[0].name].span.error(
            f"With {found.words}, actors at a limit could not trade ties, so the chains would miss "
            "networks. Keep one of the two constraints."
        )
    return found
