import numpy as np
import pytest
from scipy.stats import binom

from tests.checks.toys import Coins, network_of, random_matrix
from tiewise.checks.gof import run as gof
from tiewise.checks.gof.run import goodness_of_fit
from tiewise.errors import TiewiseError


def panel(waves=3, directed=True):
    rng = np.random.default_rng(0)
    return Coins(network_of([random_matrix(rng, 20, 0.2, directed) for _ in range(waves)], directed))


def test_simulated_degrees_are_binomial():
    (degrees,) = goodness_of_fit(panel(1, False), (0.2, 0), n=400, statistics=["degree"], seed=1).comparisons
    table = degrees.table.head(9)
    expected = 20 * binom.pmf(range(9), 19, 0.2)
    assert np.all(np.abs(table["mean"] - expected) < 4 * table["std_dev"] / 20)


def test_each_transition_is_compared_and_the_pooled_one_is_their_sum():
    result = goodness_of_fit(panel(), (0.2, 0.2), seed=1)
    assert [each.family for each in result.overall] == [
        *["outdegree", "indegree", "shared_partners", "distance", "triads", "transitions", "model"]
    ]
    assert list(result.tests["wave"]) == ["pooled", 2, 3] * 7
    for first in range(0, 21, 3):
        pooled, second, third = result.comparisons[first : first + 3]
        assert np.array_equal(pooled.observed, second.observed + third.observed)
        assert np.array_equal(pooled.simulated, second.simulated + third.simulated)
    distances = result.table.query("family == 'distance' and wave == 2")
    assert distances["statistic"].iloc[[0, -1]].tolist() == ["1", "no path"]
    assert distances["observed"].iloc[0] == len(panel().network.tie_couples(1))
    assert distances["mean"].sum() == pytest.approx(20 * 19)


def test_the_recorded_seed_repeats_the_result_in_batches_of_any_size(monkeypatch):
    first = goodness_of_fit(panel(), (0.2, 0.2), n=20)
    monkeypatch.setattr(gof, "_BATCH", 700)
    assert first.table.equals(goodness_of_fit(panel(), (0.2, 0.2), n=20, seed=first.seed).table)


def test_cliques_are_not_independent_ties():
    group = np.arange(30) // 5
    cliques = (group[:, None] == group) & ~np.eye(30, dtype=bool)
    result = goodness_of_fit(Coins(network_of([cliques], False)), (4 / 29, 0), seed=1)
    tests = result.tests.set_index("family")["p_value"]
    assert (tests.drop("model") == 1 / 101).all()
    assert tests["model"] > 0.5
    assert not result.notes


def test_simulations_far_from_the_data_are_rejected_by_every_family():
    result = goodness_of_fit(panel(2), (0.7, 0.7), seed=1)
    assert (result.tests["p_value"] == 1 / 101).all()
    assert "do not reproduce" in result.notes[0]


def test_unobserved_couples_are_left_out_of_the_simulations_too():
    missing = np.zeros((20, 20), bool)
    missing[:8] = ~np.eye(20, dtype=bool)[:8]
    seen = ~missing & ~np.eye(20, dtype=bool)
    result = goodness_of_fit(Coins(network_of([seen], missing=[missing])), (1, 1), n=20, seed=1)
    assert np.array_equal(result.table["observed"], result.table["mean"])
    assert (result.tests["p_value"] == 1).all()
    assert "not observed" in result.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 5}, "20 or more"),
        ({"n": 50.5}, "whole number"),
        ({"level": 95}, "between 0 and 1"),
        ({"statistics": ["triad"]}, "Did you mean 'triads'"),
        ({"statistics": "transitions"}, "no family of statistics 'transitions'"),
        ({"statistics": []}, "nothing to compare"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(TiewiseError, match=message):
        goodness_of_fit(panel(1), (0.2, 0), **options)
