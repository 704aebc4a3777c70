"""A tie that is held at 1, SIENA's code 11, is seen by every model and explained by none."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

import tiewise as tw

SIZE = 24
CODES = {9: "missing", 10: "impossible", 11: "fixed"}
OTHERS = ~np.eye(SIZE, dtype=bool)


@pytest.fixture(scope="module")
def waves():
    """Some ties are fixed at both waves, and some at one."""
    random = np.random.default_rng(0)
    always, early, late = (random.random((3, SIZE, SIZE)) < [[[0.15]], [[0.03]], [[0.03]]]) & OTHERS
    first = (random.random((SIZE, SIZE)) < 0.2) & OTHERS
    second = (random.random((SIZE, SIZE)) < np.where(first, 0.4, 0.1) + 0.3 * always.T) & OTHERS
    return [np.where(always | early, 11, first), np.where(always | late, 11, second)]


@pytest.fixture(scope="module")
def net(waves):
    return tw.read(waves, codes=CODES, directed=True)


def ties_at(network, wave):
    return network.to_matrix(wave=wave).to_numpy() > 0


def test_persistence_is_that_of_the_ties_that_could_end(waves, net):
    before, free, now = waves[0] > 0, (waves[1] != 11) & OTHERS, waves[1] == 1
    formation, persistence = now[free & ~before].mean(), now[free & before].mean()
    fit = tw.tergm(net, "Form(~edges) + Persist(~edges)")
    assert expit(fit.table["estimate"].to_numpy()) == pytest.approx([formation, persistence])
    assert fit.model.observations == len(fit.predict()) == free.sum()
    changes = tw.describe(net).transitions.iloc[0]
    assert changes["kept"] / (changes["kept"] + changes["ended"]) == pytest.approx(persistence)
    assert f"{(np.array(waves) == 11).sum()} fixed ties" in repr(net)


def test_undirected_families_model_only_the_free_pairs(net):
    pairs = net.select(waves=2).undirected("either")
    matrix, fixed = ties_at(pairs, 2), 2 * len(pairs.fixed)
    share = (matrix.sum() - fixed) / (OTHERS.sum() - fixed)
    assert tw.ergm(pairs, "edges").table["estimate"].item() == pytest.approx(logit(share))
    assert tw.b2(pairs, seed=1, ess=100).model.observations == (OTHERS.sum() - fixed) / 2


def conditional_maximum(matrix, cells):
    """By a slow sum over the dyads: the probability of the free ties given the fixed ones."""

    def cost(values):
        table, total = cells(*values), 0.0
        for i, j in zip(*np.triu_indices(SIZE, 1), strict=True):
            there, back = matrix[i, j], matrix[j, i]
            allowed = table[int(there == 11) :, int(back == 11) :]
            total -= np.log(table[min(there, 1), min(back, 1)] / allowed.sum())
        return total

    best = minimize(cost, [-1.0, 0.5], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-10})
    steps = 1e-3 * np.eye(2)
    curvature = [
        [sum(s * t * cost(best.x + s * u + t * v) for s in (1, -1) for t in (1, -1)) / 4e-6 for u in steps]
        for v in steps
    ]
    return best.x, np.sqrt(np.linalg.inv(curvature).diagonal()), -best.fun


def p_cells(mu, rho):
    return np.exp([[0, mu], [mu, 2 * mu + rho]])


def j_cells(mu, rho):
    p, odds = expit(mu), np.exp(rho)
    s = 1 + 2 * p * (odds - 1)
    both = (s - np.sqrt(s**2 - 4 * odds * (odds - 1) * p**2)) / (2 * (odds - 1))
    return np.array([[1 - 2 * p + both, p - both], [p - both, both]])


@pytest.mark.parametrize(
    ("fitted", "cells"),
    [
        (lambda wave: tw.ergm(wave, "edges + mutual"), p_cells),
        (lambda wave: tw.p1(wave, actor_effects=False), p_cells),
        (lambda wave: tw.j1(wave, actor_effects=False), j_cells),
    ],
    ids=["ergm", "p1", "j1"],
)
def test_a_fixed_tie_is_seen_by_its_reverse(waves, net, fitted, cells):
    values, errors, likelihood = conditional_maximum(waves[1], cells)
    fit = fitted(net.select(waves=2))
    assert fit.table["estimate"].to_numpy() == pytest.approx(values, abs=1e-4)
    assert fit.table["std_error"].to_numpy() == pytest.approx(errors, rel=1e-3)
    assert fit.log_likelihood == pytest.approx(likelihood)
    table, predicted = cells(*values), fit.predict()
    source, target = (predicted[end].astype(int) - 1 for end in ("source", "target"))
    assert (waves[1][source, target] != 11).all()
    returning = predicted["probability"][waves[1][target, source] == 11]
    assert returning.to_numpy() == pytest.approx(table[1, 1] / table[1].sum(), abs=1e-4)


def test_a_fixed_tie_is_a_neighbour(waves, net):
    ties = (waves[1] > 0) * 1
    changes = tw.change_statistics(net.select(waves=2), "ttriple")
    source, target = (changes[end].astype(int) - 1 for end in ("source", "target"))
    assert len(changes) == ((waves[1] != 11) & OTHERS).sum()
    assert list(changes["ttriple"]) == list((ties @ ties + ties @ ties.T + ties.T @ ties)[source, target])


@pytest.mark.parametrize(
    "fitted",
    [
        lambda net: tw.tergm(net, "edges + memory + mutual", seed=1),
        lambda net: tw.tergm(net, "edges + memory + gwesp(0.25)", seed=1, precision=0.3, n_jobs=1),
        lambda net: tw.p1(net, density="memory"),
        lambda net: tw.j2(net, density="memory", seed=1, ess=100, n_jobs=1),
    ],
    ids=["exact", "simulated", "p1", "j2"],
)
def test_fixed_ties_stay_in_simulations_forecasts_and_saved_fits(waves, net, fitted, tmp_path):
    fitted(net).save(tmp_path / "fit")
    fit, fixed = tw.load(tmp_path / "fit"), waves[1] == 11
    assert fit.model.observations == (~fixed & OTHERS).sum()
    drawn = np.array([ties_at(each, 2) for each in fit.simulate(60, seed=1)])
    assert drawn[:, fixed].all()
    assert drawn.sum(axis=(1, 2)).mean() == pytest.approx((waves[1] > 0).sum(), rel=0.05)
    futures = np.array([ties_at(each, 4) for each in fit.model.forecast(fit.estimate, 2, 40, 1)])
    assert futures[:, fixed].all()
    assert futures[:, ~fixed].mean() < 0.5
    assert fit.score().couples == fit.model.observations
    free_dyads = np.triu((np.array(waves) != 11).all(axis=0) & (np.array(waves) != 11).all(axis=0).T, 1)
    (transitions,) = fit.gof(30, statistics=["transitions"], seed=1).overall
    assert transitions.table["observed"].sum() == free_dyads.sum()


@pytest.mark.parametrize("name", ["folder", "file.graphml"])
def test_fixed_ties_are_written_and_read_again(net, tmp_path, name):
    again = tw.read(tw.write(net, tmp_path / name))
    assert again.ties.equals(net.ties)
    assert list(again.fixed.keys()) == list(net.fixed.keys())


def test_fixed_ties_beside_ratings_and_non_response():
    matrix = np.array([[0, 11, 9], [3, 0, 1], [3, 11, 0]])
    net = tw.read(matrix, codes=CODES, shape="matrix").select(min_value=3)
    assert ties_at(net, 1).sum() == 4
    assert list(tw.describe(net).actors.query("state == 'silent'")["id"]) == ["1"]
    assert [len(net.undirected(rule).fixed) for rule in ("either", "both")] == [2, 0]


def test_fixed_ties_can_be_listed():
    ties = pd.DataFrame({"source": [*"abc"], "target": [*"bab"]})
    net = tw.read(ties, fixed=ties[:1], missing=["a"])
    assert tw.ergm(net, "edges").table["estimate"].item() == pytest.approx(0, abs=1e-6)
    with pytest.raises(tw.DataError, match="'a' to 'c' is listed as fixed, but is no tie"):
        tw.read(ties, fixed=pd.DataFrame({"source": ["a"], "target": ["c"]}))


def test_the_code_is_not_silently_read_as_a_plain_tie(waves):
    with pytest.raises(tw.DataError, match=r'codes={11: "fixed"}.*select\(min_value=1\)'):
        tw.read(waves, codes={11: 1})
    assert len(tw.read(waves).select(min_value=1).ties) == np.count_nonzero(waves)
    ratings = np.array([[0, 11, 5], [3, 0, 1], [3, 2, 0]])
    assert tw.read(ratings, codes={11: 1}, shape="matrix").ties["value"][0] == 1
