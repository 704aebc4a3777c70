"""Rows that are not data: those that the user names, the text of the questions, and notes under a table."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Array
from tiewise.errors import DataError, listing
from tiewise.io.grid import Grid
from tiewise.io.headers import SUMMARIES, TITLE_ROWS, Table
from tiewise.io.numbers import NOT_AVAILABLE, is_number

_SENTENCE = 3
"""Words that make a lone cell a remark, where no id has as many."""
_COMPARED_ROWS = 1000
"""Rows that show what a column's cells look like. More would cost time and tell little more."""


def without_rows(grid: Grid, numbers: Sequence[int]) -> Grid:
    """Without the rows of skip_rows=, which are numbered as in messages."""
    lines = grid.place.lines
    if not numbers or lines is None or not len(lines):
        return grid
    if max(numbers) > lines[-1]:
        raise DataError(
            f"skip_rows has {max(numbers)}, but {grid.place.name} ends at {grid.place.unit} {lines[-1]}."
        )
    return grid[~np.isin(lines, numbers)].trimmed()


def _is_prose(text: str, column: Array) -> bool:
    """Whether a cell reads as words about its column, and unlike the column's other cells."""
    others = [other for other in column if other and other not in NOT_AVAILABLE]
    if text in others or text in NOT_AVAILABLE or is_number(text) or not any(map(str.isalpha, text)):
        return False
    if any(mark in text and not any(mark in other for other in others) for mark in "?:"):
        return True
    if others and all(map(is_number, others)):
        return True
    if (
        others
        and all(any(map(str.isdecimal, other)) for other in others)
        and not any(map(str.isdecimal, text))
    ):
        return True
    return len(text.split()) > max((len(other.split()) for other in others), default=1)


def refuse_questions(table: Table, own: int, skippable: bool) -> None:
    """Refuse a second header row. `own` is a column of ids; `skippable` says that skip_rows= applies."""
    body = table.body
    if len(body) < 3:
        return
    first, below = body.row(0), body.codes[1:_COMPARED_ROWS]

    def is_question(k: int) -> bool:
        repeats_header = first[k].casefold() == table.header[k].casefold()
        return repeats_header or _is_prose(first[k], body.texts[np.unique(below[:, k])])

    if first[own] in ("", "-"):
        if not any(map(str.isdecimal, "".join(first))) and skippable and body.place.lines is not None:
            raise DataError(
                f"{body.place.at(0)}: the row under the header has no id. Fill it in; or if the row is a "
                f"second header, pass over it with skip_rows=[{body.place.lines[0]}]."
            )
        return
    if (body.codes[1:] == body.codes[0, own]).any() or not is_question(own):
        return
    filled = np.flatnonzero(body.codes[0]).tolist()
    if len(filled) > 1 and sum(map(is_question, filled)) > len(filled) / 2:
        line = body.place.lines[0] if skippable and body.place.lines is not None else None
        remedy = "Delete it" if line is None else f"Pass over it with skip_rows=[{line}]"
        raise DataError(
            f"{body.place.at(0)}: {listing((repr(first[k][:40]) for k in filled), 3)} seem to be the text "
            f"of the questions. {remedy}; if it is an actor's row, move it further down."
        )


def without_totals(table: Table, own: int, labels: Sequence[int]) -> Table:
    """Without a last row of totals, whose label is in the ids' column `own` or in one of `labels`."""
    body = table.body
    for k in [own, *labels] if len(body) > 1 else ():
        label = body.row(len(body) - 1)[k]
        if label.casefold() in SUMMARIES and np.count_nonzero(body.codes == body.codes[-1, k]) == 1:
            note = f"{body.place.at(-1)}: passed over the row {label!r}, as one of totals or averages."
            return replace(table, body=body[:-1], notes=(*table.notes, note))
    return table


def without_footnotes(table: Table, own: int, named: Collection[str] = ()) -> Table:
    """Without the remarks under a table of actors. `own` is the column of ids, `named` those in the ties."""
    body, lines = table.body, table.place.lines
    filled = np.count_nonzero(body.codes, axis=1)
    start = len(body)
    for row in range(len(body) - 1, max(len(body) - TITLE_ROWS, 0), -1):
        code = body.codes[row, own]
        text = body.texts[code] if code else next(filter(None, body.row(row)))
        if filled[row] > 2 or text in named or (code and np.count_nonzero(body.codes == code) > 1):
            break
        apart = lines is not None and lines[row] - lines[row - 1] > 1
        others = body.texts[np.unique(body.codes[: min(row, _COMPARED_ROWS), own])]
        prose = _is_prose(text, others)
        sparse = filled[row] < filled[:row].min() or ":" in text
        if (prose and apart and (filled[row] == 1 or sparse)) or (
            prose and filled[row] == 1 and len(text.split()) >= _SENTENCE and (sparse or ":" in text)
        ):
            start = row
        elif apart and code and filled[row] == 1 and sparse and " " in text:
            raise DataError(
                f"{body.place.at(row)}: {text!r} stands apart under the table, and could be an actor or a "
                "remark. Delete the empty row above it if it is an actor, and else delete it."
            )
    # An actor's row among the remarks keeps them all, for the checks that follow.
    remarks = body[start:]
    if not len(remarks) or any(is_number(text) for text in remarks.column(own).texts):
        return table
    shown = listing((repr(next(filter(None, remarks.row(k)))[:60]) for k in range(len(remarks))), 3)
    note = f"{remarks.place.at(0)}: passed over {shown}, as a remark under the table."
    return replace(table, body=body[:start], notes=(*table.notes, note))
