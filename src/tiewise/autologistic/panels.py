"""Drawing each wave's outcomes given those drawn for the wave before.

Earlier outcomes enter only the terms that are linear in the modelled ones. So other earlier outcomes shift
each actor's log-odds by a constant, which a running chain takes as that actor's own effect.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.autologistic.binding import Bound
from tiewise.pstar.simulation.draws import Distribution, burn_in
from tiewise.running import Run

_FORGETTING, _FEWEST_SWEEPS = 5, 20
"""A wave is drawn after so many correlation times, but not before each actor has had many offers."""


def _shifts(bound: Bound, distribution: Distribution, position: int, before: Floats) -> Floats:
    """By actor, what these outcomes `before` the wave at `position` add to the log-odds in the data."""
    data = bound.data
    earlier = data.earlier.reshape(len(data.waves), -1).copy()
    earlier[position] = np.where(np.isnan(before), earlier[position], before)
    shifts, effects = np.zeros(len(before)), distribution.group_effects
    for k, statistic in enumerate(bound.statistics):
        if statistic.of_earlier and statistic.wave in (None, data.waves[position]):
            own = distribution.coefficients[k] + (0 if effects is None else effects[data.network.group, k])
            change = statistic.of_earlier(earlier.ravel()) - statistic.of_earlier(data.earlier)
            shifts += own * change.reshape(earlier.shape)[position]
    return shifts


def panels(
    bound: Bound,
    distribution: Distribution,
    starts: Iterable[tuple[Floats, Floats]],
    seed: np.random.SeedSequence,
    run: Run,
) -> Iterator[Floats]:
    """Modelled waves by actors, for each start: its coefficients, and the outcomes before the first wave."""
    data, chains = bound.data, replace(distribution, fitted=False).chains(seed, 1)
    steps = math.ceil(max(_FORGETTING * burn_in(chains, run, 1, _FORGETTING), _FEWEST_SWEEPS * chains.sweep))
    for coefficients, before in starts:
        distribution.set_parameters(chains, coefficients)
        drawn, effects = [before], np.zeros((1, 2 * len(before), 2))
        for position in range(len(data.waves)):
            effects[0, ::2] = _shifts(bound, distribution.at(coefficients), position, drawn[-1])[:, None]
            chains.set_actor_effects(effects)
            chains.draw(1, steps, run)
            drawn.append(bound.by_wave(chains.samplers[0].tracked)[position])
        yield np.array(drawn[1:])
