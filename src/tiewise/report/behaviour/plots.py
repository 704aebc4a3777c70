"""Plots of selection and influence."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from tiewise.report.plots.style import BLUE, GREY, INK, ORANGE, WIDTH, Plot, shortened, styled, wrapped

_DARKER_PART = 0.85
"""Of the colour scale. Its yellow end is hard to see on white."""


def _lines(axes: Axes, table: pd.DataFrame, line: str, along: str) -> None:
    levels = table[line].unique()
    colours = colormaps["viridis"](np.linspace(0, _DARKER_PART, len(levels)))
    for level, colour in zip(levels, colours, strict=True):
        own = table[table[line] == level]
        label = f"{level:g}" if isinstance(level, float) else shortened(str(level), 20)
        axes.fill_between(own[along], own["lower"], own["upper"], color=colour, alpha=0.12, lw=0)
        axes.plot(own[along], own["estimate"], "o-", color=colour, ms=3, lw=1.4, label=label)
    if pd.api.types.is_integer_dtype(table[along]):
        axes.locator_params(axis="x", integer=True)


@styled
def objective_plot(table: pd.DataFrame, line: str, along: str, words: dict[str, str], title: str) -> Plot:
    """A line with its intervals for each value of one column, along another. `words` has their headings."""
    parts = dict(list(table.groupby("tie", sort=False))) if "tie" in table else {"": table}
    figure = Plot(3.8, WIDTH if len(parts) > 1 else 0.7 * WIDTH)
    panels = figure.subplots(1, len(parts), sharey=True, squeeze=False)[0]
    for axes, (tie, own) in zip(panels, parts.items(), strict=True):
        _lines(axes, own, line, along)
        axes.set_xlabel(shortened(words[along], 50))
        axes.set_title(f"A {tie} tie" if tie else "", loc="left")
    panels[0].set_ylabel("objective function")
    legend = {"title": wrapped(words[line], 16), "title_fontsize": 9, "loc": "outside right center"}
    figure.legend(*panels[0].get_legend_handles_labels(), **legend)
    figure.suptitle(wrapped(title, 70), fontsize=10)
    return figure


@styled
def shares_plot(table: pd.DataFrame, observed: float, title: str) -> Plot:
    """Each part's bar starts where the one above it ends."""
    figure = Plot(2.6, 0.7 * WIDTH)
    axes, parts = figure.subplots(), table["moran_i"].iloc[::-1]
    bars = axes.barh(parts.index, parts, left=parts.cumsum() - parts, color=[GREY, ORANGE, BLUE])
    shares = table["share"].iloc[::-1]
    axes.bar_label(bars, ["" if np.isnan(share) else f"{share:z.0%}" for share in shares], padding=3, size=9)
    axes.axvline(observed, color=INK, ls="--", lw=1, label="observed")
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.invert_yaxis()
    axes.set_xlabel("Moran's I")
    axes.legend(loc="lower left")
    figure.suptitle(wrapped(title, 70), fontsize=10)
    return figure
