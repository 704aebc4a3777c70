"""Couples on the roster that still know where they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.errors import DataError
from tiewise.io.joining.roster import Roster
from tiewise.io.numbers import tie_values
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.network.limits import require_within
from tiewise.network.names import as_text
from tiewise.network.parts import EVERY, TieTable


@dataclass(frozen=True, eq=False)
class Rows:
    table: TieTable
    origin: Ints
    """Each row's position among the rows of all `raws`."""
    raws: Sequence[RawTies]
    roster: Roster

    @classmethod
    def of(cls, raws: Sequence[RawTies], roster: Roster, options: Options) -> "Rows":
        require_within("listed pairs", sum(map(len, raws)), raws[0].place.name if raws else "")
        table = TieTable.joined([_table(raw, roster, options) for raw in raws])
        return cls(table, np.arange(len(table)), raws, roster)

    def __getitem__(self, rows: Bools | Ints) -> "Rows":
        return replace(self, table=self.table[rows], origin=self.origin[rows])

    def raw_index(self) -> Ints:
        """For each row, the position in `raws` of the RawTies that it came from."""
        return np.searchsorted(np.cumsum([len(raw) for raw in self.raws]), self.origin, side="right")

    def where(self, row: int) -> str:
        offset = int(self.origin[row])
        for raw in self.raws:
            if offset < len(raw):
                break
            offset -= len(raw)
        return raw.place.at(offset)

    def refuse(self, faulty: Bools, fault: str) -> None:
        """Raise an error at the first faulty row, if there is one."""
        if faulty.any():
            rows = np.flatnonzero(faulty)
            row = int(rows[self.origin[rows].argmin()])
            source, target = (self.roster.ids[ends[row]] for ends in (self.table.source, self.table.target))
            wave = self.table.wave[row]
            at = f" at wave {self.roster.waves[wave]}" if len(self.roster.waves) > 1 and wave != EVERY else ""
            more = f" There are {len(rows):,} such rows." if len(rows) > 1 else ""
            raise DataError(f"{self.where(row)}: {source!r} to {target!r}{at} {fault}{more}")

    def spread(self) -> "Rows":
        """With a row per wave and relation, in place of each row that holds for all."""
        rows = self
        for column, size in (("wave", len(self.roster.waves)), ("relation", len(self.roster.relations))):
            every = getattr(rows.table, column) == EVERY
            if every.any():
                copies = np.where(every, size, 1)
                require_within("listed pairs", int(copies.sum()), self.raws[0].place.name)
                rows = rows[np.repeat(np.arange(len(copies)), copies)]
                filled = getattr(rows.table, column).copy()
                filled[filled == EVERY] = np.tile(np.arange(size), int(every.sum()))
                rows = replace(rows, table=replace(rows.table, **{column: filled}))
        return rows

    def distinct(self) -> "Rows":
        """In order and without repeats, which must agree in value."""
        keys = self.table.keys()
        order = np.argsort(keys)
        rows, keys = self[order], keys[order]
        again = np.zeros(len(keys), bool)
        again[1:] = keys[1:] == keys[:-1]
        later = np.flatnonzero(again)
        one, other = rows.table.value[later - 1], rows.table.value[later]
        if (differs := (one != other) & ~(np.isnan(one) & np.isnan(other))).any():
            row = later[differs.argmax()]
            first, second = sorted([row - 1, row], key=rows.origin.__getitem__)
            values = " and ".join(as_text(rows.table.value[k]) or "blank" for k in (first, second))
            rows.refuse(
                np.arange(len(keys)) == second,
                f"is listed twice, with the values {values} (see {rows.where(first)}). Keep one. "
                "If each direction has its own value, read with directed=True and then use undirected().",
            )
        return rows[~again] if len(later) else rows


def _table(raw: RawTies, roster: Roster, options: Options) -> TieTable:
    size, place = len(raw), raw.place
    values: Floats = np.ones(size)
    if raw.value is not None:
        values = tie_values(raw.value, place, raw.blank, raw.decimal_comma, options)
    waves, relations = (
        roster.at_waves(raw.wave, place, size),
        roster.at_relations(raw.relation, place, size),
    )
    if raw.nth is not None:
        wave, items = raw.nth
        if items != len(roster.waves):
            raise DataError(
                f"{place.name}: the list has {items} items, but the data have {len(roster.waves)} waves. "
                "Give one per wave, or a dict by wave."
            )
        waves = np.full(size, wave)
    return TieTable(*roster.ends_of(raw), waves, relations, values)
