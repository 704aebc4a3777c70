"""Chains that take the ties in turn, against exact enumeration and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw
from tests.engine.test_sampler import assert_moments, chain_for
from tests.pstar.test_two_mode import EXACT
from tests.pstar.tiny import FOR_SIMULATION
from tiewise.engine import chain
from tiewise.engine.proposals import RETURN, with_weights
from tiewise.engine.scan import new_tape
from tiewise.model.diagnostics import effective_size
from tiewise.pstar.model import PStarModel
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import Run

CASES = {
    name: FOR_SIMULATION[name]
    for name in ("closure", "temporal", "zeros", "limit", "matches", "covariate", "dense", "forbidden")
} | {f"two modes, {name}": case for name, case in EXACT.items() if case[0].constraints != "edges"}


def scanning(chains, proposal=None, windows=0, laps=24):
    (sampler,) = chains.samplers
    chains.set(scans=True, tape=new_tape(proposal or sampler.proposal, windows, laps))
    return chains


def draws_of(chains, count, interval):
    with Run("Sampling", n_jobs=1) as run:
        return chains.draw(count, interval, run).sum(axis=2)


def independent_ties(actors, log_odds):
    roster = tw.read(
        [], nodes=pd.DataFrame({"id": range(actors), "odd": np.arange(actors) % 2}), directed=False
    )
    chains = Chains(
        PStarModel(roster, 'edges + nodematch("odd")', False).problem, np.random.SeedSequence(1), 1
    )
    chains.set(coefficients=[log_odds, 0.0])
    return chains


@pytest.mark.parametrize("name", CASES)
def test_each_way_of_proposing_a_new_tie(name):
    exact, coefficients = CASES[name]
    chains = chain_for(exact, coefficients)
    proposal = chains.samplers[0].proposal
    for favoured in np.eye(proposal.moves)[RETURN:]:
        weights = 1 + 8 * favoured
        weights[RETURN] *= exact.study.directed
        scanning(chains, with_weights(proposal, weights))
        assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", ["closure", "temporal", "matches"])
def test_with_steps_of_two_toggles_between_tapes(name):
    exact, coefficients = CASES[name]
    chains = scanning(chain_for(exact, coefficients), laps=1)
    chains.set(kinds=[0.5, 0.8, 0.9])
    assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", ["closure", "temporal", "dense"])
def test_a_window_at_a_time(name):
    exact, coefficients = CASES[name]
    chains = scanning(chain_for(exact, coefficients), windows=2)
    chains.set(windows=2, stay=47)
    assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("log_odds", [-3, 0, 2])
def test_the_tape_grows_to_hold_a_binomial_number_of_ties(log_odds):
    chains, pairs, chance = independent_ties(40, log_odds), 780, expit(log_odds)
    assert chains.samplers[0].scans
    ties = draws_of(chains, 2100, 500)[:, 100:, :1]
    squares = (ties - pairs * chance) ** 2
    for found, expected in ((ties, pairs * chance), (squares, pairs * chance * (1 - chance))):
        size = effective_size(found)[0]
        assert size > 100
        assert found.mean() == pytest.approx(expected, abs=4 * found.std() / size**0.5)


def test_it_leaves_less_noise_than_random_steps():
    sizes = []
    for scans in (False, True):
        chains = independent_ties(60, -3)
        draws_of(chains, 1, 20_000)
        chains.tune()
        chains.set(scans=scans)
        sizes.append(effective_size(draws_of(chains, 20_000, 50) @ [[1], [-2]])[0])
    assert sizes[1] > 1.25 * sizes[0]


def test_the_draws_do_not_depend_on_where_the_pieces_end(monkeypatch):
    whole = draws_of(independent_ties(30, -1), 200, 100)
    monkeypatch.setattr(chain, "_FIRST_PIECE", 7)
    assert np.array_equal(draws_of(independent_ties(30, -1), 200, 100), whole)
