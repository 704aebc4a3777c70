"""A formula, data and constraints, ready for the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations, product
from operator import or_
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.statistics import TrackedGraph, copy_tracked
from tiewise.engine.updates import listed_ties
from tiewise.errors import TiewiseError
from tiewise.model.binding import Binding, with_parts
from tiewise.model.classes import refined
from tiewise.model.layout import Layout
from tiewise.model.observed import (
    Held,
    Panel,
    Ties,
    given_ties,
    held_couples,
    observed_ties,
    stacked,
    unobserved_ties,
)
from tiewise.model.region import RELEASED
from tiewise.model.space import SampleSpace, hidden
from tiewise.network import Couples, Network
from tiewise.pstar.constraints import Constraints
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base, Layer
from tiewise.terms.nodes import Nodes

if TYPE_CHECKING:
    from tiewise.model.valued.ties import ValuedCouples

_LIKELY = Base("", role="likely")
"""Marks the couples on which a term makes ties likely, such as those with a covariate."""
MANY_MARKS = 10_000
"""With more marked couples than this, counting is quicker in a graph of its own that lacks them."""
_MOST_CELLS = 3
"""The matched attributes that get partitions. Each one more doubles their number."""


@dataclass(frozen=True, eq=False)
class Problem:
    binding: Binding
    space: SampleSpace
    constraints: Constraints
    ties: Mapping[Base, Couples]
    """Of every base that a term reads, with a guess at each unobserved tie."""
    held: Held
    likely: Couples | None
    by_block: bool = False
    """Whether the estimators keep their sums by block, and not just by wave."""
    variable: ClassVar[str] = "tie"
    """What the notes call one of the things that are modelled."""
    several_modes: ClassVar[bool] = False
    """Whether a sound model may spread over very different states, so that these show no degeneracy."""
    within_groups: ClassVar[bool] = False
    """Whether each group keeps its own density however many there are, as `multilevel.laplace` explains."""

    @classmethod
    def of(
        cls,
        binding: Binding,
        constraints: Constraints,
        held: Held = "dyads",
        drawn: Network | None = None,
        unknown: Ties | None = None,
    ) -> "Problem":
        """`held` says which couples keep their state because a tie that they are given is unknown.

        `drawn` replaces the modelled ties by simulated ones, and keeps the waves that they are given.
        `unknown` replaces the unobserved couples, on which ties may be put to meet the constraints.
        """
        network, read = binding.frame.network, {base.name for base in binding.bases}
        relations = [k for k, name in enumerate(network.relation_names) if name in read]
        network.require_unambiguous([] if binding.reference else relations)
        ties, unknown_given = given_ties(binding)
        doubtful = held_couples(binding, unknown_given, held)
        space = SampleSpace.of(binding.frame, binding.modelled, doubtful, constraints.region)
        unobserved, guesses = unobserved_ties(binding)
        for base, observed in observed_ties(binding, drawn or network).items():
            constraints.require_known_fixed(binding, observed, unobserved[base])
            start = constraints.start(space, observed, (unknown or unobserved)[base])
            ties[base] = start if constraints else stacked([start, space.inside(guesses[base])])
        if binding.reference:
            from tiewise.model.valued.ties import starting_values

            (base,) = binding.modelled
            ties[base] = starting_values(
                binding.frame, drawn or network, binding.reference, space.frozen(base)
            )
        likely = [count.likely for count in with_parts(binding.counts) if count.likely is not None]
        if space.region:
            likely += [space.region.released] if len(space.region.released) else []
            space = space.confined(stacked([*ties.values(), *likely]))
        return cls(binding, space, constraints, ties, held, reduce(or_, likely) if likely else None)

    def with_binding(self, binding: Binding) -> "Problem":
        """The same data under a binding that reads the same bases."""
        return self if binding.counts == self.binding.counts else replace(self, binding=binding)

    def with_ties(self, ties: Mapping[Base, Couples]) -> "Problem":
        """With these bases' ties in place of the data's."""
        return replace(self, ties={**self.ties, **ties})

    def for_proofs(self) -> "Problem":
        """The problem whose single toggles may show that terms coincide or that a coefficient is infinite.

        Under lower bounds, or bounds on receivers, most toggles can be blocked although the network could
        change in many ways. What holds without the bounds holds within them too.
        """
        bounds = self.constraints.bounds(self.frame)
        if bounds.has_minimum or (bounds.directed and bounds.on_receivers):
            return replace(self, constraints=Constraints())
        return self

    @property
    def frame(self) -> Nodes:
        return self.binding.frame

    @property
    def network(self) -> Network:
        return self.binding.frame.network

    @property
    def dependence(self) -> Dependence:
        return Dependence(self.binding.dependence.max())

    @property
    def pseudo_observations(self) -> int:
        """Where ties are dependent, pseudolikelihood leaves out every dyad with an unobserved tie."""
        if self.space.has_hidden and self.dependence:
            return self.space.observations_in_whole_dyads
        return self.space.observations

    def require_known_room(self, wanted: str, advice: str) -> None:
        """Refuse what needs to know, of each observed tie, whether the constraints let it change."""
        if self.constraints.hide_room(self.space):
            raise TiewiseError(
                f"With {self.constraints.words}, the unobserved ties decide which observed ties could be "
                f"otherwise, so {wanted} cannot be found. {advice}"
            )

    @cached_property
    def marks(self) -> Ties:
        """The bases that the sampler reads and no term does."""
        marks = {**self.space.marks} if self.likely is None else {**self.space.marks, _LIKELY: self.likely}
        region = self.space.region
        return marks | {RELEASED: region.released} if region and len(region.released) else marks

    @cached_property
    def visible(self) -> Layer:
        """Every tie that a term can see."""
        return reduce(or_, self.binding.bases)

    def _draw_layers(self, base: Base, conditional: bool) -> list[Layer]:
        """Where a chain may toggle: unlikely couples with a tie, and likely couples with one and without."""
        given = list(self.binding.bases[len(self.binding.modelled) :])
        if _LIKELY in self.marks:
            given.append(_LIKELY)
        likely = reduce(or_, given, base - base)
        if conditional and hidden(base) in self.marks:
            likely = hidden(base)
        parts = base - likely, base & likely, likely - base
        return [self.space.varying(base, part, conditional) for part in parts]

    def lists(self, conditional: bool) -> list[list[int]]:
        """Per modelled base, the numbers of the layers that a chain draws couples from."""
        return [
            [*map(self.layout.number, self._draw_layers(base, conditional))] for base in self.binding.modelled
        ]

    @cached_property
    def layout(self) -> Layout:
        modelled, listed = self.binding.modelled, [self.visible]
        for base in modelled:
            listed += self._draw_layers(base, conditional=False)
            if self.space.has_hidden:
                listed += self._draw_layers(base, conditional=True)
        read, moves = [self.visible], self.constraints.moves(0.0)
        # These look up who sends ties to a node, which the graph otherwise lists only if a term does so.
        if self.constraints.bounds(self.frame).on_receivers or moves.at_target or moves.cycle or moves.trail:
            read += modelled
        return Layout(self.binding, [*self.marks], listed, read)

    def tracking(self, ties: Mapping[Base, Couples]) -> TrackedGraph:
        """The graph of the data, with these bases' ties in place of theirs."""
        return self.layout.track({**self.ties, **self.marks, **ties})

    @cached_property
    def tracked(self) -> TrackedGraph:
        """The data, with a guess at each unobserved tie. Copy it to change it."""
        return self.tracking({})

    @property
    def unmarked(self) -> "Problem":
        """For counting and for change statistics, which read no mark. Non-respondents bring very many."""
        return self._without_marks or self

    @cached_property
    def _without_marks(self) -> "Problem | None":
        if self.binding.reference or sum(map(len, self.space.marks.values())) <= MANY_MARKS:
            return None
        return replace(self, space=self.space.with_marks({}))

    @property
    def totals(self) -> Floats:
        """Blocks by statistics."""
        return self.unmarked.tracked.totals

    def totals_if_emptied(self) -> Floats:
        """Those of `emptied`."""
        if self.unmarked is self:
            return self.emptied.totals
        free = {base: self.space.free(base, self.ties[base]) for base in self.binding.modelled}
        return self.unmarked._toggled(free).totals

    def totals_if_filled(self, couples: Couples) -> Floats:
        """Those of `filled`."""
        return self.unmarked._toggled(self._empty_among(couples)).totals

    def free_ties(self, tracked: TrackedGraph) -> Ties:
        """The modelled ties of a state that may vary."""
        return {
            base: Couples(
                *np.vstack([listed_ties(tracked.graph, layer) for layer in layers[:2]]).T.astype(np.int64)
            )
            for base, layers in zip(self.binding.modelled, self._free_lists, strict=True)
        }

    def modelled_ties(self, tracked: TrackedGraph) -> Ties:
        """The modelled ties of a state, with those that may not vary."""
        return {
            base: stacked([free, self._frozen_ties[base]]) for base, free in self.free_ties(tracked).items()
        }

    @cached_property
    def _frozen_ties(self) -> Ties:
        return {base: self.ties[base] & self.space.frozen(base) for base in self.binding.modelled}

    @cached_property
    def unmodelled_ties(self) -> Panel:
        """Those of the modelled waves whose actors take no part in them."""
        places = product(self.frame.waves, self.binding.relations)
        observed = {place: self.network.tie_couples(*place) for place in places}
        return {place: ties[~self.frame.holds(place[0], ties)] for place, ties in observed.items()}

    def as_actors(self, tracked: TrackedGraph, others: Panel) -> Panel:
        """A state's ties between actors, and the ties of `others` whose actors take no part in their wave."""
        frame, drawn = self.frame, {}
        for relation, ties in zip(self.binding.relations, self.modelled_ties(tracked).values(), strict=True):
            for wave in frame.waves:
                kept = others[wave, relation][~frame.holds(wave, others[wave, relation])]
                drawn[wave, relation] = stacked([frame.to_actors(wave, ties), kept])
        return drawn

    def values(self, tracked: TrackedGraph) -> "ValuedCouples":
        """Where ties have values: those of a state."""
        from tiewise.model.valued.graph import with_their_values

        return with_their_values(tracked.graph, self.modelled_ties(tracked)[self.binding.modelled[0]])

    def values_as_actors(self, tracked: TrackedGraph) -> "dict[int, ValuedCouples]":
        """By wave: a state's values, and those in the data of actors who take no part in that wave."""
        return self.values(tracked).as_actors(self.frame)

    @cached_property
    def _free_lists(self) -> list[list[int]]:
        return self.lists(conditional=False)

    @cached_property
    def tie_count(self) -> int:
        return sum(map(len, self.free_ties(self.tracked).values()))

    def _toggled(self, ties: Ties) -> TrackedGraph:
        tracked = copy_tracked(self.tracked)
        self.layout.toggle(tracked, ties)
        return tracked

    @cached_property
    def emptied(self) -> TrackedGraph:
        """The data without any tie that may vary."""
        return self._toggled(self.free_ties(self.tracked))

    def filled(self, couples: Couples) -> TrackedGraph:
        """The data with a tie on each of these couples that may vary."""
        return self._toggled(self._empty_among(couples))

    def _empty_among(self, couples: Couples) -> Ties:
        return {base: self.space.free(base, couples - self.ties[base]) for base in self.binding.modelled}

    @cached_property
    def kinds(self) -> Ints:
        """Per node, a number that it shares with those whom neither the terms nor the region tell from it."""
        return (
            refined(self.binding.kinds, self.space.region.kind) if self.space.region else self.binding.kinds
        )

    @cached_property
    def partitions(self) -> dict[tuple[int, ...], Ints]:
        """The nodes' cells by block and each subset of the few matched attributes with most values.

        Where the free couples lie within smaller cells, those stand for the blocks.
        """
        given = {
            count.cells.tobytes(): count.cells
            for count in with_parts(self.binding.counts)
            if count.cells is not None
        }
        attributes, region = list(given.values()), self.space.region
        if region and region.kind.max() > region.cell.max() and self.frame.mode is None:
            attributes.append(region.kind)
        finest = sorted(range(len(attributes)), key=lambda k: -attributes[k].max())[:_MOST_CELLS]
        attributes = [attributes[k] for k in sorted(finest)]
        cells: dict[tuple[int, ...], Ints] = {(): region.cell if region else self.frame.block}
        for size in range(1, len(attributes) + 1):
            for subset in combinations(range(len(attributes)), size):
                cells[subset] = refined(cells[subset[:-1]], attributes[subset[-1]])
        return cells

    @cached_property
    def group_of_block(self) -> Ints:
        """Counted among all the network's groups."""
        return np.asarray(self.network.group[self.frame.actor[self.frame.block_first]])

    @property
    def unit_of_block(self) -> Ints:
        """The sum of the estimators that each block adds to."""
        return np.arange(len(self.wave_of_block)) if self.by_block else self.wave_of_block

    @cached_property
    def wave_of_block(self) -> Ints:
        """Counted among the modelled waves."""
        return np.searchsorted(self.frame.waves, self.frame.wave[self.frame.block_first])
