"""Score tests of missing terms against closed forms, and their level where groups differ."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chi2_contingency

import tiewise as tw
from tests.fits import eies
from tiewise.pstar.suggestion.ranking import step_down


def classes(effects, size, random, silent=0):
    """Independent ties, with an effect of being alike in each class."""
    ids = [f"a{k}" for k in range(size * len(effects))]
    group, sex = np.repeat(np.arange(len(effects)), size), np.arange(len(ids)) % 2
    alike = sex[:, None] == sex
    ties = 1.0 * (random.random(alike.shape) < expit(-1 + np.array(effects)[group] * (alike - 0.5)))
    ties *= (group[:, None] == group) & ~np.eye(len(ids), dtype=bool)
    ties[:silent] = np.nan
    nodes = pd.DataFrame({"id": ids, "class": group, "sex": sex})
    groups = "class" if len(effects) > 1 else False
    return tw.read(pd.DataFrame(ties, ids, ids), nodes=nodes, groups=groups, directed=True), ties, alike


@pytest.mark.parametrize("silent", [0, 10])
def test_with_independent_ties_the_statistic_is_pearsons_on_the_observed_pairs(silent):
    net, ties, alike = classes([0.6], 30, np.random.default_rng(1), silent)
    observed = ~np.isnan(ties) & ~np.eye(30, dtype=bool)
    expected = chi2_contingency(pd.crosstab(ties[observed], alike[observed]), correction=False).statistic
    row = tw.ergm(net, "edges").suggest(terms='nodematch("sex")', n=3000, seed=1).table.iloc[0]
    assert (row["statistic"], row["sign"]) == (pytest.approx(expected, rel=0.12), "positive")


def test_each_step_down_is_against_the_largest_of_the_terms_that_are_left():
    draws = np.array([[5, 3, 2], [6, 0, 0], [4, 4, 0], [4, 0, 1], [0, 0, 2.5]])
    assert step_down(draws).tolist() == [0.4, 0.4, 0.4]
    assert step_down(draws * [1, 1, 0.1] + [[0, 0, 0], *[[0, 0, 0.3]] * 4]).tolist() == [0.4, 0.4, 1]


def test_groups_that_differ_around_no_effect_suggest_nothing_more_often_than_the_level():
    random, found, pooled = np.random.default_rng(1), [], []
    for seed in range(24):
        fit = tw.ergm(classes(random.normal(0, 1.5, 10), 16, random)[0], "edges")
        row = fit.suggest(terms='nodematch("sex")', n=100, seed=seed).table.iloc[0]
        found.append(row["p_value"] <= 0.05)
        other = fit.model.suggestions(fit.estimate, 'nodematch("sex")', False, 100, seed)
        pooled.append(other.table["p_value"][0] <= 0.05)
    assert sum(found) <= 4 and sum(pooled) >= 8
    fit = tw.ergm(classes(random.normal(1, 0.3, 10), 16, random)[0], "edges")
    best = fit.suggest(seed=1).table.iloc[0]
    assert (best["term"], best["p_value"] < 0.01) == ('nodematch("sex")', True)


def test_every_term_can_be_added_to_the_formula_and_none_is_in_it():
    net = eies().with_attribute("habit", np.random.default_rng(1).integers(2, size=(2, 32)))
    net = net.with_attribute("income", [None, *range(31)])
    net = net.with_attribute("habit_2", net.attributes["habit"].at(1))
    formula = "Form(~edges + mutual + gwesp(0.25)) + Persist(~edges)"
    found = tw.tergm(net, formula, precision=0.2, seed=1).suggest(seed=1)
    terms = set(found["term"])
    assert {'Form(~nodematch("habit", lag=1))', "Persist(~gwesp(0.5))", "delrecip"} <= terms
    assert not {"Form(~mutual)", "Form(~gwesp(0.5))", "memory", "Persist(~edges)"} & terms
    assert not any("habit_2" in term for term in terms)
    assert "income" in found.notes[0]
    assert found["p_value"].is_monotonic_increasing
    for term, df in zip(found["term"], found["df"], strict=True):
        assert len(tw.tergm(net, f"{formula} + {term}", method="mple", errors="naive").table) == 4 + df


def test_a_term_that_the_model_holds_is_not_tested():
    fit = tw.ergm(eies().select(waves=1), 'edges + nodematch("discipline")')
    found = fit.suggest(terms='mutual + nodemismatch("discipline")', seed=1)
    assert found["term"].tolist() == ["mutual"] and "nodemismatch" in found.notes[0]


@pytest.mark.parametrize("options", [{"method": "mple"}, {"taper": True}, {"method": "bayes"}], ids=str)
def test_other_estimators_give_the_likelihoods_statistic(options):
    net = tw.example("sampson").select(relation="like", min_value=1)
    fits = (tw.tergm(net, "edges + memory + gwesp(0.25)", seed=1, n_jobs=1, **own) for own in ({}, options))
    one, other = (fit.suggest(terms="mutual", n=1000, seed=1)["statistic"][0] for fit in fits)
    assert one == pytest.approx(other, rel=0.25)


def test_a_dyadic_regression_is_refused_with_the_reason():
    with pytest.raises(tw.TiewiseError, match="actor effects that were fitted to the same ties"):
        tw.p1(eies().select(waves=1)).suggest()
