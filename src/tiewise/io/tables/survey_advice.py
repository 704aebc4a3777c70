"""The options that a survey needs, with their likely values. They are only ever suggested, never assumed."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing
from tiewise.io.headers import Table, columns_for
from tiewise.io.options import Options
from tiewise.io.tables import local_ids
from tiewise.io.tables.nominations import Spelling, likely_codes, nominations_in
from tiewise.io.templates import PLACE, columns_by_wave, columns_like, waves_named
from tiewise.network.names import WAVE

_GROUP_WORDS = re.compile("school|class|group|team|village|site|klas|schul|ecole", re.IGNORECASE)
_WAVE_MARK = re.compile(r"(?i:(?<![^\W\d_])(?:wave|time|[wt])[ _]?)$|[a-z][WT]$")
_MOST_GROUP_COLUMNS = 12
"""Columns that are tried as the groups, alone and in pairs. Those with a usual name come first."""


class OptionsNeeded(DataError):
    """Its message suggests `options`, which the command can then spell as its own."""

    def __init__(self, message: str, options: dict[str, object] | None = None) -> None:
        super().__init__(message)
        self.options = options or {}


@dataclass(frozen=True)
class _Question:
    """Columns that could be one question's nominations at several waves."""

    template: str
    waves: list[str]
    columns: list[int]


def refuse_wide(table: Table, asked: dict[str, list[int]], options: Options) -> None:
    """Say how to read a table that looks like a wide export. `asked` would be read as one wave's columns."""
    header, candidates = table.header, _wide_questions(table.header)
    # Columns that the user lists one by one are taken at their word.
    listed = {stem.casefold() for stem in options.nominations}
    read = [{k for k in columns if header[k].casefold() not in listed} for columns in asked.values()]
    hidden = [
        question
        for question in candidates
        if question.template.endswith(WAVE) and any(columns.issuperset(question.columns) for columns in read)
    ]
    if asked and not hidden:
        return
    chosen = [each for each in candidates if each in hidden or _likely_id(table, each.columns, options)]
    if not chosen:
        return
    waves = sorted({wave for question in chosen for wave in question.waves}, key=int)
    columns = [k for question in chosen for k in question.columns]
    templates = [question.template for question in chosen]
    advice: dict[str, object] = {"nominations": _one_or_all(templates), "wave_order": _as_typed(waves)}
    if changing := _likely_changing(header, waves, columns):
        advice["changing"] = _one_or_all(changing)
    if ids := _likely_id(table, columns, options):
        advice |= _about_actors(table, *ids, columns, options)
    first, last = header[chosen[0].columns[0]], header[chosen[0].columns[-1]]
    raise OptionsNeeded(
        f"{table.place.name} seems to hold the nominations of {len(waves)} waves side by side, in {first} to "
        f"{last}. {_advice(advice)}"
        + (" If they are all of one wave, list each of those columns as the nominations." if hidden else ""),
        advice,
    )


def id_column(table: Table, asked: dict[str, list[int]], options: Options) -> int:
    name, columns = table.place.name, sorted(k for own in asked.values() for k in own)
    table.require_named(["id"], options)
    own = table.role("id", options)
    if own is None and asked and (found := _likely_id(table, columns, options)):
        advice = _about_actors(table, *found, columns, options)
        raise OptionsNeeded(f"{name} has no column `id`. {_advice(advice)}", advice)
    if not asked or own is None:
        raise DataError(
            f"{name}: name the columns of nominations and the respondent's column, as in "
            f'nominations="friend", columns={{"id": "pupil"}}. Its columns are {listing(table.header, 20)}.'
        )
    return own


def waves_of(table: Table, options: Options) -> list[str]:
    """The waves in the names of a wide export's columns, where those can be read in one way only."""
    found = [waves_named(table.header, template) for template in options.nominations]
    if None not in found:
        return sorted({wave for waves in found for wave in waves or ()}, key=int)
    template = options.nominations[found.index(None)]
    columns = columns_like(table.header, template, numbered=True)
    likely = next(
        (own.waves for own in _wide_questions(table.header) if own.columns[0] in columns), ["1", "2"]
    )
    raise DataError(
        f"{table.place.name}: in a name such as {table.header[columns[-1]]}, it is not clear which digits "
        f"are the wave. List the waves, as in wave_order={json.dumps(_as_typed(likely))}."
    )


def require_groups(table: Table, own: int, wave: int | None, options: Options) -> None:
    """Refuse ids that repeat, where a column of groups would tell their actors apart."""
    keys = [own, *local_ids.group_columns(table.header, options), *([] if wave is None else [wave])]
    if not _unique(table, keys) and (groups := _likely_groups(table, own, [] if wave is None else [wave])):
        row = int(pd.DataFrame(table.body.codes[:, keys]).duplicated().argmax())
        name = "/".join(table.header[k] for k in groups)
        raise DataError(
            f"{table.place.at(row)}: the id {table.body.row(row)[own]!r} occurs twice, but never within one "
            f'{name!r}. If ids start again in each, say groups="{name}". If not, give each actor an id of '
            "their own."
        )


def notes_on_changing(
    table: Table, waves: list[str], asked: dict[str, list[int]], options: Options
) -> list[str]:
    """About the columns that look like an attribute per wave, and were not read as one."""
    read = [k for columns in asked.values() for k in columns]
    for template in options.changing:
        read += chain(*columns_by_wave(table.header, template, waves, numbered=False).values())
    if not (unread := _likely_changing(table.header, waves, read)):
        return []
    return [
        "Some columns look like one attribute at several waves. To read them so, and to count an answer in "
        "them as taking part, give "
        f"changing={json.dumps(_one_or_all([*options.changing, *unread]), ensure_ascii=False)}."
    ]


def _advice(options: dict[str, object]) -> str:
    written = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()]
    text = f"Check these options against the codebook, and give them: {', '.join(written)}."
    if "outsiders" in options:
        text += " Names that are not on the roster are then dropped and counted."
    if "codes" in options:
        text += (
            ' A code may mean "missing" (no answer), "absent" (had left, or not yet joined) or 0 (nobody).'
        )
    return text


def _one_or_all(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _as_typed(waves: list[str]) -> list[int | str]:
    return [int(wave) if str(int(wave)) == wave else wave for wave in waves]


def _wide_questions(header: Sequence[str]) -> list[_Question]:
    """The columns whose names hold two numbers: apart as in `friend2_w1` or joined as in `friend12`."""
    families: dict[tuple[str, ...], dict[int, list[str]]] = {}
    for k, name in enumerate(header):
        pieces = re.split(r"([0-9]{1,9})", name)
        if len(pieces) > 1 and any(pieces[::2]):
            families.setdefault(tuple(pieces[::2]), {})[k] = pieces[1::2]
    found = []
    for words, members in families.items():
        numbers = list(zip(*members.values(), strict=True))
        varying = [at for at, own in enumerate(numbers) if len(set(own)) > 1]
        holders = [own[0] for own in numbers]
        if len(varying) == 1 and all(len(text) > 1 for text in numbers[varying[0]]):
            joined = numbers[varying[0]]
            waves, places = tuple(text[0] for text in joined), tuple(text[1:] for text in joined)
            holders[varying[0]] = WAVE + PLACE
        elif len(varying) == 2:
            first, second = varying
            if _WAVE_MARK.search(words[second]) and not _WAVE_MARK.search(words[first]):
                first, second = second, first
            waves, places = numbers[first], numbers[second]
            holders[first], holders[second] = WAVE, PLACE
        else:
            continue
        firsts = pd.Series([*map(int, places)]).groupby(list(waves)).min()
        counted_alike = set(firsts) == {1} or (set(firsts) == {0} and "0" not in firsts.index)
        if len(firsts) > 1 and counted_alike:
            template = "".join(word + holder for word, holder in zip(words, [*holders, ""], strict=True))
            found.append(
                _Question(template.removesuffix(PLACE), sorted(firsts.index, key=int), list(members))
            )
    return found


def _likely_changing(header: Sequence[str], waves: list[str], taken: Sequence[int]) -> list[str]:
    """The templates of the other columns that come once for each of several waves, and for nothing else."""
    columns: dict[str, dict[int, str]] = {}
    for k in sorted(set(range(len(header))).difference(taken)):
        name = header[k]
        for match in re.finditer("[0-9]+", name):
            columns.setdefault(name[: match.start()] + WAVE + name[match.end() :], {})[k] = match[0]
    fitting = [name for name, own in columns.items() if len(own) > 1 and set(own.values()) <= set(waves)]
    # In `mood2_t1`, the wave is the number after a `t`, or else the last.
    chosen, used = set(), set[int]()
    for name in sorted(
        fitting, key=lambda name: (not _WAVE_MARK.search(name.split(WAVE)[0]), -name.index(WAVE))
    ):
        if name != WAVE and used.isdisjoint(columns[name]):
            chosen.add(name)
            used.update(columns[name])
    return [name for name in fitting if name in chosen]


def _unique(table: Table, columns: list[int]) -> bool:
    return not pd.DataFrame(table.body.codes[:, columns]).duplicated().any()


def _likely_groups(table: Table, own: int, beside: Sequence[int] = ()) -> list[int] | None:
    """The fewest and coarsest columns within which these ids are unique."""
    codes, size = table.body.codes, len(table.body)
    if _unique(table, [own, *beside]):
        return []
    levels = {k: len(np.unique(codes[:, k])) for k in range(codes.shape[1]) if k != own and codes[:, k].all()}
    usual = {k for k in levels if _GROUP_WORDS.search(table.header[k])}
    ranked = sorted(
        (k for k in levels if 1 < levels[k] <= size / 2), key=lambda k: (k not in usual, levels[k])
    )
    ranked = ranked[:_MOST_GROUP_COLUMNS]
    pairs = [[one, other] for one in ranked for other in ranked if one < other and {one, other} <= usual]
    # A single repeated id is a slip, which any column might happen to tell apart.
    many = 2 * len(np.unique(codes[:, own])) <= size + 1
    tried = [*([k] for k in ranked if k in usual), *pairs, *([k] for k in ranked if many and k not in usual)]
    return next((groups for groups in tried if _unique(table, [own, *beside, *groups])), None)


def _likely_id(table: Table, columns: list[int], options: Options) -> tuple[int, list[int]] | None:
    """The column whose values are most like the nominations in `columns`, and the groups that it needs."""
    body = table.body
    cells = body.texts[np.unique(body.codes[:, columns])]
    named = {piece.strip().removesuffix(".0") for text in cells for piece in re.split("[,;|]", text)} - {""}
    usual = columns_for(table.header, "id", options)
    scores = {}
    for k in usual if "id" in options.columns else range(body.width):
        if k not in columns and not _mostly_blank(table, k):
            ids = set(body.column(k).texts)
            scores[k] = len(ids & named) / len(ids | named)
    # Answers on a scale from 1 to 5 are no nominations of five among a hundred ids.
    for k in sorted(scores, key=lambda k: (-scores[k], k not in usual)):
        if scores[k] > 1 / 4 and (groups := _likely_groups(table, k)) is not None:
            return k, groups
    return None


def _mostly_blank(table: Table, k: int) -> bool:
    return bool(np.count_nonzero(table.body.codes[:, k]) < 0.9 * len(table.body))


def _about_actors(
    table: Table, own: int, groups: list[int], columns: list[int], options: Options
) -> dict[str, object]:
    """The options that say who the actors are, and what to do with other names."""
    advice: dict[str, object] = {}
    if columns_for(table.header, "id", options) != [own]:
        advice["columns"] = {"id": table.header[own]}
    if groups:
        options = replace(options, groups="/".join(table.header[k] for k in groups))
        advice["groups"] = options.groups
    ids = table.body.column(own)
    spelling = Spelling(ids.texts, table.body, options)
    given = nominations_in(table.body, columns, spelling)
    by_wave = [nominations_in(table.body, each, spelling) for each in _waves_apart(table, columns)]
    codes = likely_codes(by_wave, spelling)
    real = ~given.names.holds(*codes)
    names = given.names[real]
    if groups and (labels := local_ids.groups_in(table, options)) is not None:
        ids, names = local_ids.within(labels, ids), local_ids.within(labels[given.rows[real]], names)
    if not set(names.texts) <= set(ids.texts):
        advice["outsiders"] = "drop"
    if codes:
        advice["codes"] = dict.fromkeys(codes, "missing")
    return advice


def _waves_apart(table: Table, columns: list[int]) -> list[list[int]]:
    """These columns of nominations, by question and wave as far as their names tell."""
    found = [
        own
        for question in _wide_questions(table.header)
        if question.columns[0] in columns
        for own in columns_by_wave(table.header, question.template, question.waves, numbered=True).values()
    ]
    return found or [columns]
