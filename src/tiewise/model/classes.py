"""Numbering the rows that are alike, and finding one pair to stand for all those of two such kinds."""

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Floats, Ints
from tiewise.network import Couples

_MOST_TRIES = 1_000_000
"""Pairs drawn in one round of the search for usual ones, which bounds its memory."""


def refined(classes: Ints, values: Array) -> Ints:
    """The classes split by these values, numbered from 0 as they first occur."""
    codes, distinct = pd.factorize(values)
    split: Ints = pd.factorize(classes * len(distinct) + codes)[0]
    return split


def of_kinds(kinds: Ints, couples: Couples) -> Couples:
    return Couples(kinds[couples.source], kinds[couples.target])


def representatives(
    kinds: Ints, combinations: Couples, unusual: Couples, random: np.random.Generator
) -> tuple[Couples, Floats]:
    """For each ascending combination of kinds: a pair that is not `unusual`, and how many such there are."""
    sizes, members = np.bincount(kinds), np.argsort(kinds, kind="stable")
    firsts, same = np.cumsum(sizes) - sizes, combinations.source == combinations.target
    taken = np.sort(of_kinds(kinds, unusual).ascending().keys)
    counts = sizes[combinations.source] * (sizes[combinations.target] - same) // (1 + same)
    counts -= np.searchsorted(taken, combinations.keys, "right") - np.searchsorted(taken, combinations.keys)
    combinations, counts = combinations[counts > 0], counts[counts > 0]

    def any_of(kind: Ints) -> Ints:
        return np.asarray(members[firsts[kind] + random.integers(sizes[kind])])

    keys, tries = np.full(len(counts), -1), 1
    while len(wanting := np.flatnonzero(keys < 0)):
        rows = np.repeat(wanting, tries)
        drawn = Couples(any_of(combinations.source[rows]), any_of(combinations.target[rows]))
        usual = (drawn.source != drawn.target) & ~drawn.ascending().among(unusual)
        keys[rows[usual]] = drawn.keys[usual]
        tries = min(4 * tries, 1 + _MOST_TRIES // len(wanting))
    return Couples.from_keys(keys), counts.astype(float)
