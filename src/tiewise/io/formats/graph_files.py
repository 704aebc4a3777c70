"""GraphML and GEXF."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from defusedxml import ElementTree

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, collector_paused, reading
from tiewise.io.formats.graphs import Edges, Node, graph_ties
from tiewise.io.grid import Place
from tiewise.io.numbers import UNOBSERVED
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.delimited import read_grid

EXTRAS_KEY = "tiewise"
"""The property of a GraphML graph in which `write` keeps what the format has no place for."""
_ENDING = 100
"""The last bytes of a file, which hold the closing tag."""
_READ = re.compile(r":(graph(ml)?|gexf|nodes?|edges?|key|data|default|attributes?|attvalue|NodeLabel)$")
"""A tag that is read, with a prefix for its namespace."""
_TIMED = {"start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals"}
_XML_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@collector_paused()
def read_xml(path: Path, options: Options) -> Contents:
    root, names = _parsed(path)
    graphs = root.findall("graph")
    kind = root.tag
    if kind not in ("graphml", "gexf") or not graphs:
        raise DataError(f"{path} holds no GraphML or GEXF graph. Check the file.")
    nested = len([*root.iter("graph")]) > len(graphs) or ("nodes" in names and len([*root.iter("nodes")]) > 1)
    if nested or "hyperedge" in names:
        raise DataError(f"{path} has nested graphs or hyperedges. Export it as a flat graph.")
    if kind == "gexf":
        inner = (element.keys() for element in graphs[0].iter() if element is not graphs[0])
        if names & _TIMED and not all(map(_TIMED.isdisjoint, inner)):
            raise DataError(
                f"{path} is a dynamic graph, whose waves are not defined. Export a graph per wave."
            )
        return [("", _gexf(graphs[0], names, str(path), options))]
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


def _parsed(path: Path) -> tuple[Element, set[str]]:
    """The tree, with no namespaces in the tags that are read; and every name of a tag or an attribute."""
    builder = TreeBuilder()
    names: dict[str, str] = {}
    # ElementTree's own use of Expat writes a namespace into every tag, and taking those out is slow.
    parser = expat.ParserCreate(intern=names)
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    with reading(path, "XML"), path.open("rb") as file:
        # Entities are declared before the first element, so the slow parser that refuses them may stop there.
        next(ElementTree.iterparse(file, events=["start"]))
        data = path.read_bytes()
        # Of the text between tags, GEXF needs only the defaults.
        if b"</gexf>" not in data[-_ENDING:] or re.search(rb"default\s*>", data):
            parser.CharacterDataHandler, parser.buffer_text = builder.data, True
        parser.Parse(data, True)
        root = builder.close()
    if any(map(_READ.search, names)):
        for element in root.iter():
            element.tag = element.tag.rpartition(":")[2]
    return root, {name.rpartition(":")[2] for name in names}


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

    def properties(kind: str) -> tuple[list[Element], list[dict[Any, Any]]]:
        suited = [own for own, key in keys.items() if key.get("for", "all") in (kind, "all")]
        defaults: dict[Any, Any] = {
            titles[own]: text for own in suited if (text := keys[own].findtext("default"))
        }
        if kind == "node":  # an attribute that is blank for all is still an attribute
            defaults = {titles[own]: "" for own in suited if keys[own].get("attr.name")} | defaults

        def of(element: Element) -> dict[Any, Any]:
            own = defaults.copy()
            for item in element:
                if not len(item):
                    own[titles.get(item.get("key"))] = item.text
                elif kind == "node" and (label := item.findtext("*/NodeLabel")):
                    own["label"] = own.get("label") or label  # yEd keeps a node's name inside its drawing
            return own

        elements = graph.findall(kind)
        return elements, [of(element) if len(element) else defaults for element in elements]

    usual, (edges, on_edges) = graph.get("edgedefault"), properties("edge")
    one_way = [_XML_BOOLEANS.get(edge.get("directed", ""), usual != "undirected") for edge in edges]
    nodes: list[Node] = [(node.get("id"), own) for node, own in zip(*properties("node"), strict=True)]
    labels = () if EXTRAS_KEY in keys else ("name", "label")
    raw = _mixed(name, nodes, _ends(edges, on_edges), one_way, usual != "undirected", options, labels)
    if "e_weight" in keys:  # igraph's name; it leaves out a weight that is NaN
        raw = replace(raw, blank=UNOBSERVED)
    return raw if usual or not raw.directed else replace(raw, directed=None)


def _gexf(graph: Element, used: set[str], name: str, options: Options) -> RawTies:
    def properties(kind: str) -> tuple[list[Element], list[dict[Any, Any]]]:
        declared = graph.findall(f"attributes[@class='{kind}']/attribute")
        titles = {item.get("id"): item.get("title") for item in declared}
        defaults = {item.get("title"): item.findtext("default") for item in declared}
        direct = {"label": "label"} if kind == "node" else {"weight": "weight", "kind": "relation"}
        elements = [element for holder in graph.findall(f"{kind}s") for element in holder.findall(kind)]
        direct = {key: title for key, title in direct.items() if key in used}

        def of(element: Element) -> dict[Any, Any]:
            own = defaults.copy()
            for item in element.iter("attvalue") if len(element) else ():
                own[titles.get(item.get("for") or item.get("id"))] = item.get("value")
            for key, title in direct.items():
                if (text := element.get(key)) is not None:
                    own[title] = text
            return own

        return elements, [of(element) if direct or len(element) else defaults for element in elements]

    usual, (edges, on_edges) = graph.get("defaultedgetype", "undirected"), properties("edge")
    one_way = [edge.get("type", usual) == "directed" for edge in edges]
    nodes: list[Node] = [(node.get("id"), own) for node, own in zip(*properties("node"), strict=True)]
    return _mixed(name, nodes, _ends(edges, on_edges), one_way, usual == "directed", options, ("label",))


def _ends(edges: list[Element], properties: list[dict[Any, Any]]) -> Edges:
    return Edges([edge.get("source") for edge in edges], [edge.get("target") for edge in edges], properties)


def _mixed(
    name: str,
    nodes: list[Node],
    edges: Edges,
    one_way: list[bool],
    usual: bool,
    options: Options,
    labels: tuple[str, ...],
) -> RawTies:
    """Among directed edges, an undirected one is a tie each way."""
    directed = any(one_way) if one_way else usual
    if directed and not all(one_way):
        rows = list(zip(*edges, strict=True))
        back = [
            (target, source, data)
            for (source, target, data), own in zip(rows, one_way, strict=True)
            if not own
        ]
        edges = Edges.of(rows + back)
    return graph_ties(Place(name), nodes, edges, directed, options, labels)
