"""A model's constraints, taken together."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.model.binding import Binding
from tiewise.model.classes import refined
from tiewise.model.observed import stacked
from tiewise.model.region import Region
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.bd import TRAILS
from tiewise.pstar.constraints.bounds import Bounds
from tiewise.pstar.constraints.degrees import FixedAtOneEnd
from tiewise.pstar.constraints.fixed_pairs import FixedPairs, Levels
from tiewise.pstar.constraints.protocol import Constraint, Moves
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes


@dataclass(frozen=True, eq=False)
class Constraints:
    """It is true if they make ties depend on each other. `Constraint` explains the methods."""

    given: tuple[Constraint, ...] = ()

    @cached_property
    def active(self) -> tuple[Constraint, ...]:
        """Those that make ties dependent, and that no other implies."""
        return tuple(
            own
            for own in self.given
            if own.dependent and not any(other.implies(own) for other in self.given if other is not own)
        )

    def __bool__(self) -> bool:
        return bool(self.active)

    @property
    def words(self) -> str:
        said = [own.words for own in self.given if own in self.active or not own.dependent]
        return listing(said) if said else ""

    @property
    def single_toggles(self) -> bool:
        return all(own.single_toggles for own in self.active)

    @property
    def bounded(self) -> bool:
        return any(own.bounds for own in self.active)

    def bounds(self, nodes: Nodes) -> Bounds:
        """Those on the degrees, which are open if there are none."""
        found = [own.bounds for own in self.active if own.bounds]
        return found[0] if found else Bounds.open(nodes.nodes, nodes.network.directed)

    @property
    def allow_empty(self) -> bool:
        """Whether an allowed network stays so when ties are removed."""
        return self.single_toggles and not any(own.bounds.has_minimum for own in self.active if own.bounds)

    @property
    def levels(self) -> Levels:
        """A forecast keeps them, so that their positions keep their meaning when actors leave."""
        return {name: levels for own in self._fixing for name, levels in own.levels.items()}

    @property
    def fixed_kinds(self) -> frozenset[str]:
        return frozenset(label for own in self._fixing for label in own.labels)

    def require_steady(self, binding: Binding) -> None:
        """A forecast keeps the fixed couples as they last were. Refuse it if the data show otherwise."""
        if self.region and not self.region.holds(_changed(binding)).all():
            raise TiewiseError(
                "Some of the pairs that the constraints fix changed from wave to wave. The model does not "
                "say how, so it cannot forecast. Model those pairs too, with a term such as nodemix in place "
                "of the constraint."
            )

    def for_earlier_waves(self) -> "Constraints":
        """A limit on nominations, and the fixed couples. Earlier waves need not meet the rest."""
        kept = (own.for_earlier_waves() for own in self.given)
        return replace(self, given=tuple(own for own in kept if own))

    @property
    def _fixing(self) -> list[FixedPairs]:
        return [own for own in self.given if isinstance(own, FixedPairs)]

    @cached_property
    def region(self) -> Region | None:
        """The couples that none of them fixes; None if they are of other kinds."""
        if not (fixing := self._fixing):
            return None
        nodes = fixing[0].nodes
        return Region.of(
            nodes,
            reduce(refined, [own.cells for own in fixing], nodes.block),
            reduce(refined, [own.kinds for own in fixing]),
            stacked(own.unusual for own in fixing),
            lambda couples: ~np.any([own.fixes(couples) for own in fixing], axis=0),
        )

    def require_known_fixed(self, binding: Binding, ties: Couples, unobserved: Couples) -> None:
        """Refuse fixed couples that were not observed, if they may have ties that the model would read.

        If no fixed couple has an observed tie, they are taken for couples that cannot have one.
        """
        if (region := self.region) is None:
            return
        stated = stacked(own.stated for own in self._fixing)
        unknown, dependence = unobserved[~region.holds(unobserved)] - stated, binding.dependence.max()
        if not len(unknown) or region.holds(ties - stated).all():
            return
        by_reverse = dependence == Dependence.DYAD and region.holds(unknown.reversed()).any()
        if self or by_reverse or dependence == Dependence.NETWORK:
            raise DataError(
                f"{len(unknown):,} of the pairs that the constraints fix were not observed, and the model of "
                "the other ties depends on them. Remove those who did not answer from the data, or model "
                "those pairs too, with a term such as nodemix in place of the constraint."
            )

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        for fixing in self._fixing:
            ties = fixing.start(space, ties, unobserved)
        for own in self.given:
            ties = own.start(space, ties, space.inside(unobserved)) if own.dependent else ties
        return ties

    def moves(self, dyad: float) -> Moves:
        """Those of the strictest. `read_constraints` refuses a set for which they would miss networks."""
        if not self:
            return Moves(single=1 - dyad, dyad=dyad)
        strictest = min(self.active, key=lambda own: own.single_toggles)
        if isinstance(strictest, FixedAtOneEnd) and self.bounded:
            return replace(strictest.moves(dyad), trail=TRAILS, even=True)
        return strictest.moves(dyad)

    def blocked(self, ties: Couples, couples: Couples) -> Bools:
        blocked = np.zeros(len(couples), bool)
        for own in self.active:
            blocked |= own.blocked(ties, couples)
        return blocked

    def hide_room(self, space: SampleSpace) -> bool:
        return space.has_hidden and any(
            own.hides_room(space, base) for own in self.active for base in space.modelled
        )

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> float | None:
        return self.active[0].log_size(space, base, ties, conditional) if len(self.active) == 1 else None


def _changed(binding: Binding) -> Couples:
    """The couples of nodes that were seen to differ from the wave before."""
    frame, network, parts = binding.frame, binding.frame.network, []
    for wave, relation in product(frame.waves, binding.relations):
        before, now = (network.tie_couples(own, relation) for own in (wave - 1, wave))
        unseen = stacked(network.unobserved_couples(own, relation) for own in (wave - 1, wave))
        parts.append(frame.to_nodes(wave, ((before - now) | (now - before)) - unseen))
    return stacked(parts)
