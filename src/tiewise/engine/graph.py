"""Layered graphs, and the accessors that change statistics are written in.

A *base* is a graph that is stored as given: the wave being modelled, the wave before it, another relation.
A *layer* is a Boolean function of the bases, couple by couple; the first layers are the bases themselves.
A *view* is a layer seen from senders (`outgoing`) or from receivers (`incoming`).
The nodes of a *block* (one group at one wave) are numbered consecutively, and no tie leaves its block.
"""

from tiewise.compiling import inlined
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, count_bits, lowest_bit, wide

DEGREE, START, ROOM, HEADER = 0, 1, 2, 4
"""The integers kept per view and node: its degree, and where its neighbours start and how many fit.

A fourth is spare, so that no header straddles two cache lines."""
_WORDS_PER_LOOKUP = 4
"""Looking up one neighbour is taken to cost as much as comparing this many words of bits."""
FILTER_WORDS = 2
"""The words per view and node where blocks are too large for a bit per node."""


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
    exact: int
    """Whether every block fits in those bits. If not, a set bit only means "perhaps"."""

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
    found_room: int
    """`found` has this many places for `find_shared`, and as many to spare."""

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
def has(graph: Graph, view: int, i: int, j: int) -> int:
    """1 if j is a neighbour of i, else 0."""
    bit: int = graph.bits[row(graph, view, i) * graph.words + ((j >> 6) & (graph.words - 1))] >> (j & 63) & 1
    if graph.exact or not bit:
        return bit
    for rank in range(degree(graph, view, i)):
        if neighbour(graph, view, i, rank) == j:
            return 1
    return 0


@inlined
def _needs_lists(graph: Graph, a: int, i: int, b: int, j: int) -> bool:
    """Whether shared neighbours must be sought in a list. If not, the bits give them or show none."""
    if graph.exact:
        return graph.words > _WORDS_PER_LOOKUP and graph.words > _WORDS_PER_LOOKUP * min(
            degree(graph, a, i), degree(graph, b, j)
        )
    first, second = row(graph, a, i) * FILTER_WORDS, row(graph, b, j) * FILTER_WORDS
    overlap = 0
    for word in range(FILTER_WORDS):
        overlap |= graph.bits[first + word] & graph.bits[second + word]
    return overlap != 0


@inlined
def _search_lists(graph: Graph, a: int, i: int, b: int, j: int, into: int) -> int:
    if degree(graph, a, i) > degree(graph, b, j):
        a, i, b, j = b, j, a, i
    total = 0
    for rank in range(degree(graph, a, i)):
        k = neighbour(graph, a, i, rank)
        graph.found[into + total] = k
        total += has(graph, b, j, k)
    return total


@inlined
def count_shared(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    """The number of nodes that are neighbours of i in view `a` and of j in view `b`."""
    if _needs_lists(graph, a, i, b, j):
        return _search_lists(graph, a, i, b, j, graph.found_room)
    first, second, total = row(graph, a, i) * graph.words, row(graph, b, j) * graph.words, 0
    if graph.words == 1:
        return count_bits(graph.bits[first] & graph.bits[second])
    for word in range(graph.words * graph.exact):
        total += count_bits(graph.bits[first + word] & graph.bits[second + word])
    return total


@inlined
def find_shared(graph: Graph, a: int, i: int, b: int, j: int) -> int:
    """As `count_shared`, and leave those nodes at the start of `graph.found`."""
    if _needs_lists(graph, a, i, b, j):
        return _search_lists(graph, a, i, b, j, 0)
    first, second, total = row(graph, a, i) * graph.words, row(graph, b, j) * graph.words, 0
    for word in range(graph.words * graph.exact):
        both = graph.bits[first + word] & graph.bits[second + word]
        while both:
            origin = graph.first[i]
            graph.found[total] = origin + ((64 * word + lowest_bit(both) - origin) & (64 * graph.words - 1))
            total += 1
            both &= both - 1
    return total
