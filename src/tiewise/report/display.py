"""One way from any result to text, JSON, CSV, Markdown, LaTeX, HTML, Excel and Word."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tiewise.errors import TiewiseError, listing
from tiewise.report.files import PathLike, replacing, writable
from tiewise.report.latex import latex
from tiewise.report.numbers import number, p_text
from tiewise.report.sheet import Sheet

Format = Literal["text", "json", "csv", "markdown", "latex", "html"]
_TEXT_SUFFIXES: dict[str, Format] = {
    ".txt": "text",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
}
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", ".docx")
FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
_SPREADSHEET_FORMULA = re.compile(r"^(?=\s*[=+\-@])(?![+-]?\d+\.?\d*\Z)")


def is_keyed(frame: pd.DataFrame) -> bool:
    """Whether its index names the rows, rather than just counting them."""
    return frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    if not is_keyed(frame):
        return frame
    return frame.reset_index(names=[name or "name" for name in frame.index.names], allow_duplicates=True)


def _cells(name: str, column: pd.Series) -> list[str]:
    if not pd.api.types.is_float_dtype(column):
        return ["" if pd.isna(value) else str(value) for value in column]
    values = column.to_numpy(float, na_value=np.nan)
    if name == "p_value":
        return list(map(p_text, values))
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    digits = 0 if np.all(sizes == sizes.round()) else max(3, 2 - math.floor(math.log10(sizes.max())))
    return [number(value, digits) for value in values]


def frame_sheet(frame: pd.DataFrame, above: Sequence[str] = (), below: Sequence[str] = ()) -> Sheet:
    frame = flat(frame)
    words = [str(name) for name, column in frame.items() if not pd.api.types.is_numeric_dtype(column)]
    return Sheet({str(name): _cells(name, column) for name, column in frame.items()}, words, above, below)


def _plain(value: Any) -> Any:
    """JSON has neither NaN nor infinity. Python, R and JavaScript all read "Infinity" as a number."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, pd.DataFrame):
        keyed = is_keyed(value) and value.index.nlevels == 1 and value.index.is_unique
        return _plain(value.to_dict("index") if keyed else flat(value).to_dict("records"))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value.item() if isinstance(value, np.generic) else value


def _inert(cell: object) -> object:
    """Spreadsheets run a CSV cell that starts like a formula, unless an apostrophe comes first."""
    return _SPREADSHEET_FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def csv_text(frame: pd.DataFrame) -> str:
    frame = flat(frame).rename(columns=_inert)
    for k, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            frame.isetitem(k, column.map({cell: _inert(cell) for cell in column.dropna().unique()}))
    return str(frame.to_csv(index=False, lineterminator="\n")).removesuffix("\n")


def _screen_text(sheets: Sequence[Sheet]) -> str:
    return "\n\n".join(sheet.with_advice().text() for sheet in sheets)


class Displayed:
    """A result that prints itself, shows in a notebook, and exports to every format."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        """The result for a reader."""
        raise NotImplementedError

    @property
    def contents(self) -> Mapping[str, Any]:
        """The result for a program: data frames, of which `table` is the chief, and JSON values."""
        raise NotImplementedError

    def _csv_table(self) -> pd.DataFrame:
        return self.contents["table"]

    def render(self, format: Format = "text") -> str:
        """The result as text, json, csv, markdown, latex or html. JSON and CSV hold unrounded numbers."""
        if format not in _TEXT_SUFFIXES.values():
            raise TiewiseError(f"No format {format!r}. The choices are {listing(_TEXT_SUFFIXES.values())}.")
        if format == "json":
            return json.dumps(_plain(self.contents), indent=1, allow_nan=False)
        if format == "csv":
            return csv_text(self._csv_table())
        if format == "text":
            return _screen_text(self.sheets)
        writers = {"markdown": Sheet.markdown, "html": Sheet.html, "latex": latex}
        return "\n\n".join(map(writers[format], self.sheets))

    def export(self, path: PathLike) -> None:
        """Write the result to a .txt, .json, .csv, .md, .tex, .html, .xlsx or .docx file."""
        from tiewise.report import office

        writable(path, TABLE_SUFFIXES)
        suffix = Path(path).suffix.lower()
        with replacing(path) as file:
            if suffix == ".docx":
                office.write_word(file, [sheet.for_paper or sheet for sheet in self.sheets])
            elif suffix == ".xlsx":
                frames = {name: flat(x) for name, x in self.contents.items() if isinstance(x, pd.DataFrame)}
                office.write_excel(file, self._formatted_for_excel(), frames)
            elif suffix == ".txt":
                file.write(f"{self._exported_text()}\n".encode())
            else:
                opening = '<!doctype html>\n<meta charset="utf-8">\n' if suffix == ".html" else ""
                file.write(f"{opening}{self.render(_TEXT_SUFFIXES[suffix])}\n".encode())

    def _exported_text(self) -> str:
        return "\n\n".join(sheet.text() for sheet in self.sheets)

    def _formatted_for_excel(self) -> Sequence[Sheet]:
        return self.sheets

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        tables = "\n\n".join(sheet.with_advice().html() for sheet in self.sheets)
        # The classes stop a notebook from reading users' dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


class Tabular(Displayed):
    """A plain data frame as a result."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    @property
    def sheets(self) -> Sequence[Sheet]:
        return [frame_sheet(self.table)]

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table}

    def _formatted_for_excel(self) -> Sequence[Sheet]:
        return []


class Shown(Displayed, str):
    """A result that is also its own text."""

    _sheets: Sequence[Sheet]
    _contents: Mapping[str, Any]

    @classmethod
    def of(cls, *sheets: Sheet, **contents: Any) -> Self:
        shown = cls(_screen_text(sheets))
        shown._sheets, shown._contents = sheets, contents
        return shown

    @property
    def sheets(self) -> Sequence[Sheet]:
        return self._sheets

    @property
    def contents(self) -> Mapping[str, Any]:
        return self._contents or {"table": pd.DataFrame(self._sheets[0].columns)}
