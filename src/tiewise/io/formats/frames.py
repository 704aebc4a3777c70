"""Data frames of any library, and dicts of columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from tiewise.errors import DataError
from tiewise.io.formats.common import reading
from tiewise.io.grid import Grid
from tiewise.network.limits import require_within
from tiewise.network.names import as_text


def frame_grid(frame: Any, name: str) -> Grid:
    return replace(_grid(frame, name), typed=True)


def _grid(frame: Any, name: str) -> Grid:
    if isinstance(frame, Mapping):
        with reading(name, "a dict of columns"):
            frame = pd.DataFrame(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame()
    if not isinstance(frame, pd.DataFrame):
        import narwhals

        other = narwhals.from_native(frame, pass_through=True)
        other = other.collect() if isinstance(other, narwhals.LazyFrame) else other
        if not isinstance(other, narwhals.DataFrame):
            raise DataError(
                f"{name} is of type {type(frame).__name__}. Give a path, a data frame, a matrix or a graph."
            )
        return Grid.from_columns(name, other.columns, [column.to_list() for column in other.iter_columns()])
    require_within("cells", frame.size, name)
    header, columns = list(frame.columns), [column for _, column in frame.items()]
    index = frame.index
    plain_index = (
        isinstance(index, pd.RangeIndex) and index.name is None and (index.start, index.step) == (0, 1)
    )
    if plain_index and isinstance(frame.columns, pd.RangeIndex) and frame.columns.start == 0:
        return Grid.from_columns(name, None, columns)
    if not plain_index or (len(index) and set(header) == set(index)):
        levels = [index.get_level_values(k) for k in range(index.nlevels)]
        header = [None if level.name in header else level.name for level in levels] + header
        columns = levels + columns
    orders = {
        as_text(title): tuple(map(as_text, column.dtype.categories))
        for title, column in frame.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    }
    return replace(Grid.from_columns(name, header, columns), orders=orders)
