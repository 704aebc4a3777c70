"""The probability of a dyad's outcome, and its scores. Only here do the p and j families differ.

A dyad has three linear predictors: `mu` for each of its ties, and `rho`, their log odds ratio. Write a and
b for the two exp(mu), and R for exp(rho). In the p family (Holland and Leinhardt 1981) the null, the two
one-way and the mutual cell are as 1 : a : b : abR. In the j family (Zijlstra 2017) they make the 2 by 2
table whose margins have the odds a and b, and whose odds ratio is R. A score is the derivative of the
log-probability by one of the three predictors.
"""

import math
from functools import cache

import numpy as np

from tiewise.arrays import Array, Bools, Floats
from tiewise.compiling import compiled, inlined

NO_TIE, TIE, UNOBSERVED, IMPOSSIBLE, FIXED = range(5)
"""The states of one couple. A dyad's outcome is `first + 4 * second`."""
_WITH_FIXED = 16
"""In an outcome a fixed tie stands as IMPOSSIBLE, since neither is modelled, and adds this."""
_OUTCOMES = np.arange(2 * _WITH_FIXED)

CELLS = ((NO_TIE, NO_TIE), (TIE, NO_TIE), (NO_TIE, TIE), (TIE, TIE))

Scored = tuple[float, float, float, float]
"""The three scores, then the probability."""


@inlined
def _first(outcome: int) -> int:
    return outcome & 3


@inlined
def _second(outcome: int) -> int:
    return outcome >> 2 & 3


def states_of(outcomes: Array) -> Array:
    """Two rows: the state of each dyad's first couple, and of its second."""
    return np.array([outcomes & 3, outcomes >> 2 & 3])


def all_one_way(outcomes: Array) -> bool:
    """Whether no dyad has a second tie, not even a fixed one. So it is with undirected ties."""
    return bool(np.all(outcomes >> 2 == IMPOSSIBLE))


def rough_log_odds(outcomes: Array) -> float:
    """Of a tie, with one tie and one non-tie added to keep it finite."""
    states = np.bincount(np.append(outcomes & 3, outcomes >> 2), minlength=2)
    return float(np.log((states[TIE] + 1) / (states[NO_TIE] + 1)))


_STATES = states_of(_OUTCOMES)


@inlined
def _p_cell(a: float, b: float, ratio: float, first: int, second: int) -> Scored:
    """Holland and Leinhardt's cells, 1 : a : b : abR, summed over those that the outcome allows."""
    a = 0.0 if first == IMPOSSIBLE else a
    b = 0.0 if second == IMPOSSIBLE else b
    both = a * b * ratio
    seen00 = 1.0 if (first != TIE) & (second != TIE) else 0.0
    seen10 = a if (first != NO_TIE) & (second != TIE) else 0.0
    seen01 = b if (first != TIE) & (second != NO_TIE) else 0.0
    seen11 = both if (first != NO_TIE) & (second != NO_TIE) else 0.0
    seen = seen00 + seen10 + seen01 + seen11
    scale = 1 / (seen * (1 + a + b + both))
    return (
        ((seen10 + seen11) * (1 + b) - (seen00 + seen01) * (a + both)) * scale,
        ((seen01 + seen11) * (1 + a) - (seen00 + seen10) * (b + both)) * scale,
        (seen11 * (1 + a + b) - (seen00 + seen10 + seen01) * both) * scale,
        seen * seen * scale,
    )


@inlined
def _j_cell(a: float, b: float, ratio: float, first: int, second: int) -> Scored:
    """The cell with given margins and odds ratio: a root of a quadratic, taken without cancellation.

    The table is turned so that 1 means "as observed". Odds of 0 leave the other tie's margin,
    which is also what remains when a tie is summed out.
    """
    a = 0.0 if first >= UNOBSERVED else a
    b = 0.0 if second >= UNOBSERVED else b
    scale = 1 / ((1 + a) * (1 + b))
    tie1, tie2 = first == TIE, second == TIE
    a1, a0 = (a if tie1 else 1.0) * scale, (1.0 if tie1 else a) * scale
    b1, b0 = (b if tie2 else 1.0), (1.0 if tie2 else b)
    w1, w0 = (ratio if tie1 == tie2 else 1.0), (1.0 if tie1 == tie2 else ratio)
    x11, x10, x01, x00 = a1 * b1, a1 * b0, a0 * b1, a0 * b0
    along, across = w0 * (x11 - x00), w1 * (x10 - x01)
    linear = w1 * (x10 + x01 + 2 * x11) - along
    root = math.sqrt(
        along * along + across * across + 2 * w1 * w0 * ((x10 + x01) * (x00 + x11) + 4 * x11 * x00)
    )
    cell = (2 * w1 * x11 if linear > 0 else linear - root) / (linear + root if linear > 0 else 2 * (w1 - w0))
    margin1, margin2 = x11 + x10, x11 + x01
    only1, only2 = margin1 - cell, margin2 - cell
    slope = 1 / (cell * root)
    score1 = margin1 * (x01 + x00) * (w0 * cell + w1 * only2) * slope
    score2 = margin2 * (x10 + x00) * (w0 * cell + w1 * only1) * slope
    score3 = w1 * only1 * only2 * slope
    return (
        score1 if tie1 else -score1,
        score2 if tie2 else -score2,
        score3 if tie1 == tie2 else -score3,
        cell,
    )


@inlined
def _cell(marginal: bool, a: float, b: float, ratio: float, first: int, second: int) -> Scored:
    return _j_cell(a, b, ratio, first, second) if marginal else _p_cell(a, b, ratio, first, second)


@inlined
def _with_and_without(outcome: int) -> tuple[int, int]:
    """For a dyad with a fixed tie: its outcome with that as a plain tie, and with its other tie unknown."""
    first, second = _first(outcome), _second(outcome)
    if first == IMPOSSIBLE:
        return TIE + 4 * second, TIE + 4 * UNOBSERVED
    return first + 4 * TIE, UNOBSERVED + 4 * TIE


@inlined
def _any_cell(marginal: bool, a: float, b: float, ratio: float, outcome: int) -> Scored:
    """The reverse of a fixed tie is modelled given that tie: P(y | 1) = P(1, y) / P(1)."""
    if outcome < _WITH_FIXED:
        return _cell(marginal, a, b, ratio, _first(outcome), _second(outcome))
    whole, given = _with_and_without(outcome)
    joint = _cell(marginal, a, b, ratio, _first(whole), _second(whole))
    margin = _cell(marginal, a, b, ratio, _first(given), _second(given))
    return joint[0] - margin[0], joint[1] - margin[1], joint[2] - margin[2], joint[3] / margin[3]


@compiled
def score_in_place(marginal: bool, work: Floats, outcomes: Array) -> None:
    """Turn three rows of odds into the scores of their logs; the fourth row gets the probabilities."""
    a, b, ratio, cell = work[0], work[1], work[2], work[3]
    highest = 0
    for d in range(len(outcomes)):
        highest |= outcomes[d]
    # The two common loops have no branch, so that they work on several dyads at once.
    if highest >= _WITH_FIXED:
        for d in range(len(outcomes)):
            a[d], b[d], ratio[d], cell[d] = _any_cell(marginal, a[d], b[d], ratio[d], int(outcomes[d]))
    elif marginal:
        for d in range(len(outcomes)):
            first, second = _first(outcomes[d]), _second(outcomes[d])
            a[d], b[d], ratio[d], cell[d] = _j_cell(a[d], b[d], ratio[d], first, second)
    else:
        for d in range(len(outcomes)):
            first, second = _first(outcomes[d]), _second(outcomes[d])
            a[d], b[d], ratio[d], cell[d] = _p_cell(a[d], b[d], ratio[d], first, second)


def outcomes_of(first: Array, second: Array) -> Array:
    outcomes = np.asarray(np.minimum(first, IMPOSSIBLE) + 4 * np.minimum(second, IMPOSSIBLE), np.uint8)
    outcomes[(first == FIXED) | (second == FIXED)] += _WITH_FIXED
    return outcomes


def scored(
    marginal: bool, odds: Floats, outcomes: Array, times: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """Three rows of scores, and the outcomes' probabilities, at `odds * times`. `marginal` means j."""
    work = np.empty((4, len(outcomes)))
    np.multiply(odds, times, out=work[:3])
    score_in_place(marginal, work, outcomes)
    return work[:3], work[3]


@cache
def _alternatives(settled: int) -> tuple[Array, Bools]:
    """The `CELLS` by outcomes: that cell as an outcome, and whether it applies.

    States from `settled` up stay as they are.
    """
    states = np.where((_STATES == IMPOSSIBLE) & (_OUTCOMES >= _WITH_FIXED), FIXED, _STATES)
    cells, held = np.array(CELLS)[:, :, None], np.where(states == FIXED, TIE, NO_TIE)
    first, second = np.where(states < settled, cells, states).transpose(1, 0, 2)
    return outcomes_of(first, second), np.asarray(np.all((states < settled) | (cells == held), axis=1))


def observable_outcomes(outcomes: Array) -> list[tuple[Array, Bools]]:
    """For each of the `CELLS`, what these dyads would have shown, and whether it is an outcome of its own."""
    cells, applies = _alternatives(UNOBSERVED)
    return [(cell.take(outcomes), own.take(outcomes)) for cell, own in zip(cells, applies, strict=True)]


def _scored_cells(marginal: bool, odds: Floats, outcomes: Array, settled: int) -> tuple[Floats, Floats]:
    work = np.empty((len(CELLS), 4, len(outcomes)))
    for rows, cell, applies in zip(work, *_alternatives(settled), strict=True):
        rows[:3] = odds
        score_in_place(marginal, rows, cell.take(outcomes))
        rows[3] *= applies.take(outcomes)
    return work[:, :3], work[:, 3]


def probabilities(marginal: bool, odds: Floats, outcomes: Array) -> Floats:
    """The four `CELLS` by dyads. The outcomes serve only to say which ties are impossible or fixed."""
    return _scored_cells(marginal, odds, outcomes, IMPOSSIBLE)[1]


def tie_margins(cells: Floats) -> Floats:
    """From the four `CELLS` by dyads, the probabilities of ties: dyads by their two couples."""
    _, first_alone, second_alone, mutual = cells
    return np.column_stack([first_alone + mutual, second_alone + mutual])


def expected_information(marginal: bool, odds: Floats, outcomes: Array) -> Floats:
    """Of the ties that were observed: 3 by 3 by dyads."""
    scores, cells = _scored_cells(marginal, odds, outcomes, UNOBSERVED)
    return _summed_products(cells, scores)


def observed_information(marginal: bool, odds: Floats, outcomes: Array) -> Floats:
    """Minus the second derivatives of the log-probabilities: 3 by 3 by dyads.

    Both families' follow from the scores of the four cells. For j, differentiate the odds ratio twice.
    """
    if (fixed := outcomes >= _WITH_FIXED).any():
        whole, given = np.array(list(map(_with_and_without, _OUTCOMES.tolist())), np.uint8)[outcomes].T
        information = observed_information(marginal, odds, np.where(fixed, whole, outcomes))
        information[:, :, fixed] -= observed_information(marginal, odds[:, fixed], given[fixed])
        return information
    own, probability = scored(marginal, odds, outcomes)
    scores, cells = _scored_cells(marginal, odds, outcomes, IMPOSSIBLE)
    if marginal:
        information = _summed_products(np.outer([-1, 1, 1, -1], own[2]), scores)
        information[[0, 1], [0, 1]] -= own[:2] * (1 - odds[:2]) / (1 + odds[:2])
    else:
        information = _summed_products(cells - cells * agreeing(outcomes) / probability, scores)
    information += own[:, None] * own
    return information


def agreeing(outcomes: Array) -> Bools:
    """The `CELLS` by dyads: those that do not contradict what was observed."""
    table = [(_STATES[0] != 1 - first) & (_STATES[1] != 1 - second) for first, second in CELLS]
    return np.array(table).take(outcomes, axis=1)


def _summed_products(weights: Floats, scores: Floats) -> Floats:
    return np.asarray(np.einsum("cid,cjd->ijd", weights[:, None] * scores, scores))
