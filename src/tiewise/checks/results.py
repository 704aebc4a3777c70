"""What the checks return: plain, frozen and ready to print or plot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats

POOLED = "pooled"


@dataclass(frozen=True, eq=False)
class GofComparison:
    """One family of statistics, in the data and in each simulated network."""

    family: str
    """`degree`, `outdegree`, `indegree`, `shared_partners`, `distance`, `triads`, `transitions`,
    `behaviour`, `behaviour_changes`, `behaviour_by_degree`, `autocorrelation`, `model` or `formula`. The last
    three mix scales; the others are counts of one kind."""
    title: str
    unit: str
    """What is counted, such as "actors"."""
    wave: int | str
    """The name of a modelled wave, or `POOLED` for the sum over several; of autocorrelations, the mean."""
    relation: str
    """Empty for a family that spans the relations, or is of a behaviour."""
    labels: tuple[str, ...]
    observed: Floats
    simulated: Floats
    """Simulations by labels."""
    distance: float
    """The squared Mahalanobis distance of the data from the simulations."""
    p_value: float
    """The overall test of the family."""
    level: float
    behaviour: str = ""

    @property
    def table(self) -> pd.DataFrame:
        """By statistic: observed, mean, std_dev, lower, upper and a two-sided Monte Carlo p_value."""
        lower, upper = np.quantile(self.simulated, [(1 - self.level) / 2, (1 + self.level) / 2], axis=0)
        # Equal but for the rounding error of a sum.
        equal = np.isclose(self.simulated, self.observed, rtol=1e-12, atol=1e-9)
        below = (equal | (self.simulated < self.observed)).sum(axis=0)
        above = (equal | (self.simulated > self.observed)).sum(axis=0)
        columns = {
            "observed": self.observed,
            "mean": self.simulated.mean(axis=0),
            "std_dev": self.simulated.std(axis=0, ddof=1),
            "lower": lower,
            "upper": upper,
            "p_value": np.minimum(2 * (1 + np.minimum(below, above)) / (1 + len(self.simulated)), 1),
        }
        return pd.DataFrame(columns, index=pd.Index(self.labels, name="statistic"))


@dataclass(frozen=True, eq=False)
class GoodnessOfFit:
    """The data beside networks simulated from a fit."""

    comparisons: tuple[GofComparison, ...]
    simulations: int
    seed: int
    notes: tuple[str, ...] = ()
    """Sentences that every display must show."""
    advice: tuple[str, ...] = ()
    """What the analyst might do next."""

    @property
    def overall(self) -> tuple[GofComparison, ...]:
        """One comparison per family and relation: the pooled one, or that of the only modelled wave."""
        return tuple(each for each in self.comparisons if each.wave == POOLED) or self.comparisons

    @property
    def tests(self) -> pd.DataFrame:
        """Columns family, relation, wave, distance, p_value; and behaviour, if the model has one."""
        rows = [
            {**self._place(each), "distance": each.distance, "p_value": each.p_value}
            for each in self.comparisons
        ]
        return pd.DataFrame(rows)

    @property
    def table(self) -> pd.DataFrame:
        """Columns family, relation, wave, statistic, and those of `GofComparison.table`."""
        parts = [each.table.reset_index().assign(**self._place(each)) for each in self.comparisons]
        table = pd.concat(parts, ignore_index=True)
        first = [*self._place(self.comparisons[0])]
        return table[[*first, *table.columns.drop(first)]]

    def _place(self, comparison: GofComparison) -> dict[str, Any]:
        place = {"family": comparison.family, "relation": comparison.relation, "wave": comparison.wave}
        if any(each.behaviour for each in self.comparisons):
            place["behaviour"] = comparison.behaviour
        return place


@dataclass(frozen=True, eq=False)
class Forecast:
    """The waves after the last observed one. Step 1 is the next wave."""

    summary: pd.DataFrame
    """Columns step, relation, statistic (ties, formed, kept, ended), mean, lower, upper."""
    ties: pd.DataFrame
    """Columns step, relation, source, target, probability. Pairs that no draw tied are left out."""
    simulations: int
    seed: int
    behaviour: pd.DataFrame | None = None
    """Columns step, behaviour, statistic (mean, down, up), mean, lower, upper; None for ties alone."""
    actors: pd.DataFrame | None = None
    """Columns step, behaviour, actor, mean. The mean of an outcome of 0 or 1 is its probability."""


@dataclass(frozen=True, eq=False)
class Scores:
    """How well predicted probabilities tell ties from pairs without one."""

    description: str
    """What was predicted, and from what."""
    summary: pd.DataFrame
    """By predictor (`model`, `previous wave` where there is one, `chance`): roc_auc, average_precision
    and brier."""
    curve: pd.DataFrame
    """The model's columns threshold, false_positive_rate, recall, precision, by falling threshold.

    The ROC curve joins (false_positive_rate, recall) by lines, from a first row at (0, 0). The
    precision-recall curve is a step function that holds each precision up to its recall.
    """
    couples: int
    """The number of pairs that were scored: ordered pairs, if the ties are directed."""
    ties: int
    seed: int


@dataclass(frozen=True, eq=False)
class Surprises:
    """What a model explains worst, the worst first."""

    ties: pd.DataFrame
    """Columns wave, relation, source, target, previous (if temporal), observed, probability, residual and
    given."""
    actors: pd.DataFrame
    """Columns wave, relation, actor, role (sends, receives or has), observed, expected, residual."""
    seed: int
    given: str
    """What each probability is given, in words."""
