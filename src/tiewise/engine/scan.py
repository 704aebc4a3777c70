"""Visiting the ties in turn, and not at random.

A tie that is offered for removal at random times, and removed by chance, lives for an exponential time L. The
noise that it leaves in a long average goes with E[L²] = 2 E[L]². A lifetime that is nearly fixed halves that
at the same cost. Two auxiliary variables make it so, and leave the networks' distribution as it is.

The *tape* is a row of cells, which the chain visits lap after lap. Each likely couple has a cell of its own,
whose step proposes to toggle it. The other m ties lie in M *open* cells, of which e = M - m are vacant. Given
the network, each of their M! / e! arrangements is as likely as any other. The step of an occupied cell
proposes to remove its tie. That of a vacant cell proposes a new tie with probability q, and has the ratio

    r = exp(h(y') - h(y)) / (q e),

since the tie multiplies the arrangements by e. The removal has the inverse. A step is accepted with
probability α(r) = r α(1/r). So each cell's step keeps the distribution, and any fixed order of them does.

A tie in an open cell has a *clock*, which is uniform on [0, 1) given all else. Each visit adds α to it, and
the tie goes when it reaches 1. That takes the clocks in [1 - α, 1) and leaves none in [0, α). New ties arrive
at the same rate as those go, by detailed balance, so their clocks start uniform on [0, α) and fill the gap.

M must not follow the network, or these ratios would be wrong. It only grows, when few cells are vacant, which
soon stops happening.
"""

import numpy as np

from tiewise.arrays import Ints
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import Graph, expect, is_listed, present, step
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, private_copy, starting_at, wide
from tiewise.engine.proposals import END, REMOVE, REVIVE, THIN, Proposal, expect_in_block, with_weights
from tiewise.engine.streams import below, uniform

_CELLS_PER_TIE, _SPARE_CELLS = 2, 20
"""As many additions as removals, and room for a small network to swing."""
_CROWDED = 5
"""The open cells grow when no more than one in this many is vacant."""
_DAMPING = 0.4
"""α is at most this times 1 + r. Otherwise a couple with even odds would change at every lap, for ever."""
_AHEAD = 4
"""So many steps take longer than a read from memory."""
_LIKELY = -1.0
"""In place of a clock: the cell is a likely couple's own."""


class Tape(Struct):
    proposal: Proposal
    """Of new ties alone."""
    open_cells: Int64s
    """M, for each window."""
    laps: int
    left: int
    """The tape is laid afresh after so many laps, of which so many steps are left."""
    owed: float
    """The steps of two toggles that are due before that. They take no notice of the tape."""
    size: int
    lap: int
    """The open cells come first. Where likely ones follow, a lap then visits the open ones again, since a
    tie that has to be found by chance leaves about twice the noise."""
    room: int
    crowded: int
    vacant: int
    place: int
    cell: int
    soon: float
    later: float
    """Uniform numbers that are drawn early. See `next_place`."""
    ends: Int32s
    """Per cell, its couple, or a node twice if it is vacant."""
    clocks: Float64s


def new_tape(proposal: Proposal, windows: int, laps: int) -> Tape:
    weights = proposal.weights.copy()
    weights[[REMOVE, END, REVIVE, THIN] if proposal.two_mode else [REMOVE, END, REVIVE]] = 0
    adding = with_weights(proposal, weights / weights.sum())
    return Tape(proposal=adding, open_cells=np.zeros(max(windows, 1)), laps=laps)


def copy_tape(tape: Tape) -> Tape:
    """For another chain, which must lay it before use."""
    return tape.sharing(open_cells=tape.open_cells.copy(), left=0, size=0, room=0)


def lengthen(tape: Tape) -> None:
    """Find the memory that `lay` lacked."""
    tape.room = tape.size
    tape.ends = private_copy(np.zeros(2 * tape.size, np.int32))
    tape.clocks = private_copy(np.zeros(tape.size))


@callee
def lay(tape: Tape, graph: Graph, window: int, stream: Ints) -> bool:
    """Draw the order of the cells and the clocks, given the network. False if there is no room for them."""
    lists, cells = tape.proposal.lists, tape.open_cells[window]
    ties = graph.list_count[lists[REMOVE]]
    if cells - ties <= cells // _CROWDED:
        cells = tape.open_cells[window] = _CELLS_PER_TIE * ties + _SPARE_CELLS
    tape.vacant, tape.crowded = cells - ties, cells // _CROWDED
    tape.size = cells + graph.list_count[lists[END]] + graph.list_count[lists[REVIVE]]
    if tape.size > tape.room:
        return False
    laid = 0
    for move in range(REMOVE, REVIVE + 1):
        listed, count = starting_at(graph.ends, graph.list_start[lists[move]]), graph.list_count[lists[move]]
        for rank in range(cells if move == REMOVE else count):
            # Fisher and Yates's shuffle of each kind of cell, as they come.
            first = 0 if move == REMOVE else cells
            cell = first + below(stream, laid + 1 - first)
            for end in range(2):
                tape.ends[2 * laid + end] = tape.ends[2 * cell + end]
                tape.ends[2 * cell + end] = listed[2 * rank + end] if rank < count else 0
            tape.clocks[laid] = tape.clocks[cell]
            tape.clocks[cell] = uniform(stream) if move == REMOVE else _LIKELY
            laid += 1
    tape.lap = tape.size + cells * (tape.size > cells)
    tape.soon, tape.later = uniform(stream), uniform(stream)
    tape.place, tape.left = 0, tape.laps * tape.lap
    return True


@inlined
def next_cell(tape: Tape) -> tuple[int, int]:
    """Move on, and return what the cell holds."""
    tape.place = tape.place + 1 if tape.place + 1 < tape.lap else 0
    tape.cell = tape.place if tape.place < tape.size else tape.place - tape.size
    tape.left -= 1
    return wide(tape.ends[2 * tape.cell]), wide(tape.ends[2 * tape.cell + 1])


@inlined
def look_ahead(tape: Tape, graph: Graph) -> None:
    """In a large network, a tie's far end is seldom in the processor's cache."""
    if tape.cell + 2 * _AHEAD < tape.size:
        targets = starting_at(tape.ends, 2 * tape.cell + 1)
        expect(graph, wide(targets[2 * _AHEAD]), wide(targets[4 * _AHEAD]))


@inlined
def next_place(tape: Tape, graph: Graph, stream: Ints) -> float:
    """The number that chooses a node anywhere in the block. It is drawn early, to fetch that node."""
    place, tape.soon, tape.later = tape.soon, tape.later, uniform(stream)
    expect_in_block(tape.proposal, graph, tape.soon, tape.later)
    return place


@inlined
def is_open(tape: Tape) -> bool:
    return bool(tape.clocks[tape.cell] != _LIKELY)


@inlined
def can_fill(tape: Tape, graph: Graph, i: int, j: int) -> bool:
    """Whether the toggle last considered makes a tie of the kind that open cells hold."""
    return bool(step(graph, tape.proposal.lists[REMOVE]) > 0 and is_listed(graph, i, j))


@inlined
def _acceptance(ratio: float) -> float:
    return min(min(ratio, 1.0), _DAMPING * (1 + ratio)) if ratio > 0 else 0.0


@inlined
def accepts(tape: Tape, graph: Graph, stream: Ints, i: int, j: int, odds: float, offered: float) -> bool:
    """Decide the present cell's step, and note it on the tape.

    `odds` is exp(h(y') - h(y)), and `offered` is q, in the network without the tie.
    """
    cell, ends = tape.cell, starting_at(tape.ends, 2 * tape.cell)
    if not is_open(tape):
        return uniform(stream) < _acceptance(odds)
    if present(graph, tape.proposal.lists[REMOVE]):
        tape.clocks[cell] += _acceptance(odds * offered * (tape.vacant + 1))
        if tape.clocks[cell] < 1:
            return False
        ends[0] = ends[1]
        tape.vacant += 1
        return True
    ratio = odds / (offered * tape.vacant)
    if uniform(stream) >= _acceptance(ratio):
        return False
    ends[0], ends[1] = i, j
    tape.clocks[cell] = uniform(stream) * _acceptance(1 / ratio)
    tape.vacant -= 1
    if tape.vacant <= tape.crowded:
        tape.left = 0
    return True
