"""The probability of a tie for kinds of pair, given the rest of the network, as `model.kinds` defines it.

It is the mean of p = expit(θ·δ) with the kind's change statistics δ. Its gradient in θ is the mean of
p (1 - p) δ, which gives the covariance by the delta method. A taper enters as in the marginal effects.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tiewise.arrays import Floats, Ints
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.kinds import (
    HISTORIES,
    Kind,
    KindProbabilities,
    earlier_ties,
    require_known_levels,
    stagings,
)
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.coefficients import CoefficientMap, is_infinite
from tiewise.pstar.logit.outcomes import informative
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.prediction.probabilities import completions, require_single_ties, tie_changes
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run
from tiewise.terms.count import Dependence

_LISTED_PAIRS = 200_000
"""Beyond this many, the pairs with no tie nearby are sampled. They are much alike, so that adds little."""
_SAMPLES = 4
"""Of those pairs, each as large as a chunk may be."""
_COMPLETIONS = 10
"""Draws of the unobserved ties. They enter only through a mean over many pairs, so few are enough."""
_ROUNDING = 1e-7


class _Chunk(NamedTuple):
    """Some observed couples of one modelled relation. An undirected pair stands once from each end."""

    relation: int
    couples: Couples
    weight: Floats
    history: Ints


def _chunks(problem: Problem) -> Iterator[_Chunk]:
    pairs, directed = Pairs(problem, _LISTED_PAIRS, np.random.default_rng(0)), problem.network.directed
    parts = [*((chunk, np.ones(len(chunk))) for chunk in pairs.listed()), *pairs.represented()]
    for _ in range(_SAMPLES if pairs.sampled else 0):
        chunk, weight = pairs.sample(_LISTED_PAIRS)
        parts.append((chunk, weight / _SAMPLES))
    binding = problem.binding
    for number, (base, relation) in enumerate(zip(binding.modelled, binding.relations, strict=True)):
        earlier = earlier_ties(problem.frame, relation, binding.depth > 0)
        for chunk, weight in parts:
            couples, weight = stacked([chunk, chunk.reversed()]), np.tile(weight, 2) / (1 if directed else 2)
            stored = couples if directed else couples.ascending()
            rows = informative(problem, number, stored)
            rows &= ~problem.constraints.blocked(problem.ties[base], stored)
            yield _Chunk(number, couples[rows], weight[rows], stored[rows].among(earlier).astype(int))


class Draw(NamedTuple):
    """The unobserved ties and the parameters at which the probabilities are found."""

    state: Problem
    distribution: Distribution
    effects: Distribution | None = None
    """If the last statistic is what the ties gain from the actors' effects: a distribution that has them."""


def kind_probabilities(
    distribution: Distribution, estimate: Estimate, kinds: Sequence[Kind], impute: bool, run: Run
) -> KindProbabilities:
    """With `impute`, unobserved ties are drawn from the model."""
    problem = distribution.problem
    require_kinds(problem, kinds)
    states = [problem]
    if impute:
        draws = completions(distribution, _COMPLETIONS, np.random.SeedSequence(0), run)
        states = [problem.with_ties(ties) for _, ties in draws]
    values, slopes, pairs = by_draw(
        problem, [Draw(own, distribution) for own in states], estimate, kinds, run
    )
    return described(problem, estimate, values.mean(axis=0), slopes.mean(axis=0), pairs)


def require_kinds(problem: Problem, kinds: Sequence[Kind]) -> None:
    require_single_ties(problem, "probabilities for kinds of pair")
    problem.require_known_room("the probabilities for kinds of pair", "Use log_odds for a stated situation.")
    require_known_levels(kinds, problem.binding.levels)


def by_draw(
    problem: Problem, draws: Sequence[Draw], estimate: Estimate, kinds: Sequence[Kind], run: Run
) -> tuple[Floats, Floats, Floats]:
    """Each draw's probabilities and their gradients; and the pairs of each relation and history."""
    binding, states = problem.binding, [draw.state for draw in draws]
    chunks, histories = [*_chunks(problem)], np.eye(len(HISTORIES))
    pairs = np.zeros((len(binding.modelled), len(HISTORIES)))
    for chunk in chunks:
        pairs[chunk.relation] += chunk.weight @ histories[chunk.history]
    values = np.zeros((len(draws), len(kinds), *pairs.shape))
    slopes: Floats = np.zeros((*values.shape, len(binding.names)))
    for k, kind in enumerate(kinds):
        for staging in stagings(problem.network, kind):
            run.report(k / len(kinds))
            staged = replace(
                problem, binding=binding.rebound(replace(problem.frame, network=staging.network))
            )
            for chunk in chunks:
                rows = staging.serves(problem.frame, chunk.couples)
                couples = chunk.couples[rows] if problem.network.directed else chunk.couples[rows].ascending()
                shares = histories[chunk.history[rows]].T * chunk.weight[rows]
                each = _changes(problem, staged, states, chunk.relation, couples)
                for number, (draw, changes) in enumerate(zip(draws, each, strict=True)):
                    if draw.effects:
                        changes[:, -1] = draw.effects.gains(chunk.relation, couples)
                    probability = _probabilities(
                        draw.distribution, estimate, chunk.relation, couples, changes
                    )
                    place = number, k, chunk.relation
                    values[place] += np.sum(shares * probability, axis=1, where=shares > 0)
                    slopes[place] += shares * np.nan_to_num(probability * (1 - probability)) @ changes
    totals = np.where(pairs > 0, pairs, np.nan)
    return values / totals, np.nan_to_num(slopes / totals[..., None]), pairs


def described(
    problem: Problem, estimate: Estimate, values: Floats, slopes: Floats, pairs: Floats
) -> KindProbabilities:
    slopes = slopes.reshape(values.size, -1)
    slopes = slopes * CoefficientMap.of_estimate(problem.binding, estimate).jacobian(estimate.values)
    given = "the other ties as observed" if problem.dependence else ""
    if problem.constraints:
        given = "the other ties as observed, among the pairs that the constraints leave free"
    return KindProbabilities(values, estimate.covariance_of(slopes), pairs, given)


def _changes(
    problem: Problem, staged: Problem, states: Sequence[Problem], relation: int, couples: Couples
) -> Iterator[Floats]:
    """The kind's change statistics in each state. Only terms that look beyond the pair differ by state."""
    binding = problem.binding
    base = binding.modelled[relation]
    wide = np.array([own.given_nearby or own.dependence is Dependence.NETWORK for own in binding.columns])
    changes = tie_changes(staged, base, couples)
    observed = tie_changes(problem, base, couples) if wide.any() else changes
    if (moved := wide & ~np.isclose(changes, observed).all(axis=0)).any():
        raise TiewiseError(
            f"{listing(np.array(binding.names)[moved])} reads this attribute along with other ties, "
            "so the kind of pair does not settle it. Use log_odds with actors= for a stated situation."
        )
    for state in states:
        yield changes if state is problem else np.where(wide, tie_changes(state, base, couples), changes)


def _probabilities(
    distribution: Distribution, estimate: Estimate, relation: int, couples: Couples, changes: Floats
) -> Floats:
    """NaN where the data say nothing, as for a kind that they lack under a term of its own."""
    problem, log_odds = distribution.problem, changes @ distribution.coefficients
    if distribution.group_effects is not None:
        log_odds += np.sum(
            changes * distribution.added_by_groups(problem.frame.block[couples.source]), axis=1
        )
    if (taper := distribution.taper) is not None:
        base, blocks = problem.binding.modelled[relation], problem.frame.block[couples.source]
        own = couples.among(problem.ties[base])[:, None] * tie_changes(problem, base, couples)
        away = (problem.totals - taper.centre)[blocks] - own
        log_odds -= (taper.weights[blocks] * changes * (2 * away + changes)).sum(axis=1)
    if estimate.limit is not None:
        undetermined = np.any(np.abs(changes @ estimate.limit.undetermined) > _ROUNDING, axis=1)
        log_odds[undetermined & ~is_infinite(log_odds)] = np.nan
    return np.asarray(expit(log_odds))
