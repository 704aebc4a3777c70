"""The values of expressions, and R's rules for turning one kind into another."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Floats
from tiewise.errors import DataError, listing
from tiewise.network.names import as_text, reading_order


@dataclass(frozen=True, eq=False)
class Vector:
    """A value: of no dimension for a constant, of one for `c(...)`, and else waves (or 1) by actors."""

    kind: Literal["logical", "number", "text", "factor"]
    values: Array
    """Floats with NaN for NA, 1 and 0 for TRUE and FALSE, and a factor's codes from 1; or text with None."""
    name: str = ""
    """The attribute that it is, for messages."""
    labels: tuple[str, ...] = ()
    """What a factor's codes stand for, or the declared order of a text's values."""
    spells_numbers: bool = True
    """Whether text such as "12" may stand for that number. R would compare it letter by letter."""

    @classmethod
    def of(cls, values: Array, name: str = "") -> "Vector":
        if values.dtype.kind == "f":
            return cls("number", values, name)
        if set(values.flat) <= {"TRUE", "FALSE", None}:
            return cls("logical", np.where(pd.isna(values), np.nan, values == "TRUE"), name)
        return cls("text", values, name)

    @property
    def blank(self) -> Bools:
        return np.asarray(pd.isna(self.values))

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "factor")

    @property
    def texts(self) -> Array:
        """As R coerces it where it meets text."""
        if self.kind == "text":
            return self.values
        codes, found = pd.factorize(self.values.ravel())
        if self.kind == "factor":
            shown = [self.labels[int(code) - 1] for code in found]
        else:
            shown = [
                as_text(bool(cell)) if self.kind == "logical" else f"{cell:.15g}" for cell in found + 0.0
            ]
        return np.reshape(np.array([*shown, None], dtype=object)[codes], self.values.shape)

    @property
    def numbers(self) -> Floats:
        if not self.is_text:
            return self.values
        try:
            if self.kind == "text" and self.spells_numbers:
                return np.where(self.blank, np.nan, self.values).astype(float)
        except ValueError:
            pass
        raise DataError(
            f"{self.name or 'a value'} is text ({self.listed}), where a number or a condition is "
            "needed. Compare it with == or %in%."
        )

    @property
    def truth(self) -> Floats:
        return np.where(np.isnan(self.numbers), np.nan, self.numbers != 0)

    @property
    def listed(self) -> str:
        return listing(map(repr, reading_order(set(self.texts.flat) - {None})))


def number(values: object) -> Vector:
    return Vector("number", np.asarray(values, float))


def logical(values: object) -> Vector:
    return Vector("logical", np.asarray(values, float))


def text(values: object) -> Vector:
    return Vector("text", np.asarray(values, object))
