"""Metropolis-Hastings steps over the networks y with probability ∝ exp(h(y)).

The exponent is h(y) = θ·g(y), less the taper's penalty if there is one. Each block may add effects of its own
to θ, and each tie i→j may add sender[i] + receiver[j] to h. A step proposes y' by one or two toggles, and
accepts it with probability

    min(1, exp(h(y') - h(y)) · q(y | y') / q(y' | y)).

For one toggle, q(y' | y) is the probability that `propose` gives its couple in y, and q(y | y') that it does
in y'. The reverse of two toggles makes them in the opposite order, through the same middle state. So
q(y' | y) is that of proposing the first couple in y times that of choosing the second in the middle state,
and q(y | y') likewise from the other end. The two choices are equally likely, except in an undirected SWAP.
A proposal that changes a frozen couple or breaks a bound is rejected.

Where most steps make one toggle, those take their couples in turn and have other ratios. See `scan`.
"""

import math

from tiewise.compiling import compiled, inlined
from tiewise.engine.graph import Graph, degree, incoming, neighbour, outgoing, present, step
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, call, starting_at, wide
from tiewise.engine.proposals import WITHIN, Proposal, any_move, any_sides, couple_of, proposal_probabilities
from tiewise.engine.scan import Tape, accepts, can_fill, is_open, lay, look_ahead, next_cell, next_place
from tiewise.engine.statistics import TrackedGraph, measure, take_change, totals_at
from tiewise.engine.streams import below, uniform
from tiewise.engine.updates import consider, toggle

SINGLE, DYAD, REWIRE, SWAP = range(4)
"""What goes with the proposed toggle: nothing; its reverse; or, with a new tie, the removal of one of the
same sender's ties (or receiver's), or of any tie of its block."""
_CELL, _ROW, _PLACE, _PER_NODE = range(4)
"""The places in a node's entry of `Sampler.region`, and their number."""


class Sampler(Struct):
    tracked: TrackedGraph
    proposal: Proposal
    stream: Int64s
    relations: int
    """The first bases, which are modelled."""
    free: Int64s
    """For each combination of bases on a couple, the modelled bases that may vary there."""
    confined: int
    region: Int32s
    region_table: Int32s
    """If `confined`, a couple varies only within a cell, and where the table has 1 at its row plus place."""
    released: int
    """The base, as a bit, that marks couples which vary whatever that table says."""
    block_sizes: Int64s
    limited: int
    least_sent: Int32s
    most_sent: Int32s
    """If `limited`: per node, the bounds on the number of ties that it sends."""
    receivers_limited: int
    least_received: Int32s
    most_received: Int32s
    kinds: Float64s
    """The cumulative shares of SINGLE, DYAD and REWIRE."""
    scans: int
    tape: Tape
    """If the sampler `scans`, this makes its SINGLE steps."""
    at_target: int
    """Whether REWIRE keeps the receiver of a tie and not its sender. With two modes, its second end."""
    other_share: float
    other_step: int
    """This share of the steps is left to a function of the sampler, given by its address."""
    even_trails: int
    """Whether a trail must keep the degrees that REWIRE keeps."""
    longest_trail: int
    trail: Int64s
    """Room for the couples that such a step toggles."""

    coefficients: Float64s
    blocks_differ: int
    block_effects: Float64s
    """Blocks by statistics: what each block adds to the coefficients."""
    nodes_differ: int
    node_effects: Float64s
    """Modelled bases by nodes by two: what a tie adds to the exponent for its sender, and its receiver."""
    tapered: int
    taper: Float64s
    centre: Float64s
    """Like `tracked.totals`: the exponent loses `taper * (totals - centre)²`."""

    steered: int
    gain: Float64s
    target: Float64s
    """At each record, the coefficients fall by the matrix `gain` times the totals' excess over `target`."""

    changes: Float64s
    ceiling: int
    """The chain stops when a modelled base has more ties than this."""
    windows: int
    window: int
    stay: int
    stay_left: int
    """With several windows of nodes, the chain takes `stay` steps in each in turn."""
    interval: int
    countdown: int
    recorded: int
    record_size: int
    records: Float64s


@inlined
def _at_bound(ties: int, change: int, least: int, most: int) -> bool:
    return ties >= most if change > 0 else ties <= least


@inlined
def is_free(sampler: Sampler, graph: Graph, base: int, i: int, j: int) -> bool:
    """Whether the couple last considered may vary."""
    if not sampler.free[graph.state] >> base & 1:
        return False
    if not sampler.confined or graph.state & sampler.released:
        return True
    ours, theirs = starting_at(sampler.region, _PER_NODE * i), starting_at(sampler.region, _PER_NODE * j)
    return bool(ours[_CELL] == theirs[_CELL] and sampler.region_table[ours[_ROW] + theirs[_PLACE]] != 0)


@inlined
def _allowed(sampler: Sampler, graph: Graph, base: int, i: int, j: int, kind: int) -> bool:
    if not is_free(sampler, graph, base, i, j):
        return False
    if not sampler.limited:
        return True
    change = step(graph, base)
    # Rewiring gives one end back what it takes.
    if kind != REWIRE or sampler.at_target:
        sent = degree(graph, outgoing(graph, base), i)
        if _at_bound(sent, change, sampler.least_sent[i], sampler.most_sent[i]):
            return False
    if not sampler.receivers_limited or (kind == REWIRE and sampler.at_target):
        return True
    received = degree(graph, incoming(graph, base), j)
    return not _at_bound(received, change, sampler.least_received[j], sampler.most_received[j])


@inlined
def log_weight_change(sampler: Sampler, base: int, i: int, j: int, change: Float64s) -> float:
    """Put a measured toggle's effect in `change`, and return what it adds to the exponent."""
    tracked = sampler.tracked
    scale, log_ratio = starting_at(tracked.scale, tracked.block[i] * tracked.size), 0.0
    for k in range(tracked.size):
        change[k] = own_change = take_change(tracked, scale, k)
        log_ratio += sampler.coefficients[k] * own_change
    if sampler.blocks_differ:
        own = starting_at(sampler.block_effects, tracked.block[i] * tracked.size)
        for k in range(tracked.size):
            log_ratio += own[k] * change[k]
    if sampler.nodes_differ:
        effects = starting_at(sampler.node_effects, 2 * base * tracked.graph.nodes)
        log_ratio += step(tracked.graph, base) * (effects[2 * i] + effects[2 * j + 1])
    if sampler.tapered:
        row = tracked.unit[tracked.block[i]] * tracked.size
        for k in range(tracked.size):
            away = tracked.totals[row + k] - sampler.centre[row + k]
            log_ratio -= sampler.taper[row + k] * change[k] * (2 * away + change[k])
    return log_ratio


@inlined
def add_to_totals(tracked: TrackedGraph, i: int, change: Float64s, sign: float) -> None:
    totals = totals_at(tracked, i)
    for k in range(tracked.size):
        totals[k] += sign * change[k]


@inlined
def _tie_weight(graph: Graph, base: int, i: int, j: int) -> float:
    """In proportion to the probability of choosing this tie as a random tie of a random node."""
    view = outgoing(graph, base)
    return 1 / degree(graph, view, i) + (0.0 if graph.directed else 1 / degree(graph, view, j))


@inlined
def _step(sampler: Sampler) -> None:
    """One or two toggles, accepted or undone together."""
    tracked, stream, proposal = sampler.tracked, sampler.stream, sampler.proposal
    graph, tape = tracked.graph, sampler.tape
    base = below(stream, sampler.relations) if sampler.relations > 1 else 0
    kind, i, j, single = SINGLE, 0, 0, sampler.kinds[0]
    scanning = sampler.scans != 0 and tape.left > 0
    if scanning:
        proposal = tape.proposal
        tape.owed += 1 / single - 1
        i, j = next_cell(tape)
        if sampler.windows > 1:
            look_ahead(tape, graph)
    elif single < 1:
        chosen = uniform(stream)
        if sampler.scans:
            chosen = single + (1 - single) * chosen
            tape.owed -= 1
        kind = (chosen >= sampler.kinds[0]) + (chosen >= sampler.kinds[1]) + (chosen >= sampler.kinds[2])
    sides, proposed = any_sides(graph, stream), i == j
    if proposed:
        move = any_move(proposal, stream)
        far = sampler.windows > 1 and scanning and move == WITHIN
        place = next_place(tape, graph, stream) if far else uniform(stream)
        i, j = couple_of(proposal, graph, base, sides, stream, move, place)
    if kind == REWIRE and not graph.directed:
        i, j = min(i, j), max(i, j)
    first_i, first_j = i, j
    log_ratio, forward = 0.0, 0.0
    for second in range(2):
        if i == j:
            break
        consider(graph, base, i, j)
        if not _allowed(sampler, graph, base, i, j, kind) or (
            kind >= REWIRE and present(graph, base) != second
        ):
            break
        if scanning and proposed and not can_fill(tape, graph, i, j):
            break
        change = starting_at(sampler.changes, second * tracked.size)
        measure(tracked, i, j)
        log_ratio += log_weight_change(sampler, base, i, j, change)
        before, after = 1.0, 1.0
        if not scanning or is_open(tape):
            before, after = proposal_probabilities(proposal, graph, base, sides, i, j)
        forward = forward if second else before
        if second and kind == SWAP:
            forward *= _tie_weight(graph, base, i, j) / _tie_weight(graph, base, first_i, first_j)
        last = kind == SINGLE or second == 1
        if scanning:
            if not accepts(tape, graph, stream, i, j, math.exp(log_ratio), before if proposed else after):
                break
        elif last and not uniform(stream) * forward < math.exp(log_ratio) * after:
            break
        toggle(graph, i, j)
        add_to_totals(tracked, i, change, 1.0)
        if last:
            return
        if kind == DYAD:
            i, j = j, i
        elif kind == REWIRE and sampler.at_target:
            view = incoming(graph, base)
            i = neighbour(graph, view, j, below(stream, degree(graph, view, j)))
        else:
            if kind == SWAP:
                i = wide(graph.first[i]) + below(stream, sampler.block_sizes[tracked.block[i]])
            ties = degree(graph, outgoing(graph, base), i)
            j = neighbour(graph, outgoing(graph, base), i, below(stream, ties)) if ties else i
    if second:
        consider(graph, base, first_i, first_j)
        toggle(graph, first_i, first_j)
        add_to_totals(tracked, first_i, sampler.changes, -1.0)


@inlined
def _steer(sampler: Sampler) -> None:
    size = sampler.tracked.size
    for k in range(size):
        excess = -sampler.target[k]
        for place in range(k, sampler.record_size, size):
            excess += sampler.tracked.totals[place]
        for other in range(size):
            sampler.coefficients[other] -= sampler.gain[k * size + other] * excess


@compiled
def advance(sampler: Sampler, steps: int) -> int:
    """Take steps, recording the totals at intervals. Return how many: fewer if full or over the ceiling."""
    graph, tape = sampler.tracked.graph, sampler.tape
    for done in range(steps):
        if graph.full or graph.tie_count[0] > sampler.ceiling:
            return done
        due = sampler.scans != 0 and tape.left == 0 and tape.owed < 1
        if due and not lay(tape, graph, sampler.window, sampler.stream):
            return done
        if sampler.other_step and uniform(sampler.stream) < sampler.other_share:
            call(sampler.other_step, (sampler,))
        else:
            _step(sampler)
        sampler.countdown -= 1
        if sampler.countdown == 0:
            record = starting_at(sampler.records, sampler.recorded * sampler.record_size)
            for k in range(sampler.record_size):
                record[k] = sampler.tracked.totals[k]
            if sampler.steered:
                _steer(sampler)
            sampler.recorded += 1
            sampler.countdown = sampler.interval
    return steps
