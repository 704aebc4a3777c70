"""The network in panels: one for each group, relation and wave."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.network import Couples, Network
from tiewise.network.description import counted
from tiewise.network.measures import known_at
from tiewise.network.names import natural_order
from tiewise.report.plots.actors import Key, Marks, marks_of
from tiewise.report.plots.configuration import Stroke, arrows
from tiewise.report.plots.layout import places_in
from tiewise.report.plots.style import BLUE, GREY, INK, RED, WIDTH, Plot, inches, shortened, styled

MOST_ACTORS, MOST_TIES, MOST_PANELS = 2_000, 50_000, 12
"""For each group."""
MOST_PANELS_IN_ALL = 400
_VECTOR_TIES = 1_500
"""Beyond this many in a panel, ties are drawn as pixels, which keeps a page light."""
_SMALL_GROUP = 45
"""The most actors that can be read in a panel a quarter of the page wide."""
_TITLE, _GUTTER, _KEY_LINE, _WIDEST = 0.36, 0.08, 0.22, 5.5
"""Inches."""
_KEY_TEXT = 8.5
_FRAME = "#cfd4d9"
_REACH = 1.1
"""From the centre of a panel to its edge, where the actors lie within 1."""
_IN_COLOUR = (
    Stroke("tie", GREY, 0.55, alpha=0.8),
    Stroke("formed", BLUE, 0.8),
    Stroke("ended", RED, 0.7, (3, 2)),
)
_IN_GREY = (Stroke("tie", "#9a9a9a", 0.6), Stroke("formed", INK, 0.7), Stroke("ended", GREY, 0.6, (2, 2.5)))
"""Ties kept, formed and ended, where colour is the actors'."""


def _changes(network: Network, wave: int, relation: int) -> tuple[Couples, Couples, Couples]:
    """Ties kept, formed and ended. The last two need a pair that was possible and observed in both waves."""
    now = network.tie_couples(wave, relation)
    if wave == 0:
        return now, Couples.none(), Couples.none()
    before = network.tie_couples(wave - 1, relation)
    formed = known_at(network, now - before, wave - 1, relation)
    return now - formed, formed, known_at(network, before - now, wave, relation)


@dataclass(frozen=True, eq=False)
class Drawing:
    """What to draw. Any of its groups can go in a figure, on scales that are common to all."""

    network: Network
    relations: tuple[int, ...]
    colour: str | None = None
    size: str | None = None

    def __post_init__(self) -> None:
        self.marks(1.0)  # refuses a bad attribute before any work is spent

    @cached_property
    def groups(self) -> list[int]:
        """Their positions, in the natural order of their names."""
        names = self.network.group_names
        return list(map(names.index, natural_order(names))) or [0]

    @cached_property
    def views(self) -> dict[tuple[int, int], tuple[Couples, Couples, Couples]]:
        """The panels of each group, by relation and wave, with the changes of all the groups."""
        views = product(self.relations, range(len(self.network.wave_names)))
        return {(relation, wave): _changes(self.network, wave, relation) for relation, wave in views}

    @cached_property
    def largest(self) -> int:
        return int(np.bincount(self.network.group).max())

    @property
    def strokes(self) -> tuple[Stroke, Stroke, Stroke]:
        return _IN_COLOUR if self.colour is None else _IN_GREY

    def columns(self, whole: float) -> int:
        """How many panels stand side by side. A row holds whole groups, or a part of just one."""
        views, small = len(self.views), len(self.groups) > 2 and self.largest <= _SMALL_GROUP
        if whole < WIDTH:
            return 2 if small else 1
        if small:
            return 3 if (views if views > 1 else len(self.groups)) in (3, 5, 6, 9) else 4
        return min(views * len(self.groups), 2 if views in (1, 2, 4) else 3)

    def marks(self, dot: float) -> Marks:
        return marks_of(self.network, self.relations, self.colour, self.size, dot)


def _draw_ties(axes: Axes, shafts: Floats, heads: Floats, stroke: Stroke, as_pixels: bool) -> None:
    """Two paths hold all the ties of a kind, which keeps a figure of a hundred panels quick and light."""
    shared: dict[str, Any] = {"alpha": stroke.alpha, "rasterized": as_pixels, "clip_on": False}
    if len(shafts):
        lines = Path(shafts.reshape(-1, 2), [Path.MOVETO, Path.LINETO] * len(shafts))
        axes.add_artist(
            PathPatch(lines, fill=False, ec=stroke.colour, lw=stroke.width, ls=stroke.style, **shared)
        )
    if len(heads):
        axes.add_artist(
            PathPatch(Path.make_compound_path_from_polys(heads), fc=stroke.colour, lw=0, **shared)
        )


def _panel(
    axes: Axes, drawing: Drawing, marks: Marks, group: int, view: tuple[int, int], width: float, dot: float
) -> str:
    """Draw one group at one wave, and count its ties in words."""
    network, wave = drawing.network, view[1]
    actors = np.flatnonzero(network.group == group)
    places = np.zeros((len(network.ids), 2))
    places[actors] = places_in(network, drawing.relations, group)
    point = 2 * _REACH / (72 * width)
    radii = point * (0.55 * dot * np.sqrt(marks.areas[wave]) + 0.3)
    changes = [couples[network.group[couples.source] == group] for couples in drawing.views[view]]
    kept, formed, ended = map(len, changes)
    for couples, kind in zip(changes, drawing.strokes, strict=True):
        stroke = replace(kind, width=kind.width * min(1.0, 0.3 + dot / 6, 0.3 + width / 5))
        head = (
            point * float(np.clip(6.5 * width / np.sqrt(drawing.largest), 1.3, 4.5))
            if network.directed
            else 0.0
        )
        ends = places[couples.source], places[couples.target]
        gaps = radii[couples.source, None], radii[couples.target, None]
        shafts, heads = arrows(*ends, gaps, head, 0.22 * head)
        _draw_ties(axes, shafts, heads if head else heads[:0], stroke, kept + formed + ended > _VECTOR_TIES)
    absent, present = actors[network.absent[wave, actors]], actors[~network.absent[wave, actors]]
    marks.draw(axes, wave, present, places[present], dot)
    if len(absent):
        axes.plot(*places[absent].T, "x", color=GREY, ms=0.8 * dot, mew=0.7)
    turnover = f", {formed:,} formed, {ended:,} ended" if wave else ""
    return counted(kept + formed, "tie") + turnover


def _name(drawing: Drawing, group: int, view: tuple[int, int], width: float) -> str:
    network, (relation, wave), parts = drawing.network, view, []
    if network.group_names:
        name = network.group_names[group]
        parts.append(f"{network.group_column or 'Group'} {name}" if name[:1].isdecimal() else name)
    if len(drawing.relations) > 1:
        parts.append(network.relation_names[relation])
    if len(network.wave_names) > 1:
        parts.append(f"{'wave' if parts else 'Wave'} {network.wave_names[wave]}")
    letters = max(map(len, parts), default=0)
    while inches(text := ", ".join(shortened(part, letters) for part in parts), 9) > 0.95 * width:
        letters -= 1
    return text


def _key_lines(drawing: Drawing, marks: Marks, whole: float) -> list[list[Line2D]]:
    """The legend, broken into lines that fit. Each part starts with its title."""
    network = drawing.network
    plain = [stroke.key for stroke in drawing.strokes if len(network.wave_names) > 1]
    if network.absent.any():
        plain.append(Line2D([], [], marker="x", ls="", color=GREY, label="absent"))
    lines: list[list[Line2D]] = []
    for key in [*marks.keys, Key("", plain)]:
        title = [Line2D([], [], ls="", label=f"{shortened(key.title, 30)}:")] if key.title else []
        room = 0.0
        for entry in [*title, *key.entries]:
            needed = inches(str(entry.get_label()), _KEY_TEXT) + 0.38  # with its symbol and the gaps
            if needed > room:
                lines.append([])
                room = whole - 0.1
            lines[-1].append(entry)
            room -= needed
    return lines


def _check_size(drawing: Drawing, groups: Sequence[int]) -> None:
    network, views = drawing.network, len(drawing.relations) * len(drawing.network.wave_names)
    sources = network.tie_table.source[np.isin(network.tie_table.relation, drawing.relations)]
    ties = np.bincount(network.group[sources]).max(initial=0)
    if drawing.largest > MOST_ACTORS or ties > MOST_TIES or views > MOST_PANELS:
        raise TiewiseError(
            f"A drawing is readable up to {MOST_ACTORS:,} actors, {MOST_TIES:,} ties and {MOST_PANELS} waves "
            "or relations. Select some actors or waves."
        )
    if views * len(groups) > MOST_PANELS_IN_ALL:
        raise TiewiseError(
            f"{len(groups):,} groups would take {views * len(groups):,} panels, and the limit is "
            f"{MOST_PANELS_IN_ALL}. Select some groups or waves."
        )


@styled
def network_plot(drawing: Drawing, whole: float = WIDTH, groups: Sequence[int] | None = None) -> Plot:
    groups = drawing.groups if groups is None else groups
    _check_size(drawing, groups)
    views, columns = len(drawing.views), drawing.columns(whole)
    width = min(whole / columns, _WIDEST)
    plain = drawing.colour is None and drawing.size is None
    dot = float(np.clip((9 if plain else 13) * width / np.sqrt(drawing.largest), 1.5, 5 if plain else 8))
    marks = drawing.marks(dot)
    lines = _key_lines(drawing, marks, whole)
    # A group starts a row, unless several fit in one.
    cells = views if columns % views == 0 else columns * math.ceil(views / columns)
    head = _KEY_LINE * len(lines) + 0.05
    height = head + _GUTTER / 2 + math.ceil(cells * len(groups) / columns) * (width + _TITLE)
    figure = Plot(height, whole, layout=None)
    for (g, group), (v, view) in product(enumerate(groups), enumerate(drawing.views)):
        row, column = divmod(g * cells + v, columns)
        left = 0.5 + (column - columns / 2) * width / whole
        bottom = 1 - (head + (row + 1) * (width + _TITLE)) / height
        box = left + _GUTTER / 2 / whole, bottom, (width - _GUTTER) / whole, (width - _GUTTER) / height
        # Without ticks, which take most of the time that axes do.
        axes = figure.add_axes(box, axes_class=Axes, xticks=[], yticks=[])
        axes.set(xlim=(-_REACH, _REACH), ylim=(-_REACH, _REACH))
        axes.set_axis_off()
        axes.add_artist(
            Rectangle((0, 0), 1, 1, transform=axes.transAxes, fill=False, ec=_FRAME, lw=0.6, clip_on=False)
        )
        counts = _panel(axes, drawing, marks, group, view, width - _GUTTER, dot)
        title = f"{_name(drawing, group, view, width)}\n{counts}".strip()
        axes.set_title(title, size=9 if width > 2.5 else 8, y=1, pad=3)
    for k, line in enumerate(lines):
        place = 0.5, 1 - (_KEY_LINE * (k + 0.5) + 0.03) / height
        spacing = {"columnspacing": 1.0, "handlelength": 1.6, "handletextpad": 0.3, "borderpad": 0}
        labels = [entry.get_label() for entry in line]
        figure.legend(
            line, labels, loc="center", bbox_to_anchor=place, ncols=len(line), fontsize=_KEY_TEXT, **spacing
        )
    return figure
