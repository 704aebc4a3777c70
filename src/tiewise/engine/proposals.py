"""Choosing the couple to toggle, from a mixture of moves whose weights follow the network.

A couple's proposal probability is the sum over the moves of weight times probability. Each move's share can
be worked out from the couple's own neighbourhood, before the toggle and after, as `sampler` needs.
"""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import (
    Graph,
    degree,
    expect,
    find_shared,
    has,
    in_window,
    is_listed,
    neighbour,
    outgoing,
    present,
    step,
)
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, prefetch, starting_at, wide
from tiewise.engine.streams import below, uniform

REMOVE, END, REVIVE, RETURN, CLOSE, WITHIN = range(6)
"""The moves. Some couples are *likely*, such as those with a tie at the wave before. REMOVE takes a tie of
any other couple, END a tie of a likely couple, and REVIVE a likely couple with no tie. RETURN takes the
reverse of a tie, and CLOSE the ends of a two-path. From WITHIN on, each takes two nodes of one cell of a
partition."""
THIN, BUSY_SECOND = RETURN, CLOSE
BUSY_FIRST, BUSY_BOTH = -2, -1
"""With two modes, the two nodes of a cell are of different modes, and no tie can be returned or two-path
closed. Instead, THIN takes a tie of a node that is mostly of the smaller mode, whatever its degree. BUSY
moves offer more ties to those who have many: they take that end of a tie and any node of the other mode, or
one end each of two ties. The last two come after the partitions."""
_LISTS = 3
"""REMOVE, END and REVIVE each draw from a list of their own."""
_FIRST, _OTHERS = range(2)
"""The places in an entry of `Proposal.cells`."""


class Proposal(Struct):
    lists: Int64s
    """Per modelled base, the listed layers that REMOVE, END and REVIVE draw from."""
    visible: int
    """The listed layer whose ties RETURN reverses, and whose two-paths CLOSE follows in either direction."""
    moves: int
    weights: Float64s
    cumulative: Float64s
    partitions: int
    cells: Int32s
    """Nodes by partitions by two: where the node's cell starts in `members`, and its size less one."""
    members: Int32s
    two_mode: int
    across: Int32s
    """If `two_mode`, like `cells`: where the other mode's part of the cell starts, and that part's size."""


def with_partitions(proposal: Proposal, partitions: Sequence[Ints], mode: Ints | None = None) -> Proposal:
    """Add a move for each partition of the nodes, given as cell numbers from 0. The first is the blocks.

    With a `mode` for each node, only couples that join the modes are proposed. In each block the nodes of
    mode 0 must come first, and the chain must not use windows.
    """
    nodes = len(partitions[0])
    cells = np.empty((nodes, len(partitions), 2), np.int32)
    for number, cell in enumerate(partitions):
        sizes = np.bincount(cell)
        cells[:, number, _FIRST] = (np.cumsum(sizes) - sizes + number * nodes)[cell]
        cells[:, number, _OTHERS] = sizes[cell] - 1
    members = np.concatenate([np.argsort(cell, kind="stable") for cell in partitions])
    moves = WITHIN + len(partitions)
    proposal = proposal.sharing(partitions=len(partitions), moves=moves, cells=cells, members=members)
    if mode is None:
        return proposal
    across = np.empty_like(cells)
    for number, cell in enumerate(partitions):
        sizes = np.bincount(2 * cell + mode, minlength=2 * cell.max() + 2)
        across[:, number, _FIRST] = (np.cumsum(sizes) - sizes + number * nodes)[2 * cell + 1 - mode]
        across[:, number, _OTHERS] = sizes[2 * cell + 1 - mode]
    return proposal.sharing(two_mode=True, across=across, moves=moves - BUSY_FIRST)


def with_weights(proposal: Proposal, weights: Floats) -> Proposal:
    return proposal.sharing(weights=weights, cumulative=np.cumsum(weights))


@inlined
def _any_tie(graph: Graph, layer: int, stream: Ints) -> tuple[int, int]:
    """A uniform tie of a listed layer, or (0, 0) if it has none."""
    if graph.list_count[layer] == 0:
        return 0, 0
    ends = starting_at(graph.ends, graph.list_start[layer] + 2 * below(stream, graph.list_count[layer]))
    return wide(ends[0]), wide(ends[1])


@inlined
def any_in_block(proposal: Proposal, i: int, stream: Ints) -> int:
    cell = starting_at(proposal.cells, 2 * i * proposal.partitions)
    return wide(proposal.members[cell[_FIRST] + below(stream, cell[_OTHERS] + 1)])


@inlined
def _any_across(proposal: Proposal, partition: int, i: int, stream: Ints) -> int:
    """A uniform node of the other mode in i's cell, or i if there is none."""
    part = starting_at(proposal.across, 2 * (i * proposal.partitions + partition))
    return wide(proposal.members[part[_FIRST] + below(stream, part[_OTHERS])]) if part[_OTHERS] else i


@inlined
def any_partner(proposal: Proposal, i: int, stream: Ints) -> int:
    """A uniform node among those that i can have a tie to. With one mode it may be i itself."""
    return _any_across(proposal, 0, i, stream) if proposal.two_mode else any_in_block(proposal, i, stream)


@inlined
def any_sides(graph: Graph, stream: Ints) -> int:
    """The kind of two-path that CLOSE follows in one step: a bit for each end that receives its leg.

    Each kind makes a valid sampler alone, so a step need not count the paths of the others.
    """
    return below(stream, 4) if graph.directed else 0


@callee
def _two_mode_couple(proposal: Proposal, graph: Graph, move: int, stream: Ints) -> tuple[int, int]:
    if move == THIN:
        i, view = (
            _any_across(proposal, 0, below(stream, graph.nodes), stream),
            outgoing(graph, proposal.visible),
        )
        ties = degree(graph, view, i)
        return i, neighbour(graph, view, i, below(stream, ties)) if ties else i
    if WITHIN <= move < WITHIN + proposal.partitions:
        i = below(stream, graph.nodes)
        return i, _any_across(proposal, move - WITHIN, i, stream)
    i, j = _any_tie(graph, proposal.visible, stream)
    if i == j:
        return i, j
    if move == proposal.moves + BUSY_BOTH:
        j = _any_tie(graph, proposal.visible, stream)[1]
        return i, j if graph.first[i] == graph.first[j] else i
    i = j if move == BUSY_SECOND else i
    return i, _any_across(proposal, 0, i, stream)


@inlined
def any_move(proposal: Proposal, stream: Ints) -> int:
    chosen, move = uniform(stream), 0
    for earlier in range(proposal.moves - 1):
        move += chosen >= proposal.cumulative[earlier]
    return move


@inlined
def expect_in_block(proposal: Proposal, graph: Graph, soon: float, later: float) -> None:
    """Start to fetch the nodes that WITHIN will most likely take for these values of `place`."""
    cell = starting_at(proposal.cells, 2 * graph.window_first * proposal.partitions)
    first, second = cell[_FIRST] + int(soon * cell[_OTHERS]), cell[_FIRST] + int(later * cell[_OTHERS])
    prefetch(proposal.members, second)
    prefetch(proposal.cells, 2 * second * proposal.partitions)
    expect(graph, first, second)


@inlined
def couple_of(
    proposal: Proposal, graph: Graph, relation: int, sides: int, stream: Ints, move: int, place: float
) -> tuple[int, int]:
    """What a move proposes. `place` is uniform on [0, 1), and chooses the second node of a cell."""
    if proposal.two_mode and move >= THIN:
        return _two_mode_couple(proposal, graph, move, stream)
    if move >= WITHIN:
        i = graph.window_first + below(stream, graph.window_end - graph.window_first)
        cell = starting_at(proposal.cells, 2 * (i * proposal.partitions + move - WITHIN))
        j = wide(proposal.members[cell[_FIRST] + int(place * cell[_OTHERS])])
        return i, j if j != i else wide(proposal.members[cell[_FIRST] + cell[_OTHERS]])
    i, j = _any_tie(
        graph, proposal.lists[_LISTS * relation + move] if move < RETURN else proposal.visible, stream
    )
    if move != CLOSE or i == j:
        return (j, i) if move == RETURN else (i, j)
    coins = below(stream, 4)
    near, far = (sides >> 1, sides & 1) if coins & 2 else (sides & 1, sides >> 1)
    i, centre = (j, i) if (near if graph.directed else coins & 1) else (i, j)
    view = outgoing(graph, proposal.visible) + (far ^ graph.directed)
    ways = degree(graph, view, centre)
    j = neighbour(graph, view, centre, below(stream, ways)) if ways else i
    return (j, i) if coins & 2 else (i, j)


@inlined
def propose(proposal: Proposal, graph: Graph, relation: int, sides: int, stream: Ints) -> tuple[int, int]:
    """A couple, or a node twice when the move has nothing to offer."""
    return couple_of(proposal, graph, relation, sides, stream, any_move(proposal, stream), uniform(stream))


@inlined
def _from_lists(
    proposal: Proposal, graph: Graph, relation: int, listed: int, both: float
) -> tuple[float, float]:
    """`both` plus the probability that REMOVE, END or REVIVE gives the couple, before and after."""
    forward = backward = both
    for move in range(_LISTS * listed):
        layer = proposal.lists[_LISTS * relation + move]
        # The couple is in this list before the toggle or after it, or at neither time.
        if present(graph, layer):
            forward += proposal.weights[move] / graph.list_count[layer]
        elif step(graph, layer):
            backward += proposal.weights[move] / (graph.list_count[layer] + 1)
    return forward, backward


@callee
def _two_mode_probabilities(
    proposal: Proposal, graph: Graph, relation: int, i: int, j: int
) -> tuple[float, float]:
    """As `proposal_probabilities`. The block has so many `firsts` and `seconds`, the nodes of each mode."""
    i, j, weights = min(i, j), max(i, j), proposal.weights
    ours, theirs = 2 * i * proposal.partitions, 2 * j * proposal.partitions
    seconds, firsts = float(proposal.across[ours + _OTHERS]), float(proposal.across[theirs + _OTHERS])
    within = weights[WITHIN] * (firsts + seconds)
    for number in range(1, proposal.partitions):
        if proposal.cells[ours + 2 * number] == proposal.cells[theirs + 2 * number]:
            one, other = (
                proposal.across[ours + 2 * number + _OTHERS],
                proposal.across[theirs + 2 * number + _OTHERS],
            )
            within += weights[WITHIN + number] * firsts * seconds * (1 / one + 1 / other)
    per_pair = 1 / (firsts * seconds)
    per_node = per_pair / graph.nodes
    forward, backward = _from_lists(proposal, graph, relation, 1, within * per_node)

    view, tied = outgoing(graph, proposal.visible), present(graph, proposal.visible)
    at_i, at_j, ties = degree(graph, view, i), degree(graph, view, j), graph.list_count[proposal.visible]
    for after in range(2):
        share = 1 / max(ties, 1)
        busy = per_pair * (
            weights[proposal.moves + BUSY_FIRST] * at_i * firsts + weights[BUSY_SECOND] * at_j * seconds
        )
        chance = share * (busy + weights[proposal.moves + BUSY_BOTH] * at_i * at_j * share)
        if tied:
            chance += (
                weights[THIN] * per_node * (seconds * seconds * at_j + firsts * firsts * at_i) / (at_i * at_j)
            )
        forward, backward = (forward, backward + chance) if after else (forward + chance, backward)
        change = step(graph, proposal.visible)
        at_i, at_j, ties, tied = at_i + change, at_j + change, ties + change, tied + change
    return forward, backward


@inlined
def _from_partitions(proposal: Proposal, graph: Graph, i: int, j: int) -> float:
    """The probability that a move from WITHIN on gives the couple."""
    senders = in_window(graph, i) + (0 if graph.directed else in_window(graph, j))
    ours = starting_at(proposal.cells, 2 * i * proposal.partitions)
    theirs = starting_at(proposal.cells, 2 * j * proposal.partitions)
    within = 0.0
    for number in range(proposal.partitions):
        weight = proposal.weights[WITHIN + number]
        if weight:
            together = ours[2 * number + _FIRST] == theirs[2 * number + _FIRST]
            within += together * weight / max(ours[2 * number + _OTHERS], 1)
    return within * (senders / (graph.window_end - graph.window_first))


@inlined
def _from_neighbours(proposal: Proposal, graph: Graph, sides: int, i: int, j: int) -> float:
    """The probability that RETURN or CLOSE gives the couple, times the number of visible ties."""
    view, paths = outgoing(graph, proposal.visible), 0.0
    ours, theirs = view + (sides & 1), view + (sides >> 1)
    whole = graph.window_end - graph.window_first == graph.nodes
    for rank in range(find_shared(graph, ours, i, theirs, j) if proposal.weights[CLOSE] else 0):
        k, first, second = wide(graph.found[rank]), 1, 1
        if not whole:
            first = is_listed(graph, k, i) if sides & 1 else is_listed(graph, i, k)
            second = is_listed(graph, k, j) if sides & 2 else is_listed(graph, j, k)
        to_j, to_i = degree(graph, theirs ^ graph.directed, k), degree(graph, ours ^ graph.directed, k)
        paths += (first * to_i + second * to_j) / (to_i * to_j)
    returned = has(graph, view, j, i) & in_window(graph, j) if graph.directed else 0
    return float(proposal.weights[CLOSE] * paths / 2 + proposal.weights[RETURN] * returned)


@inlined
def proposal_probabilities(
    proposal: Proposal, graph: Graph, relation: int, sides: int, i: int, j: int
) -> tuple[float, float]:
    """The probability that `propose` gives the couple last considered, before its toggle and after."""
    if proposal.two_mode:
        return _two_mode_probabilities(proposal, graph, relation, i, j)
    listed = is_listed(graph, i, j)
    forward = backward = _from_partitions(proposal, graph, i, j)
    if proposal.weights[REMOVE] + proposal.weights[END] + proposal.weights[REVIVE]:
        forward, backward = _from_lists(proposal, graph, relation, listed, forward)
    by_neighbours, ties = _from_neighbours(proposal, graph, sides, i, j), graph.list_count[proposal.visible]
    after = ties + step(graph, proposal.visible) * listed
    return forward + by_neighbours / max(ties, 1), backward + by_neighbours / max(after, 1)
