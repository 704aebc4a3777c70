"""One actor's opportunity to change a tie or a behaviour (Snijders 2001).

Option c changes the actor's statistics by Δ_c, and is chosen with probability p_c ∝ exp(θ·Δ_c). To change
nothing is an option, with Δ = 0. The derivative of log p in θ is the chosen Δ less Σ p_c Δ_c, which is added
to the score. Where distant alters are sampled, a second, independent draw stands in for that sum. The score's
mean and its covariance with any statistic are then still right.
"""

from tiewise.actor_oriented.process.choice import DOWN, LEVELS, OUT, STAY, UP, Choice, is_among, values_of
from tiewise.actor_oriented.process.distant import NEAR, draw_distant, list_near_alters, set_bound
from tiewise.actor_oriented.process.gains import clear_gains, gains_of, single_out, tie_gains
from tiewise.actor_oriented.process.state import State
from tiewise.actor_oriented.process.sums import dot, exponential, padded, pick, plus
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import degree, has, neighbour
from tiewise.engine.native import call, starting_at, wide
from tiewise.engine.streams import uniform

_HALF_STEP = 0.5
"""Centred levels are whole steps apart, but for rounding."""


@inlined
def _negate_at_ties(state: State, i: int) -> None:
    """To drop a tie loses what to have it gains."""
    for rank in range(degree(state.graph, OUT, i)):
        c = state.options.place[neighbour(state.graph, OUT, i, rank)]
        state.weights[c] = -state.weights[c]


@inlined
def _may_add(state: State, i: int) -> bool:
    return bool(degree(state.graph, OUT, i) < state.period.limit[i] and state.period.only[0] >= 0)


@inlined
def _rule_out(state: State, i: int) -> None:
    """Give no weight to frozen pairs, to a new tie that passes a limit, or to a change the wrong way."""
    period, graph, choice = state.period, state.graph, state.options
    for place in range(period.frozen.starts[i], period.frozen.starts[i + 1]):
        c = choice.place[period.frozen.targets[place]]
        if c >= 0:
            state.weights[c] = 0.0
    if period.only[0] > 0:
        for rank in range(degree(graph, OUT, i)):
            state.weights[choice.place[neighbour(graph, OUT, i, rank)]] = 0.0
    at_limit = not _may_add(state, i)
    if at_limit or (period.limited and not graph.directed):
        for c in range(choice.count):
            j = wide(choice.alters[c])
            if at_limit or degree(graph, OUT, j) >= period.limit[j]:
                state.weights[c] *= has(graph, OUT, i, j)


@callee
def weigh_options(state: State, i: int) -> float:
    """Fill `state.weights` with exp(θ·Δ) for the listed alters, and return their sum."""
    period, choice, weights, present = state.period, state.options, state.weights, state.present
    choice.ego = i
    tie_gains(period, choice, False)
    length, first = padded(choice.count), period.effect_column[0]
    for c in range(length):
        weights[c] = 0.0
    for column in range(first, period.rate_column[1]):
        gains, coefficient = gains_of(choice, column - first), state.coefficients[column]
        for c in range(length):
            weights[c] += coefficient * gains[c]
    _negate_at_ties(state, i)
    for c in range(length):
        weights[c] = exponential(weights[c])
    if period.sparse:
        for c in range(length):
            weights[c] *= present[choice.alters[c]] if c < choice.count else 0.0
    else:
        for c in range(length):
            weights[c] *= present[c]
    _rule_out(state, i)
    weights[choice.place[i]] = 1.0
    total = 0.0
    for c in range(length):
        total = plus(total, weights[c])
    return total


@inlined
def _score_option(state: State, choice: Choice, c: int, sign: float) -> None:
    first = state.period.effect_column[0]
    for column in range(first, state.period.rate_column[1]):
        state.scores[column] += sign * gains_of(choice, column - first)[c]


@inlined
def _score_expectation(state: State, i: int, total: float) -> None:
    """Subtract the mean change over the listed options. This spoils the weights."""
    choice, first, share = state.options, state.period.effect_column[0], 1 / total
    _negate_at_ties(state, i)
    state.weights[choice.place[i]] = 0.0
    for column in range(first, state.period.rate_column[1]):
        state.scores[column] -= share * dot(
            state.weights, gains_of(choice, column - first), padded(choice.count)
        )


@inlined
def _consents(state: State, j: int, i: int) -> bool:
    """Whether j accepts i's offer of a tie, which it does with probability logistic(θ·Δ)."""
    period, first, gain = state.period, state.period.effect_column[0], 0.0
    single_out(state.few, j, i)
    tie_gains(period, state.few, False)
    for column in range(first, period.rate_column[1]):
        gain += state.coefficients[column] * gains_of(state.few, column - first)[0]
    probability = 1 / (1 + exponential(-gain))
    accepts = uniform(state.stream) < probability
    _score_option(state, state.few, 0, accepts - probability)
    return accepts


@callee
def choose_tie(state: State, i: int) -> int:
    """The alter whose tie with i is to be toggled, or i itself."""
    period, choice = state.period, state.options
    if period.sparse:
        list_near_alters(state, i)
    total = weigh_options(state, i)
    j = second = NEAR
    if period.sparse and _may_add(state, i):
        set_bound(state)
        j = draw_distant(state, i, total)
        if j != NEAR:
            _score_option(state, state.few, 0, 1.0)
        second = draw_distant(state, i, total)
        if second != NEAR:
            _score_option(state, state.few, 0, -1.0)
    if j == NEAR:
        c = pick(state.weights, choice.count, uniform(state.stream) * total, wide(choice.place[i]))
        j = wide(choice.alters[c])
        if j != i:
            _score_option(state, choice, c, 1.0 - 2 * has(state.graph, OUT, i, j))
    if second == NEAR:
        _score_expectation(state, i, total)
    if period.confirmation and j != i and not has(state.graph, OUT, i, j) and not _consents(state, j, i):
        return i
    return j


@inlined
def is_counted(state: State, i: int, j: int) -> bool:
    """Whether a pair counts in the statistics."""
    return bool(state.period.counted[i] & state.period.counted[j]) and not is_among(
        state.period.excluded, i, j
    )


@inlined
def consider_levels(state: State, i: int, value: float) -> None:
    state.few.ego = i
    for level in range(DOWN, UP + 1):
        state.few.levels[level] = value + (level - STAY)


@callee
def change_behaviour(state: State, process: int, i: int) -> None:
    """Move i's behaviour down by 1, up by 1, or not at all, within its range."""
    period, choice, weights = state.period, state.few, state.weights
    values, first = values_of(choice, process - 1), period.effect_column[process]
    rows, coefficients = period.rate_column[process + 1] - first, starting_at(state.coefficients, first)
    consider_levels(state, i, values[i])
    clear_gains(choice, rows, LEVELS)
    down = up = 0.0
    for row in range(rows):
        out = gains_of(choice, row)
        call(period.kernel[first + row], (choice, period.settings[first + row], out))
        down += coefficients[row] * (out[DOWN] - out[STAY])
        up += coefficients[row] * (out[UP] - out[STAY])
    weights[DOWN] = exponential(down) * (values[i] > period.lowest[process - 1] + _HALF_STEP)
    weights[UP] = exponential(up) * (values[i] < period.highest[process - 1] - _HALF_STEP)
    if period.only[process]:
        weights[DOWN if period.only[process] > 0 else UP] = 0.0
    weights[STAY] = 1.0
    total = weights[DOWN] + weights[STAY] + weights[UP]
    level = pick(weights, UP + 1, uniform(state.stream) * total, STAY)
    for row in range(rows):
        out = gains_of(choice, row)
        expected = (weights[DOWN] * (out[DOWN] - out[STAY]) + weights[UP] * (out[UP] - out[STAY])) / total
        state.scores[first + row] += out[level] - out[STAY] - expected
    # Counting from the lowest level gives equal levels equal numbers, whatever the rounding on the way.
    lowest = period.lowest[process - 1]
    values[i] = lowest + int(choice.levels[level] - lowest + _HALF_STEP)
