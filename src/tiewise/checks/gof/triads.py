"""The triad census (Holland & Leinhardt 1976), from triangles and degrees alone.

Every two dyads with a tie at one actor are first taken for an open two-path, and every dyad with a tie for
alone in its triads. Each triangle then corrects that, and the empty triads are those that remain.
"""

from itertools import combinations_with_replacement

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.checks.graphs import BOTH, IN, OUT, Graphs, triad_code
from tiewise.terms.triad_types import TRIAD_CODES, TRIAD_TYPES, types_by_code

UNDIRECTED = ("no tie", "one tie", "two-path", "triangle")
_SYMMETRIC = [TRIAD_TYPES.index(name) for name in ("003", "102", "201", "300")]
_TYPE = types_by_code([(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)])
"""The position in the census of each `triad_code`, which has the bits OUT and IN for each dyad."""


def _corrections() -> Floats:
    """By code of a triangle: what it adds to a census that took it for three two-paths."""
    rows = np.zeros((TRIAD_CODES, len(TRIAD_TYPES)))
    for ij in (OUT, IN, BOTH):
        for ik in (OUT, IN, BOTH):
            for jk in (OUT, IN, BOTH):
                code = triad_code(ij, ik, jk)
                rows[code, _TYPE[code]] += 1
                for opened in ((0, ik, jk), (ij, 0, jk), (ij, ik, 0)):
                    rows[code, _TYPE[triad_code(*opened)]] -= 1
                for alone in (ij, ik, jk):
                    rows[code, _TYPE[alone]] += 1
    return rows


_CORRECTIONS = _corrections()


def triad_census(graphs: Graphs, group_size: Ints, directed: bool) -> Floats:
    """Triples within groups, by type. `group_size` is that of each actor's group; 0 leaves it out."""
    census, partners = graphs.triangles[1] @ _CORRECTIONS, graphs.partners
    for one, other in combinations_with_replacement((OUT, IN, BOTH), 2):
        pairs = np.vecdot(partners[one], partners[other] - (one == other))
        census[:, _TYPE[triad_code(one, other, 0)]] += pairs / (2 if one == other else 1)
    # A dyad is alone with each third actor that is tied to neither end. Each end holds half of that count.
    thirds = group_size - 2 * partners.sum(axis=0)
    for state in (OUT, IN, BOTH):
        census[:, _TYPE[state]] += np.vecdot(partners[state], thirds) / 2
    sizes = group_size[group_size > 0]
    census[:, 0] = int(((sizes - 1) * (sizes - 2)).sum()) // 6 - census.sum(axis=1)
    return np.asarray(census if directed else census[:, _SYMMETRIC])
