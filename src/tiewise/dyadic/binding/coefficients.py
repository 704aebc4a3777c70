"""The parameters as they are reported, and their relation to the standardised ones of a Design."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.model.actors.variances import KINDS, Variance

_ROUNDING = 1e-12
"""How far below 0 an eigenvalue of a singular covariance can be computed."""
_GIVEN_SHARE, _IDENTITY_SHARE = 0.95, 0.05
"""Of a starting covariance. Any small share of the identity makes it positive definite."""


@dataclass(frozen=True, eq=False)
class Coefficients:
    names: tuple[str, ...]
    labels: tuple[str, ...]
    parts: tuple[str, ...]
    """`sender`, `receiver`, `actor`, `density` or `reciprocity`."""
    means: Floats
    sds: Floats
    """Of the predictors; 0 and 1 for the intercepts."""
    centred: bool
    variances: tuple[Variance, ...]

    @cached_property
    def intercepts(self) -> list[int]:
        """The position of each coefficient's intercept."""
        return [self.names.index(part) if part == "reciprocity" else 0 for part in self.parts]

    @cached_property
    def ends(self) -> Floats:
        """How often each predictor enters a tie: an undirected tie has two actors."""
        return np.where(np.array(self.parts) == "actor", 2.0, 1.0)

    @cached_property
    def report(self) -> Floats:
        """The reported coefficients are this matrix times the standardised ones."""
        matrix = np.diag(1 / self.sds)
        if not self.centred:
            matrix[self.intercepts, np.arange(len(matrix))] -= self.ends * self.means / self.sds
        return matrix

    @property
    def variance_names(self) -> tuple[str, ...]:
        return tuple(variance.name for variance in self.variances)

    @property
    def all_names(self) -> tuple[str, ...]:
        return self.names + self.variance_names

    @property
    def all_labels(self) -> tuple[str, ...]:
        return self.labels + tuple(variance.label for variance in self.variances)

    def entries(self, covariance: Floats) -> Floats:
        """The reported entries of any array of covariance matrices."""
        return covariance[..., [v.row for v in self.variances], [v.column for v in self.variances]]

    def covariance(self, reported: Floats) -> Floats:
        """Among the four kinds of effect, from values in the order of `all_names`. Absent kinds have 1."""
        covariance = np.eye(len(KINDS))
        for (_, _, row, column), value in zip(self.variances, reported[len(self.names) :], strict=True):
            covariance[row, column] = covariance[column, row] = value
        return covariance

    def reported(self, parameters: Floats, covariance: Floats) -> Floats:
        """In the order of `all_names`, for any array of parameters and covariances."""
        return np.concatenate(
            [parameters[..., : len(self.names)] @ self.report.T, self.entries(covariance)], -1
        )

    def standardised(self, given: Mapping[str, float], option: str) -> tuple[Floats, Floats]:
        """The inverse of `reported`. Coefficients left out are 0, and variances 1."""
        for name, value in given.items():
            if name not in self.all_names:
                raise TiewiseError(
                    f"{option} has {name!r}, which the model lacks.{suggestion(str(name), self.all_names)} "
                    f"Its parameters are {listing(self.all_names, 30)}."
                )
            if not isinstance(value, Real) or not np.isfinite(float(value)):
                raise TiewiseError(f"{option} must give {name} a finite number, not {value!r}.")
        covariance = np.eye(len(KINDS))
        for name, _, row, column in self.variances:
            covariance[row, column] = covariance[column, row] = given.get(name, float(row == column))
        if np.linalg.eigvalsh(covariance)[0] < -_ROUNDING:
            raise TiewiseError(
                f"The variances in {option} are impossible: each must be 0 or more, and a covariance "
                "can be no larger in size than the product of the two standard deviations."
            )
        values = np.array([given.get(name, 0.0) for name in self.names], float)
        return np.linalg.solve(self.report, values), covariance

    def starting(self, start: Mapping[str, float]) -> tuple[Floats, Floats]:
        """As `standardised`, kept away from a singular covariance, which a search could not leave."""
        values, covariance = self.standardised(start, "start")
        return values, _GIVEN_SHARE * covariance + _IDENTITY_SHARE * np.eye(len(KINDS))
