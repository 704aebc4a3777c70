"""R's .rda and .rds files: statnet networks, matrices, arrays, data frames, and lists of them."""

import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import DataError
from tiewise.io.formats.common import Bundle, Content, Contents, Refused, deferring, reading
from tiewise.io.formats.frames import frame_grid
from tiewise.io.formats.r_decoding import Classed, decoded
from tiewise.io.formats.statnet import statnet_content
from tiewise.io.grid import Grid, Place
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.incidence import array_content
from tiewise.io.tables.matrices import two_mode
from tiewise.network.limits import require_within
from tiewise.network.names import as_text


def read_r(path: Path, options: Options) -> Contents:
    with reading(path, "an R file"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdata|tiewise")
        objects = decoded(path)
        if path.suffix.casefold() == ".rds" or not isinstance(objects, dict):
            objects = {"": objects}
        found = _members(objects, f"{path}, object ", options)
    if not found:
        raise DataError(f"{path} holds no network, matrix or data frame, nor a list of them.")
    return found


def _members(items: Any, prefix: str, options: Options) -> Contents:
    found = []
    for key, item in items.items() if isinstance(items, dict) else enumerate(items, 1):
        place = f"{prefix}{key}".removesuffix(", object ")
        if (content := deferring(place, _content, item, place, options)) is not None:
            found.append((str(key), content))
    return found


def _content(item: Any, place: str, options: Options) -> Content | None:
    if isinstance(item, Classed):
        return statnet_content(item, place, options)
    if isinstance(item, pd.DataFrame):
        grid = frame_grid(item.reset_index(drop=item.index.dtype.kind in "iu"), place)
        texts = frozenset(as_text(title) for title, column in item.items() if column.dtype.kind in "UO")
        return replace(grid, text_columns=texts)
    if isinstance(item, dict | list):
        members = _members(item, f"{place}$" if ", object " in place else f"{place}, object ", options)
        return Bundle(Place(place), members, "list") if members else None
    if isinstance(item, SimpleNamespace):
        return _sparse(vars(item), place, options)
    if getattr(item, "ndim", 0) not in (2, 3):
        return None
    # A matrix with dimnames arrives as an xarray.
    labels = [
        [as_text(label) for label in item[axis].values] if axis in getattr(item, "coords", ()) else []
        for axis in getattr(item, "dims", range(item.ndim))
    ]
    cells = item.data if hasattr(item, "dims") else item
    if item.ndim == 3:
        return _array(cells, labels, place, options)
    if options.shape == "list":
        return _table(cells, labels, place, options)
    if cells.shape[0] == cells.shape[1] or options.two_mode or options.mode:
        return array_content(cells, place, options, *labels)
    error = two_mode(place, f'its shape is {cells.shape} (if it is a list of ties, say shape="list")')
    return Refused(Place(place), error, _table(cells, labels, place, options))


def _table(cells: Any, labels: list[list[str]], place: str, options: Options) -> Grid:
    rows, header = labels
    columns = list(np.ma.asarray(cells, float).filled(np.nan).T)
    if options.shape != "list":  # an actor of whom nothing is known keeps a row
        columns = [[as_text(cell) or "NA" for cell in column] for column in columns]
    if rows:
        header, columns = ["id", *(header or map(str, range(1, len(columns) + 1)))], [rows, *columns]
    return replace(Grid.from_columns(place, header or None, columns), typed=True)


def _array(cells: Any, labels: list[list[str]], place: str, options: Options) -> Bundle:
    """RSiena has the waves last, and sna has them first."""
    layouts = [np.moveaxis(cells, axis, 0) for axis in (0, 2)]
    fitting = [k for k, own in enumerate(layouts) if own.shape[1] == own.shape[2]]
    if options.two_mode:  # only RSiena has arrays of two modes
        fitting = [1]
    if not fitting:
        raise two_mode(place, f"its shape is {cells.shape}")
    if len(fitting) > 1:  # nobody has a tie to themselves
        fitting = [k for k in fitting if not np.nansum(np.abs(layouts[k].diagonal(axis1=1, axis2=2)))]
    if not fitting:
        raise DataError(
            f"{place} is a cube, so its waves could be its first dimension or its last. "
            "In R, save it as a list with a matrix per wave."
        )
    matrices, names = layouts[fitting[-1]], labels.pop(-fitting[-1])
    require_within("waves", len(matrices), place)
    members: Contents = [
        (name, array_content(matrix, place, options, *labels))
        for name, matrix in zip(names or map(str, range(1, len(matrices) + 1)), matrices, strict=True)
    ]
    return Bundle(Place(place), members, "list")


def _sparse(slots: dict[str, Any], place: str, options: Options) -> RawTies:
    """A matrix of the Matrix package. A symmetric one stores one triangle."""
    from scipy.sparse import coo_array, tril, triu

    kind, shape = str(slots["class"][0]), tuple(map(int, slots["Dim"]))
    require_within("actors", max(shape), place)
    names = slots["Dimnames"].values() if isinstance(slots["Dimnames"], dict) else slots["Dimnames"]
    labels = [[] if own is None else [as_text(label) for label in own] for own in names]
    size = len(slots.get("i", slots.get("j", ())))
    values: Floats = np.ma.asarray(slots.get("x", np.ones(size)), float).filled(np.nan)
    if kind[2] == "e":
        return array_content(values.reshape(shape, order="F"), place, options, *labels)
    # `p` says where each column starts, or each row.
    packed = np.searchsorted(slots.get("p", []), np.arange(size), side="right") - 1
    rows, columns = slots.get("i", packed), slots.get("j", packed)
    matrix = coo_array((values, (rows, columns)), shape=shape)
    if kind[1] == "s":
        matrix = matrix + triu(matrix, 1).T + tril(matrix, -1).T
    return array_content(matrix if kind[0] == "d" else matrix.tocsr().sign(), place, options, *labels)
