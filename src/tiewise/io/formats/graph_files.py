"""GraphML and GEXF."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, parse

from defusedxml import ElementTree

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, collector_paused, reading
from tiewise.io.formats.graphs import Edge, Node, graph_ties
from tiewise.io.grid import Place
from tiewise.io.numbers import UNOBSERVED
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.delimited import read_grid

EXTRAS_KEY = "tiewise"
"""The property of a GraphML graph in which `write` keeps what the format has no place for."""
_XML_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@collector_paused()
def read_xml(path: Path, options: Options) -> Contents:
    root = _parsed(path)
    graphs = root.findall("graph")
    kind = root.tag
    if kind not in ("graphml", "gexf") or not graphs:
        raise DataError(f"{path} holds no GraphML or GEXF graph. Check the file.")
    nested = (inner.tag in ("graph", "nodes") for node in root.iter("node") for inner in node)
    if any(nested) or next(root.iter("hyperedge"), None) is not None:
        raise DataError(f"{path} has nested graphs or hyperedges. Export it as a flat graph.")
    if kind == "gexf":
        return [("", _gexf(graphs[0], str(path), options))]
    raws = [_graphml(graph, root, str(path), options) for graph in graphs]
    if extras := _extras(graphs[0]):
        with reading(path, "GraphML"):
            tables = [
                (name, read_grid(text, f"{path}, {name}", options)) for name, text in extras["tables"].items()
            ]
        return [("ties", raws[0]), *tables]
    return [
        (graph.get("id") or str(k + 1), raw) for k, (graph, raw) in enumerate(zip(graphs, raws, strict=True))
    ]


def _parsed(path: Path) -> Element:
    """The tree, with no namespaces in its tags."""
    with reading(path, "XML"):
        # Entities are declared before the first element, so the slow parser that refuses them may stop there.
        with path.open("rb") as file:
            next(ElementTree.iterparse(file, events=["start"]))
        root = parse(path).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def settings_in(path: Path) -> Any:
    """The settings that `write` left in a GraphML file, before its first node."""
    with reading(path, "XML"), path.open("rb") as file:
        for _, element in ElementTree.iterparse(file):
            if element.get("key") == EXTRAS_KEY:
                return json.loads(element.text)["settings"]
            if element.tag.endswith("node"):
                break
    return {}


def _extras(graph: Element) -> Any:
    text = graph.findtext(f"data[@key='{EXTRAS_KEY}']")
    with reading("The file's extra tables", "JSON"):
        return json.loads(text) if text else None


def _graphml(graph: Element, root: Element, name: str, options: Options) -> RawTies:
    keys = {key.get("id"): key for key in root.findall("key")}
    titles = {own: key.get("attr.name", own) for own, key in keys.items()}

    def properties(kind: str) -> Iterator[tuple[Element, dict[Any, Any]]]:
        suited = [own for own, key in keys.items() if key.get("for", "all") in (kind, "all")]
        defaults = {titles[own]: text for own in suited if (text := keys[own].findtext("default"))}
        if kind == "node":  # an attribute that is blank for all is still an attribute
            defaults = {titles[own]: "" for own in suited if keys[own].get("attr.name")} | defaults
        for element in graph.findall(kind):
            own: dict[Any, Any] = defaults.copy()
            for item in element:
                if not len(item):
                    own[titles.get(item.get("key"))] = item.text
                elif kind == "node" and (label := item.findtext("*/NodeLabel")):
                    own["label"] = own.get("label") or label  # yEd keeps a node's name inside its drawing
            yield element, own

    usual = graph.get("edgedefault")
    edges = [
        (edge, own, _XML_BOOLEANS.get(edge.get("directed", ""), usual != "undirected"))
        for edge, own in properties("edge")
    ]
    nodes: list[Node] = [(node.get("id"), own) for node, own in properties("node")]
    labels = () if EXTRAS_KEY in keys else ("name", "label")
    raw = _mixed(name, nodes, edges, usual != "undirected", options, labels)
    if "e_weight" in keys:  # igraph's name; it leaves out a weight that is NaN
        raw = replace(raw, blank=UNOBSERVED)
    return raw if usual or not raw.directed else replace(raw, directed=None)


def _gexf(graph: Element, name: str, options: Options) -> RawTies:
    timed = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}
    if not all(timed.isdisjoint(element.keys()) for element in graph.iter() if element is not graph):
        raise DataError(f"{name} is a dynamic graph, whose waves are not defined. Export a graph per wave.")

    def properties(kind: str) -> Iterator[tuple[Element, dict[Any, Any]]]:
        declared = graph.findall(f"attributes[@class='{kind}']/attribute")
        titles = {item.get("id"): item.get("title") for item in declared}
        defaults = {item.get("title"): item.findtext("default") for item in declared}
        direct = {"label": "label"} if kind == "node" else {"weight": "weight", "kind": "relation"}
        for element in graph.findall(f"{kind}s/{kind}"):
            own = defaults.copy()
            for item in element.iter("attvalue") if len(element) else ():
                own[titles.get(item.get("for", item.get("id")))] = item.get("value")
            for key, title in direct.items():
                if (text := element.get(key)) is not None:
                    own[title] = text
            yield element, own

    usual = graph.get("defaultedgetype", "undirected")
    edges = [(edge, own, edge.get("type", usual) == "directed") for edge, own in properties("edge")]
    nodes: list[Node] = [(node.get("id"), own) for node, own in properties("node")]
    return _mixed(name, nodes, edges, usual == "directed", options, ("label",))


def _mixed(
    name: str,
    nodes: list[Node],
    edges: list[tuple[Element, dict[Any, Any], bool]],
    usual: bool,
    options: Options,
    labels: tuple[str, ...],
) -> RawTies:
    """Among directed edges, an undirected one is a tie each way."""
    directed = any(own for _, _, own in edges) if edges else usual
    rows: list[Edge] = [(edge.get("source"), edge.get("target"), data) for edge, data, _ in edges]
    rows += [
        (edge.get("target"), edge.get("source"), data) for edge, data, own in edges if directed and not own
    ]
    return graph_ties(Place(name), nodes, rows, directed, options, labels)
