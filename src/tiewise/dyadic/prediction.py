"""Probabilities under an estimate: averaged over a posterior, or at the fitted effects."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.cells import CELLS, TIE, UNOBSERVED, probabilities
from tiewise.dyadic.coefficients import Coefficients
from tiewise.dyadic.design import Design
from tiewise.dyadic.dyads import Dyads
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate
from tiewise.running import Run

_AVERAGED_DRAWS = 500
_STEP = 1e-4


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


def mean_cells(design: Design, estimate: Estimate) -> Floats:
    """The four cells by dyads."""
    rows, total = spaced_parameters(estimate), np.zeros((4, len(design.outcomes)))
    with Run("Prediction", n_jobs=1) as run:
        for done, parameters in enumerate(rows):
            total += probabilities(design.marginal, design.odds(parameters), design.outcomes)
            run.report(done / len(rows))
    return total / len(rows)


def given_reverse(dyads: Dyads, design: Design, estimate: Estimate, wave: int) -> Floats:
    """The probability of each modelled tie of a wave, given its reverse where that was observed."""
    rows = dyads.rows[wave]
    cells, states = mean_cells(design.within(rows), estimate), dyads.states[rows]
    chances = []
    for side, tied in enumerate(np.array(CELLS).T == TIE):
        reverse = np.array(CELLS)[:, 1 - side, None]
        likely = cells * ((reverse == states[:, 1 - side]) | (states[:, 1 - side] >= UNOBSERVED))
        chances.append(likely[tied].sum(axis=0) / likely.sum(axis=0))
    return np.column_stack(chances)[dyads.modelled[rows]]


def _slopes(dyads: Dyads, design: Design, parameters: Floats) -> Floats:
    """How a tie's probability changes, on average, with its own `mu`, the reverse tie's, and `rho`."""
    odds = design.odds(parameters)
    ties = [
        (cells[1:3] + cells[3]).sum(axis=1)
        for times in (np.ones(3), *np.exp(_STEP * np.eye(3)))
        for cells in [probabilities(design.marginal, odds * times[:, None], design.outcomes)]
    ]
    by = (np.array(ties[1:]) - ties[0]) / (_STEP * dyads.possible.sum())
    return np.array([by[0, 0] + by[1, 1], by[0, 1] + by[1, 0], 0.0 if design.marginal else by[2].sum()])


def marginal_effects(
    dyads: Dyads, design: Design, coefficients: Coefficients, estimate: Estimate
) -> MarginalEffects:
    """A symmetric predictor changes for both ties of a dyad at once. In the j family `rho` moves no tie."""
    shares = np.zeros((len(coefficients.names), 3))
    both = design.levels[:, dyads.possible.all(axis=1)]
    for k, part in enumerate(coefficients.parts):
        symmetric = part == "density" and np.array_equal(design.fixed[both[2], k], design.fixed[both[5], k])
        shares[k] = (0, 0, 1) if part == "reciprocity" else (1, symmetric, 0)
    limits = estimate.limits
    kept = [k for k, first in enumerate(coefficients.intercepts) if k != first and np.isfinite(limits[k])]

    def effects(parameters: Floats) -> Floats:
        values = coefficients.report @ parameters[: design.coefficients]
        return np.asarray(values * (shares @ _slopes(dyads, design, parameters)))[kept]

    names, rows = [coefficients.names[k] for k in kept], spaced_parameters(estimate)
    found = np.array([effects(parameters) for parameters in rows])
    if estimate.draws is None:
        steps = 0.01 * estimate.arrays["error_axes"].T
        spread = np.array([effects(rows[0] + step) - effects(rows[0] - step) for step in steps]) / 0.02
        spread = spread.reshape(len(steps), len(kept))
    else:
        spread = (found - found.mean(axis=0)) / np.sqrt(len(found) - 1)
    words = ["slope"] * len(names), ["all pairs"] * len(names)
    return MarginalEffects(names, found.mean(axis=0), spread.T @ spread, *words)
