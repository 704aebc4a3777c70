"""Choosing an estimator, and putting what it finds in the user's terms."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, TiewiseError
from tiewise.model.binding import Binding
from tiewise.model.estimate import Estimate, Likelihood, Limit
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.timing import require_memory
from tiewise.pstar import notes
from tiewise.pstar.coefficients import CoefficientMap, by_name
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.decays import with_estimated_decays
from tiewise.pstar.logit.centring import with_centring
from tiewise.pstar.logit.estimator import regress
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.mcmle.estimator import Doubt
from tiewise.pstar.mcmle.start import ALL_TIES
from tiewise.pstar.multilevel.design import groups_differ, varying_names
from tiewise.pstar.multilevel.notes import on_groups
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings, Vary
from tiewise.pstar.simulated_fit import SimulatedFit, verdict_seeds
from tiewise.pstar.solution import Solution
from tiewise.running import OutOfTime, Run
from tiewise.terms.count import Dependence
from tiewise.terms.library.configurations import tie_count

_CHECKING_PRECISION = 0.25
"""In standard errors. The tests of goodness of fit allow for a miss of that size."""


def method_for(problem: Problem, settings: Settings) -> str:
    if settings.method == "mple":
        if not problem.constraints.single_toggles:
            raise TiewiseError(
                f"Pseudolikelihood is not defined under {problem.constraints.words}, "
                "where no tie can change alone. "
                'Use method="mle".'
            )
        problem.require_known_room("the pseudolikelihood", 'Use method="mle".')
        return "mple"
    independent = problem.dependence < Dependence.NETWORK and not problem.constraints and not settings.taper
    few = problem.dependence is Dependence.NONE or can_join(problem)
    return "exact" if independent and few else "mcmle"


def _with_monitors(binding: Binding, constraints: Constraints) -> Binding:
    """With statistics that have no coefficient, but that the fit must follow."""
    monitors = []
    earlier = [replace(base, lag=1) for base in binding.modelled]
    if len(binding.frame.waves) > 1 and set(earlier) <= set(binding.bases) and not binding.reference:
        monitors.append(
            tie_count(notes.CHANGED, "", {a ^ b: 1.0 for a, b in zip(binding.modelled, earlier, strict=True)})
        )
    if not constraints.single_toggles:
        monitors.append(tie_count(ALL_TIES, "", dict.fromkeys(binding.modelled, 1.0)))
    return replace(binding, counts=(*binding.counts, *(replace(count, offset=[0.0]) for count in monitors)))


def _prepared(plain: Problem, settings: Settings) -> tuple[Problem, set[str] | None]:
    """The problem as the estimators take it, and the coefficients that differ between its groups."""
    if not settings.pool:
        require_memory(plain.binding)
    if groups_differ(plain, settings.vary):
        plain = replace(plain, by_block=True)
    varying = varying_names(plain.binding, settings.vary)
    return plain.with_binding(_with_monitors(plain.binding, plain.constraints)), varying


@contextmanager
def _in_the_users_terms(names: Collection[str], run: Run) -> Iterator[None]:
    try:
        yield
    except OutOfTime as late:
        raise ConvergenceError(
            f"The fit had not converged when max_time ({run.max_time:g} s) ran out. Allow more time."
        ) from late
    except ConvergenceError as error:
        error.reached = {name: value for name, value in error.reached.items() if name in names}
        raise


def fit(plain: Problem, settings: Settings, seed: int, run: Run) -> Estimate:
    problem, varying = _prepared(plain, settings)
    names, method = plain.binding.names, method_for(plain, settings)
    seeds = np.random.SeedSequence(seed)
    start = by_name({} if settings.start is None else settings.start, names, "start", complete=False)
    start[np.isinf(start)] = np.nan
    # A nomination limit makes ties dependent, whatever the terms.
    dependent = plain.dependence is not Dependence.NONE or bool(plain.constraints)
    sandwich = method == "mple" and settings.errors != "naive" and dependent
    grouped = groups_differ(plain, settings.vary)

    def by_regression(problem: Problem, parameters: CoefficientMap, _: Floats) -> Solution:
        joint = method == "exact" and problem.dependence is Dependence.DYAD
        random, pseudo = np.random.default_rng(seeds), method == "mple" and dependent
        if grouped:
            from tiewise.pstar.multilevel.regression import regress_groups

            return regress_groups(problem, parameters, varying, joint, pseudo, settings, random, run)
        return regress(problem, parameters, joint, sandwich, settings.precision, random, run)

    def solve(problem: Problem, parameters: CoefficientMap, start: Floats, _: bool) -> Solution:
        return with_centring(by_regression, problem, parameters, start)

    with _in_the_users_terms(names, run):
        if method == "mcmle":
            problem, solution = SimulatedFit(problem, settings, varying, run).solve(start, seeds)
        else:
            problem, solution = with_estimated_decays(problem, settings.offset_coef, start, solve, False)
    return estimate_of(problem, solution, len(names), method, settings, sandwich)


def widest_taper(plain: Problem, settings: Settings, run: Run) -> float:
    """What `taper=True` stands for. No seed has a part in it."""
    problem, varying = _prepared(plain, settings)
    with _in_the_users_terms(plain.binding.names, run):
        return SimulatedFit(problem, settings, varying, run).widest_taper()


def narrow_taper(plain: Problem, settings: Settings, run: Run) -> float:
    """A width under which a refused model fits."""
    problem, varying = _prepared(plain, settings)
    return SimulatedFit(problem, settings, varying, run).narrow_taper()


def fits_at_once(plain: Problem, settings: Settings, run: Run) -> bool:
    """Whether a first attempt leaves no doubt, so that any seed would give a fit."""
    if method_for(plain, settings) != "mcmle":
        return bool(fit(plain, settings, 0, run))
    problem, varying = _prepared(plain, settings)
    start = np.full(len(plain.binding.names), np.nan)
    try:
        SimulatedFit(problem, settings, varying, run).first_attempt(start, verdict_seeds())
    except Doubt:
        return False
    return True


def by_likelihood(problem: Problem, estimate: Estimate, seed: int, run: Run) -> Estimate:
    """The likelihood fit of the terms and offsets of another estimate, closely enough to check them."""
    stated = [value for count in problem.binding.counts for value in count.offset or [0] * len(count.names)]
    offsets = [limit for limit, value in zip(estimate.limits.tolist(), stated, strict=True) if value is None]
    vary: Vary = False
    if groups := GroupEffects.of(estimate):
        vary = frozenset(groups.names(estimate.names)) if groups.sampled else None
    return fit(problem, Settings(offset_coef=offsets, precision=_CHECKING_PRECISION, vary=vary), seed, run)


def estimate_of(
    problem: Problem, solution: Solution, size: int, method: str, settings: Settings, sandwich: bool
) -> Estimate:
    binding, parameters, limit = problem.binding, solution.parameters, solution.parameters.limit
    values, jacobian = parameters.reported(solution.values)
    covariance = (jacobian @ solution.covariance @ jacobian.T)[:size, :size]
    mc_error = solution.mc_error * np.abs(np.diag(jacobian))
    for k in binding.decays:
        # A decay's error comes from two coefficients. Its share of the standard error is that of its own.
        if solution.covariance[k, k] > 0:
            mc_error[k] = solution.mc_error[k] * np.sqrt(covariance[k, k] / solution.covariance[k, k])
    errors = "sandwich" if sandwich else "naive logistic"
    description = {
        "exact": "exact maximum likelihood",
        "mcmle": "Monte Carlo maximum likelihood",
        "mple": f"maximum pseudolikelihood, with {errors} standard errors",
    }[method]
    if settings.taper:
        description += " of the tapered model"
    pseudo = method == "mple" or (method == "exact" and not problem.dependence)
    arrays: dict[str, Floats] = {}
    if solution.centre is not None:
        arrays |= {"centre": solution.centre[:, :size], "r": np.array(settings.r)}
    if solution.covariance_root is not None:
        arrays["covariance_root"] = (jacobian @ solution.covariance_root)[:size]
    if solution.correlation_time is not None:
        arrays["correlation_time"] = np.array(solution.correlation_time)
    groups, freedom = solution.groups and solution.groups.mapped(np.eye(size, len(values))), None
    if groups:
        arrays |= groups.arrays()
    if solution.groups and solution.clustered:
        freedom = solution.clustered.freedom(jacobian @ solution.groups.basis)[:size]
        description = description.removesuffix(f", with {errors} standard errors")
        description += ", with standard errors from the differences between groups"
    estimate = Estimate(
        names=binding.names[:size],
        labels=binding.labels[:size],
        values=values[:size],
        covariance=covariance,
        mc_error=mc_error[:size],
        method=method,
        description=description,
        limit=limit and Limit(limit.direction[:size], limit.undetermined[:size]),
        fixed=tuple(np.array(binding.names[:size])[~parameters.estimated[:size]].tolist()),
        pictures=binding.pictures[:size],
        not_log_odds=tuple(binding.names[column] for column in binding.decays),
        degrees_of_freedom=freedom,
        observations=problem.pseudo_observations if method == "mple" else problem.space.observations,
        pseudo_deviance=-2 * solution.value if pseudo and solution.value is not None else None,
        trace=None if solution.trace is None else solution.trace[..., :size],
        notes=(
            *notes.on_limit(problem, parameters, "pseudolikelihood" if method == "mple" else "likelihood"),
            *notes.on_model(problem, settings, parameters),
            *(on_groups(groups, binding.names[:size], freedom) if groups else ()),
            *notes.on_transitions(problem, solution, method),
        ),
        advice=notes.advice(problem, solution, method),
        arrays=arrays,
    )
    if solution.value is None or (method != "exact" and (problem.dependence or problem.constraints)):
        return estimate
    free = estimate.parameters + (groups.parameters if groups else 0)
    observations, space = problem.space.observations, problem.constraints.words
    likelihood = Likelihood(solution.value, solution.value_error, free, observations, space)
    return replace(estimate, likelihood=likelihood)
