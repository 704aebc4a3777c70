"""The variance of the pseudolikelihood's score, against enumeration, closed forms and simulation."""

import itertools

import numpy as np
import pytest
from scipy.special import expit

import tiewise as tw
from tests.support import SHARED, needs_shared
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit import sandwich
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.model import PStarModel
from tiewise.running import Run


@pytest.mark.parametrize(
    ("actors", "directed", "formula", "constraints", "values"),
    [
        (4, False, "edges + gwesp(0.5) + gwdegree(0.5)", None, [-0.5, 0.6, -0.4]),
        (4, False, "edges + triangle", "bd(maxout=2)", [0.3, 0.5]),
        (3, True, "edges + mutual + ttriple", None, [-0.7, 1.0, 0.4]),
        (3, True, "edges + mutual", "bd(maxout=1)", [0.2, 0.8]),
        (3, True, "edges + mutual", "bd(maxin=1)", [0.2, 0.8]),
        (3, True, "edges + mutual", "bd(maxout=1, maxin=1)", [0.2, 0.8]),
        (3, True, "edges", "bd(minout=1)", [0.2]),
        (3, True, "edges + mutual + ttriple", "bd(minout=1, minin=1)", [-0.7, 1.0, 0.4]),
        (4, False, "edges + triangle", "bd(minout=1, maxout=2)", [0.3, 0.5]),
    ],
)
def test_the_variance_is_unbiased_over_all_networks(
    monkeypatch, actors, directed, formula, constraints, values
):
    monkeypatch.setattr(sandwich, "_floored", lambda variance, _: variance)
    monkeypatch.setattr(sandwich, "_RIVALS", actors)
    couples = list((itertools.permutations if directed else itertools.combinations)(range(actors), 2))
    values, weights, products, estimates = np.array(values), [], [], []
    for state in itertools.product([0, 1], repeat=len(couples)):
        ties = np.zeros((actors, actors))
        ties[tuple(np.transpose(couples))] = state
        ties = ties if directed else ties + ties.T
        try:
            problem = PStarModel(tw.read(ties, directed=directed), formula, False, constraints).problem
        except tw.DataError:
            continue  # It breaks a bound.
        with Run("") as run:
            _, score, information = outcomes_of(problem, False, np.random.default_rng(0), run).fit_at(values)
            # One network's information may be singular, so the identity stands in and is taken out again.
            unit = np.eye(len(values))
            found = sandwich.score_variances(
                problem, CoefficientMap.of(problem.binding), values, unit[None], run
            )
        weights.append(np.exp(problem.totals[0] @ values))
        products.append(np.outer(score, score))
        estimates.append(found[0] - unit + information)
    expected = np.average(products, axis=0, weights=weights)
    np.testing.assert_allclose(np.average(estimates, axis=0, weights=weights), expected, atol=1e-9)


def test_reciprocity_has_the_errors_of_the_exact_fit():
    # The two estimators are the same function of the data.
    network = tw.example("eies").select(min_value=3, waves=[2])
    exact, pseudo = (tw.ergm(network, "edges + mutual", method=method) for method in ("mle", "mple"))
    np.testing.assert_allclose(pseudo.covariance, exact.covariance, rtol=1e-5)


def test_so_has_density_where_no_tie_is_returned():
    ties = np.triu(np.random.default_rng(0).random((20, 20)) < 0.5, 1) * 1
    network = tw.read(ties, directed=True)
    exact, pseudo = (tw.ergm(network, "edges + mutual", method=method) for method in ("mle", "mple"))
    assert pseudo.table["std_error"]["edges"] == pytest.approx(exact.table["std_error"]["edges"])
    share = expit(exact.table["estimate"]["edges"] + np.log(2))
    assert exact.table["std_error"]["edges"] == pytest.approx((190 * share * (1 - share)) ** -0.5)


def test_the_test_of_constant_coefficients_keeps_its_level():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    formula, statistics = "edges + mutual", []
    for network in tw.ergm(monks, formula, pool=True).simulate(200, seed=1):
        note = tw.ergm(network, formula, method="mple", pool=True).estimate.notes[-1]
        statistics.append(float(note.split("chi-square ")[1].split(" on 4 df")[0]))
    assert np.mean(statistics) == pytest.approx(4, abs=3 * np.sqrt(8 / 200))


def test_a_sample_of_the_pairs_of_ties_gives_the_errors_of_them_all(monkeypatch):
    network, formula = tw.example("lazega").select(relation="friendship"), "edges + mutual + gwesp(0.5)"
    whole = tw.ergm(network, formula, method="mple").table["std_error"]
    monkeypatch.setattr(sandwich, "MOST_PAIRS", 40_000)
    monkeypatch.setattr(sandwich, "_FEWEST_TIES", 400)
    sampled = tw.ergm(network, formula, method="mple").table["std_error"]
    assert not sampled.equals(whole)
    assert sampled.tolist() == pytest.approx(whole.tolist(), rel=0.15)


@needs_shared
def test_the_intervals_cover_on_kapferer():
    formula = "edges + gwesp(0.25) + gwdsp(0.25) + gwdegree(0.25)"
    truth = tw.ergm(tw.read(SHARED / "data" / "kapferer"), formula, seed=1)
    values = truth.table["estimate"]
    tables = [tw.ergm(each, formula, method="mple").table for each in truth.simulate(300, seed=2)]
    coverage = np.mean([values.between(table["lower"], table["upper"]) for table in tables], axis=0)
    assert np.all((coverage >= 0.90) & (coverage <= 0.99))
