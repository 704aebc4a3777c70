"""Counts and levels, which many functions take: refusing those that make no sense."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from statistics import NormalDist

from tiewise.errors import TiewiseError, listing, suggestion


def check_count(name: str, value: object, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        allowed = f", {least} or more" if most == math.inf else f" from {least} to {most:,}"
        raise TiewiseError(f"{name} must be a whole number{allowed}, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        words = [choice for choice in choices if choice]
        raise TiewiseError(
            f"{name} is one of {listing(words)}, not {value!r}.{suggestion(str(value), words)}"
        )


def check_level(value: object, name: str = "level", example: float = 0.95) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise TiewiseError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")


def normal_quantile(level: float) -> float:
    """The half-width, in standard errors, of an interval that covers `level`."""
    check_level(level)
    return NormalDist().inv_cdf((1 + level) / 2)
