"""An attribute's known values, which are the only ones that a blank can take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Floats, Ints

_BINS = 20
"""The most bins of a number. Each then holds about 5% of the known values."""
_NO_SPREAD = 1e-12
"""Keeps a constant column from being divided by 0."""
_FEW = 8
"""The most levels that get slopes of their own, and the most numbers that get free intercepts."""
_WIDE, _NARROW = 5.0, 0.5
"""Factors on the priors of intercepts, which must be free to offset the strong pull of the ties."""


def standardised(values: Floats) -> Floats:
    """By column. Blanks go to the mean."""
    table = pd.DataFrame(values)
    return np.asarray(((table - table.mean()) / (table.std() + _NO_SPREAD)).fillna(0))


def encoded(values: Array, factor: bool) -> Floats:
    """As centred predictors: a number's one column, or the indicators of a factor's commonest levels."""
    if not factor:
        return standardised(values)
    codes = pd.factorize(values)[0]
    chosen = np.argsort(-np.bincount(codes), kind="stable")[: min(codes.max(), _FEW)]
    indicators = codes[:, None] == chosen
    return np.asarray(2 * (indicators - indicators.mean(axis=0)))


@dataclass(frozen=True, eq=False)
class Donors:
    """A bin holds one value; or, where the numbers are many, a run of them."""

    values: Array
    """In order."""
    firsts: Ints
    """Where each bin starts."""
    intercepts: Floats
    """Bins by predictors."""
    slopes: Floats
    """Bins by the scores on which another predictor can have a slope."""
    likeness: list[Floats]
    """Bins by bins: being equal, for a factor; being close, for numbers."""

    @classmethod
    def of(cls, known: Array, factor: bool) -> "Donors":
        values = np.sort(known)
        firsts = np.unique(values, return_index=True)[1]
        if not factor and len(firsts) > _BINS:
            firsts = firsts[np.unique(firsts * _BINS // len(values), return_index=True)[1]]
        size = len(firsts)

        def by_bin(scores: Floats) -> Floats:
            return np.add.reduceat(scores, firsts) / np.diff(firsts, append=len(values))[:, None]

        slopes, intercepts = by_bin(encoded(values, factor)), _WIDE * np.eye(size)
        if not factor and size > _FEW:
            # Each bin has few actors, so the intercepts are held near a curve.
            curve = np.hstack([slopes, slopes**2, abs(slopes)])
            intercepts = np.hstack([_WIDE * curve, _NARROW * np.eye(size)])
        likeness: list[Floats] = [np.eye(size)] if factor else []
        if values.dtype.kind == "f" and not (factor and size == 2):
            centres = by_bin(standardised(values))
            likeness.append(-abs(centres - centres.T))
        return cls(values, firsts, intercepts, slopes, likeness)

    def __len__(self) -> int:
        return len(self.firsts)

    def marks(self, values: Array) -> Floats:
        """Values by bins: an indicator of each one's bin. A blank or an unknown level has none."""
        lowest = self.values[self.firsts]
        if values.dtype.kind != "f":
            return np.asarray(1.0 * (values[:, None] == lowest))
        bins = np.maximum(np.searchsorted(lowest, values, side="right") - 1, 0)
        return np.asarray(np.eye(len(self))[bins] * ~np.isnan(values)[:, None])

    def draw(self, bins: Ints, random: np.random.Generator) -> Array:
        ends = np.append(self.firsts[1:], len(self.values))
        return np.asarray(self.values[random.integers(self.firsts[bins], ends[bins])])
