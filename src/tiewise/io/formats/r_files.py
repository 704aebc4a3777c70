"""R's .rda and .rds files: statnet networks, matrices, data frames, and lists of them.

The file is decoded as data. No R runs, and functions in it are passed over.
"""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, reading
from tiewise.io.formats.frames import frame_grid
from tiewise.io.formats.graphs import Edge, Node, graph_ties
from tiewise.io.grid import Place
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import array_ties, two_mode
from tiewise.network.limits import LIMITS, require_within
from tiewise.network.names import as_text

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_CODE = {"CLO", "LANG", "PROM", "BCODE", "ENV", "EXPR", "BUILTIN", "SPECIAL", "EXTPTR", "S4"}
_PIECE = 1 << 24
"""Bytes unpacked between two checks of the limit on size."""


@dataclass(frozen=True)
class _Classed:
    kind: str
    parts: Any


def read_r(path: Path, options: Options) -> Contents:
    suffix = ".rds" if path.suffix.casefold() == ".rds" else ".rda"
    classes = {
        kind: partial(_classed, kind) for kind in ("network", "networkDynamic", "networkLite", "igraph")
    }
    with reading(path, "an R file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(
            _unpacked(path), extension=suffix, altrep_constructor_dict=_ranges(path)
        )
        _drop_code(parsed.object)
        objects = rdata.conversion.convert(
            parsed, {**rdata.conversion.DEFAULT_CLASS_MAP, **classes}, default_encoding="utf-8"
        )
        found = _within(objects, "", str(path), options)
    if not found:
        raise DataError(f"{path} holds no network, square matrix or data frame, nor a list of them.")
    return found


def _drop_code(root: Any) -> None:
    """Turn functions, calls and environments into NULL: a workspace holds them beside its data."""
    waiting = [root]
    while waiting:
        item = waiting.pop()
        if item.info.type.name in _CODE:
            item.info.type, item.info.object = rdata.parser.RObjectType.NILVALUE, False
            item.value = item.attributes = None
        if item.info.type.name in ("LIST", "VEC"):
            waiting.extend(item.value)
        if item.attributes:
            waiting.append(item.attributes)


def _classed(kind: str, parts: Any, attributes: Any) -> _Classed:
    return _Classed(kind, parts)


def _unpacked(path: Path) -> bytes:
    data = path.read_bytes()
    for mark, unpack in _UNPACKERS.items():
        if data.startswith(mark):
            pieces: list[bytes] = []
            with unpack(path) as file:
                while piece := file.read(_PIECE):
                    pieces.append(piece)
                    require_within("unpacked bytes", sum(map(len, pieces)), str(path))
            data = b"".join(pieces)
            break
    if data.startswith(tuple(_UNPACKERS)):
        raise DataError(f"{path} is compressed twice. Unpack it once.")
    return data


def _ranges(path: Path) -> dict[bytes, Any]:
    """R stores `1:n` as its ends, so a few bytes can claim any length."""
    lengths = []

    def bounded(expand: Callable[[Any], Any], state: Any) -> Any:
        lengths.append(abs(int(state.value[0])))
        if sum(lengths) > LIMITS["actors"]:
            require_within("sheet cells", sum(lengths), str(path))
        return expand(state)

    usual = rdata.parser.DEFAULT_ALTREP_MAP
    return {
        name: partial(bounded, expand) if b"compact" in name else expand for name, expand in usual.items()
    }


def _within(item: Any, name: str, file: str, options: Options) -> Contents:
    place = f"{file}, object {name}" if name else file
    if isinstance(item, _Classed):
        return [(name, _network(item, place, options))]
    if isinstance(item, pd.DataFrame):
        grid = frame_grid(item.reset_index(drop=item.index.dtype.kind in "iu"), place)
        texts = frozenset(as_text(title) for title, column in item.items() if _is_text(column))
        return [(name, replace(grid, text_columns=texts))]
    if isinstance(item, dict | list):
        members = item.items() if isinstance(item, dict) else enumerate(item, 1)
        found = [
            (str(key), inner)
            for key, member in members
            if (inner := _within(member, str(key), file, options))
        ]
        if len(found) == 1:
            return found[0][1]
        return [
            (key if len(inner) == 1 else f"{key} {own}", content)
            for key, inner in found
            for own, content in inner
        ]
    if getattr(item, "ndim", 0) not in (2, 3) or item.shape[0] != item.shape[1]:
        return []
    # A matrix with dimnames arrives as an xarray.
    rows, columns, *levels = (
        [as_text(label) for label in item[axis].values] if axis in getattr(item, "coords", ()) else []
        for axis in getattr(item, "dims", range(item.ndim))
    )
    cells = np.ma.atleast_3d(item.data if hasattr(item, "dims") else item)
    names = (levels[0] or [str(k + 1) for k in range(cells.shape[2])]) if levels else [name]
    return [(level, array_ties(cells[:, :, k], place, rows, columns)) for k, level in enumerate(names)]


def _is_text(vector: Any) -> bool:
    """Whether it is a character vector or a factor, which R sorts as such even if it spells numbers."""
    return getattr(getattr(vector, "dtype", None), "kind", None) in ("U", "O")


def _single(value: Any) -> Any:
    """An R vector of length one as its element; NA and anything longer as None."""
    if not hasattr(value, "shape") or value.shape != (1,) or np.ma.is_masked(value):
        return None
    return value.tolist()[0]


def _network(network: _Classed, place: str, options: Options) -> RawTies:
    if network.kind != "network":
        raise DataError(
            f"{place} is of class {network.kind}. In R, save it as a `network`, a list with one per wave, or "
            "a matrix."
        )
    parts = network.parts
    about = {name: _single(value) for name, value in parts["gal"].items()}
    if about.get("bipartite") or about.get("hyper"):
        raise two_mode(place, "it is marked as bipartite or as a hypergraph")
    nodes: list[Node] = [
        (k, {name: _single(value) for name, value in own.items() if name != "na"})
        for k, own in enumerate(parts["val"], 1)
    ]
    valued = as_text(options.columns.get("value"))
    edges: list[Edge] = []
    for edge in filter(None, parts["mel"]):  # deleted edges leave NULL
        own = {name: _single(value) for name, value in (edge["atl"] or {}).items()}
        own[valued or "weight"] = np.nan if own.pop("na", False) else own.get(valued or "weight")
        edges.append((_single(edge["outl"]), _single(edge["inl"]), own))
    raw = graph_ties(Place(place), nodes, edges, bool(about["directed"]), options, ("vertex.names",))
    if raw.nodes is None:
        return raw
    cells = [(as_text(name), value) for own in parts["val"] for name, value in own.items() if _is_text(value)]
    factors = {name: value for name, value in cells if isinstance(value, pd.Categorical)}
    body = replace(
        raw.nodes.body,
        orders={name: tuple(map(as_text, value.categories)) for name, value in factors.items()},
        text_columns=frozenset(name for name, _ in cells),
    )
    return replace(raw, nodes=replace(raw.nodes, body=body))
