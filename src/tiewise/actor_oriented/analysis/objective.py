"""Each effect's statistic for an imagined actor, from the kernel that the ministeps use.

Every attribute but the one in question is at its mean.
"""

import ctypes
from collections.abc import Sequence

import numpy as np

from tiewise.actor_oriented.binding.periods import Transition
from tiewise.actor_oriented.effects.registry import Effect
from tiewise.actor_oriented.process.choice import LEVELS, STAY, Choice, pairs_of
from tiewise.actor_oriented.process.state import PROBES, graph_of
from tiewise.actor_oriented.process.sums import LANES
from tiewise.actor_oriented.variables import Variable
from tiewise.arrays import Bools, Floats
from tiewise.network import Couples

_KERNEL = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
"""`kernel(choice, settings, out)`."""
_ROOM = LEVELS + 2 * LANES
"""Of a kernel's row, which has spare places on both sides."""
_ROUNDING = 1e-9


def _statistics(
    period: Transition,
    effects: Sequence[Effect],
    variable: Variable,
    values: Floats,
    ties: Couples,
    nodes: int,
    place: int,
) -> Floats:
    """Effects by the ego's value by all the others'. The ego is a probe, whom no covariate lists."""
    directed, ego = period.group.network.directed, period.actors
    choice = Choice(
        graph=graph_of(ties, nodes, directed),
        actors=period.actors,
        ego=ego,
        count=1,
        alters=[ego + 1],
        place=np.where(np.arange(nodes) == ego + 1, 0, -1),
        levels=np.ones(LEVELS),
        values=np.zeros((len(period.group.variables), nodes)),
        unobserved=pairs_of(Couples.none(), nodes, True),
        spare=np.zeros(_ROOM),
    )
    kept: list[object] = []
    calls = [
        (_KERNEL(each.kernel.address()), each.settings(period.actors, directed, kept)) for each in effects
    ]
    centred, out = variable.centred(values), np.zeros((len(effects), len(values), len(values), _ROOM))
    for row, column in np.ndindex(len(values), len(values)):
        choice.values[variable.row] = centred[column]
        choice.values[variable.row, ego] = centred[row]
        choice.levels[:-1] = centred[row] + np.arange(LEVELS - 1) - STAY
        for number, (kernel, settings) in enumerate(calls):
            kernel(choice.address, settings.address, out[number, row, column, LANES:].ctypes.data)
    return out[..., LANES + place]


def of_tie(period: Transition, effects: Sequence[Effect], variable: Variable, values: Floats) -> Floats:
    """What a tie adds, between two actors who have no other ties."""
    return _statistics(period, effects, variable, values, Couples.none(), period.actors + PROBES, 0)


def of_behaviour(
    period: Transition, effects: Sequence[Effect], variable: Variable, values: Floats, alters: int
) -> Floats:
    """For an actor who has mutual ties to so many alters."""
    ego = period.actors
    ties = Couples(np.full(alters, ego), ego + 1 + np.arange(alters))
    ties = ties | ties.reversed() if period.group.network.directed else ties
    return _statistics(period, effects, variable, values, ties, ego + alters + PROBES, STAY)


def varies(statistics: Floats, axis: int | tuple[int, ...]) -> Bools:
    """By effect, whether its table changes along these axes by more than rounding error."""
    change = np.ptp(statistics, axis=axis).reshape(len(statistics), -1).max(axis=1)
    return np.asarray(change > _ROUNDING * np.abs(statistics).max(axis=(1, 2)))
