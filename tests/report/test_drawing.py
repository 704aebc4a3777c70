from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from lxml import html
from matplotlib.colors import to_rgba
from scipy.spatial.distance import pdist

import tiewise as tw
from tests.fits import AWKWARD, awkward_network, classes
from tests.report.test_plots import faults
from tiewise.network.names import natural_order
from tiewise.report.plots.network import Drawing, network_plot
from tiewise.report.plots.style import PHONE_WIDTH, WIDTH


def legend(figure):
    return [text.get_text() for part in figure.legends for text in part.get_texts()]


def actors(axes):
    """The place, colour and area of each actor in a panel."""
    return [
        (tuple(place), tuple(colour), area)
        for dots in axes.collections
        for place, colour, area in zip(
            dots.get_offsets(), dots.get_facecolors(), dots.get_sizes(), strict=True
        )
    ]


def test_natural_order():
    names = ["2", "2b", "10", "10a", "a02", "A3", "a10", "b", "x 9 2", "x 9 11"]
    assert natural_order(names[::-1]) == names


@pytest.mark.parametrize(("groups", "waves", "width"), [(24, 1, WIDTH), (11, 3, WIDTH), (3, 3, PHONE_WIDTH)])
def test_each_group_and_wave_has_a_panel_with_its_own_actors_and_ties(groups, waves, width):
    network = classes(groups, waves)
    figure = network_plot(Drawing(network, (0,), "smokes", "age"), width)
    panels = iter(figure.axes)
    for name in (f"c{k + 1}" for k in range(groups)):
        part = network.select(group=name)
        for wave in part.waves:
            axes = next(panels)
            first, second = axes.get_title().split("\n")
            assert first == (f"{name}, wave {wave}" if waves > 1 else name)
            assert second.startswith(f"{(part.ties['wave'] == wave).sum()} ties")
            places = [place for place, _, _ in actors(axes)]
            assert len(places) == len(part.actors)
            assert pdist(places).min() > 0.15
    assert next(panels, None) is None
    assert faults(figure) == []


def test_colours_follow_a_changing_attribute_and_match_the_legend():
    network = classes(1, 3)
    figure = tw.draw(network, colour="smokes")
    assert legend(figure)[:5] == ["smokes:", "1", "2", "3", "not known"]
    keys = [to_rgba(key.get_markerfacecolor()) for key in figure.legends[0].legend_handles[1:]]
    assert len({key.get_marker() for key in figure.legends[0].legend_handles[1:4]}) == 3
    greys = np.array(keys)[[3, 0, 1, 2], :3] @ [0.3, 0.59, 0.11]
    assert all(lighter - darker > 0.15 for lighter, darker in pairwise(greys))
    order = [place for place, _, _ in actors(tw.draw(network).axes[0])]
    for wave, axes in enumerate(figure.axes, 1):
        drawn = {place: colour for place, colour, _ in actors(axes)}
        levels = network.nodes[f"smokes_{wave}"].fillna(4).astype(int)
        assert [drawn[place] for place in order] == [keys[level - 1] for level in levels]


def test_areas_rise_with_the_attribute_or_the_ties_received():
    network = classes(1, 1)
    received = network.ties["target"].value_counts().reindex(network.actors, fill_value=0)
    for name, values in {"age": network.nodes["age"], "indegree": received}.items():
        areas = [area for _, _, area in actors(tw.draw(network, size=name).axes[0])]
        assert np.corrcoef(areas, values)[0, 1] == pytest.approx(1)
    figure = tw.draw(
        network.with_attribute("x", [np.nan, *range(len(network.actors) - 1)]), size="x", colour="x"
    )
    (_, colour, blank), (_, _, least), *_ = actors(figure.axes[0])
    assert blank < least / 2
    assert colour == to_rgba("white")
    assert legend(figure).count("not known") == 2


@pytest.mark.parametrize("width", [WIDTH, PHONE_WIDTH])
def test_a_legend_of_awkward_levels_is_text_and_fits(width):
    figure = network_plot(Drawing(awkward_network(), (0,), "<b>&_%", "indegree"), width)
    assert faults(figure) == []
    boxes = [part.get_window_extent() for part in figure.legends]
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    svg = html.fromstring(figure._repr_svg_())
    assert set(AWKWARD[:5]) <= set(svg.xpath("//text/text()"))
    assert svg.xpath("//script | //b") == []


def test_a_group_without_ties_and_an_attribute_without_values_are_drawn():
    nodes = pd.DataFrame({"id": list("abcde"), "class": [1, 1, 2, 2, 3]})
    network = tw.read(
        pd.DataFrame({"source": ["a"], "target": ["b"]}), nodes=nodes, groups="class", directed=True
    )
    figure = tw.draw(network.with_attribute("x", [np.nan] * 5), colour="x", size="x")
    assert [axes.get_title() for axes in figure.axes] == [
        "class 1\n1 tie",
        "class 2\n0 ties",
        "class 3\n0 ties",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colour": "smoke"}, "Did you mean 'smokes'"),
        ({"colour": "class"}, "9 values"),
        ({"colour": ["sex"]}, "name of an attribute"),
        ({"size": "sex"}, "holds text"),
        ({"size": "degree"}, 'size="indegree"'),
    ],
)
def test_what_cannot_be_shown_is_refused(options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.draw(classes(9, 2), **options)
