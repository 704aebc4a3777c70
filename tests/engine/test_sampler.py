"""Long chains against exact enumeration, with the moves as tuned and with each given the upper hand."""

import numpy as np
import pytest

from tests.enumeration import Enumeration
from tests.pstar.tiny import CLOSURE, FOR_SIMULATION, GROUPS, SILENT
from tiewise.engine.proposals import RETURN, with_weights
from tiewise.pstar.model import PStarModel
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import Run

BATCHES, DRAWS = 100, 300


def chain_for(exact, coefficients, conditional=False):
    model = PStarModel(exact.study.network(), exact.formula, exact.study.depth() > 0, exact.constraints)
    chains = Chains(model.problem, np.random.SeedSequence(1), 1, conditional)
    chains.set(coefficients=np.clip(coefficients, -1e4, 1e4))
    return chains


def with_products(counts):
    first, second = np.triu_indices(counts.shape[1])
    return np.hstack([counts, counts[:, first] * counts[:, second]])


def assert_moments(chains, exact, probabilities):
    """The statistics and their products, within 4.5 standard errors of batch means."""
    with Run("Sampling", n_jobs=1) as run:
        draws = chains.draw((BATCHES + 1) * DRAWS, 10, run)[0, DRAWS:].sum(axis=1)
    means = with_products(draws).reshape(BATCHES, DRAWS, -1).mean(axis=1)
    counts = with_products(exact.statistics)
    expected, error = probabilities @ counts, means.std(axis=0, ddof=1) / BATCHES**0.5
    assert np.all(abs(means.mean(axis=0) - expected) <= 4.5 * error + 1e-8), (means.mean(axis=0), expected)
    assert np.all(error <= 0.1 * np.sqrt(probabilities @ (counts - expected) ** 2) + 1e-8), "it hardly moves"


@pytest.mark.parametrize("name", FOR_SIMULATION)
def test_the_tuned_moves(name):
    exact, coefficients = FOR_SIMULATION[name]
    assert_moments(chain_for(exact, coefficients), exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", [name for name in FOR_SIMULATION if name != "reciprocity"])
def test_each_move_when_it_is_favoured(name):
    exact, coefficients = FOR_SIMULATION[name]
    chains = chain_for(exact, coefficients)
    proposal = chains.samplers[0].proposal
    for favoured in np.eye(proposal.moves):
        weights = 1 + 8 * favoured
        weights[RETURN] *= exact.study.directed
        chains.set(proposal=with_weights(proposal, weights / weights.sum()), scans=False)
        assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("name", ["closure", "temporal", "zeros", "relations", "limit", "matches"])
@pytest.mark.parametrize("kind", range(1, 4))
def test_each_kind_of_double_step_when_it_is_favoured(name, kind):
    exact, coefficients = FOR_SIMULATION[name]
    chains = chain_for(exact, coefficients)
    chains.set(kinds=np.where(np.arange(len(chains.samplers[0].kinds)) < kind, 0.2, 1.0), scans=False)
    assert_moments(chains, exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("constraints", [None, "bd(maxout=2)"])
def test_unobserved_ties_given_the_observed(constraints):
    exact, coefficients = Enumeration(SILENT, CLOSURE, constraints), [-0.3, 0.9, 0.3]
    given = exact.probabilities(coefficients) * exact.compatible
    assert_moments(chain_for(exact, coefficients, conditional=True), exact, given / given.sum())


def test_a_taper_on_each_group():
    exact, coefficients = Enumeration(GROUPS, CLOSURE, taper=1.5), [0.5, 0.5, 0.5]
    chains, centre = chain_for(exact, coefficients), GROUPS.count(CLOSURE)[:, 0]
    chains.set_taper(1 / (1.5**2 * np.maximum(centre, 1)), centre)
    assert_moments(chains, exact, exact.probabilities(coefficients))
