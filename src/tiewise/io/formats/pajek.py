"""Pajek's networks (.net) and projects (.paj)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError
from tiewise.io.formats.common import MOST_DIGITS, WHOLE_NUMBER, Contents, deferring
from tiewise.io.formats.graphs import Edges, Node, graph_ties
from tiewise.io.grid import Column, Place, columns_of
from tiewise.io.numbers import is_number
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import couples_of
from tiewise.network.limits import require_within

_WORD = re.compile(r'"[^"]*"|\S+')
_INTERVAL = re.compile(r"\[[0-9]+[-0-9,*]*\]?")
_TIES = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_NOT_NUMBERS = ("na", "nan", "inf", "infinity")
_OBJECTS = ("partition", "vector", "permutation", "cluster", "hierarchy")

Row = tuple[tuple[str, str, str, str], int]
"""Source, target, value and the relation's number; and the line."""


@dataclass
class _Section:
    kind: str
    line: int
    arguments: list[str]
    texts: list[tuple[int, str]] = field(default_factory=list)

    @property
    def lines(self) -> Iterator[tuple[int, list[str]]]:
        return ((number, _WORD.findall(text) if '"' in text else text.split()) for number, text in self.texts)

    def title(self, first: int = 0) -> str:
        return " ".join(word.strip('"') for word in self.arguments[first:])


def read_pajek(text: str, name: str, options: Options) -> Contents:
    networks: list[_Network] = []

    owner = _Section("network", 1, [])
    for section in _sections(text, name):
        if section.kind in ("network", *_OBJECTS):
            owner = section
        elif section.kind == "vertices" and owner.kind == "network":
            networks.append(_Network(name, owner.title() or str(len(networks) + 1), section))
            require_within(
                "actors", sum(network.size for network in networks), f"{name}, line {section.line}"
            )
        elif section.kind == "vertices" and owner.kind in ("partition", "vector"):
            title = re.sub(r"(?i)\.(clu|vec)$", "", owner.title()) or owner.kind
            cells = [word for _, words in section.lines for word in words]
            if fitting := [network for network in networks if network.size == len(cells)]:
                fitting[-1].attributes[title] = cells
        elif section.kind in _TIES and networks and owner.kind == "network":
            networks[-1].sections.append(section)
        elif owner.kind == "network" and section.kind != "description":
            raise DataError(
                f"{name}, line {section.line}: *{section.kind} cannot be read here. "
                "A network is *Vertices, and then *Arcs, *Edges, *Arcslist, *Edgeslist or *Matrix."
            )
    if not networks:
        raise DataError(f"{name} has no *Vertices line, so it holds no Pajek network.")
    return [(network.title, deferring(name, network.raw_ties, options)) for network in networks]


def _sections(text: str, name: str) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(map(str.lstrip, text.splitlines()), 1):
        if not line or line.startswith(("%", "/*")):
            continue
        if line[0] == "*":
            kind, *arguments = _WORD.findall(line)
            sections.append(_Section(kind[1:].casefold(), number, arguments))
        elif sections:  # what comes before the first is a title
            sections[-1].texts.append((number, line))
    return sections


class _Network:
    def __init__(self, file: str, title: str, vertices: _Section) -> None:
        self.file, self.title = file, title
        sizes = [int(word) for word in vertices.arguments[:2] if WHOLE_NUMBER.fullmatch(word)]
        if not sizes:
            raise self._error(vertices.line, "*Vertices needs the number of vertices after it")
        self.size = sizes[0]
        self.first_mode = sizes[1] if len(sizes) > 1 and sizes[1] < sizes[0] else 0
        """How many vertices are of the first mode, if there are two."""
        self.labels: dict[int, str] = {}
        for line, words in vertices.lines:
            self._refuse_times(line, words[2:])
            if not self._is_vertex(words[0]):
                raise self._no_vertex(words[0], f"{file}, line {line}")
            if (vertex := int(words[0])) in self.labels:
                raise self._error(line, f"the vertex {vertex} is listed twice")
            self.labels[vertex] = words[1].strip('"') if len(words) > 1 else str(vertex)
        self.sections: list[_Section] = []
        self.relations: dict[str, str] = {}
        self.attributes: dict[str, list[str]] = {}

    def _error(self, line: int, fault: str) -> DataError:
        return DataError(f"{self.file}, line {line}: {fault}. Correct it.")

    def _is_vertex(self, word: str) -> bool:
        return word.isdecimal() and len(word) <= MOST_DIGITS and 1 <= int(word) <= self.size

    def _no_vertex(self, word: str, where: str) -> DataError:
        return DataError(f"{where}: {word!r} is not a vertex's number, from 1 to {self.size}. Correct it.")

    def _refuse_times(self, line: int, words: list[str]) -> None:
        if any(map(_INTERVAL.fullmatch, words)):
            raise DataError(
                f"{self.file}, line {line}: spans of time do not define waves. Save a network per wave."
            )

    def _rows(self, section: _Section) -> Iterator[Row]:
        relation = "0"
        if numbered := re.fullmatch(r":\s*([0-9]+)\s*(.*)", section.title()):
            relation = numbered[1]
            self.relations[relation] = numbered[2] or self.relations.get(relation, relation)
        if section.kind == "matrix":
            yield from self._cells(section, relation)
            return
        lists = section.kind.endswith("list")
        for line, words in section.lines:
            own, words = (words[0][:-1], words[1:]) if words[0][-1] == ":" else (relation, words)
            if len(words) < (1 if lists else 2):
                raise self._error(line, "a tie needs two vertices")
            if lists:
                yield from (((words[0], word, "1", own), line) for word in words[1:])
                continue
            if len(words) > 3:
                self._refuse_times(line, words)
            # After the value, or in its place, come words about the drawing.
            valued = len(words) > 2 and (not words[2][0].isalpha() or words[2].casefold() in _NOT_NUMBERS)
            value = words[2] if valued else "1"
            yield (words[0], words[1], value, own), line

    def _cells(self, section: _Section, relation: str) -> Iterator[Row]:
        rows, columns = self.first_mode or self.size, self.size - self.first_mode
        if (size := sum(len(words) for _, words in section.lines)) != rows * columns:
            raise self._error(section.line, f"the matrix has {size:,} cells, not {rows} by {columns}")
        for k, (line, word) in enumerate((line, word) for line, words in section.lines for word in words):
            if word.strip("0.,") or not is_number(word):
                yield (str(k // columns + 1), str(self.first_mode + k % columns + 1), word, relation), line

    def _all_rows(self, directed: bool) -> Iterator[Row]:
        for section in self.sections:
            yield from self._rows(section)
            if directed and section.kind.startswith("edges"):
                yield from (((j, i, value, own), line) for (i, j, value, own), line in self._rows(section))

    def _positions(self, column: Column, place: Place) -> Ints:
        for word in column.texts:
            if not self._is_vertex(word):
                raise self._no_vertex(word, place.at(column.first(word)))
        return np.asarray(np.array([int(word) - 1 for word in column.texts], int)[column.codes])

    def raw_ties(self, options: Options) -> RawTies:
        kinds = {section.kind.removesuffix("list") for section in self.sections if section.texts}
        directed = kinds != {"edges"}
        place, (source, target, value, relation) = columns_of(self.file, self._all_rows(directed), 4)
        names = [self.relations.get(number, number) for number in relation.texts]
        columns: dict[str, Sequence[object]] = dict(self.attributes)
        if any(label != str(k) for k, label in self.labels.items()):
            columns["label"] = [self.labels.get(k + 1, k + 1) for k in range(self.size)]
        nodes: list[Node] = [
            (k + 1, {name: cells[k] for name, cells in columns.items()}) for k in range(self.size)
        ]
        raw = graph_ties(
            Place(self.file), nodes, Edges.of([]), directed, replace(options, columns={}), ("label",)
        )
        ends = couples_of(raw.actors or [], self._positions(source, place), self._positions(target, place))
        raw = replace(raw, place=place, source=ends[0], target=ends[1], value=value)
        if set(names) - {"0"}:
            raw = replace(raw, relation=Column.cleaned(relation.codes, [name or "0" for name in names]))
        if self.first_mode:
            return replace(raw, modes=1 * (np.arange(self.size) >= self.first_mode))
        return replace(raw, directed=None, shape="matrix") if kinds <= {"matrix"} else raw
