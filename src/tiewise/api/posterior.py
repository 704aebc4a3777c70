"""Priors, cross-validation and ArviZ, for any posterior."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tiewise.api.fit import Fit
from tiewise.checks.predictive.leave_one_out import loo_table
from tiewise.errors import TiewiseError
from tiewise.model.posterior import prior_table
from tiewise.report.arviz import data_tree


def _require_fit(fit: object, function: str) -> None:
    if not isinstance(fit, Fit):
        raise TiewiseError(f"{function} takes a fit with a posterior, not a {type(fit).__name__}.")


def priors(fit: Fit) -> pd.DataFrame:
    """The priors of a posterior, written as `priors=` takes them."""
    _require_fit(fit, "priors")
    return prior_table(fit.model, fit.estimate)


def loo(fits: Sequence[Fit], *, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Compare posteriors by how well each predicts a dyad from all the others.

    The best comes first. `elpd` sums the log predictive densities, `p_loo` is the effective number of
    parameters, and `unreliable` counts the dyads whose Pareto k is above 0.7.

    Args:
        fits: One fit or more of p2, j2 or b2 to the same ties.
        names: A name for each fit. By default its family, numbered if that does not tell them apart.
    """
    if not isinstance(fits, Sequence) or not fits:
        raise TiewiseError("loo takes a list of fits, as in loo([fit1, fit2]).")
    for fit in fits:
        _require_fit(fit, "loo")
    families = [fit.family for fit in fits]
    if names is None:
        distinct = len(set(families)) == len(fits)
        names = families if distinct else [f"{family} ({k + 1})" for k, family in enumerate(families)]
    if not len(names) == len(set(names)) == len(fits):
        raise TiewiseError(f"names must be {len(fits)} different names, one for each fit, not {names}.")
    return loo_table({name: (fit.model, fit.estimate) for name, fit in zip(names, fits, strict=True)})


def to_arviz(fit: Fit, *, log_likelihood: bool = False) -> Any:
    """The draws of a posterior, with the actors' and groups' effects, as ArviZ's DataTree.

    Args:
        log_likelihood: Add each observed dyad's log-likelihood at each draw.
    """
    _require_fit(fit, "to_arviz")
    return data_tree(fit.model, fit.estimate, log_likelihood=log_likelihood)
