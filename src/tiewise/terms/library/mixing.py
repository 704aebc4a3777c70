"""Ties by the pair of levels that they join."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiewise.arrays import Array, Floats, Ints
from tiewise.engine.graph import Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.errors import listing
from tiewise.formula import Call, Formula, Name, Value
from tiewise.formula.parser import Builder
from tiewise.formula.tree import is_call
from tiewise.network.expressions.functions import text_order
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.levels import (
    MATRICES,
    Factor,
    Levels,
    Positions,
    by_value,
    chosen,
    columns,
    factor,
    locale_orders,
    matrix,
    reference_words,
    spelled,
    without,
)
from tiewise.terms.registry import term

_GAP_DECIMALS = 9
"""Differences that agree to so many decimals are one: 0.3 - 0.2 is not quite 0.1."""

# `term.ints` says whether a tie counts in both orders. Then it holds, for each node, where its row of the
# mixing table starts and its place in a row. The table follows, and `term.floats` has each cell's value.
_BOTH_ORDERS, _NODES = range(2)
_ROW, _PLACE, _PER_NODE = range(3)


@Kernel
def _by_cell(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    table = _NODES + _PER_NODE * graph.nodes
    for _ in range(1 + term.ints[_BOTH_ORDERS]):
        cell = term.ints[_NODES + _PER_NODE * i + _ROW] + term.ints[_NODES + _PER_NODE * j + _PLACE]
        if term.ints[table + cell] >= 0:
            out[term.ints[table + cell]] += step(graph, term.layers[0]) * term.floats[cell]
        i, j = j, i


def cell_count(
    context: Context,
    rows: Ints,
    places: Ints,
    table: Ints,
    names: list[str],
    labels: list[str],
    values: Floats | float = 1.0,
) -> Count:
    """`table` holds the column for the sender's row and the receiver's place. -1 in any counts nowhere.

    An undirected tie counts once in a symmetric table, and else in both orders.
    """
    values = np.pad(np.broadcast_to(values, table.shape), (0, 1))
    table = np.pad(table, (0, 1), constant_values=-1)
    alike = (
        np.array_equal(rows, places) and np.array_equal(table, table.T) and np.array_equal(values, values.T)
    )
    nodes = np.column_stack([rows % len(table) * table.shape[1], places % table.shape[1]])
    ints = np.concatenate([[not (alike or context.directed)], nodes.ravel(), table.ravel()])
    return Count(_by_cell, names, labels, [context.layer], ints, values, Dependence.NONE, symmetric=alike)


@dataclass(frozen=True, eq=False)
class _Margin:
    """The rows or the columns of a mixing matrix."""

    found: Factor | None
    """None for R's dot, which is one row or column that has everybody."""
    levels: list[str]
    words: list[str]
    codes: Ints


def _margin(
    context: Context, mode: int, attr: AttributeName | None, levels: Levels, lag: int | None
) -> _Margin:
    own = context if context.modes is None else context.of_mode(mode)
    if attr is None:
        return _Margin(None, ["."], ["anybody"], np.where(own.described, 0, -1))
    found = factor(own, attr, lag)
    kept = chosen(context, found.levels, levels)
    codes = np.where(own.described, columns(found.codes, kept, len(found.levels)), -1)
    return _Margin(found, [found.levels[k] for k in kept], [found.level_words[k] for k in kept], codes)


def _named_groups(marks: list[Any]) -> list[tuple[str, list[int]]]:
    """Cells with one text are added up under that name. An empty text keeps a cell apart, and NA drops it."""
    texts = sorted({mark for mark in marks if mark}, key=text_order(()))
    named = [(text, [k for k, mark in enumerate(marks) if mark == text]) for text in texts]
    return named + [("", [k]) for k, mark in enumerate(marks) if mark == ""]


def _groups(
    context: Context, cells: list[tuple[int, int]], names: list[str], levels2: Levels, folded: bool
) -> list[tuple[str, list[int]]]:
    """For each statistic: its own name if it has one, and the positions of its cells."""
    if is_call(levels2, *MATRICES):
        last = cells[-1]
        table: Array = matrix(context, levels2, (last[0] + 1, last[1] + 1))
        if all(isinstance(mark, bool) for mark in table.flat):
            levels2 = tuple(bool(table[a, b] or (folded and table[b, a])) for a, b in cells)
        elif not all(mark is None or isinstance(mark, str) for mark in table.flat):
            raise context.error("A matrix in levels2 holds TRUE and FALSE, or names for groups of cells.")
        elif folded and not np.array_equal(table, table.T):
            raise context.error("For undirected ties the matrix must be symmetric.")
        else:
            return _named_groups([table[cell] for cell in cells])
    marks = levels2 if isinstance(levels2, tuple) and by_value(levels2) else ()
    if len(marks) == len(cells) and not set(marks) & set(names):
        return _named_groups([None if type(mark) is Name and mark == "NA" else mark for mark in marks])
    return [("", [k]) for k in chosen(context, names, levels2)]


def _mixing(context: Context, rows: _Margin, places: _Margin, levels2: Levels, style: str) -> Count:
    """`style` is mm, or the start of each name."""
    keys = [margin.found and margin.found.key for margin in (rows, places)]
    same = keys[0] == keys[1] and rows.levels == places.levels and context.modes is None
    folded, height = same and not context.directed, len(rows.levels)
    context.limit(height * (len(places.levels) + 1) // 2)
    cells = [(a, b) for b in range(len(places.levels)) for a in range(b + 1 if folded else height)]
    values = [(rows.levels[a], places.levels[b]) for a, b in cells]
    if not (groups := _groups(context, cells, [f"{a}.{b}" for a, b in values], levels2, folded)):
        raise context.error("No cell is left to estimate. Leave the term out.")
    table = np.full((height, len(places.levels)), -1)
    for column, (_, own) in enumerate(groups):
        for a, b in (cells[k] for k in own):
            table[a, b] = column
            if folded:
                table[b, a] = column
    if style == "mix" and by_value(levels2) and not any(group for group, _ in groups):
        # R reads text in levels2 as names for groups of cells, so its names would stand for other counts.
        style = "nodemix"
    found = [margin.found for margin in (rows, places) if margin.found]

    def name_of(group: str, cell: int) -> str:
        if style != "mm":
            return f"{style}.{found[0].name}.{group or '.'.join(values[cell])}"
        ends = zip((rows.found, places.found), values[cell], strict=True)
        return f"mm[{group or ','.join(f'{own.name}={level}' if own else '.' for own, level in ends)}]"

    words = [f"{rows.words[a]} {'to' if context.directed else 'with'} {places.words[b]}" for a, b in cells]
    reference = reference_words(words, [k for _, own in groups for k in own])
    by = listing(dict.fromkeys(own.words for own in found))
    labels = [f"Mixing by {by}: {listing((words[k] for k in own), 4)}{reference}" for _, own in groups]
    count = cell_count(
        context, rows.codes, places.codes, table, [name_of(a, b[0]) for a, b in groups], labels
    )
    return replace(count, cells=found[0].cells if same else None)


@term('nodemix("discipline")')
def nodemix(
    context: Context,
    attr: AttributeName,
    base: Positions = None,
    b1levels: Levels = None,
    b2levels: Levels = None,
    levels: Levels = None,
    levels2: Levels = -1,
    *,
    lag: int | None = None,
) -> Count:
    """Ties for each pair of levels, but the first. `levels2` chooses other pairs, and `base` drops some.

    `levels2` may be a matrix of TRUE and FALSE, or of names under which cells are added up. With two modes,
    `b1levels` and `b2levels` choose the levels of each.
    """
    each = (b1levels, b2levels)
    if (levels is not None) if context.modes is not None else each != (None, None):
        raise context.error("Choose the levels by b1levels and b2levels with two modes, and else by levels.")
    rows, places = (
        _margin(context, k, attr, levels if own is None else own, lag) for k, own in enumerate(each)
    )
    # Unlike nodefactor, R's nodemix reads base=0 as no choice at all.
    return _mixing(context, rows, places, without(base or None, levels2), "mix")


@term('mm("discipline")')
def mm(
    context: Context,
    attrs: AttributeName,
    levels: Levels = None,
    levels2: Levels = -1,
    *,
    lag: int | None = None,
) -> Count:
    """The cells of a mixing matrix: of one attribute, as `nodemix`, or of two, as in `sex ~ grade`.

    The first is the sender's. A dot for either gives the totals of the other. An undirected tie counts from
    both ends if the two differ. `levels` may have two sides too.
    """
    sides: list[Any] = [attrs, attrs]
    if isinstance(attrs, Formula) and attrs.left is not None:
        trees = (attrs.left, attrs.expression)
        sides = [None if tree == "." else Builder().formula(tree, context.span) for tree in trees]
    if not any(sides):
        raise context.error("Name an attribute on one side at least.")
    choices: list[Any] = [levels, levels]
    if isinstance(levels, Formula) and levels.left is not None:
        choices = [_choice(context, tree) for tree in (levels.left, levels.expression)]
    rows, places = (_margin(context, k, sides[k], choices[k], lag) for k in range(2))
    return _mixing(context, rows, places, levels2, "mm")


def _choice(context: Context, tree: Value) -> Value:
    """One side of a formula of levels: a condition, or else any other way to choose."""
    value = Builder().value(tree)
    condition = isinstance(value, Call) and value.name not in ("I", "-", "LARGEST", "SMALLEST")
    return Builder().formula(tree, context.span) if condition else value


@term('attrcov("discipline", matrix(c(0, 1, 1, 1, 1, 0, 2, 2, 1, 2, 0, 3, 1, 2, 3, 0), 4))')
def attrcov(context: Context, attr: AttributeName, mat: Call, *, lag: int | None = None) -> Count:
    """The sum over ties of a matrix's entry, whose row is the sender's level and column the receiver's."""
    rows, places = (_margin(context, k, attr, None, lag) for k in range(2))
    table = matrix(context, mat, (len(rows.levels), len(places.levels)))
    if not all(isinstance(entry, int | float) for entry in table.flat):
        raise context.error("The matrix must hold numbers.")
    context.check_size("mat", values := table.astype(float))
    if not context.directed and context.modes is None and not np.array_equal(values, values.T):
        raise context.error("For undirected ties the matrix must be symmetric.")
    assert rows.found
    # Where R's locales would sort the levels differently, the name shows their order.
    doubtful = rows.found.alphabetical and any(own != rows.levels for own in locale_orders(rows.levels))
    names = [f"attrcov.{rows.found.name}" + ("{" + ",".join(rows.levels) + "}" if doubtful else "")]
    labels = [f"Given weight of the two levels of {rows.found.words}"]
    return cell_count(context, rows.codes, places.codes, np.zeros(values.shape, int), names, labels, values)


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
    labels = [f"Differ by {words[k]} in {found.words}" for k in kept]
    return replace(cell_count(context, codes, codes, table, names, labels), cells=found.cells)
