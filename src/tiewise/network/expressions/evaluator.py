"""The value of an expression's tree.

Missing values follow R: NA spreads through arithmetic and comparisons, but `FALSE & NA` is FALSE,
`TRUE | NA` is TRUE, and `%in%` is never NA.
"""

import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.formula.syntax import expression
from tiewise.formula.tree import Call, Name, Value, is_call, python_name
from tiewise.network.expressions.functions import OF_COLUMNS, OF_VALUES, TAKE_LISTS, polynomial, sequence
from tiewise.network.expressions.vectors import Vector, logical, number, text
from tiewise.network.names import as_text

_CONSTANTS = {name: logical(1) for name in ("TRUE", "T", "True")}
_CONSTANTS |= {name: logical(0) for name in ("FALSE", "F", "False")}
_CONSTANTS |= {"NA": logical(np.nan), "Inf": number(np.inf)}
_ARITHMETIC: dict[str, Callable[..., Any]] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_ARITHMETIC |= {"^": np.power, "%%": np.mod, "%/%": np.floor_divide}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge}


def evaluate(source: str, look_up: Callable[[str], Array]) -> Vector:
    """The value of an expression. `look_up` gives a name's values, as those of an Attribute, or raises."""
    try:
        tree = expression(source)
    except FormulaError as problem:
        raise DataError(
            f"{problem}\nWrite it as in R: == to compare, & for and, | for or, ! for not, and text in quotes."
        ) from None
    try:
        return Evaluator(lambda name: Vector.of(look_up(name), name)).whole(tree)
    except DataError as problem:
        raise DataError(f"In {source!r}: {problem}") from None


def _itself(tree: Value, column: Vector) -> Vector:
    return replace(column, values=column.values.ravel())


@dataclass(frozen=True)
class Evaluator:
    look_up: Callable[[str], Vector]
    population: Callable[[Value, Vector], Vector] = _itself
    """For a column's tree and values, the list of values over which its mean and the like are found."""
    doubts_texts: bool = True
    """Whether to refuse a comparison with a text that no actor has, as more likely a slip than meant."""

    def columns(self, tree: Value) -> list[Vector]:
        """Several for `cbind` and `poly`, else one."""
        if is_call(tree, "cbind") and (tree.arguments or tree.keywords):
            return [self.whole(part) for part in (*tree.arguments, *tree.keywords.values())]
        if is_call(tree, "poly"):
            with np.errstate(all="ignore"):
                return list(self._applied(polynomial, tree, of_column=True))
        return [self.whole(tree)]

    def whole(self, tree: Value) -> Vector:
        """An operand. R would recycle a list along the actors, which is never meant."""
        vector = self.value(tree)
        if vector.values.ndim == 1:
            raise DataError("a list of values can stand only after %in%, as in grade %in% c(7, 8).")
        return vector

    def value(self, tree: Value) -> Vector:
        if isinstance(tree, Name):
            return _CONSTANTS[tree] if type(tree) is Name and tree in _CONSTANTS else self.look_up(str(tree))
        if not isinstance(tree, Call):
            return text(as_text(tree)) if isinstance(tree, str) else number(tree)
        with np.errstate(all="ignore"):
            return self._call(tree)

    def _call(self, call: Call) -> Vector:
        name, given = call.name, call.arguments
        if name == "(":
            return self.value(given[0])
        if name in ("+", "-") and len(given) == 1:
            return number(_ARITHMETIC[name](0, self.value(given[0]).numbers))
        if name in _ARITHMETIC:
            sides = [self.value(part).numbers for part in given]
            if any(side.ndim == 1 for side in sides) and sum(side.ndim > 0 for side in sides) > 1:
                raise DataError("a list of values can be combined only with single numbers.")
            return number(reduce(_ARITHMETIC[name], sides))
        if name in _COMPARISONS:
            return self._comparison(name, *map(self.whole, given))
        if name == ":":
            return reduce(sequence, map(self.whole, given))
        if name == "%in%":
            left, right = self._comparable(self.whole(given[0]), self.value(given[1]))
            found = pd.Series(left.ravel(), dtype=left.dtype).isin(right.ravel())
            return logical(found.to_numpy(float).reshape(left.shape))
        if name == "!":
            return logical(1 - self.whole(given[0]).truth)
        if name in ("|", "||", "&", "&&"):
            truths = np.array(np.broadcast_arrays(*(self.whole(part).truth for part in given)))
            decisive = 1.0 if name.startswith("|") else 0.0
            otherwise = np.where(np.isnan(truths).any(axis=0), np.nan, 1 - decisive)
            return logical(np.where((truths == decisive).any(axis=0), decisive, otherwise))
        if name in ("cbind", "poly"):
            raise DataError(f"{name}() gives several columns, so it must be the whole attribute of a term.")
        functions = OF_VALUES | OF_COLUMNS
        if name not in functions:
            raise DataError(
                f"there is no function {name}().{suggestion(name, functions)} "
                f"There are {listing(sorted(functions, key=str.casefold), len(functions))}. Compute anything "
                "else beforehand, and add it with with_attribute()."
            )
        result: Vector = self._applied(functions[name], call, name in OF_COLUMNS)
        return result

    def _applied(self, function: Callable[..., Any], call: Call, of_column: bool) -> Any:
        value = self.value if call.name in TAKE_LISTS else self.whole
        placed = list(map(value, call.arguments))
        named = {python_name(key): value(part) for key, part in call.keywords.items()}
        try:
            inspect.signature(function).bind(*[None] * of_column, *placed, **named)
        except TypeError as problem:
            advice = " To compare, write ==." if named else ""
            raise DataError(f"{call.name}(): {problem}.{advice}") from None
        if of_column:
            tree, column = (call.arguments[0], placed[0]) if placed else (call.keywords["x"], named["x"])
            if column.values.ndim < 2:
                raise DataError(f"{call.name}() needs an attribute.")
            placed.insert(0, self.population(tree, column))
        return function(*placed, **named)

    def _comparable(self, left: Vector, right: Vector) -> tuple[Array, Array]:
        """Both sides as numbers or both as text."""
        if not (left.is_text or right.is_text):
            return left.values, right.values
        for attribute, constant in ((left, right), (right, left)):
            if self.doubts_texts and attribute.name and constant.values.ndim < 2:
                known = set(attribute.texts.flat) - {None}
                if unknown := sorted(set(constant.texts.flat) - known - {None, *attribute.labels}):
                    raise DataError(
                        f"{attribute.name} is never {unknown[0]!r}.{suggestion(unknown[0], known)} "
                        f"Its values are {attribute.listed or 'all blank'}."
                    )
        return left.texts, right.texts

    def _comparison(self, sign: str, left: Vector, right: Vector) -> Vector:
        if any(side.values.ndim == 0 and side.blank for side in (left, right)):
            raise DataError("a comparison with NA is never true. Use is.na().")
        sides = self._comparable(left, right) if sign in ("==", "!=") else (left.numbers, right.numbers)
        return logical(np.where(left.blank | right.blank, np.nan, _COMPARISONS[sign](*sides)))
