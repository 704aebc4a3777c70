"""R's expressions, from text to a tree in which every operator is a call, as in R itself.

The grammar finds only the brackets and the chains of operands and operators. `_Chain` then groups each chain
by R's table of precedence (precedence climbing).
"""

from collections import deque
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from tiewise.errors import FormulaError
from tiewise.formula.tree import MAX_WHOLE, Backticked, Call, Name, Span, Value

if TYPE_CHECKING:
    from lark import Lark, Token

# These limits lie far beyond real models. They turn a mistake that would exhaust the memory or Python's
# stack into a message.
MAX_LENGTH = 100_000
MAX_NESTING = 20
MAX_DEPTH = 100
"""Of operators and calls inside each other."""

_GRAMMAR = r"""
chain: _operand (OPERATOR _operand)*
_operand: (OPERATOR | FUNCTION)* atom
?atom: NAME -> word | NUMBER -> number | STRING -> text | atom INDEX -> indexed
    | "(" chain ")" -> bracketed | "{" chain "}" -> braced
    | NAME "(" (argument ("," argument)*)? ")" -> call
argument: (NAME "=")? chain
OPERATOR: /%[^%\s]*%|[=!<>]=|\|[|>]?|&&?|[-+*\/^:~!<>$]/
FUNCTION.2: /(function|\\)\s*\(\s*\w+\s*\)/
INDEX: /\[\[[^\]]*\]\]|\[[^\]]*\]/
NAME.1: /(?:[^\W\d]|\.(?!\d)|\{wave\})(?:[\w.]|\{wave\})*/ | /`[^`]+`/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?L?/
STRING: /"[^"]*"/ | /'[^']*'/ | /[“”][^“”]*[“”]/ | /[‘’][^‘’]*[‘’]/
%ignore /\s+/
%ignore /#[^\n]*/
"""

COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_BETWEEN = {"~": 1, "|": 2, "||": 2, "&": 3, "&&": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6}
_BETWEEN |= {"*": 7, "/": 7, "%": 8, "|>": 8, ":": 9, "^": 11, "$": 12}
"""How tightly an operator binds between two operands. "%" stands for `%in%` and all its like."""
_BEFORE = {"~": 1, "!": 4, "+": 10, "-": 10}
"""The same, before one operand."""
_CHAINED = ("+", "*", ":", "|", "&")
"""`a + b + c` is one call of three arguments, so that a long sum makes no deep tree."""


def is_operator(name: str) -> bool:
    return name in _BETWEEN or name in _BEFORE or name.startswith("%")


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, start="chain", parser="lalr", propagate_positions=True)


@lru_cache(maxsize=64)
def expression(text: str) -> Value:
    """The tree of `text` as it is typed. Brackets are calls of "(", and TRUE and its like are names."""
    from lark import UnexpectedInput

    if len(text) > MAX_LENGTH:
        raise FormulaError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    try:
        # A shorter text cannot nest too deeply, and the check takes as long as the parse.
        if sum(map(text.count, "({[$")) > MAX_NESTING:
            _check_nesting(text, list(_parser().lex(text)))
        tree: Value = _Builder(text).build(_parser().parse(text)).value
        return tree
    except UnexpectedInput as problem:
        token = getattr(problem, "token", None)
        if token is not None and token.type == "$END":
            raise Span(text, len(text), len(text)).error(
                "The formula stops early: a bracket or a term is missing."
            ) from None
        start = problem.pos_in_stream or 0
        raise _unexpected(Span(text, start, start + len(token or " "))) from None


def _unexpected(place: Span) -> FormulaError:
    advice = "Join terms with +, put names of attributes in quotes, and close each quote and bracket."
    if place.text == "=":
        advice = "Write == to compare."
    return place.error(f"{place.text!r} is not expected here. {advice}")


def _place(text: str, token: "Token") -> Span:
    return Span(text, token.start_pos or 0, token.end_pos or 0)


def _check_nesting(text: str, tokens: "list[Token]") -> None:
    depths = accumulate((token in ("(", "{")) - (token in (")", "}")) for token in tokens)
    indices = accumulate(token.type == "INDEX" for token in tokens)
    for token, depth, index in zip(tokens, depths, indices, strict=True):
        if depth > MAX_NESTING or index > MAX_DEPTH:
            raise _place(text, token).error(
                f"The formula nests more than {MAX_NESTING} deep, which is the limit."
            )


class _Part(NamedTuple):
    value: Value
    span: Span
    depth: int = 0


def _within_limit(place: Span, depth: int) -> int:
    if depth > MAX_DEPTH:
        raise place.error(f"The operators nest more than {MAX_DEPTH} deep, which is the limit.")
    return depth


def _called(name: str, place: Span, parts: list[_Part], named: dict[str, _Part] | None = None) -> _Part:
    keywords = {key: part.value for key, part in (named or {}).items()}
    depth = 1 + max((part.depth for part in (*parts, *(named or {}).values())), default=0)
    call = Call(name, place, tuple(part.value for part in parts), keywords)
    return _Part(call, place, _within_limit(place, depth))


class _Chain:
    """Operands and operators in a row."""

    def __init__(self, source: str, items: list[Any]) -> None:
        self.source, self.items = source, deque(items)

    def _joined(self, name: str, start: int, parts: list[_Part]) -> _Part:
        return _called(name, Span(self.source, start, parts[-1].span.end), parts)

    def _operand(self, depth: int) -> _Part:
        item = self.items.popleft()
        if isinstance(item, _Part):
            return item
        place = _place(self.source, item)
        if item.type == "FUNCTION":
            variable = _Part(Name(item.partition("(")[2].strip(") \t\r\n")), place)
            return self._joined("function", place.start, [variable, self.above(0, depth + 1)])
        if item not in _BEFORE:
            raise _unexpected(place)
        return self._joined(str(item), place.start, [self.above(_BEFORE[item], depth + 1)])

    def above(self, least: int, depth: int = 0) -> _Part:
        """The next operand, with all that is joined to it more tightly than `least`."""
        first = self.items[0]
        _within_limit(first.span if isinstance(first, _Part) else _place(self.source, first), depth)
        left = self._operand(depth)
        while self.items:
            sign = self.items[0]
            if (power := _BETWEEN.get("%" if sign.startswith("%") else sign)) is None:
                raise _unexpected(_place(self.source, sign))
            if power <= least:
                break
            parts = [left]
            while len(parts) == 1 or (sign in _CHAINED and self.items and self.items[0] == sign):
                self.items.popleft()
                # Powers alone group from the right.
                parts.append(self.above(power - (sign == "^"), depth + 1))
            if sign in COMPARISONS and self.items and self.items[0] in COMPARISONS:
                raise _place(self.source, self.items[0]).error(
                    f"{self.items[0].value!r} is not expected here. Join two comparisons with &."
                )
            left = self._joined(str(sign), left.span.start, parts)
        return left


class _Builder:
    """Turns each rule of the grammar, by the method of its name, into a node."""

    def __init__(self, source: str) -> None:
        self.source = source

    def build(self, tree: Any) -> Any:
        if isinstance(tree, str):
            return tree
        place = Span(self.source, tree.meta.start_pos, tree.meta.end_pos)
        return getattr(self, tree.data)(place, [self.build(child) for child in tree.children])

    def chain(self, place: Span, items: list[Any]) -> _Part:
        return _Chain(self.source, items).above(0)

    def word(self, place: Span, parts: "list[Token]") -> _Part:
        return _Part(Backticked(parts[0][1:-1]) if parts[0][0] == "`" else Name(parts[0]), place)

    def number(self, place: Span, parts: "list[Token]") -> _Part:
        value = float(parts[0].rstrip("L"))
        return _Part(int(value) if value.is_integer() and value < MAX_WHOLE else value, place)

    def text(self, place: Span, parts: "list[Token]") -> _Part:
        return _Part(str(parts[0][1:-1]), place)

    def indexed(self, place: Span, parts: list[Any]) -> _Part:
        return _called("[", place, [parts[0], _Part(str(parts[1]), place)])

    def bracketed(self, place: Span, parts: list[_Part]) -> _Part:
        return _called("(", place, parts)

    def braced(self, place: Span, parts: list[_Part]) -> _Part:
        return parts[0]._replace(span=place)

    def argument(self, place: Span, parts: list[Any]) -> tuple[str | None, _Part]:
        return (parts[0].strip("`") if len(parts) == 2 else None), parts[-1]

    def call(self, place: Span, parts: list[Any]) -> _Part:
        name, *given = parts
        named = {key: part for key, part in given if key}
        placed = [part for key, part in given if not key]
        if len(named) + len(placed) < len(given):
            raise place.error(f"{name} is given the same argument twice.")
        # The calls of operators have numbers of arguments that the grammar vouches for.
        if name[0] == "`" and (is_operator(name[1:-1]) or name[1:-1] in ("(", "[")):
            raise _unexpected(_place(self.source, name))
        if name.strip("`") == "function":
            raise place.error("A function has one argument and then its value, as in function(t) t^2.")
        return _called(name.strip("`"), place, placed, named)
