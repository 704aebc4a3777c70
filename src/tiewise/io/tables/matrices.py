"""Square tables with a cell per couple."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Ints
from tiewise.errors import DataError, listing
from tiewise.io.grid import Column, Grid, Place
from tiewise.io.headers import Table, refuse_summary
from tiewise.io.numbers import NOT_AVAILABLE, UNOBSERVED, is_number
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.network.limits import require_within
from tiewise.network.names import id_suggestion

_DIAGONAL = ("", "0", "0.0", "-", ".", "FALSE", *NOT_AVAILABLE)
SAMPLE_ROWS = 100
"""Rows from which a layout is guessed. Every cell is checked later, when its value is read."""
_MOST_ROWS_IN_DOUBT = 5
"""A list of ties has at most five columns with a role, so a larger square of numbers is a matrix."""


def two_mode(place: str, evidence: str) -> DataError:
    return DataError(
        f"{place} seems to hold two-mode data, such as people by events: {evidence}. "
        "If so, say two_mode=True (--two-mode), and its rows are the first mode."
    )


def numbered(size: int, place: str) -> list[str]:
    require_within("actors", size, place)
    return [str(k + 1) for k in range(size)]


def couples_of(ids: list[str], source: Ints, target: Ints) -> tuple[Column, Column]:
    texts = np.array(ids, dtype=object)
    return Column(source, texts), Column(target, texts)


def require_distinct(labels: list[str], place: Place) -> None:
    seen = set()
    for row, label in enumerate(labels):
        if not label:
            raise DataError(f"{place.at(row)}: an actor has no id. Fill it in, or delete it.")
        if label in seen:
            raise DataError(
                f"{place.at(row)}: the id {label!r} occurs twice. Give each actor an id of their own."
            )
        seen.add(label)


def filled_cells(matrix: Any) -> tuple[Ints, Ints, Array]:
    """The rows, columns and values of the cells of a NumPy or SciPy matrix that are not 0."""
    if isinstance(matrix, np.ndarray):
        cells = matrix.astype(float).filled(np.nan) if np.ma.isMaskedArray(matrix) else np.asarray(matrix)  # type: ignore[attr-defined]
        row, column = cells.nonzero()
        return row, column, cells[row, column]
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    return cells.row, cells.col, cells.data


def array_ties(matrix: Any, name: str, rows: Sequence[str] = (), columns: Sequence[str] = ()) -> RawTies:
    """A NumPy or SciPy matrix. NaN and masked cells are unobserved."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise two_mode(name, f'its shape is {matrix.shape} (if it is a list of ties, say shape="list")')
    ids = list(rows or columns) or numbered(matrix.shape[0], name)
    require_distinct(ids, Place(name))
    if ids:
        refuse_summary(ids[-1], name)
    index = {label: k for k, label in enumerate(ids)}
    if index.keys() != set(columns := as_rows(list(columns or ids), ids)):
        raise two_mode(name, "its rows and columns have different labels")
    source, target, values = filled_cells(matrix)
    ends = couples_of(ids, source, np.array([index[label] for label in columns], int)[target])
    bare = ids == numbered(len(ids), name)
    return RawTies(
        Place(name),
        "matrix",
        *ends,
        Column.of(values),
        blank=UNOBSERVED,
        actors=ids,
        positional=bare and not rows,
    )


def matrix_ties(grid: Grid, options: Options) -> RawTies | None:
    """The grid as a matrix, or None if it is not laid out as one."""
    top, side = grid.row(0), list(grid.texts[grid.codes[:, 0]])
    size, rest = len(grid), grid[1:]
    if size > 1 and grid.widths[0] == grid.widths[1] - 1 and not top[-1] and top[0]:
        top = ["", *top[:-1]]  # R writes no corner cell
    columns = as_rows(top[1:], side[1:])
    shared = set(columns) & set(side[1:])
    numeric = all(is_cell(text, options) for text in grid.texts[np.unique(grid.codes[:2])])
    # The margins of a bare matrix repeat a few values, unless it holds distances; labels never do.
    labels_only = size > 3 and len(shared) == len(columns) == size - 1
    if labels_only and top[0] == "0":
        labels_only = set(grid.texts[np.unique(rest.codes[:, 1:])]) <= {"0", "1"}
    headed = not top[0] or (not numeric and grid.width > 2) or labels_only
    if headed and shared and 2 * len(shared) >= size - 1:
        return _with_attributes(rest, side[1:], columns, options)
    if numeric and size == grid.width:
        return _bare(grid, options)
    if size == grid.width + 1 and are_names(top) and holds_cells(rest.codes, grid, options):
        labels = as_rows(top, numbered(grid.width, grid.place.name))
        unlabelled = labels != top
        return _labelled(rest, rest.codes, labels, labels, unlabelled) if _is_matrix(rest, options) else None
    if size == grid.width - 1 and are_names(side) and holds_cells(grid.codes[:, 1:], grid, options):
        return _labelled(grid, grid.codes[:, 1:], side, side)
    return None


def _with_attributes(grid: Grid, rows: list[str], columns: list[str], options: Options) -> RawTies:
    """A labelled matrix. A last column without a row is an attribute, or an actor who did not answer."""
    refuse_summary(columns[-1], f"{grid.place.name}, header")
    cells, known = grid.codes[:, 1:], set(rows)
    size = max(k for k, label in enumerate(columns, 1) if label in known)
    usual = set(grid.texts[np.unique(cells[:, :size])]) if size < len(columns) else set()
    extra = {label: grid.texts[cells[:, k]] for k, label in enumerate(columns[size:], size)}
    described = [label for label, own in extra.items() if _unlike_ties(own, usual, options)]
    if not described or options.holds != "ties":
        return _labelled(grid, cells, rows, columns)
    if described[0] != columns[size]:
        raise DataError(
            f"{grid.place.name}: the column {columns[size]!r} has no row. If it is an attribute, as "
            f"{described[0]!r} is, move it to the end. If it is an actor, add a row of NA."
        )
    require_distinct(columns, Place(f"{grid.place.name}, header"))
    raw = _labelled(grid, cells[:, :size], rows, columns[:size])
    table = pd.DataFrame(extra, index=rows).reindex(columns[:size])
    nodes = Table.of(grid.place.name, columns[:size], {label: table[label] for label in extra})
    return replace(
        raw,
        nodes=replace(nodes, body=replace(nodes.body, decimal_comma=grid.decimal_comma)),
        notes=(f"{grid.place.name}: read {listing(map(repr, extra))} as attributes.",),
    )


def _unlike_ties(column: Array, usual: set[str], options: Options) -> bool:
    """Whether most actors have a value here, and none that the matrix has, nor all the same code."""
    filled = [text for text in column if text not in ("", *NOT_AVAILABLE)]
    values = set(filled)
    if 2 * len(filled) <= len(column) or not values.isdisjoint({*usual, "0"}):
        return False
    return len(values) > 1 or not is_cell(filled[0], options)


def are_names(labels: list[str]) -> bool:
    return len(labels) > 2 and len(set(labels)) == len(labels)


def is_cell(text: str, options: Options) -> bool:
    return text in (*_DIAGONAL, "TRUE", "True", "False", *options.codes) or is_number(text)


def holds_cells(codes: Ints, grid: Grid, options: Options) -> bool:
    return all(is_cell(text, options) for text in grid.texts[np.unique(codes[:SAMPLE_ROWS])])


def as_rows(columns: list[str], rows: list[str]) -> list[str]:
    """The column labels as the rows spell them. R turns `1` into `X1` or `V1`, and a space into a dot."""
    own = {row.casefold().replace(" ", "."): row for row in rows}
    for skipped in (0, 1) if all(label[:1] in "XV" for label in columns) else (0,):
        found = [own.get(label[skipped:].casefold().replace(" ", "."), "") for label in columns]
        if set(found) == set(rows) != set(columns):
            return found
    return columns


def _is_matrix(grid: Grid, options: Options) -> bool:
    """A small square of numbers could as well be a few ties, unless its zeros say otherwise."""
    if len(grid) > _MOST_ROWS_IN_DOUBT or options.shape == "matrix":
        return True
    cells = grid.texts[grid.codes]
    unlike_ids = len(grid) > 3 and (cells[:, :2] == "0").any(axis=0).all()
    return bool(unlike_ids) or set(cells.flat) <= {"0", "1"} or set(np.diagonal(cells)) <= set(_DIAGONAL)


def _bare(grid: Grid, options: Options) -> RawTies:
    if not _is_matrix(grid, options):
        raise DataError(
            f'{grid.place.name} could be a matrix or a list of ties. Say which with shape="matrix", or '
            'with the numbers of its columns, as in columns={"source": 1, "target": 2, "value": 3}.'
        )
    ids = numbered(len(grid), grid.place.name)
    return _labelled(grid, grid.codes, ids, ids, positional=True)


def _labelled(
    grid: Grid, cells: Ints, rows: list[str], columns: list[str], positional: bool = False
) -> RawTies:
    refuse_summary(rows[-1], grid.place.at(-1))
    refuse_summary(columns[-1], f"{grid.place.name}, header")
    require_distinct(rows, grid.place)
    require_distinct(columns, Place(f"{grid.place.name}, header"))
    position = {label: k for k, label in enumerate(columns)}
    for k, label in enumerate(rows):
        if label not in position:
            hint = id_suggestion(label, position.keys() - set(rows))
            raise DataError(
                f"{grid.place.at(k)}: the row {label!r} has no column.{hint} "
                "Rows and columns must name the same actors; for two-mode data, say two_mode=True."
            )
    zeros = np.isin(cells, [k for k, text in enumerate(grid.texts) if text in ("0", "0.0", "FALSE")])
    own = np.array([position[label] for label in rows], int)
    diagonal = np.zeros(cells.shape, bool)
    diagonal[np.arange(len(rows)), own] = True
    # People who write no zeros leave those cells blank.
    written = bool((zeros & ~diagonal).any())
    if written:
        require_full_rows(grid)
    marks = [k for k, text in enumerate(grid.texts) if text in _DIAGONAL or not is_number(text)]
    row, column = np.nonzero(~zeros & ~(diagonal & np.isin(cells, marks)))
    return RawTies(
        grid.place[row],
        "matrix",
        *couples_of(columns, own[row], column),
        Column(cells[row, column], grid.texts)[:],
        blank=UNOBSERVED if written else 0.0,
        decimal_comma=grid.decimal_comma,
        actors=columns,
        positional=positional,
        answered=rows if len(rows) < len(columns) else None,
    )


def require_full_rows(grid: Grid) -> None:
    usual = Counter(grid.widths.tolist()).most_common(1)[0][0]
    if (short := grid.widths < min(usual, grid.width)).any():
        rows = np.flatnonzero(short)
        raise DataError(
            f"{grid.place.at(rows[0])}: this row of the matrix has {grid.widths[rows[0]]} cells, "
            f"where others have {usual}. Complete it."
        )
