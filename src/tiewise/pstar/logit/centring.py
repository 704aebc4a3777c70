"""Statistics that are nearly a multiple of others, as a time stamp's is of the number of ties.

With z = 10⁹ + age, the information of `edges + nodeocov(z)` has a condition number of 10¹⁶, and no estimator
can work with it. But θ₁ edges + θ₂ z is the same model as (θ₁ + m θ₂) edges + θ₂ (z - m edges). So such a
statistic is held at 0, and a *centred* one is fitted in its place. The engine subtracts at each toggle, where
the numbers are still exact, and the estimates are mapped back afterwards.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError
from tiewise.model.binding import Binding
from tiewise.model.linalg import covariance_root
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.rows import Rows, dense, is_sparse
from tiewise.pstar.problem import Problem
from tiewise.pstar.solution import Solution
from tiewise.terms.count import Count, Dependence
from tiewise.terms.library.interactions import sums_of

_NEARLY_COINCIDENT = 1e-3
"""A statistic is centred if earlier ones leave less than this share of its size. Squares lose 6 digits."""
_BULK = 30
"""Only those are subtracted that account for this many times what is left."""
_ROUNDING = 1e-14
"""A smaller share is the rounding of doubles, and the terms coincide."""
_COPIED_SHARE, _COPIED_SIZE = 1e-7, 1e-3
"""So they do if what is left is under both of these: one attribute is a rounded copy of another."""
_FULLEST = 8
"""Of a sparse table, so many statistics are examined: those that most pairs change."""


class Uncentred(Exception):
    """Raised by an estimator for `with_centring`, which then starts it again."""

    def __init__(self, centring: Floats) -> None:
        self.centring = centring


def centring_of(rows: Floats, among: Bools) -> Floats:
    """A matrix such that the columns `among` of `rows @ matrix` are well apart. Usually the identity."""
    centring, columns = np.eye(len(among)), np.flatnonzero(among & rows.any(axis=0))
    gram = (rows.T @ rows)[np.ix_(columns, columns)]
    sizes = np.sqrt(np.diag(gram))
    if np.linalg.eigvalsh(gram / np.outer(sizes, sizes)).min(initial=1) > _NEARLY_COINCIDENT**2:
        return centring
    # Small statistics come first, so that it is the large ones that are replaced.
    columns = columns[np.argsort(np.abs(rows[:, columns]).max(axis=0), kind="stable")]
    padded = np.vstack([rows[:, columns], np.zeros((len(columns),) * 2)])
    triangle = np.asarray(np.linalg.qr(padded, mode="r"))
    sizes = np.linalg.norm(triangle, axis=0)
    centred = rows.copy()
    kept: list[int] = []
    for position, column in enumerate(columns.tolist()):
        # The triangle's diagonal understates what is left once some terms coincide, so it only screens.
        if kept and abs(triangle[position, position]) < _NEARLY_COINCIDENT * sizes[position]:
            multiples, left = _bulk(centred[:, kept], rows[:, column])
            share, typical = np.linalg.norm(left) / sizes[position], np.sqrt(np.mean(left**2))
            if share < _ROUNDING or (share < _COPIED_SHARE and typical < _COPIED_SIZE):
                continue
            centring[:, column] -= centring[:, kept] @ multiples
            centred[:, column] = left
        kept.append(column)
    return centring


def _bulk(others: Floats, column: Floats) -> tuple[Floats, Floats]:
    """The large multiples of `others` in a column, and what is left of it without them."""
    sizes = np.linalg.norm(others, axis=0)
    large = np.ones(len(sizes), bool)
    for _ in range(2):
        multiples, left = np.zeros(len(sizes)), column
        # The second pass removes the rounding error of the first.
        for _ in range(2):
            multiples[large] += np.linalg.lstsq(others[:, large] / sizes[large], left)[0] / sizes[large]
            left = column - others @ multiples
        large = abs(multiples) * sizes > _BULK * np.linalg.norm(left)
    return multiples, left


def check_centred(problem: Problem, rows: Rows, among: Bools) -> None:
    """Raise `Uncentred` if need be, unless the problem has been centred already."""
    if centred_columns(problem.binding).any():
        return
    columns = np.arange(len(among))
    if is_sparse(rows):
        columns = np.sort(np.argsort(-np.bincount(rows.indices, minlength=len(among)) * among)[:_FULLEST])
        rows = dense(rows[:, columns])
    own = centring_of(rows, among[columns])
    if np.count_nonzero(own) > len(own):
        centring = np.eye(len(among))
        centring[np.ix_(columns, columns)] = own
        raise Uncentred(centring)


class _Centred(Count):
    """A statistic less multiples of others."""


def centred_columns(binding: Binding) -> Bools:
    return np.array([isinstance(count, _Centred) for count in binding.columns])


def _centred_count(binding: Binding, column: int, weights: Floats) -> Count:
    parts = list(dict.fromkeys(binding.columns[k] for k in np.flatnonzero(weights)))
    own = weights[None, [count in parts for count in binding.columns]]
    summed = sums_of(binding.frame, parts, own, [binding.names[column]], [binding.labels[column]])
    dependence = Dependence(binding.dependence[weights != 0].max())
    return _Centred(
        summed.kernel,
        summed.names,
        summed.labels,
        summed.layers,
        summed.ints,
        summed.floats,
        dependence,
        parts=parts,
    )


def with_centring(
    solve: Callable[[Problem, CoefficientMap, Floats], Solution],
    problem: Problem,
    parameters: CoefficientMap,
    start: Floats,
) -> Solution:
    """What `solve` finds from `start`, with centred statistics if it asks for them."""
    try:
        return solve(problem, parameters, start)
    except Uncentred as uncentred:
        centring = uncentred.centring
    binding, size = problem.binding, len(centring)
    far = np.count_nonzero(centring, axis=0) > 1
    counts = [_centred_count(binding, k, centring[:, k]) for k in np.flatnonzero(far).tolist()]
    back = np.hstack([np.eye(size), centring[:, far]])
    estimated, extra = np.append(parameters.estimated & ~far, parameters.estimated[far]), np.zeros(far.sum())
    own = CoefficientMap.by_column(
        np.append(parameters.given, extra), estimated, np.append(parameters.direction, extra)
    )
    # A start for one of these coefficients means nothing without the others.
    start = np.append(np.where(centring[:, far].any(axis=1), np.nan, start), extra * np.nan)
    try:
        found = solve(problem.with_binding(replace(binding, counts=(*binding.counts, *counts))), own, start)
    except ConvergenceError as error:
        involved = {binding.names[k] for k in np.flatnonzero(centring[:, far].any(axis=1))}
        error.reached = {name: value for name, value in error.reached.items() if name not in involved}
        raise
    root = back @ covariance_root(found.covariance)
    return replace(
        found,
        parameters=parameters.with_directions(found.parameters, back),
        values=back @ found.values,
        covariance=root @ root.T,
        covariance_root=root,
        mc_error=np.sqrt(back**2 @ found.mc_error**2),
        residuals=found.residuals[:, :size],
        groups=found.groups and found.groups.mapped(back),
        trace=None if found.trace is None else found.trace[..., :size],
    )
