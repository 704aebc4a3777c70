"""Sums over actors of a function f of their degree.

A tie adds f(d + 1) - f(d) at each end that counts, where d is that end's degree without the tie.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, degree, incoming, outgoing, present, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context, TieLabels
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, chosen, columns, factor, refuse_pooling, spelled
from tiewise.terms.library.configurations import WORDS, shape_count
from tiewise.terms.library.interactions import within_levels
from tiewise.terms.registry import term
from tiewise.terms.shapes import MAX_ACTORS, joined, star
from tiewise.terms.weights import MAX_DECAY, Weighting, exactly, geometric, in_ranges, stars_of, whole_numbers


class _Side(NamedTuple):
    """Which of an actor's ties make its degree."""

    sent: bool
    received: bool
    words: str


_SIDES = {
    "": _Side(True, True, "degree"),
    "o": _Side(True, False, "out-degree"),
    "i": _Side(False, True, "in-degree"),
}
_BY_DOC = (
    "`by` counts them for each of an attribute's `levels`; or, with `homophily=TRUE`, counts only the ties "
    "within a level toward the degree."
)

# `term.floats` holds f(d + 1) - f(d), with a row for each d. `term.ints` holds the `_Side`, that table's last
# row and its width, and whether there are statistics by level. If so, each node's first column or -1 follows.
_SENT, _RECEIVED, _LAST_ROW, _WIDTH, _BY_LEVEL, _FIRST_COLUMNS = range(6)


@Kernel
def _by_degree(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    layer, width = term.layers[0], term.ints[_WIDTH]
    sent, received = term.ints[_SENT], term.ints[_RECEIVED] * graph.directed
    for side in range(_SENT, _RECEIVED + 1):
        if term.ints[side]:
            node = j if side == _RECEIVED else i
            ties = sent * degree(graph, outgoing(graph, layer), node)
            ties += received * degree(graph, incoming(graph, layer), node)
            row = min(ties - present(graph, layer), term.ints[_LAST_ROW]) * width
            first = term.ints[_FIRST_COLUMNS + node] if term.ints[_BY_LEVEL] else 0
            for k in range(width if first >= 0 else 0):
                out[first + k] += step(graph, layer) * term.floats[row + k]


def _degrees(
    context: Context, side: str, weighting: Weighting, ties: TieLabels = None, picture: str = ""
) -> Count:
    names, labels = weighting.names, weighting.labels
    if ties is None:
        layer = context.layer
    else:
        (label,) = context.tie_labels(ties, 1)
        layer = context.labelled(label)
        names = [f"{name}.{joined([label])}" for name in names]
        labels = [f"{words}: ties {context.label_words(label)}" for words in labels]
    gains = np.diff(weighting.values, axis=0)
    return Count(
        _by_degree,
        names,
        labels,
        [layer],
        [_SIDES[side].sent, _SIDES[side].received, len(gains) - 1, len(names), False],
        gains,
        empty=lambda sizes: np.outer(sizes, weighting.values[0]),
        increasing=weighting.increasing,
        non_negative=weighting.decay is None,
        decay=weighting.decay,
        pictures=[picture] + [""] * (len(names) - 1),
    )


def _by_level(
    context: Context,
    count: Count,
    names: list[str],
    by: AttributeName | None,
    levels: Levels,
    joint: str = ".",
) -> Count:
    """Each statistic of a count of degrees, once for the actors of each level. `joint` precedes the level."""
    if by is None:
        return count
    found, frame, whole = factor(context, by), context.frame, count.empty
    assert whole
    kept = chosen(context, found.levels, levels)
    context.limit(len(names) * len(kept))
    among = True if context.nodes is None else context.nodes

    def empty(_: Ints) -> Floats:
        return np.hstack([whole(np.bincount(frame.block, (found.codes == k) & among)) for k in kept])

    firsts = columns(found.codes, kept, len(found.levels)) * len(names)
    return replace(
        count,
        names=[f"{name}.{found.name}{joint}{found.levels[k]}" for k in kept for name in names],
        labels=[f"{label}: {found.words} is {found.level_words[k]}" for k in kept for label in count.labels],
        ints=np.concatenate([np.asarray(count.ints)[:_BY_LEVEL], [True], firsts]),
        empty=empty,
        pictures=(),
        passages=[k * len(names) + own for k in range(len(kept)) for own in count.passages],
    )


def _homophilous(
    context: Context, count: Count, names: list[str], by: AttributeName, levels: Levels
) -> Count:
    refuse_pooling(context, levels)
    return within_levels(context, replace(count, names=[f"{name}.homophily" for name in names]), by)


def _passages(context: Context, side: str, wanted: int | tuple[int, ...], of_some_ties: bool) -> list[int]:
    """The positions of the degrees that have actors on both sides, or may have if only some ties count."""
    ties = context.observed()
    ends = {"o": ties.source, "i": ties.target, "": np.append(ties.source, ties.target)}[side]
    seen, degrees = np.bincount(ends, minlength=context.frame.nodes), np.atleast_1d(wanted)
    lowest = 0 if of_some_ties else seen.min()
    return [*np.flatnonzero((lowest < degrees) & (degrees < seen.max())).tolist()]


def _register(side: str) -> None:
    words, kind = _SIDES[side].words, f"{side or 'k'}star"
    picture = star(kind, 3).picture([""] * 3)

    def stars(
        context: Context,
        k: int | tuple[int, ...],
        attr: AttributeName | None = None,
        levels: Levels = None,
        *,
        ties: TieLabels = None,
    ) -> Count:
        refuse_pooling(context, levels)
        sizes = whole_numbers(context, k, 1)
        if ties is not None:
            if len(sizes) > 1 or sizes[0] >= MAX_ACTORS:
                raise context.error(f"A labelled star has one size, of {MAX_ACTORS - 1} ties at most.")
            return within_levels(context, shape_count(context, star(kind, sizes[0]), ties), attr)
        return within_levels(context, _degrees(context, side, stars_of(context, k, kind, WORDS[kind])), attr)

    def exact(
        context: Context,
        d: int | tuple[int, ...],
        by: AttributeName | None = None,
        homophily: bool = False,
        levels: Levels = None,
    ) -> Count:
        count = _degrees(context, side, exactly(context, d, f"{side}degree", f"Actors of {words} {{}}"))
        count = replace(count, passages=_passages(context, side, d, homophily or context.derived))
        short = [name.replace("degree", "deg") for name in count.names]
        if homophily and by is not None:
            return _homophilous(context, count, short, by, levels)
        return _by_level(context, count, short, by, levels)

    def between(
        context: Context,
        from_: int | tuple[int, ...],
        to: object = None,
        by: AttributeName | None = None,
        homophily: bool = False,
        levels: Levels = None,
    ) -> Count:
        count = _degrees(context, side, in_ranges(context, from_, to, f"{side}deg", f"Actors of {words}"))
        if homophily and by is not None:
            return _homophilous(context, count, [*count.names], by, levels)
        return _by_level(context, count, [*count.names], by, levels, joint="")

    def power(context: Context) -> Count:
        values = np.arange(context.possible_degrees + 1)[:, None] ** 1.5
        return _degrees(
            context, side, Weighting([f"{side}degree1.5"], [f"Spread of {words}s (power 1.5)"], values, True)
        )

    def weighted(
        context: Context,
        decay: float | None = None,
        fixed: bool | None = None,
        attr: AttributeName | int | None = None,
        cutoff: int = 30,
        levels: Levels = None,
        *,
        ties: TieLabels = None,
    ) -> Count:
        # A saved fit may have its cutoff in the third place.
        attr = None if isinstance(attr, int) else attr
        names = f"gw{side}deg", f"gw{side}degree"
        weighting = geometric(context, decay, fixed, names, f"Evenness of {words}s")
        count = _degrees(context, side, weighting, ties, picture)
        if attr is not None and weighting.decay is not None:
            raise context.error(
                "With an attribute the decay cannot be estimated. Give it, as in (0.5, TRUE)."
            )
        return _by_level(context, count, [count.names[0].replace(".fixed.", "")], attr, levels)

    stars.__doc__ = (
        f"Stars of `k` ties: the sum over actors of their {words} choose k. `attr` keeps those whose actors "
        "all have the same value."
    )
    exact.__doc__ = f"The number of actors whose {words} is `d`. {_BY_DOC}"
    between.__doc__ = f"The number of actors whose {words} is `from` or more, and less than `to`. {_BY_DOC}"
    power.__doc__ = f"The sum over actors of their {words} to the power 1.5."
    weighted.__doc__ = (
        f"Geometrically weighted {words}: each further tie of an actor counts 1 - exp(-decay) times the "
        "last. A positive coefficient spreads ties evenly; a negative one concentrates them. With no "
        "decay, or `fixed=FALSE`, the decay is estimated. `cutoff` has no effect: all degrees count. "
        "`attr` gives a statistic for each of its `levels`."
    )
    suits: Literal["directed", "undirected"] = "directed" if side else "undirected"
    builds: list[tuple[Callable[..., Count], str]] = [
        (stars, "{}star(2)"),
        (exact, "{}degree(1)"),
        (between, "{}degrange(3)"),
        (power, "{}degree1.5"),
        (weighted, "gw{}degree(0.5)"),
    ]
    for build, pattern in builds:
        plain = pattern.format("k" if build is stars else "")
        instead = plain if side else f"{pattern.format('i')} or {pattern.format('o')}"
        drawn = picture if build in (stars, weighted) else ""
        term(pattern.format(side) if side else plain, suits=suits, instead=instead, picture=drawn)(build)


for _side in _SIDES:
    _register(_side)


def _threshold(context: Context, name: str, label: str, values: list[int]) -> Count:
    """A function of the total degree that is constant from the last value but one."""
    return _degrees(context, "", Weighting([name], [label], np.array(values, float)[:, None]))


@term("isolates")
def isolates(context: Context) -> Count:
    """The number of actors with no tie, sent or received."""
    return _threshold(context, "isolates", "Actors with no tie", [1, 0, 0])


@term("concurrent", suits="undirected", instead="odegree(0:1) or idegree(0:1)")
def concurrent(context: Context, by: AttributeName | None = None, levels: Levels = None) -> Count:
    """The number of actors with two ties or more; with `by`, for each of that attribute's `levels`."""
    count = _threshold(context, "concurrent", "Actors with two ties or more", [0, 0, 1, 1])
    return _by_level(context, count, ["concurrent"], by, levels, joint="")


@term("concurrentties", suits="undirected", instead="odegree(0) or idegree(0)")
def concurrentties(context: Context, by: AttributeName | None = None, levels: Levels = None) -> Count:
    """The sum over actors of their ties beyond the first; with `by`, for each of its `levels`."""
    values = np.maximum(np.arange(context.possible_degrees + 1.0) - 1, 0)[:, None]
    count = _degrees(
        context, "", Weighting(["concurrentties"], ["An actor's ties beyond the first"], values, True)
    )
    return _by_level(context, count, ["concurrentties"], by, levels, joint="")


@term("altkstar(2)", suits="undirected", instead="gwidegree or gwodegree")
def altkstar(context: Context, lambda_: float, fixed: bool = True) -> Count:
    """Alternating stars: the sum over k ≥ 2 of `kstar(k)` times (-1/lambda) to the power k - 2.

    Beside `edges`, it gives the same model as `gwdegree(log(lambda))`, with the opposite sign.
    """
    if not fixed:
        raise context.error("lambda cannot be estimated here. Use gwdegree, whose decay is log(lambda).")
    # Below a half, the terms of the alternating sum grow without bound.
    if not 0.5 <= lambda_ <= np.exp(MAX_DECAY):
        raise context.error(f"lambda must be from 0.5 to exp({MAX_DECAY:g}); 2 is usual.")
    # A tie at degree d adds λ(1 - r^d) = 1 + r + ... + r^(d - 1), where r = 1 - 1/λ.
    gains = np.append(0, np.cumsum((1 - 1 / lambda_) ** np.arange(context.possible_degrees - 1)))
    names, labels = [f"altkstar.{spelled(lambda_)}"], [f"Alternating stars (lambda {lambda_:.3g})"]
    return _degrees(context, "", Weighting(names, labels, np.append(0, np.cumsum(gains))[:, None], True))
