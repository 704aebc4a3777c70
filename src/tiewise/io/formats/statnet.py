"""statnet's `network`, and the several that `Networks`, `NetSeries` and `Layer` combine into one."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.errors import DataError
from tiewise.io.formats.common import Bundle, Contents
from tiewise.io.formats.graphs import Edge, Edges, Node, graph_ties
from tiewise.io.formats.r_decoding import Classed
from tiewise.io.grid import Place
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import numbered
from tiewise.network.names import as_text

_COMBINED: dict[str, Literal["groups", "waves", "relations"]] = {
    ".NetworkID": "groups",
    ".TimeID": "waves",
    ".LayerID": "relations",
}
"""What the blocks of a combined network are, by the attribute that numbers them."""
_BOOKKEEPING = {"na", *_COMBINED, ".NetworkName", ".Time", ".LayerName", ".bipartite", ".undirected"}


def statnet_content(network: Classed, place: str, options: Options) -> RawTies | Bundle:
    if network.kind != "network":
        raise DataError(
            f"{place} is of class {network.kind}. In R, save it as a `network`, a list with one per wave, or "
            "a matrix."
        )
    parts, about = network.parts, network.parts["gal"]
    if _single(about.get("hyper")) or any(_single(own.get(".bipartite")) for own in parts["val"]):
        raise DataError(
            f"{place} is a hypergraph, or has layers of two modes. In R, save it as a bipartite `network`."
        )
    first_mode = int(_single(about.get("bipartite")) or 0)
    vertices = dict(enumerate(parts["val"], 1))
    edges = list(filter(None, parts["mel"]))  # deleted edges leave NULL
    directed = bool(_single(about["directed"]))
    if ".blockID.vattr" not in about:
        return _graph(vertices, edges, directed, first_mode, place, options)
    numbering = _single(about[".blockID.vattr"])
    if numbering not in _COMBINED or len(about[".subnetattr"]) > 1:
        raise DataError(f"{place} combines networks in several ways. In R, save them as a list of lists.")
    blocks = {k: _single(own[numbering]) for k, own in vertices.items()}
    members: Contents = []
    for block in dict.fromkeys(blocks.values()):
        own = {k: vertices[k] for k in vertices if blocks[k] == block}
        name = as_text(_single(own[min(own)].get(_single(about.get(".blockName.vattr")))) or block)
        within = [edge for edge in edges if _single(edge["outl"]) in own]
        members.append((name, _graph(own, within, directed, first_mode, f"{place}, network {name}", options)))
    if numbering == ".TimeID":
        # The blocks are the waves that are modelled, so the first is kept apart.
        first = statnet_content(about[".subnetattr"][numbering][".PrevNets"][0][0], place, options)
        members = [(str(k), raw) for k, raw in enumerate([first, *(raw for _, raw in members)], 1)]
    return Bundle(Place(place), members, _COMBINED[numbering])


def _single(value: Any) -> Any:
    """An R vector of length one as its element; NA and anything longer as None."""
    if not hasattr(value, "shape") or value.shape != (1,) or np.ma.is_masked(value):
        return None
    return value.tolist()[0]


def _is_text(vector: Any) -> bool:
    """Whether it is a character vector or a factor, which R sorts as such even if it spells numbers."""
    return getattr(getattr(vector, "dtype", None), "kind", None) in ("U", "O")


def _graph(
    vertices: dict[int, Any], listed: list[Any], directed: bool, first_mode: int, place: str, options: Options
) -> RawTies:
    """`first_mode` is R's `bipartite`: the vertices up to that number are of the first mode."""
    number = {k: own for own, k in enumerate(vertices, 1)}
    names = [as_text(_single(own.get("vertex.names"))) for own in vertices.values()]
    unused = _BOOKKEEPING
    if names == numbered(len(names), place):  # R's default names say nothing about who is who
        unused = unused | {"vertex.names"}
    nodes: list[Node] = [
        (number[k], {name: _single(value) for name, value in own.items() if name not in unused})
        for k, own in vertices.items()
    ]
    valued = as_text(options.columns.get("value")) or "weight"
    edges: list[Edge] = []
    for edge in listed:
        given = edge["atl"] or {}
        own = {name: _single(value) for name, value in given.items()}
        if own.pop("na", False) or (valued in own and np.ma.is_masked(given[valued])):
            own[valued] = np.nan
        edges.append((number.get(_single(edge["outl"])), number.get(_single(edge["inl"])), own))
    raw = graph_ties(Place(place), nodes, Edges.of(edges), directed, options, ("vertex.names",))
    if first_mode:
        raw = replace(raw, modes=1 * (np.array([*vertices]) > first_mode))
    if raw.nodes is None:
        return raw
    cells = [
        (as_text(name), value) for own in vertices.values() for name, value in own.items() if _is_text(value)
    ]
    factors = {name: value for name, value in cells if isinstance(value, pd.Categorical)}
    body = replace(
        raw.nodes.body,
        orders={name: tuple(map(as_text, value.categories)) for name, value in factors.items()},
        text_columns=frozenset(name for name, _ in cells),
    )
    return replace(raw, nodes=replace(raw.nodes, body=body))
