"""The triad census where blocks are too large for a bit per pair, so that lists are searched."""

import networkx as nx
import numpy as np
import pytest

import tiewise as tw
from tiewise.engine import updates


@pytest.mark.parametrize("exact", [True, False])
def test_the_census_around_hubs_is_that_of_networkx(exact, monkeypatch):
    size, random = 150, np.random.default_rng(0)
    ties = random.random((size, size)) < 0.02
    ties[[3, 140]], ties[:, [3, 77]] = random.random((2, size)) < 0.7, random.random((size, 2)) < 0.6
    np.fill_diagonal(ties, False)
    monkeypatch.setattr(updates, "_EXACT_BLOCK", size * exact)
    census = nx.triadic_census(nx.DiGraph(ties))
    found = tw.statistics(tw.read(1 * ties, directed=True), "triadcensus")
    assert found.to_dict() == {f"triadcensus.{name}": n for name, n in census.items() if name != "003"}
    by_ties = np.zeros(4)
    for name, count in census.items():
        by_ties[int(name[0]) + int(name[1])] += count
    found = tw.statistics(tw.read(1 * (ties | ties.T), directed=False), "triadcensus")
    assert found.tolist() == by_ties[1:].tolist()
