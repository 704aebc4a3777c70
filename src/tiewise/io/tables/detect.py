"""Which of the three layouts a table has."""

import re
from dataclasses import replace

import numpy as np

from tiewise.errors import DataError, listing
from tiewise.io.grid import Grid
from tiewise.io.headers import TITLE_ROWS, Table, below_title, find_table, headed
from tiewise.io.numbers import is_number
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.incidence import incidence_grid
from tiewise.io.tables.local_ids import group_columns, without_groups
from tiewise.io.tables.matrices import SAMPLE_ROWS, matrix_ties, two_mode
from tiewise.io.tables.stray_rows import refuse_questions, without_rows
from tiewise.io.tables.survey_advice import refuse_wide
from tiewise.io.tables.surveys import questions, survey
from tiewise.io.tables.tie_lists import ENDS, TIE_ROLES, headerless, tie_list


class UnknownShape(DataError):
    """A table that is not about couples at all."""


def table_ties(grid: Grid, options: Options) -> list[RawTies]:
    """Read a list of ties, a survey or a matrix. Only the ties must have the columns that the user named."""
    main = options.holds == "ties"
    grid = without_rows(grid, options.skip_rows)
    if not len(grid):
        raise DataError(f"{grid.place.name} is empty. A table without ties still needs its header.")
    numbers = {str(k + 1) for k in range(grid.width)}
    by_number = all(str(options.columns.get(end)) in numbers for end in ENDS)
    # Otherwise a tie from 1 to 2 would pass for the header.
    unnamed = by_number and not find_table(grid, ENDS, replace(options, columns={}))
    if unnamed and (numbered := headerless(below_title(grid), options)) is not None:
        return [tie_list(numbered, options)]
    shape = "survey" if options.nominations else options.shape
    if shape == "survey" or (shape is None and not _lists_ties(grid, options)):
        tops = [k for k in range(min(len(grid), TITLE_ROWS)) if questions(grid.row(k), options)]
        if shape or (tops and find_table(grid[tops[0] : tops[0] + 1], ["id"], options)):
            return survey(headed(grid[tops[0] :] if tops else below_title(grid)), options)
    table = None
    if shape == "list" or (shape is None and _lists_ties(grid, options)):
        table = find_table(grid, ENDS, options)
    if table is not None:
        table.require_named(TIE_ROLES if main else (), options)
        return [_listed(table, options)]
    grid = below_title(grid)
    source_named = "source" in options.columns and main
    for layout in (incidence_grid, matrix_ties) if shape != "list" and not source_named else ():
        if (raw := layout(grid, options)) is not None:
            return [raw]
    if shape != "matrix" and (table := headerless(grid, options)) is not None:
        return [tie_list(table, options)]
    if source_named:
        headed(grid).require_named(TIE_ROLES, options)
    if main and shape is None and all(grid.row(0)[1:]):
        table = headed(grid)
        if lists := _columns_of_lists(table):
            return survey(table, replace(options, nominations=lists))
        if questions(table.header, options):
            return survey(table, options)
        refuse_wide(table, {}, options)
    raise _unrecognised(grid)


def _listed(table: Table, options: Options) -> RawTies:
    ends = [table.role(role, options) for role in ENDS]
    refuse_questions(table, ends[0] or 0, skippable=options.holds == "ties")
    roles = [table.role(role, options) for role in TIE_ROLES]
    if options.local_ids or set(roles).isdisjoint(group_columns(table.header, options)):
        table = without_groups(table, ends, options)
    raw = tie_list(table, options)
    return replace(raw, notes=(*table.notes, *raw.notes))


def _columns_of_lists(table: Table) -> list[str]:
    """The columns such as `friends` in which a cell names several. A lone number there may be a count."""
    return [
        name
        for k, name in enumerate(table.header)
        if name.casefold() in ("friends", "nominations", "nominees", "alters", "choices")
        and any(re.search("[,;|\n]", text) for text in table.body.column(k).texts)
    ]


def _lists_ties(grid: Grid, options: Options) -> bool:
    """A matrix of the actors a to j has `i` and `j` in its header too, but also in its first column."""
    table = find_table(grid[:TITLE_ROWS], ENDS, options)
    if table is None:
        return False
    side = set(grid.texts[grid.codes[: TITLE_ROWS + grid.width, 0]])
    return not (len(table.header) > 2 and set(table.header[1:]) <= side)


def _unrecognised(grid: Grid) -> DataError:
    name, inner = grid.place.name, grid.texts[np.unique(grid.codes[1:SAMPLE_ROWS, 1:])]
    if "0" in inner and set(inner) <= {"", "0", "1"}:
        return two_mode(name, "its rows and columns are not the same actors")
    top = listing(repr(text[:40]) for text in grid.row(0))
    sizes = f"It has {len(grid):,} rows and {grid.width:,} columns, and starts with {top}."
    example = '{"source": 1, "target": 2, "value": 3}'
    if grid.width > 1 and not any(map(is_number, grid.row(0))):
        example = f'{{"source": "{grid.row(0)[0]}", "target": "{grid.row(0)[1]}"}}'
    return UnknownShape(
        f"{name} is not a list of ties with `source` and `target`, nor a square matrix "
        f'(for a matrix of two modes, say two_mode=True and shape="matrix"). {sizes} '
        f"If it lists ties, name its columns, as in columns={example}, or number them if it has no header. "
        'If it is a survey, name its questions, as in nominations="friend", or nominations="friend{wave}" if '
        "it has several waves side by side. "
        "If its cells were split wrongly, name the separator with sep=."
    )
