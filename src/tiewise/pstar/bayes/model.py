"""An ERGM with a posterior. Its simulations and predictions average over the draws of the coefficients."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.engine.statistics import TrackedGraph
from tiewise.errors import TiewiseError
from tiewise.model.diagnostics import spaced
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.posterior import EffectDraws
from tiewise.model.priors import Prior
from tiewise.model.protocol import Given
from tiewise.network import Couples, Network
from tiewise.pstar.bayes import pointwise
from tiewise.pstar.bayes.priors import from_array
from tiewise.pstar.bayes.runs import Runner
from tiewise.pstar.logit.outcomes import MAX_JOINT, variables
from tiewise.pstar.model import PStarModel
from tiewise.pstar.prediction.probabilities import GivenOtherPairs, require_known_rest, rest_choices
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.simulation.panels import Transitions
from tiewise.running import PIECES, Run
from tiewise.terms.layers import Base

_AVERAGED = 200
"""The draws behind a mean probability, whose Monte Carlo error is then 0.07 of its posterior SD."""


@dataclass(frozen=True, eq=False)
class PosteriorModel(PStarModel):
    named_priors: tuple[tuple[str, Prior], ...] = ()

    @property
    def priors(self) -> Mapping[str, Prior]:
        return dict(self.named_priors)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), super().__reduce__()[1]

    def describes(self, estimate: Estimate) -> bool:
        return estimate.draws is not None and super().describes(estimate)

    def kept_draws(self, estimate: Estimate) -> Floats:
        assert estimate.draws is not None
        return estimate.draws

    def effect_draws(self, estimate: Estimate) -> Mapping[str, EffectDraws]:
        return {}

    def _pooled(self, estimate: Estimate) -> Floats:
        return self.kept_draws(estimate).reshape(-1, len(estimate.names))

    def distribution(self, estimate: Estimate) -> Distribution:
        """At the posterior mean. Networks unlike the data are no error, since a posterior has tails."""
        return replace(super().distribution(estimate), fitted=False)

    def drawn_coefficients(self, estimate: Estimate, n: int, random: np.random.Generator) -> Floats:
        """Draws from the posterior, as coefficients of the statistics."""
        return self.coefficient_map(estimate).effective(random.choice(self._pooled(estimate), n))

    def _states(
        self, estimate: Estimate, coefficients: Floats, seed: int, run: Run
    ) -> Iterator[TrackedGraph]:
        """A draw of the modelled waves for each row of coefficients, given the observed waves before them."""
        runner = Runner(self.distribution(estimate), np.random.SeedSequence(seed), run)
        for number, samplers in enumerate(runner.started(coefficients, PIECES)):
            run.report(number * PIECES / len(coefficients), "simulating")
            yield from (sampler.tracked for sampler in samplers)

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        centre, waves = self.distribution(estimate), self.modelled_waves
        coefficients = self.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1]))
        with Run("Simulating") as run:
            if given == "observed" or not self.problem.binding.depth or len(waves) == 1:
                yield from map(centre.network, self._states(estimate, coefficients, seed, run))
                return
            yield from Transitions(centre, np.random.SeedSequence(seed), run).panels([*coefficients])

    def _averaged_rows(self, estimate: Estimate) -> Floats:
        return self.coefficient_map(estimate).effective(spaced(self.kept_draws(estimate), _AVERAGED))

    def _mean(self, estimate: Estimate, probabilities: Callable[[Distribution], Floats], run: Run) -> Floats:
        centre, rows = self.distribution(estimate), self._averaged_rows(estimate)
        each = run.stream(lambda row: probabilities(centre.at(row)), rows, threaded=False)
        return np.asarray(sum(each) / len(rows))

    def _given_none(
        self, estimate: Estimate, base: Base, couples: Couples, degrees: bool, seed: int, run: Run
    ) -> tuple[Floats, None]:
        problem, pairs = self.problem, GivenOtherPairs(self.problem, base, couples)
        if isinstance(self, IndependentPosteriorModel):
            return self._mean(estimate, partial(pairs.probabilities, pairs.given_data()), run), None
        rows, total = self._averaged_rows(estimate), np.zeros(len(couples))
        for row, tracked in zip(rows, self._states(estimate, rows, seed, run), strict=True):
            ties = problem.modelled_ties(tracked)
            if problem.constraints:
                total += couples.among(ties[base])
            else:
                total += pairs.probabilities(pairs.given(tracked, ties), Distribution(problem, row))
        return total / len(rows), None

    def _given_rest(self, estimate: Estimate, base: Base, couples: Couples, seed: int, run: Run) -> Floats:
        """Where unobserved ties must be simulated, it is at the posterior mean."""
        if self._imputes(estimate):
            return super()._given_rest(estimate, base, couples, seed, run)
        require_known_rest(self.problem)
        given = rest_choices(self.problem, base, couples).given_data()
        return self._mean(estimate, lambda distribution: given.tied(distribution)[0], run)

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        raise TiewiseError(
            'A posterior has no maximised likelihood, AIC or BIC. Fit with method="mle", or compare models '
            "of independent dyads with loo."
        )


class IndependentPosteriorModel(PosteriorModel):
    """One whose likelihood is a product over dyads."""

    @cached_property
    def _observed_pairs(self) -> Couples:
        for wave in self.modelled_waves:
            self.modelled_couples(wave, self.modelled_relations[0])  # It refuses too many to list.
        return pointwise.observed_pairs(self.problem)

    def observed_dyads(self) -> pd.DataFrame:
        return pointwise.observed_dyads(self.problem, self._observed_pairs)

    def log_likelihoods(self, estimate: Estimate) -> Iterator[Floats]:
        parameters = self.coefficient_map(estimate)
        points = self._pooled(estimate)[:, parameters.estimated]
        return pointwise.log_likelihoods(self.problem, self._observed_pairs, parameters, points)


def with_posterior(model: PStarModel, estimate: Estimate) -> PosteriorModel:
    """The model, with the priors that the estimate was made under."""
    names = [name for name in estimate.names if name not in estimate.fixed]
    priors = tuple(zip(names, from_array(estimate.arrays["priors"]), strict=False))
    independent = not model.dependent and len(variables(model.problem, True)[0]) <= MAX_JOINT
    given = {field.name: getattr(model, field.name) for field in fields(model)}
    posterior = (IndependentPosteriorModel if independent else PosteriorModel)(**given, named_priors=priors)
    vars(posterior)["problem"] = model.problem  # It need not be bound again.
    return posterior
