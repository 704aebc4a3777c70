"""Sums over actors of a function of their neighbours: the range of their values, or their variety."""

from typing import Literal

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.graph import Graph, degree, incoming, neighbour, outgoing, present, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, chosen, columns, doubtful_choice, factor
from tiewise.terms.registry import term

# `term.ints` says whether a tie counts for its sender and for its receiver. A number for each node follows.
_SENDER, _RECEIVER, _NODES = range(3)
_WHOSE = {
    "node": (True, True, "an actor's neighbours"),
    "nodeo": (True, False, "those whom an actor names"),
    "nodei": (False, True, "those who name an actor"),
}


@Kernel
def _by_range(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """A node's number says whether its range counts. `term.floats` holds each node's value."""
    layer = term.layers[0]
    for side in range(_SENDER, _RECEIVER + 1):
        node, new = (j, i) if side == _RECEIVER else (i, j)
        view = incoming(graph, layer) if side == _RECEIVER else outgoing(graph, layer)
        if term.ints[side] and term.ints[_NODES + node] and degree(graph, view, node) > present(graph, layer):
            low, high = np.inf, -np.inf
            for rank in range(degree(graph, view, node)):
                k = neighbour(graph, view, node, rank)
                if k != new:
                    low, high = min(low, term.floats[k]), max(high, term.floats[k])
            out[0] += step(graph, layer) * max(low - term.floats[new], term.floats[new] - high, 0.0)


def range_count(
    context: Context, name: str, label: str, values: Floats, ends: tuple[bool, bool], whose: Bools
) -> Count:
    """For the nodes `whose` ranges count, as senders and as receivers if `ends` says so."""
    return Count(_by_range, [name], [label], [context.layer], np.append(ends, whose), values, increasing=True)


@Kernel
def _by_variety(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """A node's number is its level, or -1. If both ends count, neighbours in both directions do."""
    layer, both = term.layers[0], term.ints[_SENDER] * term.ints[_RECEIVER] * graph.directed
    for side in range(_SENDER, _RECEIVER + 1):
        node, new = (j, i) if side == _RECEIVER else (i, j)
        own = incoming(graph, layer) if side == _RECEIVER else outgoing(graph, layer)
        if term.ints[side] and term.ints[_NODES + new] >= 0:
            alike = -present(graph, layer)
            for turned in range(1 + both):
                for rank in range(degree(graph, own ^ turned, node)):
                    k = neighbour(graph, own ^ turned, node, rank)
                    alike += term.ints[_NODES + k] == term.ints[_NODES + new]
            out[0] += step(graph, layer) * (alike == 0)


def _register(prefix: str) -> None:
    sender, receiver, whom = _WHOSE[prefix]

    def spread(context: Context, attr: AttributeName, *, lag: int | None = None) -> Count:
        values, name, words = context.numbers(attr, lag)
        label, everyone = f"Range of {words} among {whom}", np.ones(len(values), bool)
        return range_count(context, f"{prefix}covrange.{name}", label, values, (sender, receiver), everyone)

    def variety(
        context: Context, attr: AttributeName, levels: Levels = True, *, lag: int | None = None
    ) -> Count:
        found = factor(context, attr, lag)
        kept = chosen(context, found.levels, levels)
        codes = found.cells if levels is True else columns(found.codes, kept, len(found.levels))
        names = [f"{prefix}factordistinct.{found.name}{doubtful_choice(found, levels, kept)}"]
        labels = [f"Variety of {found.words} among {whom}"]
        return Count(
            _by_variety, names, labels, [context.layer], np.append([sender, receiver], codes), increasing=True
        )

    added = " On directed ties, the ranges in the two directions are added." if prefix == "node" else ""
    spread.__doc__ = f"The sum over actors of the range of a numeric attribute among {whom}.{added}"
    variety.__doc__ = f"The sum over actors of the number of an attribute's `levels` that occur among {whom}."
    suits: Literal["any", "directed"] = "any" if prefix == "node" else "directed"
    term(f'{prefix}covrange("citations")', suits=suits, instead="nodecovrange")(spread)
    term(f'{prefix}factordistinct("discipline")', suits=suits, instead="nodefactordistinct")(variety)


for _prefix in _WHOSE:
    _register(_prefix)


@Kernel
def _by_isolated_tie(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """The tie is isolated if its ends have no other. An end's only other tie may have been so."""
    layer = term.layers[0]
    view, held = outgoing(graph, layer), present(graph, layer)
    change = int(degree(graph, view, i) == held and degree(graph, view, j) == held)
    for node, other in ((i, j), (j, i)):
        for rank in range(degree(graph, view, node) if degree(graph, view, node) == held + 1 else 0):
            k = neighbour(graph, view, node, rank)
            change -= k != other and degree(graph, view, k) == 1
    out[0] += step(graph, layer) * change


@term("isolatededges", suits="undirected", instead="Symmetrize(~isolatededges)")
def isolatededges(context: Context) -> Count:
    """Ties whose two actors have no other."""
    labels = ["Tie whose actors have no other"]
    return Count(_by_isolated_tie, ["isolatededges"], labels, [context.layer], non_negative=True)
