"""Fits saved in earlier formats, restated so that they mean what they meant when defaults were others."""

from collections.abc import Mapping
from typing import Any


def from_format_1(family: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that say, in format 2, what a fit of format 1 did."""
    options = dict(options)
    if family == "tergm":
        # Changing attributes were read at the modelled wave, and the first wave was never modelled.
        options |= {"lag": 0, "pool": False}
        # A pair was left out only where a term read its unobserved earlier tie.
        options["held"] = "as read"
    return options
