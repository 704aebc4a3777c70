"""The way in: `read` and `example`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.formats.common import reading
from tiewise.io.formats.ucinet_binary import pair_of
from tiewise.io.gathering import Gatherer, is_data_file
from tiewise.io.group_sources import PARTS, by_group
from tiewise.io.joining.assembly import assemble
from tiewise.io.joining.groups import as_groups, note_on_names
from tiewise.io.joining.participation import is_condition
from tiewise.io.options import Options
from tiewise.io.tables.local_ids import IdsRepeatAcrossGroups
from tiewise.network import Network
from tiewise.network.names import as_text

SETTINGS_FILE = "network.json"
_SETTINGS: dict[str, Any] = {
    "directed": bool,
    "groups": str | bool,
    "two_mode": bool,
    "mode": str,
    "wave_order": list,
    "relations": list,
    "factors": list,
    "level_order": dict,
    "sep": str,
    "decimal": str,
    "encoding": str,
    "values_chosen": bool,
    "citation": str,
    "columns": dict,
    "nominations": str | list,
    "changing": str | list,
    "outsiders": str,
    "absent": str,
    "codes": dict,
    "escaped": bool,
    "covariate_names": dict,
    "direction_doubt": str,
    "mode_doubt": str,
}
_EXAMPLES = Path(__file__).parent / "examples"
_MOST_ITEMS_WRITTEN = 50
"""A longer list or dict is data, which a line of Python in a report should not spell out."""

Source: TypeAlias = str | Path | Any
"""A path, or an object such as a data frame, a matrix or a graph."""


def read(
    source: Source,
    *,
    part: str | Sequence[str] | None = None,
    nodes: Source | Mapping[str, Source] | None = None,
    missing: Source | None = None,
    absent: Source | None = None,
    impossible: Source | None = None,
    fixed: Source | None = None,
    covariates: Mapping[str, Source] | None = None,
    directed: bool | None = None,
    groups: str | bool | None = None,
    two_mode: bool | None = None,
    mode: str | None = None,
    shape: Literal["list", "matrix", "survey"] | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    nominations: str | Sequence[str] | None = None,
    changing: str | Sequence[str] | None = None,
    outsiders: Literal["error", "drop"] | None = None,
    skip_rows: int | Sequence[int] | None = None,
    codes: Mapping[str | float, str | float] | None = None,
    wave_order: Sequence[str | int] | None = None,
    factors: str | Sequence[str] | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Network:
    """Read network data from files or objects.

    Args:
        source: A file, folder, `example:name`, data frame, matrix or graph; several are waves, or groups.
        part: The sheets, matrices or objects to read, in a file that holds several.
        nodes: A table of the actors, with `id` and their attributes; or tables without ids, by attribute.
        missing: The pairs that were not observed, or who did not answer, as for `absent`.
        absent: The actors who were not there, optionally by `wave`; or a condition, as `left <= {wave}`.
        impossible: The pairs that cannot have a tie, optionally by `wave`.
        fixed: The ties that could not be otherwise, and so are not modelled, optionally by `wave`.
        covariates: Dyadic covariates by name, each a list of pairs or a matrix.
        directed: Whether ties have a direction, if the source does not say.
        groups: The attribute between whose groups no tie is possible, as `school` or `school/class`;
            False for none; or True if each source is a group.
        two_mode: Whether ties only join two kinds of actor, such as people and events, if the source does
            not say. Sources, or a matrix's rows, are then the first mode.
        mode: The attribute that holds each actor's mode, for two-mode data.
        shape: The layout of the table of ties, if that is ambiguous.
        columns: The names of the columns that hold the source, target, wave, relation, value or id.
        nominations: How the names of a survey's columns of nominations start, one per relation. Where waves
            stand side by side, `friend{wave}` stands for friend11, friend12, ..., friend21, ...
        changing: The attributes with a column per wave, as `smoked{wave}` for smoked1, smoked2, ...
        outsiders: Whether to drop and count the names of those off the roster, absent or in another group.
        skip_rows: The rows of the source to pass over, such as the text of questions. Its first is 1.
        codes: What some values mean: missing, absent, impossible, fixed, or another number.
        wave_order: The names of all waves, earliest first.
        factors: The attributes to keep as text, although they hold numbers.
        sep: The character between the cells of text files.
        decimal: The decimal mark.
        encoding: The encoding of text files.
    """
    parts = {"nodes": nodes, "missing": missing, "absent": absent, "impossible": impossible, "fixed": fixed}
    arguments = {
        "source": source,
        "part": part,
        **parts,
        "covariates": covariates,
        "directed": directed,
        "groups": groups,
        "two_mode": two_mode,
        "mode": mode,
        "shape": shape,
        "columns": columns,
        "nominations": nominations,
        "changing": changing,
        "outsiders": outsiders,
        "skip_rows": skip_rows,
        "codes": codes,
        "wave_order": wave_order,
        "factors": factors,
        "sep": sep,
        "decimal": decimal,
        "encoding": encoding,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    return replace(_read(given), origin=_call(given))


def _read(given: dict[str, Any]) -> Network:
    """`given` holds the arguments of `read` that are not None."""
    source = given.get("source")
    if (members := by_group(given, _options(given))) is not None:
        return as_groups({name: _member(own) for name, own in members.items()})
    if isinstance(source, str) and source.startswith("example:"):
        source = _example_source(source.removeprefix("example:"))
        if source.is_file():
            given = given | {"citation": _settings(source.parent)["citation"]}
    settings = _settings(source)
    if given.keys() & {"mode", "two_mode"}:
        # The user's word on the modes replaces the folder's, and so may its word on direction.
        replaced = {"mode_doubt", "two_mode"}
        replaced |= {"mode"} if given.get("two_mode") is False else {"directed", "direction_doubt"}
        settings = {name: value for name, value in settings.items() if name not in replaced}
    chosen: dict[str, Any] = settings | given
    options = _options(chosen)
    parts = {name: None if name in options.conditions else chosen.get(name) for name in PARTS}
    opened: dict[Any, Any] = {}

    def assembled(options: Options) -> Network:
        found = Gatherer(options, opened=opened).gather(source, dict(parts), given.get("covariates", {}))
        found.relations = list(dict.fromkeys(map(str, chosen.get("relations", ()))))
        names = chosen.get("covariate_names", {})
        found.covariates = {str(names.get(stem, stem)): raws for stem, raws in found.covariates.items()}
        return assemble(found, options)

    network = None
    with suppress(IdsRepeatAcrossGroups):
        network = assembled(options)
    if network is None:
        network = assembled(replace(options, local_ids=True))
        network = replace(network, notes=(note_on_names(network.ids[0]), *network.notes))
    if "directed" not in given and not network.direction_doubt:
        network = replace(network, direction_doubt=chosen.get("direction_doubt", ""))
    return replace(
        network,
        mode_doubt=network.mode_doubt or chosen.get("mode_doubt", ""),
        values_chosen=chosen.get("values_chosen", network.values_chosen),
        citation=chosen.get("citation", ""),
    )


def _member(given: dict[str, Any]) -> Network:
    source = given["source"]
    if not isinstance(source, Network):
        return _read(given)
    if options := given.keys() - {"source"}:
        raise DataError(f"A network has been read already, so {listing(sorted(options))} cannot apply to it.")
    return source


def _options(chosen: dict[str, Any]) -> Options:
    chosen = dict(chosen)
    for name in ("part", "nominations", "changing", "wave_order", "factors", "skip_rows"):
        value = chosen.get(name, ())
        items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        chosen[name] = items if name == "skip_rows" else [as_text(item) for item in items]
    if chosen.get("sep") in ("\\t", "tab"):
        chosen["sep"] = "\t"
    if not isinstance(chosen.get("covariates"), Mapping | None):
        raise DataError('covariates must be a dict by name, such as {"distance": "distance.csv"}.')
    chosen["conditions"] = {
        name: chosen[name] for name in ("absent", "missing") if is_condition(chosen.get(name))
    }
    return Options(**{own.name: chosen[own.name] for own in fields(Options) if own.name in chosen})


def example(name: str, *, copy_to: str | Path | None = None) -> Network:
    """Load a bundled data set. Its `citation` says who collected it and where this copy came from.

    Args:
        name: One of eies, sampson, coleman, lazega, florentine, davis, simulated_pupils and
            simulated_schools.
        copy_to: A new file for a copy of the survey's raw export, which simulated_schools has.
    """
    folder = _example_folder(name)
    if copy_to is not None:
        try:
            with (
                (_example_source(f"{folder.name}.csv")).open("rb") as export,
                Path(copy_to).open("xb") as copy,
            ):
                copy.write(export.read())
        except OSError as problem:
            raise DataError(f"Cannot write {copy_to}: {problem.strerror}. Give another name.") from None
    return replace(read(folder), origin=f'tw.example("{folder.name}")')


def read_from_folder(path: Path) -> bool:
    """Whether reading a folder would take in a file of this name."""
    return path.name.casefold() == SETTINGS_FILE or is_data_file(path)


def files_read(source: Path) -> list[Path]:
    """The files that reading this file or folder opens."""
    if source.is_dir():
        return list(filter(read_from_folder, source.iterdir()))
    if source.suffix.casefold() in (".##h", ".##d"):
        return list(pair_of(source))
    return [source]


def _example_source(name: str) -> Path:
    """An example's folder, or for `simulated_schools.csv` its export as it comes."""
    folder = _example_folder(name.removesuffix(".csv"))
    if not name.endswith(".csv"):
        return folder
    if not (export := folder / f"{folder.name}.csv").is_file():
        raise DataError(f"The example {folder.name} has no raw export; simulated_schools has one.")
    return export


def _example_folder(name: object) -> Path:
    names = sorted(folder.name for folder in _EXAMPLES.iterdir() if folder.is_dir())
    if (chosen := str(name).casefold()) not in names:
        raise DataError(
            f"There is no example {name!r}.{suggestion(chosen, names)} There are {listing(names)}."
        )
    return _EXAMPLES / chosen


def _settings(source: Any) -> dict[str, Any]:
    """What a folder says about itself."""
    if not isinstance(source, str | PathLike):
        return {}
    with reading(source, "a file or folder"):
        path = Path(source).expanduser()
        if path.suffix.casefold() == ".graphml" and path.is_file():
            from tiewise.io.formats.graph_files import settings_in

            settings = dict(settings_in(path))
        elif (path := path / SETTINGS_FILE).is_file():
            with reading(path, "JSON"):
                settings = dict(json.loads(path.read_bytes()))
        else:
            return {}
    for name, value in settings.items():
        if not isinstance(value, _SETTINGS.get(name, ())):
            raise DataError(
                f"{path}: {name!r} cannot be {value!r}. The settings are {listing(_SETTINGS, 20)}."
            )
    return settings


def _call(given: dict[str, Any]) -> str:
    """The call of `read` as Python, unless it was given objects."""
    arguments = {name: _literal(value) for name, value in given.items()}
    if None in arguments.values():
        return ""
    source = str(arguments.pop("source"))
    keywords = [f"{name}={value}" for name, value in arguments.items()]
    return f"tw.read({', '.join([source, *keywords])})"


def _literal(value: Any) -> str | None:
    if isinstance(value, PathLike | str):
        return json.dumps(str(value), ensure_ascii=False)
    if isinstance(value, list | tuple | dict) and len(value) <= _MOST_ITEMS_WRITTEN:
        pairs = value.items() if isinstance(value, dict) else [(item,) for item in value]
        items: list[Any] = [[_literal(part) for part in pair] for pair in pairs]
        if any(None in item for item in items):
            return None
        inside = ", ".join(map(": ".join, items))
        return "{" + inside + "}" if isinstance(value, dict) else f"[{inside}]"
    return repr(value) if type(value) in (bool, int, float, type(None)) else None
