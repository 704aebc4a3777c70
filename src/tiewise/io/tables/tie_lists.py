"""Tables with a row per tie."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing
from tiewise.io.grid import Column, Grid
from tiewise.io.headers import Table
from tiewise.io.numbers import ANSWERS, NOT_AVAILABLE, UNOBSERVED, is_number
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies

ENDS = ("source", "target")
TIE_ROLES = (*ENDS, "wave", "relation", "value")
_ROW_NAMES = ("", "id", "label", "index", "unnamed: 0")
_DIRECTIONS = {"directed": True, "undirected": False}


def tie_list(table: Table, options: Options) -> RawTies:
    named = table.body.codes[:, table.role("target", options)] > 0
    mentioned = None
    if not named.all():
        lone = Table(table.header, table.body[~named])
        mentioned = lone.filled_at(table.role("source", options) or 0, "source"), lone.place
        table = Table(table.header, table.body[named])
    source, target, wave, relation = (table.filled(role, options) for role in (*ENDS, "wave", "relation"))
    assert source is not None and target is not None
    directed = None
    if relation is not None and len(relation.texts) == 1 and relation.texts[0].casefold() in _DIRECTIONS:
        directed, relation = _DIRECTIONS[relation.texts[0].casefold()], None  # Gephi's column `Type`
    if options.holds == "covariate" and table.role("value", options) is None:
        quantities = _quantities(table, _spare(table, options), options)
        if len(quantities) == 1:  # as in source, target, distance
            options = replace(options, columns={**options.columns, "value": table.header[quantities[0]]})
    value = table.column("value", options)
    if value is not None and options.holds == "couples":  # as in the rows of a table whose value is NA
        unknown = ("", *NOT_AVAILABLE) if table.body.typed else NOT_AVAILABLE
        value = Column.cleaned(value.codes, ["1" if text in unknown else text for text in value.texts])
    ignored = _ignored(table, options)
    zeros = value is not None and value.holds("0", "0.0", "FALSE", "no", "No").any()
    return RawTies(
        table.place,
        "list",
        source,
        target,
        value,
        wave if len(source) else None,
        relation if len(source) else None,
        # Where zeros are written out, a blank is not a lazy 0 or 1.
        blank=UNOBSERVED if zeros or table.body.typed else None,
        decimal_comma=table.body.decimal_comma,
        mentioned=mentioned,
        directed=directed,
        notes=(f"{table.place.name}: columns not used: {listing(map(repr, ignored))}.",) if ignored else (),
    )


def _ignored(table: Table, options: Options) -> list[str]:
    """The columns without a role. One that seems to hold waves or values is an error."""
    roles = {role: k for role in TIE_ROLES if (k := table.role(role, options)) is not None}
    suspects = _spare(table, options)
    undecided = [role for role in TIE_ROLES if role not in roles and role not in options.columns]
    if suspects and "wave" in undecided:
        keys = [k for role, k in roles.items() if role != "value"]
        codes = pd.DataFrame(table.body.codes)
        repeated = codes[codes.duplicated(keys, keep=False)]
        for k in suspects:
            if (differs := repeated.duplicated(keys) & ~repeated.duplicated([*keys, k])).any():
                raise DataError(
                    f"{table.place.at(differs.idxmax())}: a pair is listed again with another "
                    f"{table.header[k]!r}. Say what that column is, as in "
                    f'columns={{"wave": "{table.header[k]}"}} '
                    '(or "relation", or "value"); columns={"wave": None} pools the rows.'
                )
    if "value" in undecided and options.holds != "couples":
        for k in _quantities(table, suspects, options):
            name = table.header[k]
            advice = (
                f'columns={{"value": "{name}"}} (or "wave"); columns={{"value": None}} makes every row a tie.'
            )
            raise DataError(
                f"{table.place.name}: the column {name!r} may hold the values of the pairs. "
                + (f"Say so with {advice}" if options.holds == "ties" else "Call the right column `value`.")
            )
    return [table.header[k] for k in suspects]


def _quantities(table: Table, columns: list[int], options: Options) -> list[int]:
    """The columns of numbers, or of yes and no. Among ties, one that never varies changes nothing."""

    def telling(texts: set[str]) -> bool:
        words = {text.casefold() for text in texts}
        denies = words in ({"y", "n"}, {"t", "f"}) or any(ANSWERS.get(word) == 0 for word in words)
        fewest = 2 if options.holds == "ties" else 1
        varies = len(texts) >= fewest or "0" in texts
        return (varies and any(map(is_number, texts))) or (denies and len(words) <= 2)

    return [k for k in columns if telling(set(table.body.column(k).texts) - {"", *NOT_AVAILABLE})]


def _spare(table: Table, options: Options) -> list[int]:
    """The columns without a role, other than row numbers."""
    taken = {table.role(role, options) for role in TIE_ROLES}
    return [k for k, name in enumerate(table.header) if k not in taken and name.casefold() not in _ROW_NAMES]


def headerless(grid: Grid, options: Options) -> Table | None:
    """A table of ties without a header, where the columns' numbers are given or there are only two."""
    numbered = {role: str(k) for role, k in options.columns.items() if role in TIE_ROLES and k is not None}
    header = [str(k + 1) for k in range(grid.width)]
    if {"source", "target"} <= numbered.keys() and set(numbered.values()) <= set(header):
        return Table(header, grid)
    if options.shape == "list" and grid.width > 1 and (grid.headless or all(map(is_number, grid.row(0)))):
        return Table([*ENDS, *header[2:]], grid)
    if grid.width != 2 or (len(grid) > 2 and set(grid.texts) <= {"", "0", "1"}):
        return None
    first = grid.codes[0]
    if (
        options.shape == "list"
        or grid.headless
        or all(map(str.isdecimal, grid.row(0)))
        or np.isin(first, grid.codes[1:]).any()
    ):
        return Table(["source", "target"], grid)
    return None
