"""The table that sets several fits side by side."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import listing
from tiewise.model.estimate import Estimate
from tiewise.report.display import Displayed
from tiewise.report.inference import coefficient_table, with_odds_ratios
from tiewise.report.notes import merged_notes
from tiewise.report.numbers import decimals_for, estimate_text, interval, number, p_text, percent, stars
from tiewise.report.rows import arranged, left_out
from tiewise.report.sheet import Sheet

Key = tuple[str, str]
"""A coefficient's name and the heading of its row. Under a heading that the user gave, the name is empty."""

_MOST_WITH_ERRORS, _MOST_WITH_INTERVALS = 3, 2
"""How many fits a page has room for with each spread beside its value. With more, it goes underneath."""
_MOST_IN_ONE, _MOST_IN_A_PART = 6, 5
"""More fits would not fit across a page, so the table goes on below, in parts that fit with ease."""
_MEASURES = {
    "actors": ("Actors", ",.0f"),
    "couples": ("Pairs modelled", ",.0f"),
    "outcomes": ("Outcomes modelled", ",.0f"),
    "log_likelihood": ("Log-likelihood", "z.1f"),
    "log_likelihood_error": ("Its Monte Carlo error", ".2f"),
    "aic": ("AIC", ".1f"),
    "bic": ("BIC", ".1f"),
    "pseudo_deviance": ("Pseudo-deviance", ".1f"),
    "elpd": ("Leave-one-out ELPD", "z.1f"),
}


def _in_words(test: Any) -> str:
    df = f"{test.df}" if math.isnan(test.denominator_df) else f"{test.df} and {test.denominator_df:.3g}"
    p_value = p_text(test.p_value)
    p_value = p_value.replace("<", "< ") if p_value.startswith("<") else f"= {p_value}"
    return f"{test.Index} against {test.against}: {test.test} {test.statistic:.2f} on {df} df, p {p_value}."


@dataclass(frozen=True, eq=False)
class ComparedFit:
    """One fit in a comparison."""

    title: str
    estimate: Estimate
    level: float
    measures: Mapping[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Several fits side by side. Print it, `render` it in a format, or `export` it to a file."""

    columns: Mapping[str, ComparedFit]
    tests: pd.DataFrame
    """By fit, its test against a smaller one inside it: against, test, statistic, df and p_value."""
    notes: tuple[str, ...]
    labels: bool
    odds_ratios: bool
    digits: int
    rows: Mapping[str, str] | None = None
    """As `chosen_rows` gives them, if the user chose."""

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: coefficient_table(fit.estimate, fit.level) for name, fit in self.columns.items()}
        if self.odds_ratios:
            tables = {
                name: with_odds_ratios(tables[name], fit.estimate) for name, fit in self.columns.items()
            }
        return {name: arranged(table, self.rows) for name, table in tables.items()} if self.rows else tables

    @property
    def table(self) -> pd.DataFrame:
        """By coefficient, the numbers of every fit, in columns such as `Model 1 estimate`."""
        parts = [table.drop(columns="label").add_prefix(f"{name} ") for name, table in self._tables.items()]
        table = pd.concat(parts, axis=1, sort=False)
        if not self.rows:
            return table
        table = table.loc[list(self.rows)]
        return table.assign(label=list(self.rows.values())) if any(self.rows.values()) else table

    @property
    def measures(self) -> pd.DataFrame:
        """Sizes, likelihoods and criteria by fit; blank where they are not comparable."""
        frame = pd.DataFrame({name: column.measures for name, column in self.columns.items()})
        return frame.loc[[name for name in _MEASURES if name in frame.index]].rename_axis("name")

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table, "measures": self.measures, "tests": self.tests, "notes": self._remarks()}

    def _csv_table(self) -> pd.DataFrame:
        return pd.concat([self.table, self.measures.add_suffix(" estimate")])

    def _cell(self, fit: str, key: Key) -> tuple[str, str, str]:
        """The value, its spread and its stars."""
        if (name := self._keys[fit].get(key)) is None:
            return "", "", ""
        row, estimate = self._tables[fit].loc[name], self.columns[fit].estimate
        digits = decimals_for(row["std_error"], self.digits)
        if self.odds_ratios and name not in estimate.not_log_odds:
            value, spread = row["odds_ratio"], interval(row["odds_lower"], row["odds_upper"], digits)
        else:
            value, spread = row["estimate"], number(row["std_error"], digits)
            spread = spread and f"({spread})"
        spread = "(fixed)" if name in estimate.fixed else spread
        return estimate_text(value, digits), spread, stars(row.get("p_value", math.nan))

    @cached_property
    def _keys(self) -> dict[str, dict[Key, str]]:
        """By fit, the coefficient in each of its rows.

        In words, a name that means two things, as under two reference levels, gets two rows. Names that
        the user has headed alike share one.
        """

        def key(name: str, label: str) -> Key:
            if self.rows and self.rows[name]:
                return "", self.rows[name]
            return name, label if self.labels else name

        return {
            fit: {key(name, label): name for name, label in table["label"].items()}
            for fit, table in self._tables.items()
        }

    def _headings(self) -> dict[Key, str]:
        """The rows in the user's order, or else in one that keeps each fit's own as far as it can."""
        order: list[Key] = []
        for keys in self._keys.values():
            place = len(order)
            for key in reversed(keys):
                if key not in order:
                    order.insert(place, key)
                place = order.index(key)
        if self.rows:
            names = {key: name for keys in reversed(self._keys.values()) for key, name in keys.items()}
            places = {name: k for k, name in enumerate(self.rows)}
            order.sort(key=lambda key: places[names[key]])
        uses = Counter(label for _, label in order)
        return {
            (name, label): f"{label} ({name})" if name and uses[label] > 1 else label for name, label in order
        }

    def _remarks(self) -> list[str]:
        """The key to the table, then what is said of each set of fits."""
        levels = listing(dict.fromkeys(percent(column.level) for column in self.columns.values()))
        key = f"Odds ratios [{levels} intervals]." if self.odds_ratios else "Estimates (standard errors)."
        if any("p_value" in table for table in self._tables.values()):
            key += " * p < 0.05, ** p < 0.01, *** p < 0.001."
        said = {
            name: [
                f"{fit.title}; {fit.estimate.description}.",
                *left_out(fit.estimate.names, self._tables[name].index),
                *fit.estimate.notes,
            ]
            for name, fit in self.columns.items()
        }
        return [key, *map(_in_words, self.tests.itertuples()), *merged_notes(said), *self.notes]

    @property
    def sheets(self) -> Sequence[Sheet]:
        headings, measures, fits = self._headings(), self.measures, list(self.columns)
        stacked = len(fits) > (_MOST_WITH_INTERVALS if self.odds_ratios else _MOST_WITH_ERRORS)
        stub: list[str] = []
        for heading in headings.values():
            stub += [heading, ""] if stacked else [heading]
        stub += [_MEASURES[name][0] for name in measures.index]
        columns: dict[str, list[str]] = {fit: [] for fit in fits}
        for fit in fits:
            for value, spread, marks in (self._cell(fit, key) for key in headings):
                columns[fit] += [value + marks, spread] if stacked else [f"{value} {spread}".strip() + marks]
            for name, value in measures[fit].items():
                columns[fit].append("" if math.isnan(value) else format(value, _MEASURES[name][1]))
        count = 1 if len(fits) <= _MOST_IN_ONE else math.ceil(len(fits) / _MOST_IN_A_PART)
        parts = np.array_split(range(len(fits)), count)
        *first, last = (
            Sheet({"": stub} | {fits[k]: columns[fits[k]] for k in part}, footer=len(measures))
            for part in parts
        )
        return [*first, replace(last, below=self._remarks())]
