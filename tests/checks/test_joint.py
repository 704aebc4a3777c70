"""Joint tests against their closed forms, and their level where the errors rest on few groups."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import tiewise as tw
from tests.fits import eies
from tiewise.checks.joint import joint_test
from tiewise.model.estimate import Estimate

NAMES = ("edges", "Form~mutual", "Persist~mutual", "gwesp.OTP.fixed.0.5", "S(sex==1)~edges")


def estimate_of(values, covariance, names=NAMES, **fields):
    names = names[: len(values)]
    return Estimate(
        names, names, np.array(values, float), covariance, 0 * covariance[0], "exact", "", **fields
    )


ROOT = np.random.default_rng(1).normal(size=(5, 5))
PLAIN = estimate_of([-3, 1, 2, 0.5, 1], ROOT @ ROOT.T)


def test_it_is_the_quadratic_form_in_the_named_coefficients():
    found, own = joint_test(PLAIN, ["mutual", "gwesp*"]), slice(1, 4)
    expected = PLAIN.values[own] @ np.linalg.solve(PLAIN.covariance[own, own], PLAIN.values[own])
    assert (found.statistic, found.df) == (pytest.approx(expected), 3)
    assert found.p_value == pytest.approx(stats.chi2.sf(expected, 3))
    assert found.hypothesis == "Form~mutual = 0, Persist~mutual = 0, gwesp.OTP.fixed.0.5 = 0"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("gwesp", "gwesp.OTP.fixed.0.5"),
        ("Form~mutual = Persist~mutual", "Persist~mutual - Form~mutual"),
        ("2*Form~mutual == 4", "Form~mutual = 2"),
        ("edges = Form~mutual = Persist~mutual", ["edges - Form~mutual", "Form~mutual - Persist~mutual"]),
        (["mutual", "Form~mutual + Persist~mutual"], "*mutual"),
        ("S(sex==1)~edges = 0", {"S(sex==1)~edges": 3}),
    ],
)
def test_two_ways_to_say_a_hypothesis_give_one_test(one, other):
    first, second = joint_test(PLAIN, one), joint_test(PLAIN, other)
    assert (first.statistic, first.df) == (pytest.approx(second.statistic), second.df)


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ("mutal", "No coefficient 'mutal'"),
        ("triangle*", "No coefficient matches"),
        ("2*triangle", "No coefficient 'triangle'"),
        ([], "test takes names"),
        (3, "test takes names"),
        (["edges = 1", "2*edges = 1"], "contradict"),
        ("edges = edges", "nothing to test"),
    ],
)
def test_a_hypothesis_that_makes_no_sense_is_refused(hypotheses, message):
    with pytest.raises(tw.TiewiseError, match=message):
        joint_test(PLAIN, hypotheses)


def test_with_few_groups_it_is_hotellings_test():
    groups = np.random.default_rng(2).normal(0.3, 1, (7, 3))
    mean, covariance = groups.mean(axis=0), np.cov(groups.T) / 7
    estimate = estimate_of(mean, covariance, degrees_of_freedom=np.full(3, 6.0))
    found, ratio = joint_test(estimate, "*"), mean @ np.linalg.solve(covariance, mean) * (7 - 3) / (3 * 6)
    assert (found.statistic, found.denominator_df) == pytest.approx((ratio, 4))
    assert found.p_value == pytest.approx(stats.f.sf(ratio, 3, 4))
    assert joint_test(estimate, "edges").p_value == pytest.approx(stats.ttest_1samp(groups[:, 0], 0).pvalue)
    with pytest.raises(tw.TiewiseError, match="too few groups"):
        joint_test(replace(estimate, degrees_of_freedom=np.full(3, 2.0)), "*")


def test_a_posterior_gives_the_share_of_its_draws_beyond_the_hypothesis():
    # The draws have long tails, for which the chi-square would give a third of this.
    draws = 3 + np.random.default_rng(3).standard_t(5, (2, 20_000, 1))
    posterior = replace(estimate_of([3], draws.var().reshape(1, 1)), method="mcmc", draws=draws)
    assert joint_test(posterior, "edges").p_value == pytest.approx(2 * stats.t.sf(3, 5), rel=0.1)


@pytest.mark.parametrize("family", ["tergm", "p1"])
def test_one_coefficient_has_the_tables_p_value(family):
    if family == "p1":
        fit = tw.p1(eies().select(waves=1), density='nodematch("discipline")')
    else:
        fit = tw.tergm(eies(), 'dyadic() + nodematch("discipline")')
    assert fit.test("*nodematch*").p_value == pytest.approx(
        fit.table.filter(like="match", axis=0).p_value.item()
    )


def test_given_and_infinite_coefficients():
    net = eies().select(waves=1)
    fit = tw.ergm(net, 'edges + offset(mutual, value=1) + nodematch("discipline", diff=TRUE) + odegree(31)')
    assert "offset" not in fit.test("*e*a*").hypothesis
    with pytest.raises(tw.TiewiseError, match="was given"):
        fit.test("offset(mutual)")
    with pytest.raises(tw.TiewiseError, match="likelihood ratio"):
        fit.test(["edges", "odegree*"])


def test_a_variance_is_not_tested_at_its_boundary():
    estimate = estimate_of(
        [1, 2], np.eye(2), ("sender.age", "sender_variance"), not_log_odds=("sender_variance",)
    )
    assert joint_test(estimate, "sender*").df == 1
    with pytest.raises(tw.TiewiseError, match="boundary"):
        joint_test(estimate, "sender_variance")
