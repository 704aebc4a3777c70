"""An expression as a sum of terms, with the constants in their arguments worked out."""

import contextlib
import math
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from tiewise.errors import FormulaError
from tiewise.formula.syntax import expression
from tiewise.formula.tree import MAX_WHOLE, Call, Formula, Name, Span, Value, is_call
from tiewise.formula.writer import deparsed

MAX_RANGE = 10_000
MAX_FACTORS = 6
"""Of one product. `a*b*...` doubles its terms with each factor."""
MAX_PARTS = 100_000
_NEAR = 1000
"""A word's place is sought within so many characters of what precedes it, so that no search is long."""

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "True", "T"], True),
    **dict.fromkeys(["FALSE", "False", "F"], False),
    **dict.fromkeys(["NULL", "None"]),
    "Inf": math.inf,
}
_OF_ONE: dict[str, Callable[..., Any]] = {"-": operator.neg, "+": operator.pos, "log": math.log}
_OF_ONE |= {"exp": math.exp, "sqrt": math.sqrt}
_OF_TWO: dict[str, Callable[..., Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_OF_TWO |= {"/": operator.truediv, "^": math.pow}


def parse(text: str, builder: "type[Builder] | None" = None) -> Formula:
    """The terms of `text`. A left-hand side, as in `waves[[1]] ~ edges`, is passed over."""
    if not isinstance(text, str) or not text.strip():
        raise FormulaError(f"A formula is text such as 'edges + mutual', not {text!r}.")
    tree, place = expression(text), Span(text, 0, len(text))
    if is_call(tree, "~"):
        tree = tree.arguments[-1]
    if _parts(tree) > MAX_PARTS:
        raise FormulaError(
            f"With its products written out, the formula passes the limit of {MAX_PARTS:,} parts."
        )
    return (builder or Builder)().formula(tree, place)


def _parts(tree: Value) -> int:
    """The words of a formula once `a*b` is `a + b + a:b`, which doubles them with every factor."""
    if not isinstance(tree, Call):
        return 1
    copies = 1 << min(len(tree.arguments) - 1, MAX_FACTORS) if tree.name == "*" else 1
    return copies * max(sum(map(_parts, (*tree.arguments, *tree.keywords.values()))), 1)


class Builder:
    """Reads the tree of an expression as terms and as their arguments."""

    def __init__(self) -> None:
        self.numbers = 0

    def formula(self, tree: Value, around: Span, left: Value = None) -> Formula:
        calls = self.terms(tree, around)
        place = tree.span if isinstance(tree, Call) else calls[0].span
        return Formula(tuple(calls), place, tree, left)

    def terms(self, tree: Value, around: Span) -> list[Call]:
        """A name or a number has no place of its own, so it is sought in `around`."""
        if not isinstance(tree, Call):
            name = tree if isinstance(tree, str) else deparsed(tree)
            return [Call(str(name), _found(str(name), around), bare=True)]
        if tree.name not in ("(", "+", "*", ":"):
            return [self.call(tree)]
        parts, rest = [], tree.span
        for argument in tree.arguments:
            parts.append(self.formula(argument, rest))
            rest = replace(rest, start=parts[-1].span.end)
        if tree.name == "*":
            return self.product(tree.span, [[*part.calls] for part in parts])
        if tree.name == ":":
            return self.interaction(tree.span, parts)
        return [call for part in parts for call in part.calls]

    def product(self, place: Span, factors: list[list[Call]]) -> list[Call]:
        """`a*b` is `a + b + a:b`, and `a*b*c` is `(a*b)*c`, as in R."""
        if len(factors) > MAX_FACTORS:
            raise place.error(f"A product may have {MAX_FACTORS} factors at most.")
        calls = factors[0]
        for factor in factors[1:]:
            sums = Formula(tuple(calls), place), Formula(tuple(factor), place)
            calls = [*calls, *factor, Call(":", place, sums)]
        return calls

    def interaction(self, place: Span, sums: list[Formula]) -> list[Call]:
        return list(sums[0].calls) if len(sums) == 1 else [Call(":", place, tuple(sums))]

    def call(self, tree: Call) -> Call:
        keywords = {key: self.value(item) for key, item in tree.keywords.items()}
        return Call(tree.name, tree.span, tuple(map(self.value, tree.arguments)), keywords)

    def value(self, tree: Value) -> Value:
        """An argument. Lists of constants become tuples, and arithmetic on numbers its result."""
        if not isinstance(tree, Call):
            return _CONSTANTS.get(tree, tree) if type(tree) is Name else tree
        if tree.name == "(":
            return self.value(tree.arguments[0])
        if tree.name == "~":
            left = tree.arguments[0] if len(tree.arguments) > 1 else None
            return self.formula(tree.arguments[-1], tree.span, left)
        if tree.name == "function":
            # `function(x) x^2` as a call with the text "t^2", for a term to recognise.
            variable, body = tree.arguments
            return Call("function", tree.span, (re.sub(rf"\b{variable}\b", "t", deparsed(body)),))
        call = self.call(tree)
        if call.keywords or not call.arguments:
            return () if call.name == "c" and not call.keywords else call
        first, last = call.arguments[0], call.arguments[-1]
        if call.name in ("%>%", "|>") and isinstance(last, Call):
            return replace(last, arguments=(first, *last.arguments))
        if call.name in ("%v%", "%n%", "%e%") and isinstance(last, str):
            return last
        if call.name == "list":
            return call.arguments
        if call.name == "c":
            return tuple(item for part in call.arguments for item in _listed(part))
        if call.name == ":" and len(call.arguments) == 2 and _is_number(first) and _is_number(last):
            return self._range(tree.span, first, last)
        return _worked_out(call)

    def _range(self, place: Span, first: Any, last: Any) -> Value:
        if not (isinstance(first, int) and isinstance(last, int)) or abs(last - first) >= MAX_RANGE:
            raise place.error(f"A range joins two whole numbers less than {MAX_RANGE:,} apart, as in 0:3.")
        self.numbers += abs(last - first)
        if self.numbers > MAX_PARTS:
            raise place.error(f"The formula's ranges pass the limit of {MAX_PARTS:,} numbers in all.")
        step = 1 if last >= first else -1
        return tuple(range(first, last + step, step))


def _found(word: str, around: Span) -> Span:
    """The first place of a word, outside comments."""
    pattern = re.compile(rf"#[^\n]*|(?<![\w.])({re.escape(word)})(?![\w.])")
    end = min(around.end, around.start + _NEAR)
    places = (match.span() for match in pattern.finditer(around.source, around.start, end) if match[1])
    return Span(around.source, *next(places, (around.start, around.start)))


def _listed(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def _is_number(value: Value) -> bool:
    return isinstance(value, int | float)


def _worked_out(call: Call) -> Value:
    """`log(2)`, `1/3` or `-(1:2)`. Any other call stays as it is, for its term to read or refuse."""
    given = call.arguments
    with contextlib.suppress(ArithmeticError, ValueError):
        if len(given) == 1 and call.name in _OF_ONE and all(map(_is_number, _listed(given[0]))):
            results = tuple(map(_OF_ONE[call.name], _listed(given[0])))
            return results if isinstance(given[0], tuple) else results[0]
        if len(given) > 1 and call.name in _OF_TWO and all(map(_is_number, given)):
            numbers: Any = given
            result: float = reduce(_OF_TWO[call.name], map(float, numbers))
            if not math.isnan(result):
                return int(result) if result.is_integer() and abs(result) < MAX_WHOLE else result
    return call
