"""What every constraint answers. The defaults are those of one that forbids nothing."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tiewise.arrays import Array, Bools, Floats
from tiewise.formula import Call
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.bounds import Bounds
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes


@dataclass(frozen=True)
class Moves:
    """The shares of the sampler's kinds of step, which `engine.sampler` describes. They add up to 1."""

    single: float = 0.0
    dyad: float = 0.0
    rewire: float = 0.0
    swap: float = 0.0
    trail: float = 0.0
    """Apart from those: the share of steps that follow an alternating trail instead, if all are at bounds."""
    cycle: float = 0.0
    """Or that go round an alternating cycle."""
    at_target: bool = False
    """Whether rewiring keeps the degrees of receivers, or of the second mode."""
    even: bool = False
    """Whether trails must keep the degrees that rewiring keeps."""


class Constraint:
    """A constraint holds in each modelled relation, block by block."""

    name: ClassVar[str]
    usage: ClassVar[str]
    """An example of it, for messages."""
    words: str
    """What completes "The networks are constrained to"."""
    dependent = True
    """Whether it makes ties depend on each other. One that only freezes couples does not."""
    repeatable = False
    """Whether it can be given twice, with other arguments."""
    single_toggles = True
    """Whether a tie can change alone. If not, the number of ties is fixed."""
    on_out_degrees = False
    """Whether the ties are directed and their senders alone decide if it holds."""
    bounds: Bounds | None = None
    """What the sampler must check at each toggle."""

    def __init__(self, call: Call, nodes: Nodes) -> None:
        """Read it from the formula of constraints."""
        if call.arguments or call.keywords:
            raise call.span.error(f"{self.name} takes no arguments.")
        self.nodes = nodes

    def implies(self, other: "Constraint") -> bool:
        """Whether `other`, if the data meet it, holds in every network that this one allows."""
        return False

    def for_earlier_waves(self) -> "Constraint | None":
        """The part of it under which the unobserved ties of earlier waves are imputed."""
        return None

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        """The observed ties, and as few `unobserved` couples as meet it. Refuse data that cannot."""
        return ties

    def moves(self, dyad: float) -> Moves:
        """Steps that reach every allowed network. A free chain would give `dyad` to whole dyads."""
        return Moves(single=1 - dyad, dyad=dyad)

    def blocked(self, ties: Couples, couples: Couples) -> Bools:
        """Which couples it keeps from changing alone. Without `single_toggles`, a fit starts as if none."""
        return np.zeros(len(couples), bool)

    def hides_room(self, space: SampleSpace, base: Base) -> bool:
        """Whether unobserved ties can decide if an observed couple is `blocked`."""
        return False

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> float | None:
        """The log of the number of allowed networks, or None if they cannot be counted.

        If `conditional`, of those that agree with the observed ties.
        """
        return None


def log_binomial(n: Array, k: Array) -> Floats:
    from scipy.special import gammaln

    logs = gammaln(n + 1) - gammaln(k + 1) - gammaln(np.abs(n - k) + 1)
    return np.where((k >= 0) & (k <= n), logs, -np.inf)
