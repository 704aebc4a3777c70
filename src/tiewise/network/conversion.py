"""A network as data frames, matrices and networkx graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Ints
from tiewise.errors import DataError, listing
from tiewise.network.data import NetworkData
from tiewise.network.limits import require_within
from tiewise.network.names import position
from tiewise.network.parts import EVERY, TieTable


def couple_frame(network: NetworkData, table: TieTable) -> pd.DataFrame:
    """The rows by name. A wave or relation that is the same for all, as in a covariate, gets no column."""
    table = table[np.argsort(table.keys(), kind="stable")]
    columns = {"source": _named(network.ids, table.source), "target": _named(network.ids, table.target)}
    if not (table.wave == EVERY).any():
        columns["wave"] = pd.Series(network.wave_names).to_numpy()[table.wave]
    if not (table.relation == EVERY).any():
        columns["relation"] = _named(network.relation_names, table.relation)
    return pd.DataFrame({**columns, "value": table.value})


def _named(names: Sequence[object], positions: Ints) -> Array:
    return np.array(names, dtype=object)[positions]


def node_frame(network: NetworkData) -> pd.DataFrame:
    own = "id"
    while own in map(str.casefold, network.attributes):
        own = f"actor_{own}"
    columns: dict[str, Any] = {own: list(network.ids)}
    for name, attribute in network.attributes.items():
        if attribute.changes:
            columns |= {f"{name}_{wave}": attribute.at(k) for k, wave in enumerate(network.wave_names)}
        else:
            columns.setdefault(name, attribute.at(0))
    return pd.DataFrame(columns)


def _only(wanted: object, names: Sequence[int | str], kind: str) -> int:
    if wanted is not None:
        return position(wanted, names, kind)
    if len(names) > 1:
        raise DataError(f"Say which {kind} with {kind}=; the data have {listing(names, 20)}.")
    return 0


def to_matrix(network: NetworkData, wave: object, relation: object, sparse: bool) -> Any:
    from scipy.sparse import csr_array

    at = _only(wave, network.wave_names, "wave"), _only(relation, network.relation_names, "relation")
    cells = network.tie_table.at(*at).with_unknown(network.missing.at(*at), network.values_chosen)
    if not network.directed and not network.two_mode:
        cells = TieTable.joined([cells, cells.reversed()])
    rows = columns = np.arange(size := len(network.ids))
    matrix = csr_array((cells.value, (cells.source, cells.target)), shape=(size, size))
    if network.mode is not None:
        rows, columns = np.flatnonzero(network.mode == 0), np.flatnonzero(network.mode == 1)
        matrix = matrix[rows][:, columns]
    if sparse:
        return matrix
    require_within("cells", len(rows) * len(columns), "Without sparse=True, the matrix")
    index, header = (_named(network.ids, own).tolist() for own in (rows, columns))
    return pd.DataFrame(matrix.toarray(), index=index, columns=header)


def to_networkx(network: NetworkData, wave: object, relation: object) -> Any:
    import networkx

    at = _only(wave, network.wave_names, "wave")
    ties = network.tie_table.at(at, _only(relation, network.relation_names, "relation"))
    graph = networkx.DiGraph() if network.directed else networkx.Graph()
    columns = {name: attribute.at(at).tolist() for name, attribute in network.attributes.items()}
    if network.mode is not None:
        columns["bipartite"] = network.mode.tolist()
    graph.add_nodes_from(
        (network.ids[k], {name: cells[k] for name, cells in columns.items() if not pd.isna(cells[k])})
        for k in np.flatnonzero(~network.absent[at])
    )
    weights = [1.0] * len(ties) if network.values_chosen else ties.value.tolist()
    graph.add_weighted_edges_from(
        zip(_named(network.ids, ties.source), _named(network.ids, ties.target), weights, strict=True)
    )
    return graph
