import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import tiewise as tw
from tests.support import SHARED, needs_shared
from tiewise.api.dyadic import bind
from tiewise.dyadic.maximum.marginal_likelihood import Objective
from tiewise.running import Run


@needs_shared
def test_agrees_with_bellio_on_krackhardts_managers():
    fit = tw.p2(
        tw.read(SHARED / "data" / "krackhardt").select(relation="friendship"),
        sender="age + tenure",
        receiver="age + tenure",
        density='nodematch("department") + nodematch("level") + absdiff("age")',
        center=False,
        method="laplace",
    )
    estimates = fit.table["estimate"]
    assert fit.log_likelihood == pytest.approx(-169.624, abs=1e-3)
    rounded_tenure = {"density": -0.070, "sender.tenure": 0.134, "sender_variance": 2.102}
    assert estimates[list(rounded_tenure)].to_dict() == pytest.approx(rounded_tenure, abs=2e-3)
    # The published fit has tenure unrounded, which moves each estimate by a fraction of its error.
    published = [0.039, -0.131, 0.140, -0.002, 0.045, 1.576, 1.154, -0.055, 2.117, 2.054, 0.998, -1.136]
    assert np.max(np.abs(estimates - published) / fit.table["std_error"]) < 0.15


@pytest.mark.parametrize("family", ["p2", "j2", "b2"])
def test_the_gradient_equals_the_numerical_one(family, survey, slope):
    model = bind(
        family, survey(directed=family != "b2").network, {"density": 'absdiff("age")', "center": True}
    )
    with Run("test") as run:
        objective = Objective(model.design, model.coefficients, {}, run)
        at = np.random.default_rng(1).normal(0, 0.4, len(model.coefficients.all_names))
        np.testing.assert_allclose(objective(at)[1], slope(lambda x: objective(x)[0], at, 1e-3), atol=1e-4)


def test_b2_equals_a_dense_laplace_approximation(lawyers, slope):
    network = lawyers.undirected("either")
    i, j = np.triu_indices(71, 1)
    ties, ends = network.to_matrix().to_numpy()[i, j], np.eye(71)[i] + np.eye(71)[j]

    def minus_log_likelihood(x):
        effects = np.zeros(71)
        for _ in range(8):
            chance = expit(x[0] + ends @ effects)
            information = ends.T * (chance * (1 - chance)) @ ends + np.eye(71) / x[1]
            effects += np.linalg.solve(information, (ties - chance) @ ends - effects / x[1])
        fitted = np.log(np.where(ties, chance, 1 - chance)).sum()
        return effects @ effects / x[1] / 2 + np.linalg.slogdet(information * x[1])[1] / 2 - fitted

    best = minimize(minus_log_likelihood, [-2, 0.6], jac="3-point", bounds=[(-3, -1), (0.2, 2)])
    hessian = slope(lambda at: slope(minus_log_likelihood, at, 1e-3), best.x, 1e-3)
    fit = tw.b2(network, method="laplace")
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-5)
    np.testing.assert_allclose(fit.table["estimate"], best.x, atol=1e-3)
    np.testing.assert_allclose(fit.table["std_error"], np.sqrt(np.diag(np.linalg.inv(hessian))), rtol=5e-3)


def test_actors_who_do_not_differ_give_a_variance_of_zero_and_a_note():
    ring = np.roll(np.eye(12), 1, axis=1)
    fit = tw.b2(tw.read(ring + ring.T, directed=False), method="laplace")
    assert list(fit.table["estimate"]) == pytest.approx([np.log(2 / 9), 0], abs=1e-3)
    assert "actor_variance is 0" in str(fit)


@pytest.mark.parametrize("fit", [tw.p2, tw.j2])
def test_separation_gives_infinite_coefficients(fit, lawyers):
    office = lawyers.nodes["office"].to_numpy()
    ties = lawyers.to_matrix() * (office[:, None] == office)
    within = tw.read(ties, nodes=lawyers.nodes, directed=True, groups=False)
    found = fit(within, density='nodematch("office")', method="laplace", center=False).table
    limit = fit(
        tw.read(ties, nodes=lawyers.nodes, groups="office"), group_effects=False, method="laplace"
    ).table
    assert list(found["estimate"][:2]) == [-np.inf, np.inf]
    pd.testing.assert_frame_equal(found.iloc[2:, :2], limit.iloc[1:, :2], atol=5e-3)


def classes(size, groups, density, n=1):
    nodes = pd.DataFrame({"id": range(size * groups), "class": np.arange(size * groups) // size})
    roster = tw.read([], nodes=nodes, groups="class" if groups > 1 else False, directed=False)
    truth = {"density": density, "actor_variance": 0.5} | (
        {"group_density_variance": 1} if groups > 1 else {}
    )
    return tw.simulate_dyadic(roster, "b2", truth, n=n, seed=1)


@pytest.mark.parametrize(("size", "groups", "density"), [(8, 40, -1.5), (80, 1, -5)])
def test_many_actors_with_few_ties_are_refused_and_the_advice_works(size, groups, density):
    (network,) = classes(size, groups, density)
    with pytest.raises(tw.DataError, match=r'understate the variances.*Use method="mcmc"'):
        tw.b2(network, method="laplace")
    row = tw.b2(network, method="mcmc", ess=100, seed=1).table.loc["actor_variance"]
    assert abs(row["estimate"] - 0.5) < 3 * row["std_error"]


def test_the_interval_of_density_allows_for_few_groups():
    """From three groups, a normal interval covers about 0.75."""
    rows = pd.DataFrame(
        tw.b2(net, method="laplace").table.loc["density"] for net in classes(20, 3, -1, n=100)
    )
    assert np.mean((rows["lower"] < -1) & (rows["upper"] > -1)) >= 0.88
    assert np.mean(np.abs(rows["estimate"] + 1) < 1.96 * rows["std_error"]) < 0.88
