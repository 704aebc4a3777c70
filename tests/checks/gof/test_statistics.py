from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from tests.checks.toys import network_of, random_matrix
from tiewise.checks.compared_part import ComparedPart
from tiewise.checks.gof.statistics import families
from tiewise.checks.gof.triads import triad_census
from tiewise.checks.graphs import Graphs
from tiewise.network import Couples
from tiewise.terms.triad_types import TRIAD_TYPES

CASES = [(2, 1.0), (7, 0.0), (7, 1.0), (12, 0.5), (40, 0.15), (70, 0.02), (130, 0.012)]


def counted(network, name, actors=None):
    wave = len(network.waves) - 1
    frame = ComparedPart(network, wave, 0, ~network.absent[wave] if actors is None else actors)
    family = families(network.directed, True)[name]
    # Its neighbours in a batch must not leak into a network's counts.
    other = network.with_ties({(wave, 0): network.tie_couples(wave)[::2]})
    counts = family.count(frame, frame.graphs([other, network, other]))[1]
    return {key: n for key, n in zip(family.labels or range(len(counts)), counts, strict=True) if n}


def slow(matrix, directed):
    """Each family of a dense matrix, by networkx or by its definition."""
    graph = nx.DiGraph(matrix.astype(int))
    once = np.ones_like(matrix) if directed else np.triu(np.ones_like(matrix))
    lengths = dict(nx.all_pairs_shortest_path_length(graph))
    census = +Counter(nx.triadic_census(graph))
    names = {"003": "no tie", "102": "one tie", "201": "two-path", "300": "triangle"}
    return {
        "outdegree" if directed else "degree": Counter(matrix.sum(axis=1)),
        "indegree" if directed else "degree": Counter(matrix.sum(axis=0)),
        "shared_partners": Counter((matrix.astype(int) @ matrix)[matrix & once]),
        "distance": Counter(lengths[i].get(j, 0) for i, j in np.argwhere(once) if i != j),
        "triads": census if directed else Counter({names[name]: n for name, n in census.items()}),
    }


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("size", "probability"), CASES)
def test_families_agree_with_networkx(size, probability, directed):
    matrix = random_matrix(np.random.default_rng(size), size, probability, directed)
    for name, expected in slow(matrix, directed).items():
        assert counted(network_of([matrix], directed), name) == expected, name


@pytest.mark.parametrize("directed", [True, False])
def test_groups_add_up_and_the_absent_do_not_count(directed):
    rng = np.random.default_rng(3)
    group, present = rng.integers(0, 3, 45), rng.random(45) < 0.8
    matrix = random_matrix(rng, 45, 0.25, directed) & (group[:, None] == group)
    network = network_of([matrix], directed, group=group)
    parts = [slow(matrix[np.ix_(*[present & (group == g)] * 2)], directed) for g in range(3)]
    for name in parts[0]:
        assert counted(network, name, present) == sum((part[name] for part in parts), Counter()), name


def test_a_silent_actor_has_no_out_degree_but_a_friendless_one_has():
    matrix, missing = np.zeros((2, 3, 3), bool)
    matrix[0, 2] = missing[2, :2] = True
    network = network_of([matrix], missing=[missing])
    assert counted(network, "outdegree") == {0: 1, 1: 1}
    assert counted(network, "indegree") == {0: 2, 1: 1}


@pytest.mark.parametrize("directed", [True, False])
def test_transitions_follow_each_dyad_seen_whole_at_both_waves(directed):
    rng = np.random.default_rng(5)
    missing = [random_matrix(rng, 25, 0.1, directed) for _ in range(2)]
    x, y = (random_matrix(rng, 25, 0.4, directed) & ~unseen for unseen in missing)
    names = ["null", "one-way", "mutual"] if directed else ["no tie", "", "tie"]
    expected = Counter()
    for i, j in combinations(range(25), 2):
        if not any(unseen[i, j] or unseen[j, i] for unseen in missing):
            before, after = (names[int(m[i, j]) + int(m[j, i])] for m in (x, y))
            if before == after == "one-way":
                after = "same way" if x[i, j] == y[i, j] else "other way"
            expected[f"{before} → {after}"] += 1
    assert len(expected) == (10 if directed else 4)
    assert counted(network_of([x, y], directed, missing), "transitions") == expected


def test_a_hub_of_100000_actors_is_counted_exactly():
    size = 100_000
    star = Graphs([Couples(np.zeros(size - 1, int), np.arange(1, size))], size, directed=True)
    census = dict(zip(TRIAD_TYPES, triad_census(star, np.full(size, size), directed=True)[0], strict=True))
    assert census.pop("021D") == (size - 1) * (size - 2) // 2
    assert census.pop("003") == (size - 1) * (size - 2) * (size - 3) // 6
    assert not any(census.values())


def test_a_large_network_has_distances_from_a_sample_of_actors():
    size = 5000
    empty = network_of([np.zeros((size, size), bool)])
    ring = empty.with_ties({(0, 0): Couples(np.arange(size), (np.arange(size) + 1) % size)})
    assert counted(ring, "distance") == dict.fromkeys(range(1, size), 1250)
