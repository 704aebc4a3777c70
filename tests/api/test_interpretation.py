import math
from itertools import product

import numpy as np
import pytest

import tiewise as tw
from tests.checks.toys import matrix_of

EIES = tw.example("eies").select(min_value=3)


@pytest.fixture(scope="module")
def saturated():
    return tw.tergm(EIES, "dyadic(constant_tie=FALSE)")


def coefficients(fit, *names):
    return fit.table.loc[list(names), "estimate"].sum()


def test_the_saturated_dyadic_model_gives_the_observed_log_odds_of_each_state(saturated):
    x, y = matrix_of(EIES, 0), matrix_of(EIES, 1)
    table = tw.log_odds(saturated)
    states = product([0, 1], [(0, 0), (1, 0), (0, 1), (1, 1)])
    for (before, reverse), row in zip(states, table.itertuples(), strict=True):
        couples = (x == before) & (reverse[0] == x.T) & (reverse[1] == y.T) & ~np.eye(32, dtype=bool)
        assert row.probability == pytest.approx(y[couples].mean())
    assert table.loc["i>j:1 j>i:1", "log_odds"] == math.inf
    # 12 of the 61 one-way dyads that kept their tie became mutual.
    row = table.loc["j>i:c"]
    assert row["sum"] == "edges.2 + mutual.12 + mutual.22 + mutual.2c"
    half = 1.959964 * math.sqrt(1 / 12 + 1 / 49)
    assert [row["lower"], row["upper"]] == pytest.approx(math.log(12 / 49) + np.array([-half, half]))


def test_a_constant_two_path_adds_each_configuration_that_the_tie_completes():
    fit = tw.tergm(EIES, "markov()", method="mple")
    stars = ["edges.2", "ostar2.22", "ostar2.2c", "istar2.22", "istar2.2c"]
    expected = coefficients(fit, *stars, "ttriple.222", "ttriple.2c2", "ttriple.c22", "ttriple.cc2")
    table = tw.log_odds(fit, ["i>k:c k>j:c", "i→k:1, i>k:2; k>j:c k>j:c", "i>k:1 k>j:1 i>j:2"])
    assert table["log_odds"].tolist() == pytest.approx([expected, expected, coefficients(fit, "edges.2")])


def test_an_undirected_wave_with_a_weighted_term():
    fit = tw.ergm(EIES.select(waves=[2]).undirected("either"), "edges + gwesp(0.5)", method="mple")
    edges, weight = fit.table["estimate"]
    found = tw.log_odds(fit, ["", "k-i k-j", "i-k j-k i-l l-j"])["log_odds"]
    assert found.tolist() == pytest.approx([edges, edges + 3 * weight, edges + (6 - math.exp(-0.5)) * weight])


def test_an_estimated_decay_adds_to_the_error_but_not_to_the_sum():
    fit = tw.ergm(
        EIES.select(waves=[2]).undirected("either"), "edges + gwesp(0.5, fixed=FALSE)", method="mple"
    )
    edges, weight, decay = fit.table["estimate"]
    gradient = np.array([1, 6 - math.exp(-decay), weight * math.exp(-decay)])
    row = tw.log_odds(fit, "i-k j-k i-l l-j").iloc[0]
    assert row["log_odds"] == pytest.approx(edges + weight * gradient[1])
    assert row["std_error"] == pytest.approx(math.sqrt(gradient @ fit.covariance @ gradient))
    assert (row["lower"] + row["upper"]) / 2 == pytest.approx(row["log_odds"])


def test_named_actors_bring_their_attributes():
    fit = tw.tergm(EIES, 'bernoulli() + absdiff("citations")')
    citations = dict(zip(EIES.actors, EIES.attribute("citations").at(0), strict=True))
    edges, _, slope = fit.table["estimate"]
    found = tw.log_odds(fit, "", actors={"i": "9", "j": 4})["log_odds"].item()
    assert found == pytest.approx(edges + slope * abs(citations["9"] - citations["4"]))


@pytest.mark.parametrize(
    "term", ['nodematch("discipline")', "sender", "receiver(nodes=5)", 'edgecov("messages")']
)
def test_letters_need_actors_where_the_model_tells_them_apart(term):
    with pytest.raises(tw.TiewiseError, match="it matters who i and j are"):
        tw.log_odds(tw.tergm(EIES, f"bernoulli() + {term}", method="mple"))


def test_a_situation_names_other_relations_and_waves():
    fit = tw.tergm(tw.example("sampson").select(relation="like", min_value=1), "bernoulli() + timecov()")
    edges, _, trend = fit.table["estimate"]
    assert tw.log_odds(fit, "").iloc[0, :2].tolist() == [3, pytest.approx(edges + 3 * trend)]
    assert tw.log_odds(fit, "", wave=2)["log_odds"].item() == pytest.approx(edges + 2 * trend)
    lazega = tw.example("lazega").select(relation="friendship")
    fit = tw.ergm(lazega, 'edges + mutual(ties=c("2", "advice:2"))')
    found = tw.log_odds(fit, ["j>i", "j>i:advice"])["log_odds"]
    assert found.tolist() == pytest.approx(fit.table["estimate"].cumsum().tolist())


@pytest.mark.parametrize(
    ("situation", "options", "message"),
    [
        ("i-k:c", {}, "not a directed tie"),
        (5, {}, "'5' is not a directed tie"),
        ("k>k:c", {}, "not a directed tie"),
        ("i>k:3", {}, "i>k:3: '3' is not a tie's label"),
        ("i>k:lag2", {}, "earlier wave"),
        ("", {"wave": 1}, "not modelled"),
        ("", {"actors": {"q": "1"}}, "the letters are i and j"),
        ("", {"actors": {"i": "99"}}, "no actor '99'"),
        ("", {"actors": {"i": "1", "j": "1"}}, "two letters"),
        (" ".join(f"i>k{n}" for n in range(31)), {}, "33 actors"),
    ],
)
def test_a_situation_that_cannot_be_is_refused(saturated, situation, options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.log_odds(saturated, situation, **options)


def test_bernoulli_transitions_are_products_of_two_chances():
    table = tw.dyad_transitions(tw.tergm(EIES, "bernoulli()"), n=400, seed=1)
    x, y = matrix_of(EIES, 0), matrix_of(EIES, 1)
    form, keep = (y & ~x).sum() / (992 - x.sum()), y[x].mean()
    shares = [(1 - form) ** 2, 2 * form * (1 - form), form**2]
    shares += [(1 - keep) * (1 - form), keep * (1 - form), (1 - keep) * form, keep * form]
    shares += [(1 - keep) ** 2, 2 * keep * (1 - keep), keep**2]
    started = table.groupby("before")["observed"].transform("sum")
    assert table["observed"].tolist() == [348, 29, 9, 4, 49, 2, 12, 0, 4, 39]
    assert np.all(np.abs(table["fitted"] - started * shares) < 4 * table["mc_error"])
    assert table.groupby("before")["fitted_share"].sum().tolist() == pytest.approx([1, 1, 1])


def test_one_wave_has_no_transitions():
    with pytest.raises(tw.TiewiseError, match="no transitions"):
        tw.dyad_transitions(tw.ergm(EIES.select(waves=[1]), "edges"))
    with pytest.raises(tw.TiewiseError, match="needs a fit, not Network"):
        tw.dyad_transitions(EIES)


def test_the_error_of_fitted_transitions_is_their_spread_over_seeds():
    fit = tw.tergm(
        tw.example("coleman"), "Form(~edges + mutual + gwesp(0.25)) + Persist(~edges + mutual)", seed=1
    )
    tables = [tw.dyad_transitions(fit, n=25, seed=seed) for seed in range(40)]
    spread = np.std([table["fitted"] for table in tables], axis=0, ddof=1)
    ratios = spread / np.mean([table["mc_error"] for table in tables], axis=0)
    # Forty seeds know each ratio to 0.11.
    assert ratios == pytest.approx(np.ones(len(ratios)), abs=0.4)
