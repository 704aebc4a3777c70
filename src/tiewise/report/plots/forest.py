"""The forest plot: each group's coefficients above their mean."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tiewise.report.numbers import percent
from tiewise.report.plots.style import BLUE, GREY, INK, ORANGE, WIDTH, Plot, shortened, styled, wrapped

_MOST_NAMED = 50
"""More groups share the height of so many, without their names."""
_ROW, _MARGINS, _PANEL = 0.15, 0.95, 2.0
"""Inches: a group's row, a panel's title and axis, and the least width of a panel."""
_LETTERS_PER_INCH = 12
_MEAN_ROW = -1.5


def _panel(axes: Axes, own: pd.DataFrame, mean: pd.Series) -> None:
    rows = np.arange(len(own))[::-1]
    finite, thin = np.isfinite(own["estimate"]).to_numpy(), min(1.0, _MOST_NAMED / len(own))
    axes.axvline(0, color=GREY, lw=0.8)
    axes.axvline(mean["estimate"], color=ORANGE, lw=0.8, ls="--")
    axes.hlines(rows[finite], own["lower"][finite], own["upper"][finite], color=BLUE, lw=1.2 * thin)
    axes.plot(own["estimate"][finite], rows[finite], "s", color=INK, ms=3 * thin)
    for value, place, side, words in ((-np.inf, 0.01, "left", "−∞"), (np.inf, 0.99, "right", "+∞")):
        for row in rows[own["estimate"] == value]:
            axes.text(place, row, words, transform=axes.get_yaxis_transform(), ha=side, va="center", size=8)
    corners = mean[["lower", "estimate", "upper", "estimate"]].to_numpy(float)
    axes.fill(corners, (_MEAN_ROW + np.array([0, 0.5, 0, -0.5])) / thin, color=ORANGE)
    axes.set_ylim((_MEAN_ROW - 1) / thin, len(own))
    axes.tick_params(axis="y", length=0, labelsize=7.5)


@styled
def forest_plot(groups: pd.DataFrame, means: pd.DataFrame, level: float, whole: float = WIDTH) -> Plot:
    """A panel for each row of `means`, which has a label. `groups` has the columns `group` and `name`.

    Both have the columns `estimate`, `lower` and `upper`.
    """
    names = list(groups["group"].unique())
    lines = math.ceil(len(means) / max(int(whole // _PANEL) - 1, 1))
    columns = math.ceil(len(means) / lines)
    figure = Plot(lines * (_MARGINS + _ROW * (min(len(names), _MOST_NAMED) + 2)) + 0.3, whole)
    grid = figure.add_gridspec(lines, columns)
    named = names[::-1] if len(names) <= _MOST_NAMED else []
    ticks = [_MEAN_ROW * max(1.0, len(names) / _MOST_NAMED), *range(len(named))]
    for k, (name, mean) in enumerate(means.iterrows()):
        axes = figure.add_subplot(grid[k // columns, k % columns])
        _panel(axes, groups[groups["name"] == name].set_index("group").reindex(names), mean)
        axes.set_title(
            wrapped(mean["label"], int(_LETTERS_PER_INCH * whole / columns), 3), loc="left", size=8
        )
        axes.set_yticks(ticks, ["Mean", *(shortened(str(group), 20) for group in named)])
        axes.tick_params(labelleft=k % columns == 0)
    figure.supxlabel(f"Estimates and {percent(level)} intervals", size=9)
    return figure
