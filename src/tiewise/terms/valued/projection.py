"""One mode of a two-mode network as a network of counts: each pair's value is its number of shared partners.

These terms are binary ones, of the two-mode ties. They load the valued terms only when they are used.
"""

from dataclasses import fields

import numpy as np

from tiewise.errors import FormulaError
from tiewise.formula import Formula, Span
from tiewise.terms.context import Context
from tiewise.terms.count import Count
from tiewise.terms.library.two_mode.partners import partner_count
from tiewise.terms.library.two_mode.sides import SIDES, Side
from tiewise.terms.registry import term
from tiewise.terms.weights import Weighting


def _projected(context: Context, formula: Formula, side: Side) -> list[Count]:
    from tiewise.terms.valued.library import VALUED, ValuedContext
    from tiewise.terms.valued.references import Reference
    from tiewise.terms.valued.sums import function_of

    def refusal(span: Span) -> FormulaError:
        return span.error(
            "A projection takes only terms of the number of shared partners, such as sum, nonzero and "
            f"atleast(2). For attributes, use {side.prefix}nodematch or {side.prefix}twostar."
        )

    for call in formula.calls:
        if call.name not in VALUED or VALUED[call.name].build.__module__ != function_of.__module__:
            raise refusal(call.span)
    given = {field.name: getattr(context, field.name) for field in fields(Context)}
    counts: list[Count] = []
    for count in ValuedContext(**given, reference=Reference("Poisson", over_factorial=True)).bind(formula):
        if (values := function_of(count, context.possible_degrees)) is None:
            raise refusal(count.span or context.span)
        context.limit(len(counts) + 1, (len(counts) + 1) * len(values))
        label = f"Shared partners of pairs in {side.words}: {count.labels[0][0].lower()}{count.labels[0][1:]}"
        f = Weighting(
            [f"Proj{side.mode + 1}~{count.names[0]}"],
            [label],
            values[:, None],
            bool(np.diff(values).min() >= 0),
        )
        counts.append(partner_count(context, side, f))
    return counts


@term("Project(~sum + nonzero, 1)", suits="two-mode")
def project(context: Context, formula: Formula, mode: int) -> list[Count]:
    """Valued terms of the number of shared partners of each pair of `mode`, which is 1 or 2.

    It takes `sum`, `nonzero`, `atleast` and the other terms of the value alone.
    """
    if mode not in (1, 2):
        raise context.error("mode is 1 or 2.")
    return _projected(context, formula, SIDES[mode - 1])


@term("Proj1(~sum + nonzero)", suits="two-mode")
def first(context: Context, formula: Formula) -> list[Count]:
    """`Project` onto mode 1."""
    return _projected(context, formula, SIDES[0])


@term("Proj2(~sum + nonzero)", suits="two-mode")
def second(context: Context, formula: Formula) -> list[Count]:
    """`Project` onto mode 2."""
    return _projected(context, formula, SIDES[1])
