"""Terms of the actors' attributes. None of them depends on other ties."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.errors import listing
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.derived import filtered
from tiewise.terms.levels import (
    Factor,
    Levels,
    Positions,
    chosen,
    columns,
    doubtful_choice,
    factor,
    reference_words,
    refuse_pooling,
    spelled,
    without,
)
from tiewise.terms.registry import alias, term

_MAX_POWER = 10
"""With the limit on an attribute's size, it keeps a statistic finite."""


class _Ends(NamedTuple):
    """Which ends of a tie count."""

    sender: bool
    receiver: bool
    words: str


_ENDS = {
    "node": _Ends(True, True, "Either end"),
    "nodeo": _Ends(True, False, "Sender"),
    "nodei": _Ends(False, True, "Receiver"),
}

# For each node in these two roles, `term.ints` holds a column or -1, and `term.floats` a value.
_AS_SENDER, _AS_RECEIVER, _ROLES = range(3)


@Kernel
def _by_end(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    for end in (_ROLES * i + _AS_SENDER, _ROLES * j + _AS_RECEIVER):
        if term.ints[end] >= 0:
            out[term.ints[end]] += step(graph, term.layers[0]) * term.floats[end]


def _ends(
    context: Context, prefix: str, names: list[str], labels: list[str], column: Ints, value: Floats
) -> Count:
    """Each chosen end of a tie adds its node's `value` to its node's `column`."""
    sender, receiver, _ = _ENDS[prefix]
    ints = np.where([sender, receiver], column[:, None], -1)
    floats, both = np.repeat(value, _ROLES), sender and receiver
    return Count(_by_end, names, labels, [context.layer], ints, floats, Dependence.NONE, symmetric=both)


def _level_ends(context: Context, prefix: str, found: Factor, levels: Levels, name: str) -> Count:
    kept = chosen(context, found.levels, levels)
    context.limit(len(kept))
    reference = reference_words(found.level_words, kept)
    names = [name + found.levels[k] for k in kept]
    labels = [f"{_ENDS[prefix].words}: {found.words} is {found.level_words[k]}{reference}" for k in kept]
    column = columns(found.codes, kept, len(found.levels))
    return _ends(context, prefix, names, labels, column, np.ones(len(column)))


def _separator(ids: list[str]) -> str:
    """R's `sender4` is the fourth actor. Where that is not the actor with the id 4, ours is `sender.4`."""
    positions = {str(k): actor for k, actor in enumerate(ids, 1)}
    return "" if all(positions.get(actor, actor) == actor for actor in ids) else "."


def _register_ends(prefix: str, own_name: str, who: str) -> None:
    def slope(context: Context, attr: AttributeName, *, lag: int | None = None) -> list[Count]:
        column, who = np.zeros(context.frame.nodes, int), _ENDS[prefix].words
        return [
            _ends(context, prefix, [f"{prefix}cov.{name}"], [f"{who}: {words}"], column, values)
            for values, name, words in context.each_of_numbers(attr, lag)
        ]

    def by_level(
        context: Context,
        attr: AttributeName,
        base: Positions = None,
        levels: Levels = -1,
        *,
        lag: int | None = None,
    ) -> Count:
        found = factor(context, attr, lag)
        return _level_ends(context, prefix, found, without(base, levels), f"{prefix}factor.{found.name}.")

    def by_actor(context: Context, *, base: Positions = None, nodes: Levels = -1) -> Count:
        actors = context.levels_of("", context.frame.actor)
        codes = columns(context.frame.actor, actors, len(context.frame.network.ids))
        context.distinctions.append(codes)
        found = Factor("", "actor", [context.frame.network.ids[actor] for actor in actors], codes, codes)
        return _level_ends(context, prefix, found, without(base, nodes), own_name + _separator(found.levels))

    def sociality(
        context: Context,
        attr: AttributeName | None = None,
        base: Positions = None,
        levels: Levels = None,
        nodes: Levels = -1,
    ) -> Count:
        refuse_pooling(context, levels)
        count = by_actor(context, base=base, nodes=nodes)
        if attr is None:
            return count
        found = factor(context, attr, only_cells=True)
        names = [f"{name}.{found.name}" for name in count.names]
        labels = [f"{label}, with the same {found.words}" for label in count.labels]
        return replace(same_level(context, count, attr), names=names, labels=labels)

    slope.__doc__ = f"The sum over ties of a numeric attribute of {who}; or of each of several."
    by_level.__doc__ = (
        f"For each level but the first, how often it is that of {who} of a tie. `levels` chooses others, "
        "and `base` says which to drop."
    )
    by_actor.__doc__ = (
        f"For each actor but the first, how often it is {who} of a tie. Names end in its id, after a dot if "
        "the ids are numbers other than the actors' positions."
    )
    sociality.__doc__ = f"{by_actor.__doc__} `attr` keeps the ties between actors with the same value."
    suits: Literal["any", "directed"] = "any" if prefix == "node" else "directed"
    term(f'{prefix}cov("citations")', suits=suits, instead="nodecov")(slope)
    term(f'{prefix}factor("discipline")', suits=suits, instead="nodefactor")(by_level)
    per_actor: Callable[..., Count] = sociality if prefix == "node" else by_actor
    term(own_name, suits=suits, instead="sociality")(per_actor)


_register_ends("node", "sociality", "either end")
_register_ends("nodeo", "sender", "the sender")
_register_ends("nodei", "receiver", "the receiver")
alias("nodecov", "nodemain")


# `term.ints` says whether equal or different values count, then holds two fields for each node.
_EQUAL, _NODES = range(2)
_CELL, _COLUMN, _PER_NODE = range(3)


@Kernel
def _by_match(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    of_i, of_j = _NODES + _PER_NODE * i, _NODES + _PER_NODE * j
    column = term.ints[of_i + _COLUMN]
    if column >= 0:
        equal = term.ints[of_i + _CELL] == term.ints[of_j + _CELL]
        out[column] += step(graph, term.layers[0]) * (equal == term.ints[_EQUAL])


def _match(
    context: Context, found: Factor, equal: bool, names: list[str], labels: list[str], column: Ints
) -> Count:
    ints = np.append(equal, np.column_stack([found.cells, column]))
    return Count(
        _by_match,
        names,
        labels,
        [context.layer],
        ints,
        (),
        Dependence.NONE,
        symmetric=True,
        cells=found.cells,
    )


@term('nodematch("discipline")')
def nodematch(
    context: Context,
    attr: AttributeName,
    diff: bool = False,
    keep: Positions = None,
    levels: Levels = None,
    *,
    lag: int | None = None,
) -> Count:
    """Ties between actors with the same value. `diff=TRUE` gives one statistic for each level.

    `levels`, or `keep`, chooses the levels that count.
    """
    levels = levels if keep is None else keep
    found = factor(context, attr, lag, only_cells=not diff)
    kept = chosen(context, found.levels, levels)
    column = columns(found.codes, kept, len(found.levels))
    if not diff:
        counted = np.zeros_like(column) if levels is None else np.minimum(column, 0)
        name = f"nodematch.{found.name}{doubtful_choice(found, levels, kept)}"
        label = f"Same {found.words}"
        if len(kept) < len(found.levels):
            label += f", if it is one of {listing(found.level_words[k] for k in kept)}"
        return _match(context, found, True, [name], [label], counted)
    context.limit(len(kept))
    names = [f"nodematch.{found.name}.{found.levels[k]}" for k in kept]
    return _match(
        context, found, True, names, [f"Both: {found.words} is {found.level_words[k]}" for k in kept], column
    )


alias("nodematch", "match")


def same_level(context: Context, count: Count, attr: AttributeName, levels: Levels = None) -> Count:
    """The count on the ties between actors who have the same value, and one of these levels."""
    test = nodematch(replace(context, operator=None), attr, levels=levels)
    return filtered(count, test, f"of the s{test.labels[0][1:]}")


@term('nodemismatch("discipline")')
def nodemismatch(context: Context, attr: AttributeName, *, lag: int | None = None) -> Count:
    """Ties between actors with different values."""
    found = factor(context, attr, lag, only_cells=True)
    names, labels = [f"nodemismatch.{found.name}"], [f"Different {found.words}"]
    return _match(context, found, False, names, labels, np.zeros_like(found.codes))


# `term.floats` holds the power, the weights of a positive and a negative difference, then each node's value.
_POWER, _IF_POSITIVE, _IF_NEGATIVE, _VALUES = range(4)


@Kernel
def _by_difference(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    difference, power = term.floats[_VALUES + i] - term.floats[_VALUES + j], term.floats[_POWER]
    size = abs(difference) if power == 1 else math.pow(abs(difference), power)
    change = step(graph, term.layers[0]) * size
    weight = (difference > 0) * term.floats[_IF_POSITIVE] + (difference < 0) * term.floats[_IF_NEGATIVE]
    out[0] += change * weight


def _with_power(name: str, power: float) -> str:
    return name if power == 1 else name + spelled(power)


def _difference(
    context: Context, name: str, label: str, values: Floats, power: float, signs: list[float]
) -> Count:
    """`signs` weights the positive and the negative differences."""
    if not 0 <= power <= _MAX_POWER:
        raise context.error(f"pow must be from 0 to {_MAX_POWER}.")
    if power != 1:
        label += f", to the power {spelled(power)}"
    floats = np.concatenate([[power, *signs], values])
    alike = signs[0] == signs[1]
    return Count(
        _by_difference, [name], [label], [context.layer], (), floats, Dependence.NONE, symmetric=alike
    )


@term('absdiff("citations")')
def absdiff(context: Context, attr: AttributeName, pow: float = 1, *, lag: int | None = None) -> Count:
    """The sum over ties of the absolute difference in a numeric attribute, to the power `pow`."""
    values, name, words = context.numbers(attr, lag)
    name = f"{_with_power('absdiff', pow)}.{name}"
    if pow == 0:
        raise context.error(
            "With pow=0 every tie counts 1. Use edges, or nodemismatch for ties between values."
        )
    return _difference(context, name, f"Absolute difference in {words}", values, pow, [1, 1])


@term('diff("citations")', suits="directed", instead="absdiff")
def diff(
    context: Context,
    attr: AttributeName,
    pow: int = 1,
    dir: Literal["t-h", "h-t", "tail-head", "head-tail"] = "t-h",
    sign_action: Literal["identity", "abs", "posonly", "negonly"] = "identity",
    *,
    lag: int | None = None,
) -> Count:
    """The sum over ties of the sender's value less the receiver's (`dir="h-t"` reverses that)."""
    values, name, words = context.numbers(attr, lag)
    negative = (-1) ** pow if pow else -1
    weights = {"identity": [1, negative], "abs": [1, 1], "posonly": [1, 0], "negonly": [0, negative]}
    signs = weights[sign_action]
    order = "Sender less receiver" if dir[0] == "t" else "Receiver less sender"
    prefix, label = _with_power("diff", pow), f"{order}: {words}"
    if sign_action != "identity":
        prefix, label = f"{prefix}.{sign_action}", f"{label}, {sign_action}"
    if sign_action != "abs":
        prefix += f".{dir}"
    name = f"{prefix}.{name}"
    return _difference(context, name, label, values if dir[0] == "t" else -values, pow, [*map(float, signs)])


@Kernel
def _by_nearness(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """`term.floats` holds each node's value, and then the cut-off."""
    out[0] += step(graph, term.layers[0]) * (abs(term.floats[i] - term.floats[j]) <= term.floats[graph.nodes])


@term('smalldiff("citations", 5)')
def smalldiff(context: Context, attr: AttributeName, cutoff: float, *, lag: int | None = None) -> Count:
    """Ties between actors whose values differ by `cutoff` or less."""
    values, name, words = context.numbers(attr, lag)
    names, labels = [f"smalldiff.{name}{spelled(cutoff)}"], [f"Differ by {cutoff:g} or less in {words}"]
    floats = np.append(values, cutoff)
    return Count(_by_nearness, names, labels, [context.layer], (), floats, Dependence.NONE, symmetric=True)
