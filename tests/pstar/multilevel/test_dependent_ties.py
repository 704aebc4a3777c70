"""Simulated fits of groups that differ against exact ones, and what can be done with them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

import tiewise as tw
from studies.calibration.designs import DESIGNS
from studies.calibration.groups import SELECTION, Classes
from studies.calibration.running import data_set
from tests.dense import random_study
from tests.pstar.multilevel.test_independent_ties import FORMULA, LME4, classes
from tiewise.cli import main


@cache
def panel():
    return Classes(SELECTION, (12,) * 8, {"edges": 0.7, "nodematch.sex": 0.8}).network(
        np.random.default_rng(1)
    )


@cache
def fitted():
    return tw.tergm(panel(), SELECTION.formula, vary=True, seed=1)


def by_simulation(network, formula, **options):
    """A term with a coefficient of 0 changes nothing but the estimator."""
    fit = tw.ergm(network, f"{formula} + offset(ostar(2), value=0)", seed=1, **options)
    assert fit.estimate.method == "mcmle"
    return fit


def assert_alike(simulated, exact):
    table, known = simulated.table.iloc[:-1], exact.table
    assert np.all(abs(table["estimate"] - known["estimate"]) < 4 * table["mc_error"])
    assert np.all(table["mc_error"] < 0.1 * known["std_error"])
    np.testing.assert_allclose(table["std_error"], known["std_error"], rtol=0.1)
    np.testing.assert_allclose(simulated.heterogeneity["sd"], exact.heterogeneity["sd"], atol=0.07)


def test_simulation_finds_the_exact_maximum_in_tiny_classes():
    network = classes(**LME4["tiny classes"])
    assert_alike(by_simulation(network, FORMULA, vary=True), tw.ergm(network, FORMULA, vary=True))


@pytest.mark.parametrize("groups", [3, 8])
def test_simulation_finds_the_exact_maximum_and_likelihood_with_non_response(groups):
    silent = [(0, i, j) for i in range(0, 9 * groups, 9) for j in range(i + 1, i + 9)]
    study = random_study(1, 9 * groups, group=np.arange(9 * groups) // 9, missing=silent, density=0.5)
    kept = np.random.default_rng(1).random(study.ties["tie"].shape) < np.linspace(0.3, 1, 9 * groups)[:, None]
    network = replace(study, ties={"tie": study.ties["tie"] * kept}).network()
    simulated, exact = by_simulation(network, "edges + mutual"), tw.ergm(network, "edges + mutual")
    assert_alike(simulated, exact)
    assert simulated.aic == pytest.approx(exact.aic, abs=1)


def own_probabilities():
    """By pair, from each group's coefficients, with the pairs' change statistics."""
    pairs = tw.change_statistics(panel(), SELECTION.formula)
    own = fitted().group_effects.pivot(index="group", columns="name", values="estimate")
    coefficients = own.loc[panel().nodes.set_index("id").loc[pairs["source"], "group"]].reset_index(drop=True)
    return pairs, coefficients, expit((pairs[own.columns] * coefficients).sum(axis=1))


def test_predictions_and_effects_use_each_groups_coefficients():
    pairs, own, expected = own_probabilities()
    predicted = fitted().predict().merge(pairs.assign(expected=expected), on=["source", "target"])
    np.testing.assert_allclose(predicted["probability"], predicted["expected"])
    step = expit(own["Form~edges"] + own["Form~nodematch.sex"]) - expit(own["Form~edges"])
    effect = fitted().marginal_effects().loc["Form~nodematch.sex"]
    assert effect["effect"] == pytest.approx(step[pairs["Form~edges"] == 1].mean())
    assert effect["upper"] - effect["effect"] > 2.3 * effect["std_error"]


def test_simulations_keep_each_groups_density():
    pairs, _, expected = own_probabilities()
    group = panel().nodes.set_index("id")["group"]
    means = expected.groupby(group[pairs["source"]].to_numpy()).sum()
    drawn = [
        group[each.ties.query("wave == 2")["source"]].value_counts() for each in fitted().simulate(50, seed=1)
    ]
    drawn = [counts.reindex(means.index, fill_value=0) for counts in drawn]
    assert np.all(abs(sum(drawn) / 50 - means) < 4 * np.sqrt(means / 50))


def test_drawn_coefficients_have_each_groups_error():
    fit = fitted()
    drawn = fit.model.drawn_coefficients(fit.estimate, 4000, np.random.default_rng(0))
    np.testing.assert_allclose(drawn.std(axis=0).T.ravel(), fit.group_effects["std_error"], rtol=0.06)
    np.testing.assert_allclose(drawn.mean(axis=0).T.ravel(), fit.group_effects["estimate"], atol=0.05)


def test_the_command_the_report_and_the_saved_fit(tmp_path):
    tw.write(panel(), tmp_path / "data")
    files = {name: str(tmp_path / name) for name in ("data", "fit.tiewise", "page.html")}
    command = ["tergm", files["data"], SELECTION.formula, "--save", files["fit.tiewise"]]
    assert main([*command, "--vary"]) == 0
    saved = tw.load(files["fit.tiewise"])
    np.testing.assert_allclose(saved.heterogeneity, fitted().heterogeneity, atol=1e-3)
    saved.report(files["page.html"], n=0)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(words in page for words in ("Differences between groups", "Plot of the groups", "CR2"))
    assert len(saved.plot("groups").axes) == 3
    assert main([*command, "--no-vary"]) == 0
    assert tw.load(files["fit.tiewise"]).heterogeneity is None


def test_the_ladder_allows_for_groups():
    # Few of these eight classes have a mutual dyad that lasts, so three such terms cannot be tested at once.
    few = tw.ladder(panel(), method="mple", seed=1)
    assert np.isnan(few.table.loc["dyadic", "p_value"])
    assert "too few to test 3 terms" in " ".join(few.notes)
    many = Classes(SELECTION, (16,) * 16, {"edges": 0.7}).network(np.random.default_rng(1))
    found = tw.ladder(many, method="mple", seed=1)
    dyadic = found.fits["dyadic"]
    further = dyadic.table.dropna().index.difference(found.fits["bernoulli"].table.index)
    assert found.table.loc["dyadic", "p_value"] == pytest.approx(dyadic.test(list(further))["p_value"])


def test_imputations_keep_the_groups_degrees_of_freedom():
    nodes = panel().nodes
    holed = nodes.assign(sex=nodes["sex"].mask(nodes.index % 20 == 0))
    network = tw.read(panel().ties, nodes=holed, groups="group", directed=True)
    fit = tw.tergm(network, SELECTION.formula, imputations=5, seed=1)
    assert np.all(fit.estimate.degrees_of_freedom < 8)
    assert fit.heterogeneity.loc["Form~edges", "sd"] > 0.3 and fit.heterogeneity["p_value"].isna().all()


@pytest.mark.parametrize(
    ("sizes", "vary", "words"),
    [
        ([10], True, "one group"),
        ([10] * 4, True, "5 or more"),
        ([60, 5, 5, 5, 5], True, "most of the actors"),
        ([10] * 6, "mutual", "not in the formula"),
        ([10] * 6, 'groupcov("treated")', "whole groups"),
        ([10] * 6, 1.5, "True, False or terms"),
    ],
)
def test_refusals(sizes, vary, words):
    network = classes(sizes, [4] * len(sizes), [3] * len(sizes))
    with pytest.raises(tw.TiewiseError, match=words):
        tw.ergm(network, FORMULA if len(sizes) > 1 else "edges", vary=vary)


def test_a_long_trial_step_in_the_variances_does_not_stop_a_fit():
    design = DESIGNS["questions, classes: non-response"]
    network, _, seed = data_set(design, 231, 1)
    assert np.isfinite(design.analyses[0].fit(network, seed=seed).table["std_error"]).all()


def test_small_steps_in_many_groups_do_not_add_up_to_degeneracy():
    """The last draws of this fit lie several standard deviations from the data, in sum."""
    design = DESIGNS["classes, idle treatment, gwesp: 24 groups"]
    network, _, seed = data_set(design, 45, seed=1)
    trace = design.analyses[0].fit(network, seed=seed).estimate.trace
    assert np.all(abs(trace.mean(axis=(0, 1))) < 0.2 * trace.std(axis=(0, 1)))
