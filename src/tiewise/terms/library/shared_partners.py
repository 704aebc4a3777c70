"""Sums over ties, or over couples, of a function of their number of shared partners."""

from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import (
    Graph,
    count_shared,
    degree,
    find_shared,
    has,
    neighbour,
    outgoing,
    present,
    step,
)
from tiewise.engine.native import wide
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import Context, Ties
from tiewise.terms.count import Count, Dependence
from tiewise.terms.registry import term
from tiewise.terms.shapes import joined
from tiewise.terms.weights import Weighting, exactly, geometric

PathType = Literal["OTP", "ITP", "OSP", "ISP"]
_PATHS = {
    "OTP": (0, 1, "two-paths", "0>2:{0} 2>1:{1} 0>3:{0} 3>1:{1}"),
    "ITP": (1, 0, "cyclic two-paths", "2>0:{0} 1>2:{1} 3>0:{0} 1>3:{1}"),
    "OSP": (0, 0, "shared targets", "0>2:{0} 1>2:{1} 0>3:{0} 1>3:{1}"),
    "ISP": (1, 1, "shared sources", "2>0:{0} 2>1:{1} 3>0:{0} 3>1:{1}"),
}
"""Whether the partner sends its tie to i, and to j; the type in words; its picture."""
_OVER = {"e": (0, 1, "Ties"), "d": (1, 0, "Couples"), "n": (1, -1, "Untied couples")}
"""The weight of every couple, and the further weight of a couple with a tie."""


@Kernel
def _by_partners(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    every, tied, last, width, values = term.ints[2], term.ints[3], term.ints[4], term.width, term.floats
    a, b = outgoing(graph, term.layers[0]) + term.ints[0], outgoing(graph, term.layers[1]) + term.ints[1]
    if tied and step(graph, term.layers[2]):
        row = min(count_shared(graph, a, i, b, j), last) * width
        for column in range(width):
            out[column] += tied * step(graph, term.layers[2]) * values[row + column]
    for leg in range(2):
        # Node u gains or loses the partner v, which it shares with each k at the end of the other leg.
        sign = step(graph, term.layers[leg])
        if sign == 0:
            continue
        own, other = (b, a) if leg else (a, b)
        u, v = (j, i) if (term.ints[leg] if graph.directed else leg) else (i, j)
        back, focal = other ^ graph.directed, outgoing(graph, term.layers[2]) + leg * graph.directed
        for rank in range(degree(graph, back, v) if every else find_shared(graph, back, v, focal, u)):
            k = neighbour(graph, back, v, rank) if every else wide(graph.found[rank])
            if k != u:
                weight = sign * (every + tied * has(graph, focal, u, k) if every else tied)
                row = (
                    min(count_shared(graph, own, u, other, k) - present(graph, term.layers[leg]), last)
                    * width
                )
                for column in range(width):
                    out[column] += weight * (values[row + width + column] - values[row + column])


def _partners(context: Context, over: str, path: PathType, weighting: Weighting, ties: Ties = None) -> Count:
    every, tied, _ = _OVER[over]
    names, labels = weighting.names, weighting.labels
    layers, marks = (
        ([context.layer] * 3, ("",) * 3) if ties is None else ([], context.tie_labels(ties, 2 + abs(tied)))
    )
    if ties is not None:
        if not context.directed and marks[0] != marks[1]:
            raise context.error("On undirected ties the two legs of a path need the same label.")
        layers = [context.labelled(mark) for mark in (*marks, marks[0])[:3]]
        names = [f"{name}.{joined(marks)}" for name in names]
        labels = [f"{label}: {', '.join(map(context.label_words, marks))}" for label in labels]
    picture = _PATHS[path][3].format(*marks) + f" 0>1:{marks[-1]}" * (over == "e")

    def empty(sizes: Ints) -> Floats:
        return np.outer(every * sizes * (sizes - 1) / (2 - context.directed), weighting.values[0])

    return Count(
        _by_partners,
        names,
        labels,
        layers,
        [*(side * context.directed for side in _PATHS[path][:2]), every, tied, len(weighting.values) - 2],
        weighting.values,
        Dependence.NETWORK if any(map(context.is_modelled, layers[:2])) else Dependence.NONE,
        given_nearby=True,
        empty=empty,
        increasing=weighting.increasing and over != "n",
        non_negative=weighting.decay is None,
        decay=weighting.decay,
        pictures=[
            picture.replace(">", ">" if context.directed else "-")
            * (weighting.increasing or weighting.decay is not None)
        ]
        + [""] * (len(names) - 1),
    )


def _kind(context: Context, path: PathType) -> tuple[str, str]:
    """A path type in a name, and in words."""
    return (f".{path}", _PATHS[path][2]) if context.directed else ("", "shared partners")


def _register(over: str) -> None:
    who = _OVER[over][2]

    def exact(context: Context, d: int | tuple[int, ...], type: PathType = "OTP") -> Count:
        suffix, words = _kind(context, type)
        return _partners(
            context, over, type, exactly(context, d, f"{over}sp{suffix}", f"{who} with {{}} {words}")
        )

    def weighted(
        context: Context,
        decay: float | None = None,
        fixed: bool | None = None,
        cutoff: int = 30,
        type: PathType = "OTP",
        *,
        ties: Ties = None,
    ) -> Count:
        suffix, words = _kind(context, type)
        name = f"gw{over}sp{suffix}"
        label = f"{'Closure: ties' if over == 'e' else who} weighted by their {words}"
        return _partners(context, over, type, geometric(context, decay, fixed, (name, name), label), ties)

    exact.__doc__ = (
        f"{who} (i, j) with exactly `d` shared partners k. On directed ties, `type` is OTP (i→k→j), "
        "ITP (j→k→i), OSP (i→k, j→k) or ISP (k→i, k→j)."
    )
    weighted.__doc__ = (
        f"{who} weighted by their shared partners, as in `{over}sp`: each further partner counts 1 - "
        "exp(-decay) times the last. With no decay, or `fixed=FALSE`, the decay is estimated. `cutoff` has "
        "no effect: all partners count. `ties` labels the leg at i and the leg at "
        f"j{', then the couple' * (over != 'd')}."
    )
    picture = _PATHS["OTP"][3].format("", "") + " 0>1:" * (over == "e")
    for prefix in ("", "d"):
        term(f"{prefix}{over}sp(1)", picture=picture)(exact)
        term(f"{prefix}gw{over}sp(0.5)", picture=picture)(weighted)


for _over in _OVER:
    _register(_over)


def _with_a_partner(context: Context, path: PathType, name: str, label: str, picture: str) -> Count:
    values = np.array([[0.0], [1.0], [1.0]])
    count = _partners(context, "e", path, Weighting([name], [label], values, True))
    return replace(count, pictures=[picture.replace(">", ">" if context.directed else "-")])


@term("transitiveties", picture="0>1: 1>2: 0>2:")
def transitiveties(context: Context) -> Count:
    """Ties i→j with at least one two-path i→k→j."""
    return _with_a_partner(context, "OTP", "transitiveties", "Ties that close a two-path", "0>1: 1>2: 0>2:")


@term("cyclicalties", picture="0>1: 1>2: 2>0:")
def cyclicalties(context: Context) -> Count:
    """Ties i→j with at least one two-path j→k→i."""
    return _with_a_partner(
        context, "ITP", "cyclicalties", "Ties that close a cycle of three", "0>1: 1>2: 2>0:"
    )
