"""From the text of `constraints=` to the constraints that it names."""

import numpy as np

from tiewise.errors import BlankError, DataError, TiewiseError, listing, suggestion
from tiewise.formula import Call, Span, parse
from tiewise.pstar.constraints import degrees
from tiewise.pstar.constraints.bd import BoundedDegrees
from tiewise.pstar.constraints.blockdiag import BlockDiagonal
from tiewise.pstar.constraints.combined import Constraints
from tiewise.pstar.constraints.dyads import Blocks, Dyads
from tiewise.pstar.constraints.edges import FixedEdges
from tiewise.pstar.constraints.fixed_pairs import FixedPairs, Levels
from tiewise.pstar.constraints.fixedas import FixAllBut, FixedAs
from tiewise.pstar.constraints.protocol import Constraint
from tiewise.terms.nodes import Nodes

_KINDS: tuple[type[Constraint], ...] = (
    BoundedDegrees,
    FixedEdges,
    degrees.FixedOutDegrees,
    degrees.FixedInDegrees,
    degrees.FixedFirstModeDegrees,
    degrees.FixedSecondModeDegrees,
    degrees.FixedDegrees,
    Blocks,
    BlockDiagonal,
    FixedAs,
    FixAllBut,
    Dyads,
)
REGISTRY = {kind.name: kind for kind in _KINDS}
"""In the order in which messages name them."""
_OTHER_NAMES = {"nodedegrees": "degrees"}
_FEWEST_FREE = 0.2
"""The least share of the couples that must be free, where a step draws several of them blindly and they
follow no pattern. Three such draws then all succeed about once in a hundred steps."""


def read_constraints(text: str | None, nodes: Nodes, levels: Levels | None = None) -> Constraints:
    if text is None or (isinstance(text, str) and not text.strip("~. ")):
        return Constraints()
    if not isinstance(text, str):
        raise TiewiseError(f'constraints is text such as "bd(maxout=5)" or "degrees", not {text!r}.')
    formula = parse(text)
    calls: dict[str, list[Call]] = {name: [] for name in REGISTRY}
    for call in formula.calls:
        name = _OTHER_NAMES.get(call.name, call.name)
        if name == ".":
            continue
        if name not in REGISTRY:
            known = listing(REGISTRY, len(REGISTRY))
            raise call.span.error(f"The constraints are {known}.{suggestion(name, REGISTRY)}")
        if calls[name] and not REGISTRY[name].repeatable:
            raise call.span.error(f"{name} is given twice. Remove one.")
        calls[name].append(call)
    try:
        given = [
            kind(call, nodes, levels or {}) if issubclass(kind, FixedPairs) else kind(call, nodes)
            for name, kind in REGISTRY.items()
            for call in calls[name]
        ]
    except BlankError as error:
        raise DataError(f"{error.args[0]} What a constraint reads cannot be imputed.") from None
    if sum(isinstance(own, degrees.FixedAtOneEnd) for own in given) > 1 and not calls["degrees"]:
        given.append(degrees.FixedDegrees(Call("degrees", formula.span), nodes))
    found = Constraints(tuple(given))
    _check_reachable(found, nodes, formula.span)
    return found


def _check_reachable(found: Constraints, nodes: Nodes, span: Span) -> None:
    """Refuse the combinations under which the chains would miss networks, or all but do so."""
    if len(found.active) > 1:
        bounds, counts = found.active
        # The moves that keep the number of ties can get round the limits of senders, but no others.
        if isinstance(counts, FixedEdges) and not bounds.on_out_degrees:
            raise span.error(
                f"With {found.words}, actors at a limit could not trade ties, so the chains would miss "
                "networks. Keep one of the two constraints."
            )
        if not isinstance(counts, FixedEdges) and not bounds.single_toggles:
            raise span.error('These fix every degree, so write constraints="degrees".')
    if (region := found.region) is None:
        return
    if not region.sent.any():
        raise span.error("These constraints fix every pair, so there is no tie to model.")
    moves, size = found.moves(0.0), np.bincount(region.cell)
    if (moves.trail or moves.cycle) and len(region.released):
        partners = size[region.cell] - 1
        if nodes.mode is not None:
            partners = size[region.cell] - np.bincount(side := 2 * region.cell + nodes.mode)[side]
        if region.sent.sum() < _FEWEST_FREE * partners.sum():
            raise span.error(
                f"With {found.active[-1].words}, a change must be passed along from actor to actor. Under "
                f"{_FEWEST_FREE:.0%} of the pairs are free, which is too few for the chains to find such "
                "paths. Free more pairs, or use edges or bd(maxout=) alone to limit the ties."
            )
