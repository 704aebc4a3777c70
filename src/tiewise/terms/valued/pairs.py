"""What is known of a pair, times its value: binary terms of attributes and covariates, and earlier values."""

import re
from dataclasses import replace
from functools import partial, reduce
from typing import Literal, get_args

import numpy as np

from tiewise.formula import Call, Formula
from tiewise.formula.parser import MAX_FACTORS
from tiewise.network import Couples
from tiewise.terms.count import Count, Dependence
from tiewise.terms.library.covariates import couple_count
from tiewise.terms.library.interactions import product
from tiewise.terms.valued.context import PAIR_TERM, ValuedContext, valued_term
from tiewise.terms.valued.sums import FORMS, Form, as_weighted, weighted

_FORM_WORDS = {"sum": "", "nonzero": " (on having any tie)"}
_STEM = re.compile(r"(b[12])?[A-Za-z]*")
"""The part of a binary statistic's name after which R puts the form."""


def describes_pair(context: ValuedContext, count: Count) -> bool:
    """Whether a binary count adds, for each tie, a number that no tie of any wave decides."""
    simple = count.dependence is Dependence.NONE and not (count.given_nearby or count.empty or count.offset)
    own = count.nodes is None and set(count.layers) == {context.base()}
    return simple and own and all(describes_pair(context, part) for part in count.parts)


def _with_form(name: str, form: str) -> str:
    stem = _STEM.match(name)
    assert stem is not None
    return name if stem[0] == "mix" else f"{stem[0]}.{form}{name[stem.end() :]}"


@valued_term(PAIR_TERM)
def pair_term(context: ValuedContext, call: Call) -> list[Count]:
    """A binary term of attributes or covariates: on the values, or with `form="nonzero"` on having any."""
    keywords = dict(call.keywords)
    if (form := keywords.pop("form", "sum")) not in get_args(Form):
        raise context.error('form must be "sum" or "nonzero".')
    counts = context.within().bind(Formula((replace(call, keywords=keywords),), call.span))
    if not all(describes_pair(context, count) for count in counts):
        raise context.error(
            f"{call.name} is a term of ties that are present or absent. Say which values count as a tie for "
            f'it: B(~{call.span.text}, "nonzero") or B(~{call.span.text}, ~atleast(2)).'
        )
    function, words = FORMS[str(form)], _FORM_WORDS[str(form)]
    return [
        weighted(context, count, function, [_with_form(name, str(form)) for name in count.names], words)
        for count in counts
    ]


def _earlier(context: ValuedContext, name: str, label: str, form: Form, lag: int, reverse: bool) -> Count:
    if lag < 1:
        raise context.error("lag must be 1 or more.")
    frame, now, before = context.frame, context.base(), context.base(lag)
    keys, values = [], []
    for wave in frame.waves:
        table = frame.network.tie_table.at(wave - lag)
        table = table[frame.holds(wave, table.couples)]
        couples = frame.to_nodes(wave, table.couples)
        keys.append((couples.reversed() if reverse else couples).keys)
        values.append(table.value)
    if form == "nonzero":
        name = f"{name}.nonzero"
    if lag > 1:
        name, label = f"{name}.lag{lag}", f"{label} (lag {lag})"
    couples = Couples.from_keys(np.concatenate(keys))
    pair = couple_count(context, name, label, couples, np.concatenate(values))
    # The further layer tells the fit which wave is read, and whether a tie's own past is.
    pair = replace(pair, layers=[now, before if reverse else now & before], likely=None)
    return weighted(context, pair, FORMS[form], [name], _FORM_WORDS[form])


@valued_term("memory", temporal=True, instead="the other terms alone")
def memory(
    context: ValuedContext,
    type: Literal["autoregression"] = "autoregression",
    *,
    form: Form = "sum",
    lag: int = 1,
) -> Count:
    """The sum of each value times the pair's value at the wave before."""
    return _earlier(context, "memory", "Value at the wave before", form, lag, reverse=False)


@valued_term("delrecip", suits="directed", temporal=True, instead="memory")
def delrecip(context: ValuedContext, *, form: Form = "sum", lag: int = 1) -> Count:
    """The sum of each value times that of the reverse tie at the wave before."""
    return _earlier(context, "delrecip", "Reverse value at the wave before", form, lag, reverse=True)


def _times(context: ValuedContext, first: Count, second: Count) -> Count:
    if first.per_block or second.per_block:
        return product(context, first, second)
    linear, factors = FORMS["sum"], [as_weighted(first), as_weighted(second)]
    if None in factors or linear not in [factor[1] for factor in factors if factor]:
        raise context.error(
            'A product of values takes terms of pairs, such as memory or nodematch("a"), and one term such '
            "as nonzero or atleast(2). Any term can interact with timecov() or groupcov()."
        )
    pairs = [factor[0] for factor in factors if factor and factor[0]]
    function = next((factor[1] for factor in factors if factor and factor[1] != linear), linear)
    if not pairs:
        raise context.error("This product has no attribute or covariate. Use one of its terms alone.")
    names = [f"{a}:{b}" for b in second.names for a in first.names]
    labels = [f"{a} × {b[0].lower()}{b[1:]}" for b in second.labels for a in first.labels]
    pair = reduce(partial(product, context.within()), pairs)
    return replace(
        weighted(context, pair, function, names, ""),
        labels=labels,
        scale=first.scale * second.scale,
        operator_scale=first.operator_scale * second.operator_scale,
        per_block=False,
    )


@valued_term('interaction(c(~memory, ~nodematch("a")))')
def interaction(context: ValuedContext, factors: tuple[Formula, ...]) -> list[Count]:
    """Usually written `a:b`: the value times what both terms say of the pair."""
    if len(factors) > MAX_FACTORS:
        raise context.error(f"A product may have {MAX_FACTORS} factors at most.")
    counts = context.bind(factors[0])
    for factor in factors[1:]:
        seconds = context.bind(factor)
        context.limit(len(counts) * len(seconds))
        counts = [_times(context, first, second) for second in seconds for first in counts]
    return counts
