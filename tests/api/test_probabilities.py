"""Probabilities for kinds of pair, against dense arithmetic and the marginal effects."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw
from tests.fits import eies

KINDS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def survey(directed=True, silent=3):
    """Two classes over two waves, with a habit that changes."""
    random, ids = np.random.default_rng(1), [f"a{k}" for k in range(31)]
    nodes = pd.DataFrame({"id": ids, "class": [0] * 13 + [1] * 18, "age": random.normal(size=31)})
    inside = nodes["class"].to_numpy()[:, None] == nodes["class"].to_numpy()
    waves = [(random.random((31, 31)) < 0.25) * inside * (1 - np.eye(31)) for _ in range(2)]
    waves = [wave if directed else np.triu(wave) + np.triu(wave).T for wave in waves]
    waves[1][:silent] = np.nan
    frames = [pd.DataFrame(wave, ids, ids) for wave in waves]
    net = tw.read(frames, nodes=nodes, groups="class", directed=directed)
    net = net.with_attribute("smoke", pd.Series(random.integers(2, size=31), ids))
    return net, waves, inside & ~np.eye(31, dtype=bool), nodes["age"].to_numpy()


def test_new_and_kept_ties_are_means_over_the_observed_pairs():
    net, (before, now), possible, age = survey()
    terms = 'edges + mutual + nodematch("smoke") + nodeocov("smoke") + absdiff("age"):nodeicov("smoke")'
    fit = tw.tergm(net, f"Form(~{terms}) + Persist(~{terms})", vary=False)
    observed, gap = possible & ~np.isnan(now + now.T), np.abs(age[:, None] - age)
    rows = []
    for part, (free, reverse) in enumerate(
        [(before == 0, before + now > 0), (before == 1, before * now > 0)]
    ):
        for sender, receiver in KINDS:
            columns = np.broadcast_arrays(1, reverse.T, sender == receiver, sender, gap * receiver)
            changes = np.zeros((np.sum(observed & free), 10))
            changes[:, 5 * part : 5 * part + 5] = np.stack(columns, axis=-1)[observed & free]
            p = expit(changes @ fit.table["estimate"])
            rows.append((p.mean(), len(p), p * (1 - p) @ changes / len(p)))
    values, pairs, slopes = map(np.array, zip(*rows, strict=True))
    found, covariance = tw.probabilities(fit, "smoke"), fit.covariance.to_numpy()
    assert found.table["tie"].tolist() == ["new"] * 4 + ["kept"] * 4
    assert found.table["kind"][1] == "smoke 0 to 1"
    assert found.table["pairs"].tolist() == pairs.tolist()
    np.testing.assert_allclose(found["probability"], values)
    np.testing.assert_allclose(found["std_error"] ** 2, np.diag(slopes @ covariance @ slopes.T))
    first, slope = found.differences.iloc[0], slopes[0] - slopes[1]
    assert first["difference"] == pytest.approx(values[0] - values[1])
    assert first["std_error"] ** 2 == pytest.approx(slope @ covariance @ slope)


def test_an_undirected_mixed_pair_is_averaged_over_both_ways_round():
    net, (ties, _), possible, age = survey(directed=False, silent=0)
    fit = tw.ergm(
        net.select(waves=1), 'edges + triangle + nodecov("smoke") + nodecov("age")', method="mple", vary=False
    )
    edges, triangle, smoke, slope = fit.table["estimate"]
    rest = (edges + triangle * ties @ ties + slope * (age[:, None] + age))[possible]
    found = tw.probabilities(fit, "smoke").table
    assert found["kind"].tolist() == ["smoke 0 with 0", "smoke 0 with 1", "smoke 1 with 1"]
    np.testing.assert_allclose(found["probability"], [expit(rest + smoke * k).mean() for k in range(3)])
    assert set(found["pairs"]) == {possible.sum() // 2}


MATCH = 'nodematch("smoke")'
FITS = {
    "closure": lambda net: tw.ergm(net, f"edges + gwesp(0.5) + {MATCH}", precision=0.3, seed=1),
    "tapered": lambda net: tw.ergm(net, f"edges + triangle + {MATCH}", taper=True, precision=0.3, seed=1),
    "limit": lambda net: tw.ergm(net, f"edges + {MATCH}", constraints="bd(maxout=9)", method="mple"),
    "p1": lambda net: tw.p1(net, density=MATCH),
    "j2": lambda net: tw.j2(net, density=MATCH, reciprocity=MATCH, method="laplace"),
    "p2": lambda net: tw.p2(net, density=MATCH, ess=50, seed=1),
    "b2": lambda net: tw.b2(net.undirected(), density=MATCH, method="laplace"),
}


@pytest.mark.parametrize("name", FITS)
def test_a_match_against_a_mixed_pair_is_the_marginal_effect(name):
    fit = FITS[name](survey()[0].select(waves=1))
    found = tw.probabilities(fit, {"alike": {"smoke": 1}, "mixed": {"smoke": (1, 0)}})
    effect, (row,) = (
        fit.marginal_effects().filter(like="match", axis=0).iloc[0],
        found.differences.itertuples(),
    )
    assert (row.difference, row.std_error) == pytest.approx((effect["effect"], effect["std_error"]), rel=1e-5)
    assert ("p_value" in found.differences) == (name != "p2")


def test_a_dyadic_regression_moves_its_senders_and_receivers():
    net = survey()[0].select(waves=2)
    fit = tw.j1(net, sender="smoke", receiver="smoke", actor_effects=False)
    density, sender, receiver = fit.table["estimate"][["density", "sender.smoke", "receiver.smoke"]]
    expected = [expit(density + sender * a + receiver * b) for a, b in KINDS]
    np.testing.assert_allclose(tw.probabilities(fit, "smoke")["probability"], expected)


def test_a_kind_that_the_data_lack_has_no_probability():
    net = eies().select(waves=1).with_attribute("host", [1] + [0] * 31)
    fit = tw.ergm(net, 'edges + nodeocov("host") + nodematch("discipline")')
    assert tw.probabilities(fit, "host")["std_error"].notna().all()
    alone = net.with_attribute("pair", [0, 0] + [1] * 30)
    fit = tw.ergm(alone, 'edges + nodematch("pair", diff=TRUE)')
    row = tw.probabilities(fit, "pair").table.iloc[0]
    assert row["probability"] in (0, 1) and np.isnan(row["lower"])


@pytest.mark.parametrize(
    ("formula", "kinds", "message"),
    [
        (MATCH, "smoek", "Did you mean 'smoke'"),
        (MATCH, "age", "no term tells them apart"),
        (MATCH, {"smoke": [0, 2]}, "runs from 0 to 1"),
        ('nodefactor("smoke")', {"smoke": [0, 0.5]}, "by the levels 0 and 1"),
        (MATCH, {"a": {"smoke": (0, 1, 1)}}, "one value for both"),
        (MATCH, 3, "Name an attribute"),
        ("S(~gwesp(0.5), ~smoke == 1)", "smoke", "along with other ties"),
    ],
)
def test_kinds_that_make_no_sense_are_refused(formula, kinds, message):
    fit = tw.ergm(survey()[0].select(waves=1), f"edges + {formula}", method="mple")
    with pytest.raises(tw.TiewiseError, match=message):
        tw.probabilities(fit, kinds)
