"""One mode as a term sees it. Its actors are the *centres*, and their neighbours the *leaves*."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.compiling import inlined
from tiewise.engine.graph import Graph, incoming, outgoing
from tiewise.engine.statistics import Term
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.levels import Factor, Levels, chosen, columns, factor
from tiewise.terms.registry import term

# `term.ints` starts with two fields for each node: whether it is a centre, and the code of its level, which
# is -1 if it does not count. Each kernel's own numbers follow.
_IS_CENTRE, _CODE, _PER_NODE = range(3)


@inlined
def ends(graph: Graph, term: Term, i: int, j: int) -> tuple[int, int, int, int]:
    """The toggled tie's centre and leaf, and the views in which each finds its neighbours."""
    sent, received = outgoing(graph, term.layers[0]), incoming(graph, term.layers[0])
    return (i, j, sent, received) if term.ints[_PER_NODE * i + _IS_CENTRE] else (j, i, received, sent)


@inlined
def code(term: Term, node: int) -> int:
    return int(term.ints[_PER_NODE * node + _CODE])


@inlined
def own(graph: Graph, term: Term, place: int) -> int:
    """One of the kernel's own numbers."""
    return int(term.ints[_PER_NODE * graph.nodes + place])


@dataclass(frozen=True, eq=False)
class Kept:
    """The chosen levels of an attribute of one mode."""

    found: Factor
    names: list[str]
    words: list[str]
    codes: Ints
    """Per node, the position of its level among those chosen, or -1."""


@dataclass(frozen=True)
class Side:
    mode: int
    """That of the centres: 0 or 1."""

    @property
    def prefix(self) -> str:
        return f"b{self.mode + 1}"

    @property
    def words(self) -> str:
        return f"mode {self.mode + 1}"

    @property
    def other(self) -> "Side":
        return Side(1 - self.mode)

    def members(self, context: Context) -> Bools:
        return context.of_mode(self.mode).described

    def sizes(self, context: Context, among: Bools | bool = True) -> Floats:
        """Per block, the number of these actors whom a term counts on."""
        counted = self.members(context) & among & (True if context.nodes is None else context.nodes)
        return np.bincount(context.frame.block, counted).astype(float)

    def kept(self, context: Context, attr: AttributeName, levels: Levels, lag: int | None) -> Kept:
        found = factor(context.of_mode(self.mode), attr, lag)
        kept = chosen(context, found.levels, levels)
        names, words = [found.levels[k] for k in kept], [found.level_words[k] for k in kept]
        return Kept(found, names, words, columns(found.codes, kept, len(found.levels)))

    def ints(
        self, context: Context, centres: Ints | int, leaves: Ints | int, *own: Sequence[int] | Ints
    ) -> Ints:
        """`term.ints`, from the codes of the centres and of the leaves, and the kernel's own numbers."""
        members = self.members(context)
        fields = np.column_stack([members, np.where(members, centres, leaves)])
        return np.concatenate([np.ravel(part) for part in (fields, *own)]).astype(np.int64)

    def register(self, example: str, build: Callable[..., Any], instead: str = "", picture: str = "") -> None:
        """In the example and the docstring, {b} is b1 or b2, {mode} this mode, and {other} the other one."""
        names = {"b": self.prefix, "mode": self.words, "other": self.other.words, "o": self.other.prefix}
        build.__doc__ = (build.__doc__ or "").format(**names)
        term(example.format(**names), suits="two-mode", instead=instead, picture=picture)(build)


SIDES = Side(0), Side(1)
