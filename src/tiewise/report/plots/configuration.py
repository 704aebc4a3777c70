"""Drawings of ties, and of the small configurations that coefficients count."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.lines import Line2D

from tiewise.arrays import Floats
from tiewise.report.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, Plot, styled

_TIE = re.compile(r"(\d+)([>-])(\d+):?(\S*)")


@dataclass(frozen=True)
class Stroke:
    """How one kind of tie is drawn. Kinds differ in more than colour, for print."""

    meaning: str
    colour: str
    width: float = 1.0
    dashes: tuple[float, ...] | None = None
    alpha: float = 1.0

    @property
    def style(self) -> Any:
        return (0, self.dashes) if self.dashes else "solid"

    @property
    def key(self) -> Line2D:
        """Its entry in a legend."""
        return Line2D([], [], color=self.colour, lw=1.3 * self.width, ls=self.style, label=self.meaning)


_STROKES = {
    "": Stroke("tie", INK),
    "2": Stroke("now (at time 2)", INK),
    "c": Stroke("kept (at both times)", BLUE, 2.0),
    "1": Stroke("before (at time 1)", RED, 1.0, (2, 1.2)),
}
_FURTHER_COLOURS = (GREEN, ORANGE, PURPLE, GREY)


def strokes(pictures: Iterable[str]) -> dict[str, Stroke]:
    """A stroke for each label that these pictures use."""
    labels = {tie[3] for picture in pictures for tie in _TIE.findall(picture)}
    further = {
        label: Stroke(f"tie: {label}", _FURTHER_COLOURS[k % len(_FURTHER_COLOURS)], 1.3, (1 + 2 * k, 1))
        for k, label in enumerate(sorted(labels - set(_STROKES)))
    }
    return {label: stroke for label, stroke in _STROKES.items() if label in labels} | further


def arrows(
    starts: Floats,
    ends: Floats,
    gaps: tuple[Floats | float, Floats | float],
    head: float,
    shift: Floats | float,
) -> tuple[Floats, Floats]:
    """The two ends of each shaft and the three corners of each head. `gaps` are at the tail and the tip."""
    along = (ends - starts) / np.maximum(np.linalg.norm(ends - starts, axis=1, keepdims=True), 1e-12)
    across = along[:, ::-1] * [1, -1]
    aside = across * np.reshape(shift, (-1, 1))
    tails, tips = starts + aside + gaps[0] * along, ends + aside - gaps[1] * along
    necks = tips - head * along
    corners = [tips, necks + 0.42 * head * across, necks - 0.42 * head * across]
    return np.stack([tails, necks], axis=1), np.stack(corners, axis=1)


def draw_ties(
    axes: Axes,
    starts: Floats,
    ends: Floats,
    stroke: Stroke,
    *,
    gap: float,
    head: float,
    shift: Floats | float,
) -> None:
    """Lines that stop `gap` short of their points, `shift` to the right, with heads of length `head`."""
    shafts, corners = map(list, arrows(starts, ends, (gap, gap), head, shift))
    lines = LineCollection(shafts, color=stroke.colour, lw=stroke.width, ls=stroke.style, alpha=stroke.alpha)
    axes.add_collection(lines, autolim=False)
    if head:
        axes.add_collection(
            PolyCollection(corners, fc=stroke.colour, lw=0, alpha=stroke.alpha), autolim=False
        )


@cache
def _places(pairs: tuple[tuple[int, int], ...]) -> Floats:
    """Two actors side by side, three in a triangle, and more on a ring in the order with fewest crossings."""
    actors = 1 + max(map(max, pairs))
    if actors <= 3:
        return np.array([[-1, 0], [1, 0]] if actors < 3 else [[-1, -0.78], [0, 0.78], [1, -0.78]], float)

    def crossings(seats: tuple[int, ...]) -> int:
        chords = [sorted((seats[i], seats[j])) for i, j in pairs]
        return sum(a < c < b < d for (a, b), (c, d) in permutations(chords, 2))

    seats = min(((0, *others) for others in permutations(range(1, actors))), key=crossings)
    angles = np.pi - 2 * np.pi * np.array(seats) / actors
    return np.column_stack([1.25 * np.cos(angles), np.sin(angles)])


def draw_configuration(
    axes: Axes,
    picture: str,
    centre: tuple[float, float] = (0.0, 0.0),
    radius: float = 1.0,
    styles: dict[str, Stroke] | None = None,
) -> None:
    """Draw ties such as "0>1:c 1>2:c 0>2:2" within 1.5 radii of `centre`, on axes of equal scales."""
    ties = [(int(i), int(j), mark == ">", label) for i, mark, j, label in _TIE.findall(picture)]
    if not ties:
        return
    styles = styles or strokes([picture])
    places = np.add(centre, radius * _places(tuple(tie[:2] for tie in ties)))
    for k, (i, j, directed, label) in enumerate(ties):
        alongside = [other for other, tie in enumerate(ties) if {*tie[:2]} == {i, j}]
        shift = (alongside.index(k) - (len(alongside) - 1) / 2) * (0.42 if i < j else -0.42) * radius
        head = (0.5 if len(places) < 4 else 0.42) * radius if directed else 0.0
        draw_ties(axes, places[[i]], places[[j]], styles[label], gap=0.24 * radius, head=head, shift=shift)
    size = 0.36 * radius
    dots = EllipseCollection(
        size, size, 0, units="xy", offsets=places, offset_transform=axes.transData, fc="white", ec=INK, lw=0.8
    )
    axes.add_collection(dots, autolim=False)


@styled
def configuration_plot(picture: str) -> Plot:
    """One configuration alone."""
    figure = Plot(0.7, 0.8, layout=None)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1.44, 1.44), ylim=(-1.26, 1.26))
    axes.set_axis_off()
    draw_configuration(axes, picture)
    return figure
