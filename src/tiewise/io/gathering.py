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
from tiewise.io.formats.common import Content, Contents
from tiewise.io.grid import Column, Grid, Place
from tiewise.io.headers import TITLE_ROWS, Table, below_title, find_table
from tiewise.io.joining.assembly import Findings
from tiewise.io.joining.presence import ActorList
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.sources import SUFFIXES, contents, is_rows
from tiewise.io.tables.detect import UnknownShape, table_ties
from tiewise.io.tables.matrices import matrix_ties
from tiewise.io.waves import chronological
from tiewise.network.names import find

_PARTS = {
    **dict.fromkeys(["ties", "edges", "edgelist", "links"], "ties"),
    **dict.fromkeys(["nodes", "actors", "attributes", "vertices", "roster"], "nodes"),
    **{name: name for name in ("missing", "absent", "impossible", "fixed")},
}
_PROSE = ("readme", "about", "license", "licence", "notes", "codebook")
_REMARKS = ("", "unnamed: 0", "name", "label", "group", "note", "notes", "reason", "comment")
RESERVED_NAMES = {*_PARTS, *_PROSE}


@dataclass
class Gatherer:
    options: Options
    notes: list[str] = field(default_factory=list)

    def gather(self, source: Any, given: dict[str, Any], covariates: Mapping[str, Any]) -> Findings:
        """`given` holds the arguments from nodes to fixed, which replace a folder's own."""
        listed = _by_wave(source) is not None
        covariate, couples = self.options.holding("covariate"), self.options.holding("couples")
        parts, others = ({}, []) if listed else self._sorted(source)
        found = Findings(
            self.raw_ties(source, "the network", self.options) if listed else [], listed, notes=self.notes
        )
        if not listed:
            ties, others = (parts["ties"], others) if "ties" in parts else self._chosen_waves(others)
            found.ties = self._stacked(ties, self.options)
            for name, content in others:
                try:
                    found.covariates[name] = self._stacked([("", content)], covariate)
                except UnknownShape:
                    self.notes.append(
                        f"Passed over {content.place.name}, which is neither a list of pairs nor a matrix."
                    )
        for part, value in given.items():
            if value is None and part in parts:
                given[part] = parts[part][0][1]
        if given["nodes"] is not None:
            found.nodes = self._grid(given["nodes"], "nodes")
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

    def _contents(self, source: Any, name: str) -> Contents:
        return (
            [("", source)]
            if isinstance(source, Content)
            else contents(source, name, self.options, self.notes)
        )

    def _sorted(self, source: Any) -> tuple[dict[str, Contents], Contents]:
        """A folder's files or a workbook's sheets: those whose name gives their part, and the rest."""
        if isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
            named = []
            for path in _data_files(Path(source).expanduser()):
                inner = self._contents(path, "")
                whole = len(inner) == 1 or path.stem.casefold() == "ties"
                named += [(path.stem if whole else name, name, content) for name, content in inner]
        else:
            named = [(name, "", content) for name, content in self._contents(source, "the network")]
        parts: dict[str, Contents] = {}
        others: Contents = []
        for name, sheet, content in named:
            if part := _PARTS.get(name.casefold()):
                parts.setdefault(part, []).append((sheet, content))
            elif name.casefold() not in _PROSE or len(named) == 1:
                others.append((name, content))
        for part, members in parts.items():
            if len(members) > 1 and (part != "ties" or len({sheet for sheet, _ in members}) < len(members)):
                places = listing(content.place.name for _, content in members)
                raise DataError(f"Each of {places} could hold the {part}. Keep one.")
        if not others and "ties" not in parts:
            raise DataError(f"{source} holds no ties. Put them in a file or sheet called `ties`.")
        return parts, others

    def _chosen_waves(self, named: Contents) -> tuple[Contents, Contents]:
        """Where wave_order names some of the sheets or matrices, the others are covariates."""
        chosen = [find(name, self.options.wave_order) is not None for name, _ in named]
        if not any(chosen):
            return named, []
        waves = [item for item, is_wave in zip(named, chosen, strict=True) if is_wave]
        others = [item for item, is_wave in zip(named, chosen, strict=True) if not is_wave]
        return waves, others

    def raw_ties(self, source: Any, name: str, options: Options) -> list[RawTies]:
        """The couples in one source, or in a list or dict with a source per wave."""
        if (waves := _by_wave(source)) is None:
            return self._stacked(self._contents(source, name), options)
        if not waves:
            raise DataError(f"No wave is given for {name}. Give at least one.")
        read = {
            wave: self._stacked(self._contents(item, f"{name}, wave {wave}"), options, as_waves=False)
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

    def _stacked(self, named: Contents, options: Options, as_waves: bool = True) -> list[RawTies]:
        """Several sheets or matrices are waves if their names have an order in time, and else relations."""
        groups = [[item] if isinstance(item, RawTies) else table_ties(item, options) for _, item in named]
        names = [name for name, _ in named]
        if len(named) == 1:
            return groups[0]
        if len(set(names)) < len(names):
            raise DataError(
                f"{named[0][1].place.name} holds several networks with one name: {listing(names)}."
            )
        timed = any(raw.wave is not None for raws in groups for raw in raws)
        ordered = chronological(names) or all(find(name, options.wave_order) is not None for name in names)
        kind = "wave" if as_waves and ordered and not timed else "relation"
        if kind == "relation" and as_waves and not timed:
            self.notes.append(
                f"Read {listing(names)} as relations; if some are waves, list them in wave_order=."
            )
        for raw in chain.from_iterable(groups):
            if getattr(raw, kind) is not None:
                raise DataError(
                    f"{raw.place.name} is read as one {kind} among others, but has its own column of "
                    f"{kind}s. Read it alone."
                )
        return [
            replace(raw, **{kind: Column.constant(name, len(raw))})  # type: ignore[arg-type]
            for name, raws in zip(names, groups, strict=True)
            for raw in raws
        ]

    def _grid(self, source: Any, name: str) -> Grid:
        if _is_ids(source):
            return Grid.from_columns(
                name, ["id"], [source if isinstance(source, np.ndarray) else list(source)]
            )
        named = self._contents(source, name)
        fitting = [item for sheet, item in named if len(named) == 1 or _PARTS.get(sheet.casefold()) == name]
        if len(fitting) != 1 or not isinstance(fitting[0], Grid):
            raise DataError(f"{name} must be one table. If it is a workbook, call the sheet `{name}`.")
        return fitting[0]

    def _actor_lists(self, source: Any, name: str) -> list[ActorList]:
        if isinstance(source, Mapping) and not _has_columns(source):
            ids = {
                wave: Column.of([actors] if np.isscalar(actors) else actors)
                for wave, actors in source.items()
            }
            return [ActorList(Place(name), own, Column.constant(wave, len(own))) for wave, own in ids.items()]
        grid = self._grid(source, name)
        table = find_table(grid, ["id"], self.options)
        if table is None and grid.width > 1:
            raise DataError(
                f"{grid.place.name} needs a header with `id`, and `wave` unless it holds for all waves."
            )
        table = table or Table(["id"] * grid.width, grid)
        if not len(table.body):
            return []
        own, wave, relation = (table.filled(role, self.options) for role in ("id", "wave", "relation"))
        assert own is not None
        _refuse_spare_columns(table, self.options, name)
        return [ActorList(table.place, own, wave, relation)]

    def _unobserved(self, source: Any) -> Sequence[RawTies | ActorList]:
        """Couples, or actors who did not answer."""
        couples = self.options.holding("couples")
        if _is_ids(source):
            return self._actor_lists(source, "missing")
        if (waves := _by_wave(source)) is not None:
            of_ids = isinstance(source, Mapping) and all(map(_is_ids, waves.values()))
            return (
                self._actor_lists(source, "missing") if of_ids else self.raw_ties(source, "missing", couples)
            )
        named = self._contents(source, "missing")
        if len(named) == 1 and isinstance(grid := named[0][1], Grid):
            top = grid[:TITLE_ROWS]
            of_actors = find_table(top, ["id"], self.options) and not find_table(
                top, ["source", "target"], self.options
            )
            if below_title(top).width < 2 or (of_actors and not matrix_ties(below_title(grid), self.options)):
                return self._actor_lists(grid, "missing")
        return self._stacked(named, couples)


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


def _by_wave(source: Any) -> dict[Any, Any] | None:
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
    return (
        path.suffix.casefold() in SUFFIXES and path.name[0] not in ".~" and path.stem.casefold() not in _PROSE
    )
