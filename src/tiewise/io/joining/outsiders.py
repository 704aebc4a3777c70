"""What outsiders="drop" leaves out: ties to those who are off the roster, absent, or in another group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.errors import DataError, listing
from tiewise.io.grid import Column
from tiewise.io.joining.roster import Roster
from tiewise.io.joining.rows import Rows
from tiewise.io.raw_ties import RawTies
from tiewise.network import Network
from tiewise.network.description import counted


def on_roster(raws: Sequence[RawTies], roster: Roster, notes: list[str]) -> list[RawTies]:
    """Without the rows of lists and surveys that name somebody who is not on the roster."""
    kept, strangers, dropped = [], Counter[str](), 0
    spelled = {_loosely(actor): actor for actor in roster.ids}
    for raw in raws:
        if raw.shape not in ("list", "survey"):
            kept.append(raw)
            continue
        known = np.ones(len(raw), bool)
        for ends in (raw.source, raw.target):
            off = np.array([text not in roster.index for text in ends.texts], bool)
            counts = np.bincount(ends.codes, minlength=len(off))
            for text in ends.texts[off]:
                if alike := spelled.get(_loosely(text)):
                    raise DataError(
                        f"{raw.place.at(ends.first(text))}: {text!r} is not on the roster, but {alike!r} "
                        "is, so it is not dropped as an outsider. Spell each id one way."
                    )
            strangers.update(dict(zip(ends.texts[off], counts[off].tolist(), strict=True)))
            known &= ~off[ends.codes]
        dropped += int((~known).sum())
        kept.append(_rows_of(raw, known))
    total = sum(map(len, raws))
    commonest = listing(f"{text!r} ({count:,})" for text, count in strangers.most_common(3))
    if dropped and dropped == total:
        raise DataError(
            f"{raws[0].place.name}: nobody who is named is on the roster. The ties have {commonest}, and the "
            f"roster has {listing(map(repr, roster.ids), 3)}. Name the column of the right ids in columns=."
        )
    if dropped:
        notes.append(
            f"Dropped {dropped:,} of {counted(total, 'nomination')} ({dropped / total:.0%}) as not on the "
            f"roster; the most frequent: {commonest}."
        )
    return kept


def _loosely(actor: str) -> str:
    """What an id has in common with its retypings: `007`, `7` and `7.0`, or `Ann` and `ann`."""
    return "/".join(
        " ".join(part.casefold().split()).removesuffix(".0").lstrip("0") for part in actor.split("/")
    )


def _rows_of(raw: RawTies, rows: np.ndarray) -> RawTies:
    def label(column: Column | None) -> Column | None:
        """A wave or relation stays, though none of its ties does."""
        return None if column is None else Column(column.codes[rows], column.texts)

    return replace(
        raw,
        place=raw.place[rows],
        source=raw.source[rows],
        target=raw.target[rows],
        value=None if raw.value is None else raw.value[rows],
        wave=label(raw.wave),
        relation=label(raw.relation),
    )


def within_reach(rows: Rows, network: Network, notes: list[str]) -> Rows:
    """Without the ties to the absent and to other groups. Ties from the absent stay an error."""
    table = rows.table
    is_tie = np.isfinite(table.value) & (table.value != 0)
    away = network.absent[table.wave, table.target]
    from_absent = network.absent[table.wave, table.source]
    if network.directed:
        rows.refuse(is_tie & from_absent, "is a tie from one who is listed as absent. Correct the absence.")
    away = away | from_absent
    crossing = ~away & (network.group[table.source] != network.group[table.target])
    for faulty, whom in ((away, "who were absent at that wave"), (crossing, "in another group")):
        if count := int((faulty & is_tie).sum()):
            notes.append(f"Dropped {counted(count, 'nomination')} of actors {whom}.")
    return rows[~(is_tie & (away | crossing))]
