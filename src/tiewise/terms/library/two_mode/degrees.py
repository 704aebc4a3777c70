"""Sums over the actors of one mode of a function f of their degree, or of their neighbours of one level.

A tie adds f(c + 1) - f(c), where c counts the centre's other neighbours of the leaf's level.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, degree, neighbour, present, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, factor, refuse_pooling, spelled
from tiewise.terms.library.two_mode.sides import SIDES, Kept, Side, code, ends, own
from tiewise.terms.weights import Weighting, exactly, geometric, in_ranges, stars_of

# The kernel's own numbers: whether leaves differ in level, the last row and the width of `term.floats`, which
# holds f(c + 1) - f(c), and the width of a table of first columns by the centre's and the leaf's code.
_BY_LEAF, _LAST_ROW, _WIDTH, _LEAF_LEVELS, _TABLE = range(5)
_STAR = "0-1: 0-2: 0-3:"


@Kernel
def _by_neighbours(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    centre, leaf, view, _ = ends(graph, term, i, j)
    level = code(term, leaf)
    if level < 0 or code(term, centre) < 0:
        return
    first = own(graph, term, _TABLE + code(term, centre) * own(graph, term, _LEAF_LEVELS) + level)
    if first < 0:
        return
    count = degree(graph, view, centre)
    if own(graph, term, _BY_LEAF):
        count = 0
        for rank in range(degree(graph, view, centre)):
            count += code(term, neighbour(graph, view, centre, rank)) == level
    layer, width = term.layers[0], own(graph, term, _WIDTH)
    row = min(count - present(graph, layer), own(graph, term, _LAST_ROW)) * width
    for k in range(width):
        out[first + k] += step(graph, layer) * term.floats[row + k]


def neighbour_count(
    context: Context, side: Side, f: Weighting, centres: Ints | int, leaves: Ints | None, table: Ints
) -> Count:
    """`table` holds the first column of f for each code of a centre and of a leaf, or -1.

    `f` has the names of all the columns. Without `leaves`, all neighbours count alike.
    """
    context.limit(len(f.names), table.size)
    gains, width = np.diff(f.values, axis=0), f.values.shape[1]

    def empty(_: Ints) -> Floats:
        totals = np.zeros((len(context.frame.block_sizes), len(f.names)))
        for level, leaf in zip(*np.nonzero(table >= 0), strict=True):
            first = table[level, leaf]
            totals[:, first : first + width] += np.outer(side.sizes(context, centres == level), f.values[0])
        return totals

    header = [leaves is not None, len(gains) - 1, width, table.shape[1]]
    return Count(
        _by_neighbours,
        f.names,
        f.labels,
        [context.layer],
        side.ints(context, centres, 0 if leaves is None else leaves, header, table),
        gains,
        empty=empty if f.values[0].any() else None,
        increasing=f.increasing,
        non_negative=f.decay is None,
        decay=f.decay,
    )


def _degrees(context: Context, side: Side, f: Weighting, by: Kept | None = None, joint: str = ".") -> Count:
    """With `by`, once for each level. R puts `joint` between the attribute's name and the level."""
    if by is None:
        return neighbour_count(context, side, f, 0, None, np.zeros((1, 1), int))
    context.limit(len(f.names) * len(by.names))
    table = len(f.names) * np.arange(len(by.names))[:, None]
    names = [f"{name}.{by.found.name}{joint}{level}" for level in by.names for name in f.names]
    labels = [f"{label}: {by.found.words} is {level}" for level in by.words for label in f.labels]
    return neighbour_count(context, side, replace(f, names=names, labels=labels), by.codes, None, table)


def _alike(
    context: Context, side: Side, f: Weighting, by: Kept, attr: AttributeName, lag: int | None, infix: str
) -> Count:
    """Only the neighbours count that have the centre's own value."""
    leaves = factor(context.of_mode(side.other.mode), attr, lag)
    position = {level: k for k, level in enumerate(by.names)}
    codes = np.array([*(position.get(level, -1) for level in leaves.levels), -1])[leaves.codes]
    context.limit(len(f.names), len(by.names) ** 2)
    names = [f"{name}{infix}.{by.found.name}" for name in f.names]
    labels = [f"{label}, among those of the same {by.found.words}" for label in f.labels]
    table = np.eye(len(by.names), dtype=int) - 1
    return neighbour_count(context, side, replace(f, names=names, labels=labels), by.codes, codes, table)


def _passages(context: Context, side: Side, wanted: int | tuple[int, ...], columns: int) -> list[int]:
    """The columns of the degrees that have actors on both sides, or may have if only some ties count."""
    seen = context.observed().sent(context.frame.nodes, directed=False)[side.members(context)]
    lowest = 0 if context.derived else seen.min(initial=context.frame.nodes)
    between = (lowest < np.atleast_1d(wanted)) & (np.atleast_1d(wanted) < seen.max(initial=0))
    return [*np.flatnonzero(np.resize(between, columns)).tolist()]


def _register(side: Side) -> None:
    b, actors = side.prefix, f"Actors of {side.words}"

    def levels_of(context: Context, by: AttributeName | None, levels: Levels, lag: int | None) -> Kept | None:
        if by is None and levels is not None:
            raise context.error("levels chooses among the values of an attribute. Name the attribute too.")
        return None if by is None else side.kept(context, by, levels, lag)

    def stars(
        context: Context,
        k: int | tuple[int, ...],
        attr: AttributeName | None = None,
        levels: Levels = None,
        *,
        lag: int | None = None,
    ) -> Count:
        """Stars of `k` ties whose centre is in {mode}. `attr` keeps those whose actors all have one value."""
        refuse_pooling(context, levels)
        f, by = (
            stars_of(context, k, f"{b}star", f"Centre in {side.words}: star"),
            levels_of(context, attr, levels, lag),
        )
        return _alike(context, side, f, by, attr, lag, "") if by and attr else _degrees(context, side, f)

    def exact(
        context: Context,
        d: int | tuple[int, ...],
        by: AttributeName | None = None,
        *,  # R takes a third argument for `homophily`
        levels: Levels = None,
        lag: int | None = None,
    ) -> Count:
        """The actors of {mode} whose degree is `d`; with `by`, for each level of that attribute."""
        f = exactly(context, d, f"{b}degree" if by is None else f"{b}deg", f"{actors} with degree {{}}")
        count = _degrees(context, side, f, levels_of(context, by, levels, lag))
        return replace(count, passages=_passages(context, side, d, len(count.names)))

    def between(
        context: Context,
        from_: int | tuple[int, ...],
        to: object = None,
        by: AttributeName | None = None,
        homophily: bool = False,
        levels: Levels = None,
        *,
        lag: int | None = None,
    ) -> Count:
        """The actors of {mode} whose degree is `from` or more, and less than `to`.

        `by` counts them for each level; with `homophily=TRUE`, only ties within a level make the degree.
        """
        f = in_ranges(context, from_, to, f"{b}deg", f"{actors} with degree")
        kept = levels_of(context, by, levels, lag)
        if homophily and kept and by:
            refuse_pooling(context, levels)
            return _alike(context, side, f, kept, by, lag, ".homophily")
        return _degrees(context, side, f, kept, joint="")

    def at_least(context: Context, d: int | tuple[int, ...]) -> Count:
        """The actors of {mode} whose degree is `d` or more."""
        f = in_ranges(context, d, None, f"{b}mindeg", f"{actors} with degree")
        return _degrees(context, side, replace(f, names=[name.rstrip("+") for name in f.names]))

    def concurrent(
        context: Context, by: AttributeName | None = None, levels: Levels = None, *, lag: int | None = None
    ) -> Count:
        """The actors of {mode} with two ties or more; with `by`, for each level of that attribute."""
        f = Weighting(
            [f"{b}concurrent"], [f"{actors} with two ties or more"], np.array([[0.0, 0, 1, 1]]).T, True
        )
        return _degrees(context, side, f, levels_of(context, by, levels, lag), joint="")

    def weighted(
        context: Context,
        decay: float | None = None,
        fixed: bool | None = None,
        attr: AttributeName | None = None,
        cutoff: int = 30,
        levels: Levels = None,
        *,
        lag: int | None = None,
    ) -> Count:
        """Geometrically weighted degrees in {mode}, as `gwdegree`; with `attr`, for each of its levels.

        A positive coefficient spreads ties evenly over that mode; a negative one concentrates them.
        """
        f = geometric(
            context, decay, fixed, (f"gw{b}deg", f"gw{b}degree"), f"Evenness of degrees in {side.words}"
        )
        by = levels_of(context, attr, levels, lag)
        if by is None:
            return replace(_degrees(context, side, f), pictures=[_STAR] + [""] * (len(f.names) - 1))
        if f.decay is not None:
            raise context.error(
                "With an attribute the decay cannot be estimated. Give it, as in (0.5, fixed=TRUE)."
            )
        return _degrees(context, side, replace(f, names=[f"gw{b}deg{spelled(decay)}"]), by)

    def distinct(
        context: Context, attr: AttributeName, levels: Levels = None, *, lag: int | None = None
    ) -> Count:
        """The sum over the actors of {mode} of the number of levels among their neighbours in {other}."""
        kept = side.other.kept(context, attr, levels, lag)
        label = f"Variety of {kept.found.words} among the neighbours of {actors.lower()}"
        f = Weighting([f"{b}factordistinct.{kept.found.name}"], [label], np.array([[0.0, 1, 1]]).T, True)
        return neighbour_count(context, side, f, 0, kept.codes, np.zeros((1, len(kept.names)), int))

    side.register("{b}star(2)", stars, "kstar", _STAR)
    side.register("{b}degree(1)", exact, "degree")
    side.register("{b}degrange(3)", between, "degrange")
    side.register("{b}mindegree(2)", at_least, "degrange")
    side.register("{b}concurrent", concurrent, "concurrent")
    side.register("gw{b}degree(0.5)", weighted, "gwdegree", _STAR)
    side.register('{b}factordistinct("kind")', distinct, "nodefactordistinct")


for _side in SIDES:
    _register(_side)
