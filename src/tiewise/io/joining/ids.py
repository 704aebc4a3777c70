"""What names the actors, decided once for all the files of a network."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tiewise.errors import DataError
from tiewise.io.grid import Column, Place
from tiewise.io.headers import Table
from tiewise.io.joining.attributes import ActorTable
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.matrices import couples_of

_COUNT = re.compile(r"n?[0-9]{1,9}")
_EXCEL_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!", "#CALC!"}


def with_ids(raws: Sequence[RawTies]) -> list[RawTies]:
    """The nodes of a graph have keys, and may have labels. All graphs use the one, or all the other.

    Keys that only count the nodes give way to labels. Where that holds for some graphs alone, the keys serve
    unless the labels show that they name other actors from graph to graph.
    """
    graphs = [raw for raw in raws if raw.shape == "graph"]
    labels = {raw: _labels(raw) for raw in raws if raw.label}
    counting = [raw for raw in labels if _only_count(raw.actors or [])]
    unfit = [raw for raw, own in labels.items() if "" in own or len(set(own)) < len(own)]
    if counting and ((len(counting) == len(labels) and not unfit) or _keys_differ(labels)):
        if unfit:
            raise DataError(
                f"{unfit[0].place.name}: some of the nodes' {unfit[0].label}s are blank or repeated, and "
                "their numbers stand for other actors in another graph. Give each actor a name of their own."
            )
        return [_by_label(raw, labels[raw]) if raw in labels else raw for raw in raws]
    # Numbers with gaps are ids, and so are the same numbers in a graph that happens to have no gap.
    gapped = any(not _only_count(ids) and all(map(str.isdecimal, ids)) for ids in _actors(graphs))
    settled = {raw: replace(raw, positional=False) for raw in graphs if gapped}
    for raw in (raw for raw in unfit if raw in counting):
        fault = f"some of the nodes' {raw.label}s are blank or repeated"
        note = f"{raw.place.name}: {fault}, so their numbers are the ids."
        settled[raw] = replace(settled.get(raw, raw), notes=(*raw.notes, note))
    return [settled.get(raw, raw) for raw in raws]


def _actors(raws: Iterable[RawTies]) -> list[list[str]]:
    return [raw.actors for raw in raws if raw.actors]


def _labels(raw: RawTies) -> list[str]:
    assert raw.nodes is not None
    return list(raw.nodes.body.column(raw.nodes.header.index(raw.label)).cells)


def _only_count(keys: list[str]) -> bool:
    numbers = {int(key.lstrip("n")) for key in keys if _COUNT.fullmatch(key)}
    return numbers in (set(range(len(keys))), set(range(1, len(keys) + 1)))


def _keys_differ(labels: dict[RawTies, list[str]]) -> bool:
    """Whether a key has another label in another graph, or a label another key."""
    pairs = {
        pair for raw, own in labels.items() for pair in zip(raw.actors or (), own, strict=True) if pair[1]
    }
    repeated = {text for own in labels.values() for text, times in Counter(own).items() if times > 1}
    single = [text for _, text in pairs if text not in repeated]
    return len({key for key, _ in pairs}) < len(pairs) or len(set(single)) < len(single)


def _by_label(raw: RawTies, ids: list[str]) -> RawTies:
    assert raw.nodes is not None
    header, body = raw.nodes.header, raw.nodes.body
    kept = [k for k, name in enumerate(header) if not k or name != raw.label]
    nodes = Table([header[k] for k in kept], replace(body, codes=body.codes[:, kept]))
    source, target = couples_of(ids, raw.source.codes, raw.target.codes)
    return replace(raw, source=source, target=target, actors=ids, positional=False, label="", nodes=nodes)


def refuse_formula_errors(raws: Sequence[RawTies], roster: ActorTable | None) -> None:
    """A lookup that failed in Excel leaves a text that would pass for an actor, a wave or a relation."""
    columns = [(raw.place, own) for raw in raws for own in (raw.source, raw.target, raw.wave, raw.relation)]
    columns += [(raw.mentioned[1], raw.mentioned[0]) for raw in raws if raw.mentioned]
    columns += [(Place(raw.place.name), Column.of(raw.actors)) for raw in raws if raw.actors]
    if roster is not None:
        columns.append((roster.table.place, roster.ids))
    for place, column in columns:
        if column is not None and (errors := _EXCEL_ERRORS.intersection(column.texts)):
            raise DataError(
                f"{place.at(column.first(min(errors))) if len(column) else place.name}: {min(errors)} is "
                "Excel's mark for a formula that failed. Put in what was meant, or delete the row."
            )
