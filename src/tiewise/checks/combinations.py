"""Weighted sums of coefficients, from a user's text or weights."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing, suggestion

_SIGN_AND_FACTOR = re.compile(r"\s*([+-]?)\s*(?:((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*\*\s*)?")


def weights_of(combination: str | Mapping[str, float], names: Sequence[str]) -> Floats:
    """A weight for each of `names`, from a sum such as "a - 2*b" or from weights by name."""
    if not isinstance(combination, str | Mapping | pd.Series):
        example = {names[-1]: 1}
        raise TiewiseError(
            f"A contrast is a sum in text, such as 'a - 2*b', or weights by name, such as {example}, "
            f"not {combination!r}. The fit has {listing(names)}."
        )
    parts = _parse(combination, names) if isinstance(combination, str) else combination.items()
    weights = np.zeros(len(names))
    for name, weight in parts:
        if name not in names:
            raise _unknown(str(name), names)
        if not isinstance(weight, Real):
            raise TiewiseError(f"The weight of {name} must be a number, not {weight!r}.")
        weights[names.index(name)] += weight
    if not weights.any() or not np.isfinite(weights).all():
        raise TiewiseError("A contrast needs finite weights that are not all 0, as in 'a + b' or 'a - 2*b'.")
    return weights


def _unknown(name: str, names: Sequence[str]) -> TiewiseError:
    return TiewiseError(f"No coefficient {name!r}.{suggestion(name, names)} The fit has {listing(names)}.")


def _parse(text: str, names: Sequence[str]) -> list[tuple[str, float]]:
    """Names may hold spaces and signs, so each step takes the longest name that the text goes on with."""
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    known = re.compile(rf"({choices})\s*(?=[+-]|\Z)")
    parts, position = [], 0
    while position < len(text):
        start = _SIGN_AND_FACTOR.match(text, position)
        assert start is not None  # every part of that pattern is optional
        name = known.match(text, start.end())
        if name is None:
            raise _unknown(re.split(r"[+-]", text[start.end() :])[0].strip(), names)
        parts.append((name[1], float(start[1] + (start[2] or "1"))))
        position = name.end()
    return parts
