"""Sorting the files, sheets and objects that the user gave into ties, actors and the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing
from tiewise.io.formats.common import Bundle, Content, Contents, Refused
from tiewise.io.grid import Column, Grid, Place
from tiewise.io.headers import TITLE_ROWS, Table, below_title, columns_for, find_table
from tiewise.io.joining.assembly import Findings
from tiewise.io.joining.presence import ActorList
from tiewise.io.joining.roster import waves_in
from tiewise.io.options import Options
from tiewise.io.parts import PROSE, ROLE_NAMES, Sorted, names_of, picked, sorted_by_role, unwrapped
from tiewise.io.raw_ties import RawTies
from tiewise.io.sources import SUFFIXES, contents, is_rows, unzipped
from tiewise.io.stacking import AreGroups, as_groups_unless_named, stacked
from tiewise.io.tables.actor_columns import side_by_side
from tiewise.io.tables.detect import UnknownShape
from tiewise.io.tables.local_ids import without_groups
from tiewise.io.tables.matrices import matrix_ties
from tiewise.io.tables.surveys import questions
from tiewise.io.waves import chronological

_REMARKS = ("", "unnamed: 0", "name", "label", "group", "note", "notes", "reason", "comment")
RESERVED_NAMES = {*ROLE_NAMES, *PROSE}


@dataclass
class Gatherer:
    options: Options
    notes: list[str] = field(default_factory=list)
    by_code: bool = False
    """Whether SPSS's and Stata's codes name the actors, although they have labels."""
    labelled_codes: set[str] = field(default_factory=set)
    whole: Bundle | None = None
    """The file or folder of the ties, whose parts the other options may name."""
    opened: dict[tuple[str, str], tuple[Contents, list[str]]] = field(default_factory=dict)
    """The files read so far, with the notes on reading them, so that a second pass opens none again."""

    def gather(self, source: Any, given: dict[str, Any], covariates: Mapping[str, Any]) -> Findings:
        """`given` holds the arguments from nodes to fixed, which replace a folder's own."""
        found = self._gathered(source, dict(given), covariates)
        if self.labelled_codes and not self.labelled_codes.isdisjoint(_ids_named(found, self.options)):
            # One file names by code an actor whom another names by label.
            return Gatherer(self.options, by_code=True).gather(source, given, covariates)
        return found

    def _gathered(self, source: Any, given: dict[str, Any], covariates: Mapping[str, Any]) -> Findings:
        covariate, couples = self.options.holding("covariate"), self.options.holding("couples")
        if by_wave(source) is not None:
            found = Findings(self.raw_ties(source, "the network", self.options), True, notes=self.notes)
        else:
            if isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
                self.whole = self._folder(Path(source).expanduser())
            else:
                self.whole = self._opened(source, "the network", self.options)
            parts = sorted_by_role(self.whole, self.options.part, self.options.wave_order)
            parts = _with_nominations(parts, self.options)
            given |= {role: content for role, content in parts.roles.items() if given[role] is None}
            try:
                if self.options.groups is True and given["nodes"] is None:
                    as_groups_unless_named(parts.ties)
                found = Findings(stacked(parts.ties, self.options, self.notes), notes=self.notes)
            except AreGroups as groups:
                return self._groups(groups, given, covariates)
            for name, content in parts.spare:
                if isinstance(content, Refused):
                    self.notes.append(f"Passed over {name!r}. {content.error}")
                    continue
                try:
                    found.covariates[name] = stacked(content, covariate, self.notes)
                except UnknownShape:
                    self.notes.append(
                        f"Passed over {content.place.name}, which is neither a list of pairs nor a matrix."
                    )
        if _names_tables(nodes := given["nodes"]):
            tables = {str(name): self.grid(table, "nodes") for name, table in nodes.items()}
            found.nodes = side_by_side(tables, waves_in(found.ties, self.options, found.listed))
        elif nodes is not None:
            found.nodes = self.grid(nodes, "nodes")
        if given["absent"] is not None:
            found.absent = self._actor_lists(given["absent"], "absent")
        if given["missing"] is not None:
            found.missing = self._unobserved(given["missing"])
        if given["impossible"] is not None:
            found.impossible = self.raw_ties(given["impossible"], "impossible", couples)
        if given["fixed"] is not None:
            found.fixed = self.raw_ties(given["fixed"], "fixed", couples)
        for name, value in covariates.items():
            found.covariates[str(name)] = self.raw_ties(value, f"the covariate {name!r}", covariate)
        return found

    def _groups(self, groups: AreGroups, given: dict[str, Any], covariates: Mapping[str, Any]) -> Findings:
        if covariates or self.options.groups is False or any(value is not None for value in given.values()):
            raise groups
        options = replace(self.options, part=(), groups=None)
        members = {name: Gatherer(options).gather(own, given, {}) for name, own in groups.bundle.members}
        note = f"Read {names_of(groups.bundle)} as groups, each with its own actors."
        return Findings([], groups=members, notes=[note])

    def _opened(self, source: Any, name: str, options: Options) -> Bundle:
        """A file, an object, or a part of the file of the ties."""
        if isinstance(source, Content):
            return Bundle(source.place, [("", source)])
        if isinstance(source, str | PathLike):
            name = str(source)
            parts = dict(self.whole.members + unwrapped(self.whole).members) if self.whole else {}
            if name and name in parts and not Path(name).exists():
                return Bundle(parts[name].place, [("", parts[name])])
            if (key := (name, options.holds)) not in self.opened:
                notes: list[str] = []
                self.opened[key] = contents(source, name, options, notes), notes
            members, notes = self.opened[key]
            self.notes += notes
        else:
            members = contents(source, name, options, self.notes)
        return Bundle(Place(name), [(title, self._with_ids(content)) for title, content in members])

    def _with_ids(self, content: Content) -> Content:
        if not isinstance(content, Grid) or content.by_code is None:
            return content
        codes, coded = content.by_code
        if self.by_code:
            return coded
        self.labelled_codes |= codes
        return content

    def _folder(self, folder: Path) -> Bundle:
        """The sheets of a workbook count as files, unless it is called `ties`."""
        members: Contents = []
        for path in _data_files(folder):
            inner, stem = self._opened(path, "", self.options), unzipped(path).stem
            if len(inner.members) == 1:
                members.append((stem, inner.members[0][1]))
            else:
                members += [(stem, inner)] if stem.casefold() == "ties" else inner.members
        return Bundle(Place(str(folder)), members, "folder")

    def _stacked(self, source: Any, name: str, options: Options, as_waves: bool = True) -> list[RawTies]:
        chosen = picked(self._opened(source, name, options), options.part)
        return stacked(chosen, options, self.notes, as_waves)

    def raw_ties(self, source: Any, name: str, options: Options) -> list[RawTies]:
        """The couples in one source, or in a list or dict with a source per wave."""
        if (waves := by_wave(source)) is None:
            return self._stacked(source, name, options)
        if not waves:
            raise DataError(f"No wave is given for {name}. Give at least one.")
        read = {
            wave: self._stacked(item, f"{name}, wave {wave}", options, as_waves=False)
            for wave, item in waves.items()
        }
        in_list = not isinstance(source, Mapping)
        if in_list and any(raw.wave is not None for raws in read.values() for raw in raws):
            return [raw for raws in read.values() for raw in raws]  # they say their own waves
        if in_list and options.holds != "ties":
            return [replace(raw, nth=(k - 1, len(read))) for k, raws in read.items() for raw in raws]
        if in_list and len(options.wave_order) == len(read):
            read = dict(zip(options.wave_order, read.values(), strict=True))
        elif in_list:
            _require_files_in_order(list(source))
        for raw in chain.from_iterable(read.values()):
            if raw.wave is not None and len(raw.wave.texts) > 1:
                raise DataError(f"{raw.place.name} holds several waves, but is given as one. Read it alone.")
        return [
            replace(raw, wave=Column.constant(wave, len(raw))) for wave, own in read.items() for raw in own
        ]

    def grid(self, source: Any, name: str) -> Grid:
        if _is_ids(source):
            return Grid.from_columns(
                name, ["id"], [source if isinstance(source, np.ndarray) else list(source)]
            )
        if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind not in "OU":
            source = pd.DataFrame(source)
        whole = unwrapped(self._opened(source, name, self.options))
        fitting = [
            item.table if isinstance(item, Refused) else item
            for title, item in whole.members
            if len(whole.members) == 1 or ROLE_NAMES.get(title.casefold()) == name
        ]
        if len(fitting) != 1 or not isinstance(fitting[0], Grid):
            raise DataError(
                f"{name} must be one table. If it is a workbook, call the sheet `{name}`. If it is a part of "
                f'the file that holds the ties, give that part\'s name, as in {name}="pupils".'
            )
        return fitting[0]

    def _actor_lists(self, source: Any, name: str) -> list[ActorList]:
        if isinstance(source, Mapping) and not _has_columns(source):
            ids = {
                wave: Column.of([actors] if np.isscalar(actors) else actors)
                for wave, actors in source.items()
            }
            return [ActorList(Place(name), own, Column.constant(wave, len(own))) for wave, own in ids.items()]
        grid = self.grid(source, name)
        table = find_table(grid, ["id"], self.options)
        if table is None and grid.width > 1:
            raise DataError(
                f"{grid.place.name} needs a header with `id`, and `wave` unless it holds for all waves."
            )
        table = table or Table(["id"] * grid.width, grid)
        if not len(table.body):
            return []
        table = without_groups(table, [table.role("id", self.options)], self.options)
        own, wave, relation = (table.filled(role, self.options) for role in ("id", "wave", "relation"))
        assert own is not None
        _refuse_spare_columns(table, self.options, name)
        return [ActorList(table.place, own, wave, relation)]

    def _unobserved(self, source: Any) -> Sequence[RawTies | ActorList]:
        """Couples, or actors who did not answer."""
        couples = self.options.holding("couples")
        if _is_ids(source):
            return self._actor_lists(source, "missing")
        if (waves := by_wave(source)) is not None:
            of_ids = isinstance(source, Mapping) and all(map(_is_ids, waves.values()))
            return (
                self._actor_lists(source, "missing") if of_ids else self.raw_ties(source, "missing", couples)
            )
        whole = unwrapped(self._opened(source, "missing", couples))
        if len(whole.members) == 1 and isinstance(grid := whole.members[0][1], Grid):
            top = grid[:TITLE_ROWS]
            of_actors = find_table(top, ["id"], self.options) and not find_table(
                top, ["source", "target"], self.options
            )
            if below_title(top).width < 2 or (of_actors and not matrix_ties(below_title(grid), self.options)):
                return self._actor_lists(grid, "missing")
        return stacked(whole, couples, self.notes)


def _with_nominations(parts: Sorted, options: Options) -> Sorted:
    """A sheet without the columns of nominations is no wave of a wide export, nor is a sheet of prose."""
    if not options.nominations or options.part:
        return parts
    spare = [
        (name, own)
        for name, own in parts.ties.members
        if isinstance(own, Grid) and (options.wide or own.width <= 2)
        if not any(questions(own.row(k), options) for k in range(min(len(own), TITLE_ROWS)))
    ]
    members = [member for member in parts.ties.members if member not in spare]
    if not members or not spare:
        return parts
    return Sorted(replace(parts.ties, members=members), parts.roles, [*parts.spare, *spare])


def _ids_named(found: Findings, options: Options) -> set[str]:
    columns = [own for raw in found.ties for own in (raw.source, raw.target)]
    if found.nodes is not None and (table := find_table(found.nodes, ["id"], options)):
        columns += [table.body.column(k) for k in columns_for(table.header, "id", options)]
    return set().union(*(column.texts for column in columns))


def _names_tables(source: Any) -> bool:
    """Whether it is a dict of tables, and not of columns."""
    return (
        isinstance(source, Mapping)
        and bool(source)
        and all(isinstance(own, str | PathLike) or getattr(own, "ndim", 0) == 2 for own in source.values())
    )


def _refuse_spare_columns(table: Table, options: Options, part: str) -> None:
    """A column that says when, or whether, would be passed over, and every row would hold at every wave."""
    taken = {table.role(role, options) for role in ("id", "wave", "relation")}
    for k, name in enumerate(table.header):
        if k not in taken and name.casefold() not in _REMARKS:
            raise DataError(
                f"{table.place.name}: every row counts as {part}, whatever the column {name!r} says. "
                "If that column holds waves, call it `wave`; if remarks, `note`. "
                f"If it says who was {part}, keep only their rows and delete it."
            )


def _require_files_in_order(sources: list[Any]) -> None:
    """A shell lists `T10` before `T2`."""
    stems = [Path(source).stem for source in sources if isinstance(source, str | PathLike)]
    if len(stems) == len(sources) and (order := chronological(stems)) and order != stems:
        raise DataError(
            f"The files are listed as {listing(stems, 12)}, but their names suggest {listing(order, 12)}. "
            "List them earliest first; if they already are, name their waves in wave_order=."
        )


def _is_ids(source: Any) -> bool:
    if isinstance(source, np.ndarray | pd.Index):
        return bool(source.ndim == 1)
    if isinstance(source, pd.Series):
        return source.index.dtype.kind == "i" and source.index.name is None
    return isinstance(source, list | tuple | set | range) and all(map(np.isscalar, source))


def _has_columns(source: Mapping[Any, Any]) -> bool:
    return any(str(key).casefold() in ("id", "source") for key in source)


def by_wave(source: Any) -> dict[Any, Any] | None:
    if isinstance(source, Mapping):
        return None if _has_columns(source) else dict(source)
    several = isinstance(source, list | tuple) and not is_rows(source)
    if several or (isinstance(source, np.ndarray) and source.ndim == 3):
        return dict(enumerate(source, 1))
    return None


def _data_files(folder: Path) -> Iterable[Path]:
    """Without the second half of a UCINET pair."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as problem:
        raise DataError(f"{folder} cannot be opened: {problem.strerror}.") from None
    return [path for path in paths if is_data_file(path) and path.suffix.casefold() != ".##d"]


def is_data_file(path: Path) -> bool:
    """By its name. Hidden files, Excel's lock files and prose are not."""
    path = unzipped(path)
    return (
        path.suffix.casefold() in SUFFIXES and path.name[0] not in ".~" and path.stem.casefold() not in PROSE
    )
