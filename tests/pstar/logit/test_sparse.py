"""A table that keeps only the statistics that each pair changes gives the fit of the full table."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.dense import random_study
from tiewise.pstar.logit import estimator

P1 = "edges + sender + receiver + mutual"


def fits(monkeypatch, fit):
    """With a sparse table, then with a full one."""
    for many in (0, 10**6):
        monkeypatch.setattr(estimator, "MANY_STATISTICS", many)
        yield fit()


def matrix(size=16):
    return 1.0 * (np.random.default_rng(3).random((size, size)) < 0.35)


def assert_same(monkeypatch, fit):
    found, expected = fits(monkeypatch, fit)
    pd.testing.assert_frame_equal(found.table, expected.table, atol=1e-5)
    assert found.estimate.parameters == expected.estimate.parameters
    if expected.estimate.likelihood:
        assert found.log_likelihood == pytest.approx(expected.log_likelihood)
    return found


@pytest.mark.parametrize(
    ("directed", "formula", "options"),
    [
        (True, P1, {}),
        (True, P1 + " + ttriple", {"method": "mple"}),
        (False, 'sociality(nodes=TRUE) + absdiff("age")', {}),
        (True, "edges + triadcensus(c(2, 3, 4, 5, 6, 7, 8, 9)) + receiver", {"method": "mple"}),
        (True, "Form(~edges + receiver + mutual) + Diss(~edges + mutual)", {}),
    ],
)
def test_with_gaps_and_waves(monkeypatch, directed, formula, options):
    gaps = {"absent": [(0, 3)], "missing": [(1, 4, 6), (2, 7, 9)], "impossible": [(1, 8, 10)]}
    network = random_study(1, 18, 3, directed, density=0.3, **gaps).network()
    assert_same(monkeypatch, lambda: tw.tergm(network, formula, pool=True, lag=0, **options))


@pytest.mark.parametrize("actor", [0, 5])
@pytest.mark.parametrize("hidden", [False, True])
def test_actors_who_name_nobody_or_everybody(monkeypatch, actor, hidden):
    ties = matrix()
    ties[actor], ties[:, 9] = 0, 1 - np.eye(16)[actor]
    if hidden:
        ties[12], ties[:, 7] = np.nan, np.where(np.arange(16) == 12, np.nan, 0)
    network = tw.read(ties, directed=True)
    # In a non-respondent's own coefficient the likelihood can have two maxima.
    formula = P1.replace("sender", "sender(nodes=-c(1, 13))") if hidden else P1
    assert np.isinf(assert_same(monkeypatch, lambda: tw.ergm(network, formula)).table["estimate"]).any()


def test_a_covariate_far_from_zero_and_an_infinite_offset(monkeypatch):
    ties, when = matrix(), 1e9 + np.random.default_rng(0).normal(size=(16, 16))
    banned = (ties == 0) * np.tri(16, k=-11)
    network = tw.read(ties, directed=True, covariates={"when": when, "banned": banned})
    formula = P1 + ' + edgecov("when") + offset(edgecov("banned"))'
    assert_same(monkeypatch, lambda: tw.ergm(network, formula, offset_coef=-np.inf))


def test_terms_that_coincide_are_refused():
    nodes = pd.DataFrame({"id": range(1, 41), "age": np.arange(40) % 7})
    with pytest.raises(tw.FormulaError, match=r"coincide .* Remove 1 of them"):
        tw.ergm(tw.read(matrix(40), nodes=nodes, directed=True), P1 + ' + nodeocov("age")')


def test_non_respondents_have_no_sender_coefficients():
    for seed in range(4):
        random = np.random.default_rng(seed)
        ties = 1.0 * (random.random((40, 40)) < 0.12)
        ties = np.maximum(ties, ties.T * (random.random((40, 40)) < 0.3))
        ties[5:9] = np.nan
        table, answered = tw.ergm(tw.read(ties, directed=True), P1).table, np.r_[:5, 9:40]
        assert table["estimate"].filter(regex=r"^sender\D*[6-9]$").isna().tolist() == [True] * 4
        # Only pairs of respondents show reciprocity.
        expected = tw.p1(tw.read(ties[np.ix_(answered, answered)], directed=True)).table.iloc[-1]
        assert abs(table["estimate"]["mutual"] - expected["estimate"]) < expected["std_error"] / 2


def test_non_respondents_do_not_make_reciprocity_out_of_noise():
    scores = []
    for seed in range(40):
        ties = 1.0 * (np.random.default_rng(seed).random((40, 40)) < 0.2)
        ties[5:10] = np.nan
        mutual = tw.ergm(tw.read(ties, directed=True), "edges + sender + mutual").table.loc["mutual"]
        scores.append(mutual["estimate"] / mutual["std_error"])
    # The mean of 40 squared normal scores exceeds this once in 100 times.
    assert np.mean(np.square(scores)) < 1.6


def test_it_is_the_p1_model():
    network = tw.read(matrix(60), directed=True)
    fit, p1 = tw.ergm(network, P1), tw.p1(network)
    assert fit.log_likelihood == pytest.approx(p1.log_likelihood)
    columns = ["estimate", "std_error"]
    assert fit.table[columns].iloc[-1].tolist() == pytest.approx(
        p1.table[columns].iloc[-1].tolist(), abs=1e-5
    )
