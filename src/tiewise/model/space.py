"""Which couples a model covers: those that exist, less those that keep their state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.model.observed import stacked
from tiewise.model.region import Region
from tiewise.network import Couples
from tiewise.terms.layers import Base, Layer
from tiewise.terms.nodes import Nodes

Variable = tuple[int, bool]
"""One tie of a pair: the number of its modelled base, and whether it runs from the pair's second node."""

_CLIQUE = 100
"""The most nodes that are all tied to each other for a check, whose cost grows with their cube."""


def frozen(base: Base) -> Base:
    """Marks the couples of a modelled base that keep their state: impossible, fixed, or conditioned on."""
    return replace(base, role="frozen")


def hidden(base: Base) -> Base:
    """Marks the couples of a modelled base that may vary but were not observed."""
    return replace(base, role="hidden")


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """`Nodes` says which couples exist. Those of the `region` are free, in each base where not `frozen`."""

    nodes: Nodes
    modelled: tuple[Base, ...]
    marks: Mapping[Base, Couples]
    """The `frozen` and `hidden` couples. A mark that no couple bears is left out."""
    doubtful: Couples
    """Those that are frozen because a tie that they are given was not observed."""
    region: Region | None = None
    """What the constraints leave free, if not all. Of the couples outside it, only a few are marked."""

    @classmethod
    def of(
        cls, nodes: Nodes, modelled: tuple[Base, ...], doubtful: Couples, region: Region | None = None
    ) -> "SampleSpace":
        """The marks that the data give."""
        network, marks = nodes.network, {}
        for base in modelled:
            relation = network.relation_names.index(base.name)
            structural = stacked(
                nodes.to_nodes(wave, network.structural_couples(wave, relation)) for wave in nodes.waves
            )
            unobserved = stacked(
                nodes.to_nodes(wave, network.unobserved_couples(wave, relation)) for wave in nodes.waves
            )
            marks[frozen(base)] = structural | doubtful
            marks[hidden(base)] = unobserved - marks[frozen(base)]
        return cls(nodes, modelled, {}, doubtful, region).with_marks(marks).confined(Couples.none())

    def with_marks(self, marks: Mapping[Base, Couples]) -> "SampleSpace":
        return replace(self, marks={mark: couples for mark, couples in marks.items() if len(couples)})

    def confined(self, couples: Couples) -> "SampleSpace":
        """With nothing hidden outside the region, and frozen marks on those of `couples` that lie there.

        Chains list the ties that bear no such mark, so every modelled tie must be given before they run.
        """
        if self.region is None:
            return self
        outside, marks = couples[~self.region.holds(couples)] | self.region.excluded, {}
        for base in self.modelled:
            marks[frozen(base)] = self.frozen(base) | outside
            marks[hidden(base)] = self.inside(self.hidden(base))
        return self.with_marks(marks)

    def inside(self, couples: Couples) -> Couples:
        """Those that no constraint fixes."""
        return couples if self.region is None else couples[self.region.holds(couples)]

    def keeps(self, base: Base, couples: Couples) -> Bools:
        """Which of these couples keep their state."""
        marked = couples.among(self.frozen(base))
        return marked if self.region is None else marked | ~self.region.holds(couples)

    def free(self, base: Base, couples: Couples) -> Couples:
        return couples[~self.keeps(base, couples)]

    def free_partners(self, base: Base) -> tuple[Ints, Ints]:
        """Per node, how many free couples it sends and receives. An undirected one counts at both ends."""
        nodes, marked = self.nodes, self.inside(self.frozen(base))
        sent, received = (self.region.sent, self.region.received) if self.region else [nodes.partners()] * 2
        lost = [end.sent(nodes.nodes, nodes.network.directed) for end in (marked, marked.reversed())]
        return sent - lost[0], received - lost[1]

    def frozen(self, base: Base) -> Couples:
        return self.marks.get(frozen(base), Couples.none())

    def hidden(self, base: Base) -> Couples:
        return self.marks.get(hidden(base), Couples.none())

    @property
    def has_hidden(self) -> bool:
        return any(hidden(base) in self.marks for base in self.modelled)

    @property
    def couples(self) -> int:
        """Per relation, frozen ones included."""
        return int(self.nodes.couples().sum())

    @cached_property
    def observations(self) -> int:
        """The free couples that were observed, in all the modelled bases."""
        ends = 1 if self.nodes.network.directed else 2
        return sum(
            int(self.free_partners(base)[0].sum()) // ends - len(self.hidden(base)) for base in self.modelled
        )

    @property
    def observations_in_whole_dyads(self) -> int:
        """Those of the `observations` whose dyad has no hidden tie."""
        dyads = stacked(map(self.hidden, self.modelled)).distinct()
        if self.nodes.network.directed:
            dyads |= dyads.reversed()
        lost = sum(len(self.free(base, dyads - self.hidden(base))) for base in self.modelled)
        return self.observations - lost

    def listed(self, wave: int, base: Base) -> Couples:
        """Every free couple of a wave."""
        nodes = self.nodes
        blocks = np.flatnonzero(nodes.wave[nodes.block_first] == wave).tolist()
        return self.free(base, stacked(map(nodes.block_couples, blocks)))

    @cached_property
    def clique(self) -> Couples:
        """Every couple among some nodes of the largest block: all of them, if that is cheap."""
        block = int(np.argmax(self.nodes.couples()))
        couples = self.nodes.block_couples(block, min(self.nodes.block_sizes[block], _CLIQUE))
        pairs = couples[couples.source < couples.target]
        return stacked([pairs, pairs.reversed()]) if self.nodes.network.directed else pairs

    def varying(self, base: Base, layer: Layer, conditional: bool) -> Layer:
        """The part of a layer where `base` may vary: if `conditional`, only where it is hidden."""
        if conditional:
            return layer & hidden(base) if hidden(base) in self.marks else layer - layer
        return layer - frozen(base) if frozen(base) in self.marks else layer

    def may_vary(self, states: Mapping[Base, Bools], conditional: bool) -> Ints:
        """For each state of a couple's bases, the modelled bases that may vary there, as bits."""
        bits = []
        for number, base in enumerate(self.modelled):
            holds = self.varying(base, base, conditional).holds(states)
            # A layer holds only ties, so each state is looked up with the modelled tie put in.
            bits.append(holds[np.arange(len(holds)) | 1 << number].astype(np.int64) << number)
        return np.asarray(np.sum(bits, axis=0))

    def masks(self, pairs: Couples, variables: Sequence[Variable]) -> tuple[Ints, Ints]:
        """Per pair, the variables that are frozen and those that are hidden, as bits."""
        frozen_bits, hidden_bits = np.zeros((2, len(pairs)), np.int64)
        for bit, (number, reverse) in enumerate(variables):
            base, couples = self.modelled[number], pairs.reversed() if reverse else pairs
            frozen_bits |= self.keeps(base, couples) << bit
            hidden_bits |= couples.among(self.hidden(base)) << bit
        return frozen_bits, hidden_bits
