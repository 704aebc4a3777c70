"""Naming the effects that the data cannot identify."""

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.simulator import Simulations
from tiewise.arrays import Bools, Floats
from tiewise.errors import DataError, listing

_ROUNDING = 1e-9
"""A smaller eigenvalue of a correlation matrix, or relative difference of statistics, is 0."""
_PART = 0.05
"""An effect with a smaller part in a direction is not named."""
_AT_EXTREME = 0.8
"""If so many panels equal the data's statistic, and none lies beyond it, no finite estimate reaches it."""


def _names(panel: Panel, chosen: Bools) -> list[str]:
    return list(dict.fromkeys(panel.name_of(int(each)) for each in np.flatnonzero(chosen)))


def require_change(panel: Panel, idle: Bools) -> None:
    for process, name in enumerate(("ties", *panel.behaviours)):
        own = np.array([column.process == process for column in panel.columns])[panel.column_of]
        if idle[own].all():
            what = f"Nobody's {name!r}" if process else "No tie"
            advice = (
                "Use it as a covariate, not a behaviour"
                if process
                else "For a behaviour on fixed ties, use alaam"
            )
            raise DataError(
                f"{what} changed between two waves at which it was observed, so there is nothing to model. "
                f"{advice}."
            )


def dependent(covariance: Floats, among: Bools) -> Bools:
    """Which of these quantities are constant, or else in an exact linear relation."""
    found, own = np.zeros(len(among), bool), covariance[np.ix_(among, among)]
    spread = np.sqrt(np.diag(own))
    if (constant := spread < _ROUNDING).any():
        found[among] = constant
        return found
    values, axes = np.linalg.eigh(own / np.outer(spread, spread))
    found[among] = (np.abs(axes[:, values < _ROUNDING]) > _PART).any(axis=1)
    return found


def unidentified(panel: Panel, which: Bools) -> DataError:
    names = _names(panel, which)
    if (shared := _names(panel, which & ~panel.is_own)) and shared != names:
        return DataError(
            f"These data cannot tell {listing(shared)} from each group's own "
            f"{listing(_names(panel, which & panel.is_own))}. Leave out an effect. For a covariate of whole "
            "groups, fit them apart and explain their differences with meta."
        )
    if len(names) == 1:
        return DataError(
            f"These data cannot identify {names[0]}: it has no bearing on what the actors can choose or on "
            "what was observed, as when a covariate is the same for all. Leave it out."
        )
    return DataError(
        f"These data cannot tell {listing(names)} apart: in every simulation, one follows from the others or "
        "has no bearing on the outcome. Leave out one of them."
    )


def require_finite(panel: Panel, simulations: Simulations, observed: Floats) -> None:
    """Refuse an effect whose observed statistic is the least or the most that is possible."""
    totals, target = simulations.statistics.sum(axis=1), observed.sum(axis=0)
    signs = np.sign(totals - target) * (np.abs(totals - target) > _ROUNDING * (1 + np.abs(target)))
    for column, own in zip(panel.columns, signs.T, strict=True):
        if not column.is_rate and np.ptp(own) == 1 and np.mean(own == 0) > _AT_EXTREME:
            end, sign = ("least", "minus") if own.max() > 0 else ("most", "plus")
            raise DataError(
                f"These data cannot identify {column.name}: its statistic is the {end} that is possible, so "
                f"its estimate would be {sign} infinity. Leave it out, or use a broader effect."
            )
