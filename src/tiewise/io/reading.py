"""The way in: `read` and `example`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.formats.common import reading
from tiewise.io.formats.ucinet_binary import pair_of
from tiewise.io.gathering import Gatherer, is_data_file
from tiewise.io.joining.assembly import assemble
from tiewise.io.options import Options
from tiewise.network import Network
from tiewise.network.names import as_text

SETTINGS_FILE = "network.json"
_SETTINGS: dict[str, Any] = {
    "directed": bool,
    "groups": str | bool,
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
    "escaped": bool,
    "covariate_names": dict,
    "direction_doubt": str,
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
    shape: Literal["list", "matrix", "survey"] | None = None,
    columns: Mapping[str, str | int | None] | None = None,
    nominations: str | Sequence[str] | None = None,
    codes: Mapping[str | float, str | float] | None = None,
    wave_order: Sequence[str | int] | None = None,
    factors: str | Sequence[str] | None = None,
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> Network:
    """Read network data from files or objects.

    Args:
        source: A file, folder, `example:name`, data frame, matrix or graph; several are the waves.
        part: The sheets, matrices or objects to read, in a file that holds several.
        nodes: A table of the actors, with `id` and their attributes; or tables without ids, by attribute.
        missing: The pairs that were not observed, or the actors who did not answer, optionally by `wave`.
        absent: The actors who were not there, optionally by `wave`.
        impossible: The pairs that cannot have a tie, optionally by `wave`.
        fixed: The ties that could not be otherwise, and so are not modelled, optionally by `wave`.
        covariates: Dyadic covariates by name, each a list of pairs or a matrix.
        directed: Whether ties have a direction, if the source does not say.
        groups: The attribute between whose groups no tie is possible, or False for none.
        shape: The layout of the table of ties, if that is ambiguous.
        columns: The names of the columns that hold the source, target, wave, relation, value or id.
        nominations: How the names of a survey's columns of nominations start, one per relation.
        codes: What some values mean: missing, impossible, fixed, or another number.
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
        "shape": shape,
        "columns": columns,
        "nominations": nominations,
        "codes": codes,
        "wave_order": wave_order,
        "factors": factors,
        "sep": sep,
        "decimal": decimal,
        "encoding": encoding,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    if isinstance(source, str) and source.startswith("example:"):
        source = _example_folder(source.removeprefix("example:"))
    chosen: dict[str, Any] = _settings(source) | given
    for name in ("part", "nominations", "wave_order", "factors"):
        value = chosen.get(name, ())
        several = isinstance(value, Iterable) and not isinstance(value, str)
        chosen[name] = [as_text(item) for item in (value if several else [value])]
    if chosen.get("sep") in ("\\t", "tab"):
        chosen["sep"] = "\t"
    if not isinstance(covariates, Mapping | None):
        raise DataError('covariates must be a dict by name, such as {"distance": "distance.csv"}.')
    options = Options(**{own.name: chosen[own.name] for own in fields(Options) if own.name in chosen})

    found = Gatherer(options).gather(source, parts, covariates or {})
    found.relations = list(dict.fromkeys(map(str, chosen.get("relations", ()))))
    names = chosen.get("covariate_names", {})
    found.covariates = {str(names.get(stem, stem)): raws for stem, raws in found.covariates.items()}
    network = assemble(found, options)
    if directed is None and not network.direction_doubt:
        network = replace(network, direction_doubt=chosen.get("direction_doubt", ""))
    return replace(
        network,
        values_chosen=chosen.get("values_chosen", False),
        citation=chosen.get("citation", ""),
        origin=_call(given),
    )


def example(name: str) -> Network:
    """Load a bundled data set. Its `citation` says who collected it and where this copy came from.

    Args:
        name: One of eies, sampson, coleman, lazega and florentine.
    """
    folder = _example_folder(name)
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
