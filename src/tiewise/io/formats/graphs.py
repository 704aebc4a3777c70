"""Graphs, from any library or file: nodes and edges, each with a dict of properties."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column, Place
from tiewise.io.headers import Table, columns_named
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import couples_of, require_distinct, two_mode
from tiewise.network.limits import require_within
from tiewise.network.names import as_text, id_suggestion

Node = tuple[object, Mapping[Any, Any]]
Edge = tuple[object, object, Mapping[Any, Any]]
_USUAL = {"value": ("weight", "value"), "wave": ("wave",), "relation": ("relation",)}


def graph_object(graph: Any, name: str, options: Options) -> RawTies:
    """A networkx or igraph graph."""
    if hasattr(graph, "get_edgelist"):
        nodes = [(vertex.index + 1, vertex.attributes()) for vertex in graph.vs]
        edges = [(edge.source + 1, edge.target + 1, edge.attributes()) for edge in graph.es]
        if {type(properties.get("type")) for _, properties in nodes} == {bool}:
            raise two_mode(name, "its vertices have a logical `type`")
        return graph_ties(
            Place(name), nodes, edges, graph.is_directed(), options, ("name", "_nx_name", "label")
        )
    if any("bipartite" in properties for _, properties in graph.nodes(data=True)):
        raise two_mode(name, "its nodes are marked `bipartite`")
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    return graph_ties(Place(name), nodes, edges, graph.is_directed(), options)


def graph_ties(
    place: Place,
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    directed: bool | None,
    options: Options,
    labels: Sequence[str] = (),
) -> RawTies:
    """Where the nodes' keys only count them, the first complete property in `labels` holds the ids."""
    require_within("actors", len(nodes), place.name)
    keys = [as_text(key) for key, _ in nodes]
    require_distinct(keys, Place(place.name))
    index = {key: k for k, key in enumerate(keys)}
    ends = np.array([[index.get(as_text(end), -1) for end in edge[:2]] for edge in edges], int).reshape(-1, 2)
    if (ends < 0).any():
        row, side = np.argwhere(ends < 0)[0]
        stranger = as_text(edges[row][side])
        hint = id_suggestion(stranger, keys)
        raise DataError(
            f"{place.at(row)}: an edge names {stranger!r}, which is not a node.{hint} Correct it."
        )
    properties = _properties([own for _, own in nodes], place.name)
    ids, notes = _ids(keys, properties, labels, place.name)
    on_edges = _properties([edge[2] for edge in edges], place.name)
    roles = {role: _role(role, on_edges, place, options) for role in _USUAL}
    if on_edges:
        notes.append(f"{place.name}: properties of ties not used: {listing(map(repr, on_edges))}.")
    return RawTies(
        place,
        "graph",
        *couples_of(ids, ends[:, 0], ends[:, 1]),
        roles["value"],
        roles["wave"],
        roles["relation"],
        blank=1.0,
        actors=ids,
        positional=bool(labels) and ids is keys and keys == [str(k + 1) for k in range(len(keys))],
        directed=directed,
        nodes=Table.of(place.name, ids, properties) if properties else None,
        notes=tuple(notes),
    )


def _properties(items: Sequence[Mapping[Any, Any]], place: str) -> dict[str, list[Any]]:
    """Columns of the properties that hold single values."""
    names = dict.fromkeys(name for item in items for name, value in item.items() if _is_cell(value))
    require_within("sheet cells", len(names) * len(items), place)
    return {as_text(name): [item.get(name) for item in items] for name in names if as_text(name)}


def _is_cell(value: object) -> bool:
    return value is not None and not isinstance(value, dict | list | tuple | set | np.ndarray)


def _ids(
    keys: list[str], properties: dict[str, list[Any]], labels: Sequence[str], place: str
) -> tuple[list[str], list[str]]:
    numbers = {int(key.lstrip("n")) if re.fullmatch(r"n?[0-9]{1,9}", key) else -2 for key in keys}
    if not keys or numbers not in (set(range(len(keys))), set(range(1, len(keys) + 1))):
        return keys, []
    for label in (label for label in labels if label in properties):
        ids = [as_text(cell) for cell in properties[label]]
        if "" in ids or len(set(ids)) < len(ids):
            return keys, [
                f"{place}: some of the nodes' {label}s are blank or repeated, so their numbers are the ids."
            ]
        del properties[label]
        return ids, []
    return keys, []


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
