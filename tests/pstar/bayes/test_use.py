"""Priors, refusals, and what can be done with a posterior of an ERGM."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp

import tiewise as tw
from tests.pstar.tiny import GROUPS, SILENT
from tiewise.cli import main

CLOSURE = 'edges + nodecov("wealth") + gwesp(0.25)'


@cache
def marriages():
    return tw.example("florentine").select(relation="marriage")


@cache
def posterior(formula):
    return tw.ergm(marriages(), formula, method="bayes", seed=1, n_jobs=1)


def with_wealth(wealth):
    return tw.read(
        marriages().ties[["source", "target"]], nodes=marriages().nodes.assign(wealth=wealth), directed=False
    )


def test_default_priors_are_free_of_an_attributes_unit_and_origin():
    formula = 'edges + nodecov("wealth")'
    moved = with_wealth(marriages().nodes["wealth"] / 10 + 2000)
    own, other = (
        posterior(formula).table.iloc[1],
        tw.ergm(moved, formula, method="bayes", seed=2).table.iloc[1],
    )
    assert other["estimate"] / 10 == pytest.approx(own["estimate"], abs=6 * own["mc_error"])
    assert other["std_error"] / 10 == pytest.approx(own["std_error"], rel=0.1)


def test_the_priors_shown_repeat_the_fit():
    fit = posterior(CLOSURE)
    again = tw.ergm(marriages(), CLOSURE, method="bayes", priors=fit.priors["prior"], seed=1, n_jobs=2)
    pd.testing.assert_frame_equal(again.table, fit.table, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taper": True}, "cannot take taper="),
        ({"imputations": 5}, "cannot take imputations="),
        ({"errors": "bootstrap"}, "cannot take errors="),
        ({"precision": 0.001}, "0.005 or more"),
        ({"method": "mle", "priors": {}}, 'priors are for method="bayes"'),
        ({"priors": "published"}, "must be a dict by name"),
        ({"priors": {"edge": "normal(0, 1)"}}, "which the model lacks"),
        ({"priors": {"edges": "normal(0, -1)"}}, "positive scales"),
        ({"priors": {"edges": 2}}, "The prior of edges must be"),
        ({"formula": "edges + gwesp(0.5, fixed=FALSE)"}, "cannot estimate a decay"),
        ({"formula": "offset(edges)", "offset_coef": -1}, "Every coefficient is an offset"),
        ({"max_time": 1e-9}, "max_time"),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(marriages(), **{"formula": CLOSURE, "method": "bayes", **options})


def test_a_predictor_that_loses_its_digits_is_refused():
    with pytest.raises(tw.TiewiseError, match="Subtract its mean"):
        tw.ergm(with_wealth(marriages().nodes["wealth"] + 1e9), CLOSURE, method="bayes")


def test_groups_are_not_pooled_in_silence():
    with pytest.raises(tw.TiewiseError, match="vary=False"):
        tw.ergm(GROUPS.network(), "edges + mutual", method="bayes")


def test_a_degenerate_model_is_refused():
    friends = tw.example("lazega").select(relation="friendship")
    with pytest.raises(tw.DegeneracyError):
        tw.ergm(friends, "edges + ttriple", method="bayes", seed=1, n_jobs=1)


def test_a_saved_posterior_opens_whole(tmp_path):
    fit = tw.ergm(marriages(), CLOSURE, method="bayes", priors={"gwesp*": "cauchy(0, 1)"}, seed=1)
    fit.save(tmp_path / "fit.tiewise")
    for opened in (tw.load(tmp_path / "fit.tiewise"), pickle.loads(pickle.dumps(fit))):
        assert str(opened) == str(fit)
        assert opened.priors.equals(fit.priors)
        assert opened.priors["prior"].iloc[2] == "cauchy(0, 1)"
        assert opened.simulate(seed=1)[0].ties.equals(fit.simulate(seed=1)[0].ties)


def test_the_report_says_what_was_approximated(tmp_path):
    fit = posterior(CLOSURE)
    fit.report(tmp_path / "fit.html", n=30)
    page = (tmp_path / "fit.html").read_text("utf-8")
    for words in ("approximated by importance sampling", "posterior predictive", fit.priors["prior"].iloc[0]):
        assert words in page


def test_the_command_takes_priors(tmp_path, capsys):
    tw.write(marriages(), tmp_path / "data")
    saved = str(tmp_path / "fit.tiewise")
    call = ["ergm", str(tmp_path / "data"), CLOSURE, "--method", "bayes", "--priors", "gwesp*=normal(0, 2)"]
    assert main([*call, "--seed", "1", "--save", saved]) == main(["priors", saved]) == 0
    assert "normal(0, 2)" in capsys.readouterr().out


def test_arviz_gets_the_draws():
    pytest.importorskip("arviz_base")
    fit = posterior(CLOSURE)
    assert float(fit.to_arviz().posterior["edges"].mean()) == pytest.approx(fit.table["estimate"]["edges"])


def test_leaving_out_a_dyad_gives_the_exact_predictive_density():
    fit, grid = posterior("edges"), np.linspace(-6, 2, 801)

    def evidence(ties, pairs):
        prior = -4 * np.log1p((grid / 10) ** 2 / 7)
        return logsumexp(prior + ties * grid - pairs * np.logaddexp(0, grid))

    exact = 120 * evidence(20, 120) - 20 * evidence(19, 119) - 100 * evidence(20, 119)
    assert fit.loo()["elpd"] == pytest.approx(exact, abs=0.15)


def test_leaving_out_compares_with_the_dyadic_models():
    network = SILENT.network()
    fits = [tw.ergm(network, "edges + mutual", method="bayes", seed=1), tw.p2(network, ess=100, seed=1)]
    assert np.isfinite(tw.loo(fits)["difference"]).all()


def test_dependent_dyads_have_no_score_and_no_likelihood():
    fit = posterior(CLOSURE)
    with pytest.raises(tw.TiewiseError, match="dyads are dependent"):
        fit.loo()
    with pytest.raises(tw.TiewiseError, match="no maximised likelihood"):
        fit.summary(log_likelihood=True)
    compared = tw.compare({"closure": fit, "plain": posterior("edges")}, log_likelihood=True)
    assert "No leave-one-out score is shown for closure" in str(compared)


def test_a_marginal_effect_is_averaged_over_the_draws_under_separation():
    nodes = pd.DataFrame({"id": range(6), "sex": list("fffmmm")})
    network = tw.read([(0, 1), (1, 2), (3, 4)], nodes=nodes, directed=False)
    fit = tw.ergm(network, 'edges + nodematch("sex")', method="bayes", seed=1)
    steps = expit(fit.draws.sum(axis=1)) - expit(fit.draws["edges"])
    found = fit.marginal_effects().iloc[0]
    assert found["effect"] == pytest.approx(steps.mean(), abs=0.2 * steps.std())
    assert found["std_error"] == pytest.approx(steps.std(), rel=0.15)


def test_panels_and_forecasts_keep_their_coefficients_from_wave_to_wave():
    """With `edges` alone, only the shared draw of its coefficient makes two waves' ties correlate."""
    waves = [[(0, 1), (1, 2)], [(0, 1), (2, 3)], [(0, 3), (1, 2), (0, 2)]]
    ties = pd.DataFrame([(*tie, wave) for wave, own in enumerate(waves, 1) for tie in own])
    network = tw.read(ties.set_axis(["source", "target", "wave"], axis=1), directed=False)
    fit = tw.tergm(network, "edges + offset(memory())", offset_coef=0, method="bayes", seed=1)
    p = expit(fit.draws["edges"])
    futures = fit.model.forecast(fit.estimate, 2, 300, seed=1)
    for panels, first in ((fit.simulate(300, seed=1), 1), (futures, 3)):
        counts = np.array(
            [[len(panel.tie_couples(wave, 0)) for wave in (first, first + 1)] for panel in panels]
        )
        assert counts.mean() == pytest.approx(6 * p.mean(), abs=0.2)
        assert np.cov(counts.T)[0, 1] == pytest.approx(36 * p.var(), abs=0.3)
