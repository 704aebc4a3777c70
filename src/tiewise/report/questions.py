"""The answers to questions after a fit, able to print and export themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tiewise.checks import kinds, power
from tiewise.model import suggestions
from tiewise.report.display import Displayed, frame_sheet
from tiewise.report.numbers import percent
from tiewise.report.sheet import Sheet

_MOST_KINDS_COMPARED = 4
"""With more kinds, only their differences from the first are printed."""
_BEST = 10
"""How many suggestions are printed."""
_SIGNIFICANCE = 0.05


class _Columns(Displayed):
    """A result whose table's columns can be taken from it directly."""

    table: pd.DataFrame

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]


class Probabilities(_Columns, kinds.Probabilities):
    """The probability of a tie for kinds of pair: the `table`, and the `differences` between the kinds."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        given = f", given {self.given}" if self.given else ""
        below = [
            "Each is a mean over all the observed pairs, as if each were of that kind and otherwise as it "
            f"is{given}. The intervals cover {percent(self.level)}."
        ]
        if "tie" in self.table:
            below.append("A tie is new if the pair had none at the wave before, and otherwise kept.")
        sheets = [frame_sheet(self.table, ["The probability of a tie, by kind of pair"], below)]
        differences, advice = self.differences, []
        if self.table["kind"].nunique() > _MOST_KINDS_COMPARED:
            differences = differences[differences["kind"] == self.table["kind"].iloc[0]]
            advice.append("The differences between all the kinds are in the data frame `differences`.")
        if len(differences):
            sheets.append(replace(frame_sheet(differences, ["Differences between the kinds"]), advice=advice))
        return sheets

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table, "differences": self.differences}


class Suggestions(_Columns, suggestions.Suggestions):
    """Score tests of the terms that a model lacks, best first in the `table`."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        tried, best = len(self.table), self.table.iloc[0]
        above = [f"Terms that the model lacks, from {self.simulations:,} simulations with seed {self.seed}"]
        below = [f"Each p_value allows for all {tried} terms that were tried."] if tried > 1 else []
        advice = ["None of them is called for."]
        if best["p_value"] <= _SIGNIFICANCE:
            advice = [f"Add {best['term']}, and ask again: its absence can make others look needed."]
        if tried > _BEST:
            advice.append(f"These are the best {_BEST}. The data frame `table` has them all.")
        return [replace(frame_sheet(self.table.head(_BEST), above, [*below, *self.notes]), advice=advice)]

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table, "simulations": self.simulations, "seed": self.seed, "notes": self.notes}


class Power(_Columns, power.Power):
    """The chance of a significant result for each coefficient, in the `table`."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        above = [
            f"Power of two-sided tests at {self.alpha:g}, for {self.design}",
            f"From {self.simulations:,} simulated data sets with seed {self.seed}",
        ]
        below = ["estimate and std_error are medians over the fits."]
        if self.table["unanswered"].any():
            below.append("unanswered is the share with no p-value, which count as not significant.")
        return [frame_sheet(self.table, above, [*below, *self.notes])]

    @property
    def contents(self) -> Mapping[str, Any]:
        run = {"design": self.design, "simulations": self.simulations, "alpha": self.alpha, "seed": self.seed}
        return {"table": self.table, **run, "notes": self.notes}
