"""Pictures of dependence graphs and their parameters, after Robins & Pattison's Figures 1 to 3."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import FigureBase

from tiewise.errors import TiewiseError
from tiewise.pstar.dependence.assumptions import ACTOR_NAMES, DependenceGraph, Edge, Vertex
from tiewise.pstar.dependence.parameters import Parameter
from tiewise.report.plots.configuration import Stroke, draw_configuration, draw_ties, strokes
from tiewise.report.plots.style import BLUE, GREY, INK, MATHEMATICS, RED, WIDTH, Plot, styled

MOST_ACTORS = 4
MOST_CONFIGURATIONS = 200
_PER_ROW = 8
_ROW_GAP = 2.6
_RADIUS = 0.4
"""The distance between the two times, and the room around a variable's symbol, in the units of the axes."""

_WITHIN = Stroke("within a time", GREY, 0.7)
_MARRIED = Stroke("parents joined", RED, 0.9, (3, 1.5))
_ACROSS = Stroke("across time", BLUE, 0.9)
_OTHERS = Stroke("across time, for other pairs", BLUE, 0.5, alpha=0.18)


def _arc_height(span: float) -> float:
    return 0.5 * math.pow(span, 0.7)


def _draw_arcs(
    axes: Axes, edges: Sequence[Edge], places: dict[Vertex, tuple[float, float]], stroke: Stroke
) -> None:
    """Lines within a time bend away from the other time."""
    angles, arcs = np.linspace(0, np.pi, 40), []
    for one, other in edges:
        (left, height), (right, _) = places[one], places[other]
        rise = (_RADIUS + _arc_height(abs(right - left)) * np.sin(angles)) * (1 if one.time == 1 else -1)
        arcs.append(np.column_stack([(left + right + (right - left) * np.cos(angles)) / 2, height + rise]))
    style = stroke.key.get_linestyle()
    axes.add_collection(LineCollection(arcs, color=stroke.colour, lw=stroke.width, ls=style))


def _draw_graph(axes: Axes, graph: DependenceGraph, spacing: float) -> list[Stroke]:
    # The two couples of a dyad stand side by side.
    couples = sorted(
        {vertex.couple for vertex in graph.vertices}, key=lambda couple: (sorted(couple), couple)
    )
    places = {v: (spacing * couples.index(v.couple), _ROW_GAP * (2 - v.time)) for v in graph.vertices}
    across = [edge for edge in (*graph.lines, *graph.arrows) if edge[0].time != edge[1].time]
    crowded = len(across) > 2 * len(couples)
    pale = [edge for edge in across if crowded and edge[1].couple != couples[0]]
    edges = {
        _WITHIN: [e for e in graph.lines if e[0].time == e[1].time and e not in graph.marriages],
        _MARRIED: list(graph.marriages),
        _ACROSS: [edge for edge in across if edge not in pale],
        _OTHERS: pale,
    }
    for stroke in (_WITHIN, _MARRIED):
        _draw_arcs(axes, edges[stroke], places, stroke)
    for stroke in filter(edges.get, (_OTHERS, _ACROSS)):
        segments = np.array([[places[vertex] for vertex in edge] for edge in edges[stroke]])
        starts, ends = segments.swapaxes(0, 1)
        starts, ends = starts - [0, _RADIUS], ends + np.array([0, _RADIUS])
        draw_ties(axes, starts, ends, stroke, gap=0, head=0.2 if graph.arrows else 0, shift=0)
    for vertex, (x, y) in places.items():
        pair = ACTOR_NAMES[vertex.source] + ACTOR_NAMES[vertex.target]
        symbol = f"$Y_{{{pair}}}^{{({vertex.time})}}$"
        axes.text(x, y, symbol, ha="center", va="center", label=MATHEMATICS, fontsize=11, color=INK)
    return [stroke for stroke, drawn in edges.items() if drawn]


def _legend(figure: FigureBase, shown: Sequence[Stroke]) -> None:
    if shown:
        figure.legend(handles=[stroke.key for stroke in shown], loc="outside lower center", ncols=len(shown))


@styled
def graph_plot(graph: DependenceGraph) -> Plot:
    """The directed dependence graph above its moral graph. Time 1 is the upper row of each."""
    couples = len(graph.vertices) // 2
    if couples > MOST_ACTORS * (MOST_ACTORS - 1):
        raise TiewiseError(f"A graph for more than {MOST_ACTORS} actors is too dense to read. Use fewer.")
    spacing = min(3.0, 14 / couples)
    longest = 0.0
    if graph.lines:
        longest = spacing * (couples - 1 if len(graph.lines) > couples else 1)
    margin = _RADIUS + _arc_height(longest) + 0.1
    width, height = spacing * (couples - 1) + 1.2, _ROW_GAP + 2 * margin
    beside = couples == 2
    figure = Plot(0.5 * height * (1 if beside else 2) + 0.9)
    panels = figure.subplots(*((1, 2) if beside else (2, 1)))
    shown: dict[Stroke, None] = {}
    titles = {"Directed dependence graph": graph, "Moral graph": graph.moral}
    for axes, (title, each) in zip(panels, titles.items(), strict=True):
        shown |= dict.fromkeys(_draw_graph(axes, each, spacing))
        axes.set(title=title, xlim=(-0.6, width - 0.6), ylim=(-margin, height - margin), aspect="equal")
        axes.set_axis_off()
    _legend(figure, list(shown))
    return figure


@styled
def parameters_plot(parameters: Sequence[Parameter]) -> Plot:
    """Each parameter's configuration, over the paper's symbol and the name of its coefficient."""
    if len(parameters) > MOST_CONFIGURATIONS:
        raise TiewiseError(
            f"{len(parameters)} configurations are too many to draw; the most is {MOST_CONFIGURATIONS}. "
            "Lower max_ties or max_actors."
        )
    columns, rows = min(len(parameters), _PER_ROW), math.ceil(len(parameters) / _PER_ROW)
    across, down = 4.0, 4.6
    inch = WIDTH / _PER_ROW / across
    figure = Plot(rows * down * inch + 0.5, max(columns * across * inch, 5))
    axes = figure.subplots()
    styles = strokes(parameter.picture for parameter in parameters)
    for number, parameter in enumerate(parameters):
        x, y = across * (number % columns + 0.5), -down * (number // columns) - 1.4
        draw_configuration(axes, parameter.picture, (x, y), styles=styles)
        letter, subscript = parameter.symbol
        if letter:
            symbol = f"${letter}_{{{subscript}}}$" if subscript else f"${letter}$"
            axes.text(x, y - 1.75, symbol, ha="center", va="baseline", parse_math=True, fontsize=11)
        name = parameter.name.removeprefix("configuration.")
        if len(parameter.labels) > 3:
            name = name.replace(".", ".\n")
        axes.text(x, y - (2.1 if letter else 1.4), name, ha="center", va="top", fontsize=7)
    axes.set(xlim=(0, columns * across), ylim=(-rows * down, 0), aspect="equal")
    axes.set_axis_off()
    _legend(figure, list(styles.values()))
    return figure
