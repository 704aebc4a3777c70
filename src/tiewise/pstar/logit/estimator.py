"""The estimators that need no simulation: exact maximum likelihood, and pseudolikelihood.

Both maximise a sum over rows of log P(the row's outcome in the data), where outcome k has a probability
proportional to exp(θ·δₖ), and δₖ is what it adds to the statistics.

- Where dyads are independent, a row is a dyad with all its outcomes, and the sum is the log-likelihood.
  Outcomes that differ only in unobserved ties are added together.
- Otherwise a row is one couple given all the others, and the sum is the log-pseudolikelihood
  (Strauss & Ikeda 1990): a logistic regression of the ties on their change statistics.

With H the information, the covariance is H⁻¹ for the likelihood, and the sandwich H⁻¹VH⁻¹ otherwise.

In a large network, the pairs with no tie nearby are sampled and weighted. A pilot sample gives the maximum
roughly. Further samples give the score there, until its noise is small enough, and one Newton step follows.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DataError
from tiewise.model.linalg import TINY, inverse
from tiewise.network import Couples
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit import separation
from tiewise.pstar.logit.centring import check_centred
from tiewise.pstar.logit.newton import maximise
from tiewise.pstar.logit.outcomes import Outcomes, Storage, collected, table_of, with_every_statistic
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.logit.rows import is_sparse
from tiewise.pstar.problem import Problem
from tiewise.pstar.solution import Solution
from tiewise.running import Run
from tiewise.terms.count import Dependence

LISTED_PAIRS = 4_000_000
"""Beyond this many, the pairs with no tie nearby are sampled."""
SAMPLE_SIZE = 50_000
"""The pairs of one sample: enough to outweigh the cost of a call, and little memory."""
MANY_STATISTICS = 64
"""With more, a table keeps only those that each pair changes. `markov()` has up to 61, and changes many."""
_CHANGED_PER_PAIR = 8
"""About how many that is, which decides the length of a chunk."""
_PILOT_SAMPLES = 5
"""To come near enough for one Newton step. Chosen by trial."""
LEAST_SAMPLES = 20
"""The spread between samples gives the Monte Carlo error, and that of 20 is known to about a sixth."""
MARGIN = 0.8
"""Sampling aims at this share of the variance allowed, since the variance is itself estimated."""
_FEW_NODES = 1_000
"""Their tables are not worth handing to threads."""
_NO_NOISE, _NO_VALUE_NOISE = 1e-9, 1e-6
"""Smaller Monte Carlo errors, of a coefficient and of the log-likelihood, are rounding."""


def _tables(
    problem: Problem,
    chunks: Iterable[tuple[Couples, Floats | None]],
    joint: bool,
    run: Run,
    storage: Storage = with_every_statistic,
) -> Iterator[Outcomes]:
    """Of pairs with their weights. Threads would each need a copy of the graph for dyads or values."""
    threaded = (
        not joint and not problem.binding.reference and problem.unmarked.tracked.graph.nodes > _FEW_NODES
    )
    return run.stream(lambda chunk: table_of(problem, chunk[0], joint, chunk[1], storage), chunks, threaded)


def pilot_outcomes(
    problem: Problem,
    pairs: Pairs,
    joint: bool,
    run: Run,
    size: int = SAMPLE_SIZE,
    storage: Storage = with_every_statistic,
) -> Outcomes:
    """Of the listed pairs, and of a few samples of the rest, each of this size."""

    def chunks() -> Iterator[tuple[Couples, Floats | None]]:
        yield from ((chunk, None) for chunk in pairs.listed())
        yield from pairs.represented()
        for _ in range(_PILOT_SAMPLES if pairs.sampled else 0):
            chunk, weight = pairs.sample(size)
            yield chunk, weight / _PILOT_SAMPLES

    table = collected(_tables(problem, chunks(), joint, run, storage))
    if not len(table.weight):
        raise DataError(
            "There is nothing to fit: every possible tie is unobserved, fixed or impossible. Check who is "
            "absent, and who did not answer."
        )
    return table


def outcomes_of(problem: Problem, joint: bool, random: np.random.Generator, run: Run) -> Outcomes:
    """The table of all pairs, for a caller that needs nothing else of them."""
    return pilot_outcomes(problem, Pairs(problem, LISTED_PAIRS, random), joint, run)


def maximum(
    table: Outcomes, parameters: CoefficientMap, run: Run, known: Floats | None = None
) -> tuple[CoefficientMap, Floats]:
    """The maximum of a table's likelihood, at infinity if need be, as it is in a `known` direction."""
    rows = separation.open_rows(table)
    parameters = separation.limited(parameters, rows, 0 * parameters.given if known is None else known)
    values, converged = maximise(table, parameters, run)
    if not converged:
        direction = separation.separating(
            table, parameters.effective(values), parameters.estimated, parameters.direction
        )
        parameters = separation.limited(parameters, rows, direction)
        values, converged = maximise(table, parameters, run)
    if not converged:
        raise ConvergenceError(
            "Newton's method found no maximum. Rescale very large attributes, or use fewer terms."
        )
    return parameters, values


def checked_maximum(
    problem: Problem, table: Outcomes, parameters: CoefficientMap, run: Run
) -> tuple[CoefficientMap, Floats]:
    """The maximum, once the offsets are known to be possible and the terms to be distinct."""
    separation.check_offsets(problem, parameters, table)
    rows, estimated = separation.open_rows(table), parameters.estimated
    unseen = estimated & separation.unseen(problem, table)
    parameters = replace(parameters, estimated=estimated & ~unseen)
    bounds = separation.at_bounds(problem, parameters.estimated)
    among = parameters.estimated & ((bounds == 0) | (problem.binding.dependence < Dependence.NETWORK))
    check_centred(problem, rows, among)
    separation.check_distinct(problem, rows, among)
    if is_sparse(rows):
        bounds = np.where(bounds == 0, separation.one_sided(table) * parameters.estimated, bounds)
    parameters, values = maximum(table, parameters, run, bounds)
    undetermined = np.hstack([parameters.undetermined, np.eye(len(unseen))[:, unseen]])
    return replace(parameters, estimated=estimated, undetermined=undetermined), values


@dataclass
class _Sums:
    """Per modelled wave."""

    value: Floats
    scores: Floats
    information: Floats

    def add(self, table: Outcomes, coefficients: Floats) -> None:
        waves = np.flatnonzero(np.bincount(table.wave))
        for wave in waves:
            part = table if len(waves) == 1 else table[table.wave == wave]
            value, score, information = part.fit_at(coefficients)
            self.value[wave] += value
            self.scores[wave] += score
            self.information[wave] += information

    def plus(self, other: "_Sums", share: float) -> "_Sums":
        return _Sums(
            self.value + share * other.value,
            self.scores + share * other.scores,
            self.information + share * other.information,
        )


def _no_sums(problem: Problem) -> _Sums:
    waves, size = len(problem.frame.waves), len(problem.binding.names)
    return _Sums(np.zeros(waves), np.zeros((waves, size)), np.zeros((waves, size, size)))


class _SampledPairs:
    """The sums over the pairs that are not listed, as the mean of as many samples as are needed.

    `spread` is H⁻¹, which turns the noise of the score into that of the estimate.
    """

    def __init__(
        self, problem: Problem, samples: Iterator[Outcomes], coefficients: Floats, spread: Floats
    ) -> None:
        self.samples, self.coefficients, self.spread = samples, coefficients, spread
        self.total, self.history = _no_sums(problem), [np.zeros(len(spread) + 1)]
        self.noise, self.value_noise = np.zeros(len(spread)), 0.0

    def added_to(self, listed: _Sums, allowed: Floats, run: Run) -> _Sums:
        """The sums over all pairs, once each estimate's Monte Carlo variance is within that `allowed`."""
        history, aim = self.history, MARGIN * allowed
        while len(history) <= LEAST_SAMPLES or np.any(self.noise**2 > aim):
            self.total.add(next(self.samples), self.coefficients)
            history.append(np.append(self.spread @ self.total.scores.sum(axis=0), self.total.value.sum()))
            errors = np.diff(history, axis=0).std(axis=0) / np.sqrt(max(len(history) - 2, 1))
            self.noise, self.value_noise = errors[:-1], errors[-1]
            run.report(np.min((aim + TINY) / (self.noise**2 + TINY)), "sampling pairs with no tie")
        return listed.plus(self.total, 1 / (len(history) - 1))


def _newton_step(sums: _Sums, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """The step that brings in the couples which the pilot table left out, with each wave's H, and H⁻¹."""
    information = np.array([basis.T @ own @ basis for own in sums.information])
    covariance = inverse(information.sum(axis=0))
    return basis @ (covariance @ (basis.T @ sums.scores.sum(axis=0))), information, covariance


def regress(
    problem: Problem,
    parameters: CoefficientMap,
    joint: bool,
    sandwich: bool,
    precision: float,
    random: np.random.Generator,
    run: Run,
) -> Solution:
    """Fit whole dyads if `joint`, else each couple given all the others."""
    storage: Storage = with_every_statistic
    width = len(problem.binding.names)
    if width > MANY_STATISTICS and not problem.binding.reference:
        from tiewise.pstar.logit.sparse import with_changed_statistics

        storage, width = with_changed_statistics, _CHANGED_PER_PAIR
    pairs = Pairs(problem, LISTED_PAIRS, random, width)
    table = pilot_outcomes(problem, pairs, joint, run, storage=storage)
    parameters, values = checked_maximum(problem, table, parameters, run)
    basis, coefficients = table.compact(parameters.basis), parameters.effective(values)

    listed, rest = _no_sums(problem), None
    if pairs.sampled:
        for part in _tables(problem, ((chunk, None) for chunk in pairs.listed()), joint, run, storage):
            listed.add(part, coefficients)
        spread = basis @ inverse(basis.T @ table.fit_at(coefficients)[2] @ basis) @ basis.T
        samples = _tables(problem, map(pairs.sample, repeat(SAMPLE_SIZE)), joint, run, storage)
        rest = _SampledPairs(problem, samples, coefficients, spread)
    else:
        listed.add(table, coefficients)
    sums = rest.added_to(listed, precision**2 * np.diag(rest.spread), run) if rest else listed

    step, information, covariance = _newton_step(sums, basis)
    variances = None
    if sandwich and basis.size:
        from tiewise.pstar.logit.sandwich import score_variances

        variances = score_variances(
            problem, parameters, parameters.effective(values + step), information, run
        )
        covariance = covariance @ variances.sum(axis=0) @ covariance
        if rest:
            # The precision is a share of the errors reported, and the sandwich can be below H⁻¹.
            sums = rest.added_to(listed, precision**2 * np.diag(basis @ covariance @ basis.T), run)
            step = _newton_step(sums, basis)[0]
    residuals = sums.scores - sums.information @ step
    noise, value_noise = (rest.noise, rest.value_noise) if rest else (np.zeros(len(values)), 0.0)
    return Solution(
        parameters,
        values + step,
        basis @ covariance @ basis.T,
        np.where(noise > _NO_NOISE, noise, 0.0),
        residuals,
        information if joint or sandwich or not (problem.dependence or problem.constraints) else None,
        score_variances=variances,
        value=float(sums.value.sum() + step @ sums.scores.sum(axis=0) / 2),
        value_error=value_noise if value_noise > _NO_VALUE_NOISE else 0.0,
    )
