"""Sets of ordered pairs of actors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Couples:
    """Pairs of positions on the roster. An undirected pair stands once, with source < target."""

    source: Ints
    target: Ints

    @classmethod
    def from_keys(cls, keys: Ints) -> "Couples":
        return cls(keys >> 32, keys & 0xFFFFFFFF)

    @classmethod
    def none(cls) -> "Couples":
        return cls.from_keys(np.zeros(0, np.int64))

    @property
    def keys(self) -> Ints:
        """One integer per couple, for set operations."""
        return self.source.astype(np.int64) << 32 | self.target

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, rows: Bools | Ints | slice) -> "Couples":
        return Couples(self.source[rows], self.target[rows])

    def __or__(self, other: "Couples") -> "Couples":
        return _distinct(np.append(self.keys, other.keys))

    def __and__(self, other: "Couples") -> "Couples":
        return self[self.among(other)]

    def __sub__(self, other: "Couples") -> "Couples":
        return self[~self.among(other)] if len(other) else self

    def among(self, other: "Couples") -> Bools:
        """Which of these couples are also in `other`."""
        if not (len(self) and len(other)):
            return np.zeros(len(self), bool)
        keys = self.keys
        return np.asarray(other._sorted_keys[np.searchsorted(other._sorted_keys, keys)] == keys)

    @cached_property
    def _sorted_keys(self) -> Ints:
        """With a last one that no couple has. Searching them is several times quicker than `np.isin`."""
        return np.sort(np.append(self.keys, np.iinfo(np.int64).max))

    def distinct(self) -> "Couples":
        """Each once, sorted."""
        return _distinct(self.keys)

    def sent(self, size: int, directed: bool) -> Ints:
        """How many each of `size` positions sends. An undirected couple counts at both ends."""
        return np.bincount(self.source if directed else np.append(self.source, self.target), minlength=size)

    def reversed(self) -> "Couples":
        return Couples(self.target, self.source)

    def ascending(self) -> "Couples":
        """Each pair with its lower position first."""
        return Couples(np.minimum(self.source, self.target), np.maximum(self.source, self.target))


def _distinct(keys: Ints) -> Couples:
    """It sorts `keys` in place."""
    keys.sort()
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return Couples.from_keys(keys[first])
