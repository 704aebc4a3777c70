"""Parts of a network: some of its relations, waves, groups or values."""

from dataclasses import replace
from numbers import Real

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError
from tiewise.network.data import AnyNetwork, NetworkData
from tiewise.network.names import as_text, positions, reading_order
from tiewise.network.parts import EVERY, TieTable

_DROPPED = -2
"""The new position of what is left out: neither a true position nor EVERY."""


def select(
    network: AnyNetwork, relation: object, waves: object, group: object, low: float | None, high: float | None
) -> AnyNetwork:
    if low is not None or high is not None:
        _check_bounds(low, high)
    if relation is not None:
        network = _relations(network, positions(relation, network.relation_names, "relation"))
    if waves is not None:
        network = _waves(network, sorted(positions(waves, network.wave_names, "wave")))
    if group is not None:
        network = _groups(network, group)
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
    kept = np.flatnonzero(np.isin(group, chosen))
    declared = bool(network.group_names)
    return replace(
        _renumbered(network, _renumbering(kept, len(network.ids)), "source", "target"),
        ids=tuple(network.ids[k] for k in kept),
        absent=network.absent[:, kept],
        group=_renumbering(chosen, len(names))[group[kept]] if declared else network.group[kept],
        group_names=tuple(names[k] for k in chosen) if declared else (),
        group_doubt=network.group_doubt if len(chosen) > 1 else "",
        attributes={
            name: replace(attribute, values=attribute.values[:, kept])
            for name, attribute in network.attributes.items()
        },
    )


def _membership(network: NetworkData) -> tuple[tuple[str, ...], Ints]:
    """The declared groups, or else those of a column called `group`."""
    if network.group_names:
        return network.group_names, network.group
    column = next((name for name in network.attributes if name.casefold() == "group"), None)
    if column is None or network.attributes[column].changes:
        raise DataError('These data have no groups. Name their column when reading, as in groups="school".')
    texts = [as_text(value) for value in network.attributes[column].at(0)]
    order = {name: k for k, name in enumerate(reading_order(set(texts) - {""}))}
    return tuple(order), np.array([order.get(text, _DROPPED) for text in texts])
