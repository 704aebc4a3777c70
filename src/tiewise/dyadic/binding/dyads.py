"""The dyads of a model: unordered pairs of nodes, wave by wave."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Array, Bools, Ints
from tiewise.dyadic.likelihood.dyad_outcomes import FIXED, IMPOSSIBLE, NO_TIE, TIE, UNOBSERVED
from tiewise.errors import DataError
from tiewise.network import Couples, Network
from tiewise.terms.nodes import Nodes

MOST_DYADS = 12_500_000
"""Those of 5,000 actors. Every dyad is visited, and a group's effects have a dense information matrix."""


@dataclass(frozen=True, eq=False)
class Dyads:
    frame: Nodes
    ends: Ints
    """Dyads by their two nodes, ascending."""
    states: Array
    """Dyads by their two couples, from the first end and to it. Undirected ties use the first."""

    @classmethod
    def of(cls, network: Network, waves: tuple[int, ...], depth: int) -> "Dyads":
        """Every pair within a group and wave that has a tie to model."""
        frame = Nodes.of(network, waves, depth)
        nodes = np.arange(frame.nodes)
        later = (frame.block_first + frame.block_sizes)[frame.block] - nodes - 1
        if later.sum() > MOST_DYADS:
            raise DataError(
                f"The data have {later.sum():,} pairs of actors; the limit for dyadic regression is "
                f"{MOST_DYADS:,}. Use groups= if ties stay within groups, or fit ergm, whose cost grows with "
                "the ties."
            )
        second = np.arange(later.sum()) + np.repeat(nodes + 1 + later - np.cumsum(later), later)
        ends = np.column_stack([np.repeat(nodes, later), second]).astype(np.int32)
        every = cls(frame, ends, np.zeros(0))
        every = replace(every, states=every.states_in(network))
        return every.where((every.states[:, 0] < IMPOSSIBLE) | (every.states[:, 1] < IMPOSSIBLE))

    def where(self, kept: Bools) -> "Dyads":
        dyads = self if kept.all() else Dyads(self.frame, self.ends[kept], self.states[kept])
        if not len(dyads.ends):
            raise DataError("No pair of actors is left that could have a tie, so there is nothing to model.")
        return dyads

    def with_known_past(self, depth: int) -> "Dyads":
        """Those whose ties were observed at the `depth` waves before."""
        known, network = np.ones(len(self.ends), bool), self.frame.network
        for wave, rows in self.rows.items():
            pairs = Couples(*self.frame.actor[self.ends[rows]].T)
            for earlier in range(wave - depth, wave):
                known[rows] &= ~pairs.among(network.unobserved_couples(earlier).ascending())
        return self.where(known)

    def states_in(self, network: Network) -> Array:
        """The states of these dyads in other data on the same roster."""
        keys = Couples(*self.ends.T).keys
        states = np.full(self.ends.shape, NO_TIE, np.uint8)
        listed = {
            TIE: network.tie_couples,
            UNOBSERVED: network.unobserved_couples,
            IMPOSSIBLE: network.impossible_couples,
            FIXED: network.fixed_couples,
        }
        for wave in self.frame.waves:
            for state, couples_at in listed.items():
                couples = self.frame.to_nodes(wave, couples_at(wave, 0))
                wanted = couples.ascending().keys
                places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
                found = keys[places] == wanted
                states[places[found], (couples.source > couples.target)[found].astype(int)] = state
        if not network.directed:
            states[:, 1] = IMPOSSIBLE
        return states

    @cached_property
    def possible(self) -> Bools:
        return np.asarray(self.states != IMPOSSIBLE)

    @cached_property
    def modelled(self) -> Bools:
        """The possible couples without the fixed ties, which have predictors but are not explained."""
        return np.asarray(self.states < IMPOSSIBLE)

    @cached_property
    def rows(self) -> dict[int, slice]:
        """Each modelled wave's dyads."""
        waves, sought = self.frame.wave[self.ends[:, 0]], self.frame.waves
        starts, ends = np.searchsorted(waves, sought), np.searchsorted(waves, sought, "right")
        return dict(zip(sought, map(slice, starts, ends), strict=True))

    @cached_property
    def nodes(self) -> Ints:
        """Those that are in some dyad."""
        return np.flatnonzero(np.bincount(self.ends.ravel()))

    def couples(self, wave: int, chosen: Bools) -> Couples:
        """The actors of a wave's couples that are `chosen`, an array like `states`."""
        actors, here = self.frame.actor[self.ends[self.rows[wave]]], chosen[self.rows[wave]]
        return Couples(actors[here], actors[:, ::-1][here])

    def with_partners(self, wave: int) -> Couples:
        """For each of a wave's `nodes`, a couple that it sends: to the next in its block."""
        frame = self.frame
        nodes = self.nodes[frame.wave[self.nodes] == wave]
        first, size = frame.block_first[frame.block[nodes]], frame.block_sizes[frame.block[nodes]]
        return Couples(frame.actor[nodes], frame.actor[first + (nodes - first + 1) % size])
