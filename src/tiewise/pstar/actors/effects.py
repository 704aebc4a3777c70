"""Which effects a model has, and how they reach a tie's log-odds.

An actor has two *sides*, as sender and as receiver, or one where ties are undirected. A tie i→j gains
u[i, sender] + u[j, receiver], so the statistic that goes with u is the actors' degrees. Each u is a sum:

    u = r + γ / 2 + U a

of the actor's own random effect r, its group's density effect γ, and, in a temporal model, *loadings* a on
its initial degrees U (see `initial_conditions`). The coefficients and the loadings are *fixed* parameters,
and r and γ are *random* ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.graph import DEGREE, HEADER, Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.model.actors.variances import (
    DIRECTED_VARIANCES,
    GROUP_DENSITY,
    GROUP_VARIANCES,
    UNDIRECTED_VARIANCES,
    Variance,
)
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Count, Dependence
from tiewise.terms.library.configurations import tie_count


@dataclass(frozen=True, eq=False)
class Group:
    """One group's random parameters: each actor's sides in turn, and then its density effect, if any."""

    actors: Ints
    places: slice
    """Among all the random parameters."""
    kind: Ints
    mate: Ints
    """The position of the same actor's other side, or else its own."""

    def times(self, covariance: Floats, values: Floats) -> Floats:
        """The parameters' covariance matrix times `values`, from the covariance among their kinds."""
        own = covariance[self.kind, self.kind]
        other = covariance[self.kind, self.kind[self.mate]] * (self.kind != self.kind[self.mate])
        return np.asarray((own * values.T + other * values[self.mate].T).T)


@dataclass(frozen=True, eq=False)
class Effects:
    problem: Problem
    grouped: bool
    """Whether each group has a density effect."""
    initial: Floats
    """U: actors by columns, each of which has a loading for each side. It may have no column."""

    @property
    def sides(self) -> int:
        return 2 if self.problem.network.directed else 1

    @property
    def loadings(self) -> int:
        return int(self.initial.shape[1] * self.sides)

    @property
    def variances(self) -> tuple[Variance, ...]:
        return variances_of(self.problem.network.directed, self.grouped)

    @cached_property
    def _group_of_actor(self) -> Ints:
        return np.unique(self.problem.network.group, return_inverse=True)[1]

    @cached_property
    def group_of_block(self) -> Ints:
        frame = self.problem.frame
        return np.asarray(self._group_of_actor[frame.actor[frame.block_first]])

    @cached_property
    def groups(self) -> list[Group]:
        """An actor who takes no part in the model has effects too, of which the data say nothing."""
        groups, first = [], 0
        for number in range(self._group_of_actor.max() + 1):
            actors = np.flatnonzero(self._group_of_actor == number)
            kind = np.tile(np.arange(self.sides), len(actors))
            mate = np.arange(len(kind)) ^ (self.sides - 1)
            if self.grouped:
                kind, mate = np.append(kind, GROUP_DENSITY), np.append(mate, len(mate))
            groups.append(Group(actors, slice(first, first + len(kind)), kind, mate))
            first += len(kind)
        return groups

    @property
    def size(self) -> int:
        """The number of random parameters."""
        return int(self.groups[-1].places.stop)

    @cached_property
    def places(self) -> Ints:
        """Actors by sides: where each r stands among the random parameters."""
        places = np.empty((len(self._group_of_actor), self.sides), np.int64)
        for group in self.groups:
            places[group.actors] = group.places.start + np.arange(places[group.actors].size).reshape(
                -1, self.sides
            )
        return places

    @cached_property
    def group_places(self) -> Ints:
        """Where each γ stands."""
        return np.array([group.places.stop - 1 for group in self.groups if self.grouped], np.int64)

    def own(self, loadings: Floats, random: Floats) -> Floats:
        """Actors by sides: r + U a. Leading axes are kept."""
        by_side = loadings.reshape(*loadings.shape[:-1], self.initial.shape[1], self.sides)
        return np.asarray(random[..., self.places] + self.initial @ by_side)

    def whole(self, loadings: Floats, random: Floats) -> Floats:
        """Actors by two: what a tie gains from its sender, and from its receiver. Leading axes are kept."""
        effects = self.own(loadings, random)
        if self.grouped:
            effects = effects + random[..., self.group_places[self._group_of_actor], None] / 2
        return np.repeat(effects, 2 // self.sides, axis=-1)

    def statistics(self, group: Group, totals: Floats, degrees: Floats) -> Floats:
        """Rows of the statistics of a group's fixed and then random parameters.

        `totals` are rows by coefficients, and `degrees` rows by the group's actors by sides.
        """
        rows = len(totals)
        parts = [
            totals,
            (self.initial[group.actors].T @ degrees).reshape(rows, -1),
            degrees.reshape(rows, -1),
        ]
        if self.grouped:
            parts.append(degrees.sum(axis=(1, 2))[:, None] / 2)
        return np.hstack(parts)

    def node_degrees(self, graph: Graph) -> Ints:
        """Nodes by sides. The problem must be `with_degrees`."""
        return np.asarray(graph.headers.reshape(graph.nodes, graph.views, HEADER)[:, : self.sides, DEGREE])

    def actor_degrees(self, by_node: Floats) -> Floats:
        """From rows by nodes by sides to rows by actors by sides, summed over the waves."""
        frame = self.problem.frame
        summed = np.zeros((len(by_node), len(self._group_of_actor), self.sides))
        for wave in frame.waves:
            summed[:, frame.actor[frame.wave == wave]] += by_node[:, frame.wave == wave]
        return summed


def variances_of(directed: bool, grouped: bool) -> tuple[Variance, ...]:
    own = DIRECTED_VARIANCES if directed else UNDIRECTED_VARIANCES
    return (*own, GROUP_VARIANCES[0]) if grouped else own


def _with_count(problem: Problem, count: Count) -> Problem:
    return problem.with_binding(replace(problem.binding, counts=(*problem.binding.counts, count)))


def with_degrees(problem: Problem) -> Problem:
    """With a count of ties that has no coefficient, for whose sake the engine keeps each node's degrees."""
    count = tie_count("modelled ties", "", {problem.binding.modelled[0]: 1.0})
    return _with_count(problem, replace(count, given_nearby=True, offset=[0.0]))


@Kernel
def _gain(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    out[0] += step(graph, term.layers[0]) * (term.floats[2 * i] + term.floats[2 * j + 1])


def with_effects(problem: Problem, effects: Floats) -> Problem:
    """With one more statistic, whose coefficient is 1: what the ties gain from `effects`, actors by two."""
    layers, gains = [problem.binding.modelled[0]], effects[problem.frame.actor]
    count = Count(_gain, ["actor effects"], [""], layers, (), gains, Dependence.NONE, offset=[1.0])
    return _with_count(problem, count)
