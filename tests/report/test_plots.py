from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import tiewise as tw
from tests.fits import estimate_of, fit_of
from tiewise.checks.results import GofComparison, GoodnessOfFit
from tiewise.report.plots.checks import gof_plot
from tiewise.report.plots.configuration import configuration_plot
from tiewise.report.plots.fit import coefficient_plot
from tiewise.report.plots.style import PHONE_WIDTH, WIDTH


def faults(figure):
    """The texts that leave the figure or run into another."""
    FigureCanvasAgg(figure).draw()
    texts = list(figure.texts)
    for axes in figure.axes:
        ticks = [tick.label1 for axis in (axes.xaxis, axes.yaxis) for tick in axis._update_ticks()]
        texts += [*axes.texts, axes.title, axes._left_title, *(ticks if axes.axison else [])]
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts if text.get_text()]
    outside = [text for text, box in boxes if not all(figure.bbox.contains(*end) for end in box.get_points())]
    return outside + [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def long_labels(width=WIDTH):
    names = [
        f"Form~nodemix.a very long attribute of the actors.level {k} of many.level {k + 1} of many"
        for k in range(5)
    ]
    labels = tuple(f"Formation: ties {'from a group with a WIDE name ' * k}to another" for k in range(5))
    estimate = estimate_of(dict.fromkeys(names, 1), labels=labels, pictures=("0>1:c 1>0:1",) * 5)
    return coefficient_plot(estimate, 0.95, width)


PLOTS = {
    "27 coefficients": lambda: fit_of("pseudo").plot(),
    "infinite coefficients": lambda: fit_of("infinite").plot(),
    "long labels": long_labels,
    "long labels on a phone": lambda: long_labels(PHONE_WIDTH),
    "statistics": lambda: fit_of("simulated").plot("chains"),
    "draws": lambda: fit_of("j2").plot("chains"),
    "actors": lambda: fit_of("p1").plot("actors"),
    "network": lambda: fit_of("exact").plot("network"),
    "gof": lambda: fit_of("awkward").gof(40, seed=1).plot(),
    "scores": lambda: fit_of("exact").score(seed=1).plot(),
}


@pytest.mark.parametrize("name", PLOTS)
def test_no_text_is_clipped_or_overlaps(name):
    assert faults(PLOTS[name]()) == []


def test_the_models_own_statistics_take_little_of_the_goodness_of_fit():
    figure = PLOTS["gof"]()
    own = figure.axes[-1]
    assert own.get_title("left").startswith("Model statistics")
    assert own.get_tightbbox(bbox_extra_artists=[]).height < figure.bbox.height / 6
    named = fit_of("exact").gof(20, statistics=["model"], seed=1).plot().axes[0].get_xticklabels()
    assert [label.get_text() for label in named] == list(fit_of("exact").table.index)


def test_an_interval_of_no_width_shows_beside_the_data():
    counts = np.array([400.0, 200, 3])
    same = GofComparison(
        "degree", "Degree", "actors", 1, "", ("0", "1", "2"), counts, np.tile(counts, (20, 1)), 0, 1, 0.95
    )
    figure = gof_plot(GoodnessOfFit((same,), 20, 1), None)
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1].astype(int)
    for x, y in figure.axes[0].transData.transform(list(enumerate(counts))).round().astype(int):
        beside = pixels[y - 2 : y + 2, x + 6]
        assert (beside[:, 2] - beside[:, 0]).max() > 100


def test_the_intervals_drawn_are_the_tables():
    table = fit_of("exact").table
    [intervals] = fit_of("exact").plot().axes[1].collections
    np.testing.assert_allclose(np.array(intervals.get_segments())[:, :, 0], table[["lower", "upper"]])


def test_an_arrow_points_at_its_receiver():
    for picture, side in {"0>1:": 1, "1>0:": -1}.items():
        _, head, _ = configuration_plot(picture).axes[0].collections
        assert np.sign(head.get_paths()[0].vertices[0, 0]) == side


def test_a_tie_that_was_not_observed_neither_forms_nor_ends():
    before = np.array([[0, 1, 1, 0], [np.nan, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]])
    after = np.array([[0, np.nan, 0, 0], [1, 0, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0]])
    figure = tw.draw(tw.read([before, after], directed=True))
    assert figure.axes[1].get_title() == "Wave 2\n4 ties, 2 formed, 1 ended"


@pytest.mark.parametrize(
    ("kind", "message"), [("chains", "no Markov"), ("actors", "no actor"), ("chain", "chains")]
)
def test_a_plot_that_a_fit_lacks_is_refused(kind, message):
    with pytest.raises(tw.TiewiseError, match=message):
        fit_of("exact").plot(kind)
