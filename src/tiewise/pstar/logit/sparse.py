"""Tables of outcomes for models with a coefficient per actor or level, where a tie changes few statistics.

A row keeps only the statistics that its outcomes change, with their numbers. Time and memory then grow with
the pairs, and not with the pairs times the statistics.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, solve_triangular
from scipy.sparse import csr_array

from tiewise.arrays import Array, Floats, Ints
from tiewise.compiling import compiled, inlined
from tiewise.engine.native import Float64s, Int32s, Int64s, Struct, starting_at
from tiewise.engine.statistics import TrackedGraph, copy_tracked, gray_step, measure
from tiewise.engine.updates import make_room, toggle
from tiewise.model.space import Variable
from tiewise.network import Couples
from tiewise.pstar.logit.outcomes import OPEN, Outcomes, Unfinished

_FIRST_ROOM = 8
"""The statistics that a pair is first taken to change. With more, its chunk is worked out again."""
_STRIDE = 32
"""Statistics that are tested for 0 at once. The engine's scratch space is at least so much longer."""
_NO_PIVOT = 1e-11
"""A smaller pivot of a matrix of correlations is the rounding of 0."""


@dataclass(frozen=True, eq=False)
class SparseOutcomes(Outcomes):
    """`changes` are rows by other outcomes by places, and `statistic` says what each place of a row holds."""

    statistic: Ints = field(kw_only=True)
    size: int = field(kw_only=True)
    """The number of statistics."""

    @cached_property
    def flat(self) -> Any:
        rows, others, places = self.changes.shape
        changed = np.flatnonzero(self.changes != 0)
        starts = np.searchsorted(changed, np.arange(rows * others + 1) * places)
        numbers = np.broadcast_to(self.statistic[:, None], self.changes.shape).ravel()[changed]
        return csr_array((self.changes.ravel()[changed], numbers, starts), shape=(rows * others, self.size))

    def moments(self, coefficients: Floats, least: int = OPEN) -> tuple[float, Floats, Floats]:
        rows, others, places = self.changes.shape
        sums = _SparseMoments(
            changes=self.changes,
            statistic=self.statistic,
            possible=self.status >= least,
            weight=self.weight,
            rows=rows,
            others=others,
            places=places,
            size=self.size,
            coefficients=coefficients,
            shares=np.zeros(others),
            own_mean=np.zeros(places),
            mean=np.zeros(self.size),
            half=np.zeros((self.size, self.size)),
        )
        return _add_moments(sums), sums.mean, sums.half + sums.half.T

    def _keys(self, random: np.random.Generator) -> Floats:
        weights = random.uniform(1, 2, self.statistic.shape[1]), random.uniform(1, 2, self.size)
        return super()._keys(random) + weights[1][self.statistic] @ weights[0]

    def joined(self, others: Sequence[Any]) -> Outcomes:
        places = max(table.statistic.shape[1] for table in (self, *others))

        def padded(array: Array) -> Array:
            lacking = places - array.shape[-1]
            return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, lacking)]) if lacking else array

        first, *rest = (
            replace(own, changes=padded(own.changes), statistic=padded(own.statistic))
            for own in (self, *others)
        )
        return Outcomes.joined(first, rest)

    def compact(self, matrix: Floats) -> Any:
        return csr_array(matrix)

    def solve(self, information: Floats, score: Floats) -> Floats:
        return np.asarray(cho_solve(cho_factor(information, check_finite=False), score, check_finite=False))


def null_space_of_products(gram: Floats) -> Floats:
    """Orthonormal columns that X turns to 0, from X'X, by Cholesky's method with pivoting."""
    sizes = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1.0))
    if not len(gram):
        return gram
    triangle, order, rank, _ = lapack.dpstrf(gram / sizes / sizes[:, None], tol=_NO_PIVOT)
    null = np.zeros((len(gram), len(gram) - rank))
    if null.size:
        null[order[:rank] - 1] = -solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
        null[order[rank:] - 1] = np.eye(null.shape[1])
    return np.asarray(np.linalg.qr(null / sizes[:, None])[0])


class _SparseMoments(Struct):
    changes: Float64s
    statistic: Int32s
    possible: Int32s
    weight: Float64s
    rows: int
    others: int
    places: int
    size: int
    coefficients: Float64s
    shares: Float64s
    own_mean: Float64s
    mean: Float64s
    half: Float64s
    """With its transpose added, the sum of covariances."""


@compiled
def _add_moments(sums: _SparseMoments) -> float:
    """As `Outcomes.moments`. Return the log normaliser."""
    others, places, shares, own_mean, value = sums.others, sums.places, sums.shares, sums.own_mean, 0.0
    for row in range(sums.rows):
        changes = starting_at(sums.changes, row * others * places)
        statistic, weight, top = starting_at(sums.statistic, row * places), sums.weight[row], 0.0
        for k in range(others):
            logit = 0.0
            for a in range(places):
                logit += changes[k * places + a] * sums.coefficients[statistic[a]]
            shares[k] = logit if sums.possible[row * others + k] else -np.inf
            top = shares[k] if shares[k] > top else top
        total = np.exp(-top)
        for k in range(others):
            shares[k] = np.exp(shares[k] - top)
            total += shares[k]
        value += weight * (top + np.log(total))
        for k in range(others):
            shares[k] /= total
        for a in range(places):
            own_mean[a] = 0.0
            for k in range(others):
                own_mean[a] += shares[k] * changes[k * places + a]
            sums.mean[statistic[a]] += weight * own_mean[a]
            for b in range(a + 1):
                product = -own_mean[a] * own_mean[b]
                for k in range(others):
                    product += shares[k] * changes[k * places + a] * changes[k * places + b]
                sums.half[statistic[a] * sums.size + statistic[b]] += weight * product / (1 + (a == b))
    return value


class _SparseWalk(Struct):
    source: Int64s
    target: Int64s
    variables: int
    base: Int64s
    reverse: Int64s
    room: int
    needed: int
    changes: Float64s
    statistic: Int32s


@inlined
def _collect(tracked: TrackedGraph, i: int, walk: _SparseWalk, row: int, used: int, into: Floats) -> int:
    """As the engine's `collect`, into the places of a row. Return how many are now used, or would be."""
    scale = starting_at(tracked.scale, tracked.block[i] * tracked.size)
    statistic = starting_at(walk.statistic, row * walk.room)
    for first in range(0, tracked.size, _STRIDE):
        change, changed = starting_at(tracked.change, first), 0
        for k in range(_STRIDE):
            changed += change[k] != 0
        for k in range(_STRIDE if changed else 0):
            if change[k] != 0 and first + k < tracked.size:
                place = 0
                while place < used and (place >= walk.room or statistic[place] != first + k):
                    place += 1
                used += place == used
                if place < walk.room:
                    statistic[place] = first + k
                    into[place] += scale[first + k] * change[k]
                change[k] = 0.0
    return used


@compiled
def _walk(tracked: TrackedGraph, walk: _SparseWalk, first: int, end: int) -> int:
    """The Gray code of `outcome_changes`. Return the first row that is left, if the graph needs room."""
    graph, room, others = tracked.graph, walk.room, (1 << walk.variables) - 1
    for row in range(first, end):
        outcomes, flipped, used = starting_at(walk.changes, row * others * room), 0, 0
        for count in range(1, others + 1 + (others > 1)):
            variable, i, j = gray_step(tracked, walk, row, count)
            previous, flipped = flipped, flipped ^ 1 << variable
            if flipped:
                into = starting_at(outcomes, (flipped - 1) * room)
                for place in range(room if previous else 0):
                    into[place] = outcomes[(previous - 1) * room + place]
                measure(tracked, i, j)
                used = _collect(tracked, i, walk, row, used, into)
            if others > 1:
                toggle(graph, i, j)
        walk.needed = used if used > walk.needed else walk.needed
        if graph.full:
            return row + 1
    return end


def with_changed_statistics(
    tracked: TrackedGraph, pairs: Couples, variables: Sequence[Variable], room: int = _FIRST_ROOM
) -> Unfinished:
    """A `Storage` for the statistics that each pair changes."""
    (base, reverse), own, done = zip(*variables, strict=True), copy_tracked(tracked), 0
    walk = _SparseWalk(
        source=pairs.source, target=pairs.target, variables=len(base), base=base, reverse=reverse
    )
    walk.room, walk.statistic = room, np.zeros((len(pairs), room), np.int32)
    walk.changes = np.zeros((len(pairs), 2 ** len(base) - 1, room))
    while done < len(pairs):
        done = _walk(own, walk, done, len(pairs))
        if own.graph.full:
            make_room(own.graph)
    if walk.needed > room:
        return with_changed_statistics(tracked, pairs, variables, walk.needed)
    changes, statistic = (own[..., : walk.needed].copy() for own in (walk.changes, walk.statistic))
    return partial(SparseOutcomes, changes, statistic=statistic, size=tracked.size)
