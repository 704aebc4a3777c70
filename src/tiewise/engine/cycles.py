"""A step round an alternating cycle, which leaves every degree as it is.

A couple a→b is proposed as usual and gets a tie. A uniform tie c→b goes. Any number of times, c then gets a
tie to a uniform partner e, a uniform tie f→e goes, and f takes the part of c. Last, a uniform tie a→d is
chosen, c→d gets a tie, and a→d goes. Four toggles are the usual swap of two ties' ends. Six can reverse a
directed three-cycle, which no swaps can do (Rao, Jana & Bandyopadhyay 1996).

Any two networks with the same degrees differ by a set of such cycles, which use only the couples on which
they differ. The chain therefore reaches every allowed network, whatever is frozen.

The reverse step makes the same toggles in the opposite order, from a→d. Its choices are among as many
options, but that it chooses a tie of d and not of b. So the ratio q(y | y') / q(y' | y) of `sampler` is

    [P(a→d is proposed in y') / ties(d)] / [P(a→b is proposed in y) / ties(b)].
"""

import math

from numba import types

from tiewise.compiling import addressable, inlined
from tiewise.engine.graph import degree, has, incoming, neighbour, outgoing, present
from tiewise.engine.proposals import any_partner, any_sides, proposal_probabilities, propose
from tiewise.engine.sampler import Sampler, is_free
from tiewise.engine.streams import below, uniform
from tiewise.engine.trails import begin, carry_out, undo, weigh
from tiewise.engine.updates import consider

_GOES_ON, _GOES_ON_IF_LISTED = 0.1, 0.5
"""The probability of each further two toggles. Longer cycles are seldom accepted, but must be possible. Where
couples are freed one by one, they may be the only ones."""


@inlined
def _draw_cycle(sampler: Sampler, base: int, sides: int) -> int:
    """Put its couples in `sampler.trail`, and return their number: 0 if one to add has a tie already."""
    graph, stream, trail = sampler.tracked.graph, sampler.stream, sampler.trail
    sending, receiving = outgoing(graph, base), incoming(graph, base)
    i, j = propose(sampler.proposal, graph, base, sides, stream)
    if not graph.directed and uniform(stream) < 0.5:
        i, j = j, i
    first, closing, goes_on = i, False, _GOES_ON_IF_LISTED if sampler.released else _GOES_ON
    for length in range(2, sampler.longest_trail + 1, 2):
        if (
            i == j
            or has(graph, sending, i, j)
            or not (degree(graph, receiving, j) and degree(graph, sending, i))
        ):
            break
        loser = (
            first if closing else neighbour(graph, receiving, j, below(stream, degree(graph, receiving, j)))
        )
        trail[2 * length - 4], trail[2 * length - 3] = i, j
        trail[2 * length - 2], trail[2 * length - 1] = loser, j
        if closing:
            return length
        i, closing = loser, uniform(stream) >= goes_on
        if closing:
            j = neighbour(graph, sending, first, below(stream, degree(graph, sending, first)))
        else:
            j = any_partner(sampler.proposal, i, stream)
    return 0


def _cycle_step(sampler: Sampler) -> None:
    graph, stream, trail = sampler.tracked.graph, sampler.stream, sampler.trail
    base, sides = below(stream, sampler.relations), any_sides(graph, stream)
    length = _draw_cycle(sampler, base, sides)
    if not length:
        return
    receiving = incoming(graph, base)
    forward = 1 / degree(graph, receiving, trail[1])
    backward = 1 / degree(graph, receiving, trail[2 * length - 1])
    done, log_ratio = 0, 0.0
    begin(sampler)
    while not graph.full:
        i, j = trail[2 * done], trail[2 * done + 1]
        consider(graph, base, i, j)
        # A couple that was drawn twice is in the wrong state the second time.
        if present(graph, base) != done & 1 or not is_free(sampler, graph, base, i, j):
            break
        log_ratio += weigh(sampler, base, i, j)
        if done == 0 or done == length - 1:
            before, after = proposal_probabilities(sampler.proposal, graph, base, sides, i, j)
            if done == 0:
                forward *= before
            elif not uniform(stream) * forward < math.exp(log_ratio) * backward * after:
                break
        carry_out(sampler, i, j)
        done += 1
        if done == length:
            return
    undo(sampler, base, done)


cycle_step_address = addressable(_cycle_step, types.void(Sampler.numba_type))
"""The step is called by address, so that only the models that need it compile it."""
