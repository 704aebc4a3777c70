"""Which couples depend on which, within a time and across two."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd

from tiewise.errors import TiewiseError, listing, suggestion

if TYPE_CHECKING:
    import networkx as nx

Couple: TypeAlias = tuple[int, int]

POSITIONS = {
    "own": "i→j",
    "reverse": "j→i",
    "same_sender": "i→k",
    "same_receiver": "k→j",
    "incoming": "k→i",
    "onward": "j→k",
}
"""Every way in which a couple can share an actor with i→j."""
NEIGHBOURHOODS = {
    "bernoulli": frozenset({"own"}),
    "dyadic": frozenset({"own", "reverse"}),
    "markov": frozenset(POSITIONS),
}
ACTOR_NAMES = "ijklmn"


def position(other: Couple, couple: Couple) -> str | None:
    """How `other` lies to `couple`: a key of POSITIONS, or None if they share no actor."""
    names = {couple[0]: "i", couple[1]: "j"}
    tie = "→".join(names.get(actor, "k") for actor in other)
    return _BY_TIE.get(tie)


_BY_TIE = {tie: name for name, tie in POSITIONS.items()}


class Vertex(NamedTuple):
    """The variable for one couple at time 1 or 2."""

    time: int
    source: int
    target: int

    @property
    def couple(self) -> Couple:
        return self.source, self.target

    def __str__(self) -> str:
        return f"Y{self.time}[{ACTOR_NAMES[self.source]},{ACTOR_NAMES[self.target]}]"


Edge: TypeAlias = tuple[Vertex, Vertex]


@dataclass(frozen=True, repr=False)
class DependenceGraph:
    """A chain graph of two blocks, for a few actors."""

    vertices: tuple[Vertex, ...]
    lines: tuple[Edge, ...]
    """Between possible ties of one time that are dependent, given all the others."""
    arrows: tuple[Edge, ...]
    """From a parent at time 1 to its child at time 2."""
    marriages: tuple[Edge, ...] = ()
    """In a moral graph: those of its lines that were added between parents."""

    def parents(self, child: Vertex) -> list[Vertex]:
        return [parent for parent, head in self.arrows if head == child]

    @property
    def moral(self) -> "DependenceGraph":
        """This graph with the parents of each child joined, and with lines for its arrows."""
        if not self.arrows:
            return self
        pairs = {pair for child in self.vertices for pair in combinations(sorted(self.parents(child)), 2)}
        marriages = tuple(sorted(pairs - set(self.lines)))
        return DependenceGraph(self.vertices, self.lines + self.arrows + marriages, (), marriages)

    @property
    def perfect(self) -> bool:
        """Whether the parents of each child are joined already."""
        return not self.moral.marriages

    @property
    def table(self) -> pd.DataFrame:
        """A row per line and arrow, and per line that the moral graph adds between parents."""
        lines = [line for line in self.lines if line not in self.marriages]
        kinds = {"line": lines, "arrow": self.arrows, "joined parents": self.moral.marriages}
        rows = [(kind, str(one), str(other)) for kind, edges in kinds.items() for one, other in edges]
        return pd.DataFrame(rows, columns=["kind", "from", "to"])

    def to_networkx(self) -> "nx.Graph[Vertex]":
        """A DiGraph, with each line both ways, if there are arrows; else a Graph."""
        import networkx as nx

        graph: nx.Graph[Vertex] = nx.Graph()
        graph.add_nodes_from(self.vertices)
        graph.add_edges_from(self.lines)
        if self.arrows:
            graph = graph.to_directed()
            graph.add_edges_from(self.arrows)
        return graph

    def __repr__(self) -> str:
        return f"<{len(self.vertices)} vertices, {len(self.lines)} lines, {len(self.arrows)} arrows>"


@dataclass(frozen=True)
class Assumptions:
    within: str
    """A key of NEIGHBOURHOODS. It holds at both times."""
    parents: frozenset[str]
    """The POSITIONS of the time-1 couples that are parents of i→j at time 2."""

    @classmethod
    def stated(cls, within: str, across: str | Sequence[str]) -> "Assumptions":
        """From a user's words. `across` is "complete", "none", a neighbourhood, or some positions."""
        if within not in NEIGHBOURHOODS:
            raise TiewiseError(
                f"within must be one of {listing(NEIGHBOURHOODS)}, not {within!r}."
                + suggestion(str(within), NEIGHBOURHOODS)
            )
        known = {"complete": NEIGHBOURHOODS[within], "none": frozenset(), **NEIGHBOURHOODS}
        known |= {name: frozenset({name}) for name in POSITIONS}
        parents: frozenset[str] = frozenset()
        for word in across if isinstance(across, list | tuple | set) else [across]:
            if not isinstance(word, str) or word not in known:
                raise TiewiseError(
                    f"across takes {listing(known, 20)}, not {word!r}.{suggestion(str(word), known)}"
                )
            parents |= known[word]
        if beyond := parents - NEIGHBOURHOODS[within]:
            raise TiewiseError(
                f"Dependence across time must be a part of that within a time, and {within} dependence "
                f"lacks {listing(sorted(beyond))}. Widen within= or narrow across=."
            )
        return cls(within, parents)

    @property
    def complete(self) -> bool:
        return self.parents == NEIGHBOURHOODS[self.within]

    def neighbours(self, one: Couple, other: Couple) -> bool:
        """Whether they are dependent within a time, or the same."""
        return position(one, other) in NEIGHBOURHOODS[self.within]

    def is_parent(self, earlier: Couple, later: Couple) -> bool:
        return position(earlier, later) in self.parents

    def graph(self, actors: int) -> DependenceGraph:
        if not isinstance(actors, int) or not 2 <= actors <= len(ACTOR_NAMES):
            raise TiewiseError(f"A dependence graph is for 2 to {len(ACTOR_NAMES)} actors, not {actors!r}.")
        couples = list(permutations(range(actors), 2))
        first, second = ([Vertex(time, *couple) for couple in couples] for time in (1, 2))
        pairs = [*combinations(first, 2), *combinations(second, 2)]
        lines = tuple((a, b) for a, b in pairs if self.neighbours(a.couple, b.couple))
        arrows = tuple((a, b) for a in first for b in second if self.is_parent(a.couple, b.couple))
        return DependenceGraph((*first, *second), lines, arrows)
