"""Seeds, threads, time limits and Ctrl-C."""

import _thread
import signal
import threading

import pandas as pd
import pytest

import tiewise as tw

FORMULA = "edges + mutual + gwesp(0.5)"


@pytest.fixture(scope="module")
def monks():
    return tw.example("sampson").select(relation="like", waves=3, min_value=1)


@pytest.fixture(scope="module")
def fit(monks):
    return tw.ergm(monks, FORMULA, seed=7, chains=3, n_jobs=1)


@pytest.mark.parametrize("n_jobs", [2, None])
def test_a_seed_gives_the_same_fit_on_any_number_of_threads(monks, fit, n_jobs):
    again = tw.ergm(monks, FORMULA, seed=7, chains=3, n_jobs=n_jobs)
    pd.testing.assert_frame_equal(again.table, fit.table, check_exact=True)


def test_another_seed_differs_within_the_monte_carlo_error(monks, fit):
    other = tw.ergm(monks, FORMULA, seed=8).table
    gap = abs(other["estimate"] - fit.table["estimate"])
    assert (gap > 0).all()
    assert (gap < 4 * (other["mc_error"] ** 2 + fit.table["mc_error"] ** 2) ** 0.5).all()


def test_a_seed_gives_the_same_simulations_on_any_number_of_threads(monks):
    one, two = (tw.simulate(monks, FORMULA, [-2, 2, 0.1], 5, seed=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert all(first.ties.equals(second.ties) for first, second in zip(one, two, strict=True))
    assert not one[0].ties.equals(one[1].ties)


def test_a_fit_that_ran_out_of_time_goes_on_from_where_it_was(monks, fit):
    with pytest.raises(tw.ConvergenceError, match="max_time") as stopped:
        tw.ergm(monks, FORMULA, precision=0.001, max_time=1.5, seed=1)
    assert list(stopped.value.reached) == list(fit.table.index)
    resumed = tw.ergm(monks, FORMULA, start=stopped.value.reached, seed=1).table
    assert (abs(resumed["estimate"] - fit.table["estimate"]) < 0.3 * fit.table["std_error"]).all()


@pytest.mark.parametrize("start", [[0, 0, 0], [3, 3, 3], [-9, 0, -2]])
def test_a_bad_start_is_no_reason_to_give_up(monks, fit, start):
    table = tw.ergm(monks, FORMULA, start=start, seed=1).table
    assert (abs(table["estimate"] - fit.table["estimate"]) < 0.3 * fit.table["std_error"]).all()


@pytest.mark.usefixtures("fit")
def test_ctrl_c_stops_a_fit_and_its_threads(monks):
    before = set(threading.enumerate())
    # A shell starts background jobs with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            tw.ergm(monks, FORMULA, precision=0.001, max_time=30, seed=1)
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


def test_a_great_precision_is_reached():
    network = tw.read([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)], directed=False)
    table = tw.ergm(network, "edges + triangle", precision=0.007, seed=1, n_jobs=1).table
    assert (table["mc_error"] <= 0.007 * table["std_error"]).all()
