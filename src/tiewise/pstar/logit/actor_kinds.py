"""Nodes that no term tells apart. One pair of two such kinds can stand for all the others."""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.classes import of_kinds
from tiewise.network import Couples


def averaged(kinds: Ints, couples: Couples, values: Floats, directed: bool) -> Floats:
    """Each couple's value replaced by the mean over the couples of the same two kinds."""
    combinations = of_kinds(kinds, couples)
    alike = np.unique((combinations if directed else combinations.ascending()).keys, return_inverse=True)[1]
    return np.asarray((np.bincount(alike, values) / np.bincount(alike))[alike])
