"""Noticing that a model puts its weight on networks unlike the data, and saying so."""

import math
from collections.abc import Callable

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.chain import OverCeiling
from tiewise.engine.statistics import TrackedGraph, copy_tracked
from tiewise.errors import DegeneracyError, listing
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.chains import NO_CEILING, Chains
from tiewise.pstar.tapering import Taper
from tiewise.running import Run

_MARGIN = 5.0
"""On the log scale: how far a distant network must outweigh those like the data, as their weight is rough."""
_EXTRA_TIES, _SHARE_OF_EMPTY, _DEVIATIONS = 20, 0.6, 10
"""A chain has run away when it doubles the ties or fills this share of the empty couples, with these margins
for small networks and for chance. Chosen by trial."""
_VALUE_SWEEPS = 10
"""The steps per couple in which values fall back from a crowded start, if they do. Chosen by trial."""
_SPLIT_SHARE, _LEAST_SPREAD = 0.1, 4
"""A normal statistic is within half a deviation of its mean 38% of the time. One that is there less often
than this has two modes, unless it spreads over too few whole numbers to tell."""
_WARY_SPLIT_SHARE, _WARY_SURPRISE, _WARY_REMAINDER = 0.2, 0.8, 0.4
"""A `wary` check objects well before the limits: at this share in the middle, at this share of the data's
weight on the log scale, and where this share of a crowded start remains, not half."""
_WARY_ESCAPES = 4
"""It also asks for so many escapes from an empty start in its steps, since one may be luck."""


def ceiling(problem: Problem) -> int:
    """More ties of the first relation than any model that fits the data would give."""
    ties, couples = len(problem.ties[problem.binding.modelled[0]]), problem.space.couples
    if problem.several_modes:
        return NO_CEILING
    deviation = math.sqrt(max(ties, 4) * (1 - ties / couples))
    return int(ties + min(ties + _EXTRA_TIES, _SHARE_OF_EMPTY * (couples - ties)) + _DEVIATIONS * deviation)


def runaways(problem: Problem, reached: Floats) -> str:
    """The statistics that strayed furthest, in words."""
    observed = problem.totals.sum(axis=0)
    own = [
        k for k, count in enumerate(problem.binding.columns) if count.span and k not in problem.binding.decays
    ]
    furthest = sorted(own, key=lambda k: -abs(reached[k] - observed[k]) / math.sqrt(1 + abs(observed[k])))
    return listing(
        f"{problem.binding.names[k]} went from {observed[k]:,.0f} to {reached[k]:,.0f}" for k in furthest[:4]
    )


def remedies(
    problem: Problem, taper: str = "taper=True (--taper), which holds the model near the data"
) -> str:
    """What to try when a likelihood fit fails, of what suits these data."""
    degrees, stem = ("gwidegree", "gwideg") if problem.network.directed else ("gwdegree", "gwdeg")
    present = any(stem in name for name in problem.binding.names)
    change = "lower decays" if present else f"adding {degrees}(0.5)"
    terms = f"{change}, with weighted terms such as gwesp(0.5) in place of any triangles and stars"
    if problem.network.two_mode:
        terms = "weighted terms such as gwb1degree(0.5) and gwb2dsp(0.5) in place of any stars and cycles"
    if problem.binding.reference:
        terms = 'terms that grow more slowly, such as mutual("min"), transitiveweights or transform="sqrt"'
        return f"Try {taper}; or {terms}; or adding nonzero or sum(pow=0.5); or fewer terms."
    return f"Try {taper}; or {terms}; or fewer terms{or_pseudolikelihood(problem)}."


def or_pseudolikelihood(problem: Problem) -> str:
    """The end of a list of remedies."""
    constraints = problem.constraints
    if problem.binding.reference or not constraints.single_toggles or constraints.hide_room(problem.space):
        return ""
    return '; or method="mple", which needs no simulation'


def ran_away(
    problem: Problem, reached: Floats, how: str = "in simulation", advice: str = ""
) -> DegeneracyError:
    return DegeneracyError(
        f"The model is degenerate: it gives networks unlike the data. Its statistics ran away {how}: "
        f"{runaways(problem, reached)}. {advice or remedies(problem)}"
    )


def check_one_mode(problem: Problem, deviations: Floats, estimated: Bools, wary: bool = False) -> None:
    """Refuse a fit whose mean matches the data only as the average of two other kinds of network."""
    flat = deviations.reshape(-1, deviations.shape[-1])
    # The draws need not centre on the data: many groups are each reweighted a little, and that adds up.
    spread, from_mean = flat.std(axis=0), abs(flat - flat.mean(axis=0))
    least = _WARY_SPLIT_SHARE if wary else _SPLIT_SHARE
    split = estimated & (np.mean(from_mean < spread / 2, axis=0) < least) & (spread > _LEAST_SPREAD)
    if split.any():
        extreme = flat[np.argmax(abs(flat[:, np.argmax(split)]))]
        raise ran_away(problem, problem.totals.sum(axis=0) + extreme, "to either side of the data")


def _log_reference(problem: Problem, tracked: TrackedGraph) -> float:
    """Of a state, but for a constant."""
    if (reference := problem.binding.reference) is None:
        return 0.0
    weights = reference.log_weights(np.append(0, problem.values(tracked).value))
    return float(np.sum(weights - weights[0]))


def check_distant_starts(
    problem: Problem,
    coefficients: Floats,
    surprise: float,
    steps: int,
    seed: np.random.SeedSequence,
    run: Run,
    group_effects: Floats | None = None,
    taper: Taper | None = None,
    confirmed: Callable[[TrackedGraph, float], bool] = lambda state, excess: True,
    wary: bool = False,
) -> None:
    """Refuse a fit if a chain stays at an empty or a crowded network that outweighs all those like the data.

    Those together weigh about exp(`surprise`) times the observed one: minus its log-pseudolikelihood. That
    is most often too little, so `confirmed` may weigh a sparse network again, given its exponent's excess.
    """
    by_block = coefficients if group_effects is None else coefficients + group_effects[problem.group_of_block]
    surprise, remainder = (_WARY_SURPRISE * surprise, _WARY_REMAINDER) if wary else (surprise, 0.5)

    def excess(tracked: TrackedGraph) -> float:
        """Of a state's exponent over that of the data."""
        total = np.sum(by_block * (tracked.totals - problem.totals))
        if taper:
            total -= np.sum(taper.weights * (tracked.totals - taper.centre) ** 2)
        return float(total + _log_reference(problem, tracked) - _log_reference(problem, problem.tracked))

    def outweighs(tracked: TrackedGraph, share: float) -> bool:
        return excess(tracked) > share * surprise + _MARGIN

    def after(start: TrackedGraph, steps: int, most: int) -> TrackedGraph:
        chains = Chains(problem, seed, 1, start=start)
        # The numbers of steps are meant for ties that are taken at random.
        chains.set(coefficients=coefficients, ceiling=most, scans=False)
        chains.set_group_effects(group_effects)
        if taper:
            chains.set_taper(taper.weights, taper.centre)
        chains.draw(1, steps, run)
        return chains.samplers[0].tracked

    def stuck_near_empty(steps: int) -> TrackedGraph | None:
        halfway = (ties + int(problem.emptied.graph.tie_count[0])) // 2
        for _ in range(_WARY_ESCAPES if wary else 1):
            try:
                return after(problem.emptied, steps, halfway)
            except OverCeiling as escaped:
                steps = escaped.sampler.countdown
        return None

    if not problem.constraints.allow_empty:
        return
    ties, reference = int(problem.tracked.graph.tie_count[0]), problem.binding.reference
    if not (reference and reference.nearest_to_zero) and outweighs(problem.emptied, 1):
        sparse = stuck_near_empty(steps)
        if sparse is not None and confirmed(sparse, excess(sparse)):
            raise ran_away(problem, sparse.totals.sum(axis=0), "from an empty start")
    block = problem.frame.block[problem.space.clique.source[0]]
    share = problem.frame.block_sizes[block] / problem.frame.nodes
    if reference:
        # Every tie of the clique starts at the highest value, whether or not it had one.
        crowded = copy_tracked(problem.tracked)
        base = problem.binding.modelled[0]
        clique = problem.space.clique - problem.space.frozen(base)
        for couples in (clique & problem.ties[base], clique):
            problem.layout.toggle(crowded, {base: couples})
        relaxed = after(crowded, _VALUE_SWEEPS * len(clique) + 1, NO_CEILING)
        start, end, data = (problem.values(each).value.sum() for each in (crowded, relaxed, problem.tracked))
        if end - data > (start - data) * remainder > _EXTRA_TIES and outweighs(relaxed, share):
            raise ran_away(problem, relaxed.totals.sum(axis=0), "from a crowded start")
    elif not problem.constraints:
        crowded = problem.filled(problem.space.clique)
        added = int(crowded.graph.tie_count[0]) - ties
        relaxed = after(crowded, 2 * added + 1, NO_CEILING)
        if relaxed.graph.tie_count[0] - ties > added * remainder > _EXTRA_TIES and outweighs(relaxed, share):
            raise ran_away(problem, relaxed.totals.sum(axis=0), "from a crowded start")
