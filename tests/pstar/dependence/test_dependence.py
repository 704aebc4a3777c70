"""Parameters against the cliques of a moral graph that networkx builds from the paper's definitions."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

import tiewise as tw
from tests.checks.toys import matrix_of, network_of

NEIGHBOURS = {
    "bernoulli": lambda a, b: a == b,
    "dyadic": lambda a, b: set(a) == set(b),
    "markov": lambda a, b: bool(set(a) & set(b)),
}
PARENTS = {
    **NEIGHBOURS,
    "none": lambda a, b: False,
    "own same_sender": lambda a, b: a[0] == b[0],
    "own same_receiver": lambda a, b: a[1] == b[1],
    "reverse": lambda a, b: a == b[::-1],
    "own reverse incoming": lambda a, b: a == b or a[1] == b[0],
    "own onward": lambda a, b: a == b or (a[0] == b[1] and a[1] != b[0]),
}
CASES = [("bernoulli", "bernoulli"), ("dyadic", "bernoulli"), ("dyadic", "dyadic"), ("dyadic", "reverse")]
CASES += [("markov", across) for across in PARENTS]


def graphs(within, across, actors):
    """The lines within each time, the arrows, and the moral graph."""
    couples = list(permutations(range(actors), 2))
    lines, arrows = nx.Graph(), nx.DiGraph()
    lines.add_nodes_from((time, *couple) for time in (1, 2) for couple in couples)
    lines.add_edges_from(
        ((t, *a), (t, *b)) for t in (1, 2) for a, b in combinations(couples, 2) if NEIGHBOURS[within](a, b)
    )
    arrows.add_edges_from(((1, *a), (2, *b)) for a in couples for b in couples if PARENTS[across](a, b))
    return lines, arrows, nx.compose(lines, nx.moral_graph(arrows))


def isomorphism_class(clique, actors):
    return min(tuple(sorted((t, to[i], to[j]) for t, i, j in clique)) for to in permutations(range(actors)))


def cliques(within, across, constant_tie, actors, max_ties):
    moral = graphs(within, across, actors)[2]
    found = set()
    for ties in (
        t for size in range(max_ties) for t in combinations(permutations(range(actors), 2), size + 1)
    ):
        for clique in nx.enumerate_all_cliques(moral.subgraph((t, *tie) for t in (1, 2) for tie in ties)):
            later = {vertex[1:] for vertex in clique if vertex[0] == 2}
            every = {vertex[1:] for vertex in clique}
            if later and len(every) == len(ties) and (later == every or not constant_tie):
                found.add(isomorphism_class(clique, actors))
    return found


def classes(parameters, actors):
    times = {"1": [1], "2": [2], "c": [1, 2]}
    found = [
        isomorphism_class(
            [(t, int(tie[0]), int(tie[2])) for tie in each.picture.split() for t in times[tie[4]]], actors
        )
        for each in parameters
    ]
    assert len(set(found)) == len(found)
    return set(found)


@pytest.mark.parametrize(("constant_tie", "total", "further"), [(True, 63, 0), (False, 173, 8)])
def test_complete_markov_dependence_on_four_actors(constant_tie, total, further):
    expected = cliques("markov", "markov", constant_tie, actors=4, max_ties=3)
    disjoint = {c for c in expected if any(not {*a[1:]} & {*b[1:]} for a, b in combinations(c, 2))}
    assert (len(expected), len(disjoint)) == (total, further)
    derived = tw.dependence(constant_tie=constant_tie)
    assert classes(derived.parameters, 4) == expected - disjoint
    assert classes(derived.left_out, 4) == disjoint


@pytest.mark.parametrize(("within", "across"), CASES)
def test_each_assumption_gives_its_graphs_and_its_cliques(within, across):
    derived = tw.dependence(within=within, across=across.split(), constant_tie=False)
    assert classes(derived.parameters + derived.left_out, 4) == cliques(within, across, False, 4, 3)
    lines, arrows, moral = graphs(within, across, 4)
    directed = nx.compose(lines.to_directed(), arrows) if arrows else lines
    assert nx.utils.graphs_equal(derived.graph(4).to_networkx(), directed)
    assert nx.utils.graphs_equal(derived.moral_graph(4).to_networkx(), moral)
    assert derived.perfect == (len(moral.edges) == len(lines.edges) + len(arrows.edges))


def test_every_configuration_of_three_actors():
    derived = tw.dependence(constant_tie=False, max_ties=6, max_actors=3)
    assert classes(derived.parameters, 3) == cliques("markov", "markov", False, actors=3, max_ties=6)


def test_markov_dependence_is_perfect_on_three_actors_only():
    derived = tw.dependence()
    assert derived.graph(3).perfect
    assert not derived.perfect
    assert derived.graph(4).table["kind"].value_counts()["joined parents"] == 12


def test_the_paper_s_symbols():
    symbols = tw.dependence(constant_tie=False, paper_shapes=True).table["symbol"]
    assert len(symbols) == 61
    assert symbols.tolist()[:7] == ["γ0", "γ1", "ρ12", "ρ1c", "ρ", "ρ2c", "ρcc"]
    assert symbols[["twopath.c2", "ttriple.cc2", "ctriple.222"]].tolist() == ["σM,c2", "τcc2", "φ222"]


@pytest.mark.parametrize(
    ("name", "inside"),
    [
        ("edges.2", ""),
        ("mutual.12", "edges.2"),
        ("mutual.2c", "edges.2 edges.c mutual.12 mutual.22"),
        ("ttriple.122", "edges.2 ostar2.12 istar2.22 twopath.12"),
    ],
)
def test_a_configuration_contains_its_sub_cliques(name, inside):
    every = {each.name: each for each in tw.dependence(constant_tie=False).parameters}
    assert {other for other in every if every[name].contains(every[other])} == {name, *inside.split()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "markow"}, "Did you mean 'markov'"),
        ({"across": ["own", "revers"]}, "Did you mean 'reverse'"),
        ({"within": "dyadic", "across": "markov"}, "must be a part"),
        ({"across": None}, "Did you mean 'none'"),
        ({"max_ties": 0}, "1 or more"),
        ({"max_ties": 7}, "at most 6"),
        ({"actors": 40}, "2 to 6 actors"),
    ],
)
def test_bad_assumptions_are_refused(options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.dependence(**options)


@pytest.mark.parametrize(
    "options", [{"constant_tie": False}, {"max_ties": 6, "max_actors": 3}, {"max_ties": 4}]
)
def test_a_derived_formula_counts_each_clique_of_its_class_once(options):
    derived = tw.dependence(**options)
    rng = np.random.default_rng(0)
    small = network_of([(rng.random((5, 5)) < 0.8) & ~np.eye(5, dtype=bool) for _ in range(2)])
    x, y = matrix_of(small, 0), matrix_of(small, 1)
    layers = {"1": x, "2": y, "c": x & y}
    found = tw.statistics(small, derived.formula)
    assert list(found.index) == list(derived.table.index)
    for each in derived.parameters:
        copies = {
            frozenset(
                (to[a], to[b], label) for (a, b), label in zip(each.shape.ties, each.labels, strict=True)
            )
            for to in permutations(range(5), each.shape.actors)
        }
        assert found[each.name] == sum(all(layers[label][i, j] for i, j, label in copy) for copy in copies)


@pytest.mark.parametrize("within", NEIGHBOURS)
def test_the_paper_s_assumptions_give_its_three_models(within):
    formula = tw.dependence(within=within, paper_shapes=True).formula
    eies = tw.example("eies").select(min_value=3)
    assert tw.statistics(eies, formula).equals(tw.statistics(eies, f"{within}()"))
