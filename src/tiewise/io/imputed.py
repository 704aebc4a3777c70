"""The user's own imputations: tables of completed attributes, each joined to a network by id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array
from tiewise.errors import DataError, listing
from tiewise.io.grid import Grid
from tiewise.io.headers import Table, columns_named, headed
from tiewise.io.numbers import NOT_AVAILABLE, AmbiguousNumber, parse_numbers
from tiewise.io.options import Options
from tiewise.io.sources import contents
from tiewise.io.tables.local_ids import groups_in, within
from tiewise.network import Attribute, Network
from tiewise.network.names import as_text

_IMPUTATION = (".imp", "_mi_m", "Imputation_")
"""The column that numbers the imputations in mice, Stata and SPSS. Each gives 0 to the incomplete data."""
_ROW_NUMBERS = (".id", "_mi_id", "")
"""These count a table's rows, which need not be in the order of the ids."""
_SAME = 1e-5
"""The relative error of a number that has been through single precision or a text file."""


def _tables(source: Any, name: str) -> Iterator[tuple[str, Table]]:
    """Each imputation that a source holds, with what messages call it."""
    if isinstance(source, pd.DataFrame) and source.index.name and source.index.name not in source:
        source = source.reset_index()
    for _, grid in contents(source, name, Options(), []):
        if not isinstance(grid, Grid) or len(grid) < 2:
            raise DataError(f"{name} is no table of actors. It needs a row for each, with the column `id`.")
        table = headed(grid)
        if not (numbering := [k for k, title in enumerate(table.header) if title in _IMPUTATION]):
            yield table.place.name, table
            continue
        numbers = table.body.column(numbering[0]).cells
        for number in pd.unique(numbers[numbers != "0"]):
            yield (
                f"{table.place.name}, imputation {number}",
                replace(table, body=table.body[numbers == number]),
            )


def _actors(table: Table, place: str, network: Network) -> Array:
    """Each row's place on the roster, or -1. The ids are in `id`, or in the one column that has them all."""
    roster, groups = pd.Index(network.ids), groups_in(table, Options(groups=network.group_column))
    others = [k for k, title in enumerate(table.header) if title not in _ROW_NUMBERS]
    fitting = []
    for column in map(table.body.column, columns_named(table.header, "id") or others):
        spellings = [column] if groups is None else [column, within(groups, column)]
        found = [roster.get_indexer(ids.cells) for ids in spellings]
        fitting += [actors for actors in found if np.isin(np.arange(len(roster)), actors).all()][:1]
    if len(fitting) != 1:
        raise DataError(
            f"{place} needs a column `id` that lists every actor of the data, such as {network.ids[0]!r}. "
            "Where ids repeat across groups, it needs the column of groups too."
        )
    return np.asarray(fitting[0])


def _cells(table: Table, name: str, wave: int | str | None) -> tuple[Array, Array] | None:
    """The rows and cells of an attribute: at one wave from a wide table or a long one, or else at any."""
    rows = np.arange(len(table.body))
    titles = [name] if wave is None else [f"{name}_{wave}", f"{name}{wave}", f"{name}.{wave}"]
    if wave is not None and name in table.header and (waves := columns_named(table.header, "wave")):
        titles, rows = [name], np.flatnonzero(table.body.column(waves[0]).holds(as_text(wave)))
    if not (found := [title for title in titles if title in table.header]):
        return None
    return rows, table.body.column(table.header.index(found[0])).cells[rows]


def _values(cells: Array, attribute: Attribute, table: Table, place: str) -> Array:
    blank = np.array([not cell or cell in NOT_AVAILABLE for cell in cells], bool)
    if not attribute.numeric:
        return np.where(blank, np.array(None), cells)
    try:
        numbers = parse_numbers(np.where(blank, "0", cells), None, table.body.decimal_comma)
    except AmbiguousNumber:
        raise DataError(f"{place} has numbers that could be read in two ways. Use decimal points.") from None
    if np.isnan(numbers).any():
        raise DataError(
            f"{place} has {cells[np.isnan(numbers)][0]!r} where the data have numbers. Code it alike."
        )
    return np.where(blank, np.nan, numbers)


def _completed(table: Table, place: str, network: Network) -> Network:
    actors, attributes = _actors(table, place, network), dict(network.attributes)
    for name, attribute in network.attributes.items():
        if attribute.problem or not pd.isna(attribute.values).any():
            continue
        values, column = attribute.values.copy(), f"{place}, column {name!r},"
        for row, wave in enumerate(network.wave_names if attribute.changes else [None]):
            if (found := _cells(table, name, wave)) is None:
                continue
            whose, given = actors[found[0]], _values(found[1], attribute, table, column)
            kept = (whose >= 0) & ~pd.isna(given)
            whose, given, blank = whose[kept], given[kept], attribute.blank(row)
            values[row, whose[blank[whose]]] = given[blank[whose]]
            held = values[row, whose]
            if (differs := ~np.isclose(held, given, _SAME) if attribute.numeric else held != given).any():
                first = differs.argmax()
                other = "another of its rows has" if blank[whose[first]] else "the data have"
                raise DataError(
                    f"{column} gives {network.ids[whose[first]]} the value {as_text(given[first])}, but "
                    f"{other} {as_text(held[first])}. An imputation may only fill blanks. Check its ids and "
                    "codes, and give each imputation its own table, or its number in a column `.imp`."
                )
        attributes[name] = replace(attribute, values=values)
    return replace(network, attributes=attributes)


def filled_cells(network: Network, completed: Network) -> dict[str, int]:
    """By attribute, how many of its blanks have a value now."""
    counts = {
        name: int(pd.isna(attribute.values).sum() - pd.isna(completed.attributes[name].values).sum())
        for name, attribute in network.attributes.items()
    }
    return {name: count for name, count in counts.items() if count}


def completed_networks(network: Network, sources: Sequence[Any]) -> list[Network]:
    """The data once for each imputation. A table fills the blanks of the attributes that it has."""
    networks = []
    for number, source in enumerate(sources, 1):
        for place, table in _tables(source, f"Table {number} of imputations"):
            networks.append(_completed(table, place, network))
            if not filled_cells(network, networks[-1]):
                blanks = [name for name, each in network.attributes.items() if pd.isna(each.values).any()]
                raise DataError(
                    f"{place} fills no blank. The data have blanks in {listing(blanks) or 'no attribute'}. "
                    "Read the data with their blanks, and name the table's columns as their attributes."
                )
    return networks
