"""Configurations of ties as combinatorial objects: symmetries, canonical forms and labellings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

Tie = tuple[int, int]
MAX_ACTORS = 6
"""A shape's symmetries are found by trying every order of its actors: 720 of six."""


@dataclass(frozen=True)
class Shape:
    """Ties among the actors 0, 1, ..., in the order that their labels are written."""

    ties: tuple[Tie, ...]
    directed: bool = True

    @classmethod
    def parse(cls, text: str) -> "Shape":
        """From "0>1 1>2", or "0-1 1-2" for undirected ties. Raises ValueError."""
        found = [re.fullmatch(r"([0-9])([>-])([0-9])", word) for word in text.split()]
        parts = [match.groups() for match in found if match]
        actors = sorted({end for source, _, target in parts for end in (source, target)})
        if not parts or len(parts) < len(found) or len({arrow for _, arrow, _ in parts}) > 1:
            raise ValueError(
                'write ties between numbered actors, as in "0>1 1>2", or "0-1 1-2" if undirected'
            )
        shape = cls(tuple((actors.index(a), actors.index(b)) for a, _, b in parts), parts[0][1] == ">")
        if len(set(shape._moved(range(len(actors))))) < len(parts) or any(a == b for a, b in shape.ties):
            raise ValueError("a tie is repeated, or joins an actor to itself")
        if len(actors) > MAX_ACTORS:
            raise ValueError(f"the limit is {MAX_ACTORS} actors")
        return shape

    @property
    def actors(self) -> int:
        return 1 + max(max(tie) for tie in self.ties)

    @property
    def is_star(self) -> bool:
        return any(all(actor in tie for tie in self.ties) for actor in range(self.actors))

    def _moved(self, to: Sequence[int]) -> list[Tie]:
        moved = [(to[a], to[b]) for a, b in self.ties]
        return moved if self.directed else [(min(tie), max(tie)) for tie in moved]

    @cached_property
    def automorphisms(self) -> list[tuple[int, ...]]:
        """For each renumbering of the actors that keeps the shape, where each tie goes."""
        place = {tie: k for k, tie in enumerate(self._moved(range(self.actors)))}
        images = (self._moved(to) for to in permutations(range(self.actors)))
        return [tuple(place[tie] for tie in image) for image in images if all(tie in place for tie in image)]

    def _equivalents(self, labels: Sequence[object]) -> list[tuple[object, ...]]:
        return [tuple(labels[k] for k in image) for image in self.automorphisms]

    def symmetries(self, labels: Sequence[object]) -> int:
        return self._equivalents(labels).count(tuple(labels))

    def smallest(self, labels: Sequence[str]) -> tuple[str, ...]:
        """The first in ASCII order of the labellings that are equivalent to this one."""
        return min(tuple(labels[k] for k in image) for image in self.automorphisms)

    def labellings(self, constant_tie: bool) -> list[tuple[str, ...]]:
        """The distinct labellings that have a tie at time 2."""
        every = product("2c" if constant_tie else "12c", repeat=len(self.ties))
        return sorted({self.smallest(labels) for labels in every if set(labels) != {"1"}})

    def canonical(self, labels: Sequence[str]) -> "tuple[Shape, tuple[str, ...]]":
        """One standard form for all isomorphic labelled shapes: a named shape where there is one."""
        forms = [sorted(zip(self._moved(to), labels, strict=True)) for to in permutations(range(self.actors))]
        for form in map(dict, forms):
            for named in NAMED.values():
                if named.directed == self.directed and set(named.ties) == set(form):
                    return named, named.smallest([form[tie] for tie in named.ties])
        ties, relabelled = min(tuple(zip(*form, strict=True)) for form in forms)
        return Shape(ties, self.directed), relabelled

    @property
    def name(self) -> str | None:
        return next((name.lstrip("-") for name, shape in NAMED.items() if shape == self), None)

    def picture(self, labels: Sequence[str] | None = None) -> str:
        """The text that `parse` reads, with each tie's label after a colon if there are labels."""
        words = [f"{a}{'>' if self.directed else '-'}{b}" for a, b in self.ties]
        return " ".join(words if labels is None else map("{}:{}".format, words, labels))


def joined(labels: Sequence[str]) -> str:
    """Labels as they stand in a coefficient's name."""
    return ("" if all(label in ("1", "2", "c") for label in labels) else ",").join(labels)


def star(kind: str, leaves: int) -> Shape:
    """`kind` is ostar, istar or kstar."""
    ties = tuple((leaf, 0) if kind == "istar" else (0, leaf) for leaf in range(1, leaves + 1))
    return Shape(ties, kind != "kstar")


NAMED = {
    "edges": Shape.parse("0>1"),
    "mutual": Shape.parse("0>1 1>0"),
    "twopath": Shape.parse("0>1 1>2"),
    "ttriple": Shape.parse("0>1 1>2 0>2"),
    "ctriple": Shape.parse("0>1 1>2 2>0"),
    "simmelian": Shape.parse("0>1 1>0 1>2 2>1 0>2 2>0"),
    "-edges": Shape.parse("0-1"),
    "-triangle": Shape.parse("0-1 1-2 0-2"),
    **{f"{kind}{k}": star(kind, k) for kind in ("ostar", "istar", "kstar") for k in range(2, MAX_ACTORS)},
}
"""Shapes with a term of their own. A leading - tells an undirected shape from its directed namesake."""
