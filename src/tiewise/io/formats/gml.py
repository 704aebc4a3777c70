"""GML: keys, each followed by a number, a quoted text or more keys in brackets."""

import html
import math
import re
from dataclasses import replace
from typing import Any

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, collector_paused
from tiewise.io.formats.graphs import Edges, graph_ties
from tiewise.io.grid import Place
from tiewise.io.numbers import UNOBSERVED, is_number
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies

_TOKEN = re.compile(r'\s*+([^\s\[\]"#]++|"[^"]*+"|#.*|\S)')
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf)", re.IGNORECASE)
_REPEATED = ("graph", "node", "edge")


@collector_paused()
def read_gml(text: str, name: str, options: Options) -> Contents:
    top = _parsed(text, name)
    if not (graphs := top.get("graph")):
        raise _malformed(name, "it has no `graph [`")
    raws = [_graph(graph, name, options) for graph in graphs]
    if str(top.get("Creator")).startswith("igraph"):  # which leaves out a weight that is NaN
        raws = [replace(raw, blank=UNOBSERVED) for raw in raws]
    return [(str(k) if len(raws) > 1 else "", raw) for k, raw in enumerate(raws, 1)]


def _malformed(name: str, fault: str) -> DataError:
    return DataError(f"{name} cannot be read as GML: {fault}. Check it, or save it again as CSV.")


def _parsed(text: str, name: str) -> dict[str, Any]:
    """The keys and their values. Graphs, nodes and edges are gathered in lists."""
    tokens = _TOKEN.findall(text.rstrip())
    if "#" in text:
        tokens = [token for token in tokens if token[0] != "#"]
    inner: dict[str, Any] = {}
    outer: list[dict[str, Any]] = []
    values: dict[str, Any] = {}
    keys: set[str] = set()
    rest = iter(tokens)
    for key in rest:
        if key == "]" and outer:
            inner = outer.pop()
            continue
        token = next(rest, "]")
        if token == "[":
            outer.append(inner)
            inner = {}
            if key in _REPEATED:
                outer[-1].setdefault(key, []).append(inner)
        elif key in keys and token in values:
            inner[key] = values[token]
        elif token in ("]", '"') or (not key[0].isalpha() and key[0] != "_"):
            raise _malformed(name, f"{key[:40]!r} and {token[:40]!r} are not a key and its value")
        elif key not in _REPEATED:
            keys.add(key)
            inner[key] = values[token] = _value(token)
    if outer:
        raise _malformed(name, "a bracket is opened and never closed")
    return inner


def _value(token: str) -> str | float:
    if token.isdecimal():
        return token
    if token[0] == '"':
        return html.unescape(token[1:-1])
    if _NOT_FINITE.fullmatch(token):
        return math.nan
    return float(token) if token.isascii() and "," not in token and is_number(token) else token


def _graph(graph: dict[str, Any], name: str, options: Options) -> RawTies:
    nodes = [(node.pop("id", None), node) for node in graph.get("node", ())]
    listed = graph.get("edge", ())
    edges = Edges(
        [own.pop("source", None) for own in listed], [own.pop("target", None) for own in listed], listed
    )
    directed = graph.get("directed", "0") != "0"
    return graph_ties(Place(name), nodes, edges, directed, options, ("label", "name"))
