"""Statistics and fits of valued ties, beside those of R's ergm.count, with no start given."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.datasets import reference, valued_network_of, why_absent

CASES = reference("valued")


def data_of(case):
    if reason := why_absent(case["data"]):
        pytest.skip(reason)
    return valued_network_of(case)


def cases(key):
    return [pytest.param(case, id=f"{case['data']}-{k}") for k, case in enumerate(CASES) if key in case]


@pytest.mark.parametrize("case", cases("statistics"))
def test_statistics_and_their_names_are_those_of_r(case):
    network = data_of(case)
    for formula, expected in case["statistics"].items():
        found = tw.statistics(network, formula, valued=True)
        assert list(found.index) == list(expected), formula
        assert np.allclose(found, list(expected.values()), rtol=1e-6), formula


@pytest.mark.parametrize("case", cases("mle"))
def test_fits_are_those_of_r(case):
    """One of them is the model that R fits only from the published estimates."""
    fit = tw.ergm(data_of(case), case["formula"], reference=case["reference"], seed=1, n_jobs=1)
    table = fit.table
    for key in {"mle", "published"} & set(case):
        estimates, errors = (pd.Series(case[key][part]) for part in ("estimate", "std_error"))
        assert list(table.index) == list(estimates.index)
        assert ((table["estimate"] - estimates).abs() <= 0.25 * errors).all(), table
        assert np.allclose(table["std_error"], errors, rtol=0.15), table
    if "exact" in case:
        assert fit.estimate.method == "exact"
        for part in ("estimate", "std_error"):
            assert np.allclose(table[part], list(case["exact"][part].values()), atol=1e-6)


def test_memory_is_the_earlier_wave_as_a_covariate():
    (case,) = (each for each in CASES if each["data"] == "eies" and "exact" in each)
    formula = case["formula"].replace("edgecov('previous')", "memory")
    table = tw.tergm(tw.example("eies"), formula, reference=case["reference"]).table
    assert np.allclose(table["estimate"], list(case["exact"]["estimate"].values()), atol=1e-6)
