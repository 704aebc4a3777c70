"""Power against the closed formula, and the designs of other sizes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import tiewise as tw
from tests.fits import eies
from tiewise.checks.power import planned

MATCH = 'nodematch("sex")'


def pupils(size=20):
    ids = [f"a{k}" for k in range(size)]
    ties = (np.random.default_rng(1).random((size, size)) < 0.2) * (1 - np.eye(size))
    nodes = pd.DataFrame({"id": ids, "sex": np.resize(["F", "M"], size)})
    return tw.read(pd.DataFrame(ties, ids, ids), nodes=nodes, directed=True)


@pytest.mark.parametrize(("groups", "actors"), [(None, None), (3, None), (None, 40)])
def test_with_independent_ties_it_is_the_power_of_a_log_odds_ratio(groups, actors):
    half = (actors or 20) // 2
    pairs, p = (groups or 1) * np.array([2 * half**2, 2 * half * (half - 1)]), expit([-1.4, -1.05])
    error = np.sqrt(np.sum(1 / (pairs * p * (1 - p))))
    expected = norm.sf(1.96 - 0.35 / error) + norm.cdf(-1.96 - 0.35 / error)
    found = tw.power(
        pupils(), f"edges + {MATCH}", [-1.4, 0.35], n_groups=groups, n_actors=actors, n=300, seed=1
    )
    row = found.table.loc["nodematch.sex"]
    assert row["power"] == pytest.approx(expected, abs=3 * row["mc_error"])
    assert row["mc_error"] == pytest.approx(np.sqrt(expected * (1 - expected) / 300), rel=0.2)
    assert row["std_error"] == pytest.approx(error, rel=0.03)


def test_more_waves_bring_the_errors_of_more_transitions():
    # Ties form and last with one probability, so each of four transitions is a sample of its own.
    found = tw.power(pupils(), f"edges + memory + {MATCH}", [-1.4, 0, 0], n_waves=5, n=20, seed=1)
    error = np.sqrt((1 / 200 + 1 / 180) / (4 * expit(1.4) * expit(-1.4)))
    assert found.table.loc["nodematch.sex", "std_error"] == pytest.approx(error, rel=0.03)


def test_a_data_set_without_a_test_counts_against_the_power():
    found = tw.power(pupils(6), f"edges + {MATCH}", [-3, 3], n=100, seed=1).table.loc["nodematch.sex"]
    assert found["unanswered"] == pytest.approx(expit(3) ** 18, abs=0.15)
    assert found["power"] <= 1 - found["unanswered"]
    with pytest.raises(tw.TiewiseError, match="None of the 10 simulated data sets could be fitted"):
        tw.power(pupils(), f'edges + {MATCH} + nodemismatch("sex")', [-1, 0, 0], n=10)


def test_the_result_does_not_depend_on_the_threads():
    arguments = pupils(), f"offset(edges) + {MATCH}", {"offset(edges)": -1.4, "nodematch.sex": 0.3}
    one, two = (tw.power(*arguments, n=30, seed=1, n_jobs=n_jobs).table for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one.index.tolist() == ["nodematch.sex"]


def test_a_dyadic_regression_is_planned_with_its_actor_effects():
    truth = {"density": -1, "actor.sex.M": 0.5, "actor_variance": 1}
    found = tw.power(pupils().undirected(), "", truth, family="b2", actor="sex", n_actors=60, n=10, seed=1)
    # The actors' own variance alone gives a difference of two means of 30 this error.
    assert found.table.loc["actor.sex.M", "std_error"] == pytest.approx(np.sqrt(2 / 30), rel=0.2)


def test_a_larger_design_keeps_the_ties_covariates_and_non_response_of_the_data():
    ties = [eies().to_matrix(wave=wave) for wave in (1, 2)]
    ties[1].iloc[:4] = np.nan
    ties = [(wave > 0).where(wave.notna()).astype(float) for wave in ties]
    net = tw.read(ties, covariates={"messages": ties[0]}, directed=True)
    design = planned(net, groups=3, actors=64, waves=4, constraints=None)
    assert (len(design.actors), len(design.group_names), design.waves) == (192, 3, [1, 2, 3, 4])
    assert len(design.tie_couples(0)) == len(design.covariates["messages"]) == 12 * len(net.tie_couples(0))
    assert [len(design.unobserved_couples(wave)) for wave in range(4)] == [0, 3 * 8 * 63] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_groups": 0}, "groups must be"),
        ({"alpha": 5}, "alpha must"),
        ({"n_actors": 40, "constraints": "bd(maxout=9)"}, "groups="),
        ({"sender": "sex"}, "family="),
        ({"coefficients": [1, 2]}, "needs 1 number"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.power(pupils(), "edges", **{"coefficients": [-1]} | options)
