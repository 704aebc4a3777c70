"""Attributes as factors, with R's ways of choosing levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.errors import listing
from tiewise.formula import Call
from tiewise.terms.context import Column, Context

Levels = bool | float | str | Call | tuple[bool | float | str, ...] | None
Positions = int | tuple[int, ...] | None


@dataclass(frozen=True, eq=False)
class Factor:
    name: str
    words: str
    levels: list[str]
    codes: Ints
    """Per node, its position in `levels`; -1 for a level that the fit never saw."""
    cells: Ints
    """Per node, a number that is equal where the values are."""


def spelled(value: Any) -> str:
    """A value as R prints it in a name."""
    return value if isinstance(value, str) else f"{value:.15g}"


def factor(context: Context, attr: Column, lag: int | None = None) -> Factor:
    """Levels sort as numbers, or as text ignoring case."""
    values, name, words = context.attribute(attr, lag)
    cells, found = pd.factorize(values)
    ordered = sorted(found, key=lambda level: (level.casefold(), level) if isinstance(level, str) else level)
    position = {level: code for code, level in enumerate(context.levels.setdefault(name, ordered))}
    codes = np.array([position.get(level, -1) for level in found])[cells]
    return Factor(name, words, [spelled(level) for level in position], codes, cells)


def chosen(context: Context, names: list[str], levels: Levels) -> list[int]:
    """Positions in `names`. As in R, numbers count from 1 and drop if negative; text and I() are values."""
    literal = isinstance(levels, Call) and levels.name == "I" and len(levels.arguments) == 1
    given: Any = levels.arguments[0] if isinstance(levels, Call) and literal else levels
    items = given if isinstance(given, tuple) else (given,)
    everything = range(len(names))
    if given is None:
        kept = list(everything)
    elif items and all(isinstance(item, bool) for item in items):
        kept = [k for k in everything if items[k % len(items)]]
    elif all(isinstance(item, str) or (literal and isinstance(item, int | float)) for item in items):
        position = {name: k for k, name in enumerate(names)}
        if unknown := [item for item in items if spelled(item) not in position]:
            raise context.error(f"There is no level {unknown[0]!r}. The levels are {listing(names)}.")
        kept = [position[spelled(item)] for item in items]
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
    return list(dict.fromkeys(kept))


def without(base: Positions, levels: Levels) -> Levels:
    """R's older `base`, the positions to drop (0 for none), as `levels`."""
    if base is None:
        return levels
    return tuple(-k for k in base) if isinstance(base, tuple) else -base or None


def columns(codes: Ints, kept: list[int], number: int) -> Ints:
    """Each code's position in `kept`, or -1."""
    table = np.full(number + 1, -1)
    table[kept] = np.arange(len(kept))
    return table[codes]


def reference_words(names: list[str], kept: list[int]) -> str:
    dropped = [names[k] for k in sorted(set(range(len(names))) - set(kept))]
    return f" (reference: {listing(dropped, 3)})" if dropped else ""
