"""Agreement with R's ergm, tergm and btergm, with dense-matrix fits, and with published values."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.datasets import network_of, why_absent
from tests.support import SHARED, needs_shared, reference


def data_of(case):
    if reason := why_absent(case["data"]):
        pytest.skip(reason)
    return network_of(case)


def cases(file, key):
    return [
        pytest.param(case, id=f"{case['data']}-{number}")
        for number, case in enumerate(reference(file))
        if case.get(key)
    ]


def series(values):
    return pd.Series(values).rename(lambda name: name.replace("(1)~", "~"))


def assert_within(found, expected, tolerance):
    expected = series(expected)
    assert set(found.index) == set(expected.index)
    distance = (found - expected).abs() / tolerance
    assert (distance <= 1).all(), distance


@pytest.mark.parametrize("case", cases("terms", "statistics"))
def test_statistics_and_their_names_are_those_of_r(case):
    network = data_of(case)
    for formula, expected in case["statistics"].items():
        found = tw.statistics(network, formula)
        assert list(found.index) == list(expected)
        assert found.to_dict() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("case", cases("configurations", "statistics"))
def test_configurations_and_their_pseudolikelihood(case):
    network = data_of(case)
    assert tw.statistics(network, case["formula"]).to_dict() == case["statistics"]
    fit = tw.tergm(network, case["formula"], method="mple", errors="naive")
    if case["mple"] is None:
        assert np.isinf(fit.table["estimate"]).any()
        return
    assert_within(fit.table["estimate"], case["mple"]["estimate"], 1e-4)
    assert_within(fit.table["std_error"], case["mple"]["naive_std_error"], 1e-4)
    assert fit.pseudo_deviance == pytest.approx(case["mple"]["pseudo_deviance"], abs=1e-4)


@pytest.mark.parametrize("case", cases("configurations", "mle"))
def test_exact_likelihoods(case):
    fit = tw.tergm(data_of(case), case["formula"])
    assert_within(fit.table["estimate"], case["mle"]["estimate"], 1e-4)
    assert_within(fit.table["std_error"], case["mle"]["std_error"], 1e-4)
    assert fit.log_likelihood == pytest.approx(case["mle"]["log_likelihood"], abs=1e-4)


@pytest.mark.parametrize("case", cases("configurations", "mle_limit"))
def test_limits(case):
    fit, limit = tw.tergm(data_of(case), case["formula"]), case["mle_limit"]
    estimates = fit.table["estimate"]
    assert_within(estimates.drop(list(limit["infinite"])), limit["estimate"], 1e-4)
    for name, sign in limit["infinite"].items():
        assert estimates[name] == float(sign + "inf")
    for contrast, value in limit["contrast"].items():
        assert fit.contrast(contrast)["estimate"] == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("case", cases("configurations", "tapered_mle"))
def test_tapered_estimates(case):
    fit, expected = tw.tergm(data_of(case), case["formula"], taper=2, seed=1), case["tapered_mle"]
    assert_within(
        fit.table["estimate"], expected["estimate"], 0.25 * series(expected["inverse_covariance_root"])
    )


@pytest.mark.parametrize("case", cases("likelihood", "mple"))
def test_pseudolikelihood_is_that_of_r(case):
    fit = getattr(tw, case["model"])(data_of(case), case["formula"], method="mple")
    assert_within(fit.table["estimate"], case["mple"], 1e-3)


@pytest.mark.parametrize("case", cases("likelihood", "mle") + cases("decays", "mle"))
def test_maximum_likelihood_is_that_of_r(case):
    table = getattr(tw, case["model"])(data_of(case), case["formula"], seed=1).table
    errors = series(case["mle"]["std_error"])
    assert_within(table["estimate"], case["mle"]["estimate"], 0.25 * errors)
    assert_within(table["std_error"], errors, 0.15 * errors)


def assert_published(fit, values):
    assert np.all(abs(fit.table["estimate"] - values) <= 0.25 * fit.table["std_error"]), fit.table


def test_the_tutorials_fits_to_sampsons_monks():
    liking = tw.example("sampson").select(relation="like", min_value=1)
    terms = "edges + mutual + cyclicalties + transitiveties"
    fit = tw.tergm(liking, f"Form(~{terms}) + Persist(~{terms})", seed=1)
    assert_published(fit, [-3.48, 2.06, -0.14, 0.39, 0.22, 0.78, -0.19, 0.50])
    assert_published(tw.ergm(liking.select(waves=3), "edges + mutual"), [-2.16, 2.31])


def test_the_tutorials_fit_to_florentine_business():
    fit = tw.ergm(
        tw.example("florentine").select(relation="business"), "edges + gwesp(0, fixed=TRUE)", seed=1
    )
    assert_published(fit, [-3.38, 1.58])
    assert fit.table["std_error"].tolist() == pytest.approx([0.60, 0.57], rel=0.15)


@needs_shared
def test_btergms_fit_to_the_alliances():
    formula = 'edges + gwesp(0, fixed=TRUE) + kstar(2) + memory(type="stability")'
    fit = tw.tergm(tw.read(SHARED / "data" / "alliances", directed=False), formula, method="mple")
    assert fit.table["estimate"].tolist() == pytest.approx([-4.23669, 1.72477, 0.07425, 5.21650], abs=1e-4)
