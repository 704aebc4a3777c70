"""The plain tables that a Network is made of."""

from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Array, Bools, Floats, Ints
from tiewise.network.couples import Couples

EVERY = -1
"""As a row's wave or relation: the row holds for all of them."""
_ACTOR_BITS, _RELATION_BITS = 21, 10
"""Enough for the most actors and relations that `limits` allows."""


@dataclass(frozen=True, eq=False)
class TieTable:
    """Rows of couples, with positions in the network's actors, waves and relations."""

    source: Ints
    target: Ints
    wave: Ints
    relation: Ints
    value: Floats
    """NaN marks a blank cell of a covariate."""

    @classmethod
    def of(cls, couples: Couples, wave: int = EVERY, relation: int = EVERY) -> "TieTable":
        size = len(couples)
        return cls(
            couples.source, couples.target, np.full(size, wave), np.full(size, relation), np.ones(size)
        )

    @classmethod
    def joined(cls, tables: "list[TieTable]") -> "TieTable":
        tables = tables or [cls.of(Couples.none())]
        return cls(*map(np.concatenate, zip(*(table.columns for table in tables), strict=True)))

    @property
    def columns(self) -> tuple[Array, ...]:
        return self.source, self.target, self.wave, self.relation, self.value

    @property
    def couples(self) -> Couples:
        return Couples(self.source, self.target)

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: Bools | Ints) -> "TieTable":
        return TieTable(*(column[rows] for column in self.columns))

    def at(self, wave: int, relation: int = 0) -> "TieTable":
        """The rows that hold for one wave and relation."""
        return self[self._holds(wave, relation)]

    def couples_at(self, wave: int, relation: int = 0) -> Couples:
        return self.couples[self._holds(wave, relation)]

    def _holds(self, wave: int, relation: int) -> Bools:
        in_wave = (self.wave == wave) | (self.wave == EVERY)
        return np.asarray(in_wave & ((self.relation == relation) | (self.relation == EVERY)))

    def with_unknown(self, unobserved: "TieTable", binary: bool) -> "TieTable":
        """As a matrix shows them: these ties, as 1 if `binary`, and NaN for the unobserved couples."""
        ties = replace(self, value=np.ones(len(self))) if binary else self
        return TieTable.joined([ties, replace(unobserved, value=np.full(len(unobserved), np.nan))])

    def reversed(self) -> "TieTable":
        return replace(self, source=self.target, target=self.source)

    def ascending(self) -> "TieTable":
        """Each row with its lower position first."""
        couples = self.couples.ascending()
        return replace(self, source=couples.source, target=couples.target)

    def keys(self) -> Ints:
        """One integer per row, which sorts by wave, relation, source and target.

        The limits on actors, waves and relations make the four fit in 62 bits.
        """
        key = (self.wave.astype(np.int64) + 1) << _RELATION_BITS | (self.relation + 1)
        return np.asarray((key << _ACTOR_BITS | self.source) << _ACTOR_BITS | self.target)

    def among(self, other: "TieTable") -> Bools:
        """Which rows' couples `other` also lists, at the same wave and relation."""
        if not len(other):
            return np.zeros(len(self), bool)
        known, keys = np.sort(other.keys()), self.keys()
        return np.asarray(known[np.minimum(np.searchsorted(known, keys), len(known) - 1)] == keys)

    def distinct(self) -> "TieTable":
        """In order, with only the first row of each couple, wave and relation."""
        return self[np.unique(self.keys(), return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Attribute:
    """One property of the actors."""

    values: Array
    """Waves by actors; one row if it never changes. Floats with NaN for blank, or text objects with None."""
    problem: str | None = None
    """Why no model may use it, found in reading. It does no harm until a term asks for it."""
    order: tuple[str, ...] = ()
    """The order of its levels, if the source declares one, as an R factor or a pandas Categorical does."""

    @property
    def numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def changes(self) -> bool:
        return len(self.values) > 1

    def at(self, wave: int) -> Array:
        return np.asarray(self.values[wave if self.changes else 0])

    def blank(self, wave: int) -> Bools:
        values = self.at(wave)
        return np.asarray(np.isnan(values) if self.numeric else np.equal(values, np.array(None)))
