"""A model's constraints, taken together."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import listing
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.bounds import Bounds
from tiewise.pstar.constraints.protocol import Constraint, Moves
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

    def for_earlier_waves(self) -> "Constraints":
        """A limit on nominations. The rest describe the modelled waves, which earlier ones need not meet."""
        kept = (own.for_earlier_waves() for own in self.given)
        return replace(self, given=tuple(own for own in kept if own))

    def frozen(self) -> None:
        return None

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        for own in self.given:
            ties = own.start(space, ties, unobserved)
        return ties

    def moves(self, dyad: float) -> Moves:
        """Those of the strictest. `read_constraints` refuses a set for which they would miss networks."""
        if not self:
            return Moves(single=1 - dyad, dyad=dyad)
        return min(self.active, key=lambda own: own.single_toggles).moves(dyad)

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
