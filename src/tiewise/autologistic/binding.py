"""A formula bound to the actors, as a problem for the estimators of ERGMs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.autologistic.data import ActorData
from tiewise.autologistic.terms import Place
from tiewise.autologistic.twins import OUTCOME, OutcomeProblem, Polynomial, Twins, count_of, twins_of
from tiewise.engine.statistics import TrackedGraph, copy_tracked
from tiewise.formula import parse
from tiewise.model.binding import Binding
from tiewise.model.layout import regrouped
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints


@dataclass(frozen=True, eq=False)
class Bound:
    data: ActorData
    frame: Twins
    statistics: tuple[Polynomial, ...]
    binding: Binding

    @classmethod
    def of(
        cls,
        data: ActorData,
        formula: str,
        frame: Twins | None = None,
        levels: Mapping[str, list[Any]] | None = None,
    ) -> "Bound":
        parsed, frame = parse(formula), frame or twins_of(data)
        place = Place(data, parsed.span, dict(levels or {}))
        found = place.bind(parsed)
        times = Counter(statistic.name for statistic, _ in found)
        for statistic, span in reversed(found):
            if times[statistic.name] > 1:
                raise span.error(f"The statistic {statistic.name} is in the formula twice. Remove one.")
        counts = tuple(count_of(statistic, frame, span) for statistic, span in found)
        binding = Binding(parsed, frame, 0, counts, place.levels, distinctions=(frame.actor,))
        return cls(data, frame, tuple(statistic for statistic, _ in found), binding)

    def with_formula(self, formula: str) -> "Bound":
        return Bound.of(self.data, formula, self.frame)

    @cached_property
    def problem(self) -> OutcomeProblem:
        problem = OutcomeProblem.of(self.binding, Constraints())
        assert isinstance(problem, OutcomeProblem)
        return problem

    def by_wave(self, state: TrackedGraph) -> Floats:
        """Modelled waves by actors: the outcomes of a state, with NaN for the absent."""
        values = np.full(len(self.data.values), np.nan)
        values[self.frame.slots] = self.problem.outcomes(state)
        return values.reshape(len(self.data.waves), -1)

    @cached_property
    def _without_outcomes(self) -> TrackedGraph:
        return self.problem.tracking({OUTCOME: Couples.none()})

    def table(self, outcome: Floats) -> pd.DataFrame:
        """The statistics of an outcome of waves by actors, by modelled wave. A blank counts as 0."""
        data, tracked = self.data, copy_tracked(self._without_outcomes)
        nodes = 2 * np.flatnonzero(outcome[list(data.waves)].ravel()[self.frame.slots] == 1)
        self.problem.layout.toggle(tracked, {OUTCOME: Couples(nodes, nodes + 1)})
        waves = pd.Index([data.network.wave_names[wave] for wave in data.waves], name="wave")
        return pd.DataFrame(regrouped(tracked.totals, self.problem.wave_of_block), waves, self.binding.names)
