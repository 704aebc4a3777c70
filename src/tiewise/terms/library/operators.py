"""Operators: terms that count other terms on another layer, among some nodes, or wave by wave."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import listing
from tiewise.formula import Call, Formula, parse
from tiewise.terms.context import Context
from tiewise.terms.count import Count
from tiewise.terms.layers import Layer
from tiewise.terms.registry import term


def prefixed(counts: list[Count], name: str, words: str, scale: float | Floats = 1.0) -> list[Count]:
    return [
        replace(
            count,
            names=[f"{name}~{own}" for own in count.names],
            labels=[
                f"{words}: {label[0].lower()}{label[1:]}".replace("density: ", "") for label in count.labels
            ],
            scale=count.scale * scale,
            operator_scale=count.operator_scale * scale,
            factors=prefixed([*count.factors], name, words, scale),
            per_block=False,
        )
        for count in counts
    ]


def _register(name: str, words: str, combine: Callable[[Layer, Layer], Layer], sign: float, doc: str) -> None:
    def build(context: Context, formula: Formula) -> list[Count]:
        context.outside_operators(name)
        inside = replace(context, operator=(name, combine(context.base(), context.base(1))))
        counts = prefixed(inside.bind(formula), name, words, sign)
        if combine is not operator.xor:
            return counts
        # A new tie can undo a change, so an empty wave is no longer the lowest that a count can be.
        return [
            replace(count, increasing=False, non_negative=count.increasing or count.non_negative)
            for count in counts
        ]

    build.__doc__ = doc
    term(f"{name}(~edges + gwesp(0.5))", temporal=True, instead="the terms alone")(build)


_register("Form", "Formation", operator.or_, 1, "Terms counted on the ties present at either wave.")
_register("Persist", "Persistence", operator.and_, 1, "Terms counted on the ties present at both waves.")
_register("Diss", "Dissolution", operator.and_, -1, "`Persist` with the sign reversed.")
_register("Cross", "Modelled wave", lambda now, _: now, 1, "Terms counted on the modelled wave, as if bare.")
_register(
    "Change", "Change", operator.xor, 1, "Terms counted on the pairs whose tie differs between the waves."
)


@term('Relation(~edges + mutual, "like")')
def relation(context: Context, formula: Formula, name: str) -> list[Count]:
    """Terms counted on one of several relations that are modelled together."""
    context.outside_operators("Relation")
    if name not in context.relations:
        raise context.error(f"{name!r} is not among the selected relations, {listing(context.relations)}.")
    return prefixed(replace(context, relation=name).bind(formula), name, name)


def _each(context: Context, formula: Formula, kind: str, of_block: Ints, names: list[str]) -> list[Count]:
    counts: list[Count] = []
    numbers, own = np.unique(of_block), context.bind(formula)
    context.limit(len(numbers) * sum(len(count.names) for count in own))
    for number in numbers:
        # Each estimated decay takes a value of its own. Other terms share their tables.
        if counts and any(count.decay is not None for count in own):
            own = context.bind(formula)
        name = names[number]
        counts += prefixed(own, f"{kind}{name}", f"{kind.title()} {name}", 1.0 * (of_block == number))
    return counts


@term("ByWave(~edges)")
def by_wave(context: Context, formula: Formula) -> list[Count]:
    """Terms with a coefficient of their own for each modelled wave, named as `wave2~edges`."""
    frame = context.frame
    return _each(
        context, formula, "wave", frame.wave[frame.block_first], list(map(str, frame.network.wave_names))
    )


@term("ByGroup(~edges)")
def by_group(context: Context, formula: Formula) -> list[Count]:
    """Terms with a coefficient of their own for each group, named as `group7~edges`."""
    frame, network = context.frame, context.frame.network
    return _each(
        context,
        formula,
        "group",
        network.group[frame.actor[frame.block_first]],
        [*network.group_names] or [""],
    )


@term("offset(edges, value=-3)")
def offset(context: Context, term: object, which: object = True, *, value: object = None) -> list[Count]:
    """A term whose coefficients are given, by `value` or the fit's `offset_coef`. -Inf forbids its ties.

    R's `which`, which fixes only some of a term's statistics, can only be TRUE.
    """
    if which is not True:
        raise context.error(
            "In R this second argument chooses which statistics to fix. To give the coefficient, name it: "
            "offset(edges, value=-3). To fix some statistics, split the term: "
            'offset(nodematch("a", diff=TRUE, levels=1)) + nodematch("a", diff=TRUE, levels=-1).'
        )
    if isinstance(term, str):
        term = Call(str(term), context.span, bare=True)
    if isinstance(term, Call) and term.name in ("+", ":", "*"):
        term = parse(term.span.text)
    if not isinstance(term, Call | Formula):
        raise context.error("offset takes a term, as in offset(edges, value=-3).")
    counts = context.bind(term if isinstance(term, Formula) else Formula((term,), context.span))
    width = sum(len(count.names) for count in counts)
    values: list[Any] = list(value) if isinstance(value, tuple) else [value] * width
    if len(values) != width or not all(each is None or type(each) in (int, float) for each in values):
        raise context.error(f"value must be one number, or {width} in c().")
    if any(count.decay is not None for count in counts):
        raise context.error("A term with an estimated decay cannot be an offset. Fix its decay.")
    return [
        replace(
            count,
            names=[f"offset({name})" for name in count.names],
            labels=[f"{label} (given)" for label in count.labels],
            offset=[values.pop(0) for _ in count.names],
            per_block=False,
        )
        for count in counts
    ]


@term("Offset(~edges, -3)")
def given(context: Context, formula: Formula, coef: object = 0) -> list[Count]:
    """R's operator for `offset(term, value=coef)`, whose names it gives."""
    return offset(context, formula, value=coef)
