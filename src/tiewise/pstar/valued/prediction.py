"""What a fit expects of each pair: its mean value, and the probability that this is not 0."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.statistics import TrackedGraph
from tiewise.engine.values import value_changes, values_of
from tiewise.network import Couples
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.prediction.probabilities import number_of_draws
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.valued import tails
from tiewise.running import Run
from tiewise.terms.count import Dependence

_SPACING = 1 / 3
"""As a share of what makes draws independent. A mean gains little from draws further apart."""
_CHUNK_CELLS = 2_000_000
"""Change statistics worked out at a time, which bounds the memory."""


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _given_others(
    distribution: Distribution, tracked: TrackedGraph, couples: Couples, both_ways: bool
) -> Iterator[Floats]:
    """In chunks, couples by listed values: their probabilities given the rest of this state.

    With `both_ways`, the reverse value is summed out too, unless it is frozen.
    """
    problem, taper, reference = (
        distribution.problem,
        distribution.taper,
        distribution.problem.binding.reference,
    )
    assert reference is not None
    listed = reference.listed
    weights = np.where(
        (listed == 0) & (reference.nearest_to_zero != 0), -np.inf, reference.log_weights(listed)
    )
    size = 1 + _CHUNK_CELLS // (len(listed) ** (1 + both_ways) * tracked.size)
    for first in range(0, len(couples), size):
        part = couples[first : first + size]
        blocks = problem.frame.block[part.source]
        changes = value_changes(tracked, part.source, part.target, np.tile(listed, (len(part), 1)), both_ways)
        logits = (changes @ (distribution.coefficients + distribution.added_by_groups(blocks))[..., None])[
            ..., 0
        ]
        if taper is not None:
            away = (tracked.totals - taper.centre)[blocks, None]
            logits -= (taper.weights[blocks, None] * changes * (2 * away + changes)).sum(axis=2)
        if not both_ways:
            yield _softmax(logits + weights)
            continue
        frozen = part.reversed().among(problem.space.frozen(problem.binding.modelled[0]))[:, None]
        own = listed == values_of(tracked.graph, part.target, part.source)[:, None]
        reverse = np.where(frozen, np.where(own, 0, -np.inf), weights)
        joint = _softmax(logits + (reverse[..., None] + weights).reshape(len(part), -1))
        yield joint.reshape(len(part), len(listed), -1).sum(axis=1)


def _moments(chunks: Iterator[Floats], listed: Ints) -> Floats:
    return np.vstack(
        [np.zeros((0, 2)), *(chunk @ np.column_stack([listed, listed != 0]) for chunk in chunks)]
    )


def expected_values(
    distribution: Distribution, couples: Couples, given_rest: bool, seed: np.random.SeedSequence, run: Run
) -> Floats:
    """Couples by two: the mean value, and the probability of a tie.

    They are exact where dyads are independent, and otherwise means over draws of those given the rest of
    each draw. `given_rest` gives each couple the other observed values instead.
    """
    for problem in tails.wider_problems(distribution.problem):
        distribution = replace(distribution, problem=problem)
        if tails.sums_far_enough(distribution, run):
            break
    assert problem.binding.reference is not None
    listed, dependence = problem.binding.reference.listed, problem.dependence
    independent = distribution.taper is None and dependence < Dependence.NETWORK
    if given_rest and not (problem.space.has_hidden and (dependence or not independent)):
        return _moments(_given_others(distribution, problem.tracked, couples, False), listed)
    if independent and not given_rest and (not dependence or can_join(problem)):
        return _moments(_given_others(distribution, problem.tracked, couples, bool(dependence)), listed)
    return _over_draws(distribution, couples, given_rest, listed, seed, run)


def _over_draws(
    distribution: Distribution,
    couples: Couples,
    given_rest: bool,
    listed: Ints,
    seed: np.random.SeedSequence,
    run: Run,
) -> Floats:
    """Given the observed values, draws of the unobserved ones also reflect an observed couple's own value.

    Dividing each draw's probabilities by that of this value takes it out again.
    """
    problem, draws = distribution.problem, number_of_draws(len(couples))
    own = np.searchsorted(listed, values_of(problem.tracked.graph, couples.source, couples.target))
    reflected = given_rest & ~couples.among(problem.space.hidden(problem.binding.modelled[0]))
    sums, totals = np.zeros((len(couples), 2)), np.zeros(len(couples))
    for tracked in distribution.states(draws, seed, run, conditional=given_rest, spacing=_SPACING):
        first = 0
        for chunk in _given_others(distribution, tracked, couples, False):
            rows = slice(first, first := first + len(chunk))
            at_own = np.take_along_axis(chunk, own[rows, None], axis=1)[:, 0]
            weight = np.where(reflected[rows], 1 / np.maximum(at_own, np.finfo(float).tiny ** 0.5), 1)
            sums[rows] += weight[:, None] * _moments(iter([chunk]), listed)
            totals[rows] += weight
    return np.asarray(sums / totals[:, None])
