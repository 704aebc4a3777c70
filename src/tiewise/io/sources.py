"""Files and objects, each handed to its reader."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import DataError, suggestion
from tiewise.io.grid import Grid
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.delimited import read_grid, read_text
from tiewise.io.tables.matrices import array_layer
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

Content = Grid | RawTies
Contents = list[tuple[str, Content]]
"""The tables and networks in a source, each with its name if there are several."""

_READERS = {
    "workbooks.read_workbook": ".xlsx .xlsm .xls",
    "workbooks.read_statistical": ".sav .zsav .dta",
    "ucinet_binary.read_binary": ".##h .##d",
    "graph_files.read_xml": ".graphml .gexf .xml",
    "r_files.read_r": ".rda .rdata .rds",
}
_READER_OF = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes.split()}
_TEXT_SUFFIXES = ".csv .tsv .tab .txt .dat .edges .edgelist .dl .net .paj .gml"
SUFFIXES = {*_READER_OF, *_TEXT_SUFFIXES.split()}


def is_rows(source: Any) -> bool:
    """Whether a list holds the rows of one table, and not a source per wave."""
    return isinstance(source, list | tuple) and all(
        isinstance(row, list | tuple) and row and (np.isscalar(row[0]) or row[0] is None) for row in source
    )


def contents(source: Any, name: str, options: Options, notes: list[str]) -> Contents:
    """What one file or object holds. `name` is what messages call an object."""
    library = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if isinstance(source, str | PathLike):
        return _file(Path(source).expanduser(), options, notes)
    if library & {"networkx", "igraph"}:
        return [("", _reader("graphs.graph_object")(source, name, options))]
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "OU":
        source = source.tolist()
    if isinstance(source, np.ndarray) or "scipy" in library:
        return [("", array_layer(source, name))]
    if is_rows(source) and not source:
        return [("", Grid.from_columns(name, ["source", "target"], [[], []]))]
    if is_rows(source):
        return [
            (
                "",
                Grid.from_columns(
                    name, None, [column for _, column in pd.DataFrame(source, dtype=object).items()]
                ),
            )
        ]
    return [("", frame_grid(source, name))]


def frame_grid(frame: Any, name: str) -> Grid:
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
    counted = isinstance(index, pd.RangeIndex) and index.name is None and (index.start, index.step) == (0, 1)
    if counted and isinstance(frame.columns, pd.RangeIndex) and frame.columns.start == 0:
        return Grid.from_columns(name, None, columns)
    if not counted or (len(index) and set(header) == set(index)):
        levels = [index.get_level_values(k) for k in range(index.nlevels)]
        header = [None if level.name in header else level.name for level in levels] + header
        columns = levels + columns
    orders = {
        as_text(title): tuple(map(as_text, column.dtype.categories))
        for title, column in frame.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    }
    return replace(Grid.from_columns(name, header, columns), orders=orders)


def _reader(name: str) -> Any:
    """A format's reader, whose libraries load only now."""
    module, function = name.split(".")
    return getattr(import_module(f"tiewise.io.formats.{module}"), function)


@contextmanager
def reading(name: object, kind: str) -> Iterator[None]:
    """Turn whatever another library raises on a malformed source into a DataError."""
    try:
        yield
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:  # a panic in Rust is no Exception
        reason = str(problem)[:300] or type(problem).__name__
        raise DataError(
            f"{name} cannot be read as {kind}: {reason}. Check it, or save it again as CSV."
        ) from None


def _file(path: Path, options: Options, notes: list[str]) -> Contents:
    suffix = path.suffix.casefold()
    try:
        if not path.is_file():
            if path.is_dir():
                raise DataError(f"{path} is a folder. Give it alone, or name a file in it.")
            near = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"There is no file or folder {str(path)!r}.{suggestion(path.name, near)}")
        if suffix in _READER_OF:
            found: Contents = _reader(_READER_OF[suffix])(path, options)
            return found
        text, encoding = read_text(path, options.encoding)
    except (OSError, ValueError) as problem:
        raise DataError(f"{path} cannot be opened: {getattr(problem, 'strerror', problem)}.") from None
    if not options.encoding and not encoding.casefold().startswith(("ascii", "utf")):
        notes.append(f"{path} was read as {encoding}; if its letters look wrong, name its encoding=.")
    if reader := _text_format(text, suffix):
        layers: Contents = _reader(reader)(text, str(path), options)
        return layers
    return [("", read_grid(text, str(path), options))]


def _text_format(text: str, suffix: str) -> str | None:
    first = (text[:1000].casefold().split() or [""])[0]
    if suffix == ".dl" or (first == "dl" and suffix != ".csv"):
        return "ucinet.read_dl"
    if suffix == ".paj" or (suffix == ".net" and first[:1] in "*%/") or first in ("*vertices", "*network"):
        return "pajek.read_pajek"
    return "graph_files.read_gml" if suffix == ".gml" else None
