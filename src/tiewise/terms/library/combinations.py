"""Operators that add terms up, rename them or repeat them."""

import itertools
import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import listing
from tiewise.formula import Call, Formula, Name, Value
from tiewise.formula.parser import Builder
from tiewise.formula.syntax import MAX_LENGTH
from tiewise.formula.tree import is_call
from tiewise.terms.context import Context
from tiewise.terms.count import Count
from tiewise.terms.levels import MATRICES, matrix
from tiewise.terms.library.interactions import sums_of
from tiewise.terms.registry import alias, term


def _weights(context: Context, formula: Formula, width: int) -> Floats:
    """The matrix that the left side of a formula stands for."""
    given = 1 if formula.left is None else Builder().value(formula.left)
    if given in ("sum", "mean"):
        return np.full((1, width), 1.0 if given == "sum" else 1 / width)
    is_matrix = is_call(given, *MATRICES)
    items = (
        matrix(context, given, (None, width)) if is_matrix else given if isinstance(given, tuple) else [given]
    )
    if not all(
        isinstance(item, int | float) for item in (items.flat if isinstance(items, np.ndarray) else items)
    ):
        raise context.error('Before a ~ stand numbers, a matrix, "sum" or "mean".')
    context.check_size("a weight", weights := np.array(items, float))
    if not is_matrix and len(weights) not in (1, width):
        raise context.error(f"Give one weight, or one for each of the {width} statistics.")
    return weights if is_matrix else np.eye(width) * weights


def _texts(context: Context, label: Value, width: int) -> list[str]:
    """One for each statistic, or one for all."""
    texts = label if isinstance(label, tuple) else (label,)
    if len(texts) not in (1, width) or not all(isinstance(text, str) for text in texts):
        raise context.error(f"Give one label in quotes, or one for each of the {width} statistics.")
    return list(map(str, texts))


@term('Sum("sum" ~ esp(1:2), "partners")')
def sum_(
    context: Context, formulas: Formula | tuple[Formula, ...], label: str | tuple[str, ...] | Call
) -> Count:
    """Statistics added up, so that they share a coefficient. Those of a `list()` of formulas add one by one.

    Before a formula's ~ may stand weights, "sum", "mean", or a matrix with a row for each result. The name is
    `Sum~` and the label, or a label in `I()` alone.
    """
    parts, each = [], []
    for formula in formulas if isinstance(formulas, tuple) else (formulas,):
        counts = context.bind(formula)
        parts += counts
        context.limit(sum(len(part.names) for part in parts))
        each.append(_weights(context, formula, sum(len(count.names) for count in counts)))
    if len(widths := {len(weights) for weights in each}) > 1:
        raise context.error(
            f'The formulas give {listing(sorted(widths))} statistics. Even them with "sum" ~.'
        )
    if any(part.decay is not None or part.offset for part in parts):
        raise context.error(
            "A sum cannot hold an offset or an estimated decay. Fix the decay, as in gwesp(0.5)."
        )
    weights, literal = np.hstack(each), is_call(label, "I") and len(label.arguments) == 1
    texts = _texts(
        context, label.arguments[0] if isinstance(label, Call) and literal else label, len(weights)
    )
    if len(texts) < len(weights):
        texts = [f"{texts[0]}{k + 1}" for k in range(len(weights))]
    inputs = [name for part in parts for name in part.names]
    labels = [
        f"{text}: sum of "
        + listing((f"{row[k]:g} × {inputs[k]}".removeprefix("1 × ") for k in np.flatnonzero(row)), 4)
        for text, row in zip(texts, weights, strict=True)
    ]
    names = texts if literal else [f"Sum~{text}" for text in texts]
    return sums_of(context.frame, parts, weights, names, [own[0].upper() + own[1:] for own in labels])


@term('Label(~nodematch("discipline"), "same_field", "replace")')
def label_(
    context: Context,
    formula: Formula,
    label: str | tuple[str, ...],
    pos: Literal["(", "prepend", "append", "replace"] = "(",
) -> list[Count]:
    """Terms under other names: `label(name)`, or with the label before, after or in place of the name."""
    counts = context.bind(formula)
    texts = itertools.cycle(_texts(context, label, sum(len(count.names) for count in counts)))
    pattern = {"(": "{0}({1})", "prepend": "{0}{1}", "append": "{1}{0}", "replace": "{0}"}[pos]
    # Marginal effects follow a count's factors, and know their kinds by their names.
    return [
        replace(
            count,
            names=[pattern.format(next(texts), name) for name in count.names],
            factors=count.factors or [count],
        )
        for count in counts
    ]


def _substituted(tree: Value, values: dict[str, Value]) -> Value:
    if isinstance(tree, Name):
        return values.get(tree, tree)
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(_substituted(part, values) for part in tree.arguments)
    keywords = {key: _substituted(part, values) for key, part in tree.keywords.items()}
    return replace(tree, arguments=arguments, keywords=keywords)


@term('For(~nodecov(a), a=c("citations", "discipline"))')
def for_(context: Context, formula: Formula, **variables: object) -> list[Count]:
    """Terms once for each value of a variable, or each combination of several, the last varying fastest."""
    lists: list[Any] = [own if isinstance(own, tuple) else (own,) for own in variables.values()]
    if not (
        lists and all(own and all(type(item) in (str, int, float, bool) for item in own) for own in lists)
    ):
        raise context.error(
            'Give each variable numbers or texts, as in For(~nodematch(a), a=c("sex", "age")).'
        )
    context.repetitions.append(math.prod(map(len, lists)) * len(formula.span.text))
    if sum(context.repetitions) > MAX_LENGTH:
        raise context.error(f"Written out, the loops pass the limit of {MAX_LENGTH:,} characters.")
    calls: list[Call] = []
    for values in itertools.product(*lists):
        tree = _substituted(formula.expression, dict(zip(variables, values, strict=True)))
        calls += Builder().formula(tree, context.span).calls
        context.limit(len(calls))
    return context.bind(Formula(tuple(calls), formula.span))


@term("I(~edges + isolates)")
def as_they_are(context: Context, formula: Formula) -> list[Count]:
    """The terms as they are."""
    return context.bind(formula)


alias("I", "Passthrough")
