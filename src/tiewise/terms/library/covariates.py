"""Terms of what is known about couples, waves and groups: covariates, earlier ties, time and size."""

from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.graph import Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.errors import DataError, listing, suggestion
from tiewise.formula import Call
from tiewise.network import Couples
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.levels import chosen, factor, reference_words
from tiewise.terms.library.configurations import from_program, tie_count
from tiewise.terms.library.interactions import product
from tiewise.terms.registry import term
from tiewise.terms.shape_changes import program
from tiewise.terms.shapes import NAMED

_TRENDS = {
    "linear": ("t", 1.0, "Time trend"),
    "step": ("1", 0.0, "Period"),
    "square": ("t^2", 2.0, "Square of time"),
    "root": ("sqrt(t)", 0.5, "Square root of time"),
}
"""As the body of a function in R, as a power of time, and in words."""


@Kernel
def _by_couple(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """A binary search. `term.ints` holds where each node's receivers start, then the receivers, ascending."""
    if not graph.directed and i > j:
        i, j = j, i
    first, end, receivers = term.ints[i], term.ints[i + 1], graph.nodes + 1
    while first < end:
        middle = (first + end) >> 1
        target = term.ints[receivers + middle]
        if target == j:
            out[0] += step(graph, term.layers[0]) * term.floats[middle]
            return
        first, end = (middle + 1, end) if target < j else (first, middle)


def _covariate_rows(context: Context, name: str, wave: int, lag: int) -> tuple[Couples, Floats]:
    frame, network = context.frame, context.frame.network
    table = network.covariates[name].at(wave - lag)
    table = table[frame.holds(wave, table.couples) & (table.value != 0)]
    blank = np.isnan(table.value)
    unmodelled = network.unobserved_couples(wave) | network.impossible_couples(wave)
    if len(holes := table.couples[blank] - unmodelled):
        ends = zip(holes.source, holes.target, strict=True)
        pairs = listing((f"{network.ids[i]} to {network.ids[j]}" for i, j in ends), 4)
        raise DataError(
            f"{context.span.text}: {name!r} is blank for {pairs}, at wave {network.wave_names[wave - lag]}. "
            "Fill in those cells, or list those pairs as missing."
        )
    return frame.to_nodes(wave, table.couples[~blank]), table.value[~blank]


def covariate_and_lag(context: Context, x: str, lag: int | None, term: str) -> tuple[str, int]:
    """A covariate's name, once it is checked, and how many waves back `term` reads it."""
    known = context.frame.network.covariates
    if x in context.relations and x not in known:
        raise context.error(
            f"{x!r} is a selected relation. To use it as a covariate, select only the others. To model it "
            "too, write multiplex(ties=c(...)) with both names."
        )
    if x not in known:
        advice = f"The data have {listing(known)}." if known else "Give it to read() in covariates=."
        raise context.error(f"There is no covariate {x!r}.{suggestion(x, known)} {advice}")
    if lag is None:
        lag = context.usual_lag(x, term) if context.frame.network.covariate_changes(x) else 0
    context.need_waves(lag, f"lag={lag}")
    return str(x), lag


@term('edgecov("messages")')
def edgecov(context: Context, x: str, attrname: str | None = None, *, lag: int | None = None) -> Count:
    """The sum over ties of a covariate of the pair, or of another relation. A pair not listed has 0.

    R's `edgecov(net, "messages")` names the covariate by its second argument.
    """
    x, lag = covariate_and_lag(context, x if attrname is None else attrname, lag, "edgecov")
    rows = [_covariate_rows(context, x, wave, lag) for wave in context.frame.waves]
    couples = Couples.from_keys(np.concatenate([couples.keys for couples, _ in rows]))
    values = np.concatenate([values for _, values in rows])
    context.check_size(x, values)
    name, label = f"edgecov.{x}", f"Covariate {x}"
    if lag != 0:
        name, label = f"{name}.lag{lag}", f"{label}, at lag {lag}"
    return couple_count(context, name, label, couples, values)


def couple_count(context: Context, name: str, label: str, couples: Couples, values: Floats) -> Count:
    """The sum over ties of these values of couples of nodes. Any other couple has 0."""
    order = np.argsort(couples.keys)
    couples, values = couples[order], values[order]
    ints = np.append(np.searchsorted(couples.source, np.arange(context.frame.nodes + 1)), couples.target)
    back = couples.reversed().keys
    alike = np.array_equal(np.sort(back), couples.keys) and np.array_equal(values[np.argsort(back)], values)
    if not (context.directed or context.frame.turns or alike):
        # Inside Symmetrize a directed covariate is read from the actor who comes first.
        context.frame.require_roster_order()
    count = Count(_by_couple, [name], [label], [context.layer], ints, values, Dependence.NONE, likely=couples)
    return replace(count, symmetric=alike)


def _lagged(context: Context, name: str, label: str, lag: int) -> tuple[str, str]:
    """The name and the label of a term of an earlier wave."""
    context.outside_operators(name)
    if lag < 1:
        raise context.error("lag must be 1 or more.")
    return (name, label) if lag == 1 else (f"{name}.lag{lag}", f"{label} (lag {lag})")


@term('memory(type="stability")', temporal=True, picture="0>1:c")
def memory(
    context: Context,
    type: Literal["stability", "autoregression", "innovation", "loss"] = "stability",
    *,
    lag: int = 1,
) -> Count:
    """btergm's memory of the earlier tie x: the sum of y times 2x - 1, x, 1 - x or -x, by `type`."""
    kept, new, label = {
        "stability": (1, -1, "Stability: ties and non-ties as before"),
        "autoregression": (1, 0, "Tie that was present before"),
        "innovation": (0, 1, "Tie that was absent before"),
        "loss": (-1, 0, "Loss of an earlier tie"),
    }[type]
    name, label = _lagged(context, "memory", label, lag)
    now, before = context.base(), context.base(lag)
    return tie_count(name, label, {now & before: kept, now - before: new})


@term("delrecip", suits="directed", temporal=True, instead="memory()", picture="0>1:1 1>0:2")
def delrecip(context: Context, mutuality: bool = False, *, lag: int = 1) -> Count:
    """Delayed reciprocity: ties whose reverse was present at the earlier wave. It equals `mutual(ties="12")`.

    With `mutuality=TRUE`, the other ties count -1.
    """
    name, label = _lagged(context, "delrecip", "Delayed reciprocity", lag)
    products = program(NAMED["mutual"], [0, 1])
    if mutuality:
        products = {key: 2 * weight for key, weight in products.items()}
        products |= dict.fromkeys(program(NAMED["edges"], [1]), -1.0)
    layers = [context.base(lag), context.base()]
    count = from_program(name, label, layers, products, Dependence.NONE)
    return replace(count, within_dyad=True, pictures=["0>1:1 1>0:2"])


def _per_block(context: Context, name: str, label: str, values: Floats) -> Count:
    return replace(tie_count(name, label, {context.layer: 1.0}), scale=values.astype(float), per_block=True)


@term("timecov()")
def timecov(
    context: Context,
    x: str | None = None,
    minimum: int = 1,
    maximum: int | None = None,
    transform: Literal["linear", "step", "square", "root"] | Call = "linear",
) -> Count:
    """A trend: ties times the wave's number (from 1), or 0 outside `minimum` to `maximum`.

    `transform` is "linear", "step" (1 in that range), "square" or "root"; btergm's `function(t) t`, `1`,
    `t^2` and `sqrt(t)` mean the same. `x` multiplies it by a covariate. `mutual:timecov()` is a trend in any
    other term.
    """
    wanted = transform.arguments[:1] if isinstance(transform, Call) else (transform,)
    kind = next((kind for kind, (body, _, _) in _TRENDS.items() if wanted in [(kind,), (body,)]), None)
    if kind is None:
        raise context.error(f"transform is one of {listing(map(repr, _TRENDS))}.")
    _, power, words = _TRENDS[kind]
    time = context.frame.wave[context.frame.block_first] + 1
    inside = (time >= minimum) & (time <= (np.inf if maximum is None else maximum))
    name = "timecov" if kind == "linear" else f"timecov.{kind}"
    if minimum > 1 or maximum is not None:
        name += f".{minimum}-{maximum or ''}"
        words += f", waves {minimum} to {maximum or 'the last'}"
    count = _per_block(context, name, words, np.where(inside, time**power, 0.0))
    return count if x is None else product(context, edgecov(context, x), count)


@term('groupcov("school_type")')
def groupcov(context: Context, attr: AttributeName) -> list[Count]:
    """Ties times an attribute of the whole group: a slope if it is a number, else a factor.

    `mutual:groupcov("x")` lets any other term vary with it.
    """
    values, name, words = context.attribute(attr)
    first = context.frame.block_first
    if np.any(values != values[first][context.frame.block]):
        raise context.error(
            f"{name!r} differs within a group. Use nodecov or nodefactor for the actors' own values."
        )
    if values.dtype.kind == "f" and not context.column(attr).labels:
        context.check_size(name, values)
        return [_per_block(context, f"groupcov.{name}", f"Group's {words}", values[first])]
    found = factor(replace(context, scope=None), attr)
    kept = chosen(context, found.levels, -1)
    context.limit(len(kept))
    reference = reference_words(found.level_words, kept)
    return [
        _per_block(
            context,
            f"groupcov.{name}.{level}",
            f"Group's {words} is {found.level_words[k]}{reference}",
            1.0 * (found.codes[first] == k),
        )
        for k, level in enumerate(found.levels)
        if k in kept
    ]


def _sizes(context: Context) -> Floats:
    """The actors of each block that a term counts among."""
    return np.bincount(context.frame.block, context.nodes).astype(float)


@term("meandeg")
def meandeg(context: Context) -> Count:
    """The mean degree; on directed ties, the mean out-degree. It is added up over groups and waves."""
    ends = 1 if context.directed else 2
    return _per_block(context, "meandeg", "Mean degree", ends / np.maximum(_sizes(context), 1))


@term("density")
def density(context: Context) -> Count:
    """The share of the pairs (ordered, if directed) that have a tie, added up over groups and waves."""
    couples = np.maximum(context.frame.couples_among(context.nodes), 1)
    if context.sides is not None:
        first, second = (np.bincount(context.frame.block, context.sides == side) for side in (0, 1))
        couples = np.maximum(first * second, 1)
    return _per_block(context, "density", "Share of pairs with a tie", 1 / couples)


@term("logsize")
def logsize(context: Context) -> Count:
    """Ties times the logarithm of their group's number of actors.

    `offset(logsize, value=-1)` keeps the mean degree, not the density, equal in groups of different sizes.
    """
    return _per_block(context, "logsize", "Logarithm of the group's size", np.log(context.frame.block_sizes))
