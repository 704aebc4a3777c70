"""Survey exports, with a row per respondent and a column per nomination.

A wide export has each respondent's waves side by side, in columns that `nominations="friend{wave}"` names.
Any other has one wave, or a row per respondent and wave.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column
from tiewise.io.headers import Table
from tiewise.io.numbers import NOT_AVAILABLE
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables import local_ids, survey_advice
from tiewise.io.tables.matrices import require_distinct
from tiewise.io.tables.nominations import (
    Nominations,
    Spelling,
    codes_error,
    fillers,
    likely_codes,
    nominations_in,
)
from tiewise.io.tables.stray_rows import refuse_questions, without_footnotes, without_totals
from tiewise.io.tables.survey_codes import without_codes
from tiewise.io.templates import PLACE, columns_by_wave, columns_like, title_of
from tiewise.network.limits import require_within
from tiewise.network.names import WAVE, as_text, reading_order

_USUAL = re.compile(r"((?:best)?[\W_]?friend|nomination|nominee|nom|alter|choice)[\W_]*\d+", re.IGNORECASE)
_TELLING_RESPONDENTS = 10
"""Fewer may all have named nobody by chance. The number is a judgement."""


def questions(header: list[str], options: Options) -> dict[str, list[int]]:
    """The columns of nominations, at all waves, by relation."""
    found: dict[str, list[int]] = {}
    if options.wide:
        for template in options.nominations:
            named = columns_by_wave(header, template, options.wave_order, numbered=True).values()
            if columns := sorted({*columns_like(header, template, numbered=True)}.union(*named)):
                found.setdefault(title_of(template), []).extend(columns)
        return found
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


@dataclass(frozen=True, eq=False)
class _Wave:
    """The rows and columns of a survey that belong to one wave."""

    name: str
    rows: Bools
    asked: dict[str, list[int]]
    """The columns of nominations, by relation."""
    others: Sequence[int] = ()
    """The columns of a wide export in which an answer shows that the respondent took part."""


def survey(table: Table, options: Options) -> list[RawTies]:
    """The nominations, by wave and relation."""
    asked = questions(table.header, options)
    if not options.wide:
        survey_advice.refuse_wide(table, asked, options)
    _require_columns(table, options)
    own = survey_advice.id_column(table, asked, options)
    refuse_questions(table, own, skippable=True)
    table = without_totals(without_footnotes(table, own), own, local_ids.group_columns(table.header, options))
    ids = table.body.column(own)
    at = None
    if not options.wide:
        at = (
            table.role("wave", options)
            if "wave" in options.columns
            else local_ids.wave_column(table, own, options)
        )
    local_ids.check_repeats(table, own, at, options)
    survey_advice.require_groups(table, own, at, options)
    nominating = {k for columns in asked.values() for k in columns}
    spelling = Spelling(ids.texts, table.body, options)
    fixed = {own, at, *nominating, *local_ids.group_columns(table.header, options)}
    coded, table = (
        table,
        without_codes(table, [k for k in range(len(table.header)) if k not in fixed], options),
    )
    waves = _side_by_side(table, list(asked), options) if options.wide else _stacked(table, at, asked)
    answers = _answers(table, waves, spelling)
    every = [each for by_relation in answers for each in by_relation.values()]
    if (options.wide or options.outsiders == "drop") and (codes := likely_codes(every, spelling)):
        raise codes_error(table.place.name, codes, "which is no id and looks like a code")
    if not options.wide:
        _require_explained(every, spelling, table.place.name)
    blanks = fillers(every) if options.wide else set()
    states = [_states(table, coded, *each, blanks, options) for each in zip(waves, answers, strict=True)]
    kept = [own, *(k for k in range(len(table.header)) if k not in {own, at, *nominating})]
    nodes = local_ids.with_full_ids(table.with_columns(kept), [0], options)
    groups = local_ids.groups_in(table, options) if options.local_ids else None
    raws: list[RawTies] = []
    for wave, by_relation, state in zip(waves, answers, states, strict=True):
        rows = replace(nodes, body=nodes.body[wave.rows])
        respondents = rows.body.column(0)
        actors = list(respondents.cells)
        require_distinct(actors, rows.place)
        for relation, given in by_relation.items():
            size, targets = len(given.rows), given.names
            if groups is not None:
                targets = local_ids.within(groups[wave.rows][given.rows], targets)
            raws.append(
                RawTies(
                    rows.place[given.rows],
                    "survey",
                    respondents[given.rows],
                    targets,
                    wave=Column.constant(wave.name, size) if wave.name else None,
                    relation=Column.constant(relation, size) if len(asked) > 1 else None,
                    actors=actors,
                    answered=list(respondents.cells[state.answered[relation]]),
                    absent=list(respondents.cells[state.absent]),
                    nodes=None if options.wide and raws else rows,
                )
            )
    notes = [*table.notes, *_notes(table, asked, waves, spelling, options), *_note_on_codes(every, blanks)]
    notes += [
        f"At wave {wave.name}, {state.unasked:,} who took part are in groups where nobody names anybody. "
        "They seem not to have been asked, so they count among the non-respondents."
        for wave, state in zip(waves, states, strict=True)
        if state.unasked
    ]
    return [replace(raws[0], notes=tuple(notes)), *raws[1:]]


def _answers(table: Table, waves: list[_Wave], spelling: Spelling) -> list[dict[str, Nominations]]:
    """By wave and relation."""
    return [
        {
            name: nominations_in(table.body[wave.rows], columns, spelling)
            for name, columns in wave.asked.items()
        }
        for wave in waves
    ]


def _require_columns(table: Table, options: Options) -> None:
    for stem in options.nominations:
        if not questions(table.header, replace(options, nominations=[stem])):
            survey_advice.refuse_wide(table, {}, options)
            first = stem.replace(WAVE, as_text(next(iter(options.wave_order), 1))).replace(PLACE, "1")
            examples = [first] if PLACE in stem else [f"{first}1", f"{first}2"]
            raise DataError(
                f"{table.place.name} has no columns such as {', '.join(examples)}."
                f"{suggestion(examples[0], table.header)} Its columns are {listing(table.header, 20)}."
            )


def _stacked(table: Table, at: int | None, asked: dict[str, list[int]]) -> list[_Wave]:
    waves = Column.constant("", len(table.body)) if at is None else table.filled_at(at, "wave")
    require_within("waves", len(waves.texts), table.place.name)
    return [_Wave(name, waves.codes == code, asked) for code, name in enumerate(waves.texts)]


def _side_by_side(table: Table, relations: list[str], options: Options) -> list[_Wave]:
    header, names = table.header, options.wave_order or survey_advice.waves_of(table, options)
    require_within("waves", len(names), table.place.name)
    if len(set(names)) < len(names):
        raise DataError(f"wave_order has {listing(names, 20)}. Name each wave once.")
    asked: list[dict[str, list[int]]] = [{relation: [] for relation in relations} for _ in names]
    for template in options.nominations:
        for at, columns in columns_by_wave(header, template, names, numbered=True).items():
            asked[at][title_of(template)] += columns
    for name, by_relation in zip(names, asked, strict=True):
        if not any(by_relation.values()):
            example = options.nominations[0].replace(WAVE, as_text(name))
            raise DataError(
                f"{table.place.name} has no nominations for wave {name}, in columns such as {example}."
                f"{suggestion(example, header)} List the waves in wave_order= as the columns' names spell "
                "them."
            )
    changing = [columns_by_wave(header, template, names, numbered=False) for template in options.changing]
    # What is known of everybody at every wave, as an age may be, comes from the records and not from answers.
    with_blanks = [own for own in changing if not _filled(table, [*chain(*own.values())]).all()]
    everyone = np.ones(len(table.body), bool)
    return [
        _Wave(
            as_text(name),
            everyone,
            asked[at],
            [k for own in with_blanks or changing for k in own.get(at, ())],
        )
        for at, name in enumerate(names)
    ]


def _filled(table: Table, columns: Sequence[int]) -> Bools:
    return ~Column(table.body.codes[:, list(columns)], table.body.texts).holds("", ".", *NOT_AVAILABLE)


@dataclass(frozen=True, eq=False)
class _States:
    """Of each row at one wave."""

    answered: dict[str, Bools]
    """By relation: whether the ties that the respondent did not name are known not to exist."""
    absent: Bools
    unasked: int
    """How many took part in a group that was not asked for nominations."""


def _states(
    table: Table,
    coded: Table,
    wave: _Wave,
    answers: dict[str, Nominations],
    blanks: set[str],
    options: Options,
) -> _States:
    """In a wide export everybody has a row, so only an answer of some kind shows that one took part.

    `coded` is the table before its attributes lost their codes. The codes in `blanks` only fill empty cells.
    """
    named = np.any([own.named for own in answers.values()], axis=0)
    took_part = np.ones(len(named), bool)
    if wave.others:
        # Zeros may fill the cells of those who were away, so other answers decide where there are any.
        took_part = named | _filled(table, wave.others).any(axis=1)
    elif options.wide:
        took_part = named | np.any([own.nobody for own in answers.values()], axis=0)
    unasked = _unasked(table, named, took_part, options) if options.wide else np.zeros(len(named), bool)
    took_part = took_part & ~unasked
    answered = {}
    for relation, own in answers.items():
        refused = np.any([rows for code, rows in own.unanswered.items() if code not in blanks], axis=0)
        answered[relation] = own.named | (took_part & ~refused & bool(wave.asked[relation]))
    absent = np.any([own.absent for own in answers.values()], axis=0)
    if wave.others:
        codes = [as_text(code) for code, meaning in options.codes.items() if meaning == "absent"]
        cells = Column(coded.body.codes[:, list(wave.others)], coded.body.texts)
        absent = absent | (cells.holds(*codes, *(f"{code}.0" for code in codes)).any(axis=1) & ~took_part)
    return _States(answered, absent & ~named, int(unasked.sum()))


def _unasked(table: Table, named: Bools, took_part: Bools, options: Options) -> Bools:
    """The respondents of the groups in which nobody names anybody, and which surely were not asked to."""
    groups = local_ids.groups_in(table, options)
    group = np.zeros(len(named), int) if groups is None else groups.codes
    silent = (np.bincount(group, named) == 0) & (np.bincount(group, took_part) >= _TELLING_RESPONDENTS)
    return np.asarray(took_part & silent[group])


def _require_explained(answers: list[Nominations], spelling: Spelling, place: str) -> None:
    """Where a row without names is taken to name nobody, a declared code may mean that or no answer."""
    codes = {
        code
        for own in answers
        for code, rows in own.unanswered.items()
        if code.casefold() not in spelling.codes and (rows & ~own.named).any()
    }
    if codes:
        raise codes_error(place, reading_order(codes), "which the file declares missing")


def _note_on_codes(answers: list[Nominations], blanks: set[str]) -> list[str]:
    codes = reading_order({code for own in answers for code in own.unanswered})
    read = [f"{code!r} as {'an empty cell' if code in blanks else 'no answer'}" for code in codes]
    return [f"Among the nominations, read {listing(read)}."] if read else []


def _notes(
    table: Table, asked: dict[str, list[int]], waves: list[_Wave], spelling: Spelling, options: Options
) -> list[str]:
    header, place = table.header, table.place.name
    notes = []
    for relation, columns in asked.items():
        if not options.wide:
            notes.append(f"{place}: nominations read from {listing(header[k] for k in columns)}.")
            continue
        spans = [f"{_span(header, wave.asked[relation])} (wave {wave.name})" for wave in waves]
        notes.append(f"{place}: nominations read from {listing(spans)}.")
        if unread := sorted(set(columns).difference(*(wave.asked[relation] for wave in waves))):
            notes.append(f"Passed over {_span(header, unread)}, whose waves are not in wave_order=.")
    if options.wide:
        notes += survey_advice.notes_on_changing(table, [wave.name for wave in waves], asked, options)
    if both := [actor for actor in spelling.ids if spelling.meaning(actor) != "name"]:
        notes.append(
            f"{listing(map(repr, sorted(both)))} is both an id and a code; as a nomination it is the code."
        )
    return notes


def _span(header: list[str], columns: list[int]) -> str:
    return " to ".join(dict.fromkeys(header[k] for k in columns[:1] + columns[-1:])) or "no column"
