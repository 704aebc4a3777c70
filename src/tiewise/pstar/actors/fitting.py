"""A fit with actor effects: what it combines with, and its results in the user's terms."""

from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DataError, TiewiseError
from tiewise.model.actors.variances import GROUP_DENSITY
from tiewise.model.estimate import Estimate, Limit
from tiewise.model.groups.clustered import ClusteredErrors, enough_groups
from tiewise.model.timing import require_memory
from tiewise.pstar.actors.effects import Effects, with_degrees
from tiewise.pstar.actors.estimator import ActorFit, Found
from tiewise.pstar.actors.initial_conditions import InitialConditions, initial_conditions
from tiewise.pstar.actors.mixed_model import MixedModel, among_kinds, entries
from tiewise.pstar.coefficients import CoefficientMap, by_name
from tiewise.pstar.decays import with_estimated_decays
from tiewise.pstar.fitting import estimate_of
from tiewise.pstar.mcmle.start import find_start
from tiewise.pstar.multilevel.notes import FEW_GROUPS
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.solution import Solution
from tiewise.running import Run

KEPT_DRAWS = 200
"""Of the effects, for simulation and prediction. A standard deviation over them is uncertain by 5%."""
_MOST_EFFECTS, _MOST_COUPLES = 2_000, 10_000_000
"""In one group, whose matrices take time with the cube of that; and in all, since the start lists them."""
_FEWEST_ACTORS = 8
"""With fewer, three variances cannot be told from the coefficients."""
_ROUGH = 0.2
"""The precision of the fits at a trial decay."""
_TRACE_LENGTH = 1000
"""The most draws of each chain that a fit keeps, for plots."""
_UNKNOWN_ERROR = 100
"""A variance with a larger standard error is one of which the data say nothing."""
_DIFFERENCE = 1e-6
"""The step of the central differences for the delta method."""
_ZERO_SD, _PERFECT_CORRELATION = 0.01, 0.999
"""Where an estimate is said to lie on the boundary."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Solution(Solution):
    found: Found
    initial: InitialConditions


def _require_suited(problem: Problem, settings: Settings) -> None:
    if settings.method != "mle":
        reason = "Pseudolikelihood has no likelihood from which to learn their variances"
        if settings.method != "mple":
            reason = "They have no posterior sampler here; p2 has one, for independent dyads"
        raise TiewiseError(f'actor_effects needs method="mle". {reason}.')
    if problem.network.two_mode:
        raise DataError(
            "actor_effects gives all actors one variance, and these data have two modes, which would need "
            "one each. Use gwb1degree(0.5) and gwb2degree(0.5), or b2sociality for a mode of few actors."
        )
    if settings.taper:
        raise TiewiseError(
            "actor_effects does not go with a taper, which would hide from the effects the differences in "
            "degree that they are to explain. Fit without the taper: the effects often cure a degeneracy."
        )
    if len(problem.binding.modelled) > 1:
        raise DataError(
            "actor_effects is for one modelled relation, since an actor's effects in several would be "
            "correlated. Select one relation, and give the others to edgecov()."
        )
    if not problem.constraints.single_toggles:
        raise TiewiseError(
            f"actor_effects does not go with {problem.constraints.words}: the effects are estimated from "
            "degrees that are free to vary. Use edges in the formula, and no constraint but bd()."
        )
    network = problem.network
    effects = np.bincount(network.group).max() * (2 if network.directed else 1)
    if effects > _MOST_EFFECTS or problem.space.couples > _MOST_COUPLES:
        raise DataError(
            f"actor_effects allows {_MOST_EFFECTS:,} effects in a group and {_MOST_COUPLES:,} possible ties, "
            f"and these data have {effects:,} and {problem.space.couples:,}. Use p2, or terms for the "
            "degrees such as gwidegree(0.5)."
        )
    if len(np.unique(problem.frame.actor)) < _FEWEST_ACTORS:
        raise DataError(f"actor_effects needs {_FEWEST_ACTORS} actors or more, to estimate how they vary.")


def fit_with_actor_effects(
    plain: Problem, grouped: bool, settings: Settings, seed: int, run: Run
) -> Estimate:
    """If `grouped`, each group has a random density too."""
    _require_suited(plain, settings)
    if not settings.pool:
        require_memory(plain.binding)
    names, seeds = plain.binding.names, np.random.SeedSequence(seed)
    start = by_name({} if settings.start is None else settings.start, names, "start", complete=False)

    def solve(problem: Problem, parameters: CoefficientMap, _: Floats, rough: bool) -> Solution:
        own = find_start(problem, parameters, False, seeds, run)
        if not own.parameters.basis.size:
            raise TiewiseError("actor_effects needs a finite coefficient to estimate. Add edges.")
        initial = initial_conditions(problem, grouped)
        fit = ActorFit(Effects(problem, grouped, initial.degrees), own, settings.chains, seeds, run)
        found, size = fit.solve(_ROUGH if rough else settings.precision), len(own.values)
        covariance, noise = _covariances(found, initial)
        return _Solution(
            own.parameters,
            found.values,
            covariance[:size, :size],
            np.sqrt(noise.diagonal()[:size]),
            -found.trace.mean(axis=(0, 1))[None],
            None,
            correlation_time=found.correlation_time,
            found=found,
            initial=initial,
        )

    try:
        problem, solution = with_estimated_decays(
            with_degrees(plain), settings.offset_coef, start, solve, True
        )
    except ConvergenceError as error:
        error.reached = {name: value for name, value in error.reached.items() if name in names}
        raise
    assert isinstance(solution, _Solution)
    terms = estimate_of(problem, solution, len(names), "mcmle", settings, False)
    return _with_variances(terms, solution, np.random.default_rng(seeds.spawn(1)[0]))


def _explained(effects: Effects, fixed: Floats) -> Floats:
    """E, sides by sides: the part of the effects' covariance that goes with the initial degrees."""
    loadings = fixed[len(fixed) - effects.loadings :].reshape(-1, effects.sides)
    return np.asarray(loadings.T @ loadings)


def _whole_variances(effects: Effects, parameters: Floats) -> Floats:
    """From the fixed parameters and the variances of the random ones, to the variances of the effects."""
    count = len(effects.variances)
    covariance, explained = (
        among_kinds(effects, parameters[-count:]),
        _explained(effects, parameters[:-count]),
    )
    covariance[: effects.sides, : effects.sides] += explained
    if effects.grouped and effects.loadings:
        # U has no group means, so a group's effect holds its actors' mean of that part. As in p2, their
        # variance c is taken out of the groups' v as v² / (v + c), which stays above 0.
        sizes = np.array([len(group.actors) for group in effects.groups])
        of_actors = explained.sum() * (2 / effects.sides) ** 2 * np.mean(1 / sizes)
        fitted = covariance[GROUP_DENSITY, GROUP_DENSITY]
        covariance[GROUP_DENSITY, GROUP_DENSITY] = fitted**2 / max(fitted + of_actors, _DIFFERENCE)
    return entries(effects, covariance)


def _clustered(model: MixedModel) -> ClusteredErrors | None:
    """Where there are enough groups, the errors allow for coefficients that differ between them."""
    effects = model.effects
    if not (effects.grouped and enough_groups(np.array([len(group.actors) for group in effects.groups]))):
        return None
    return ClusteredErrors.of(model.group_scores(), np.array([part.information for part in model.parts]))


def _covariances(found: Found, initial: InitialConditions) -> tuple[Floats, Floats]:
    """Of the engine's coefficients and then the effects' variances: from the data, and from simulation."""
    model, effects = found.model, found.model.effects
    parameters, covariance = np.append(model.maximum.fixed, model.variances), found.covariance.copy()
    explained, fixed = _explained(effects, model.maximum.fixed), len(model.maximum.fixed)
    if clustered := _clustered(model):
        covariance[:fixed, :fixed] += clustered.covariance - model.fixed_covariance
    moves = np.einsum("fas,az->fzs", model.response[:, effects.places], initial.predictors)
    covariance[:fixed, :fixed] += np.einsum("fzs,st,gzt->fg", moves, explained, moves)
    slopes = [
        _whole_variances(effects, parameters + step) - _whole_variances(effects, parameters - step)
        for step in _DIFFERENCE * np.eye(len(parameters))
    ]
    coefficients = np.pad(found.axes, [(0, 0), (0, len(parameters) - found.axes.shape[1])])
    jacobian = np.vstack([coefficients, np.transpose(slopes) / (2 * _DIFFERENCE)])
    covariance = jacobian @ covariance @ jacobian.T
    # E is the covariance of a sample of actors, and so has Wishart's error.
    own = [(v.row, v.column) for v in effects.variances if v.row < effects.sides]
    places = slice(len(coefficients), len(coefficients) + len(own))
    wishart = [
        [explained[a, c] * explained[b, d] + explained[a, d] * explained[b, c] for c, d in own]
        for a, b in own
    ]
    covariance[places, places] += np.array(wishart) / initial.freedom
    return covariance, jacobian @ found.noise @ jacobian.T


def _notes(effects: Effects, variances: Floats, errors: Floats, clustered: bool) -> list[str]:
    covariance, edge = among_kinds(effects, variances), []
    sds = np.sqrt(np.maximum(covariance.diagonal(), 0))
    for (name, _, row, column), error in zip(effects.variances, errors, strict=True):
        if row == column and error > _UNKNOWN_ERROR:
            advice = "set vary=False" if row == GROUP_DENSITY else "fit without actor_effects"
            raise DataError(
                f"The data say nothing about {name}, because the formula or the constraints already account "
                f"for those numbers of ties. Remove the terms for single actors or groups, or {advice}."
            )
        if row == column and sds[row] < _ZERO_SD:
            edge.append(f"{name} is 0")
        elif row != column and abs(covariance[row, column]) > _PERFECT_CORRELATION * sds[row] * sds[column]:
            edge.append("sender and receiver effects are perfectly correlated")
    notes = (
        [f"At the estimate, {' and '.join(edge)}. Standard errors of variances fail there."] if edge else []
    )
    if clustered:
        notes.append(
            "Each group has its own density, and the errors allow for other differences between them."
        )
    elif effects.grouped:
        notes.append(f"Each group has its own density. {FEW_GROUPS}")
    if effects.loadings:
        notes.append(
            "The actors' effects may depend on their degrees in the first wave, which is not modelled."
        )
    return notes


def _with_variances(terms: Estimate, solution: _Solution, random: np.random.Generator) -> Estimate:
    found, size = solution.found, len(terms.names)
    model, effects = found.model, found.model.effects
    count, point, axes = len(effects.variances), model.maximum, found.axes[:size]
    variances = _whole_variances(effects, np.append(point.fixed, model.variances))
    jacobian = np.zeros((size + count, len(solution.values) + count))
    jacobian[:size, :-count] = solution.parameters.reported(solution.values)[1][:size]
    jacobian[size:, -count:] = np.eye(count)
    covariance, noise = (jacobian @ each @ jacobian.T for each in _covariances(found, solution.initial))
    weights = np.pad(jacobian[:size, :-count] @ found.axes, [(0, 0), (0, effects.loadings)])
    clustered = _clustered(model)
    freedom = clustered.freedom(weights) if clustered else model.degrees_of_freedom(weights)
    names = tuple(variance.name for variance in effects.variances)
    limit = terms.limit and Limit(
        np.pad(terms.limit.direction, (0, count)), np.pad(terms.limit.undetermined, [(0, count), (0, 0)])
    )
    drawn = model.deviations(KEPT_DRAWS, random)
    # Centred draws give a mean over them no error of the first order.
    fixed, others = (own - own.mean(axis=0) for own in (drawn.fixed, drawn.random))
    coefficients, own = slice(axes.shape[1]), slice(axes.shape[1], None)
    arrays = {
        "effects": np.append(effects.own(point.fixed[own], point.random), point.random[effects.group_places]),
        "effect_errors": model.effect_errors(),
        "effect_draws": effects.whole((point.fixed + fixed)[:, own], point.random + others).astype(
            np.float32
        ),
        "coefficient_moves": fixed[:, coefficients] @ axes.T,
        "covariance_given_effects": axes
        @ model.covariance_given_effects[coefficients, coefficients]
        @ axes.T,
        "interval": np.array(found.interval),
    }
    if effects.loadings:
        arrays["loading_count"] = np.array(effects.loadings)
    return replace(
        terms,
        names=terms.names + names,
        labels=terms.labels + tuple(variance.label for variance in effects.variances),
        values=np.append(terms.values, variances),
        covariance=covariance,
        mc_error=np.sqrt(noise.diagonal()),
        method="variational",
        description="Monte Carlo maximum likelihood, with a normal approximation for the actors' effects",
        limit=limit,
        pictures=terms.pictures + ("",) * count,
        not_log_odds=terms.not_log_odds + names,
        degrees_of_freedom=np.append(freedom, np.full(count, np.inf)),
        trace=np.pad(
            found.trace[:, :: 1 + found.trace.shape[1] // _TRACE_LENGTH, :size], [(0, 0), (0, 0), (0, count)]
        ),
        notes=(
            *terms.notes,
            *_notes(effects, variances, np.sqrt(covariance.diagonal()[size:]), bool(clustered)),
        ),
        arrays={**terms.arrays, **arrays},
    )
