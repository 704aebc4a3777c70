"""The test between nested fits in `compare`."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import tiewise as tw
from tests.fits import eies
from tiewise.checks.nested import likelihood_ratio
from tiewise.model.estimate import Likelihood

MATCH = 'nodematch("discipline")'


def first_wave():
    return eies().select(waves=1)


def tested(*fits):
    return tw.compare(list(fits)).tests


tested.__test__ = False


def test_each_fit_is_tested_against_the_largest_one_inside_it():
    formulas = ["edges", f"edges + mutual + {MATCH}", "edges + mutual", 'edges + absdiff("citations")']
    fits = [tw.ergm(first_wave(), formula) for formula in formulas]
    found = tested(*fits)
    assert found["against"].to_dict() == {"Model 2": "Model 3", "Model 3": "Model 1", "Model 4": "Model 1"}
    ratio = 2 * (fits[1].log_likelihood - fits[2].log_likelihood)
    assert found.loc["Model 2", "p_value"] == pytest.approx(stats.chi2.sf(ratio, 1))
    assert "likelihood ratio" in tw.compare(fits).render().lower()


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_fits_with_the_same_terms_the_partner_is_the_one_that_was_fitted_alike(order):
    smaller = {method: tw.ergm(first_wave(), "edges + mutual", method=method) for method in ("mle", "mple")}
    larger = {
        f"larger {key}": tw.ergm(first_wave(), f"edges + mutual + {MATCH}", method=key) for key in smaller
    }
    found = tw.compare(dict([*smaller.items()][::order]) | larger).tests
    assert found["against"].to_dict() == {"larger mle": "mle", "larger mple": "mple"}


def test_nesting_is_found_where_the_names_differ():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    pooled, apart = (tw.tergm(monks, f"memory + {terms}") for terms in ("edges", "ByWave(~edges)"))
    assert tested(pooled, apart)["df"].tolist() == [1]
    separable = tw.tergm(monks, "Form(~edges + mutual) + Persist(~edges)")
    assert tested(pooled, separable)["df"].tolist() == [1]


def test_without_a_likelihood_it_is_the_joint_test_in_the_larger_fit():
    formulas = [f"edges + gwesp(0.5) + {term}" for term in (MATCH, 'nodematch("discipline", diff=TRUE)')]
    net = first_wave().with_attribute("discipline", np.arange(32) % 3)
    smaller, larger = (tw.ergm(net, formula, method="mple") for formula in formulas)
    (row,) = tested(smaller, larger).itertuples()
    expected = larger.test(" = ".join(larger.table.index[2:]))
    assert (row.test, row.df, row.statistic) == ("Wald chi-square", 2, pytest.approx(expected.statistic))


def test_errors_that_allow_for_more_than_the_likelihood_give_an_f_test():
    smaller, larger = (tw.ergm(first_wave(), formula) for formula in ("edges", f"edges + mutual + {MATCH}"))
    larger = replace(larger, estimate=replace(larger.estimate, degrees_of_freedom=np.full(3, 9.0)))
    (row,) = tested(smaller, larger).itertuples()
    assert (row.test, row.p_value) == ("Wald F", larger.test(["mutual", "nodematch"]).p_value)


def test_fits_that_are_not_nested_or_not_of_the_same_pairs_are_not_tested():
    net, larger = first_wave(), tw.ergm(first_wave(), f"edges + mutual + {MATCH}")
    recoded = net.with_attribute("discipline", np.arange(32) % 2)
    others = [
        tw.ergm(net, 'edges + absdiff("citations")'),
        tw.ergm(eies().select(waves=2), "edges"),
        tw.ergm(recoded, f"edges + {MATCH}"),
        tw.ergm(net, 'edges + offset(absdiff("citations"), value=-0.01)'),
        tw.p1(net, actor_effects=False),
        larger,
    ]
    assert [len(tested(other, larger)) for other in others] == [0] * len(others)


def test_an_infinite_estimate_has_a_likelihood_ratio():
    net = first_wave().with_attribute("pair", [0, *range(31)])
    smaller, larger = (tw.ergm(net, formula) for formula in ("edges", 'edges + nodematch("pair")'))
    assert np.isinf(larger.table["estimate"].iloc[1])
    assert tested(smaller, larger)["test"].tolist() == ["likelihood ratio"]


def test_the_likelihood_ratio_holds_its_level_under_monte_carlo_error():
    random = np.random.default_rng(1)
    gains = random.chisquare(1, 2000) / 2 + random.normal(0, np.sqrt(2), 2000)
    found = [likelihood_ratio(Likelihood(0, 1, 1, 99), Likelihood(gain, 1, 2, 99)).p_value for gain in gains]
    assert np.mean(np.array(found) < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(stats.chi2.sf(2 * gains, 1) < 0.05) > 0.15
