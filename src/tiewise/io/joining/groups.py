"""Whole networks, such as school classes, as the groups of one."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from tiewise.arrays import Array, Ints
from tiewise.errors import DataError, listing
from tiewise.io.joining.roster import other_spellings
from tiewise.network import Attribute, Network, TieTable
from tiewise.network.limits import require_within
from tiewise.network.names import as_text, within_group
from tiewise.network.parts import EVERY


def as_groups(networks: Mapping[str, Network], column: str = "group") -> Network:
    """One network whose groups are these, named in the attribute `column`.

    Where an id occurs in several, every actor is named `group/id`. A group is absent at a wave that it lacks.
    """
    if not networks:
        raise DataError("No group is given. Give at least one.")
    members = list(networks.values())
    _require_alike(networks)
    waves = max((member.wave_names for member in members), key=len)
    at = {name: _wave_positions(name, member, waves) for name, member in networks.items()}
    sizes = [len(member.ids) for member in members]
    require_within("actors", sum(sizes), "The list of groups")
    require_within("actors times waves", sum(sizes) * len(waves), "The list of groups")
    starts = dict(zip(networks, np.cumsum([0, *sizes]).tolist(), strict=False))
    relations = members[0].relation_names

    def joined(tables: list[TieTable]) -> TieTable:
        moved = []
        for (name, member), table in zip(networks.items(), tables, strict=True):
            wave = np.append(at[name], EVERY)[table.wave]
            relation = np.array([*map(relations.index, member.relation_names), EVERY])[table.relation]
            start = starts[name]
            moved.append(TieTable(table.source + start, table.target + start, wave, relation, table.value))
        table = TieTable.joined(moved)
        return table[np.argsort(table.keys(), kind="stable")]

    absent = np.ones((len(waves), sum(sizes)), bool)
    for name, member in networks.items():
        absent[at[name], starts[name] : starts[name] + len(member.ids)] = member.absent
    labels = [label for name, member in networks.items() for label in _group_labels(name, member)]
    group_names = {label: k for k, label in enumerate(dict.fromkeys(labels))}
    titles = dict.fromkeys(title for member in members for title in member.attributes)
    attributes = {title: _attribute(title, networks, at, len(waves)) for title in titles}
    while column in attributes:
        column = f"source_{column}"
    attributes[column] = Attribute(np.array([labels], dtype=object), order=tuple(group_names))
    ids, notes = _ids(networks)
    doubts = [member.direction_doubt for member in members if len(member.tie_table)]
    mode_doubts = [member.mode_doubt for member in members if len(member.tie_table)]
    modes = [member.mode for member in members if member.mode is not None]
    return Network(
        ids=ids,
        wave_names=waves,
        relation_names=relations,
        directed=members[0].directed,
        tie_table=joined([member.tie_table for member in members]),
        missing=joined([member.missing for member in members]),
        impossible=joined([member.impossible for member in members]),
        fixed=joined([member.fixed for member in members]),
        absent=absent,
        group=np.array([group_names[label] for label in labels], np.int64),
        group_names=tuple(group_names),
        group_column=column,
        attributes=attributes,
        covariates={
            title: joined([member.covariates[title] for member in members]) for title in members[0].covariates
        },
        direction_doubt=doubts[0] if doubts and all(doubts) else "",
        mode=np.concatenate(modes) if modes else None,
        mode_doubt=mode_doubts[0] if mode_doubts and all(mode_doubts) else "",
        blank_doubt=max(member.blank_doubt for member in members),
        values_chosen=all(member.values_chosen for member in members),
        notes=(*notes, *_notes(networks)),
        citation=" ".join(dict.fromkeys(member.citation for member in members if member.citation)),
    )


def _require_alike(networks: Mapping[str, Network]) -> None:
    (first_name, first), *others = networks.items()
    for name, member in others:
        if member.two_mode != first.two_mode:
            raise DataError(
                f"Of the groups {first_name} and {name}, one has two modes and one has not. "
                "Read both with the same two_mode=."
            )
        if member.directed != first.directed:
            raise DataError(
                f"Of the groups {first_name} and {name}, one is directed and one is not. "
                "Read both with the same directed=, or use undirected()."
            )
        compared = {
            "relations": (first.relation_names, member.relation_names),
            "dyadic covariates": (first.covariates, member.covariates),
        }
        for kind, (one, other) in compared.items():
            if set(one) != set(other):
                raise DataError(
                    f"The groups need the same {kind}, but {first_name} has {listing(one) or 'none'}, "
                    f"and {name} has {listing(other) or 'none'}."
                )


def _wave_positions(name: str, member: Network, waves: tuple[int | str, ...]) -> Ints:
    shared = [wave for wave in waves if wave in member.wave_names]
    if shared != list(member.wave_names):
        raise DataError(
            f"The group {name} has the waves {listing(member.wave_names)}, and another has {listing(waves)}. "
            "Give the waves the same names and order in all groups."
        )
    return np.array([waves.index(wave) for wave in shared])


def _group_labels(name: str, member: Network) -> list[str]:
    """Each actor's group. A network's own groups stay apart."""
    if len(member.group_names) < 2:
        return [name] * len(member.ids)
    return [within_group(name, member.group_names[k]) for k in member.group]


def _ids(networks: Mapping[str, Network]) -> tuple[tuple[str, ...], list[str]]:
    ids = tuple(actor for member in networks.values() for actor in member.ids)
    if len(set(ids)) == len(ids):
        return ids, []
    ids = tuple(within_group(name, actor) for name, member in networks.items() for actor in member.ids)
    if len(set(ids)) < len(ids):
        raise DataError(f"Two actors would be named {Counter(ids).most_common(1)[0][0]!r}. Rename a group.")
    return ids, [note_on_names(ids[0])]


def note_on_names(example: str) -> str:
    return f"Ids repeat across groups, so each actor is named by group and id, as in {example!r}."


def _notes(networks: Mapping[str, Network]) -> list[str]:
    """Each note once, with the groups that it is about."""
    about: dict[str, list[str]] = {}
    for name, member in networks.items():
        for note in member.notes:
            about.setdefault(note, []).append(name)
    return [f"Group{'s' if len(names) > 1 else ''} {listing(names)}: {note}" for note, names in about.items()]


def _attribute(title: str, networks: Mapping[str, Network], at: Mapping[str, Ints], waves: int) -> Attribute:
    """Blank in the groups that lack it."""
    parts = {
        name: member.attributes[title] for name, member in networks.items() if title in member.attributes
    }
    texts = [name for name, part in parts.items() if not part.numeric]
    numbers = [name for name, part in parts.items() if part.numeric and not np.isnan(part.values).all()]
    rows = waves if any(part.changes for part in parts.values()) else 1
    blocks: list[Array] = []
    for name, member in networks.items():
        block = np.full((rows, len(member.ids)), None if texts else np.nan)
        if part := parts.get(name):
            values = part.values
            if texts and part.numeric:
                values = np.array([[as_text(cell) or None for cell in row] for row in values], dtype=object)
            block[at[name] if part.changes else slice(None)] = values
        blocks.append(block)
    values = np.hstack(blocks)
    problems = [part.problem for part in parts.values() if part.problem]
    if texts and numbers:
        problems.append(
            f"{title!r} holds numbers in the group {numbers[0]} and text in {texts[0]}. Code it one way; "
            f'if the numbers are categories, read with factors=["{title}"].'
        )
    if texts and (spellings := other_spellings(filter(None, dict.fromkeys(values.flat)))):
        problems.append(
            f"One level of {title!r} is spelled {listing(map(repr, spellings[0]))}. Spell it one way."
        )
    order = tuple(dict.fromkeys(level for part in parts.values() for level in part.order))
    return Attribute(values, problems[0] if problems else None, order)
