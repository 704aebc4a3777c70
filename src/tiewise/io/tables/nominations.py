"""The cells in which respondents name others: whom they name, and which hold only a code."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Array, Bools, Ints
from tiewise.errors import DataError, listing
from tiewise.io.grid import Column, Grid
from tiewise.io.numbers import NOT_AVAILABLE, is_number
from tiewise.io.options import Options
from tiewise.network.names import as_text, reading_order

_SEPARATORS = ",;|\n"
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_USUAL_CODE = re.compile(
    r"-\d+|9+[6-9]|7{2,}|8{2,}|[.]?[a-z]|[\W_]+|n/a|#n/a|#null!|null|missing|refused", re.I
)
"""What surveys commonly write for no answer. Off the roster, it is asked about and never dropped unseen."""


@dataclass(frozen=True, eq=False)
class Nominations:
    """The answers to one question at one wave."""

    rows: Ints
    """For each name given, the row of the respondent."""
    names: Column
    nobody: Bools
    """The rows with a 0, or with a code for nobody."""
    absent: Bools
    """The rows with a code for absence."""
    unanswered: dict[str, Bools]
    """By code for no answer, of the user's or declared in the file, the rows that have it."""
    with_blank: Bools
    """The rows with an empty cell."""

    @property
    def named(self) -> Bools:
        """The rows that name somebody."""
        return np.bincount(self.rows, minlength=len(self.absent)) > 0


class Spelling:
    """How the cells of one survey write ids and codes."""

    def __init__(self, ids: Collection[str], grid: Grid, options: Options) -> None:
        self.ids = set(ids)
        self.numeric = all(map(is_number, self.ids))
        self.codes = {as_text(code).casefold(): as_text(meaning) for code, meaning in options.codes.items()}
        for code, meaning in self.codes.items():
            if meaning not in ("missing", "absent", "0"):
                raise DataError(
                    f"codes gives {code!r} the meaning {meaning!r}. Among nominations, a code means "
                    '"missing" (no answer), "absent" (had left, or not yet joined) or 0 (nobody).'
                )
        self.declared = grid.declared_missing
        self._whole = {match[1]: actor for actor in self.ids if (match := _WHOLE.fullmatch(actor))}
        written = set("".join(self.ids))
        marks = "".join(mark for mark in _SEPARATORS if mark not in written) + (" " if self.numeric else "")
        self._separator = re.compile(f"[{marks}]+" if marks else "(?!)")

    def entries(self, text: str) -> list[str]:
        """The ids and codes in a cell. `3.0` is the id 3, as pandas writes a column with blanks."""
        several = text.casefold() not in self.codes and not _WHOLE.fullmatch(text)
        pieces = [piece.strip() for piece in self._separator.split(text)] if several else [text]
        if self.numeric and " " in text and not any(map(is_number, pieces)):
            pieces = [text]
        return [self._as_id(piece) for piece in pieces if piece]

    def _as_id(self, text: str) -> str:
        if text in self.ids:
            return text
        whole = match[1] if (match := _WHOLE.fullmatch(text)) else text
        return self._whole.get(whole, whole)

    def meaning(self, entry: str) -> str:
        if (given := self.codes.get(entry.casefold())) is not None:
            return given if given in ("missing", "absent") else "nobody"
        if entry in self.declared:
            return "missing"
        if entry in self.ids or entry not in ("0", *NOT_AVAILABLE):
            return "name"
        return "nobody" if entry == "0" else "blank"


def nominations_in(body: Grid, columns: Sequence[int], spelling: Spelling) -> Nominations:
    """Each distinct cell is taken apart once."""
    rows, slots = np.nonzero(body.codes[:, columns])
    cells = Column(body.codes[rows, np.array(columns, int)[slots]], body.texts)[:]
    pieces = [spelling.entries(text) for text in cells.texts]
    sizes = np.array([len(own) for own in pieces], int)
    counts = sizes[cells.codes]
    within_cell = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    positions = np.repeat((np.cumsum(sizes) - sizes)[cells.codes], counts) + within_cell
    entries = Column.cleaned(positions, [piece for own in pieces for piece in own])
    rows = np.repeat(rows, counts)
    meanings: Array = np.array([spelling.meaning(text) for text in entries.texts], dtype=object)

    def rows_with(chosen: Bools) -> Bools:
        return np.bincount(rows[chosen[entries.codes]], minlength=len(body)) > 0

    is_name = (meanings == "name")[entries.codes]
    return Nominations(
        rows[is_name],
        entries[is_name],
        rows_with(meanings == "nobody"),
        rows_with(meanings == "absent"),
        {code: rows_with(entries.texts == code) for code in entries.texts[meanings == "missing"]},
        np.count_nonzero(body.codes[:, columns], axis=1) < len(columns),
    )


def likely_codes(answers: Sequence[Nominations], spelling: Spelling) -> list[str]:
    """The names that are no id and behave like a code for no answer.

    Such a name is negative, or most respondents who give it give it repeatedly. Or it is a usual code, no
    smaller than the other numbers, and for most of those respondents it is all that they give.
    """
    rows, alone, repeated = (Counter[str]() for _ in range(3))
    for own in answers:
        off = np.array([text not in spelling.ids for text in own.names.texts], bool)[own.names.codes]
        keys = own.names.codes[off].astype(np.int64) << 32 | own.rows[off]
        pairs, times = np.unique(keys, return_counts=True)
        texts = own.names.texts[pairs >> 32]
        rows.update(texts)
        alone.update(texts[times == np.bincount(own.rows)[pairs & 0xFFFFFFFF]])
        repeated.update(texts[times > 2])
    usual = set(filter(_USUAL_CODE.fullmatch, rows))
    largest = max(map(float, filter(str.isdecimal, spelling.ids.union(rows) - usual)), default=0)
    usual = {text for text in usual if not text.isdecimal() or float(text) > largest}
    return reading_order(
        text
        for text, count in rows.items()
        if re.fullmatch(r"-\d+", text)
        or 2 * max(repeated[text], alone[text] if text in usual else 0) >= count
    )


def fillers(answers: Sequence[Nominations]) -> set[str]:
    """The codes for no answer that stand after respondents' last nominations more often than blanks do."""
    counts, blanks = Counter[str](), 0
    for own in answers:
        named = own.named
        counts.update({code: int((rows & named).sum()) for code, rows in own.unanswered.items()})
        blanks += int((own.with_blank & named).sum())
    return {code for code, count in counts.items() if count > blanks}


def codes_error(where: str, codes: Sequence[str], kind: str) -> DataError:
    """Whether a code means no answer or no friend changes the estimates, and only the codebook says which."""
    example = ", ".join(f'{code if is_number(code) else repr(code)}: "missing"' for code in codes[:6])
    return DataError(
        f"{where}: the nominations hold {listing(map(repr, codes))}, {kind}. If it is a code, say what each "
        f'means, as in codes={{{example.replace(chr(39), chr(34))}}}: "missing" for no answer, 0 for nobody '
        '(or nobody on the roster), "absent" for one who had left or not yet joined.'
    )
