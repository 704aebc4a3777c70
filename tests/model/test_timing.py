"""Which waves and pairs are modelled, and when attributes are read."""

import numpy as np
import pytest

import tiewise as tw
from tests.pstar.simulation.test_panels import markov_waves
from tests.support import SHARED, needs_shared
from tiewise.report.methods import methods


def panel(silent=()):
    data = markov_waves(1, 26, 3, first=0.2)
    for wave, actor in silent:
        data[wave, actor] = np.nan
    mood = np.random.default_rng(1).integers(4, size=(3, 26))
    return tw.read(list(data), directed=True).with_attribute("mood", mood).with_attribute("age", mood[0])


@pytest.mark.parametrize(
    "term", ['absdiff("mood")', 'Form(~nodematch("mood"))', 'mutual("mood")', "S(~edges, ~mood > 1)"]
)
def test_a_changing_attribute_asks_when_to_read_it(term):
    with pytest.raises(tw.FormulaError, match=r"'mood' changes.*lag=1.*lag=0"):
        tw.tergm(panel(), f"bernoulli() + {term}")
    now, before = (tw.tergm(panel(), f"bernoulli() + {term}", lag=lag).table for lag in (0, 1))
    assert "lag1" in before.index[-1]
    assert "lag" not in now.index[-1]
    moved = panel().with_attribute("mood", panel().attribute("mood").values[[0, 0, 1]])
    shifted = tw.tergm(moved, f"bernoulli() + {term}", lag=0).table
    np.testing.assert_allclose(before["estimate"], shifted["estimate"])


def test_a_terms_own_lag_comes_first_and_constant_attributes_have_none():
    fit = tw.tergm(panel(), 'bernoulli() + absdiff("mood", lag=0) + absdiff("mood") + absdiff("age")', lag=1)
    assert list(fit.table.index[2:]) == ["absdiff.mood", "absdiff.mood.lag1", "absdiff.age"]


@needs_shared
def test_selection_on_alcohol_in_s50_shows_when_it_is_read_before_the_ties_change():
    s50 = tw.read(SHARED / "data" / "s50")
    formula = 'Form(~edges + mutual + absdiff("alcohol")) + Persist(~edges + mutual)'
    now, before = (tw.tergm(s50, formula, lag=lag).table["p_value"].iloc[2] for lag in (0, 1))
    assert (round(now, 2), round(before, 3)) == (0.43, 0.008)


@pytest.mark.parametrize("formula", ["edges + mutual", "edges + delrecip", 'edges + absdiff("mood", lag=1)'])
def test_waves_do_not_count_as_independent_unless_pooled(formula):
    with pytest.raises(tw.DataError, match=r"Add memory.*pool=True"):
        tw.tergm(panel(), formula)
    tw.tergm(panel(), formula + " + memory")
    waves = tw.tergm(panel(), formula, pool=True).model.modelled_waves
    assert waves == ((0, 1, 2) if formula == "edges + mutual" else (1, 2))


@needs_shared
def test_with_no_memory_all_waves_are_used_as_in_btergm():
    knecht = tw.read(SHARED / "data" / "knecht")
    fit = tw.tergm(knecht, "edges + mutual", method="mple", pool=True)
    assert fit.model.modelled_waves == (0, 1, 2, 3)
    assert fit.table.equals(tw.ergm(knecht, "edges + mutual", method="mple", pool=True).table)


def test_the_modelled_pairs_do_not_depend_on_the_terms():
    network = panel(silent=[(0, 3), (1, 5)])
    fits = [tw.tergm(network, formula) for formula in ("bernoulli()", "dyadic()", "edges + memory")]
    # Each silent actor takes its 25 dyads out of the next transition. Actor 5's own answers are missing too.
    assert {fit.likelihood.observations for fit in fits} == {2 * 650 - 2 * 50 - 24}


@needs_shared
def test_the_ladders_test_on_knecht_compares_equal_pairs():
    knecht = tw.read(SHARED / "data" / "knecht")
    small, large = (tw.tergm(knecht, formula).log_likelihood for formula in ("bernoulli()", "dyadic()"))
    assert 2 * (large - small) == pytest.approx(79.9, abs=0.05)


def test_a_fit_counts_the_pairs_that_it_used_and_those_that_it_did_not():
    network = panel(silent=[(0, 3), (2, 5)])
    options = {1225: {}, 1200: {"method": "mple"}, 1275: {"imputations": 5}}
    for pairs, chosen in options.items():
        fit = tw.tergm(network, "dyadic()", **chosen, seed=1)
        assert fit.contents["couples"] == pairs
        paragraph, _ = methods(fit._subject, 0)
        assert f"{pairs:,} ordered pairs" in paragraph
        assert (f"a further {1275 - pairs} ordered pairs" in paragraph) == (pairs < 1275)


def test_pseudo_deviances_of_unequal_pairs_stand_in_no_table():
    network = panel(silent=[(2, 5)])
    fits = [tw.tergm(network, formula, method="mple") for formula in ("bernoulli()", "dyadic()")]
    assert "No pseudo-deviance" in str(tw.compare(fits))
    assert np.isnan(tw.ladder(network, method="mple", seed=1).table.loc["bernoulli", "pseudo_deviance"])


def test_a_covariate_of_pairs_asks_only_if_it_changes():
    data, near = markov_waves(1, 12, 3, first=0.3), markov_waves(2, 12, 3, first=0.3)
    formula = 'bernoulli() + edgecov("near")'
    moving = tw.read(list(data), directed=True, covariates={"near": list(near)})
    with pytest.raises(tw.FormulaError, match=r'edgecov\("near", lag=1\)'):
        tw.tergm(moving, formula)
    lagged = tw.tergm(moving, 'bernoulli() + edgecov("near", lag=1)')
    assert tw.tergm(moving, formula, lag=1).table.equals(lagged.table)
    still = tw.read(list(data), directed=True, covariates={"near": [near[0]] * 3})
    assert tw.tergm(still, formula).table.index[-1] == "edgecov.near"
