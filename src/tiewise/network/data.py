"""What a network holds: one roster with any number of waves, relations and groups."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.network.couples import Couples
from tiewise.network.parts import EVERY, Attribute, TieTable


@dataclass(frozen=True, eq=False, repr=False)
class NetworkData:
    """The fields of a `Network`, and look-ups in them. This package's operations are written on these."""

    ids: tuple[str, ...]
    wave_names: tuple[int | str, ...]
    relation_names: tuple[str, ...]
    directed: bool
    tie_table: TieTable
    """Observed ties, between present actors of one group."""
    missing: TieTable
    """The pairs that were not observed."""
    impossible: TieTable
    """The pairs that cannot have a tie, beyond those that `absent` and `group` rule out."""
    absent: Bools
    """Waves by actors."""
    group: Ints
    """Each actor's position in `group_names`; all 0 without groups."""
    group_names: tuple[str, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    covariates: Mapping[str, TieTable] = field(default_factory=dict)
    group_column: str = ""
    """The attribute that the groups came from."""
    direction_doubt: str = ""
    """Why the ties may be undirected, when nobody has said."""
    group_doubt: str = ""
    """The column that may hold groups, when nobody has said."""
    values_chosen: bool = False
    """Whether the user has said which values are ties."""
    notes: tuple[str, ...] = ()
    """What reading found, assumed and dropped."""
    origin: str = ""
    """The Python that makes these data again, where there is any."""
    citation: str = ""
    fixed: TieTable = field(default_factory=lambda: TieTable.joined([]))
    """Those of the ties that could not be otherwise. No model explains them, but every model sees them."""
    mode: Ints | None = None
    """Of two-mode data: 0 for each actor of the first mode, and 1 for each of the second.

    Ties are then undirected and join the modes. Within a group the first mode comes first on the roster, so
    every pair's source is of the first mode.
    """
    mode_doubt: str = ""
    """Why the data may have two modes, when nobody has said."""
    blank_doubt: str = ""
    """A matrix whose blank cells were taken for 0, when nobody has said. A model of values asks."""

    @property
    def two_mode(self) -> bool:
        """Whether the actors are of two kinds, such as people and events, and ties only join the kinds."""
        return self.mode is not None

    def can_join(self, source: Ints, target: Ints) -> Bools:
        """Which pairs are in one group and, if there are two modes, of different modes."""
        together = self.group[source] == self.group[target]
        return np.asarray(
            together if self.mode is None else together & (self.mode[source] != self.mode[target])
        )

    def partner_counts(self, present: Bools) -> Ints:
        """Per actor who is `present`, how many of the others they can have a tie to."""
        if self.mode is None:
            counts = np.bincount(self.group, present)[self.group] - 1
        else:
            sizes = np.bincount(2 * self.group + self.mode, present, 2 * self.group.max() + 2)
            counts = sizes[2 * self.group + 1 - self.mode]
        return np.where(present, counts, 0).astype(np.int64)

    def tie_couples(self, wave: int, relation: int = 0) -> Couples:
        return self.tie_table.couples_at(wave, relation)

    def unobserved_couples(self, wave: int, relation: int = 0) -> Couples:
        """The pairs that could have a tie, but whose state is not known."""
        return self.missing.couples_at(wave, relation)

    def impossible_couples(self, wave: int, relation: int = 0) -> Couples:
        """The pairs that cannot have a tie (structural zeros), among present actors of one group."""
        return self.impossible.couples_at(wave, relation)

    def fixed_couples(self, wave: int, relation: int = 0) -> Couples:
        """The ties that could not be otherwise (structural ones), which are among the `tie_couples`."""
        return self.fixed.couples_at(wave, relation)

    def structural_couples(self, wave: int, relation: int = 0) -> Couples:
        """The impossible pairs and the fixed ties: those that are not left to chance."""
        return self.impossible_couples(wave, relation) | self.fixed_couples(wave, relation)

    def allows(self, table: TieTable) -> Bools:
        """Which rows join two actors who are present at the row's wave and can have a tie."""
        away = self.absent[table.wave, table.source] | self.absent[table.wave, table.target]
        return np.asarray(~away & self.can_join(table.source, table.target))

    @property
    def has_changing_predictors(self) -> bool:
        attributes = (attribute.changes for attribute in self.attributes.values())
        return any(attributes) or any(map(self.covariate_changes, self.covariates))

    def covariate_changes(self, name: str) -> bool:
        """Whether a dyadic covariate differs between waves, for some two actors who are present at both."""
        table = self.covariates[name]
        table = table[(table.wave != EVERY) & (table.value != 0)]
        for wave in range(1, len(self.wave_names)):
            away = self.absent[wave - 1] | self.absent[wave]
            both = table[~away[table.source] & ~away[table.target]]
            before, now = (both.at(each).distinct() for each in (wave - 1, wave))
            alike = np.array_equal(before.couples.keys, now.couples.keys)
            if not (alike and np.array_equal(before.value, now.value, equal_nan=True)):
                return True
        return False

    def attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            known = listing(self.attributes, 20) or "none; give a table of actors with nodes="
            raise DataError(
                f"No attribute {name!r}.{suggestion(name, self.attributes)} The data have {known}."
            )
        if problem := self.attributes[name].problem:
            raise DataError(problem)
        return self.attributes[name]


AnyNetwork = TypeVar("AnyNetwork", bound=NetworkData)
"""For an operation that returns the class it was given, so that a `Network` stays one."""
