"""Cells of text, as every kind of table arrives.

Cells are stored as codes into their distinct texts, so that each text is cleaned and parsed once.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Ints
from tiewise.errors import DataError
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

_ROWS_AT_ONCE = 256  # few enough to die before the garbage collector looks at them


@dataclass(frozen=True, eq=False)
class Place:
    """Where rows came from, for messages."""

    name: str
    lines: Ints | None = None
    unit: str = "line"

    def at(self, row: Any) -> str:
        if self.lines is None or not len(self.lines):
            return self.name
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def __getitem__(self, rows: Any) -> "Place":
        return self if self.lines is None else replace(self, lines=self.lines[rows])


@dataclass(frozen=True, eq=False)
class Column:
    """Cells of text, as codes into their distinct texts."""

    codes: Ints
    texts: Array

    @classmethod
    def of(cls, cells: Any) -> "Column":
        if not isinstance(cells, np.ndarray | pd.Series | pd.Index) or cells.dtype == object:
            # Hashing would merge True with 1, and fail on a list.
            cells = np.array([cell if type(cell) is str else as_text(cell) for cell in cells], dtype=object)
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        # As a Python float, a float32 0.1 would gain digits.
        return cls.cleaned(codes, np.asarray(distinct) if distinct.dtype == np.float32 else distinct.tolist())

    @classmethod
    def cleaned(cls, codes: Ints, cells: Iterable[object]) -> "Column":
        merged, texts = pd.factorize(np.array([as_text(cell) for cell in cells], dtype=object))
        return cls(merged.astype(np.int32)[codes], texts)

    @classmethod
    def constant(cls, name: object, size: int) -> "Column":
        return cls(np.zeros(size, np.int32), np.array([as_text(name)], dtype=object))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Column":
        """These rows, with only the texts that they use."""
        codes = self.codes[rows]
        used = np.zeros(len(self.texts), bool)
        used[codes] = True
        return Column((np.cumsum(used, dtype=np.int32) - 1)[codes], self.texts[used])

    @property
    def cells(self) -> Array:
        return np.asarray(self.texts[self.codes])

    def holds(self, *texts: str) -> Bools:
        """Which rows hold one of these texts."""
        found = np.zeros(len(self.texts), bool)
        for text in texts:
            found |= self.texts == text
        return np.asarray(found[self.codes])

    def first(self, text: str) -> int:
        return int(self.holds(text).argmax())


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangle of cells without empty rows or columns."""

    place: Place
    codes: Ints
    texts: Array
    """The first is the blank."""
    widths: Ints
    """How many cells each row had before it was padded."""
    decimal_comma: bool = False
    """Whether the file's separator suggests that its numbers have decimal commas."""
    headless: bool = False
    """Whether the source is known to have no header."""
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By a column's name, the order of levels that the source declares."""
    text_columns: frozenset[str] = frozenset()
    """The columns that the source declares to be text, whatever they hold."""
    typed: bool = False
    """Whether the source has missing values of its own, as a data frame has. They arrive as blanks."""
    declared_missing: frozenset[str] = frozenset()
    """The codes among the nominations that the source declares missing."""
    by_code: "tuple[frozenset[str], Grid] | None" = None
    """Where labels stand for the actors' codes: those codes, and the table with them in place of labels."""

    @classmethod
    def from_rows(cls, name: str, numbered: Iterable[tuple[Sequence[Any], int]], unit: str) -> "Grid":
        """Rows of hashable cells, each with its line."""
        index: dict[Any, int] = defaultdict(count(1).__next__, {"": 0})
        flat, sizes, lines = ([np.zeros(0, np.int32)] for _ in range(3))
        numbered, height, width = iter(numbered), 0, 0
        while batch := list(islice(numbered, _ROWS_AT_ONCE)):
            rows, numbers = zip(*batch, strict=True)
            sizes.append(np.fromiter(map(len, rows), np.int32))
            height, width = height + len(rows), max(width, int(sizes[-1].max()))
            require_within("cells", height * width, name)
            flat.append(np.fromiter(map(index.__getitem__, chain.from_iterable(rows)), np.int32))
            lines.append(np.array(numbers, np.int32))
        widths = np.concatenate(sizes)
        cells = Column.cleaned(np.concatenate(flat), index)
        codes = np.zeros((len(widths), width), np.int32)
        codes[np.arange(width) < widths[:, None]] = cells.codes
        return cls(Place(name, np.concatenate(lines), unit), codes, cells.texts, widths).trimmed()

    @classmethod
    def from_columns(cls, name: str, header: Sequence[object] | None, columns: Sequence[Any]) -> "Grid":
        """Columns of any type. Rows count from 1, below the header."""
        parts = [Column.of(column) for column in columns]
        size = len(parts[0]) if parts else 0
        top = Column.of(header or [])
        starts = np.cumsum([1, len(top.texts), *(len(part.texts) for part in parts)])
        merged, texts = pd.factorize(np.concatenate([[""], top.texts, *(part.texts for part in parts)]))
        codes = np.zeros((size + 1, len(parts)), np.int32)
        codes[0, : len(top)] = merged[top.codes + 1]
        for k, part in enumerate(parts):
            codes[1:, k] = merged[part.codes + starts[k + 1]]
        place, widths = Place(name, np.arange(size + 1), "row"), np.full(size + 1, len(parts))
        return cls(place, codes, texts, widths, headless=header is None).trimmed()

    def trimmed(self) -> "Grid":
        rows, columns = self.codes.any(axis=1), self.codes.any(axis=0)
        kept = self if rows.all() else self[rows]
        return kept if columns.all() else replace(kept, codes=kept.codes[:, columns])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Grid":
        return replace(self, place=self.place[rows], codes=self.codes[rows], widths=self.widths[rows])

    @property
    def width(self) -> int:
        return int(self.codes.shape[1])

    def row(self, k: int) -> list[str]:
        return list(self.texts[self.codes[k]])

    def column(self, k: int) -> Column:
        return Column(self.codes[:, k], self.texts)[:]


def columns_of(
    name: str, numbered: Iterable[tuple[Sequence[str], int]], width: int
) -> tuple[Place, list[Column]]:
    """The columns of rows that a reader has filled to one width, each with its line."""
    grid = Grid.from_rows(name, numbered, "line")
    if len(grid) and grid.width < width:
        raise DataError(f"{grid.place.at(0)}: a cell is empty. Fill it in.")
    return grid.place, [grid.column(k) if len(grid) else Column.of([]) for k in range(width)]
