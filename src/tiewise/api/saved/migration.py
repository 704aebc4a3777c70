"""Fits saved in earlier formats, restated so that they mean what they meant when defaults were others."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from tiewise.api.families import FAMILIES
from tiewise.api.saved.old_formulas import restated
from tiewise.network import Network


def from_format_1(family: str, network: Network, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that say, in format 2, what a fit of format 1 did."""
    options = restated(options, network)
    if family == "tergm":
        # Changing attributes were read at the modelled wave, and the first wave was never modelled.
        options |= {"lag": 0, "pool": False}
        # A pair was left out only where a term read its unobserved earlier tie.
        options["held"] = "as read"
    if FAMILIES[family] == "dyadic":
        # Waves were pooled without a question, and changing attributes were read at the modelled wave.
        pooled = len(network.wave_names) > 1 and "memory" not in (options["density"] or "")
        options |= {"lag": 0 if network.has_changing_predictors else None, "pool": pooled}
    if family in ("p2", "j2") and options["method"] == "mcmc":
        options["priors"] = _published_priors(options["priors"])
    return options


def _published_priors(given: Mapping[str, str] | None) -> dict[str, str] | str:
    """The priors that were not replaced were the published ones."""
    if not given:
        return "published"
    if any(fnmatchcase("actor_covariance", pattern) for pattern in given):
        return dict(given)
    return {**given, "actor_covariance": "inverse_wishart(3, 1, 1)"}
