"""Metropolis-Hastings steps."""

import math

from tiewise.compiling import compiled, inlined
from tiewise.engine.graph import Graph, degree, neighbour, outgoing, present
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, starting_at
from tiewise.engine.proposals import Proposal, any_in_block, any_sides, chances, propose
from tiewise.engine.statistics import TrackedGraph, collect, measure, totals_at
from tiewise.engine.streams import below, uniform
from tiewise.engine.updates import consider, toggle

SINGLE, DYAD, REWIRE, SWAP = range(4)
"""What goes with the proposed toggle: nothing; its reverse; or, with a new tie, the removal of one of the
same sender's ties, or of any tie of its block."""


class Sampler(Struct):
    tally: TrackedGraph
    proposal: Proposal
    stream: Int64s
    relations: int
    """The first bases, which are modelled."""
    free: Int64s
    """For each combination of bases on a couple, the modelled bases that may vary there."""
    limited: int
    most: Int32s
    """If `limited`: per node, the largest number of ties that it may send."""
    kinds: Float64s
    """The cumulative shares of SINGLE, DYAD and REWIRE."""

    coefficients: Float64s
    tapered: int
    taper: Float64s
    centre: Float64s
    """Like `tally.totals`: the exponent loses `taper * (totals - centre)²`."""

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
def _allowed(sampler: Sampler, graph: Graph, base: int, i: int, j: int, kind: int) -> bool:
    if not sampler.free[graph.state] >> base & 1:
        return False
    if not sampler.limited or present(graph, base) or kind == REWIRE:
        return True
    view = outgoing(graph, base)
    return bool(
        degree(graph, view, i) < sampler.most[i]
        and (graph.directed or degree(graph, view, j) < sampler.most[j])
    )


@inlined
def _gain(sampler: Sampler, i: int, change: Float64s) -> float:
    """Add a measured toggle to `change`, and return what it adds to the exponent."""
    tally = sampler.tally
    collect(tally, i, change)
    gain = 0.0
    for k in range(tally.size):
        gain += sampler.coefficients[k] * change[k]
    if sampler.tapered:
        row = tally.unit[tally.block[i]] * tally.size
        for k in range(tally.size):
            away = tally.totals[row + k] - sampler.centre[row + k]
            gain -= sampler.taper[row + k] * change[k] * (2 * away + change[k])
    return gain


@inlined
def _settle(tally: TrackedGraph, i: int, change: Float64s, sign: float) -> None:
    totals = totals_at(tally, i)
    for k in range(tally.size):
        totals[k] += sign * change[k]


@inlined
def _chance_of_tie(graph: Graph, base: int, i: int, j: int) -> float:
    """In proportion to the probability of choosing this tie as a random tie of a random node."""
    view = outgoing(graph, base)
    return 1 / degree(graph, view, i) + (0.0 if graph.directed else 1 / degree(graph, view, j))


@inlined
def _step(sampler: Sampler) -> None:
    """One or two toggles, accepted or undone together.

    The reverse of a pair makes the same toggles in the opposite order, through the same middle state.
    """
    tally, stream, proposal = sampler.tally, sampler.stream, sampler.proposal
    graph = tally.graph
    base = below(stream, sampler.relations) if sampler.relations > 1 else 0
    kind = SINGLE
    if sampler.kinds[0] < 1:
        chosen = uniform(stream)
        kind = (chosen >= sampler.kinds[0]) + (chosen >= sampler.kinds[1]) + (chosen >= sampler.kinds[2])
    sides = any_sides(graph, stream)
    i, j = first_i, first_j = propose(proposal, graph, base, sides, stream)
    gain, forward = 0.0, 0.0
    for second in range(2):
        if i == j:
            break
        consider(graph, base, i, j)
        if not _allowed(sampler, graph, base, i, j, kind) or (
            kind >= REWIRE and present(graph, base) != second
        ):
            break
        change = starting_at(sampler.changes, second * tally.size)
        for k in range(tally.size):
            change[k] = 0.0
        measure(tally, i, j)
        gain += _gain(sampler, i, change)
        before, after = chances(proposal, graph, base, sides, i, j)
        forward = forward if second else before
        if second and kind == SWAP:
            forward *= _chance_of_tie(graph, base, i, j) / _chance_of_tie(graph, base, first_i, first_j)
        last = kind == SINGLE or second == 1
        if last and not uniform(stream) * forward < math.exp(gain) * after:
            break
        toggle(graph, i, j)
        _settle(tally, i, change, 1.0)
        if last:
            return
        if kind == DYAD:
            i, j = j, i
        else:
            i = any_in_block(proposal, i, stream) if kind == SWAP else i
            ties = degree(graph, outgoing(graph, base), i)
            j = neighbour(graph, outgoing(graph, base), i, below(stream, ties)) if ties else i
    if second:
        consider(graph, base, first_i, first_j)
        toggle(graph, first_i, first_j)
        _settle(tally, first_i, sampler.changes, -1.0)


@inlined
def _steer(sampler: Sampler) -> None:
    size = sampler.tally.size
    for k in range(size):
        excess = -sampler.target[k]
        for place in range(k, sampler.record_size, size):
            excess += sampler.tally.totals[place]
        for other in range(size):
            sampler.coefficients[other] -= sampler.gain[k * size + other] * excess


@compiled
def advance(sampler: Sampler, steps: int) -> int:
    """Take steps, recording the totals at intervals. Return how many: fewer if full or over the ceiling."""
    graph = sampler.tally.graph
    for done in range(steps):
        if graph.full or graph.tie_count[0] > sampler.ceiling:
            return done
        _step(sampler)
        sampler.countdown -= 1
        if sampler.countdown == 0:
            record = starting_at(sampler.records, sampler.recorded * sampler.record_size)
            for k in range(sampler.record_size):
                record[k] = sampler.tally.totals[k]
            if sampler.steered:
                _steer(sampler)
            sampler.recorded += 1
            sampler.countdown = sampler.interval
    return steps
