"""Naming the effects that the data cannot identify."""

from collections.abc import Mapping

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.batches import pseudo_inverse
from tiewise.actor_oriented.estimation.start import answering
from tiewise.actor_oriented.simulator import Simulations
from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError, DataError, listing

_ROUNDING = 1e-9
"""A smaller eigenvalue of a correlation matrix, or relative difference of statistics, is 0."""
_OFF = 0.01
"""A panel departs from a relation if it misses it by so many standard deviations."""
_PART = 0.05
"""An effect with a smaller part in a direction is not named."""
_TRIMMINGS, _KEPT = 3, 0.96
"""So a tenth of the panels may be exceptions. In a fit that has run off and seems converged, 1% are."""


def _names(panel: Panel, chosen: Bools) -> list[str]:
    return list(dict.fromkeys(panel.name_of(int(each)) for each in np.flatnonzero(chosen)))


def require_change(panel: Panel, idle: Bools) -> None:
    for process, name in enumerate(("ties", *panel.behaviours)):
        seen = np.bincount(
            [each.wave for each in panel.periods], [answering(each, process) for each in panel.periods]
        )
        if not seen.all():
            first, last = panel.network.wave_names[seen.argmin() :][:2]
            raise DataError(
                f"Nobody's {name} can be compared between waves {first} and {last}, for want of answers at "
                "both. Leave out a wave, with select(waves=)."
            )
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


def unattained(panel: Panel, which: Bools, reached: Mapping[str, float]) -> ConvergenceError:
    return ConvergenceError(
        f"These data cannot identify {listing(_names(panel, which))}: the statistics hardly respond to "
        "them, or no finite values reproduce the data. Leave out one of them, or add waves or groups.",
        reached,
    )


def ran_off(panel: Panel, furthest: int, reached: Mapping[str, float]) -> ConvergenceError:
    return ConvergenceError(
        f"No finite values reproduce these data: the estimates ran off, and {panel.name_of(furthest)} "
        "furthest. Leave it out. If it has a covariate with a few extreme values, try the logarithm.",
        reached,
    )


def _usual_relations(deviations: Floats) -> Floats:
    """As columns, the sums of deviations that are 0 in all panels but a few, which stand out by leverage."""
    for _ in range(_TRIMMINGS):
        leverages = np.sum(deviations @ pseudo_inverse(deviations.T @ deviations) * deviations, axis=1)
        deviations = deviations[np.argsort(leverages)[: int(_KEPT * len(deviations))]]
    values, axes = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    return np.asarray(axes[:, values < _ROUNDING])


def require_finite(panel: Panel, simulations: Simulations, observed: Floats, conditional: bool) -> None:
    """Refuse data in which a statistic, or a sum of several, is the least or the most that is possible.

    As the estimates run off, nearly all panels reproduce that sum exactly, and the rest lie on one side.
    """
    deviations = (simulations.statistics - observed).sum(axis=1)
    deviations[np.abs(deviations) < _ROUNDING * np.abs(observed).sum(axis=0)] = 0
    spread = np.sqrt(np.mean(deviations**2, axis=0))
    deviations = deviations / np.where(spread > 0, spread, 1)
    matched = np.array([not column.held for column in panel.columns])
    matched[0] = not conditional  # the amount of change
    for weights in (np.eye(len(matched))[:, matched] @ _usual_relations(deviations[:, matched])).T:
        sums = deviations @ weights
        sides = np.unique(np.sign(sums[np.abs(sums) > _OFF]))
        if len(sides) > 1:
            continue
        involved = np.abs(weights) > _PART * np.abs(weights).max()
        names = [column.name for column, own in zip(panel.columns, involved, strict=True) if own]
        if not len(sides) and len(names) == 1:
            raise DataError(
                f"These data cannot identify {names[0]}: every simulation has exactly the observed "
                "statistic, as when its configuration never occurs and the estimate would be infinite. "
                "Leave it out."
            )
        if not len(sides):
            raise unidentified(panel, involved[panel.column_of])
        if len(names) > 1:
            raise DataError(
                f"These data cannot identify {listing(names)}: together their statistics are as extreme as "
                "is possible, as when every tie joins the same sex, so the estimates would "
                "be infinite. Leave out an effect, or give the pairs that cannot change as impossible= or "
                "fixed= when reading."
            )
        end, sign = ("least", "minus") if sides[0] * weights[involved][0] > 0 else ("most", "plus")
        raise DataError(
            f"These data cannot identify {names[0]}: its statistic is the {end} that is possible, so its "
            f"estimate would be {sign} infinity. Leave it out, or use a broader effect."
        )
