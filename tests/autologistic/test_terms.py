import numpy as np
import pytest

import tiewise as tw
from tests.autologistic.definitions import network, random_ties, statistics
from tiewise.autologistic.data import expected_ties
from tiewise.autologistic.model import model_of
from tiewise.autologistic.terms import TERMS

BOTH = (
    'density + two_stars + nodecov("score") + partner_cov("score") + contagion + indirect_contagion + '
    'triangles(1:3) + nodefactor("kind") + previous + exposure + ByWave(~contagion)'
)
FORMULAS = {True: BOTH + " + sender + receiver + reciprocal_contagion", False: BOTH + " + activity"}


def test_every_term_is_tried():
    assert all(name in "".join(FORMULAS.values()) for name in TERMS)


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("directed", [True, False])
def test_statistics_and_their_changes_follow_the_definitions_with_a_leaver(directed, lag):
    random = np.random.default_rng(1)
    ties, y = [random_ties(9, 0.5, directed, random) for _ in range(3)], random.integers(2, size=(3, 9))
    score, kind, present = random.normal(size=9), np.resize([*"abc"], 9), np.ones((3, 9), bool)
    y[1, 4], y[2, 4], present[2, 4] = 1, 0, False
    ties[2][4] = ties[2][:, 4] = 0
    data = network(ties, y, directed, present, score=score, kind=kind)
    model = model_of(data, {"outcome": "y", "formula": FORMULAS[directed], "lag": lag})

    def slow(wave, own):
        found = statistics(ties[wave - lag], own, directed, score, y[wave - 1])
        found |= {f"nodefactor.kind.{level}": own @ (kind == level) for level in "bc"}
        found |= {f"wave{other + 1}~contagion": found["contagion"] * (other == wave) for other in (1, 2)}
        assert set(found) == set(model.bound.binding.names)
        return np.array([found[name] for name in model.bound.binding.names])

    np.testing.assert_allclose(model.statistics(data), [slow(wave, y[wave]) for wave in (1, 2)], atol=1e-9)
    changes = [
        np.subtract(*(slow(wave, np.where(np.arange(9) == i, value, y[wave])) for value in (1, 0)))
        for wave in (1, 2)
        for i in np.flatnonzero(present[wave])
    ]
    problem = model.bound.problem
    np.testing.assert_allclose(problem.changes(problem.tracked), changes, atol=1e-9)


def test_an_unobserved_tie_counts_by_the_share_of_returned_ties():
    x = np.zeros((5, 5))
    x[[0, 1, 0, 2, 0], [1, 0, 2, 3, 4]] = 1
    x[4] = np.nan
    # Of the four ties whose reverse was observed, two are returned.
    found = expected_ties(network([x], [[0, 1, 0, 1, 0]]), 0).toarray()
    np.testing.assert_array_equal(found[4], [0.5, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("outcome", "formula", "message"),
    [
        ("drinking", "density + previous", "not 0 or 1.*drinking >= 5"),
        ("sex", "density + previous", "does not change from wave to wave"),
        ("drinking > 9", "density + previous", "holds for no modelled actor"),
        ("drinking > 3", "density + contagion", "Add previous"),
        ("drinking > 3", "previous + contagian", "no term 'contagian'.*contagion"),
        ("drinking > 3", "previous + sex", r'nodecov\("sex"\)'),
        ("drinking > 3", "previous + activity", "Use sender or receiver"),
        ("drinking > 3", "previous + triangles(4)", "1, 2 or 3"),
        ("drinking > 3", "previous + previous", "twice"),
        ("drinking > 3", 'previous + nodecov("sex") + nodefactor("sex")', "coincide"),
    ],
)
def test_what_cannot_be_fitted_is_refused(outcome, formula, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.alaam(tw.example("simulated_pupils"), outcome, formula)


def test_a_blank_attribute_is_an_error_only_where_the_outcome_is_known():
    random = np.random.default_rng(2)
    x, y, score = (
        random_ties(30, 0.1, True, random),
        1.0 * random.integers(2, size=30),
        random.normal(size=30),
    )
    score[3] = np.nan
    with pytest.raises(tw.DataError, match="blank for a3"):
        tw.alaam(network([x], [y], score=score), "y", 'density + nodecov("score")')
    y[3] = np.nan
    assert (
        tw.alaam(network([x], [y], score=score), "y", 'density + nodecov("score")').model.observations == 29
    )
