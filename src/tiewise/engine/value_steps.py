"""Metropolis-Hastings steps over networks of values, with probability ∝ exp(h(y)) ∏ r(y_ij).

h is the exponent of `sampler`, and r the reference measure. A step takes a couple from the same mixture of
moves as for binary ties, and proposes to change its value from u to v in one of three ways: to 0; to the
value of a random tie, as the network stood when the moves were tuned; or by up to 1 + √|u| either way. It
accepts with probability

    min(1, exp(h(y') - h(y)) · r(v) / r(u) · q(couple | y') p(u | v) / (q(couple | y) p(v | u))).

The first two ways cross the gap between 0 and the usual values, where few ties are weak. The third reaches
every value.
"""

import math

import numpy as np
from numba import types

from tiewise.arrays import Ints
from tiewise.compiling import addressable, inlined
from tiewise.engine.graph import ValueMoves
from tiewise.engine.proposals import any_sides, proposal_probabilities, propose
from tiewise.engine.sampler import Sampler, add_to_totals, log_weight_change
from tiewise.engine.streams import below, uniform
from tiewise.engine.values import change_value, consider_couple, consider_value, log_factorial, measure_value

_TO_ZERO, _TO_USUAL, _FROM_ZERO_TO_USUAL = 0.35, 0.3, 0.85
"""The shares of the first two ways; the third takes the rest. Chosen by trial."""


def with_usual_values(moves: ValueMoves, values: Ints) -> ValueMoves:
    """The moves that jump to these values, where the reference allows them."""
    usual = values[(values >= moves.least) & (values <= moves.most)]
    if not len(usual):
        usual = np.array([np.clip(1, moves.least, moves.most)])
    shares = np.bincount(usual - moves.least) / len(usual)
    return moves.sharing(usual=usual, usual_count=len(usual), shares=shares, share_count=len(shares))


@inlined
def _ways(moves: ValueMoves, old: int) -> tuple[float, float, int]:
    """The shares of the first two ways from this value, and the reach of the third."""
    reach = 1 + int(math.sqrt(abs(old)))
    if old == 0:
        return 0.0, _FROM_ZERO_TO_USUAL, reach
    return _TO_ZERO if moves.least <= 0 <= moves.most else 0.0, _TO_USUAL, reach


@inlined
def _propose_value(moves: ValueMoves, old: int, stream: Ints) -> int:
    to_zero, to_usual, reach = _ways(moves, old)
    chosen = uniform(stream)
    if chosen < to_zero:
        return 0
    if chosen < to_zero + to_usual:
        return int(moves.usual[below(stream, moves.usual_count)])
    jump = below(stream, 2 * reach) - reach
    return old + jump + (jump >= 0)


@inlined
def _value_probability(moves: ValueMoves, old: int, new: int) -> float:
    to_zero, to_usual, reach = _ways(moves, old)
    share = moves.shares[new - moves.least] if new - moves.least < moves.share_count else 0.0
    near = (1 - to_zero - to_usual) * (abs(new - old) <= reach) / (2 * reach)
    return float(to_zero * (new == 0) + to_usual * share + near)


@inlined
def _log_reference(moves: ValueMoves, count: int) -> float:
    own = log_factorial(count) if moves.over_factorial else 0.0
    return -own - (log_factorial(moves.most - count) if moves.over_rest else 0.0)


def _value_step(sampler: Sampler) -> None:
    tracked, stream = sampler.tracked, sampler.stream
    graph = tracked.graph
    moves, sides = graph.values.moves, any_sides(graph, stream)
    i, j = propose(sampler.proposal, graph, 0, sides, stream)
    if i == j:
        return
    consider_couple(graph, i, j)
    old = graph.values.old
    new = _propose_value(moves, old, stream)
    if not sampler.free[graph.state] & 1 or new == old or new < moves.least or new > moves.most:
        return
    consider_value(graph, i, j, new)
    measure_value(tracked, i, j)
    log_ratio = log_weight_change(sampler, 0, i, j, sampler.changes)
    log_ratio += _log_reference(moves, new) - _log_reference(moves, old)
    forward, backward = _value_probability(moves, old, new), _value_probability(moves, new, old)
    # The choice of a couple depends only on which values are 0.
    if old == 0 or new == 0:
        before, after = proposal_probabilities(sampler.proposal, graph, 0, sides, i, j)
        forward, backward = forward * before, backward * after
    if uniform(stream) * forward < math.exp(log_ratio) * backward:
        change_value(graph, i, j)
        add_to_totals(tracked, i, sampler.changes, 1.0)
        if new > moves.ceiling:
            # No number of ties is under this, so the chain stops as one that has run away.
            sampler.ceiling = -1


value_step_address = addressable(_value_step, types.void(Sampler.numba_type))
