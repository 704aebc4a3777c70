"""A network with other ties, further waves or another attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array
from tiewise.errors import DataError, listing
from tiewise.network.couples import Couples
from tiewise.network.data import AnyNetwork, NetworkData
from tiewise.network.limits import require_within
from tiewise.network.names import as_text, wave_labels
from tiewise.network.parts import Attribute, TieTable


def with_ties(network: AnyNetwork, drawn: Mapping[tuple[int, int], Couples]) -> AnyNetwork:
    table = network.tie_table
    kept, binary = np.ones(len(table), bool), np.zeros(len(table), bool)
    parts = []
    for (wave, relation), couples in drawn.items():
        binary |= table.relation == relation
        kept &= (table.wave != wave) | (table.relation != relation)
        if len(network.missing):
            couples = couples - network.unobserved_couples(wave, relation)
        if len(network.fixed):
            couples = couples | network.fixed_couples(wave, relation)
        parts.append(TieTable.of(couples, wave, relation))
    # Drawn ties have no value, so the relation's other waves lose theirs.
    others = replace(table, value=np.where(binary, 1.0, table.value))[kept]
    return replace(network, tie_table=TieTable.joined([others, *parts]), origin="")


def with_waves(network: AnyNetwork, names: Sequence[int | str]) -> AnyNetwork:
    waves = network.wave_names + wave_labels(names)
    require_within("waves", len(waves), "The network")
    if len(set(waves)) < len(waves):
        raise DataError(f"New waves need names of their own; the data have {listing(network.wave_names)}.")
    last = len(network.wave_names) - 1
    rows = np.minimum(np.arange(len(waves)), last)

    def copies(table: TieTable) -> list[TieTable]:
        latest = table[table.wave == last]
        return [replace(latest, wave=np.full(len(latest), wave)) for wave in range(last + 1, len(waves))]

    def carried(table: TieTable) -> TieTable:
        return TieTable.joined([table, *copies(table)])

    fixed_ties = network.tie_table[network.tie_table.among(network.fixed)]

    return replace(
        network,
        wave_names=waves,
        absent=network.absent[rows],
        impossible=carried(network.impossible),
        fixed=carried(network.fixed),
        tie_table=TieTable.joined([network.tie_table, *copies(fixed_ties)]),
        covariates={name: carried(table) for name, table in network.covariates.items()},
        attributes={
            name: replace(attribute, values=attribute.values[rows]) if attribute.changes else attribute
            for name, attribute in network.attributes.items()
        },
        origin="",
    )


def with_attribute(network: AnyNetwork, name: str, values: Any) -> AnyNetwork:
    if name and name == network.group_column:
        raise DataError(f"{name!r} holds the groups. To change them, read the data again.")
    order = tuple(map(as_text, getattr(getattr(values, "dtype", None), "categories", ())))
    if isinstance(values, Mapping | pd.Series):
        values = _in_roster_order(network, values)
    cells = np.atleast_2d(values if isinstance(values, np.ndarray) else np.array(values, dtype=object))
    actors, waves = len(network.ids), len(network.wave_names)
    if cells.shape not in ((1, actors), (waves, actors)):
        raise DataError(
            f"The attribute {name!r} has the shape {cells.shape}. It needs a value for each of the "
            f"{actors} actors, or a row of them for each of the {waves} waves."
        )
    attribute = Attribute(_typed(cells))
    if not attribute.numeric:
        attribute = replace(attribute, order=order)
    doubt = "" if name == network.group_doubt else network.group_doubt
    return replace(network, attributes={**network.attributes, name: attribute}, group_doubt=doubt, origin="")


def _in_roster_order(network: NetworkData, values: Any) -> list[object]:
    by_id = {as_text(actor): value for actor, value in values.items()}
    if strangers := by_id.keys() - set(network.ids):
        raise DataError(
            f"These ids are not on the roster: {listing(sorted(strangers))}. Index the values by id."
        )
    if len(by_id) < len(values):
        raise DataError("An id occurs twice among the values. Give each actor one.")
    return [by_id.get(actor) for actor in network.ids]


def _typed(cells: Array) -> Array:
    if cells.dtype.kind in "fiu":
        return cells.astype(float)
    blank = pd.isna(cells)
    if all(isinstance(cell, Real) and not isinstance(cell, bool) for cell in cells[~blank]):
        return np.where(blank, np.array(np.nan), cells).astype(float)
    return np.array([[as_text(cell) or None for cell in row] for row in cells], dtype=object)
