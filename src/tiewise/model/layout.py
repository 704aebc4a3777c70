"""Numbering a binding's layers and terms for the engine."""

from collections.abc import Sequence

import numpy as np
from numba.core.errors import NumbaError

from tiewise.arrays import Bools, Floats, Ints
from tiewise.engine.derived import MAX_SYMMETRIZED, SYMMETRY_RULES, as_undirected
from tiewise.engine.statistics import Kernel, Term, TrackedGraph, call_table, toggle_all
from tiewise.engine.updates import MAX_LAYERS, empty_graph
from tiewise.model.binding import Binding, with_parts
from tiewise.model.observed import Ties
from tiewise.terms.count import Count
from tiewise.terms.derived import Derived, Filtered, Symmetrized, is_symmetrized, when_empty
from tiewise.terms.layers import Base, Layer

MAX_BASES = 16
"""The engine keeps a table with an entry for every combination of bases."""
_SCRATCH = 32
"""Spare places after the statistics, which kernels may work in."""
_AS_UNDIRECTED = Kernel(as_undirected)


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
        self.bases = (*binding.bases, *binding.cuts, *marks)
        if len(self.bases) > MAX_BASES:
            raise binding.formula.span.error(
                f"The model reads too many relations and waves; the limit is {MAX_BASES}."
            )
        states = np.arange(1 << len(self.bases))
        self.states: dict[Base, Bools] = {base: states >> k & 1 == 1 for k, base in enumerate(self.bases)}
        self._numbers: dict[tuple[object, bytes], int] = {}
        self._derivations: list[list[int]] = []
        self._thresholds: list[float] = []
        self._symmetrized = 0
        self._layers_of = np.zeros(len(states), np.int64)
        self._member = np.zeros(binding.frame.nodes, np.int64)
        for base in self.bases:
            self.number(base)
        self._listed = sum({1 << self.number(layer) for layer in listed})
        self._stored = sum({1 << self.number(layer) for layer in (*read, *binding.cuts[:1])})
        self._terms: dict[Count, Term] = {}
        self._kernels: dict[Count, Kernel] = {}
        self._add(binding.counts)

    def _add(self, counts: Sequence[Count]) -> None:
        for count in with_parts(counts):
            if count not in self._terms:
                self._kernels[count], self._terms[count] = self._term(count)

    def number(self, layer: Layer, nodes: Bools | None = None) -> int:
        """Layers that hold the same couples share a number."""
        holds = layer.holds(self.states)
        source = self.number(layer.source) if isinstance(layer, Derived) else -1
        key = layer if source >= 0 else holds.tobytes(), b"" if nodes is None else nodes.tobytes()
        if key not in self._numbers:
            number = self._numbers[key] = len(self._numbers)
            if number >= (most := MAX_SYMMETRIZED if is_symmetrized(layer) else MAX_LAYERS):
                raise self.binding.formula.span.error(
                    f"The terms need more than {most} kinds of tie, the limit."
                )
            if source >= 0:
                self._derive(layer, number, source)
            else:
                self._layers_of[holds] |= 1 << number
            self._member[slice(None) if nodes is None else nodes] |= 1 << number
        return self._numbers[key]

    def _derive(self, layer: Layer, number: int, source: int) -> None:
        self._symmetrized |= is_symmetrized(layer) << number
        if isinstance(layer, Symmetrized):
            self._stored |= 1 << source
            self._derivations.append([number, source, SYMMETRY_RULES[layer.rule], 0, 0])
            self._thresholds.append(0)
        elif isinstance(layer, Filtered):
            self._add([layer.test])
            self._derivations.append([number, source, layer.passing, *self._addresses(layer.test)])
            self._thresholds.append(layer.threshold)

    def _addresses(self, count: Count) -> tuple[int, int]:
        return self._kernels[count].address, self._terms[count].address

    def _term(self, count: Count) -> tuple[Kernel, Term]:
        try:
            count.kernel.address  # noqa: B018
        except NumbaError as problem:
            span = count.span or self.binding.formula.span
            raise span.error(f"Numba cannot compile the kernel of {span.text}: {problem}") from None
        layers = [self.number(layer, count.nodes) for layer in count.layers]
        if count.reads_graph:
            self._stored |= sum({1 << layer for layer in layers})
        parts = [address for part in count.parts for address in self._addresses(part)]
        # Without parts the array is not copied, so counts that differ only in scale share it.
        ints = np.append(parts, np.asarray(count.ints, np.int64)) if parts else count.ints
        term = Term(layers=layers, ints=ints, floats=count.floats, width=len(count.names))
        if not (layers and all(map(is_symmetrized, count.layers))):
            return count.kernel, term
        term.layers = np.multiply(layers, 2)
        outer = Term(layers=layers, ints=[count.kernel.address, term.address], width=term.width)
        outer.keep_alive(term)
        return _AS_UNDIRECTED, outer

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
        graph.derived, graph.derivations = len(self._derivations), np.array(self._derivations)
        graph.thresholds, graph.symmetrized = np.array(self._thresholds), self._symmetrized
        if reference := self.binding.reference:
            from tiewise.model.valued.graph import give_values

            give_values(graph, self.bases, self.binding.cuts, reference)
        tracked = TrackedGraph(
            graph=graph,
            size=len(self.binding.names),
            terms=len(counts),
            calls=call_table([self._kernels[own] for own in counts], [self._terms[own] for own in counts]),
            block=frame.block,
            scale=self.binding.scale,
            change=np.zeros(sum(term.width for term in self._terms.values()) * 2 + _SCRATCH),
            unit=np.arange(len(frame.block_sizes)),
            totals=when_empty(frame, counts) * self.binding.scale,
        )
        # Two threads can each make the layout of one problem, and only one of the two is then kept.
        tracked.keep_alive(self._terms)
        self.toggle(tracked, ties)
        return tracked

    def toggle(self, tracked: TrackedGraph, ties: Ties) -> None:
        # An interaction follows only the modelled tie, so what it is given must be there first.
        for number, base in reversed(list(enumerate(self.bases))):
            if base in ties and number == 0 and self.binding.reference:
                from tiewise.model.valued.graph import toggle_ties

                toggle_ties(tracked, ties[base], self.binding.reference)
            elif base in ties:
                toggle_all(tracked, number, ties[base].source, ties[base].target)


def regrouped(totals: Floats, unit: Ints) -> Floats:
    """Rows by block, added up by unit."""
    summed = np.zeros((unit.max() + 1, totals.shape[1]))
    np.add.at(summed, unit, totals)
    return summed
