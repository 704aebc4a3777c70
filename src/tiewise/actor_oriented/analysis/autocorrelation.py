"""A behaviour's network autocorrelation in simulated panels, and how its mean moves with the parameters.

The slope of the mean of any statistic T is G = Cov(T, J), with J the score. An error in the parameters with
the covariance Σ thus adds G Σ G' to T's variance. The noise in G would inflate that, so its two factors come
from different halves of the panels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.simulator import Simulator
from tiewise.arrays import Floats
from tiewise.checks.gof import mahalanobis
from tiewise.model.estimate import Estimate
from tiewise.network import Couples
from tiewise.network.behaviour import autocorrelation
from tiewise.running import Run

_BY_CHANCE = (0.0, 1.0)
"""Moran's I and Geary's c where they are not defined, as when all actors are alike."""
_PANELS = 400
"""They give the variance that goodness of fit adds to about a tenth of the whole."""


def autocorrelations(panel: Panel, name: str, ends: Sequence[tuple[Couples, Floats]]) -> Floats:
    """Waves by Moran's I and Geary's c, on the pairs and actors observed at both ends of their period."""
    network, found = panel.network, []
    for wave in range(len(network.wave_names) - 1):
        values, parts = np.full(len(network.ids), np.nan), []
        for period, (ties, levels) in zip(panel.periods, ends, strict=True):
            if period.wave == wave:
                members, counted = period.group.members, period.counted_of(ties)
                blank = np.isnan(period.group.variable(name).values[wave : wave + 2]).any(axis=0)
                values[members] = np.where(blank, np.nan, levels[panel.behaviours.index(name)])
                parts.append(Couples(members[counted.source], members[counted.target]).keys)
        found.append(autocorrelation(values, Couples.from_keys(np.concatenate(parts)), network.group))
    return np.where(np.isnan(found), _BY_CHANCE, found)


@dataclass(frozen=True, eq=False)
class Sample:
    """By panel."""

    autocorrelations: Floats
    scores: Floats
    """By parameter."""
    statistics: Floats
    """The model's own, by period and column."""

    @classmethod
    def of(
        cls,
        simulator: Simulator,
        coefficients: Floats,
        name: str,
        n: int,
        random: np.random.Generator,
        run: Run,
    ) -> "Sample":
        panel, rows = simulator.panel, []
        covariates = [period.values_at(period.wave)[len(panel.behaviours) :] for period in panel.periods]
        for _ in range(n):
            ends, scores, statistics = [], [], []
            for number, own in enumerate(coefficients):
                ties, levels = simulator.last_state(number, own, random)
                ends.append((ties, levels))
                scores.append(simulator.last_scores(number))
                statistics.append(
                    simulator.statistics_of(number, ties, np.vstack([levels, covariates[number]]))
                )
            rows.append((autocorrelations(panel, name, ends), panel.vector(np.array(scores)), statistics))
            run.check()
        return cls(*map(np.array, zip(*rows, strict=True)))

    def slopes(self, values: Floats) -> Floats:
        """G from each half, for values that are panels by statistics."""
        centred = values - values.mean(axis=0)
        return np.array([centred[k::2].T @ self.scores[k::2] / len(centred[k::2]) for k in (0, 1)])


def added_covariance(slopes: Floats, covariance: Floats) -> Floats:
    """G Σ G', without bias. Noise can make a small variance in it negative."""
    product = slopes[0] @ covariance @ slopes[1].T
    return np.asarray((product + product.T) / 2)


def estimation_errors(
    simulator: Simulator, estimate: Estimate, name: str, n: int, seed: int, run: Run
) -> Floats:
    """Waves by `n` draws by the two measures: the errors that the fit leaves in their means.

    Goodness of fit takes out what follows the model's own statistics. That would be all, if those held what
    the data know of the parameters. But they are cross-lagged, and likeness at one wave knows more of
    selection and influence. Without these errors, a true model is rejected twice as often as it should be.
    """
    random = np.random.default_rng([seed, 1])
    sample = Sample.of(simulator, estimate.arrays["coefficients"], name, _PANELS, random, run)
    basis = mahalanobis.matched(sample.statistics.sum(axis=1))
    values = sample.autocorrelations.reshape(_PANELS, -1)
    slopes = sample.slopes(values - basis @ (basis.T @ values))
    variances, axes = np.linalg.eigh(added_covariance(slopes, estimate.arrays["parameter_covariance"]))
    errors: Floats = random.standard_normal((n, len(axes))) * np.sqrt(np.maximum(variances, 0)) @ axes.T
    return errors.reshape(n, -1, len(_BY_CHANCE)).swapaxes(0, 1)
