"""An outcome as a tie, so that the samplers and estimators of ERGMs serve unchanged.

Each actor has a twin, and a tie to it says that the actor has the outcome. No other tie is possible. An ERGM
of those ties is the autologistic model: a toggle flips one outcome, a missing outcome is an unobserved tie,
and one that is conditioned on is a fixed tie or an impossible one. The actors' own network is no part of that
graph. It lies in the terms' tables, as the weights of a polynomial in the outcomes.

The actor at place k of the modelled ones is node 2k, and its twin is node 2k + 1.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from tiewise.arrays import Bools, Floats, Ints
from tiewise.autologistic.data import ActorData
from tiewise.engine.graph import Graph, degree, outgoing, step
from tiewise.engine.native import starting_at
from tiewise.engine.statistics import Kernel, Term, TrackedGraph, outcome_changes
from tiewise.formula import Span
from tiewise.network import Couples, Network
from tiewise.network.parts import TieTable
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Count, Dependence
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

OUTCOME = Base("outcome")


class Twins(Nodes):
    """The only possible ties join a node to its twin."""

    def partners(self) -> Ints:
        return np.ones(self.nodes, np.int64)

    def couples_among(self, among: Bools | None) -> Ints:
        return np.bincount(self.block, among).astype(np.int64) // 2

    def can_join(self, source: Ints, target: Ints) -> Bools:
        return np.asarray(source ^ 1 == target)

    def block_couples(self, block: int, size: int | None = None) -> Couples:
        """All of them, since they are no more than the nodes."""
        actors = self.block_first[block] + np.arange(0, self.block_sizes[block], 2)
        return Couples(actors, actors + 1)

    @cached_property
    def slots(self) -> Ints:
        """The slot of each place."""
        return (self.wave[::2] - self.waves[0]) * (len(self.network.ids) // 2) + self.actor[::2] // 2


def twins_of(data: ActorData) -> Twins:
    network, (waves, size) = data.network, data.outcome.shape
    absent = network.absent[np.minimum(np.arange(waves), len(network.wave_names) - 1)]
    held = np.zeros((waves, size), bool)
    held[list(data.waves)] = data.held.reshape(-1, size)

    def table(cells: Bools) -> TieTable:
        wave, actor = np.nonzero(cells)
        return TieTable(2 * actor, 2 * actor + 1, wave, np.zeros_like(wave), np.ones(len(wave)))

    doubled = Network(
        ids=tuple(np.repeat(network.ids, 2).tolist()),
        wave_names=(*network.wave_names, *range(len(network.wave_names), waves)),
        relation_names=(OUTCOME.name,),
        directed=False,
        tie_table=table(data.outcome == 1),
        missing=table(np.isnan(data.outcome) & ~absent),
        impossible=table(held & (data.outcome == 0)),
        fixed=table(held & (data.outcome == 1)),
        absent=np.repeat(absent, 2, axis=1),
        group=np.repeat(network.group, 2),
        group_names=network.group_names,
    )
    frame = Twins.taking_part(doubled, data.waves, [~doubled.absent[wave] for wave in data.waves])
    assert isinstance(frame, Twins)
    return frame


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A statistic Σ a_i y_i + Σ b_ij y_i y_j + Σ c_ijk y_i y_j y_k, over slots."""

    name: str
    label: str
    linear: Floats | None = None
    pairs: csr_array | None = None
    """b, summed over ordered pairs. Its diagonal is ignored."""
    triples: tuple[Ints, Floats] | None = None
    """A row of three slots for each c, and c."""
    of_earlier: Callable[[Floats], Floats] | None = field(default=None, repr=False)
    """If `linear` depends on the outcomes of the wave before: the function of them that gives it."""
    wave: int | None = None
    """If it counts one wave alone."""


@Kernel
def _polynomial(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    # A flip changes the sum by a, plus each product of the others' outcomes that holds this actor.
    layer, place, places = term.layers[0], i >> 1, graph.nodes >> 1
    view, others, total = outgoing(graph, layer), starting_at(term.ints, places + 1), term.floats[place]
    for k in range(term.ints[place], term.ints[place + 1]):
        both = degree(graph, view, others[2 * k]) & degree(graph, view, others[2 * k + 1])
        total += term.floats[places + k] * both
    out[0] += step(graph, layer) * total


def count_of(statistic: Polynomial, frame: Twins, span: Span) -> Count:
    """Products that hold an absent actor are left out."""
    slots, waves = frame.slots, len(frame.waves)
    place = np.full(waves * len(frame.network.ids) // 2, -1)
    place[slots] = np.arange(len(slots))
    products: list[Ints] = [np.zeros((0, 3), np.int64)]
    weights: list[Floats] = [np.zeros(0)]
    if statistic.pairs is not None:
        both = (statistic.pairs + statistic.pairs.T).tocoo()
        apart = both.row != both.col
        products.append(np.column_stack([both.row, both.col, both.col])[apart])
        weights.append(both.data[apart])
    if statistic.triples is not None:
        products += [np.roll(statistic.triples[0], turn, axis=1) for turn in range(3)]
        weights += [statistic.triples[1]] * 3
    rows, weight = place[np.vstack(products)], np.concatenate(weights)
    kept = np.flatnonzero((rows >= 0).all(axis=1) & (weight != 0))
    kept = kept[np.argsort(rows[kept, 0], kind="stable")]
    starts = np.searchsorted(rows[kept, 0], np.arange(len(slots) + 1))
    floats = np.append(
        np.zeros(len(slots)) if statistic.linear is None else statistic.linear[slots], weight[kept]
    )
    return Count(
        _polynomial,
        [statistic.name],
        [statistic.label],
        [OUTCOME],
        np.append(starts, 2 * rows[kept, 1:]),
        floats,
        dependence=Dependence.NETWORK if len(kept) else Dependence.NONE,
        increasing=bool((floats >= 0).all()),
        scale=1.0 if statistic.wave is None else 1.0 * (frame.wave[frame.block_first] == statistic.wave),
        span=span,
    )


class OutcomeProblem(Problem):
    """Its chains and tables visit the pairs of twins alone."""

    variable: ClassVar[str] = "outcome"
    several_modes: ClassVar[bool] = True
    within_groups: ClassVar[bool] = True

    @cached_property
    def partitions(self) -> dict[tuple[int, ...], Ints]:
        return {(): np.arange(self.frame.nodes) // 2}

    def outcomes(self, state: TrackedGraph) -> Floats:
        """By place."""
        ties = self.modelled_ties(state)[OUTCOME]
        return np.bincount(ties.source // 2, minlength=self.frame.nodes // 2).astype(float)

    def changes(self, state: TrackedGraph) -> Floats:
        """Places by statistics: what the outcome adds, given all the others of a state."""
        actors = np.arange(0, self.frame.nodes, 2)
        flips = outcome_changes(state, actors, actors + 1, [(0, False)])[:, 0]
        return np.asarray(flips * (1 - 2 * self.outcomes(state))[:, None])
