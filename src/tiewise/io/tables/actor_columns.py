"""Tables of actors without ids, as SIENA keeps them: a row per actor, and a column per wave."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tiewise.errors import DataError, listing
from tiewise.io.grid import Grid
from tiewise.io.headers import headed
from tiewise.io.numbers import NOT_AVAILABLE, is_number
from tiewise.network.names import find

_WAVE_LETTER = re.compile(r"^[VTWtw](?=\d+$)")
"""Before a wave's number. R calls columns without names V1, V2 and so on."""


def side_by_side(tables: Mapping[str, Grid], waves: Sequence[int | str]) -> Grid:
    """One table with a header. A table that has a header of attributes keeps it."""
    columns: dict[str, Sequence[object]] = {}
    for name, grid in tables.items():
        if not len(grid):
            raise DataError(f"{grid.place.name} is empty. It needs a row per actor.")
        titles, body = _titled(name, grid, waves)
        for k, title in enumerate(titles):
            cells = [cell or "NA" for cell in body.column(k).cells]  # a blank row would be dropped
            first, size = next(((own, len(cells)) for own, cells in columns.items()), ("", len(body)))
            if size != len(body):
                raise DataError(
                    f"{grid.place.name} has {len(body):,} rows, but {first!r} has {size:,}. "
                    "Give each actor a row in both."
                )
            if title and columns.setdefault(title, cells) != cells:
                raise DataError(
                    f"{grid.place.name}: its column {title!r} differs from that of another table in nodes=. "
                    "Put the rows in one order, or rename the column."
                )
    place = listing(grid.place.name for grid in tables.values())
    return replace(
        Grid.from_columns(place, list(columns), list(columns.values())),
        decimal_comma=any(grid.decimal_comma for grid in tables.values()),
        orders={title: order for grid in tables.values() for title, order in grid.orders.items()},
        text_columns=frozenset().union(*(grid.text_columns for grid in tables.values())),
    )


def _titled(name: str, grid: Grid, waves: Sequence[int | str]) -> tuple[list[str], Grid]:
    top = grid.row(0)
    typed_header = grid.typed and not grid.headless
    bare = grid.headless or all(is_number(text) or text in NOT_AVAILABLE for text in top)
    if bare and not typed_header:
        if grid.width not in (1, len(waves)):
            raise DataError(
                f"{grid.place.name} has {grid.width} columns, but the waves are {listing(waves, 12)}. Give "
                f"{name!r} one column, or one per wave, or a header that names the wave of each."
            )
        return [name] if grid.width == 1 else [f"{name}_{wave}" for wave in waves], grid
    table = headed(grid)
    at = [find(_WAVE_LETTER.sub("", title), waves) for title in table.header]
    return [
        own if k is None else f"{name}_{waves[k]}" for own, k in zip(table.header, at, strict=True)
    ], table.body
