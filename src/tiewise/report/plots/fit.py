"""Figures of an estimate: its coefficients, its chains and its actor effects."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tiewise.errors import TiewiseError, suggestion
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import group_table
from tiewise.model.protocol import Model
from tiewise.report.inference import coefficient_table, is_posterior
from tiewise.report.numbers import percent
from tiewise.report.plots.configuration import draw_configuration, strokes
from tiewise.report.plots.forest import forest_plot
from tiewise.report.plots.network import Drawing, network_plot
from tiewise.report.plots.style import (
    BLUE,
    GREY,
    INK,
    PALE,
    SERIES,
    WIDTH,
    Plot,
    inches,
    shortened,
    styled,
    wrapped,
)
from tiewise.report.rows import Rows, arranged, chosen_rows, row_headings

KINDS = ("coefficients", "chains", "actors", "groups", "network")
_MOST_ROWS = 150
_MOST_TRACES = 36
_TRACE_POINTS = 250
_MOST_NAMED_ACTORS = 75
_ROW, _STRIP, _LABELS, _PICTURE = 0.52, 0.2, 3.9, 0.8
"""Inches."""


def fit_plot(
    kind: str,
    model: Model,
    estimate: Estimate,
    level: float,
    *,
    rows: Rows,
    colour: str | None,
    size: str | None,
) -> Plot:
    if rows is not None and kind != "coefficients":
        raise TiewiseError('rows= is for the plot of "coefficients".')
    if (colour is not None or size is not None) and kind != "network":
        raise TiewiseError('colour= and size= are for the plot of the "network".')
    if kind == "coefficients":
        return coefficient_plot(estimate, level, rows=rows)
    if kind == "chains":
        return chain_plot(estimate)
    if kind == "actors":
        return actor_plot(model.actor_effects(estimate, level), level, named=True)
    if kind == "groups":
        return group_plot(estimate, model.network.group_names, level)
    if kind == "network":
        return network_plot(Drawing(model.network, model.modelled_relations or (0,), colour, size))
    raise TiewiseError(f"No plot {kind!r}.{suggestion(str(kind), KINDS)} The kinds are {', '.join(KINDS)}.")


def group_plot(estimate: Estimate, group_names: Sequence[str], level: float, whole: float = WIDTH) -> Plot:
    """Each group's shrunken coefficients, above their mean."""
    groups = group_table(estimate, group_names, level)
    if groups is None or groups.empty:
        raise TiewiseError("No coefficient of this fit differs between groups, so there is nothing to draw.")
    return forest_plot(groups, coefficient_table(estimate, level).loc[groups["name"].unique()], level, whole)


def _mark_unbounded(axes: Axes, value: float, row: float) -> None:
    """In words, where a point cannot be."""
    words, place, side = ("−∞", 0.01, "left") if value < 0 else ("+∞", 0.99, "right")
    if np.isnan(value):
        words, place, side = "undetermined", 0.5, "center"
    axes.text(
        place, row, words, transform=axes.get_yaxis_transform(), ha=side, va="center", color=BLUE, size=10
    )


def _write_label(axes: Axes, row: float, name: str, label: str, room: float) -> None:
    """The meaning, in smaller type if it needs three lines, over the name if there is one."""
    for size, lines in ((8.5, 2), (7.5, 3)):
        letters = int(0.92 * room / inches(label or " ", size) * len(label or " "))
        meaning = wrapped(label, letters, lines)
        if not meaning.endswith("…"):
            break
    if not name:
        axes.text(0.08, row, meaning, va="center", size=size, linespacing=1.0)
        return
    base = row - 0.02 - 0.06 * meaning.count("\n")
    axes.text(0.08, base + 0.01, meaning, va="bottom", size=size, linespacing=1.0)
    axes.text(0.08, base - 0.01, shortened(name, int(15 * room)), va="top", color="#666666", size=7)


def _labels(table: pd.DataFrame, estimate: Estimate, renamed: bool) -> list[tuple[str, str]]:
    """Each row's name and meaning. Once the user has given headings, the names are left out."""
    marks = [" (fixed)" if name in estimate.fixed else "" for name in table.index]
    if renamed:
        return [("", heading + mark) for heading, mark in zip(row_headings(table), marks, strict=True)]
    return list(zip(table.index + marks, table["label"], strict=True))


@styled
def coefficient_plot(estimate: Estimate, level: float, whole: float = WIDTH, *, rows: Rows = None) -> Plot:
    """Estimates and intervals, each beside its meaning and a drawing of what it counts; if narrow, below."""
    chosen = chosen_rows(rows, estimate.names)
    table = arranged(coefficient_table(estimate, level).assign(picture=estimate.pictures or ""), chosen)
    if len(table) > _MOST_ROWS:
        raise TiewiseError(
            f"{len(table):,} coefficients are too many to draw; the limit is {_MOST_ROWS}. "
            "Choose some with rows=."
        )
    styles, labels = strokes(table["picture"]), _labels(table, estimate, renamed=any(chosen.values()))
    stacked, keys = whole < WIDTH, int(whole // 2)
    legend_rows = math.ceil(len(styles) / keys) if len(styles) > 1 else 0
    step, picture = _ROW + _STRIP if stacked else _ROW, _PICTURE if styles else 0
    room = min(_LABELS, whole - picture)
    if not stacked:
        room = min(room, 0.3 + max(inches(text, 8.5) for pair in labels for text in pair if text) / 0.92)
    body, foot, head = step * len(table), 0.55, 0.1 + 0.25 * legend_rows
    height, left = body + foot + head, 0.1 if stacked else room + picture
    figure = Plot(height, whole, layout=None)
    # The words and drawings are placed in inches, so that every configuration has the same size.
    words = figure.add_axes((0, foot / height, 1, body / height), xlim=(0, whole), ylim=(-body, 0))
    words.set_axis_off()
    points = figure.add_axes(
        (left / whole, foot / height, 0.98 - left / whole, body / height), ylim=(-body, 0)
    )
    tops = -step * np.arange(len(table))
    heights = tops - (_ROW + _STRIP / 2 if stacked else _ROW / 2)
    for k, (top, (name, label)) in enumerate(zip(tops, labels, strict=True)):
        if k % 2 == 0:
            words.axhspan(top - step, top, color=PALE, lw=0, zorder=0)
        _write_label(words, top - _ROW / 2, name, label, room)
        if styles:
            draw_configuration(
                words, table["picture"].iloc[k], (room + _PICTURE / 2, top - _ROW / 2), 0.21, styles
            )
        if not np.isfinite(table["estimate"].iloc[k]):
            _mark_unbounded(points, table["estimate"].iloc[k], heights[k])
    reach = (_STRIP if stacked else _ROW) / 2
    points.plot(
        np.zeros(3 * len(heights)), np.add.outer(heights, [reach, -reach, np.nan]).ravel(), GREY, lw=0.8
    )
    bounded = np.isfinite(table["lower"]) & np.isfinite(table["upper"])
    points.hlines(heights[bounded], table["lower"][bounded], table["upper"][bounded], color=BLUE, lw=1.6)
    points.plot(table["estimate"], heights, "o", color=INK, ms=4)
    centre = "Posterior mean" if is_posterior(estimate) else "Estimate"
    points.set(yticks=[], facecolor="none", xlabel=f"{centre} and {percent(level)} interval", xmargin=0.1)
    points.spines["left"].set_visible(False)
    if legend_rows:
        figure.legend(handles=[stroke.key for stroke in styles.values()], loc="upper center", ncols=keys)
    return figure


@styled
def chain_plot(estimate: Estimate) -> Plot:
    """A trace for each coefficient of a posterior, or each statistic of a Monte Carlo likelihood fit."""
    chains = estimate.draws if is_posterior(estimate) else estimate.trace
    if chains is None:
        raise TiewiseError(f"This fit ran no Markov chain: it is by {estimate.description}.")
    if not is_posterior(estimate):
        # Variances come last, and have no statistic.
        variances = sum(name.endswith("variance") for name in estimate.not_log_odds)
        chains = chains[..., : chains.shape[2] - variances]
    size = min(chains.shape[2], _MOST_TRACES)
    columns = min(size, 3)
    rows = math.ceil(size / columns)
    height = 0.65 + 1.05 * rows
    figure = Plot(height, layout=None)
    margins = {"left": 0.07, "right": 0.98, "top": 1 - 0.55 / height, "bottom": 0.45 / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.27, hspace=0.5, **margins)
    kept = np.arange(0, chains.shape[1], math.ceil(chains.shape[1] / _TRACE_POINTS))
    for k, name in enumerate(estimate.names[:size]):
        axes = figure.add_subplot(grid[k // columns, k % columns], xlim=(0, chains.shape[1]))
        for chain, values in enumerate(chains[:, kept, k]):
            axes.plot(kept, values, color=SERIES[chain % len(SERIES)], lw=0.45, alpha=0.8)
        if not is_posterior(estimate):
            axes.axhline(0, color=INK, lw=0.8)
        axes.set_title(shortened(name, 108 // columns), loc="left", size=8, y=1, pad=3)
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelsize=7)
        if k < size - columns:
            axes.set_xticks([])
    what = "Posterior draws" if is_posterior(estimate) else "Simulated less observed statistics"
    part = f"; the first {size} of {chains.shape[2]}" if size < chains.shape[2] else ""
    figure.suptitle(f"{what}, a colour for each chain{part}", y=1 - 0.08 / height, size=9)
    figure.supxlabel("draw", y=0.04 / height, size=9)
    return figure


@styled
def actor_plot(effects: pd.DataFrame | None, level: float, whole: float = WIDTH, *, named: bool) -> Plot:
    """Each kind of effect in rising order, with intervals."""
    if effects is None:
        raise TiewiseError("This model has no actor effects.")
    kinds = dict(list(effects.groupby("effect", sort=False)))
    figure = Plot((2.9 if named else 2.2) * len(kinds), whole)
    for axes, (kind, part) in zip(
        figure.subplots(len(kinds), squeeze=False)[:, 0], kinds.items(), strict=True
    ):
        part = part.dropna(subset="estimate").sort_values("estimate", kind="stable")
        places, many = np.arange(len(part)), len(part) > 500
        finite = np.isfinite(part["estimate"]).to_numpy()
        axes.axhline(0, color=GREY, lw=0.8)
        bounds = part["lower"][finite], part["upper"][finite]
        axes.vlines(
            places[finite], *bounds, color=BLUE, lw=min(1.2, 200 / max(len(part), 1)), rasterized=many
        )
        axes.plot(places, part["estimate"], "o", color=INK, ms=1 if many else 2.5, rasterized=many)
        for value, edge, marker, words in ((-np.inf, 0.03, "v", "−∞"), (np.inf, 0.97, "^", "+∞")):
            if len(at := places[part["estimate"] == value]):
                along = axes.get_xaxis_transform()
                axes.plot(at, [edge] * len(at), marker, color=INK, ms=4, transform=along, label=words)
                axes.legend(loc="upper left")
        axes.set_title(f"{str(kind).capitalize()} effects and {percent(level)} intervals", loc="left")
        axes.set(xlim=(-1, len(part)), ylabel="log-odds")
        if named and len(part) <= _MOST_NAMED_ACTORS:
            axes.set_xticks(
                places, [shortened(str(actor), 16) for actor in part["actor"]], rotation=90, size=6.5
            )
        else:
            axes.set(xticks=[], xlabel=f"{len(part):,} effects, in rising order")
    return figure
