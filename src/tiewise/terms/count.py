"""A term bound to data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from numpy.typing import ArrayLike

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.statistics import Kernel
from tiewise.formula import Span
from tiewise.network import Couples
from tiewise.terms.layers import Layer


class Dependence(IntEnum):
    """Which other modelled ties a change statistic looks at."""

    NONE = 0
    DYAD = 1
    NETWORK = 2


@dataclass(frozen=True, eq=False)
class Count:
    """One or more statistics, with the kernel that finds how a toggle changes them."""

    kernel: Kernel
    names: Sequence[str]
    labels: Sequence[str]
    layers: Sequence[Layer]
    """The kernel finds their numbers in `term.layers`, and is called only when one of them changes."""
    ints: ArrayLike = ()
    floats: ArrayLike = ()
    dependence: Dependence = Dependence.NETWORK
    given_nearby: bool = False
    """Its kernel reads given ties of other couples, though it may depend on no modelled tie."""
    within_dyad: bool = False
    """The only other couples that it reads are of the same two actors."""
    reads_block: bool = False
    """It is a ratio of totals, so that each tie alters the change statistic of every other in its block."""
    symmetric: bool = False
    """It depends on no other tie, and adds the same for a tie and for its reverse."""
    empty: Callable[[Ints], Floats] | None = None
    """Blocks by statistics when there is no tie at all, from the blocks' sizes. None means 0."""
    increasing: bool = False
    """No added tie lowers it. Then a value as low as it can be proves an infinite estimate."""
    non_negative: bool = False
    """It counts something, so 0 is as low as it can be."""
    pictures: Sequence[str] = ()
    passages: Sequence[int] = ()
    """The positions of the degrees with actors on both sides. If one is forbidden, no chain can pass it."""

    cells: Ints | None = None
    """A partition of the nodes within whose cells ties may be likelier. It only speeds up sampling."""
    likely: Couples | None = None
    """The couples of nodes that have a value of their own, so that their ties may be likelier."""

    scale: float | Floats = 1.0
    """A factor on the statistics, or one per block."""
    operator_scale: float | Floats = 1.0
    """The part of `scale` that operators gave: -1 under Diss, 0 in the blocks that ByWave leaves out."""
    factors: Sequence["Count"] = ()
    """Of a product: its two counts, the first varying fastest. Marginal effects follow them."""
    per_block: bool = False
    """It is a count of ties times `scale`, so any term can interact with it."""
    nodes: Bools | None = None
    """If given, ties count only among these nodes."""
    parts: Sequence["Count"] = ()
    """Counts that the kernel calls. The addresses of each one's kernel and Term come before `ints`."""
    excerpt: bool = False
    """It is one of the statistics of its one part."""
    decay: float | None = None
    """Where a decay is estimated: its present value. The second statistic is the first's derivative."""
    offset: Sequence[float | None] | None = None
    """Given coefficients; None for each that the fit's `offset_coef` must give."""
    span: Span | None = None

    @property
    def reads_graph(self) -> bool:
        return self.given_nearby or self.dependence is not Dependence.NONE
