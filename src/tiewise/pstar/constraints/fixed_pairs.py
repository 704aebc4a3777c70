"""What the constraints that keep some couples as observed have in common. They leave ties independent."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.formula import Call, Formula
from tiewise.formula.writer import written
from tiewise.network import Couples
from tiewise.pstar.constraints.protocol import Constraint
from tiewise.terms.context import Context
from tiewise.terms.nodes import Nodes
from tiewise.terms.registry import Definition

Levels = Mapping[str, list[Any]]
"""Each factor's levels, as `Context.levels` holds them."""


class FixedPairs(Constraint):
    """It fixes every couple between two `cells`, and within them those for which `fixes` is true."""

    dependent = False
    repeatable = True
    cells: Ints
    kinds: Ints
    """Per node. `fixes` gives one answer for all the couples of two kinds, except for the `unusual` ones."""
    unusual: Couples
    stated: Couples
    """The fixed couples whose state it gives itself, whether or not they were observed."""
    labels: tuple[str, ...] = ()
    """The kinds of pair that it names, in words. One position can name other levels in other data."""

    def __init__(self, call: Call, nodes: Nodes, levels: Levels) -> None:
        self.nodes, self.call, self.levels = nodes, call, dict(levels)
        self.words = f"the observed ties on the pairs that {written(Formula((call,), call.span))} fixes"
        self.cells = self.kinds = np.zeros(nodes.nodes, np.int64)
        self.unusual = self.stated = Couples.none()
        definition = Definition(call.name, type(self).read, self.usage)  # type: ignore[arg-type]
        self.read(**definition.arguments(call))

    @property
    def context(self) -> Context:
        """It reads what changes at the modelled wave."""
        return Context(self.nodes, (), 0, self.call.span, levels=self.levels)

    def read(self, *arguments: Any, **keywords: Any) -> None:
        """Take the call's arguments, which are checked against the annotations as a term's are."""
        raise NotImplementedError

    def fixes(self, couples: Couples) -> Bools:
        return np.zeros(len(couples), bool)

    def for_earlier_waves(self) -> Constraint:
        return self
