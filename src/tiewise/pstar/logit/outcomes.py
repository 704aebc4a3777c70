"""Likelihoods that are products of small multinomials: over dyads (exact), or over couples (pseudo).

A row has the outcome in the data and some others, which would change the statistics by δ₁, δ₂, … It adds
-log(1 + Σ exp(θ·δ_k)) to the log-likelihood. Where ties are unobserved, it gets back the same logarithm over
the outcomes that agree with what was observed. With a row per couple this is the pseudolikelihood.
Where ties have values, each θ·δ_k also gets the log ratio of the reference measure.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.statistics import TrackedGraph, outcome_changes
from tiewise.errors import TiewiseError
from tiewise.model.linalg import inverse
from tiewise.model.space import Variable
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.logit.rows import Rows
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Dependence

MAX_TABLE_BYTES = 2 * 2**30
"""A larger table is refused, before it fills the memory."""
MAX_JOINT = 6
"""The most ties of one pair whose outcomes are enumerated together."""
_VALUE_CELLS = 2_000_000
"""Changes of values worked out at a time. Equal rows are merged before the next."""
BARRED, OPEN, COMPATIBLE = range(3)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each row chooses between the outcome in the data and some others."""

    changes: Floats
    """Rows by other outcomes by statistics, relative to the outcome in the data."""
    status: Ints
    """Rows by other outcomes: BARRED if impossible, COMPATIBLE if it differs only in unobserved ties."""
    weight: Floats
    wave: Ints
    """Or the block, if the problem keeps its sums by block."""
    pair: Ints
    log_reference: Floats | None = None
    """Where ties have values: rows by other outcomes, relative to the outcome in the data."""

    def __getitem__(self, rows: Bools | Ints) -> "Outcomes":
        return replace(self, **{name: getattr(self, name)[rows] for name in self._by_row})

    @property
    def _by_row(self) -> list[str]:
        return [own.name for own in fields(self) if isinstance(getattr(self, own.name), np.ndarray)]

    @property
    def flat(self) -> Rows:
        """The changes of every row's every outcome, by statistics."""
        return self.changes.reshape(-1, self.changes.shape[2])

    def joined(self, others: Sequence["Outcomes"]) -> "Outcomes":
        tables = self, *others
        whole: dict[str, Any] = {
            name: np.concatenate([getattr(table, name) for table in tables]) for name in self._by_row
        }
        return replace(self, **whole)

    def compact(self, matrix: Floats) -> Rows:
        """A matrix with a row per statistic, stored as suits their number."""
        return matrix

    def solve(self, information: Floats, score: Floats) -> Floats:
        """Newton's step. Raises LinAlgError unless the information is positive definite."""
        return inverse(information) @ score

    def probabilities(self, coefficients: Floats, least: int = OPEN) -> tuple[Floats, Floats]:
        """The other outcomes' probabilities and the log normaliser, among those of this status or more."""
        logits = (self.flat @ coefficients).reshape(self.status.shape)
        if self.log_reference is not None:
            logits += self.log_reference
        logits[self.status < least] = -np.inf
        probabilities, log_totals = outcome_probabilities(logits.T.copy())
        return probabilities.T, log_totals

    def moments(self, coefficients: Floats, least: int = OPEN) -> tuple[float, Floats, Floats]:
        """The log normaliser, the mean change and its covariance, each weighted and summed over the rows."""
        probabilities, log_totals = self.probabilities(coefficients, least)
        flat = self.flat
        weighted = flat * (probabilities * self.weight[:, None]).reshape(-1, 1)
        means = weighted.reshape(self.changes.shape).sum(axis=1)
        covariance = weighted.T @ flat - (means / self.weight[:, None]).T @ means
        return float(self.weight @ log_totals), means.sum(axis=0), covariance

    def fit_at(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the score, and the information."""
        value, mean, information = self.moments(coefficients)
        compatible = self.status == COMPATIBLE
        if not compatible.any():
            return -value, -mean, information
        known = self[compatible.any(axis=1)].moments(coefficients, COMPATIBLE)
        return known[0] - value, known[1] - mean, information - known[2]

    def _keys(self, random: np.random.Generator) -> Floats:
        """A random projection of each row."""
        flat = self.changes.reshape(len(self.weight), math.prod(self.changes.shape[1:]))
        projection = random.uniform(1, 2, flat.shape[1] + self.status.shape[1] + 1)
        projection[: flat.shape[1]] /= np.maximum(
            np.abs(flat[:: 1 + len(flat) // 1000]).max(axis=0, initial=0), 1e-3
        )
        key: Floats = (
            flat @ projection[: flat.shape[1]]
            + self.status @ projection[flat.shape[1] : -1]
            + self.wave * projection[-1]
        )
        if self.log_reference is not None:
            key += self.log_reference @ random.uniform(1, 2, self.status.shape[1])
        return key

    def merged(self) -> "Outcomes":
        """With equal rows as one. They are found by a random projection, which is quicker than sorting."""
        key = self._keys(np.random.default_rng(0))
        codes, distinct = pd.factorize(key)
        if len(distinct) == len(key):
            return self
        rows = np.empty(len(distinct), np.int64)
        rows[codes] = np.arange(len(codes))
        return replace(self[rows], weight=np.bincount(codes, self.weight).astype(float))


Unfinished = Callable[..., Outcomes]
"""A table that has its changes, and is still to be given its status, weight, wave and pair."""
Storage = Callable[[TrackedGraph, Couples, list[Variable]], Unfinished]


def outcome_probabilities(logits: Floats) -> tuple[Floats, Floats]:
    """And the log normaliser. `logits` are other outcomes by rows, relative to each row's own outcome."""
    top = logits.max(axis=0, initial=0)
    odds = np.exp(logits - top)
    total = np.exp(-top) + odds.sum(axis=0)
    return odds / total, top + np.log(total)


def concatenated(tables: Sequence[Outcomes]) -> Outcomes:
    return tables[0].joined(tables[1:])


def collected(tables: Iterable[Outcomes]) -> Outcomes:
    parts, size = [], 0
    for table in tables:
        parts.append(table.merged())
        size += parts[-1].changes.nbytes
        if size > MAX_TABLE_BYTES:
            raise TiewiseError(
                f"The change statistics of this model need more than {MAX_TABLE_BYTES >> 30} GB, which is "
                "the limit. Use fewer terms with one coefficient per actor or level, or fewer actors."
                + (" Counts can be given in larger units." if table.log_reference is not None else "")
            )
    return parts[0] if len(parts) == 1 else concatenated(parts).merged()


def variables(problem: Problem, joint: bool) -> list[list[Variable]]:
    """The ties of one pair, in the sets that share a row: all together, or each alone."""
    sides = [False, True] if problem.network.directed else [False]
    each = [(base, reverse) for base in range(len(problem.binding.modelled)) for reverse in sides]
    return [each] if joint else [[variable] for variable in each]


def can_join(problem: Problem) -> bool:
    """Whether the outcomes of a whole dyad are few enough to enumerate."""
    if problem.binding.reference is None:
        return len(variables(problem, True)[0]) <= MAX_JOINT
    from tiewise.pstar.logit.value_rows import dyads_affordable

    return problem.network.directed and dyads_affordable(problem, problem.binding.reference)


def blocked_bits(
    constraints: Constraints, ties: Sequence[Couples], pairs: Couples, together: list[Variable]
) -> Ints:
    """Per pair, the variables that the constraints keep as they are, as bits. `ties` are by modelled base."""
    bits = np.zeros(len(pairs), np.int64)
    if constraints:
        for bit, (number, reverse) in enumerate(together):
            bits |= constraints.blocked(ties[number], pairs.reversed() if reverse else pairs) << bit
    return bits


def _trusted(problem: Problem, pairs: Couples) -> Bools:
    """For pseudolikelihood. A guess must not stand in for the reverse tie, which predicts so strongly."""
    if not problem.space.has_hidden or problem.dependence is Dependence.NONE:
        return np.ones(len(pairs), bool)
    return np.asarray(problem.space.masks(pairs, variables(problem, True)[0])[1] == 0)


def informative(problem: Problem, number: int, couples: Couples) -> Bools:
    """Which couples of a modelled base have a row in the pseudolikelihood, unless a limit blocks them."""
    base = problem.binding.modelled[number]
    left_out = problem.space.keeps(base, couples) | couples.among(problem.space.hidden(base))
    return ~left_out & _trusted(problem, couples)


def with_every_statistic(tracked: TrackedGraph, pairs: Couples, together: list[Variable]) -> Unfinished:
    return partial(Outcomes, outcome_changes(tracked, pairs.source, pairs.target, together))


def table_of(
    problem: Problem,
    pairs: Couples,
    joint: bool,
    weight: Floats | None = None,
    storage: Storage = with_every_statistic,
) -> Outcomes:
    """The rows of these pairs that say anything about the coefficients. `storage` is for binary ties."""
    if problem.binding.reference:
        return collected(_tables(problem, pairs, joint, weight, storage))
    parts = [*_tables(problem, pairs, joint, weight, storage)]
    return parts[0] if len(parts) == 1 else concatenated(parts)


def _tables(
    problem: Problem, pairs: Couples, joint: bool, weight: Floats | None, storage: Storage
) -> Iterator[Outcomes]:
    wave = problem.unit_of_block[problem.frame.block[pairs.source]]
    ties = [problem.ties[base] for base in problem.binding.modelled]
    usable = True if joint else _trusted(problem, pairs)
    for together in variables(problem, joint):
        fixed, unknown = problem.space.masks(pairs, together)
        fixed |= blocked_bits(problem.constraints, ties, pairs, together)
        rows = np.flatnonzero(((fixed | unknown) != (1 << len(together)) - 1) & usable)
        for own, outcomes, table in _outcomes(problem, pairs, rows, together, storage):
            status = np.where(outcomes & ~unknown[own, None] == 0, np.int8(COMPATIBLE), np.int8(OPEN))
            status[(outcomes & fixed[own, None] != 0) | (outcomes == 0)] = BARRED
            weights = np.ones(len(own)) if weight is None else weight[own]
            yield table(status, weights, wave[own], own)


def _outcomes(
    problem: Problem, pairs: Couples, rows: Ints, together: list[Variable], storage: Storage
) -> Iterator[tuple[Ints, Ints, Unfinished]]:
    """In chunks: the rows, the variables that each outcome alters, and a table that has only its changes."""
    reference = problem.binding.reference
    if reference is None:
        yield rows, np.arange(1, 1 << len(together)), storage(problem.unmarked.tracked, pairs[rows], together)
        return
    from tiewise.pstar.logit.value_rows import value_outcomes

    cells = len(rows) * len(reference.listed) ** len(together) * len(problem.binding.names)
    for own in np.array_split(rows, min(1 + cells // _VALUE_CELLS, max(len(rows), 1))):
        couples = pairs[own].reversed() if together[0][1] else pairs[own]
        changes, outcomes, log_reference = value_outcomes(problem, reference, couples, len(together) > 1)
        yield own, outcomes, partial(Outcomes, changes, log_reference=log_reference)
