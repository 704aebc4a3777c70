"""The priors of p2, j2 and b2: their defaults, and their form for the compiled sampler."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import numpy as np

from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.posterior.log_density import CompiledPrior
from tiewise.errors import TiewiseError
from tiewise.model.actors.variances import KINDS, RECEIVER, SENDER
from tiewise.model.priors import FOR_COEFFICIENTS, FOR_SDS, Forms, Prior, read_prior, replaced

_T_FREEDOM, _DENSITY_SCALE, _RECIPROCITY_SCALE = 7, 2.5, 2.0
"""Of j2's t priors, per SD of a predictor, as in Zijlstra (2017)."""
_NORMAL_SD = 10
"""Of p2's and b2's normal priors, per SD of a predictor, as for p2 in R's dyads."""
_FOR_COVARIANCE = dict.fromkeys(["huang_wand", "inverse_wishart"], ("df", "sender_scale", "receiver_scale"))
_COVARIANCE = "actor_covariance"
_DEFAULT_COVARIANCE = "huang_wand(2, 1, 1)"
"""A uniform correlation, and half-t SDs, which can come as near to 0 as the data ask."""
_FARTHEST_MEAN = 10
"""In SDs. Beyond it, a slope of 0.25 per SD moves an intercept by more than the scale of j2's prior."""
_DEFAULT_SD = "half_t(3, 1)"
LOADING_PRIOR = Prior("t", {"df": 3, "mean": 0, "scale": 0.5**0.5})
"""Of an effect's slope on a standardised initial degree. Two such slopes together explain an SD of about 1,
which is the scale of the SDs' own priors."""
_ABSENT_FREEDOM = 3.0
"""For a kind of effect that the model lacks. Its variates are drawn and never used."""
_PUBLISHED = {_COVARIANCE: "inverse_wishart(3, 1, 1)"}
"""Where the priors of Zijlstra (2017) and of R's dyads differ from the defaults."""


def chosen_priors(
    marginal: bool, coefficients: Coefficients, given: Mapping[str, str] | str
) -> dict[str, Prior]:
    """The defaults, but for those `given`. The only text that `given` can be is "published"."""
    priors: dict[str, Prior] = {}
    allowed: dict[str, Forms] = {}
    for name, part, sd in zip(coefficients.names, coefficients.parts, coefficients.sds, strict=True):
        scale = (_RECIPROCITY_SCALE if part == "reciprocity" else _DENSITY_SCALE) / sd
        t = Prior("t", {"df": _T_FREEDOM, "mean": 0, "scale": scale})
        priors[name] = t if marginal else Prior("normal", {"mean": 0, "sd": _NORMAL_SD / sd})
        allowed[name] = FOR_COEFFICIENTS
    for name in dict.fromkeys(_spread_names(coefficients).values()):
        allowed[name] = _FOR_COVARIANCE if name == _COVARIANCE else FOR_SDS
        priors[name] = read_prior(
            name, _DEFAULT_COVARIANCE if name == _COVARIANCE else _DEFAULT_SD, allowed[name]
        )
    if isinstance(given, str):
        given = {name: text for name, text in _PUBLISHED.items() if name in priors}
    priors = replaced(priors, allowed, given)
    if (
        (covariance := priors.get(_COVARIANCE))
        and covariance.name == "inverse_wishart"
        and covariance.freedom <= 1
    ):
        raise TiewiseError(
            f"The inverse Wishart prior needs more than 1 degree of freedom, not {str(covariance)!r}."
        )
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
    freedoms, scales = np.full(len(KINDS), _ABSENT_FREEDOM), np.ones(len(KINDS))
    for kind, name in _spread_names(coefficients).items():
        freedoms[kind], scales[kind] = priors[name].freedom, priors[name].scale
    if _COVARIANCE in priors:
        scales[SENDER] = priors[_COVARIANCE].arguments["sender_scale"]
    standardise = rows / np.array([[prior.scale] for prior in own])
    freedom = np.array([prior.freedom for prior in own], float)
    wishart = _COVARIANCE in priors and priors[_COVARIANCE].name == "inverse_wishart"
    return CompiledPrior(design.kind, design.counts, standardise, freedom, freedoms, scales, wishart)
