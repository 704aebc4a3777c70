"""The likelihood with the effects integrated out by Laplace's approximation, and its gradient.

For coefficients b and effects u ~ N(0, S), let u* maximise f(u) = log p(ties | b, u) - u' inverse(S) u / 2,
and let H be minus the Hessian of f there. Then the log-likelihood is about

    f(u*) - log|S| / 2 - log|H| / 2.

The covariance is `L L'` with `L` free, so a variance of 0 or a correlation of 1 is an ordinary maximum.
"""

from collections.abc import Mapping

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.curvature import determinant_gradient
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Penalty
from tiewise.dyadic.likelihood.newton import find_mode
from tiewise.dyadic.maximum.fixed_effects import separation
from tiewise.model.actors.variances import KINDS, RECEIVER, SENDER
from tiewise.running import Run

LEAST_VARIANCE = 1e-5
"""Added to each variance, so that the covariance always has an inverse."""
_START_VARIANCE = 4
"""Of a weak prior on the standardised coefficients. It keeps the start from overfitting, as j1 would."""
_START_TOLERANCE = 0.1
"""The start need only be within a third of a standard error of its mode."""
_MODE_TOLERANCE = 1e-12
"""The effects' mode must be nearly exact, because the Hessian comes from differences of the gradient."""


class Objective:
    """Minus the approximate log-likelihood, of offsets from the start in rough standard errors."""

    def __init__(
        self, design: Design, coefficients: Coefficients, start: Mapping[str, float], run: Run
    ) -> None:
        self.design, self.coefficients, self.run = design, coefficients, run
        self.receivers = np.flatnonzero(design.kind == RECEIVER)
        self.cells = [v.row for v in coefficients.variances], [v.column for v in coefficients.variances]
        plain, directions, self.limit = separation(design, coefficients, run)
        given, covariance = coefficients.starting(start)
        first = given if start.keys() & set(coefficients.names) else plain
        near = Penalty.normal(design, covariance, np.eye(design.coefficients) / _START_VARIANCE, plain)
        self.mode = find_mode(design, near, design.start(first), run, tolerance=_START_TOLERANCE)
        parameters, factor, finite = self.mode.parameters, self.mode.factor, directions.finite
        self.axes = finite @ np.linalg.inv(np.linalg.cholesky(finite.T @ factor.profile @ finite)).T
        effects, counts = parameters[design.coefficients :], np.maximum(design.counts, 1)
        moments = (self._scatter(effects, effects) + self._by_kinds(factor.inverse())) / counts
        root = np.linalg.cholesky(moments + np.diag(design.counts == 0))
        self.origin = parameters[: design.coefficients], root
        rows, columns = self.cells
        self.root_errors = root.diagonal()[rows] / np.sqrt(
            counts[rows] * np.where(np.equal(rows, columns), 2, 1)
        )

    def _summed(self, diagonal: Floats, beside: Floats) -> Floats:
        matrix = np.diag(np.bincount(self.design.kind, diagonal, len(KINDS)).astype(float))
        matrix[SENDER, RECEIVER] = matrix[RECEIVER, SENDER] = beside.sum()
        return matrix

    def _scatter(self, u: Floats, v: Floats) -> Floats:
        later = self.receivers
        return self._summed(u * v, (u[later] * v[later - 1] + u[later - 1] * v[later]) / 2)

    def _by_kinds(self, inverse: Floats) -> Floats:
        places = self.design.address + np.arange(len(self.design.kind))
        return self._summed(inverse[places], inverse[places[self.receivers - 1] + 1])

    def at(self, offsets: Floats) -> tuple[Floats, Floats, Floats]:
        """The standardised coefficients, the root of the covariance, and the covariance."""
        free, root = self.axes.shape[1], self.origin[1].copy()
        root[self.cells] += self.root_errors * offsets[free:]
        covariance = root @ root.T + LEAST_VARIANCE * np.eye(len(KINDS))
        return self.origin[0] + self.axes @ offsets[:free], root, covariance

    def reported(self, offsets: Floats) -> Floats:
        values, root, _ = self.at(offsets)
        return self.coefficients.reported(values, root @ root.T)

    def __call__(self, offsets: Floats) -> tuple[float, Floats]:
        design, count, last = self.design, self.design.coefficients, self.mode
        values, root, covariance = self.at(offsets)
        guess = last.parameters[count:] + last.factor.response @ (values - last.parameters[:count])
        penalty = Penalty.normal(design, covariance, np.zeros((count, count)), values)
        mode = self.mode = find_mode(
            design,
            penalty,
            np.append(values, guess),
            self.run,
            _MODE_TOLERANCE,
            hold_coefficients=True,
            factor=last.factor,
        )
        effects, inverse = mode.parameters[count:], mode.factor.inverse()
        self.effect_variances = inverse[design.address + np.arange(len(effects))]
        bend = determinant_gradient(design, mode.parameters, inverse, self.run)
        # The determinant also changes because the mode moves.
        knock_on, precision = mode.factor.solve_effects(bend[count:]), np.linalg.inv(covariance)
        scales = np.linalg.cholesky(covariance).diagonal()
        value = mode.penalised - design.counts @ np.log(scales) - mode.factor.log_determinant / 2
        by_values = mode.gradient[:count] + bend[:count] - mode.factor.border.T @ knock_on
        excess = self._scatter(effects, effects + 2 * knock_on) + self._by_kinds(inverse)
        excess -= design.counts * covariance
        by_root = (precision @ excess @ precision @ root)[self.cells] * self.root_errors
        gradient = np.append(by_values @ self.axes, by_root)
        return -float(value + knock_on @ mode.gradient[count:]), -gradient
