"""R's functions that expressions can call, each under R's name and with R's arguments.

A function of a whole column takes the column's `population` first: the known values over which its mean,
quantiles or levels are found. They are those of the fitted data, also when the column later has other values.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import DataError
from tiewise.network.expressions.vectors import Vector, logical, number, text

LONGEST_LIST = 100_000
"""Numbers in a range. Far beyond real use; it bounds the memory."""
_MOST_DEGREES = 10
"""Of a polynomial. With more, its terms would coincide to the precision of a float."""
_TRUE, _FALSE = logical(1), logical(0)
_ZERO, _ONE, _SPACE = number(0), number(1), text(" ")
_QUARTILES = number([0, 0.25, 0.5, 0.75, 1])


def _single(vector: Vector, name: str) -> float:
    if vector.values.size != 1 or not np.isfinite(vector.numbers).all():
        raise DataError(f"{name} must be one number, or TRUE or FALSE.")
    return float(vector.numbers.item())


def _list(vector: Vector, name: str) -> Vector:
    if vector.values.ndim == 2 or vector.blank.any() or not vector.values.size:
        raise DataError(f"{name} lists numbers or texts, not attributes or NA. Put text in quotes.")
    return replace(vector, values=vector.values.ravel())


def _combined(*parts: Vector) -> Vector:
    if not parts or any(part.values.ndim == 2 for part in parts):
        raise DataError("c() lists numbers or texts, not attributes. Put text in quotes.")
    if sum(part.values.size for part in parts) > LONGEST_LIST:
        raise DataError(f"c() has more than {LONGEST_LIST:,} values, the limit.")
    if any(part.is_text for part in parts):
        return text(np.concatenate([part.texts.ravel() for part in parts]))
    kind = logical if all(part.kind == "logical" for part in parts) else number
    return kind(np.concatenate([part.values.ravel() for part in parts]))


def sequence(from_: Vector, to: Vector, by: Vector | None = None) -> Vector:
    first, last = from_.numbers, to.numbers
    step = _single(by, "by") if by else 1 if np.all(last >= first) else -1
    if first.ndim or last.ndim or not 0 <= (last - first) / step < LONGEST_LIST:
        raise DataError(f"a range joins two numbers less than {LONGEST_LIST:,} apart, as in 7:9.")
    # R allows for this much rounding in the number of steps.
    return number(first + step * np.arange(int((last - first) / step + 1e-10) + 1))


def _ifelse(test: Vector, yes: Vector, no: Vector) -> Vector:
    truth = test.truth
    if "text" in (yes.kind, no.kind):
        return text(np.where(np.isnan(truth), np.array(None), np.where(truth == 1, yes.texts, no.texts)))
    numbers = np.where(np.isnan(truth), np.nan, np.where(truth == 1, yes.values, no.values))
    return logical(numbers) if yes.kind == no.kind == "logical" else number(numbers)


def paste(*parts: Vector, sep: Vector = _SPACE) -> Vector:
    if not parts or sep.values.ndim or sep.kind != "text":
        raise DataError('paste() joins values, as in paste(a, b, sep=".").')
    texts = [np.where(part.blank, "NA", part.texts) for part in parts]
    return text(reduce(lambda left, right: np.asarray(left + sep.values + right, object), texts))


def _by_letter(change: Callable[[str], str], x: Vector) -> Vector:
    cells = [None if cell is None else change(cell) for cell in x.texts.flat]
    return text(np.array(cells, object).reshape(x.values.shape))


def _substr(x: Vector, start: Vector, stop: Vector) -> Vector:
    first, end = max(int(_single(start, "start")), 1) - 1, max(int(_single(stop, "stop")), 0)
    return _by_letter(lambda cell: cell[first:end], x)


def _as_numeric(x: Vector) -> Vector:
    return number(x.values if x.kind == "factor" else replace(x, spells_numbers=True).numbers)


def _log(x: Vector, base: Vector | None = None) -> Vector:
    return number(np.log(x.numbers) / (np.log(base.numbers) if base else 1))


def _round(x: Vector, digits: Vector = _ZERO) -> Vector:
    # Python rounds the exact value, as R does. NumPy rounds its product with a power of ten.
    places = int(np.clip(_single(digits, "digits"), -300, 300))
    return number(np.reshape([round(cell, places) for cell in x.numbers.ravel().tolist()], x.values.shape))


def _elementwise(function: Callable[[Floats], Any]) -> Callable[[Vector], Vector]:
    return lambda x: number(function(x.numbers))


def _extreme(function: Callable[..., Any]) -> Callable[..., Vector]:
    return lambda x, *others: number(reduce(function, [part.numbers for part in (x, *others)]))


_PLAIN = {"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log2": np.log2, "log10": np.log10}
_PLAIN |= {"log1p": np.log1p, "floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc, "sign": np.sign}
OF_VALUES: dict[str, Callable[..., Vector]] = {
    **{name: _elementwise(function) for name, function in _PLAIN.items()},
    "log": _log,
    "round": _round,
    "pmin": _extreme(np.minimum),
    "pmax": _extreme(np.maximum),
    "ifelse": _ifelse,
    "is.na": lambda x: logical(x.blank),
    "xor": lambda x, y: logical(abs(x.truth - y.truth)),
    "I": lambda x: x,
    "as.numeric": _as_numeric,
    "as.double": _as_numeric,
    "as.integer": lambda x: number(np.trunc(_as_numeric(x).values) + 0.0),
    "as.logical": lambda x: logical(x.truth),
    "as.character": lambda x: text(x.texts),
    "paste": paste,
    "paste0": lambda *parts: paste(*parts, sep=text("")),
    "tolower": partial(_by_letter, str.lower),
    "toupper": partial(_by_letter, str.upper),
    "substr": _substr,
    "c": _combined,
    "seq": sequence,
}
"""The functions whose result for one actor depends on that actor alone."""


def _known(population: Vector, na_rm: Vector, name: str) -> Floats:
    if population.blank.any() and not _single(na_rm, "na.rm"):
        raise DataError(f"{name}() meets blanks, so it would be NA. Write {name}(..., na.rm = TRUE).")
    if population.blank.all():
        raise DataError(f"{name}() meets nothing but blanks.")
    return np.asarray(population.numbers[~population.blank])


def _summary(name: str, function: Callable[[Floats], Any]) -> Callable[..., Vector]:
    def summary(population: Vector, /, x: Vector, *, na_rm: Vector = _FALSE) -> Vector:
        return number(function(_known(population, na_rm, name)))

    return summary


def _variance(numbers: Floats) -> float:
    return float(np.var(numbers, ddof=1)) if len(numbers) > 1 else np.nan


def _quantile(population: Vector, /, x: Vector, probs: Vector = _QUARTILES, na_rm: Vector = _FALSE) -> Vector:
    shares = _list(probs, "probs").numbers
    if np.any((shares < 0) | (shares > 1)):
        raise DataError("probs must be from 0 to 1.")
    return number(np.quantile(_known(population, na_rm, "quantile"), shares).squeeze())


def _scale(population: Vector, /, x: Vector, center: Vector = _TRUE, scale: Vector = _TRUE) -> Vector:
    known, shift, unit = (
        _known(population, _TRUE, "scale"),
        _single(center, "center"),
        _single(scale, "scale"),
    )
    if center.kind == "logical":
        shift *= known.mean()
    if scale.kind == "logical":
        unit = np.sqrt(np.sum((known - shift) ** 2) / max(len(known) - 1, 1)) if unit else 1
    return number((x.numbers - shift) / unit)


def _rank(population: Vector, /, x: Vector) -> Vector:
    """Equal values share the mean of their ranks, and a new value lies halfway between its neighbours'."""
    known = np.sort(_known(population, _TRUE, "rank"))
    below, up_to = (np.searchsorted(known, x.numbers, side) for side in ("left", "right"))
    return number(np.where(x.blank, np.nan, (below + up_to + 1) / 2))


def _labels(given: Vector | None, usual: list[str]) -> tuple[str, ...]:
    if given is None:
        return tuple(usual)
    labels = _list(given, "labels").texts.tolist()
    if len(set(labels)) != len(labels) or len(labels) != len(usual):
        raise DataError(f"labels needs {len(usual)} different texts.")
    return tuple(labels)


def _cut(
    population: Vector,
    /,
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector = _FALSE,
    right: Vector = _TRUE,
) -> Vector:
    """Where the outer breaks come from the data, a later value beyond them joins the outer class."""
    known, ends = _known(population, _TRUE, "cut"), np.sort(_list(breaks, "breaks").numbers)
    low, high, closed_right = known.min(), known.max(), bool(_single(right, "right"))
    values = np.clip(x.numbers, *np.where([ends[0] == low, ends[-1] == high], [low, high], [-np.inf, np.inf]))
    if len(ends) == 1:
        if not 2 <= ends[0] <= LONGEST_LIST or low == high:
            raise DataError("cut() needs two classes or more, and values that differ.")
        # As in R, the outer breaks lie a thousandth of the range beyond the data.
        values, ends = np.clip(x.numbers, low, high), np.linspace(low, high, int(ends[0]) + 1)
        ends[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    if np.any(ends[1:] == ends[:-1]):
        raise DataError("two of cut()'s breaks are equal. Use fewer.")
    codes = np.searchsorted(ends, values, "left" if closed_right else "right")
    if _single(include_lowest, "include.lowest"):
        codes = np.where(values == ends[0], 1, np.where(values == ends[-1], len(ends) - 1, codes))
    result = np.where((codes > 0) & (codes < len(ends)), codes, np.nan)
    if labels is not None and labels.kind == "logical":
        return number(result)
    pattern = "({:.4g},{:.4g}]" if closed_right else "[{:.4g},{:.4g})"
    return Vector("factor", result, labels=_labels(labels, [pattern.format(*own) for own in pairwise(ends)]))


def text_order(declared: tuple[str, ...]) -> Callable[[str], Any]:
    """A key that sorts text as declared, and any other alphabetically, ignoring case."""
    place = {level: k for k, level in enumerate(declared)}
    return lambda level: (place.get(level, len(place)), level.casefold(), level)


def _factor(
    population: Vector, /, x: Vector, levels: Vector | None = None, labels: Vector | None = None
) -> Vector:
    """A value that the population lacks gets a code after the others."""
    if levels is not None:
        order = _list(levels, "levels").texts.tolist()
        if len(set(order)) < len(order):
            raise DataError("a level is listed twice.")
    elif population.kind == "text":
        order = sorted(set(population.values.flat) - {None}, key=text_order(population.labels))
    else:
        order = [*dict.fromkeys(replace(population, values=np.unique(population.values)).texts)]
    order = [level for level in order if level is not None]
    new = [] if levels else sorted(set(x.texts.flat) - {None, *order})
    codes = pd.Index([*order, *new], dtype=object).get_indexer(pd.Index(x.texts.ravel(), dtype=object)) + 1.0
    codes = np.where(codes > 0, codes, np.nan).reshape(x.values.shape)
    return Vector("factor", codes, labels=(*_labels(labels, order), *new))


def polynomial(
    population: Vector, /, x: Vector, degree: Vector = _ONE, *, raw: Vector = _FALSE
) -> list[Vector]:
    """Powers, or polynomials that are orthonormal over the population, by their three-term recurrence."""
    highest, known = _single(degree, "degree"), _known(population, _TRUE, "poly")
    powers = bool(_single(raw, "raw"))
    if not 1 <= highest <= (_MOST_DEGREES if powers else min(_MOST_DEGREES, len(np.unique(known)) - 1)):
        raise DataError(f"degree must be from 1 to {_MOST_DEGREES}, and below the number of distinct values.")
    if powers:
        return [number(x.numbers**power) for power in range(1, int(highest) + 1)]
    points, own = np.append(known, x.numbers) - known.mean(), slice(len(known))
    before, last = np.zeros(len(points)), np.full(len(points), len(known) ** -0.5)
    columns = []
    for _ in range(int(highest)):
        following = points * last
        following -= (following[own] @ last[own]) * last + (following[own] @ before[own]) * before
        before, last = last, following / np.linalg.norm(following[own])
        columns.append(number(last[len(known) :].reshape(x.values.shape)))
    return columns


_SUMMARIES: dict[str, Callable[[Floats], Any]] = {"mean": np.mean, "median": np.median, "sum": np.sum}
_SUMMARIES |= {"min": np.min, "max": np.max, "var": _variance, "sd": lambda known: _variance(known) ** 0.5}
OF_COLUMNS: dict[str, Callable[..., Vector]] = {
    **{name: _summary(name, function) for name, function in _SUMMARIES.items()},
    "quantile": _quantile,
    "scale": _scale,
    "rank": _rank,
    "cut": _cut,
    "factor": _factor,
    "as.factor": lambda population, /, x: _factor(population, x),
}
"""The functions of a whole column."""
TAKE_LISTS = {"c", "quantile", "cut", "factor"}
