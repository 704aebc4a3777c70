"""With groups=True, a list or dict of sources: the arguments with which each group is read."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tiewise.errors import DataError, listing
from tiewise.io.gathering import Gatherer, by_wave
from tiewise.io.grid import Grid
from tiewise.io.headers import find_table
from tiewise.io.joining.participation import is_condition
from tiewise.io.options import Options
from tiewise.io.tables.local_ids import group_columns, groups_in
from tiewise.network import Network
from tiewise.network.names import as_text

PARTS = ("nodes", "missing", "absent", "impossible", "fixed")
"""The arguments of `read` that are tables beside the ties."""


def by_group(given: Mapping[str, Any], options: Options) -> dict[str, dict[str, Any]] | None:
    """By group, the arguments of its own `read`. None unless the sources are groups."""
    source = given.get("source")
    sources = by_wave(source)
    if sources is None or given.get("groups") is not True:
        if any(isinstance(own, Network) for own in (sources or {"": source}).values()):
            raise DataError("These data have been read already. To join a list of networks, say groups=True.")
        return None
    names = _names(source, sources)
    members: dict[str, dict[str, Any]] = {
        name: {"source": own} for name, own in zip(names, sources.values(), strict=True)
    }
    for option, value in given.items():
        if option == "covariates" and isinstance(value, Mapping):
            for title, tables in value.items():
                for name, own in _shared_out(tables, names, f"the covariate {title!r}").items():
                    members[name].setdefault(option, {})[title] = own
        elif option == "nodes" and (rosters := _rosters(value, names, options)):
            for name, roster in rosters.items():
                members[name][option] = roster
        elif option in PARTS and not is_condition(value):
            for name, own in _shared_out(value, names, option).items():
                members[name][option] = own
        elif option not in ("source", "groups"):
            for member in members.values():
                member[option] = value
    return members


def _names(source: Any, sources: Mapping[Any, Any]) -> list[str]:
    """A dict's keys, the names of a list's files, or else numbers from 1."""
    names = [as_text(key) for key in sources]
    if not isinstance(source, Mapping) and all(isinstance(own, str | PathLike) for own in source):
        stems = [Path(own).stem.removeprefix("example:") for own in source]
        names = stems if len(set(stems)) == len(stems) else names
    if "" in names or len(set(names)) < len(names):
        raise DataError(f"Each group needs a name of its own; they have {listing(map(repr, names))}.")
    return names


def _rosters(nodes: Any, names: list[str], options: Options) -> dict[str, Grid]:
    """Each group's rows of one table of actors that has a column `group`. Empty if it is no such table."""
    if by_wave(nodes) is not None:
        return {}
    grid = Gatherer(options).grid(nodes, "nodes")
    table = find_table(grid, ["id"], options)
    if table is None or (groups := groups_in(table, options)) is None or not set(groups.texts) >= set(names):
        return {}
    kept = [k for k in range(len(table.header)) if k not in group_columns(table.header, options)]
    table = table.with_columns(kept)
    return {name: replace(table, body=table.body[groups.holds(name)]).as_grid() for name in names}


def _shared_out(value: Any, names: list[str], option: str) -> dict[str, Any]:
    if isinstance(value, Mapping) and {*map(as_text, value)} <= set(names):
        return {as_text(name): own for name, own in value.items()}
    listed = isinstance(value, list | tuple) and len(value) in (0, len(names))
    if listed and all(not np.isscalar(own) or (isinstance(own, str) and Path(own).suffix) for own in value):
        return dict(zip(names, value or [[]] * len(names), strict=True))
    raise DataError(
        f"With groups=True each source is a group ({listing(names)}), so {option} needs one table for each: "
        "a list in the same order, or a dict by group. If the sources are waves, name the column of groups "
        'instead, as in groups="group".'
    )
