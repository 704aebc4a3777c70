"""Posteriors against the list of every network, integrated over a grid of coefficients."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import tiewise as tw
from tests.enumeration import Enumeration
from tests.pstar.tiny import CLOSURE, DIRECTED, GROUPS, PANEL, SILENT, UNDIRECTED, ZEROS, study
from tiewise.model.diagnostics import effective_size

NO_TRIANGLE = study("01 12 23 04", actors=5, directed=False)
CASES = {
    "closure": Enumeration(DIRECTED, CLOSURE),
    "undirected": Enumeration(UNDIRECTED, "edges + gwesp(0.5)"),
    "non-response": Enumeration(SILENT, "edges + twopath"),
    "non-response in a panel": Enumeration(
        replace(PANEL, missing=[(1, 3, 0), (1, 1, 3)]), "edges + memory() + twopath"
    ),
    "three waves": Enumeration(
        study("01 23", "01 02 12", "01 23 13", directed=False), "edges + memory() + triangle"
    ),
    "separation": Enumeration(NO_TRIANGLE, "edges + triangle"),
    "limit": Enumeration(ZEROS, "edges + ttriple", 'bd(maxout="limit")'),
    "fixed ties": Enumeration(DIRECTED, "mutual + ttriple", "edges"),
    "independent": Enumeration(DIRECTED, 'edges + mutual + nodeocov("age")'),
    "independent, joint separation": Enumeration(DIRECTED, 'edges + mutual + nodematch("sex")'),
    "independent, non-response": Enumeration(SILENT, "edges + mutual"),
    "independent, separation": Enumeration(study("01 12 23 30"), "edges + mutual"),
    "no ties": Enumeration(study(""), "edges + mutual"),
}


def exact_posterior(exact, priors):
    """A grid and each point's probability. The grid is finest near 0, and reaches far into the tails."""
    size = len(priors)
    evenly = np.linspace(-4.5, 4.5, {2: 241, 3: 61}[size])
    steps = np.stack(np.meshgrid(*[evenly] * size), axis=-1).reshape(-1, size)
    grid, log_density = 2 * np.sinh(steps), np.log(np.cosh(steps)).sum(axis=1)
    for prior, values in zip(priors, grid.T, strict=True):
        log_density += prior.logpdf(values)
    for sign, statistics in ((1, exact.statistics[exact.compatible]), (-1, exact.statistics)):
        states, counts = np.unique(statistics.round(9), axis=0, return_counts=True)
        log_density += sign * np.concatenate(
            [logsumexp(part @ states.T + np.log(counts), axis=1) for part in np.array_split(grid, 50)]
        )
    return grid, softmax(log_density)


def fitted(exact, **options):
    network = exact.study.network()
    function = tw.tergm if len(network.wave_names) > 1 else tw.ergm
    return function(
        network, exact.formula, constraints=exact.constraints, method="bayes", seed=1, n_jobs=1, **options
    )


def priors_of(fit):
    return [
        stats.t(prior.freedom, prior.arguments["mean"], prior.scale) for prior in fit.model.priors.values()
    ]


def assert_agrees(table, grid, mass):
    mean = mass @ grid
    sd = np.sqrt(mass @ (grid - mean) ** 2)
    assert (abs(table["estimate"] - mean) < 4 * table["mc_error"]).all()
    assert (table["mc_error"] <= 0.05 * table["std_error"]).all()
    assert table["std_error"].to_numpy() == pytest.approx(sd, rel=0.1)
    for values, lower, upper in zip(grid.T, table["lower"], table["upper"], strict=True):
        levels, place = np.unique(values, return_inverse=True)
        each = np.bincount(place, mass)
        assert np.interp([lower, upper], levels, np.cumsum(each) - each / 2) == pytest.approx(
            [0.025, 0.975], abs=0.02
        )


@pytest.mark.parametrize("name", CASES)
def test_the_posterior_is_the_exact_one_under_the_default_priors(name):
    # The default precision is of the means. Under the limit it leaves a long tail's quantile rough.
    fit = fitted(CASES[name], precision=0.025 if name == "limit" else 0.05)
    assert_agrees(fit.table, *exact_posterior(CASES[name], priors_of(fit)))
    assert ("separation" in name or name == "no ties") == ("Separation" in " ".join(fit.estimate.notes))
    assert ("exact likelihood" in fit.estimate.description) == ("independent" in name or name == "no ties")


def test_groups_that_are_said_to_be_alike_share_one_posterior():
    exact = Enumeration(GROUPS, "edges + ttriple")
    fit = fitted(exact, vary=False)
    assert_agrees(fit.table, *exact_posterior(exact, priors_of(fit)))


def test_a_large_model_agrees_with_its_exact_likelihood():
    """An offset of 0 changes nothing but makes the fit simulate, with some statistics taken to be normal."""
    network = tw.example("lazega").select(relation="advice", actors="seniority > 10")
    formula = 'edges + mutual + nodeocov("age") + nodeicov("age") + absdiff("age") + nodematch("practice")'
    formula += ' + nodematch("office") + nodeifactor("practice") + nodeofactor("practice")'
    exact = tw.ergm(network, formula, method="bayes", seed=1).table
    fit = tw.ergm(network, f"{formula} + offset(ctriple, value=0)", method="bayes", seed=1)
    assert "taken to be normal" in " ".join(fit.estimate.notes)
    table = fit.table.iloc[:-1]
    errors = np.hypot(table["mc_error"], exact["mc_error"])
    assert (abs(table["estimate"] - exact["estimate"]) < 4 * errors).all()
    assert table["std_error"].to_numpy() == pytest.approx(exact["std_error"].to_numpy(), rel=0.12)
    assert table["ess"].to_numpy() == pytest.approx((table["std_error"] / table["mc_error"]).to_numpy() ** 2)
    assert (table["ess"] < effective_size(fit.estimate.draws[..., :-1])).all()


def test_a_prior_far_from_the_data_moves_the_posterior_exactly():
    fit = fitted(CASES["undirected"], priors={"gwesp*": "normal(2, 0.5)", "edges": "t(4, -1, 1)"})
    assert_agrees(fit.table, *exact_posterior(CASES["undirected"], [stats.t(4, -1, 1), stats.norm(2, 0.5)]))


@pytest.mark.parametrize("offset", [0.7, -np.inf])
def test_an_offset_is_held(offset):
    data = study("01 12 23 31 02")
    fit = fitted(Enumeration(data, "edges + ttriple + offset(mutual)"), offset_coef=offset)
    exact = Enumeration(data, "edges + ttriple + mutual")
    # A coarser grid than this shifts the tails' probabilities by 0.01.
    grid = np.stack(np.meshgrid(np.linspace(-12, 20, 193), np.linspace(-14, 5, 229)), axis=-1).reshape(-1, 2)
    states, counts = np.unique(exact.statistics, axis=0, return_counts=True)
    held = np.where(states[:, 2] > 0, offset, 0) * states[:, 2] + np.log(counts)
    (observed,) = exact.statistics[exact.compatible, :2]
    log_density = grid @ observed - logsumexp(grid @ states[:, :2].T + held, axis=1)
    log_density += sum(prior.logpdf(values) for prior, values in zip(priors_of(fit), grid.T, strict=True))
    assert_agrees(fit.table.iloc[:2], grid, softmax(log_density))
    assert fit.table["estimate"].iloc[2] == offset
    assert fit.table.iloc[2][["std_error", "ess", "r_hat"]].isna().all()
    assert len(fit.priors) == 2


@pytest.mark.parametrize("name", ["undirected", "independent, non-response"])
def test_simulation_and_prediction_average_over_the_posterior(name):
    exact = CASES[name]
    fit = fitted(exact)
    draws = fit.draws.to_numpy()[::10]
    predictive = np.mean([exact.probabilities(row) for row in draws], axis=0)
    ties = exact.states[:, [couple[1:] not in exact.study.missing for couple in exact.couples]].sum(axis=1)
    mean = predictive @ ties
    variance = predictive @ (ties - mean) ** 2
    at_the_mean = exact.probabilities(draws.mean(axis=0))
    assert variance > 1.3 * at_the_mean @ (ties - at_the_mean @ ties) ** 2
    drawn = np.array([len(network.ties) for network in fit.simulate(600, seed=1)])
    assert drawn.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance * (1 / 600 + 1 / len(draws))))
    assert drawn.var() == pytest.approx(variance, rel=0.2)
    assert fit.predict(seed=1)["probability"].sum() == pytest.approx(
        predictive @ exact.states.sum(axis=1), abs=4 * np.sqrt(variance / 200)
    )
