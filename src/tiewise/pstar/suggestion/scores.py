"""The scores of terms that a model lacks, in the data and in networks drawn from its fit.

At a coefficient of 0, a term's score is its statistic h less its mean. The fit has moved that mean, so the
part of h that follows the model's own statistics g is taken out: r = (h - Eh) - B (g - Eg).

Both h and g count the observed ties alone, in the data and the draws alike. Any function of those has a mean
whose slope in θ is its covariance with G, the model's statistics of the whole network. So with
B = Cov(g, G)⁻¹ Cov(G, h), an error in θ leaves the mean of r at 0, to first order. With complete data G is g,
and r is the efficient score. With any data the fit need only be near the maximum, as a pooled one is.

A taper holds each block's statistics near the data's, so there each block has a B of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.statistics import TrackedGraph, copy_tracked
from tiewise.model.layout import Layout, regrouped
from tiewise.model.observed import given_ties
from tiewise.pstar.simulation.draws import INDEPENDENT, Distribution
from tiewise.running import Run
from tiewise.terms.count import Count

_SPACING = 0.5 / INDEPENDENT
"""Half a correlation time of the model's slowest statistic. The scores change faster than it does."""
_COLLINEAR = 1e-9
"""A smaller share of a statistic's variance is rounding error."""


@dataclass(frozen=True, eq=False)
class Scores:
    """In standard deviations of the statistics themselves, so that a score of no spread shows."""

    observed: Floats
    """Units by statistics."""
    drawn: Floats
    """Draws by statistics, over all the units."""


def simulated_scores(
    distribution: Distribution,
    estimated: Bools,
    counts: Sequence[Count],
    unit: Ints,
    n: int,
    seed: np.random.SeedSequence,
    run: Run,
) -> Scores:
    """`unit` numbers the blocks whose scores in the data are wanted together."""
    problem, size = distribution.problem, len(estimated)
    binding = replace(problem.binding, counts=(*problem.binding.counts, *counts))
    layout, space = Layout(binding), problem.space
    frozen = {base: problem.ties[base] & space.frozen(base) for base in binding.modelled}
    start = layout.track(given_ties(binding)[0] | frozen)
    # The data's ties go in and out again, which leaves room for each draw's.
    for _ in range(2):
        layout.toggle(start, problem.free_ties(problem.tracked))
    tapered = distribution.taper is not None
    if not tapered:
        start.totals, start.unit = regrouped(start.totals, unit), unit

    def observed_part(state: TrackedGraph) -> Floats:
        tracked, ties = copy_tracked(start), problem.free_ties(state)
        if space.has_hidden:
            ties = {base: own - space.hidden(base) for base, own in ties.items()}
        layout.toggle(tracked, ties)
        return tracked.totals

    def by_part(totals: Floats) -> Floats:
        """The parts that have a B of their own: each block under a taper, and otherwise all as one."""
        return totals if tapered else totals.sum(axis=0, keepdims=True)

    data = observed_part(problem.tracked)
    total: Floats = np.zeros_like(data)
    whole, seen = [], []
    for state in distribution.states(n, seed, run, spacing=_SPACING):
        own = observed_part(state)
        total += own
        whole.append(by_part(state.totals)[:, estimated])
        seen.append(by_part(own))
    gaps = data - total / n
    parts = [
        _residuals(whole_part, seen_part, gaps[[k]] if tapered else gaps, np.flatnonzero(estimated), size)
        for k, (whole_part, seen_part) in enumerate(zip(np.stack(whole, 1), np.stack(seen, 1), strict=True))
    ]
    observed, drawn = np.vstack([own for own, _ in parts]), np.sum([own for _, own in parts], axis=0)
    spread = _spread(np.sum(seen, axis=1)[:, size:])
    return Scores((regrouped(observed, unit) if tapered else observed) / spread, drawn / spread)


def _spread(draws: Floats) -> Floats:
    """Each column's standard deviation; infinite for one that is constant but for rounding."""
    varies = np.ptp(draws, axis=0) > _COLLINEAR * (1 + np.abs(draws).max(axis=0))
    return np.where(varies, draws.std(axis=0), np.inf)


def _residuals(whole: Floats, seen: Floats, gaps: Floats, own: Ints, size: int) -> tuple[Floats, Floats]:
    """The scores r of the data's `gaps`, and of the draws. `seen` has the model's `size` statistics first."""
    instruments, centred = (whole - whole.mean(axis=0)) / _spread(whole), seen - seen.mean(axis=0)
    spread = _spread(seen[:, own])
    fitted, further = centred[:, own] / spread, centred[:, size:]
    slopes, _, rank, _ = np.linalg.lstsq(instruments.T @ fitted, instruments.T @ further, _COLLINEAR)
    # The regression was fitted to these draws, which shrinks their residuals and not the data's.
    drawn = (further - fitted @ slopes) * np.sqrt(len(seen) / (len(seen) - rank - 1))
    return gaps[:, size:] - gaps[:, own] / spread @ slopes, drawn
