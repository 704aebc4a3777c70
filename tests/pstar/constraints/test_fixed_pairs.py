"""Constraints that fix pairs, against R's free pairs and the list of every network."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.engine.test_sampler import assert_moments, chain_for
from tests.pstar.constraints.spaces import Space, assert_reaches_all, given, keeps, two_modes, within
from tests.pstar.test_enumeration import (
    assert_draws,
    assert_fit,
    assert_likelihood,
    by_couple,
    fit_of,
    states_of,
)
from tests.pstar.tiny import CLOSURE, DIRECTED, EARLIER, TIES, study
from tiewise.pstar.logit import estimator

VALUES = {"a": list("xxyyzz"), "b": [1, 1, 2, 2, 1, 1], "years": [1, 2, 3, 3, 5, 1], "k": "01 14"}
SIX = given(study("01 10 02 23 34 51 45", actors=6), **VALUES)
FREE_IN_R = {
    'blocks("a", levels2=c(2, 3))': "011111 101111 000111 001011 001101 001110",
    'blocks("a", levels2=-1)': "010000 100000 000000 000000 000000 000000",
    'blocks("a", levels=-1, levels2=2)': "011111 101111 110111 111011 110001 110010",
    'blocks("a", levels=-1, levels2=TRUE)': "011111 101111 110000 110000 110000 110000",
    'blocks("a", levels2=2) + blocks("b", levels2=4)': "011111 101111 000011 000011 111101 111110",
    'blockdiag("a")': "010000 100000 000100 001000 000001 000010",
    'blockdiag("b", noncontig="split")': "010000 100000 000100 001000 000001 000010",
    'Dyads(~nodematch("a"))': "001111 001111 110011 110011 111100 111100",
    'Dyads(vary=~nodematch("a"))': "010000 100000 000100 001000 000001 000010",
    'Dyads(fix=~absdiff("years"), vary=~nodeofactor("a"))': "000001 000000 110111 111011 111101 111110",
    'Dyads(fix=~nodematch("a") + edgecov(k))': "001111 001101 110011 110011 111100 111100",
    "fixedas(k)": "001111 101101 110111 111011 111101 111110",
    "fixallbut(k)": "010000 000010 000000 000000 000000 000000",
}
"""The rows of the matrix of pairs that ergmMPLE lists in R's ergm 4.12.0."""


def assert_free(data, constraints, rows):
    fit = tw.ergm(data.network(), "edges", constraints=constraints)
    table, wanted = fit.predict(), np.array([list(row) for row in rows.split()]) == "1"
    assert sorted(zip(table["source"].astype(int), table["target"].astype(int), strict=True)) == [
        *zip(*np.nonzero(wanted), strict=True)
    ]
    assert fit.estimate.observations == wanted.sum()
    assert table["probability"].tolist() == pytest.approx([data.ties["tie"][0][wanted].mean()] * len(table))


@pytest.mark.parametrize("constraints", FREE_IN_R)
def test_the_free_pairs_are_rs(constraints):
    assert_free(SIX, constraints, FREE_IN_R[constraints])


def test_undirected_blocks_are_rs_and_blocks_need_not_be_contiguous():
    undirected = given(study("01 02 23 34 15 45", actors=6, directed=False), **VALUES)
    assert_free(undirected, 'blocks("a", levels2=c(2, 3))', "010011 000011 000011 000011 000001 000000")
    assert_free(SIX, 'blockdiag("b")', "010011 100011 000100 001000 110001 110010")


SIDES = given(DIRECTED, side=[0, 0, 1, 1], tied="01 23", untied="30 21", some="01 10 02 20 12 21 13 23 30")
CLASSES = given(study("01 10 02 12 34 45 53 23 51", actors=6), room=[0, 0, 0, 1, 1, 1])
QUIET = given(
    study("01 10 02 12 34 45", actors=6, missing=[(0, 5, j) for j in range(5)]), room=[0, 0, 0, 1, 1, 1]
)
BLOCKS, ROOMS = 'blocks("side", levels2=3)', 'blockdiag("room")'


def not_from_first_to_second(i, j):
    return not i < 2 <= j


def same_room(i, j):
    return i // 3 == j // 3


def same_total(drawn, seen):
    return drawn.sum(axis=(1, 2)) == seen.sum()


def listed(text):
    return lambda i, j: f"{i}{j}" in text.split()


SPACES = {
    "blocks": Space(SIDES, CLOSURE, BLOCKS, free=not_from_first_to_second),
    "dyads": Space(SIDES, "edges + mutual", BLOCKS, free=not_from_first_to_second),
    "blockdiag": Space(CLASSES, "edges + twopath", ROOMS, free=same_room),
    "fixedas": Space(
        SIDES,
        CLOSURE,
        'fixedas(present="tied", absent="untied")',
        free=lambda i, j: not listed("01 23 30 21")(i, j),
    ),
    "fixallbut": Space(SIDES, CLOSURE, 'fixallbut("some")', free=listed("01 10 02 20 12 21 13 23 30")),
    "three": Space(
        SIDES,
        "edges + twopath",
        'Dyads(vary=~nodematch("side") + edgecov("some")) + fixedas("tied")',
        free=listed("10 32 02 20 12 21 13 30"),
    ),
    "edges": Space(CLASSES, "twopath", f"edges + {ROOMS}", free=same_room, allows=same_total),
    "idegrees": Space(
        SIDES, "twopath", f"idegrees + {BLOCKS}", free=not_from_first_to_second, allows=keeps([0])
    ),
    "maxout": Space(
        CLASSES, "edges + ttriple", f"bd(maxout=2) + {ROOMS}", free=same_room, allows=within(1, 0, 2)
    ),
    "minin": Space(
        SIDES,
        "edges + mutual",
        f"bd(minin=1) + {BLOCKS}",
        free=not_from_first_to_second,
        allows=within(0, 1, 3),
    ),
    "unobserved": Space(QUIET, "edges + ttriple", ROOMS, free=same_room),
    "waves": Space(
        given(study(EARLIER, TIES), side=[0, 0, 1, 1]),
        "edges + memory() + ttriple",
        BLOCKS,
        free=not_from_first_to_second,
    ),
    "groups": Space(
        given(study("01 10 02 12 34 45 54", actors=6, group=np.arange(6) // 3), side=[0, 1, 1, 0, 0, 1]),
        "edges + istar(2)",
        'Dyads(~nodeofactor("side"))',
        free=lambda i, j: i in (0, 3, 4),
    ),
    "two modes": Space(
        given(two_modes("03 04 13 15 16 24 25", 7, first=3), side=[0, 0, 1, 0, 0, 1, 1]),
        'kstar(2) + edgecov("near")',
        'blocks("side", levels2=4)',
        free=lambda i, j: i < 2 or j < 5,
    ),
}


@pytest.mark.parametrize("name", SPACES)
def test_the_chains_reach_every_network_as_often_as_they_should(name):
    exact = SPACES[name]
    if len(exact.states) < 1000:
        assert_reaches_all(exact)
    coefficients = [0.3, -0.4, 0.2][: exact.statistics.shape[1]]
    assert_moments(chain_for(exact, coefficients), exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", SPACES)
def test_fits_draws_predictions_and_likelihoods(name):
    exact = SPACES[name]
    fit = fit_of(exact, precision=0.03)
    assert (fit.estimate.method == "exact") == (name == "dyads")
    assert_fit(fit, exact)
    assert_likelihood(fit, exact)
    probabilities, predicted = exact.probabilities(fit.table["estimate"]), fit.predict(seed=1)
    assert len(predicted) == len(exact.couples)
    assert by_couple(predicted, exact) == pytest.approx(
        probabilities @ exact.states, abs=4.5 * 0.5 / 1000**0.5
    )
    if not exact.study.missing:
        drawn, whole = fit.simulate(40, seed=1), replace(exact, free=None)
        assert_draws(states_of(drawn, exact), exact, probabilities)
        fixed = [couple not in exact.couples for couple in whole.couples]
        assert (states_of(drawn, whole) == whole.study.state(whole.couples))[:, fixed].all()


def test_blockdiag_is_groups_for_pseudolikelihood_and_its_errors():
    lawyers = tw.example("lazega").select(relation="friendship")
    office = lawyers.nodes.set_index("id")["office"]
    ties = lawyers.ties[
        office[lawyers.ties["source"]].to_numpy() == office[lawyers.ties["target"]].to_numpy()
    ]
    formula, options = "edges + mutual + gwesp(0.5)", {"method": "mple", "seed": 1, "vary": False}
    whole, apart = (tw.read(ties, nodes=lawyers.nodes, directed=True, groups=by) for by in (False, "office"))
    fit, truth = (
        tw.ergm(whole, formula, constraints='blockdiag("office")', **options),
        tw.ergm(apart, formula, **options),
    )
    columns = ["estimate", "std_error"]
    assert fit.table[columns].to_numpy() == pytest.approx(truth.table[columns].to_numpy())
    assert fit.marginal_effects()["effect"].tolist() == pytest.approx(
        truth.marginal_effects()["effect"].tolist()
    )


def test_a_forecast_keeps_the_fixed_pairs_unless_they_were_seen_to_change():
    with pytest.raises(tw.TiewiseError, match="changed from wave to wave"):
        fit_of(replace(SPACES["waves"], formula="edges + memory()")).forecast()
    # The one actor of the first level leaves, and the cell that is fixed must stay the sixth of nine.
    waves = "01 12 21 31 34 04", "02 12 31 34 43 13 20", "12 31 43 14 23"
    data = given(study(*waves, actors=5, absent=[(2, 0)]), side=[0, 1, 1, 2, 2])
    fit = tw.tergm(data.network(), "edges + memory()", constraints='blocks("side", levels2=6)')
    futures = np.array(
        [one.to_matrix(wave=4).to_numpy()[-4:, -4:] for one in fit.model.forecast(fit.estimate, 1, 30, 1)]
    )
    assert (futures[:, 2:, :2] == [[1, 0], [0, 0]]).all()
    assert np.ptp(futures, axis=0)[:2, 2:].all()
    assert "(side.2.1)" in str(fit.summary())


def test_fits_are_compared_only_under_the_same_constraint():
    network = SIDES.network()
    small, large = (tw.ergm(network, terms, constraints=BLOCKS) for terms in ("edges", "edges + mutual"))
    other = tw.ergm(network, "edges", constraints='blocks("side", levels2=2)')
    assert "AIC" in str(tw.compare([small, large]))
    assert "not comparable" in str(tw.compare([small, other]))


def test_an_unobserved_pair_takes_the_state_that_fixedas_gives():
    silent = given(study("01 10 02 12 23", missing=[(0, 3, 1), (0, 3, 0)]), tied="31", untied="30")
    text = 'fixedas(present="tied", absent="untied")'
    fit, truth = (
        tw.ergm(data.network(), CLOSURE, constraints=text, method="mple")
        for data in (silent, given(DIRECTED, tied="31", untied="30"))
    )
    assert fit.estimate.values == pytest.approx(truth.estimate.values)


def school(pupils):
    """In classes of 20, with ties within classes and between them."""
    random = np.random.default_rng(1)
    source = random.integers(pupils, size=4 * pupils)
    near = source // 20 * 20 + random.integers(20, size=len(source))
    target = np.where(random.random(len(source)) < 0.8, near, random.integers(pupils, size=len(source)))
    ties = pd.DataFrame({"source": source, "target": target}).query("source != target").drop_duplicates()
    ids = np.arange(pupils)
    nodes = pd.DataFrame({"id": ids, "room": ids // 20, "sex": ids % 2, "score": random.normal(size=pupils)})
    return tw.read(ties, nodes=nodes, directed=True, groups=False), ties


@pytest.mark.parametrize(
    "constraints", [ROOMS, 'Dyads(vary=~nodematch("room"))', 'blocks("sex", levels2=-1)']
)
def test_a_large_network_is_fitted_exactly_in_memory_that_follows_its_ties(constraints):
    pupils = 20_000
    network, ties = school(pupils)
    if "sex" in constraints:
        tied, pairs = np.sum((ties["source"] | ties["target"]) % 2 == 0), pupils // 2 * (pupils // 2 - 1)
    else:
        tied, pairs = np.sum(ties["source"] // 20 == ties["target"] // 20), pupils * 19
    tw.ergm(SIDES.network(), "edges", constraints=BLOCKS)
    tracemalloc.start()
    fit = tw.ergm(network, "edges", constraints=constraints)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.estimate.values == pytest.approx([np.log(tied / (pairs - tied))])
    assert fit.estimate.observations == pairs
    # A bit for each pair would take over 600 bytes a tie, and a list of them 80,000.
    assert peak < 1_500 * len(ties)


@pytest.mark.parametrize("constraints", [ROOMS, 'blocks("sex", levels2=2)', 'Dyads(~nodematch("room"))'])
def test_sampled_pairs_agree_with_listed_ones(constraints, monkeypatch):
    network, formula = school(400)[0], 'edges + nodematch("sex") + absdiff("score")'
    truth = tw.ergm(network, formula, constraints=constraints).table
    monkeypatch.setattr(estimator, "LISTED_PAIRS", 1000)
    table = tw.ergm(network, formula, constraints=constraints, seed=1).table
    assert table["mc_error"].any()
    assert np.all(abs(table["estimate"] - truth["estimate"]) <= 4 * table["mc_error"] + 1e-6)


@pytest.mark.parametrize(
    ("data", "constraints", "message"),
    [
        (SIDES, 'blocks("side")', "fixes no pair"),
        (SIDES, 'blocks("side", 1, 2)', "give the later ones by name"),
        (SIDES, 'blocks("side", levels2=TRUE)', "fix every pair"),
        (SIDES, 'blockdiag("sid")', "Did you mean 'side'"),
        (SIDES, "blockdig", "Did you mean 'blockdiag'"),
        (SIDES, "Dyads()", "Give terms"),
        (SIDES, "Dyads(~mutual)", "depends on other ties"),
        (SIDES, "fixedas()", "Name the pairs"),
        (SIDES, "fixallbut(sone)", "no covariate 'sone'. Did you mean 'some'"),
        (SIDES, "fixallbut(cbind(1, 2))", "in covariates="),
        (SIDES, "fixedas(present=untied)", "present have no tie in the data: 2 to 1"),
        (SIDES, "fixedas(absent=tied)", "absent have a tie in the data: 0 to 1"),
        (SIDES, "fixedas(present=tied, absent=some)", "both present and absent"),
        (replace(CLASSES, missing=[(0, 0, 4)]), ROOMS, "were not observed"),
    ],
)
def test_what_is_refused(data, constraints, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(data.network(), CLOSURE, constraints=constraints)


def test_pairs_cannot_be_fixed_by_their_earlier_ties():
    with pytest.raises(tw.TiewiseError, match="earlier wave's ties"):
        tw.tergm(study(EARLIER, TIES).network(), "edges + memory()", constraints="Dyads(~memory())")
