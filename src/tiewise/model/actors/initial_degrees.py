"""How active and how popular each actor already was in the waves that a temporal model takes as given."""

from collections.abc import Mapping

import numpy as np

from tiewise.arrays import Floats
from tiewise.network import Couples, Network

_HALF_TIE = 0.5
"""Added to the ties and to the non-ties, it keeps a degree's log-odds finite."""


def _log_odds(ties: Floats, pairs: Floats) -> Floats:
    return np.asarray(np.log((ties + _HALF_TIE) / (pairs - ties + _HALF_TIE)))


def given_degrees(network: Network, modelled: Mapping[int, Couples], depth: int, relation: int = 0) -> Floats:
    """By actor, the log-odds of sending a given tie and of receiving one, less those of the wave's density.

    `modelled` has each modelled wave's couples. A pair's given ties are those just before the first wave at
    which it is modelled. That is later for those who joined late or did not answer. Undirected ties have
    one column.
    """
    size, begun = len(network.ids), Couples.none()
    sums = np.zeros((3, size, 2))
    for wave, couples in modelled.items():
        new = ~couples.among(begun)
        for earlier in range(wave - depth, wave):
            tied = couples.among(network.tie_couples(earlier, relation))
            density = np.full(len(tied), tied.sum() / max(len(tied), 1))
            for total, values in zip(sums, (tied, density, np.ones(len(tied))), strict=True):
                for side, actors in enumerate((couples.source, couples.target)):
                    total[:, side] += np.bincount(actors[new], values[new], size)
        begun |= couples[new]
    ties, expected, pairs = sums if network.directed else sums.sum(axis=2, keepdims=True)
    return _log_odds(ties, pairs) - _log_odds(expected, pairs)
