"""A plain Gibbs sampler of ERGMs on dense matrices. It shares no code with tiewise.

Each free tie in turn is drawn given all the others, with log-odds θ·δ. A geometrically weighted term gives
a count of s the weight w(s) = (1 - r^s) / (1 - r), where r = 1 - exp(-decay), so one more adds r^s.
"""

import numpy as np
from numba import njit

DEPENDENT = ("mutual", "gwesp", "gwdsp", "gwdeg")
"""The terms that read other ties, as ordered in `structure`. The last two are for undirected ties."""


@njit(cache=True)
def _set_arc(ties, paths, i, j, value):
    """Keeps `paths` equal to `ties @ ties`."""
    step = value - ties[i, j]
    if step:
        ties[i, j] = value
        for k in range(len(ties)):
            paths[i, k] += step * ties[j, k]
            paths[k, j] += step * ties[k, i]


@njit(cache=True)
def _set_tie(ties, paths, i, j, value, directed):
    _set_arc(ties, paths, i, j, value)
    if not directed:
        _set_arc(ties, paths, j, i, value)


@njit(cache=True)
def _structural_odds(ties, paths, i, j, structure, powers):
    """The dependent terms' part of the log-odds of i→j, which must be absent. `powers[s]` is r^s."""
    mutual, gwesp, gwdsp, gwdegree = structure
    total = mutual * ties[j, i]
    if gwesp or gwdsp:
        total += gwesp * (1 - powers[paths[i, j]]) / (1 - powers[1])
        for k in range(len(ties)):
            if ties[j, k] and k != i:
                total += (gwesp * ties[i, k] + gwdsp) * powers[paths[i, k]]
            if ties[k, i] and k != j:
                total += (gwesp * ties[k, j] + gwdsp) * powers[paths[k, j]]
    if gwdegree:
        total += gwdegree * (powers[ties[i].sum()] + powers[ties[j].sum()])
    return total


@njit(cache=True)
def _sweep(ties, pairs, paths, linear, structure, powers, directed, limit, sweeps, random):
    for _ in range(sweeps):
        for pair in range(len(pairs)):
            i, j = pairs[pair]
            _set_tie(ties, paths, i, j, 0, directed)
            log_odds = linear[i, j] + _structural_odds(ties, paths, i, j, structure, powers)
            if random.random() * (1 + np.exp(-log_odds)) < 1 and ties[i].sum() < limit:
                _set_tie(ties, paths, i, j, 1, directed)


def _powers(decay, size):
    return (1 - np.exp(-decay)) ** np.arange(size + 1)


def draw(start, free, linear, structure, decay, *, directed, limit, sweeps, random):
    """A network in which only the `free` pairs differ from `start`. `linear` is the rest of the log-odds."""
    ties, size = start.astype(np.int64), len(start)
    pairs = np.argwhere(free if directed else np.triu(free))
    _sweep(
        ties,
        pairs,
        ties @ ties,
        linear,
        structure,
        _powers(decay, size),
        directed,
        limit or size,
        sweeps,
        random,
    )
    return ties.astype(bool)


@njit(cache=True)
def _all_odds(ties, paths, structure, powers, directed):
    found = np.zeros(ties.shape)
    for i, j in np.ndindex(ties.shape):
        if i != j:
            value = ties[i, j]
            _set_tie(ties, paths, i, j, 0, directed)
            found[i, j] = _structural_odds(ties, paths, i, j, structure, powers)
            _set_tie(ties, paths, i, j, value, directed)
    return found


def structural_odds(ties, structure, decay, *, directed):
    """The dependent terms' part of every tie's log-odds, given the other ties."""
    ties = ties.astype(np.int64)
    return _all_odds(ties, ties @ ties, structure, _powers(decay, len(ties)), directed)
