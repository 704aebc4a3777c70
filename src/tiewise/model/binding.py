"""A formula bound to the actors and waves of a network."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from tiewise.arrays import Array, Floats, Ints
from tiewise.formula import Formula
from tiewise.model.classes import refined
from tiewise.terms.context import Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.layers import Base, Cut
from tiewise.terms.nodes import Nodes

if TYPE_CHECKING:
    from tiewise.terms.valued.references import Reference


@dataclass(frozen=True, eq=False)
class Binding:
    formula: Formula
    frame: Nodes
    depth: int
    """How many earlier waves each modelled wave is given."""
    counts: tuple[Count, ...]
    levels: Mapping[str, list[Any]]
    distinctions: tuple[Array, ...]
    lag: int | None = 0
    """When changing attributes are read, where their terms do not say."""
    reference: "Reference | None" = None
    """Where the modelled ties have values."""

    def rebound(self, frame: Nodes, decays: Sequence[float] | None = None) -> "Binding":
        """The same statistics on other nodes, or at other decays. Counts that no term wrote are kept."""
        decays = [*self.decays.values()] if decays is None else decays
        again = bind(frame, self.formula, self.depth, decays, self.levels, self.lag, self.reference)
        return replace(again, counts=again.counts + self.counts[len(again.counts) :])

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for count in self.counts for name in count.names)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for count in self.counts for label in count.labels)

    @property
    def pictures(self) -> tuple[str, ...]:
        return tuple(
            picture for count in self.counts for picture in count.pictures or [""] * len(count.names)
        )

    @cached_property
    def columns(self) -> tuple[Count, ...]:
        """The count behind each statistic."""
        return tuple(count for count in self.counts for _ in count.names)

    @property
    def _read(self) -> list[Base]:
        return [base for count in with_parts(self.counts) for layer in count.layers for base in layer.bases]

    @cached_property
    def cuts(self) -> tuple[Cut, ...]:
        """The bases that follow the modelled values. The first keeps those values."""
        if self.reference is None:
            return ()
        values = Cut(self.frame.network.relation_names[0], role="values")
        own = (base for base in self._read if isinstance(base, Cut) and not base.lag)
        return tuple(dict.fromkeys([values, *own]))

    @cached_property
    def bases(self) -> tuple[Base, ...]:
        """Every base that a term reads, the modelled ones first; but not the `cuts`."""
        found = dict.fromkeys(Base(base.name) if base in self.cuts else base for base in self._read)
        modelled = [Base(name) for name in self.frame.network.relation_names if Base(name) in found]
        return (*modelled, *(base for base in found if base not in modelled))

    @cached_property
    def relations(self) -> tuple[int, ...]:
        """The modelled relations."""
        return tuple(
            k for k, name in enumerate(self.frame.network.relation_names) if Base(name) in self.bases
        )

    @property
    def modelled(self) -> tuple[Base, ...]:
        return self.bases[: len(self.relations)]

    @property
    def remembered(self) -> set[Base]:
        """The modelled bases whose ties some term sets beside an earlier tie of the same couple."""
        return {
            Base(base.name)
            for count in with_parts(self.counts)
            for layer in count.layers
            for base in layer.bases
            if base.lag > 0 and replace(base, lag=0) in layer.bases
        }

    @cached_property
    def dependence(self) -> Ints:
        """Per statistic. Ties of two modelled relations on one couple depend on each other."""

        def of(count: Count) -> int:
            read = {base for part in with_parts([count]) for layer in part.layers for base in layer.bases}
            return max(count.dependence, Dependence.DYAD * (len(read & set(self.modelled)) > 1))

        return np.array([of(count) for count in self.columns])

    @cached_property
    def kinds(self) -> Ints:
        """Per node, a number that it shares with those of its block which no term tells from it."""
        modes = [] if self.frame.mode is None else [self.frame.mode]
        return reduce(refined, [*modes, *self.distinctions], self.frame.block)

    @cached_property
    def scale(self) -> Floats:
        """Blocks by statistics."""
        blocks = len(self.frame.block_sizes)
        return np.column_stack([np.broadcast_to(count.scale, blocks) for count in self.columns]).astype(float)

    @cached_property
    def decays(self) -> dict[int, float]:
        """The present value of each estimated decay, by the column of its derivative."""
        ends = np.cumsum([len(count.names) for count in self.counts])
        return {
            int(end) - 1: count.decay
            for end, count in zip(ends, self.counts, strict=True)
            if count.decay is not None
        }


def with_parts(counts: Sequence[Count]) -> Iterator[Count]:
    """Each count after the counts that it calls."""
    for count in counts:
        yield from with_parts(count.parts)
        yield count


def bind(
    frame: Nodes,
    formula: Formula,
    depth: int,
    decays: Sequence[float] = (),
    levels: Mapping[str, list[Any]] | None = None,
    lag: int | None = 0,
    reference: "Reference | None" = None,
) -> Binding:
    """`lag` is for the changing attributes whose terms have none. With None, such a term asks for one."""
    relations = frame.network.relation_names
    context = Context(frame, relations, depth, formula.span, [*decays], dict(levels or {}), lag=lag)
    if reference:
        from tiewise.terms.valued.library import ValuedContext

        context = ValuedContext(**vars(context), reference=reference)
    counts, distinctions = tuple(context.bind(formula)), tuple(context.distinctions)
    binding = Binding(formula, frame, depth, counts, context.levels, distinctions, lag, reference)
    for name, times in Counter(binding.names).items():
        if times > 1:
            last = next(count for count in reversed(counts) if name in count.names)
            raise (last.span or formula.span).error(
                f"The statistic {name} is in the formula twice. Remove one."
            )
    return binding
