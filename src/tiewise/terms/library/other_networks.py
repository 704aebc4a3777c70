"""Terms that set the ties beside another network: a covariate, or a relation that is not modelled."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.graph import Graph, has, outgoing
from tiewise.engine.native import starting_at
from tiewise.engine.statistics import Kernel, Term
from tiewise.network import Couples
from tiewise.terms.context import Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.layers import Base
from tiewise.terms.library.configurations import tie_count, triangle
from tiewise.terms.library.covariates import covariate_and_lag, edgecov
from tiewise.terms.library.interactions import _call_part
from tiewise.terms.registry import term

_MUTUAL, _FROM_LATER, _FROM_EARLIER, _STATES = range(4)
"""The columns of `dyadcov`."""


def _other(
    context: Context, x: str, lag: int | None, name: str, both_ways: bool
) -> tuple[Base, Couples, str, str]:
    """Its base and its ties, the statistic's name, and the network in words."""
    x, lag = covariate_and_lag(context, x, lag, name)
    values = edgecov(context, x, lag=lag)
    ties = values.likely
    assert ties is not None
    # Inside Symmetrize the terms are of undirected ties, but the covariate is not.
    if both_ways and not values.symmetric and (context.directed or np.any(ties.source > ties.target)):
        raise context.error(f'{x!r} must be the same both ways here. Or else use F(~terms, ~edgecov("{x}")).')
    suffix, words = (f".lag{lag}", f"{x} at lag {lag}") if lag else ("", x)
    return (
        context.base(lag, x),
        ties if context.directed else ties.ascending().distinct(),
        f"{name}.{x}{suffix}",
        words,
    )


@term('hamming("acquainted")')
def hamming(context: Context, x: str, *, lag: int | None = None) -> Count:
    """The pairs that have a tie in this network or in `x`, a covariate of 0 and 1, but not in both."""
    other, ties, name, words = _other(context, x, lag, "hamming", both_ways=not context.directed)
    if context.nodes is not None:
        ties = ties[context.nodes[ties.source] & context.nodes[ties.target]]
    # As in R, the ties of `x` all count, also those that the filter of an F() outside would not let pass.
    in_x = np.bincount(context.frame.block[ties.source], minlength=len(context.frame.block_sizes))
    count = tie_count(
        name, f"Pair that differs from {words}", {context.layer: 1.0, context.layer & other: -2.0}
    )
    return replace(count, empty=lambda _: in_x[:, None].astype(float), non_negative=True)


@term('localtriangle("acquainted")')
def localtriangle(context: Context, x: str, *, lag: int | None = None) -> Count:
    """Triangles all of whose ties are also in `x`, a symmetric covariate of 0 and 1."""
    other, _, name, words = _other(context, x, lag, "localtriangle", both_ways=True)
    (count,) = triangle(replace(context, operator=("localtriangle", context.layer & other)))
    return replace(count, names=[name], labels=[f"{count.labels[0]} within {words}"])


@Kernel
def _by_dyad_state(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    # Later terms have not run yet, so the space after ours is free if we leave it cleared.
    found = starting_at(out, _STATES)
    _call_part(graph, term, 0, min(i, j), max(i, j), found)
    change, found[0] = found[0], 0.0
    if has(graph, outgoing(graph, term.layers[0]), j, i):
        out[_MUTUAL] += change
        out[_FROM_LATER if i < j else _FROM_EARLIER] -= change
    else:
        out[_FROM_EARLIER if i < j else _FROM_LATER] += change


@term('dyadcov("messages")')
def dyadcov(context: Context, x: str, attrname: str | None = None, *, lag: int | None = None) -> Count:
    """A covariate summed over the dyads in each state. On undirected ties it is `edgecov`.

    For i before j on the roster, the value from i to j is added up over the mutual dyads, over those with
    only j→i (`utri`), and over those with only i→j (`ltri`).
    """
    count = replace(edgecov(context, x, attrname, lag=lag), nodes=context.nodes)
    name, label = count.names[0].replace("edgecov", "dyadcov", 1), count.labels[0]
    if not context.directed:
        return replace(count, names=[name])
    context.frame.require_roster_order()
    states = {"mutual": "ties both ways", "utri": "only the tie to the earlier actor"}
    states["ltri"] = "only the tie to the later actor"
    names, labels = [f"{name}.{state}" for state in states], [f"{label}: {own}" for own in states.values()]
    return Count(_by_dyad_state, names, labels, [context.layer], dependence=Dependence.DYAD, parts=[count])
