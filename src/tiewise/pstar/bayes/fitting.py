"""A Bayesian fit: what it refuses, where it starts, and its result in the user's terms.

It begins with a rough fit by likelihood. That refuses what the data cannot support, such as terms that
coincide and degenerate models, and shows where the posterior lies. Where dyads are independent the
likelihood is then exact. Otherwise it is simulated, and its noise counts toward each Monte Carlo error.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DegeneracyError, TiewiseError, listing
from tiewise.model.diagnostics import effective_size
from tiewise.model.estimate import Estimate, Limit
from tiewise.model.priors import Prior
from tiewise.pstar import notes
from tiewise.pstar.bayes.log_density import LogPosterior, Part, Quadratic, table_likelihood
from tiewise.pstar.bayes.priors import as_array, chosen_priors
from tiewise.pstar.bayes.sampler import CoefficientChains
from tiewise.pstar.bayes.simulated import Accuracy, SimulatedPosterior
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.fitting import fit, method_for
from tiewise.pstar.logit.estimator import LISTED_PAIRS, pilot_outcomes
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.logit.separation import ZERO
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.running import OutOfTime, Run
from tiewise.terms.count import Dependence

_ROUGH = 0.2
"""The precision of the likelihood fit, in standard errors."""
_FEWEST_CHAINS, _FIRST_DRAWS = 4, 200
"""Of the coefficients. R-hat needs several chains, and these are cheap."""
_GUESS_PAIRS, _GUESS_SAMPLE = 30_000, 2_000
"""Beyond the first, a guess at the likelihood samples the pairs with no tie nearby."""
_INTERVAL_SHIFT = (1.96**2 - 1) / 6
"""In SDs, how far a skewness of 1 moves the ends of a 95% interval, by the Cornish-Fisher expansion."""


def fit_posterior(problem: Problem, settings: Settings, seed: int, run: Run) -> Estimate:
    if problem.binding.decays:
        raise TiewiseError(
            'method="bayes" cannot estimate a decay, because networks simulated at one decay do not keep the '
            "statistics of another. Fix it, as in gwesp(0.5, fixed=TRUE), or estimate it first by likelihood."
        )
    parameters = CoefficientMap.of(problem.binding, settings.offset_coef)
    if not parameters.estimated.any():
        raise TiewiseError("Every coefficient is an offset, so there is no posterior. Use simulate.")
    priors = chosen_priors(problem, parameters.estimated, settings.priors or {}, run)
    by_likelihood = replace(settings, method="mle", priors=None, precision=_ROUGH)
    rough = _rough_fit(problem, by_likelihood, seed, run)
    own, seeds = list(priors.values()), np.random.SeedSequence([seed, 1])
    random, number = np.random.default_rng(seeds.spawn(1)[0]), max(settings.chains, _FEWEST_CHAINS)
    start = rough.values[parameters.estimated] if rough else np.zeros(len(own))
    exact = method_for(problem, by_likelihood) == "exact"
    pairs, accuracy = Pairs(problem, LISTED_PAIRS, random) if exact else None, None
    if pairs and not pairs.sampled:
        table = pilot_outcomes(problem, pairs, problem.dependence is Dependence.DYAD, run)
        posterior = LogPosterior(table_likelihood(table, parameters), own)
        chains = CoefficientChains(posterior, start, number, random, run)
        draws = chains.extended(chains.draw(_FIRST_DRAWS), settings.precision)
    else:
        guess = _guess(problem, parameters, rough, random, run)
        time = float(rough.arrays.get("correlation_time", 0)) if rough else 0
        simulated = SimulatedPosterior(problem, parameters, own, number, seeds, run)
        draws, accuracy = simulated.solve(guess, start, time or None, settings.precision)
    return _estimate(problem, parameters, settings, priors, draws, accuracy, rough)


def _rough_fit(problem: Problem, settings: Settings, seed: int, run: Run) -> Estimate | None:
    """None if the likelihood has no maximum that can be found. The posterior may be sound nonetheless."""
    try:
        return fit(problem, settings, seed, run)
    except DegeneracyError:
        if settings.precision <= Settings.precision:
            raise
        # A short fit also makes a short check, so the verdict is left to one of the usual length.
        return fit(problem, replace(settings, precision=Settings.precision), seed, run)
    except ConvergenceError as error:
        if isinstance(error.__cause__, OutOfTime):
            raise OutOfTime from None
        run.check()
        return None


def _guess(
    problem: Problem,
    parameters: CoefficientMap,
    rough: Estimate | None,
    random: np.random.Generator,
    run: Run,
) -> list[Part]:
    """A normal likelihood, and the pseudolikelihood of the ties that an infinite estimate makes certain.

    With no estimate, it is the whole pseudolikelihood.
    """
    parts: list[Part] = []
    estimated = parameters.estimated
    if rough is not None:
        unknown = rough.limit.undetermined[estimated] if rough.limit else np.zeros((estimated.sum(), 0))
        covariance = rough.covariance[np.ix_(estimated, estimated)]
        scales = np.sqrt(np.where(np.diag(covariance) > 0, np.diag(covariance), 1))
        unknown = unknown / scales[:, None]
        known = np.eye(len(scales)) - unknown @ np.linalg.pinv(unknown)
        correlation = known @ (covariance / np.outer(scales, scales)) @ known
        information = np.linalg.pinv(correlation, ZERO**2, hermitian=True) / np.outer(scales, scales)
        parts.append(Quadratic(information @ rough.values[estimated], information))
        if rough.limit is None:
            return parts
    table = pilot_outcomes(problem, Pairs(problem, _GUESS_PAIRS, random), False, run, _GUESS_SAMPLE)
    if rough is not None and rough.limit is not None:
        table = table[abs(table.changes[:, 0] @ (rough.limit.direction * estimated)) > ZERO]
    return parts + table_likelihood(table, parameters)


def _on_priors(names: Sequence[str], limit: Limit | None, parameters: CoefficientMap) -> list[str]:
    """Where a likelihood fit would be infinite or undetermined."""
    if limit is None:
        return []
    values = np.array([limit.value(unit, parameters.given) for unit in np.eye(len(names))])
    lines = []
    if (infinite := np.isinf(values) & parameters.estimated).any():
        lines.append(
            f"Separation: the data bound {listing(np.array(names)[infinite])} on one side only, because some "
            "kind of tie never occurs or always does. On the other side the prior decides."
        )
    if (unknown := np.isnan(values)).any():
        lines.append(f"The data say little about {listing(np.array(names)[unknown])}, so the prior decides.")
    return lines


def _on_simulation(accuracy: Accuracy | None) -> list[str]:
    if accuracy is None:
        return []
    lines = [
        f"The likelihood was approximated from {accuracy.networks:,} networks, simulated at {accuracy.runs} "
        f"draws of the coefficients. Over the posterior, its logarithm has an error of about "
        f"{accuracy.error:.2f}. The effective sizes and Monte Carlo errors allow for that."
    ]
    if accuracy.normal:
        lines.append(
            f"Of the {len(accuracy.skewness)} statistics, the {accuracy.normal} nearest to normal were taken "
            "to be normal given the others. Their skewness could move the end of an interval by about "
            f"{_INTERVAL_SHIFT * abs(accuracy.skewness).max():.2f} posterior SDs."
        )
    if accuracy.strayed:
        lines.append(
            f"At {accuracy.strayed} of those draws the simulation ran away to networks unlike the data. The "
            "model is degenerate near there, which cuts the posterior off on that side."
        )
    return lines


def _estimate(
    problem: Problem,
    parameters: CoefficientMap,
    settings: Settings,
    priors: Mapping[str, Prior],
    own: Floats,
    accuracy: Accuracy | None,
    rough: Estimate | None,
) -> Estimate:
    binding, basis = problem.binding, parameters.basis
    pooled = own.reshape(-1, own.shape[2])
    covariance = np.atleast_2d(np.cov(pooled.T))
    noise = np.diag(covariance) / effective_size(own) + (accuracy.mean_variance if accuracy else 0)
    arrays = {"priors": as_array(priors)}
    if accuracy:
        arrays |= {
            "correlation_time": np.array(accuracy.correlation_time),
            "networks": np.array(accuracy.networks),
        }
    likelihood = "a simulated" if accuracy else "the exact"
    return Estimate(
        names=binding.names,
        labels=binding.labels,
        values=parameters.given + basis @ pooled.mean(axis=0),
        covariance=basis @ covariance @ basis.T,
        mc_error=basis @ np.sqrt(noise),
        method="mcmc",
        description=f"posterior means and SDs of {len(pooled):,} draws in {len(own)} chains, "
        f"with {likelihood} likelihood",
        limit=parameters.limit,
        fixed=tuple(np.array(binding.names)[~parameters.estimated].tolist()),
        pictures=binding.pictures,
        observations=problem.space.observations,
        draws=parameters.given + own @ basis.T,
        notes=(
            *_on_simulation(accuracy),
            *_on_priors(binding.names, rough.limit if rough else None, parameters),
            *notes.on_model(problem, settings, parameters),
        ),
        advice=rough.advice if rough else (),
        arrays=arrays,
    )
