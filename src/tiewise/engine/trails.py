"""A step along an alternating trail, for bounds on degrees that single toggles cannot get round.

The first toggle is proposed as usual. Each next one shares a node with the last, the pivot, and undoes its
effect there: after an addition a uniform tie of the pivot goes, and after a removal a uniform couple of the
pivot gets a tie. Only the degrees at the trail's two ends change, and they are checked when it is complete.

Any two allowed networks differ by a set of such trails, each of which leaves every degree between its values
in the two, and so within bounds. The chain therefore reaches every allowed network, whatever is frozen.
If the degrees at one end of the ties are fixed as well, no such trail ends there. So only *even* trails are
taken, whose first pivot is at that end.

The reverse step makes the same toggles in the opposite order. It chooses at each pivot in the same state
and among as many options, so those probabilities cancel, and the acceptance ratio is that of `sampler`.
"""

import math

from numba import types

from tiewise.compiling import addressable, inlined
from tiewise.engine.graph import Graph, degree, incoming, neighbour, outgoing, present
from tiewise.engine.native import starting_at
from tiewise.engine.proposals import any_partner, any_sides, proposal_probabilities, propose
from tiewise.engine.sampler import Sampler, add_to_totals, is_free, log_weight_change
from tiewise.engine.statistics import measure
from tiewise.engine.streams import below, uniform
from tiewise.engine.updates import consider, toggle

_GOES_ON = 0.5
"""The probability of each toggle after the second. Long trails are seldom accepted, but must be possible."""


def longest_trail(largest_block: int) -> int:
    """A trail need not pass a node more than twice."""
    return 2 * largest_block


@inlined
def _within_bounds(sampler: Sampler, graph: Graph, base: int, i: int, j: int) -> bool:
    sent, received = degree(graph, outgoing(graph, base), i), degree(graph, incoming(graph, base), j)
    return bool(
        sampler.least_sent[i] <= sent <= sampler.most_sent[i]
        and sampler.least_received[j] <= received <= sampler.most_received[j]
    )


@inlined
def begin(sampler: Sampler) -> None:
    """Start a step of many toggles. `changes` holds the last one's effect, and then that of them all."""
    for k in range(sampler.tracked.size):
        sampler.changes[sampler.tracked.size + k] = 0.0


@inlined
def weigh(sampler: Sampler, base: int, i: int, j: int) -> float:
    """What the toggle last considered adds to the exponent."""
    measure(sampler.tracked, i, j)
    return log_weight_change(sampler, base, i, j, sampler.changes)


@inlined
def carry_out(sampler: Sampler, i: int, j: int) -> None:
    """Make the toggle last weighed."""
    tracked = sampler.tracked
    toggle(tracked.graph, i, j)
    add_to_totals(tracked, i, sampler.changes, 1.0)
    for k in range(tracked.size):
        sampler.changes[tracked.size + k] += sampler.changes[k]


@inlined
def undo(sampler: Sampler, base: int, done: int) -> None:
    """Take back all that was carried out: the first `done` couples of the trail."""
    tracked, trail = sampler.tracked, sampler.trail
    for last in range(done - 1, -1, -1):
        consider(tracked.graph, base, trail[2 * last], trail[2 * last + 1])
        toggle(tracked.graph, trail[2 * last], trail[2 * last + 1])
    if done:
        add_to_totals(tracked, trail[0], starting_at(sampler.changes, tracked.size), -1.0)


def _trail_step(sampler: Sampler) -> None:
    graph, stream, proposal, trail = sampler.tracked.graph, sampler.stream, sampler.proposal, sampler.trail
    base, sides, length = below(stream, sampler.relations), any_sides(graph, stream), 2
    while length < sampler.longest_trail and uniform(stream) < _GOES_ON:
        length += 1 + sampler.even_trails
    pivot_sends = not sampler.at_target if sampler.even_trails else uniform(stream) < 0.5
    i, j = propose(proposal, graph, base, sides, stream)
    if sampler.even_trails and not graph.directed:
        i, j = min(i, j), max(i, j)
    done, removed, log_ratio, forward, backward = 0, -1, 0.0, 0.0, 0.0
    begin(sampler)
    while done < length and i != j and not graph.full:
        consider(graph, base, i, j)
        if not is_free(sampler, graph, base, i, j) or present(graph, base) == removed:
            break
        removed = present(graph, base)
        log_ratio += weigh(sampler, base, i, j)
        if done == 0 or done == length - 1:
            before, backward = proposal_probabilities(proposal, graph, base, sides, i, j)
            forward = forward if done else before
        carry_out(sampler, i, j)
        trail[2 * done], trail[2 * done + 1] = i, j
        done += 1

        pivot = i if pivot_sends else j
        view = outgoing(graph, base) if pivot_sends else incoming(graph, base)
        if removed:
            other = any_partner(proposal, pivot, stream)
        else:
            other = neighbour(graph, view, pivot, below(stream, degree(graph, view, pivot)))
        i, j = (pivot, other) if pivot_sends else (other, pivot)
        pivot_sends = not pivot_sends
    if not (
        done == length
        and _within_bounds(sampler, graph, base, trail[0], trail[1])
        and _within_bounds(sampler, graph, base, trail[2 * done - 2], trail[2 * done - 1])
        and uniform(stream) * forward < math.exp(log_ratio) * backward
    ):
        undo(sampler, base, done)


trail_step_address = addressable(_trail_step, types.void(Sampler.numba_type))
"""The step is called by address, so that only the models that need it compile it."""
