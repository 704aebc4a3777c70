"""The variance V of the pseudolikelihood's score, for the sandwich H⁻¹VH⁻¹. It needs no simulation.

The score is a sum over couples c of U_c = (y_c - p_c) δ_c, where δ_c is the change statistic and p_c the
probability of a tie given all others. The variances of the U_c add up to the logistic information H, so

    V = H + Σ E[U_c U_d'] over the couples c ≠ d.

Given the rest of the network, (y_c, y_d) is a 2 by 2 table with probabilities π that the model states, so
C = E[U_c U_d' | rest] is a sum of four terms. It is 0 unless one tie alters the other's change statistic.
Both couples are ties with probability π₁₁, so the sum of C / π₁₁ over the pairs of *ties* in the data has
the expectation that V needs. Two couples that cannot both be ties are found from the one that is, and count
C / (π₁₀ + π₀₁). A score is 0 where a bound blocks its toggle, so two ties of which an actor can spare only
one have no term but that of the cell (1, 1).

Products of the observed scores would be far noisier, are shrunk by the fit, and would have to include the
couples that share no actor, as the opposite sides of a four-cycle do under gwesp.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.compiling import compiled
from tiewise.engine.native import Float64s, Int64s, Struct, starting_at
from tiewise.engine.statistics import TrackedGraph, collect, copy_tracked, measure
from tiewise.engine.updates import consider, make_room, toggle
from tiewise.model.linalg import TINY, inverse, rescaled
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.coefficients import CoefficientMap, is_infinite
from tiewise.pstar.logit.outcomes import informative
from tiewise.pstar.problem import Problem
from tiewise.running import Run
from tiewise.terms.count import Dependence

MOST_PAIRS = 600_000
"""Beyond this many, the pairs of ties are sampled."""
_FEWEST_TIES = 2_000
"""A sample starts from at least this many ties, since the pairs of one tie are alike."""
_RIVALS = 40
"""How many of an actor's empty couples stand for all that its nomination limit blocks."""
_CHUNK_CELLS = 400_000
"""Change statistics worked out at a time, which bounds the memory and the wait for Ctrl-C."""
_ROUNDING = 1e-9
"""Smaller differences of log-odds are taken for rounding."""
_SINGULAR = 1e-12
"""An eigenvalue of a correlation matrix below this is taken for 0."""
_LEAST_SHARE = 0.25
"""V is kept above this share of H in every direction. An unbiased estimate need not be positive."""


@dataclass(frozen=True, eq=False)
class _Variables:
    """Couples, each in one of the modelled relations."""

    base: Ints
    couples: Couples

    def __getitem__(self, rows: Bools | Ints | slice) -> "_Variables":
        return _Variables(self.base[rows], self.couples[rows])

    @property
    def rows(self) -> Ints:
        return np.column_stack([self.base, self.couples.source, self.couples.target])


class _Toggles(Struct):
    removed: Int64s
    """Per row a base, source and target; or a base of -1 for none."""
    toggled: Int64s
    rows: int
    changes: Float64s


@compiled
def _measure_rows(tracked: TrackedGraph, toggles: _Toggles, first: int) -> int:
    """Take one tie out, measure the rows that share it, and put it back. Return the next row."""
    graph, row = tracked.graph, first
    while row < toggles.rows and not graph.full:
        base, i, j = toggles.removed[3 * row], toggles.removed[3 * row + 1], toggles.removed[3 * row + 2]
        for restoring in range(2):
            if base >= 0:
                consider(graph, base, i, j)
                toggle(graph, i, j)
            while not restoring and row < toggles.rows:
                tie, other = starting_at(toggles.removed, 3 * row), starting_at(toggles.toggled, 3 * row)
                if tie[0] != base or tie[1] != i or tie[2] != j:
                    break
                consider(graph, other[0], other[1], other[2])
                measure(tracked, other[1], other[2])
                collect(tracked, other[1], starting_at(toggles.changes, row * tracked.size))
                row += 1
    return row


def _toggle_effects(tracked: TrackedGraph, toggled: _Variables, removed: _Variables | None = None) -> Floats:
    """What toggling each couple does to the statistics, once the tie beside it in `removed` is taken out."""
    count = len(toggled.base)
    changes = np.zeros((count, tracked.size))
    without = np.full((count, 3), -1) if removed is None else removed.rows
    toggles, done = _Toggles(removed=without, toggled=toggled.rows, rows=count, changes=changes), 0
    while done < count:
        done = _measure_rows(tracked, toggles, done)
        if tracked.graph.full:
            make_room(tracked.graph)
    return changes


def score_variances(
    problem: Problem, parameters: CoefficientMap, coefficients: Floats, information: Floats, run: Run
) -> Floats:
    """V for each of the problem's units, from H for each. Both are in the parameters' basis.

    `coefficients` are the engine's, with a row for each block if they differ.
    """
    for count in problem.binding.counts:
        if count.reads_block:
            raise (count.span or problem.binding.formula.span).error(
                f"{count.names[0]} makes every tie depend on every other, and the sandwich allows only for "
                'ties that are near. Use maximum likelihood, or errors="bootstrap".'
            )
    basis, tracked = parameters.basis, copy_tracked(problem.tracked)

    def log_odds(changes: Floats, of: _Variables) -> Floats:
        if coefficients.ndim == 1:
            return changes @ coefficients
        return np.asarray(np.sum(changes * coefficients[problem.frame.block[of.couples.source]], axis=1))

    # The stream is fixed, so that a fit with no Monte Carlo error does not depend on the seed.
    random = np.random.default_rng(0)
    ties = _modelled_ties(problem)
    changes = -_toggle_effects(tracked, ties)
    # In order of leverage, so that a sample does not miss the few ties on which some term rests.
    leverage = np.sum(changes @ basis @ inverse(information.sum(axis=0)) * (changes @ basis), axis=1)
    order = np.argsort(leverage, kind="stable")
    ties, changes, leverage = ties[order], changes[order], leverage[order]
    logits, changes = log_odds(changes, ties), changes @ basis
    cross = np.zeros_like(information)
    size = max(_CHUNK_CELLS // tracked.size, 200)

    def add(first: Ints, left: Floats, right: Floats) -> None:
        units = problem.unit_of_block[problem.frame.block[ties.couples.source[first]]]
        order = np.argsort(units, kind="stable")
        found, starts = np.unique(units[order], return_index=True)
        for unit, rows in zip(found, np.split(order, starts[1:]), strict=False):
            cross[unit] += left[rows].T @ right[rows]

    firsts, seconds, weights = _nearby(problem, ties, leverage, random)
    for start in range(0, len(firsts), size):
        run.check()
        rows = slice(start, start + size)
        c, d, weight = firsts[rows], seconds[rows], weights[rows]
        alone = -_toggle_effects(tracked, ties[d], ties[c])
        interaction, strength = changes[d] - alone @ basis, logits[d] - log_odds(alone, ties[d])
        one_stays = _one_must_stay(problem, ties[c], ties[d])
        if one_stays.any():
            log_weight = -np.logaddexp(0, logits[c]) - np.logaddexp(0, logits[d])
            add(c, changes[c] * (one_stays * weight * np.exp(log_weight))[:, None], changes[d])
        linked = (interaction.any(axis=1) | (abs(strength) > _ROUNDING)) & ~one_stays
        c, d, weight = c[linked], d[linked], weight[linked]
        interaction, strength = interaction[linked], strength[linked]
        for left, right in _products(changes[c], changes[d], interaction, logits[c], logits[d], strength):
            add(c, left * weight[:, None], right)

    firsts, rivals, weights, limited = _rivals(problem, ties, parameters, random)
    for start in range(0, len(firsts), size):
        run.check()
        rows = slice(start, start + size)
        c, alone = firsts[rows], _toggle_effects(tracked, rivals[rows], ties[firsts[rows]])
        beside = log_odds(_toggle_effects(tracked, rivals[rows]), rivals[rows])
        barred = limited[rows] | (is_infinite(beside) & (beside < 0))
        # Only the cell (0, 0) has both scores non-zero, and π₀₀ / (π₁₀ + π₀₁) is its weight.
        own, other = logits[c], log_odds(alone, rivals[rows])
        log_weight = -np.logaddexp(0, -own) - np.logaddexp(0, -other) - np.logaddexp(own, other)
        add(c, changes[c] * (barred * weights[rows] * np.exp(log_weight))[:, None], alone @ basis)

    return np.array([_floored(h + each + each.T, h) for h, each in zip(information, cross, strict=True)])


def _products(
    a: Floats, b: Floats, interaction: Floats, logit_a: Floats, logit_b: Floats, strength: Floats
) -> list[tuple[Floats, Floats]]:
    """C / π₁₁ as a sum of outer products. `a` and `b` are the two ties' change statistics in the data.

    Each loses `interaction` when the other tie goes, and its log-odds lose `strength`.
    """

    def log_probability(logit: Floats) -> Floats:
        return np.asarray(-np.logaddexp(0, -logit))

    products: list[tuple[Floats, Floats]] = []
    for x in (0, 1):
        for z in (0, 1):
            own, other = logit_a - (1 - z) * strength, logit_b - (1 - x) * strength
            # log π_xz / π₁₁, then the logs of |x - p_c| and |z - p_d|.
            log_weight = -(1 - x) * own - (1 - z) * logit_b
            log_weight += log_probability((1 - 2 * x) * own) + log_probability((1 - 2 * z) * other)
            # A cell with no weight in the limit model would otherwise give ∞ · 0.
            weight = (-1) ** (x + z) * np.exp(np.where(is_infinite(strength), -np.inf, log_weight))
            products.append(((a - (1 - z) * interaction) * weight[:, None], b - (1 - x) * interaction))
    return products


def _floored(variance: Floats, information: Floats) -> Floats:
    """One wave alone may say nothing in some directions, and there both matrices are 0."""
    scale = np.sqrt(np.maximum(np.diag(information), TINY))
    sizes, vectors = np.linalg.eigh(information / np.outer(scale, scale))
    kept = vectors[:, sizes > _SINGULAR]
    down, up = kept / scale[:, None], kept * scale[:, None]
    inner = rescaled(
        down.T @ variance @ down, down.T @ information @ down, lambda shares: np.maximum(shares, _LEAST_SHARE)
    )
    return np.asarray(up @ inner @ up.T)


def _modelled_ties(problem: Problem) -> _Variables:
    """The ties that have a row in the pseudolikelihood."""
    parts = []
    for number, base in enumerate(problem.binding.modelled):
        ties = problem.ties[base]
        parts.append(ties[informative(problem, number, ties) & ~problem.constraints.blocked(ties, ties)])
    return _Variables(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), stacked(parts))


def _one_must_stay(problem: Problem, first: _Variables, second: _Variables) -> Bools:
    """Which of these pairs of ties share an actor whose lower bound lets it lose either, but not both."""
    found = np.zeros(len(first.base), bool)
    if problem.constraints.allow_empty:
        return found
    bounds, a, b = problem.constraints.bounds(problem.frame), first.couples, second.couples
    for number, base in enumerate(problem.binding.modelled):
        sending, receiving = bounds.room(problem.ties[base])
        own = (first.base == number) & (second.base == number)
        for other in [b] if bounds.directed else [b, b.reversed()]:
            found |= own & (a.source == other.source) & (sending.fewer[a.source] == 1)
            found |= own & (a.target == other.target) & (receiving.fewer[a.target] == 1)
    return found


class _Lists:
    """For each node, the positions at which it stands in `nodes`."""

    def __init__(self, nodes: Ints, count: int) -> None:
        self.positions, self.sizes = np.argsort(nodes, kind="stable"), np.bincount(nodes, minlength=count)
        self.firsts = np.cumsum(self.sizes) - self.sizes

    def of(self, nodes: Ints, most: float, random: np.random.Generator) -> tuple[Ints, Ints, float]:
        """These nodes' lists, or an even sample of `most` entries: whose each is, the entry, its weight."""
        ends = np.cumsum(self.sizes[nodes])
        total = int(self.sizes[nodes].sum())
        stride = max(total / most, 1.0)
        count = round(total / stride)
        places = np.minimum((np.arange(count) + random.random(count)) * stride, total - 1).astype(np.int64)
        owner = np.searchsorted(ends, places, side="right")
        within = places - (ends - self.sizes[nodes])[owner]
        return owner, self.positions[self.firsts[nodes[owner]] + within], stride


def _nearby(
    problem: Problem, ties: _Variables, leverage: Floats, random: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """Pairs of ties that can alter each other's change statistics, the later tie first, with weights.

    They are on one pair of actors if dyads are independent and no degree has a lower bound. Otherwise they
    share an actor or are joined by a third tie, as any two ties of a configuration short of a six-cycle are.
    """
    count, nodes = len(ties.base), problem.frame.nodes
    if problem.dependence < Dependence.NETWORK and problem.constraints.allow_empty:
        dyads = np.unique(ties.couples.ascending().keys, return_inverse=True)[1]
        first, second, _ = _Lists(dyads, 0).of(dyads, np.inf, random)
        return first[second < first], second[second < first], np.ones(np.count_nonzero(second < first))
    ends = np.append(ties.couples.source, ties.couples.target)
    links = stacked(problem.ties[base] for base in problem.binding.bases).ascending().distinct()
    near, far = np.append(links.source, links.target), np.append(links.target, links.source)
    touching, neighbours = _Lists(ends, nodes), _Lists(near, nodes)

    work = np.bincount(near, touching.sizes[far], nodes)[ends].sum()
    wanted = max(count * MOST_PAIRS / max(work, 1), _FEWEST_TIES)
    inclusion = np.ones(count)
    if wanted < count:
        inclusion = np.minimum(wanted * (1 / count + leverage / max(leverage.sum(), TINY)) / 2, 1)
    chosen = np.flatnonzero(
        np.diff(np.floor(np.cumsum(np.append(random.random(), inclusion)))) + (inclusion == 1)
    )

    # Each chosen tie with its own two actors, and with their neighbours.
    own = Couples(np.tile(chosen, 2), ends[np.append(chosen, chosen + count)])
    owner, link, _ = neighbours.of(own.target, np.inf, random)
    around = Couples(own.source[owner], far[link]).distinct() - own
    parts = []
    for circle in (own, around):
        owner, end, stride = touching.of(circle.target, MOST_PAIRS, random)
        later = circle.source[owner] > end % count
        owner, end = owner[later], end[later]
        first, other = circle.source[owner], ends[(end + count) % (2 * count)]
        # A tie with both its actors here is met twice, and counts from the inner or the lower one.
        twice = Couples(first, other).among(circle) & (other < circle.target[owner])
        if circle is around:
            twice |= Couples(first, other).among(own)
        parts.append((first[~twice], end[~twice] % count, stride / inclusion[first[~twice]]))
    first, second, weight = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(first, kind="stable")
    return first[order], second[order], weight[order]


def _rivals(
    problem: Problem, ties: _Variables, parameters: CoefficientMap, random: np.random.Generator
) -> tuple[Ints, _Variables, Floats, Bools]:
    """Ties with the empty couples that they may rule out, weights, and whether an upper bound does so.

    The others are reverse couples, which an infinite coefficient can forbid.
    """
    frame, directed, bounds = (
        problem.frame,
        problem.network.directed,
        problem.constraints.bounds(problem.frame),
    )
    parts = []
    for number, base in enumerate(problem.binding.modelled):
        own = np.flatnonzero(ties.base == number)
        full_sender, full_receiver = (room.more <= 0 for room in bounds.room(problem.ties[base]))
        candidates = [(own[:0], Couples.none(), np.zeros(0), True)]
        if directed and parameters.direction.any():
            free = own[~full_sender[ties.couples.target[own]] & ~full_receiver[ties.couples.source[own]]]
            candidates.append((free, ties.couples[free].reversed(), np.ones(len(free)), False))
        for sends in (True, False):
            actor = ties.couples.source if sends else ties.couples.target
            full, other_full = (full_sender, full_receiver) if sends else (full_receiver, full_sender)
            first = own[full[actor[own]]]
            each = int(np.clip(MOST_PAIRS // max(len(first), 1), 1, _RIVALS))
            first, block = np.repeat(first, each), np.repeat(frame.block[actor[first]], each)
            shares = (np.arange(len(first)) % each + random.random(len(first))) / each
            other = frame.block_first[block] + (shares * frame.block_sizes[block]).astype(np.int64)
            open_to = frame.can_join(actor[first], other) & ~other_full[other]
            couples = (Couples(actor[first], other) if sends else Couples(other, actor[first]))[open_to]
            weight = frame.block_sizes[block][open_to] / each
            candidates.append((first[open_to], couples if directed else couples.ascending(), weight, True))
        for first, couples, weight, limited in candidates:
            empty = ~couples.among(problem.ties[base]) & informative(problem, number, couples)
            parts.append((first[empty], couples.keys[empty], weight[empty], np.full(empty.sum(), limited)))
    first, keys, weight, by_limit = map(np.concatenate, zip(*parts, strict=True))
    return first, _Variables(ties.base[first], Couples.from_keys(keys)), weight, by_limit
