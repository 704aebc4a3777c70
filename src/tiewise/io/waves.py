"""Waves in the order that a person would give them."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tiewise.io.numbers import is_number

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {word: k for k, name in enumerate(_MONTHS.split(), 1) for word in (name, name[:3])} | {"sept": 9}
_IN_YEAR = _MONTH | {"spring": 4, "summer": 7, "autumn": 10, "fall": 10}
_STAGES = [
    "baseline pre pretest before mid post posttest after followup",
    "one two three four five six seven eight nine ten",
    "first second third fourth fifth sixth seventh eighth ninth tenth",
]
_GROUPS = {"school", "class", "classroom", "group", "team", "village", "site"}
"""A number after one of these counts places, not times."""
_CLOCK = re.compile(r"(?<!\d)t?(\d{1,2}):(\d\d)(?::(\d\d))?\s*([ap]m\b)?")
_YEAR = re.compile(r"(?:1[89]|20)\d\d")
_YEAR_FIRST = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?")
_YEAR_LAST = re.compile(r"([0-3]?\d)([0-3]\d)((?:19|20)\d\d)")
_LONGEST = 300
"""Characters in a name that is still searched for dates. The patterns are slow on long texts."""
_FIRST_YEAR_OF_1900S = 69
"""The years 69 to 99 come before 00 to 68, as they do for Python's `strptime`."""
_HALF_CENTURY = 50
"""Two-digit numbers farther apart than this may be years on both sides of 2000."""

Reading = list[list[int]]
"""Columns of numbers, with one for each name. The first column counts most."""


def chronological(names: Sequence[str]) -> list[str] | None:
    """The names in order of time, or None if they do not settle it: every way to read them must agree."""
    if len(names) == 1:
        return list(names)
    keys: list[list[Any]] = [[_stage(name) for name in names]]
    dated = all(re.fullmatch(r"\d+|\d\d?\.\d{4}|\d\d\.\d\d", name) for name in names)
    if all(map(is_number, names)) and not (dated and len({"." in name for name in names}) == 1):
        keys = [[float(name.replace(",", ".").replace("−", "-")) for name in names]]
    elif None in keys[0] and max(map(len, names)) <= _LONGEST:
        plain = [name.casefold() for name in names]
        readings = _readings([_CLOCK.sub(" ", name) for name in plain])
        keys = [list(zip(*reading, map(_seconds, plain), strict=True)) for reading in readings]
    orders = {
        tuple(name for _, name in sorted(zip(own, names, strict=True)))
        for own in keys
        if None not in own and len(set(own)) == len(own)
    }
    return list(orders.pop()) if len(orders) == 1 else None


def _seconds(name: str) -> int:
    hours, minutes, seconds, half = next(iter(_CLOCK.findall(name)), ("0", "0", "", ""))
    hour = int(hours) % 12 if half else int(hours)
    if half == "pm":
        hour += 12
    return 3600 * hour + 60 * int(minutes) + int(seconds or 0)


def _readings(names: list[str]) -> list[Reading]:
    """The ways in which the numbers, months and seasons in these names could count time."""
    words = [re.findall(r"[^\W\d_]+", name) for name in names]
    found = [re.findall(r"\d+", name) for name in names]
    within = [[_IN_YEAR[word] for word in own if word in _IN_YEAR] for own in words]
    places = {
        (*(n for word, n in re.findall(r"([a-z]+)[\W_]*(\d+)", name) if word in _GROUPS),) for name in names
    }
    if len({*zip(map(len, found), map(len, within), strict=True)}) > 1 or len(places) > 1:
        return []
    texts = [part for column in zip(*found, strict=True) for part in _unpacked(column)]
    numbers, months = [[*map(int, column)] for column in texts], [*map(list, zip(*within, strict=True))]
    dotted = any(re.search(r"\d\.\d+\.\d", name) for name in names)
    for k, column in enumerate(texts):
        if all(map(_YEAR.fullmatch, column)):
            rest = numbers[:k] + numbers[k + 1 :]
            if months or k < 2:
                return [[numbers[k], *months, *rest]]
            return _dates(numbers[k], rest[k - 2], rest[k - 1], dotted, rest[: k - 2] + rest[k:])
    if len({(*(word for word in own if word not in _IN_YEAR),) for own in words}) > 1:
        return []
    short_year = bool(texts) and all(len(text) == 2 for text in texts[-1])
    years = [_full_year(year) for year in numbers[-1]] if short_year else []
    if months:
        return [[years, *months, *numbers[:-1]]] if short_year and len(numbers) > 1 else []
    if short_year and len(numbers) == 3:
        # With dashes, 20-09-15 may have its year first.
        year_first = "-" in names[0] and max(numbers[1]) <= 12 and max(numbers[2]) <= 31
        year_last = _dates(years, numbers[0], numbers[1], dotted, [])
        return [*year_last, numbers] if year_first else year_last
    varying = [k for k, column in enumerate(numbers) if len(set(column)) > 1]
    if short_year and len(varying) > 1:
        return [numbers, numbers[::-1]] if words[0] else []
    if any(_may_be_dates(texts[k]) for k in varying):
        return []
    return [numbers]


def _full_year(year: int) -> int:
    return 1900 + year if year >= _FIRST_YEAR_OF_1900S else 2000 + year


def _unpacked(column: Sequence[str]) -> list[Sequence[str]]:
    """15092020 as three numbers."""
    matches = [match for text in column if (match := _YEAR_LAST.fullmatch(text))]
    if len(matches) < len(column) or all(map(_YEAR_FIRST.fullmatch, column)):
        return [column]
    return [[match[part] for match in matches] for part in (1, 2, 3)]


def _dates(
    years: list[int], first: list[int], second: list[int], dotted: bool, rest: Reading
) -> list[Reading]:
    """With the day first, or the month, as is never written with dots."""
    pairs = [(second, first)] if dotted else [(second, first), (first, second)]
    return [[years, month, day, *rest] for month, day in pairs if max(month) <= 12]


def _may_be_dates(column: Sequence[str]) -> bool:
    """Years such as 99 and 00, or six digits such as 150920, are not in the order of their size."""
    if all(len(text) == 2 for text in column):
        return any(int(later) - int(earlier) > _HALF_CENTURY for earlier, later in pairwise(sorted(column)))
    return all(len(text) == 6 for text in column) and not all(map(_YEAR_FIRST.fullmatch, column))


def _stage(name: str) -> tuple[int, int] | None:
    word = re.sub(r"[\W_]+|wave|time", "", name.casefold())
    return next(
        ((k, words.index(word)) for k, words in enumerate(map(str.split, _STAGES)) if word in words), None
    )
