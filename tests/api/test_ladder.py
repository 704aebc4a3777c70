import json

import numpy as np
import pytest
from scipy.stats import chi2

import tiewise as tw
from tiewise.checks.nested import likelihood_ratio, simulated_score

EIES = tw.example("eies").select(min_value=3)


@pytest.fixture(scope="module")
def by_likelihood():
    return tw.ladder(EIES, seed=1)


def test_the_likelihood_ratio_of_the_saturated_model_is_that_of_the_transition_table():
    def log_likelihood(*rows):
        return sum(n * np.log(n / sum(row)) for row in rows for n in row)

    # A one-way outcome of a symmetric dyad is one of two equally likely cells.
    dyadic = log_likelihood([348, 29, 9], [4, 49, 2, 12], [4, 39]) - (29 + 4) * np.log(2)
    bernoulli = log_likelihood([61, 778], [143, 10])
    fits = [tw.tergm(EIES, formula) for formula in ("bernoulli()", "dyadic(constant_tie=FALSE)")]
    test = likelihood_ratio(*(fit.likelihood for fit in fits))
    assert test.chi_square == pytest.approx(2 * (dyadic - bernoulli))
    assert test.p_value == pytest.approx(chi2.sf(2 * (dyadic - bernoulli), 5))


def test_the_simulated_score_nears_the_closed_form_for_one_added_count():
    fit = tw.tergm(EIES, 'edges(ties="2")', lag=1)
    # Pearson's statistic for the 2 by 2 table of ties before and after.
    expected = 992 * (143 * 778 - 10 * 61) ** 2 / (153 * 839 * 204 * 788)
    test = simulated_score(fit.model, fit.estimate, "bernoulli()", 400, 1)
    assert (test.df, test.p_value) == (1, 1 / 401)
    assert 0.75 < test.chi_square / expected < 1.25


def test_likelihood_fits_get_a_likelihood_ratio(by_likelihood):
    gain = tw.tergm(EIES, "dyadic()").log_likelihood - tw.tergm(EIES, "bernoulli()").log_likelihood
    row = by_likelihood.table.loc["dyadic", ["test", "chi_square", "df"]]
    assert row.tolist() == ["likelihood ratio", pytest.approx(2 * gain), 3]


def test_a_degenerate_rung_loses_none_of_the_others(by_likelihood):
    assert list(by_likelihood.fits) == ["bernoulli", "dyadic"]
    assert by_likelihood.table.loc["markov", ["test", "df"]].tolist() == ["simulated score", 22]
    assert "The markov rung has no fit" in str(by_likelihood)
    assert json.loads(by_likelihood.render("json"))["table"]["bernoulli"]["parameters"] == 2


def test_pseudolikelihood_gets_score_tests_and_no_likelihood():
    result = tw.ladder(EIES, method="mple", controls='nodematch("discipline")', seed=1)
    assert result.table["parameters"].tolist() == [3, 6, 28]
    assert result.table["log_likelihood"].isna().all()
    assert result.table["pseudo_deviance"].is_monotonic_decreasing
    assert result.table["df"].tolist()[1:] == [3, 22]
    assert (result.table["p_value"].iloc[1:] < 0.05).all()


def test_a_tapered_rung_is_not_tested_by_likelihood():
    result = tw.ladder(EIES, taper=True, seed=1)
    assert result.table["test"].tolist()[1:] == ["likelihood ratio", "simulated score"]
    assert np.isnan(result.table.loc["markov", "aic"])


def test_removal_respects_the_hierarchy_and_stops_when_it_should():
    result = tw.ladder(EIES, method="mple", backward=True)
    left = {each.name: each for each in tw.dependence(paper_shapes=True).parameters}
    assert len(result.removed) > 5
    assert (result.removed["p_value"] > 0.05).all()
    for name in result.removed.index:
        gone = left.pop(name)
        assert not any(other.contains(gone) for other in left.values())
    table = result.final.table
    assert list(table.index) == list(left)
    for name, each in left.items():
        needed = sum(other.contains(each) for other in left.values()) > 1
        assert needed or table.loc[name, "p_value"] <= 0.05
    again = tw.tergm(EIES, result.final.options["formula"], method="mple")
    assert again.table["estimate"].tolist() == pytest.approx(table["estimate"].tolist(), abs=1e-5)


def test_undirected_ties_have_two_rungs_and_controls_are_never_removed():
    undirected = EIES.undirected("either")
    result = tw.ladder(
        undirected, method="mple", backward=True, alpha=1e-300, controls='absdiff("citations")'
    )
    assert result.table["parameters"].to_dict() == {"bernoulli": 3, "markov": 10, "reduced": 3}
    assert list(result.final.table.index) == ["edges.2", "edges.c", "absdiff.citations"]
    order = list(result.removed.index)
    assert order.index("triangle.22c") < order.index("kstar2.2c") < order.index("kstar2.22")
