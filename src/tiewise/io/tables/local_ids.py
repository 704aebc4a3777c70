"""Ids that are unique only within a group. Such an actor is named `group/id`, as in `7a/12`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.errors import DataError
from tiewise.io.grid import Column
from tiewise.io.headers import Table, columns_named
from tiewise.io.options import Options
from tiewise.network.names import within_group


class IdsRepeatAcrossGroups(Exception):
    """Every table must be read again with `local_ids`, so that all of them name the actors alike."""


def group_columns(header: Sequence[str], options: Options) -> list[int]:
    """The column that groups= names, or those of `school/class`. Empty if the table lacks one."""
    if not options.groups:
        return []
    name = "group" if options.groups is True else str(options.groups)
    parts = [name] if columns_named(header, name) else name.split("/")
    found = [columns_named(header, part.strip()) for part in parts]
    return [each[0] for each in found] if all(found) else []


def groups_in(table: Table, options: Options) -> Column | None:
    """Each row's group."""
    groups = None
    for k in group_columns(table.header, options):
        cells = table.filled_at(k, f"group ({table.header[k]})")
        cells = Column.cleaned(cells.codes, [text.removesuffix(".0") for text in cells.texts])
        groups = cells if groups is None else within(groups, cells)
    return groups


def within(groups: Column, ids: Column) -> Column:
    """Each id with its row's group before it. A blank stays one, and `3.0` is `3`."""
    codes, pairs = pd.factorize(groups.codes.astype(np.int64) << 32 | ids.codes)
    names = zip(groups.texts[pairs >> 32], ids.texts[pairs & 0xFFFFFFFF], strict=True)
    return Column.cleaned(
        codes, [within_group(group, actor.removesuffix(".0")) if actor else "" for group, actor in names]
    )


def wave_column(table: Table, own: int, options: Options) -> int | None:
    """Where no actor has two rows, a column such as `year` or `date` describes the actor, and is no wave."""
    rows = pd.DataFrame(table.body.codes[:, [own, *group_columns(table.header, options)]])
    if rows.duplicated().any():
        return table.role("wave", options)
    # A pupil who changed class between waves has two rows, and is not two pupils.
    return next(iter(columns_named(table.header, "wave")), None) if rows.duplicated([0]).any() else None


def check_repeats(table: Table, own: int, wave: int | None, options: Options) -> None:
    """Raise IdsRepeatAcrossGroups if, at one wave, two groups have the same id in the column `own`."""
    groups = group_columns(table.header, options)
    if groups and not options.local_ids:
        keys = [own] if wave is None else [own, wave]
        rows = pd.DataFrame(table.body.codes[:, keys + groups]).drop_duplicates()
        if rows.duplicated(list(range(len(keys)))).any():
            raise IdsRepeatAcrossGroups


def with_full_ids(table: Table, columns: Sequence[int | None], options: Options) -> Table:
    """The table with the ids in these columns named by group, if ids are local."""
    if not options.local_ids:
        return table
    groups, body = groups_in(table, options), table.body
    codes, texts = body.codes.copy(), body.texts
    for k in (k for k in columns if k is not None):
        ids = body.column(k)
        if groups is not None:
            ids = within(groups, ids)
            codes[:, k] = np.where(ids.holds(""), 0, ids.codes + len(texts))
            texts = np.concatenate([texts, ids.texts])
        elif not all("/" in text for text in ids.texts if text):
            raise DataError(
                f"{table.place.name}: ids repeat across groups, so this table must say whose it means. Add "
                f"the column {options.groups!r}, or write each id after its group, as in "
                f"{within_group('7a', '12')!r}."
            )
    merged, distinct = pd.factorize(texts)
    return replace(table, body=replace(body, codes=merged.astype(np.int32)[codes], texts=distinct))


def without_groups(table: Table, ids: Sequence[int | None], options: Options) -> Table:
    """A table of ties or absences, whose column of groups serves only to say whose ids it has."""
    dropped = set(group_columns(table.header, options)) - set(ids)
    table = with_full_ids(table, ids, options)
    return table.with_columns([k for k in range(len(table.header)) if k not in dropped]) if dropped else table
