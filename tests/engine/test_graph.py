"""Each way of storing the ties gives the statistics that matrix products do."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.engine import updates
from tiewise.engine.native import LANES
from tiewise.pstar.model import PStarModel
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import Run


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("actors", "bits"), [(250, True), (600, True), (600, False)])
def test_a_chain_among_low_and_high_degrees_keeps_its_totals(monkeypatch, directed, actors, bits):
    monkeypatch.setattr(updates, "_EXACT_BLOCK", actors * bits)
    random = np.random.default_rng(1)
    nodes = pd.DataFrame(
        {"id": range(actors), "busy": random.exponential(size=actors), "room": np.arange(actors) % 25}
    )
    formula = 'edges + nodecov("busy") + nodematch("room") + gwesp(0.25, fixed=TRUE) + dsp(1:2)'
    problem = PStarModel(tw.read([], nodes=nodes, directed=directed), formula, False).problem
    chains = Chains(problem, np.random.SeedSequence(1), 1)
    chains.set(coefficients=[-np.log(actors) - 1, 0.7, 3, 0.1, 0, 0])
    with Run("Sampling", n_jobs=1) as run:
        totals = chains.draw(1, 200_000, run)[0, 0, 0]

    tracked = chains.samplers[0].tracked
    (ties,) = problem.free_ties(tracked).values()
    tied = np.zeros((actors, actors))
    tied[ties.source, ties.target] = 1
    both_ways = tied if directed else tied + tied.T
    partners = both_ways @ both_ways
    np.fill_diagonal(partners, 0)
    degrees = both_ways.sum(axis=1)
    assert bool(tracked.graph.words) == bits
    assert {0, LANES, LANES + 1} <= set(degrees) and degrees.max() > 3 * LANES
    closure = np.exp(0.25) * np.sum(tied * (1 - (1 - np.exp(-0.25)) ** partners))
    pairs = [np.sum(partners == count) / (2 - directed) for count in (1, 2)]
    assert totals[[0, 3, 4, 5]] == pytest.approx([tied.sum(), closure, *pairs])
