"""Numbering a binding's layers and terms for the engine."""

from collections.abc import Sequence

import numpy as np
from numba.core.errors import NumbaError

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.statistics import Term, TrackedGraph, call_table, toggle_all
from tiewise.engine.updates import MAX_LAYERS, empty_graph
from tiewise.model.binding import Binding, with_parts
from tiewise.model.observed import Ties
from tiewise.terms.count import Count
from tiewise.terms.layers import Base, Layer

MAX_BASES = 16
"""The engine keeps a table with an entry for every combination of bases."""
_SCRATCH = 32
"""Spare places after the statistics, which kernels may work in."""


class Layout:
    """A sampler needs `marks` as further bases. It draws from `listed` layers and follows `read` ones."""

    def __init__(
        self,
        binding: Binding,
        marks: Sequence[Base] = (),
        listed: Sequence[Layer] = (),
        read: Sequence[Layer] = (),
    ) -> None:
        self.binding = binding
        self.bases = (*binding.bases, *marks)
        if len(self.bases) > MAX_BASES:
            raise binding.formula.span.error(
                f"The model reads too many relations and waves; the limit is {MAX_BASES}."
            )
        states = np.arange(1 << len(self.bases))
        self.states: dict[Base, Bools] = {base: states >> k & 1 == 1 for k, base in enumerate(self.bases)}
        self._numbers: dict[tuple[bytes, bytes], int] = {}
        self._layers_of = np.zeros(len(states), np.int64)
        self._member = np.zeros(binding.frame.nodes, np.int64)
        for base in self.bases:
            self.number(base)
        self._listed = sum({1 << self.number(layer) for layer in listed})
        self._stored = sum({1 << self.number(layer) for layer in read})
        self._terms: dict[Count, Term] = {}
        for count in dict.fromkeys(with_parts(binding.counts)):
            self._terms[count] = self._term(count)

    def number(self, layer: Layer, nodes: Bools | None = None) -> int:
        """Layers that hold the same couples share a number."""
        holds = layer.holds(self.states)
        key = holds.tobytes(), b"" if nodes is None else nodes.tobytes()
        if key not in self._numbers:
            number = self._numbers[key] = len(self._numbers)
            if number >= MAX_LAYERS:
                raise self.binding.formula.span.error(
                    f"The terms need more than {MAX_LAYERS} kinds of tie, the limit."
                )
            self._layers_of[holds] |= 1 << number
            self._member[slice(None) if nodes is None else nodes] |= 1 << number
        return self._numbers[key]

    def _term(self, count: Count) -> Term:
        try:
            count.kernel.address  # noqa: B018
        except NumbaError as problem:
            span = count.span or self.binding.formula.span
            raise span.error(f"Numba cannot compile the kernel of {span.text}: {problem}") from None
        layers = [self.number(layer, count.nodes) for layer in count.layers]
        if count.reads_graph:
            self._stored |= sum({1 << layer for layer in layers})
        parts = [
            address for part in count.parts for address in (part.kernel.address, self._terms[part].address)
        ]
        # Without parts the array is not copied, so counts that differ only in scale share it.
        ints = np.append(parts, np.asarray(count.ints, np.int64)) if parts else count.ints
        return Term(layers=layers, ints=ints, floats=count.floats, width=len(count.names))

    def _empty_totals(self) -> Floats:
        frame = self.binding.frame
        parts = [
            count.empty(np.bincount(frame.block, count.nodes))
            if count.empty
            else np.zeros((len(frame.block_sizes), len(count.names)))
            for count in self.binding.counts
        ]
        return np.hstack(parts) * self.binding.scale

    def track(self, ties: Ties) -> TrackedGraph:
        """The graph of these ties, with its statistics by block."""
        frame, counts = self.binding.frame, self.binding.counts
        graph = empty_graph(
            frame.block_sizes,
            frame.network.directed,
            self._layers_of,
            self._member,
            self._stored,
            self._listed,
        )
        tracked = TrackedGraph(
            graph=graph,
            size=len(self.binding.names),
            terms=len(counts),
            calls=call_table([count.kernel for count in counts], [self._terms[count] for count in counts]),
            block=frame.block,
            scale=self.binding.scale,
            change=np.zeros(sum(term.width for term in self._terms.values()) * 2 + _SCRATCH),
            unit=np.arange(len(frame.block_sizes)),
            totals=self._empty_totals(),
        )
        # Two threads can each make the layout of one problem, and only one of the two is then kept.
        tracked.keep_alive(self._terms)
        self.toggle(tracked, ties)
        return tracked

    def toggle(self, tracked: TrackedGraph, ties: Ties) -> None:
        # An interaction follows only the modelled tie, so what it is given must be there first.
        for number, base in reversed(list(enumerate(self.bases))):
            if base in ties:
                toggle_all(tracked, number, ties[base].source, ties[base].target)


def regrouped(totals: Floats, unit: Ints) -> Floats:
    """Rows by block, added up by unit."""
    summed = np.zeros((unit.max() + 1, totals.shape[1]))
    np.add.at(summed, unit, totals)
    return summed
