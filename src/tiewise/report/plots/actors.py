"""How an attribute shows in a drawing: each actor's colour, shape and size, and their legend."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from tiewise.arrays import Array, Bools, Floats, Ints
from tiewise.errors import TiewiseError
from tiewise.network import Network
from tiewise.network.names import natural_order
from tiewise.report.plots.style import BLUE, GREEN, INK, ORANGE, PURPLE, RED, SKY, YELLOW, shortened

_LEVEL_COLOURS = (BLUE, ORANGE, INK, YELLOW, GREEN, SKY, RED, PURPLE)
"""The first four differ in lightness too."""
_SHAPES = {"o": 1.0, "s": 0.85, "^": 1.15, "D": 0.8, "v": 1.15, "P": 1.15, "p": 1.1, "*": 1.45}
"""Each level has one, so that it survives print in grey. The factors make their areas look equal."""
_MOST_STEPS = 5
"""A number with more values is drawn on a continuous scale."""
_LIGHTEST = 0.9
"""How far along viridis a scale goes. Its very end is too near the white of a blank."""
_BLANK_COLOUR = "white"
_SMALLEST, _LARGEST, _BLANK_AREA = 0.45, 2.6, 0.12
"""Areas, as multiples of a plain actor's."""
_LONGEST_LEVEL = 24
_OUTLINE = 0.4
"""In points."""


@dataclass(frozen=True)
class Key:
    """One part of a legend."""

    title: str
    entries: list[Line2D]


@dataclass(frozen=True, eq=False)
class Marks:
    """Arrays of waves by actors, on one scale for all waves and groups."""

    colours: Floats
    shapes: Ints
    areas: Floats
    keys: list[Key]

    def draw(self, axes: Axes, wave: int, actors: Ints, places: Floats, dot: float) -> None:
        """`dot` is the diameter of a plain actor, in points."""
        for k, (shape, factor) in enumerate(_SHAPES.items()):
            if (alike := self.shapes[wave, actors] == k).any():
                areas = self.areas[wave, actors[alike]] * (dot * factor) ** 2
                colours = self.colours[wave, actors[alike]]
                outline = _OUTLINE * min(1.0, dot / 4)
                x, y = places[alike].T
                axes.scatter(x, y, areas, fc=colours, marker=shape, ec=INK, lw=outline, zorder=3)


def _entry(label: str, colour: Any, shape: str = "o", size: float = 6.0) -> Line2D:
    label, size = shortened(label, _LONGEST_LEVEL), size * _SHAPES[shape]
    return Line2D([], [], ls="", marker=shape, ms=size, mfc=colour, mec=INK, mew=_OUTLINE, label=label)


def _attribute(network: Network, name: object, option: str) -> Array:
    if not isinstance(name, str):
        raise TiewiseError(f'{option}= takes the name of an attribute, as in {option}="age", not {name!r}.')
    return np.broadcast_to(network.attribute(name).values, network.absent.shape)


def _described(network: Network, blank: Bools) -> Bools:
    """By actor: all but those of a mode that the attribute says nothing of."""
    if network.mode is None:
        return np.ones(len(network.ids), bool)
    return np.isin(network.mode, network.mode[~blank.all(axis=0)])


def _share(values: Floats, known: Floats) -> Floats:
    """From 0 at the least known value to 1 at the greatest."""
    if len(known) < 2:
        return np.where(np.isnan(values), np.nan, 0.5)
    return np.asarray(np.clip((values - known[0]) / (known[-1] - known[0]), 0, 1))


def _landmarks(known: Floats) -> Floats:
    """The values that a legend shows: all of a few, or else round ones."""
    if len(known) <= _MOST_STEPS:
        return known
    whole = bool(np.all(known == known.round()))
    ticks = np.asarray(MaxNLocator(_MOST_STEPS, integer=whole).tick_values(known[0], known[-1]))
    return np.asarray(ticks[(ticks >= known[0]) & (ticks <= known[-1])])


def _shade(shares: Floats) -> Floats:
    """Viridis darkens steadily, so it reads the same in grey and to the colour-blind. More is darker."""
    return np.asarray(colormaps["viridis"](_LIGHTEST * (1 - shares)))


def _written(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:z.10g}"


def _coloured(network: Network, name: str) -> tuple[Floats, Ints, Key]:
    values, attribute = _attribute(network, name, "colour"), network.attribute(name)
    blank = pd.isna(values)
    known = np.unique(values[~blank & ~network.absent])
    shapes = np.zeros(values.shape, np.int64)
    if attribute.numeric and len(known) > _MOST_STEPS:
        colours = _shade(_share(values, known))
        entries = [_entry(_written(x), tuple(_shade(_share(x, known)))) for x in _landmarks(known)]
    else:
        levels = list(known)
        if not attribute.numeric:
            levels = [x for x in dict.fromkeys([*attribute.order, *natural_order(known)]) if x in levels]
        if len(levels) > len(_SHAPES):
            raise TiewiseError(
                f"{name!r} has {len(levels):,} values, and a reader can tell {len(_SHAPES)} colours apart. "
                "Colour by another attribute, or merge some of its values."
            )
        palette = to_rgba_array(_LEVEL_COLOURS)
        if attribute.numeric and len(levels) > 2:
            palette = _shade(np.linspace(0, 1, len(levels)))
        for k, level in enumerate(levels):
            shapes[values == level] = k
        colours = palette[shapes]
        symbols = "o" * len(levels) if network.two_mode else list(_SHAPES)
        entries = [_entry(_written(x), tuple(palette[k]), symbols[k]) for k, x in enumerate(levels)]
    colours[blank] = to_rgba(_BLANK_COLOUR)
    if (blank & ~network.absent & _described(network, blank)).any():
        entries.append(_entry("not known", _BLANK_COLOUR))
    return colours, shapes, Key(name, entries)


def _ties_received(network: Network, relations: tuple[int, ...]) -> Floats:
    ties = network.tie_table[np.isin(network.tie_table.relation, relations)]
    counts = np.zeros(network.absent.shape)
    for end in [ties.target] if network.directed else [ties.source, ties.target]:
        np.add.at(counts, (ties.wave, end), 1)
    return counts


def _area(shares: Floats) -> Floats:
    return np.where(np.isnan(shares), _BLANK_AREA, _SMALLEST + (_LARGEST - _SMALLEST) * shares)


def _sized(network: Network, name: str, relations: tuple[int, ...], dot: float) -> tuple[Floats, Key]:
    degree = "indegree" if network.directed else "degree"
    if name in ("degree", "indegree", "outdegree") and name not in network.attributes:
        if name != degree:
            raise TiewiseError(f'No attribute {name!r}. To size actors by their ties, give size="{degree}".')
        values = _ties_received(network, relations)
    else:
        values = _attribute(network, name, "size")
    if values.dtype.kind != "f":
        raise TiewiseError(f'A size must be a number, and {name!r} holds text. Give colour="{name}".')
    blank = ~np.isfinite(values)
    known = np.unique(values[~blank & ~network.absent])
    shown = {_written(x): _area(_share(x, known)) for x in _landmarks(known)}
    described = _described(network, blank)
    if (blank & ~network.absent & described).any():
        shown["not known"] = np.array(_BLANK_AREA)
    entries = [_entry(label, "#cccccc", size=dot * float(area) ** 0.5) for label, area in shown.items()]
    return np.where(described, _area(_share(np.where(blank, np.nan, values), known)), 1.0), Key(name, entries)


def marks_of(
    network: Network, relations: tuple[int, ...], colour: str | None, size: str | None, dot: float
) -> Marks:
    shape, keys = network.absent.shape, []
    colours = np.broadcast_to(to_rgba(INK if size is None else "#cccccc"), (*shape, 4))
    shapes: Ints = np.zeros(shape, np.int64)
    areas: Floats = np.ones(shape)
    if colour is not None:
        colours, shapes, key = _coloured(network, colour)
        keys.append(key)
    if network.mode is not None:
        shapes = np.broadcast_to(network.mode, shape)
        fills = [tuple(colours[0, 0]), _BLANK_COLOUR] if colour is None else ["#cccccc"] * 2
        if colour is None:
            colours = to_rgba_array(fills)[shapes]
        keys.append(Key("", [_entry(f"mode {k + 1}", fills[k], list(_SHAPES)[k]) for k in (0, 1)]))
    if size is not None:
        areas, key = _sized(network, size, relations, dot)
        keys.append(key)
    return Marks(colours, shapes, areas, keys)
