"""The log posterior density of the estimated coefficients, at many points at once.

Every likelihood here is a sum of two kinds of part: a quadratic, and Σ w log Σₖ exp(θ·δₖ + aₖ) over the rows
of a table. A row is a dyad with its outcomes, or a whole network with the states that simulation found.
Points are rows of an array, with a column for each estimated coefficient.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import inverse
from tiewise.model.priors import Prior
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import COMPATIBLE, OPEN, Outcomes
from tiewise.running import Run

_CELLS = 100_000
"""Exponents worked out at a time, which then stay in the processor's cache."""
_NORMAL_FREEDOM = 1e12
"""A t density with so many degrees of freedom is the normal one, to the precision of doubles."""
_ITERATIONS, _HALVINGS, _SETTLED = 100, 30, 1e-4
"""Of Newton's method. The mode only starts the sampler, so a squared step this short is near enough."""


@dataclass(frozen=True, eq=False)
class LogSums:
    changes: Floats
    """Outcomes by rows by coefficients: δ."""
    offsets: Floats
    """Outcomes by rows: a, which is -∞ for an outcome that is left out."""
    weights: Floats
    """By row: negative for a normalising constant, positive for a sum over unobserved ties."""

    @cached_property
    def _flat(self) -> Floats:
        return self.changes.reshape(-1, self.changes.shape[2])

    def softmax(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """By point: the outcomes' odds, each row's sum of them, and each row's log Σ exp."""
        odds = (points @ self._flat.T).reshape(len(points), *self.offsets.shape)
        odds += self.offsets
        top = odds.max(axis=1)
        odds -= top[:, None]
        totals = np.exp(odds, out=odds).sum(axis=1)
        return odds, totals, top + np.log(totals)

    def value(self, points: Floats) -> Floats:
        size = max(_CELLS // self.offsets.size, 1)
        pieces = (points[first : first + size] for first in range(0, len(points), size))
        return np.concatenate([self.softmax(piece)[2] @ self.weights for piece in pieces])

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        odds, totals, logs = self.softmax(points)
        odds *= (self.weights / totals)[:, None]
        return logs @ self.weights, odds.reshape(len(points), -1) @ self._flat

    def information(self, point: Floats) -> Floats:
        """Minus the second derivative."""
        odds, totals, _ = self.softmax(point[None])
        shares = (odds[0] / totals[0])[..., None]
        centred = self.changes - (shares * self.changes).sum(axis=0)
        weighted = centred * shares * self.weights[:, None]
        return np.asarray(-weighted.reshape(self._flat.shape).T @ centred.reshape(self._flat.shape))


@dataclass(frozen=True, eq=False)
class Quadratic:
    """b·θ - θ'Aθ / 2."""

    slope: Floats
    matrix: Floats

    def value(self, points: Floats) -> Floats:
        return self.with_gradient(points)[0]

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        pull = points @ self.matrix
        return np.sum(points * (self.slope - pull / 2), axis=1), self.slope - pull

    def information(self, point: Floats) -> Floats:
        return self.matrix


Part = LogSums | Quadratic


def log_sums(table: Outcomes, parameters: CoefficientMap, least: int, sign: float) -> LogSums:
    """Over each row's outcome in the data, and its others of this status or more."""
    changes = np.insert(table.changes, 0, 0.0, axis=1).swapaxes(0, 1)
    allowed = np.insert(table.status >= least, 0, True, axis=1).T
    offsets = np.where(allowed, changes @ parameters.effective(parameters.given), -np.inf)
    own = np.ascontiguousarray(changes[..., parameters.estimated])
    return LogSums(own, np.ascontiguousarray(offsets), sign * table.weight)


def table_likelihood(table: Outcomes, parameters: CoefficientMap) -> list[Part]:
    """The log-likelihood that `Outcomes.fit_at` gives."""
    parts: list[Part] = [log_sums(table, parameters, OPEN, -1)] if len(table.weight) else []
    partial = (table.status == COMPATIBLE).any(axis=1)
    if partial.any():
        parts.append(log_sums(table[partial], parameters, COMPATIBLE, 1))
    return parts


class LogPosterior:
    """A likelihood's parts, with independent t or normal priors."""

    def __init__(self, parts: Sequence[Part], priors: Sequence[Prior]) -> None:
        self.parts = parts
        self._freedom = np.minimum([prior.freedom for prior in priors], _NORMAL_FREEDOM)
        self._mean = np.array([prior.arguments["mean"] for prior in priors], float)
        self._width = self._freedom * np.array([prior.scale for prior in priors]) ** 2

    def _log_prior(self, points: Floats) -> Floats:
        return np.asarray(-np.log1p((points - self._mean) ** 2 / self._width) @ (self._freedom + 1) / 2)

    def _prior_precision(self, points: Floats) -> Floats:
        """That of the normal density with the same centre and slope. Unlike a t's own, it is positive."""
        return np.asarray((self._freedom + 1) / (self._width + (points - self._mean) ** 2))

    def value(self, points: Floats) -> Floats:
        return sum((part.value(points) for part in self.parts), self._log_prior(points))

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        value, gradient = self._log_prior(points), (self._mean - points) * self._prior_precision(points)
        for part in self.parts:
            own, slope = part.with_gradient(points)
            value, gradient = value + own, gradient + slope
        return value, gradient

    def _covariance(self, point: Floats) -> Floats:
        prior = np.diag(self._prior_precision(point))
        each = [part.information(point) for part in self.parts]
        try:
            return inverse(sum(each, prior))
        except np.linalg.LinAlgError:
            # Unobserved ties can make the likelihood convex. Without their parts it is concave.
            return inverse(sum((matrix for matrix in each if np.trace(matrix) > 0), prior))

    def normal_approximation(self, start: Floats, run: Run) -> tuple[Floats, Floats]:
        """The mode, by Newton's method with step halving, and the inverse of the curvature there."""
        point = start
        for _ in range(_ITERATIONS):
            run.check()
            (value,), (gradient,) = self.with_gradient(point[None])
            covariance = self._covariance(point)
            step = covariance @ gradient
            if step @ gradient < _SETTLED:
                break
            for _ in range(_HALVINGS):
                if self.value((point + step)[None])[0] > value:
                    break
                step /= 2
            point = point + step
        return point, covariance
