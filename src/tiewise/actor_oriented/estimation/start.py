"""Where the search starts, and how far rates and groups' own coefficients may go. All are closed forms."""

from dataclasses import dataclass

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.binding.periods import Transition
from tiewise.arrays import Bools, Floats

STOPPED = -50.0
"""The log rate of a process that did not change: in effect a rate of 0."""
_OPPORTUNITIES_PER_CHANGE = 2.0
"""Some opportunities change nothing, and some changes are undone. Published fits have from 1.5 to 5."""
_MOST_PER_CHANGE, _LEAST_CEILING = 25.0, 10.0
"""At a rate of so many times the changes per actor, and that at least, a period forgets its start."""
_FURTHEST_OWN = 6.0
"""A group's own density or linear shape that is so far from its start makes one outcome all but certain."""


@dataclass(frozen=True, eq=False)
class Bounded:
    """By parameter."""

    start: Floats
    lowest: Floats
    highest: Floats
    idle: Bools
    """Those of a process that did not change in any of their periods, and those that are held at 0."""


def answering(period: Transition, process: int) -> float:
    """How many actors' changes were seen."""
    if process:
        return float(period.compiled.measured[process - 1].sum())
    others = max(int(period.counted.sum()) - 1, 1)
    return period.pairs * (1 if period.group.network.directed else 2) / others


def _density(period: Transition) -> float:
    """With this effect alone, the odds of a tie settle at exp(2θ), or at about exp(3θ) if both must agree."""
    first, last = (period.counted_of(period.ties(period.wave + end)) for end in (0, 1))
    creating = (len(last - first) + 0.5) / (period.pairs - len(first) + 1)
    dropping = (len(first - last) + 0.5) / (len(first) + 1)
    return float(np.log(creating / dropping) / (3 if period.specification.pairing == "confirmation" else 2))


def starting_values(panel: Panel, observed: Floats) -> Bounded:
    """Rates from the amounts of change, the density from the ties made and lost, and 0 for the rest."""
    start, shape = np.zeros(observed.shape), observed.shape
    lowest, highest, changed = np.full(shape, -np.inf), np.full(shape, np.inf), np.zeros(shape)
    for number, column in enumerate(panel.columns):
        if column.is_rate:
            changes = observed[:, number]
            each = changes / [max(answering(period, column.process), 1) for period in panel.periods]
            if not column.process and panel.specification.pairing == "forcing":
                each = each / 2
            with np.errstate(divide="ignore"):
                start[:, number] = np.maximum(np.log(_OPPORTUNITIES_PER_CHANGE * each), STOPPED)
            highest[:, number] = np.log(np.maximum(_MOST_PER_CHANGE * each, _LEAST_CEILING))
        elif column.name == "density" and not column.held:
            start[:, number] = [_density(period) for period in panel.periods]
        if column.own:
            lowest[:, number], highest[:, number] = start[:, number] + [[-_FURTHEST_OWN], [_FURTHEST_OWN]]
        changed[:, number] = changes * (not column.held)
    uses = panel.vector(np.ones(shape))
    start, lowest, highest = (panel.vector(each) / uses for each in (start, lowest, highest))
    return Bounded(start, lowest, highest, idle=panel.vector(changed) == 0)
