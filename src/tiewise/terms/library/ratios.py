"""Ratios of counts over a whole block, which are added up over groups and waves. Each is 0 where undefined.

They are functions of the number of ties m, of the sums S₂ and S₃ of the squared and the cubed degrees, and of
either the sum P over ties of the product of their degrees or the number of triangles T:

    degcor        (4mP - S₂²) / (2mS₃ - S₂²)
    degcrossprod  P / 2m
    tripercent    100 T / ((S₂ - 2m) / 2 - 2T)

A kernel keeps no totals, so each toggle finds them by a pass over the block.
"""

import numpy as np

from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.graph import Graph, count_shared, degree, neighbour, outgoing, present, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, refuse_pooling
from tiewise.terms.library.interactions import in_each_level
from tiewise.terms.registry import term

_MOST_ACTORS = 500
"""Of a block. A fit's time grows with the number of pairs times the number of ties."""
_CORRELATION, _PRODUCT, _PERCENTAGE = range(3)
# `term.ints` holds which of those it is, then the size of each node's block.
_KIND, _BLOCK_SIZES = range(2)


@inlined
def _ratio(kind: int, ends: float, squares: float, cubes: float, joint: float) -> float:
    """`ends` is 2m, and `joint` is P or T."""
    above, below = joint, ends
    if kind == _CORRELATION:
        above, below = 2 * ends * joint - squares**2, ends * cubes - squares**2
    elif kind == _PERCENTAGE:
        above, below = 100 * joint, (squares - ends) / 2 - 2 * joint
    return above / below if below else 0.0


@Kernel
def _by_totals(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    layer, kind = term.layers[0], term.ints[_KIND]
    view, held, sign = outgoing(graph, layer), present(graph, layer), step(graph, layer)
    ends = squares = cubes = joint = 0.0
    for node in range(graph.first[i], graph.first[i] + term.ints[_BLOCK_SIZES + i]):
        own = degree(graph, view, node)
        ends, squares, cubes = ends + own, squares + own**2, cubes + own**3
        for rank in range(own):
            k = neighbour(graph, view, node, rank)
            if k > node:
                joint += (
                    count_shared(graph, view, node, view, k)
                    if kind == _PERCENTAGE
                    else own * degree(graph, view, k)
                )
    a, b = degree(graph, view, i) - held, degree(graph, view, j) - held
    gain = (a + 1) * (b + 1)
    if kind == _PERCENTAGE:
        joint, gain = joint / 3, count_shared(graph, view, i, view, j)
    else:
        for node, other in ((i, j), (j, i)):
            for rank in range(degree(graph, view, node)):
                k = neighbour(graph, view, node, rank)
                gain += (k != other) * degree(graph, view, k)
    more_squares, more_cubes = 2 * (a + b + 1), 3 * (a * (a + 1) + b * (b + 1)) + 2
    after = _ratio(
        kind, ends + 2 * sign, squares + sign * more_squares, cubes + sign * more_cubes, joint + sign * gain
    )
    out[0] += after - _ratio(kind, ends, squares, cubes, joint)


def _count(context: Context, kind: int, name: str, label: str) -> Count:
    frame = context.frame
    if frame.block_sizes.max() > _MOST_ACTORS:
        raise context.error(
            f"{name} reads the whole network at each step, and the limit for it is {_MOST_ACTORS} actors. "
            "Use gwesp for closure, or threetrail for ties between actors of high degree."
        )
    return Count(
        _by_totals,
        [name],
        [label],
        [context.layer],
        np.append(kind, frame.block_sizes[frame.block]),
        reads_block=True,
    )


@term("degcor", suits="undirected", instead="Symmetrize(~degcor)")
def degcor(context: Context) -> Count:
    """The correlation between the degrees at the two ends of a tie. For up to 500 actors in a group."""
    return _count(context, _CORRELATION, "degcor", "Correlation of the degrees at a tie's ends")


@term("degcrossprod", suits="undirected", instead="Symmetrize(~degcrossprod)")
def degcrossprod(context: Context) -> Count:
    """Half the mean over ties of the product of their ends' degrees, as in R. For groups of up to 500."""
    return _count(context, _PRODUCT, "degcrossprod", "Product of the degrees at a tie's ends")


@term("tripercent", suits="undirected", instead="Symmetrize(~tripercent)")
def tripercent(
    context: Context, attr: AttributeName | None = None, diff: bool = False, levels: Levels = None
) -> list[Count]:
    """The percentage of triangles among the triads with two ties or three. For up to 500 actors in a group.

    `attr` and `diff` are as in `triangle`.
    """
    refuse_pooling(context, levels)
    count = _count(context, _PERCENTAGE, "tripercent", "Percentage of triangles among connected triads")
    return in_each_level(context, count, attr, diff, levels)
