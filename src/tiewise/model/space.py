"""Which couples a model covers: those that exist, less those that keep their state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.model.observed import stacked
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
    """`Nodes` says which couples exist. In each modelled base, those that are not `frozen` are free."""

    nodes: Nodes
    modelled: tuple[Base, ...]
    marks: Mapping[Base, Couples]
    """The `frozen` and `hidden` couples. A mark that no couple bears is left out."""
    doubtful: Couples
    """Those that are frozen because a tie that they are given was not observed."""

    @classmethod
    def of(
        cls, nodes: Nodes, modelled: tuple[Base, ...], doubtful: Couples, held: Couples | None = None
    ) -> "SampleSpace":
        """The marks that the data give. A constraint may freeze further couples, which are `held`."""
        network, marks = nodes.network, {}
        for base in modelled:
            relation = network.relation_names.index(base.name)
            structural = stacked(
                nodes.to_nodes(wave, network.structural_couples(wave, relation)) for wave in nodes.waves
            )
            unobserved = stacked(
                nodes.to_nodes(wave, network.unobserved_couples(wave, relation)) for wave in nodes.waves
            )
            marks[frozen(base)] = structural | (doubtful if held is None else doubtful | held)
            marks[hidden(base)] = unobserved - marks[frozen(base)]
        return cls(nodes, modelled, {}, doubtful).with_marks(marks)

    def with_marks(self, marks: Mapping[Base, Couples]) -> "SampleSpace":
        return replace(self, marks={mark: couples for mark, couples in marks.items() if len(couples)})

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
        return self.couples * len(self.modelled) - sum(map(len, self.marks.values()))

    @property
    def observations_in_whole_dyads(self) -> int:
        """Those of the `observations` whose dyad has no hidden tie."""
        dyads = stacked(map(self.hidden, self.modelled)).distinct()
        if self.nodes.network.directed:
            dyads |= dyads.reversed()
        lost = sum(len(dyads - self.hidden(base) - self.frozen(base)) for base in self.modelled)
        return self.observations - lost

    def listed(self, wave: int, base: Base) -> Couples:
        """Every free couple of a wave."""
        nodes = self.nodes
        blocks = np.flatnonzero(nodes.wave[nodes.block_first] == wave).tolist()
        return stacked(map(nodes.block_couples, blocks)) - self.frozen(base)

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
            frozen_bits |= couples.among(self.frozen(base)) << bit
            hidden_bits |= couples.among(self.hidden(base)) << bit
        return frozen_bits, hidden_bits
