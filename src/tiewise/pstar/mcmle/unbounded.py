"""Counts have no upper bound, so the sum over networks has infinitely many terms, and may not be finite.

It is not if the log weight θ·g(y) + Σ log r(y_ij) fails to fall along some ray of ever higher values. That is
tried on each pair alone, each dyad, an actor's ties, the observed ties and a clique, between values of a
quarter and half a billion.
"""

from collections.abc import Iterator

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.statistics import copy_tracked
from tiewise.engine.values import toggle_values, value_changes
from tiewise.errors import DegeneracyError, listing
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.terms.count import Dependence
from tiewise.terms.valued.references import Reference

_HUGE = np.array([2**28, 2**29])
_PAIRS, _CLIQUE = 30_000, 40
"""The most pairs that are each tried, and the most nodes of the clique."""
_CLEARLY = 4
"""In standard errors: how fast the weight must grow at a rough estimate for the fit to be given up there."""
_NAMED_SHARE = 0.01
"""A statistic is blamed if it lifts the weight by this share of what the worst one does."""
Rays = tuple[Floats, Ints, int]
"""Rays by statistics: their changes. Then each ray's block, and the number of couples on a ray."""


def _on_pairs(problem: Problem) -> Iterator[Rays]:
    frozen = problem.space.frozen(problem.binding.modelled[0])
    pairs = Pairs(problem, _PAIRS, np.random.default_rng(0))
    chunks = [*pairs.listed(), *(chunk for chunk, _ in pairs.represented())]
    chosen = stacked([*chunks, pairs.sample(_PAIRS)[0]] if pairs.sampled else chunks)
    rays = [(chosen - frozen, False)]
    if problem.network.directed:
        rays += [(chosen.reversed() - frozen, False), (chosen - frozen - frozen.reversed(), True)]
    for couples, both_ways in rays:
        tried = np.tile(_HUGE, (len(couples), 1))
        changes = value_changes(problem.tracked, couples.source, couples.target, tried, both_ways)
        yield changes[:, -1] - changes[:, 0], problem.frame.block[couples.source], 1 + both_ways


def _on_networks(problem: Problem) -> Iterator[Rays]:
    (base,), clique = problem.binding.modelled, problem.space.clique
    nodes = np.unique(np.append(clique.source, clique.target))
    nodes = nodes[:: 1 + len(nodes) // _CLIQUE]
    rays: list[Couples] = [
        clique[clique.source == nodes[0]],
        clique[clique.target == clique.target.max()],
        clique[np.isin(clique.source, nodes) & np.isin(clique.target, nodes)],
        problem.free_ties(problem.tracked)[base],
    ]
    for ray in (each - problem.space.frozen(base) for each in rays):
        totals = []
        for value in _HUGE:
            tracked = copy_tracked(problem.emptied)
            toggle_values(tracked, ray.source, ray.target, np.full(len(ray), value))
            totals.append(tracked.totals)
        # Blocks are independent, so each has a ray of its own.
        for block, couples in zip(
            *np.unique(problem.frame.block[ray.source], return_counts=True), strict=True
        ):
            yield (totals[1] - totals[0])[[block]], np.array([block]), int(couples)


def unbounded_terms(distribution: Distribution, covariance: Floats | None = None) -> list[str] | None:
    """The statistics that lift the weight of ever higher values, if that weight does not fall; else None.

    With the `covariance` of rough coefficients, the weight must rise by more than their errors explain.
    """
    problem, reference = distribution.problem, distribution.problem.binding.reference
    if reference is None or reference.most is not None or distribution.taper is not None:
        return None
    rays = [*_on_pairs(problem)]
    if problem.dependence is Dependence.NETWORK:
        rays += _on_networks(problem)
    for changes, blocks, couples in rays:
        parts = changes * (distribution.coefficients + distribution.added_by_groups(blocks))
        growth = parts.sum(axis=1) + couples * np.diff(reference.log_weights(_HUGE))
        if covariance is not None:
            growth -= _CLEARLY * np.sqrt(abs(np.sum(changes @ covariance * changes, axis=1)))
        if np.any(growth >= 0):
            worst = parts[np.argmax(growth)]
            return list(map(str, np.array(problem.binding.names)[worst > _NAMED_SHARE * worst.max()]))
    return None


def not_normalisable(reference: Reference, names: list[str], where: str) -> DegeneracyError:
    through = f", through {listing(names)}" if names else ""
    return DegeneracyError(
        f"The model cannot be normalised {where}: under {reference.name} values have no upper bound, and "
        f"ever higher ones do not lose weight{through}. If the values have a highest possible one, use a "
        "Binomial or DiscUnif reference. Otherwise put terms that grow more slowly in their place, such as "
        'sum(pow=0.5) under Geometric, transform="sqrt", nonzero or B().'
    )


def require_normalisable(distribution: Distribution, where: str, covariance: Floats | None = None) -> None:
    reference = distribution.problem.binding.reference
    if reference and (names := unbounded_terms(distribution, covariance)) is not None:
        raise not_normalisable(reference, names, where)
