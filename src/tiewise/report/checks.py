"""The results of the checks, able to print, plot and export themselves."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from tiewise.checks import results
from tiewise.report.display import Displayed, frame_sheet
from tiewise.report.numbers import number, p_text, percent
from tiewise.report.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED, _MOST_LONG_NAMED, _LONG_NAME = 6, 2, 10
"""How many statistics that miss are named in a cell: fewer where a name has `_LONG_NAME` letters or more."""
_MOST_WAVES = 5
"""With more, a row for each wave would fill the screen, and only the pooled tests are printed."""
_LIKELIEST = 10
"""How many ties of a forecast are printed."""


def _compact(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that only say which wave or relation, where there is just one."""
    places = [name for name in ("wave", "relation") if name in frame and frame[name].nunique() == 1]
    return frame.drop(columns=places)


def _misses(comparison: results.GofComparison) -> str:
    """The statistics on either side of their intervals; of many, the farthest."""
    table, parts = comparison.table, []
    gaps = (table["observed"] - table["mean"]).abs() / table["std_dev"]
    sides = {"above": table["observed"] > table["upper"], "below": table["observed"] < table["lower"]}
    most = _MOST_NAMED if max(map(len, comparison.labels)) < _LONG_NAME else _MOST_LONG_NAMED
    for side, outside in sides.items():
        if outside.any():
            farthest = table.index[table.index.isin(gaps[outside].nlargest(most).index)]
            rest = outside.sum() - len(farthest)
            more = f" and {rest} more" if rest else ""
            parts.append(f"{side}: {', '.join(farthest)}{more}")
    return "; ".join(parts)


class GoodnessOfFit(Displayed, results.GoodnessOfFit):
    """The data beside simulated networks: `tests` by family, `table` by statistic, and `plot()`."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        families = list(dict.fromkeys((each.title, each.relation) for each in self.comparisons))
        many = len({each.wave for each in self.comparisons} - {results.POOLED}) > _MOST_WAVES
        shown = sorted(
            self.overall if many else self.comparisons,
            key=lambda each: families.index((each.title, each.relation)),
        )
        misses = f"Where the data lie outside the {percent(shown[0].level)} interval"
        columns = {
            "Statistics": [each.title for each in shown],
            "Relation": [each.relation for each in shown],
            "Wave": [str(each.wave) for each in shown],
            "p": [p_text(each.p_value) for each in shown],
            misses: list(map(_misses, shown)),
        }
        for name in ("Relation", "Wave"):
            if len(set(columns[name]) - {""}) < 2:
                del columns[name]
        above = [f"Goodness of fit, from {self.simulations:,} simulations with seed {self.seed}"]
        below = [
            "Each p tests all the statistics of its row together. A small one says that the model does not "
            f"reproduce them; the smallest possible is {number(1 / (1 + self.simulations))}.",
        ]
        advice = [*self.advice]
        if many:
            below.append("The waves are pooled here.")
            advice.append("The tests of each wave are in the data frame `tests`.")
        return [Sheet(columns, ["Relation", "Wave", misses], above, [*below, *self.notes], advice=advice)]

    @property
    def contents(self) -> Mapping[str, Any]:
        run = {"simulations": self.simulations, "seed": self.seed, "notes": self.notes}
        return {"table": self.table, "tests": self.tests, **run}

    def plot(self, wave: int | str | None = None) -> "Figure":
        """A panel per family, for one modelled wave or by default for all of them pooled."""
        from tiewise.report.plots.checks import gof_plot

        return gof_plot(self, wave)


class Forecast(Displayed, results.Forecast):
    """The next waves: `summary` of their numbers of ties, and the probability of each of their `ties`.

    A modelled `behaviour` has a summary too, and a mean for each of the `actors`.
    """

    @property
    def sheets(self) -> Sequence[Sheet]:
        above = [f"Forecast, from {self.simulations:,} simulations with seed {self.seed}"]
        sheets = []
        if len(self.summary):
            last = self.ties[self.ties["step"] == self.ties["step"].max()]
            by, best = ("expected", "strongest") if "expected" in last else ("probability", "likeliest")
            likeliest = last.nlargest(_LIKELIEST, by)
            sheets.append(frame_sheet(_compact(self.summary), above))
            sheets.append(frame_sheet(_compact(likeliest), [f"The {best} ties at the last step"]))
        if self.behaviour is not None:
            below = ["down and up count the actors who lie below and above their value at the wave before."]
            sheets.append(frame_sheet(self.behaviour, [] if sheets else above, below))
        return sheets

    @property
    def contents(self) -> Mapping[str, Any]:
        if not len(self.summary):
            return {"table": self.actors, "behaviour": self.behaviour, "seed": self.seed}
        behaviour = {} if self.behaviour is None else {"behaviour": self.behaviour, "actors": self.actors}
        return {"table": self.ties, "summary": self.summary, **behaviour, "seed": self.seed}


class Scores(Displayed, results.Scores):
    """How well a fit predicts ties: `summary`, the ROC and precision-recall `curve`, and `plot()`."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        above = [f"{self.description}: {self.ties:,} ties among {self.couples:,} pairs"]
        below = ["Higher is better for roc_auc and average_precision, and lower for brier."]
        return [frame_sheet(self.summary, above, below)]

    @property
    def contents(self) -> Mapping[str, Any]:
        return {
            "table": self.summary,
            "curve": self.curve,
            "description": self.description,
            "seed": self.seed,
        }

    def plot(self) -> "Figure":
        """The ROC and precision-recall curves."""
        from tiewise.report.plots.checks import scores_plot

        return scores_plot(self)


class Surprises(Displayed, results.Surprises):
    """The `ties` and the `actors` that a model explains worst."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        units = "An actor's residual is in standard deviations."
        ties = _compact(self.ties).drop(columns="given")
        given = f"Each probability is of a tie given {self.given}."
        return [
            frame_sheet(ties, ["The pairs that the model explains worst"], [given]),
            frame_sheet(_compact(self.actors), ["The actors that the model explains worst"], [units]),
        ]

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.ties, "actors": self.actors, "seed": self.seed}
