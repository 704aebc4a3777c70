"""What a fit has learnt about its groups, as an estimate keeps it and as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Floats
from tiewise.model.estimate import Estimate
from tiewise.model.groups.random_effects import RandomEffects, Spread, fit_random_effects, spread_of
from tiewise.options import normal_quantile

_PREFIX = "groups/"


@dataclass(frozen=True, eq=False)
class GroupEffects:
    """The groups are the network's, and the coefficients the estimate's."""

    deviations: Floats
    """Groups by directions: how far each lies from the mean."""
    covariances: Floats
    """Of each group's own coefficients, in the coordinates of `model`."""
    informative: Bools
    """The groups that have a tie to model."""
    directions: Floats
    """Coefficients by the directions in which groups differ. Most are one coefficient each."""
    model: RandomEffects
    basis: Floats
    """The coefficients by the coordinates of `model`."""
    sampled: bool
    """Whether the groups stand for others, so that their covariance was estimated."""
    by_likelihood: bool
    """Whether `model` holds true likelihoods, whose ratios give tests."""
    penalty: float
    """What integrating the effects out adds to the log-likelihood at their values."""
    parameters: int
    """How many the differences between groups add."""

    def arrays(self) -> dict[str, Array]:
        """For `Estimate.arrays`. The keys are the saved format's."""
        model = self.model
        own = {
            "deviations": self.deviations,
            "covariances": self.covariances,
            "informative": self.informative,
            "directions": self.directions,
            "scores": model.scores,
            "information": model.information,
            "design": model.design,
            "root": model.root,
            "basis": self.basis,
            "sampled": self.sampled,
            "by_likelihood": self.by_likelihood,
            "penalty": self.penalty,
            "parameters": self.parameters,
        }
        return {_PREFIX + key: np.asarray(value) for key, value in own.items()}

    @classmethod
    def of(cls, estimate: Estimate) -> "GroupEffects | None":
        own = {key.removeprefix(_PREFIX): a for key, a in estimate.arrays.items() if key.startswith(_PREFIX)}
        if not own:
            return None
        return cls(
            own["deviations"],
            own["covariances"],
            own["informative"],
            own["directions"],
            RandomEffects(own["scores"], own["information"], own["design"], own["root"]),
            own["basis"],
            bool(own["sampled"]),
            bool(own["by_likelihood"]),
            float(own["penalty"]),
            int(own["parameters"]),
        )

    @classmethod
    def pooled(cls, parts: Sequence["GroupEffects"]) -> "GroupEffects":
        """Over imputations, by Rubin's rules. No one likelihood is left to give tests."""
        first, lift = parts[0], np.linalg.pinv(parts[0].basis)
        every = np.hstack([each.directions for each in parts])
        places = np.unique(every, axis=1, return_index=True)[1][::-1]
        directions = every[:, places]
        design = lift @ np.hstack([each.basis @ each.model.design for each in parts])[:, places]
        # An imputation in which a coefficient does not vary has deviations of 0 in it.
        embeddings = [(each.directions[..., None] == directions[:, None]).all(axis=0) for each in parts]
        deviations = np.array([each.deviations @ own for each, own in zip(parts, embeddings, strict=True)])
        roots = np.hstack([own.T @ each.model.root for each, own in zip(parts, embeddings, strict=True)])
        spread = (deviations - deviations.mean(axis=0)).swapaxes(0, 1) @ design.T
        between = spread.swapaxes(1, 2) @ spread / (len(parts) - 1)
        within = [lift @ each.basis @ each.covariances @ (lift @ each.basis).T for each in parts]
        root = np.linalg.qr(roots.T / np.sqrt(len(parts)))[1].T
        return replace(
            first,
            deviations=deviations.mean(axis=0),
            covariances=np.mean(within, axis=0) + (1 + 1 / len(parts)) * between,
            directions=directions,
            model=replace(first.model, design=design, root=root),
            by_likelihood=False,
        )

    def mapped(self, matrix: Floats) -> "GroupEffects":
        """For the coefficients `matrix @ ours`."""
        return replace(self, directions=matrix @ self.directions, basis=matrix @ self.basis)

    @property
    def effects(self) -> Floats:
        """Groups by coefficients: what each group adds to the mean."""
        return self.deviations @ self.directions.T

    @property
    def variances(self) -> Floats:
        """Of each group's own coefficients."""
        return np.asarray(np.sum(self.basis @ self.covariances * self.basis, axis=2))

    def names(self, coefficients: Sequence[str]) -> list[str]:
        """Of the directions. Where a formula splits the density into parts, they move together."""
        return [" & ".join(np.array(coefficients)[column != 0]) for column in self.directions.T]

    def drawn(self, errors: Floats, random: np.random.Generator) -> Floats:
        """Draws by groups by coefficients: the effects given the data, for each row of errors in the mean."""
        model = self.model
        moves = np.linalg.lstsq(self.basis, errors.T)[0]
        roots = model.design @ model.root @ np.linalg.cholesky(np.linalg.inv(model.precisions))
        noise = roots @ random.standard_normal((len(roots), len(model.root), len(errors)))
        drawn = self.basis @ (noise - model.spreads @ model.information @ moves)
        return np.asarray(self.effects + drawn.transpose(2, 0, 1))


def heterogeneity_table(estimate: Estimate, level: float) -> pd.DataFrame | None:
    """By coefficient that differs between groups: its standard deviation, an interval and a test of 0."""
    if (groups := GroupEffects.of(estimate)) is None:
        return None
    model = groups.model
    if not groups.sampled:
        model = fit_random_effects(model.scores, model.information, model.design)
    rows = []
    for direction, sd in enumerate(model.sd):
        spread = Spread(np.nan, np.nan, np.nan)
        if groups.by_likelihood:
            spread = spread_of(model, direction, level)
        rows.append((sd, np.minimum(spread.lower, sd), np.maximum(spread.upper, sd), spread.p_value))
    index = pd.Index(groups.names(estimate.names), name="name")
    return pd.DataFrame(rows, index, ["sd", *Spread._fields], float)


def group_table(estimate: Estimate, group_names: Sequence[str], level: float) -> pd.DataFrame | None:
    """A row for each group and each finite coefficient that differs between groups."""
    if (groups := GroupEffects.of(estimate)) is None:
        return None
    varies = groups.directions.any(axis=1) & np.isfinite(estimate.limits)
    column, group = np.nonzero(np.outer(varies, groups.informative))
    values = estimate.values[column] + groups.effects[group, column]
    errors = np.sqrt(groups.variances[group, column])
    reach = normal_quantile(level) * errors
    return pd.DataFrame(
        {
            "group": np.array(group_names)[group],
            "name": np.array(estimate.names)[column],
            "estimate": values,
            "std_error": errors,
            "lower": values - reach,
            "upper": values + reach,
        }
    )
