"""Sums over ties, or over couples, of a function f of their number of shared partners.

A toggled tie plays three roles. As the couple itself, it adds or removes f(s), where s is the number of its
partners. As either leg of a two-path, it gives each couple that the path joins one partner more or fewer,
which changes that couple's part by f(s + 1) - f(s), with s counted without the tie.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import inlined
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
from tiewise.terms.context import AttributeName, Context, TieLabels
from tiewise.terms.count import Count, Dependence
from tiewise.terms.derived import Symmetrized, symmetrized
from tiewise.terms.levels import Levels, refuse_pooling
from tiewise.terms.library.interactions import sums_of, within_levels
from tiewise.terms.registry import term
from tiewise.terms.shapes import joined
from tiewise.terms.weights import Weighting, exactly, geometric

PathType = Literal["OTP", "ITP", "OSP", "ISP", "RTP"]


class _Path(NamedTuple):
    sends_to_i: bool
    """Whether the partner sends its tie to i, or receives it."""
    sends_to_j: bool
    words: str
    picture: str


class _Summed(NamedTuple):
    """Which couples the sum runs over."""

    every: int
    """The weight of every couple."""
    tied: int
    """The further weight of a couple with a tie."""
    words: str


_PATHS = {
    "OTP": _Path(False, True, "two-paths", "0>2:{0} 2>1:{1} 0>3:{0} 3>1:{1}"),
    "ITP": _Path(True, False, "cyclic two-paths", "2>0:{0} 1>2:{1} 3>0:{0} 1>3:{1}"),
    "OSP": _Path(False, False, "shared targets", "0>2:{0} 1>2:{1} 0>3:{0} 1>3:{1}"),
    "ISP": _Path(True, True, "shared sources", "2>0:{0} 2>1:{1} 3>0:{0} 3>1:{1}"),
}
_OVER = {"e": _Summed(0, 1, "Ties"), "d": _Summed(1, 0, "Pairs"), "n": _Summed(1, -1, "Untied pairs")}
"""Edgewise, dyadwise and non-edgewise."""

# `term.layers` holds the layers of the two legs and of the couple. `term.floats` holds f, with a row for each
# s. `term.ints` holds the `_Path` leg by leg, the `_Summed`, and the last row that has another after it.
_LEG_AT_I, _LEG_AT_J, _COUPLE = range(3)
_SENDS_TO_I, _SENDS_TO_J, _EVERY, _TIED, _LAST_ROW = range(5)


@inlined
def _add_change(
    graph: Graph, term: Term, i: int, j: int, out: Floats, width: int, every: int, tied: int
) -> None:
    last, values = term.ints[_LAST_ROW], term.floats
    a = outgoing(graph, term.layers[_LEG_AT_I]) + term.ints[_SENDS_TO_I]
    b = outgoing(graph, term.layers[_LEG_AT_J]) + term.ints[_SENDS_TO_J]
    if tied and step(graph, term.layers[_COUPLE]):
        row = min(count_shared(graph, a, i, b, j), last) * width
        for column in range(width):
            out[column] += tied * step(graph, term.layers[_COUPLE]) * values[row + column]
    for leg in range(_LEG_AT_I, _LEG_AT_J + 1):
        # Node u gains or loses the partner v, which it shares with each k at the end of the other leg.
        sign = step(graph, term.layers[leg])
        if sign == 0:
            continue
        own, other = (b, a) if leg else (a, b)
        u, v = (j, i) if (term.ints[_SENDS_TO_I + leg] if graph.directed else leg) else (i, j)
        back, focal = other ^ graph.directed, outgoing(graph, term.layers[_COUPLE]) + leg * graph.directed
        for rank in range(degree(graph, back, v) if every else find_shared(graph, back, v, focal, u)):
            k = neighbour(graph, back, v, rank) if every else wide(graph.found[rank])
            if k != u:
                weight = sign * (every + tied * has(graph, focal, u, k) if every else tied)
                others = count_shared(graph, own, u, other, k) - present(graph, term.layers[leg])
                row = min(others, last) * width
                for column in range(width):
                    out[column] += weight * (values[row + width + column] - values[row + column])


@Kernel
def _by_partners(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    _add_change(graph, term, i, j, out, term.width, term.ints[_EVERY], term.ints[_TIED])


@Kernel
def _one_sum_over_ties(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """The usual case, as in gwesp, which is quicker for being compiled with its constants."""
    _add_change(graph, term, i, j, out, 1, 0, 1)


def _picture(over: str, path: PathType, marks: tuple[str, ...]) -> str:
    legs = _PATHS[path].picture.format(*marks)
    return f"{legs} 0>1:{marks[-1]}" if over == "e" else legs


def _drawn(context: Context, picture: str) -> str:
    return picture if context.directed else picture.replace(">", "-")


def _partners(
    context: Context, over: str, path: PathType, weighting: Weighting, ties: TieLabels = None
) -> Count:
    if path == "RTP" and context.directed:
        if ties is not None:
            raise context.error('ties= cannot label the paths of type="RTP". Use Form() or Persist().')
        return _reciprocated(context, over, weighting)
    path = "OTP" if path == "RTP" else path
    every, tied, _ = _OVER[over]
    names, labels = weighting.names, weighting.labels
    marks: tuple[str, ...]
    if ties is None:
        layers, marks = [context.layer] * 3, ("",) * 3
    else:
        marks = context.tie_labels(ties, 3 if tied else 2)
        if not context.directed and marks[0] != marks[1]:
            raise context.error("On undirected ties the two legs of a path need the same label.")
        # A sum over every couple ignores the couple's own layer, so any will do.
        layers = [context.labelled(mark) for mark in (marks if tied else (*marks, marks[0]))]
        names = [f"{name}.{joined(marks)}" for name in names]
        labels = [f"{label}: {', '.join(map(context.label_words, marks))}" for label in labels]
    weighted = weighting.increasing or weighting.decay is not None
    picture = _drawn(context, _picture(over, path, marks)) if weighted else ""
    sides = [_PATHS[path].sends_to_i, _PATHS[path].sends_to_j] if context.directed else [False, False]

    def empty(sizes: Ints) -> Floats:
        return np.outer(every * context.frame.couples(sizes), weighting.values[0])

    return Count(
        _one_sum_over_ties if over == "e" and len(names) == 1 else _by_partners,
        names,
        labels,
        layers,
        [*sides, every, tied, len(weighting.values) - 2],
        weighting.values,
        Dependence.NETWORK if any(map(context.is_modelled, layers[:2])) else Dependence.NONE,
        given_nearby=True,
        empty=empty,
        increasing=weighting.increasing and over != "n",
        non_negative=weighting.decay is None,
        decay=weighting.decay,
        pictures=[picture] + [""] * (len(names) - 1),
    )


def _reciprocated(context: Context, over: str, weighting: Weighting) -> Count:
    """Partners with mutual ties to both. A pair's two ties are its weak and its strong undirected tie."""
    count = symmetrized(_partners(context.undirected("RTP"), over, "OTP", weighting), "strong")
    legs = count.layers[:_COUPLE]
    parts = [
        replace(count, layers=[*legs, Symmetrized(context.layer, "", rule)], nodes=context.nodes)
        for rule in ("weak", "strong")
    ]
    weights = np.tile(np.eye(len(count.names)), 2)
    summed = sums_of(context.frame, parts, weights, weighting.names, weighting.labels)
    return replace(summed, decay=count.decay)


def _kind(context: Context, path: PathType) -> tuple[str, str]:
    """A path type in a name, and in words."""
    if not context.directed:
        return "", "shared partners"
    return f".{path}", "partners in mutual ties" if path == "RTP" else _PATHS[path].words


def _register(over: str) -> None:
    who = _OVER[over].words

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
        ties: TieLabels = None,
    ) -> Count:
        suffix, words = _kind(context, type)
        name = f"gw{over}sp{suffix}"
        label = f"{'Closure: ties' if over == 'e' else who} weighted by their {words}"
        return _partners(context, over, type, geometric(context, decay, fixed, (name, name), label), ties)

    exact.__doc__ = (
        f"{who} (i, j) with exactly `d` shared partners k. On directed ties, (i, j) is ordered and `type` is "
        "OTP (i→k→j), ITP (j→k→i), OSP (i→k, j→k), ISP (k→i, k→j) or RTP (i↔k↔j)."
    )
    labelled = "the leg at i and the leg at j" if over == "d" else "the leg at i, the leg at j, then the pair"
    weighted.__doc__ = (
        f"{who} weighted by their shared partners, as in `{over}sp`: each further partner counts 1 - "
        "exp(-decay) times the last. With no decay, or `fixed=FALSE`, the decay is estimated. `cutoff` has "
        f"no effect: all partners count. `ties` labels {labelled}."
    )
    picture = _picture(over, "OTP", ("", ""))
    for prefix in ("", "d"):
        term(f"{prefix}{over}sp(1)", picture=picture)(exact)
        term(f"{prefix}gw{over}sp(0.5)", picture=picture)(weighted)


for _over in _OVER:
    _register(_over)


def _with_a_partner(context: Context, path: PathType, name: str, label: str, picture: str) -> Count:
    values = np.array([[0.0], [1.0], [1.0]])
    count = _partners(context, "e", path, Weighting([name], [label], values, True))
    return replace(count, pictures=[_drawn(context, picture)])


@term("transitiveties", picture="0>1: 1>2: 0>2:")
def transitiveties(context: Context, attr: AttributeName | None = None, levels: Levels = None) -> Count:
    """Ties i→j with at least one two-path i→k→j. `attr` keeps those whose three actors have one value."""
    count = _with_a_partner(context, "OTP", "transitiveties", "Ties that close a two-path", "0>1: 1>2: 0>2:")
    refuse_pooling(context, levels)
    return within_levels(context, count, attr)


@term("cyclicalties", picture="0>1: 1>2: 2>0:")
def cyclicalties(context: Context, attr: AttributeName | None = None, levels: Levels = None) -> Count:
    """Ties i→j with at least one two-path j→k→i. `attr` keeps those whose three actors have one value."""
    label = "Ties that close a cycle of three"
    count = _with_a_partner(context, "ITP", "cyclicalties", label, "0>1: 1>2: 2>0:")
    refuse_pooling(context, levels)
    return within_levels(context, count, attr)


@term("simmelianties", suits="directed", instead="transitiveties")
def simmelianties(context: Context) -> Count:
    """Ties that lie in at least one triad with all six ties."""
    pairs = Weighting(["simmelianties"], ["Ties in a fully mutual triad"], np.array([[0.0], [2], [2]]), True)
    return symmetrized(_partners(context.undirected("simmelianties"), "e", "OTP", pairs), "strong")
