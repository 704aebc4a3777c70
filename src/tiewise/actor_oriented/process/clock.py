"""A period in continuous time.

Actor i gets opportunities for a process at the rate λ exp(α·u_i), so the time to the next is exponential.
The score of log λ is the number of opportunities less the integral of their total rate. That of α is the same
with each actor weighted by u_i.
"""

import math
from typing import Any

from tiewise.actor_oriented.process.choice import OUT
from tiewise.actor_oriented.process.distant import update_appeal
from tiewise.actor_oriented.process.gains import evaluate
from tiewise.actor_oriented.process.ministeps import change_behaviour, choose_tie, is_counted
from tiewise.actor_oriented.process.moments import count_statistics
from tiewise.actor_oriented.process.state import Start, State, flip, refill
from tiewise.actor_oriented.process.sums import exponential, find_leaf, set_leaf
from tiewise.arrays import Floats
from tiewise.compiling import callee, compiled, inlined
from tiewise.engine.graph import degree, has, neighbour
from tiewise.engine.native import Float64s, Int64s, Struct, starting_at
from tiewise.engine.streams import uniform

STREAM_WORDS = 4


class Runs(Struct):
    """Independent runs of one period."""

    start: Start
    streams: Int64s
    measure: int
    """Whether to count the statistics. If not, the state keeps the ties at the end of the last run."""
    statistics: Float64s
    scores: Float64s
    durations: Float64s


@inlined
def _tree(state: State, process: int) -> Any:
    return starting_at(state.opportunities, 2 * state.leaves * process)


@callee
def _update_actor(state: State, i: int, afresh: bool) -> None:
    """After i's ties or behaviour have changed. `afresh` also notes whether it is present."""
    period = state.period
    for process in range(period.processes):
        rate, tree = period.rate_column[process], _tree(state, process)
        if not afresh and period.effect_column[process] == rate + 1:
            continue
        state.few.ego, power = i, 0.0
        for column in range(rate + 1, period.effect_column[process]):
            at = column * period.actors + i
            state.total_exposures[column] -= tree[state.leaves + i] * state.exposures[at]
            state.exposures[at] = evaluate(period, state.few, period.kernel[column], column, 1)[0]
            power += state.coefficients[column] * state.exposures[at]
        set_leaf(tree, state.leaves, i, state.present[i] * exponential(power))
        for column in range(rate + 1, period.effect_column[process]):
            state.total_exposures[column] += (
                tree[state.leaves + i] * state.exposures[column * period.actors + i]
            )
    if period.sparse:
        update_appeal(state, i)


@callee
def _admit(state: State, present: Floats) -> None:
    """Let these actors take part from now on. The ties of the others end."""
    graph = state.graph
    for place in range(2 * state.leaves * state.period.processes):
        state.opportunities[place] = 0.0
    for column in range(state.period.columns):
        state.total_exposures[column] = 0.0
    for i in range(state.period.actors):
        state.present[i] = present[i]
        for rank in range(degree(graph, OUT, i) - 1, -1, -1):
            if not present[i] * present[neighbour(graph, OUT, i, rank)]:
                flip(graph, i, neighbour(graph, OUT, i, rank))
    for i in range(state.period.actors):
        _update_actor(state, i, True)


@inlined
def _wait(state: State, elapsed: float) -> None:
    period = state.period
    for process in range(period.processes):
        rate, expected = period.rate_column[process], state.rates[process] * elapsed
        state.scores[rate] -= expected * _tree(state, process)[1]
        for column in range(rate + 1, period.effect_column[process]):
            state.scores[column] -= expected * state.total_exposures[column]


@inlined
def _ministep(state: State, process: int) -> None:
    period, graph = state.period, state.graph
    i = find_leaf(_tree(state, process), state.leaves, uniform(state.stream))
    state.ministeps += 1
    state.scores[period.rate_column[process]] += 1
    for column in range(period.rate_column[process] + 1, period.effect_column[process]):
        state.scores[column] += state.exposures[column * period.actors + i]
    if process:
        change_behaviour(state, process, i)
        _update_actor(state, i, False)
        return
    j = choose_tie(state, i)
    if j != i:
        flip(graph, i, j)
        _update_actor(state, i, False)
        _update_actor(state, j, False)
        if state.last_distance >= 0 and is_counted(state, i, j):
            state.distance += 1 if has(graph, OUT, i, j) != has(state.compared, OUT, i, j) else -1


@callee
def _advance(state: State, time: float, end: float) -> float:
    """Run until `end`, or until the ties are `last_distance` from the first wave. Return the time."""
    period, graph = state.period, state.graph
    while state.distance != state.last_distance and not graph.full and not state.runaway:
        total = 0.0
        for process in range(period.processes):
            total += state.rates[process] * _tree(state, process)[1]
        elapsed = -math.log(1 - uniform(state.stream)) / total
        if not time + elapsed < end:
            _wait(state, end - time)
            return end
        _wait(state, elapsed)
        time += elapsed
        chosen, mark = 0, uniform(state.stream) * total
        for process in range(period.processes):
            weight = state.rates[process] * _tree(state, process)[1]
            if mark >= 0 and weight > 0:
                chosen = process
            mark -= weight
        _ministep(state, chosen)
        state.runaway |= graph.tie_count[0] > state.most_ties or state.ministeps > state.most_ministeps
    return time


@compiled
def run_period(state: State, runs: Runs, first: int, end: int) -> int:
    """Make these runs, and return the first that is not done: one that ran away, or needs a larger graph."""
    period = state.period
    for run in range(first, end):
        refill(state.graph, runs.start)
        for place in range(period.variables * state.graph.nodes):
            state.values[place] = runs.start.values[place]
        for word in range(STREAM_WORDS):
            state.stream[word] = runs.streams[STREAM_WORDS * run + word]
        for column in range(period.columns):
            state.scores[column] = 0.0
        state.distance = state.ministeps = state.runaway = 0
        time, stages = 0.0, 1 + period.turnover
        for stage in range(stages if state.duration else 0):
            _admit(state, period.present_later if stage else period.present)
            time = _advance(state, time, state.duration * (stage + 1) / stages)
        if runs.measure and not state.runaway:
            count_statistics(state)
        if state.graph.full or state.runaway:
            return run
        runs.durations[run] = time
        for column in range(period.columns):
            runs.statistics[run * period.columns + column] = state.statistics[column]
            runs.scores[run * period.columns + column] = state.scores[column]
    return end
