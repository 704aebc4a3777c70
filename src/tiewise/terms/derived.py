"""Counts moved to layers that follow from others: filtered by a test of the couple, or made undirected."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.derived import ABOVE, BELOW
from tiewise.network import Couples
from tiewise.terms.count import Count, Dependence
from tiewise.terms.layers import Base, Layer
from tiewise.terms.nodes import Nodes

_AT_RISK = {"weak": "whose reverse has no tie", "strong": "whose reverse has a tie"}
_AT_RISK |= {"upper": "to a later actor", "lower": "to an earlier actor"}


@dataclass(frozen=True)
class Derived(Layer):
    source: Layer
    words: str
    """What sets apart the pairs whose tie can change it, as a phrase that can follow "pairs"."""

    @property
    def bases(self) -> tuple[Base, ...]:
        return self.source.bases

    def holds(self, states: Mapping[Base, Bools]) -> Bools:
        """Whether the couple's own tie is in the layer that this one follows from."""
        return self.source.holds(states)


@dataclass(frozen=True)
class Filtered(Derived):
    """The ties to which a count of one statistic gives a value on the passing side of a threshold."""

    test: Count
    passing: int = BELOW | ABOVE
    threshold: float = 0.0


@dataclass(frozen=True)
class Symmetrized(Derived):
    rule: str


def derivations(layer: Layer) -> list[Derived]:
    return [layer, *derivations(layer.source)] if isinstance(layer, Derived) else []


def is_symmetrized(layer: Layer) -> bool:
    return any(isinstance(own, Symmetrized) for own in derivations(layer))


def _likely(count: Count) -> list[Couples]:
    own = [] if count.likely is None else [count.likely]
    return [couples for part in count.parts for couples in _likely(part)] + own


def _on(count: Count, derive: Callable[[Layer], Layer]) -> Count:
    """An operator stands outside those in its terms, so it acts on the ties before they do."""

    def moved(layer: Layer) -> Layer:
        return replace(layer, source=moved(layer.source)) if isinstance(layer, Derived) else derive(layer)

    return replace(
        count,
        layers=list(map(moved, count.layers)),
        parts=[_on(part, derive) for part in count.parts],
        factors=[_on(factor, derive) for factor in count.factors],
        per_block=False,
    )


def filtered(
    count: Count, test: Count, words: str, passing: int = BELOW | ABOVE, threshold: float = 0
) -> Count:
    """The count on the ties that pass the test. By default those pass to which it gives any value but 0."""
    likely = _likely(count) + _likely(test)
    return replace(
        _on(count, lambda layer: Filtered(layer, words, test, passing, threshold)),
        cells=test.cells if count.cells is None else count.cells,
        likely=reduce(or_, likely) if likely else None,
        symmetric=count.symmetric and test.symmetric,
    )


def symmetrized(count: Count, rule: str, words: str | None = None) -> Count:
    """A count of undirected ties, on those that directed ties give by one of the `SYMMETRY_RULES`."""
    phrase = _AT_RISK[rule] if words is None else words
    moved = _on(count, lambda layer: Symmetrized(layer, phrase, rule))
    return replace(moved, dependence=max(count.dependence, Dependence.DYAD), symmetric=False)


def when_empty(frame: Nodes, counts: Sequence[Count]) -> Floats:
    """Blocks by statistics when there is no tie at all, before any scale."""
    return np.hstack(
        [
            count.empty(np.bincount(frame.block, count.nodes))
            if count.empty
            else np.zeros((len(frame.block_sizes), len(count.names)))
            for count in counts
        ]
    )
