"""The actors, waves and relations that all tables are joined on."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing
from tiewise.io.grid import Column, Place
from tiewise.io.headers import refuse_summary
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.waves import chronological
from tiewise.network.limits import require_within
from tiewise.network.names import as_text, find, id_suggestion, reading_order, wave_labels
from tiewise.network.parts import EVERY

_ODD_TARGET = re.compile(r"[,;|]|^(?:<?NA>?|n/a|nan|null|none|nobody|-+|\.)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Roster:
    ids: list[str]
    waves: tuple[int | str, ...]
    relations: tuple[str, ...]
    unlabelled: bool
    """Whether the ties came from bare matrices, so that other bare matrices are in the same order."""

    @cached_property
    def index(self) -> dict[str, int]:
        return {actor: k for k, actor in enumerate(self.ids)}

    def actors(self, column: Column, place: Place, coded: bool = False, droppable: bool = False) -> Ints:
        """The positions of these ids. `coded` says that a cell may hold a survey's code instead."""
        found = np.array([self.index.get(text, -1) for text in column.texts], np.int64)
        if (found < 0).any():
            strangers = column.texts[found < 0]
            row = int((found[column.codes] < 0).argmax()) if len(column) else 0
            actor = column.texts[column.codes[row]] if len(column) else strangers[0]
            message = f"{place.at(row)}: {actor!r} is not on the roster.{self._nearest(actor)}"
            if len(strangers) > 1:
                message += f" Also unknown: {listing(map(repr, strangers[strangers != actor]))}."
            message += " Correct the id, or list this actor in nodes=."
            if coded:
                actor = actor.rpartition("/")[2] or actor
                message += f' If it is a code, say codes={{"{actor}": "missing"}} for no answer,'
                message += f' or codes={{"{actor}": 0}} for nobody.'
            if droppable:
                message += ' To drop and count all who are not on the roster, say outsiders="drop".'
            raise DataError(message)
        return np.asarray(found[column.codes])

    def _nearest(self, actor: str) -> str:
        plain = actor.removesuffix(".0").lstrip("0")
        alike = [known for known in self.ids if known.removesuffix(".0").lstrip("0") == plain]
        if alike:
            return f" Did you mean {alike[0]!r}?"
        hint = id_suggestion(actor, self.ids)
        return hint or f" The roster has {listing(map(repr, self.ids), 5)}."

    def ends_of(self, raw: RawTies) -> tuple[Ints, Ints]:
        """The source and target of each row."""
        if not raw.positional:
            coded = raw.shape == "survey"
            return self.actors(raw.source, raw.place), self.actors(
                raw.target, raw.place, coded, raw.shape in ("list", "survey")
            )
        order = self.declared(raw)
        return order[raw.source.codes], order[raw.target.codes]

    def declared(self, raw: RawTies) -> Ints:
        """The positions of the actors that a matrix or graph declares."""
        actors, place = raw.actors or [], Place(raw.place.name)
        if raw.positional and self._order is not None and len(actors) == len(self.ids):
            return self._order
        # A smaller matrix may lack anybody, so its numbers say nothing.
        if raw.positional:
            raise DataError(
                f"{place.name} has no labels, so its {len(actors):,} rows cannot be matched with the "
                f"{len(self.ids):,} actors ({listing(self.ids, 3)}). "
                "Label its rows and columns with their ids."
            )
        return self.actors(Column(np.arange(len(actors)), np.array(actors, object)), place)

    @cached_property
    def _order(self) -> Ints | None:
        """The actors in the order of a matrix without labels, if that is clear."""
        for first in (1, 0):
            found = [self.index.get(str(k + first)) for k in range(len(self.ids))]
            if None not in found:
                return np.array(found)
        shuffled = all(map(str.isdecimal, self.ids)) and self.ids != reading_order(self.ids)
        return np.arange(len(self.ids)) if self.unlabelled and not shuffled else None

    def at_waves(self, column: Column | None, place: Place, size: int) -> Ints:
        return _positions(column, self.waves, "wave", place, size)

    def at_relations(self, column: Column | None, place: Place, size: int) -> Ints:
        return _positions(column, self.relations, "relation", place, size)


def _positions(column: Column | None, names: Sequence[int | str], kind: str, place: Place, size: int) -> Ints:
    if column is None:
        return np.full(size, EVERY)
    found = []
    for text in column.texts:
        if (position := find(text, names)) is None:
            where = place.at(column.first(text)) if len(column) else place.name
            advice = "Correct it, or list all the waves in wave_order=." if kind == "wave" else "Correct it."
            raise DataError(
                f"{where}: there is no {kind} {text!r}; the data have {listing(names, 20)}. {advice}"
            )
        found.append(position)
    return np.asarray(np.array(found, np.int64)[column.codes])


def ids_in(raws: Sequence[RawTies], two_mode: bool = False) -> list[str]:
    """The roster that the ties themselves imply."""
    if all(raw.actors is not None for raw in raws):
        ids = list(dict.fromkeys(actor for raw in raws for actor in raw.actors or []))
        if two_mode:  # those whom a survey's respondents name are no respondents
            named_only = {text for raw in raws if raw.shape == "survey" for text in raw.target.texts}
            ids += reading_order(named_only - set(ids))
            _require_one_spelling(ids, raws)
    else:
        named = [texts for raw in raws for texts in (raw.actors or [], raw.source.texts, raw.target.texts)]
        tied = set().union(*named)
        ids = reading_order(tied.union(*(_isolates(raw, tied) for raw in raws)))
        _require_one_spelling(ids, raws)
        for raw in raws:
            _refuse_false_targets(raw, tied)
    return ids


def _isolates(raw: RawTies, known: set[str]) -> list[str]:
    """Those in rows that name nobody, unless they look like a remark under the table."""
    if raw.mentioned is None:
        return []
    column, place = raw.mentioned
    spaces = max((actor.count(" ") for actor in known), default=0)
    strangers = [text for text in column.texts if text not in known]
    for text in strangers:
        refuse_summary(text, place.at(column.first(text)))
    strangers = [text for text in strangers if any(map(str.isalnum, text))]
    return [text for text in strangers if text.count(" ") <= spaces and ":" not in text]


def _refuse_false_targets(raw: RawTies, known: set[str]) -> None:
    """With no roster, a cell that names nobody, or several, would become an actor."""
    if raw.shape != "list":
        return
    for text in sorted(set(filter(_ODD_TARGET.search, raw.target.texts)) - set(raw.source.texts)):
        pieces = [piece.strip() for piece in re.split("[,;|]", text)]
        if len(pieces) > 1 and known.intersection(pieces):
            cause = "seems to name several actors. Give each tie a row"
        elif len(pieces) == 1 and _only_ties(raw, raw.target.holds(text)):
            cause = "seems to stand for nobody. Leave those cells blank"
        else:
            continue
        place = raw.place.at(raw.target.first(text))
        raise DataError(f"{place}: {text!r} {cause}; if it is one actor, give the roster with nodes=.")


def _only_ties(raw: RawTies, rows: Bools) -> bool:
    """Whether these are several rows, whose senders send no other tie at that wave."""
    senders = raw.source.codes.astype(np.int64) << 32 | (0 if raw.wave is None else raw.wave.codes)
    return rows.sum() > 1 and not np.isin(senders[rows], senders[~rows]).any()


def _require_one_spelling(ids: list[str], raws: Sequence[RawTies]) -> None:
    spellings = other_spellings(ids)
    for raw in raws:
        # A column that passed through floating point has 1.0 where the other has 1.
        sides = [all(text.endswith(".0") for text in side.texts) for side in (raw.source, raw.target)]
        if sides[0] != sides[1]:
            retyped = (raw.source if sides[0] else raw.target).texts
            spellings = spellings or [[text[:-2], text] for text in set(retyped) & {f"{a}.0" for a in ids}]
    if spellings:
        raise DataError(
            f"{raws[0].place.name}: the ids {listing(map(repr, spellings[0]))} may be one actor. "
            "Spell each id one way; if they are different actors, give the roster with nodes=."
        )


def other_spellings(texts: Iterable[str]) -> list[list[str]]:
    """The sets of texts that differ only in letter case, width, spacing or a full stop."""
    first: dict[str, str] = {}
    sets: dict[str, list[str]] = {}
    for text in texts:
        plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
        if (known := first.setdefault(plain, text)) != text:
            sets.setdefault(known, [known]).append(text)
    return list(sets.values())


def names_in(raws: Sequence[RawTies], kind: str) -> list[str]:
    """The waves or relations that the ties name, as first met."""
    columns = [getattr(raw, kind) for raw in raws]
    names = list(dict.fromkeys(text for column in columns if column is not None for text in column.texts))
    place = raws[0].place.name
    require_within(f"{kind}s", len(names), place)
    for raw, column in zip(raws, columns, strict=True):
        if names and column is None and len(raw):
            raise DataError(
                f"{raw.place.name} does not say which {kind} its ties belong to, as the others do."
            )
    if spellings := other_spellings(names):
        raise DataError(
            f"{place}: one {kind} is spelled {listing(map(repr, spellings[0]))}. Spell it one way."
        )
    return names


def waves_in(raws: Sequence[RawTies], options: Options, listed: bool) -> tuple[int | str, ...]:
    """The waves in order. `listed` says that the user gave them in a list or dict, whose order counts."""
    names = names_in(raws, "wave")
    if options.wave_order:
        given = [as_text(name) for name in options.wave_order]
        require_within("waves", len(given), "wave_order")
        if len(set(given)) < len(given) or (len(given) > 1 and not names and any(map(len, raws))):
            raise DataError(
                "wave_order names each wave once, and the ties must say which wave they belong to."
            )
        return wave_labels(given)
    order = chronological(names) if names else ["1"]
    if order is None and not listed:
        raise DataError(
            f"{raws[0].place.name}: the order of the waves {listing(map(repr, names), 12)} is not clear. "
            f"Give it, earliest first, as in wave_order={names[:12]!r}."
        )
    return wave_labels(order or names)
