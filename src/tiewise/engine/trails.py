"""A step along an alternating trail, for bounds on degrees that single toggles cannot get round.

The first toggle is proposed as usual. Each next one shares a node with the last, the pivot, and undoes its
effect there: after an addition a uniform tie of the pivot goes, and after a removal a uniform couple of the
pivot gets a tie. Only the degrees at the trail's two ends change, and they are checked when it is complete.

Any two allowed networks differ by a set of such trails, each of which leaves every degree between its values
in the two, and so within bounds. The chain therefore reaches every allowed network, whatever is frozen.

The reverse step makes the same toggles in the opposite order. It chooses at each pivot in the same state
and among as many options, so those probabilities cancel, and the acceptance ratio is that of `sampler`.
"""

import math

from numba import types

from tiewise.compiling import addressable, inlined
from tiewise.engine.graph import Graph, degree, incoming, neighbour, outgoing, present
from tiewise.engine.native import starting_at
from tiewise.engine.proposals import any_in_block, any_sides, proposal_probabilities, propose
from tiewise.engine.sampler import Sampler, add_to_totals, log_weight_change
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


def _trail_step(sampler: Sampler) -> None:
    tracked, stream, proposal, trail = sampler.tracked, sampler.stream, sampler.proposal, sampler.trail
    graph, size = tracked.graph, tracked.size
    base, sides, length = below(stream, sampler.relations), any_sides(graph, stream), 2
    while length < sampler.longest_trail and uniform(stream) < _GOES_ON:
        length += 1
    pivot_sends = uniform(stream) < 0.5
    i, j = first_i, first_j = propose(proposal, graph, base, sides, stream)
    change, whole_change = sampler.changes, starting_at(sampler.changes, size)
    for k in range(size):
        whole_change[k] = 0.0
    done, removed, log_ratio, forward, backward = 0, -1, 0.0, 0.0, 0.0
    while done < length and i != j and not graph.full:
        consider(graph, base, i, j)
        if not sampler.free[graph.state] >> base & 1 or present(graph, base) == removed:
            break
        removed = present(graph, base)
        for k in range(size):
            change[k] = 0.0
        measure(tracked, i, j)
        log_ratio += log_weight_change(sampler, base, i, j, change)
        if done == 0 or done == length - 1:
            before, backward = proposal_probabilities(proposal, graph, base, sides, i, j)
            forward = forward if done else before
        toggle(graph, i, j)
        add_to_totals(tracked, i, change, 1.0)
        for k in range(size):
            whole_change[k] += change[k]
        trail[2 * done], trail[2 * done + 1] = i, j
        done += 1

        pivot = i if pivot_sends else j
        view = outgoing(graph, base) if pivot_sends else incoming(graph, base)
        if removed:
            other = any_in_block(proposal, pivot, stream)
        else:
            other = neighbour(graph, view, pivot, below(stream, degree(graph, view, pivot)))
        i, j = (pivot, other) if pivot_sends else (other, pivot)
        pivot_sends = not pivot_sends
    if (
        done == length
        and _within_bounds(sampler, graph, base, first_i, first_j)
        and _within_bounds(sampler, graph, base, trail[2 * done - 2], trail[2 * done - 1])
        and uniform(stream) * forward < math.exp(log_ratio) * backward
    ):
        return
    for last in range(done - 1, -1, -1):
        consider(graph, base, trail[2 * last], trail[2 * last + 1])
        toggle(graph, trail[2 * last], trail[2 * last + 1])
    add_to_totals(tracked, first_i, whole_change, -1.0)


trail_step_address = addressable(_trail_step, types.void(Sampler.numba_type))
"""The step is called by address, so that only the models that need it compile it."""
