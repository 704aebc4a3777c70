"""The statistics that the method of moments matches, at the end of a period.

They are cross-lagged, which is what tells selection from influence. An effect on ties is counted on the last
wave's ties and the first wave's behaviours, and an effect on a behaviour the other way round. A rate's
statistic is the amount of change. Whatever was not observed at either end is left out, in the data and in
simulations alike.
"""

import math

from tiewise.actor_oriented.process.choice import LEVELS, OUT, STAY, values_of
from tiewise.actor_oriented.process.gains import add_alter, evaluate, forget_alters
from tiewise.actor_oriented.process.ministeps import consider_levels, is_counted
from tiewise.actor_oriented.process.state import Acts, State, flip
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import Graph, degree, has, neighbour
from tiewise.engine.native import starting_at, wide


@inlined
def _known(value: float) -> float:
    return 0.0 if math.isnan(value) else value


@inlined
def _mask_ties(state: State) -> None:
    graph, forced = state.graph, state.period.forced
    for i in range(state.period.actors):
        for rank in range(degree(graph, OUT, i) - 1, -1, -1):
            if not is_counted(state, i, neighbour(graph, OUT, i, rank)):
                flip(graph, i, neighbour(graph, OUT, i, rank))
    for i in range(state.period.actors):
        for place in range(forced.starts[i], forced.starts[i + 1]):
            if not has(graph, OUT, i, wide(forced.targets[place])):
                flip(graph, i, wide(forced.targets[place]))


@callee
def _list_ties(state: State, i: int, graph: Graph, other: Graph, every: bool) -> int:
    """List i's ties in `graph`: every one, or those that `other` lacks."""
    forget_alters(state.few)
    state.few.ego = i
    for rank in range(degree(graph, OUT, i)):
        j = neighbour(graph, OUT, i, rank)
        if every or not has(other, OUT, i, j):
            add_alter(state.few, j)
    return state.few.count


@callee
def _count_listed(state: State, acts: int) -> None:
    period, choice = state.period, state.few
    for column in range(period.effect_column[0], period.rate_column[1]):
        length = 1 if period.of_actor[column] else choice.count
        if period.acts[column] == acts and length:
            out, total = evaluate(period, choice, period.statistic[column], column, length), 0.0
            for c in range(length):
                total += _known(out[c])
            state.statistics[column] += total / period.divisor[column]


@inlined
def _count_ties(state: State) -> None:
    graph, choice = state.graph, state.few
    for i in range(state.period.actors):
        choice.graph = graph
        _list_ties(state, i, graph, graph, True)
        _count_listed(state, Acts.ALWAYS.value)
        state.changes[i] = _list_ties(state, i, graph, state.compared, False)
        _count_listed(state, Acts.ON_CREATION.value)
        state.changes[i] += _list_ties(state, i, state.compared, graph, False)
        # As in RSiena, the ties of a leaver count as lost. They add the same to the data and to each run.
        choice.graph = state.observed_first
        _list_ties(state, i, state.earlier, graph, False)
        _count_listed(state, Acts.ON_DROPPING.value)
    forget_alters(choice)


@inlined
def _count_behaviour(state: State, process: int) -> None:
    period, choice, offset = state.period, state.few, (process - 1) * state.graph.nodes
    seen, first = values_of(choice, process - 1), starting_at(period.first_values, offset)
    for i in range(period.actors):
        seen[i] = state.values[offset + i] if period.measured[offset + i] else math.nan
        state.changes[i] = round(_known(abs(seen[i] - first[i])))
    choice.graph = state.earlier
    for i in range(period.actors):
        if period.measured[offset + i]:
            consider_levels(state, i, seen[i])
            for column in range(period.effect_column[process], period.rate_column[process + 1]):
                out = evaluate(period, choice, period.statistic[column], column, LEVELS)
                state.statistics[column] += _known(out[STAY])
    for i in range(period.actors):
        seen[i] = first[i]


@inlined
def _count_changes(state: State, process: int) -> None:
    """A rate effect weights each actor's changes by its value at the first wave."""
    period, choice, rate = state.period, state.few, state.period.rate_column[process]
    choice.graph = state.earlier
    for i in range(period.actors):
        choice.ego = i
        state.statistics[rate] += state.changes[i]
        for column in range(rate + 1, period.effect_column[process]):
            value = evaluate(period, choice, period.statistic[column], column, 1)[0]
            state.statistics[column] += state.changes[i] * _known(value)


@callee
def count_statistics(state: State) -> None:
    """Fill `state.statistics`. This spoils the ties."""
    period, choice = state.period, state.few
    for column in range(period.columns):
        state.statistics[column] = 0.0
    for place in range(period.variables * state.graph.nodes):
        state.seen[place] = period.first_values[place]
    _mask_ties(state)
    choice.values, choice.unobserved = state.seen, period.unobserved
    for process in range(period.processes):
        if process == 0:
            _count_ties(state)
        else:
            _count_behaviour(state, process)
        _count_changes(state, process)
    choice.graph, choice.values, choice.unobserved = state.graph, state.values, state.no_pairs
