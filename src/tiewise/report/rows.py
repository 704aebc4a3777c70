"""The option `rows`: which coefficients a table or a figure shows, in what order, and under what headings."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence

import pandas as pd

from tiewise.errors import TiewiseError, listing, suggestion

Rows = Sequence[str] | Mapping[str, str | None] | None
"""Names or patterns, in the order wanted. In a mapping each has a heading, "" for its own, or None to go."""

_REST = "*"


def _fitting(pattern: str, names: Sequence[str]) -> list[str]:
    """Only `*` is special, since a name can hold brackets and question marks."""
    if pattern in names:
        return [pattern]
    expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
    return [name for name in names if expression.fullmatch(name)]


def _entry(text: str, names: Sequence[str]) -> tuple[str, str | None]:
    """In a list, `name=Heading` stands for a pair of the mapping, as on the command line."""
    if "=" not in text or _fitting(text, names):
        return text, ""
    pattern, _, heading = (part.strip() for part in text.partition("="))
    return pattern, None if heading == "None" else heading


def _entries(rows: object, names: Sequence[str]) -> dict[str, str | None]:
    if isinstance(rows, str | pd.Index):
        rows = [rows] if isinstance(rows, str) else list(rows)
    if isinstance(rows, Sequence) and all(isinstance(text, str) for text in rows):
        rows = dict(_entry(text, names) for text in rows)
    if not (
        isinstance(rows, Mapping)
        and rows
        and all(isinstance(key, str) and isinstance(heading, str | None) for key, heading in rows.items())
    ):
        raise TiewiseError(
            f"rows= takes names, such as {list(names[-1:])}, or headings by name, such as "
            f"{ {names[-1]: 'My heading'} }, not {rows!r}."
        )
    if all(heading is None for heading in rows.values()):
        return {_REST: "", **rows}
    return dict(rows)


def chosen_rows(rows: Rows, *fits: Sequence[str]) -> dict[str, str]:
    """By name and in order, the heading of each row to show; "" where it keeps its own.

    `fits` has the names of each fit's coefficients. Where several entries fit a name, the narrowest decides:
    the name itself, or else the pattern with the most letters. So `*` stands for the rest.
    """
    names = list(dict.fromkeys(name for fit in fits for name in fit))
    if rows is None:
        return dict.fromkeys(names, "")
    entries = _entries(rows, names)
    decided_by: dict[str, str] = {}
    for pattern in sorted(entries, key=lambda text: (text in names, len(text.replace("*", "")))):
        if not (found := _fitting(pattern, names)):
            raise TiewiseError(
                f"No coefficient matches {pattern!r} in rows=.{suggestion(pattern, names)} "
                f"The names are {listing(names, 30)}."
            )
        decided_by |= dict.fromkeys(found, pattern)
    chosen = {
        name: heading
        for pattern, heading in entries.items()
        for name in names
        if heading is not None and decided_by.get(name) == pattern
    }
    if not chosen:
        raise TiewiseError(f"rows= leaves nothing to show. Keep some of {listing(names)}.")
    for fit in fits:
        for heading, uses in Counter(filter(None, map(chosen.get, fit))).items():
            if uses > 1:
                alike = listing(name for name in fit if chosen.get(name) == heading)
                raise TiewiseError(f"rows= heads {alike} alike, as {heading!r}. Give each its own heading.")
    return chosen


def arranged(table: pd.DataFrame, chosen: Mapping[str, str]) -> pd.DataFrame:
    """Those rows of a table of coefficients, with their headings as the `label`."""
    table = table.loc[[name for name in chosen if name in table.index]]
    return table.assign(label=[chosen[name] or label for name, label in table["label"].items()])


def row_headings(table: pd.DataFrame) -> list[str]:
    """Each row in words, and its name too where the words are those of another."""
    uses = Counter(table["label"])
    return [label if uses[label] == 1 else f"{label} ({name})" for name, label in table["label"].items()]


def left_out(names: Sequence[str], shown: Container[str]) -> list[str]:
    """A note, if any is needed, since the other estimates depend on the rows that a reader cannot see."""
    hidden = [name for name in names if name not in shown]
    return [f"Also in the model, but not shown: {listing(hidden)}."] if hidden else []
