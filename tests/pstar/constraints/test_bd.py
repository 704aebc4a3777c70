"""Bounds on the ties sent and received, against the list of every network."""

from dataclasses import replace

import numpy as np
import pytest

import tiewise as tw
from tests.engine.test_sampler import assert_moments, chain_for
from tests.enumeration import Enumeration
from tests.pstar.test_enumeration import (
    assert_draws,
    assert_fit,
    assert_likelihood,
    by_couple,
    fit_of,
    states_of,
)
from tests.pstar.tiny import CLOSURE, DIRECTED, EARLIER, PANEL, TIES, UNDIRECTED, ZEROS, study

NO_ANSWER = study("01 10 02 12 23", missing=[(0, 3, 0), (0, 3, 1), (0, 3, 2)])
BOUNDED = {
    "maxin": Enumeration(DIRECTED, CLOSURE, "bd(maxin=2)"),
    "minout": Enumeration(DIRECTED, CLOSURE, "bd(minout=1)"),
    "minin and zeros": Enumeration(ZEROS, CLOSURE, "bd(minin=1)"),
    "all four": Enumeration(DIRECTED, CLOSURE, "bd(minout=1, maxout=2, minin=1, maxin=2)"),
    "undirected": Enumeration(UNDIRECTED, "edges + triangle", "bd(minout=1, maxout=3)"),
    "no answer": Enumeration(NO_ANSWER, "edges + ttriple", "bd(minout=1, maxout=2)"),
    "no answer and maxin": Enumeration(NO_ANSWER, "edges + twopath", "bd(maxin=2)"),
    "with edges": Enumeration(DIRECTED, "mutual + ttriple", "edges + bd(minout=1)"),
}
UNCOUNTED = ("all four", "undirected", "with edges")
# Each receiver has one tie, and only a cycle of changes leads from one network to another.
TIGHT = Enumeration(study("01 12 23 30"), 'mutual + edgecov("near")', "bd(minin=1, maxin=1, maxout=1)")


@pytest.mark.parametrize("name", BOUNDED)
def test_chains(name):
    exact = BOUNDED[name]
    coefficients = [0.3, 0.5, -0.2][: exact.statistics.shape[1]]
    assert_moments(chain_for(exact, coefficients), exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("exact", [BOUNDED["all four"], BOUNDED["undirected"], TIGHT])
def test_trails_reach_every_network(exact):
    coefficients = [0.3, 0.5, -0.2][: exact.statistics.shape[1]]
    chains = chain_for(exact, coefficients)
    chains.set(other_share=1.0)
    assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", BOUNDED)
def test_fits_predictions_and_likelihoods(name):
    exact = BOUNDED[name]
    fit = fit_of(exact, precision=0.02)
    assert_fit(fit, exact)
    probabilities = exact.probabilities(fit.table["estimate"])
    if not exact.study.missing:
        assert_draws(states_of(fit.simulate(100, seed=1), exact), exact, probabilities)
    assert by_couple(fit.predict(seed=1), exact) == pytest.approx(
        probabilities @ exact.states, abs=4.5 * 0.5 / 1000**0.5
    )
    if name in UNCOUNTED:
        with pytest.raises(tw.TiewiseError, match="no log-likelihood"):
            _ = fit.log_likelihood
    else:
        assert_likelihood(fit, exact)


def given_rest(exact, coefficients):
    """Each tie's probability given all the others."""
    weights, differs = exact.probabilities(coefficients), exact.states != exact.study.state(exact.couples)
    agrees = differs.sum(axis=1, keepdims=True) == differs
    return weights @ (agrees * exact.states) / (weights @ agrees)


@pytest.mark.parametrize("name", ["maxin", "minout", "minin and zeros"])
def test_pseudolikelihood_and_what_is_given_the_rest(name):
    exact = replace(BOUNDED[name], formula='edges + nodeocov("age")')
    fit = fit_of(exact, method="mple")
    values, observed = fit.table["estimate"].to_numpy(), exact.study.state(exact.couples)
    truth = given_rest(exact, values)
    assert by_couple(fit.predict(given="rest"), exact) == pytest.approx(truth)
    ages = exact.study.attributes["age"][0][[i for _, _, i, _ in exact.couples]]
    assert (observed - truth) @ np.column_stack([np.ones(len(ages)), ages]) == pytest.approx([0, 0], abs=1e-5)
    free = truth[(truth > 1e-9) & (truth < 1 - 1e-9)]
    effect = fit.model.marginal_effects(fit.estimate).values
    assert effect == pytest.approx([values[1] * np.mean(free * (1 - free))], rel=1e-4)


@pytest.mark.parametrize("received", [False, True])
def test_an_actors_number_of_ties_given_the_others(received):
    exact = replace(BOUNDED["all four"], formula="edges")
    fit = fit_of(exact)
    weights, differs = (
        exact.probabilities(fit.table["estimate"]),
        exact.states != DIRECTED.state(exact.couples),
    )
    means = []
    for actor in range(4):
        own = np.array([(j if received else i) == actor for *_, i, j in exact.couples])
        given = weights * ~differs[:, ~own].any(axis=1)
        means.append(np.average(exact.states[:, own].sum(axis=1), weights=given))
    assert fit.model.limited_degrees(fit.estimate, 0, 0, received)[0] == pytest.approx(means)


def test_a_forecast_keeps_the_bounds():
    formula, bounds = "edges + memory()", "bd(minout=1, maxin=2)"
    fit = tw.tergm(PANEL.network(), formula, constraints=bounds, seed=1)
    ahead = Enumeration(study(TIES, ""), formula, bounds)
    known = replace(fit.estimate, covariance=0 * fit.estimate.covariance)
    drawn = [network.select(waves=[3]) for network in fit.model.forecast(known, 1, 200, 1)]
    states = np.array([[one.to_matrix().iloc[i, j] for *_, i, j in ahead.couples] for one in drawn], int)
    assert_draws(states, ahead, ahead.probabilities(fit.table["estimate"]))


def test_who_did_not_answer_is_forecast_within_the_bounds():
    silent = study(EARLIER, "01 10 02 12 23", missing=[(1, 3, 0), (1, 3, 1), (1, 3, 2)])
    fit = tw.tergm(silent.network(), "edges + memory()", constraints="bd(minout=1)", seed=1)
    for future in fit.model.forecast(fit.estimate, 1, 10, 1):
        assert future.to_matrix(wave=3).sum(axis=1).min() >= 1


def test_log_odds_at_the_bounds():
    fit = fit_of(Enumeration(DIRECTED, "edges", "bd(minout=1, maxin=2)"))
    table = tw.log_odds(fit, ["i>k", "i>k k>j l>j"])
    assert table["log_odds"].tolist() == [fit.table["estimate"]["edges"], -np.inf]
    assert table["sum"].iloc[1] == "no room under maxin"
    with pytest.raises(tw.TiewiseError, match="under a lower bound"):
        tw.log_odds(fit, "j>i")


@pytest.mark.parametrize(
    ("data", "constraints", "message"),
    [
        (UNDIRECTED, "bd(maxin=3)", "need directed ties"),
        (DIRECTED, "bd(minin=3, maxin=2)", "minin is above maxin"),
        (DIRECTED, "bd(maxin=1)", "more ties than maxin allows: 1 has 2"),
        (DIRECTED, 'bd(minout="limit")', "fewer ties than minout asks: 0 has 2"),
        (DIRECTED, "edges + bd(maxin=2)", "Keep one"),
        (UNDIRECTED, "bd(minout=2, maxout=2)", "fix every degree"),
        (NO_ANSWER, "bd(minin=2, maxout=2, minout=1, maxin=2)", "minin asks: 3 has 1"),
        (study("01 12 23", missing=[(0, 3, 1)]), "bd(minout=1, maxin=1)", "No choice of the unobserved"),
        (NO_ANSWER, "bd(maxin=2)", "pseudolikelihood cannot be found"),
    ],
)
def test_what_is_refused(data, constraints, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(data.network(), "edges", constraints=constraints, method="mple")
