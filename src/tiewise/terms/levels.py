"""Attributes as factors, with R's ways of choosing levels."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.errors import listing
from tiewise.formula import Call
from tiewise.terms.context import AttributeName, Context

Levels = bool | float | str | Call | tuple[bool | float | str, ...] | None
Positions = int | tuple[int, ...] | None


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


def spelled(value: Any) -> str:
    """A value as R prints it in a name."""
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str) else f"{value:.15g}"


def factor(context: Context, attr: AttributeName, lag: int | None = None) -> Factor:
    """Levels sort as their source declared, else as numbers, or as text ignoring case.

    Inside S() they are those of its actors, as in R.
    """
    values, name, words = context.attribute(attr, lag)
    cells, found = pd.factorize(values)
    declared = {
        level: k
        for k, level in enumerate(context.frame.network.attribute(context.attribute_name(attr)).order)
    }

    def place(level: Any) -> Any:
        return (
            (declared.get(level, len(declared)), level.casefold(), level) if isinstance(level, str) else level
        )

    position = {level: code for code, level in enumerate(context.levels_of(name, values, place))}
    codes = np.array([position.get(level, -1) for level in found])[cells]
    return Factor(name, words, [spelled(level) for level in position], codes, cells)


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
    return items, all(isinstance(item, kinds) for item in items)


def by_value(levels: Levels) -> bool:
    """Whether `levels` names values, not positions."""
    return _items(levels)[1]


def chosen(context: Context, names: list[str], levels: Levels) -> list[int]:
    """Positions in `names`. As in R, numbers count from 1 and drop if negative; text and I() are values."""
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
