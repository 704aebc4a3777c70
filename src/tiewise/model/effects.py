"""Average marginal effects: which predictor moves, how far, and among which pairs, for every family.

A tie's log-odds is Σ θ δ. Each change statistic δ is ± a product of predictors x on the pairs at risk, and 0
on the others. An effect is the mean over those pairs of a difference in the probability p:

    two values, a and b     p(x = b) - p(x = a)
    a level of a factor     p(that level) - p(the reference level)
    more values             ∂p/∂x (Duxbury 2023)
    a product               those differences taken in turn, one for each of its predictors

Every statistic that holds the predictor moves with it, and the other predictors stay as observed. So each
effect is a weighted sum of probabilities in a few scenarios. A family supplies only those probabilities.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.model import risk
from tiewise.model.binding import Binding
from tiewise.terms.count import Count, Dependence

_DIGITS = 10
"""Values that agree to so many decimals differ by rounding alone."""
_BOTH_ENDS = re.compile(r"node(cov|factor)\.|sociality")
"""The terms that add up an attribute of both actors."""

Move = Mapping[str, Floats]
"""What is added to some predictors, on each pair at risk."""
Scenarios = list[tuple[float, Move]]


class MarginalEffects(NamedTuple):
    names: list[str]
    values: Floats
    covariance: Floats
    kinds: list[str]
    """Step or slope, in words."""
    among: list[str]
    """The pairs that each is averaged over, in words."""


@dataclass(frozen=True, eq=False)
class Predictor:
    values: Floats
    known: Bools
    """The pairs at risk of some statistic that holds it. The others have the value 0."""
    ends: int
    """2 where it adds up an attribute of both actors."""
    factor: str
    """Shared by predictors that may be the levels of one factor."""
    first: str
    """The first statistic of its own term, whose statistics may be such levels even if the others are not."""

    @property
    def is_constant(self) -> bool:
        return bool(np.all(self.values[self.known] == 1))

    @property
    def step(self) -> tuple[float, float] | None:
        """The two values of a binary predictor, for one end; None for any other."""
        values = np.unique(self.values[self.known].round(_DIGITS)) + 0.0
        if np.isin(values, np.arange(self.ends + 1)).all():
            return 0.0, 1.0
        if len(values) == self.ends + 1 and np.allclose(np.diff(values), values[1] - values[0], atol=0):
            return values[0] / self.ends, values[-1] / self.ends
        return None


@dataclass(frozen=True, eq=False)
class Statistic:
    sign: Floats
    """Its change statistic over the product of its predictors; 0 for a pair that is not at risk."""
    predictors: tuple[str, ...]
    event: str
    among: Sequence[str]


class Effect(NamedTuple):
    """The mean over `rows` of the sign times Σ weight · p(move)."""

    rows: Ints
    scenarios: Scenarios
    kind: str


class Probe:
    """The counts whose change statistics show how a binding's own are made up. Those come first."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        leaves = [factor for count in binding.counts for factor in risk.factors(count)]
        self.bare = {count: risk.bare(count) for count in (*binding.counts, *leaves)}
        self.counts = (*self.bare, *self.bare.values())


class Predictors:
    """The statistics of a model, taken apart, on some pairs."""

    def __init__(self) -> None:
        self.statistics: list[Statistic] = []
        self.predictors: dict[str, Predictor] = {}

    def add(self, probe: Probe, changes: Floats, prefix: str = "", receiver: bool = False) -> None:
        """Append the statistics of a probe, from the pairs by its counts' change statistics.

        A `prefix` keeps their predictors apart from any others. `receiver` marks terms of the sender that
        were counted on the reversed pairs.
        """
        edges = np.cumsum([len(count.names) for count in probe.counts])
        columns = dict(zip(probe.counts, np.split(changes, edges, axis=1), strict=False))
        signs = {count: np.sign(columns[bare][:, 0]) for count, bare in probe.bare.items()}
        for count in probe.binding.counts:
            keys = []
            for factor in risk.factors(count):
                names = [name.replace("nodeo", "nodei") if receiver else name for name in factor.names]
                values = columns[factor] * signs[factor][:, None]
                keys.append(self._enter(factor, names, values, signs[factor] != 0, prefix))
            event, among = risk.event_words(count), risk.risk_words(probe.binding, count)
            self.statistics += [
                Statistic(signs[count], own[::-1], event, among) for own in product(*reversed(keys))
            ]

    def _enter(self, count: Count, names: list[str], table: Floats, known: Bools, prefix: str) -> list[str]:
        """The keys of a count's predictors. One term under several operators is one, if its values agree."""
        keys, terms = [], [name.rpartition("~")[2] for name in names]
        factor = prefix + ".".join(terms[0].split(".")[:2]) if count.dependence is Dependence.NONE else ""
        for name, term, values in zip(names, terms, table.T, strict=True):
            new = Predictor(values, known, 2 if _BOTH_ENDS.match(term) else 1, factor, prefix + terms[0])
            key = prefix + term
            old = self.predictors.get(key, new)
            if new.is_constant or not np.allclose(old.values[old.known & known], values[old.known & known]):
                key = f"{prefix}({name})"
                old = self.predictors.get(key, new)
            merged = np.where(known, values, old.values)
            self.predictors[key] = Predictor(merged, old.known | known, new.ends, factor, new.first)
            keys.append(key)
        return keys

    def effect(self, column: int, modelled: Bools | bool = True) -> Effect | None:
        """Among the `modelled` pairs at risk. None for an intercept, and where there is no such pair."""
        statistic = self.statistics[column]
        rows = np.flatnonzero(statistic.sign * modelled)
        keys = [key for key in dict.fromkeys(statistic.predictors) if not self.predictors[key].is_constant]
        if not len(rows) or not (keys or self._has_wider_intercept(statistic)):
            return None
        keys = keys or [statistic.predictors[0]]
        # The width that balances rounding against curvature in a central difference of this order.
        width = np.finfo(float).eps ** (1 / (len(keys) + 2))
        each, kinds = zip(*(self._difference(key, rows, width) for key in keys), strict=True)
        scenarios: Scenarios = [
            (
                math.prod(weight for weight, _ in chosen),
                {k: by for _, move in chosen for k, by in move.items()},
            )
            for chosen in product(*each)
        ]
        kind = kinds[0] if len(kinds) == 1 else "interaction: " + " by ".join(kinds)
        if statistic.event != "a tie":
            kind += f", in the probability that {statistic.event}"
        return Effect(rows, scenarios, kind)

    def _has_wider_intercept(self, statistic: Statistic) -> bool:
        """Then a count of plain ties is no intercept but an indicator, as `edges.c` is beside `edges.2`."""
        own = statistic.sign != 0
        return any(
            other.sign[own].all() and other.sign[~own].any()
            for other in self.statistics
            if all(self.predictors[key].is_constant for key in other.predictors)
        )

    def _difference(self, key: str, rows: Ints, width: float) -> tuple[Scenarios, str]:
        predictor = self.predictors[key]
        if (step := predictor.step) is None:
            values = predictor.values[predictor.known]
            half = np.full(len(rows), width * (values.std() or 1.0))
            return [(0.5 / half[0], {key: half}), (-0.5 / half[0], {key: -half})], "slope"
        (low, high), levels = step, self._levels(key, rows)
        # How many of the pair's ends have each level. One end at a time is moved to the reference, and on.
        table = np.array([self.predictors[level].values[rows] for level in levels])
        held = (table - predictor.ends * low) / (high - low)
        first = np.diff(np.minimum(held.cumsum(axis=0), 1), axis=0, prepend=0)
        scenarios: Scenarios = []
        for end in [first, held - first][: predictor.ends]:
            reference = dict(zip(levels, (low - high) * end, strict=True))
            scenarios.append((1 / predictor.ends, reference | {key: reference[key] + high - low}))
            scenarios.append((-1 / predictor.ends, reference))
        kind = "step from the reference level" if len(levels) > 1 else f"step from {low:g} to {high:g}"
        return scenarios, kind + (" at one end" if predictor.ends == 2 else "")

    def _levels(self, key: str, rows: Ints) -> list[str]:
        """The indicators that exclude this one and each other, itself included."""
        own = self.predictors[key]
        alike = [name for name, other in self.predictors.items() if own.factor and other.factor == own.factor]
        for keys in (alike, [name for name in alike if self.predictors[name].first == own.first]):
            table = np.array([self.predictors[name].values[rows] for name in keys])
            counts = np.all((table >= 0) & (table == table.round()))
            if keys and counts and table.sum(axis=0).max() <= own.ends:
                return keys
        return [key]

    def shifts(self, move: Move, rows: Ints) -> Iterator[tuple[int, Floats]]:
        """The columns whose change statistics a move alters, and by how much."""
        for column, statistic in enumerate(self.statistics):
            if move.keys().isdisjoint(statistic.predictors):
                continue
            # Π(x + d) - Πx, factor by factor, so that a small move is not lost beside a large value.
            before, shift = statistic.sign[rows], np.zeros(len(rows))
            for key in statistic.predictors:
                value, by = self.predictors[key].values[rows], move.get(key, 0.0)
                before, shift = before * value, shift * (value + by) + before * by
            yield column, shift

    def among(self, column: int, pairs: float, *more: str) -> str:
        return f"{pairs:,.0f} pairs {', '.join([*self.statistics[column].among, *more])}".strip()
