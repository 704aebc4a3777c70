"""A static or temporal ERGM of values, bound to data."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.formula import parse
from tiewise.model.binding import bind
from tiewise.model.counting import counter
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.timing import modelled_frame
from tiewise.model.valued.ties import (
    require_in_range,
    require_values,
    require_whole_numbers,
    values_at,
    with_values,
)
from tiewise.network import Network, TieTable
from tiewise.pstar.coefficients import Values, far_along
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.mcmle import unbounded
from tiewise.pstar.mcmle.start import independent_part
from tiewise.pstar.model import PStarModel
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.simulation.forecast import continued
from tiewise.pstar.simulation.valued_waves import Waves, filled_in
from tiewise.pstar.valued import prediction, tails
from tiewise.pstar.valued.fitting import SAMPLE_SPACE, fit_values
from tiewise.running import Run
from tiewise.terms.nodes import Nodes
from tiewise.terms.valued.references import MAX_SIMULATED, MAX_VALUE, Reference, read_reference


def valued_statistics(network: Network, formula: str, lag: int) -> pd.DataFrame:
    """By modelled wave. With no reference, the data's own range stands for one."""
    require_whole_numbers(network, MAX_SIMULATED)
    require_values(network)
    values = network.tie_table.value
    reference = Reference("", int(values.min(initial=0)), int(values.max(initial=1)))
    parsed = parse(formula)
    frame, depth = modelled_frame(network, parsed, len(network.wave_names) > 1, lag)
    return counter(bind(frame, parsed, depth, lag=lag, reference=reference))(network)


def _refuse(what: str, instead: str) -> NoReturn:
    raise TiewiseError(
        f"{what} for ties that are present or absent, and this model is of their values. {instead}"
    )


@dataclass(frozen=True, eq=False)
class ValuedModel(PStarModel):
    reference: str = ""
    observed: bool = True
    """False if the modelled values are only where a simulation starts, so that a 0 need not be allowed."""

    @cached_property
    def measure(self) -> Reference:
        reference = read_reference(self.reference)
        assert reference is not None
        require_whole_numbers(self.network, MAX_VALUE if self.observed else MAX_SIMULATED)
        highest = int(self.network.tie_table.value.max(initial=reference.nearest_to_zero))
        return replace(reference, highest=highest)

    def _problem_on(self, frame: Nodes, depth: int) -> Problem:
        require_in_range(frame, depth, self.measure, self.observed)
        binding = bind(frame, parse(self.formula), depth, self.decays, lag=self.lag, reference=self.measure)
        return Problem.of(binding, Constraints(), self.held)

    def __reduce__(self) -> tuple[object, ...]:
        return ValuedModel, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def title(self) -> str:
        kind = "Temporal ERGM" if self.temporal else "ERGM"
        return f"{kind} of values, {self.measure.name} reference{', tapered' if self.tapered else ''}"

    def reworded(self, cited_as: str, reading: str) -> tuple[str, str]:
        given = "all other values and the wave before" if self.temporal else "all other values"
        return (
            f"{cited_as}, extended to valued ties with the reference measure {self.measure.name},",
            "Each coefficient is the change in the log-odds of a value against the one below it, given "
            f"{given}, for each unit that this step adds to its statistic. A positive one says that its "
            "statistic is higher than the other terms would make it.",
        )

    @property
    def cannot_impute(self) -> str:
        return (
            "A model with reference= cannot impute, because tiewise imputes from ties that are present or "
            "absent. Unobserved values need no imputing. For blank attributes, give imputations= tables that "
            "you have imputed."
        )

    def fitted(self, settings: Settings, seed: int, run: Run) -> Estimate:
        return fit_values(self, self.measure, settings, seed, run)

    def with_random_outcome(self, network: Network, random: np.random.Generator) -> Network:
        table, listed = network.tie_table, self.measure.listed
        values = random.choice(listed[listed != 0], len(table)).astype(float)
        return replace(network, tie_table=replace(table, value=values))

    def stated_distribution(self, coefficients: Values, run: Run) -> Distribution:
        distribution = super().stated_distribution(coefficients, run)
        unbounded.require_normalisable(distribution, "at these coefficients")
        return distribution

    def expected_values(self, estimate: Estimate, wave: int, given_rest: bool, seed: int) -> Floats:
        couples = self.problem.frame.to_nodes(wave, self.modelled_couples(wave, 0))
        with Run("Predicting") as run:
            seeds = np.random.SeedSequence(seed)
            return prediction.expected_values(self.distribution(estimate), couples, given_rest, seeds, run)

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        self.require_forecasts()
        fitted, data, last = self.distribution(estimate), self.network, len(self.network.wave_names) - 1
        complete = filled_in(data, fitted)
        ahead = range(last + 1, last + 1 + steps)
        starts = {wave: values_at(complete, min(wave, last)) for wave in range(ahead.stop)}
        longer = with_values(continued(complete, steps), starts)
        binding = self.problem.binding
        if binding.rebound(Nodes.of(longer, (last + 1,), binding.depth)).names != binding.names:
            raise TiewiseError(
                "Coefficients that belong to one wave say nothing about the next. Fit without ByWave."
            )
        with Run("Forecasting") as run:
            waves = Waves(fitted, np.random.SeedSequence(seed), run)
            for drawn in self.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1])):
                future = longer
                for wave in filter(lambda wave: len(data.unobserved_couples(wave)), self.modelled_waves):
                    gaps = replace(future, missing=TieTable.of(data.unobserved_couples(wave), wave, 0))
                    gaps = with_values(gaps, {wave: values_at(data, wave)})
                    future = with_values(future, {wave: waves.draw(gaps, wave, drawn, conditional=True)})
                for wave in ahead:
                    future = with_values(future, {wave: waves.draw(future, wave, drawn)})
                yield future

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        found = super().likelihood(estimate, seed)
        return replace(found, sample_space="; ".join(filter(None, [SAMPLE_SPACE, found.sample_space])))

    def for_path(self, estimate: Estimate, run: Run) -> Distribution:
        """The path starts from the fit with independent dyads, whose sums must go far enough."""
        fitted, offsets = self.distribution(estimate), self.coefficient_map(estimate).offsets
        for problem in tails.wider_problems(self.problem):
            _, own, values = independent_part(problem, offsets, np.random.default_rng(0), run)
            start = Distribution(problem, far_along(values, own.direction))
            if unbounded.unbounded_terms(start) is not None:
                raise TiewiseError(
                    "The log-likelihood is found along a path from the fit of the terms that leave pairs "
                    "independent, and that model cannot be normalised. Test terms with test()."
                )
            if tails.sums_far_enough(start, run):
                break
        return replace(fitted, problem=problem)

    def wave_predictions(self, *_: object, **__: object) -> NoReturn:
        _refuse("Scores and surprises are", "Compare its predict() with the data, or use gof().")

    def forecast_probabilities(self, *_: object) -> NoReturn:
        self.wave_predictions()

    def marginal_effects(self, *_: object) -> NoReturn:
        _refuse(
            "Marginal effects are", "Each coefficient is a log odds ratio of a value against the one below."
        )

    def kind_probabilities(self, *_: object) -> NoReturn:
        _refuse("Probabilities for kinds of pair are", "Average the rows of its predict() over each kind.")

    def suggestions(self, *_: object) -> NoReturn:
        _refuse(
            "The terms that suggest tries are", "Try terms with gof(formula=...), or add them and compare."
        )

    def change(self, *_: object) -> NoReturn:
        _refuse("The log-odds of a tie are", "Its predict() gives each pair's mean value.")
