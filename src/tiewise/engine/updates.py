"""Making a Graph, and toggling its ties."""

import numpy as np

from tiewise.arrays import Ints
from tiewise.compiling import compiled, inlined
from tiewise.engine.derived import derive
from tiewise.engine.graph import (
    DEGREE,
    FEWEST_WORDS,
    HEADER,
    ROOM,
    START,
    Graph,
    has,
    in_window,
    incoming,
    outgoing,
    rank_of,
    row,
    step,
)
from tiewise.engine.native import LANES, lowest_bit, private_copy, starting_at, wide

MAX_LAYERS = 62
"""A set of layers is a mask in one signed 64-bit word."""
_EXACT_BLOCK = 4096
_EXACT_BYTES = 1 << 27
"""Every couple gets a bit of its own in blocks up to this size, if that takes no more memory than this."""
_SPARE_SLOTS = 64
"""Places at the end of each list of ties, for the step that is under way when it fills."""


def empty_graph(
    block_sizes: Ints, directed: bool, layers_of: Ints, member: Ints, stored: int, listed: int
) -> Graph:
    """A graph with no tie in any layer. `stored` are the layers that are read in both directions."""
    nodes, largest = int(block_sizes.sum()), int(block_sizes.max())
    bases = len(layers_of).bit_length() - 1
    two_way = stored | ((1 << bases) - 1) * (not directed)
    stored |= listed | (1 << bases) - 1
    layers = stored.bit_length()
    rows = nodes * layers << directed
    words = max(1 << ((largest - 1) >> 6).bit_length(), FEWEST_WORDS)
    if largest > _EXACT_BLOCK or 8 * rows * words > _EXACT_BYTES:
        words = 0
    graph = Graph(
        nodes=nodes,
        directed=directed,
        views=layers << directed,
        first=np.repeat(np.cumsum(block_sizes) - block_sizes, block_sizes),
        bases=bases,
        layers_of=layers_of,
        member=member,
        restricted=np.ptp(member) > 0,
        stored=stored,
        two_way=two_way,
        headers=np.zeros(rows * HEADER, np.int32),
        neighbours=[],
        slots=[],
        bits=np.zeros(rows * words, np.int64),
        words=words,
        listed=listed,
        window_end=nodes,
        tie_count=np.zeros(layers),
        list_count=np.zeros(layers),
        ends=np.zeros((listed.bit_count(), 0, 2)),
        found=np.zeros(largest + 1),
    )
    make_room(graph)
    return graph


def copy_graph(graph: Graph) -> Graph:
    changing = ("headers", "bits", "tie_count", "list_count", "ends", "found")
    copy = graph.sharing(**{name: private_copy(getattr(graph, name)) for name in changing})
    # Most of their room is never written to, and takes no memory until it is.
    copy.neighbours, copy.slots = (private_copy(own, graph.used) for own in (graph.neighbours, graph.slots))
    if graph.valued:
        copy.values = graph.values.sharing(sums=private_copy(graph.values.sums))
    return copy


def make_room(graph: Graph) -> None:
    """Grow the arrays that compiled code found too full; it cannot allocate."""
    # A step that filled a list may have been undone since. It would fill the list again each time.
    list_filled = graph.full and graph.used < graph.usable
    if graph.used >= graph.usable:
        graph.usable = 2 * graph.used + 8 * graph.nodes
        # One move can shift a few lists of each layer to places of twice their size.
        size = graph.usable + 32 * graph.stored.bit_count() * len(graph.found) + LANES
        for name in ("neighbours", "slots"):
            grown = np.empty(size, np.int32)
            grown[: graph.used] = getattr(graph, name)[: graph.used]
            setattr(graph, name, grown)
    longest = int(graph.tie_count.max())
    if list_filled or longest >= graph.list_room:
        graph.list_room = 2 * max(longest, graph.list_room) + 4 * graph.nodes
        lists, old_length, _ = graph.ends.shape
        ends = np.empty((lists, graph.list_room + _SPARE_SLOTS, 2), np.int32)
        ends[:, :old_length] = graph.ends
        graph.ends = ends
        is_listed = graph.listed >> np.arange(len(graph.tie_count)) & 1
        graph.list_start = (np.cumsum(is_listed) - 1) * ends.shape[1] * 2
    graph.full = False


@inlined
def consider(graph: Graph, base: int, i: int, j: int) -> None:
    """Make the toggle of (i, j) in `base` the one that `step`, `present` and `toggle` speak of."""
    state = 0
    for each in range(graph.bases):
        state |= has(graph, outgoing(graph, each), i, j) << each
    members = graph.member[i] & graph.member[j] if graph.restricted else graph.member[0]
    graph.state = state
    graph.before, graph.after = graph.layers_of[state], graph.layers_of[state ^ (1 << base)]
    if graph.derived:
        derive(graph, i, j)
    graph.before &= members
    graph.after &= members


@inlined
def place_of(graph: Graph, view: int, i: int, j: int) -> int:
    """Where in `neighbours` j stands as a neighbour of i, which it must be."""
    return wide(graph.headers[row(graph, view, i) * HEADER + START]) + rank_of(graph, view, i, j)


@inlined
def _flip_bit(graph: Graph, view: int, i: int, j: int) -> None:
    if graph.words:
        graph.bits[row(graph, view, i) * graph.words + ((j >> 6) & (graph.words - 1))] ^= 1 << (j & 63)


@inlined
def _append(graph: Graph, view: int, i: int, j: int, slot: int) -> None:
    header = starting_at(graph.headers, row(graph, view, i) * HEADER)
    size = header[DEGREE]
    if size == header[ROOM]:
        for rank in range(size):
            graph.neighbours[graph.used + rank] = graph.neighbours[header[START] + rank]
            graph.slots[graph.used + rank] = graph.slots[header[START] + rank]
        header[START], header[ROOM] = graph.used, max(2 * size, LANES)
        graph.used += header[ROOM]
        graph.full |= graph.used >= graph.usable
    graph.neighbours[header[START] + size] = j
    graph.slots[header[START] + size] = slot
    header[DEGREE] = size + 1
    _flip_bit(graph, view, i, j)


@inlined
def _delete(graph: Graph, view: int, i: int, j: int) -> int:
    header = starting_at(graph.headers, row(graph, view, i) * HEADER)
    place = place_of(graph, view, i, j)
    slot = wide(graph.slots[place])
    header[DEGREE] -= 1
    graph.neighbours[place] = graph.neighbours[header[START] + header[DEGREE]]
    graph.slots[place] = graph.slots[header[START] + header[DEGREE]]
    _flip_bit(graph, view, i, j)
    return slot


@inlined
def toggle(graph: Graph, i: int, j: int) -> None:
    """Carry out the toggle last considered."""
    if not graph.directed and i > j:
        i, j = j, i
    changed = (graph.before ^ graph.after) & graph.stored
    while changed:
        layer = lowest_bit(changed)
        changed &= changed - 1
        ends = starting_at(graph.ends, graph.list_start[layer])
        count = graph.list_count[layer]
        back = incoming(graph, layer) - (graph.symmetrized >> layer & 1)
        listed = graph.listed >> layer & in_window(graph, i)
        graph.tie_count[layer] += step(graph, layer)
        graph.list_count[layer] += step(graph, layer) * listed
        if graph.after >> layer & 1:
            _append(graph, outgoing(graph, layer), i, j, count)
            if graph.two_way >> layer & 1:
                _append(graph, back, j, i, count)
            if listed:
                ends[2 * count], ends[2 * count + 1] = i, j
            graph.full |= graph.tie_count[layer] >= graph.list_room
        else:
            slot = _delete(graph, outgoing(graph, layer), i, j)
            if graph.two_way >> layer & 1:
                _delete(graph, back, j, i)
            last = count - 1
            if listed and slot != last:
                source, target = wide(ends[2 * last]), wide(ends[2 * last + 1])
                ends[2 * slot], ends[2 * slot + 1] = source, target
                graph.slots[place_of(graph, outgoing(graph, layer), source, target)] = slot


@compiled
def focus(graph: Graph, first: int, end: int) -> None:
    """List the ties of these nodes alone."""
    graph.window_first, graph.window_end = first, end
    listed = graph.listed
    while listed:
        layer = lowest_bit(listed)
        listed &= listed - 1
        ends, count = starting_at(graph.ends, graph.list_start[layer]), 0
        for i in range(first, end):
            header = starting_at(graph.headers, row(graph, outgoing(graph, layer), i) * HEADER)
            for place in range(header[START], header[START] + header[DEGREE]):
                if graph.directed or i < graph.neighbours[place]:
                    ends[2 * count], ends[2 * count + 1] = i, graph.neighbours[place]
                    graph.slots[place] = count
                    count += 1
        graph.list_count[layer] = count


def listed_ties(graph: Graph, layer: int) -> Ints:
    """A view of a listed layer's ties, as rows of source and target."""
    start = graph.list_start[layer] // 2
    return graph.ends.reshape(-1, 2)[start : start + graph.list_count[layer]]
