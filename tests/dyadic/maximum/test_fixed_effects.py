from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize

import tiewise as tw
from tests.support import SHARED, needs_shared, reference
from tiewise.dyadic.likelihood.newton import find_mode
from tiewise.dyadic.maximum.fixed_effects import fixed_penalty
from tiewise.running import Run

families = pytest.mark.parametrize("fit", [tw.p1, tw.j1], ids=["p1", "j1"])


def random_ties(count=16, seed=3):
    noise = np.random.default_rng(seed).normal(size=(count, count))
    return (noise + 0.4 * noise.T > 0.2) * (1.0 - np.eye(count))


def network_of(ties, **attributes):
    return tw.read(ties, nodes=pd.DataFrame({"id": np.arange(len(ties)) + 1, **attributes}), directed=True)


@needs_shared
@pytest.mark.parametrize("case", reference("fixed_effects"), ids=lambda case: case["model"])
def test_agrees_with_the_reference(case):
    fit = getattr(tw, case["model"])(tw.read(SHARED / "data" / case["data"]).select(**case["select"]))
    assert fit.table["estimate"].to_dict() == pytest.approx(case["estimate"], abs=1e-5)
    assert fit.table["std_error"].to_dict() == pytest.approx(case["std_error"], abs=1e-5)
    assert fit.log_likelihood == pytest.approx(case["log_likelihood"], abs=1e-5)
    effects = case["sender_effects"] + case["receiver_effects"]
    np.testing.assert_allclose(fit.actor_effects["estimate"], effects, atol=1e-5)


def test_without_actor_effects_the_estimates_have_closed_forms(lawyers):
    ties = lawyers.to_matrix().to_numpy()
    mutual, one_way = np.sum(ties * ties.T) / 2, np.sum(ties * (1 - ties.T)) / 2
    null = 71 * 35 - mutual - 2 * one_way
    ratio = np.log(mutual * null / one_way**2)
    p1, j1 = (fit(lawyers, actor_effects=False).table for fit in (tw.p1, tw.j1))
    np.testing.assert_allclose(p1["estimate"], [np.log(one_way / null), ratio])
    np.testing.assert_allclose(j1["estimate"], [np.log((mutual + one_way) / (null + one_way)), ratio])
    assert j1.loc["reciprocity", "std_error"] == pytest.approx((1 / mutual + 2 / one_way + 1 / null) ** 0.5)


@families
def test_errors_of_effects_invert_the_information_under_the_constraints(fit, survey, slope):
    found = fit(survey(size=16).network, pool=True, density='nodematch("sex")')
    design, parameters = found.model.design, found.estimate.arrays["parameters"].ravel()
    effects = found.model.effect_names().merge(found.actor_effects)
    groups = effects["actor"].str[1:].astype(int) % 3
    sums = [
        effects["effect"] == "sender",
        *((effects["effect"] == "receiver") & (groups == k) for k in range(3)),
    ]
    free = null_space(np.pad(np.array(sums, float), ((0, 0), (3, 0))))
    information = -slope(lambda at: design.log_likelihood(design.odds(at))[1], parameters)
    errors = np.sqrt(np.diag(free @ np.linalg.inv(free.T @ information @ free) @ free.T))
    np.testing.assert_allclose(np.array(sums) @ effects["estimate"], 0, atol=1e-9)
    np.testing.assert_allclose(effects["std_error"], errors[3:], rtol=1e-4)
    assert found.likelihood.parameters == free.shape[1]


@families
def test_extreme_actors_have_infinite_effects_and_the_rest_hold_in_the_limit(fit, definition):
    ties = random_ties()
    ties[:, 0], ties[1, 2:] = 0, 1
    found = fit(network_of(ties))
    effects = found.actor_effects.set_index(["effect", "actor"])["estimate"]
    assert (effects["receiver", "1"], effects["sender", "2"]) == (-np.inf, np.inf)
    finite = effects[np.isfinite(effects)]
    assert len(finite) == 30
    np.testing.assert_allclose(finite.groupby("effect").sum(), 0, atol=1e-8)
    assert "receiver effect is -∞ for 1," in str(found)

    def minus_log_likelihood(x):
        sender, receiver = (
            np.insert(x[2:17] - x[2:17].mean(), 1, 17),
            np.insert(x[17:] - x[17:].mean(), 0, -40),
        )
        odds, (i, j) = np.exp(x[0] + sender[:, None] + receiver), np.triu_indices(16, 1)
        table = definition(fit is tw.j1, odds[i, j], odds[j, i], np.exp(x[1]))
        return -np.log(table[ties[i, j].astype(int), ties[j, i].astype(int), np.arange(120)]).sum()

    best = minimize(minus_log_likelihood, np.zeros(32), jac="3-point")
    np.testing.assert_allclose(found.table["estimate"], best.x[:2], atol=1e-3)
    assert found.log_likelihood == pytest.approx(-best.fun, abs=1e-4)
    drawn = found.simulate(seed=1)[0].to_matrix().to_numpy()
    assert (drawn[:, 0].sum(), drawn[1].sum()) == (0, 14)


@families
@pytest.mark.parametrize("actor_effects", [False, True])
def test_separation_gives_infinite_coefficients_with_a_finite_sum(fit, actor_effects):
    sex = np.arange(30) % 2
    ties = random_ties(30) * (sex[:, None] == sex)
    found = fit(network_of(ties, sex=sex), density='nodematch("sex")', actor_effects=actor_effects)
    assert list(found.table["estimate"][:2]) == [-np.inf, np.inf]
    assert found.table["p_value"][:2].isna().all()
    apart = tw.read(
        ties, nodes=pd.DataFrame({"id": np.arange(30) + 1, "sex": sex}), groups="sex", directed=True
    )
    limit = fit(apart, actor_effects=actor_effects)
    total = found.contrast("density + density.nodematch.sex")
    assert found.log_likelihood == pytest.approx(limit.log_likelihood, abs=1e-5)
    expected = limit.table.loc["density", "estimate"]
    if actor_effects:  # No tie links the sexes, so only one sex's effects are determined.
        expected += 2 * limit.actor_effects["estimate"][found.actor_effects["estimate"].notna()].mean()
    assert total["estimate"] == pytest.approx(expected, abs=1e-4)
    assert list(found.table.iloc[2, :2]) == pytest.approx(list(limit.table.iloc[1, :2]), abs=1e-4)


@families
@pytest.mark.parametrize("actor_effects", [False, True])
def test_no_returned_tie_gives_infinite_reciprocity(fit, actor_effects):
    ties = random_ties(30)
    found = fit(network_of(ties * (1 - ties.T)), actor_effects=actor_effects).table["estimate"]
    assert found["reciprocity"] == -np.inf
    assert np.isfinite(found["density"])


def test_every_tie_returned_gives_infinite_reciprocity():
    ties = random_ties()
    network = network_of(ties * ties.T)
    assert list(tw.p1(network, actor_effects=False).table["estimate"]) == [-np.inf, np.inf]
    share = np.sum(ties * ties.T) / 240
    found = tw.j1(network, actor_effects=False).table["estimate"]
    assert list(found) == pytest.approx([np.log(share / (1 - share)), np.inf], abs=1e-5)


@families
@pytest.mark.parametrize("actor_effects", [False, True])
def test_an_empty_network_says_nothing_of_reciprocity(fit, actor_effects):
    found = fit(network_of(np.zeros((8, 8))), actor_effects=actor_effects).table["estimate"]
    np.testing.assert_array_equal(found, [-np.inf, np.nan])


def test_j1_follows_reciprocity_to_infinity_where_the_likelihood_has_corners(survey):
    fit = tw.j1(survey(size=5).network, pool=True)
    assert fit.table.loc["reciprocity", "estimate"] == np.inf
    assert "corners" in str(fit)
    design, parameters = fit.model.design, fit.estimate.arrays["parameters"].ravel()
    penalty = fixed_penalty(design, 1e-6)
    profile = []
    for reciprocity in (2, 5, 8, 11):
        held = replace(penalty, corner=np.diag([0, 1e7]), centre=np.array([0, reciprocity]))
        profile.append(find_mode(design, held, parameters, Run("test"), 1e-9).log_likelihood)
    assert np.all(np.diff([*profile, fit.log_likelihood]) > 0)


def test_a_non_respondent_has_no_sender_effect_in_j1():
    ties = random_ties()
    ties[4] = np.nan
    effects = tw.j1(network_of(ties)).actor_effects
    assert effects.loc[effects["estimate"].isna(), ["actor", "effect"]].values.tolist() == [["5", "sender"]]


@families
def test_a_predictor_far_from_zero_changes_no_slope(fit, lawyers):
    network = lawyers.with_attribute("stamp", lawyers.nodes["age"].to_numpy() + 1e9)
    near, far = (fit(network, sender=x, actor_effects=False).table for x in ("age", "stamp"))
    np.testing.assert_allclose(far.iloc[1:, :2], near.iloc[1:, :2], rtol=1e-5)


@families
def test_intervals_allow_for_the_bias_of_fixed_effects(fit):
    """In 40 classes, maximum likelihood overstates reciprocity by about four standard errors."""
    nodes = pd.DataFrame({"id": range(1000), "class": np.arange(1000) // 25, "sex": np.arange(1000) % 2})
    roster = tw.read([], nodes=nodes, groups="class", directed=True)
    truth = pd.Series({"density": -2.2, "density.nodematch.sex": 0.8, "reciprocity": 2.0})
    asked = {"density": 'nodematch("sex")'}
    draws = tw.simulate_dyadic(roster, fit.__name__, truth, **asked, n=6, seed=1)
    table = sum(fit(network, **asked).table.drop(columns="label") for network in draws) / len(draws)
    assert (table["estimate"] - truth)["reciprocity"] > 2.5 * table.loc["reciprocity", "std_error"]
    assert np.all(np.abs((table["lower"] + table["upper"]) / 2 - truth) < 1.5 * table["std_error"])


def test_a_non_respondent_is_an_average_sender_in_any_order():
    ties, silent = random_ties(), 4
    ties[:silent] = np.where(np.eye(16)[:silent], 0, np.nan)
    possible = [np.isnan(ties) | (ties == state) for state in (0, 1)]

    def minus_log_likelihood(parameters):
        reciprocity, senders, receivers = np.split(parameters, [1, 17 - silent])
        mu = np.append(np.full(silent, senders.mean()), senders)[:, None] + receivers
        cells = {(a, b): np.exp(a * mu + b * mu.T + a * b * reciprocity) for a in (0, 1) for b in (0, 1)}
        seen = sum(cell * possible[a] * possible[b].T for (a, b), cell in cells.items())
        return -np.triu(np.log(seen / sum(cells.values())), 1).sum()

    slow = minimize(minus_log_likelihood, np.zeros(33 - silent))
    for matrix, held in ((ties, slice(silent)), (ties[::-1, ::-1], slice(-silent, None))):
        fit = tw.p1(network_of(matrix))
        assert fit.table.loc["reciprocity", "estimate"] == pytest.approx(slow.x[0], abs=1e-3)
        assert fit.log_likelihood == pytest.approx(-slow.fun, abs=1e-3)
        assert fit.likelihood.parameters == len(slow.x) - 1
        senders = fit.actor_effects.query("effect == 'sender'")["estimate"].to_numpy()
        assert np.isnan(senders[held]).all()
        assert np.isfinite(senders).sum() == 16 - silent
