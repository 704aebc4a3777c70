"""Pseudolikelihood and its sampled pairs, against slow definitions and whole lists."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw
from tests.dense import random_study
from tiewise.pstar.logit import estimator as regression
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.model import PStarModel


def logistic(changes, ties):
    values = np.zeros(changes.shape[1])
    for _ in range(30):
        chances = expit(changes @ values)
        information = changes.T * chances * (1 - chances) @ changes
        values += np.linalg.solve(information, changes.T @ (ties - chances))
    return values, information, chances


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("waves", [1, 3])
def test_pseudolikelihood_is_logistic_regression_on_the_change_statistics(directed, waves):
    study = random_study(
        2, 14, waves, directed, group=1 * (np.arange(14) > 8), impossible=[(waves - 1, 1, 2)]
    )
    formula, couples = 'edges + gwesp(0.5) + nodecov("age") + nodematch("sex")', study.couples()
    if waves > 1:
        formula += " + memory"
    values, information, _ = logistic(study.changes(formula, couples), study.state(couples))
    fit = (tw.tergm if waves > 1 else tw.ergm)(
        study.network(), formula, method="mple", errors="naive", vary=False
    )
    np.testing.assert_allclose(fit.table["estimate"], values, atol=1e-7)
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(information), atol=1e-7)


def test_a_sender_at_its_limit_offers_no_choice_of_a_new_tie():
    study = random_study(3, 12, density=0.3)
    sent, couples = study.ties["tie"][0].sum(axis=1), study.couples()
    couples = [
        c for c, tie in zip(couples, study.state(couples), strict=True) if tie or sent[c[2]] < sent.max()
    ]
    values = logistic(study.changes("edges + ttriple", couples), study.state(couples))[0]
    fit = tw.ergm(study.network(), "edges + ttriple", method="mple", constraints=f"bd(maxout={sent.max()})")
    np.testing.assert_allclose(fit.table["estimate"], values, atol=1e-7)


def test_an_estimated_decay_maximises_the_pseudolikelihood():
    network = tw.example("lazega").select(relation="friendship")
    fit = tw.ergm(network, "edges + mutual + gwesp", method="mple")
    decay = fit.table.loc["gwesp.OTP.decay", "estimate"]
    below, at, above = (
        tw.ergm(network, f"edges + mutual + gwesp({decay + move})", method="mple")
        for move in (-0.01, 0, 0.01)
    )
    assert at.pseudo_deviance < min(below.pseudo_deviance, above.pseudo_deviance)
    assert at.pseudo_deviance == pytest.approx(fit.pseudo_deviance)
    assert at.table["estimate"].tolist() == pytest.approx(fit.table["estimate"].tolist()[:3], abs=1e-4)


@pytest.fixture(scope="module")
def sparse():
    random, size = np.random.default_rng(4), 300
    source = np.repeat(np.arange(size), 2)
    target = (source + random.choice([-6, -3, -1, 1, 2, 3, 6, 77], len(source))) % size
    nodes = pd.DataFrame({"id": range(size), "age": random.normal(size=size), "form": np.arange(size) % 3})
    nodes["sex"] = random.choice(["f", "m"], size)
    return tw.read(pd.DataFrame({"source": source, "target": target}), nodes=nodes, directed=True)


MATCHES = 'edges + mutual + nodematch("form") + nodematch("sex")'


def test_listed_and_sampled_pairs_stand_for_every_pair_once(sparse):
    problem = PStarModel(sparse, MATCHES + " + gwesp(0.5)", False).problem
    pairs = Pairs(problem, 10_000, np.random.default_rng(1))
    listed = np.concatenate([chunk.keys for chunk in pairs.listed()])
    sample, weights = pairs.sample(5_000)
    assert len(set(listed)) == len(listed)
    assert not np.isin(sample.keys, listed).any()
    assert len(listed) + weights.sum() == pytest.approx(300 * 299 / 2)


@pytest.mark.parametrize(
    ("terms", "method"),
    [("", "mle"), (" + gwesp(0.5)", "mple"), (' + absdiff("age")', "mle"), (" + gwidegree(0.5)", "mple")],
)
def test_sampling_the_empty_pairs_gives_the_fit_of_them_all(sparse, monkeypatch, terms, method):
    whole = tw.ergm(sparse, MATCHES + terms, method=method).table
    monkeypatch.setattr(regression, "LISTED_PAIRS", 2_000)
    sampled = tw.ergm(sparse, MATCHES + terms, method=method, seed=1).table
    alike = "age" not in terms and "degree" not in terms
    assert sampled["mc_error"].any() != alike
    assert np.all(sampled["mc_error"] <= 0.05 * whole["std_error"])
    assert np.all(abs(sampled["estimate"] - whole["estimate"]) <= 4 * sampled["mc_error"] + 1e-6)
    assert sampled["std_error"].tolist() == pytest.approx(whole["std_error"].tolist(), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_sampling_goes_on_where_the_sandwich_is_below_the_naive_error(sparse, monkeypatch, seed):
    formula = 'edges + mutual + absdiff("age") + gwesp(0.5)'
    whole = tw.ergm(sparse, formula, method="mple").table
    naive = tw.ergm(sparse, formula, method="mple", errors="naive").table
    assert (whole["std_error"] / naive["std_error"]).min() < 0.89
    monkeypatch.setattr(regression, "LISTED_PAIRS", 2_000)
    monkeypatch.setattr(regression, "SAMPLE_SIZE", 2_000)
    sampled = tw.ergm(sparse, formula, method="mple", seed=seed).table
    assert np.all(sampled["mc_error"] <= 0.05 * sampled["std_error"])
    assert np.all(abs(sampled["estimate"] - whole["estimate"]) <= 4 * sampled["mc_error"] + 1e-6)
