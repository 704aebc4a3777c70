"""Survey exports, with a row per respondent and a column per nomination."""

import re
from dataclasses import replace

import numpy as np

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column
from tiewise.io.headers import Table
from tiewise.io.numbers import NOT_AVAILABLE
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import require_distinct
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

_USUAL = re.compile(r"((?:best)?[\W_]?friend|nomination|nominee|nom|alter|choice)[\W_]*\d+", re.IGNORECASE)


def questions(header: list[str], options: Options) -> dict[str, list[int]]:
    """The columns of nominations, by relation."""
    found: dict[str, list[int]] = {}
    for k, name in enumerate(header):
        if options.nominations:
            stems = [stem for stem in options.nominations if _asks(name, stem)]
        else:
            stems = [match[1]] if (match := _USUAL.fullmatch(name)) else []
        if stems:
            # Whole names such as `friend1` and `friend2` are one question.
            stem = re.sub(r"[\W_]+\d+$|(?<=[^\W\d]{2})\d+$", "", stems[0])
            found.setdefault(stem if options.nominations else stem.casefold(), []).append(k)
    return found


def _asks(name: str, stem: str) -> bool:
    rest = r"([\W_]+\d+)?" if stem[-1:].isdecimal() else r"[\W_]*\d*"
    return re.fullmatch(re.escape(stem) + rest, name, re.IGNORECASE) is not None


def survey(table: Table, options: Options) -> list[RawTies]:
    for stem in options.nominations:
        if not any(_asks(name, stem) for name in table.header):
            raise DataError(
                f"{table.place.name} has no columns such as {stem}1, {stem}2."
                f"{suggestion(stem, table.header)} Its columns are {listing(table.header, 20)}."
            )
    asked = questions(table.header, options)
    own = table.role("id", options)
    if not asked or own is None:
        raise DataError(
            f"{table.place.name}: name the columns of nominations and the respondent's column, as in "
            f'nominations="friend", columns={{"id": "pupil"}}. Its columns are {listing(table.header, 20)}.'
        )
    ids = table.body.column(own)
    # Where nobody answers twice, a column such as `year` or `date` describes the respondent.
    repeats = len(ids.texts) < len(ids) or "wave" in options.columns
    at = table.role("wave", options) if repeats else None
    used = {own, at, *(k for columns in asked.values() for k in columns)}
    kept = [own, *(k for k in range(len(table.header)) if k not in used)]
    waves = Column.constant("", len(ids)) if at is None else table.filled_at(at, "wave")
    require_within("waves", len(waves.texts), table.place.name)
    raws = []
    for code, wave in enumerate(waves.texts):
        body = table.body[waves.codes == code]
        nodes = Table([table.header[k] for k in kept], replace(body, codes=body.codes[:, kept]))
        for relation, columns in asked.items():
            raw = _answers(Table(table.header, body), own, columns, options)
            raws.append(
                replace(
                    raw,
                    wave=Column.constant(wave, len(raw)) if wave else None,
                    relation=Column.constant(relation, len(raw)) if len(asked) > 1 else None,
                    nodes=nodes,
                )
            )
    return raws


def _answers(table: Table, own: int, columns: list[int], options: Options) -> RawTies:
    ids = table.body.column(own)
    respondents = list(ids.cells)
    require_distinct(respondents, table.place)
    cells = Column(table.body.codes[:, columns], table.body.texts)
    codes = {as_text(code): as_text(meaning) for code, meaning in options.codes.items()}
    empty = {"", "0", *NOT_AVAILABLE}.difference(respondents).union(codes)
    row, column = np.nonzero(~cells.holds(*empty))
    refused = np.asarray(cells.holds(*(code for code in codes if codes[code] == "missing")).any(axis=1))
    refused[row] = False
    return RawTies(
        table.place[row],
        "survey",
        ids[row],
        cells[row, column],
        actors=respondents,
        answered=list(ids.cells[~refused]),
        notes=(f"{table.place.name}: nominations read from {listing(table.header[k] for k in columns)}.",),
    )
