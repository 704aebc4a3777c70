"""Binary terms, counted on the ties whose values pass a test."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.formula import Call, Formula
from tiewise.terms.count import Count
from tiewise.terms.levels import spelled
from tiewise.terms.library.operators import prefixed
from tiewise.terms.valued.context import ValuedContext, valued_term
from tiewise.terms.valued.pairs import describes_pair
from tiewise.terms.valued.sums import FORMS, range_of, weighted


def _between(context: ValuedContext, formula: Formula, low: float, high: float) -> list[Count]:
    """Every value but 0 needs no cut of its own."""
    least, most = context.reference.least, context.reference.most
    everything = low <= (least or 1) and high >= (np.inf if most is None else most)
    return context.within(None if everything else (low, high)).bind(formula)


@valued_term('B(~gwesp(0.5), "nonzero")')
def binary(
    context: ValuedContext, formula: Formula, form: Literal["sum", "nonzero"] | Formula
) -> list[Count]:
    """Binary terms on the ties that pass a test: "nonzero", or a term such as `~atleast(3)`.

    `~atleast(2:4)` gives the terms once for each threshold. Earlier waves are cut at the same values.
    """
    if form == "nonzero":
        return prefixed(context.within().bind(formula), "B(nonzero)", "Ties of any value")
    if isinstance(form, str):
        counts = context.within().bind(formula)
        if not all(describes_pair(context, count) for count in counts):
            raise context.error('With "sum", B takes only terms of attributes and covariates. Use "nonzero".')
        counts = [weighted(context, count, FORMS["sum"], [*count.names], "") for count in counts]
        return prefixed(counts, "B(sum)", "Sum of the values")
    tests, counts = context.bind(form), []
    for test in tests:
        if len(form.calls) > 1 or (between := range_of(test)) is None:
            raise context.error("B needs one test of a value, as in ~atleast(3), ~equalto(2) or ~nonzero.")
        if test.empty:
            raise context.error(
                "This test is passed by 0, so it would count the pairs that have no tie. Test the opposite, "
                "as with atleast(2) for atmost(1)."
            )
        words = (
            test.labels[0]
            .replace("Value is", "Ties of")
            .replace("Any tie: value is not 0", "Ties of any value")
        )
        name = _as_written(form.calls[0], test, several=len(tests) > 1)
        counts += prefixed(_between(context, formula, *between), f"B({name})", words)
        context.limit(sum(len(count.names) for count in counts))
    return counts


def _as_written(call: Call, test: Count, several: bool) -> str:
    """With no spaces, as in R. One of several thresholds is named as if it stood alone."""
    if not several:
        return re.sub(r"\s+", "", call.span.text)
    number, _, tolerance = test.names[0].removeprefix(f"{call.name}.").partition(".pm.")
    return f"{call.name}({number}{'' if tolerance in ('', '0') else f',tolerance={tolerance}'})"


def _register(name: str) -> None:
    def build(context: ValuedContext, threshold: float = 0) -> list[Count]:
        if threshold < 0:
            raise context.error("threshold must be 0 or more.")
        formula = Formula((Call(name, context.span, bare=True),), context.span)
        return [
            replace(
                count, labels=[f"{label}, among ties over {spelled(threshold)}" for label in count.labels]
            )
            for count in _between(context, formula, np.floor(threshold) + 1, np.inf)
        ]

    build.__doc__ = f"The binary `{name}`, on the ties whose value is over the threshold."
    valued_term(name)(build)


_register("transitiveties")
_register("cyclicalties")
