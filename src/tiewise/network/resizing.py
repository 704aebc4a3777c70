"""A design like the data's, with other numbers of groups, actors or waves, for planning a study."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.network.couples import Couples
from tiewise.network.data import AnyNetwork, NetworkData
from tiewise.network.extension import with_waves
from tiewise.network.limits import require_within
from tiewise.network.parts import TieTable
from tiewise.network.selection import select


def _spread(available: int, wanted: int) -> Ints:
    """Each of those available equally often, and what remains at even steps through them."""
    rounds, rest = divmod(wanted, available)
    some = (np.arange(rest) + 0.5) * available / max(rest, 1)
    return np.append(np.tile(np.arange(available), rounds), some.astype(np.int64))


def _copies(network: NetworkData, members: Ints, wanted: int) -> Ints:
    """So many copies of a group's actors. Two modes keep their shares, and at least one actor each."""
    if network.mode is None or len(set(network.mode[members])) < 2:
        return members[_spread(len(members), wanted)]
    first, second = (members[network.mode[members] == mode] for mode in (0, 1))
    firsts = int(np.clip(round(wanted * len(first) / len(members)), 1, max(wanted - 1, 1)))
    return np.append(first[_spread(len(first), firsts)], second[_spread(len(second), wanted - firsts)])


def with_sizes(network: AnyNetwork, groups: int | None, actors: int | None) -> AnyNetwork:
    """Groups that are copies of the data's, each with so many `actors` who are copies of its own.

    Two copies have the ties, covariates and unobserved ties of their originals, which keeps the density.
    Copies of one actor have no tie with each other.
    """
    members = [np.flatnonzero(network.group == own) for own in np.unique(network.group)]
    require_within("actors", (groups or len(members)) * (actors or min(map(len, members))), "That design")
    members = [members[k] for k in _spread(len(members), groups or len(members))]
    members = [_copies(network, own, actors or len(own)) for own in members]
    original, group = np.concatenate(members), np.repeat(np.arange(len(members)), [*map(len, members)])
    copies = pd.DataFrame({"original": original, "copy": np.arange(len(original)), "group": group})

    def copied(table: TieTable) -> TieTable:
        rows = pd.DataFrame({"row": np.arange(len(table)), "original": table.source, "other": table.target})
        rows = rows.merge(copies).merge(copies, left_on=["other", "group"], right_on=["original", "group"])
        source, target = rows["copy_x"].to_numpy(), rows["copy_y"].to_numpy()
        found = replace(table[rows["row"].to_numpy()], source=source, target=target)
        return (found if network.directed else found.ascending()).distinct()

    names = network.group_names
    if groups is not None:
        names = tuple(str(k + 1) for k in range(groups)) if groups > 1 else ()
    return replace(
        network,
        ids=tuple(f"{network.ids[k]}#{copy + 1}" for copy, k in enumerate(original)),
        tie_table=copied(network.tie_table),
        missing=TieTable.joined([copied(network.missing), _silent_twins(network, copies)]).distinct(),
        impossible=copied(network.impossible),
        fixed=copied(network.fixed),
        covariates={name: copied(table) for name, table in network.covariates.items()},
        absent=network.absent[:, original],
        group=group,
        mode=None if network.mode is None else network.mode[original],
        group_names=names,
        attributes={
            name: replace(attribute, values=attribute.values[:, original])
            for name, attribute in network.attributes.items()
        },
        origin="",
    )


def _silent_twins(network: NetworkData, copies: pd.DataFrame) -> TieTable:
    """Of an actor who did not answer, the ties between the copies are unobserved too."""
    if network.two_mode:
        return TieTable.joined([])
    twins = copies.merge(copies, on=["original", "group"]).query("copy_x != copy_y")
    original, source, target = twins[["original", "copy_x", "copy_y"]].to_numpy().T
    parts, size = [], len(network.ids)
    for wave, absent in enumerate(network.absent):
        partners = np.bincount(network.group, ~absent)[network.group] - 1
        for relation in range(len(network.relation_names)):
            unobserved = network.unobserved_couples(wave, relation).sent(size, network.directed)
            silent = ((unobserved >= partners) & (unobserved > 0))[original]
            parts.append(TieTable.of(Couples(source[silent], target[silent]), wave, relation))
    table = TieTable.joined(parts)
    return table if network.directed else table.ascending()


def with_wave_count(network: AnyNetwork, waves: int) -> AnyNetwork:
    """The first waves, or further ones. Those take the non-response of the data's waves in turn."""
    held = len(network.wave_names)
    if waves <= held:
        return select(network, waves=network.wave_names[:waves])
    numbers = [name for name in network.wave_names if isinstance(name, int)]
    longer = with_waves(network, [max(numbers, default=held) + 1 + k for k in range(waves - held)])
    parts = []
    for wave in range(held, waves):
        rows = network.missing[network.missing.wave == wave % held]
        rows = replace(rows, wave=np.full(len(rows), wave))
        parts.append(rows[longer.allows(rows) & ~rows.among(longer.impossible) & ~rows.among(longer.fixed)])
    return replace(longer, missing=TieTable.joined([network.missing, *parts]))
