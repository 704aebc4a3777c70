"""The terms of values against their slow definitions, and their messages."""

import numpy as np
import pytest

import tiewise as tw
from tests.valued import definitions, network_of, random_values
from tiewise.engine.values import value_changes
from tiewise.pstar.building import plain_model
from tiewise.terms.valued.context import PAIR_TERM
from tiewise.terms.valued.library import VALUED

SIZE = 6


def waves(directed, seed=0):
    random = np.random.default_rng(seed)
    return [random_values(random, SIZE, directed) for _ in range(2)]


@pytest.mark.parametrize("directed", [True, False])
def test_each_statistic_and_each_change_of_value_follows_the_definition(directed):
    before, y = waves(directed)
    network, expected = network_of([before, y], directed), definitions(y, directed, before)
    couples = [(i, j) for i in range(SIZE) for j in range(SIZE) if (i != j if directed else i < j)][::2]
    changed = []
    for i, j in couples:
        for value in range(5):
            other = y.copy()
            other[i, j] = value
            other[j, i] = y[j, i] if directed else value
            changed.append(definitions(other, directed, before))
    for formula, value in expected.items():
        assert tw.statistics(network, formula, valued=True).item() == pytest.approx(value), formula
        tracked = plain_model(network, formula, 0, reference="DiscUnif(0, 4)").problem.tracked
        found = value_changes(tracked, *np.transpose(couples), np.tile(np.arange(5), (len(couples), 1)))
        assert np.allclose(found.ravel(), [each[formula] - value for each in changed]), formula


def test_every_term_has_a_definition():
    tried = " ".join(
        formula
        for directed in (True, False)
        for formula in definitions(waves(directed)[1], directed, 0 * waves(directed)[0])
    )
    names = set(VALUED) - {PAIR_TERM, "interaction"}
    assert {name for name in names if name not in tried} == set()


def test_the_labelled_configurations_are_those_of_the_network_cut_at_each_threshold():
    eies = tw.example("eies")
    found = tw.statistics(eies, "B(~markov(constant_tie=FALSE), ~atleast(1:4))", valued=True)
    for threshold in range(1, 5):
        binary = tw.statistics(eies.select(min_value=threshold), "markov(constant_tie=FALSE)")
        assert found[[f"B(atleast({threshold}))~{name}" for name in binary.index]].tolist() == binary.tolist()


def test_values_may_be_negative():
    y = random_values(np.random.default_rng(1), SIZE, True, least=-2, most=2)
    found = tw.statistics(network_of([y]), "sum + nonzero + mutual + B(~edges, ~atmost(-1))", valued=True)
    assert found.tolist() == [y.sum(), np.sum(y != 0), np.minimum(y, y.T).sum() / 2, np.sum(y < 0)]
    with pytest.raises(tw.FormulaError, match="values of 0 or more"):
        tw.statistics(network_of([y]), "transitiveweights", valued=True)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("gwesp(0.5)", r'B\(~gwesp\(0.5\), "nonzero"\)'),
        ("Form(~edges)", "present or absent"),
        ("transitiveweight", "Did you mean.*transitiveweights"),
        ("B(~edges, ~atmost(1))", "passed by 0"),
        ("B(~edges, ~sum)", "one test of a value"),
        ('B(~mutual, "sum")', "only terms of attributes"),
        ('B(~sum, "nonzero")', "term of values"),
        ('nodematch("kind", form="any")', "form must be"),
        ('mutual:nodematch("kind")', "A product of values"),
        ("nodecovar", "nodeocovar or nodeicovar"),
        ("CMB(3)", "3 at most"),
        ("sum(pow=-1)", "pow must be"),
    ],
)
def test_a_term_that_does_not_suit_says_what_does(formula, message):
    with pytest.raises(tw.FormulaError, match=message):
        tw.statistics(network_of(waves(True)), formula, valued=True)
