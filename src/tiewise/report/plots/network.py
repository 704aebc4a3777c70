"""The network over its waves, on one layout."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.network import Couples, Network
from tiewise.network.measures import known_at
from tiewise.report.plots.configuration import Stroke, draw_ties
from tiewise.report.plots.style import BLUE, GREY, INK, RED, WIDTH, Plot, styled, wrapped

MOST_ACTORS, MOST_TIES, MOST_PANELS = 2_000, 50_000, 12
_VECTOR_TIES = 1_500
"""Beyond this many, ties are drawn as pixels, which keeps a page light."""
_TITLE = 0.5
"""Inches."""
_KEPT = Stroke("tie", GREY, 0.5, alpha=0.6)
_FORMED = Stroke("formed", BLUE, 0.8)
_ENDED = Stroke("ended", RED, 0.8, (3, 2))


@lru_cache(maxsize=1)
def _layout(network: Network, relations: Sequence[int]) -> Floats:
    """Places between -1 and 1, from the ties of all waves. Actors who never have one go in rows below."""
    ties = network.tie_table[np.isin(network.tie_table.relation, relations)]
    graph = nx.Graph(zip(ties.source.tolist(), ties.target.tolist(), strict=True))
    places = np.zeros((len(network.ids), 2))
    alone = np.setdiff1d(np.arange(len(places)), list(graph))
    if len(graph):
        found = np.array(list(nx.spring_layout(graph, seed=0, method="energy", iterations=60).values()))
        # Pendants would squeeze the core into a blot, so distances from the centre are evened out.
        found /= np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-9) ** 0.35
        places[list(graph)] = 2 * (found - found.min(axis=0)) / np.maximum(np.ptp(found, axis=0), 1e-9) - 1
    across = max(30, int(np.sqrt(len(alone))) * 2)
    rows, columns = np.divmod(np.arange(len(alone)), across)
    places[alone] = np.column_stack([2 * columns / (across - 1) - 1, -1.12 - 2 * rows / across])
    return places


def _changes(network: Network, wave: int, relation: int) -> dict[Stroke, Couples]:
    """A tie has formed or ended only if its couple was possible and observed in both waves."""
    now = network.tie_couples(wave, relation)
    if wave == 0:
        return {_KEPT: now}
    before = network.tie_couples(wave - 1, relation)
    formed = known_at(network, now - before, wave - 1, relation)
    return {_KEPT: now - formed, _ENDED: known_at(network, before - now, wave, relation), _FORMED: formed}


def _panel(axes: Axes, network: Network, places: Floats, wave: int, relation: int, width: float) -> str:
    """Draw one wave, and count its ties in words."""
    dot = float(np.clip(9 * width / np.sqrt(len(places)), 1.5, 5))
    gap = dot / 72 / width * 1.3
    changes = _changes(network, wave, relation)
    now = network.tie_couples(wave, relation)
    for kind, couples in changes.items():
        stroke = replace(kind, width=kind.width * min(1.0, 0.3 + dot / 6))
        shift, head = (0.4 * gap, 1.7 * gap) if network.directed else (0.0, 0.0)
        draw_ties(
            axes, places[couples.source], places[couples.target], stroke, gap=gap, head=head, shift=shift
        )
    for collection in axes.collections:
        collection.set_rasterized(len(network.tie_table) > _VECTOR_TIES)
    absent = network.absent[wave]
    axes.plot(*places[~absent].T, "o", color=INK, ms=dot, mew=0)
    axes.plot(*places[absent].T, "x", color=GREY, ms=dot, mew=0.7)
    axes.set(xlim=(-1.06, 1.06), ylim=(min(places[:, 1].min(), -1) - 0.06, 1.06), aspect="equal")
    axes.set_axis_off()
    turnover = [f"{len(changes[stroke]):,} {stroke.meaning}" for stroke in (_FORMED, _ENDED) if wave]
    return ", ".join([f"{len(now):,} ties", *turnover])


@styled
def network_plot(network: Network, relations: Sequence[int], whole: float = WIDTH) -> Plot:
    panels = [(wave, relation) for relation in relations for wave in range(len(network.wave_names))]
    ties = int(np.isin(network.tie_table.relation, relations).sum())
    if len(network.ids) > MOST_ACTORS or ties > MOST_TIES or len(panels) > MOST_PANELS:
        raise TiewiseError(
            f"A drawing is readable up to {MOST_ACTORS:,} actors, {MOST_TIES:,} ties and {MOST_PANELS} waves "
            "or relations. Select a group or some waves."
        )
    places = _layout(network, tuple(relations))
    columns = min(len(panels), 1 if whole < WIDTH else 2 if len(panels) <= 4 else 3)
    rows, width = math.ceil(len(panels) / columns), min(whole / columns, 5.5)
    tall = width * (1.12 - min(places[:, 1].min(), -1)) / 2.12
    height = rows * (tall + _TITLE) + 0.35
    figure = Plot(height, whole, layout=None)
    for k, (wave, relation) in enumerate(panels):
        left = 0.5 + (k % columns - columns / 2) * width / whole
        bottom = 1 - (k // columns + 1) * (tall + _TITLE) / height
        axes = figure.add_axes((left, bottom, width / whole, tall / height))
        counts = _panel(axes, network, places, wave, relation, width)
        name = [network.relation_names[relation]] if len(relations) > 1 else []
        if len(network.wave_names) > 1:
            name.append(f"Wave {network.wave_names[wave]}")
        axes.set_title(f"{wrapped(', '.join(name), 36, 1)}\n{counts}".strip())
    keys = [stroke.key for stroke in (_KEPT, _FORMED, _ENDED) if len(network.wave_names) > 1]
    if network.absent.any():
        keys.append(Line2D([], [], marker="x", ls="", color=GREY, label="absent"))
    if keys:
        figure.legend(handles=keys, loc="lower center", ncols=4, columnspacing=1)
    return figure
