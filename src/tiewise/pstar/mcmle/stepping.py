"""Reaching the maximum by short Newton steps from the model without dependence.

Where partners' outcomes are very alike, whole clusters of actors change together, and a sound model spreads
over several modes. A taper keeps only the middle of that spread, so its maximum has far too much contagion,
and chains that start there stick in one mode. From independence, each step leads to a model whose draws
overlap those of the last, so the chains mix freely all the way if they do at the maximum.

The constants were chosen by trial.
"""

import math

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.diagnostics import effective_size
from tiewise.model.linalg import inverse
from tiewise.pstar.mcmle.search import Search

_DRAWS, _BURN_IN, _EFFECTIVE = 400, 40, 100
"""Per chain and step. The draws are spaced further until the slowest statistic has the last number in all."""
_LONGEST, _ARRIVED, _WORSE = 0.7, 0.25, 0.5
"""In standard errors: the longest step, the distance that ends the steps, and the most that one may add."""
_MOST_ROUNDS, _WIDEST_SPACING, _MOST_STEPS = 100, 200, 150_000_000
"""In rounds, in sweeps between draws, and in steps of the chains: some ten seconds."""


def step_from(search: Search, values: Floats) -> Floats | None:
    """Move `search` near the maximum. Return the statistics' covariance in its basis, or None on failure."""
    basis, chains, first_step = search.parameters.basis, search.chains, search.steps
    search.values, search.interval, search.count = values, search.sweep, _DRAWS
    safe, states, last = values, chains.samplers, math.inf
    for _ in range(_MOST_ROUNDS):
        search.run.report(0, "finding a start")
        chains.fork(len(states))
        deviations = search.deviations(_BURN_IN + _DRAWS)[:, _BURN_IN:] @ basis
        flat, effective = deviations.reshape(-1, basis.shape[1]), float(effective_size(deviations).min())
        mean, spread = flat.mean(axis=0), np.atleast_2d(np.cov(flat.T))
        try:
            step = -inverse(spread) @ mean
            distance = math.sqrt(abs(step @ mean))
        except np.linalg.LinAlgError:  # some statistic never moved
            distance = math.inf
        if effective >= _EFFECTIVE and distance < last + _WORSE:
            safe, states, last = search.values, chains.samplers, distance
            search.values = safe + basis @ step / max(1, distance / _LONGEST)
            if distance < _ARRIVED + math.sqrt(len(mean) / effective):
                return spread
        else:
            # The chains are slow, or caught in one mode, as they are after a step too far.
            search.values, chains.samplers = (safe + search.values) / 2, states
            search.interval *= 2 if effective < _EFFECTIVE else 1
        if search.interval > _WIDEST_SPACING * search.sweep or search.steps - first_step > _MOST_STEPS:
            break
    return None
