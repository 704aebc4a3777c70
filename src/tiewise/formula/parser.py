"""R's formula syntax, as far as network models use it."""

import math
import re
from functools import cache
from itertools import accumulate
from typing import Any

from lark import Lark, Token, UnexpectedInput

from tiewise.errors import FormulaError
from tiewise.formula.tree import MAX_WHOLE, Call, Formula, Name, Span, Value

# These limits lie far beyond real models. They turn a mistake that would exhaust the memory or Python's
# stack into a message.
MAX_LENGTH = 100_000
MAX_NESTING = 20
MAX_RANGE = 10_000
MAX_FACTORS = 6
"""Of one product. `a*b*...` doubles its terms with each factor."""
MAX_PARTS = 100_000

_GRAMMAR = r"""
start: (_RESPONSE? "~")? sum
_RESPONSE.2: /\A\s*[\w.$]+(\[[^~"']*\]|\([^~]*\))?(?=\s*~)/
sum: product ("+" product)*
product: interaction ("*" interaction)*
interaction: term (":" term)*
?term: call | bare | comparison | "(" sum ")"
comparison: NAME COMPARE atom
COMPARE: /[=!<>]=|[<>]/
bare: NAME | STRING
call: NAME "(" (argument ("," argument)*)? ")"
argument: (NAME "=")? value
?value: atom | "~" sum | atom ":" atom -> range
?atom: call | NAME -> word | NUMBER -> number | STRING -> text | "-" atom -> negative | "(" value ")"
    | FUNCTION -> function
FUNCTION.2: /function\s*\(\s*\w+\s*\)([^(),]|\([^()]*\))+/
NAME: /(?:[^\W\d]|\.(?!\d))[\w.]*/ | /`[^`]+`/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?L?/
STRING: /"[^"]*"/ | /'[^']*'/ | /[“”][^“”]*[“”]/ | /[‘’][^‘’]*[‘’]/
%ignore /\s+/
%ignore /#[^\n]*/
"""

_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["TRUE", "True", "T"], True),
    **dict.fromkeys(["FALSE", "False", "F"], False),
    **dict.fromkeys(["NULL", "None"]),
    "Inf": math.inf,
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def parse(text: str, builder: "type[Builder] | None" = None) -> Formula:
    """The terms of `text`. A left-hand side, as in `waves[[1]] ~ edges`, is passed over."""
    if not isinstance(text, str) or not text.strip():
        raise FormulaError(f"A formula is text such as 'edges + mutual', not {text!r}.")
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    try:
        tokens = list(_parser().lex(text))
        _check_nesting(text, tokens)
        tree = _parser().parse(text)
    except UnexpectedInput as problem:
        raise _syntax_error(text, problem) from None
    if _parts(tree) > MAX_PARTS:
        raise FormulaError(
            f"With its products written out, the formula passes the limit of {MAX_PARTS:,} parts."
        )
    formula: Formula = (builder or Builder)(text).build(tree)
    return formula


def _parts(tree: Any) -> int:
    """The words of a formula once `a*b` is `a + b + a:b`, which doubles them with every factor."""
    if isinstance(tree, Token):
        return 1
    copies = 1 << min(len(tree.children) - 1, MAX_FACTORS) if tree.data == "product" else 1
    return copies * sum(map(_parts, tree.children))


def _check_nesting(text: str, tokens: list[Token]) -> None:
    depths = accumulate((token == "(") - (token == ")") for token in tokens)
    signs = 0
    for token, depth in zip(tokens, depths, strict=True):
        signs = signs + 1 if token == "-" else 0
        place = Span(text, token.start_pos or 0, token.end_pos or 0)
        if signs > 1:
            raise place.error("A number takes one minus sign at most.")
        if depth > MAX_NESTING:
            raise place.error(f"The formula nests more than {MAX_NESTING} deep, which is the limit.")


def _syntax_error(text: str, problem: UnexpectedInput) -> FormulaError:
    token = getattr(problem, "token", None)
    if token is not None and token.type == "$END":
        return Span(text, len(text), len(text)).error(
            "The formula stops early: a bracket or a term is missing."
        )
    start = problem.pos_in_stream or 0
    place = Span(text, start, start + len(token or " "))
    advice = "Join terms with +, put names of attributes in quotes, and close each quote and bracket."
    if place.text and place.text[0] in "/^$[%&|!":
        advice = (
            "A formula evaluates nothing. Compute this beforehand as an attribute or covariate, and name it."
        )
    return place.error(f"{place.text!r} is not expected here. {advice}")


class Builder:
    """Turns each rule of the grammar, by the method of its name, into a node."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.numbers = 0

    def build(self, tree: Any) -> Any:
        if isinstance(tree, Token):
            return tree
        place = Span(self.source, tree.meta.start_pos, tree.meta.end_pos)
        return getattr(self, tree.data)(place, [self.build(child) for child in tree.children])

    def start(self, place: Span, parts: list[Any]) -> Any:
        return parts[-1]

    def sum(self, place: Span, products: list[list[Call]]) -> Formula:
        return Formula(tuple(call for product in products for call in product), place)

    def product(self, place: Span, factors: list[list[Call]]) -> list[Call]:
        """`a*b` is `a + b + a:b`, and `a*b*c` is `(a*b)*c`, as in R."""
        if len(factors) > MAX_FACTORS:
            raise place.error(f"A product may have {MAX_FACTORS} factors at most.")
        calls = factors[0]
        for factor in factors[1:]:
            sums = Formula(tuple(calls), place), Formula(tuple(factor), place)
            calls = [*calls, *factor, Call(":", place, sums)]
        return calls

    def interaction(self, place: Span, terms: list[Call | Formula]) -> list[Call]:
        sums = [term if isinstance(term, Formula) else Formula((term,), term.span) for term in terms]
        return list(sums[0].calls) if len(sums) == 1 else [Call(":", place, tuple(sums))]

    def bare(self, place: Span, parts: list[Token]) -> Call:
        return Call(parts[0][1:-1] if parts[0].type == "STRING" else parts[0].strip("`"), place, bare=True)

    def comparison(self, place: Span, parts: list[Any]) -> Call:
        return Call(str(parts[1]), place, (Name(parts[0].strip("`")), parts[2]))

    def call(self, place: Span, parts: list[Any]) -> Call:
        name, *given = parts
        keywords = {key: value for key, value in given if key}
        arguments = tuple(value for key, value in given if not key)
        if len(keywords) + len(arguments) < len(given):
            raise place.error(f"{name} is given the same argument twice.")
        return Call(name.strip("`"), place, arguments, keywords)

    def argument(self, place: Span, parts: list[Any]) -> tuple[str | None, Value]:
        return (str(parts[0]) if len(parts) == 2 else None), _plain(parts[-1])

    def word(self, place: Span, parts: list[Token]) -> Value:
        return _CONSTANTS.get(parts[0], Name(parts[0].strip("`")))

    def function(self, place: Span, parts: list[Token]) -> Call:
        """`function(x) x^2` as a call with the text "t^2", for a term to recognise."""
        head, _, body = "".join(parts[0].split()).partition(")")
        body = re.sub(rf"\b{head.partition('(')[2]}\b", "t", body.strip("{}"))
        return Call("function", place, (body,))

    def number(self, place: Span, parts: list[Token]) -> float:
        value = float(parts[0].rstrip("L"))
        return int(value) if value.is_integer() and value < MAX_WHOLE else value

    def text(self, place: Span, parts: list[Token]) -> str:
        return str(parts[0][1:-1])

    def negative(self, place: Span, parts: list[Any]) -> Value:
        value = _plain(parts[0])
        numbers: Any = value if isinstance(value, tuple) else (value,)
        if not all(isinstance(number, int | float) for number in numbers):
            raise place.error("A minus sign needs a number after it, such as a level's position.")
        return tuple(-number for number in numbers) if isinstance(value, tuple) else -numbers[0]

    def range(self, place: Span, ends: list[Any]) -> Value:
        first, last = ends
        if not (isinstance(first, int) and isinstance(last, int)) or abs(last - first) >= MAX_RANGE:
            raise place.error(f"A range joins two whole numbers less than {MAX_RANGE:,} apart, as in 0:3.")
        self.numbers += abs(last - first)
        if self.numbers > MAX_PARTS:
            raise place.error(f"The formula's ranges pass the limit of {MAX_PARTS:,} numbers in all.")
        step = 1 if last >= first else -1
        return tuple(range(first, last + step, step))


def _plain(value: Value) -> Value:
    """R's `c(...)` as a flat tuple, and `log(number)` as its value, which people use for decays."""
    if isinstance(value, Call) and value.name == "c" and not value.keywords:
        return tuple(
            item for part in value.arguments for item in (part if isinstance(part, tuple) else [part])
        )
    if isinstance(value, Call) and value.name == "log" and len(value.arguments) == 1:
        number = value.arguments[0]
        if isinstance(number, int | float) and number > 0:
            return math.log(number)
    return value
