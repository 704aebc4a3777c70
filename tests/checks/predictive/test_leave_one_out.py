import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from tiewise.checks.predictive.leave_one_out import smoothed


def test_smoothing_agrees_with_arviz():
    values = -np.random.default_rng(1).gamma(2, np.linspace(0.05, 0.8, 12)[:, None], (12, 2500))
    weights, shapes = array_stats.psislw(values)
    found = smoothed(values)
    np.testing.assert_allclose(found.shape, shapes, atol=1e-6)
    np.testing.assert_allclose(found.left_out, logsumexp(weights + values, axis=1), atol=1e-6)
