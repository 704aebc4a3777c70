"""A network as JSON values and plain arrays, for files that must run no code when opened."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array
from tiewise.errors import DataError
from tiewise.network.limits import require_within
from tiewise.network.network import Network
from tiewise.network.parts import EVERY, Attribute, TieTable

_SINGLE = {
    "directed": bool,
    "values_chosen": bool,
    "direction_doubt": str,
    "group_doubt": str,
    "group_column": str,
    "origin": str,
    "citation": str,
}
_NAMES: dict[str, Any] = {"ids": str, "wave_names": int | str, "relation_names": str, "group_names": str}
_TABLES = ("tie_table", "missing", "impossible")
_COLUMNS = [column.name for column in fields(TieTable)]


def export_network(network: Network) -> tuple[dict[str, Any], dict[str, Array]]:
    """Everything in a network. The arrays' keys hold no text of the user's."""
    values = {name: getattr(network, name) for name in _SINGLE}
    values |= {name: list(getattr(network, name)) for name in [*_NAMES, "notes", "covariates"]}
    arrays: dict[str, Array] = {"absent": network.absent, "group": network.group}
    tables = {name: getattr(network, name) for name in _TABLES}
    if len(network.fixed):
        tables["fixed"] = network.fixed
    tables |= {f"covariate{k}": table for k, table in enumerate(network.covariates.values())}
    for name, table in tables.items():
        arrays |= {f"{name}.{column}": getattr(table, column) for column in _COLUMNS}
    values["attributes"] = []
    for k, (name, attribute) in enumerate(network.attributes.items()):
        cells, levels = attribute.values, None
        if not attribute.numeric:
            codes, distinct = pd.factorize(cells.ravel())
            cells, levels = codes.reshape(cells.shape), distinct.tolist()
        arrays[f"attribute{k}"] = cells
        values["attributes"].append(
            {"name": name, "levels": levels, "problem": attribute.problem, "order": list(attribute.order)}
        )
    return values, arrays


def import_network(values: Mapping[str, Any], arrays: Mapping[str, Array]) -> Network:
    """The reverse of `export_network`. Compiled code trusts a network, so every position is checked."""
    try:
        network = _rebuilt(values, arrays)
    except (KeyError, TypeError, IndexError) as problem:
        raise DataError(
            f"The stored network is damaged: a part is lacking or misshapen ({problem})."
        ) from None
    layers = TieTable.joined([getattr(network, name) for name in _TABLES])
    _require(network.allows(layers).all(), "couples of absent or separate actors")
    _require(len(layers.distinct()) == len(layers), "couples")
    _require((np.isfinite(layers.value) & (layers.value != 0)).all(), "values")
    _require(network.fixed.among(network.tie_table).all(), "fixed ties")
    _require(len(network.fixed.distinct()) == len(network.fixed), "fixed ties")
    return network


def _require(sound: object, part: str) -> None:
    if not sound:
        raise DataError(f"The stored network is damaged, in its {part}.")


def _items(values: Any, kind: Any, part: str) -> tuple[Any, ...]:
    _require(isinstance(values, list) and all(isinstance(value, kind) for value in values), part)
    return tuple(values)


def _positions(array: Array, low: int, size: int, part: str) -> Array:
    _require(array.dtype.kind == "i" and ((array >= low) & (array < size)).all(), part)
    return array.astype(np.int64)


def _rebuilt(values: Mapping[str, Any], arrays: Mapping[str, Array]) -> Network:
    parts: dict[str, Any] = {name: _items(values[name], kind, name) for name, kind in _NAMES.items()}
    for name, names in parts.items():
        _require(len(set(names)) == len(names) and (names or name == "group_names"), name)
    actors, waves, relations, groups = map(len, parts.values())
    for kind, size in {"actors": actors, "waves": waves, "relations": relations}.items():
        require_within(kind, size, "The stored network")
    parts |= {name: _items([values[name]], kind, name)[0] for name, kind in _SINGLE.items()}

    def table(name: str, lowest: int) -> TieTable:
        source, target, wave, relation, value = columns = [arrays[f"{name}.{column}"] for column in _COLUMNS]
        _require(all(column.shape == (len(value),) for column in columns) and value.dtype.kind == "f", name)
        source, target = (_positions(ends, 0, actors, name) for ends in (source, target))
        _require((source != target if parts["directed"] else source < target).all(), name)
        layer = _positions(wave, lowest, waves, name), _positions(relation, lowest, relations, name)
        return TieTable(source, target, *layer, value.astype(float))

    def attribute(k: int, entry: Mapping[str, Any]) -> Attribute:
        cells = arrays[f"attribute{k}"]
        _require(cells.shape in ((1, actors), (waves, actors)), "attributes")
        _require(isinstance(entry["name"], str) and isinstance(entry["problem"], str | None), "attributes")
        if entry["levels"] is None:
            _require(cells.dtype.kind == "f", "attributes")
            return Attribute(cells.astype(float), entry["problem"])
        levels = np.array([*_items(entry["levels"], str, "attributes"), None], dtype=object)
        order = tuple(_items(entry.get("order", []), str, "attributes"))
        return Attribute(
            levels[_positions(cells, -1, len(levels) - 1, "attributes")], entry["problem"], order
        )

    absent, group = arrays["absent"], _positions(arrays["group"], 0, max(groups, 1), "groups")
    _require(absent.dtype == bool and absent.shape == (waves, actors) and group.shape == (actors,), "roster")
    covariates = _items(values["covariates"], str, "covariates")
    return Network(
        **parts,
        **{name: table(name, 0) for name in _TABLES},  # type: ignore[arg-type]
        fixed=table("fixed", 0) if "fixed.source" in arrays else TieTable.joined([]),
        absent=absent,
        group=group,
        notes=_items(values["notes"], str, "notes"),
        attributes={entry["name"]: attribute(k, entry) for k, entry in enumerate(values["attributes"])},
        covariates={name: table(f"covariate{k}", EVERY) for k, name in enumerate(covariates)},
    )
