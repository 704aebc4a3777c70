"""Terms in which a value depends on other values: reciprocity, actors who differ, and closure."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import Graph, degree, incoming, neighbour, outgoing
from tiewise.engine.statistics import Kernel, Term
from tiewise.engine.values import BLOCK, RECEIVED, SENT, SUMS, value, value_beside
from tiewise.terms.count import Count, Dependence
from tiewise.terms.valued.context import ValuedContext, valued_term

_MIN, _GEOMEAN, _PRODUCT, _NABSDIFF = range(4)
"""The ways to join two values."""
_MUTUAL = {
    "min": (_MIN, "min", "the lower of the two values"),
    "nabsdiff": (_NABSDIFF, "nabsdiff", "less the difference of the two values"),
    "product": (_PRODUCT, "product", "the product of the two values"),
    "geometric": (_GEOMEAN, "geom.mean", "the geometric mean of the two values"),
}


@inlined
def _joined(way: int, first: float, second: float) -> float:
    if way == _MIN:
        return min(first, second)
    if way == _NABSDIFF:
        return -abs(first - second)
    return math.sqrt(first * second) if way == _GEOMEAN else first * second


@Kernel
def _mutual(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    way, back = term.ints[0], float(value(graph, j, i))
    out[0] += _joined(way, float(graph.values.new), back) - _joined(way, float(graph.values.old), back)


@valued_term('mutual("min")', suits="directed", instead="sum: every undirected tie is mutual")
def mutual(context: ValuedContext, form: Literal["min", "nabsdiff", "product", "geometric"] = "min") -> Count:
    """The sum over pairs of their two values, joined as `form` says."""
    way, name, words = _MUTUAL[form]
    if way == _GEOMEAN:
        context.require_no_negatives("A geometric mean")
    names, labels = [f"mutual.{name}"], [f"Reciprocity: {words}"]
    return Count(_mutual, names, labels, [context.values], [way], (), Dependence.DYAD)


# `term.ints` holds these two. `term.floats` holds, per node, 1 / (n - 2) and the weight of the centring.
_SIDE, _ROOT = range(2)


@Kernel
def _covariance(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """With R the actors' sums of z, and T the sum over the N pairs, it is (ΣR² - Σz²) / (n - 2) - T² / N.

    The last part is the centring. Undirected ties have half the first part.
    """
    values, side, root = graph.values, term.ints[_SIDE], term.ints[_ROOT]
    old = math.sqrt(values.old) if root else float(values.old)
    change = (math.sqrt(values.new) if root else float(values.new)) - old
    if graph.directed:
        others = 2 * (values.sums[SUMS * (j if side == RECEIVED else i) + side + root] - old)
    else:
        others = values.sums[SUMS * i + SENT + root] + values.sums[SUMS * j + SENT + root] - 2 * old
    total = values.sums[SUMS * graph.first[i] + BLOCK + root]
    out[0] += change * (others * term.floats[2 * i] - (2 * total + change) * term.floats[2 * i + 1])


def _register_covariance(name: str, side: int, words: str) -> None:
    def build(
        context: ValuedContext, center: bool = False, transform: Literal["identity", "sqrt"] = "identity"
    ) -> Count:
        frame, root = context.frame, transform == "sqrt"
        _require_one_mode(context, name, 'B(~b1star(2) + b2star(2), "nonzero")')
        if root:
            context.require_no_negatives("A square root")
        weights = [1 / np.maximum(frame.block_sizes - 2, 1), center / np.maximum(frame.couples(), 1)]
        by_block = np.column_stack(weights) * (frame.block_sizes[:, None] > 2)
        details = ["centred"] * center + ["of square roots"] * root
        label = f"Actors differ in the values that they {words}" + f" ({', '.join(details)})" * bool(details)
        return Count(
            _covariance, [name], [label], [context.values], [side, root], by_block[frame.block].ravel()
        )

    def of_roots(context: ValuedContext, center: bool = True) -> Count:
        return build(context, center, "sqrt")

    build.__doc__ = f"The sum over actors of the products of two values that they {words}, over n - 2."
    of_roots.__doc__ = f'`{name}(center, transform="sqrt")` under its older name.'
    undirected = name == "nodecovar"
    suits: Literal["directed", "undirected"] = "undirected" if undirected else "directed"
    instead = "nodeocovar or nodeicovar" if undirected else "nodecovar"
    valued_term(name, suits=suits, instead=instead)(build)
    valued_term(name.replace("covar", "sqrtcovar"), suits=suits, instead=instead)(of_roots)


def _require_one_mode(context: ValuedContext, name: str, instead: str) -> None:
    if context.frame.network.two_mode:
        raise context.error(f"{name} needs one kind of actor, and these data have two modes. Use {instead}.")


_register_covariance("nodecovar", SENT, "have")
_register_covariance("nodeocovar", SENT, "send")
_register_covariance("nodeicovar", RECEIVED, "receive")

# The places in `term.ints`.
_TWOPATH, _SUMMED, _AFFECT, _CYCLIC = range(4)


@callee
def _support(
    graph: Graph, term: Term, first: int, last: int, without: int, least: float, enough: float
) -> float:
    """The two-paths from `first` to `last` but that through `without`, combined with one of strength `least`.

    The search ends on reaching `enough`, beyond which the caller sees no difference.
    """
    view, found = outgoing(graph, graph.values.base), least
    for rank in range(degree(graph, view, first)):
        middle, leg = neighbour(graph, view, first, rank), float(value_beside(graph, view, first, rank))
        too_weak = term.ints[_TWOPATH] == _MIN and not term.ints[_SUMMED] and leg <= found
        if middle != without and not too_weak:
            path = _joined(term.ints[_TWOPATH], leg, float(value(graph, middle, last)))
            found = found + path if term.ints[_SUMMED] else max(found, path)
            if found >= enough:
                break
    return found


@inlined
def _through(graph: Graph, term: Term, first: int, middle: int, last: int, other_leg: int) -> float:
    """What the changing leg of this two-path does for the tie that the path supports."""
    old = _joined(term.ints[_TWOPATH], float(graph.values.old), float(other_leg))
    new = _joined(term.ints[_TWOPATH], float(graph.values.new), float(other_leg))
    if old == new:
        return 0.0
    tie = float(value(graph, last, first) if term.ints[_CYCLIC] else value(graph, first, last))
    enough = tie if term.ints[_AFFECT] == _MIN else math.inf
    if not tie or min(old, new) >= enough:
        return 0.0
    if term.ints[_SUMMED]:
        rest = _support(graph, term, first, last, middle, 0.0, enough)
        old, new = old + rest, new + rest
    else:
        rest = _support(graph, term, first, last, middle, min(old, new), min(enough, max(old, new)))
        old, new = max(old, rest), max(new, rest)
    return _joined(term.ints[_AFFECT], tie, new) - _joined(term.ints[_AFFECT], tie, old)


@Kernel
def _closure(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """The tie's own support counts, and so does the tie as the first and as the second leg of two-paths."""
    old, new, affect = float(graph.values.old), float(graph.values.new), term.ints[_AFFECT]
    first, last = (j, i) if term.ints[_CYCLIC] else (i, j)
    own = _support(graph, term, first, last, -1, 0.0, max(old, new) if affect == _MIN else math.inf)
    change = _joined(affect, new, own) - _joined(affect, old, own)
    sent, received = outgoing(graph, graph.values.base), incoming(graph, graph.values.base)
    for rank in range(degree(graph, sent, j)):
        change += _through(
            graph, term, i, j, neighbour(graph, sent, j, rank), value_beside(graph, sent, j, rank)
        )
    for rank in range(degree(graph, received, i)):
        k = neighbour(graph, received, i, rank)
        change += _through(graph, term, k, i, j, value_beside(graph, received, i, rank))
    out[0] += change


def _register_closure(name: str, cyclic: bool, words: str, paths: str) -> None:
    def build(
        context: ValuedContext,
        twopath: Literal["min", "geomean"] = "min",
        combine: Literal["max", "sum"] = "max",
        affect: Literal["min", "geomean"] = "min",
    ) -> Count:
        _require_one_mode(context, name, 'B(~cycle(4), "nonzero")')
        context.require_no_negatives(name)
        ways = {"min": _MIN, "geomean": _GEOMEAN}
        ints = [ways[twopath], combine == "sum", ways[affect], cyclic]
        label = f"{words}: value matched by {'its two-paths together' if combine == 'sum' else 'a two-path'}"
        if "geomean" in (twopath, affect):
            label += f" ({twopath}, {affect})"
        count = Count(_closure, [f"{name}.{twopath}.{combine}.{affect}"], [label], [context.values], ints)
        return replace(count, non_negative=True)

    build.__doc__ = (
        f"The sum over pairs i→j of the value, joined by `affect` with the two-paths {paths}. `twopath` "
        "joins a path's two values, and `combine` the paths."
    )
    valued_term(name)(build)


_register_closure("transitiveweights", False, "Transitivity", "i→k→j")
_register_closure("cyclicalweights", True, "Cycles", "j→k→i")
