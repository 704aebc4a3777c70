"""Priors as text that a user can read and replace, such as `t(7, 0, 2.5)`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.design import KINDS, RECEIVER, SENDER, Design
from tiewise.dyadic.posterior.log_density import CompiledPrior
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.formula import parse

_FOR_COEFFICIENTS = {"normal": ("mean", "sd"), "t": ("df", "mean", "scale"), "cauchy": ("mean", "scale")}
_FOR_SDS = {"half_t": ("df", "scale")}
_FOR_COVARIANCE = dict.fromkeys(["huang_wand", "inverse_wishart"], ("df", "sender_scale", "receiver_scale"))
_COVARIANCE = "actor_covariance"
_DEFAULT_COVARIANCE = "huang_wand(2, 1, 1)"
"""A uniform correlation, and half-t SDs, which can come as near to 0 as the data ask."""
_FARTHEST_MEAN = 10
"""In SDs. Beyond it, a slope of 0.25 per SD moves an intercept by more than the scale of j2's prior."""
_DEFAULT_SD = "half_t(3, 1)"
_PUBLISHED = {_COVARIANCE: "inverse_wishart(3, 1, 1)"}
"""Where the priors of Zijlstra (2017) and of R's dyads differ from the defaults."""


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


def _read(parameter: str, text: str, known: Mapping[str, tuple[str, ...]]) -> Prior:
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
    if call.name == "inverse_wishart" and numbers["df"] <= 1:
        raise TiewiseError(f"The inverse Wishart prior needs more than 1 degree of freedom, not {text!r}.")
    return Prior(call.name, numbers)


def chosen_priors(
    marginal: bool, coefficients: Coefficients, given: Mapping[str, str] | str
) -> dict[str, Prior]:
    """The defaults, with those replaced whose names match a key of `given`. `*` matches any text.

    The only text that `given` can be is "published".
    """
    priors: dict[str, Prior] = {}
    allowed: dict[str, Mapping[str, tuple[str, ...]]] = {}
    for name, part, sd in zip(coefficients.names, coefficients.parts, coefficients.sds, strict=True):
        scale = (2.0 if part == "reciprocity" else 2.5) / sd
        t = Prior("t", {"df": 7, "mean": 0, "scale": scale})
        priors[name] = t if marginal else Prior("normal", {"mean": 0, "sd": 10 / sd})
        allowed[name] = _FOR_COEFFICIENTS
    for name in dict.fromkeys(_spread_names(coefficients).values()):
        allowed[name] = _FOR_COVARIANCE if name == _COVARIANCE else _FOR_SDS
        priors[name] = _read(name, _DEFAULT_COVARIANCE if name == _COVARIANCE else _DEFAULT_SD, allowed[name])
    if isinstance(given, str):
        given = {name: text for name, text in _PUBLISHED.items() if name in priors}
    for pattern, text in given.items():
        matches = [pattern] if pattern in priors else [name for name in priors if fnmatchcase(name, pattern)]
        if not matches:
            raise TiewiseError(
                f"priors has {pattern!r}, which the model lacks.{suggestion(pattern, priors)} "
                f"It has priors for {listing(priors, 30)}."
            )
        priors |= {name: _read(name, text, allowed[name]) for name in matches}
    return priors


def require_near_zero(coefficients: Coefficients, given: Mapping[str, str] | str) -> None:
    """Refuse a default prior for an intercept that holds far outside the data: it would flatten a slope."""
    if coefficients.centred:
        return
    patterns = [] if isinstance(given, str) else list(given)
    distances = np.abs(coefficients.means) / coefficients.sds
    for name, first, distance in zip(coefficients.names, coefficients.intercepts, distances, strict=True):
        intercept = coefficients.names[first]
        if distance > _FARTHEST_MEAN and not any(fnmatchcase(intercept, pattern) for pattern in patterns):
            raise TiewiseError(
                f"The predictor of {name} lies {distance:,.0f} standard deviations from 0, where {intercept} "
                f"holds with center=False, so the prior of {intercept} would pull {name} toward 0. "
                f"Leave out center=False, or give {intercept} a prior of your own."
            )


def _spread_names(coefficients: Coefficients) -> dict[int, str]:
    """By kind of effect, the name of its prior."""
    names = {v.row: v.name.replace("_variance", "_sd") for v in coefficients.variances}
    return names | dict.fromkeys([SENDER, RECEIVER], _COVARIANCE) if RECEIVER in names else names


def compiled_prior(design: Design, coefficients: Coefficients, priors: Mapping[str, Prior]) -> CompiledPrior:
    own = [priors[name] for name in coefficients.names]
    rows = np.column_stack([coefficients.report, [-prior.arguments["mean"] for prior in own]])
    freedoms, scales = np.full(len(KINDS), 3.0), np.ones(len(KINDS))
    for kind, name in _spread_names(coefficients).items():
        freedoms[kind], scales[kind] = priors[name].freedom, priors[name].scale
    if _COVARIANCE in priors:
        scales[SENDER] = priors[_COVARIANCE].arguments["sender_scale"]
    standardise = rows / np.array([[prior.scale] for prior in own])
    freedom = np.array([prior.freedom for prior in own], float)
    wishart = _COVARIANCE in priors and priors[_COVARIANCE].name == "inverse_wishart"
    return CompiledPrior(design.kind, design.counts, standardise, freedom, freedoms, scales, wishart)
