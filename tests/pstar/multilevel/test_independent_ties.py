"""Random coefficients against R's lme4, and the errors against closed forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import ttest_1samp

import tiewise as tw
from studies.calibration.designs import DESIGNS
from studies.calibration.running import data_set
from tiewise.model.groups.clustered import ClusteredErrors
from tiewise.model.groups.random_effects import fit_random_effects, spread_of
from tiewise.pstar.logit import estimator

LME4 = json.loads((Path(__file__).parents[2] / "reference" / "random_effects.json").read_text())
FORMULA = 'edges + nodematch("sex") + groupcov("treated")'


def classes(sizes, unlike, alike, **_):
    """With so many ties between pupils of unlike sex, and of the same."""
    nodes, ties = [], []
    for group, (size, *counts) in enumerate(zip(sizes, unlike, alike, strict=True)):
        ids, girl = np.array([f"{group}-{k}" for k in range(size)]), np.arange(size) < size // 2
        columns = {
            "id": ids,
            "class": f"c{group:03}",
            "sex": np.where(girl, "f", "m"),
            "treated": 1 - group % 2,
        }
        nodes.append(pd.DataFrame(columns))
        for same, count in enumerate(counts):
            ties += ids[
                np.argwhere(((girl[:, None] == girl) == same) & ~np.eye(size, dtype=bool))[:count]
            ].tolist()
    table = pd.DataFrame(ties, columns=["source", "target"])
    return tw.read(table, nodes=pd.concat(nodes), groups="class", directed=True, two_mode=False)


@pytest.mark.parametrize("name", LME4)
def test_random_coefficients_agree_with_lme4(name):
    known = LME4[name]
    fit = tw.ergm(classes(**known), FORMULA, vary="edges" if name == "densities" else True)
    assert np.all(abs(fit.table["estimate"] - known["estimates"]) < 0.15 * np.array(known["errors"]))
    spread = fit.heterogeneity
    assert np.all(abs(spread["sd"] - known["sd"]) < 0.15 * (spread["upper"] - spread["lower"]) / 4)
    own = fit.group_effects.query("name == 'edges'")
    assert np.all(abs(own["estimate"] - known["densities"]) < 0.15 * own["std_error"])
    assert fit.log_likelihood == pytest.approx(known["log_likelihood"][0], abs=0.1)
    assert fit.likelihood.parameters == (4 if name == "densities" else 6)


def test_classes_with_no_tie_count():
    known = LME4["tiny classes"]
    empty = np.add(known["unlike"], known["alike"]) == 0
    own = tw.ergm(classes(**known), FORMULA, vary=True).group_effects.query("name == 'edges'")["estimate"]
    assert empty.any() and np.isfinite(own).all() and own[empty].max() < own.median()


@pytest.mark.parametrize(("name", "varying"), [("densities", []), ("selection", ["nodematch.sex"])])
def test_by_default_the_coefficients_vary_that_differ(name, varying):
    assert [*tw.ergm(classes(**LME4[name]), FORMULA).heterogeneity.index] == ["edges", *varying]


def test_few_groups_have_densities_of_their_own():
    network = classes([20, 30, 40], [30, 20, 150], [50, 40, 200])
    fit, apart = (tw.ergm(network, f'{term} + nodematch("sex")') for term in ("edges", "ByGroup(~edges)"))
    mean = apart.contrast(dict.fromkeys(apart.table.index[:3], 1 / 3))
    columns = ["estimate", "std_error", "lower"]
    np.testing.assert_allclose(fit.table[columns], [mean[columns], apart.table[columns].iloc[3]], atol=2e-3)
    np.testing.assert_allclose(fit.group_effects[columns], apart.table[columns].iloc[:3], atol=3e-3)
    assert fit.aic == pytest.approx(apart.aic, abs=0.01)
    assert "about these groups only" in str(fit)
    assert apart.heterogeneity.empty


def test_large_equal_groups_give_the_t_test_of_their_densities():
    ties = np.array([1500, 1900, 2100, 2300, 1700, 2400])
    fit = tw.ergm(classes([100] * 6, ties, ties), "edges")
    expected = ttest_1samp(logit(2 * ties / 9900), 0)
    np.testing.assert_allclose(
        fit.table[["lower", "upper"]].iloc[0], expected.confidence_interval(), atol=2e-3
    )
    assert fit.estimate.degrees_of_freedom == pytest.approx([5], abs=0.01)


def test_sampled_pairs_give_the_fit_of_all_pairs(monkeypatch):
    network, formula = classes(**LME4["selection"]), 'edges + nodematch("sex") + gwidegree(0.5)'
    whole = tw.ergm(network, formula, method="mple", vary='nodematch("sex")').table
    monkeypatch.setattr(estimator, "LISTED_PAIRS", 1000)
    monkeypatch.setattr(estimator, "SAMPLE_SIZE", 5000)
    sampled = tw.ergm(network, formula, method="mple", vary='nodematch("sex")', seed=1).table
    assert (sampled["mc_error"] > 0).all()
    assert np.all(abs(sampled["estimate"] - whole["estimate"]) < 0.15 * whole["std_error"])


def test_clustered_errors_are_those_of_the_hat_matrix():
    """A regression on unequal clusters, by the definitions on whole matrices."""
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(6), [3, 4, 5, 8, 12, 20])
    x = np.column_stack([np.ones(52), random.normal(size=52), cluster % 2])
    inverse = np.linalg.inv(x.T @ x)
    left = np.eye(52) - x @ inverse @ x.T
    residuals, rows = left @ random.normal(size=52), [cluster == g for g in range(6)]
    columns = []
    for own in rows:
        values, axes = np.linalg.eigh(left[np.ix_(own, own)])
        columns.append(left[:, own] @ (axes / np.sqrt(values)) @ axes.T @ x[own] @ inverse)
    parts = np.array(columns)
    errors = ClusteredErrors.of(
        np.array([residuals[own] @ x[own] for own in rows]), np.array([x[own].T @ x[own] for own in rows])
    )
    np.testing.assert_allclose(errors.covariance, (residuals @ parts).T @ (residuals @ parts))
    omega = np.einsum("gik,hik->kgh", parts, parts)
    np.testing.assert_allclose(
        errors.freedom(np.eye(3)), np.einsum("kgg->k", omega) ** 2 / (omega**2).sum((1, 2))
    )


def test_the_spread_of_equally_precise_estimates():
    """Their restricted likelihood is that of a sample variance."""
    values, variance = np.array([-1.2, 0.3, 0.9, 2.0, -0.4, 0.1, 1.1, -0.9]), 0.1
    model = fit_random_effects(
        values[:, None] / variance, np.full((8, 1, 1), 1 / variance), np.eye(1), restricted=True
    )
    assert model.sd**2 == pytest.approx([values.var(ddof=1) - variance], rel=1e-4)
    spread = spread_of(model, 0, 0.95)
    shares = values.var(ddof=1) / (np.array([spread.lower, spread.upper]) ** 2 + variance)
    np.testing.assert_allclose(7 * (shares - np.log(shares) - 1), 3.8415, rtol=0.01)


def test_a_coefficient_that_seems_to_vary_without_bound_stays_common():
    """Few mutual ties last in each of these classes. Letting their coefficient vary leaves no maximum."""
    design = DESIGNS["questions, classes: non-response"]
    network, _, seed = data_set(design, 117, seed=1)
    fit = design.analyses[0].fit(network, seed=seed)
    assert list(fit.heterogeneity.index) == ["Form~edges", "Persist~edges"]
    assert np.isfinite(fit.table.loc["Persist~mutual", "std_error"])
