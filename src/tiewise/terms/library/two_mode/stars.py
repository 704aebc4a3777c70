"""Stars by the levels of their centre and their leaves."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, degree, neighbour, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, Positions, chosen, columns, without
from tiewise.terms.library.two_mode.degrees import neighbour_count
from tiewise.terms.library.two_mode.sides import SIDES, Side, code, ends, own
from tiewise.terms.registry import term
from tiewise.terms.weights import stars_of

# The kernel's own numbers: how many levels the leaves have, then a table of columns by the codes of the
# centre and of both leaves.
_LEAF_LEVELS, _TABLE = range(2)


@Kernel
def _by_two_leaves(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    centre, leaf, view, _ = ends(graph, term, i, j)
    if code(term, centre) < 0 or code(term, leaf) < 0:
        return
    levels = own(graph, term, _LEAF_LEVELS)
    row = _TABLE + (code(term, centre) * levels + code(term, leaf)) * levels
    for rank in range(degree(graph, view, centre)):
        other = neighbour(graph, view, centre, rank)
        if other != leaf and code(term, other) >= 0 and own(graph, term, row + code(term, other)) >= 0:
            out[own(graph, term, row + code(term, other))] += step(graph, term.layers[0])


def _two_stars(
    context: Context,
    side: Side,
    names: list[str],
    labels: list[str],
    codes: tuple[Ints | int, Ints],
    cells: Ints,
) -> Count:
    """`cells` has a row for each statistic: the codes of its centre and of its two leaves."""
    centre, first, second = cells.T
    shape = np.max(codes[0], initial=centre.max()) + 1, *[codes[1].max(initial=cells[:, 1:].max()) + 1] * 2
    context.limit(len(names), int(np.prod(shape)))
    table = np.full(shape, -1)
    table[centre, first, second] = table[centre, second, first] = np.arange(len(cells))
    ints = side.ints(context, *codes, [table.shape[1]], table)
    return Count(_by_two_leaves, names, labels, [context.layer], ints, increasing=True)


def _register(side: Side) -> None:
    def mixing(
        context: Context,
        k: int,
        attr: AttributeName,
        base: Positions = None,
        diff: bool = True,
        *,
        lag: int | None = None,
    ) -> Count:
        """Stars of `k` ties with their centre in {mode} and leaves of one level, for each pair of levels.

        `diff=FALSE` adds over the leaves' levels. `base` drops statistics by position.
        """
        centres, leaves = side.kept(context, attr, None, lag), side.other.kept(context, attr, None, lag)
        shape, name, words = (len(centres.names), len(leaves.names)), centres.found.name, centres.found.words
        context.limit(shape[0] * (shape[1] if diff else 1), shape[0] * shape[1])
        cells = [(centre, leaf) for centre in range(shape[0]) for leaf in range(shape[1] if diff else 1)]
        # In R the levels of mode 1 vary fastest.
        cells = cells if side.mode else sorted(cells, key=lambda cell: cell[::-1])
        names = [centres.names[a] + (f".{leaves.names[b]}" if diff else "") for a, b in cells]
        kept = chosen(context, names, without(base, None))
        table = np.full(shape, -1)
        labels = []
        for column, (a, b) in enumerate(cells[each] for each in kept):
            table[a, b if diff else slice(None)] = column
            tied = f"{leaves.words[b]}" if diff else "one level"
            labels.append(
                f"Centre in {side.words}: star of {k} ties by {words}, {centres.words[a]} with {tied}"
            )
        names = [f"{side.prefix}starmix.{k}.{name}.{names[each]}" for each in kept]
        f = replace(stars_of(context, k, "", ""), names=names, labels=labels)
        return neighbour_count(context, side, f, centres.codes, leaves.codes, table)

    def two_stars(
        context: Context,
        b1attr: AttributeName,
        b2attr: AttributeName | None = None,
        base: Positions = None,
        b1levels: Levels = None,
        b2levels: Levels = None,
        levels2: Levels = None,
        *,
        lag: int | None = None,
    ) -> Count:
        """Two-stars with their centre in {mode}, for each level of the centre and two levels of the leaves.

        `b2attr` is `b1attr` unless given. `levels2` chooses among the statistics, and `base` drops some.
        """
        both = (
            SIDES[0].kept(context, b1attr, b1levels, lag),
            SIDES[1].kept(context, b2attr or b1attr, b2levels, lag),
        )
        centres, leaves = both[side.mode], both[side.other.mode]
        size = len(leaves.names)
        context.limit(len(centres.names) * size * (size + 1) // 2)
        cells = [(a, b, c) for c in range(size) for b in range(c + 1) for a in range(len(centres.names))]
        names = [
            f"{centres.names[a]}.{leaves.found.name}.{leaves.names[b]}.{leaves.names[c]}" for a, b, c in cells
        ]
        kept = chosen(context, names, without(base, None) if levels2 is None else levels2)
        labels = [
            f"Two-star: {centres.found.words} is {centres.words[a]} in {side.words}, and "
            f"{leaves.found.words} is {leaves.words[b]} and {leaves.words[c]}"
            for a, b, c in (cells[k] for k in kept)
        ]
        names = [f"{side.prefix}twostar.{centres.found.name}.{names[k]}" for k in kept]
        return _two_stars(context, side, names, labels, (centres.codes, leaves.codes), np.array(cells)[kept])

    side.register('{b}starmix(2, "kind")', mixing)
    side.register('{b}twostar("kind")', two_stars)


for _side in SIDES:
    _register(_side)


@term("coincidence(levels=1:3)", suits="two-mode")
def coincidence(context: Context, levels: Levels = None, active: int = 0) -> Count:
    """For each pair of actors of mode 2, named by their positions, how many of mode 1 are tied to both.

    `levels` chooses among the pairs. Or else `active` keeps those that share at least so many in the data.
    """
    frame, ids = context.frame, context.frame.network.ids
    actors = context.of_mode(1).levels_of("", frame.actor)
    context.limit(0, len(actors) ** 2)
    first, second = np.triu_indices(len(actors), 1)
    codes = columns(frame.actor, actors, len(ids))
    context.distinctions.append(codes)
    if levels is None and active > 0:
        if context.operator or context.derived or context.nodes is not None:
            raise context.error(
                "Inside an operator it is unclear which ties active counts. Give levels instead."
            )
        kept = context.levels.setdefault(
            f"coincidence({active})", _active(context, codes, len(actors), active)
        )
    else:
        context.limit(len(first) if levels is None else 0)
        pairs = [f"{a + 1}.{b + 1}" for a, b in zip(first, second, strict=True)]
        kept = sorted(chosen(context, pairs, levels))
    if not kept:
        raise context.error(f"No two actors of mode 2 share {active} of mode 1. Lower active.")
    cells = np.column_stack([np.zeros(len(kept), int), first[kept], second[kept]])
    names = [f"coincidence.{a + 1}.{b + 1}" for _, a, b in cells]
    labels = [f"Actors tied to both {ids[actors[a]]} and {ids[actors[b]]}" for _, a, b in cells]
    return _two_stars(context, SIDES[0], names, labels, (0, codes), cells)


def _active(context: Context, codes: Ints, size: int, least: int) -> list[int]:
    """The positions of the pairs that share so many neighbours."""
    from scipy.sparse import csr_array

    ties = context.observed()
    ties = ties | ties.reversed()
    ties = ties[SIDES[0].members(context)[ties.source] & (codes[ties.target] >= 0)]
    matrix = csr_array((np.ones(len(ties)), (ties.source, codes[ties.target])), shape=(len(codes), size))
    return [*np.flatnonzero((matrix.T @ matrix).toarray()[np.triu_indices(size, 1)] >= least).tolist()]
