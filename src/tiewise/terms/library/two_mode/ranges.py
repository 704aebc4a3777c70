"""The range of a numeric attribute among each actor's neighbours in the other mode."""

import math

from tiewise.arrays import Floats
from tiewise.engine.graph import Graph, degree, neighbour, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.library.two_mode.sides import SIDES, Side, ends


@Kernel
def _by_range(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """A tie adds how far its leaf lies outside the centre's other leaves. `term.floats` holds the values."""
    centre, leaf, view, _ = ends(graph, term, i, j)
    low, high = math.inf, -math.inf
    for rank in range(degree(graph, view, centre)):
        other = neighbour(graph, view, centre, rank)
        if other != leaf:
            low, high = min(low, term.floats[other]), max(high, term.floats[other])
    if low <= high:
        out[0] += step(graph, term.layers[0]) * max(low - term.floats[leaf], term.floats[leaf] - high, 0.0)


def _register(side: Side) -> None:
    def spread(context: Context, attr: AttributeName, *, lag: int | None = None) -> Count:
        """The sum over the actors of {mode} of an attribute's range among their neighbours in {other}."""
        values, name, words = context.of_mode(side.other.mode).numbers(attr, lag)
        names = [f"{side.prefix}covrange.{name}"]
        labels = [f"Range of {words} among the neighbours of actors of {side.words}"]
        return Count(
            _by_range, names, labels, [context.layer], side.ints(context, 0, 0), values, increasing=True
        )

    side.register('{b}covrange("age")', spread, "nodecovrange")


for _side in SIDES:
    _register(_side)
