"""Layered graphs, and the accessors that change statistics are written in.

A *base* is a graph that is stored as given: the wave being modelled, the wave before it, another relation.
A *layer* is a Boolean function of the bases, couple by couple; the first layers are the bases themselves.
A *view* is a layer seen from senders (`outgoing`) or from receivers (`incoming`).
The nodes of a *block* (one group at one wave) are numbered consecutively, and no tie leaves its block.
"""

from typing import Any

from tiewise.compiling import callee, inlined
from tiewise.engine.native import (
    LANES,
    Float64s,
    Int32s,
    Int64s,
    Struct,
    common_lanes,
    count_bits,
    equal_lanes,
    lowest_bit,
    prefetch,
    starting_at,
    wide,
)

DEGREE, START, ROOM, HEADER = 0, 1, 2, 4
"""The integers kept per view and node: its degree, and where its neighbours start and how many fit.

A fourth is spare, so that no header straddles two cache lines."""
_WORDS_PER_LOOKUP = 4
"""Looking up one neighbour is taken to cost as much as comparing this many words of bits."""
FEWEST_WORDS = 4
"""Of bits per view and node. Blocks that need no more, such as classes, are read without a loop."""


class ValueMoves(Struct):
    """What `value_steps` needs to know of the reference measure, and of the values that are usual."""

    least: int
    most: int
    over_factorial: int
    over_rest: int
    """Whether a value y has its weight divided by y!, and by (most - y)!."""
    ceiling: int
    """The chain stops when a value exceeds this."""
    usual: Int64s
    usual_count: int
    shares: Float64s
    """By value from `least`, its share of the `usual` ones."""
    share_count: int


class Values(Struct):
    """What a graph needs besides, if its modelled ties have values. See `values`."""

    base: int
    """The one that keeps the values."""
    cuts: Int64s
    """For each base that follows the values: its number, and the lowest and highest value that it holds."""
    cut_count: int
    old: int
    new: int
    """The value of the couple under consideration, before the change and after."""
    sums: Float64s
    moves: ValueMoves


class Graph(Struct):
    """The ties of every layer, and the toggle that is being considered."""

    nodes: int
    directed: int
    views: int
    first: Int32s
    """Per node, the first node of its block."""
    bases: int
    layers_of: Int64s
    """For each combination of bases on a couple, the layers that it is in, both as bit masks."""
    member: Int64s
    """Per node, the layers that can hold its ties."""
    restricted: int
    """Whether any layer leaves out a node."""
    stored: int
    """The layers whose neighbours are kept. The others are only asked for their `step`."""
    two_way: int
    """The stored layers that are kept from both ends of each tie."""
    derived: int
    derivations: Int64s
    thresholds: Float64s
    """How many layers follow from others, and how. See `derived`."""
    symmetrized: int
    """The layers of a directed graph whose ties are undirected."""

    headers: Int32s
    neighbours: Int32s
    used: int
    usable: int
    full: int
    """Set when an array is nearly full. Compiled code then returns, and Python makes room."""
    bits: Int64s
    """Per view and node, `words` words in which neighbour j sets bit j modulo their length."""
    words: int
    """0 where the blocks are too large for a bit per node, and only the lists are kept."""

    listed: int
    """The layers whose ties are also kept in a list, to be drawn from."""
    window_first: int
    window_end: int
    """The lists hold only ties whose source is one of these nodes. Between draws that is all of them."""
    tie_count: Int64s
    list_count: Int64s
    list_start: Int64s
    list_room: int
    ends: Int32s
    slots: Int32s
    """Beside each of `neighbours`, the place of that tie in its layer's list."""

    state: int
    """The bases on the couple under consideration; then its layers before and after the toggle."""
    before: int
    after: int
    found: Int32s
    """What `find_shared` leaves. It has room for a whole block."""

    valued: int
    values: Values


@inlined
def outgoing(graph: Graph, layer: int) -> int:
    """The view in which a node's neighbours are those it sends ties to."""
    return layer << graph.directed


@inlined
def incoming(graph: Graph, layer: int) -> int:
    """The view in which a node's neighbours are those it receives ties from."""
    return (layer << graph.directed) + graph.directed


@inlined
def step(graph: Graph, layer: int) -> int:
    """1 if the toggle adds the tie to this layer, -1 if it removes it, else 0."""
    return ((graph.after >> layer) & 1) - ((graph.before >> layer) & 1)


@inlined
def present(graph: Graph, layer: int) -> int:
    """1 if the toggled couple is in this layer before the toggle, else 0."""
    return (graph.before >> layer) & 1


@inlined
def in_window(graph: Graph, i: int) -> int:
    return (i >= graph.window_first) & (i < graph.window_end)


@inlined
def is_listed(graph: Graph, i: int, j: int) -> int:
    """Whether a tie from i to j belongs in the lists. An undirected tie's source is its lower end."""
    return in_window(graph, i if graph.directed else min(i, j))


@inlined
def row(graph: Graph, view: int, i: int) -> int:
    """A node's views lie together, because a step reads several of them."""
    return i * graph.views + view


@inlined
def degree(graph: Graph, view: int, i: int) -> int:
    """The number of i's neighbours."""
    return wide(graph.headers[row(graph, view, i) * HEADER + DEGREE])


@inlined
def neighbour(graph: Graph, view: int, i: int, rank: int) -> int:
    """One of i's neighbours, for `rank` below its degree."""
    return wide(graph.neighbours[graph.headers[row(graph, view, i) * HEADER + START] + rank])


@inlined
def _neighbours(graph: Graph, view: int, i: int) -> Any:
    return starting_at(graph.neighbours, graph.headers[row(graph, view, i) * HEADER + START])


@inlined
def expect(graph: Graph, soon: int, later: int) -> None:
    """Start to fetch what steps at these nodes will read. A node's headers say where its lists are."""
    prefetch(graph.headers, row(graph, 0, later) * HEADER)
    for view in range(graph.views):
        prefetch(_neighbours(graph, view, soon), 0)
        prefetch(graph.slots, graph.headers[row(graph, view, soon) * HEADER + START])


@inlined
def rank_of(graph: Graph, view: int, i: int, j: int) -> int:
    """Where j stands among i's neighbours; i's degree or more if it is none of them."""
    listed, rank = _neighbours(graph, view, i), 0
    while True:
        equal = equal_lanes(starting_at(listed, rank), j)
        if (equal != 0) | (rank + LANES >= degree(graph, view, i)):
            return rank + lowest_bit(equal | 1 << LANES)
        rank += LANES


@inlined
def has(graph: Graph, view: int, i: int, j: int) -> int:
    """1 if j is a neighbour of i, else 0."""
    if not graph.words:
        return int(rank_of(graph, view, i, j) < degree(graph, view, i))
    bit: int = graph.bits[row(graph, view, i) * graph.words + ((j >> 6) & (graph.words - 1))] >> (j & 63) & 1
    return bit


# Shared neighbours take most of a chain's time, and most of that goes where the processor cannot foresee a
# branch. So the usual cases, small blocks and low degrees, are found with as few branches as can be.


@inlined
def _bits(graph: Graph, view: int, i: int) -> Any:
    return starting_at(graph.bits, row(graph, view, i) * graph.words)


@inlined
def _count_by_bits(ours: Any, theirs: Any, words: int) -> int:
    total = 0
    for word in range(words):
        total += count_bits(ours[word] & theirs[word])
    return total


@inlined
def _find_by_bits(graph: Graph, ours: Any, theirs: Any, words: int, origin: int) -> int:
    """`origin` is the first node of the block."""
    total, both, unread = _count_by_bits(ours, theirs, words), 0, 0
    for word in range(words):
        unread |= (ours[word] & theirs[word] != 0) << word
    for rank in range(total):
        word = lowest_bit(unread)
        both |= ours[word] & theirs[word] & -(both == 0)
        graph.found[rank] = origin + ((64 * word + lowest_bit(both) - origin) & (64 * words - 1))
        both &= both - 1
        unread &= unread - (both == 0)
    return total


@inlined
def _have_few(graph: Graph, a: int, i: int, b: int, j: int) -> bool:
    return max(degree(graph, a, i), degree(graph, b, j)) <= LANES


@inlined
def _shared_lanes(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    """A bit for each of i's neighbours that is one of j's, where both have few."""
    shared = common_lanes(_neighbours(graph, a, i), _neighbours(graph, b, j), degree(graph, b, j))
    return shared & (1 << degree(graph, a, i)) - 1


@callee
def _find_among_many(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    if degree(graph, a, i) > degree(graph, b, j):
        a, i, b, j = b, j, a, i
    if 0 < graph.words <= _WORDS_PER_LOOKUP * degree(graph, a, i):
        return _find_by_bits(graph, _bits(graph, a, i), _bits(graph, b, j), graph.words, wide(graph.first[i]))
    total = 0
    for rank in range(degree(graph, a, i)):
        k = neighbour(graph, a, i, rank)
        graph.found[total] = k
        total += has(graph, b, j, k)
    return total


@callee
def _count_among_many(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    if degree(graph, a, i) > degree(graph, b, j):
        a, i, b, j = b, j, a, i
    if 0 < graph.words <= _WORDS_PER_LOOKUP * degree(graph, a, i):
        return _count_by_bits(_bits(graph, a, i), _bits(graph, b, j), graph.words)
    total = 0
    for rank in range(degree(graph, a, i)):
        total += has(graph, b, j, neighbour(graph, a, i, rank))
    return total


@inlined
def count_shared(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    """The number of nodes that are neighbours of i in view `a` and of j in view `b`."""
    if graph.words == FEWEST_WORDS:
        return _count_by_bits(_bits(graph, a, i), _bits(graph, b, j), FEWEST_WORDS)
    if _have_few(graph, a, i, b, j):
        return count_bits(_shared_lanes(graph, a, i, b, j))
    return _count_among_many(graph, a, i, b, j)


@inlined
def find_shared(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    """As `count_shared`, and leave those nodes at the start of `graph.found`."""
    if graph.words == FEWEST_WORDS:
        return _find_by_bits(
            graph, _bits(graph, a, i), _bits(graph, b, j), FEWEST_WORDS, wide(graph.first[i])
        )
    if not _have_few(graph, a, i, b, j):
        return _find_among_many(graph, a, i, b, j)
    shared = _shared_lanes(graph, a, i, b, j)
    total = count_bits(shared)
    for rank in range(total):
        graph.found[rank] = neighbour(graph, a, i, lowest_bit(shared))
        shared &= shared - 1
    return total
