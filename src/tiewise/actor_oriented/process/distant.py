"""Ministeps in large networks, at a cost that does not grow with the number of actors.

The options are split. Those near the ego are weighed exactly, and have the total weight W. A tie to any other
alter j has the gain a_j + r_ij, where a_j depends on j alone and r_ij is at most some b_i. A sum tree holds
exp(a_j), with the total A. A trial takes a near option with probability W / (W + A exp(b_i)). Otherwise it
proposes j from the tree, and accepts a distant j with probability exp(r_ij - b_i). Trials are repeated until
one succeeds. This is rejection sampling, so each option has exactly its probability under the model.
"""

import math

from tiewise.actor_oriented.process.choice import OUT, Far, is_among
from tiewise.actor_oriented.process.gains import (
    add_alter,
    evaluate,
    forget_alters,
    gains_of,
    single_out,
    tie_gains,
)
from tiewise.actor_oriented.process.state import PROBES, State
from tiewise.actor_oriented.process.sums import exponential, find_leaf, set_leaf
from tiewise.compiling import callee
from tiewise.engine.graph import degree, neighbour
from tiewise.engine.native import wide
from tiewise.engine.streams import uniform

NEAR = -1
_MOST_TRIALS = 10_000_000
"""Only coefficients that have run away make a bound so loose that these are needed."""


@callee
def list_near_alters(state: State, i: int) -> None:
    """The ego comes first, as the option to change nothing, and then the probes."""
    period, graph, choice = state.period, state.graph, state.options
    single_out(choice, i, i)
    for probe in range(PROBES):
        add_alter(choice, period.actors + probe)
    for view in range(graph.views):
        for rank in range(degree(graph, view, i)):
            partner = neighbour(graph, view, i, rank)
            add_alter(choice, partner)
            for onward in range(graph.views):
                if period.paths >> (2 * view + onward) & 1:
                    for further in range(degree(graph, onward, partner)):
                        add_alter(choice, neighbour(graph, onward, partner, further))
    for place in range(period.near.starts[i], period.near.starts[i + 1]):
        add_alter(choice, wide(period.near.targets[place]))


@callee
def update_appeal(state: State, j: int) -> None:
    """Set exp(a_j). A probe stands for any ego."""
    period, gain = state.period, 0.0
    single_out(state.few, period.actors, j)
    for column in range(period.effect_column[0], period.rate_column[1]):
        if period.far[column] == Far.ALTER:
            gain += (
                state.coefficients[column] * evaluate(period, state.few, period.kernel[column], column, 1)[0]
            )
    forget_alters(state.few)
    is_open = state.graph.directed or degree(state.graph, OUT, j) < period.limit[j]
    set_leaf(state.appeal, state.leaves, j, state.present[j] * is_open * exponential(gain))


@callee
def set_bound(state: State) -> None:
    """Find b_i from the gains at the probes, and at the ego, who stands for an alter with the same values."""
    period, first, bound = state.period, state.period.effect_column[0], 0.0
    for column in range(first, period.rate_column[1]):
        gains, coefficient = gains_of(state.options, column - first), state.coefficients[column]
        most = coefficient * gains[1]
        if period.far[column] == Far.BOUNDED:
            for c in range(1 + PROBES):
                most = max(most, coefficient * gains[c])
        if period.far[column] != Far.ALTER:
            bound += most
    state.bound = bound


@callee
def draw_distant(state: State, i: int, near_weight: float) -> int:
    """A distant alter, whose gains are left in `state.few`; or NEAR, for one of the near options."""
    period, first = state.period, state.period.effect_column[0]
    total = near_weight + state.appeal[1] * math.exp(state.bound)
    for _ in range(_MOST_TRIALS):
        if uniform(state.stream) * total <= near_weight:
            return NEAR
        j = find_leaf(state.appeal, state.leaves, uniform(state.stream))
        if state.options.place[j] >= 0 or is_among(period.frozen, i, j):
            continue
        single_out(state.few, i, j)
        tie_gains(period, state.few, True)
        rest = 0.0
        for column in range(first, period.rate_column[1]):
            if period.far[column] != Far.ALTER:
                rest += state.coefficients[column] * gains_of(state.few, column - first)[0]
        if uniform(state.stream) < math.exp(rest - state.bound):
            return j
    state.runaway = True
    return NEAR
