"""What follows a fit."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.cli import main

OUTCOME = "drinking >= 4"


@pytest.fixture(scope="module")
def pupils():
    return tw.example("simulated_pupils")


@pytest.fixture(scope="module")
def fit(pupils):
    return tw.alaam(pupils, OUTCOME, "density + previous + sender + contagion", seed=1)


@pytest.fixture(scope="module")
def schools():
    return tw.alaam(tw.example("simulated_schools"), "smoked", "density + previous + contagion", seed=1)


def test_contagion_that_is_left_out_is_found(pupils):
    lacking = tw.alaam(pupils.select(waves=1), OUTCOME, "density + sender")
    tests = lacking.gof(seed=1).tests.set_index("family")["p_value"]
    assert tests["autocorrelation"] < 0.02
    best = lacking.suggest(seed=1).table
    assert "contagion" in best["term"][0]
    assert best["p_value"][0] < 0.05
    assert not best["term"].str.contains("drinking").any()


def test_nested_fits_are_tested_and_other_outcomes_are_not_compared(pupils, fit):
    smaller, by_wave = (
        tw.alaam(pupils, OUTCOME, f"{own} + previous") for own in ("density", "ByWave(~density)")
    )
    tests = tw.compare([smaller, by_wave, fit]).tests
    assert tests["df"].tolist() == [1, 2]
    assert tests["statistic"].iloc[0] == pytest.approx(2 * (by_wave.log_likelihood - smaller.log_likelihood))
    other = tw.alaam(pupils, "drinking >= 3", "density + previous + sender")
    assert "No likelihood is shown" in str(tw.compare([smaller, other]))


def test_an_outcome_that_never_ends_has_an_infinite_memory_and_is_forecast_so(schools):
    assert schools.table["estimate"]["previous"] == np.inf
    summary = schools.forecast(n=30, seed=1).behaviour.set_index("statistic")["mean"]
    assert summary["down"] == 0 < summary["up"]


def test_a_saved_fit_simulates_as_it_did(schools, tmp_path):
    schools.save(tmp_path / "fit.tiewise")
    again = tw.load(tmp_path / "fit.tiewise")
    pd.testing.assert_frame_equal(again.table, schools.table)
    pd.testing.assert_frame_equal(again.gof(20, seed=1).table, schools.gof(20, seed=1).table)


def test_the_report_checks_the_behaviour(schools, tmp_path):
    schools.report(tmp_path / "fit.html", n=20)
    text = (tmp_path / "fit.html").read_text("utf-8")
    assert all(words in text for words in ("Autocorrelation of smoked", "moran i", "clustered by group"))


def test_the_command_fits_and_simulates(tmp_path, capsys):
    saved = str(tmp_path / "fit.tiewise")
    assert main(["alaam", "example:simulated_pupils", OUTCOME, "density + previous", "--save", saved]) == 0
    assert "120 outcomes" in capsys.readouterr().out
    assert main(["simulate", saved, "-n", "2"]) == 0
    lines = capsys.readouterr().out.split("\n")
    assert lines[0] == f"simulation,wave,actor,{OUTCOME}"
    assert len([*filter(None, lines)]) == 1 + 2 * 3 * 60


def test_power_recovers_the_stated_coefficients(pupils):
    truth = [-1.5, 1.5, 0.4]
    options = {"outcome": OUTCOME, "n": 30, "n_jobs": 1, "seed": 1}
    table = tw.power(pupils, "density + previous + exposure", truth, **options).table
    assert np.all(abs(table["estimate"] - truth) < 4 * 1.25 * table["std_error"] / np.sqrt(30))


def test_groups_are_fitted_apart_and_combined():
    last = tw.example("simulated_schools").select(waves=4)
    fits = tw.fit_groups(tw.alaam, last, "smoked", "density + contagion", n_jobs=1, seed=1)
    each = [own.table["estimate"]["contagion"] for own in fits.values()]
    assert min(each) < tw.meta(fits).table["estimate"]["contagion"] < max(each)


@pytest.mark.parametrize(
    "ask",
    [
        tw.Fit.score,
        tw.Fit.surprises,
        tw.log_odds,
        tw.dyad_transitions,
        lambda fit: fit.score(fit.network),
        lambda fit: tw.probabilities(fit, "sex"),
    ],
)
def test_questions_about_ties_are_refused(fit, ask):
    with pytest.raises(tw.TiewiseError, match="takes the ties as given"):
        ask(fit)


def test_what_groups_and_missing_outcomes_rule_out_is_refused(schools):
    with pytest.raises(tw.TiewiseError, match="group densities"):
        schools.suggest()
    for options, message in [({"vary": True}, "too few outcomes"), ({"method": "mple"}, "missing outcomes")]:
        with pytest.raises(tw.TiewiseError, match=message):
            tw.alaam(schools.network, "smoked", "density + previous + contagion", **options)
