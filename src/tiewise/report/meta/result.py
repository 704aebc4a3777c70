"""A meta-analysis that prints, plots and exports itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from tiewise.model.meta import analysis
from tiewise.network.description import counted
from tiewise.report.display import Displayed
from tiewise.report.numbers import decimals_for, interval, number, p_text, percent
from tiewise.report.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHOD = (
    "Tau is the standard deviation of a coefficient between groups, by restricted maximum likelihood, with "
    "its Q-profile interval. Q tests whether tau is 0, and I² is the share of the estimates' variance that "
    "is due to tau."
)


class MetaAnalysis(Displayed, analysis.MetaAnalysis):
    """The means in `table`, with `heterogeneity`, each group's estimates in `groups`, and `plot()`."""

    def _means(self) -> Sheet:
        table = self.table
        digits = list(map(decimals_for, table["std_error"]))
        columns = {
            "": list(table.index),
            "Estimate": list(map(number, table["estimate"], digits)),
            "Std. error": list(map(number, table["std_error"], digits)),
            f"{percent(self.level)} interval": list(map(interval, table["lower"], table["upper"], digits)),
            "p": list(map(p_text, table["p_value"])),
            "Groups": list(map(str, table["groups"])),
        }
        title = f"Random-effects meta-analysis of {counted(self.groups['group'].nunique(), 'group')}"
        below = ["Standard errors, intervals and tests are Knapp and Hartung's.", *self.notes]
        paper = Sheet(columns | {"": list(table["label"])}, (), [title], below)
        columns["Meaning"] = list(table["label"])
        return Sheet(columns, ["Meaning"], [title], below, for_paper=paper, advice=self.advice)

    def _spreads(self) -> Sheet:
        table = self.heterogeneity
        digits = list(map(decimals_for, table["upper"]))
        columns = {
            "": list(table.index),
            "Tau": list(map(number, table["tau"], digits)),
            f"{percent(self.level)} interval": list(map(interval, table["lower"], table["upper"], digits)),
            "Q": [number(q, 1) for q in table["q"]],
            "df": list(map(str, table["df"])),
            "p": list(map(p_text, table["p_value"])),
            "I²": [f"{share:.0%}" for share in table["i_squared"]],
        }
        beyond = ", beyond the predictors" if len(self.table) > len(table) else ""
        sheet = Sheet(columns, (), [f"Differences between groups{beyond}"], [_METHOD])
        in_words = columns | {"": list(self.table["label"][table.index])}
        return replace(sheet, for_paper=replace(sheet, columns=in_words))

    @property
    def sheets(self) -> Sequence[Sheet]:
        return [self._means(), self._spreads()]

    @property
    def contents(self) -> Mapping[str, Any]:
        return vars(self)

    def _csv_table(self) -> pd.DataFrame:
        names = {"lower": "tau_lower", "upper": "tau_upper", "p_value": "q_p_value"}
        return self.table.join(self.heterogeneity.rename(columns=names))

    def plot(self) -> "Figure":
        """A forest plot of each coefficient: the groups' own estimates above their mean."""
        from tiewise.report.plots.forest import forest_plot

        return forest_plot(self.groups, self.table.loc[self.heterogeneity.index], self.level)
