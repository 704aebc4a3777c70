"""A covariate far from 0 gives the slope and errors of the same covariate near 0."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw


def lawyers(offset, count=71):
    """Lazega's friendships, with z = age + offset, and a covariate of pairs w = |age difference| + offset."""
    network = tw.example("lazega").select(relation="friendship")
    nodes, ties = network.nodes.reset_index()[:count], network.to_matrix().iloc[:count, :count]
    age = nodes["age"].to_numpy(float)
    gaps = pd.DataFrame(abs(age[:, None] - age) + offset, ties.index, ties.index)
    return tw.read(ties, nodes=nodes.assign(z=age + offset), covariates={"w": gaps})


def assert_alike(far, near, names, tolerance):
    far, near = far.table.loc[names], near.table.loc[names]
    assert far["std_error"].tolist() == pytest.approx(near["std_error"].tolist(), rel=tolerance)
    assert (abs(far["estimate"] - near["estimate"]) < 2 * tolerance * near["std_error"]).all()


@pytest.mark.parametrize("offset", [2e4, 2e8, 1e9, -1.7e12])
def test_the_standard_error_is_the_same_for_any_offset(offset):
    near, far = (tw.ergm(lawyers(each), 'edges + nodeocov("z")') for each in (0, offset))
    assert far.table["std_error"]["nodeocov.z"] == pytest.approx(0.00439, abs=5e-6)
    assert far.log_likelihood == pytest.approx(near.log_likelihood, abs=1e-2)
    at_forty = (
        near.contrast({"edges": 1, "nodeocov.z": 40}),
        far.contrast({"edges": 1, "nodeocov.z": offset + 40}),
    )
    assert at_forty[1].tolist() == pytest.approx(at_forty[0].tolist(), rel=1e-3)
    effects = [fit.marginal_effects()["std_error"]["nodeocov.z"] for fit in (near, far)]
    assert effects[1] == pytest.approx(effects[0], rel=1e-3)


@pytest.mark.parametrize(
    ("formula", "options", "slopes"),
    [
        ('nodecov("z") + mutual + edges + edgecov("w")', {}, ["nodecov.z", "mutual", "edgecov.w"]),
        ('edges + nodeicov("z")*nodematch("office")', {}, ["nodeicov.z", "nodeicov.z:nodematch.office"]),
        ('nodemix("gender", levels2=TRUE) + nodeocov("z")', {}, ["nodeocov.z"]),
        ('edges + nodeocov("z") + gwesp(0.25)', {"method": "mple"}, ["nodeocov.z", "gwesp.OTP.fixed.0.25"]),
        ('edges + nodeocov("z") + mutual', {"constraints": "bd(maxout=21)"}, ["nodeocov.z", "mutual"]),
        ('nodeocov("z") + mutual', {"constraints": "edges"}, ["nodeocov.z", "mutual"]),
    ],
)
def test_every_estimator_and_kind_of_term(formula, options, slopes):
    # Fits under a constraint are simulated, so they take the 36 partners alone. One of them names 21.
    count = 36 if "constraints" in options else 71
    near, far = (tw.ergm(lawyers(each, count), formula, seed=1, **options) for each in (0, 1e9))
    simulated = near.estimate.method == "mcmle"
    assert_alike(far, near, slopes, 0.12 if simulated else 1e-4)
    if simulated:
        assert far.log_likelihood == pytest.approx(near.log_likelihood, abs=6 * near.log_likelihood_error)


@pytest.mark.parametrize("errors", ["bootstrap", "waves"])
def test_resampled_errors(errors):
    waves = list(1.0 * (np.random.default_rng(0).random((10, 12, 12)) < 0.25) * (1 - np.eye(12)))
    options = {"method": "mple", "errors": errors, "resamples": 200, "pool": True, "seed": 1}

    def fit(offset):
        nodes = pd.DataFrame({"id": range(1, 13), "z": offset + np.arange(12.0)})
        return tw.ergm(
            tw.read(waves, nodes=nodes, directed=True), 'edges + mutual + nodeocov("z")', **options
        )

    # The two bootstraps draw different networks, so their ratio has a standard error of 0.07.
    assert_alike(fit(1e9), fit(0), ["mutual", "nodeocov.z"], 0.25 if errors == "bootstrap" else 1e-3)


def test_a_product_of_two_years():
    formula = 'edges + nodeicov("z")*nodeocov("z")'
    near, far = (tw.ergm(lawyers(each), formula) for each in (0, 2e5))
    assert_alike(far, near, ["nodeicov.z:nodeocov.z"], 1e-4)


def test_a_product_whose_digits_are_lost_is_refused():
    with pytest.raises(tw.FormulaError, match="subtract its mean"):
        tw.ergm(lawyers(1e9), 'edges + nodeicov("z")*nodeocov("z")')


def test_terms_that_do_coincide_are_still_refused():
    with pytest.raises(tw.FormulaError, match="coincide"):
        tw.ergm(lawyers(1e9), 'edges + nodeocov("z") + nodeocov("age")')


def test_a_trend_in_a_time_stamp():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    waves = [monks.to_matrix(wave=wave).clip(upper=1) for wave in monks.waves]

    def fit(offset):
        stamps = pd.DataFrame([(each, w, offset + 7.0 * w) for each in monks.ids for w in (1, 2, 3)])
        network = tw.read(waves, nodes=stamps.set_axis(["id", "wave", "t"], axis=1))
        return tw.tergm(network, 'edges + memory + mutual + mutual:groupcov("t")', lag=0)

    near, far = fit(0), fit(1e9)
    assert_alike(far, near, near.table.index.drop("mutual"), 1e-4)
