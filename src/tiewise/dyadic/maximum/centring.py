"""Fixed effects as they are reported: the finite ones sum to 0, receivers' by group and senders' in all."""

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import InformationFactor
from tiewise.model.actors.variances import SENDER


class Centring:
    """A linear map that changes no linear predictor.

    Each group's mean receiver effect moves to its senders, and then the mean sender effect to density.
    """

    def __init__(self, design: Design, finite: Bools) -> None:
        self.design = design
        self.senders = (design.kind == SENDER)[:, None].astype(float)
        self.signs = 2 * self.senders - 1
        receivers, senders = finite[:, None] * (1 - self.senders), finite[:, None] * self.senders
        self.in_group = receivers / self._group_sums(receivers)
        shares = senders / max(senders.sum(), 1)
        self.to_density = shares + self.in_group * self._group_sums(shares)
        """The weights of the effects in the amount that moves to density."""

    def _group_sums(self, columns: Floats) -> Floats:
        """For each effect, the sums over its group."""
        if not len(columns):
            return columns
        starts = self.design.starts
        return np.repeat(np.add.reduceat(columns, starts[:-1]), np.diff(starts), axis=0)

    def __call__(self, columns: Floats) -> Floats:
        """For columns of parameters."""
        coefficients, effects = np.split(columns.copy(), [self.design.coefficients])
        moved = self.to_density.T @ effects
        coefficients[:1] += moved
        effects += self.signs * self._group_sums(self.in_group * effects) - self.senders * moved
        return np.vstack([coefficients, effects])

    def covariance_with_coefficients(self, factor: InformationFactor) -> Floats:
        """Parameters by coefficients, both centred."""
        weights = np.eye(self.design.size, self.design.coefficients)
        weights[self.design.coefficients :, :1] = self.to_density
        return self(factor.solve(weights))

    def variances(self, factor: InformationFactor, given_coefficients: Floats, covariance: Floats) -> Floats:
        """Of the centred effects, from the uncentred effects' variances and coefficients' covariance."""
        local, overall = factor.solve_effects(self.in_group), factor.solve_effects(self.to_density)
        by_group = (
            self._group_sums(self.in_group * (local - 2 * overall)),
            self._group_sums(self.in_group * local),
        )
        added = 2 * self.signs * local + np.where(self.senders, by_group[0], by_group[1])
        added += self.senders * (self.to_density.T @ overall - 2 * overall)
        response = self(np.vstack([np.eye(len(covariance)), factor.response]))[len(covariance) :]
        return np.asarray(given_coefficients + added[:, 0] + np.sum(response @ covariance * response, axis=1))
