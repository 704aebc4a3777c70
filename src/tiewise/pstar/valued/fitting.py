"""A fit to values: which options go with it, and the check that its model exists."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tiewise.errors import ConvergenceError, TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.valued.ties import require_values
from tiewise.pstar.coefficients import at_own_decays, by_name
from tiewise.pstar.fitting import fit
from tiewise.pstar.mcmle import unbounded
from tiewise.pstar.model import PStarModel
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.valued import tails
from tiewise.running import OutOfTime, Run
from tiewise.terms.valued.references import Reference

SAMPLE_SPACE = "the values of ties"
"""The likelihood is the probability of the values, so it compares references too."""
_METHODS = {
    "mple": "its standard errors are worked out for ties that are present or absent",
    "bayes": "its priors and its sampler are made for ties that are present or absent",
}
_OPTIONS = {
    "constraints": "constraints count ties, and say nothing of values. Leave it out",
    "actor_effects": "those act on whether there is a tie. For actors who differ, use nodeocovar, nodeicovar "
    "or nodecovar",
}
_READING = (
    "Values have the reference measure {}. A coefficient is the change in the log-odds of a value against "
    "the one below it, for each unit that this step adds to its statistic."
)


def check_options(options: Mapping[str, Any]) -> None:
    if (method := options.get("method")) in _METHODS:
        raise TiewiseError(
            f'A model with reference= cannot take method="{method}", because {_METHODS[method]}. Use the '
            'default, method="mle".'
        )
    for option, reason in _OPTIONS.items():
        if options.get(option) not in (None, False):
            raise TiewiseError(f"A model with reference= cannot take {option}=, because {reason}.")


def fit_values(model: PStarModel, measure: Reference, settings: Settings, seed: int, run: Run) -> Estimate:
    """An exact fit to counts is repeated with longer sums, until their last value has no weight."""
    require_values(model.network, measure)
    for attempt, problem in enumerate(tails.wider_problems(model.problem)):
        try:
            estimate = fit(problem, settings, seed, run)
        except ConvergenceError as error:
            if not isinstance(error.__cause__, OutOfTime) and not settings.taper:
                _blame_growth(model, error.reached)
            raise
        fitted = model.at(estimate.values).distribution(estimate)
        if estimate.method == "exact":
            fitted = replace(fitted, problem=problem)
        # Sums that stop too early can make a sound model look unbounded, so one widening is always tried.
        done = estimate.method != "exact" or tails.sums_far_enough(fitted, run)
        if done or attempt:
            unbounded.require_normalisable(fitted, "at its estimates")
        if done:
            break
    likelihood = estimate.likelihood and replace(estimate.likelihood, sample_space=SAMPLE_SPACE)
    notes = (_READING.format(measure.name), *estimate.notes)
    return replace(estimate, likelihood=likelihood, pseudo_deviance=None, notes=notes)


def _blame_growth(model: PStarModel, reached: Mapping[str, float]) -> None:
    """Chains run away from a model that does not exist. If that is why, say so."""
    binding = model.problem.binding
    if set(reached) == set(binding.names):
        coefficients = at_own_decays(binding.decays, by_name(reached, binding.names, "start"))
        unbounded.require_normalisable(Distribution(model.problem, coefficients), "near its estimates")
