"""Whether ties have a direction, and folding them where they have none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.io.joining.rows import Rows
from tiewise.io.raw_ties import RawTies
from tiewise.network.parts import TieTable


def is_directed(layers: Sequence[RawTies], wanted: bool | None) -> bool:
    return not all(layer.directed is False for layer in layers) if wanted is None else bool(wanted)


def direction_doubt(layers: Sequence[RawTies], ties: TieTable, unknown: TieTable) -> str:
    """Why ties that nobody has called directed may not be."""
    shapes = {layer.shape for layer in layers}
    if not len(ties) or any(layer.directed is not None for layer in layers):
        return ""
    returned = ties.among(ties.reversed())
    if shapes == {"matrix"} and returned.any() and (returned | ties.among(unknown.reversed())).all():
        return "The matrix returns every tie"
    return "The list returns none of its ties" if shapes == {"list"} and not returned.any() else ""


def oriented(rows: Rows, directed: bool) -> Rows:
    """With both directions of an undirected layer if `directed`, and else with each pair ascending."""
    if directed:
        doubled = [layer.directed is False and layer.shape != "matrix" for layer in rows.layers]
        if not any(doubled):
            return rows
        extra = rows[np.array(doubled)[rows.layer_of()]]
        table = TieTable.joined([rows.table, extra.table.reversed()])
        return replace(rows, table=table, origin=np.concatenate([rows.origin, extra.origin]))
    layer_of, kept = rows.layer_of(), np.ones(len(rows.table), bool)
    for k, layer in enumerate(rows.layers):
        if layer.shape == "matrix":
            kept[layer_of == k] = _half(rows[layer_of == k], rows.roster.declared(layer))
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
