"""A graph with its statistics, kept up to date through the terms' change statistics."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types

from tiewise.arrays import Floats, Ints
from tiewise.compiling import addressable, compiled, inlined
from tiewise.engine.graph import Graph, degree, incoming, outgoing
from tiewise.engine.native import (
    Float64s,
    Int32s,
    Int64s,
    Struct,
    call,
    lowest_bit,
    private_copy,
    starting_at,
)
from tiewise.engine.updates import consider, copy_graph, make_room, toggle

_PIECE_SECONDS = 0.02
"""Ctrl-C is seen only between compiled calls. A call that is quicker than this gets twice the effort next."""
_FIRST_EFFORT, _MOST_EFFORT = 2_000, 200_000
"""A pair takes 1, and 1 for each tie of its two actors, so that a call ends soon after it meets a hub."""
_KERNEL, _TERM, _READS, _FIRST_STATISTIC, _CALL = range(5)
"""The places in a term's entry of `TrackedGraph.calls`, and their number."""


class Term(Struct):
    """What a kernel is given besides the graph. Each term decides what its arrays hold."""

    layers: Int64s
    ints: Int64s
    floats: Float64s
    width: int
    """The number of its statistics."""


class Kernel:
    """A decorator for `change(graph, term, i, j, out)`, which adds a toggle's effect to `out`.

    The graph is as it stands before the toggle. Each kernel compiles alone on first use, and is then called
    by address, so a new formula compiles nothing that was seen before.
    """

    def __init__(self, change: Callable[[Graph, Term, int, int, Floats], None]) -> None:
        out = types.CPointer(types.float64)
        signature = types.void(Graph.numba_type, Term.numba_type, types.int64, types.int64, out)
        self._address = addressable(change, signature)

    @property
    def address(self) -> int:
        return self._address()


class TrackedGraph(Struct):
    graph: Graph
    size: int
    """The number of statistics."""
    terms: int
    calls: Int64s
    """Per term: its kernel's address, its Term's address, the layers that it reads, its first statistic."""
    block: Int32s
    scale: Float64s
    """Blocks by statistics: a factor on each change."""
    change: Float64s
    unit: Int32s
    """Per block, the row of `totals` that it adds to."""
    totals: Float64s


def call_table(kernels: Sequence[Kernel], terms: Sequence[Term]) -> Ints:
    """`TrackedGraph.calls`. The caller keeps the terms alive."""
    columns = np.cumsum([0, *(term.width for term in terms)])
    masks = [sum({1 << int(layer) for layer in term.layers}) for term in terms]
    addresses = [kernel.address for kernel in kernels], [term.address for term in terms]
    return np.array([*addresses, masks, columns[:-1]], np.int64).T.copy()


def copy_tracked(tracked: TrackedGraph) -> TrackedGraph:
    return tracked.sharing(
        graph=copy_graph(tracked.graph),
        change=private_copy(tracked.change),
        totals=private_copy(tracked.totals),
    )


def _with_own_scratch(tracked: TrackedGraph) -> TrackedGraph:
    """The same ties, for one thread to read. Even to consider a toggle writes to scratch arrays."""
    graph = tracked.graph.sharing(found=private_copy(tracked.graph.found))
    return tracked.sharing(graph=graph, change=private_copy(tracked.change))


@inlined
def measure(tracked: TrackedGraph, i: int, j: int) -> None:
    """Have the terms work out the effect of the toggle last considered."""
    graph, change = tracked.graph, tracked.change
    scale = starting_at(tracked.scale, tracked.block[i] * tracked.size)
    changed = graph.before ^ graph.after
    for term in range(tracked.terms):
        entry = starting_at(tracked.calls, _CALL * term)
        if entry[_READS] & changed and scale[entry[_FIRST_STATISTIC]] != 0:
            call(entry[_KERNEL], (graph, entry[_TERM], i, j, starting_at(change, entry[_FIRST_STATISTIC])))


@inlined
def take_change(tracked: TrackedGraph, scale: Floats, k: int) -> float:
    """What `measure` found for one statistic, which is then cleared for the next toggle."""
    found, tracked.change[k] = tracked.change[k], 0.0
    return float(scale[k] * found)


@inlined
def collect(tracked: TrackedGraph, i: int, into: Floats) -> None:
    """Add what `measure` found to `into`."""
    scale = starting_at(tracked.scale, tracked.block[i] * tracked.size)
    for k in range(tracked.size):
        into[k] += take_change(tracked, scale, k)


@inlined
def totals_at(tracked: TrackedGraph, i: int) -> Any:
    return starting_at(tracked.totals, tracked.unit[tracked.block[i]] * tracked.size)


class _Walk(Struct):
    source: Int64s
    target: Int64s
    variables: int
    base: Int64s
    reverse: Int64s
    outcomes: Float64s
    keep: int


@inlined
def gray_step(tracked: TrackedGraph, walk: Any, row: int, count: int) -> tuple[int, int, int]:
    """Consider the toggle that a Gray code makes at step `count`. Return its variable and its couple.

    The step after the last state toggles the last variable, which restores the pair.
    """
    variable = min(lowest_bit(count), walk.variables - 1)
    i, j = walk.source[row], walk.target[row]
    if walk.reverse[variable]:
        i, j = j, i
    consider(tracked.graph, walk.base[variable], i, j)
    return variable, i, j


@compiled
def _walk(tracked: TrackedGraph, walk: _Walk, first: int, end: int, effort: int) -> int:
    """Visit, pair by pair, every joint state of its variables, one toggle at a time (a Gray code).

    Return the first row that is left, once the effort is spent or the graph needs room.
    """
    graph, size, others = tracked.graph, tracked.size, (1 << walk.variables) - 1
    for row in range(first, end):
        outcomes = starting_at(walk.outcomes, row * others * size)
        flipped = 0
        for count in range(1, others + 1 + (others > 1)):
            variable, i, j = gray_step(tracked, walk, row, count)
            previous, flipped = flipped, flipped ^ 1 << variable
            if flipped:
                into = totals_at(tracked, i) if walk.keep else starting_at(outcomes, (flipped - 1) * size)
                for k in range(size if previous else 0):
                    into[k] = outcomes[(previous - 1) * size + k]
                measure(tracked, i, j)
                collect(tracked, i, into)
            if walk.keep or others > 1:
                toggle(graph, i, j)
        effort -= 1 + degree(graph, outgoing(graph, walk.base[0]), walk.source[row])
        effort -= degree(graph, incoming(graph, walk.base[0]), walk.target[row])
        if graph.full or effort <= 0:
            return row + 1
    return end


def _finish(tracked: TrackedGraph, walk: _Walk) -> None:
    done, rows, effort = 0, len(walk.source), _FIRST_EFFORT
    while done < rows:
        begun = time.perf_counter()
        done = _walk(tracked, walk, done, rows, effort)
        quick = time.perf_counter() - begun < _PIECE_SECONDS
        effort = min(2 * effort, _MOST_EFFORT) if quick else max(effort // 2, 1)
        if tracked.graph.full:
            make_room(tracked.graph)


def toggle_all(tracked: TrackedGraph, base: int, source: Ints, target: Ints) -> None:
    """Toggle these couples of one base, and update the totals."""
    _finish(tracked, _Walk(source=source, target=target, variables=1, base=[base], reverse=[0], keep=True))


def outcome_changes(
    tracked: TrackedGraph, source: Ints, target: Ints, variables: Sequence[tuple[int, bool]]
) -> Floats:
    """Pairs by outcomes by statistics: the effect of toggling each non-empty set of a pair's variables.

    A variable is a base, and whether the pair is reversed. Outcome k toggles those in the bits of k + 1.
    `tracked` is left untouched, so threads can share it.
    """
    base, reverse = zip(*variables, strict=True)
    # Toggling back restores the ties but not their order, on which a chain's draws depend.
    tracked = copy_tracked(tracked) if len(base) > 1 else _with_own_scratch(tracked)
    outcomes = np.zeros((len(source), 2 ** len(variables) - 1, tracked.size))
    walk = _Walk(
        source=source, target=target, variables=len(base), base=base, reverse=reverse, outcomes=outcomes
    )
    _finish(tracked, walk)
    return outcomes
