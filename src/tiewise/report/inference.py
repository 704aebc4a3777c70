"""An estimate as numbers: the table of coefficients, and contrasts between them."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.checks.combinations import weights_of
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.model.estimate import Estimate
from tiewise.options import normal_quantile


def is_posterior(estimate: Estimate) -> bool:
    return estimate.method == "mcmc"


def _inference(estimate: Estimate, weights: Floats, level: float) -> dict[str, float]:
    value, error = estimate.combination(weights)
    row = {"estimate": value, **dict.fromkeys(["std_error", "lower", "upper", "p_value"], math.nan)}
    used = np.flatnonzero(weights)
    if not math.isfinite(value) or all(estimate.names[k] in estimate.fixed for k in used):
        return row
    half = estimate.quantile(level, weights) * error
    centre = value - float(weights @ estimate.arrays["bias"]) if "bias" in estimate.arrays else value
    lower, upper = centre - half, centre + half
    if estimate.draws is not None:
        drawn = estimate.draws[:, :, used] @ weights[used]
        lower, upper = np.nanquantile(drawn, [(1 - level) / 2, (1 + level) / 2])
    p_value = estimate.p_value(centre / error, weights) if error > 0 else math.nan
    return row | {"std_error": error, "lower": lower, "upper": upper, "p_value": p_value}


def coefficient_table(estimate: Estimate, level: float) -> pd.DataFrame:
    """A row per coefficient. Infinite, undetermined and fixed ones have no error, interval or p-value."""
    rows = [_inference(estimate, weights, level) for weights in np.eye(len(estimate.names))]
    table = pd.DataFrame(rows, index=pd.Index(estimate.names, name="name"))
    table.insert(2, "mc_error", np.where(table["std_error"].isna(), np.nan, estimate.mc_error))
    if is_posterior(estimate) and estimate.draws is not None:
        table = table.drop(columns="p_value")
        # The Monte Carlo error holds that of a simulated likelihood too, which the draws cannot show.
        table["ess"] = np.minimum(
            effective_size(estimate.draws), (table["std_error"] / table["mc_error"]) ** 2
        )
        table["r_hat"] = np.where(table["std_error"].isna(), np.nan, r_hat(estimate.draws))
    elif estimate.draws is None:
        for name in estimate.not_log_odds:
            if name.endswith(("_variance", "_sd")) or name in estimate.arrays.get("positive", ()):
                _bound_at_zero(table, name, level)
    table["label"] = estimate.labels
    return table


def _bound_at_zero(table: pd.DataFrame, name: str, level: float) -> None:
    """A spread or rate cannot be negative: take its interval on the log scale, and do not test 0."""
    value, error = table.loc[name, ["estimate", "std_error"]]
    with np.errstate(all="ignore"):
        factor = np.exp(normal_quantile(level) * np.float64(error) / value)
        table.loc[name, ["lower", "upper", "p_value"]] = value / factor, value * factor, np.nan


def with_odds_ratios(table: pd.DataFrame, estimate: Estimate) -> pd.DataFrame:
    """The table with `odds_ratio`, `odds_lower` and `odds_upper`, blank for variances and decays."""
    log_odds = table[["estimate", "lower", "upper"]].drop(index=list(estimate.not_log_odds))
    with np.errstate(over="ignore"):
        odds = np.exp(log_odds).set_axis(["odds_ratio", "odds_lower", "odds_upper"], axis=1)
    return table.drop(columns="label").join(odds).join(table["label"])


def covariance_table(estimate: Estimate) -> pd.DataFrame:
    """The covariance of the estimates, blank for those that are not finite."""
    names = list(estimate.names)
    finite = np.isfinite(estimate.limits)
    return pd.DataFrame(np.where(np.outer(finite, finite), estimate.covariance, np.nan), names, names)


def draws_table(estimate: Estimate) -> pd.DataFrame | None:
    if (draws := estimate.draws) is None:
        return None
    index = pd.MultiIndex.from_product(map(range, draws.shape[:2]), names=["chain", "draw"])
    return pd.DataFrame(draws.reshape(len(index), -1), index, list(estimate.names), copy=True)


def contrast(estimate: Estimate, combination: str | Mapping[str, float], level: float) -> pd.Series:
    """The estimate, standard error, interval and p-value of a weighted sum of coefficients."""
    weights = weights_of(combination, estimate.names)
    text = combination if isinstance(combination, str) else None
    row = pd.Series(_inference(estimate, weights, level), name=text)
    return row.drop("p_value") if is_posterior(estimate) else row
