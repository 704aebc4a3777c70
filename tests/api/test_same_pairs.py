"""Whatever two fits are compared by likelihood cover the same pairs, on random panels with holes."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import tiewise as tw

SIZE, SEEDS = 14, range(4)
TERMS = ["mutual", 'nodematch("sex")', 'nodeicov("score")', "delrecip", "Form(~mutual)"]
"""They read the modelled relation alone, and one wave back at most."""
PREDICTORS = ['nodematch("sex")', "delrecip", "memory(lag=2)"]


def panel(random):
    """Two relations at three waves, with a leaver, and non-respondents of either relation at any wave."""
    ids = [f"a{actor}" for actor in range(SIZE)]
    rows = [
        (a, b, wave, name)
        for a in ids
        for b in ids
        if a != b
        for wave in (1, 2, 3)
        for name in ("advice", "like")
    ]
    pairs = pd.DataFrame(rows, columns=["source", "target", "wave", "relation"])
    silent = pairs.groupby(["source", "wave", "relation"])["source"].transform(
        lambda _: random.random() < 0.06
    )
    pairs["value"] = np.where(silent.astype(bool), np.nan, random.random(len(pairs)) < 0.35)
    gone = (pairs["wave"] == 3) & ((pairs["source"] == "a0") | (pairs["target"] == "a0"))
    nodes = pd.DataFrame({"id": ids, "sex": np.resize(["F", "M"], SIZE), "score": random.normal(size=SIZE)})
    ties = pairs[~gone & (pairs["value"] == 1)]
    missing = pairs[~gone & pairs["value"].isna()].drop(columns="value")
    return tw.read(ties, nodes=nodes, missing=missing, absent={3: ["a0"]}, directed=True, groups=False)


def covered(fit):
    """The observed pairs whose ties a fit's likelihood is the probability of."""
    model, network, found = fit.model, fit.network, set()
    for wave in model.modelled_waves:
        for relation in model.modelled_relations:
            pairs = model.modelled_couples(wave, relation) - network.unobserved_couples(wave, relation)
            pairs -= model.held_couples(wave, relation)
            place = network.wave_names[wave], network.relation_names[relation]
            found |= {
                (*place, network.ids[i], network.ids[j])
                for i, j in zip(pairs.source, pairs.target, strict=True)
            }
    return found


def some(terms, random):
    return " + ".join(random.choice(terms, 2, replace=False))


def likelihood_fits(network, random):
    like = network.select(relation="like")
    for _ in range(3):
        yield tw.tergm(like, f"edges + memory() + {some(TERMS, random)}")
    yield tw.tergm(like, "edges + memory() + memory(lag=2)")
    yield tw.tergm(network.select(relation="advice"), "edges + memory()")
    yield tw.tergm(like, 'edges + memory() + mutual(ties=c("2", "advice"))')
    for terms in ("edges + memory()", "edges + memory() + mutual"):
        yield tw.tergm(network, f'Relation(~{terms}, "like") + Relation(~edges + memory(), "advice")')
    yield tw.ergm(like, f"edges + {some(TERMS[:3], random)}", pool=True)
    yield tw.ergm(like.select(waves=[2, 3]), "edges + mutual", pool=True)
    yield tw.ergm(like.select(waves=[3]), "edges")
    yield tw.p1(like.select(waves=[3]), actor_effects=False)
    for family in (tw.p1, tw.j1):
        yield family(like, density=f"memory() + {some(PREDICTORS, random)}", actor_effects=False)
    # Laplace's approximation may be refused for so few actors, and then there is nothing to compare.
    with suppress(tw.ConvergenceError):
        yield tw.p2(like, density=f"memory() + {some(PREDICTORS, random)}", method="laplace", n_jobs=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_compare_shows_likelihoods_only_of_the_same_pairs(seed):
    random = np.random.default_rng(seed)
    fits = {fit: covered(fit) for fit in likelihood_fits(panel(random), random)}
    for fit, pairs in fits.items():
        assert fit.likelihood.observations == len(pairs)
    shown = {
        (one, other): all("aic" in column.measures for column in tw.compare([one, other]).columns.values())
        for one, other in combinations(fits, 2)
    }
    assert all(fits[one] == fits[other] for one, other in shown if shown[one, other])
    assert set(shown.values()) == {True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_term_with_the_coefficient_0_leaves_the_likelihood_as_it_is(seed):
    """This does not rest on a fit's own account of its pairs."""
    network = panel(np.random.default_rng(seed)).select(relation="like")
    without = tw.tergm(network, "edges + memory()").log_likelihood
    for term in TERMS:
        larger = tw.tergm(network, f"edges + memory() + offset({term})", offset_coef=0)
        assert larger.log_likelihood == pytest.approx(without, abs=1e-6), term


def test_the_rungs_of_a_ladder_cover_the_same_pairs():
    random = np.random.default_rng(0)
    network = panel(random).select(relation="like")
    ladder = tw.ladder(network, controls=some(TERMS[1:3], random), seed=0, n_jobs=1)
    assert ladder.table.loc["dyadic", "test"] == "likelihood ratio"
    assert len({frozenset(covered(fit)) for fit in ladder.fits.values()}) == 1


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_loo_ranks_only_posteriors_of_the_same_pairs(seed):
    network = panel(np.random.default_rng(seed)).select(relation="like")
    options = {"ess": 50, "chains": 1, "n_jobs": 1, "seed": seed}
    fits = [tw.p2(network, density=PREDICTORS[0], pool=True, **options)]
    fits += [
        family(network, density=f"memory() + {term}", **options)
        for family, term in zip((tw.p2, tw.j2, tw.j2), PREDICTORS, strict=True)
    ]
    ranked = []
    for one, other in combinations(fits, 2):
        with suppress(tw.TiewiseError):
            tw.loo([one, other])
            ranked.append((one, other))
    assert all(covered(one) == covered(other) for one, other in ranked)
    assert ranked == [(fits[1], fits[2])]
