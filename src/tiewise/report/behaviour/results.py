"""Selection and influence, able to print, plot and export themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from tiewise.errors import listing
from tiewise.network.description import counted
from tiewise.report.display import Displayed, frame_sheet
from tiewise.report.numbers import number, percent
from tiewise.report.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _all(names: Sequence[str]) -> str:
    return listing(names, len(names))


@dataclass(frozen=True, eq=False, repr=False)
class _ObjectiveTable(Displayed):
    attribute: str
    table: pd.DataFrame
    """A row for each cell: its two values, and estimate, std_error, lower and upper."""
    effects: tuple[str, ...]
    """The coefficients that the cells sum."""
    level: float

    def _sheets(self, title: str, rows: str, columns: str, reading: str) -> list[Sheet]:
        sheets, table = [], self.table
        for tie, own in table.groupby("tie", sort=False) if "tie" in table else [("", table)]:
            cells = {rows: list(map(_text, own[rows].unique()))}
            for value, part in own.groupby(columns, sort=False):
                pairs = zip(part["estimate"], part["std_error"], strict=True)
                cells[f"{columns} {_text(value)}"] = [f"{number(a, 2)} ({number(b, 2)})" for a, b in pairs]
            below = [reading, f"The cells sum {_all(self.effects)}. Standard errors are in brackets."]
            sheets.append(Sheet(cells, above=[f"{title}, for a {tie} tie" if tie else title], below=below))
        return sheets

    def _plot(self, title: str, line: str, along: str, words: dict[str, str]) -> "Figure":
        from tiewise.report.behaviour.plots import objective_plot

        return objective_plot(
            self.table, line, along, words, f"{title}, with {percent(self.level)} intervals"
        )

    @property
    def contents(self) -> Mapping[str, Any]:
        return {"table": self.table, "attribute": self.attribute, "effects": self.effects}


class SelectionTable(_ObjectiveTable):
    """What a tie adds to the objective function, by the values of its sender and its receiver."""

    @property
    def sheets(self) -> Sequence[Sheet]:
        reading = (
            "The ego chooses, and the alter is chosen. The difference between two cells of a row is the "
            "log-odds of a tie to one alter against the other, if they are otherwise alike and have no ties."
        )
        return self._sheets(f"Selection by {self.attribute}", "ego", "alter", reading)

    def plot(self) -> "Figure":
        """A line for each value of the ego."""
        words = {"ego": f"ego's {self.attribute}", "alter": f"alter's {self.attribute}"}
        return self._plot(f"Selection by {self.attribute}", "ego", "alter", words)


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceTable(_ObjectiveTable):
    """The objective function of a behaviour, by the ego's value and that of all its alters."""

    alters: int

    @property
    def sheets(self) -> Sequence[Sheet]:
        reading = (
            f"The ego has mutual ties to {counted(self.alters, 'alter')} of one value, and is drawn to the "
            "highest cell of that row. The difference between two cells that are one step apart is the "
            "log-odds of taking that step against staying."
        )
        return self._sheets(f"Influence on {self.attribute}", "alters", "ego", reading)

    def plot(self) -> "Figure":
        """A line for each value of the alters."""
        words = {"ego": f"ego's {self.attribute}", "alters": f"alters' {self.attribute}"}
        return self._plot(f"Influence on {self.attribute}", "alters", "ego", words)


@dataclass(frozen=True, eq=False, repr=False)
class AutocorrelationShares(Displayed):
    """The parts of a behaviour's autocorrelation in the `table`, and the `models` that they come from."""

    behaviour: str
    table: pd.DataFrame
    models: pd.DataFrame
    observed: float
    selection: tuple[str, ...]
    influence: tuple[str, ...]
    simulations: int
    level: float
    seed: int

    @property
    def _title(self) -> str:
        return f"What makes tied actors alike in {self.behaviour}"

    @property
    def sheets(self) -> Sequence[Sheet]:
        above = [
            self._title,
            f"From {self.simulations:,} simulated panels of each model, with seed {self.seed}",
        ]
        below = [
            f"Selection is {_all(self.selection)}, and influence is {_all(self.influence)}. The rest is what "
            "each period inherits from its first wave, and what the other effects bring.",
            f"The {percent(self.level)} interval of a share allows for the errors of the coefficients and "
            "of the simulation.",
        ]
        if self.table["share"].isna().all():
            below.append("There are no shares, since the model gives no clear positive autocorrelation.")
        observed = f"The data have {number(self.observed)}. Each is a mean over the waves after the first."
        models = frame_sheet(self.models, ["Moran's I with both, either and neither"], [observed])
        return [frame_sheet(self.table, above, below), models]

    @property
    def contents(self) -> Mapping[str, Any]:
        return dict(vars(self))

    def plot(self) -> "Figure":
        """The three parts, which add up to the fitted model's autocorrelation."""
        from tiewise.report.behaviour.plots import shares_plot

        return shares_plot(self.table, self.observed, self._title)
