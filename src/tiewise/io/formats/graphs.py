"""Graphs, from any library or file: nodes and edges, each with a dict of properties."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column, Place
from tiewise.io.headers import Table, columns_named
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import couples_of, numbered, require_distinct
from tiewise.network.limits import require_within
from tiewise.network.names import as_text, id_suggestion

Node = tuple[object, Mapping[Any, Any]]
Edge = tuple[object, object, Mapping[Any, Any]]
_USUAL = {"value": ("weight", "value"), "wave": ("wave",), "relation": ("relation",)}


class Edges(NamedTuple):
    """By column, which spares a file of many edges an object for each."""

    sources: Sequence[Any]
    targets: Sequence[Any]
    properties: Sequence[Mapping[Any, Any]]

    @classmethod
    def of(cls, rows: Sequence[Edge]) -> "Edges":
        return cls([row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows])


def graph_object(graph: Any, name: str, options: Options) -> RawTies:
    """A networkx or igraph graph."""
    if hasattr(graph, "get_edgelist"):
        nodes = [(vertex.index, vertex.attributes()) for vertex in graph.vs]
        edges = [(edge.source, edge.target, edge.attributes()) for edge in graph.es]
        labels = ("name", "_nx_name", "label")
        raw = graph_ties(Place(name), nodes, Edges.of(edges), graph.is_directed(), options, labels)
        return replace(raw, positional=True)
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    return graph_ties(Place(name), nodes, Edges.of(edges), graph.is_directed(), options)


def graph_ties(
    place: Place,
    nodes: Sequence[Node],
    edges: Edges,
    directed: bool | None,
    options: Options,
    labels: Sequence[str] = (),
) -> RawTies:
    """The actors are named by the nodes' keys. The first property in `labels` may later take their place."""
    require_within("actors", len(nodes), place.name)
    keys = [as_text(key) for key, _ in nodes]
    require_distinct(keys, Place(place.name))
    index = {key: k for k, key in enumerate(keys)}
    ends = [_positions(cells, index, place) for cells in (edges.sources, edges.targets)]
    properties = _properties([own for _, own in nodes], place.name)
    on_edges = _properties(edges.properties, place.name)
    roles = {role: _role(role, on_edges, place, options) for role in _USUAL}
    unused = f"{place.name}: properties of ties not used: {listing(map(repr, on_edges))}."
    return RawTies(
        place,
        "graph",
        *couples_of(keys, ends[0], ends[1]),
        roles["value"],
        roles["wave"],
        roles["relation"],
        blank=1.0,
        actors=keys,
        positional=bool(labels) and keys == numbered(len(keys), place.name),
        label=next((label for label in labels if any(map(as_text, properties.get(label, ())))), ""),
        directed=directed,
        nodes=Table.of(place.name, keys, properties) if properties else None,
        notes=(unused,) if on_edges else (),
    )


def _positions(cells: Sequence[Any], index: Mapping[str, int], place: Place) -> Ints:
    with suppress(KeyError):  # most files spell a node in an edge exactly as they list it
        return np.fromiter(map(index.__getitem__, cells), int, len(cells))
    column = Column.of(cells)
    if strangers := [text for text in column.texts if text not in index]:
        hint = id_suggestion(strangers[0], list(index))
        raise DataError(
            f"{place.name}: an edge names {strangers[0]!r}, which is not a node.{hint} Correct it."
        )
    return np.array([index[text] for text in column.texts], int)[column.codes]


def _properties(items: Sequence[Mapping[Any, Any]], place: str) -> dict[str, list[Any]]:
    """Columns of the properties that hold single values."""
    names = dict.fromkeys(chain.from_iterable(items))
    require_within("sheet cells", len(names) * len(items), place)
    columns = {as_text(name): [item.get(name) for item in items] for name in names}
    return {name: cells for name, cells in columns.items() if name and any(map(_is_cell, cells))}


def _is_cell(value: object) -> bool:
    return value is not None and not isinstance(value, dict | list | tuple | set | np.ndarray)


def _role(role: str, properties: dict[str, list[Any]], place: Place, options: Options) -> Column | None:
    """Take the edges' property that has this role out of `properties`."""
    names = list(properties)
    wanted = [as_text(options.columns[role])] if role in options.columns else _USUAL[role]
    found = [names[k] for name in wanted for k in columns_named(names, name)]
    if not found:
        if role in options.columns and wanted[0] not in ("", "none"):
            raise DataError(
                f"{place.name}: the edges have no property {wanted[0]!r}.{suggestion(wanted[0], names)}"
            )
        return None
    cells = properties.pop(found[0])
    column = Column.of(
        ["NA" if role == "value" and isinstance(cell, float) and cell != cell else cell for cell in cells]
    )
    if role != "value" and "" in column.texts:
        raise DataError(f"{place.at(column.first(''))}: an edge has no {role}, as others do. Give it one.")
    return column
