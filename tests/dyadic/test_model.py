import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw

TRUTH = {"density": -1.0, "reciprocity": 2.0}
SPREAD = {"sender_variance": 1.5, "receiver_variance": 0.75, "sender_receiver_covariance": -0.5}


def roster(count, directed=True):
    return tw.read([], nodes=[str(k) for k in range(count)], directed=directed)


@pytest.mark.parametrize("family", ["p1", "j1"])
def test_simulated_dyads_have_the_defined_frequencies(family, definition):
    ties = tw.simulate_dyadic(roster(300), family, TRUTH, seed=1)[0].to_matrix().to_numpy()
    upper = np.triu_indices(300, 1)
    found = np.bincount((2 * ties + ties.T)[upper].astype(int)) / len(upper[0])
    truth = definition(family == "j1", np.exp(-1), np.exp(-1), np.exp(2)).ravel()
    assert np.max(np.abs(found - truth) / np.sqrt(truth * (1 - truth) / len(upper[0]))) < 4


def test_a_fit_recovers_the_simulated_parameters():
    table = tw.j2(tw.simulate_dyadic(roster(200), "j2", TRUTH | SPREAD, seed=1)[0], method="laplace").table
    assert np.max(np.abs(table["estimate"] - pd.Series(TRUTH | SPREAD)) / table["std_error"]) < 3.5


def test_given_effects_are_used_and_wrong_values_refused():
    ties = tw.simulate_dyadic(roster(9), "p1", TRUTH | {"sender[3]": np.inf}, seed=1)[0].to_matrix()
    assert ties.loc["3"].sum() == 8
    with pytest.raises(tw.TiewiseError, match="needs a value for sender_variance"):
        tw.simulate_dyadic(roster(9), "p2", TRUTH)
    with pytest.raises(tw.TiewiseError, match="impossible"):
        tw.simulate_dyadic(roster(9), "p2", TRUTH | SPREAD | {"sender_variance": 0.1})
    with pytest.raises(tw.TiewiseError, match=r"no number for sender\[3\]"):
        tw.simulate_dyadic(roster(9), "p1", TRUTH | {"sender[3]": "high"})


@pytest.mark.parametrize(
    ("family", "options"), [("j1", {}), ("p2", {"ess": 200}), ("b2", {"method": "laplace"})]
)
def test_draws_keep_the_gaps_and_match_the_predictions(family, options, survey):
    data = survey(size=9, directed=family != "b2")
    fit = getattr(tw, family)(data.network, pool=True, density='nodematch("sex")', seed=1, **options)
    draws = np.array(
        [
            draw.to_matrix(wave=2).reindex(index=data.ids, columns=data.ids)
            for draw in fit.simulate(300, seed=1)
        ]
    )
    assert np.nansum(draws[:, ~data.possible[1]]) == 0
    assert np.isnan(draws[:, np.isnan(data.ties[1])]).all()
    predicted = fit.predict().query("wave == 2").dropna()
    shares = draws.mean(axis=0)[
        predicted["source"].str[1:].astype(int), predicted["target"].str[1:].astype(int)
    ]
    chance = predicted["probability"].to_numpy().clip(0.02, 0.98)
    assert np.max(np.abs(shares - predicted["probability"]) / np.sqrt(chance * (1 - chance) / 300)) < 4.5


def test_p1_reproduces_its_statistics_which_are_those_of_ergm(lawyers):
    fit = tw.p1(lawyers, sender="age", density='nodematch("office")', actor_effects=False)
    counted = tw.statistics(lawyers, 'edges + nodeocov("age") + nodematch("office") + mutual')
    np.testing.assert_allclose(fit.model.statistics(lawyers).iloc[0], counted)
    assert fit.predict()["probability"].sum() == pytest.approx(counted["edges"])
    dyads = tw.predict_dyads(fit)
    assert dyads["mutual"].sum() == pytest.approx(counted["mutual"])
    ages = lawyers.nodes.set_index("id")["age"]
    sent = sum(
        ages[dyads[end]].to_numpy() @ (dyads[f"from_{end}"] + dyads["mutual"]) for end in ("first", "second")
    )
    assert sent == pytest.approx(counted["nodeocov.age"])


def test_marginal_effects_of_j1_are_those_of_logistic_regression(lawyers, slope):
    fit = tw.j1(lawyers, sender="age", actor_effects=False)
    ages, values = lawyers.nodes["age"].to_numpy(), fit.table["estimate"].to_numpy()

    def effect(at):
        chance = expit(at[0] + at[1] * ages)
        return at[1] * np.mean(chance * (1 - chance))

    gradient = slope(effect, values, 1e-6)
    truth = [effect(values), np.sqrt(gradient @ fit.covariance @ gradient)]
    assert list(fit.marginal_effects().iloc[0, :2]) == pytest.approx(truth, rel=1e-3)


def test_a_forecast_feeds_each_wave_into_the_next(survey):
    fit = tw.j1(survey(size=12).network, density='memory(type="autoregression")', actor_effects=False)
    formed, kept = expit(fit.table["estimate"][:2].cumsum())
    counts = np.zeros((2, 2))
    for draw in fit.model.forecast(fit.estimate, 2, 60, seed=1):
        couples = fit.model.modelled_couples(1, 0)
        np.add.at(counts, tuple(couples.among(draw.tie_couples(wave)).astype(int) for wave in (2, 3)), 1)
        assert not len(draw.unobserved_couples(1))
    assert counts[:, 1] / counts.sum(axis=1) == pytest.approx([formed, kept], abs=0.025)


@pytest.mark.parametrize(
    ("family", "options"), [("p1", {}), ("j2", {"ess": 100, "priors": {"density": "normal(0, 1)"}})]
)
def test_a_saved_fit_does_all_that_the_fresh_one_did(family, options, survey, tmp_path):
    fit = getattr(tw, family)(survey(size=10).network, density="memory", seed=1, **options)
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    pd.testing.assert_frame_equal(loaded.actor_effects, fit.actor_effects)
    pd.testing.assert_frame_equal(loaded.predict(), fit.predict())
    pd.testing.assert_frame_equal(loaded.simulate(seed=2)[0].ties, fit.simulate(seed=2)[0].ties)
