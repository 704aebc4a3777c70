"""Sums over the pairs of one mode of a function f of their number of shared partners.

A tie from a centre to a leaf gives the centre one more partner with each other neighbour of that leaf.
That adds f(s + 1) - f(s), where s counts their partners without the tie.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, count_shared, degree, find_shared, neighbour, present, step
from tiewise.engine.native import wide
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, Positions
from tiewise.terms.library.two_mode.degrees import neighbour_count
from tiewise.terms.library.two_mode.sides import SIDES, Side, code, ends, own
from tiewise.terms.weights import Weighting, exactly, geometric

# The kernel's own numbers: the last row and the width of `term.floats`, which holds f(s + 1) - f(s), and the
# width of a table of first columns by the code of the two centres and that of their partners.
_LAST_ROW, _WIDTH, _LEAF_LEVELS, _TABLE = range(4)
_TWO_PARTNERS = "0-2: 2-1: 0-3: 3-1:"


@Kernel
def _by_partners(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    centre, leaf, view, back = ends(graph, term, i, j)
    if code(term, centre) < 0 or code(term, leaf) < 0:
        return
    layer, width, levels = term.layers[0], own(graph, term, _WIDTH), own(graph, term, _LEAF_LEVELS)
    first = own(graph, term, _TABLE + code(term, centre) * levels + code(term, leaf))
    for rank in range(degree(graph, back, leaf)):
        other = neighbour(graph, back, leaf, rank)
        if other == centre or code(term, other) != code(term, centre):
            continue
        shared = count_shared(graph, view, centre, view, other) if levels == 1 else 0
        for k in range(find_shared(graph, view, centre, view, other) if levels > 1 else 0):
            shared += code(term, wide(graph.found[k])) == code(term, leaf)
        row = min(shared - present(graph, layer), own(graph, term, _LAST_ROW)) * width
        for k in range(width):
            out[first + k] += step(graph, layer) * term.floats[row + k]


def partner_count(
    context: Context,
    side: Side,
    f: Weighting,
    centres: Ints | int = 0,
    leaves: Ints | int = 0,
    table: Ints | None = None,
) -> Count:
    """Over the pairs of centres with one code, and their partners with one code. `table` has the columns."""
    table = np.zeros((1, 1), int) if table is None else table
    gains = np.diff(f.values, axis=0)
    sizes = side.sizes(context)
    return Count(
        _by_partners,
        f.names,
        f.labels,
        [context.layer],
        side.ints(context, centres, leaves, [len(gains) - 1, gains.shape[1], table.shape[1]], table),
        gains,
        empty=(lambda _: np.outer(sizes * (sizes - 1) / 2, f.values[0])) if f.values[0].any() else None,
        increasing=f.increasing,
        non_negative=f.decay is None,
        decay=f.decay,
    )


def _matching(
    context: Context,
    side: Side,
    attr: AttributeName,
    diff: bool,
    exponents: tuple[float, float],
    by: AttributeName | None,
    levels: Levels,
    lag: int | None,
) -> Count:
    """Homophily in two modes, as R's ergm computes it."""
    alpha, beta = exponents
    if not (0 <= alpha <= 1 and 0 <= beta <= 1) or max(exponents) < 1:
        raise context.error("Give alpha or beta, but not both, and from 0 to 1.")
    kept = side.kept(context, attr, levels, lag)
    via = None if by is None else side.other.kept(context, by, None, lag)
    shape = len(kept.names), len(via.names) if via else 1
    context.limit((shape[0] if diff else 1) * shape[1], shape[0] * shape[1])
    names, labels = [f"{side.prefix}nodematch.{kept.found.name}"], [f"Same {kept.found.words}"]
    if diff:
        names = [f"{names[0]}.{level}" for level in kept.names]
        labels = [f"Both: {kept.found.words} is {level}" for level in kept.words]
    labels = [f"{label}, in {side.words} with a shared partner" for label in labels]
    if via:
        names = [f"{name}.{level}" for name in names for level in via.names]
        labels = [f"{label} whose {via.found.words} is {level}" for label in labels for level in via.words]
    table = diff * shape[1] * np.arange(shape[0])[:, None] + np.arange(shape[1])
    counts, partners = np.arange(context.possible_degrees + 1.0)[:, None], via.codes if via else 0
    if alpha < 1:
        f = Weighting(
            names, [f"{label} (alpha {alpha:g})" for label in labels], np.sign(counts) * counts**alpha, True
        )
        return partner_count(context, side, f, kept.codes, partners, table)
    # Each of a partner's c neighbours of one level has c - 1 that match it.
    values = counts * (counts > 1) * np.maximum(counts - 1, 0) ** beta / 2
    labels = [f"{label} (beta {beta:g})" if beta < 1 else label for label in labels]
    return neighbour_count(
        context, side.other, Weighting(names, labels, values, True), partners, kept.codes, table.T
    )


def _register(side: Side) -> None:
    b, pairs = side.prefix, f"Pairs in {side.words}"

    def exact(context: Context, d: int | tuple[int, ...]) -> Count:
        """The pairs of actors of {mode} with exactly `d` shared partners."""
        return partner_count(
            context, side, exactly(context, d, f"{b}dsp", f"{pairs} with {{}} shared partners")
        )

    def weighted(
        context: Context, decay: float | None = None, fixed: bool | None = None, cutoff: int = 30
    ) -> Count:
        """The pairs of actors of {mode}, weighted by their shared partners as in `gwdsp`."""
        f = geometric(context, decay, fixed, (f"gw{b}dsp",) * 2, f"{pairs} weighted by their shared partners")
        return replace(partner_count(context, side, f), pictures=[_TWO_PARTNERS] + [""] * (len(f.names) - 1))

    side.register("{b}dsp(1)", exact, "dsp", _TWO_PARTNERS)
    side.register("gw{b}dsp(0.5)", weighted, "gwdsp", _TWO_PARTNERS)


def b1nodematch(
    context: Context,
    attr: AttributeName,
    diff: bool = False,
    keep: Positions = None,
    alpha: float = 1,
    beta: float = 1,
    byb2attr: AttributeName | None = None,
    levels: Levels = None,
    *,
    lag: int | None = None,
) -> Count:
    """Two-paths between actors of mode 1 with the same value; with `diff=TRUE`, for each level.

    With `alpha`, each such pair counts its shared partners to that power. With `beta`, each tie counts half
    of its two-paths to that power. `byb2attr` counts them for each level of the partner.
    """
    return _matching(context, SIDES[0], attr, diff, (alpha, beta), byb2attr, keep or levels, lag)


def b2nodematch(
    context: Context,
    attr: AttributeName,
    diff: bool = False,
    keep: Positions = None,
    alpha: float = 1,
    beta: float = 1,
    byb1attr: AttributeName | None = None,
    levels: Levels = None,
    *,
    lag: int | None = None,
) -> Count:
    """Two-paths between actors of mode 2 with the same value, as in `b1nodematch`."""
    return _matching(context, SIDES[1], attr, diff, (alpha, beta), byb1attr, keep or levels, lag)


for _side, _build in zip(SIDES, (b1nodematch, b2nodematch), strict=True):
    _register(_side)
    _side.register('{b}nodematch("kind", beta=0.5)', _build, "nodematch", "0-2: 2-1:")
