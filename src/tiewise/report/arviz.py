"""A posterior in the form that ArviZ reads."""

import math
from typing import Any

import numpy as np

from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.posterior import as_pointwise, as_posterior

_MOST_LOG_LIKELIHOODS = 250_000_000
"""2 GB."""


def data_tree(model: object, estimate: Estimate, *, log_likelihood: bool) -> Any:
    """The draws with their random effects, and on request with each observed dyad's log-likelihood."""
    posterior = as_posterior(model, estimate, "to_arviz")
    try:
        from arviz_base import from_dict
    except ImportError:
        raise TiewiseError("to_arviz needs ArviZ. Install it with: pip install arviz-base") from None
    draws = posterior.kept_draws(estimate)
    groups = {"posterior": dict(zip(estimate.names, np.moveaxis(draws, 2, 0), strict=True))}
    coords, dims = {}, {}
    for name, effects in posterior.effect_draws(estimate).items():
        groups["posterior"][name] = effects.values
        coords[effects.owner], dims[name] = effects.names, [effects.owner]
    if log_likelihood:
        pointwise = as_pointwise(model, estimate, "log_likelihood=True")
        shape = *draws.shape[:2], len(pointwise.observed_dyads())
        if math.prod(shape) > _MOST_LOG_LIKELIHOODS:
            raise TiewiseError(
                "Every dyad's log-likelihood at every draw would take over 2 GB. Use loo instead."
            )
        values = np.vstack(list(pointwise.log_likelihoods(estimate)))
        groups["log_likelihood"], dims["ties"] = {"ties": values.T.reshape(shape)}, ["dyad"]
    return from_dict(groups, coords=coords, dims=dims)
