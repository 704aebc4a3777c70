"""R's N(): coefficients that are a linear model of what is known about each group."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.formula import Call, Formula, Value
from tiewise.formula.parser import Builder
from tiewise.formula.tree import is_call
from tiewise.formula.writer import typed
from tiewise.network.expressions.functions import OF_COLUMNS
from tiewise.terms.context import Context
from tiewise.terms.count import Count
from tiewise.terms.levels import factor
from tiewise.terms.library.covariates import _per_block
from tiewise.terms.library.interactions import product, statistic
from tiewise.terms.library.operators import prefixed
from tiewise.terms.registry import term

_MOST_TERMS = 200
"""Of a linear model, once its products are written out."""


class _Predictor(NamedTuple):
    name: str
    words: str
    values: Floats
    """Per block."""


def _of_groups(context: Context) -> Context:
    """A context in which each group counts once, and has R's `n`, `.NetworkID` and `.NetworkName`."""
    frame, network = context.frame, context.frame.network
    group = network.group[frame.actor]
    variables: dict[str, Array] = {
        "n": frame.block_sizes[frame.block].astype(float),
        ".NetworkID": group + 1.0,
    }
    variables[".NetworkName"] = np.array(network.group_names or [""], object)[group]
    firsts = np.isin(np.arange(frame.nodes), frame.block_first)
    return replace(context, scope=("N~", firsts), variables=variables, mode=None)


def _by_block(context: Context, values: Array, words: str) -> Array:
    own = values[context.frame.block_first]
    if np.any(values != own[context.frame.block]):
        raise context.error(f"{words} differs within a group. N() takes attributes of whole groups, and n.")
    return np.asarray(own)


def _numbers(context: Context, given: Formula | float) -> Floats:
    if not isinstance(given, Formula):
        return np.full(len(context.frame.block_sizes), float(given))
    values, _, words = context.numbers(given)
    return _by_block(context, values, words)


def _products(context: Context, tree: Value) -> list[dict[str, Value]]:
    """The terms of a linear model, each with its variables by their text. The intercept has none."""
    if not is_call(tree, "(", "+", "*", ":"):
        return [{typed(tree): tree}]
    terms, *others = (_products(context, part) for part in tree.arguments)
    for other in others:
        crossed = [] if tree.name == "+" else [a | b for b in other for a in terms]
        terms = crossed if tree.name == ":" else terms + other + crossed
        if len(terms) > _MOST_TERMS:
            raise context.error(f"The linear model has more than {_MOST_TERMS} terms, the limit.")
    return terms


def _model_terms(context: Context, tree: Value) -> tuple[list[dict[str, Value]], bool]:
    """The distinct terms from the lowest order, and whether there is an intercept."""
    if is_call(tree, "-") and tree.arguments[-1] == 1:
        return _model_terms(context, tree.arguments[0])[0] if len(tree.arguments) > 1 else [], False
    if is_call(tree, "+") and is_call(first := tree.arguments[0], "-") and first.arguments[-1] == 1:
        return _model_terms(context, replace(tree, arguments=(*first.arguments[:-1], 0, *tree.arguments[1:])))
    terms = _products(context, tree)
    if any(is_call(own, "-", "/", "^", "offset") for each in terms for own in each.values()):
        raise context.error("Join the predictors with +, : and *. Put arithmetic in I(), and use offset=.")
    distinct = {frozenset(own): own for own in reversed(terms) if own.keys().isdisjoint(("0", "1"))}
    ordered = [own for own in terms if distinct.get(frozenset(own)) is own]
    return sorted(ordered, key=len), {"0": 0} not in terms


def _coded(context: Context, text: str, tree: Value, every_level: bool) -> tuple[list[_Predictor], bool]:
    """A variable's columns, and whether it is a factor."""
    formula = Builder().formula(tree, context.span)
    column = None if is_call(tree, "poly", "cbind") else context.column(formula)
    if column is None or (column.values.dtype.kind == "f" and not column.labels):
        found = context.each_of_numbers(formula)
        return [
            _Predictor(f"{text}{k if len(found) > 1 else ''}", words, _by_block(context, values, words))
            for k, (values, _, words) in enumerate(found, 1)
        ], False
    levels = factor(context, formula)
    codes = _by_block(context, levels.codes, levels.words)
    if len(levels.levels) < 2:
        raise context.error(f"{text} is the same in every group. Leave it out.")
    context.limit(len(levels.levels))
    each = list(enumerate(levels.level_words))[not every_level :]
    return [_Predictor(text + own, f"{levels.words} is {own}", 1.0 * (codes == k)) for k, own in each], True


def _design(context: Context, lm: Formula | None) -> tuple[list[_Predictor], bool]:
    """R's model matrix, without the intercept; and whether there is one.

    A factor loses its first level where the rest of its term is in the model too.
    """
    terms, intercept = _model_terms(context, 1 if lm is None else lm.expression)
    present: set[frozenset[str]] = {frozenset(own) for own in terms}
    if intercept:
        present.add(frozenset())

    def crossed(firsts: list[_Predictor], seconds: list[_Predictor]) -> list[_Predictor]:
        context.limit(len(firsts) * len(seconds))
        return [
            _Predictor(f"{a.name}:{b.name}", f"{a.words} × {b.words}", a.values * b.values)
            for b in seconds
            for a in firsts
        ]

    predictors = []
    for own in terms:
        coded = [
            _coded(context, text, tree, frozenset(own) - {text} not in present) for text, tree in own.items()
        ]
        if len(own) == 1 and coded[0][1]:
            present.add(frozenset())
        predictors += reduce(crossed, (columns for columns, _ in coded))
    return predictors, intercept


def _whole_column(tree: Value) -> str | None:
    if not isinstance(tree, Call):
        return None
    own = tree.name in OF_COLUMNS and tree.name not in ("cut", "factor", "as.factor")
    return (
        tree.name
        if own
        else next(filter(None, map(_whole_column, (*tree.arguments, *tree.keywords.values()))), None)
    )


@term("N(~edges + gwesp(0.5))")
def networks(
    context: Context,
    formula: Formula,
    lm: Formula | None = None,
    subset: Formula | bool = True,
    weights: Formula | float = 1,
    *,
    offset: Formula | float = 0,
    label: str | None = None,
) -> list[Count]:
    """Terms whose coefficients are a linear model of the groups, as in `N(~edges, ~log(n) + school_type)`.

    `lm` takes attributes of whole groups, and `n`, the number of actors. `subset` is a condition on the
    groups, `weights` multiplies their statistics, and `offset` is added to each coefficient.
    """
    if len(context.frame.network.group_names) > 1 and (name := _whole_column(formula.expression)):
        raise context.error(
            f"Inside N(), R takes {name}() within each group, and here it would be over all. Put that term "
            "outside N(), or compute the attribute beforehand and add it with with_attribute()."
        )
    groups = _of_groups(context)
    if isinstance(subset, Formula) and not groups.column(subset).is_logical:
        raise context.error("subset is a condition on the groups, as in subset=~n > 3.")
    scale = _numbers(groups, subset) * _numbers(groups, weights)
    (predictors, intercept), shift = _design(groups, lm), _numbers(groups, offset)
    if not (scale.any() and (predictors or intercept)):
        raise context.error("No group, or no predictor, is left. Leave the term out.")
    counts, start = context.bind(formula), "N(" if label is None else f"N({label},"
    if len(predictors) + intercept > 1:
        context.limit((len(predictors) + intercept) * sum(len(count.names) for count in counts))
        counts = [statistic(count, k) for count in counts for k in range(len(count.names))]

    def times(count: Count, predictor: _Predictor) -> Count:
        made = product(context, count, _per_block(context, predictor.name, predictor.words, predictor.values))
        labels = [f"{own} × the group's {predictor.words}" for own in count.labels]
        return replace(made, names=[f"{start}{predictor.name})~{own}" for own in count.names], labels=labels)

    found = []
    for count in counts:
        found += [replace(count, names=[f"{start}1)~{own}" for own in count.names])] * intercept
        found += [times(count, predictor) for predictor in predictors]
    if shift.any():
        given = _Predictor(
            typed(offset).removeprefix("~"), f"{typed(offset).removeprefix('~')} (given)", shift
        )
        for own in (times(count, given) for count in counts):
            found.append(
                replace(own, names=[f"offset({name})" for name in own.names], offset=[1.0] * len(own.names))
            )
    if np.all(scale == 1):
        return found
    words = (
        f"In groups with {typed(subset.expression)}" if isinstance(subset, Formula) else "Weighted by group"
    )
    weighted = prefixed(found, "", words, 1.0 * (scale != 0))
    return [
        replace(new, names=old.names, scale=old.scale * scale)
        for new, old in zip(weighted, found, strict=True)
    ]
