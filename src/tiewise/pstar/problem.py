"""A formula, data and constraints, ready for the engine."""

from functools import cached_property, reduce
from itertools import combinations, product
from operator import or_

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.statistics import TrackedGraph, copy_tally
from tiewise.engine.updates import listed_ties
from tiewise.errors import DataError
from tiewise.model.binding import Binding, with_parts
from tiewise.model.classes import refined
from tiewise.model.layout import Layout
from tiewise.model.observed import (
    Held,
    Panel,
    Ties,
    frozen,
    given_ties,
    held_couples,
    hidden,
    marked_ties,
    observed_ties,
    stacked,
)
from tiewise.network import Couples, Network
from tiewise.pstar.constraints import Constraints
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base, Layer

_LIKELY = Base("", role="likely")
_MOST_CELLS = 3
_CLIQUE = 100


class Problem:
    """`held` says which couples keep their state because a tie that they are given is unknown.

    `drawn` replaces the modelled ties by simulated ones, and keeps the waves that they are given.
    """

    def __init__(
        self,
        binding: Binding,
        constraints: Constraints,
        held: Held = "dyads",
        drawn: Network | None = None,
    ) -> None:
        self.binding, self.constraints, self.held = binding, constraints, held
        self.frame, self.network = binding.frame, binding.frame.network
        self.network.require_unambiguous(
            [
                k
                for k, name in enumerate(self.network.relation_names)
                if any(base.name == name for base in binding.bases)
            ]
        )
        given, unknown = given_ties(binding)
        self.doubtful = held_couples(binding, unknown, held)
        marks, guesses = marked_ties(binding, self.doubtful)
        self.ties: Ties = given | marks
        for base, observed in observed_ties(binding, drawn or self.network).items():
            constraints.check(self.frame, observed)
            self.ties[base] = observed if constraints else stacked([observed, guesses[base]])
        if constraints.fixed and self.has_hidden:
            raise DataError(
                f"With unobserved ties, {constraints.words} would be unknown. Use bd(maxout=), "
                "or remove those who did not answer from the data."
            )
        likely = [count.likely for count in with_parts(binding.counts) if count.likely is not None]
        if likely:
            self.ties[_LIKELY] = reduce(or_, likely)

    def with_binding(self, binding: Binding) -> "Problem":
        """The same data under a binding that reads the same bases."""
        if binding.counts == self.binding.counts:
            return self
        twin = object.__new__(Problem)
        kept = ("constraints", "held", "frame", "network", "doubtful", "ties")
        vars(twin).update({name: getattr(self, name) for name in kept}, binding=binding)
        return twin

    def marked(self, mark: Base) -> Couples:
        return self.ties.get(mark, Couples.none())

    @property
    def has_hidden(self) -> bool:
        return any(hidden(base) in self.ties for base in self.binding.modelled)

    @property
    def dependence(self) -> Dependence:
        return Dependence(self.binding.dependence.max())

    @property
    def couples(self) -> int:
        """Per relation, frozen ones included."""
        sizes = self.frame.block_sizes
        return int(sizes @ (sizes - 1)) // (2 - self.network.directed)

    @cached_property
    def observations(self) -> int:
        left_out = (
            len(self.marked(mark(base))) for base in self.binding.modelled for mark in (frozen, hidden)
        )
        return self.couples * len(self.binding.modelled) - sum(left_out)

    @property
    def pseudo_observations(self) -> int:
        """Where ties are dependent, pseudolikelihood leaves out every dyad with an unobserved tie."""
        if not self.has_hidden or not self.dependence:
            return self.observations
        dyads = stacked(self.marked(hidden(base)) for base in self.binding.modelled).distinct()
        dyads = dyads | dyads.reversed() if self.network.directed else dyads
        return self.observations - sum(
            len(dyads - self.marked(hidden(base)) - self.marked(frozen(base)))
            for base in self.binding.modelled
        )

    @cached_property
    def guide(self) -> Layer:
        """Every tie that a term can see."""
        return reduce(or_, self.binding.bases)

    def varying(self, base: Base, layer: Layer, conditional: bool) -> Layer:
        """The part of a layer where `base` may vary: if `conditional`, only where it is hidden."""
        if conditional:
            return layer & hidden(base) if hidden(base) in self.ties else layer - layer
        return layer - frozen(base) if frozen(base) in self.ties else layer

    def draw_layers(self, base: Base, conditional: bool) -> tuple[Layer, Layer, Layer]:
        """Where a chain may toggle: unlikely couples with a tie, and likely couples with one and without."""
        given = [
            other
            for other in self.ties
            if other == _LIKELY or other in self.binding.bases[len(self.binding.modelled) :]
        ]
        likely = reduce(or_, given, base - base)
        likely = hidden(base) if conditional and hidden(base) in self.ties else likely
        new, kept, ended = (
            self.varying(base, part, conditional) for part in (base - likely, base & likely, likely - base)
        )
        return new, kept, ended

    @cached_property
    def layout(self) -> Layout:
        kinds = [False, True][: 1 + self.has_hidden]
        listed = [
            layer
            for base in self.binding.modelled
            for kind in kinds
            for layer in self.draw_layers(base, kind)
        ]
        return Layout(
            self.binding,
            [base for base in self.ties if base.role != "ties"],
            [self.guide, *listed],
            [self.guide],
        )

    @cached_property
    def tally(self) -> TrackedGraph:
        """The data, with a guess at each unobserved tie. Copy it to change it."""
        return self.layout.tally(self.ties)

    @property
    def totals(self) -> Floats:
        """Blocks by statistics."""
        return self.tally.totals

    def free_ties(self, tally: TrackedGraph) -> Ties:
        """The modelled ties of a state that may vary."""
        return {
            base: Couples(
                *np.vstack([listed_ties(tally.graph, layer) for layer in layers[:2]]).T.astype(np.int64)
            )
            for base, layers in zip(self.binding.modelled, self.lists[False], strict=True)
        }

    def modelled_ties(self, tally: TrackedGraph) -> Ties:
        """The modelled ties of a state, with those that may not vary."""
        return {
            base: stacked([free, self.ties[base] & self.marked(frozen(base))])
            for base, free in self.free_ties(tally).items()
        }

    @cached_property
    def observed_panel(self) -> Panel:
        places = product(self.frame.waves, self.binding.relations)
        return {place: self.network.tie_couples(*place) for place in places}

    def as_actors(self, tally: TrackedGraph, others: Panel) -> Panel:
        """A state's ties between actors, and the ties of `others` whose actors take no part in their wave."""
        frame, drawn = self.frame, {}
        for relation, ties in zip(self.binding.relations, self.modelled_ties(tally).values(), strict=True):
            for wave in frame.waves:
                kept = others[wave, relation][~frame.holds(wave, others[wave, relation])]
                drawn[wave, relation] = stacked([frame.to_actors(wave, ties), kept])
        return drawn

    @cached_property
    def lists(self) -> dict[bool, list[list[int]]]:
        """The numbers of the `draw_layers` of each modelled base, by `conditional`."""
        return {
            kind: [[*map(self.layout.number, self.draw_layers(base, kind))] for base in self.binding.modelled]
            for kind in [False, True][: 1 + self.has_hidden]
        }

    @cached_property
    def tie_count(self) -> int:
        return sum(map(len, self.free_ties(self.tally).values()))

    def _toggled(self, ties: Ties) -> TrackedGraph:
        tally = copy_tally(self.tally)
        self.layout.toggle(tally, ties)
        return tally

    @cached_property
    def emptied(self) -> TrackedGraph:
        """The data without any tie that may vary."""
        return self._toggled(self.free_ties(self.tally))

    @cached_property
    def clique(self) -> Couples:
        """Every couple among some nodes of the largest block: all of them, if that is cheap."""
        block = np.argmax(self.frame.block_sizes)
        nodes = min(self.frame.block_sizes[block], _CLIQUE)
        pairs = Couples(*(self.frame.block_first[block] + np.array(np.triu_indices(nodes, 1))))
        return stacked([pairs, pairs.reversed()]) if self.network.directed else pairs

    def filled(self, couples: Couples) -> TrackedGraph:
        """The data with a tie on each of these couples that may vary."""
        return self._toggled(
            {base: couples - self.ties[base] - self.marked(frozen(base)) for base in self.binding.modelled}
        )

    @cached_property
    def partitions(self) -> dict[tuple[int, ...], Ints]:
        """The nodes' cells by block and each subset of the first few matched attributes."""
        given = {
            count.cells.tobytes(): count.cells
            for count in with_parts(self.binding.counts)
            if count.cells is not None
        }
        attributes = list(given.values())[:_MOST_CELLS]
        cells: dict[tuple[int, ...], Ints] = {(): self.frame.block}
        for size in range(1, len(attributes) + 1):
            for subset in combinations(range(len(attributes)), size):
                cells[subset] = refined(cells[subset[:-1]], attributes[subset[-1]])
        return cells

    @cached_property
    def wave_of_block(self) -> Ints:
        """Counted among the modelled waves."""
        return np.searchsorted(self.frame.waves, self.frame.wave[self.frame.block_first])

    def among(self, base: Base, couples: Couples) -> Bools:
        """Which of these couples of nodes are in a base."""
        return couples.among(self.marked(base))
