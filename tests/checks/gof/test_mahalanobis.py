import numpy as np
import pytest

from tiewise.checks.gof.mahalanobis import constant, matched, overall_test


def test_the_distance_is_mahalanobis_from_the_other_rows():
    values = np.random.default_rng(0).normal(size=(400, 3)) @ [[1, 0.3, 0], [0, 2, 1], [0, 0, 50]]
    gap = values[0] - values[1:].mean(axis=0)
    expected = gap @ np.linalg.solve(np.cov(values[1:].T), gap)
    assert overall_test(values, constant(400), ordered=False)[0] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("ordered", [True, False])
def test_each_row_in_turn_gives_uniform_p_values_even_with_more_statistics_than_draws(ordered):
    values = np.random.default_rng(1).poisson(20, (30, 50)).astype(float)
    found = [overall_test(np.roll(values, k, axis=0), constant(30), ordered=ordered)[1] for k in range(30)]
    assert sorted(found) == pytest.approx(np.arange(1, 31) / 30)


def test_draws_with_counts_of_their_own_do_not_hide_a_misfit():
    values = np.hstack([np.random.default_rng(2).poisson(100, (101, 1)), np.eye(101)[:, 1:40]])
    values[0, 0] = 170
    assert overall_test(values, constant(101), ordered=False)[1] == 1 / 101


def test_allowing_for_matched_statistics_restores_the_nominal_rate():
    rng = np.random.default_rng(3)
    rejected = np.zeros(2)
    for _ in range(1000):
        own = rng.normal(size=(100, 2))
        own[0] = 0
        values = 3 * own + rng.normal(size=(100, 2))
        rejected += [overall_test(values, b, ordered=False)[1] <= 0.1 for b in (constant(100), matched(own))]
    assert rejected[0] < 5
    assert abs(rejected[1] - 100) < 3 * (1000 * 0.1 * 0.9) ** 0.5


@pytest.mark.parametrize("scale", [0, 1, 0.37])
def test_a_family_that_the_model_fixes_is_never_rejected(scale):
    own = np.random.default_rng(4).poisson(50, (101, 2)).astype(float)
    assert overall_test(scale * own @ [[1, 2], [3, -1]], matched(own), ordered=False) == (0, 1)
