"""Names of actors, waves, relations and groups, as text and as people refer to them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing, suggestion

WAVE = "{wave}"
"""In the name of a column, or alone in a condition: each wave in turn."""
_LARGEST_WHOLE = 1e19
"""Just past the 64-bit integers. A larger float is no id, and keeps its exponent."""
_LONGEST_COMPARED, _MOST_COMPARED = 100, 20_000
"""Characters of an id, and known ids, searched for a likely misspelling. They keep an error quick."""


def as_text(cell: object) -> str:
    """What a person sees in a cell: the number 1.0 is `1`, and a missing value is empty."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell).strip("\0\ufeff\u200b").strip()
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if isinstance(cell, float | np.floating):
        if float(cell).is_integer() and abs(float(cell)) < _LARGEST_WHOLE:
            return str(int(cell))
        return "" if math.isnan(cell) else str(cell)
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def within_group(group: str, name: str) -> str:
    """The name of an actor, or of a smaller group, whose own name is unique only within its group."""
    return f"{group}/{name}"


def reading_order(names: Iterable[str]) -> list[str]:
    """Whole numbers by size, then text."""
    return sorted(names, key=lambda name: (len(name) if name.isdecimal() else math.inf, name))


def natural_order(names: Iterable[str]) -> list[str]:
    """As people list them: each run of digits by its size, so `2b` and `A2` precede `10a` and `A10`."""

    def key(name: str) -> tuple[list[str | tuple[int, str]], str]:
        parts = re.split(r"0*([0-9]+)", name.casefold())
        return [(len(part), part) if k % 2 else part for k, part in enumerate(parts)], name

    return sorted(names, key=key)


def number_in(name: object) -> int | None:
    """The one whole number in a name such as `T2`."""
    found = re.fullmatch(r"\D*(\d{1,18})\D*", str(name))
    return int(found[1]) if found else None


def find(wanted: object, names: Sequence[int | str]) -> int | None:
    """The position of a name: as typed, else in any letter case, else `2` for `T2` or `02`."""
    text = as_text(wanted)
    if text in (spelled := [str(name) for name in names]):
        return spelled.index(text)
    near = [k for k, name in enumerate(spelled) if name.casefold() == text.casefold()]
    if not near and text.isdecimal() and (number := number_in(text)) is not None:
        near = [k for k, name in enumerate(spelled) if number_in(name) == number]
    return near[0] if len(near) == 1 else None


def id_suggestion(unknown: str, ids: Iterable[str]) -> str:
    """A `suggestion` for an id, which may be any cell of a large file."""
    return suggestion(unknown[:_LONGEST_COMPARED], list(islice(ids, _MOST_COMPARED)))


def position(wanted: object, names: Sequence[int | str], kind: str) -> int:
    found = find(wanted, names)
    if found is None:
        hint = suggestion(as_text(wanted), map(str, names))
        raise DataError(f"There is no {kind} {wanted!r}.{hint} The data have {listing(names, 20)}.")
    return found


def positions(wanted: object, names: Sequence[int | str], kind: str) -> list[int]:
    """The positions of one name or of several, in the order asked for."""
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str | Real)
    found = [position(item, names, kind) for item in (wanted if several else [wanted])]  # type: ignore[attr-defined]
    if not found:
        raise DataError(f"Choose at least one {kind}, out of {listing(names, 20)}.")
    return list(dict.fromkeys(found))


def wave_labels(names: Iterable[object]) -> tuple[int | str, ...]:
    """Waves named by plain whole numbers are integers; any others are text."""
    texts = [as_text(name) for name in names]
    return tuple(int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text for text in texts)
