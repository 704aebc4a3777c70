"""From the estimates of separate groups to a meta-regression of each coefficient."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.errors import DataError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.meta.regression import MetaRegression
from tiewise.network import Network
from tiewise.network.description import counted
from tiewise.options import normal_quantile

_MEAN_OF = re.compile(r"mean\((.+)\)")
_VARIANCES = ("_variance", "_covariance", "_sd")
"""The endings of parameters whose errors grow with their estimates, so that weights would bias their mean."""
_ABSENT, _INFINITE, _UNDETERMINED = "not in the model of", "infinite in", "undetermined in"
_OTHER_MEANING = "of another meaning in"


@dataclass(frozen=True, eq=False)
class MetaAnalysis:
    table: pd.DataFrame
    """By coefficient, its mean; and by `coefficient:predictor`, a slope."""
    heterogeneity: pd.DataFrame
    """By coefficient: tau, lower, upper, q, df, p_value, i_squared. With predictors, of what they leave."""
    groups: pd.DataFrame
    """Each group's own estimate of each coefficient. `left_out` says why one was not used."""
    level: float
    notes: tuple[str, ...]
    advice: tuple[str, ...]


def _group_value(group: str, network: Network, predictor: str) -> float | str:
    if predictor == "size" and predictor not in network.attributes:
        return float(len(network.ids))
    averaged = _MEAN_OF.fullmatch(predictor)
    name = averaged[1].strip("\"' ") if averaged else predictor
    attribute = network.attribute(name)
    values = pd.Series(attribute.values.ravel()).dropna()
    if values.empty:
        raise DataError(f"{name!r} is blank for all of {group}. Fill it in, or leave out that group.")
    if averaged and not attribute.numeric:
        raise DataError(f"{predictor} needs numbers, and {name!r} holds text. Code it as 0 and 1.")
    if averaged:
        return float(values.mean())
    if values.nunique() > 1:
        raise DataError(
            f"{name!r} differs within {group}, and a predictor must describe whole groups. "
            f"For the group's average of a number, write mean({name})."
        )
    return float(values.iloc[0]) if attribute.numeric else str(values.iloc[0])


def group_predictors(networks: Mapping[str, Network], predictors: Sequence[str]) -> pd.DataFrame:
    """Groups by centred columns. Text gives a column to each level but the first."""
    columns = {}
    for name in predictors:
        values = pd.Series({group: _group_value(group, data, name) for group, data in networks.items()})
        if values.nunique() < 2:
            raise DataError(f"{name} is the same in every group, so it explains nothing. Leave it out.")
        if pd.api.types.is_numeric_dtype(values):
            columns[name] = values
        else:
            levels = sorted(values.astype(str).unique())
            columns |= {f"{name}.{level}": 1.0 * (values.astype(str) == level) for level in levels[1:]}
    table = pd.DataFrame(columns, index=list(networks))
    return table - table.mean()


def _own_estimates(estimate: Estimate) -> Iterator[tuple[str, str, float, float]]:
    """Name, label, estimate and error. A known bias is taken off, since it would not average out."""
    biases = estimate.arrays.get("bias", np.zeros(len(estimate.names)))
    for name, label, unit in zip(estimate.names, estimate.labels, np.eye(len(biases)), strict=True):
        if name not in estimate.fixed and not _is_variance(name, estimate) and name not in _rates(estimate):
            value, error = estimate.combination(unit)
            yield name, label, value - float(unit @ biases), error


def _is_variance(name: str, estimate: Estimate) -> bool:
    return name in estimate.not_log_odds and name.endswith(_VARIANCES)


def _rates(estimate: Estimate) -> list[str]:
    """Those of an actor-oriented model. Their errors grow with their estimates, as variances' do."""
    return [*map(str, estimate.arrays.get("positive", ()))]


def _group_table(estimates: Mapping[str, Estimate], level: float) -> pd.DataFrame:
    rows = [(group, *row) for group, estimate in estimates.items() for row in _own_estimates(estimate)]
    table = pd.DataFrame(rows, columns=["group", "name", "label", "estimate", "std_error"])
    every = pd.MultiIndex.from_product([table["name"].unique(), list(estimates)], names=["name", "group"])
    table = table.set_index(["name", "group"]).reindex(every).reset_index()
    usual = table.groupby("name")["label"].transform(lambda labels: labels.value_counts().idxmax())
    reasons = {
        _ABSENT: table["label"].isna(),
        _OTHER_MEANING: table["label"] != usual,
        _INFINITE: np.isinf(table["estimate"]),
        _UNDETERMINED: ~(table["std_error"] > 0),
    }
    reach = normal_quantile(level) * table["std_error"]
    return table[["group", "name", "estimate", "std_error"]].assign(
        lower=table["estimate"] - reach,
        upper=table["estimate"] + reach,
        left_out=np.select(list(reasons.values()), list(reasons), ""),
        label=usual,
    )


def _left_out_notes(groups: pd.DataFrame) -> Iterator[str]:
    for (name, reason), rows in groups[groups["left_out"] != ""].groupby(["name", "left_out"], sort=False):
        named = listing(rows["group"], len(rows))
        yield f"{name} is {reason} {counted(len(rows), 'group')}, left out of its mean: {named}."


def _regression(rows: pd.DataFrame, predictors: pd.DataFrame) -> MetaRegression | None:
    columns = np.column_stack([np.ones(len(rows)), predictors.loc[rows["group"]].to_numpy(float)])
    if len(rows) <= columns.shape[1] or np.linalg.matrix_rank(columns) < columns.shape[1]:
        return None
    return MetaRegression(rows["estimate"].to_numpy(), rows["std_error"].to_numpy() ** 2, columns)


def meta_analysis(
    estimates: Mapping[str, Estimate], predictors: pd.DataFrame, level: float, notes: Sequence[str]
) -> MetaAnalysis:
    groups, parts, spreads, unpooled = _group_table(estimates, level), [], {}, []
    for name, rows in groups.groupby("name", sort=False):
        used, label = rows[rows["left_out"] == ""], rows["label"].iloc[0]
        if (regression := _regression(used, predictors)) is None:
            unpooled.append(name)
            continue
        tau = regression.tau()
        index = pd.Index([name, *(f"{name}:{column}" for column in predictors)], name="name")
        labels = [label, *(f"{label} × {column}" for column in predictors)]
        part = pd.DataFrame(regression.coefficients(tau, level), index)
        parts.append(part.assign(groups=len(used), label=labels))
        spreads[name] = regression.heterogeneity(tau, level)
    too_few = f"it takes finite estimates in {predictors.shape[1] + 2} groups or more"
    if predictors.shape[1]:
        too_few += ", among which no predictor follows from the others"
    if not parts:
        raise DataError(f"No coefficient has a mean: {too_few}. Use fewer terms or predictors.")
    notes = [*notes, *_left_out_notes(groups)]
    if unpooled:
        notes.append(f"There is no mean of {listing(unpooled, len(unpooled))}: {too_few}.")
    if predictors.shape[1]:
        notes.append("Predictors are centred, so a coefficient's own row holds for an average group.")
    first = next(iter(estimates.values()))
    if any("bias" in estimate.arrays for estimate in estimates.values()):
        notes.append("Each group's estimates were first corrected for the bias of fixed effects.")
    if variances := [name for name in first.names if _is_variance(name, first)]:
        notes.append(f"Variances are not averaged: {listing(variances)}.")
    if _rates(first):
        notes.append("Rates of change belong to their groups and periods, and are not averaged.")
    advice = []
    if (groups["left_out"] == _INFINITE).any():
        advice.append(
            "The groups with infinite estimates are the most extreme, so leaving them out biases a mean. "
            "One fit of all the groups, with vary=True, counts them."
        )
    heterogeneity = pd.DataFrame(list(spreads.values()), pd.Index(list(spreads), name="name"))
    return MetaAnalysis(
        pd.concat(parts), heterogeneity, groups.drop(columns="label"), level, tuple(notes), tuple(advice)
    )
