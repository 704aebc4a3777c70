"""The triad census (Holland & Leinhardt 1976), from triangles and degrees alone."""

from itertools import combinations_with_replacement, permutations

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.checks.gof.counting import BOTH, IN, OUT, Graphs, triad_code

_EXAMPLES = {
    "003": "",
    "012": "ab",
    "102": "ab ba",
    "021D": "ba bc",
    "021U": "ab cb",
    "021C": "ab bc",
    "111D": "ab ba cb",
    "111U": "ab ba bc",
    "030T": "ab bc ac",
    "030C": "ab bc ca",
    "201": "ab ba bc cb",
    "120D": "ba bc ac ca",
    "120U": "ab cb ac ca",
    "120C": "ab bc ac ca",
    "210": "ab bc cb ac ca",
    "300": "ab ba bc cb ac ca",
}
DIRECTED = tuple(_EXAMPLES)
UNDIRECTED = ("no tie", "one tie", "two-path", "triangle")
_SYMMETRIC = [DIRECTED.index(name) for name in ("003", "102", "201", "300")]


def _types() -> Ints:
    """The position in the census of each `triad_code`."""
    types = np.zeros(64, np.int64)
    for position, ties in enumerate(_EXAMPLES.values()):
        for i, j, k in permutations("abc"):
            states = (OUT * (dyad in ties) + IN * (dyad[::-1] in ties) for dyad in (i + j, i + k, j + k))
            types[triad_code(*states)] = position
    return types


_TYPE = _types()


def _corrections() -> Floats:
    """By code of a triangle: what it adds to a census that took it for three two-paths."""
    rows = np.zeros((64, len(DIRECTED)))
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
        census[:, _TYPE[triad_code(one, other, 0)]] += pairs / (1 + (one == other))
    # A dyad is alone with each third actor that is tied to neither end. Each end holds half of that count.
    thirds = group_size - 2 * partners.sum(axis=0)
    for state in (OUT, IN, BOTH):
        census[:, _TYPE[state]] += np.vecdot(partners[state], thirds) / 2
    sizes = group_size[group_size > 0]
    census[:, 0] = int(((sizes - 1) * (sizes - 2)).sum()) // 6 - census.sum(axis=1)
    return np.asarray(census if directed else census[:, _SYMMETRIC])
