"""A network as JSON values and plain arrays, for files that must run no code when opened.

Every key in quotes here belongs to the saved format. Each is written out beside the field that it holds,
so that a field can be renamed without changing a file.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array
from tiewise.errors import DataError
from tiewise.network.limits import require_within
from tiewise.network.network import Network
from tiewise.network.parts import EVERY, Attribute, TieTable

_BLANK_LEVEL = -1
"""The code of a blank in an attribute of text, as `pd.factorize` gives it."""


def export_network(network: Network) -> tuple[dict[str, Any], dict[str, Array]]:
    """Everything in a network. The arrays' keys hold no text of the user's."""
    values: dict[str, Any] = {
        "directed": network.directed,
        "values_chosen": network.values_chosen,
        "direction_doubt": network.direction_doubt,
        "group_doubt": network.group_doubt,
        "group_column": network.group_column,
        "origin": network.origin,
        "citation": network.citation,
        "ids": list(network.ids),
        "wave_names": list(network.wave_names),
        "relation_names": list(network.relation_names),
        "group_names": list(network.group_names),
        "notes": list(network.notes),
        "covariates": list(network.covariates),
        "attributes": [],
    }
    arrays: dict[str, Array] = {"absent": network.absent, "group": network.group}
    if network.mode is not None:
        arrays["mode"] = network.mode
    if network.mode_doubt:
        values["mode_doubt"] = network.mode_doubt
    if network.blank_doubt:
        values["blank_doubt"] = network.blank_doubt
    tables = {"tie_table": network.tie_table, "missing": network.missing, "impossible": network.impossible}
    if len(network.fixed):
        tables["fixed"] = network.fixed
    tables |= {f"covariate{k}": table for k, table in enumerate(network.covariates.values())}
    for key, table in tables.items():
        arrays |= {
            f"{key}.source": table.source,
            f"{key}.target": table.target,
            f"{key}.wave": table.wave,
            f"{key}.relation": table.relation,
            f"{key}.value": table.value,
        }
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
    listed = TieTable.joined([network.tie_table, network.missing, network.impossible])
    _require(network.allows(listed).all(), "pairs of absent or separate actors")
    _require(len(listed.distinct()) == len(listed), "pairs of actors")
    _require((np.isfinite(listed.value) & (listed.value != 0)).all(), "values")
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
    def single(key: str, kind: type) -> Any:
        _require(isinstance(values[key], kind), key)
        return values[key]

    def names(key: str, kind: Any, fewest: int = 1) -> tuple[Any, ...]:
        found = _items(values[key], kind, key)
        _require(len(set(found)) == len(found) >= fewest, key)
        return found

    ids, wave_names = names("ids", str), names("wave_names", int | str)
    relation_names, group_names = names("relation_names", str), names("group_names", str, fewest=0)
    actors, waves, relations, groups = map(len, (ids, wave_names, relation_names, group_names))
    for kind, size in {"actors": actors, "waves": waves, "relations": relations}.items():
        require_within(kind, size, "The stored network")
    directed = single("directed", bool)

    def table(name: str, lowest: int = 0) -> TieTable:
        columns = [arrays[f"{name}.{key}"] for key in ("source", "target", "wave", "relation", "value")]
        source, target, wave, relation, value = columns
        _require(all(column.shape == (len(value),) for column in columns) and value.dtype.kind == "f", name)
        source, target = (_positions(ends, 0, actors, name) for ends in (source, target))
        _require((source != target if directed else source < target).all(), name)
        wave, relation = _positions(wave, lowest, waves, name), _positions(relation, lowest, relations, name)
        return TieTable(source, target, wave, relation, value.astype(float))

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
            levels[_positions(cells, _BLANK_LEVEL, len(levels) - 1, "attributes")], entry["problem"], order
        )

    absent, group = arrays["absent"], _positions(arrays["group"], 0, max(groups, 1), "groups")
    _require(absent.dtype == bool and absent.shape == (waves, actors) and group.shape == (actors,), "roster")
    mode = _positions(arrays["mode"], 0, 2, "modes") if "mode" in arrays else None
    if mode is not None:
        _require(mode.shape == (actors,) and not directed, "modes")
        _require((np.diff((2 * group + mode)[np.argsort(group, kind="stable")]) >= 0).all(), "modes")
    covariates = _items(values["covariates"], str, "covariates")
    return Network(
        ids=ids,
        wave_names=wave_names,
        relation_names=relation_names,
        group_names=group_names,
        directed=directed,
        values_chosen=single("values_chosen", bool),
        direction_doubt=single("direction_doubt", str),
        group_doubt=single("group_doubt", str),
        group_column=single("group_column", str),
        origin=single("origin", str),
        citation=single("citation", str),
        tie_table=table("tie_table"),
        missing=table("missing"),
        impossible=table("impossible"),
        fixed=table("fixed") if "fixed.source" in arrays else TieTable.joined([]),
        absent=absent,
        group=group,
        mode=mode,
        mode_doubt=single("mode_doubt", str) if "mode_doubt" in values else "",
        blank_doubt=single("blank_doubt", str) if "blank_doubt" in values else "",
        notes=_items(values["notes"], str, "notes"),
        attributes={entry["name"]: attribute(k, entry) for k, entry in enumerate(values["attributes"])},
        covariates={name: table(f"covariate{k}", EVERY) for k, name in enumerate(covariates)},
    )
