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
from tiewise.io.numbers import UNOBSERVED
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies

_TEXT_OR_COMMENT = re.compile(r'("[^"]*")|#.*')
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


def _tokens(text: str, name: str) -> tuple[list[str], list[str]]:
    """The words and brackets, with a lone quote in the place of each quoted text; and those texts."""
    parts = text.split('"')
    if any("#" in part for part in parts[::2]):
        parts = _TEXT_OR_COMMENT.sub(r"\1 ", text).split('"')
    if len(parts) % 2 == 0:
        raise _malformed(name, "a quote is opened and never closed")
    return ' " '.join(parts[::2]).replace("[", " [ ").replace("]", " ] ").split(), parts[1::2]


def _parsed(text: str, name: str) -> dict[str, Any]:
    """The keys and their values. Graphs, nodes and edges are gathered in lists."""
    tokens, texts = map(iter, _tokens(text, name))
    inner: dict[str, Any] = {}
    outer: list[dict[str, Any]] = []
    keys: set[str] = set()
    for key in tokens:
        if key == "]" and outer:
            inner = outer.pop()
            continue
        token = next(tokens, "]")
        if key in keys and token.isdecimal():  # most of a file
            inner[key] = token
        elif token == "[" and key != '"':
            outer.append(inner)
            inner = {}
            if key in _REPEATED:
                outer[-1].setdefault(key, []).append(inner)
        elif token == "]" or (not key[0].isalpha() and key[0] != "_"):
            raise _malformed(name, f"{key[:40]!r} and {token[:40]!r} are not a key and its value")
        else:
            value = html.unescape(next(texts)) if token == '"' else _value(token)
            if key not in _REPEATED:
                keys.add(key)
                inner[key] = value
    if outer:
        raise _malformed(name, "a bracket is opened and never closed")
    return inner


def _value(token: str) -> str | float:
    if token.isdecimal() or not token.isascii() or "_" in token:
        return token
    try:
        number = float(token)
    except ValueError:
        return token
    return number if math.isfinite(number) else math.nan if _NOT_FINITE.fullmatch(token) else token


def _graph(graph: dict[str, Any], name: str, options: Options) -> RawTies:
    nodes = [(node.pop("id", None), node) for node in graph.get("node", ())]
    listed = graph.get("edge", ())
    edges = Edges(
        [own.pop("source", None) for own in listed], [own.pop("target", None) for own in listed], listed
    )
    directed = graph.get("directed", "0") != "0"
    return graph_ties(Place(name), nodes, edges, directed, options, ("label", "name"))
