"""The table that sets several fits side by side."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from tiewise.errors import listing
from tiewise.model.estimate import Estimate
from tiewise.report.display import Displayed
from tiewise.report.inference import coefficient_table, with_odds_ratios
from tiewise.report.numbers import decimals_for, estimate_text, interval, number, percent, stars
from tiewise.report.sheet import Sheet

Key = tuple[str, str]
"""A coefficient's name, and the heading of its row."""

_MOST_WITH_ERRORS, _MOST_WITH_INTERVALS = 3, 2
"""How many fits a page has room for with each spread beside its value. With more, it goes underneath."""
_MEASURES = {
    "actors": ("Actors", ",.0f"),
    "couples": ("Pairs modelled", ",.0f"),
    "log_likelihood": ("Log-likelihood", "z.1f"),
    "log_likelihood_error": ("Its Monte Carlo error", ".2f"),
    "aic": ("AIC", ".1f"),
    "bic": ("BIC", ".1f"),
    "pseudo_deviance": ("Pseudo-deviance", ".1f"),
    "elpd": ("Leave-one-out ELPD", "z.1f"),
}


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
    notes: tuple[str, ...]
    labels: bool
    odds_ratios: bool
    digits: int

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: coefficient_table(fit.estimate, fit.level) for name, fit in self.columns.items()}
        if self.odds_ratios:
            return {name: with_odds_ratios(tables[name], fit.estimate) for name, fit in self.columns.items()}
        return tables

    @property
    def table(self) -> pd.DataFrame:
        """By coefficient, the numbers of every fit, in columns such as `Model 1 estimate`."""
        parts = [table.drop(columns="label").add_prefix(f"{name} ") for name, table in self._tables.items()]
        return pd.concat(parts, axis=1, sort=False)

    @property
    def measures(self) -> pd.DataFrame:
        """Sizes, likelihoods and criteria by fit; blank where they are not comparable."""
        frame = pd.DataFrame({name: column.measures for name, column in self.columns.items()})
        return frame.loc[[name for name in _MEASURES if name in frame.index]].rename_axis("name")

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table, "measures": self.measures, "notes": self._remarks()}

    def _csv_table(self) -> pd.DataFrame:
        return pd.concat([self.table, self.measures.add_suffix(" estimate")])

    def _cell(self, fit: str, key: Key) -> tuple[str, str, str]:
        """The value, its spread and its stars."""
        if key not in self._keys(fit):
            return "", "", ""
        name = key[0]
        row, estimate = self._tables[fit].loc[name], self.columns[fit].estimate
        digits = decimals_for(row["std_error"], self.digits)
        if self.odds_ratios and name not in estimate.not_log_odds:
            value, spread = row["odds_ratio"], interval(row["odds_lower"], row["odds_upper"], digits)
        else:
            value, spread = row["estimate"], number(row["std_error"], digits)
            spread = spread and f"({spread})"
        spread = "(fixed)" if name in estimate.fixed else spread
        return estimate_text(value, digits), spread, stars(row.get("p_value", math.nan))

    def _keys(self, fit: str) -> list[Key]:
        """In words, a name that means two things, as under two reference levels, gets two rows."""
        estimate = self.columns[fit].estimate
        return list(zip(estimate.names, estimate.labels if self.labels else estimate.names, strict=True))

    def _headings(self) -> dict[Key, str]:
        """The rows, in an order that keeps each fit's own as far as it can."""
        order: list[Key] = []
        for fit in self.columns:
            place = len(order)
            for key in reversed(self._keys(fit)):
                if key not in order:
                    order.insert(place, key)
                place = order.index(key)
        uses = Counter(label for _, label in order)
        return {(name, label): label if uses[label] == 1 else f"{label} ({name})" for name, label in order}

    def _remarks(self) -> list[str]:
        """The key to the table, then what is said of each set of fits."""
        levels = listing(dict.fromkeys(percent(column.level) for column in self.columns.values()))
        key = f"Odds ratios [{levels} intervals]." if self.odds_ratios else "Estimates (standard errors)."
        if any("p_value" in table for table in self._tables.values()):
            key += " * p < 0.05, ** p < 0.01, *** p < 0.001."
        said_of, said = defaultdict(list), defaultdict(list)
        for name, column in self.columns.items():
            for sentence in (f"{column.title}; {column.estimate.description}.", *column.estimate.notes):
                said_of[sentence].append(name)
        for sentence, names in said_of.items():
            said[listing(names, len(names))].append(sentence)
        return [key, *(f"{names}: {' '.join(sentences)}" for names, sentences in said.items()), *self.notes]

    @property
    def sheets(self) -> Sequence[Sheet]:
        headings, measures = self._headings(), self.measures
        stacked = len(self.columns) > (_MOST_WITH_INTERVALS if self.odds_ratios else _MOST_WITH_ERRORS)
        columns: dict[str, list[str]] = {"": []}
        for heading in headings.values():
            columns[""] += [heading, ""] if stacked else [heading]
        columns[""] += [_MEASURES[name][0] for name in measures.index]
        for fit in self.columns:
            columns[fit] = []
            for value, spread, marks in (self._cell(fit, key) for key in headings):
                columns[fit] += [value + marks, spread] if stacked else [f"{value} {spread}".strip() + marks]
            for name, value in measures[fit].items():
                columns[fit].append("" if math.isnan(value) else format(value, _MEASURES[name][1]))
        return [Sheet(columns, below=self._remarks(), footer=len(measures))]
