"""Two-mode models against R's values and against enumeration."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from studies.calibration import two_mode
from tests.dense import Study, random_study
from tests.engine.test_sampler import assert_moments, chain_for
from tests.enumeration import Enumeration, by_hand
from tests.pstar import test_references
from tests.pstar.test_references import assert_within, cases, data_of, series
from tiewise.engine.proposals import with_weights
from tiewise.pstar.logit import estimator

TERMS = "edges + gwb1degree(0.5) + gwb2dsp(0.3)"
THREE_BY_FOUR = np.repeat([0, 1], [3, 4])
PLACES = {"place": np.array([[*"abcaabb"]])}
STATIC = Study(
    {"tie": by_hand("03 04 05 13 14 26 23", actors=7, directed=False)}, False, PLACES, mode=THREE_BY_FOUR
)
SILENT = Study(
    {"tie": by_hand("03 04 05 13 14", actors=7, directed=False)},
    False,
    missing=((0, 2, 3), (0, 2, 4)),
    mode=THREE_BY_FOUR,
)
GROUPS = random_study(3, 9, 2, False, density=0.5, mode=np.repeat([0, 1], [4, 5]), group=np.arange(9) % 2)
EXACT = {
    "static": (Enumeration(STATIC, TERMS + ' + nodematch("place")'), [-0.4, -0.8, 0.4, 0.9]),
    "groups": (
        Enumeration(GROUPS, "Form(~edges + b2star(2)) + Persist(~edges + b1star(2))"),
        [-1, 0.7, 0.2, 0.8],
    ),
    "edges": (Enumeration(STATIC, "gwb1degree(0.5) + cycle(4)", "edges"), [-1, 0.6]),
}


@pytest.mark.parametrize("case", cases("two_mode", "statistics"))
def test_statistics_and_their_names_are_those_of_r(case):
    test_references.test_statistics_and_their_names_are_those_of_r(case)


@pytest.mark.parametrize("case", cases("two_mode", "mple"))
def test_fits_are_those_of_r(case):
    network, model = data_of(case), getattr(tw, case["model"])
    fit = model(network, case["formula"], method="mple", errors="naive")
    assert_within(fit.table["estimate"], case["mple"], 1e-3)
    if "mle" in case:
        # On Davis's data, R's own Monte Carlo error takes up half of the tolerance. So ours is kept smaller.
        table, errors = (
            model(network, case["formula"], precision=0.03, seed=1, n_jobs=1).table,
            series(case["mle"]["std_error"]),
        )
        assert_within(table["estimate"], case["mle"]["estimate"], 0.25 * errors)
        assert_within(table["std_error"], errors, 0.15 * errors)


@pytest.mark.parametrize("name", EXACT)
def test_the_sampler_with_each_move_favoured(name):
    exact, coefficients = EXACT[name]
    chains = chain_for(exact, coefficients)
    proposal = chains.samplers[0].proposal
    assert_moments(chains, exact, exact.probabilities(coefficients))
    for move in range(proposal.moves):
        weights = 1 + 10.0 * (np.arange(proposal.moves) == move)
        chains.set(proposal=with_weights(proposal, weights / weights.sum()), scans=False)
        assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("study", [STATIC, SILENT])
def test_the_maximum_and_its_likelihood(study):
    exact = Enumeration(study, "edges + b2star(2)")
    values, errors = exact.maximum()
    fit = tw.ergm(study.network(), exact.formula, seed=1, n_jobs=1)
    assert np.all(abs(fit.table["estimate"] - values) < 0.25 * errors)
    assert fit.table["std_error"].tolist() == pytest.approx(errors, rel=0.15)
    assert fit.log_likelihood == pytest.approx(exact.log_likelihood(values), abs=0.15)


@pytest.fixture(scope="module")
def clubs():
    """Two towns of 200 people and 30 clubs each."""
    random = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": range(460), "mode": np.repeat([1, 2], [400, 60]), "town": np.arange(460) % 2})
    nodes["faith"] = random.integers(3, size=460)
    person, club = np.nonzero(random.random((400, 60)) < 0.1)
    ties = pd.DataFrame({"source": person, "target": club + 400})[person % 2 == club % 2]
    return tw.read(ties, nodes=nodes, groups="town")


def test_a_few_pairs_stand_for_all_where_ties_are_independent(clubs):
    faith, ties = clubs.nodes["faith"].to_numpy(), clubs.tie_table
    alike = (faith[:400, None] == faith[400:])[np.arange(400)[:, None] % 2 == np.arange(60) % 2]
    tied = faith[ties.source] == faith[ties.target]
    odds = np.log(
        [(tied == own).sum() / ((alike == own).sum() - (tied == own).sum()) for own in (False, True)]
    )
    table = tw.ergm(clubs, "edges + nodematch('faith')", vary=False).table
    assert table["estimate"].tolist() == pytest.approx([odds[0], odds[1] - odds[0]], abs=1e-8)


def test_sampled_pairs_give_the_pseudolikelihood_of_all(clubs, monkeypatch):
    formula = "edges + nodematch('faith') + gwb1dsp(0.5) + gwb1degree(0.5)"
    whole = tw.ergm(clubs, formula, method="mple", vary=False).table
    monkeypatch.setattr(estimator, "LISTED_PAIRS", 500)
    table = tw.ergm(clubs, formula, method="mple", vary=False, seed=1).table
    assert (table["mc_error"] > 0).all()
    assert np.all(abs(table["estimate"] - whole["estimate"]) < 4.5 * table["mc_error"])


def test_the_calibration_studys_sampler_draws_from_the_model_that_it_names():
    male = np.array([0, 0, 1])
    study = replace(STATIC, attributes={"sex": np.array([[*"ffmffff"]])})
    exact = Enumeration(study, 'edges + gwb1degree(0.5) + b1nodematch("sex", beta=0.5)')
    probabilities, random = exact.probabilities([-0.5, 0.8, 0.9]), np.random.default_rng(1)
    fixed = np.ones((3, 4), bool), np.full((3, 4), -0.5), male, 0.8, 0.9
    drawn = [two_mode.gibbs(np.zeros((3, 4), int), *fixed, random.random((20, 3, 4))) for _ in range(4000)]
    counts = exact.statistics[np.reshape(drawn, (-1, 12)) @ 2 ** np.arange(12)]
    errors = counts.std(axis=0) / np.sqrt(len(counts))
    assert np.all(abs(counts.mean(axis=0) - probabilities @ exact.statistics) < 4.5 * errors)
