"""Constrained fits of real networks: beside R's ergm, and with all that follows a fit."""

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.pstar.test_references import assert_within, cases, data_of, series


@pytest.mark.parametrize("case", cases("constraints", "mle"))
def test_the_estimates_are_those_of_r(case):
    table = tw.ergm(data_of(case), case["formula"], constraints=case["constraints"], seed=1).table
    errors = series(case["mle"]["std_error"])
    assert_within(table["estimate"], case["mle"]["estimate"], 0.25 * errors)
    assert_within(table["std_error"], case["mle"]["std_error"], 0.15 * errors)


@pytest.mark.parametrize("constraints", ["degrees", 'idegrees + blockdiag("faction")'])
def test_a_saved_fit_is_checked_and_simulated_under_its_constraints(constraints, tmp_path):
    monks = tw.example("sampson").select(relation="like", min_value=1)
    tw.tergm(monks, "mutual + memory()", constraints=constraints, seed=1).save(tmp_path / "fit")
    fit, observed = tw.load(tmp_path / "fit"), monks.to_matrix(wave=3).to_numpy()
    drawn = np.array([one.to_matrix(wave=3).to_numpy() for one in fit.simulate(5, given="simulated", seed=1)])
    assert (drawn.sum(axis=1) == observed.sum(axis=0)).all()
    assert (drawn != observed).any(axis=(1, 2)).all()
    p_values = {family.family: family.p_value for family in fit.gof(20, seed=1).overall}
    assert p_values["indegree"] == 1 > p_values["triads"]


def test_a_constant_term_does_not_vary_between_groups():
    classes = random_study(1, 72, density=0.25, group=np.arange(72) // 12).network()
    with_edges, without = (
        tw.ergm(classes, f'{edges}mutual + nodematch("sex")', constraints="idegrees", seed=1).table
        for edges in ("edges + ", "")
    )
    assert np.isnan(with_edges["estimate"]["edges"])
    assert np.all(abs(with_edges["estimate"][1:] - without["estimate"]) < 0.25 * without["std_error"])
