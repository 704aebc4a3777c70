"""Tie probabilities from how often simulations have the tie.

A share of N runs can be 0 or 1 by chance. So each pair gets one more run, which holds the mean share of the
pairs that started as it did: with no tie, one sent, one received, or both. That keeps the expected number of
ties, and every probability strictly between 0 and 1.
"""

from collections.abc import Iterable

import numpy as np

from tiewise.arrays import Floats
from tiewise.network import Couples
from tiewise.running import Run


def tie_probabilities(couples: Couples, before: Couples, draws: Iterable[Couples], runs: int) -> Floats:
    """`before` holds the ties that the `runs` draws started from."""
    order = np.argsort(couples.keys)
    keys = np.append(couples.keys[order], np.iinfo(np.int64).max)
    counts = np.zeros(len(couples))
    with Run("Tie probabilities", n_jobs=1) as run:
        for done, ties in enumerate(draws):
            drawn = ties.keys
            places = np.searchsorted(keys, drawn)
            counts[order[places[keys[places] == drawn]]] += 1
            run.report(done / runs)
    start = couples.among(before) + 2 * couples.reversed().among(before)
    usual = (np.bincount(start, counts) + 0.5) / (runs * np.bincount(start) + 1)
    return np.asarray((counts + usual[start]) / (runs + 1))
