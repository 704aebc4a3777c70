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
from tiewise.io.tables.matrices import couples_of, numbered, require_distinct, two_mode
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
}
_MISSING = re.compile(r"[0-9.]+[eE]\+?0*3[78]")
"""UCINET writes a missing value as a number of 1e37 or more."""

Line = tuple[int, list[str]]


@dataclass
class _Header:
    size: int = 0
    matrices: int = 1
    form: str = "fullmatrix"
    diagonal: bool = True
    embedded: set[str] = field(default_factory=set)
    labels: dict[str, list[str]] = field(default_factory=dict)


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in _WORD.findall(text)]


def read_dl(text: str, name: str, options: Options) -> Contents:
    header, start = _header(text, name)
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
        elif word in ("edgelist2", "nodelist2", "el2", "nl2"):
            raise two_mode(name, f"its format is {word}")
        elif forms := [form for form, others in _FORMATS.items() if word in (form, *others)]:
            header.form = forms[0]
        elif word in ("absent", "no"):
            header.diagonal = False
        elif word not in ("dl", "format", "diagonal", "present", "yes"):
            raise DataError(
                f"{name}: {word!r} is not understood in the header. The formats are {listing(_FORMATS)}."
            )
    header.size, header.matrices = sizes.get("n", sizes.get("nr", 0)), sizes.get("nm", 1)
    if sizes.get("nc", header.size) != header.size:
        raise two_mode(name, "NR and NC differ")
    if not header.size or not header.matrices:
        raise DataError(f"{name} needs the number of actors in its header, as in N=20.")
    require_within("actors", header.size * header.matrices, f"{name}: its header")
    require_within("waves", header.matrices, f"{name}: its header")
    for side in ("row", "col"):
        if len(header.labels.get(side, range(header.size))) != header.size:
            raise DataError(
                f"{name} has {len(header.labels[side]):,} labels, but N={header.size}. Correct one."
            )


def _raw_ties(
    name: str, ties: list[tuple[int, int, int, str]], rows: list[str], columns: list[str]
) -> RawTies:
    """From lines, rows, columns and values."""
    for labels in (rows, columns):
        require_distinct(labels, Place(name))
    index = {label: k for k, label in enumerate(rows)}
    if index.keys() != set(columns):
        raise two_mode(name, "its rows and columns have different labels")
    lines, source, column = np.array([tie[:3] for tie in ties], int).reshape(-1, 3).T
    target = np.array([index[label] for label in columns])[column]
    values = _with_missing(Column.of([tie[3] for tie in ties]))
    place = Place(name, lines) if ties else Place(name)
    return RawTies(place, "matrix", *couples_of(rows, source, target), values, actors=rows)


def _with_missing(values: Column) -> Column:
    return Column.cleaned(values.codes, ["NA" if _MISSING.fullmatch(text) else text for text in values.texts])


def _matrices(lines: list[Line], header: _Header, name: str) -> list[RawTies]:
    size, embedded = header.size, header.embedded
    cells = size * size if header.form == "fullmatrix" else size * (size + 1) // 2
    if not header.diagonal:
        cells -= size
    expected = header.matrices * (cells + size * len(embedded & {"row", "col"}))
    if (found := sum(len(words) for _, words in lines)) != expected:
        raise DataError(
            f"{name} has {found:,} cells and labels after `data:`, where its header implies {expected:,}."
        )
    words = ((line, word) for line, own in lines for word in own)
    raws, spellings = [], dict[str, str]()
    for _ in range(header.matrices):
        rows, columns = (header.labels.get(side) for side in ("row", "col"))
        columns = [as_text(next(words)[1]) for _ in range(size)] if "col" in embedded else columns
        beside, ties = [], []
        for i in range(size):
            if "row" in embedded:
                beside.append(as_text(next(words)[1]))
            span = range(
                i if header.form == "upperhalf" else 0, i + 1 if header.form == "lowerhalf" else size
            )
            for j in (j for j in span if j != i or header.diagonal):
                line, word = next(words)
                if word != "0":
                    ties.append((line, i, j, word))
        if header.form != "fullmatrix":
            ties += [(line, j, i, word) for line, i, j, word in ties if i != j]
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
        elif form != "edgelist1" or len(words) == 1:
            source = str(row) if form == "nodelist1b" else words[0]
            yield (source, source, "0", block), line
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
    labels = list(header.labels.get("row") or header.labels.get("col") or [])
    index = {label.casefold(): k for k, label in enumerate(labels)}
    exact = {label: k for k, label in enumerate(labels)}

    def actor(word: str, column: Column) -> int:
        if (
            not header.embedded
            and word.isdecimal()
            and len(word) <= MOST_DIGITS
            and 1 <= int(word) <= header.size
        ):
            return int(word) - 1
        if header.embedded and word.casefold() not in index and len(labels) < header.size:
            index[word.casefold()] = len(labels)
            labels.append(word)
        if word.casefold() not in index:
            where = place.at(column.first(word))
            raise DataError(f"{where}: {word!r} is none of the {header.size:,} actors. Correct it or N=.")
        return exact.get(word, index[word.casefold()])

    def positions(column: Column) -> Ints:
        return np.asarray(np.array([actor(word, column) for word in column.texts], int)[column.codes])

    sources, targets, value = positions(source), positions(target), _with_missing(value)
    # N counts actors whom no tie names, too.
    unnamed = [f"unnamed {k + 1}" for k in range(len(labels), header.size)]
    ids = labels + unnamed if labels else numbered(header.size, name)
    require_distinct(ids, Place(name))
    return [
        RawTies(
            place[rows],
            "list",
            *couples_of(ids, sources[rows], targets[rows]),
            value[rows],
            actors=ids,
            positional=not labels,
        )
        for rows in (blocks == k for k in range(header.matrices))
    ]
