"""What a fit shows of itself, in a terminal, a notebook or a page."""

from typing import Any

import numpy as np
import pandas as pd

from tiewise.checks.coverage import modelled_actors, used_pairs
from tiewise.checks.criteria import criteria
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.protocol import Model
from tiewise.network import Network
from tiewise.network.description import counted, headline
from tiewise.report.display import Shown
from tiewise.report.inference import coefficient_table, is_posterior, with_odds_ratios
from tiewise.report.numbers import decimals_for, estimate_text, interval, number, p_text, percent
from tiewise.report.rows import Rows, arranged, chosen_rows, left_out, row_headings
from tiewise.report.sheet import Sheet
from tiewise.report.subject import Subject


def counted_pairs(number: int, network: Network) -> str:
    return counted(number, "ordered pair" if network.directed else "pair")


def extent(model: Model, estimate: Estimate) -> str:
    """How much of the data a fit covers."""
    waves = counted(len(model.modelled_waves), "transition" if model.temporal else "wave")
    used = used_pairs(model, estimate)
    pairs = counted_pairs(used, model.network) if model.modelled_relations else counted(used, "outcome")
    modes = " of two modes" if model.network.two_mode else ""
    return f"{counted(modelled_actors(model), 'actor')}{modes}, {waves}, {pairs}"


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
    return [*lines, *left_out(estimate.names, table.index), *estimate.notes]


def _as_stated(option: object) -> str:
    if isinstance(option, dict):
        return "; ".join(f"{name} ~ {formula}" for name, formula in option.items())
    return str(option)


def _sheet(subject: Subject, table: pd.DataFrame, likelihood: Likelihood | None, renamed: bool) -> Sheet:
    model, estimate, options = subject.model, subject.estimate, subject.options
    stated = [part for part in subject.family.specified_by if options.get(part)]
    random = estimate.draws is not None or bool(np.any(estimate.mc_error > 0))
    random |= options.get("errors") == "bootstrap" or bool(options.get("imputations"))
    seed = f"; seed {options.get('seed')}" if random else ""
    above = [
        f"Data: {headline(model.network)}",
        f"Model: {model.title}; {extent(model, estimate)}",
        *(f"{part.capitalize()}: {_as_stated(options[part])}" for part in stated),
        f"Estimation: {estimate.description}{seed}",
    ]
    columns = coefficient_columns(table, estimate, subject.level)
    below = remarks(table, estimate, likelihood)
    # A paper heads each row by its meaning, and so does any table once the user has given headings.
    in_words = {name: cells for name, cells in columns.items() if name != "Meaning"}
    in_words[""] = row_headings(table)
    said = [f"{line}." for line in (above[0], *above[2:])]
    paper = Sheet(in_words, (), [f"{model.title} ({extent(model, estimate)})"], [*said, *below])
    return Sheet(
        in_words if renamed else columns, ["Meaning"], above, below, for_paper=paper, advice=estimate.advice
    )


def fit_summary(
    subject: Subject, likelihood: Likelihood | None, odds_ratios: bool, rows: Rows = None
) -> Shown:
    """The table for a reader, with the same facts for a program."""
    model, estimate = subject.model, subject.estimate
    table = coefficient_table(estimate, subject.level)
    if odds_ratios:
        table = with_odds_ratios(table, estimate)
    chosen = chosen_rows(rows, estimate.names)
    table = arranged(table, chosen)
    sheet = _sheet(subject, table, likelihood, renamed=any(chosen.values()))
    facts: dict[str, Any] = {"table": table, "model": model.title, "method": estimate.method}
    if likelihood is not None:
        facts |= {"log_likelihood": likelihood.value, "log_likelihood_error": likelihood.mc_error}
        facts["aic"], facts["bic"] = criteria(likelihood)
    facts |= {
        "pseudo_deviance": estimate.pseudo_deviance,
        "couples": used_pairs(model, estimate),
        "data": sheet.above[0],
        "notes": estimate.notes,
        "advice": estimate.advice,
        "seed": subject.seed,
        "options": subject.options,
        "versions": subject.versions,
    }
    return Shown.of(sheet, **facts)
