"""Reference measures: which values a tie can have, and their weights when every coefficient is 0.

P(y) ∝ exp(θ·g(y)) ∏ r(y_ij), where r(y) is 1/y! for Poisson, C(m, y) for Binomial(m), and 1 for Geometric
and DiscUnif(a, b).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.errors import FormulaError, TiewiseError, suggestion
from tiewise.formula import parse

MAX_VALUE = 10_000
"""In the data. The likelihood sums over every value of every pair."""
MAX_SIMULATED = 1_000_000
"""A chain stops here. It bounds a table with a place for each value."""
_DEVIATIONS, _TAIL, _SPARE_VALUES = 4, 4, 12
"""A first guess at how far past the data sums must go: Poisson deviations, or multiples. A fit checks it."""
_CHOICES = '"Poisson" or "Geometric" for counts, "Binomial(m)" for counts out of m, or "DiscUnif(a, b)" for '
_CHOICES += "ratings from a to b"


@dataclass(frozen=True)
class Reference:
    name: str
    least: int = 0
    most: int | None = None
    """None if values have no upper bound."""
    over_factorial: bool = False
    over_rest: bool = False
    """Whether r(y) has the factor 1/y!, and the factor 1/(most - y)!."""
    highest: int = 0
    """The highest value in the data."""
    reach: int = 1
    """A factor on `last`."""

    @property
    def last(self) -> int:
        """Where sums over a pair's values stop. With no bound, a mean of `highest` seldom gets there."""
        if self.most is not None:
            return self.most
        poisson = self.highest + _DEVIATIONS * math.isqrt(self.highest + 1) + _SPARE_VALUES
        return self.reach * (poisson if self.over_factorial else _TAIL * self.highest + _SPARE_VALUES)

    @property
    def listed(self) -> Ints:
        """The values that a likelihood sums over. They include 0, which an impossible pair always has."""
        return np.union1d(np.arange(self.least, self.last + 1), [0])

    @property
    def nearest_to_zero(self) -> int:
        return max(self.least, min(0, self.most or 0))

    def log_weights(self, values: Ints) -> Floats:
        """log r(y), but for a constant."""
        distinct, places = np.unique(values, return_inverse=True)
        weights = np.zeros(len(distinct))
        if self.over_factorial:
            weights -= [math.lgamma(value + 1) for value in distinct.tolist()]
        if self.over_rest and self.most is not None:
            weights -= [math.lgamma(self.most - value + 1) for value in distinct.tolist()]
        return weights[places].reshape(values.shape)


def _poisson() -> Reference:
    return Reference("Poisson", over_factorial=True)


def _geometric() -> Reference:
    return Reference("Geometric")


def _binomial(trials: int) -> Reference:
    return Reference(f"Binomial({trials})", 0, trials, over_factorial=True, over_rest=True)


def _uniform(a: int, b: int) -> Reference:
    return Reference(f"DiscUnif({a}, {b})", a, b)


_MAKERS: dict[str, Callable[..., Reference]] = {
    "Poisson": _poisson,
    "Geometric": _geometric,
    "Binomial": _binomial,
    "DiscUnif": _uniform,
}


def read_reference(text: object) -> Reference | None:
    """From R's spelling. None, and R's Bernoulli, mean binary ties."""
    if text is None:
        return None
    wrong = TiewiseError(f"reference must be {_CHOICES}, not {text!r}.")
    try:
        (call,) = parse(text).calls if isinstance(text, str) else ()
    except (FormulaError, ValueError):
        raise wrong from None
    if call.name == "Bernoulli" and not (call.arguments or call.keywords):
        return None
    if call.name not in _MAKERS:
        raise TiewiseError(f"{wrong}{suggestion(call.name, _MAKERS)}")
    try:
        given = signature(_MAKERS[call.name]).bind(*call.arguments, **call.keywords).arguments
    except TypeError:
        raise wrong from None
    if not all(
        type(each) in (int, float) and abs(each) <= MAX_VALUE and each % 1 == 0 for each in given.values()
    ):
        raise TiewiseError(f"The limits in {text!r} must be whole numbers, of {MAX_VALUE:,} at most.")
    reference = _MAKERS[call.name](**{name: int(each) for name, each in given.items()})
    if reference.most is not None and reference.most <= reference.least:
        raise TiewiseError(f"{reference.name} leaves a tie no choice of values. Give it a wider range.")
    return reference
