import os
import threading

import joblib
import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.jobs import spread
from tiewise.running import Run


def panel(waves, silent=0):
    random = np.random.default_rng(0)
    ties = np.kron(np.eye(2), np.ones((12, 12))) * (random.random((waves, 24, 24)) < 0.3) * (1 - np.eye(24))
    ties[0, :silent] = np.nan
    nodes = pd.DataFrame(
        {"id": range(1, 25), "class": np.repeat([*"ab"], 12), "sex": [None, *"fm" * 11, None]}
    )
    return tw.read(list(ties), nodes=nodes, groups="class", directed=True)


def tables(**options):
    """Every kind of job."""
    options |= {"seed": 1}
    formula, rough = "bernoulli() + mutual + gwesp(0.25)", {"precision": 0.3}
    fits = [
        tw.tergm(panel(2), formula, method="mple", errors="bootstrap", resamples=60, **options),
        tw.tergm(panel(11), formula, method="mple", errors="waves", resamples=3000, **options),
        tw.tergm(panel(2, 2), formula + ' + nodematch("sex")', imputations=5, **rough, **options),
        *tw.fit_groups(tw.tergm, panel(2), formula, **rough, **options).values(),
        *tw.fit_groups(tw.p1, panel(1), actor_effects=False, **options).values(),
    ]
    return pd.concat([fit.table for fit in fits]), [fit.simulate(seed=1)[0].ties for fit in fits]


def assert_same(found, expected):
    for one, other in zip([found[0], *found[1]], [expected[0], *expected[1]], strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


@pytest.fixture(scope="module")
def serial():
    return tables(n_jobs=1)


def test_threads_give_the_serial_results(serial):
    assert_same(tables(n_jobs=3), serial)


def test_a_cluster_of_processes_gives_the_serial_results(serial):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(**local, scheduler_kwargs={"dashboard": False}) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        with Run("") as run:
            assert os.getpid() not in set(spread(lambda run: os.getpid(), [()] * 4, run, ""))
        assert_same(tables(), serial)


def test_the_first_jobs_error_is_raised_whichever_ends_first():
    second_failed = threading.Event()

    def fail(number, run):
        if number == 0:
            second_failed.wait(10)
        second_failed.set()
        raise tw.DataError(f"job {number}")

    with Run("", n_jobs=2) as run, pytest.raises(tw.DataError, match="job 0"):
        list(spread(fail, [(0,), (1,)], run, ""))


def test_an_error_stops_the_jobs_that_are_running():
    started, stopped = threading.Event(), threading.Event()

    def work(number, run):
        if number == 0:
            started.wait(10)
            raise tw.DataError("failed")
        started.set()
        try:
            while not stopped.wait(0.01):
                run.check()
        finally:
            stopped.set()

    with Run("", n_jobs=2) as run, pytest.raises(tw.DataError):
        list(spread(work, [(0,), (1,)], run, ""))
    was_stopped = stopped.wait(10)
    stopped.set()
    assert was_stopped


def test_a_back_end_that_returns_everything_at_the_end_gives_the_serial_results():
    def table(**options):
        fits = tw.fit_groups(tw.tergm, panel(2), "bernoulli() + mutual", seed=1, **options)
        return pd.concat([fit.table for fit in fits.values()])

    expected = table(n_jobs=1)
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        pd.testing.assert_frame_equal(table(), expected, check_exact=True)
