"""The checks on real fits of each family."""

import numpy as np
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared

EIES = tw.example("eies").select(min_value=3)


def counts(result, family):
    return next(each for each in result.overall if each.family == family)


def test_edges_alone_is_rejected_on_faux_mesa_high():
    network = tw.read(pytest.importorskip("ergmx").datasets.load("faux.mesa.high"))
    tests = tw.ergm(network, "edges").gof(seed=1).tests.set_index("family")["p_value"]
    assert (tests.drop("model") < 0.05).all()
    assert tests["shared_partners"] == 1 / 101


def test_a_formula_is_counted_on_the_same_draws():
    fit = tw.tergm(EIES, "dyadic()")
    result = fit.gof(n=20, formula="ttriple + balance", seed=1)
    partners, further = counts(result, "shared_partners"), counts(result, "formula")
    assert further.observed.tolist() == tw.statistics(EIES, "ttriple + balance").tolist()
    assert np.array_equal(further.simulated[:, 0], partners.simulated @ np.arange(len(partners.labels)))
    triads = counts(result, "triads")
    balanced = triads.simulated[:, np.isin(triads.labels, ["102", "300"])].sum(axis=1)
    assert np.array_equal(further.simulated[:, 1], balanced)


def test_a_nomination_limit_holds_in_the_simulations():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    fit = tw.tergm(monks, "dyadic()", constraints="bd(maxout=4)", seed=1)
    assert counts(fit.gof(n=20, seed=1), "outdegree").labels[-1] == "4"


def test_relations_modelled_together_are_checked_apart():
    monks = tw.example("sampson").select(min_value=-3, waves=[3])
    fit = tw.ergm(monks, 'Relation(~edges, "like") + Relation(~edges, "dislike")')
    result = fit.gof(n=20, statistics=["shared_partners"], seed=1)
    ties = {each.relation: each.observed.sum() for each in result.overall}
    assert ties == monks.ties["relation"].value_counts().to_dict()


@needs_shared
def test_a_panel_with_leavers_and_non_respondents_compares_like_with_like():
    fit = tw.tergm(tw.read(SHARED / "data" / "knecht"), "dyadic()", seed=1)
    result = fit.gof(n=200, seed=1)
    for each in result.comparisons:
        if each.family in ("outdegree", "indegree", "distance", "triads", "transitions"):
            assert np.all(each.simulated.sum(axis=1) == each.observed.sum())
    ties = counts(result, "shared_partners")
    totals = ties.simulated.sum(axis=1)
    assert abs(totals.mean() - ties.observed.sum()) < 0.5 * totals.std()


def test_a_posterior_predicts_the_degrees_that_a_model_without_actor_effects_misses():
    lawyers = tw.example("lazega").select(relation="friendship")
    fits = tw.j1(lawyers, actor_effects=False), tw.j2(lawyers, seed=1)
    plain, posterior = (counts(fit.gof(statistics="degree", seed=1), "outdegree").p_value for fit in fits)
    assert plain == 1 / 101
    assert posterior > 0.01


def test_a_held_out_wave_is_scored_as_its_closed_form_says():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    fit = tw.tergm(monks.select(waves=[1, 2]), "bernoulli()")
    before, after = (monks.to_matrix(wave=w).to_numpy()[~np.eye(18, dtype=bool)] > 0 for w in (2, 3))
    chance = 1 / (1 + np.exp(-fit.table["estimate"].to_numpy().cumsum()[before * 1]))
    error = 2 * np.sqrt(((after - chance) ** 2 * chance * (1 - chance) / 400).sum()) / len(after)
    brier = fit.score(monks, n=400, seed=1).summary.loc["model", "brier"]
    assert brier == pytest.approx(np.mean((after - chance) ** 2 + chance * (1 - chance) / 400), abs=4 * error)


def test_a_true_model_with_fixed_actor_effects_is_seldom_rejected_for_its_distances():
    """Its draws have more actors without ties than the data, which alone rejected a fifth of them."""
    random, rejected = np.random.default_rng(1), 0
    for seed in range(60):
        sending, receiving = random.normal(0, 0.7, (2, 30))
        ties = random.logistic(size=(30, 30)) < -2.6 + sending[:, None] + receiving
        fit = tw.p1(tw.read(1.0 * ties * ~np.eye(30, dtype=bool), directed=True))
        (test,) = fit.gof(39, statistics=["distance"], seed=seed).overall
        rejected += test.p_value <= 0.05
    assert rejected <= 7
