"""The lists that networkx writes: two nodes on each line, and then the edge's properties as a dict."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, reading
from tiewise.io.grid import Grid
from tiewise.io.options import Options
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

EDGE_LINE = re.compile(r"([^\s,;]+)[\s,;]([^\s,;]+)[\s,;](\{(?:'.*)?\})\s*")
_NUMPY_NUMBER = re.compile(r"\bnp\.\w+\(([^()]*)\)")
_NAN = re.compile(r"(?<=': )nan\b")


def read_edge_dicts(text: str, name: str, options: Options) -> Contents:
    edges = list(_edges(text, name))
    titles = list(dict.fromkeys(title for _, _, own, _ in edges for title in own))
    require_within("sheet cells", len(titles) * len(edges), name)
    rows = (([i, j, *(own.get(title, "") for title in titles)], line) for i, j, own, line in edges)
    return [("", Grid.from_rows(name, chain([(["source", "target", *titles], 0)], rows), "line"))]


def _edges(text: str, name: str) -> Iterator[tuple[str, str, dict[str, str], int]]:
    properties = cache(_properties)
    for line, own in enumerate(text.splitlines(), 1):
        if match := EDGE_LINE.fullmatch(own):
            with reading(f"{name}, line {line},", "an edge of networkx"):
                yield match[1], match[2], properties(match[3]), line
        elif own.strip():
            raise DataError(
                f"{name}, line {line}: this is not two ids without spaces and a dict, as in `a b {{}}`. "
                "Correct it, or write the graph as GraphML."
            )


def _properties(text: str) -> dict[str, str]:
    """Only literals are read, so nothing in the text runs."""
    found = ast.literal_eval(_NAN.sub("'NA'", _NUMPY_NUMBER.sub(r"\1", text)))
    return {as_text(title): as_text(value) for title, value in found.items()}
