"""Counting pairs by their actors' kinds gives what visiting every pair gives."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.terms.library.test_counts import ATTRIBUTES, DIRECTED_ATTRIBUTES, split
from tiewise.pstar.logit.estimator import pilot_outcomes
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.model import PStarModel
from tiewise.running import Run

TEMPORAL = 'memory(); Form(~S(~edges, ~age > 0)); timecov("near"); twopath(ties="12"); ByGroup(~edges)'
RECIPROCAL = 'mutual("sex"); delrecip; mutual(ties="12")'


@pytest.mark.parametrize("directed", [True, False])
def test_every_term_has_the_likelihood_of_all_pairs(directed, monkeypatch):
    gaps = {"absent": [(0, 3)], "missing": [(1, 4, 6)], "impossible": [(1, 8, 10)]}
    network = random_study(1, 110, 2, directed, density=0.03, group=np.arange(110) % 2, **gaps).network()
    random, shortened = np.random.default_rng(0), set()
    for term in split(ATTRIBUTES, TEMPORAL, f"{DIRECTED_ATTRIBUTES}; {RECIPROCAL}" * directed):
        problem = PStarModel(network, f"edges + {term}", True).problem
        few = Pairs(problem, 10**6, random)
        with monkeypatch.context() as patch:
            patch.setattr(Pairs, "_few_combinations", lambda *_: None)
            every = Pairs(problem, 10**6, random)
        assert not list(every.represented())
        shortened |= {term for _ in few.represented()}
        coefficients = random.normal(0, 0.2, len(problem.binding.names))
        with Run("") as run:
            found, expected = (
                pilot_outcomes(problem, pairs, True, run).fit_at(coefficients) for pairs in (few, every)
            )
        assert found[0] == pytest.approx(expected[0]), term
        np.testing.assert_allclose(found[2], expected[2], atol=1e-7, err_msg=term)
    assert {'nodecov("age")', 'edgecov("near")', "memory()"} <= shortened
    assert not directed or set(split(RECIPROCAL)) <= shortened


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("silent", [9, 50])
def test_non_respondents_are_counted_by_kind_in_a_graph_without_marks(directed, silent, monkeypatch):
    size, random = 90, np.random.default_rng(silent)
    waves = 1.0 * (random.random((3, size, size)) < 0.06)
    waves[random.random(waves.shape) < 0.002] = np.nan
    for wave in waves:
        gone = random.choice(size, silent, replace=False)
        wave[gone] = np.nan
        if not directed:
            wave[:, gone] = np.nan
            wave[:] = np.triu(wave) + np.triu(wave).T
    nodes = pd.DataFrame({"id": range(1, size + 1), "sex": random.choice(["f", "m"], size)})
    network = tw.read(list(waves), nodes=nodes, directed=directed)
    formula = f'{"dyadic()" if directed else "bernoulli()"} + nodematch("sex")'
    monkeypatch.setattr("tiewise.pstar.problem.MANY_MARKS", 0)
    found = tw.tergm(network, formula)
    problem = found.model.problem
    assert not problem.unmarked.marks
    assert sum(map(len, Pairs(problem, 10**6, random).listed())) < size**2 / 4
    monkeypatch.undo()
    monkeypatch.setattr("tiewise.pstar.problem.MANY_MARKS", np.inf)
    monkeypatch.setattr(Pairs, "_few_combinations", lambda *_: None)
    expected = tw.tergm(network, formula)
    pd.testing.assert_frame_equal(found.table, expected.table, atol=1e-6)
    assert found.log_likelihood == pytest.approx(expected.log_likelihood)


def test_levels_of_a_large_network_have_their_closed_form():
    size, random = 6000, np.random.default_rng(2)
    sex = random.choice(["f", "m"], size)
    source = random.integers(size, size=9000)
    ties = pd.DataFrame({"source": source, "target": (source + random.integers(1, size, 9000)) % size})
    ties = ties.drop_duplicates()
    network = tw.read(ties, nodes=pd.DataFrame({"id": range(size), "sex": sex}), directed=True)
    table = tw.ergm(network, 'edges + nodeofactor("sex")').table
    shares = np.array([(sex[ties["source"]] == level).sum() / (sex == level).sum() for level in "fm"]) / (
        size - 1
    )
    assert table["estimate"].cumsum().tolist() == pytest.approx(np.log(shares / (1 - shares)), abs=1e-7)
    assert not table["mc_error"].any()


def test_a_kind_with_one_untied_pair_is_found():
    complete = 1 - np.eye(80)
    complete[17, 60] = complete[60, 17] = 0
    fit = tw.ergm(tw.read(complete, directed=False), "edges")
    assert fit.table["estimate"].item() == pytest.approx(np.log(80 * 79 / 2 - 1))


def test_actors_whom_no_term_tells_apart_get_the_same_prediction():
    network = tw.example("lazega").select(relation="friendship").undirected("both")
    fit = tw.ergm(network, 'edges + nodematch("gender") + gwesp(0.25)', seed=1)
    chances = fit.predict(seed=1)["probability"]
    assert chances.nunique() == 3
    assert chances.sum() == pytest.approx(len(network.ties), rel=0.1)
