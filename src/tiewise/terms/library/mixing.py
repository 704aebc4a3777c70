"""Ties by the pair of levels that they join."""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.levels import (
    Factor,
    Levels,
    Positions,
    by_value,
    chosen,
    columns,
    factor,
    reference_words,
    spelled,
    without,
)
from tiewise.terms.registry import term

_GAP_DECIMALS = 9
"""Differences that agree to so many decimals are one: 0.3 - 0.2 is not quite 0.1."""

# `term.ints` holds, for each node, where its row of the mixing table starts and its place in a row. The
# table follows.
_ROW, _PLACE, _PER_NODE = range(3)


@Kernel
def _by_cell(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    table = _PER_NODE * graph.nodes
    column = term.ints[table + term.ints[_PER_NODE * i + _ROW] + term.ints[_PER_NODE * j + _PLACE]]
    if column >= 0:
        out[column] += step(graph, term.layers[0])


def _cells(
    context: Context, found: Factor, codes: Ints, table: Ints, names: list[str], labels: list[str]
) -> Count:
    """`table` holds the column for the sender's and the receiver's code. -1 in either counts nowhere."""
    table = np.pad(table, (0, 1), constant_values=-1)
    codes = codes % len(table)
    ints = np.append(np.column_stack([codes * len(table), codes]), table)
    return Count(_by_cell, names, labels, [context.layer], ints, (), Dependence.NONE, cells=found.cells)


def _mixing(
    context: Context, attr: AttributeName, levels: Levels, levels2: Levels, lag: int | None, pattern: str
) -> Count:
    found = factor(context, attr, lag)
    kept = chosen(context, found.levels, levels)
    size = len(kept)
    context.limit(size * (size + 1) // 2)
    pairs = [(a, b) for b in range(size) for a in range(size if context.directed else b + 1)]
    values = [(found.levels[kept[a]], found.levels[kept[b]]) for a, b in pairs]
    wanted = chosen(context, [f"{a}.{b}" for a, b in values], levels2)
    table = np.full((size, size), -1)
    for column, cell in enumerate(wanted):
        a, b = pairs[cell]
        table[a, b] = column
        if not context.directed:
            table[b, a] = column
    words = [f"{a} {'to' if context.directed else 'with'} {b}" for a, b in values]
    names = [pattern.format(found.name, *values[cell]) for cell in wanted]
    reference = reference_words(words, wanted)
    labels = [f"Mixing by {found.words}: {words[cell]}{reference}" for cell in wanted]
    return _cells(context, found, columns(found.codes, kept, len(found.levels)), table, names, labels)


@term('nodemix("discipline")')
def nodemix(
    context: Context,
    attr: AttributeName,
    base: Positions = None,
    *,
    levels: Levels = None,
    levels2: Levels = -1,
    lag: int | None = None,
) -> Count:
    """Ties for each pair of levels, but the first. `levels2` chooses other pairs, and `base` drops some."""
    # R reads text in levels2 as names for groups of cells, so its names would stand for other counts.
    pattern = "nodemix.{0}.{1}.{2}" if by_value(levels2) else "mix.{0}.{1}.{2}"
    # Unlike nodefactor, R's nodemix reads base=0 as no choice at all.
    return _mixing(context, attr, levels, without(base or None, levels2), lag, pattern)


@term('mm("discipline")')
def mm(
    context: Context,
    attrs: AttributeName,
    levels: Levels = None,
    levels2: Levels = -1,
    *,
    lag: int | None = None,
) -> Count:
    """The cells of one attribute's mixing matrix: `nodemix` under other names."""
    return _mixing(context, attrs, levels, levels2, lag, "mm[{0}={1},{0}={2}]")


@term('absdiffcat("discipline")')
def absdiffcat(
    context: Context,
    attr: AttributeName,
    base: Positions = None,
    levels: Levels = None,
    *,
    lag: int | None = None,
) -> Count:
    """Ties for each absolute difference in a numeric attribute, but 0. `levels` chooses among them."""
    values, found = context.numbers(attr, lag)[0], factor(context, attr, lag)
    context.limit(len(found.levels) - 1)
    distinct, codes = np.unique(values, return_inverse=True)
    context.limit(len(distinct) - 1)

    def gaps(values: Floats) -> Floats:
        return np.round(abs(values[:, None] - values), _GAP_DECIMALS)

    own = np.array(context.levels_of(f"{found.key}~numbers", values))
    sizes = np.unique(gaps(own))[1:]
    context.limit(len(sizes))
    words = list(map(spelled, sizes))
    kept = chosen(context, words, without(base, levels))
    place = np.searchsorted(sizes, gaps(distinct))
    table = columns(np.where(np.isin(gaps(distinct), sizes), place, -1), kept, len(sizes))
    # R keeps such differences apart under one name, so its names would stand for other counts.
    merged = len(np.unique(abs(own[:, None] - own))) > len(sizes) + 1
    names = [f"{'absdiffcat' if merged else 'absdiff'}.{found.name}.{words[k]}" for k in kept]
    return _cells(
        context, found, codes, table, names, [f"Differ by {words[k]} in {found.words}" for k in kept]
    )
