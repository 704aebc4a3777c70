"""Text files, and the tables in them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tiewise.errors import DataError
from tiewise.io.grid import Grid
from tiewise.io.options import Options
from tiewise.network.limits import require_within

_SAMPLE = 200_000
"""Characters from which the separator is guessed, so that the guess costs no more for a large file."""


def read_text(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text in a file's bytes, and the encoding that it was read with."""
    require_within("listed pairs", data.count(b"\n"), str(path))
    if encoding is None:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    if encoding is None:
        raise DataError(f"{path} is not text. Give it the suffix of its format, or name its encoding=.")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as problem:
        raise DataError(f"{path} cannot be read as {encoding} ({problem}). Name its encoding=.") from None


def read_grid(text: str, name: str, options: Options) -> Grid:
    # Lists of edges may start with comments. They are blanked, so that lines keep their numbers.
    comments = re.match(r"(?:[#%] .*\n)*", text)
    if comments and comments[0] and not options.escaped:
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    separator = options.sep or _separator(text[:_SAMPLE])
    require_within("cells", text.count(separator), name)
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?=\r?$)", "", re.sub(r"[ \t]+", " ", text))
    grid = Grid.from_rows(name, _rows(text, name, separator), "line")
    if options.escaped:
        grid = replace(grid, texts=np.array([text.removeprefix("'") for text in grid.texts], dtype=object))
    return replace(grid, decimal_comma=separator == ";")


def _separator(sample: str) -> str:
    """The mark found on most lines. A comma loses a draw, since it may be a decimal mark."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", sample).splitlines() if line.strip()]
    lines_with = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    best = max(lines_with, key=lines_with.__getitem__)
    if 2 * lines_with[best] <= len(lines) and all(" " in line.strip() for line in lines[:1] + lines[-1:]):
        return " "
    return best if lines_with[best] else ","


def _rows(text: str, name: str, separator: str) -> Iterator[tuple[list[str], int]]:
    # Spaces after a closing quote are common, so the reader is lenient and `line` finds unclosed quotes.
    reader = csv.reader(io.StringIO(text + "\n\n", newline=None), delimiter=separator, skipinitialspace=True)
    line, last = 1, (list[str](), 1)
    try:
        for row in reader:
            yield (last := (row, line))
            line = reader.line_num + 1
    except csv.Error:
        last = ([""], line)
    if last[0]:
        raise DataError(f"{name}, line {last[1]}: a quotation mark is opened and never closed.")
