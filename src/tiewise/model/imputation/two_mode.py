"""Imputing an attribute of one mode, whose actors have no ties to each other.

Under b1cov and b1factor the ties tell of an actor's value through the degree; under nodemix and products,
through the partners' attributes; and under b1nodematch, through the values of those who share a partner.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import DataError
from tiewise.model.imputation.attribute_model import AttributeImputer, AttributeWave, tie_layers
from tiewise.model.imputation.donors import encoded, standardised
from tiewise.network import Network

_MOST_PATHS = 20_000_000
"""The two-paths within a mode are listed, and more would take too much memory."""


def by_mode(network: Network, column: AttributeWave) -> list[AttributeWave]:
    """A column for each mode that the attribute describes. In the other, nothing is missing."""
    if network.mode is None:
        return [column]
    known = ~pd.isna(network.attributes[column.name].values).all(axis=0)
    parts = [column.actors[network.mode[column.actors] == mode] for mode in np.unique(network.mode[known])]
    return [replace(column, actors=actors) for actors in parts if len(actors)]


class TwoModeImputer(AttributeImputer):
    def _read_ties(self, network: Network, temporal: bool) -> Iterator[Floats]:
        from scipy.sparse import diags_array

        assert network.mode is not None
        column = self.column
        self._partners = np.flatnonzero(network.mode != network.mode[column.actors[0]])
        self._ties: list[tuple[Any, Any, Floats]] = []
        couples = sum(network.partner_counts(~network.absent[wave])[column.actors] for wave in column.waves)
        for ties, unobserved in tie_layers(network, column, temporal, self._partners):
            degrees = ties.sum(axis=0)
            if degrees @ degrees > _MOST_PATHS:
                raise DataError(
                    f"Imputing {column.name!r} would list {degrees @ degrees:,.0f} two-paths. The limit "
                    f"is {_MOST_PATHS:,}. Fill in its blanks, or leave out those actors."
                )
            seen = couples - unobserved.sum(axis=1)
            rate = ties.sum() / max(seen.sum(), 1)
            paths = ties @ ties.T
            self._add_links(paths - diags_array(paths.diagonal()), rate * (unobserved @ degrees))
            self._ties.append((ties, unobserved, rate))
            yield ties.sum(axis=1) / np.where(seen > 0, seen, np.nan)

    def _predictors(self, columns: list[AttributeWave]) -> Floats:
        """With the sums of the partners' attributes. Unobserved couples count at the mean rate."""
        parts = [super()._predictors(columns)]
        for other in columns:
            if {*other.waves} & {*self.column.waves} and other.actors[0] in self._partners:
                scores = encoded(self.values[other.name][other.row, other.actors], other.factor)
                scores = pd.DataFrame(scores, other.actors).reindex(self._partners, fill_value=0).to_numpy()
                parts += [standardised((ties + rate * unseen) @ scores) for ties, unseen, rate in self._ties]
        return np.hstack(parts)
