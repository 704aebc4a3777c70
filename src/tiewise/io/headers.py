"""Tables with a header, and the roles of their columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column, Grid, Place
from tiewise.io.options import Options
from tiewise.network.names import as_text

TITLE_ROWS = 30
"""How far down a header is looked for: past a title and some notes, but not through a long table."""
_USUAL_NAMES = {
    "source": "source from ego sender tail nominator respondent src i node1 actor1 vertex1",
    "target": "target to alter receiver head nominee recipient dst j node2 actor2 vertex2",
    "wave": "wave time period year date timepoint round occasion",
    "relation": "relation relationship layer network type tietype kind",
    "value": "value weight strength rating sign tie",
    "id": "id actor node vertex vertexnames respondent ego name label",
}
_QUALTRICS_MARK = '{"ImportId"'
"""Starts each cell of the last header row of Qualtrics. The row above it holds the text of the questions."""
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "all"}


def refuse_summary(last: str, where: str) -> None:
    """`last` is the id of a table's last row or column."""
    if last.casefold() in SUMMARIES:
        raise DataError(
            f"{where}: {last!r} seems to hold totals or averages. Delete it, or move it from the last "
            "place if it is an actor."
        )


def _plain(name: str) -> str:
    """`Source ID` as `source`."""
    word = re.sub(r"[\W_]+", "", name.casefold())
    return word.removesuffix("id") or word


def columns_for(header: Sequence[str], role: str, options: Options) -> list[int]:
    """The columns that could have a role: the one that the user named, else those with a usual name."""
    given = options.columns.get(role)
    if role in options.columns and given in (None, "", "none"):
        return []
    if given is not None and (named := columns_named(header, as_text(given))):
        return named
    taken = {as_text(name).casefold() for name in options.columns.values()}
    names = ["" if name.casefold() in taken else _plain(name) for name in header]
    usual = _USUAL_NAMES[role].split()
    found = [k for k, name in enumerate(names) if name in usual]
    if role == "id" or role in names:
        best = min((names[k] for k in found), key=usual.index, default=None)
        return [k for k in found if names[k] == best]
    return found


def columns_named(header: Sequence[str], name: str) -> list[int]:
    exact = [k for k, own in enumerate(header) if own == name]
    return exact or [k for k, own in enumerate(header) if own.casefold() == name.casefold()]


@dataclass(frozen=True, eq=False)
class Table:
    """A grid whose columns have names."""

    header: list[str]
    body: Grid
    notes: tuple[str, ...] = ()
    """What was passed over or recoded in it."""

    @classmethod
    def of(cls, name: str, ids: list[str], columns: Mapping[str, Iterable[object]]) -> "Table":
        """A table of actors, with the ids first."""
        grid = Grid.from_columns(name, ["", *columns], [ids, *columns.values()])
        return cls(grid.row(0), replace(grid[1:], place=Place(name)))

    @property
    def place(self) -> Place:
        return self.body.place

    def as_grid(self) -> Grid:
        """With the header as its first row again."""
        body, lines = self.body, self.place.lines
        texts = Column.of([*body.texts, *self.header])
        codes = texts.codes[np.vstack([len(body.texts) + np.arange(len(self.header)), body.codes])]
        place = replace(self.place, lines=None if lines is None else np.append(0, lines))
        return replace(
            body, place=place, codes=codes, texts=texts.texts, widths=np.full(len(codes), body.width)
        )

    def with_columns(self, kept: list[int]) -> "Table":
        body = replace(self.body, codes=self.body.codes[:, kept])
        return replace(self, header=[self.header[k] for k in kept], body=body)

    def role(self, role: str, options: Options) -> int | None:
        found = columns_for(self.header, role, options)
        if len(found) > 1:
            names = [self.header[k] for k in found]
            raise DataError(
                f"{self.place.name}: each of the columns {listing(map(repr, names))} could be the {role}. "
                f'Say which, as in columns={{"{role}": "{names[0]}"}}.'
            )
        return found[0] if found else None

    def column(self, role: str, options: Options) -> Column | None:
        k = self.role(role, options)
        return None if k is None else self.body.column(k)

    def filled(self, role: str, options: Options) -> Column | None:
        """A column in which no cell may be blank."""
        k = self.role(role, options)
        return None if k is None else self.filled_at(k, role)

    def filled_at(self, k: int, role: str) -> Column:
        column = self.body.column(k)
        if "" in column.texts:
            raise DataError(
                f"{self.place.at(column.first(''))}: the {role} is blank. Fill it in, or delete the row."
            )
        return column

    def require_named(self, roles: Iterable[str], options: Options) -> None:
        """Refuse a column that the user named and this table lacks."""
        for role in roles:
            name = as_text(options.columns.get(role))
            if name not in ("", "none") and not columns_named(self.header, name):
                raise DataError(
                    f"{self.place.name} has no column {name!r}.{suggestion(name, self.header)} "
                    f"Its columns are {listing(self.header, 20)}."
                )


def find_table(grid: Grid, roles: Sequence[str], options: Options) -> Table | None:
    """The table under the first row that names all these roles."""
    for k in range(min(len(grid), TITLE_ROWS)):
        if all(columns_for(grid.row(k), role, options) for role in roles):
            return headed(grid[k:])
    return None


def below_title(grid: Grid) -> Grid:
    """Without the rows at the top that hold a single cell, where others hold more."""
    filled = np.count_nonzero(grid.codes[:TITLE_ROWS], axis=1)
    if not len(grid) or (grid.width == 2 and not grid.codes[0, 0]):  # no header stands above row names
        return grid
    return grid[int(np.argmax(filled > 1)) :].trimmed()


def headed(grid: Grid) -> Table:
    """The table whose header is the first row."""
    grid = grid.trimmed()
    header, body = grid.row(0), grid[1:]
    if len(body) and not header[-1] and (body.widths == grid.widths[0] + 1).all():
        names = body.codes[:, 0]
        # R writes no header above its row names.
        if grid.place.unit == "line" and list(body.texts[names]) == [str(k + 1) for k in range(len(body))]:
            header = ["", *header[:-1]]
    notes = []
    for k in range(min(len(body), 2)):
        if any(text.startswith(_QUALTRICS_MARK) for text in body.row(k)):
            notes.append(f"{grid.place.name}: passed over the further header rows of a Qualtrics export.")
            body = body[k + 1 :]
            break
    # Stacked files repeat their header.
    repeats = np.flatnonzero(body.codes[:, -1] == grid.codes[0, -1])
    repeats = repeats[(body.codes[repeats] == grid.codes[0]).all(axis=1)]
    if len(repeats) and grid.width > 1:
        body = body[np.delete(np.arange(len(body)), repeats)]
    for k, name in enumerate(header[1:], 1):
        if not name:
            row = int(body.codes[:, k].astype(bool).argmax())
            raise DataError(
                f"{body.place.at(row)}: the cell {body.row(row)[k]!r} has no header above it. "
                "Name its column, or put quotes around a cell that holds the separator."
            )
    return Table(header, body, tuple(notes))
