"""Geometric weights (Hunter 2007), shared by the weighted degrees and the weighted shared partners."""

import math
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.formula.tree import MAX_WHOLE
from tiewise.terms.context import Context
from tiewise.terms.levels import spelled

FIRST_DECAY = 0.5
"""Where the estimate of a decay starts if the formula gives no value: amid the usual 0.25 to 1."""
MAX_DECAY = 20.0
"""There 1 - exp(-decay) is within 3e-9 of 1, so a larger decay would give the same statistic."""
_LARGEST_STAR = 20
"""Far above the sizes in use. The table of binomial coefficients takes a pass for each size up to it."""


@dataclass(frozen=True, eq=False)
class Weighting:
    """A function of a degree, or of a number of shared partners, for each of some statistics."""

    names: list[str]
    labels: list[str]
    values: Floats
    """Counts from 0 by statistics. It reaches the largest possible count, or ends in two equal rows."""
    increasing: bool = False
    decay: float | None = None


def geometric(
    context: Context, decay: float | None, fixed: bool | None, names: tuple[str, str], words: str
) -> Weighting:
    """w(k) = exp(decay) (1 - (1 - exp(-decay))^k). `names` are those for a fixed and an estimated decay."""
    if decay is None and fixed:
        raise context.error("A fixed decay needs a value, as in (0.5, fixed=TRUE).")
    if decay is not None and not 0 <= decay <= MAX_DECAY:
        raise context.error(f"The decay must be from 0 to {MAX_DECAY:g}; 0.25 to 1 is usual.")
    estimated = decay is None or fixed is False
    decay = FIRST_DECAY if decay is None else decay
    if estimated and context.decays:
        decay = context.decays.pop(0)
    counts = np.arange(context.possible_degrees)
    ratio = -np.expm1(-decay)
    gains = ratio**counts
    if not estimated:
        values = np.append(0, np.cumsum(gains))[:, None]
        name, label = f"{names[0]}.fixed.{spelled(decay)}", f"{words} (decay {decay:.3g})"
        return Weighting([name], [label], values, increasing=True)
    slopes = counts * ratio ** np.maximum(counts - 1, 0) * np.exp(-decay)
    values = np.cumsum(np.vstack([[0, 0], np.column_stack([gains, slopes])]), axis=0)
    return Weighting([names[1], f"{names[1]}.decay"], [words, f"{words}: decay"], values, decay=decay)


def exactly(context: Context, wanted: int | tuple[int, ...], name: str, label: str) -> Weighting:
    """One indicator for each wanted count. `label` has a {} for it."""
    numbers = whole_numbers(context, wanted, 0)
    values = counts_past(context, numbers) == np.array(numbers)
    return Weighting([f"{name}{k}" for k in numbers], [label.format(k) for k in numbers], 1.0 * values)


def stars_of(context: Context, k: int | tuple[int, ...], name: str, words: str) -> Weighting:
    """The binomial coefficient of the count over each size in `k`."""
    sizes = whole_numbers(context, k, 1)
    if max(sizes) > _LARGEST_STAR:
        raise context.error(f"A star may have {_LARGEST_STAR} ties at most.")
    context.limit(len(sizes), len(sizes) * context.possible_degrees)
    values = np.zeros((context.possible_degrees + 1, len(sizes)))
    binomials = np.ones(len(values))
    for size in range(1, min(max(sizes), len(values)) + 1):
        binomials = np.append(0, np.cumsum(binomials[:-1]))
        values[:, np.equal(sizes, size)] = binomials[:, None]
    names, labels = [f"{name}{size}" for size in sizes], [f"{words} of {size} ties" for size in sizes]
    return Weighting(names, labels, values, True)


def in_ranges(context: Context, from_: int | tuple[int, ...], to: object, name: str, words: str) -> Weighting:
    """An indicator for each range of counts, from `from_` up to but without `to`, which may be Inf."""
    lows, ends = whole_numbers(context, from_, 0), to if isinstance(to, tuple) else (to,)
    ends = tuple(math.inf if end is None else end for end in ends) * (len(lows) if len(ends) == 1 else 1)
    whole = all(end == math.inf or (type(end) is int and end < MAX_WHOLE) for end in ends)
    if not whole or len(ends) != len(lows) or np.any(np.less_equal(ends, lows)):
        raise context.error("Give one `to`, or one for each `from`: a whole number above it, or Inf.")
    counts = counts_past(context, (*lows, *(end for end in ends if end < math.inf)))
    ranges = [f"{low}to{end}" if end < math.inf else f"{low}+" for low, end in zip(lows, ends, strict=True)]
    labels = [f"{words} {text.replace('to', ' to under ')}" for text in ranges]
    return Weighting([name + text for text in ranges], labels, 1.0 * ((counts >= lows) & (counts < ends)))


def counts_past(context: Context, numbers: tuple[int, ...]) -> Ints:
    """A column of the counts from 0 to beyond these numbers, where a function of them has become constant."""
    # From 0 to the largest, then the two equal rows that `Weighting.values` must end in.
    rows = min(max(numbers) + 3, context.possible_degrees + 1)
    context.limit(len(numbers), rows * len(numbers))
    return np.arange(rows)[:, None]


def whole_numbers(context: Context, wanted: int | tuple[int, ...], least: int) -> tuple[int, ...]:
    numbers = wanted if isinstance(wanted, tuple) else (wanted,)
    if min(numbers) < least:
        raise context.error(f"These numbers must be {least} or more.")
    context.limit(len(numbers))
    return numbers
