"""Tables of actors, wide or long."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column, Grid
from tiewise.io.headers import Table, below_title, find_table, headed, refuse_summary
from tiewise.io.joining.roster import Roster, other_spellings
from tiewise.io.numbers import NOT_AVAILABLE, AmbiguousNumber, is_number, parse_numbers
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables import local_ids
from tiewise.io.tables.matrices import numbered, require_distinct
from tiewise.io.tables.stray_rows import refuse_questions, without_footnotes
from tiewise.io.tables.survey_advice import require_groups
from tiewise.io.templates import columns_by_wave, title_of
from tiewise.network.names import WAVE, find, number_in
from tiewise.network.parts import EVERY, Attribute

_BLANK_WORDS = {"n/a", "#n/a", "null", "#null!", "."}
_DRESSED_NUMBER = re.compile(r"[$€£+-]{0,2} ?\d[\d.,'’\s]*[%$€£]?")


@dataclass(frozen=True, eq=False)
class ActorTable:
    """A table of actors whose columns of ids and waves are known."""

    table: Table
    ids: Column
    waves: Column | None
    described: list[int]
    """The columns that hold attributes."""

    @property
    def actors(self) -> list[str]:
        return list(dict.fromkeys(self.ids.cells))


def read_nodes(grid: Grid, raws: Sequence[RawTies], options: Options) -> ActorTable:
    if not len(grid):
        raise DataError(f"{grid.place.name} is empty. It needs a row per actor, under a header with `id`.")
    table = find_table(grid, ["id"], options) or _without_usual_id(below_title(grid))
    own = table.role("id", options)
    named = set().union(*(side.texts for raw in raws for side in (raw.source, raw.target)))
    if own is None and raws[0].positional and "id" not in options.columns:
        ids = Column.of(numbered(len(table.body), grid.place.name))
    else:
        table.require_named(["id"] if own is None else [], options)
        own = _id_column(table, named) if own is None else own
        if len(table.body) and table.body.row(0)[own] not in named:
            refuse_questions(table, own, skippable=False)
        table = without_footnotes(table, own, named)
        for k in local_ids.group_columns(table.header, options) if len(table.body) > 1 else ():
            if table.body.codes[-1, k] not in table.body.codes[:-1, k]:
                refuse_summary(table.body.row(len(table.body) - 1)[k], table.place.at(-1))
        local_ids.check_repeats(table, own, local_ids.wave_column(table, own, options), options)
        if not options.local_ids:
            require_groups(table, own, local_ids.wave_column(table, own, options), options)
        table = local_ids.with_full_ids(table, [own], options)
        ids = table.filled_at(own, "id")
    if len(ids) > 1:
        refuse_summary(ids.texts[ids.codes[-1]], table.place.at(-1))
    at = None if own is None else local_ids.wave_column(table, own, options)
    waves = None if at is None else table.filled_at(at, "wave")
    keys = ids.codes.astype(np.int64) if waves is None else waves.codes.astype(np.int64) << 32 | ids.codes
    if (again := pd.Series(keys).duplicated().to_numpy()).any():
        rows = np.flatnonzero(keys == keys[again.argmax()])
        require_distinct(list(ids.cells[rows]), table.place[rows])
    return ActorTable(
        table, ids, waves, [k for k, name in enumerate(table.header) if name and k not in (own, at)]
    )


def _without_usual_id(grid: Grid) -> Table:
    if all(map(is_number, grid.row(0))):
        raise DataError(
            f"{grid.place.name} has no header. Add a first row that names the columns, with `id`. "
            "If it is one attribute, with a row per actor and a column per wave, name it, as in "
            f'nodes={{"alcohol": "{grid.place.name}"}}.'
        )
    return headed(grid)


def _id_column(table: Table, named: set[str]) -> int:
    """The one column that holds every id named in the ties."""
    fitting = [k for k in range(len(table.header)) if named <= set(table.body.column(k).texts)]
    if len(fitting) != 1:
        example = table.header[fitting[-1]] if fitting else "pupil"
        raise DataError(
            f"{table.place.name} has no column `id`, and {len(fitting) or 'none'} of its columns "
            f"({listing(map(repr, table.header))}) could hold the ids that the ties use. "
            f'Name the right one, as in columns={{"id": "{example}"}}.'
        )
    return fitting[0]


def nodes_within(raw: RawTies, roster: Roster) -> list[ActorTable]:
    """The attributes that a graph or a survey carries."""
    if (table := raw.nodes) is None:
        return []
    waves = (
        None
        if raw.wave is None or len(raw.wave.texts) > 1
        else Column.constant(raw.wave.texts[0], len(table.body))
    )
    ids = Column.of([roster.ids[k] for k in roster.declared(raw)])
    return [ActorTable(table, ids, waves, [k for k, name in enumerate(table.header) if k and name])]


def attributes_of(
    tables: Sequence[ActorTable], roster: Roster, panel: bool, options: Options
) -> dict[str, Attribute]:
    """Every attribute. Where two tables give one cell, the later holds. `panel`: the waves have names."""
    pieces: dict[str, list[_Piece]] = {}
    for nodes in tables:
        table = nodes.table
        actors = roster.actors(nodes.ids, table.place)
        waves = roster.at_waves(nodes.waves, table.place, len(actors))
        for k in nodes.described:
            name = table.header[k]
            if table.header.count(name) > 1:
                raise DataError(f"{table.place.name} has two columns called {name!r}. Rename one.")
            pieces.setdefault(name, []).append(_Piece(table, name, table.body.column(k), actors, waves))
    changing = {title_of(template): _at_waves(template, pieces, roster) for template in options.changing}
    for name, parts in changing.items():
        for part in parts:
            pieces.pop(part.title, None)
        if name in pieces:
            raise DataError(
                f"changing would make the attribute {name!r}, which is a column already. Rename that."
            )
    pieces |= changing
    for name in options.factors:
        if name not in pieces and f"{name}_" not in {other[: len(name) + 1] for other in pieces}:
            raise DataError(f"factors names {name!r}, which is no attribute.{suggestion(name, pieces)}")
    attributes = {
        name: _attribute(name, parts, roster, options, name in changing) for name, parts in pieces.items()
    }
    for stem, names in (_stems(list(pieces), roster.waves) if panel else {}).items():
        waves_of = _waves_of([name[len(stem) + 1 :] for name in names], roster.waves)
        if waves_of is None:
            problem = (
                f"The columns {listing(names)} do not match the waves {listing(roster.waves)}. "
                f"Name each after its wave, as in {stem}_{roster.waves[0]}."
            )
            attributes[stem] = Attribute(np.full((1, len(roster.ids)), np.nan), problem)
        elif any(wave is not None for wave in waves_of):
            parts = [
                replace(piece, waves=np.full(len(piece.actors), wave))
                for name, wave in zip(names, waves_of, strict=True)
                for piece in (pieces[name] if wave is not None else [])
            ]
            attributes[stem] = _attribute(stem, parts, roster, options, by_wave=True)
    return attributes | _nested_groups(attributes, options)


def _at_waves(template: str, pieces: dict[str, list["_Piece"]], roster: Roster) -> list["_Piece"]:
    """The columns of one attribute of changing=, each with its wave."""
    names = list(pieces)
    found = columns_by_wave(names, template, roster.waves, numbered=False)
    if not found:
        example = template.replace(WAVE, str(roster.waves[0]))
        raise DataError(
            f"changing has {template!r}, but there is no column such as {example!r} for any of the waves "
            f"{listing(roster.waves)}.{suggestion(example, names)}"
        )
    if twice := [columns for columns in found.values() if len(columns) > 1]:
        raise DataError(f"The columns {listing(names[k] for k in twice[0])} are of one wave. Keep one.")
    return [
        replace(piece, waves=np.full(len(piece.actors), wave))
        for wave, (k,) in found.items()
        for piece in pieces[names[k]]
    ]


def _nested_groups(attributes: dict[str, Attribute], options: Options) -> dict[str, Attribute]:
    """The attribute that groups="school/class" stands for."""
    parts = [list(attributes.values())[k] for k in local_ids.group_columns(list(attributes), options)]
    if len(parts) < 2:
        return {}
    values = np.broadcast_arrays(*(part.values for part in parts))
    names = reduce(local_ids.within, (Column.of(own.ravel()) for own in values)).cells
    blank = pd.isna(np.array(values, dtype=object)).any(axis=0)
    return {str(options.groups): Attribute(np.where(blank, np.array(None), names.reshape(blank.shape)))}


@dataclass(frozen=True, eq=False)
class _Piece:
    table: Table
    title: str
    cells: Column
    actors: Ints
    waves: Ints


def _stems(names: list[str], waves: Sequence[int | str]) -> dict[str, list[str]]:
    stems: dict[str, list[str]] = {}
    for name in names:
        fitting = [str(wave) for wave in waves if name.endswith(f"_{wave}")]
        suffix = max(fitting, key=len, default=name.rpartition("_")[2])
        stem = name[: -len(suffix) - 1] if "_" in name else ""
        if stem and stem not in names and suffix:
            stems.setdefault(stem, []).append(name)
    return stems


def _waves_of(suffixes: list[str], waves: tuple[int | str, ...]) -> list[int | None] | None:
    """The wave of each column, by its name or else by counting from 1. None if that is unclear."""
    numbers = [number_in(s) if re.fullmatch(r"(?i)(w|t|wave|time)?\d+", s) else None for s in suffixes]
    found = [find(suffix, waves) for suffix in suffixes]
    found = [
        find(n, waves) if at is None and n is not None else at for at, n in zip(found, numbers, strict=True)
    ]
    matched = [at for at in found if at is not None]
    if len(set(matched)) < len(matched):
        return None
    unmatched = [n for at, n in zip(found, numbers, strict=True) if at is None and n is not None]
    if not unmatched or len(matched) == len(waves):
        return found
    if not matched:
        from_one = all(1 <= n <= len(waves) for n in unmatched) and len(unmatched) > 1
        return [n - 1 if n is not None and from_one else None for n in numbers]
    # Columns for waves that were left out are harmless, unless they could also be a count from 1.
    return None if max(n or 0 for n in numbers) <= len(waves) else found


def _attribute(
    name: str, pieces: list[_Piece], roster: Roster, options: Options, by_wave: bool = False
) -> Attribute:
    starts = np.cumsum([1, *(len(piece.cells.texts) for piece in pieces)])
    merged, texts = pd.factorize(np.concatenate([[""], *(piece.cells.texts for piece in pieces)]))
    changes = any((piece.waves != EVERY).any() for piece in pieces)
    codes = np.zeros((len(roster.waves) if changes else 1, len(roster.ids)), np.int32)
    given = np.zeros(codes.shape, bool)
    for piece, start in zip(pieces, starts, strict=False):
        rows = slice(None) if (piece.waves == EVERY).all() else piece.waves
        codes[rows, piece.actors], given[rows, piece.actors] = merged[piece.cells.codes + start], True
    if not by_wave and ((codes == codes.max(axis=0)) | ~given).all():
        codes = codes.max(axis=0, keepdims=True)
    levels, problem = _levels(name, texts, pieces, options)
    declared = [piece.table.body.orders.get(piece.title, ()) for piece in pieces]
    order = dict.fromkeys(chain(options.level_order.get(name, ()), *declared))
    return Attribute(levels[codes], problem, () if levels.dtype.kind == "f" else tuple(order))


def _levels(name: str, texts: Array, pieces: list[_Piece], options: Options) -> tuple[Array, str | None]:
    """Each distinct text as a number or a level, and why no model may use the attribute."""

    def where(text: str) -> str:
        piece = next(piece for piece in pieces if text in piece.cells.texts)
        return f"{piece.table.place.at(piece.cells.first(text))}, column {piece.title!r}"

    forced = any(name == own or re.fullmatch(rf"{re.escape(own)}_\d+", name) for own in options.factors)
    blank = np.array([not text or (text in NOT_AVAILABLE and not forced) for text in texts])
    words = np.where(blank, np.array(None), texts)
    if not forced:
        try:
            numbers = parse_numbers(texts, options.decimal, pieces[0].table.body.decimal_comma)
        except AmbiguousNumber as problem:
            return words, problem.message(where(problem.args[0]))
        strays = texts[np.isnan(numbers) & ~blank]
        if not len(strays):
            is_text = any(piece.title in piece.table.body.text_columns for piece in pieces)
            return words if is_text else numbers, None
        if not np.isnan(numbers).all() or all(map(_DRESSED_NUMBER.fullmatch, strays)):
            return words, (
                f"{where(strays[0])}: {listing(map(repr, strays))} cannot be read among numbers. Write plain "
                "numbers and leave unknown cells blank; if these are categories, read with "
                f'factors=["{name}"].'
            )
        words[[text.casefold() in _BLANK_WORDS for text in texts]] = None
    if spellings := other_spellings(texts[1:]):
        shown = listing(map(repr, spellings[0]))
        return words, f"{where(spellings[0][1])}: one level is spelled {shown}. Spell it one way."
    return words, None
