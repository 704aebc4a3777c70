"""Which options go with a Bayesian fit, and why the others cannot."""

from collections.abc import Mapping
from typing import Any

from tiewise.errors import TiewiseError
from tiewise.network import Network

_FINEST = 0.005
"""The work grows with the fourth power of the precision, as networks and coefficients both need draws."""
_REASONS = {
    "errors": "a posterior gives its own intervals",
    "taper": "a taper is centred on the observed statistics, so the tapered model is no likelihood of them",
    "imputations": "its posterior is given the attributes and the earlier waves, and has no model for them",
}


def check_bayesian(network: Network, options: Mapping[str, Any]) -> None:
    priors = options["priors"]
    if options["method"] != "bayes":
        if priors is not None:
            raise TiewiseError(f'priors are for method="bayes", and method="{options["method"]}" uses none.')
        return
    if priors is not None and not (
        isinstance(priors, dict) and all(isinstance(name, str) for name in priors)
    ):
        raise TiewiseError(
            f'priors must be a dict by name, such as {{"gwesp*": "normal(0, 2)"}}, not {priors!r}.'
        )
    for option, reason in _REASONS.items():
        if options[option]:
            raise TiewiseError(
                f'method="bayes" cannot take {option}=, because {reason}. Leave out one of the two.'
            )
    if isinstance(options["precision"], float) and 0 < options["precision"] < _FINEST:
        raise TiewiseError(
            f'method="bayes" takes a precision of {_FINEST} or more. A finer one would take hours.'
        )
    vary = options.get("vary")
    if vary or (vary is not False and len(network.group_names) > 1):
        raise TiewiseError(
            'method="bayes" has no model of how groups differ, and its intervals are too narrow if they do. '
            'Use method="mle", which allows for that; or fit_groups, for a posterior of each group; or say '
            "that all groups share their coefficients with vary=False."
        )
