"""The map from what is estimated to the coefficients that the engine uses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.model.binding import Binding
from tiewise.model.estimate import Limit

FAR = 1e4
"""How far along a direction stands for infinity. Any outcome that it rules out then has probability 0."""
Values = Mapping[str, float] | Sequence[float]


@dataclass(frozen=True, eq=False)
class CoefficientMap:
    """Coefficients are `given + basis @ anything + ∞ · direction`."""

    given: Floats
    estimated: Bools
    basis: Floats
    direction: Floats
    undetermined: Floats
    """Columns along which the limit model does not change. They are outside the basis."""

    @classmethod
    def of(cls, binding: Binding, offsets: Sequence[float] = ()) -> "CoefficientMap":
        stated = [value for count in binding.counts for value in count.offset or [np.nan] * len(count.names)]
        wanting = [name for name, value in zip(binding.names, stated, strict=True) if value is None]
        numbers = all(isinstance(value, Real) and not math.isnan(value) for value in offsets)
        if len(wanting) != len(offsets) or not numbers:
            raise TiewiseError(
                f"offset_coef needs one number for each of {listing(wanting)}."
                if wanting
                else "offset_coef is given, but no offset() in the formula lacks a value."
            )
        supplied = iter(offsets)
        values = np.array([next(supplied) if value is None else value for value in stated], float)
        estimated = np.isnan(values)
        finite, direction = split_infinite(np.where(estimated, 0.0, values))
        return cls(
            finite, estimated, np.eye(len(values))[:, estimated], direction, np.zeros((len(values), 0))
        )

    def effective(self, values: Floats) -> Floats:
        return values + FAR * self.direction

    def projected(self, values: Floats) -> Floats:
        """The nearest values that the map can give."""
        if not self.undetermined.size:
            return np.where(self.estimated, values, self.given)
        spanning = np.hstack([self.basis, self.undetermined])
        weights: Floats = np.linalg.lstsq(spanning, values - self.given)[0][: self.basis.shape[1]]
        return np.asarray(self.given + self.basis @ weights)

    @property
    def limit(self) -> Limit | None:
        offsets = np.eye(len(self.given))[:, (self.direction != 0) & ~self.estimated]
        spanning = np.hstack([self.undetermined, offsets])
        return Limit(self.direction, np.linalg.qr(spanning)[0]) if spanning.size else None


def split_infinite(values: Floats) -> tuple[Floats, Floats]:
    infinite = np.isinf(values)
    return np.where(infinite, 0.0, values), np.sign(values) * infinite


def by_name(values: Values, names: Sequence[str], what: str, complete: bool = True) -> Floats:
    """A user's numbers in the order of `names`, with NaN for those not given."""
    try:
        named = dict(values.items()) if hasattr(values, "items") else dict(zip(names, values, strict=True))
        numbers = np.array([named.get(name, np.nan) for name in names], float)
        if numbers.ndim > 1:
            raise ValueError
    except (TypeError, ValueError):
        raise TiewiseError(
            f"{what} needs {len(names)} numbers, by name or in this order: {listing(names, 40)}."
        ) from None
    for name in sorted(named.keys() - set(names), key=str):
        raise TiewiseError(
            f"{what} names {name!r}, which is not in the model.{suggestion(str(name), names)} It has "
            f"{listing(names, 40)}."
        )
    if complete and np.isnan(numbers).any():
        raise TiewiseError(f"{what} lacks a number for {listing(np.array(names)[np.isnan(numbers)])}.")
    return numbers
