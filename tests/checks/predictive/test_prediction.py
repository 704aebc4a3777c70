import numpy as np
import pandas as pd
import pytest

from tests.checks.toys import Coins, network_of, random_matrix
from tiewise.checks.predictive import forecast as forecasting
from tiewise.checks.predictive.forecast import forecast
from tiewise.checks.predictive.prediction import marginal_effects, surprises, tie_probabilities
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate


def test_probabilities_name_actors_and_keep_unobserved_apart_from_no_tie():
    x, y, missing = np.zeros((3, 3, 3), bool)
    x[0, 1] = y[0, 1] = y[1, 0] = missing[2, 0] = True
    network = network_of([x, y], missing=[x & False, missing], ids=["007", "NA", "c"])
    table = tie_probabilities(Coins(network), (0.1, 0.8)).set_index(["source", "target"])
    assert len(table) == 6
    assert table.loc[("007", "NA")].tolist() == [2, "tie", 1, 1, 0.8, "no other tie of its wave"]
    assert table.loc[("NA", "c")].tolist() == [2, "tie", 0, 0, 0.1, "no other tie of its wave"]
    assert table.loc[("c", "007"), "observed"] is pd.NA


def test_marginal_effects_have_normal_intervals():
    model = Coins(network_of([np.zeros((3, 3), bool)] * 2))
    names = ("new", "previous")
    estimate = Estimate(names, names, np.array([0.1, 0.8]), np.eye(2), np.zeros(2), "exact", "")
    row = marginal_effects(model, estimate, level=0.9).loc["previous"]
    assert row.tolist()[:4] == pytest.approx([0.7, 0.1, 0.7 - 0.1644854, 0.7 + 0.1644854])


def test_the_planted_tie_and_actor_are_the_worst_explained():
    x = np.zeros((12, 12), bool)
    x[0, 1] = True
    y = np.zeros_like(x)
    y[5, 6:] = True
    result = surprises(Coins(network_of([x, y])), (0.1, 0.95), n=3)
    assert result.ties.loc[0, ["source", "target", "residual"]].tolist() == ["a0", "a1", -0.95]
    assert result.ties["residual"].tolist()[1:] == [0.9, 0.9]
    assert result.actors.loc[0, ["actor", "role", "observed"]].tolist() == ["a5", "sends", 6]
    assert result.actors.loc[0, "residual"] == pytest.approx((6 - 1.1) / (11 * 0.09) ** 0.5)


def test_an_undirected_tie_counts_for_both_its_actors():
    star = np.zeros((9, 9), bool)
    star[4] = star[:, 4] = np.arange(9) != 4
    worst = surprises(Coins(network_of([star], False)), (0.25, 0), n=1).actors
    assert worst.loc[0, ["actor", "observed", "expected"]].tolist() == ["a4", 8, 2.0]


def test_a_forecast_follows_the_two_state_chain(monkeypatch):
    monkeypatch.setattr(forecasting, "_BATCH", 500)
    x, y = (random_matrix(np.random.default_rng(seed), 10, 0.3) for seed in (1, 2))
    result = forecast(Coins(network_of([x, y])), (0.1, 0.8), steps=2, n=500, seed=1)
    ties, rest = y.sum(), 90 - y.sum()
    means = result.summary.set_index(["step", "statistic"])["mean"]
    expected = [0.8 * ties + 0.1 * rest, 0.1 * rest, 0.8 * ties, 0.2 * ties]
    assert means[1].tolist() == pytest.approx(expected, abs=4 * (90 * 0.16 / 500) ** 0.5)
    second = result.ties.query("step == 2")
    was_tied = y[second["source"].str[1:].astype(int), second["target"].str[1:].astype(int)]
    chance = np.where(was_tied, 0.8 * 0.8 + 0.2 * 0.1, 0.1 * 0.8 + 0.9 * 0.1)
    assert np.abs(second["probability"] - chance).max() < 4 * (0.25 / 500) ** 0.5
    assert second["probability"].sum() == pytest.approx(means[2, "ties"])


def test_a_model_of_one_wave_cannot_forecast():
    with pytest.raises(TiewiseError, match="cannot forecast"):
        forecast(Coins(network_of([np.zeros((3, 3), bool)])), (0.1, 0))
