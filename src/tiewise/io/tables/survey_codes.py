"""A survey's codes for no answer, in the columns that describe the respondents."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.errors import listing
from tiewise.io.headers import Table
from tiewise.io.numbers import is_number
from tiewise.io.options import Options
from tiewise.network.names import as_text


def without_codes(table: Table, columns: Sequence[int], options: Options) -> Table:
    """With a blank for each code that means missing or absent, or is negative.

    A number that lies among a variable's other values, as 99 does among scores up to 100, stays a value.
    Columns whose names differ only in their digits are one variable.
    """
    meanings = {_plain(code): meaning for code, meaning in options.codes.items()}
    codes = {code for code in meanings if meanings[code] in ("missing", "absent") or code.startswith("-")}
    if not codes:
        return table
    body, variables = table.body, dict[str, list[int]]()
    for k in columns:
        variables.setdefault(re.sub(r"\d+", "", table.header[k]), []).append(k)
    cells, counts = body.codes.copy(), []
    for own in variables.values():
        texts = {position: _plain(body.texts[position]) for position in np.unique(cells[:, own])}
        values = [_number(text) for text in texts.values() if is_number(text) and text not in codes]
        low, high = min(values, default=np.inf), max(values, default=-np.inf)
        coded = [
            position
            for position, text in texts.items()
            if text in codes and not (is_number(text) and low < _number(text) < high)
        ]
        for k in own:
            if (blanked := np.isin(cells[:, k], coded)).any():
                cells[blanked, k] = 0
                counts.append(f"{blanked.sum():,} in {table.header[k]}")
    notes = (f"Codes read as blanks: {listing(counts, 20)}.",) if counts else ()
    return replace(table, body=replace(body, codes=cells), notes=(*table.notes, *notes))


def _plain(code: object) -> str:
    return as_text(code).casefold().removesuffix(".0")


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("−", "-"))
