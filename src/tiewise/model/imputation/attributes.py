"""The missing attributes that a formula reads, and draws of them by chained equations.

Each missing value starts as a random known one. Then each wave of each attribute is redrawn in turn, given
the ties and the present values of all the others, and that sweep is repeated a few times.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Ints
from tiewise.errors import DataError, listing
from tiewise.formula import Formula
from tiewise.model.binding import bind
from tiewise.model.imputation.attribute_model import AttributeImputer, AttributeWave
from tiewise.model.imputation.two_mode import TwoModeImputer, by_mode
from tiewise.network import Attribute, Network
from tiewise.running import Run
from tiewise.terms.columns import categorical, tested_for_blanks
from tiewise.terms.modes import attribute_of
from tiewise.terms.nodes import Nodes

FIRST_IMPUTATION = "take the attributes of the first imputation"
"""What the simulations, predictions and checks of a pooled fit do."""
MOST_LEVELS = 50
"""Each level has an intercept, so the imputation model's size grows with the square of their number."""
_SWEEPS = 6
"""To forget the random start. Chosen by trial."""
_FEWEST_KNOWN = 5
"""With fewer known values, the draws would be little but the prior."""


def _too_few(place: str, known: int, actors: int) -> DataError:
    return DataError(
        f"{place} is known for {known} of {actors} actors, which is too few to impute from. Leave out the "
        "term, or select other waves."
    )


@dataclass(frozen=True, eq=False)
class _Watched(Nodes):
    """Notes which attributes the terms read, and hides their blanks from them."""

    read: list[tuple[Attribute, int]] = field(default_factory=list)

    def values(self, attribute: Attribute, lag: int) -> Array:
        self.read.append((attribute, lag))
        values = pd.Series(super().values(attribute, lag), dtype=attribute.values.dtype)
        if values.isna().all():
            name = next(name for name, each in self.network.attributes.items() if each is attribute)
            raise _too_few(repr(name), 0, len(np.unique(self.actor)))
        # From the same group where possible, since groupcov insists on one value for each.
        return np.asarray(values.groupby(self.block).ffill().groupby(self.block).bfill().ffill().bfill())


def columns_read(
    formulas: Iterable[tuple[Nodes, Formula]], depth: int, lag: int | None
) -> list[AttributeWave]:
    """Each wave of each attribute that some formula reads, blank or not. They share their nodes."""
    readers: dict[tuple[str, int], set[int]] = {}
    factors: set[str] = set()
    for frame, formula in formulas:
        if tested := sorted(set(tested_for_blanks(formula))):
            raise DataError(
                f"The formula asks is.na() of {listing(tested)}, and imputation would leave no blank to "
                "find. Compute that attribute beforehand, and add it with with_attribute()."
            )
        watched = _Watched(frame.network, frame.waves, frame.actor, frame.wave, frame.block)
        levels = bind(watched, formula, depth, lag=lag).levels
        factors |= {attribute_of(key)[1] for key in levels} | set(levels) | categorical(levels)
        names = {attribute: name for name, attribute in frame.network.attributes.items()}
        for attribute, back in watched.read:
            for wave in frame.waves:
                readers.setdefault((names[attribute], wave - back if attribute.changes else 0), set()).add(
                    wave
                )
    columns = [
        AttributeWave(
            name, row, sorted(waves), np.unique(frame.actor[np.isin(frame.wave, [*waves])]), name in factors
        )
        for (name, row), waves in readers.items()
    ]
    return [part for column in columns for part in by_mode(frame.network, column)]


def marked_as_imputed(network: Network, names: Iterable[str]) -> Network:
    filled = f"The missing values of {listing(names)} hold one imputation each, not data."
    return replace(network, notes=(*network.notes, filled))


def blank_actors(network: Network, column: AttributeWave) -> Ints:
    return column.actors[network.attributes[column.name].blank(column.row)[column.actors]]


def _place(network: Network, column: AttributeWave) -> str:
    if network.attributes[column.name].changes:
        return f"{column.name!r} at wave {network.wave_names[column.row]}"
    return repr(column.name)


def _from_groups(network: Network, column: AttributeWave, values: Array) -> bool:
    """Fill in an attribute of whole groups from the other members. Return whether it is one."""
    own = pd.Series(values[column.actors]).groupby(network.group[column.actors])
    if own.ngroups < 2 or own.nunique().max() > 1 or own.count().max() < 2:
        return False
    if len(empty := own.count().index[own.count() == 0]):
        raise DataError(
            f"{_place(network, column)} describes whole groups, and is blank for all of "
            f"{listing(network.group_names[group] for group in empty)}. Fill it in, or select the rest."
        )
    values[column.actors] = own.transform("first")
    return True


def _check_donors(network: Network, column: AttributeWave, known: Array) -> None:
    if len(known) < _FEWEST_KNOWN:
        raise _too_few(_place(network, column), len(known), len(column.actors))
    if column.factor and (levels := len(pd.unique(known))) > MOST_LEVELS:
        raise DataError(
            f"{_place(network, column)} has {levels:,} levels, and the limit for imputing is {MOST_LEVELS}. "
            "Fill in its blanks, or leave out those actors."
        )


def with_drawn_attributes(
    network: Network, temporal: bool, columns: list[AttributeWave], random: np.random.Generator, run: Run
) -> Network:
    """The data with a draw for each blank of these columns, from the values that others have."""
    values = {column.name: network.attributes[column.name].values.copy() for column in columns}
    imputers = []
    for column in columns:
        own, blank = values[column.name][column.row], blank_actors(network, column)
        if len(blank) and not _from_groups(network, column, own):
            known: Bools = ~np.isin(column.actors, blank)
            _check_donors(network, column, own[column.actors[known]])
            own[blank] = random.choice(own[column.actors[known]], len(blank))
            imputer = TwoModeImputer if network.two_mode else AttributeImputer
            imputers.append(imputer(network, column, temporal, values))
    for _ in range(_SWEEPS):
        for each in imputers:
            each.redraw(columns, random, run)
    filled = {name: replace(network.attributes[name], values=table) for name, table in values.items()}
    return replace(network, attributes={**network.attributes, **filled})
