"""Each actor's probability of the outcome, and the average effects of the terms on it.

Given all the other outcomes it is p = expit(θ·δ), where δ is what the outcome adds to the statistics. Given
fewer, it is the mean of p over draws of the others, which is less noisy than the share of the draws.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from tiewise.arrays import Floats
from tiewise.autologistic.binding import Bound
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate
from tiewise.network.description import counted
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run

_DRAWS, _SPACING = 1000, 1 / 3
"""One correlation time apart. The probabilities are then known to about 0.005."""
_COMPLETIONS = 20
"""Draws of the missing outcomes for an effect. They enter only through a mean over many actors."""


def _changes(
    bound: Bound, distribution: Distribution, given_rest: bool, n: int, seed: int, run: Run
) -> Iterator[Floats]:
    """δ in the data, or in `n` draws of the outcomes that are not given."""
    problem = bound.problem
    if not problem.dependence or (given_rest and not problem.space.has_hidden):
        return iter([problem.changes(problem.tracked)])
    return map(
        problem.changes, distribution.states(n, np.random.SeedSequence(seed), run, given_rest, _SPACING)
    )


def _coefficients(bound: Bound, distribution: Distribution) -> Floats:
    """Places by statistics."""
    return np.asarray(distribution.coefficients + distribution.added_by_groups(bound.frame.block[::2]))


def probabilities(bound: Bound, distribution: Distribution, given_rest: bool, seed: int, run: Run) -> Floats:
    """By place. Given the rest, missing outcomes are drawn from the model, given the observed ones.

    Those draws depend on an actor's own outcome y too. The mean of 1 / P(y | all others) undoes that: it is
    1 / P(y | the other observed outcomes).
    """
    coefficients, observed = _coefficients(bound, distribution), bound.data.values[bound.frame.slots]
    plain, inverse, draws = np.zeros(len(observed)), np.zeros(len(observed)), 0
    for changes in _changes(bound, distribution, given_rest, _DRAWS, seed, run):
        log_odds = np.sum(changes * coefficients, axis=1)
        plain, draws = plain + expit(log_odds), draws + 1
        with np.errstate(divide="ignore"):
            inverse += 1 / expit(np.where(observed == 1, log_odds, -log_odds))
    if not given_rest:
        return plain / draws
    return np.select([observed == 1, observed == 0], [draws / inverse, 1 - draws / inverse], plain / draws)


def marginal_effects(
    bound: Bound, distribution: Distribution, estimate: Estimate, run: Run
) -> MarginalEffects:
    """A step for a term that adds 0 or 1, else the slope in what it adds. Errors are by the delta method."""
    explained, frame = bound.data.explained[bound.frame.slots], bound.frame
    parts = [changes[explained] for changes in _changes(bound, distribution, True, _COMPLETIONS, 0, run)]
    changes, coefficients = (
        np.vstack(parts),
        np.tile(_coefficients(bound, distribution)[explained], (len(parts), 1)),
    )
    wave, counts = np.tile(frame.wave[::2][explained], len(parts)), bound.binding.counts
    rows, gradients = [], []
    for k in np.flatnonzero(np.isfinite(estimate.limits)):
        statistic = bound.statistics[k]
        if statistic.name.rpartition("~")[2] == "density":
            continue
        among = np.ones(len(wave), bool) if statistic.wave is None else wave == statistic.wave
        own, theta = changes[among], coefficients[among]
        is_factor = statistic.name.rpartition("~")[2].startswith("nodefactor.")
        if not counts[k].dependence and np.isin(own[:, k], (0, 1)).all():
            # The other levels of a factor go to 0 too.
            stem = statistic.name.rpartition(".")[0] + "."
            low = np.where([name.startswith(stem) and is_factor for name in estimate.names], 0, own)
            low[:, k] = 0
            high = low + np.eye(len(counts))[k]
            p, q = (expit(np.sum(each * theta, axis=1)) for each in (high, low))
            value, gradient = np.mean(p - q), (p * (1 - p) @ high - q * (1 - q) @ low) / len(p)
            kind = "step from the reference level" if is_factor else "step from 0 to 1"
        else:
            p = expit(np.sum(own * theta, axis=1))
            slope, kind = p * (1 - p), "slope"
            value, gradient = np.mean(slope * theta[:, k]), (slope * (1 - 2 * p) * theta[:, k]) @ own / len(p)
            gradient[k] += slope.mean()
        rows.append((statistic.name, value, kind, counted(int(among.sum()) // len(parts), "outcome")))
        gradients.append(gradient)
    names, values, kinds, among_words = ([row[k] for row in rows] for k in range(4))
    covariance = estimate.covariance_of(np.reshape(gradients, (-1, len(counts))))
    return MarginalEffects(names, np.array(values, float), covariance, kinds, among_words)
