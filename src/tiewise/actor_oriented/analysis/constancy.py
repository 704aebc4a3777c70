"""The score-type test that coefficients are the same in every period (Lospinoso et al. 2011).

The alternative gives each effect a coefficient for each period, whose statistic is that period's alone. The
fit's own simulations hold all that the test needs. An effect's test takes the others to be constant.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.actor_oriented.analysis.scores import residual_weights, spread_of
from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.solver import Solution
from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.pstar.notes import ChiSquare, constancy_note

_IMPLIED = 1e-8
"""A direction with a smaller share of its statistics' variance follows from the model's own statistics."""
_SIGNIFICANCE = 0.05


def _chi_square(residuals: Floats, covariance: Floats) -> ChiSquare:
    from scipy.special import chdtrc  # SciPy would slow the start of a fit to two waves

    variances, axes = np.linalg.eigh(covariance)
    kept = variances > _IMPLIED
    statistic, freedom = float(np.sum((residuals @ axes[:, kept]) ** 2 / variances[kept])), int(kept.sum())
    return ChiSquare(statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else np.nan)


def _tests(panel: Panel, solution: Solution) -> list[ChiSquare]:
    """Of all the effects together, and then of each."""
    batch, waves = solution.pooled, np.array([period.wave for period in panel.periods])
    effects = np.eye(len(panel.columns))[[not column.is_rate for column in panel.columns]]
    later = waves[:, None] == np.arange(1, waves.max() + 1)
    further = np.einsum("ec,pw->pewc", effects, later).reshape(len(waves), -1, len(panel.columns))
    weights = residual_weights(panel, batch, np.ones(len(panel.columns), bool), solution.free, further)
    weights /= spread_of(further, batch)[:, None]
    residuals = -np.einsum("ptc,pc->t", weights, batch.controlled(batch.slopes))
    covariance = np.sum(weights @ batch.variance @ weights.swapaxes(1, 2), axis=0)
    every = np.arange(len(residuals))
    parts = [every, *np.split(every, len(effects))]
    return [_chi_square(residuals[own], covariance[np.ix_(own, own)]) for own in parts]


def with_constancy(panel: Panel, solution: Solution, estimate: Estimate) -> Estimate:
    """With the joint test as a note, and every test in its arrays."""
    if len(panel.network.wave_names) < 3 or all(column.is_rate for column in panel.columns):
        return estimate
    joint, *by_effect = _tests(panel, solution)
    if not joint.freedom:
        return estimate
    advice = []
    if joint.p_value < _SIGNIFICANCE:
        advice.append(
            "The coefficients differ between waves. constant_coefficients(fit) (tiewise "
            "constant-coefficients FIT) shows which do."
        )
    return replace(
        estimate,
        notes=(*estimate.notes, constancy_note(joint)),
        advice=(*estimate.advice, *advice),
        arrays={**estimate.arrays, "constancy": np.array([joint, *by_effect])},
    )


def constancy_table(panel: Panel, estimate: Estimate) -> pd.DataFrame:
    if "constancy" not in estimate.arrays:
        raise TiewiseError(
            "To compare periods takes three waves or more, with changes in at least two periods. This fit "
            "has no such test."
        )
    labels = {"all": "All effects together"} | {
        column.name: column.label for column in panel.columns if not column.is_rate
    }
    index = pd.Index(list(labels), name="name")
    table = pd.DataFrame(estimate.arrays["constancy"], index, ["statistic", "df", "p_value"])
    return table.astype({"df": int}).assign(label=list(labels.values()))
