"""Undirected ties from directed ones."""

from dataclasses import replace

import numpy as np

from tiewise.errors import DataError
from tiewise.network.data import AnyNetwork
from tiewise.network.parts import TieTable


def undirected(network: AnyNetwork, rule: str) -> AnyNetwork:
    if rule not in ("either", "both"):
        raise DataError(f'The rule is "either" or "both", not {rule!r}.')
    if not network.directed:
        return network
    either = rule == "either"
    ties = _merged(network.tie_table, either)
    missing = network.missing
    if not either:
        # One tie known to be absent decides the pair.
        missing = missing[missing.among(TieTable.joined([missing, network.tie_table]).reversed())]
    missing = missing.ascending().distinct()
    return replace(
        network,
        directed=False,
        direction_doubt="",
        tie_table=ties,
        missing=missing[~missing.among(ties)],
        impossible=_merged(network.impossible, not either),
        fixed=_merged(network.fixed, either),
        covariates={name: _merged(table, either) for name, table in network.covariates.items()},
    )


def _merged(table: TieTable, either: bool) -> TieTable:
    """A row per pair listed in either direction, with the stronger value; or in both, with the weaker."""
    if not either:
        table = table[table.among(table.reversed())]
    strength = np.abs(table.value)
    # A blank comes first, since it could have been the deciding value.
    order = np.lexsort((table.value, -strength if either else strength, ~np.isnan(strength)))
    return table[order].ascending().distinct()
