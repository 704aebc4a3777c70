"""UCINET's DL text files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, listing
from tiewise.io.formats.common import MOST_DIGITS, WHOLE_NUMBER, Contents
from tiewise.io.grid import Column, Place, columns_of
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.incidence import declared_two_mode, incidence_ties
from tiewise.io.tables.matrices import couples_of, numbered, require_distinct
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

_WORD = re.compile(r'"[^"]*"|[^\s,="]+')
_HEADING = re.compile(
    r'"[^"\n]*"|\b(?:(?:(row|col|column|level|matrix)[ \t]+)?labels?(?:[ \t]+(embedded)[ \t]*:?|[ \t]*:)'
    r"|(data)[ \t]*(?::|(?=\r?\n)))",
    re.IGNORECASE,
)
_FORMATS = {
    "fullmatrix": ("fm", "full"),
    "upperhalf": ("uh",),
    "lowerhalf": ("lh",),
    "edgelist1": ("el1", "edgelist"),
    "nodelist1": ("nl1", "nodelist"),
    "nodelist1b": ("nl1b",),
    "edgelist2": ("el2",),
    "nodelist2": ("nl2",),
}
_MISSING = re.compile(r"[0-9.]+[eE]\+?0*3[78]")
"""UCINET writes a missing value as a number of 1e37 or more."""

Line = tuple[int, list[str]]


@dataclass
class _Header:
    size: int = 0
    width: int = 0
    two_mode: bool = False
    matrices: int = 1
    form: str = "fullmatrix"
    diagonal: bool = True
    embedded: set[str] = field(default_factory=set)
    labels: dict[str, list[str]] = field(default_factory=dict)


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in _WORD.findall(text)]


def read_dl(text: str, name: str, options: Options) -> Contents:
    header, start = _header(text, name)
    header.two_mode |= bool(options.two_mode) and header.form == "fullmatrix"
    first = text.count("\n", 0, start) + 1
    lines = ((k, words) for k, line in enumerate(text[start:].splitlines(), first) if (words := _words(line)))
    raws = _lists(lines, header, name) if "list" in header.form else _matrices(list(lines), header, name)
    names = header.labels.get("level") or [str(k + 1) for k in range(len(raws))]
    if not len(raws) == len(names) == header.matrices:
        raise DataError(
            f"{name} has {len(raws)} matrices and {len(names)} names for them, but NM={header.matrices}."
        )
    return list(zip(names, raws, strict=True))


def _header(text: str, name: str) -> tuple[_Header, int]:
    """The header, and where the data start."""
    header, settings = _Header(), []
    start, sides = 0, list[str]()
    for heading in (match for match in _HEADING.finditer(text) if not match[0].startswith('"')):
        words = _words(text[start : heading.start()])
        count = len(words) if sides else 0
        # Settings may follow a list of labels.
        count = next((k for k in range(count) if words[k].casefold() == "format" and k >= count - 4), count)
        header.labels |= {side: [as_text(word) for word in words[:count]] for side in sides}
        settings += [word.casefold() for word in words[count:]]
        start = heading.end()
        side_named, embedded, is_data = heading.groups()
        if is_data:
            _settle(header, settings, name)
            return header, start
        side = {"column": "col", "matrix": "level"}.get(word := (side_named or "").casefold(), word)
        sides = [side] if side else ["row", "col"]
        if embedded:
            header.embedded.update(sides)
            sides = []
    raise DataError(f"{name} has no line `data:`. Data in another file are not read: put them in this one.")


def _settle(header: _Header, settings: list[str], name: str) -> None:
    sizes = {}
    words = iter(settings)
    for word in words:
        if word in ("n", "nr", "nc", "nm"):
            if not WHOLE_NUMBER.fullmatch(number := next(words, "")):
                raise DataError(f"{name}: {word.upper()}= needs a whole number, not {number!r}.")
            sizes[word] = int(number)
        elif forms := [form for form, others in _FORMATS.items() if word in (form, *others)]:
            header.form = forms[0]
        elif word in ("absent", "no"):
            header.diagonal = False
        elif word not in ("dl", "format", "diagonal", "present", "yes"):
            raise DataError(
                f"{name}: {word!r} is not understood in the header. The formats are {listing(_FORMATS)}."
            )
    header.size, header.matrices = sizes.get("n", sizes.get("nr", 0)), sizes.get("nm", 1)
    header.width = sizes.get("nc", header.size)
    header.two_mode = header.width != header.size or header.form.endswith("2")
    if not header.size or not header.width or not header.matrices:
        raise DataError(f"{name} needs the number of actors in its header, as in N=20.")
    if (
        header.two_mode
        and not header.form.endswith("2")
        and (header.form != "fullmatrix" or not header.diagonal)
    ):
        raise DataError(f"{name}: NR and NC differ, so it needs a full matrix, edgelist2 or nodelist2.")
    require_within("actors", max(header.size, header.width) * header.matrices, f"{name}: its header")
    require_within("waves", header.matrices, f"{name}: its header")
    for side, size in (("row", header.size), ("col", header.width)):
        if len(header.labels.get(side, range(size))) != size:
            count = f"N{side[0].upper()}" if header.two_mode else "N"
            raise DataError(
                f"{name} has {len(header.labels[side]):,} labels, but {count}={size}. Correct one."
            )


def _raw_ties(
    name: str, ties: list[tuple[int, int, int, str]], rows: list[str], columns: list[str]
) -> RawTies:
    """From lines, rows, columns and values."""
    for labels in (rows, columns):
        require_distinct(labels, Place(name))
    index = {label: k for k, label in enumerate(rows)}
    if index.keys() != set(columns):
        odd = listing(map(repr, sorted(index.keys() ^ set(columns))), 4)
        raise DataError(f"{name}: {odd} cannot be found on both margins. Spell each label one way.")
    place, source, column, values = _cells(name, ties)
    target = np.array([index[label] for label in columns])[column]
    return RawTies(place, "matrix", *couples_of(rows, source, target), values, actors=rows)


def _cells(name: str, ties: list[tuple[int, int, int, str]]) -> tuple[Place, Ints, Ints, Column]:
    lines, row, column = np.array([tie[:3] for tie in ties], int).reshape(-1, 3).T
    place = Place(name, lines) if ties else Place(name)
    return place, row, column, _with_missing(Column.of([tie[3] for tie in ties]))


def _with_missing(values: Column) -> Column:
    return Column.cleaned(values.codes, ["NA" if _MISSING.fullmatch(text) else text for text in values.texts])


def _matrices(lines: list[Line], header: _Header, name: str) -> list[RawTies]:
    size, width, embedded = header.size, header.width, header.embedded
    cells = size * width if header.form == "fullmatrix" else size * (size + 1) // 2
    if not header.diagonal:
        cells -= size
    expected = header.matrices * (cells + size * ("row" in embedded) + width * ("col" in embedded))
    if (found := sum(len(words) for _, words in lines)) != expected:
        raise DataError(
            f"{name} has {found:,} cells and labels after `data:`, where its header implies {expected:,}."
        )
    words = ((line, word) for line, own in lines for word in own)
    raws, spellings = [], dict[str, str]()
    for _ in range(header.matrices):
        rows, columns = (header.labels.get(side) for side in ("row", "col"))
        columns = [as_text(next(words)[1]) for _ in range(width)] if "col" in embedded else columns
        beside, ties = [], []
        for i in range(size):
            if "row" in embedded:
                beside.append(as_text(next(words)[1]))
            span = range(
                i if header.form == "upperhalf" else 0, i + 1 if header.form == "lowerhalf" else width
            )
            for j in (j for j in span if j != i or header.diagonal):
                line, word = next(words)
                if word != "0":
                    ties.append((line, i, j, word))
        if header.form != "fullmatrix":
            ties += [(line, j, i, word) for line, i, j, word in ties if i != j]
        margins = _respelled(beside or rows or [], spellings), _respelled(columns or [], spellings)
        if header.two_mode or declared_two_mode((size, width), *margins):
            place, row, column, values = _cells(name, ties)
            raws.append(incidence_ties(place, (size, width), margins, row, column, values))
            continue
        labels = _respelled(beside or rows or columns or [], spellings)
        columns = _respelled(columns or [], spellings)
        ids = labels or numbered(size, name)
        directed = None if header.form == "fullmatrix" else False
        raws.append(
            replace(_raw_ties(name, ties, ids, columns or ids), directed=directed, positional=not labels)
        )
    return raws


def _respelled(labels: list[str], spellings: dict[str, str]) -> list[str]:
    """UCINET ignores letter case, so each label is spelled as it first was, unless that would merge two."""
    if len({label.casefold() for label in labels}) < len(labels):
        return labels
    return [spellings.setdefault(label.casefold(), label) for label in labels]


def _list_rows(lines: Iterator[Line], form: str, name: str) -> Iterator[tuple[tuple[str, ...], int]]:
    """Source, target, value and the number of the list. An actor alone on a line names itself, with a 0."""
    block, row = "0", 0
    for line, words in lines:
        row += 1
        if words == ["!"]:
            block, row = str(int(block) + 1), 0
        elif not form.startswith("edgelist") or len(words) == 1:
            source = str(row) if form == "nodelist1b" else words[0]
            yield (source, "" if form.endswith("2") else source, "0", block), line
            yield from (((source, word, "1", block), line) for word in words[1:])
        elif len(words) > 3:
            raise DataError(f"{name}, line {line}: a tie is two actors and at most one value. Correct it.")
        else:
            yield (words[0], words[1], words[2] if len(words) > 2 else "1", block), line


def _lists(lines: Iterator[Line], header: _Header, name: str) -> list[RawTies]:
    place, (source, target, value, block) = columns_of(name, _list_rows(lines, header.form, name), 4)
    blocks = np.array([int(text) for text in block.texts], int)[block.codes]
    if blocks.max(initial=0) != header.matrices - 1:
        raise DataError(f"{name} does not have the NM={header.matrices} lists of ties. Put ! between lists.")
    value = _with_missing(value)
    lists = [blocks == k for k in range(header.matrices)]
    if header.two_mode:
        first = _Margin(header.size, header.labels.get("row", []), "row" in header.embedded)
        second = _Margin(header.width, header.labels.get("col", []), "col" in header.embedded)
        named = ~target.holds("")
        sources, targets = first.positions(source, place), np.zeros(len(source), int)
        targets[named] = second.positions(target[named], place[named])
        shape, margins = (first.size, second.size), (first.ids("unnamed"), second.ids("unnamed column"))
        return [
            incidence_ties(place[rows], shape, margins, sources[rows], targets[rows], value[rows])
            for rows in (own & named for own in lists)
        ]
    actors = _Margin(
        header.size, header.labels.get("row") or header.labels.get("col", []), bool(header.embedded)
    )
    sources, targets = actors.positions(source, place), actors.positions(target, place)
    ids = actors.ids("unnamed") or numbered(header.size, name)
    require_distinct(ids, Place(name))
    return [
        RawTies(
            place[rows],
            "list",
            *couples_of(ids, sources[rows], targets[rows]),
            value[rows],
            actors=ids,
            positional=not actors.labels,
        )
        for rows in lists
    ]


class _Margin:
    """The actors of one mode in a list: by number or by label, or labelled as they are met if `embedded`."""

    def __init__(self, size: int, labels: list[str], embedded: bool) -> None:
        self.size, self.labels, self._embedded = size, list(labels), embedded
        self._index = {label.casefold(): k for k, label in enumerate(labels)}
        self._exact = {label: k for k, label in enumerate(labels)}

    def _actor(self, word: str, column: Column, place: Place) -> int:
        if (
            not self._embedded
            and word.isdecimal()
            and len(word) <= MOST_DIGITS
            and 1 <= int(word) <= self.size
        ):
            return int(word) - 1
        if self._embedded and word.casefold() not in self._index and len(self.labels) < self.size:
            self._index[word.casefold()] = len(self.labels)
            self.labels.append(word)
        if word.casefold() not in self._index:
            where = place.at(column.first(word))
            raise DataError(f"{where}: {word!r} is none of the {self.size:,} actors. Correct it or N=.")
        return self._exact.get(word, self._index[word.casefold()])

    def positions(self, column: Column, place: Place) -> Ints:
        return np.asarray(
            np.array([self._actor(word, column, place) for word in column.texts], int)[column.codes]
        )

    def ids(self, unnamed: str) -> list[str]:
        """None without labels. The header also counts actors whom no tie names."""
        others = [f"{unnamed} {k + 1}" for k in range(len(self.labels), self.size)]
        return self.labels + others if self.labels else []
