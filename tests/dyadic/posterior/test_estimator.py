import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tiewise as tw
from tests.support import SHARED, needs_shared, reference
from tiewise.dyadic.posterior import estimator as posterior
from tiewise.model.diagnostics import effective_size
from tiewise.running import OutOfTime


@needs_shared
@pytest.mark.parametrize("case", reference("posterior"), ids=lambda case: f"{case['model']}-{case['data']}")
def test_agrees_with_the_reference(case):
    network = tw.read(SHARED / "data" / case["data"], groups=case.get("groups")).select(**case["select"])
    table = getattr(tw, case["model"])(network, **case["predictors"], priors="published", seed=1).table
    means, sds = pd.Series(case["estimate"]), pd.Series(case["std_error"])
    assert list(table.index) == list(means.index)
    assert np.max(np.abs(table["estimate"] - means) / sds) < 0.15
    assert np.max(np.abs(table["std_error"] / sds - 1)) < 0.12
    assert table["ess"].min() >= 1000
    assert table["r_hat"].max() < 1.01


@pytest.mark.parametrize(
    ("family", "spread"), [("p2", "inverse_wishart"), ("p2", "huang_wand"), ("j2", "huang_wand"), ("b2", "")]
)
def test_agrees_with_weighted_draws_from_the_prior(family, spread, definition):
    """Two groups of three: few enough ties for importance sampling to give the exact posterior."""
    directed, count, random = family != "b2", 400_000, np.random.default_rng(5)
    ties = np.zeros((6, 6))
    ties[[0, 1, 0, 2, 3], [1, 0, 2, 1, 4]] = 1
    ties = ties if directed else np.maximum(ties, ties.T)
    network = tw.read(
        ties, nodes=pd.DataFrame({"id": range(1, 7), "in": list("aaabbb")}), groups="in", directed=directed
    )
    priors = {"density": "t(4, -0.5, 1)", "*_sd": "half_t(3, 0.8)"}
    priors |= {"reciprocity": "normal(1, 1.5)", "actor_covariance": f"{spread}(4, 1, 2)"} if directed else {}
    fit = getattr(tw, family)(network, priors=priors, ess=8000, seed=1)

    sds = 0.8 * np.abs(random.standard_t(3, (3, count))).clip(max=30)
    density, reciprocity = random.standard_t(4, count) - 0.5, random.normal(1, 1.5, count)
    covariance = stats.invwishart(4, np.diag([1, 2])).rvs(count, random)
    if spread == "huang_wand":
        mixing = stats.invgamma(0.5, scale=[1, 1 / 2**2]).rvs((count, 2), random)
        roots = np.sqrt(2 * 4 / mixing)
        covariance = stats.invwishart(5, np.eye(2)).rvs(count, random) * roots[:, None] * roots[:, :, None]
    sender, receiver = np.moveaxis(np.linalg.cholesky(covariance) @ random.normal(size=(count, 2, 6)), 0, -1)
    if not directed:
        sender = receiver = sds[2] * random.normal(size=(6, count))
    deviations, weights = sds[:2, None] * random.normal(size=(2, 2, count)), np.ones(count)
    for i, j in [(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)]:
        a, b = (density + deviations[0, i // 3] + sender[k] + receiver[m] for k, m in [(i, j), (j, i)])
        a, b, ratio = np.exp(np.clip([a, b, reciprocity + deviations[1, i // 3]], -13, 13))
        weights *= definition(family == "j2", a, b * directed, ratio)[
            int(ties[i, j]), int(ties[j, i]) * directed
        ]
    weights /= weights.sum()
    truth = {"density": density, "group_density_variance": sds[0] ** 2, "actor_variance": sds[2] ** 2}
    truth |= {"reciprocity": reciprocity, "group_reciprocity_variance": sds[1] ** 2}
    truth |= {"sender_variance": covariance[:, 0, 0], "receiver_variance": covariance[:, 1, 1]}
    truth |= {"sender_receiver_covariance": covariance[:, 0, 1], "effect": sender[0]}
    first_actor = fit.model.design.coefficients + 1 + directed
    found = dict(zip(fit.estimate.names, np.moveaxis(fit.estimate.draws, 2, 0), strict=True))
    for name, draws in (found | {"effect": fit.estimate.arrays["parameters"][..., first_actor]}).items():
        for cut in np.quantile(truth[name], [0.1, 0.5, 0.9]):
            below, inside = (draws < cut)[..., None] * 1.0, truth[name] < cut
            share = weights @ inside
            variance = below.var() / effective_size(below)[0] + weights**2 @ (inside - share) ** 2
            assert abs(below.mean() - share) < 4 * variance**0.5, (name, cut)


def test_a_seed_fixes_the_draws_for_any_number_of_threads(survey):
    one, two, other = (
        tw.j2(survey().network, pool=True, ess=100, seed=s, n_jobs=n) for s, n in [(3, 1), (3, 2), (4, 1)]
    )
    pd.testing.assert_frame_equal(one.draws, two.draws, check_exact=True)
    assert one.draws.iloc[0, 0] != other.draws.iloc[0, 0]


def test_priors_can_be_read_and_replaced(lawyers):
    asked = {"sender": "age", "reciprocity": 'nodematch("office")', "ess": 200, "seed": 1}
    same = (lawyers.nodes["office"].to_numpy()[:, None] == lawyers.nodes["office"].to_numpy())[
        ~np.eye(71, dtype=bool)
    ]
    assert tw.priors(tw.j2(lawyers, **asked))["prior"].to_dict() == {
        "density": "t(7, 0, 2.5)",
        "sender.age": f"t(7, 0, {2.5 / lawyers.nodes['age'].std():.6g})",
        "reciprocity": "t(7, 0, 2)",
        "reciprocity.nodematch.office": f"t(7, 0, {2 / same.std(ddof=1):.6g})",
        "actor_covariance": "huang_wand(2, 1, 1)",
    }
    held = tw.p2(lawyers, **asked, center=False, priors={"density": "normal(1, 0.001)"})
    assert list(held.table.iloc[0, :2]) == pytest.approx([1, 0.001], abs=3e-4)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"density": "normal(0)"}, r"must be normal\(mean, sd\) or"),
        ({"density": "normal(0, -1)"}, "positive scales"),
        ({"density": "normal(0, 1, 2)"}, "must be normal"),
        ({"density": 3}, "must be normal"),
        ({"actor_covariance": "normal(0, 1)"}, "must be huang_wand.* or inverse_wishart"),
        ({"actor_covariance": "inverse_wishart(1, 1, 1)"}, "more than 1 degree"),
        ({"recipocity": "normal(0, 1)"}, "Did you mean 'reciprocity'"),
        ("normal(0, 1)", "must be a dict"),
    ],
)
def test_a_wrong_prior_is_refused(priors, message, lawyers):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.j2(lawyers, priors=priors)


def test_running_out_of_time_in_warm_up_is_an_error(lawyers):
    with pytest.raises(tw.ConvergenceError, match="max_time"):
        tw.j2(lawyers, max_time=1e-6)


def test_running_out_of_time_later_keeps_the_draws_and_says_so(lawyers, monkeypatch):
    def report(run, share, stage):
        if stage == "sampling":
            raise OutOfTime

    monkeypatch.setattr("tiewise.running.Run.report", report)
    fit = tw.j2(lawyers, ess=5000, seed=1)
    assert "did not converge" in fit.estimate.notes[0]
    assert "max_time ran out" in fit.estimate.advice[0]


def test_chains_that_never_agree_stop_with_bounded_memory_and_say_so(survey, monkeypatch):
    monkeypatch.setattr(posterior, "_shortfall", lambda draws, ess: np.full(draws.shape[2], 2.0))
    monkeypatch.setattr(posterior, "_ITERATIONS_PER_EFFECTIVE_DRAW", 30)
    monkeypatch.setattr(posterior, "_KEPT_EFFECTS", 20_000)
    fit = tw.j2(survey(size=4).network, pool=True, ess=100, seed=1)
    assert "did not converge" in fit.estimate.notes[0]
    assert len(fit.draws) <= 4000
    assert fit.estimate.arrays["parameters"].size <= 20_000
    exported = tw.to_arviz(fit).posterior["density"]
    np.testing.assert_allclose(exported, fit.estimate.arrays["parameters"][..., 0], atol=1e-5)


def test_a_posterior_says_where_only_the_prior_keeps_it_finite():
    fit = tw.j2(tw.read(np.triu(np.ones((8, 8)), 5), directed=True), ess=100, seed=1)
    assert "The data alone give no finite estimate of reciprocity," in str(fit).replace("\n", " ")


def test_small_variances_are_not_inflated():
    """The published prior puts these at 0.27 on average, and its intervals cover two in three."""
    small = {"sender_variance": 0.1, "receiver_variance": 0.1}
    truth = {"density": -2, "reciprocity": 2, "sender_receiver_covariance": 0} | small
    roster = tw.read([], nodes=[str(k) for k in range(25)], directed=True)
    tables = pd.concat(
        tw.p2(network, chains=2, ess=200, n_jobs=1, seed=1).table.loc[list(small)]
        for network in tw.simulate_dyadic(roster, "p2", truth, n=50, seed=1)
    )
    assert tables["estimate"].mean() < 0.18
    assert np.mean((tables["lower"] < 0.1) & (tables["upper"] > 0.1)) >= 0.9
    assert tables["r_hat"].max() < 1.01


@pytest.mark.parametrize(("family", "options"), [("p2", {"method": "laplace"}), ("j2", {"ess": 100})])
def test_a_predictor_far_from_zero_changes_nothing(family, options, lawyers):
    network = lawyers.with_attribute("stamp", lawyers.nodes["age"].to_numpy() + 1e9)
    near, far = (getattr(tw, family)(network, sender=x, seed=1, **options).table for x in ("age", "stamp"))
    np.testing.assert_allclose(far.iloc[:, :2], near.iloc[:, :2], rtol=1e-3)


def test_an_intercept_far_outside_the_data_needs_its_own_prior(lawyers):
    network = lawyers.with_attribute("born", 1991 - lawyers.nodes["age"].to_numpy())
    asked = {"sender": "born", "ess": 400, "seed": 1}
    with pytest.raises(tw.TiewiseError, match="Leave out center=False, or give density a prior"):
        tw.j2(network, center=False, **asked)
    centred = tw.j2(network, **asked).table.loc["sender.born"]
    own = tw.j2(network, center=False, priors={"density": "normal(0, 1000)"}, **asked).table.loc[
        "sender.born"
    ]
    assert own["estimate"] == pytest.approx(centred["estimate"], abs=0.2 * centred["std_error"])
