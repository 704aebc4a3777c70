"""Whether ties have a direction, and folding them where they have none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.io.joining.rows import Rows
from tiewise.io.raw_ties import RawTies
from tiewise.network.parts import TieTable


def is_directed(raws: Sequence[RawTies], wanted: bool | None) -> bool:
    if wanted is not None:
        return bool(wanted)
    return not all(raw.directed is False for raw in raws)


def direction_doubt(raws: Sequence[RawTies], ties: TieTable, unknown: TieTable) -> str:
    """Why ties that nobody has called directed may not be."""
    shapes = {raw.shape for raw in raws}
    if not len(ties) or any(raw.directed is not None for raw in raws):
        return ""
    returned = ties.among(ties.reversed())
    if shapes == {"matrix"} and returned.any() and (returned | ties.among(unknown.reversed())).all():
        return "The matrix returns every tie"
    return "The list returns none of its ties" if shapes == {"list"} and not returned.any() else ""


def oriented(rows: Rows, directed: bool) -> Rows:
    """With both directions of undirected RawTies if `directed`, and else with each pair ascending."""
    if directed:
        doubled = [raw.directed is False and raw.shape != "matrix" for raw in rows.raws]
        if not any(doubled):
            return rows
        extra = rows[np.array(doubled)[rows.raw_index()]]
        table = TieTable.joined([rows.table, extra.table.reversed()])
        return replace(rows, table=table, origin=np.concatenate([rows.origin, extra.origin]))
    raw_index, kept = rows.raw_index(), np.ones(len(rows.table), bool)
    for k, raw in enumerate(rows.raws):
        if raw.shape == "matrix" and raw.modes is None:
            kept[raw_index == k] = _half(rows[raw_index == k], rows.roster.declared(raw))
    return replace(rows, table=rows.table.ascending())[kept]


def _half(rows: Rows, declared: Ints) -> Bools:
    """The cells of a symmetric or triangular matrix that stand for its pairs."""
    table = rows.table
    unknown = np.isnan(table.value)
    filled = ~unknown & (table.value != 0)
    mirrored = table.among(table[unknown | filled].reversed())
    order = np.zeros(len(rows.roster.ids), int)
    order[declared] = np.arange(len(declared))
    above = (order[table.source] < order[table.target])[filled]
    if above.any() and not above.all():
        rows.refuse(
            filled & ~mirrored,
            "has no mirror image, so the matrix is not symmetric. Read it with directed=True, and then use "
            'undirected("either") or undirected("both").',
        )
    # One filled cell settles a pair.
    return np.asarray(filled | (unknown & table.among(table[unknown].reversed())))
