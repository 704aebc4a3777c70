"""The waves after the last observed one.

A future has parameters of its own, from the normal approximation around the solution. What the last wave did
not observe comes from a run of the last period. Each further period is then like that one: it has the same
rates, and the last wave's actors, limits and covariates, all centred as in the fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.actor_oriented.binding.panel import Panel, bound_effects
from tiewise.actor_oriented.binding.periods import Transition, among
from tiewise.actor_oriented.estimation.start import starting_values
from tiewise.actor_oriented.simulator import Simulator
from tiewise.actor_oriented.variables import Group, Variable
from tiewise.arrays import Floats, Ints
from tiewise.formula import parse
from tiewise.model.estimate import Estimate
from tiewise.model.linalg import covariance_root
from tiewise.network import Couples, Network
from tiewise.pstar.simulation.forecast import continued

Ending = tuple[Couples, Floats]
"""A group's ties, and its behaviours by actors."""


def _carried(variable: Variable) -> Variable:
    """With a further wave. A covariate's last values are new to the model, and may widen its range."""
    values = pd.DataFrame(np.vstack([variable.values, variable.values[-1]])).ffill().to_numpy()
    ends = np.append(values, [variable.lowest, variable.highest])
    return replace(variable, values=values, lowest=float(np.nanmin(ends)), highest=float(np.nanmax(ends)))


def _following(period: Transition, longer: Network) -> Transition:
    """The effects are bound on the data, so that each keeps the means that it was fitted with."""
    group, specification, wave = period.group, period.specification, period.wave + 1
    formulas = [(None, specification.formula), *specification.behaviour.items()]
    effects = tuple(bound_effects(group, wave, name, parse(text)) for name, text in formulas)
    later = Group(longer, group.number, group.behaviours, group.own_ranges)
    later.variables.update({name: _carried(variable) for name, variable in group.variables.items()})
    return Transition(later, wave, specification, effects, period.limit, period.only)


@dataclass(frozen=True, eq=False)
class Futures:
    fitted: Simulator
    estimate: Estimate

    @cached_property
    def _last(self) -> list[int]:
        """Each group's last period."""
        panel = self.fitted.panel
        return [k for k, each in enumerate(panel.periods) if each.wave + 2 == len(panel.network.wave_names)]

    @cached_property
    def _ahead(self) -> Simulator:
        panel = self.fitted.panel
        longer = continued(panel.network, 1)
        periods = tuple(_following(panel.periods[number], longer) for number in self._last)
        return Simulator(Panel(longer, panel.specification, periods, panel.columns))

    @property
    def periods(self) -> tuple[Transition, ...]:
        """One for each group."""
        return self._ahead.panel.periods

    def _parameters(self, n: int, random: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
        """Groups by columns, for the last period and for those to come.

        A rate of 0 only says that no change was seen, so the group's latest other rate takes its place.
        """
        panel, arrays = self.fitted.panel, self.estimate.arrays
        bounds, centre = starting_values(panel, self.fitted.observed), np.zeros(panel.size)
        centre[panel.slots] = arrays["coefficients"]
        lowest, highest = np.minimum(bounds.lowest, centre), np.maximum(bounds.highest, centre)
        last = panel.slots[self._last]
        moving = pd.DataFrame(panel.slots).mask(bounds.idle[panel.slots]).groupby(panel.group_of).last()
        coming: Ints = np.where(moving.isna(), last, moving).astype(np.int64)
        root = covariance_root(arrays["parameter_covariance"])
        for _ in range(n):
            drawn = np.clip(centre + root @ random.standard_normal(root.shape[1]), lowest, highest)
            yield drawn[last], drawn[coming]

    @cached_property
    def _seen(self) -> list[tuple[Couples, Couples, Floats]]:
        """By group, at the last wave: its ties, its unobserved pairs, and its behaviours with blanks."""
        found = []
        for period in (self.fitted.panel.periods[number] for number in self._last):
            rows = [period.group.variable(name).values[-1] for name in period.group.behaviours]
            wave = period.wave + 1
            found.append(
                (period.ties(wave), period.unobserved_at(wave), np.reshape(rows, (-1, period.actors)))
            )
        return found

    @cached_property
    def _values(self) -> list[Floats]:
        return [period.values_at(period.wave) for period in self.periods]

    def _completed(self, place: int, coefficients: Floats, random: np.random.Generator) -> Ending:
        ties, unobserved, levels = self._seen[place]
        blank = np.isnan(levels)
        if len(unobserved) or (blank & self.periods[place].present[0]).any():
            guessed, drawn = self.fitted.last_state(self._last[place], coefficients, random)
            return ties | (guessed & unobserved), np.where(blank, drawn, levels)
        return ties, self._values[place][: len(levels)]

    def draws(self, steps: int, n: int, seed: int) -> Iterator[list[list[Ending]]]:
        """For each future: groups by waves, from the last observed one."""
        random = np.random.default_rng(seed)
        for last, coming in self._parameters(n, random):
            future = []
            for place, period in enumerate(self.periods):
                waves, values = [self._completed(place, last[place], random)], self._values[place].copy()
                for _ in range(steps):
                    ties, levels = waves[-1]
                    values[: len(levels)] = levels
                    start = period.start_from(among(ties, period.present[0]), values)
                    waves.append(self._ahead.last_state(place, coming[place], random, start))
                future.append(waves)
            yield future
