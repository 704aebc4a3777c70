"""Setting up the engine's graph for values."""

from collections.abc import Sequence

import numpy as np

from tiewise.engine.graph import Graph, ValueMoves, Values
from tiewise.engine.statistics import TrackedGraph
from tiewise.engine.values import SUMS, toggle_values, values_of
from tiewise.model.valued.ties import ValuedCouples
from tiewise.network import Couples
from tiewise.terms.layers import Base, Cut
from tiewise.terms.valued.references import MAX_SIMULATED, Reference

_BEYOND = 2**40
"""Stands for no bound on a cut, since the graph keeps values in 32 bits."""


def give_values(graph: Graph, bases: Sequence[Base], cuts: Sequence[Cut], reference: Reference) -> None:
    """The first of the `bases` is modelled. The `cuts` follow its values, and their first keeps them."""
    entries = [(0, -np.inf, np.inf), *((bases.index(cut), cut.low, cut.high) for cut in cuts)]
    moves = ValueMoves(
        least=reference.least,
        most=_BEYOND if reference.most is None else reference.most,
        over_factorial=reference.over_factorial,
        over_rest=reference.over_rest,
        ceiling=MAX_SIMULATED,
    )
    graph.valued = True
    graph.values = Values(
        base=bases.index(cuts[0]),
        cuts=np.clip(entries, -_BEYOND, _BEYOND),
        cut_count=len(entries),
        sums=np.zeros(SUMS * graph.nodes),
        moves=moves,
    )


def toggle_ties(tracked: TrackedGraph, ties: Couples, reference: Reference) -> None:
    """A tie that is there goes. A new one gets its own value or, if it has none, the highest in the data."""
    values = ties.value if isinstance(ties, ValuedCouples) else np.full(len(ties), reference.highest or 1)
    toggle_values(tracked, ties.source, ties.target, values)


def with_their_values(graph: Graph, ties: Couples) -> ValuedCouples:
    return ValuedCouples.of(ties, values_of(graph, ties.source, ties.target))
