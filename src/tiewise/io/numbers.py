"""Numbers as people write them, and what the values of ties mean."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.errors import DataError
from tiewise.io.grid import Column, Place
from tiewise.io.options import Options
from tiewise.network.names import as_text

NOT_AVAILABLE = ("NA", "NaN", "nan", "<NA>")
ANSWERS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
UNOBSERVED, IMPOSSIBLE, FIXED = np.nan, np.inf, -np.inf
"""The states that stand among the values of ties until a network is assembled."""

_NUMBER = re.compile(r"[+\-−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = {mark: re.compile(rf"[+\-−]?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+") for mark in ".,"}
_MEANINGS = {"missing": UNOBSERVED, "impossible": IMPOSSIBLE, "fixed": FIXED}
_SIENA_FIXED = 11
_SIENA_CODES = (0, 1, 9, 10, _SIENA_FIXED)


class AmbiguousNumber(Exception):
    """A text that two conventions read differently."""

    def message(self, where: str) -> str:
        return (
            f"{where}: the mark in {self.args[0]!r} could be a decimal mark or separate thousands. "
            'Name the decimal mark with decimal="." or decimal=",".'
        )


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))


def parse_numbers(texts: Array, decimal: str | None, decimal_comma: bool) -> Floats:
    """The numbers of one column's distinct texts, with NaN for any other text."""
    if decimal:
        other = "." if decimal == "," else ","
        plain = [
            text.replace(other, "") if _GROUPED[other].fullmatch(text.split(decimal)[0]) else text
            for text in texts
        ]
        numeric = [is_number(text) and other not in text for text in plain]
    else:
        plain, numeric = list(texts), [is_number(text) for text in texts]
        _refuse_ambiguous([text for text, sound in zip(plain, numeric, strict=True) if sound], decimal_comma)
    numbers = np.array(
        [_number(text) if sound else np.nan for text, sound in zip(plain, numeric, strict=True)]
    )
    return np.where(np.isinf(numbers), np.nan, numbers)


def _refuse_ambiguous(texts: list[str], decimal_comma: bool) -> None:
    marked = {mark: [text for text in texts if mark in text] for mark in ".,"}
    for mark, suspect in {",": True, ".": decimal_comma or bool(marked[","])}.items():
        if suspect and marked[mark] and all(map(_GROUPED[mark].fullmatch, marked[mark])):
            raise AmbiguousNumber(marked[mark][0])


def tie_values(
    cells: Column, place: Place, blank: float | None, decimal_comma: bool, options: Options
) -> Floats:
    """The value of each cell, after the user's codes. A blank is `blank`, or else an error."""
    try:
        values = parse_numbers(cells.texts, options.decimal, decimal_comma)
    except AmbiguousNumber as problem:
        raise DataError(problem.message(place.at(cells.first(problem.args[0])))) from None
    by_text, by_number = _declared(options.codes)
    words = ANSWERS | {text.casefold(): UNOBSERVED for text in NOT_AVAILABLE}
    words |= ({} if blank is None else {"": blank}) | by_text
    recoded = values.copy()
    for code, meaning in by_number.items():
        recoded[values == code] = meaning
    if _hides_fixed_ties(values, recoded):
        raise DataError(
            f"{place.name}: among ties of 0 and 1, the code 11 is SIENA's for a tie that cannot end. As an "
            'ordinary tie it would make all ties seem to last. Declare it with codes={11: "fixed"}. If such '
            "ties could have ended, leave 11 out of codes= and use select(min_value=1)."
        )
    for k in np.flatnonzero(np.isnan(values)):
        text = cells.texts[k]
        if text.casefold() not in words:
            fault = f"the value {text!r} is not a number" if text else "the value is blank"
            raise DataError(
                f"{place.at(cells.first(text))}: {fault}. Write a plain number, name the decimal= mark, "
                f'or say what it means, as in codes={{"{text}": "missing"}} or codes={{"{text}": 1}}.'
            )
        recoded[k] = words[text.casefold()]
    return np.asarray(recoded[cells.codes])


def _hides_fixed_ties(values: Floats, recoded: Floats) -> bool:
    """Whether data that are binary but for their codes have SIENA's structural one recoded as a plain tie."""
    plain = np.isfinite(recoded)
    return bool(np.isin(values[plain], _SIENA_CODES).all() and (recoded[values == _SIENA_FIXED] == 1).any())


def _declared(codes: Mapping[Any, Any]) -> tuple[dict[str, float], dict[float, float]]:
    by_text, by_number = {}, {}
    for code, meaning in codes.items():
        key, word = as_text(code), as_text(meaning)
        if word not in _MEANINGS and not is_number(word):
            raise DataError(
                f"codes gives {code!r} the meaning {meaning!r}. "
                'Use "missing", "impossible", "fixed" or a number.'
            )
        value = _MEANINGS[word] if word in _MEANINGS else _number(word)
        if not is_number(key):
            by_text[key.casefold()] = value
        elif number := _number(key):
            by_number[number] = value
        else:
            raise DataError("0 always means no tie, so codes cannot give it another meaning.")
    return by_text, by_number
