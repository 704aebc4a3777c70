"""Chains in which groups and actors have effects of their own, against exact enumeration."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.engine.test_sampler import assert_moments, chain_for
from tests.enumeration import Enumeration
from tests.pstar.tiny import CLOSURE, DIRECTED, GROUPS, MODELS


def test_coefficients_by_group():
    exact, common = Enumeration(GROUPS, CLOSURE), np.array([-0.3, 0.7, -0.4])
    effects = np.array([[1.0, -1.2, 0.5], [-0.6, 0.8, 0.0]])
    chains = chain_for(exact, common)
    chains.set_group_effects(effects)
    assert_moments(chains, exact, softmax(np.einsum("gsk,gk->s", exact.by_block, common + effects)))


BOUNDED = Enumeration(DIRECTED, CLOSURE, "bd(minout=1, maxin=2)"), [-0.3, 0.5, 0.2]


@pytest.mark.parametrize("name", ["closure", "undirected", "temporal", "relations", "ties", "trails"])
def test_effects_of_senders_and_receivers(name):
    exact, coefficients = (MODELS | {"trails": BOUNDED})[name]
    relations, actors = list(exact.study.ties), len(exact.study.network().ids)
    effects = np.random.default_rng(3).normal(size=(len(relations), actors, 2))
    if not exact.study.directed:
        effects[..., 1] = effects[..., 0]
    gains = [
        effects[relations.index(relation), i, 0] + effects[relations.index(relation), j, 1]
        for relation, _, i, j in exact.couples
    ]
    chains = chain_for(exact, coefficients)
    chains.set_actor_effects(effects)
    assert_moments(chains, exact, softmax(exact.exponent(coefficients) + exact.states @ gains))
