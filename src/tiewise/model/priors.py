"""Priors as text that a user can read and replace, such as `t(7, 0, 2.5)`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.formula import parse

Forms = Mapping[str, tuple[str, ...]]
"""The distributions that a parameter can have, each with the names of its arguments. A scale comes last."""

FOR_COEFFICIENTS = {"normal": ("mean", "sd"), "t": ("df", "mean", "scale"), "cauchy": ("mean", "scale")}
FOR_SDS = {"half_t": ("df", "scale")}


@dataclass(frozen=True)
class Prior:
    name: str
    arguments: Mapping[str, float]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{value:.6g}' for value in self.arguments.values())})"

    @property
    def freedom(self) -> float:
        return self.arguments.get("df", 1.0 if self.name == "cauchy" else math.inf)

    @property
    def scale(self) -> float:
        return list(self.arguments.values())[-1]


def read_prior(parameter: str, text: str, known: Forms) -> Prior:
    """The prior of `parameter` that `text` states in one of the `known` forms."""
    forms = " or ".join(f"{name}({', '.join(keys)})" for name, keys in known.items())
    wrong = TiewiseError(
        f"The prior of {parameter} must be {forms}, with positive scales and df, not {text!r}."
    )
    try:
        (call,) = parse(text).calls
        keys = known[call.name]
        given = dict(zip(keys[: len(call.arguments)], call.arguments, strict=True)) | call.keywords
    except (TiewiseError, KeyError, ValueError):
        raise wrong from None
    numbers = {key: float(value) for key in keys if isinstance(value := given.get(key), int | float)}
    proper = all(math.isfinite(value) and (value > 0 or key == "mean") for key, value in numbers.items())
    if not proper or not len(numbers) == len(keys) == len(call.arguments) + len(call.keywords):
        raise wrong
    return Prior(call.name, numbers)


def replaced(
    defaults: Mapping[str, Prior], forms: Mapping[str, Forms], given: Mapping[str, str]
) -> dict[str, Prior]:
    """The defaults, with those replaced whose names match a key of `given`. `*` matches any text."""
    priors = dict(defaults)
    for pattern, text in given.items():
        matches = [pattern] if pattern in priors else [name for name in priors if fnmatchcase(name, pattern)]
        if not matches:
            raise TiewiseError(
                f"priors has {pattern!r}, which the model lacks.{suggestion(pattern, priors)} "
                f"It has priors for {listing(priors, 30)}."
            )
        priors |= {name: read_prior(name, text, forms[name]) for name in matches}
    return priors
