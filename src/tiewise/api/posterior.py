"""What only a dyadic regression offers: priors, dyads' probabilities, cross-validation and ArviZ."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.api.fit import Fit
from tiewise.arrays import Bools
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED
from tiewise.dyadic.model import DyadicModel
from tiewise.dyadic.posterior.leave_one_out import leave_one_out, log_likelihoods
from tiewise.dyadic.prediction.probabilities import all_parameters, mean_cells
from tiewise.errors import TiewiseError

_MOST_EXPORTED_VALUES = 250_000_000


def _model(fit: Fit, function: str, posterior: bool = True) -> DyadicModel:
    model = fit.model if isinstance(fit, Fit) else None
    if not isinstance(model, DyadicModel) or (posterior and fit.estimate.method != "mcmc"):
        wanted = 'p2, j2 or b2 with method="mcmc"' if posterior else "p1, j1, p2, j2 or b2"
        raise TiewiseError(f"{function} takes a fit of {wanted}.")
    return model


def _observed(model: DyadicModel) -> Bools:
    return np.asarray(np.any(model.dyads.states < UNOBSERVED, axis=1))


def priors(fit: Fit) -> pd.DataFrame:
    """The priors of a posterior, written as `priors=` takes them."""
    chosen = _model(fit, "priors").priors
    return pd.DataFrame({"prior": [str(prior) for prior in chosen.values()]}, pd.Index(chosen, name="name"))


def predict_dyads(fit: Fit) -> pd.DataFrame:
    """The probability that each dyad is null, one-way from either of its actors, or mutual."""
    model = _model(fit, "predict_dyads", posterior=False)
    if not model.asked.directed:
        raise TiewiseError("An undirected dyad has only one tie. predict gives its probability.")
    cells = mean_cells(model.design, fit.estimate)
    return model.dyad_names().assign(
        null=cells[0], from_first=cells[1], from_second=cells[2], mutual=cells[3]
    )


def _sorted_outcomes(model: DyadicModel) -> pd.DataFrame:
    """The observed dyads in an order that does not depend on the roster's, indexed by their position."""
    table, states = model.dyad_names(), model.dyads.states
    turned = (table["first"] > table["second"]).to_numpy()
    table.loc[turned, ["first", "second"]] = table.loc[turned, ["second", "first"]].to_numpy()
    table[["there", "back"]] = np.where(turned[:, None] & model.asked.directed, states[:, ::-1], states)
    return table[_observed(model)].astype({"wave": str}).sort_values(["wave", "first", "second"])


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
    models, families = [_model(fit, "loo") for fit in fits], [fit.family for fit in fits]
    if names is None:
        distinct = len(set(families)) == len(fits)
        names = families if distinct else [f"{family} ({k + 1})" for k, family in enumerate(families)]
    if not len(names) == len(set(names)) == len(fits):
        raise TiewiseError(f"names must be {len(fits)} different names, one for each fit, not {names}.")
    outcomes = [_sorted_outcomes(model) for model in models]
    if not all(np.array_equal(outcomes[0].to_numpy(), other.to_numpy()) for other in outcomes[1:]):
        raise TiewiseError("These fits model different ties, so their predictions are not comparable.")
    found = [
        leave_one_out(m.design, all_parameters(fit.estimate)) for m, fit in zip(models, fits, strict=True)
    ]
    densities = np.array([one.left_out[rows.index] for one, rows in zip(found, outcomes, strict=True)])
    differences = densities - densities[densities.sum(axis=1).argmax()]
    columns = {
        "elpd": densities.sum(axis=1),
        "std_error": densities.std(axis=1) * math.sqrt(densities.shape[1]),
        "p_loo": [np.sum(one.fitted - one.left_out) for one in found],
        "difference": differences.sum(axis=1),
        "difference_error": differences.std(axis=1) * math.sqrt(densities.shape[1]),
        "unreliable": [np.count_nonzero(one.shape > 0.7) for one in found],
    }
    return pd.DataFrame(columns, pd.Index(names, name="model")).sort_values("elpd", ascending=False)


def to_arviz(fit: Fit, *, log_likelihood: bool = False) -> Any:
    """The draws of a posterior, with the actors' and groups' effects, as ArviZ's DataTree.

    Args:
        log_likelihood: Add each observed dyad's log-likelihood at each draw.
    """
    model, estimate = _model(fit, "to_arviz"), fit.estimate
    try:
        from arviz_base import from_dict
    except ImportError:
        raise TiewiseError("to_arviz needs ArviZ. Install it with: pip install arviz-base") from None
    assert estimate.draws is not None
    with_effects = estimate.draws[:, :: estimate.arrays["stride"][0]]
    groups = {"posterior": dict(zip(estimate.names, np.moveaxis(with_effects, 2, 0), strict=True))}
    effects, coords, dims = estimate.arrays["parameters"][..., model.design.coefficients :], {}, {}
    for effect, rows in model.effect_names().groupby("effect", sort=False):
        owner = "group" if effect.startswith("group") else "actor"
        groups["posterior"][f"{effect}_effect"] = effects[..., rows.index]
        coords[owner], dims[f"{effect}_effect"] = list(rows["actor"]), [owner]
    if log_likelihood:
        draws = all_parameters(estimate)
        if len(draws) * len(model.design.outcomes) > _MOST_EXPORTED_VALUES:
            raise TiewiseError(
                "Every dyad's log-likelihood at every draw would take over 2 GB. Use loo instead."
            )
        values = np.vstack(list(log_likelihoods(model.design, draws)))[_observed(model)]
        groups["log_likelihood"], dims["ties"] = {"ties": values.T.reshape(*effects.shape[:2], -1)}, ["dyad"]
    return from_dict(groups, coords=coords, dims=dims)
