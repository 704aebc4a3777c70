"""One fit serves many threads at once, and leaves the settings of the process alone."""

import gc
import io
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tiewise as tw
from tests.fits import fit_of
from tiewise.engine.statistics import copy_tracked
from tiewise.model.layout import Layout
from tiewise.report.plots import fit as fit_plots
from tiewise.running import Run

CALLS = {
    "marginal_effects": lambda fit: fit.marginal_effects().to_csv(),
    "summary": lambda fit: fit.summary(log_likelihood=fit.estimate.method != "mcmc").render("json"),
    "simulate": lambda fit: pd.concat(each.ties for each in fit.simulate(3, seed=1)).to_csv(),
    "gof": lambda fit: fit.gof(30, seed=1).render("json"),
    "predict": lambda fit: fit.predict(seed=1).to_csv(),
    "surprises": lambda fit: fit.surprises(seed=1).render("json"),
    "plot": lambda fit: fit.plot()._repr_svg_(),
}
TEMPORAL_CALLS = {"forecast": lambda fit: fit.forecast(n=30, seed=1).render("json")}


@pytest.fixture
def restless():
    """Threads take turns far more often than they would."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures("restless")
@pytest.mark.parametrize("kind", ["simulated", "exact", "laplace", "j2"])
def test_threads_get_the_serial_results_from_a_fit_that_has_cached_nothing(kind, tmp_path):
    fit_of(kind).save(tmp_path / "fit")
    alone, shared = tw.load(tmp_path / "fit"), tw.load(tmp_path / "fit")
    calls = CALLS | (TEMPORAL_CALLS if alone.model.temporal else {})
    expected = {name: call(alone) for name, call in calls.items()}
    names = [name for name in calls for _ in range(2)]
    settings, filters = dict(mpl.rcParams.copy()), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: calls[name](shared), names))
    assert [name for name, result in zip(names, found, strict=True) if result != expected[name]] == []
    assert dict(mpl.rcParams.copy()) == settings
    assert ("ignore", None, Warning, None, 0) not in set(warnings.filters) - set(filters)


def test_threads_share_no_scratch_space_for_change_statistics():
    network = tw.example("lazega").select(relation="advice")
    model = tw.ergm(network, "edges + mutual + gwesp(0.5) + gwdsp(0.5)", method="mple", errors="naive").model
    couples = model.modelled_couples(0, 0)
    with ThreadPoolExecutor(2) as pool:
        found = set(pool.map(lambda _: model.change(network, 0, couples).tobytes(), range(100)))
    assert found == {model.change(network, 0, couples).tobytes()}


def test_a_tracked_graph_outlives_a_layout_that_another_thread_replaced():
    problem = tw.ergm(tw.example("florentine").select(relation="marriage"), "edges").model.problem
    layout = Layout(problem.binding)
    tracked, term = copy_tracked(layout.track({})), weakref.ref(*layout._terms.values())
    del layout
    gc.collect()
    assert term().address == tracked.calls[0, 1]


def test_a_figure_is_drawn_without_changing_what_another_thread_sees(monkeypatch):
    settings, seen, mark = dict(mpl.rcParams.copy()), [], fit_plots._mark_unbounded
    monkeypatch.setattr(
        fit_plots, "_mark_unbounded", lambda *given: seen.append(dict(mpl.rcParams.copy())) or mark(*given)
    )
    fit_of("infinite").plot()
    assert seen
    assert all(each == settings for each in seen)


def test_saving_a_figure_undoes_nothing_that_another_thread_set(monkeypatch):
    monkeypatch.setitem(mpl.rcParams, "lines.linewidth", 1.0)
    figure, file = fit_of("exact").plot(), io.BytesIO()

    def meanwhile(_):
        other = threading.Thread(target=mpl.rcParams.update, args=[{"lines.linewidth": 7.0}])
        other.start()
        other.join()

    figure.canvas.mpl_connect("draw_event", meanwhile)
    figure.savefig(file, format="pdf")
    assert b"/Type3" not in file.getvalue()
    assert (mpl.rcParams["lines.linewidth"], mpl.rcParams["pdf.fonttype"]) == (7.0, 3)


def test_runs_that_overlap_give_back_the_threads_of_linear_algebra():
    def threads():
        return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), Run("", n_jobs=1), Run("", n_jobs=1)
        first.__enter__()
        with second:
            first.__exit__()
            assert 1 in threads()
        assert threads() == before
