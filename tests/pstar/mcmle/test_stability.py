"""Neither the seed nor the start decides whether a model fits, and successive draws are independent."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared
from tiewise.checks.gof.run import goodness_of_fit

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
    # Two chains or eight take turns, so one chain's next draw is so many places on.
    for lag in (1, 2, 8):
        assert np.all((scores[lag:] * scores[:-lag]).mean(axis=0) < 0.1)


def test_a_tapered_fit_with_non_respondents_is_near_the_untapered_one():
    random = np.random.default_rng(0)
    ties = 1.0 * (random.random((40, 40)) < 0.08) * (1 - np.eye(40))
    ties[:6] = np.nan
    # A centred attribute has a statistic near 0, and so a narrow taper.
    ids = [f"a{k}" for k in range(40)]
    nodes = pd.DataFrame({"id": ids, "score": np.linspace(-2, 2, 40)})
    network = tw.read(pd.DataFrame(ties, ids, ids), nodes=nodes, directed=True)
    formula = 'edges + mutual + nodeicov("score")'
    exact, tapered = (tw.ergm(network, formula, taper=taper, seed=1).table for taper in (False, True))
    assert (abs(tapered["estimate"] - exact["estimate"]) < 0.5 * exact["std_error"]).all()


def test_terms_are_not_blamed_for_coefficients_that_miss_their_statistics(lawyers):
    p_values = []
    for network in lawyers.simulate(10, seed=4):
        fit = tw.ergm(network, CLUSTERED, method="mple")
        estimate = replace(fit.estimate, values=fit.estimate.values - [0.5, 0, 0])
        try:
            result = goodness_of_fit(fit.model, estimate, seed=1)
        except tw.DegeneracyError:  # such coefficients can empty the network
            continue
        if result.notes and "such a fit" in result.notes[0]:
            p_values.append(result.tests.set_index("family")["p_value"])
    rejected = pd.DataFrame(p_values) <= 0.05
    assert len(rejected) >= 5
    assert rejected["model"].all()
    assert rejected.drop(columns="model").to_numpy().mean() < 0.2
