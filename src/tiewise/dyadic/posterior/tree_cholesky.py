"""Symmetric matrices in which a parameter meets only its ancestors in a tree.

Their factor `L' D L` has no further entries, so it costs time in proportion to the parameters.
Row `k` holds its entries by the ancestor's depth; `path[k]` names those ancestors.
"""

import math

from tiewise.arrays import Array, Floats
from tiewise.compiling import callee


@callee
def factorise(rows: Floats, path: Array, depth: Array) -> float:
    """In place: `L` below the diagonal and `D ** -0.5` on it. Returns the log-determinant of `D ** -0.5`."""
    total = 0.0
    for k in range(len(depth) - 1, -1, -1):
        pivot = 1 / rows[k, depth[k]]
        for e in range(depth[k]):
            ancestor, ratio = path[k, e], rows[k, e] * pivot
            for f in range(e + 1):
                rows[ancestor, f] -= ratio * rows[k, f]
        for e in range(depth[k]):
            rows[k, e] *= pivot
        rows[k, depth[k]] = math.sqrt(pivot)
        total += math.log(pivot)
    return total / 2


@callee
def colour(rows: Floats, path: Array, depth: Array, vector: Floats) -> None:
    """In place: from standard normal to normal with the factorised precision."""
    for k in range(len(depth)):
        value = vector[k] * rows[k, depth[k]]
        for e in range(depth[k]):
            value -= rows[k, e] * vector[path[k, e]]
        vector[k] = value


@callee
def whiten(rows: Floats, path: Array, depth: Array, vector: Floats) -> None:
    """In place: the inverse of `colour`."""
    for k in range(len(depth) - 1, -1, -1):
        value = vector[k]
        for e in range(depth[k]):
            value += rows[k, e] * vector[path[k, e]]
        vector[k] = value / rows[k, depth[k]]


@callee
def whiten_gradient(rows: Floats, path: Array, depth: Array, vector: Floats) -> None:
    """In place: the transpose of `colour`, which carries a gradient to the whitened parameters."""
    for k in range(len(depth) - 1, -1, -1):
        value = vector[k]
        for e in range(depth[k]):
            vector[path[k, e]] -= rows[k, e] * value
        vector[k] = value * rows[k, depth[k]]
