"""Random effects that were already at work in the waves that a model takes as given.

An active actor has many earlier ties and many present ones. If the effects u were taken to be independent
of the earlier ties, `memory` would take the credit for that. So, as in Wooldridge (2005), the model that is
fitted has

    u = U a + r,   r ~ N(0, R),

where U holds each actor's initial degrees and a are further coefficients, the *loadings*. The result is
then restated for u itself, so that it has the parameters, and the meaning, of any other fit:

- The covariance of u is R + E, where E is the covariance of U a among actors. It is estimated from a
  sample of actors, and so has a Wishart error.
- The degrees also reflect the actors' attributes, and would take over part of their coefficients. So U is
  what is left of them after regression on the directions that the likelihood cannot see, in which effects
  and coefficients stand in for each other: those of the intercept and the actors' predictors. That
  regression has an error too, which is the projection on those directions of a fresh sample from N(0, E).
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.binding.specification import ACTOR_PARTS
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Information, InformationFactor, Penalty, unit_weights
from tiewise.model.actors.initial_degrees import given_degrees
from tiewise.model.actors.variances import GROUP_DENSITY, KINDS, SENDER
from tiewise.running import Run

_LEAST_SD = 1e-6
"""Degrees that vary by less, in log-odds, differ only by rounding: all actors named equally many."""
_LEAST_FREEDOM = 6
"""With fewer, the inverse Wishart of two effects has no variance, and the degrees are not used."""
_UNSEEN_WEIGHT = 1e4
"""A tie's weight against an effect's in a projection, which then moves no log-odds by more than 1e-4."""


def initial_degrees(model: Regression) -> Floats:
    couples = {wave: model.dyads.couples(wave, model.dyads.modelled) for wave in model.modelled_waves}
    return given_degrees(model.network, couples, model.specification.depth)


def _root(covariance: Floats) -> Floats:
    """For any array of covariance matrices, singular ones included."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(np.maximum(variances, 0))[..., None, :])


class InitialConditions:
    """The model with loadings, which follow its coefficients, and the way back to the plain one."""

    def __init__(self, model: Regression, run: Run) -> None:
        self.model, self._run = model, run
        design, self.sides = model.design, 2 if model.specification.directed else 1
        senders = np.flatnonzero(design.kind == SENDER)
        self._places = senders[:, None] + np.arange(self.sides)
        """Actors by sides: positions among the effects."""
        actors = model.effects.owner[senders]
        _, self._group, self._sizes = np.unique(
            model.network.group[actors], return_inverse=True, return_counts=True
        )
        self._grouped = bool(design.counts[GROUP_DENSITY])
        predictors = max(model.coefficients.parts.count(part) for part in ACTOR_PARTS)
        self.freedom = len(actors) - (len(self._sizes) if self._grouped else 1) - predictors
        """Of the estimate of E."""
        axes, lengths, _ = np.linalg.svd(self._within_groups(initial_degrees(model)[actors]), False)
        self._degrees = axes[:, lengths > _LEAST_SD * np.sqrt(len(actors))] * np.sqrt(len(actors))
        """Uncorrelated, and of variance 1."""
        self.count = self.sides * self._degrees.shape[1]
        """Of the loadings."""

    @classmethod
    def of(cls, model: Regression, run: Run) -> "InitialConditions | None":
        """None where no earlier tie is a predictor, the effects are fixed, or the degrees say nothing."""
        if not (model.specification.random and model.specification.reads_earlier_ties):
            return None
        found = cls(model, run)
        return found if found.count and found.freedom >= _LEAST_FREEDOM else None

    def _within_groups(self, by_actor: Floats) -> Floats:
        sums = np.zeros((len(self._sizes), *by_actor.shape[1:]))
        np.add.at(sums, self._group, by_actor)
        return np.asarray(by_actor - (sums.T / self._sizes).T[self._group])

    def projector(self, prior_precision: Floats | None = None) -> InformationFactor:
        """Its `solve` projects effects on the unseen directions, within the coefficients' prior."""
        design, count = self.model.design, self.model.design.coefficients
        corner = np.zeros((count, count)) if prior_precision is None else prior_precision
        information = Information(design, _UNSEEN_WEIGHT * unit_weights(self.model.dyads.modelled), self._run)
        penalty = Penalty.normal(design, np.eye(len(KINDS)), corner, np.zeros(count))
        return InformationFactor(information, penalty, self._run)

    def _as_parameters(self, by_actor: Floats) -> Floats:
        """From actors by sides by columns to the plain parameters by columns."""
        design = self.model.design
        columns = np.zeros((design.size, by_actor.shape[-1]))
        columns[design.coefficients + self._places] = by_actor
        return columns

    @cached_property
    def _regressors(self) -> Floats:
        """U: effects by loadings."""
        by_actor = np.einsum("st,ad->astd", np.eye(self.sides), self._degrees)
        columns = self._as_parameters(by_actor.reshape(*self._places.shape, self.count))
        return (columns - self.projector().solve(columns))[self.model.design.coefficients :]

    @cached_property
    def design(self) -> Design:
        plain = self.model.design
        by_level = np.where(plain.effect[:, None] >= 0, self._regressors[plain.effect], 0.0)
        return replace(plain, fixed=np.hstack([plain.fixed, by_level]))

    @cached_property
    def coefficients(self) -> Coefficients:
        plain, each = self.model.coefficients, self._degrees.shape[1]
        parts = tuple(part for part in self.model.specification.parts[: self.sides] for _ in range(each))
        names = tuple(f"{part}.(first wave {k % each + 1})" for k, part in enumerate(parts))
        return replace(
            plain,
            names=plain.names + names,
            labels=plain.labels + names,
            parts=plain.parts + parts,
            means=np.append(plain.means, np.zeros(self.count)),
            sds=np.append(plain.sds, np.ones(self.count)),
        )

    @property
    def loadings(self) -> slice:
        """Where they stand among the parameters of `design`, and among the reported ones."""
        return slice(self.model.design.coefficients, self.model.design.coefficients + self.count)

    def plain_parameters(self, parameters: Floats) -> Floats:
        """With u in place of a and r, along the last axis. No tie's log-odds change."""
        effects = parameters[..., self.loadings.stop :] + parameters[..., self.loadings] @ self._regressors.T
        return np.concatenate([parameters[..., : self.loadings.start], effects], axis=-1)

    def explained(self, loadings: Floats) -> Floats:
        """The estimate of E, sides by sides, for any array of loadings."""
        by_actor = self._regressors[self._places]
        products = np.einsum("asl,atm->sltm", by_actor, by_actor) / self.freedom
        return np.asarray(np.einsum("...l,sltm,...m->...st", loadings, products, loadings))

    def whole_covariance(self, residual: Floats, explained: Floats) -> Floats:
        """R + E, among the four kinds of effect.

        U has no group means, so each group's density effect holds its actors' mean of that part. Their
        variance c is taken out of the groups' v as v^2 / (v + c), which is about v - c but stays above 0.
        """
        whole = residual.copy()
        whole[..., : self.sides, : self.sides] += explained
        if self._grouped:
            of_a_tie = explained.sum(axis=(-2, -1)) if self.sides == 2 else 4 * explained[..., 0, 0]
            fitted, of_actors = (
                residual[..., GROUP_DENSITY, GROUP_DENSITY],
                of_a_tie * np.mean(1 / self._sizes),
            )
            whole[..., GROUP_DENSITY, GROUP_DENSITY] = fitted**2 / np.maximum(
                fitted + of_actors, _LEAST_SD**2
            )
        return whole

    def _regression_errors(self, projector: InformationFactor, sample: Floats) -> Floats:
        """Plain parameters by columns, from a sample of actors by sides by columns."""
        return projector.solve(self._as_parameters(self._within_groups(sample) if self._grouped else sample))

    def regression_axes(self, explained: Floats) -> Floats:
        """Plain parameters by axes, which hold all that the regression's error does to the coefficients."""
        design, projector, root = self.model.design, self.projector(), _root(explained)
        weights = projector.solve(np.eye(design.size, design.coefficients))[
            design.coefficients + self._places
        ]
        weights = root.T @ (self._within_groups(weights) if self._grouped else weights)
        normals = np.linalg.qr(weights.reshape(self._places.size, -1))[0]
        return self._regression_errors(projector, root @ normals.reshape(*self._places.shape, -1))

    def plain_draws(
        self, projector: InformationFactor, random: np.random.Generator, parameters: Floats, residual: Floats
    ) -> tuple[Floats, Floats]:
        """From chains by draws of the parameters and of R to those of the plain model, with both errors."""
        shape, sides = parameters.shape[:2], self.sides
        # With L L' the sum of squares and B Bartlett's factor, E = L inverse(B B') L' is inverse Wishart.
        bartlett = np.tril(random.standard_normal((*shape, sides, sides)), -1)
        bartlett += np.sqrt(random.chisquare(self.freedom - np.arange(sides), (*shape, 1, sides))) * np.eye(
            sides
        )
        root = _root(self.freedom * self.explained(parameters[..., self.loadings]))
        root = root @ np.swapaxes(np.linalg.inv(bartlett), -1, -2)
        normals = random.standard_normal((*shape, *self._places.shape))
        sample = np.einsum("cdst,cdat->ascd", root, normals).reshape(*self._places.shape, -1)
        errors = self._regression_errors(projector, sample).T.reshape(*shape, -1)
        whole = self.whole_covariance(residual, root @ np.swapaxes(root, -1, -2))
        return self.plain_parameters(parameters) + errors, whole
