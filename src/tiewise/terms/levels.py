"""Attributes as factors, with R's ways of choosing levels."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Ints
from tiewise.errors import DataError, listing
from tiewise.formula import Call, Formula, Name, Value
from tiewise.formula.tree import is_call
from tiewise.network.expressions import Evaluator, Vector
from tiewise.terms.columns import Column, Supposed, by_size
from tiewise.terms.columns import spelled as spelled
from tiewise.terms.context import MAX_STATISTICS, AttributeName, Context

Levels = bool | float | str | Call | Formula | tuple[bool | float | str, ...] | None
Positions = int | tuple[int, ...] | None
MATRICES = ("matrix", "rbind", "cbind", "diag")
_EXTREMES = {"LARGEST": 1, "SMALLEST": -1}


class Counted(list[str]):
    """The names of levels, each with its number of actors, so that `LARGEST` can choose among them."""

    def __init__(self, names: Iterable[str], sizes: Callable[[], list[int]], numeric: bool) -> None:
        super().__init__(names)
        self.sizes, self.numeric = sizes, numeric


@dataclass(frozen=True, eq=False)
class Factor:
    """An attribute as a categorical variable, as in R."""

    name: str
    words: str
    levels: list[str]
    codes: Ints
    """Per node, its position in `levels`; -1 for a level that the fit never saw."""
    cells: Ints
    """Per node, a number that is equal where the values are."""
    labels: tuple[str, ...] = ()
    """The levels in words, where their names are only codes."""
    alphabetical: bool = False
    """Whether the levels are text in no declared order."""
    key: str = ""
    """Under which the context keeps its levels."""

    @property
    def level_words(self) -> list[str]:
        return [*self.labels] or self.levels


def _require_seen(context: Context, column: Column, codes: Ints) -> None:
    """A computed level that only supposed values give would be taken for the reference level."""
    unseen = (codes < 0) & context.described & (True if context.scope is None else context.scope[1])
    if unseen.any() and any(isinstance(own, Supposed) for own in context.frame.network.attributes.values()):
        raise context.error(
            f"With these values, {column.words} would be {column.label(column.values[unseen][0])} for some "
            "actors, and the model has no coefficient for that. State other values, or more attributes."
        )


def factor(
    context: Context, attr: AttributeName, lag: int | None = None, *, only_cells: bool = False
) -> Factor:
    """Inside S() the levels are those of its actors, as in R.

    `only_cells` says that `codes` go unused.
    """
    column = context.column(attr, lag)
    cells, found = pd.factorize(column.values)
    levels = context.levels_of(column.key, column.values, column.sort_key)
    position = {level: code for code, level in enumerate(levels)}
    codes = np.array([position.get(level, -1) for level in found])[cells]
    if column.variant and not only_cells:
        _require_seen(context, column, codes)

    def sizes() -> list[int]:
        counted = Counter(context.population(column).tolist())
        return [counted[level] for level in levels]

    return Factor(
        column.name,
        column.words,
        Counted(map(spelled, levels), sizes, column.values.dtype != object),
        codes,
        cells,
        tuple(map(column.label, levels)) if column.labels else (),
        column.values.dtype == object and not column.order,
        column.key,
    )


def locale_orders(texts: Iterable[str]) -> list[list[str]]:
    """The orders in which R can sort text: by code point, then as three kinds of locale do."""

    def unaccented(text: str) -> str:
        return "".join(
            c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c)
        )

    keys: list[Callable[[str], Any]] = [
        str,
        lambda text: (text.casefold(), text.swapcase()),
        lambda text: [(c.isalnum(), c not in " _", c) for c in unaccented(text)],
        lambda text: [c for c in unaccented(text) if c.isalnum()],
    ]
    distinct = sorted(set(texts))
    return [sorted(distinct, key=key) for key in keys]


def sorts_alike(texts: Iterable[str], text: str) -> bool:
    """Whether the same ones come before `text` in every locale."""
    return len({frozenset(order[: order.index(text)]) for order in locale_orders([*texts, text])}) == 1


def _items(levels: Levels) -> tuple[tuple[Any, ...], bool]:
    """What `levels` lists, and whether those are values. As in R, text and anything in I() are."""
    literal = isinstance(levels, Call) and levels.name == "I" and len(levels.arguments) == 1
    given: Any = levels.arguments[0] if isinstance(levels, Call) and literal else levels
    items = given if isinstance(given, tuple) else (given,)
    kinds = str | int | float if literal else str
    return items, all(isinstance(item, kinds) for item in items) and _extreme(levels) is None


def by_value(levels: Levels) -> bool:
    """Whether `levels` names values, not positions."""
    return _items(levels)[1]


def _extreme(levels: Value) -> tuple[int, Value, bool] | None:
    """Of `LARGEST(2)` or `-SMALLEST`: 1 or -1 for its end, its number, and whether those levels are kept."""
    kept = not (is_call(levels, "-") and len(levels.arguments) == 1)
    named = levels.arguments[0] if isinstance(levels, Call) and not kept else levels
    if type(named) is Name and named in _EXTREMES:
        return _EXTREMES[named], 1, kept
    if is_call(named, *_EXTREMES):
        given = (*named.arguments, *named.keywords.values())
        return _EXTREMES[named.name], given[0] if len(given) == 1 else None, kept
    return None


def _by_size(context: Context, names: list[str], end: int, number: Value, kept: bool) -> Levels:
    if not isinstance(names, Counted):
        raise context.error(
            "LARGEST and SMALLEST choose among the levels of an attribute. List these instead."
        )
    if type(number) is not int or not 0 < number <= len(names):
        raise context.error(f"LARGEST and SMALLEST take a number of levels, from 1 to {len(names)}.")
    found = sorted(by_size(names.sizes())[::-end][:number])
    return tuple(k + 1 if kept else -k - 1 for k in found)


def _by_condition(context: Context, names: list[str], condition: Formula) -> Levels:
    """As in `~. != "Boston"`, where the dot stands for each level."""
    texts = np.array([names], object)
    numbers = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy(float)

    def look_up(name: str) -> Vector:
        if name not in (".", ".levels") or condition.left is not None:
            raise DataError('a dot stands for each level, as in levels=~. != "a".')
        numeric = names.numeric if isinstance(names, Counted) else not np.isnan(numbers).any()
        return replace(Vector.of(numbers[None] if numeric else texts, "a level"), spells_numbers=False)

    try:
        result = Evaluator(look_up).value(condition.expression)
    except DataError as problem:
        raise context.error(f"In levels=: {problem}") from None
    if result.blank.any():
        raise context.error("This choice of levels is NA for some of them.")
    if result.kind == "logical":
        return tuple(map(bool, result.values.flat))
    if result.is_text:
        return tuple(result.texts.flat)
    return tuple(int(item) if item.is_integer() else item for item in result.values.ravel().tolist())


def matrix(context: Context, value: Value, shape: tuple[int | None, int]) -> Array:
    """R's `matrix`, `rbind`, `cbind` or `diag` of constants, with None for NA. It must have this shape."""
    table = _matrix(value)
    if table is None or table.shape != (shape[0] or len(table), shape[1]):
        rows = f"{shape[0]} rows and " if shape[0] else ""
        raise context.error(f"This needs a matrix of {rows}{shape[1]} columns, as from matrix(c(...), nrow).")
    return table


def _matrix(value: Value) -> Array | None:
    def cells(part: Value) -> list[Any] | None:
        items = part if isinstance(part, tuple) else (part,)
        if not all(isinstance(item, str | int | float) for item in items):
            return None
        return [None if type(item) is Name and item == "NA" else item for item in items]

    if is_call(value, "rbind", "cbind") and not value.keywords:
        parts = list(map(cells, value.arguments))
        if not parts or not all(part and len(part) == len(parts[0] or ()) for part in parts):
            return None
        return np.array(parts, object).T if value.name == "cbind" else np.array(parts, object)
    if is_call(value, "diag") and len(value.arguments) == 1:
        size = value.arguments[0]
        return np.eye(size).astype(object) if type(size) is int and 0 < size <= MAX_STATISTICS else None
    if not is_call(value, "matrix"):
        return None
    given = dict(zip(("data", "nrow", "ncol", "byrow"), value.arguments, strict=False)) | value.keywords
    data, by_row = cells(given.pop("data", None)), given.pop("byrow", False)
    shape: Any = given.pop("nrow", -1), given.pop("ncol", -1)
    if not data or given or not all(type(side) is int for side in shape):
        return None
    try:
        return np.array(data, object).reshape(shape, order="C" if by_row else "F")
    except ValueError:
        return None


def chosen(context: Context, names: list[str], levels: Levels) -> list[int]:
    """Positions in `names`. As in R, numbers count from 1 and drop if negative; text and I() are values.

    `LARGEST` and `SMALLEST` choose by the number of actors, and a formula by a condition.
    """
    if extreme := _extreme(levels):
        levels = _by_size(context, names, *extreme)
    elif isinstance(levels, Formula):
        levels = _by_condition(context, names, levels)
    items, values = _items(levels)
    everything = range(len(names))
    if items == (None,):
        kept = list(everything)
    elif values:
        position = {name: k for k, name in enumerate(names)}
        if unknown := [item for item in items if spelled(item) not in position]:
            raise context.error(f"There is no level {unknown[0]!r}. The levels are {listing(names)}.")
        kept = [position[spelled(item)] for item in items]
    elif all(isinstance(item, bool) for item in items):
        if any(items[max(len(names), 1) :]):
            raise context.error(
                f"Give one TRUE or FALSE for each of the levels {listing(names)}, and no more."
            )
        kept = [k for k in everything if items[k % len(items)]]
    elif all(isinstance(item, int) and 0 < item <= len(names) for item in items):
        kept = [item - 1 for item in items]
    elif all(isinstance(item, int) and 0 < -item <= len(names) for item in items):
        kept = sorted(set(everything) - {-item - 1 for item in items})
    else:
        raise context.error(
            f"Choose among the levels {listing(names)} by position (1 to {len(names)}, or negative to drop), "
            'or by value, as in levels="a" or levels=I(7).'
        )
    if not kept:
        raise context.error(
            f"No level is left to estimate: the levels are {listing(names)}. Leave the term out."
        )
    if repeated := [k for k, times in Counter(kept).items() if times > 1]:
        raise context.error(f"The level {names[repeated[0]]} is chosen twice. Choose it once.")
    return kept


def doubtful_choice(found: Factor, levels: Levels, kept: list[int]) -> str:
    """The kept levels, for a name, where their positions would choose others in some of R's locales."""
    if not found.alphabetical or by_value(levels) or isinstance(levels, Call | Formula | Name):
        return ""
    own = [found.levels[k] for k in kept]
    if all({order[k] for k in kept} == set(own) for order in locale_orders(found.levels)):
        return ""
    return "{" + ",".join(own) + "}"


def refuse_pooling(context: Context, levels: Levels) -> None:
    """For the terms in which R's `levels` does not do what it says."""
    if levels is not None and levels is not True:
        raise context.error(
            "In this term R does not drop the levels that are left out, but counts them as one more level. "
            'Leave levels out. To count within some levels, write F(~terms, ~nodematch("a", levels=...)).'
        )


def without(base: Positions, levels: Levels) -> Levels:
    """R's older `base`, the positions to drop (0 for none), as `levels`."""
    if base is None:
        return levels
    if isinstance(base, tuple):
        return tuple(-k for k in base)
    return None if base == 0 else -base


def columns(codes: Ints, kept: list[int], number: int) -> Ints:
    """Each code's position in `kept`, or -1."""
    table = np.full(number + 1, -1)
    table[kept] = np.arange(len(kept))
    return table[codes]


def reference_words(names: list[str], kept: list[int]) -> str:
    dropped = [names[k] for k in sorted(set(range(len(names))) - set(kept))]
    return f" (reference: {listing(dropped, 3)})" if dropped else ""
