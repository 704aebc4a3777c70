"""Score tests of many candidate terms, best first, with p-values that allow for their number.

A candidate with scores r of covariance V has the statistic r'V⁻¹r, which is put on one scale for all by the
tail of its chi-square. The p-values are step-down max-T: the best candidate is set against the largest of all
the statistics in each draw, the next against the largest of the rest, and so on. So the chance that any term
is suggested for a true model is the level, however many were tried and however they are correlated.

Groups that differ in a coefficient around 0 give it no effect on average, yet their scores vary more than
the draws'. With enough groups, V is therefore at least the sum of squares of the groups' own scores, and the
draws are replaced by random changes of their signs.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.linalg import TINY, rescaled
from tiewise.model.suggestions import Suggestions
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.suggestion.candidates import Candidate, stated_candidates, usual_candidates
from tiewise.pstar.suggestion.scores import Scores, simulated_scores
from tiewise.running import Run

FEWEST_GROUPS = 6
"""The signs of five groups can fall in 16 ways, so no p-value could be under 0.05."""
_FLIPS = 2048
_DRAWS_PER_COEFFICIENT = 4
"""With fewer, the regression on the model's statistics would leave too little to measure a variance."""
_COLLINEAR = 1e-8
"""A term with a smaller share of its variance to itself is one that the model already holds."""
_TIED = 1 - 1e-9
"""Statistics that differ by rounding error alone must tie."""


def suggestions(
    distribution: Distribution,
    estimate: Estimate,
    terms: str | Sequence[str] | None,
    groups_differ: bool,
    n: int,
    seed: int,
    run: Run,
) -> Suggestions:
    if distribution.actor_effects is not None:
        raise TiewiseError(
            "This fit's simulations use actor effects that were fitted to the same ties, so they would hide "
            "a missing term. Use suggest on the fit without them, then add the term here and read its test."
        )
    binding = distribution.problem.binding
    candidates, notes = (
        usual_candidates(binding) if terms is None else (stated_candidates(binding, terms), [])
    )
    return ranked(distribution, estimate, candidates, notes, terms is not None, groups_differ, n, seed, run)


def ranked(
    distribution: Distribution,
    estimate: Estimate,
    candidates: Sequence[Candidate],
    notes: list[str],
    stated: bool,
    groups_differ: bool,
    n: int,
    seed: int,
    run: Run,
) -> Suggestions:
    """`stated` says that the user chose the candidates, and so must hear of any that cannot be tested."""
    binding, frame = distribution.problem.binding, distribution.problem.frame
    groups, group = np.unique(frame.network.group[frame.actor[frame.block_first]], return_inverse=True)
    by_group = groups_differ and len(groups) >= FEWEST_GROUPS
    notes += on_groups(estimate, len(groups), groups_differ)
    estimated = ~np.isin(binding.names, estimate.fixed)
    n = max(n, _DRAWS_PER_COEFFICIENT * int(estimated.sum()))
    counts = [count for candidate in candidates for count in candidate.counts]
    seeds, unit = np.random.SeedSequence(seed), group if by_group else np.zeros_like(group)
    scores = simulated_scores(distribution, estimated, counts, unit, n, seeds, run)
    return best_first(scores, {each.term: each.labels for each in candidates}, notes, stated, seed)


def best_first(
    scores: Scores, tried: Mapping[str, Sequence[str]], notes: list[str], stated: bool, seed: int
) -> Suggestions:
    """`tried` has each term's labels, one for each of its scores. Several units are groups that differ."""
    units = len(scores.observed)
    signs = _signs(units, np.random.default_rng([seed, 1])) if units > 1 else None
    rows, reference, end, idle = [], [], 0, []
    for term, labels in tried.items():
        width = len(labels)
        own, end = slice(end, end + width), end + width
        statistics = _statistics(Scores(scores.observed[:, own], scores.drawn[:, own]), signs)
        if statistics is None:
            idle.append(term)
            continue
        direction = ""
        if width == 1:
            direction = "positive" if scores.observed[:, own].sum() > 0 else "negative"
        label = labels[0] if width == 1 else f"{labels[0]}, and {width - 1} more"
        rows.append((term, direction, statistics[0], width, label))
        reference.append(_surprise(statistics, width))
    if idle and stated:
        notes.append(f"Not tested, as the model holds them already or they never varied: {listing(idle)}.")
    if not rows:
        raise TiewiseError(" ".join(["No term is left to test.", *notes]))
    table = pd.DataFrame(rows, columns=["term", "sign", "statistic", "df", "label"])
    surprises = np.array(reference).T
    order = np.argsort(-surprises[0], kind="stable")
    table = table.take(order).reset_index(drop=True)
    table.insert(4, "p_value", step_down(surprises[:, order]))
    return Suggestions(table, len(scores.drawn), seed, tuple(notes))


def on_groups(estimate: Estimate, groups: int, groups_differ: bool) -> list[str]:
    if groups < 2:
        return []
    if groups_differ and groups >= FEWEST_GROUPS:
        return [f"Each test is of the mean effect in {groups} groups, and allows for groups that differ."]
    if groups_differ and estimate.degrees_of_freedom is not None and "imputations" not in estimate.arrays:
        raise TiewiseError(
            f"This fit allows for groups that differ, and suggest needs {FEWEST_GROUPS} groups to do so; the "
            f"data have {groups}. Add a term to the formula and read its test in the table."
        )
    return [f"The tests are about these {groups} groups only, and take each effect to be the same in all."]


def _signs(groups: int, random: np.random.Generator) -> Floats:
    """The data's own, and then all the others or a sample of them. Changing every sign changes nothing."""
    if 2 ** (groups - 1) <= _FLIPS:
        return np.array([(1.0, *rest) for rest in product([1.0, -1.0], repeat=groups - 1)])
    return np.vstack([np.ones(groups), random.choice([1.0, -1.0], (_FLIPS - 1, groups))])


def _statistics(scores: Scores, signs: Floats | None) -> Floats | None:
    """Of the data, and then of each draw or change of signs. None for a term that adds nothing."""
    covariance: Floats = scores.drawn.T @ scores.drawn / len(scores.drawn)
    if np.linalg.eigvalsh(covariance)[0] < _COLLINEAR:
        return None
    if signs is None:
        sums = np.vstack([scores.observed, scores.drawn])
    else:
        # The model's variance is a floor, or a rare statistic that is 0 in every group would look certain.
        covariance = rescaled(scores.observed.T @ scores.observed, covariance, lambda x: np.maximum(x, 1))
        sums = signs @ scores.observed
    return np.asarray(np.sum(sums * np.linalg.solve(covariance, sums.T).T, axis=1))


def _surprise(statistics: Floats, df: int) -> Floats:
    """Minus the logarithm of the chi-square's tail. Where that underflows, it is about half the statistic."""
    tail = chdtrc(df, statistics)
    surprise = -np.log(np.maximum(tail, TINY))
    return np.asarray(np.where(tail > TINY, surprise, np.maximum(statistics / 2, surprise)))


def step_down(statistics: Floats) -> Floats:
    """Adjusted p-values. Row 0 is the data, in falling order, and the rest are draws under the model."""
    largest = np.maximum.accumulate(statistics[:, ::-1], axis=1)[:, ::-1]
    return np.maximum.accumulate((largest >= _TIED * statistics[0]).mean(axis=0))
