"""Figures of goodness of fit and of prediction."""

import math
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from tiewise.arrays import Bools
from tiewise.checks.results import GofComparison, GoodnessOfFit, Scores
from tiewise.errors import TiewiseError, listing
from tiewise.network.description import counted
from tiewise.report.numbers import p_text, percent
from tiewise.report.plots.style import (
    BLUE,
    GREY,
    INK,
    RED,
    SERIES,
    SKY,
    WIDTH,
    Plot,
    inches,
    shortened,
    styled,
    wrapped,
)

_MIXED_SCALES = ("model", "formula", "shapes")
_MOST_TICKS = 12
_PANEL_HEIGHT, _BRIEF_HEIGHT, _MARGIN = 1.65, 0.8, 0.8
"""Inches."""
_INTERVAL = "#d3eaf8"
_CAP = 0.8
"""The width, in points, of the lines that end an interval."""
_WIDE_LETTERS = 92
"""How many letters fit under a panel of full width."""
_LONGEST_NAME = 36
_FARTHEST = 6.0
"""In standard deviations. A statistic beyond it is drawn at the edge."""


def _panel(axes: Axes, comparison: GofComparison, name_relation: bool, wide: bool, brief: bool) -> None:
    table = comparison.table
    outside = ((table["observed"] < table["lower"]) | (table["observed"] > table["upper"])).to_numpy()
    table["low_quartile"], table["high_quartile"] = np.quantile(comparison.simulated, [0.25, 0.75], axis=0)
    mixed = comparison.family in _MIXED_SCALES
    if mixed:
        scale = table["std_dev"].clip(lower=1e-9)
        table = table.sub(table["mean"], axis=0).div(scale, axis=0).clip(-_FARTHEST, _FARTHEST)
        axes.set_ylabel("SDs from mean")
    elif comparison.family == "autocorrelation":
        axes.set_ylabel(comparison.unit)
    else:
        axes.set_ylabel(comparison.unit)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        if comparison.family in ("triads", "transitions", "distance") and table["upper"].max() > 100:
            axes.set_yscale("symlog", linthresh=1, linscale=0.4)
            axes.locator_params("y", numticks=8)
            axes.minorticks_off()
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    places, half = np.arange(len(table)), min(0.4, len(table) * (0.015 if wide else 0.025 if mixed else 0.04))
    for low, high, colour in (("lower", "upper", _INTERVAL), ("low_quartile", "high_quartile", SKY)):
        # Gaps between the steps turn one filled shape into a bar for each statistic.
        edges = (places[:, None] + [-half, half, 0.5]).ravel()
        ends = [(table[end].to_numpy()[:, None] * [1, 1, np.nan]).ravel() for end in (low, high)]
        axes.fill_between(edges, *ends, color=colour, lw=0)
    # However narrow an interval is, its ends show on either side of the data's mark.
    for end in ("lower", "upper"):
        axes.hlines(table[end], places - half, places + half, color=BLUE, lw=_CAP, zorder=2)
    observed = table["observed"].to_numpy()
    bar = 72 * axes.bbox.width / axes.figure.dpi * 2 * half / (len(table) + 0.4)  # in points
    mark = float(np.clip(0.5 * bar, 2.2, 4))
    axes.plot(places[~outside], observed[~outside], "o", color=INK, ms=mark, mew=0, clip_on=False, zorder=3)
    axes.plot(
        places[outside], observed[outside], "D", color=RED, ms=1.1 * mark, mew=0, clip_on=False, zorder=3
    )
    if brief:
        axes.set_xticks([])
        axes.set_xlabel(_summarised(comparison, outside, wide), size=8)
    else:
        ticks, names, upright = _ticks(comparison, wide)
        axes.set_xticks(ticks, names, rotation=90 if upright else 0, fontsize=8)
    axes.set_xlim(-0.7, len(table) - 0.3)
    p_value = p_text(comparison.p_value)
    test = f"p < {p_value.removeprefix('<')}" if p_value.startswith("<") else f"p = {p_value}"
    title = f"{shortened(comparison.title, _LONGEST_NAME)} ({test})"
    if name_relation and comparison.relation:
        title = f"{shortened(comparison.relation, 40)}\n{title}"
    axes.set_title(title, loc="left", y=1)


def _summarised(comparison: GofComparison, outside: Bools, wide: bool) -> str:
    """In place of all the names, those that miss."""
    if not outside.any():
        return f"{counted(len(outside), 'statistic')}, none outside its interval"
    names = listing((shortened(name, _LONGEST_NAME) for name in np.array(comparison.labels)[outside]), 3)
    return wrapped(f"{outside.sum()} of {len(outside)} outside: {names}", _WIDE_LETTERS // (1 if wide else 2))


def _ticks(comparison: GofComparison, wide: bool) -> tuple[list[int], list[str], float]:
    """Which statistics are named, their names, and the inches that those need if they must stand on end."""
    labels = comparison.labels
    ordered = comparison.family not in (*_MIXED_SCALES, "triads", "transitions", "autocorrelation")
    longest = max(map(len, labels))
    room = _WIDE_LETTERS if wide else _WIDE_LETTERS // 2
    most = min(_MOST_TICKS, room // (len(labels[len(labels) // 2]) + 1)) if ordered else room // 2
    step = math.ceil(len(labels) / most)
    # The last label, such as "no path" or "9+", always shows.
    last = len(labels) - 1
    reach = max(step, (len(labels[last]) + 4) * len(labels) // (2 * room) + 1) if ordered else step
    places = [*range(0, last - reach + 1, step), last]
    names = [shortened(labels[k], _LONGEST_NAME) for k in places]
    upright = not ordered and (longest + 1) * len(names) > room
    return places, names, max(map(inches, names)) if upright else 0.0


def _arranged(shown: list[GofComparison], columns: int, brief: bool) -> list[list[GofComparison]]:
    """Rows of panels. One whose statistics all have their names takes a row alone."""
    alone = [
        each for each in shown if each.family in _MIXED_SCALES and not (each.family == "model" and brief)
    ]
    narrow = [each for each in shown if each not in alone]
    rows = [narrow[k : k + columns] for k in range(0, len(narrow), columns)]
    return rows + [[each] for each in alone]


@styled
def gof_plot(result: GoodnessOfFit, wave: int | str | None, whole: float = WIDTH) -> Plot:
    shown = list(result.overall)
    if wave is not None:
        shown = [each for each in result.comparisons if str(each.wave) == str(wave)]
        if not shown:
            known = listing(dict.fromkeys(each.wave for each in result.comparisons))
            raise TiewiseError(f"No wave {wave!r} was modelled. The choices are {known}.")
    columns = 2 if whole == WIDTH else 1
    # A likelihood fit reproduces its own statistics by design, so beside others they get little room.
    brief = [each for each in shown if each.family == "model" and len(shown) > 1]
    rows = _arranged(shown, columns, bool(brief))
    spans = [len(row) == 1 and row[0].family in _MIXED_SCALES for row in rows]
    feet = [
        0.15
        + max(0.22 if each in brief else max(0.15, _ticks(each, span and columns > 1)[2]) for each in row)
        for row, span in zip(rows, spans, strict=True)
    ]
    heights = [_BRIEF_HEIGHT if row == brief else _PANEL_HEIGHT for row in rows]
    several = len({each.relation for each in shown} - {""}) > 1
    head = 0.45 if several else 0.3
    height = top = sum(feet) + sum(heights) + len(rows) * head + 0.15 + 0.4 / columns
    figure = Plot(height, whole, layout=None)
    for row, span, tall, foot in zip(rows, spans, heights, feet, strict=True):
        top -= head + tall
        for k, comparison in enumerate(row):
            left = k / columns + _MARGIN / whole
            width = (1 if span else 1 / columns) - (_MARGIN + 0.15) / whole
            axes = figure.add_axes((left, top / height, width, tall / height))
            _panel(axes, comparison, several, span and columns > 1, comparison in brief)
        top -= foot
    keys = [
        Line2D([], [], marker="o", ls="", color=INK, ms=4, label="data"),
        Line2D([], [], marker="D", ls="", color=RED, ms=4, label="data, outside the interval"),
        Patch(color=SKY, label="middle 50%"),
        Patch(fc=_INTERVAL, ec=BLUE, lw=_CAP, label=f"{percent(shown[0].level)} of the simulations"),
    ]
    figure.legend(handles=keys, loc="lower center", ncols=2 * columns)
    return figure


@styled
def scores_plot(scores: Scores) -> Plot:
    figure = Plot(4.0)
    roc, recall = figure.subplots(1, 2)
    model, several = scores.summary.iloc[0], "predictor" in scores.curve
    curves = scores.curve.groupby("predictor", sort=False) if several else [(model.name, scores.curve)]
    for (name, curve), colour in zip(curves, cycle(SERIES)):
        label = shortened(str(name), 30)
        roc.plot(curve["false_positive_rate"], curve["recall"], color=colour, label=label, clip_on=False)
        recall.plot(curve["recall"], curve["precision"], color=colour, drawstyle="steps-pre", clip_on=False)
    roc.plot([0, 1], [0, 1], color=GREY, ls="--", lw=1, label="chance")
    roc.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1), ylim=(0, 1))
    roc.set_title("ROC" if several else f"ROC (area {model['roc_auc']:.3f})", loc="left")
    roc.legend(loc="lower right")
    recall.axhline(scores.ties / scores.couples, color=GREY, ls="--", lw=1)
    recall.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    area = "" if several else f" (average precision {model['average_precision']:.3f})"
    recall.set_title(f"Precision-recall{area}", loc="left")
    figure.suptitle(wrapped(scores.description, 100), fontsize=10)
    return figure
