"""Layers, as descriptions: which graph a tie of a shape is looked for in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools

_OPERATIONS = {"and": np.logical_and, "or": np.logical_or, "xor": np.logical_xor, "without": np.greater}


@dataclass(frozen=True)
class Layer:
    """A Boolean function of the bases on one couple. Combine layers with `&`, `|`, `^` and `-`."""

    def __and__(self, other: "Layer") -> "Layer":
        return _Joined("and", self, other)

    def __or__(self, other: "Layer") -> "Layer":
        return _Joined("or", self, other)

    def __xor__(self, other: "Layer") -> "Layer":
        return _Joined("xor", self, other)

    def __sub__(self, other: "Layer") -> "Layer":
        return _Joined("without", self, other)

    @property
    def bases(self) -> "tuple[Base, ...]":
        raise NotImplementedError

    def holds(self, states: "Mapping[Base, Bools]") -> Bools:
        """Whether a couple is in the layer, for arrays of its states in the bases."""
        raise NotImplementedError


@dataclass(frozen=True)
class Base(Layer):
    """The ties of a relation or covariate, `lag` waves before the modelled one."""

    name: str
    lag: int = 0
    role: str = "ties"
    """Other roles mark couples for the sampler, such as those that may not vary."""

    @property
    def bases(self) -> "tuple[Base, ...]":
        return (self,)

    def holds(self, states: "Mapping[Base, Bools]") -> Bools:
        return states[self]


@dataclass(frozen=True)
class Cut(Base):
    """Those of a base's ties whose values are from `low` to `high`."""

    low: float = -np.inf
    high: float = np.inf


@dataclass(frozen=True)
class _Joined(Layer):
    operation: str
    left: Layer
    right: Layer

    @property
    def bases(self) -> tuple[Base, ...]:
        return self.left.bases + self.right.bases

    def holds(self, states: Mapping[Base, Bools]) -> Bools:
        return np.asarray(_OPERATIONS[self.operation](self.left.holds(states), self.right.holds(states)))
