"""Layers that are no Boolean function of the bases on one couple, but follow from another layer.

A *filtered* layer has those ties of its source whose couple passes a test: a kernel's change statistic is
compared with a threshold. So no list of the couples that pass is ever made.

A *symmetrized* layer has an undirected tie according to the two directed ties of its source. Both ends keep
it in their outgoing view, and `as_undirected` lets any kernel count on that.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from tiewise.arrays import Floats
from tiewise.compiling import callee, intrinsic
from tiewise.engine.graph import Graph, has, outgoing
from tiewise.engine.native import call, lowest_bit, starting_at

_LAYER, _SOURCE, _RULE, _KERNEL, _TERM, PER_DERIVATION = range(6)
"""The fields of each of `Graph.derivations`. A symmetrized layer has the kernel 0."""
BELOW, EQUAL, ABOVE = 1, 2, 4
"""A filter's rule adds those that pass."""
SYMMETRY_RULES = {"weak": 0b1110, "strong": 0b1000, "upper": 0b1010, "lower": 0b1100}
"""Bit a + 2b is set if there is a tie: a is the tie from the lower node and b from the higher."""
TEST_ROOM = 16
"""The places that the kernel of a test may write to."""
MAX_SYMMETRIZED = 30
"""The highest number of such a layer, whose double must fit in a mask of layers."""


@intrinsic
def _zeros(_: Any) -> Any:
    """`TEST_ROOM` floats on the stack, so that each thread has its own."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.float64), size=TEST_ROOM)

    return types.CPointer(types.float64)(), generate


@callee
def derive(graph: Graph, i: int, j: int) -> None:
    """Add the derived layers to `graph.before` and `graph.after`. Each comes after its source."""
    before, after = graph.before, graph.after
    out: Any = _zeros()
    for number in range(graph.derived):
        entry = starting_at(graph.derivations, PER_DERIVATION * number)
        source, rule = entry[_SOURCE], entry[_RULE]
        was, will = before >> source & 1, after >> source & 1
        if entry[_KERNEL] == 0:
            reverse, own = has(graph, outgoing(graph, source), j, i), 1 if i > j else 0
            was = rule >> (was << own | reverse << 1 - own) & 1
            will = rule >> (will << own | reverse << 1 - own) & 1
        elif was | will:
            for k in range(TEST_ROOM):
                out[k] = 0.0
            # The test sees a tie that is being added.
            graph.before, graph.after = 0, -1
            u, v = (j, i) if i > j and graph.symmetrized >> source & 1 else (i, j)
            call(entry[_KERNEL], (graph, entry[_TERM], u, v, out))
            threshold = graph.thresholds[number]
            if not rule & (BELOW if out[0] < threshold else ABOVE if out[0] > threshold else EQUAL):
                was = will = 0
        before |= was << entry[_LAYER]
        after |= will << entry[_LAYER]
    graph.before, graph.after = before, after


def as_undirected(graph: Graph, term: Any, i: int, j: int, out: Floats) -> None:
    """A kernel that calls another, whose two addresses are `term.ints`, as if the graph were undirected.

    There a layer's view has the layer's own number, so the other's Term has twice the numbers of the layers.
    """
    before, after, directed = graph.before, graph.after, graph.directed
    if directed:
        graph.before = graph.after = graph.directed = 0
        layers = graph.symmetrized
        while layers:
            layer = lowest_bit(layers)
            layers &= layers - 1
            graph.before |= (before >> layer & 1) << 2 * layer
            graph.after |= (after >> layer & 1) << 2 * layer
    call(term.ints[0], (graph, term.ints[1], min(i, j), max(i, j), out))
    graph.before, graph.after, graph.directed = before, after, directed
