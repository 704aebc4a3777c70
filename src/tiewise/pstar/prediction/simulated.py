"""Tie probabilities given no other tie of the wave, where pairs depend on each other.

P(y_c = 1) is the mean over simulated networks of p_c, the probability of the tie given all other pairs. That
has far less variance than y_c itself, above all where the reverse tie is summed out.

The same draws give the variance of an actor's number of ties D = Σ y_c. With P = Σ p_c, and since y_c - p_c
is uncorrelated with the ties of any other pair, Var D = E Σ p_c (1 - p_c) + Cov(P, D).
"""

import math
from collections.abc import Callable

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.model.space import hidden
from tiewise.network import Couples
from tiewise.pstar.logit.actor_kinds import averager
from tiewise.pstar.prediction.probabilities import GivenOtherPairs, number_of_draws
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import INDEPENDENT, Distribution
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base

_EFFECTIVE_DRAWS = 100
"""For the slowest statistic, in a whole run. Single ties change much faster."""
WORTH = 20_000
"""A run ends early once it is as precise, on average over the couples, as counting the ties of so many
independent networks. That is an error of 0.0007 in a probability of 0.01."""
_DYAD_WORK = 1.5
"""What a draw costs if reverse ties are summed out, against one in which they are not."""
_BATCH_TIMES, _FEWEST_BATCHES, _FEWEST_DRAWS = 2, 5, 40
"""That precision is found from batches of so many correlation times, and from at least so many and draws."""


class _Degrees:
    """Sums over the draws, by role and node, on the observed couples."""

    def __init__(self, problem: Problem, base: Base, couples: Couples) -> None:
        self._seen = np.flatnonzero(~couples.among(problem.space.hidden(base)))
        self._ends = couples.source[self._seen], couples.target[self._seen]
        self._nodes, self._directed = problem.frame.nodes, problem.network.directed
        self._sums, self._draws = np.zeros((4, 1 + self._directed, self._nodes)), 0

    def _by_node(self, values: Floats) -> Floats:
        sums = np.array([np.bincount(end, values, self._nodes) for end in self._ends], float)
        return sums if self._directed else sums.sum(axis=0, keepdims=True)

    def add(self, present: Bools, probabilities: Floats) -> None:
        own = probabilities[self._seen]
        degrees, expected = self._by_node(present[self._seen].astype(float)), self._by_node(own)
        self._sums += [degrees, expected, degrees * expected, self._by_node(own * (1 - own))]
        self._draws += 1

    @property
    def variances(self) -> Floats:
        degrees, expected, product, alone = self._sums / self._draws
        return np.asarray(alone + (product - degrees * expected) * self._draws / (self._draws - 1))


class _Batches:
    """The Monte Carlo error of the mean probabilities, from the means of batches of draws."""

    def __init__(self, couples: int, averaged: Callable[[Floats], Floats]) -> None:
        self._averaged, self._squares = averaged, 0.0
        self._before: Floats = np.zeros(couples)
        self._totals: list[float] = []

    def is_precise(self, total: Floats, ties: list[int]) -> bool:
        """At the end of each batch. `total` is summed over the draws so far, which had so many `ties`."""
        total, batches = self._averaged(total), len(self._totals) + 1
        batch, self._before = (total - self._before) * batches / len(ties), total
        self._squares += float(batch @ batch)
        self._totals.append(batch.sum())
        if batches < _FEWEST_BATCHES:
            return False
        mean = total / len(ties)
        variance = (self._squares / batches - mean @ mean) / (batches - 1)
        # An error that all couples share is too small to show in that, but not in their sum.
        shared = np.var(self._totals, ddof=1) / batches
        return bool(WORTH * variance <= mean @ (1 - mean) and _EFFECTIVE_DRAWS * shared <= np.var(ties))


def simulated_probabilities(
    distribution: Distribution,
    base: Base,
    couples: Couples,
    degrees: bool,
    seed: np.random.SeedSequence,
    run: Run,
) -> tuple[Floats, Floats | None]:
    """The couples' probabilities. If `degrees`, the variances of those too, where single ties can change."""
    problem, total = distribution.problem, np.zeros(len(couples))
    # Summing out the reverse tie takes more work, and pays only under a term of reciprocity.
    reciprocal = problem.network.directed and Dependence.DYAD in problem.binding.dependence
    most = number_of_draws(int(len(couples) * (_DYAD_WORK if reciprocal else 1)) // len(problem.frame.waves))
    # In correlation times. The steps between two draws take about half as long as the probabilities.
    time = distribution.correlation_time
    apart = len(couples) / 2 / time if time else 1.0
    apart = min(max(apart, _EFFECTIVE_DRAWS / most), _BATCH_TIMES)
    free = problem.constraints.single_toggles
    pairs = GivenOtherPairs(problem, base, couples, "reverse" if reciprocal else "none")
    averaged = _averager(problem, couples)
    sums = _Degrees(problem, base, couples) if degrees and free else None
    batches, size = _Batches(len(couples), averaged), math.ceil(_BATCH_TIMES / apart)
    counts: list[int] = []
    for tracked in distribution.states(most, seed, run, spacing=apart / INDEPENDENT):
        ties = problem.modelled_ties(tracked)
        if free:
            given = pairs.given(tracked, ties)
            probabilities = pairs.probabilities(given, distribution)
            if sums:
                sums.add(pairs.by_couple(given.present), probabilities)
        total += probabilities if free else couples.among(ties[base])
        counts.append(len(ties[base]))
        if len(counts) % size == 0 and batches.is_precise(total, counts) and len(counts) >= _FEWEST_DRAWS:
            break
    return averaged(total) / len(counts), sums.variances if sums else None


def _averager(problem: Problem, couples: Couples) -> Callable[[Floats], Floats]:
    """With no given tie and no limit, actors whom the terms do not tell apart have the same probabilities."""
    modelled = problem.binding.modelled
    if problem.constraints or not {*problem.ties, *problem.marks} <= {*modelled, *map(hidden, modelled)}:
        return np.copy
    return averager(problem.kinds, couples, problem.network.directed)
