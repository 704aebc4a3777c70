"""The options of a fit of format 1, restated so that they mean what they meant when defaults were others.

Each family's record names its upgrade. `old_formulas` restates the formulas, which is the same for all.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tiewise.network import Network

Upgrade = Callable[["Network", Mapping[str, Any]], dict[str, Any]]
"""From the data and the saved options to the options that must be set or replaced."""


def taper_as_a_width(options: Mapping[str, Any]) -> dict[str, Any]:
    """`taper=True` was the width 2, in either format. A fit now records the width that it found."""
    return {**options, "taper": 2.0} if options.get("taper") is True else dict(options)


def groups_as_alike(network: Network, options: Mapping[str, Any]) -> dict[str, Any]:
    """All groups had the same coefficients."""
    return {"vary": False if len(network.group_names) > 1 else None}


def transitions_as_modelled(network: Network, options: Mapping[str, Any]) -> dict[str, Any]:
    """Changing attributes were read at the modelled wave, and the first wave was never modelled.

    A pair was left out only where a term read its unobserved earlier tie.
    """
    return {"lag": 0, "pool": False, "held": "as read"} | groups_as_alike(network, options)


def waves_as_pooled(network: Network, options: Mapping[str, Any]) -> dict[str, Any]:
    """Waves were pooled without a question, changing attributes were read at the modelled wave, and all
    groups had the same slopes.
    """
    pooled = len(network.wave_names) > 1 and "memory" not in (options["density"] or "")
    lag = 0 if network.has_changing_predictors else None
    return {"lag": lag, "pool": pooled, "vary": len(network.group_names) < 2}


def waves_and_priors_as_they_were(network: Network, options: Mapping[str, Any]) -> dict[str, Any]:
    changed = waves_as_pooled(network, options)
    if options["method"] == "mcmc":
        changed["priors"] = _published_priors(options["priors"])
    return changed


def _published_priors(given: Mapping[str, str] | None) -> dict[str, str] | str:
    """The priors that were not replaced were the published ones."""
    if not given:
        return "published"
    if any(fnmatchcase("actor_covariance", pattern) for pattern in given):
        return dict(given)
    return {**given, "actor_covariance": "inverse_wishart(3, 1, 1)"}
