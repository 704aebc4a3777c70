"""Where a Monte Carlo fit starts, and what is known about its estimates beforehand.

The start is the maximum pseudolikelihood estimate (Strauss & Ikeda 1990), on a sample of the pairs if they
are many. Its information Σ p (1 - p) δδ' is the first guess at the statistics' covariance.

An infinite pseudolikelihood estimate does not prove that the likelihood's is. A coefficient is taken to be
infinite only if its statistic is at a bound, or if the exact fit of the terms that keep dyads independent
says so. Any other is kept finite by a ridge.

The constants were chosen by trial. They affect the start, and not the maximum.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tiewise.arrays import Floats
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit import separation
from tiewise.pstar.logit.centring import centring_of, check_centred
from tiewise.pstar.logit.estimator import maximum, outcomes_of, pilot_outcomes
from tiewise.pstar.logit.newton import maximise
from tiewise.pstar.logit.outcomes import Outcomes, can_join
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import Run
from tiewise.terms.count import Dependence

_AFFORDABLE_PAIRS = 30_000
"""Beyond this many, the pairs with no tie nearby are sampled, since a start need only be rough."""
_LEAST_SAMPLE, _TIES_PER_SAMPLED_PAIR = 2_000, 4
"""The size of each such sample, which grows with the ties as the estimate's precision does."""
_RIDGE = 0.1
"""The precision of a normal prior on each term's largest contribution to a log-odds: an SD of about 3."""
_LEAST_INFORMATION, _ADDED_INFORMATION = 0.3, 0.01
"""In squared typical changes of a statistic: what its information is raised to, and the least added."""
_CONSTRAINED_MOVES, _MOVES_PER_TERM, _STEPS_PER_MOVE = 20_000, 50, 4
"""The short run that shows which statistics a constraint lets change."""
_FIRST_PARTS = 10
"""One in this many of its moves is made first, and most often settles the matter."""
_DISTINCT = 0.01
"""Scaled moves with no smaller singular value clearly tell all the statistics apart."""
_ROUNDING = 1e-9
"""A smaller change of a statistic is none."""
_WILD = 1.5
"""A start is not used if its pseudo-deviance is this many times the least. No likelihood fit is so poor."""
ALL_TIES = "all ties"
"""The statistic that stands in for a fixed number of ties, as an intercept."""


@dataclass(frozen=True, eq=False)
class Start:
    parameters: CoefficientMap
    values: Floats
    information: Floats
    """The pseudolikelihood's, in the parameters' basis."""
    variances: Floats
    """The diagonal of that information, by statistic."""
    table: Outcomes
    surrounded: bool
    """Whether single toggles lead away from the data in every direction, so that a maximum exists."""

    def moved_to(self, given: Floats) -> "Start | None":
        """With the values that are given, and its own for each NaN. None if those could not be a fit."""
        parameters = self.parameters
        if np.isnan(given[parameters.estimated]).all():
            return None
        values = parameters.projected(np.where(np.isnan(given), self.values, given))
        surprise = [-self.table.fit_at(parameters.effective(each))[0] for each in (values, self.values)]
        return replace(self, values=values) if surprise[0] < _WILD * surprise[1] else None


def independent_part(
    problem: Problem, parameters: CoefficientMap, random: np.random.Generator, run: Run
) -> tuple[Outcomes, CoefficientMap, Floats]:
    """The exact fit of those terms under which dyads are independent, with the others at 0."""
    joint = can_join(problem)
    simple = problem.binding.dependence < (Dependence.NETWORK if joint else Dependence.DYAD)
    if problem.binding.reference:
        joint &= bool(np.any(problem.binding.dependence == Dependence.DYAD))
    table = outcomes_of(problem, joint, random, run)
    table = replace(table, changes=table.changes * simple).merged()
    estimated = parameters.estimated & simple
    own = replace(
        parameters,
        given=parameters.given * simple,
        estimated=estimated,
        direction=parameters.direction * simple,
    )
    centring = centring_of(separation.open_rows(table), estimated)
    own, values = maximum(replace(table, changes=table.changes @ centring), own, run)
    return table, own.with_directions(own, centring), centring @ values


def find_start(
    problem: Problem, parameters: CoefficientMap, centre: bool, seed: np.random.SeedSequence, run: Run
) -> Start:
    """Only proven limits are taken: separation in the pseudolikelihood proves nothing of the likelihood.

    If `centre`, it asks for centred statistics where they are needed.
    """
    random = np.random.default_rng(seed.spawn(1)[0])
    size = _LEAST_SAMPLE + problem.tie_count // _TIES_PER_SAMPLED_PAIR
    table = pilot_outcomes(problem, Pairs(problem, _AFFORDABLE_PAIRS, random), False, run, size)
    separation.check_offsets(problem, parameters, table)
    proving, whole = problem.for_proofs(), table
    if proving is not problem:
        whole = pilot_outcomes(proving, Pairs(proving, _AFFORDABLE_PAIRS, random), False, run, size)
    rows = separation.open_rows(whole)
    bounds = separation.at_bounds(problem, parameters.estimated)
    uniform = cache(lambda: _moves_under_constraint(problem, np.zeros(len(bounds)), seed, run))

    def varying(direction: Floats) -> Floats:
        """Without the estimates whose statistics a constraint holds constant. Those are not infinite."""
        if problem.constraints.single_toggles or not direction[parameters.estimated].any():
            return direction
        return np.asarray(direction * (uniform().any(axis=0) | ~parameters.estimated))

    separation.check_passable(problem, varying(parameters.direction + bounds))
    intercept = parameters.estimated | (np.array(problem.binding.names) == ALL_TIES)
    if centre:
        check_centred(problem, rows, intercept & (bounds == 0))

    surrounded = problem.constraints.single_toggles

    def start_within(own: CoefficientMap) -> tuple[CoefficientMap, Floats, Floats]:
        """Their limit, rough values, and the part of its direction that independent dyads prove."""
        nonlocal surrounded
        bounded = separation.limited(own, rows, bounds)
        values, converged = maximise(table, bounded, run)
        if converged:
            return bounded, values, np.zeros(len(values))
        surrounded = False
        further = independent_part(proving, own, random, run)[1].direction
        separated = separation.limited(bounded, rows, further)
        return separated, maximise(table, separated, run, _RIDGE)[0], further

    if not problem.constraints.single_toggles:
        loose, _, further = start_within(replace(parameters, estimated=intercept))
        values = maximise(table, loose, run, _RIDGE)[0]
        rows = _moves_under_constraint(problem, loose.effective(values), seed, run)
        separation.check_distinct(problem, rows, parameters.estimated & (bounds == 0) & (further == 0))
        limit = replace(separation.limited(parameters, rows, bounds), direction=varying(loose.direction))
    else:
        separation.check_distinct(problem, rows, parameters.estimated & (bounds == 0))
        limit, values, further = start_within(parameters)
        if proving.constraints and further.any():
            # An actor at the limit can still trade one tie for another, which no single toggle shows. Such
            # trades may determine more coefficients, or lead further along the direction and so disprove it.
            trades = _moves_under_constraint(problem, limit.effective(values), seed, run)
            if np.any(trades @ limit.direction > separation.ZERO):
                further = np.zeros(len(further))
            rows = np.vstack([rows, trades])
            limit = separation.limited(separation.limited(parameters, rows, bounds), rows, further)
            values = maximise(table, limit, run, _RIDGE)[0]
    spread = table.moments(limit.effective(values))[2]
    information = limit.basis.T @ spread @ limit.basis
    if problem.binding.reference:
        rows = table.changes[:, 0]
    # A statistic that hardly varies in the data would otherwise get steps without bound.
    sizes = np.abs(rows[abs(rows @ limit.direction) < separation.ZERO] @ limit.basis)
    typical = sizes.sum(axis=0) / np.maximum((sizes > _ROUNDING).sum(axis=0), 1)
    lacking = _LEAST_INFORMATION * typical**2 - np.diag(information)
    floor = np.diag(np.maximum(_ADDED_INFORMATION * typical**2, lacking))
    return Start(limit, limit.projected(values), information + floor, np.diag(spread), table, surrounded)


def _moves_under_constraint(
    problem: Problem, coefficients: Floats, seed: np.random.SeedSequence, run: Run
) -> Floats:
    """Changes of the statistics that the constraint allows. Single toggles say nothing about those."""
    chains = Chains(problem, seed, 1)
    chains.group_totals(np.zeros(len(problem.totals), np.int64))
    chains.set(coefficients=coefficients / 2)
    count = max(_CONSTRAINED_MOVES, _MOVES_PER_TERM * len(coefficients))
    moves = np.zeros((0, len(coefficients)))
    for part in (count // _FIRST_PARTS, count - count // _FIRST_PARTS):
        drawn = np.diff(chains.draw(part, _STEPS_PER_MOVE, run)[0, :, 0], axis=0)
        drawn[abs(drawn) < _ROUNDING * (1 + abs(problem.totals.sum(axis=0)))] = 0.0
        moves = np.vstack([moves, drawn])
        scaled = moves / np.maximum(abs(moves).max(axis=0), _ROUNDING)
        # Only the number of ties is constant, so more moves could show nothing new.
        if (
            not problem.constraints.single_toggles
            and np.linalg.matrix_rank(scaled, _DISTINCT) == len(coefficients) - 1
        ):
            break
    return moves
