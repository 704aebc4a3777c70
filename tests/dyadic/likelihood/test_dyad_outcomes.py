from itertools import product

import mpmath
import numpy as np
import pytest

from tiewise.dyadic.likelihood.dyad_outcomes import (
    CELLS,
    IMPOSSIBLE,
    NO_TIE,
    TIE,
    UNOBSERVED,
    outcomes_of,
    probabilities,
    scored,
)

VALUES = [-30, -12.5, -1, 0, 0.3, 12.5, 30]
GRID = np.array([*product(VALUES, repeat=3), *np.random.default_rng(0).uniform(-30, 30, (200, 3))]).T
FREE = np.zeros(GRID.shape[1], np.uint8)
families = pytest.mark.parametrize("marginal", [False, True], ids=["p", "j"])


def precise(definition, marginal, odds):
    table = definition(marginal, *odds)
    return np.array([table[cell] for cell in CELLS])


@families
def test_cells_and_scores_match_high_precision_arithmetic(marginal, definition):
    odds = np.exp(GRID)
    cells = probabilities(marginal, odds, FREE)
    scores = np.array([scored(marginal, odds, FREE + outcomes_of(*cell))[0] for cell in CELLS])
    with mpmath.workdps(150):
        step = mpmath.mpf(10) ** -40
        for dyad, point in enumerate(odds.T):
            exact = np.array([mpmath.mpf(value) for value in point])
            truth = precise(definition, marginal, exact)
            slopes = [
                (precise(definition, marginal, exact * (1 + step * unit)) / truth - 1) / step
                for unit in np.eye(3)
            ]
            # One unit in the last place of the odds moves the worst-conditioned cell by 1e-10.
            np.testing.assert_allclose(cells[:, dyad], truth.astype(float), rtol=1e-9)
            np.testing.assert_allclose(scores[:, :, dyad], np.array(slopes, float).T, rtol=1e-8, atol=1e-9)


@families
def test_cells_sum_to_one_and_keep_the_odds_ratio(marginal):
    cells = probabilities(marginal, np.exp(GRID), FREE)
    np.testing.assert_allclose(cells.sum(axis=0), 1, rtol=1e-14)
    np.testing.assert_allclose([1, -1, -1, 1] @ np.log(cells), GRID[2], atol=1e-9)


def test_the_j_family_keeps_its_margins():
    cells = probabilities(True, np.exp(GRID), FREE)
    np.testing.assert_allclose(
        np.log((cells[1:3] + cells[3]) / (cells[2:0:-1] + cells[0])), GRID[:2], atol=1e-13
    )


def test_the_families_agree_without_reciprocity():
    odds = np.exp(GRID * [[1], [1], [0]])
    np.testing.assert_allclose(probabilities(True, odds, FREE), probabilities(False, odds, FREE), rtol=1e-13)


@families
def test_an_unobserved_tie_is_summed_out_and_an_impossible_one_conditioned_away(marginal):
    odds = np.exp(GRID)
    cells = probabilities(marginal, odds, FREE)

    def chance(first, second):
        return scored(marginal, odds, FREE + outcomes_of(first, second))[1]

    np.testing.assert_allclose(chance(TIE, UNOBSERVED), cells[1] + cells[3], rtol=1e-13)
    np.testing.assert_allclose(chance(UNOBSERVED, NO_TIE), cells[0] + cells[1], rtol=1e-13)
    np.testing.assert_allclose(chance(UNOBSERVED, UNOBSERVED), 1, rtol=1e-13)
    np.testing.assert_allclose(chance(IMPOSSIBLE, TIE), odds[1] / (1 + odds[1]), rtol=1e-13)
