"""Counts have no upper bound, so the sum over networks has infinitely many terms, and may not be finite.

It is not if the log weight θ·g(y) + Σ log r(y_ij) fails to fall along some ray of ever higher values. That is
tried on each pair alone, each dyad, an actor's ties, the observed ties and a clique, between values of a
quarter and half a billion. Where the sum is finite, the likelihood stops it at a value whose weight is nil.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.statistics import copy_tracked
from tiewise.engine.values import toggle_values, value_changes
from tiewise.errors import DegeneracyError, listing
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.valued.references import Reference

_HUGE = np.array([2**28, 2**29])
_PAIRS, _CLIQUE = 30_000, 40
"""The most pairs that are each tried, and the most nodes of the clique."""
_NIL = 1e-6
"""What the last value may add to the sum over pairs of the squared values. Later ones add about as little."""
_WIDENINGS = 4
"""The last value can grow to 16 times the first choice, which is already well past the data."""


def _by_block(distribution: Distribution) -> Floats:
    blocks = np.arange(len(distribution.problem.totals))
    return np.asarray(distribution.coefficients + distribution.added_by_groups(blocks))


def _on_pairs(distribution: Distribution) -> Iterator[tuple[Floats, int]]:
    """Rays by statistics: what each adds to the log weight; and the number of couples on a ray."""
    problem, coefficients = distribution.problem, _by_block(distribution)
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
        yield (
            (changes[:, -1] - changes[:, 0]) * coefficients[problem.frame.block[couples.source]],
            1 + both_ways,
        )


def _on_networks(distribution: Distribution) -> Iterator[tuple[Floats, int]]:
    problem = distribution.problem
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
        if len(ray):
            yield np.sum((totals[1] - totals[0]) * _by_block(distribution), axis=0)[None], len(ray)


def unbounded_terms(distribution: Distribution) -> list[str] | None:
    """The statistics that lift the weight of ever higher values, if that weight does not fall; else None."""
    problem, reference = distribution.problem, distribution.problem.binding.reference
    if reference is None or reference.most is not None or distribution.taper is not None:
        return None
    rays = [*_on_pairs(distribution)]
    if problem.dependence is Dependence.NETWORK:
        rays += _on_networks(distribution)
    for parts, couples in rays:
        growth = parts.sum(axis=1) + couples * np.diff(reference.log_weights(_HUGE))
        if np.any(growth >= 0):
            worst = parts[np.argmax(growth)]
            return np.array(problem.binding.names)[worst > worst.max() / 100].tolist()
    return None


def not_normalisable(reference: Reference, names: list[str], where: str) -> DegeneracyError:
    through = f", through {listing(names)}" if names else ""
    return DegeneracyError(
        f"The model cannot be normalised {where}: under {reference.name} values have no upper bound, and "
        f"ever higher ones do not lose weight{through}. If the values have a highest possible one, use a "
        "Binomial or DiscUnif reference. Otherwise use terms that grow more slowly, such as nonzero, "
        'sum(pow=0.5), mutual("min") or transform="sqrt".'
    )


def require_normalisable(distribution: Distribution, where: str) -> None:
    reference = distribution.problem.binding.reference
    if reference and (names := unbounded_terms(distribution)) is not None:
        raise not_normalisable(reference, names, where)


def sums_far_enough(distribution: Distribution, run: Run) -> bool:
    """Whether the last value of the likelihood's sums has no weight to speak of."""
    problem, reference = distribution.problem, distribution.problem.binding.reference
    if reference is None or reference.most is not None:
        return True
    joint = problem.dependence is Dependence.DYAD and can_join(problem)
    table = outcomes_of(replace(problem, by_block=True), joint, np.random.default_rng(0), run)
    logits = table.changes @ _by_block(distribution)[table.wave, :, None]
    probabilities = replace(table, changes=logits).probabilities(np.ones(1))[0]
    last = probabilities[:, -1]
    if joint:
        square = probabilities.reshape(len(last), len(reference.listed), -1)
        last = square[:, -1].sum(axis=1) + square[:, :, -1].sum(axis=1)
    return bool(table.weight @ last * reference.last**2 < _NIL)


def wider_problems(problem: Problem) -> Iterator[Problem]:
    """The problem, and then the same with sums that go ever further."""
    binding, reference = problem.binding, problem.binding.reference
    assert reference is not None
    yield problem
    for times in range(1, _WIDENINGS + 1):
        yield replace(problem, binding=replace(binding, reference=replace(reference, reach=2**times)))
    raise not_normalisable(reference, [], "in practice")
