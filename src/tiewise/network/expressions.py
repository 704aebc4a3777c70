"""Expressions in R's syntax, such as `age < 15 & !is.na(sex)`, evaluated on arrays.

Only the operators and functions listed here exist, and nothing is run as Python. Precedence and missing
values follow R: NA spreads through arithmetic and comparisons, but `FALSE & NA` is FALSE,
`TRUE | NA` is TRUE, and `%in%` is never NA.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Floats
from tiewise.errors import DataError, listing, suggestion
from tiewise.network.names import as_text, reading_order

_LONGEST = 100_000
"""Characters of an expression, and numbers in a range. Far beyond real use; it bounds the memory."""
_GRAMMAR = r"""
?start: either
?either: both | either OR both -> logic
?both: negation | both AND negation -> logic
?negation: comparison | "!" negation -> negated
?comparison: sum | sum COMPARE sum
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: special | product TIMES special -> arithmetic
?special: range | special MODULO range -> arithmetic | special "%in%" range -> among
?range: signed | signed ":" signed
?signed: power | (PLUS | MINUS) signed
?power: atom | atom POWER signed -> arithmetic
?atom: NUMBER -> number | STRING -> text | NAME -> name | "(" either ")"
    | NAME "(" argument ("," argument)* ")" -> call
argument: (NAME "=")? either
OR: /\|\|?/
AND: /&&?/
COMPARE: /[=!<>]=|[<>]/
PLUS: "+"
MINUS: "-"
TIMES: /[*\/]/
MODULO: "%%" | "%/%"
POWER: "^"
NAME: /(?:[^\W\d]|\.(?!\d)|\{wave\})(?:[\w.]|\{wave\})*/ | /`[^`]+`/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?L?/
STRING: /"[^"]*"/ | /'[^']*'/ | /[“”][^“”]*[“”]/ | /[‘’][^‘’]*[‘’]/
%ignore /\s+/
"""
_CONSTANTS = {"TRUE": 1.0, "T": 1.0, "True": 1.0, "FALSE": 0.0, "F": 0.0, "False": 0.0, "NA": np.nan}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "floor": np.floor,
    "ceiling": np.ceil,
    "round": np.round,
    "as.numeric": np.asarray,
}
_SUMMARIES: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "sd": lambda numbers: np.std(numbers, ddof=1) if len(numbers) > 1 else np.nan,
}
_ARGUMENTS = {**dict.fromkeys([*_ELEMENTWISE, *_SUMMARIES, "is.na"], 1), "ifelse": 3, "pmin": 2, "pmax": 2}
"""The functions, with their numbers of arguments. `c` takes any."""


@dataclass(frozen=True, eq=False)
class Vector:
    """A value: of no dimension for a constant, of one for `c(...)`, and else waves (or 1) by actors."""

    kind: Literal["logical", "number", "text"]
    values: Array
    """Floats with NaN for NA, and 1 and 0 for TRUE and FALSE; or text objects with None."""
    name: str = ""
    """The attribute that it is, for messages."""

    @classmethod
    def of(cls, values: Array, name: str = "") -> "Vector":
        if values.dtype.kind == "f":
            return cls("number", values, name)
        if set(values.flat) <= {"TRUE", "FALSE", None}:
            return cls("logical", np.where(pd.isna(values), np.nan, values == "TRUE"), name)
        return cls("text", values, name)

    @property
    def blank(self) -> Bools:
        return np.asarray(pd.isna(self.values))

    @property
    def texts(self) -> Array:
        """As R coerces it where it meets text."""
        if self.kind == "text":
            return self.values
        shown = bool if self.kind == "logical" else float
        cells = [None if np.isnan(cell) else as_text(shown(cell)) for cell in self.values.flat]
        return np.array(cells, dtype=object).reshape(self.values.shape)


def evaluate(text: str, look_up: Callable[[str], Array]) -> Vector:
    """The value of an expression. `look_up` gives a name's values, as those of an Attribute, or raises."""
    from lark import UnexpectedInput

    if len(text) > _LONGEST:
        raise DataError(f"The expression has {len(text):,} characters; the limit is {_LONGEST:,}.")
    try:
        with np.errstate(all="ignore"):
            return _Evaluator(look_up).whole(_parser().parse(text))
    except UnexpectedInput as problem:
        token = getattr(problem, "token", None)
        if token is not None and token.type == "$END":
            raise DataError(f"{text!r} stops early: a value or a bracket is missing.") from None
        start = problem.pos_in_stream or 0
        raise DataError(
            f"In {text!r}, {str(token or text[start])!r} is not expected at position {start + 1}. Write it "
            "as in R: == to compare, & for and, | for or, ! for not, and text in quotes."
        ) from None
    except RecursionError:
        raise DataError("The expression nests too deeply. List many values with %in% c(...).") from None
    except DataError as problem:
        raise DataError(f"In {text!r}: {problem}") from None


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


def _numbers(vector: Vector) -> Floats:
    if vector.kind != "text":
        return vector.values
    try:
        return np.where(vector.blank, np.nan, vector.values).astype(float)
    except ValueError:
        raise DataError(
            f"{vector.name or 'a value'} is text ({_levels(vector)}), where a number or a condition is "
            "needed. Compare it with == or %in%."
        ) from None


def _levels(vector: Vector) -> str:
    return listing(map(repr, reading_order(set(vector.texts.flat) - {None})))


def _truth(vector: Vector) -> Floats:
    numbers = _numbers(vector)
    return np.where(np.isnan(numbers), np.nan, numbers != 0)


def _comparable(left: Vector, right: Vector) -> tuple[Array, Array]:
    """Both sides as numbers or both as text. A text that no actor has is more likely a slip than meant."""
    if "text" not in (left.kind, right.kind):
        return left.values, right.values
    for attribute, constant in ((left, right), (right, left)):
        if attribute.name and constant.values.ndim < 2:
            known = set(attribute.texts.flat) - {None}
            if unknown := sorted(set(constant.texts.flat) - known - {None}):
                raise DataError(
                    f"{attribute.name} is never {unknown[0]!r}.{suggestion(unknown[0], known)} "
                    f"Its values are {_levels(attribute) or 'all blank'}."
                )
    return left.texts, right.texts


@dataclass(frozen=True)
class _Evaluator:
    """Gives each rule of the grammar its value, by the method of its name."""

    look_up: Callable[[str], Array]

    def value(self, tree: Any) -> Vector:
        result: Vector = getattr(self, tree.data)(*tree.children)
        return result

    def whole(self, tree: Any) -> Vector:
        """An operand. R would recycle a list along the actors, which is never meant."""
        vector = self.value(tree)
        if vector.values.ndim == 1:
            raise DataError("a list of values can stand only after %in%, as in grade %in% c(7, 8).")
        return vector

    def number(self, token: str) -> Vector:
        return Vector("number", np.array(float(token.rstrip("L"))))

    def text(self, token: str) -> Vector:
        return Vector("text", np.array(as_text(token[1:-1]), dtype=object))

    def name(self, token: str) -> Vector:
        if token in _CONSTANTS:
            return Vector("logical", np.array(_CONSTANTS[token]))
        if token == "Inf":
            return Vector("number", np.array(np.inf))
        return Vector.of(self.look_up(name := token.strip("`")), name)

    def signed(self, sign: str, operand: Any) -> Vector:
        numbers = _numbers(self.value(operand))
        return Vector("number", np.asarray(-numbers if sign == "-" else numbers))

    def arithmetic(self, left: Any, sign: str, right: Any) -> Vector:
        sides = _numbers(self.whole(left)), _numbers(self.whole(right))
        return Vector("number", np.asarray(_ARITHMETIC[sign](*sides)))

    def range(self, *ends: Any) -> Vector:
        first, last = (_numbers(self.whole(end)) for end in ends)
        if first.ndim or last.ndim or not abs(last - first) < _LONGEST:
            raise DataError(f"a range joins two numbers less than {_LONGEST:,} apart, as in 7:9.")
        steps = np.arange(int(abs(last - first)) + 1)
        return Vector("number", first + np.sign(last - first) * steps)

    def comparison(self, first: Any, sign: str, second: Any) -> Vector:
        left, right = self.whole(first), self.whole(second)
        if any(side.values.ndim == 0 and side.blank for side in (left, right)):
            raise DataError("a comparison with NA is never true. Use is.na().")
        sides = _comparable(left, right) if sign in ("==", "!=") else (_numbers(left), _numbers(right))
        return Vector("logical", np.where(left.blank | right.blank, np.nan, _COMPARISONS[sign](*sides)))

    def among(self, first: Any, second: Any) -> Vector:
        left, right = _comparable(self.whole(first), self.value(second))
        found = pd.Series(left.ravel(), dtype=left.dtype).isin(right.ravel())
        return Vector("logical", found.to_numpy(float).reshape(left.shape))

    def negated(self, operand: Any) -> Vector:
        return Vector("logical", np.asarray(1 - _truth(self.whole(operand))))

    def logic(self, first: Any, sign: str, second: Any) -> Vector:
        left, right = _truth(self.whole(first)), _truth(self.whole(second))
        decisive = 1.0 if sign.startswith("|") else 0.0
        otherwise = np.where(np.isnan(left + right), np.nan, 1 - decisive)
        return Vector("logical", np.where((left == decisive) | (right == decisive), decisive, otherwise))

    def call(self, token: str, *arguments: Any) -> Vector:
        name = str(token)
        if name != "c" and name not in _ARGUMENTS:
            raise DataError(
                f"there is no function {name}().{suggestion(name, _ARGUMENTS)} "
                f"There are {listing(['c', *sorted(_ARGUMENTS)], 30)}."
            )
        placed = [each.children[0] for each in arguments if len(each.children) == 1]
        named = {str(each.children[0]): each.children[1] for each in arguments if len(each.children) == 2}
        if unknown := named.keys() - ({"na.rm"} if name in _SUMMARIES else set()):
            raise DataError(f"{name}() has no argument {min(unknown)}. To compare, write ==.")
        if name == "c":
            return _combined([self.value(each) for each in placed])
        if len(placed) != _ARGUMENTS[name]:
            raise DataError(f"{name}() takes {_ARGUMENTS[name]} here, not {len(placed)} arguments.")
        given = [self.whole(each) for each in placed]
        if name == "is.na":
            return Vector("logical", given[0].blank.astype(float))
        if name == "ifelse":
            return _chosen(*given)
        numbers = [_numbers(each) for each in given]
        if name in _SUMMARIES:
            remove = "na.rm" in named and bool(np.all(_truth(self.whole(named["na.rm"])) == 1))
            return _summary(name, numbers[0], remove)
        if name in ("pmin", "pmax"):
            return Vector("number", np.asarray(reduce(np.minimum if name == "pmin" else np.maximum, numbers)))
        return Vector("number", np.asarray(_ELEMENTWISE[name](numbers[0])))


def _combined(parts: list[Vector]) -> Vector:
    if any(part.values.ndim == 2 for part in parts):
        raise DataError("c() lists numbers or texts, not attributes. Put text in quotes.")
    if any(part.kind == "text" for part in parts):
        return Vector("text", np.concatenate([part.texts.ravel() for part in parts]))
    return Vector("number", np.concatenate([part.values.ravel() for part in parts]))


def _chosen(test: Vector, yes: Vector, no: Vector) -> Vector:
    truth = _truth(test)
    if "text" in (yes.kind, no.kind):
        texts = np.where(truth == 1, yes.texts, no.texts)
        return Vector("text", np.where(np.isnan(truth), np.array(None), texts))
    numbers = np.where(np.isnan(truth), np.nan, np.where(truth == 1, yes.values, no.values))
    return Vector(yes.kind if yes.kind == no.kind else "number", numbers)


def _summary(name: str, numbers: Floats, remove_blanks: bool) -> Vector:
    """Over all actors and waves."""
    known = numbers[~np.isnan(numbers)]
    if len(known) < numbers.size and not remove_blanks:
        raise DataError(f"{name}() meets blanks, so it would be NA. Write {name}(..., na.rm = TRUE).")
    return Vector("number", np.array(_SUMMARIES[name](known) if len(known) else np.nan, float))
