"""The formulas of format 1, restated. Some then had another meaning than R's, which they have now.

Each is rewritten to one that gives the same statistics in the same order, and a few statistics are renamed.
"""

import inspect
import operator
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from tiewise.api.families import Family
from tiewise.errors import TiewiseError
from tiewise.formula import Call, Formula, Span, Value, parse
from tiewise.formula.parser import Builder
from tiewise.formula.writer import written
from tiewise.model.estimate import Estimate
from tiewise.network import Network
from tiewise.terms import REGISTRY
from tiewise.terms.levels import sorts_alike, spelled
from tiewise.terms.library.triads import triad_names
from tiewise.terms.registry import newer_argument

FORMULA_OPTIONS = ("formula", "sender", "receiver", "actor", "density", "reciprocity")
_CHOICES = ("base", "keep", "levels", "levels2", "nodes")
_SEVERAL_TERMS = ("groupcov", "cycle", "bernoulli", "dyadic", "markov", "interaction")
"""With the operators, the calls that stand for more than one term."""
_ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_RENAMED = re.compile(r"sender|receiver|sociality|absdiffcat|nodemix|keep|levels|nodematch\([^)]*,|!=")
"""Found in every formula whose statistics can have other names now."""


class _ProductsBySize(Builder):
    def product(self, place: Span, factors: list[list[Call]]) -> list[Call]:
        """The factors, then their pairs, and so on."""
        sums = [Formula(tuple(factor), place) for factor in factors]
        sets = [chosen for size in range(1, len(sums) + 1) for chosen in combinations(sums, size)]
        return [call for chosen in sets for call in self.interaction(place, list(chosen))]


def restated(options: Mapping[str, Any], network: Network) -> dict[str, Any]:
    """The options, with each formula as it was typed unless it would now mean something else."""
    options = dict(options)
    for name in FORMULA_OPTIONS:
        if options.get(name):
            text = written(_formula(parse(options[name], _ProductsBySize), network))
            if text != written(parse(options[name])):
                options[name] = text
    return options


def renamed(family: Family, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Estimate:
    """The estimate under today's names, where those differ only in the marks that tell them from R's."""
    if not any(_RENAMED.search(options.get(name) or "") for name in FORMULA_OPTIONS):
        return estimate
    try:
        names = tuple(family.load(family.name, network, options, estimate).statistics(network).columns)
    except TiewiseError:
        return estimate  # loading meets the same error, and reports it
    if list(map(_stem, names)) != list(map(_stem, estimate.names[: len(names)])):
        return estimate
    return replace(estimate, names=names + estimate.names[len(names) :])


def _stem(name: str) -> str:
    name = re.sub(r"(sender|receiver|sociality)\.", r"\1", re.sub(r"S\(.*?\)~|\{.*?\}", "", name))
    return name.replace("absdiffcat.", "absdiff.").replace("nodemix.", "mix.")


def _formula(formula: Formula, network: Network) -> Formula:
    return replace(formula, calls=tuple(new for call in formula.calls for new in _calls(call, network)))


def _inside(value: Value, network: Network) -> Value:
    if isinstance(value, tuple):
        return tuple(_inside(item, network) for item in value)
    return _formula(value, network) if isinstance(value, Formula) else value


def _calls(call: Call, network: Network) -> list[Call]:
    call = replace(
        call,
        name="twopath" if call.name == "m2star" else call.name,
        arguments=tuple(_inside(value, network) for value in call.arguments),
        keywords={key: _inside(value, network) for key, value in call.keywords.items()},
    )
    if call.name == ":":
        return _products(call)
    if call.name not in REGISTRY or not REGISTRY[call.name].built_in:
        return [call]
    given = _by_name(call)
    changed = dict(given)
    if call.name == "cycle" and isinstance(given["k"], tuple) and list(given["k"]) != sorted(given["k"]):
        return [Call("cycle", call.span, (length,)) for length in given["k"]]
    if call.name == "S":
        return [_subgraph(call, given["formula"], given["attrs"], network)]
    if call.name == "offset":
        if "which" in changed:
            changed["value"] = changed.pop("which")
        term = Call(given["term"], call.span, bare=True) if isinstance(given["term"], str) else given["term"]
        if isinstance(term, Call) and (calls := _calls(term, network)) != [term]:
            changed["term"] = Formula(tuple(calls), call.span)
    if given.get("base") is not None or given.get("keep") is not None:
        changed.pop(newer_argument(call.name), None)
    if call.name == "nodemix" and given.get("base") == 0:
        del changed["base"]
        changed["levels2"] = True
    if call.name == "triadcensus" and "levels" in given:
        changed["levels"] = _triads(given["levels"], network.directed)
    changed |= {name: _choice(changed[name]) for name in _CHOICES if name in changed}
    return [call if changed == given else Call(call.name, call.span, (), changed)]


def _by_name(call: Call) -> dict[str, Any]:
    _, *names = inspect.signature(REGISTRY[call.name].build).parameters
    return dict(zip(names, call.arguments, strict=False)) | call.keywords


def _items(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _choice(levels: Value) -> Value:
    """A repeated level counted once, and I(TRUE) was TRUE."""
    if isinstance(levels, Call):
        (inside,) = levels.arguments
        logical = all(isinstance(item, bool) for item in _items(inside))
        return inside if logical else replace(levels, arguments=(_choice(inside),))
    if isinstance(levels, tuple) and not isinstance(levels[0], bool):
        return tuple(dict.fromkeys(levels))
    return levels


def _triads(levels: Value, directed: bool) -> Value:
    """A negative number dropped the type at that position from 1, and I() held names."""
    if isinstance(levels, Call) and not isinstance(_items(levels.arguments[0])[0], bool):
        return tuple(map(spelled, _items(levels.arguments[0])))
    if all(type(item) is int and item < 0 for item in _items(levels)):
        return tuple(name for k, name in enumerate(triad_names(directed), 1) if -k not in _items(levels))
    return None if levels is False else levels


def _products(call: Call) -> list[Call]:
    """The last factor's terms varied fastest."""
    factors = [factor.calls for factor in call.arguments if isinstance(factor, Formula)]

    def several(own: Call) -> bool:
        operates = own.name != ":" and "formula" in REGISTRY[own.name].signature
        return operates or own.name in _SEVERAL_TERMS

    if any(several(own) for calls in factors for own in calls if own.name in REGISTRY):
        return [Call("interaction", call.span, (call.arguments,))]
    return [
        replace(call, arguments=tuple(Formula((own,), call.span) for own in chosen))
        for chosen in product(*factors)
    ]


def _has_levels(value: Value) -> bool:
    if isinstance(value, Formula | tuple):
        return any(map(_has_levels, value.calls if isinstance(value, Formula) else value))
    name = value.name if isinstance(value, Call) else value
    if not isinstance(value, Call):
        return name in ("sender", "receiver", "sociality")
    plain = name == "triadcensus" or (name == "mutual" and not value.arguments and not value.keywords)
    own = name in REGISTRY and re.search(r"levels=(?!\")|nodes=|by=", REGISTRY[value.name].signature)
    return bool(own and not plain) or _has_levels((*value.arguments, *value.keywords.values()))


def _subgraph(call: Call, terms: Formula, attrs: Formula, network: Network) -> Call:
    """The terms saw the whole network's levels, TRUE was 1, and text was compared by code point."""
    (condition,) = attrs.calls
    column, wanted = condition.arguments
    conditions = [replace(condition, arguments=(column, int(wanted) if isinstance(wanted, bool) else wanted))]
    if isinstance(wanted, str) and condition.name in _ORDERS:
        values = network.attribute(str(column)).values.ravel()
        texts = sorted({spelled(value) for value in values if value is not None})
        if not sorts_alike(texts, wanted):
            left_out = [text for text in texts if not _ORDERS[condition.name](text, wanted)]
            conditions = [Call("!=", call.span, (column, text)) for text in left_out or [""]]
    keywords: dict[str, Value] = {"levels": "all"} if _has_levels(terms) else {}
    for own in conditions:
        call = Call("S", call.span, (terms, Formula((own,), call.span)), keywords)
        terms = Formula((call,), call.span)
    return call
