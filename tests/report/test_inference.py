import numpy as np
import pytest
from scipy import stats

from tests.fits import estimate_of
from tiewise import TiewiseError
from tiewise.model.estimate import Limit
from tiewise.report.inference import coefficient_table, contrast, covariance_table, with_odds_ratios

INFERENCE = ["std_error", "mc_error", "lower", "upper", "p_value"]


def separated():
    """a is +∞ and b is -∞ with a finite sum; the data say nothing of d."""
    direction = np.array([1.0, -1, 0, 0])
    limit = Limit(direction, np.column_stack([direction / 2**0.5, [0, 0, 0, 1]]))
    return estimate_of({"a": 2, "b": 1, "c": 0.5, "d": 0}, limit=limit)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_and_p_values_are_walds(level):
    table = coefficient_table(estimate_of({"a": 1, "b": -9}, [0.5, 1]), level)
    assert list(table) == ["estimate", *INFERENCE, "label"]
    np.testing.assert_allclose([table.lower, table.upper], stats.norm.interval(level, [1, -9], [0.5, 1]))
    np.testing.assert_allclose(table.p_value, 2 * stats.norm.sf([2, 9]))


@pytest.mark.parametrize("combination", [[1, -1], ["a", "b"], None, {"a": "1"}, {0: 1}])
def test_a_contrast_of_another_form_gets_a_message(combination):
    with pytest.raises(TiewiseError, match=r"by name|must be a number|No coefficient"):
        contrast(estimate_of({"a": 1, "b": 2}), combination, 0.95)


def test_infinite_and_undetermined_coefficients_get_no_inference():
    table = coefficient_table(separated(), 0.95)
    np.testing.assert_equal(table.estimate.to_numpy(), [np.inf, -np.inf, 0.5, np.nan])
    assert table.loc[["a", "b", "d"], INFERENCE].isna().all(axis=None)
    assert table.loc["c", INFERENCE].notna().all()
    assert covariance_table(separated()).stack().dropna().to_dict() == {("c", "c"): 1}


def test_a_fixed_coefficient_gets_no_inference():
    table = coefficient_table(estimate_of({"a": 1, "b": 3}, [1, 0], fixed=("b",)), 0.95)
    assert table.estimate["b"] == 3
    assert table.loc["b", INFERENCE].isna().all()


def test_a_posterior_gives_quantiles_and_diagnostics():
    draws = np.random.default_rng(0).exponential(size=(4, 2000, 1))
    estimate = estimate_of({"a": 1}, method="mcmc", draws=draws)
    row = coefficient_table(estimate, 0.9).loc["a"]
    assert "p_value" not in row
    assert [row.lower, row.upper] == pytest.approx(np.quantile(draws, [0.05, 0.95]))
    assert row.ess == pytest.approx(8000, rel=0.15)
    assert contrast(estimate, "-2*a", 0.9).upper == pytest.approx(-2 * row.lower)


def test_a_variance_has_a_positive_interval_and_no_odds_ratio():
    estimate = estimate_of({"a": 1, "sender_variance": 0.5}, not_log_odds=("sender_variance",))
    table = with_odds_ratios(coefficient_table(estimate, 0.95), estimate)
    assert table.lower["sender_variance"] == pytest.approx(0.5 * np.exp(-2 * 1.959964))
    assert table.loc["sender_variance", ["p_value", "odds_ratio"]].isna().all()
    assert table.odds_ratio["a"] == pytest.approx(np.e)


@pytest.mark.parametrize(
    ("combination", "weights"),
    [
        ("a + Form~b", [1, 1, 0]),
        ("-a-0.5*Form~b", [-1, -0.5, 0]),
        ("a-level 2 - a", [-1, 0, 1]),
        (" 1e1 * a + a ", [11, 0, 0]),
        ({"a": 2, "a-level 2": -1}, [2, 0, -1]),
    ],
)
def test_a_contrast_uses_the_covariance(combination, weights):
    covariance = np.array([[1, 0.5, 0], [0.5, 2, -0.3], [0, -0.3, 1]])
    estimate = estimate_of({"a": 1, "Form~b": 2, "a-level 2": 4}, covariance=covariance)
    found = contrast(estimate, combination, 0.95)
    assert found.estimate == pytest.approx(estimate.values @ weights)
    assert found.std_error == pytest.approx((weights @ covariance @ weights) ** 0.5)


def test_a_sum_of_infinite_coefficients_can_be_finite():
    assert contrast(separated(), "a + b", 0.95).estimate == 3
    assert contrast(separated(), "a - b", 0.95).estimate == np.inf


@pytest.mark.parametrize("combination", ["", "a +", "a c", "a * c", "a - a", "aa", {"z": 1}, {"a": np.nan}])
def test_a_bad_contrast_is_refused(combination):
    with pytest.raises(TiewiseError):
        contrast(separated(), combination, 0.95)
