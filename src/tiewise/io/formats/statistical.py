"""SPSS and Stata, whose cells are codes that may have labels or be declared missing."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from tiewise.errors import DataError, listing
from tiewise.io.formats.common import Contents, reading
from tiewise.io.grid import Grid
from tiewise.io.headers import columns_for
from tiewise.io.options import Options
from tiewise.io.tables.matrices import matrix_ties
from tiewise.io.tables.surveys import questions
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

Labels = Mapping[Any, str]
"""A column's labels, by code."""


def read_statistical(path: Path, options: Options) -> Contents:
    """A column whose values all have labels is read as those, unless it is a quantity, a value or a wave."""
    stata = path.suffix.casefold() == ".dta"
    load = pyreadstat.read_dta if stata else pyreadstat.read_sav

    def loaded(**more: Any) -> Any:
        with reading(path, "a Stata file" if stata else "an SPSS file"):
            return load(str(path), encoding=options.encoding, **more)

    about = loaded(metadataonly=True)[1]
    require_within("sheet cells", (about.number_rows or 0) * about.number_columns, f"{path}: its header")
    frame, about = loaded()
    header = list(frame.columns)

    def having(*roles: str) -> list[str]:
        return [header[k] for role in roles for k in columns_for(header, role, options)]

    asked = [header[k] for columns in questions(header, options).values() for k in columns]
    listed = having("source") and having("target")
    unknown: set[str] = set()
    if asked:
        # Blanking a code that is declared missing would turn a non-respondent into one who named nobody.
        coded = loaded(usecols=asked, user_missing=True)[0][asked]
        unknown = set(map(as_text, coded.to_numpy()[frame[asked].isna().to_numpy()])) - {""}
        frame[asked] = coded
    elif not listed and 0 < len(frame) <= len(header) and not (having("id") and len(frame) == len(header)):
        # In a matrix a blank may be a 0, which a code that is declared missing never is.
        declared = frame.isna() & loaded(user_missing=True)[0].notna()
        if matrix_ties(grid := _grid(frame.astype(object).mask(declared, "NA"), path), options):
            return [("", grid)]
    numbers = {name for name, measure in about.variable_measure.items() if measure in ("ordinal", "scale")}
    numbers.update(having("value", "wave"))
    labels: dict[str, Labels] = about.variable_value_labels
    ids = having("source", "target") if listed and not asked else having("id")
    kinds: dict[Any, list[str]] = {}
    for name in labels.keys() - numbers - {*asked, *ids}:
        # `smoked1` and `smoked2` are one attribute.
        kinds.setdefault((re.sub(r"\d+", "", name), frozenset(labels[name].items())), []).append(name)
    for names in kinds.values():
        if _covers(labels[names[0]], frame[names]):
            frame[names] = frame[names].map(labels[names[0]].get)
    named, codes = _with_ids(frame, ids, asked, labels, numbers.isdisjoint(ids), path)
    by_code = (codes, _grid(frame, path, unknown)) if codes else None
    return [("", replace(_grid(named, path, unknown), by_code=by_code))]


def _grid(frame: pd.DataFrame, path: Path, unknown: Collection[str] = ()) -> Grid:
    grid = Grid.from_columns(str(path), list(frame.columns), [column for _, column in frame.items()])
    return replace(grid, typed=True, declared_missing=frozenset(unknown))


def _covers(labels: Labels, columns: pd.DataFrame) -> bool:
    """Whether each value has a label of its own."""
    values = {value for _, column in columns.items() for value in pd.unique(column.dropna())}
    return len({labels.get(value) for value in values} - {None}) == len(values)


def _with_ids(
    frame: pd.DataFrame,
    ids: list[str],
    asked: Collection[str],
    labels: Mapping[str, Labels],
    nominal: bool,
    path: Path,
) -> tuple[pd.DataFrame, frozenset[str]]:
    """All columns that name actors by their labels, or all by their codes; and the codes that gave way."""
    own = {name: labels.get(name, {}) for name in ids}
    shared = {code: label for name in ids for code, label in own[name].items()}
    # Stata's `encode` numbers each column apart, so that only the labels say who is who.
    apart = len({pair for name in ids for pair in own[name].items()}) > len(shared)
    if apart and not all(_covers(own[name], frame[[name]]) for name in ids):
        raise DataError(
            f"{path}: {listing(map(repr, ids))} give one code different labels, and some codes have none. "
            "Label every actor, or remove the labels."
        )
    by_label = apart or bool(nominal and shared and _covers(shared, frame[ids]))
    named = frame.copy()
    for name in ids if by_label else ():
        named[name] = frame[name].map((own[name] if apart else shared).get)
    known = {as_text(cell) for name in ids for cell in named[name]}
    for name in asked:
        names = {code: text for code, text in labels.get(name, shared).items() if as_text(text) in known}
        named[name] = [names.get(cell, cell) for cell in frame[name]]
    codes = frozenset(map(as_text, shared)) - set(map(as_text, shared.values()))
    return named, codes if by_label and not apart else frozenset()
