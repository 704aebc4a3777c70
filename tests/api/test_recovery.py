"""Simulating from a model and fitting it again recovers its coefficients, in every family."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import tiewise as tw

SIZE, DRAWS = 40, 8
SAME = 'nodematch("sex")'
MEMORY = 'memory(type="autoregression")'
SPREAD = {"sender_variance": 0.6, "receiver_variance": 0.4, "sender_receiver_covariance": 0.1}


def start(waves, directed=True):
    """Unrelated random waves, so that a draw which followed an observed wave would show no memory."""
    random, ids = np.random.default_rng(1), [f"a{actor}" for actor in range(SIZE)]
    ties = random.random((waves, SIZE, SIZE)) < 0.15
    ties = ties if directed else np.triu(ties) | np.triu(ties).transpose(0, 2, 1)
    nodes = pd.DataFrame({"id": ids, "sex": np.resize(["F", "M"], SIZE)})
    matrices = [pd.DataFrame(wave * (1 - np.eye(SIZE)), ids, ids) for wave in ties]
    return tw.read(matrices, nodes=nodes, directed=directed, groups=False)


def assert_recovered(truth, networks, fit):
    """Each mean estimate is within four of its standard errors of the truth."""
    fits = [fit(network, seed=seed) for seed, network in enumerate(networks)]
    truth = pd.Series(truth)
    mean = sum(each.table.loc[truth.index, ["estimate", "std_error"]] for each in fits) / len(fits)
    tolerance = 4 * mean["std_error"] / len(fits) ** 0.5
    assert (tolerance < 0.8).all(), "too imprecise to show anything"
    assert ((mean["estimate"] - truth).abs() < tolerance).all(), mean.assign(truth=truth)
    return fits[0]


@pytest.mark.parametrize(
    ("family", "waves", "formula", "truth"),
    [
        (tw.ergm, 1, f"edges + mutual + {SAME} + gwesp(0.5)", [-3.2, 1.5, 0.6, 0.3]),
        (tw.tergm, 3, "Form(~edges + mutual) + Persist(~edges + mutual)", [-3, 1.5, 0.4, 1]),
        (tw.tergm, 3, f"edges + mutual + {MEMORY} + gwesp(0.5)", [-3.4, 1, 2.5, 0.3]),
    ],
    ids=["ergm", "separable", "memory"],
)
def test_pstar(family, waves, formula, truth):
    network, fit = start(waves), partial(family, formula=formula, n_jobs=1)
    truth = dict(zip(tw.statistics(network, formula).index, truth, strict=True))
    first = assert_recovered(truth, tw.simulate(network, formula, truth, DRAWS, n_jobs=1, seed=1), fit)
    assert_recovered(first.table["estimate"], first.simulate(DRAWS, seed=2), fit)


@pytest.mark.parametrize("waves", [1, 3])
@pytest.mark.parametrize("family", ["p1", "j1", "p2", "j2", "b2"])
def test_dyadic(family, waves):
    network = start(waves, directed=family != "b2")
    density, slopes = SAME, {"density.nodematch.sex": 0.8}
    if waves > 1:
        density, slopes = f"{SAME} + {MEMORY}", slopes | {"density.memory": 2}
    if family != "b2":
        slopes["reciprocity"] = 1.5
    options = {} if family.endswith("1") else {"ess": 100, "chains": 2, "n_jobs": 1}
    spread = {"p2": SPREAD, "j2": SPREAD, "b2": {"actor_variance": 0.5}}.get(family, {})
    truth, fit = {"density": -2, **slopes, **spread}, partial(getattr(tw, family), density=density, **options)
    networks = tw.simulate_dyadic(network, family, truth, density=density, n=DRAWS, seed=1)
    # A centred density holds at the mean of the earlier ties, which differs from one draw to the next.
    first = assert_recovered(truth if waves == 1 else slopes | spread, networks, fit)
    assert_recovered(first.table.loc[list(slopes), "estimate"], first.simulate(DRAWS, seed=2), fit)
