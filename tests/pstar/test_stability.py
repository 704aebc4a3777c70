"""Neither the seed nor the start decides whether a model fits, and successive draws are independent."""

import numpy as np
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared

CLUSTERED = 'edges + nodematch("office") + gwesp(0.25)'


@pytest.fixture(scope="module")
def lawyers():
    return tw.ergm(tw.example("lazega").select(relation="friendship").undirected("both"), CLUSTERED, seed=1)


@needs_shared
@pytest.mark.parametrize("seed", range(4))
def test_the_decay_on_kapferer_is_found_from_any_seed(seed):
    network = tw.read(SHARED / "data" / "kapferer")
    fit = tw.ergm(network, "edges + gwesp(0.5, fixed=FALSE) + gwdegree(0.5)", seed=seed)
    assert fit.table["estimate"]["gwesp.decay"] == pytest.approx(1.18, abs=0.05)


@pytest.mark.parametrize("start", [[-3, 800, 0], [-3, 0, 800], [-1e6, 0, 0], [4, 4, 4], [-7, 1, 4]])
def test_a_wild_start_gives_the_fit(lawyers, start):
    table = tw.ergm(lawyers.network, CLUSTERED, start=start, seed=2).table
    assert (abs(table["estimate"] - lawyers.table["estimate"]) < 0.3 * table["std_error"]).all()


@pytest.mark.parametrize("fitted", [True, False])
def test_successive_networks_are_uncorrelated(lawyers, fitted):
    values, number = lawyers.table["estimate"], 1500
    if fitted:
        networks = lawyers.simulate(number, seed=3)
    else:
        networks = tw.simulate(lawyers.network, CLUSTERED, values, number, seed=3)
    statistics = np.array([lawyers.model.statistics(each).to_numpy()[0] for each in networks])
    scores = (statistics - statistics.mean(axis=0)) / statistics.std(axis=0)
    # Two chains take turns, so one chain's next draw is two places on.
    for lag in (1, 2):
        assert np.all((scores[lag:] * scores[:-lag]).mean(axis=0) < 0.1)
