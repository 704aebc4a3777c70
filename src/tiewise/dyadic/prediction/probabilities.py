"""Probabilities under an estimate: averaged over a posterior, or at the fitted effects."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import CELLS, TIE, UNOBSERVED, probabilities
from tiewise.model.estimate import Estimate
from tiewise.running import Run

_AVERAGED_DRAWS = 500
"""Independent draws would leave a Monte Carlo error of 4.5% of a posterior SD."""


def all_parameters(estimate: Estimate) -> Floats:
    """A row for each posterior draw, or the one row of a likelihood fit."""
    stored = estimate.arrays["parameters"]
    return stored.reshape(-1, stored.shape[-1])


def some_parameters(estimate: Estimate, count: int, random: np.random.Generator) -> list[Floats]:
    """Rows at random, without repeats while there are others left."""
    rows = all_parameters(estimate)
    return [rows[k] for k in np.resize(random.permutation(len(rows)), count)]


def spaced_parameters(estimate: Estimate) -> Floats:
    rows = all_parameters(estimate)
    return rows[:: max(len(rows) // _AVERAGED_DRAWS, 1)].astype(float)


def uncertain_parameters(estimate: Estimate) -> Floats:
    """For intervals: the spaced rows, stretched as the coefficients' errors were for differing groups."""
    rows = spaced_parameters(estimate)
    if (stretch := estimate.arrays.get("group_stretch")) is None:
        return rows
    return np.asarray(rows + (rows - rows.mean(axis=0))[:, : stretch.shape[1]] @ stretch.T)


def mean_cells(design: Design, estimate: Estimate) -> Floats:
    """The four cells by dyads."""
    rows, total = spaced_parameters(estimate), np.zeros((len(CELLS), len(design.outcomes)))
    with Run("Prediction", n_jobs=1) as run:
        for done, parameters in enumerate(rows):
            total += probabilities(design.marginal, design.odds(parameters), design.outcomes)
            run.report(done / len(rows))
    return total / len(rows)


def given_reverse(dyads: Dyads, design: Design, estimate: Estimate, wave: int) -> Floats:
    """The probability of each modelled tie of a wave, given its reverse where that was observed."""
    rows = dyads.rows[wave]
    cells, states = mean_cells(design.within(rows), estimate), dyads.states[rows]
    by_side = []
    for side, tied in enumerate(np.array(CELLS).T == TIE):
        reverse = np.array(CELLS)[:, 1 - side, None]
        likely = cells * ((reverse == states[:, 1 - side]) | (states[:, 1 - side] >= UNOBSERVED))
        by_side.append(likely[tied].sum(axis=0) / likely.sum(axis=0))
    return np.column_stack(by_side)[dyads.modelled[rows]]
