"""Matrices of two modes, with a row for each actor of the first and a column for each of the second."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, listing
from tiewise.io.grid import Column, Grid, Place
from tiewise.io.headers import columns_for, refuse_summary
from tiewise.io.numbers import NOT_AVAILABLE, UNOBSERVED
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables import matrices

SECOND = "b2/"
"""What an id of the second mode starts with, where both modes are numbered from the same start."""
_WIDEST_LIST = 5
"""A list of ties has at most five columns with a role."""
_MOSTLY = 0.75
"""With over this share of numbers it is a matrix, and the other cells are refused by their place."""
_BINARY = {"", "0", "1", "0.0", "1.0", "TRUE", "FALSE", "True", "False", *NOT_AVAILABLE}


def numbered_apart(first: Sequence[str], second: Sequence[str], place: str) -> bool:
    """Whether each mode counts its own actors, so that one number stands for two."""
    shared = set(first) & set(second)
    if names := sorted(text for text in shared if not text.isdecimal()):
        raise DataError(
            f"{place}: {listing(map(repr, names), 4)} would be of both modes. Give the actors of the two "
            "modes different ids; or if a pair may be listed either way round, name the modes with "
            'mode="column".'
        )
    return bool(shared)


def note_on_numbers(example: str) -> str:
    return f"Both modes are numbered, so the ids of the second start with {SECOND}, as in {SECOND}{example}."


def incidence_ties(
    place: Place,
    shape: tuple[int, int],
    labels: Sequence[Sequence[str]],
    row: Ints,
    column: Ints,
    value: Column,
) -> RawTies:
    """The cells at `row` and `column`. Unlabelled rows and then columns count from 1, as in R."""
    numbers, notes = matrices.numbered(sum(shape), place.name), []
    rows, columns = list(labels[0]) or numbers[: shape[0]], list(labels[1]) or numbers[shape[0] :]
    if not rows or not columns:
        raise DataError(f"{place.name} needs a row and a column, one for an actor of each mode.")
    for own in (rows, columns):
        matrices.require_distinct(own, Place(place.name))
        refuse_summary(own[-1], place.name)
    if numbered_apart(rows, columns, place.name):
        notes.append(note_on_numbers(columns[0]))
        columns = [SECOND + label for label in columns]
    return RawTies(
        place,
        "matrix",
        *matrices.couples_of(rows + columns, row, column + len(rows)),
        value,
        blank=UNOBSERVED,
        actors=rows + columns,
        modes=np.repeat([0, 1], shape),
        positional=not any(map(len, labels)),
        directed=False,
        notes=tuple(notes),
    )


def _is_incidence(
    shape: Sequence[int], rows: Sequence[str], columns: Sequence[str], options: Options
) -> bool:
    """With mode= alone, a square matrix may as well have every actor on both margins."""
    if not (options.two_mode or options.mode):
        return False
    if shape[0] != shape[1] or set(rows) != set(columns):
        return True
    return bool(options.two_mode) and all(map(str.isdecimal, rows))


def array_content(
    matrix: Any, name: str, options: Options, rows: Sequence[str] = (), columns: Sequence[str] = ()
) -> RawTies:
    """A NumPy or SciPy matrix, of two modes if the options say so."""
    if matrix.ndim != 2 or not _is_incidence(matrix.shape, rows, columns, options):
        return matrices.array_ties(matrix, name, rows, columns)
    row, column, values = matrices.filled_cells(matrix)
    return incidence_ties(Place(name), matrix.shape, (rows, columns), row, column, Column.of(values))


def declared_two_mode(shape: Sequence[int], rows: Sequence[str], columns: Sequence[str]) -> bool:
    """In UCINET's files, a matrix has two modes if it is not square or its margins share no label."""
    return shape[0] != shape[1] or bool(rows and columns and set(rows).isdisjoint(columns))


def incidence_grid(grid: Grid, options: Options) -> RawTies | None:
    """The grid as a matrix of two modes, or None if it is not laid out as one."""
    if not (options.two_mode or options.mode) or len(grid) < 2:
        return None
    top = grid.row(0)
    if grid.widths[0] == grid.widths[1] - 1 and not top[-1] and top[0]:
        top = ["", *top[:-1]]  # R writes no corner cell
    numbered = not top[0] and len(set(top)) == len(top) > 2
    headed = numbered or not matrices.holds_cells(grid.codes[:1], grid, options)
    body = grid[1:] if headed else grid
    side = list(grid.texts[body.codes[:, 0]])
    sided = not matrices.holds_cells(body.codes[:, :1], grid, options)
    sided |= headed and (not top[0] or bool(columns_for(top[:1], "id", options)))
    sided |= matrices.are_names(side) and not _BINARY.issuperset(side)
    cells = body.codes[:, int(sided) :]
    rows, columns = side if sided else [], top[int(sided) :] if headed else []
    sample, times = np.unique(cells[: matrices.SAMPLE_ROWS], return_counts=True)
    fitting = times[[matrices.is_cell(text, options) for text in grid.texts[sample]]].sum()
    if fitting <= _MOSTLY * times.sum():
        return None
    could_be_list = grid.width <= _WIDEST_LIST and options.shape != "matrix" and not (headed and not top[0])
    if could_be_list and not _BINARY.issuperset(grid.texts[body.codes[:, min(1, grid.width - 1)]]):
        return None
    if not _is_incidence(cells.shape, rows, matrices.as_rows(columns, rows), options):
        return None
    zeros = np.isin(cells, [k for k, text in enumerate(grid.texts) if text in ("0", "0.0", "FALSE")])
    if zeros.any():
        matrices.require_full_rows(body)
    row, column = np.nonzero(~zeros)
    value = Column(cells[row, column], grid.texts)[:]
    raw = incidence_ties(body.place[row], cells.shape, (rows, columns), row, column, value)
    # People who write no zeros leave those cells blank.
    return replace(raw, blank=UNOBSERVED if zeros.any() else 0.0, decimal_comma=grid.decimal_comma)
