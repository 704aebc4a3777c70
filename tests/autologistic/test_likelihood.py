"""The estimators and samplers against stored values, and against enumeration."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logsumexp

import tiewise as tw
from tests.autologistic.definitions import Enumeration, influence_case, network, random_ties
from tests.support import needs_shared, reference


@needs_shared
@pytest.mark.parametrize("case", reference("influence"), ids=lambda case: case["name"])
def test_the_reference_cases(case):
    data, formula = influence_case(case)
    fit, pseudo = (tw.alaam(data, case["outcome"], formula, method=each, seed=1) for each in ("mle", "mple"))
    assert fit.model.statistics(data).iloc[0].tolist() == [*case["statistics"].values()]
    np.testing.assert_allclose(pseudo.table["estimate"], [*case["mple"].values()], atol=1e-4)
    estimate, error = (np.array([*case["mle"][key].values()]) for key in ("estimate", "se"))
    assert np.all(abs(fit.table["estimate"] - estimate) < 0.15 * error)
    np.testing.assert_allclose(fit.table["std_error"], error, rtol=0.15)
    assert "One wave cannot tell contagion from selection" in str(fit)


@pytest.fixture(scope="module", params=["complete", "missing", "silent"])
def small(request):
    """A fit to 14 actors, their enumeration, their outcomes, and the states that the model is given."""
    random = np.random.default_rng(3)
    x, y = random_ties(14, 0.15, True, random), np.resize([1.0, 0, 0, 1, 0], 14)
    seen, held = x.copy(), np.full(14, np.nan)
    if request.param == "missing":
        y[[2, 8]] = np.nan
    if request.param == "silent":
        # Nobody names this actor, so there is no sign of any tie that was not observed.
        x[0] = x[:, 0] = seen[:, 0] = 0
        x[5, 3] = seen[5, 3] = 1
        seen[0], held[0] = np.nan, y[0]
    fit = tw.alaam(network([seen], [y]), "y", "density + contagion", precision=0.02, seed=1)
    return fit, Enumeration(x), y, held


def test_the_estimate_and_the_log_likelihood_are_those_of_enumeration(small):
    fit, every, y, held = small

    def loss(theta):
        exponents = every.statistics @ theta
        return logsumexp(exponents[every.agreeing(held)]) - logsumexp(exponents[every.agreeing(y)])

    best = minimize(loss, [0, 0])
    weights = [every.probabilities(best.x) * every.agreeing(each) for each in (held, y)]
    whole, unknown = (np.cov(every.statistics.T, aweights=each, bias=True) for each in weights)
    errors = np.sqrt(np.diag(np.linalg.inv(whole - unknown)))
    assert np.all(abs(fit.table["estimate"] - best.x) < 4 * fit.table["mc_error"])
    np.testing.assert_allclose(fit.table["std_error"], errors, rtol=0.1)
    assert abs(fit.log_likelihood + best.fun) < 4 * fit.log_likelihood_error + 0.01
    assert fit.model.observations == np.sum(~np.isnan(y) & np.isnan(held))


def test_draws_and_predictions_are_those_of_enumeration(small):
    fit, every, y, held = small
    joint, free = every.probabilities(fit.table["estimate"]), np.isnan(held)

    def mean(given):
        return np.average(every.states, axis=0, weights=joint * every.agreeing(given))

    draws = np.array([draw.attributes["y"].values[0] for draw in fit.simulate(1000, seed=1)])
    assert np.array_equal(np.isnan(draws[0]), np.isnan(y))
    assert np.nanmax(abs(draws.mean(axis=0) - mean(held))) < 4 * 0.5 / np.sqrt(1000)
    np.testing.assert_allclose(fit.predict(seed=1)["probability"], mean(held)[free], atol=0.02)
    rest = [mean(np.where(np.arange(14) == i, np.nan, y))[i] for i in np.flatnonzero(free)]
    np.testing.assert_allclose(fit.predict(given="rest", seed=1)["probability"], rest, atol=0.01)


def test_panels_and_forecasts_follow_the_exact_chain():
    random = np.random.default_rng(4)
    x, y = random_ties(6, 0.35, True, random), random.integers(2, size=(3, 6))
    theta = np.array([-2, 0.5, 2, 0.7])
    fit = tw.alaam(network([x] * 3, y), "y", "density + previous + exposure", seed=1)
    model = replace(fit.model, formula="density + contagion + previous + exposure")
    names = model.bound.binding.names
    certain = replace(fit.estimate, names=names, values=theta, covariance=np.zeros((4, 4)), limit=None)
    states = Enumeration(x).states
    step = np.array([Enumeration(x, before, x @ before).probabilities(theta) for before in states])
    first, _, last = (np.flatnonzero(Enumeration(x).agreeing(row))[0] for row in y)
    n, reach = 800, 4 * 0.5 / np.sqrt(800)
    panels = [draw.attributes["y"].values[2] for draw in model.simulate(certain, n, 1, given="simulated")]
    np.testing.assert_allclose(np.mean(panels, axis=0), step[first] @ step @ states, atol=reach)
    futures = replace(fit, model=model, estimate=certain).forecast(2, n=n, seed=1).actors
    exact = np.concatenate([step[last] @ states, step[last] @ step @ states])
    np.testing.assert_allclose(futures["mean"], exact, atol=reach)


def test_with_groups_the_estimate_is_near_the_conditional_maximum():
    """Plain densities for groups of 8 would give about 8 / 7 of it."""
    random = np.random.default_rng(5)
    group, score = np.repeat(np.arange(40), 8), random.normal(size=320)
    y = 1.0 * (random.random(320) < expit(score + random.normal(0, 0.7, 40)[group]))
    x = random_ties(320, 0.3, True, random) * (group[:, None] == group)
    data = network([x], [y], groups="room", room=group, score=score)
    sums = [np.sum([*combinations(score[group == g], int(y[group == g].sum()))], axis=1) for g in range(40)]
    best = minimize_scalar(lambda b: sum(logsumexp(b * own) for own in sums) - b * y @ score).x
    fit = tw.alaam(data, "y", 'density + nodecov("score")')
    assert fit.table["estimate"]["nodecov.score"] == pytest.approx(best, rel=0.04)
    assert len(fit.group_effects) == 40
    assert "CR2" in str(fit)


def test_marginal_effects_are_those_of_a_logistic_regression():
    data = tw.example("simulated_pupils").select(waves=[1, 2])
    fit = tw.alaam(data, "drinking >= 4", "density + previous + sender")
    before = data.attributes["drinking"].values[0] >= 4
    degrees = data.to_matrix(wave=1).sum(axis=1).to_numpy()

    def effects(theta):
        p, without = expit(theta[0] + theta[1] * before + theta[2] * degrees), theta[0] + theta[2] * degrees
        return np.mean([expit(without + theta[1]) - expit(without), theta[2] * p * (1 - p)], axis=1)

    theta, found = fit.table["estimate"].to_numpy(), fit.marginal_effects()
    slopes = np.array([(effects(theta + h) - effects(theta - h)) / 2e-6 for h in 1e-6 * np.eye(3)])
    np.testing.assert_allclose(found["effect"], effects(theta), rtol=1e-8)
    np.testing.assert_allclose(
        found["std_error"] ** 2, np.diag(slopes.T @ fit.covariance @ slopes), rtol=1e-5
    )
