"""One period of one group, as compiled code reads it, and the state of one run of it.

The ties are process 0, and behaviour b is process b + 1. The model's *columns* run through the processes.
Each has its basic rate, its rate effects, and then its other effects.
"""

from enum import IntEnum

import numpy as np

from tiewise.actor_oriented.process.choice import LEVELS, OUT, UNIT, Choice, Pairs, pairs_of
from tiewise.actor_oriented.process.sums import LANES
from tiewise.compiling import callee, compiled, inlined
from tiewise.engine.graph import DEGREE, HEADER, START, Graph, degree, neighbour, row
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, private_copy, wide
from tiewise.engine.updates import consider, empty_graph, make_room, toggle
from tiewise.network import Couples

PROBES = 3
"""Nodes after the actors, who have no ties, and of each variable the least value, the most, and 0."""
_NO_LIST = 2**62
"""No list of all ties is kept, so none ever needs room."""


class Acts(IntEnum):
    """When an effect on ties counts."""

    ALWAYS = 0
    ON_CREATION = 1
    ON_DROPPING = 2


class Period(Struct):
    """Shared by all threads."""

    actors: int
    variables: int
    processes: int
    columns: int
    rate_column: Int64s
    """Per process, and then `columns`."""
    effect_column: Int64s
    """Per process, its first column after the rate effects."""

    kernel: Int64s
    """Per column, as are the next six: the address of the kernel for ministeps."""
    statistic: Int64s
    settings: Int64s
    acts: Int64s
    far: Int64s
    of_actor: Int64s
    """Whether the statistic's kernel gives one value for the actor, not one for each tie."""
    divisor: Float64s

    sparse: int
    """Whether a ministep weighs only the alters near the ego, and samples the others."""
    paths: int
    """The two-paths that make an alter near: bit 2a + b is a step in view a, then one in view b."""
    near: Pairs
    """Further near alters."""

    present: Float64s
    """By node, 1 or 0."""
    present_later: Float64s
    turnover: int
    """Whether `present_later` takes over in the middle of the period."""
    frozen: Pairs
    limit: Int64s
    """The most ties of each actor."""
    limited: int
    confirmation: int
    only: Int64s
    """Per process: 1 if it can only rise, -1 if it can only fall, and else 0."""
    lowest: Float64s
    highest: Float64s
    """Per behaviour, centred."""

    counted: Int64s
    """By node, whether its pairs count in the statistics."""
    excluded: Pairs
    """The other pairs that do not."""
    unobserved: Pairs
    forced: Pairs
    """The excluded pairs that the statistics take as ties."""
    compared: Graph
    """The first wave as the statistics see the last."""
    earlier: Graph
    """The first wave's ties, where both waves were observed."""
    observed_first: Graph
    first_values: Float64s
    """Variables by nodes, NaN where not observed."""
    measured: Int64s
    """Behaviours by nodes: whether it was observed at both ends."""


class Start(Struct):
    ties: int
    source: Int32s
    target: Int32s
    values: Float64s
    """Variables by nodes, with no blanks."""


class State(Struct):
    """One thread's own."""

    period: Period
    graph: Graph
    values: Float64s
    present: Float64s
    coefficients: Float64s
    """By column. A basic rate is given by its logarithm."""
    rates: Float64s
    stream: Int64s
    scores: Float64s
    statistics: Float64s

    options: Choice
    few: Choice
    """For one alter at a time, for behaviours, and for the statistics."""
    weights: Float64s
    leaves: int
    opportunities: Float64s
    """Per process, a sum tree of each actor's factor on the basic rate."""
    exposures: Float64s
    """Columns by nodes: for a rate effect, each actor's value of it."""
    total_exposures: Float64s
    """By column: the sum of those values times the actors' factors."""
    appeal: Float64s
    """A sum tree of exp(the part of a new tie's gain that depends on the alter alone)."""
    bound: float
    """On the rest of the gain, for the present ego's distant alters."""

    seen: Float64s
    """The values as the statistics see them."""
    changes: Float64s
    compared: Graph
    earlier: Graph
    observed_first: Graph
    """The period's, with scratch space of their own."""
    no_pairs: Pairs

    duration: float
    distance: int
    last_distance: int
    """Stop when so many counted pairs differ from the first wave; -1 for never."""
    most_ties: int
    most_ministeps: int
    """A run that passes either has run away."""
    ministeps: int
    runaway: int


@inlined
def flip(graph: Graph, i: int, j: int) -> None:
    """Toggle a tie. A graph that is full stays as it is: the caller makes room, and starts again."""
    if not graph.full:
        consider(graph, 0, i, j)
        toggle(graph, i, j)


@callee
def refill(graph: Graph, start: Start) -> None:
    """Replace all ties. Each list keeps its room."""
    for node in range(graph.nodes):
        for view in range(graph.views):
            at = row(graph, view, node)
            for rank in range(degree(graph, view, node) if graph.words else 0):
                graph.bits[
                    at * graph.words + ((neighbour(graph, view, node, rank) >> 6) & (graph.words - 1))
                ] = 0
            graph.headers[at * HEADER + DEGREE] = 0
    graph.tie_count[0] = 0
    for tie in range(start.ties):
        flip(graph, wide(start.source[tie]), wide(start.target[tie]))


@compiled
def _fill(graph: Graph, start: Start) -> None:
    refill(graph, start)


def start_of(ties: Couples, values: object = ()) -> Start:
    return Start(ties=len(ties), source=ties.source, target=ties.target, values=values)


def graph_of(ties: Couples, nodes: int, directed: bool) -> Graph:
    graph = empty_graph(np.array([nodes]), directed, np.arange(2), np.ones(nodes, np.int64), 1, 0)
    graph.list_room = _NO_LIST
    while len(ties):
        _fill(graph, start_of(ties))
        if not graph.full:
            break
        make_room(graph)
    return graph


def ties_of(graph: Graph) -> Couples:
    headers = graph.headers.reshape(graph.nodes, graph.views, HEADER)[:, OUT].astype(np.int64)
    degrees = headers[:, DEGREE]
    source = np.repeat(np.arange(graph.nodes), degrees)
    places = np.arange(len(source)) + (headers[:, START] - np.cumsum(degrees) + degrees)[source]
    ties = Couples(source, graph.neighbours[places].astype(np.int64))
    return ties if graph.directed else ties[ties.source < ties.target]


def new_state(period: Period) -> State:
    nodes, directed = period.actors + PROBES, bool(period.compared.directed)
    room, leaves = nodes + 2 * LANES, 1 << (nodes - 1).bit_length()

    def zeros(size: int, kind: type = np.float64) -> np.ndarray:
        return private_copy(np.zeros(size, kind))

    graph, values = graph_of(Couples.none(), nodes, directed), zeros(period.variables * nodes)
    no_pairs = pairs_of(Couples.none(), nodes, True)

    def choice() -> Choice:
        return Choice(
            graph=graph,
            actors=period.actors,
            alters=zeros(room, np.int32),
            place=zeros(nodes, np.int32) - 1,
            levels=np.eye(LEVELS)[UNIT],
            values=values,
            unobserved=no_pairs,
            gains=zeros(period.columns * room + LANES),
            spare=zeros(room),
        )

    options = choice()
    if not period.sparse:
        options.count = period.actors
        options.alters[: period.actors] = options.place[: period.actors] = np.arange(period.actors)
    graphs = {name: getattr(period, name) for name in ("compared", "earlier", "observed_first")}
    return State(
        period=period,
        graph=graph,
        values=values,
        present=zeros(room),
        coefficients=zeros(period.columns),
        rates=zeros(period.processes),
        stream=zeros(4, np.int64),
        scores=zeros(period.columns),
        statistics=zeros(period.columns),
        options=options,
        few=choice(),
        weights=zeros(room),
        leaves=leaves,
        opportunities=zeros(period.processes * 2 * leaves),
        exposures=zeros(period.columns * nodes),
        total_exposures=zeros(period.columns),
        appeal=zeros(2 * leaves),
        seen=zeros(period.variables * nodes),
        changes=zeros(nodes),
        no_pairs=no_pairs,
        **{name: each.sharing(found=private_copy(each.found)) for name, each in graphs.items()},
    )
