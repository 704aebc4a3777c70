"""Ties with whole numbers as values, on the same graph as binary ones.

The modelled base holds the ties whose value is not 0. A *cut* is a further base that holds those whose value
lies in a range, so any binary term can count on it. A change of value toggles all the bases that it crosses
at once. One base, which no list draws from, keeps each tie's value beside its neighbour, in `Graph.slots`.
"""

import math

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import compiled, inlined
from tiewise.engine.derived import derive
from tiewise.engine.graph import HEADER, START, Graph, has, incoming, outgoing, row
from tiewise.engine.native import Float64s, Int64s, Struct, starting_at, wide
from tiewise.engine.statistics import TrackedGraph, collect, copy_tracked, measure, totals_at
from tiewise.engine.updates import consider, make_room, place_of, toggle

SENT, RECEIVED, BLOCK, SUMS = 0, 2, 4, 6
"""The places among a node's `Values.sums`. Each has the sum of the values, then that of their square roots.

The sums of a block stand with its first node."""
_BASE, _LOW, _HIGH, _PER_CUT = range(4)
"""The places in an entry of `Values.cuts`."""
_LOG_FACTORIALS = np.array([math.lgamma(k + 1) for k in range(256)])
"""Looking one up is several times quicker than working it out."""
_PIECE = 200_000
"""The changes of value in one compiled call, between which Ctrl-C is seen."""


@inlined
def log_factorial(count: int) -> float:
    return float(_LOG_FACTORIALS[count]) if count < len(_LOG_FACTORIALS) else math.lgamma(count + 1)


@inlined
def value(graph: Graph, i: int, j: int) -> int:
    """Of the tie from i to j."""
    view = outgoing(graph, graph.values.base)
    return wide(graph.slots[place_of(graph, view, i, j)]) if has(graph, view, i, j) else 0


@inlined
def value_beside(graph: Graph, view: int, i: int, rank: int) -> int:
    """Of the tie with `neighbour(graph, view, i, rank)`, in a view of `Values.base`."""
    return wide(graph.slots[graph.headers[row(graph, view, i) * HEADER + START] + rank])


@inlined
def consider_couple(graph: Graph, i: int, j: int) -> None:
    """Find the couple's state and its `old` value."""
    consider(graph, 0, i, j)
    graph.values.old = value(graph, i, j)


@inlined
def consider_value(graph: Graph, i: int, j: int, new: int) -> None:
    """Make the change to `new`, of the couple last considered, the one that `step` and kernels speak of."""
    values, state = graph.values, graph.state
    for cut in range(values.cut_count):
        entry = starting_at(values.cuts, _PER_CUT * cut)
        inside = (new != 0) & (new >= entry[_LOW]) & (new <= entry[_HIGH])
        state = state & ~(1 << entry[_BASE]) | inside << entry[_BASE]
    values.new = new
    graph.before, graph.after = graph.layers_of[graph.state], graph.layers_of[state]
    if graph.derived:
        derive(graph, i, j)
    graph.before &= graph.member[i] & graph.member[j]
    graph.after &= graph.member[i] & graph.member[j]


@inlined
def measure_value(tracked: TrackedGraph, i: int, j: int) -> None:
    """As `measure`. Terms of values read `Values.base`, so it is shown as changing even between two ties."""
    graph = tracked.graph
    after, own = graph.after, 1 << graph.values.base
    graph.after = after & ~own | ~graph.before & own
    measure(tracked, i, j)
    graph.after = after


@inlined
def change_value(graph: Graph, i: int, j: int) -> None:
    """Carry out the change last considered."""
    values = graph.values
    toggle(graph, i, j)
    if values.new:
        graph.slots[place_of(graph, outgoing(graph, values.base), i, j)] = values.new
        graph.slots[place_of(graph, incoming(graph, values.base), j, i)] = values.new
    received = RECEIVED if graph.directed else SENT
    for place in (SUMS * i + SENT, SUMS * j + received, SUMS * graph.first[i] + BLOCK):
        values.sums[place] += values.new - values.old
        values.sums[place + 1] += math.sqrt(abs(values.new)) - math.sqrt(abs(values.old))


class _Changes(Struct):
    source: Int64s
    target: Int64s
    values: Int64s
    width: int
    """The values for each couple."""
    outcomes: Float64s


@compiled
def _toggle_values(tracked: TrackedGraph, changes: _Changes, first: int, end: int) -> int:
    graph = tracked.graph
    for number in range(first, end):
        i, j = changes.source[number], changes.target[number]
        consider_couple(graph, i, j)
        consider_value(graph, i, j, 0 if graph.values.old else changes.values[number])
        measure_value(tracked, i, j)
        collect(tracked, i, totals_at(tracked, i))
        change_value(graph, i, j)
        if graph.full:
            return number + 1
    return end


def toggle_values(tracked: TrackedGraph, source: Ints, target: Ints, values: Ints) -> None:
    """Give these values to those of the couples that have 0, and 0 to the others. Update the totals."""
    changes, done = _Changes(source=source, target=target, values=values), 0
    while done < len(source):
        done = _toggle_values(tracked, changes, done, min(done + _PIECE, len(source)))
        if tracked.graph.full:
            make_room(tracked.graph)


@inlined
def _effect(tracked: TrackedGraph, i: int, j: int, new: int, into: Floats) -> None:
    if new != tracked.graph.values.old:
        consider_value(tracked.graph, i, j, new)
        measure_value(tracked, i, j)
        collect(tracked, i, into)


@inlined
def _put(graph: Graph, i: int, j: int, new: int) -> None:
    consider_couple(graph, i, j)
    consider_value(graph, i, j, new)
    change_value(graph, i, j)


@compiled
def _try_values(tracked: TrackedGraph, changes: _Changes, first: int, end: int, both_ways: bool) -> int:
    """Return the first row that is left, once the graph needs room."""
    graph, size, width = tracked.graph, tracked.size, changes.width
    backs = width if both_ways else 1
    for number in range(first, end):
        i, j = changes.source[number], changes.target[number]
        tried, back = starting_at(changes.values, number * width), value(graph, j, i)
        for other in range(backs):
            outcomes = starting_at(changes.outcomes, (number * backs + other) * width * size)
            if both_ways:
                consider_couple(graph, j, i)
                _effect(tracked, j, i, tried[other], outcomes)
                for k in range(size, width * size):
                    outcomes[k] = outcomes[k - size]
                _put(graph, j, i, tried[other])
            consider_couple(graph, i, j)
            for own in range(width):
                _effect(tracked, i, j, tried[own], starting_at(outcomes, own * size))
            if both_ways:
                _put(graph, j, i, back)
        if graph.full:
            return number + 1
    return end


def value_changes(
    tracked: TrackedGraph, source: Ints, target: Ints, values: Ints, both_ways: bool = False
) -> Floats:
    """Couples by outcomes by statistics: the effect of giving each couple each value in its row of `values`.

    With `both_ways`, an outcome gives one to the reverse too, and the couple's own varies fastest.
    `tracked` is left untouched, so threads can share it.
    """
    tracked, (rows, width), done = copy_tracked(tracked), values.shape, 0
    outcomes = np.zeros((rows, width ** (1 + both_ways), tracked.size))
    changes = _Changes(source=source, target=target, values=values, width=width, outcomes=outcomes)
    while done < rows:
        end = min(done + 1 + _PIECE // outcomes.shape[1], rows)
        done = _try_values(tracked, changes, done, end, both_ways)
        if tracked.graph.full:
            make_room(tracked.graph)
    return outcomes


@compiled
def _read_values(graph: Graph, changes: _Changes, rows: int) -> None:
    for number in range(rows):
        changes.values[number] = value(graph, changes.source[number], changes.target[number])


def values_of(graph: Graph, source: Ints, target: Ints) -> Ints:
    changes = _Changes(source=source, target=target, values=np.zeros(len(source), np.int64))
    _read_values(graph, changes, len(source))
    return np.asarray(changes.values)
