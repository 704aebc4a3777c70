"""Files and objects, each handed to its reader, which is imported only then to keep start-up short."""

import gzip
import re
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import DataError, suggestion
from tiewise.io.formats.common import Contents, unpacked
from tiewise.io.formats.edge_dicts import EDGE_LINE, read_edge_dicts
from tiewise.io.formats.frames import frame_grid
from tiewise.io.grid import Grid
from tiewise.io.options import Options
from tiewise.io.tables.delimited import read_grid, read_text
from tiewise.io.tables.incidence import array_content

_TEXT_SUFFIXES = ".csv .tsv .tab .txt .dat .edges .edgelist .dl .net .paj .gml"
_EXCEL = (".xlsx", ".xlsm", ".xls")
_SPSS_AND_STATA = (".sav", ".zsav", ".dta")
_UCINET_BINARY = (".##h", ".##d")
_XML = (".graphml", ".gexf", ".xml")
_R = (".rda", ".rdata", ".rds")
SUFFIXES = {*_TEXT_SUFFIXES.split(), *_EXCEL, *_SPSS_AND_STATA, *_UCINET_BINARY, *_XML, *_R}
_START = 1000
"""Characters in which a text must show its format."""


def unzipped(path: Path) -> Path:
    """The name without `.gz`."""
    return path.with_suffix("") if path.suffix.casefold() == ".gz" else path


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
        from tiewise.io.formats.graphs import graph_object

        return [("", graph_object(source, name, options))]
    if isinstance(source, np.ndarray) and source.ndim == 2:
        if source.dtype.kind in "OU":
            source = source.tolist()
        elif options.shape == "list" or ("source" in options.columns and options.holds == "ties"):
            return [("", frame_grid(pd.DataFrame(source), name))]
    if "scipy" in library and options.shape == "list":
        raise DataError(f"{name} is a sparse matrix, and no list of ties. Read it without shape=.")
    if isinstance(source, np.ndarray) or "scipy" in library:
        return [("", array_content(source, name, options))]
    if is_rows(source) and not source:
        return [("", Grid.from_columns(name, ["source", "target"], [[], []]))]
    if is_rows(source):
        columns = [column for _, column in pd.DataFrame(source, dtype=object).items()]
        return [("", replace(Grid.from_columns(name, None, columns), typed=True))]
    return [("", frame_grid(source, name))]


def _file(path: Path, options: Options, notes: list[str]) -> Contents:
    suffix = unzipped(path).suffix.casefold()
    try:
        if not path.is_file():
            if path.is_dir():
                raise DataError(f"{path} is a folder. Give it alone, or name a file in it.")
            near = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            raise DataError(f"There is no file or folder {str(path)!r}.{suggestion(path.name, near)}")
        if reader := _file_reader(suffix):
            if path != unzipped(path):
                raise DataError(f"{path} is compressed, as only a text table may be. Unpack it.")
            return reader(path, options)
        data = path.read_bytes() if path == unzipped(path) else unpacked(path, gzip.open)
        text, encoding = read_text(path, data, options.encoding)
    except (OSError, ValueError) as problem:
        raise DataError(f"{path} cannot be opened: {getattr(problem, 'strerror', problem)}.") from None
    if not options.encoding and not encoding.casefold().startswith(("ascii", "utf")):
        notes.append(f"{path} was read as {encoding}; if its letters look wrong, name its encoding=.")
    if text_reader := _text_reader(text, suffix):
        return text_reader(text, str(path), options)
    return [("", read_grid(text, str(path), options))]


def _file_reader(suffix: str) -> Callable[[Path, Options], Contents] | None:
    """The reader of a format that opens its own files."""
    if suffix in _EXCEL:
        from tiewise.io.formats.workbooks import read_workbook

        return read_workbook
    if suffix in _SPSS_AND_STATA:
        from tiewise.io.formats.statistical import read_statistical

        return read_statistical
    if suffix in _UCINET_BINARY:
        from tiewise.io.formats.ucinet_binary import read_binary

        return read_binary
    if suffix in _XML:
        from tiewise.io.formats.graph_files import read_xml

        return read_xml
    if suffix in _R:
        from tiewise.io.formats.r_files import read_r

        return read_r
    return None


def _text_reader(text: str, suffix: str) -> Callable[[str, str, Options], Contents] | None:
    """The reader of a text that is no table, known by its suffix or its first word."""
    start = text[:_START]
    first = (start.casefold().split() or [""])[0]
    if suffix == ".dl" or (first == "dl" and suffix != ".csv"):
        from tiewise.io.formats.ucinet import read_dl

        return read_dl
    pajek = re.search(r"(?im)^[ \t]*\*(?:vertices|network)(?!\S)", start)
    if pajek or suffix == ".paj" or (suffix == ".net" and first[:1] in "*%/"):
        from tiewise.io.formats.pajek import read_pajek

        return read_pajek
    if suffix == ".gml":
        from tiewise.io.formats.gml import read_gml

        return read_gml
    if EDGE_LINE.fullmatch(start.partition("\n")[0]):
        return read_edge_dicts
    return None
