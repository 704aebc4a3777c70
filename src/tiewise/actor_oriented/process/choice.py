"""What an effect's kernel sees: an actor, its options, and the state of the ties and behaviours."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from numba import types

from tiewise.arrays import Floats
from tiewise.compiling import addressable, callee, inlined
from tiewise.engine.graph import Graph, count_shared, degree, neighbour
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, starting_at, wide
from tiewise.network import Couples

OUT = 0
"""The graph's view of the ties that an actor sends. That of the ties it receives is `inward(graph)`."""
DOWN, STAY, UP, UNIT, LEVELS = range(5)
"""The places of `Choice.levels`, and their number."""


class Far(IntEnum):
    """An effect's gain from a tie to a distant alter: one who is no neighbour and ends none of its paths."""

    ZERO = 0
    CONSTANT = 1
    """The same for all such alters."""
    ALTER = 2
    """The same for all egos."""
    BOUNDED = 3
    """A function of two actors' values that is extreme where the alter's is least, most, 0 or the ego's."""
    UNKNOWN = 4
    """Nothing is known, so every ministep weighs every alter."""


class Pairs(Struct):
    """A sparse matrix that never changes, by rows, each in ascending order."""

    starts: Int64s
    targets: Int32s
    values: Float64s


def pairs_of(couples: Couples, nodes: int, directed: bool, values: Floats | None = None) -> Pairs:
    """Undirected couples are entered both ways."""
    keys, values = couples.keys, np.ones(len(couples)) if values is None else values
    if not directed:
        keys, values = np.append(keys, couples.reversed().keys), np.tile(values, 2)
    keys, first = np.unique(keys, return_index=True)
    rows = Couples.from_keys(keys)
    starts = np.searchsorted(rows.source, np.arange(nodes + 1))
    return Pairs(starts=starts, targets=rows.target, values=values[first])


class Choice(Struct):
    """An actor's options. Actors are numbered from 0 within their group."""

    graph: Graph
    actors: int
    ego: int
    count: int
    alters: Int32s
    """The first `count` are those to whom a tie is considered."""
    place: Int32s
    """Per actor, its place in `alters`, or -1. A kernel may write to `out[-1]`, which nobody reads."""
    levels: Float64s
    """For a behaviour: the ego's centred value less 1, as it is, and plus 1; then the number 1."""
    values: Float64s
    """Behaviours and covariates by nodes, centred. In statistics, one that was not observed is NaN."""
    unobserved: Pairs
    """In statistics, the pairs that only look as if they had no tie. Otherwise none."""
    gains: Float64s
    """A row per effect, `stride` apart, which its kernel fills."""
    stride: int
    spare: Float64s


class Settings(Struct):
    """What a kernel is given besides the choice. Each effect decides what it holds."""

    variable: int
    ints: Int64s
    floats: Float64s
    pairs: Pairs


class EffectKernel:
    """A decorator for `kernel(choice, settings, out)`, which fills a row of zeros with a value per option.

    As with the kernels of p* terms, each compiles alone on first use, and is called by address.
    """

    def __init__(self, kernel: Callable[[Choice, Settings, Floats], None]) -> None:
        signature = types.void(Choice.numba_type, Settings.numba_type, types.CPointer(types.float64))
        self.address = addressable(kernel, signature)


@inlined
def inward(graph: Graph) -> int:
    """The view of the ties that an actor receives. If ties are undirected, it is `OUT`."""
    return graph.directed


@inlined
def values_of(choice: Choice, variable: int) -> Any:
    """A behaviour or covariate, by actor."""
    return starting_at(choice.values, variable * choice.graph.nodes)


@inlined
def is_among(pairs: Pairs, i: int, j: int) -> bool:
    low, end = pairs.starts[i], pairs.starts[i + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if pairs.targets[middle] < j:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and pairs.targets[low] == j)


@inlined
def add_to_neighbours(choice: Choice, view: int, i: int, amount: float, out: Floats) -> None:
    """Add an amount for each alter who is a neighbour of i."""
    graph, place = choice.graph, choice.place
    for rank in range(degree(graph, view, i)):
        out[place[neighbour(graph, view, i, rank)]] += amount


@callee
def add_partners(choice: Choice, own: int, theirs: int, ratio: float, out: Floats) -> None:
    """For each partner that an alter shares with the ego, replace its `out` by 1 + ratio · out.

    A partner is a neighbour of the ego in the view `own`, and of the alter in the view `theirs`. A ratio of 1
    adds the number of partners. From 0, a ratio of 1 - exp(-decay) gives their geometric weight.
    """
    graph, i, place = choice.graph, choice.ego, choice.place
    if choice.count <= degree(graph, own, i):
        for c in range(choice.count):
            for _ in range(count_shared(graph, own, i, theirs, wide(choice.alters[c]))):
                out[c] = 1 + ratio * out[c]
        return
    # Among many alters, it is quicker to walk the ego's two-paths than to ask about each.
    onward = theirs ^ graph.directed
    for rank in range(degree(graph, own, i)):
        partner = neighbour(graph, own, i, rank)
        for further in range(degree(graph, onward, partner)):
            c = place[neighbour(graph, onward, partner, further)]
            out[c] = 1 + ratio * out[c]
