"""What a fit shows of itself, in a terminal, a notebook or a page."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.protocol import Model
from tiewise.network import Network
from tiewise.network.description import counted, headline
from tiewise.report.inference import is_posterior
from tiewise.report.numbers import decimals_for, estimate_text, interval, number, p_text, percent
from tiewise.report.sheet import Sheet


def criteria(likelihood: Likelihood) -> tuple[float, float]:
    """AIC and BIC. As in R's ergm, the sample size is the number of observed, modelled couples."""
    deviance, size = -2 * likelihood.value, likelihood.parameters
    return deviance + 2 * size, deviance + size * float(np.log(likelihood.observations))


def modelled_actors(model: Model) -> int:
    return int(np.any([model.modelled_actors(wave) for wave in model.modelled_waves], axis=0).sum())


def used_pairs(model: Model, estimate: Estimate) -> int:
    """The couples whose observed state the estimate rests on."""
    return estimate.observations or model.observations


def unused_pairs(model: Model, estimate: Estimate) -> int:
    """The couples that were observed, but left out because another tie of their dyad was not."""
    held = sum(
        len(model.held_couples(wave, relation) - model.network.unobserved_couples(wave, relation))
        for wave in model.modelled_waves
        for relation in model.modelled_relations
    )
    return model.observations + held - used_pairs(model, estimate)


def counted_pairs(number: int, network: Network) -> str:
    return counted(number, "ordered pair" if network.directed else "pair")


def extent(model: Model, estimate: Estimate) -> str:
    """How much of the data a fit covers."""
    waves = counted(len(model.modelled_waves), "transition" if model.temporal else "wave")
    pairs = counted_pairs(used_pairs(model, estimate), model.network)
    return f"{counted(modelled_actors(model), 'actor')}, {waves}, {pairs}"


def coefficient_columns(table: pd.DataFrame, estimate: Estimate, level: float) -> dict[str, list[str]]:
    """The table of coefficients as text, by heading."""
    digits = [decimals_for(error) for error in table["std_error"]]
    errors = map(number, table["std_error"], digits)
    centre, spread = ("Mean", "SD") if is_posterior(estimate) else ("Estimate", "Std. error")
    columns = {
        "": list(table.index),
        centre: list(map(estimate_text, table["estimate"], digits)),
        spread: [
            "fixed" if name in estimate.fixed else text
            for name, text in zip(table.index, errors, strict=True)
        ],
    }
    if "odds_ratio" in table:
        columns["Odds ratio"] = list(map(number, table["odds_ratio"], digits))
    bounds = [table.get(f"odds_{end}", table[end]).fillna(table[end]) for end in ("lower", "upper")]
    columns[f"{percent(level)} interval"] = list(map(interval, *bounds, digits))
    if "p_value" in table:
        columns["p"] = list(map(p_text, table["p_value"]))
    else:
        columns["ESS"] = [number(size, 0) for size in table["ess"]]
        columns["R-hat"] = list(map(number, table["r_hat"]))
    return columns | {"Meaning": list(table["label"])}


def remarks(table: pd.DataFrame, estimate: Estimate, likelihood: Likelihood | None) -> list[str]:
    """The sentences under the table."""
    lines = []
    if likelihood is not None:
        error = f" (Monte Carlo error {likelihood.mc_error:.2g})" if likelihood.mc_error else ""
        aic, bic = criteria(likelihood)
        lines.append(f"Log-likelihood {likelihood.value:z.2f}{error}, AIC {aic:.1f}, BIC {bic:.1f}.")
    if estimate.pseudo_deviance is not None and estimate.method == "mple":
        lines.append(f"Pseudo-deviance {estimate.pseudo_deviance:.1f}.")
    worst = (table["mc_error"] / table["std_error"]).max()
    if worst > 0:
        unit = "posterior SDs" if is_posterior(estimate) else "standard errors"
        lines.append(f"The Monte Carlo error of each estimate is at most {worst:.2g} {unit}.")
    if "odds_ratio" in table:
        lines.append("Where there is an odds ratio, the interval is for it.")
    return [*lines, *estimate.notes]


def summary_sheet(
    model: Model,
    estimate: Estimate,
    table: pd.DataFrame,
    level: float,
    likelihood: Likelihood | None,
    options: Mapping[str, Any],
    specified_by: Sequence[str],
) -> Sheet:
    """`specified_by` names the options that state the model, which are shown as the user wrote them."""
    random = estimate.draws is not None or bool(np.any(estimate.mc_error > 0))
    random |= options.get("errors") == "bootstrap" or bool(options.get("imputations"))
    seed = f"; seed {options.get('seed')}" if random else ""
    above = [
        f"Data: {headline(model.network)}",
        f"Model: {model.title}; {extent(model, estimate)}",
        *(f"{part.capitalize()}: {options[part]}" for part in specified_by if options.get(part)),
        f"Estimation: {estimate.description}{seed}",
    ]
    columns = coefficient_columns(table, estimate, level)
    below = remarks(table, estimate, likelihood)
    # A paper heads each row by its meaning, where that tells the rows apart.
    in_words = {name: cells for name, cells in columns.items() if name != "Meaning"}
    in_words[""] = columns["Meaning" if table["label"].is_unique else ""]
    said = [f"{line}." for line in (above[0], *above[2:])]
    paper = Sheet(in_words, (), [f"{model.title} ({extent(model, estimate)})"], [*said, *below])
    return Sheet(columns, ["Meaning"], above, below, for_paper=paper, advice=estimate.advice)
