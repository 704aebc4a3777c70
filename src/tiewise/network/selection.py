"""Parts of a network: some of its relations, waves, groups, actors or values."""

import re
from collections.abc import Callable
from dataclasses import replace
from numbers import Real

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, listing
from tiewise.network.conditions import truth_of
from tiewise.network.data import AnyNetwork, NetworkData
from tiewise.network.names import as_text, id_suggestion, natural_order, positions
from tiewise.network.parts import EVERY, TieTable

_DROPPED = -2
"""The new position of what is left out: neither a true position nor EVERY."""


def select(
    network: AnyNetwork,
    relation: object = None,
    waves: object = None,
    group: object = None,
    actors: object = None,
    low: float | None = None,
    high: float | None = None,
) -> AnyNetwork:
    if low is not None or high is not None:
        _check_bounds(low, high)
    if relation is not None:
        network = _relations(network, positions(relation, network.relation_names, "relation"))
    if group is not None:
        network = _groups(network, group)
    kept_waves = list(range(len(network.wave_names)))
    if waves is not None:
        kept_waves = sorted(positions(waves, network.wave_names, "wave"))
    # A condition may read a wave that is not kept, as in `smoked_1 == 0` with the waves 2 and 3.
    chosen = None if actors is None else _chosen_actors(network, actors, kept_waves)
    if waves is not None:
        network = _waves(network, kept_waves)
    if chosen is not None:
        network = _actors(network, *chosen)
    if low is None and high is None:
        return network
    values = network.tie_table.value
    kept = (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
    fixed = network.tie_table.among(network.fixed)
    if len(free := values[~fixed]) and not kept[~fixed].any():
        raise DataError(
            f"No tie is left: the values run from {free.min():g} to {free.max():g}. "
            "Change min_value or max_value."
        )
    return replace(network, tie_table=network.tie_table[kept | fixed], values_chosen=True)


def _check_bounds(*bounds: object) -> None:
    for bound in bounds:
        if bound is not None and (not isinstance(bound, Real) or bound != bound):
            raise DataError(f"min_value and max_value are numbers, not {bound!r}.")


def _renumbering(kept: list[int] | Ints, size: int) -> Ints:
    """The new position of each old one. Its last entry maps EVERY to itself."""
    new = np.full(size + 1, _DROPPED)
    new[kept], new[EVERY] = np.arange(len(kept)), EVERY
    return new


def _renumbered(network: AnyNetwork, new: Ints, *columns: str) -> AnyNetwork:
    def moved(table: TieTable) -> TieTable:
        changed = {column: new[getattr(table, column)] for column in columns}
        kept = np.logical_and.reduce([column != _DROPPED for column in changed.values()])
        return replace(table, **changed)[kept]

    return _with_tables(network, moved)


def _with_tables(network: AnyNetwork, moved: Callable[[TieTable], TieTable]) -> AnyNetwork:
    return replace(
        network,
        tie_table=moved(network.tie_table),
        missing=moved(network.missing),
        impossible=moved(network.impossible),
        fixed=moved(network.fixed),
        covariates={name: moved(table) for name, table in network.covariates.items()},
    )


def _relations(network: AnyNetwork, kept: list[int]) -> AnyNetwork:
    others = {}
    for relation, name in enumerate(network.relation_names):
        if relation not in kept:
            ties, unobserved = (
                table[table.relation == relation] for table in (network.tie_table, network.missing)
            )
            table = ties.with_unknown(unobserved, network.values_chosen)
            others[name] = replace(table, relation=np.full(len(table), EVERY))
    return replace(
        _renumbered(network, _renumbering(kept, len(network.relation_names)), "relation"),
        relation_names=tuple(network.relation_names[k] for k in kept),
        covariates={**network.covariates, **others},
    )


def _waves(network: AnyNetwork, kept: list[int]) -> AnyNetwork:
    return replace(
        _renumbered(network, _renumbering(kept, len(network.wave_names)), "wave"),
        wave_names=tuple(network.wave_names[k] for k in kept),
        absent=network.absent[kept],
        attributes={
            name: replace(attribute, values=attribute.values[kept]) if attribute.changes else attribute
            for name, attribute in network.attributes.items()
        },
    )


def _groups(network: AnyNetwork, wanted: object) -> AnyNetwork:
    names, group = _membership(network)
    chosen = sorted(positions(wanted, names, "group"))
    network = _only(network, np.flatnonzero(np.isin(group, chosen)))
    return replace(network, group_doubt=network.group_doubt if len(chosen) > 1 else "")


def with_modes(network: AnyNetwork, mode: Ints) -> AnyNetwork:
    """Undirected data whose ties all join these modes, with the first mode's actors moved to the front."""
    moved = _only(replace(network, mode=mode), np.argsort(mode, kind="stable"))

    def across(table: TieTable) -> TieTable:
        assert moved.mode is not None
        return table[moved.mode[table.source] != moved.mode[table.target]].ascending().distinct()

    return _with_tables(moved, across)


def _only(network: AnyNetwork, kept: Ints) -> AnyNetwork:
    """These actors, and the groups that still have one."""
    groups, group = np.unique(network.group[kept], return_inverse=True)
    return replace(
        _renumbered(network, _renumbering(kept, len(network.ids)), "source", "target"),
        ids=tuple(network.ids[k] for k in kept),
        absent=network.absent[:, kept],
        group=group,
        mode=None if network.mode is None else network.mode[kept],
        group_names=tuple(network.group_names[k] for k in groups) if network.group_names else (),
        attributes={
            name: replace(attribute, values=attribute.values[:, kept])
            for name, attribute in network.attributes.items()
        },
    )


def _actors(network: AnyNetwork, kept: Ints, undecided: int) -> AnyNetwork:
    if len(kept) == len(network.ids):
        return network
    part = _only(network, kept)
    note = (
        f"Selected {len(kept):,} of {len(network.ids):,} actors, which leaves out "
        f"{len(network.tie_table) - len(part.tie_table):,} of {len(network.tie_table):,} ties."
    )
    if undecided:
        note += f" For {undecided:,} of those left out, a blank left the condition undecided."
    return replace(part, notes=(*network.notes, note))


def _chosen_actors(network: NetworkData, wanted: object, waves: list[int]) -> tuple[Ints, int]:
    """Their positions, and the number for whom a condition is NA, who are left out as by R's `subset`."""
    if isinstance(wanted, str) and as_text(wanted) not in network.ids:
        named = wanted in network.attributes
        if named or re.search(r"[=<>!&|(%+*]", wanted):
            return _meeting(network, wanted, waves)
    items = wanted if isinstance(wanted, list) else [wanted]
    if any(isinstance(item, bool | np.bool_) for item in items):
        raise DataError(
            'actors takes ids or a condition, such as "age < 15", and not a list of true and false.'
        )
    index, ids = {actor: k for k, actor in enumerate(network.ids)}, [as_text(item) for item in items]
    if unknown := [actor for actor in ids if actor not in index]:
        raise DataError(
            f"There is no actor {listing(map(repr, unknown))}.{id_suggestion(unknown[0], network.ids)} "
            f"The roster has {listing(map(repr, network.ids), 5)}."
        )
    if not ids:
        raise DataError("Choose at least one actor.")
    return np.unique([index[actor] for actor in ids]), 0


def _meeting(network: NetworkData, condition: str, waves: list[int]) -> tuple[Ints, int]:
    truth = truth_of(network, condition)
    truth = truth[waves] if len(truth) > 1 else truth
    if not all(np.array_equal(row, truth[0], equal_nan=True) for row in truth):
        changing = [name for name, own in network.attributes.items() if own.changes and name in condition]
        example = f"{max(changing, key=len, default='smoked')}_{network.wave_names[waves[0]]}"
        raise DataError(
            f"Whether {condition!r} holds differs between waves. Name the wave, as in {example}, "
            "or select one wave."
        )
    if not (truth[0] == 1).any():
        raise DataError(f"No actor meets {condition!r}. `describe` shows each attribute's values.")
    return np.flatnonzero(truth[0] == 1), int(np.isnan(truth[0]).sum())


def _membership(network: NetworkData) -> tuple[tuple[str, ...], Ints]:
    """The declared groups, or else those of a column called `group`."""
    if network.group_names:
        return network.group_names, network.group
    column = next((name for name in network.attributes if name.casefold() == "group"), None)
    if column is None or network.attributes[column].changes:
        raise DataError('These data have no groups. Name their column when reading, as in groups="school".')
    texts = [as_text(value) for value in network.attributes[column].at(0)]
    order = {name: k for k, name in enumerate(natural_order(set(texts) - {""}))}
    return tuple(order), np.array([order.get(text, _DROPPED) for text in texts])
