"""A static or temporal ERGM bound to data, as the rest of the package sees it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from itertools import chain, product, repeat

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError, DataError, TiewiseError
from tiewise.formula import parse
from tiewise.model.binding import bind
from tiewise.model.counting import counter
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.kinds import Kind, KindProbabilities
from tiewise.model.observed import Held, stacked
from tiewise.model.protocol import Given, WavePrediction
from tiewise.model.suggestions import Suggestions
from tiewise.model.timing import modelled_frame
from tiewise.network import Couples, Network
from tiewise.pstar.coefficients import (
    CoefficientMap,
    Values,
    at_own_decays,
    far_along,
    split_infinite,
    stated_coefficients,
)
from tiewise.pstar.constraints import Constraints, read_constraints
from tiewise.pstar.fitting import by_likelihood, fit
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.logit.separation import check_unopposed
from tiewise.pstar.numbering import well_numbered
from tiewise.pstar.prediction import probabilities as prediction
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.simulation.panels import drawn_networks
from tiewise.pstar.tapering import Taper
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes, OrderMatters

MAX_LISTED_COUPLES = 20_000_000


@dataclass(frozen=True, eq=False)
class PStarModel:
    network: Network
    formula: str
    temporal: bool
    constraints: str | None = None
    tapered: bool = False
    decays: tuple[float, ...] = ()
    """The values of the decays that are estimated, if not those in the formula."""
    lag: int | None = 0
    held: Held = "dyads"

    @cached_property
    def problem(self) -> Problem:
        frame, depth = modelled_frame(self.network, parse(self.formula), self.temporal, self.lag)
        return well_numbered(frame, partial(self._problem_on, depth=depth))

    def _problem_on(self, frame: Nodes, depth: int) -> Problem:
        binding = bind(frame, parse(self.formula), depth, self.decays, lag=self.lag)
        return Problem.of(binding, read_constraints(self.constraints, frame), self.held)

    def __reduce__(self) -> tuple[object, ...]:
        # Compiled addresses mean nothing in another process, so a worker binds the formula again.
        return PStarModel, tuple(getattr(self, field.name) for field in fields(self))

    def at(self, values: Floats) -> "PStarModel":
        """The model with its decays as in these coefficients."""
        decays = tuple(values[list(self.problem.binding.decays)].tolist())
        return self if decays == self.decays else replace(self, decays=decays)

    @property
    def title(self) -> str:
        kind = "Temporal ERGM" if self.temporal else "ERGM"
        return f"{kind}, tapered" if self.tapered else kind

    @property
    def modelled_waves(self) -> tuple[int, ...]:
        return self.problem.frame.waves

    @property
    def modelled_relations(self) -> tuple[int, ...]:
        return self.problem.binding.relations

    @property
    def observations(self) -> int:
        return self.problem.space.observations

    def modelled_actors(self, wave: int) -> Bools:
        frame = self.problem.frame
        return np.bincount(frame.actor[frame.wave == wave], minlength=len(self.network.ids)) > 0

    def _base(self, relation: int) -> Base:
        return Base(self.network.relation_names[relation])

    def modelled_couples(self, wave: int, relation: int) -> Couples:
        problem, frame = self.problem, self.problem.frame
        if problem.space.couples > MAX_LISTED_COUPLES:
            raise DataError(
                f"There are {problem.space.couples:,} possible ties, and the limit for a row per tie is "
                f"{MAX_LISTED_COUPLES:,}. Select a group or fewer waves."
            )
        return frame.in_roster_order(frame.to_actors(wave, problem.space.listed(wave, self._base(relation))))

    def held_couples(self, wave: int, relation: int) -> Couples:
        held = self.problem.frame.to_actors(wave, self.problem.space.doubtful.distinct())
        return held - self.network.structural_couples(wave, relation)

    def describes(self, estimate: Estimate) -> bool:
        centre = estimate.arrays.get("centre")
        tapered = centre is not None and centre.shape == self.problem.totals.shape and "r" in estimate.arrays
        shape = len(self.network.group_names), len(estimate.names)
        if (groups := GroupEffects.of(estimate)) and groups.effects.shape != shape:
            return False
        return estimate.names == self.problem.binding.names and tapered == self.tapered

    @cached_property
    def statistics(self) -> Callable[[Network], pd.DataFrame]:
        return counter(self.problem.binding)

    def change(self, network: Network, wave: int, couples: Couples, relation: int = 0) -> Floats:
        """The change statistics of some couples in any network, with this model's levels and decays."""
        problem = self.problem
        if network is not self.network:
            frame = Nodes.of(network, (wave,), problem.binding.depth)
            problem = Problem.of(problem.binding.rebound(frame), Constraints(), held="none")
        base = Base(network.relation_names[relation])
        return prediction.tie_changes(problem, base, problem.frame.to_nodes(wave, couples))

    def change_table(self) -> pd.DataFrame:
        """A row for each observed, modelled couple: its place, its tie, and its change statistics."""
        network, names, parts = self.network, list(self.problem.binding.names), []
        ids = np.array(network.ids, object)
        for wave, relation in product(self.modelled_waves, self.modelled_relations):
            couples = self.modelled_couples(wave, relation) - network.unobserved_couples(wave, relation)
            place = {
                "source": ids[couples.source],
                "target": ids[couples.target],
                "wave": network.wave_names[wave],
                "relation": network.relation_names[relation],
                "tie": couples.among(network.tie_couples(wave, relation)).astype(int),
            }
            changes = pd.DataFrame(self.change(network, wave, couples, relation), columns=names)
            parts.append(pd.concat([pd.DataFrame(place), changes], axis=1))
        return pd.concat(parts, ignore_index=True)

    def coefficient_map(self, estimate: Estimate) -> CoefficientMap:
        return CoefficientMap.of_estimate(self.problem.binding, estimate)

    def distribution(self, estimate: Estimate) -> Distribution:
        taper, groups = Taper.of_estimate(estimate), GroupEffects.of(estimate)
        return Distribution(
            self.problem,
            self.coefficient_map(estimate).natural(estimate.values),
            taper,
            fitted=bool(self.problem.dependence),
            correlation_time=float(estimate.arrays.get("correlation_time", 0)) or None,
            group_effects=groups.effects if groups else None,
        )

    def drawn_coefficients(self, estimate: Estimate, n: int, random: np.random.Generator) -> Floats:
        """Draws from the normal approximation around the estimate, as coefficients of the statistics.

        Where groups differ, each draw has a row for each group.
        """
        if (root := estimate.arrays.get("covariance_root")) is not None:
            errors = random.standard_normal((n, root.shape[1])) @ root.T
        else:
            errors = random.multivariate_normal(
                np.zeros(len(estimate.values)), estimate.covariance, n, check_valid="ignore"
            )
        parameters = self.coefficient_map(estimate)
        errors = errors * parameters.jacobian(estimate.values)
        if groups := GroupEffects.of(estimate):
            errors = errors[:, None] + groups.drawn(errors, random)
        return np.asarray(parameters.natural(estimate.values) + errors)

    def by_likelihood(self, estimate: Estimate, seed: int) -> tuple["PStarModel", Estimate]:
        with Run("Fitting by likelihood") as run:
            refit = by_likelihood(self.problem, estimate, seed, run)
        return self.at(refit.values), refit

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        with Run("Simulating") as run:
            seeds = np.random.SeedSequence(seed)
            yield from drawn_networks(self.distribution(estimate), n, given, seeds, run, spacing)

    def stated_distribution(self, coefficients: Values, run: Run) -> Distribution:
        """At a user's coefficients, which may be infinite and may hold decays."""
        stated = stated_coefficients(self.problem.binding, coefficients)
        problem = self.at(stated).problem
        finite, direction = split_infinite(at_own_decays(problem.binding.decays, stated))
        if np.count_nonzero(direction) > 1:
            check_unopposed(problem, direction, outcomes_of(problem, False, np.random.default_rng(0), run))
        return Distribution(problem, far_along(finite, direction))

    def simulate_at(self, coefficients: Values, n: int, given: Given, seed: int, run: Run) -> list[Network]:
        distribution = self.stated_distribution(coefficients, run)
        return list(drawn_networks(distribution, n, given, np.random.SeedSequence(seed), run))

    def require_forecasts(self) -> None:
        if self.tapered:
            raise TiewiseError(
                "A tapered model is centred on the waves it was fitted to, so it cannot forecast. "
                "Fit it without taper."
            )
        if not self.temporal or not self.problem.constraints.single_toggles:
            raise TiewiseError(
                "Only a temporal model with no fixed number of ties can forecast. Use simulate instead."
            )

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        from tiewise.pstar.prediction.futures import futures

        self.require_forecasts()
        coefficients = self.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1]))
        with Run("Forecasting") as run:
            seeds = np.random.SeedSequence(seed)
            yield from futures(self.distribution(estimate), self.constraints, coefficients, steps, seeds, run)

    @property
    def dependent(self) -> bool:
        return self.problem.dependence is Dependence.NETWORK or self.tapered or bool(self.problem.constraints)

    def reworded(self, cited_as: str, reading: str) -> tuple[str, str]:
        if self.problem.constraints.single_toggles:
            return cited_as, reading
        return cited_as, (
            "Under these constraints a tie can only take the place of another. Each coefficient is the "
            "change in the log-odds of such an exchange, for each unit that the exchange adds to its "
            "statistic."
        )

    @property
    def cannot_impute(self) -> str:
        """The reason, or nothing if tiewise can impute its data."""
        return ""

    def fitted(self, settings: Settings, seed: int, run: Run) -> Estimate:
        """One fit to the data as they are."""
        return fit(self.problem, settings, seed, run)

    @property
    def fixed_kinds(self) -> frozenset[str]:
        return self.problem.constraints.fixed_kinds

    def _imputes(self, estimate: Estimate) -> bool:
        """Whether unobserved ties must be simulated. Pseudolikelihood was fitted to guesses at them."""
        return self.dependent and self.problem.space.has_hidden and estimate.method != "mple"

    def _given_none(
        self, estimate: Estimate, base: Base, couples: Couples, degrees: bool, seed: int, run: Run
    ) -> tuple[Floats, Floats | None]:
        """For couples of nodes; and by role and node, the `degree_variances` of a `WavePrediction`."""
        from tiewise.pstar.prediction.simulated import simulated_probabilities

        distribution = self.distribution(estimate)
        if self.dependent or not can_join(self.problem):
            seeds = np.random.SeedSequence(seed)
            return simulated_probabilities(distribution, base, couples, degrees, seeds, run)
        pairs = prediction.GivenOtherPairs(self.problem, base, couples)
        return pairs.probabilities(pairs.given_data(), distribution), None

    def _given_rest(self, estimate: Estimate, base: Base, couples: Couples, seed: int, run: Run) -> Floats:
        distribution, seeds = self.distribution(estimate), np.random.SeedSequence(seed)
        return prediction.given_rest(distribution, base, couples, self._imputes(estimate), seeds, run)

    def wave_predictions(
        self, estimate: Estimate, relation: int, given_rest: bool, seed: int, degrees: bool = False
    ) -> dict[int, WavePrediction]:
        frame, base = self.problem.frame, self._base(relation)
        couples = stacked(frame.to_nodes(wave, self.modelled_couples(wave, relation)) for wave in frame.waves)
        with Run("Predicting") as run:
            if given_rest:
                probabilities, variances = self._given_rest(estimate, base, couples, seed, run), None
            else:
                probabilities, variances = self._given_none(estimate, base, couples, degrees, seed, run)
        return {
            wave: WavePrediction(
                probabilities[frame.wave[couples.source] == wave],
                None if variances is None else self._by_actor(variances, wave),
            )
            for wave in frame.waves
        }

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        return self.wave_predictions(estimate, relation, False, seed)[wave].probabilities

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        return self.wave_predictions(estimate, relation, True, seed)[wave].probabilities

    def _by_actor(self, by_node: Floats, wave: int) -> Floats:
        frame, by_actor = self.problem.frame, np.zeros((len(by_node), len(self.network.ids)))
        by_actor[:, frame.actor[frame.wave == wave]] = by_node[:, frame.wave == wave]
        return by_actor

    def limited_degrees(
        self, estimate: Estimate, wave: int, relation: int, received: bool = False
    ) -> Floats | None:
        frame, bounds = self.problem.frame, self.problem.constraints.bounds(self.problem.frame)
        if not (bounds.on_receivers if received else bounds.on_senders):
            return None
        couples = frame.to_nodes(wave, self.modelled_couples(wave, relation))
        return self._by_actor(self._limited_by_node(estimate, self._base(relation), couples, received), wave)

    def _limited_by_node(self, estimate: Estimate, base: Base, couples: Couples, received: bool) -> Floats:
        from tiewise.pstar.prediction.limited_degrees import limited_degrees

        return limited_degrees(self.distribution(estimate), base, couples, received)

    def _in_futures(
        self, fitted: Distribution, estimate: Estimate, n: int, seed: int
    ) -> Iterator[Distribution]:
        """For each future of `forecast`, the coefficients at which its probabilities are found."""
        return repeat(fitted, n)

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> Floats:
        binding, wave = self.problem.binding, len(self.network.wave_names) - 1 + steps
        later = self.forecast(estimate, steps, n, seed)
        first = next(later)
        frame = Nodes.of(first, (wave,), binding.depth)
        constraints = read_constraints(self.constraints, frame, self.problem.constraints.levels)
        problem = Problem.of(binding.rebound(frame), constraints, "none")
        inside, total = frame.holds(wave, couples), np.zeros(len(couples))
        pairs = prediction.GivenOtherPairs(problem, self._base(relation), frame.to_nodes(wave, couples))
        own = self._in_futures(replace(self.distribution(estimate), problem=problem), estimate, n, seed)
        for future, distribution in zip(chain([first], later), own, strict=True):
            ties = {
                replace(base, lag=lag): frame.to_nodes(wave, future.tie_couples(wave - lag, number))
                for base, number in zip(binding.modelled, binding.relations, strict=True)
                for lag in range(binding.depth + 1)
            }
            total[inside] += pairs.probabilities(pairs.given(problem.tracking(ties), ties), distribution)
        return total / n

    def marginal_effects(self, estimate: Estimate) -> MarginalEffects:
        # It brings in SciPy, which a plain fit does without.
        from tiewise.pstar.prediction.marginal_effects import marginal_effects

        estimated = ~np.isin(estimate.names, estimate.fixed + estimate.not_log_odds)
        columns = np.flatnonzero(np.isfinite(estimate.limits) & estimated).tolist()
        with Run("Marginal effects") as run:
            return marginal_effects(
                self.distribution(estimate), estimate, columns, self._imputes(estimate), run
            )

    def kind_probabilities(self, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities:
        from tiewise.pstar.prediction.kinds import kind_probabilities

        with Run("Probabilities") as run:
            return kind_probabilities(
                self.distribution(estimate), estimate, kinds, self._imputes(estimate), run
            )

    def suggestions(
        self, estimate: Estimate, terms: str | Sequence[str] | None, groups_differ: bool, n: int, seed: int
    ) -> Suggestions:
        from tiewise.pstar.suggestion.ranking import suggestions

        model = self
        if estimate.method == "mple" and self.dependent:
            # Simulations at the pseudolikelihood's estimates can lie far from the data.
            try:
                model, refit = self.by_likelihood(estimate, seed)
            except ConvergenceError as error:
                raise ConvergenceError(
                    f"suggest simulates from a likelihood fit of the same terms, and there is none. {error}"
                ) from None
            estimate = replace(refit, degrees_of_freedom=estimate.degrees_of_freedom)
        with Run("Suggesting terms") as run:
            fitted, options = model.distribution(estimate), (estimate, terms, groups_differ, n, seed, run)
            try:
                return suggestions(fitted, *options)
            except OrderMatters:
                binding = fitted.problem.binding
                listed = model._problem_on(
                    Nodes.of(self.network, binding.frame.waves, binding.depth), binding.depth
                )
                return suggestions(replace(fitted, problem=listed), *options)

    def for_path(self, estimate: Estimate, run: Run) -> Distribution:
        """Where path sampling ends."""
        return self.distribution(estimate)

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        from tiewise.pstar.mcmle.path_sampling import log_likelihood

        if "imputations" in estimate.arrays:
            raise TiewiseError(
                "A fit pooled over imputations has no single likelihood. Test terms with test()."
            )
        parameters, seeds = self.coefficient_map(estimate), np.random.SeedSequence(seed)
        values = at_own_decays(parameters.decays, estimate.values)
        with Run("Log-likelihood") as run:
            value, error = log_likelihood(
                self.for_path(estimate, run), parameters.offsets, values, parameters.direction, seeds, run
            )
        taper = ""
        if own := Taper.of_estimate(estimate):
            taper = f"a taper of width {own.r:g} on {', '.join(estimate.names)}"
        space = "; ".join(filter(None, [self.problem.constraints.words, taper]))
        free = estimate.parameters
        if groups := GroupEffects.of(estimate):
            value, free = value + groups.penalty, free + groups.parameters
        return Likelihood(value, error, free, self.observations, space)

    def actor_effects(self, estimate: Estimate, level: float) -> None:
        return None
