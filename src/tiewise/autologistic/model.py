"""An autologistic actor attribute model bound to data, as the rest of the package sees it.

P(y) = exp(θ·s(y)) / κ(θ) for the outcomes y of one wave, given the network and any wave before.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.autologistic import prediction
from tiewise.autologistic.binding import Bound
from tiewise.autologistic.data import ActorData, outcome_of
from tiewise.autologistic.panels import panels
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.protocol import Given
from tiewise.model.suggestions import Suggestions
from tiewise.network import Network
from tiewise.network.resizing import with_wave_count
from tiewise.options import check_count
from tiewise.pstar.coefficients import Values, by_name, far_along, split_infinite
from tiewise.pstar.model import PStarModel
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run

_COMPLETION_SPACING = 1 / 3
"""Futures start from draws of the missing outcomes that lie one correlation time apart."""


@dataclass(frozen=True, eq=False)
class _OfTwins(PStarModel):
    """The same model as an ERGM of the ties between twins."""

    bound: Bound = field(kw_only=True)

    @cached_property
    def problem(self) -> Problem:
        return self.bound.problem


@dataclass(frozen=True, eq=False)
class AutologisticModel:
    network: Network
    outcome: str
    formula: str
    lag: int | None
    """None with one wave."""

    modelled_relations = ()

    def __reduce__(self) -> tuple[object, ...]:
        # Compiled addresses mean nothing in another process, so a worker binds the formula again.
        return AutologisticModel, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def bound(self) -> Bound:
        data = ActorData(
            self.network, outcome_of(self.network, self.outcome), self.modelled_waves, self.lag or 0
        )
        for wave, explained in zip(data.waves, data.explained.reshape(len(data.waves), -1), strict=True):
            if not explained.any():
                needs = "at that wave and the one before" if self.temporal else "there"
                raise DataError(
                    f"There is nothing to fit at wave {self.network.wave_names[wave]}: nobody who answered "
                    f"has a known value of {self.outcome!r} {needs}. Choose others with select(waves=...)."
                )
        return Bound.of(data, self.formula)

    @cached_property
    def _ergm(self) -> PStarModel:
        return _OfTwins(self.bound.frame.network, self.formula, False, bound=self.bound)

    def distribution(self, estimate: Estimate) -> Distribution:
        return self._ergm.distribution(estimate)

    @property
    def title(self) -> str:
        return f"{'Temporal a' if self.temporal else 'A'}utologistic actor attribute model"

    @property
    def temporal(self) -> bool:
        return len(self.network.wave_names) > 1

    @property
    def modelled_waves(self) -> tuple[int, ...]:
        return tuple(range(self.temporal, len(self.network.wave_names)))

    @property
    def dependent(self) -> bool:
        return bool(self.bound.problem.dependence)

    @property
    def observations(self) -> int:
        return self.bound.problem.space.observations

    def modelled_actors(self, wave: int) -> Bools:
        return np.asarray(~self.network.absent[wave])

    def describes(self, estimate: Estimate) -> bool:
        return self._ergm.describes(estimate)

    def behaviours(self, network: Network) -> Mapping[str, Floats]:
        return {self.outcome: outcome_of(network, self.outcome)}

    def statistics(self, network: Network) -> pd.DataFrame:
        return self.bound.table(outcome_of(network, self.outcome))

    def counter(self, formula: str) -> Callable[[Network], pd.DataFrame]:
        bound = self.bound.with_formula(formula)
        return lambda network: bound.table(outcome_of(network, self.outcome))

    def with_random_outcome(self, network: Network, random: np.random.Generator) -> Network:
        return network.with_attribute(self.outcome, random.integers(2, size=network.absent.shape))

    def draws(
        self, distribution: Distribution, n: int, seed: int, spacing: float, given: Given
    ) -> Iterator[Network]:
        """The data with the drawn outcome as an attribute, named as the outcome was written."""
        bound, seeds = self.bound, np.random.SeedSequence(seed)
        observed, first = bound.data.outcome, self.modelled_waves[0]
        with Run("Simulating") as run:
            if given == "simulated" and len(self.modelled_waves) > 1:
                effects = distribution.group_effects
                own = distribution.coefficients + (0 if effects is None else effects)
                drawn = panels(bound, distribution, repeat((own, observed[0]), n), seeds, run)
            else:
                drawn = map(bound.by_wave, distribution.states(n, seeds, run, spacing=spacing))
            for waves in drawn:
                values = np.where(np.isnan(observed), np.nan, np.vstack([observed[:first], waves]))
                yield self.network.with_attribute(self.outcome, values)

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        return self.draws(self.distribution(estimate), n, seed, spacing, given)

    def simulate_at(self, coefficients: Values, n: int, seed: int) -> list[Network]:
        """Whole panels, at a user's coefficients."""
        stated = by_name(coefficients, self.bound.binding.names, "coefficients")
        distribution = Distribution(self.bound.problem, far_along(*split_infinite(stated)))
        return list(self.draws(distribution, n, seed, 1, "simulated"))

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        """The ties and the other attributes stay as they were at the last wave."""
        data, fitted, waves = self.bound.data, self.distribution(estimate), len(self.network.wave_names)
        unknown = np.vstack([data.outcome, np.full((steps, len(self.network.ids)), np.nan)])
        future = replace(data, outcome=unknown, waves=tuple(range(waves, waves + steps)))
        bound = Bound.of(future, self.formula, levels=self.bound.binding.levels)
        coefficients = self._ergm.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1]))
        longer, seeds = with_wave_count(self.network, waves + steps), np.random.SeedSequence(seed).spawn(2)
        with Run("Forecasting") as run:
            lasts = [data.outcome[-1]] * n
            if np.isnan(data.outcome[-1, self.modelled_actors(waves - 1)]).any():
                states = fitted.states(n, seeds[0], run, True, _COMPLETION_SPACING)
                lasts = [self.bound.by_wave(state)[-1] for state in states]
            starts = zip(coefficients, lasts, strict=True)
            drawn = panels(bound, replace(fitted, problem=bound.problem), starts, seeds[1], run)
            for last, later in zip(lasts, drawn, strict=True):
                yield longer.with_attribute(self.outcome, np.vstack([data.outcome[:-1], last, later]))

    def outcome_probabilities(self, estimate: Estimate, given_rest: bool, seed: int) -> pd.DataFrame:
        data, slots = self.bound.data, self.bound.frame.slots
        with Run("Predicting") as run:
            found = prediction.probabilities(self.bound, self.distribution(estimate), given_rest, seed, run)
        position, actor = np.divmod(slots, len(self.network.ids))
        states = {"previous": data.before} if self.temporal else {}
        table = pd.DataFrame(
            {
                "wave": [self.network.wave_names[data.waves[k]] for k in position],
                "actor": [self.network.ids[k] for k in actor],
                **{
                    name: pd.array(own[slots], "Int8")
                    for name, own in (states | {"observed": data.values}).items()
                },
                "probability": found,
            },
            index=slots,
        )
        return table[~data.held[slots]].sort_index().reset_index(drop=True)

    def marginal_effects(self, estimate: Estimate) -> MarginalEffects:
        with Run("Marginal effects") as run:
            return prediction.marginal_effects(self.bound, self.distribution(estimate), estimate, run)

    def by_likelihood(self, estimate: Estimate, seed: int) -> tuple["AutologisticModel", Estimate]:
        return self, self._ergm.by_likelihood(estimate, seed)[1]

    def suggestions(
        self, estimate: Estimate, terms: str | Sequence[str] | None, groups_differ: bool, n: int, seed: int
    ) -> Suggestions:
        from tiewise.autologistic.candidates import candidates
        from tiewise.pstar.suggestion.ranking import ranked

        if GroupEffects.of(estimate):
            raise TiewiseError(
                "This fit's simulations use group densities that were fitted to the same outcomes, so they "
                "would hide a missing term. Add the term to the formula and read its test."
            )
        if estimate.method == "mple" and self.dependent:
            estimate = self.by_likelihood(estimate, seed)[1]
        found = candidates(self.bound, self.outcome, terms)
        with Run("Suggesting terms") as run:
            return ranked(
                self.distribution(estimate), estimate, *found, terms is not None, groups_differ, n, seed, run
            )

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        return self._ergm.likelihood(estimate, seed)

    def actor_effects(self, estimate: Estimate, level: float) -> None:
        return None

    def _of_ties(self, *arguments: Any) -> NoReturn:
        raise TiewiseError(
            "An autologistic model takes the ties as given, so it has no probabilities of ties. predict "
            "gives each actor's probability of the outcome, and marginal_effects what each term does to it."
        )

    modelled_couples = held_couples = tie_probabilities = conditional_probabilities = _of_ties
    forecast_probabilities = kind_probabilities = _of_ties


def model_of(network: Network, options: Mapping[str, Any]) -> AutologisticModel:
    """The model of a call or of a saved fit."""
    if not isinstance(network, Network):
        raise DataError(f"alaam takes the result of tiewise.read, not a {type(network).__name__}.")
    if not isinstance(options["outcome"], str):
        raise TiewiseError(
            'The outcome is a condition in quotes, such as "smoking >= 2", or a 0/1 attribute.'
        )
    network.require_one_mode("alaam")
    if len(network.relation_names) > 1:
        raise DataError(
            f"The data have the relations {listing(network.relation_names)}. Choose the one along which the "
            f'outcome may spread, with select(relation="{network.relation_names[0]}") (--relation).'
        )
    network.require_unambiguous([0])
    check_count("lag", options["lag"], 0, 1)
    lag = int(options["lag"]) if len(network.wave_names) > 1 else None
    return AutologisticModel(network, options["outcome"], options["formula"], lag)
