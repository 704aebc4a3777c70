"""Tie probabilities against the list of every network, and on the paper's own fit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import tiewise as tw
from tests.checks.toys import network_of
from tests.dense import random_study
from tests.enumeration import Enumeration
from tests.pstar.tiny import CLOSURE, MODELS, SILENT, study
from tiewise.checks.predictive import scores
from tiewise.model.estimate import Estimate
from tiewise.pstar.model import PStarModel

NON_RESPONDENT = study("01 10 02 12 23", missing=[(0, 3, 0), (0, 3, 1), (0, 3, 2)])
CASES = {name: case for name, case in MODELS.items() if "ties" not in name and name != "out-degrees"} | {
    "unobserved reverse": (Enumeration(SILENT, "edges + mutual"), [-0.9, 1.5]),
    "unobserved ties": (Enumeration(SILENT, CLOSURE), [-0.9, 0.7, 0.6]),
    "non-respondent and limit": (Enumeration(NON_RESPONDENT, CLOSURE, "bd(maxout=2)"), [0.2, 0.7, 0.6]),
}


def fit_at(network, formula, values, constraints=None):
    model = PStarModel(network, formula, len(network.waves) > 1, constraints)
    names, size = model.problem.binding.names, len(values)
    estimate = Estimate(names, names, np.array(values), np.zeros((size, size)), np.zeros(size), "mcmle", "")
    return tw.Fit("ergm", {}, model, estimate)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("given", ["rest", "none"])
def test_probabilities_are_those_of_the_list_of_networks(name, given):
    exact, values = CASES[name]
    fit = fit_at(exact.study.network(), exact.formula, values, exact.constraints)
    table = fit.predict(given=given, seed=1).set_index(["relation", "source", "target"])["probability"]
    seen = np.array([couple[1:] not in exact.study.missing for couple in exact.couples])
    differs, chances = (exact.states != exact.study.state(exact.couples)) & seen, exact.probabilities(values)
    simulated = fit.model.dependent and (given == "none" or not seen.all())
    for k, (relation, _, i, j) in enumerate(exact.couples):
        agrees = ~np.delete(differs, k, axis=1).any(axis=1) | (given == "none")
        expected = np.average(exact.states[agrees, k], weights=chances[agrees])
        # A mean of 1,000 probabilities has an error of at most 0.016.
        assert table[relation, str(i), str(j)] == pytest.approx(expected, abs=0.05 if simulated else 1e-9)


def test_the_papers_fit_gives_its_own_residuals_whatever_the_seed():
    fit = tw.tergm(tw.example("eies").select(min_value=3), "markov()", method="mple")
    table = fit.predict(seed=1)
    assert table.equals(fit.predict(seed=2))
    assert set(table["given"]) == {"all other ties"}
    chances = np.where(table["observed"] == 1, table["probability"], 1 - table["probability"])
    assert -2 * np.log(chances).sum() == pytest.approx(fit.pseudo_deviance)
    surprises, scored = fit.surprises(), fit.score()
    assert abs(surprises.ties.loc[0, "residual"]) == pytest.approx(1 - chances.min())
    assert scored.summary.loc["model", "brier"] == pytest.approx(np.mean((1 - chances) ** 2))
    assert "given all other ties" in str(surprises)
    assert "given all other ties" in str(scored)
    with pytest.raises(tw.DegeneracyError):
        fit.predict(given="none", seed=1)
    with pytest.raises(tw.TiewiseError, match="rest"):
        fit.predict(given="past")


def test_a_dyadic_regression_conditions_on_the_reverse_tie_as_the_same_ergm_does():
    network = random_study(1, 12, missing=[(0, 3, 0), (0, 3, 1)], impossible=[(0, 5, 6)]).network()
    fits = tw.p1(network, actor_effects=False), tw.ergm(network, "edges + mutual")
    tables = [fit.predict(given="rest").set_index(["source", "target"]).sort_index() for fit in fits]
    np.testing.assert_allclose(*(table["probability"] for table in tables), atol=1e-6)


def test_an_actors_residual_is_in_the_standard_deviations_of_the_model():
    exact, values = Enumeration(study("01 02 03 12"), "edges + ostar(2)"), [-1.5, 1.5]
    fit = fit_at(exact.study.network(), exact.formula, values)
    row = fit.surprises(8, seed=1).actors.set_index(["actor", "role"]).loc["0", "sends"]
    sent, chances = exact.states[:, :3].sum(axis=1), exact.probabilities(values)
    # Independent ties would give 1.73.
    expected = (3 - chances @ sent) / np.sqrt(chances @ (sent - chances @ sent) ** 2)
    assert row["residual"] == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("name", ["limits", "undirected limit"])
def test_under_a_limit_an_actors_ties_are_released_together(name):
    exact = replace(MODELS[name][0], formula='edges + nodecov("age")')
    values, network = [0.3, 0.5], exact.study.network()
    table = fit_at(network, exact.formula, values, exact.constraints).surprises(10, given="rest").actors
    rows = table.query("role != 'receives'")
    assert len(rows) == len(network.ids)
    for row in rows.itertuples():
        own = np.array(
            [int(row.actor) in couple[2 : 3 if network.directed else 4] for couple in exact.couples]
        )
        agrees = (exact.states == exact.study.state(exact.couples))[:, ~own].all(axis=1)
        sent, chances = exact.states[agrees][:, own].sum(axis=1), exact.probabilities(values)[agrees]
        mean = np.average(sent, weights=chances)
        spread = max(np.average((sent - mean) ** 2, weights=chances) ** 0.5, 0.5)
        assert [row.expected, row.residual] == pytest.approx([mean, (row.observed - mean) / spread], abs=1e-5)


@pytest.mark.parametrize("most_pairs", [10**6, 4000])
def test_a_held_out_wave_ranks_ties_too_rare_to_be_drawn(most_pairs, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_PAIRS", most_pairs)
    random, size = np.random.default_rng(0), 150
    ages, others = np.linspace(-1, 1, size), ~np.eye(size, dtype=bool)
    chances = np.broadcast_to(expit(-6 + 2 * ages), (size, size))
    network = network_of([(random.random((size, size)) < chances) & others for _ in range(3)])
    network = network.with_attribute("age", ages)
    fit = fit_at(network.select(waves=[1, 2]), 'edges + nodeicov("age") + memory', [-6.0, 2.0, 0.0])
    tie = np.zeros((size, size))
    tie[network.tie_couples(2).source, network.tie_couples(2).target] = 1
    gaps = chances[tie == 1][:, None] - chances[others & (tie == 0)]
    result = fit.score(network, n=5, seed=1)
    assert result.couples == others.sum()
    assert result.summary.loc["model", "roc_auc"] == pytest.approx(
        np.mean((gaps > 0) + (gaps == 0) / 2), abs=1e-9 if most_pairs > others.sum() else 0.015
    )
