"""ERGMs with actor effects: against p2 where dyads are independent, and against a known truth."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from studies.calibration.pstar_models import PStar
from studies.calibration.surveys import Survey
from studies.calibration.unequal_actors import UnequalActors
from tiewise.pstar.actors import start
from tiewise.pstar.prediction.probabilities import GivenOtherPairs

DYADS = UnequalActors(PStar({"": {"edges": -2.3, "mutual": 1.5}}))
PANEL = UnequalActors(
    PStar({"": {"edges": -2.8, "mutual": 1, "nodeicov.score": 0.4, "memory": 1.5}}, sweeps=10)
)
CLOSURE = UnequalActors(PStar({"": {"edges": -3, "mutual": 2, "nodematch.sex": 0.6, "gwesp": 0}}))
QUICK = {"actor_effects": True, "precision": 0.1, "seed": 1, "n_jobs": 1}


def drawn(truth, **survey):
    return truth.draw(Survey(**survey), np.random.default_rng(1))


def assert_agree(fit, other, renamed, tolerance=0.4):
    """Laplace's approximation is not restricted, so its variances are a little lower."""
    theirs = other.table.rename(index=renamed)
    own = fit.table.loc[theirs.index]
    assert (abs(own["estimate"] - theirs["estimate"]) / theirs["std_error"]).max() < tolerance
    np.testing.assert_allclose(own["std_error"], theirs["std_error"], rtol=0.15)


def assert_effects_agree(fit, other):
    own, theirs = fit.actor_effects, other.actor_effects
    pd.testing.assert_frame_equal(own[["actor", "effect"]], theirs[["actor", "effect"]])
    assert np.sqrt(np.mean(((own["estimate"] - theirs["estimate"]) / theirs["std_error"]) ** 2)) < 0.25
    assert np.median(own["std_error"] / theirs["std_error"]) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("silent", [0, 0.15])
def test_edges_and_mutual_agree_with_p2(silent):
    network = drawn(DYADS, silent=silent)[0]
    # The two methods' errors differ by 11% here, which leaves no room for the noise of a quick fit.
    fit = tw.ergm(network, "edges + mutual", **QUICK | {"precision": 0.05})
    p2 = tw.p2(network, method="laplace")
    assert_agree(fit, p2, {"density": "edges", "reciprocity": "mutual"})
    assert_effects_agree(fit, p2)
    assert (fit.table["mc_error"] <= 0.055 * fit.table["std_error"]).all()


def test_undirected_ties_agree_with_b2():
    matrix = drawn(DYADS)[0].to_matrix()
    network = tw.read(np.maximum(matrix, matrix.T), directed=False)
    fit, b2 = tw.ergm(network, "edges", **QUICK), tw.b2(network, method="laplace")
    assert_agree(fit, b2, {"density": "edges"})
    assert_effects_agree(fit, b2)


def test_the_estimate_does_not_depend_on_the_end_of_the_ridge_that_it_starts_from(monkeypatch):
    """Here closure and the variances trade off, and the likelihood is nearly flat between them."""
    truth = UnequalActors(PStar({"": {"edges": -3.4, "mutual": 2, "gwesp": 0.4}}))
    network, tables = truth.draw(Survey((30,)), np.random.default_rng([7, 30]))[0], []
    for added in (0, 0.8):
        monkeypatch.setattr(start, "_ADDED_ACTIVITY", added)
        tables.append(tw.ergm(network, truth.model.formula, **QUICK | {"precision": 0.15}).table)
    low, high = tables
    assert (abs(low["estimate"] - high["estimate"]) < 3 * np.hypot(low["mc_error"], high["mc_error"])).all()


def test_a_model_whose_networks_collapse_is_called_degenerate():
    with pytest.raises(tw.DegeneracyError, match=r"edges went from 575 to \d\d?\b.*nodematch"):
        tw.ergm(tw.example("lazega").select(relation="friendship"), "edges + mutual + gwesp(0.5)", **QUICK)


@pytest.fixture(scope="module")
def closure():
    return tw.ergm(drawn(CLOSURE, groups=(30,))[0], CLOSURE.model.formula, **QUICK)


@pytest.fixture(scope="module")
def panel():
    network, truth = drawn(PANEL, groups=(30,), waves=3, silent=0.1, leaving=0.1)
    return tw.tergm(network, PANEL.model.formula, **QUICK), truth


def test_a_panel_with_gaps_has_the_memory_of_p2_and_covers_the_truth(panel):
    """The two regress the first wave's degrees on different predictors, so other rows differ by chance."""
    fit, truth = panel
    terms = {"density": 'memory(type="autoregression")', "receiver": "score", "center": False}
    theirs, own = tw.p2(fit.network, **terms, method="laplace").table.loc["density.memory"], fit.table
    assert own.loc["memory", "estimate"] == pytest.approx(theirs["estimate"], abs=0.4 * theirs["std_error"])
    assert (abs(own["estimate"] - pd.Series(truth.coefficients)) < 3 * own["std_error"]).all()


def test_groups_have_their_own_density_and_errors():
    network, truth = drawn(DYADS, groups=(12, 14, 16, 18, 20, 15))
    fit = tw.ergm(network, "edges + mutual", **QUICK)
    table = fit.table.loc[list(truth.coefficients)]
    assert (abs(table["estimate"] - pd.Series(truth.coefficients)) < 3 * table["std_error"]).all()
    assert list(fit.actor_effects.query("effect == 'group_density'")["actor"]) == list(network.group_names)
    assert fit.estimate.degrees_of_freedom[:2].max() <= 5
    assert "group_density_variance" not in tw.ergm(network, "edges + mutual", vary=False, **QUICK).table.index


def test_simulations_reproduce_the_statistics_and_the_degrees(closure):
    networks = closure.simulate(100, seed=1)
    statistics = np.array([closure.model.statistics(each).iloc[0] for each in [closure.network, *networks]])
    assert np.all(abs(statistics[1:].mean(axis=0) - statistics[0]) < 0.5 * statistics[1:].std(axis=0))
    degrees = np.array([each.to_matrix().sum(axis=1) for each in [closure.network, *networks]])
    assert np.corrcoef(degrees[0], degrees[1:].mean(axis=0))[0, 1] > 0.9
    assert degrees[1:].var(axis=1).mean() == pytest.approx(degrees[0].var(), rel=0.25)


@pytest.mark.parametrize("given", ["none", "rest"])
def test_probabilities_add_up_to_the_ties(closure, given):
    table = closure.predict(given=given, seed=1)
    assert table["probability"].sum() == pytest.approx(table["observed"].sum(), rel=0.06)
    by_sender = table.groupby("source")[["probability", "observed"]].sum()
    assert by_sender.corr().iloc[0, 1] > 0.9


def test_marginal_effects_agree_with_the_probabilities_of_kinds(closure):
    effect, row = closure.marginal_effects().loc["nodematch.sex"], closure.table.loc["nodematch.sex"]
    assert effect["effect"] / effect["std_error"] == pytest.approx(
        row["estimate"] / row["std_error"], rel=0.2
    )
    kinds = tw.probabilities(closure, {"same": {"sex": "F"}, "mixed": {"sex": ["F", "M"]}})
    assert -np.diff(kinds.table["probability"])[0] == pytest.approx(effect["effect"], rel=0.02)


def test_log_odds_are_for_average_actors(closure):
    actors = {"i": "a0", "j": "a1"}
    plain, returned = tw.log_odds(closure, ["", "j>i"], actors=actors)["log_odds"]
    assert returned - plain == pytest.approx(closure.table.loc["mutual", "estimate"])


def test_panels_and_forecasts_keep_each_actor_s_effects(panel):
    fit, _ = panel
    effects = fit.actor_effects.query("effect == 'receiver'").set_index("actor")["estimate"]
    drawn_degrees = sum(each.to_matrix(wave=3).sum(min_count=1) for each in fit.simulate(20, seed=1))
    futures = list(fit.model.forecast(fit.estimate, 3, 20, 1))
    future_degrees = sum(each.to_matrix(wave=6).sum(min_count=1) for each in futures)
    for degrees in (drawn_degrees, future_degrees):
        assert degrees.corr(effects) > 0.6


def test_a_saved_fit_is_whole_and_has_a_report(closure, tmp_path):
    closure.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    pd.testing.assert_frame_equal(loaded.table, closure.table)
    pd.testing.assert_frame_equal(loaded.actor_effects, closure.actor_effects)
    assert loaded.simulate(seed=1)[0].ties.equals(closure.simulate(seed=1)[0].ties)
    loaded.report(tmp_path / "report.html", n=20)
    assert "correlated sender and receiver effects" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "mple"}, 'needs method="mle"'),
        ({"method": "bayes"}, 'needs method="mle"'),
        ({"taper": True}, "taper"),
        ({"constraints": "odegrees"}, "free to vary"),
        ({"imputations": 5}, "imputations"),
        ({"vary": True}, "only the density"),
        ({"actor_effects": "yes"}, "True or False"),
        ({"max_time": 1e-6}, "max_time"),
    ],
)
def test_what_cannot_be_combined_is_refused(closure, options, words):
    with pytest.raises(tw.TiewiseError, match=words):
        tw.ergm(closure.network, "edges + mutual", **QUICK | options)


def test_what_cannot_follow_is_refused(closure):
    with pytest.raises(tw.TiewiseError, match="no log-likelihood"):
        _ = closure.aic
    with pytest.raises(tw.TiewiseError, match="score tests"):
        closure.suggest()


def test_effects_that_are_added_to_the_log_odds_act_as_a_term_does(closure):

    distribution, couples = closure.model.distribution(closure.estimate), closure.model.modelled_couples(0, 0)
    found = []
    for own in (distribution.at(distribution.rows[3]), distribution.given(distribution.rows[3])):
        pairs = GivenOtherPairs(own.problem, own.problem.binding.modelled[0], couples)
        found.append(pairs.probabilities(pairs.given_data(), own))
    np.testing.assert_allclose(*found)
