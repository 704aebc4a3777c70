"""From the cliques of a moral graph to parameters: labelled shapes, one per class of isomorphic cliques."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

from tiewise.pstar.dependence.assumptions import Assumptions, Couple
from tiewise.terms.shapes import NAMED, Shape, joined

SYMBOLS = {
    "edges": ("γ", ""),
    "mutual": ("ρ", ""),
    "ostar2": ("σ", "O,"),
    "istar2": ("σ", "I,"),
    "twopath": ("σ", "M,"),
    "ttriple": ("τ", ""),
    "ctriple": ("φ", ""),
}
"""The paper's seven shapes, with the letter of each and what its subscripts start with."""
_OWN_SUBSCRIPTS = {"edges.2": "0", "edges.c": "1", "mutual.22": ""}
_TIMES = {"1": {1}, "2": {2}, "c": {1, 2}}


@dataclass(frozen=True, repr=False)
class Parameter:
    """A shape whose ties are labelled 1, 2 or c, in its standard form."""

    shape: Shape
    labels: tuple[str, ...]

    @classmethod
    def from_picture(cls, picture: str) -> "Parameter":
        ties, labels = zip(*(word.split(":") for word in picture.split()), strict=True)
        return cls(Shape.parse(" ".join(ties)), labels)

    @property
    def name(self) -> str:
        """That of its coefficient."""
        stem = self.shape.name or "configuration." + "_".join(f"{a}{b}" for a, b in self.shape.ties)
        return f"{stem}.{joined(self.labels)}"

    @property
    def term(self) -> str:
        """As a formula writes it."""
        ties = f'ties="{joined(self.labels)}"'
        if self.shape.name in SYMBOLS:
            return f"{self.shape.name}({ties})"
        return f'configuration("{self.shape.picture()}", {ties})'

    @property
    def picture(self) -> str:
        return self.shape.picture(self.labels)

    @property
    def symbol(self) -> tuple[str, str]:
        """The paper's letter and subscript; empty beyond its seven shapes."""
        if self.shape.name not in SYMBOLS:
            return "", ""
        letter, start = SYMBOLS[self.shape.name]
        return letter, _OWN_SUBSCRIPTS.get(self.name, start + joined(self.labels))

    def contains(self, other: "Parameter") -> bool:
        """Whether its clique holds a clique of `other`. A constant tie holds a tie of either time."""
        times = {tie: _TIMES[label] for tie, label in zip(self.shape.ties, self.labels, strict=True)}
        if not self.shape.directed:
            times |= {(b, a): held for (a, b), held in times.items()}
        theirs = list(zip(other.shape.ties, other.labels, strict=True))
        return any(
            all(_TIMES[label] <= times.get((to[a], to[b]), set()) for (a, b), label in theirs)
            for to in permutations(range(self.shape.actors), other.shape.actors)
        )

    def __repr__(self) -> str:
        return f"<{self.name}>"


def parameters(
    assumptions: Assumptions, constant_tie: bool, max_ties: int, max_actors: int, paper_shapes: bool = False
) -> list[Parameter]:
    """Those of the paper's equation 4: the cliques whose couples are all dependent within a time."""

    def mutually_dependent(ties: tuple[Couple, ...]) -> bool:
        return _mutually_dependent(assumptions, ties)

    found = _cliques(assumptions, _shapes(mutually_dependent, max_ties, max_actors), constant_tie)
    return [each for each in found if not paper_shapes or each.shape.name in SYMBOLS]


def left_out(assumptions: Assumptions, constant_tie: bool, max_ties: int, max_actors: int) -> list[Parameter]:
    """The cliques that exist only because parents were joined."""

    def around_one_child(ties: tuple[Couple, ...]) -> bool:
        return any(all(assumptions.neighbours(child, tie) for tie in ties) for child in ties)

    if constant_tie:
        return []
    shapes = _shapes(around_one_child, max_ties, max_actors)
    further = (shape for shape in shapes if not _mutually_dependent(assumptions, shape.ties))
    return _cliques(assumptions, further, constant_tie)


def _mutually_dependent(assumptions: Assumptions, ties: tuple[Couple, ...]) -> bool:
    return all(assumptions.neighbours(one, other) for one, other in combinations(ties, 2))


def _shapes(allowed: Callable[[tuple[Couple, ...]], bool], max_ties: int, max_actors: int) -> Iterator[Shape]:
    """Every allowed shape once, each grown by a tie from a smaller one."""
    shapes = {NAMED["edges"]}
    yield from shapes
    for size in range(2, max_ties + 1):
        grown = {
            tuple(sorted((*shape.ties, tie)))
            for shape in shapes
            for tie in permutations(range(min(shape.actors + 1, max_actors)), 2)
            if tie not in shape.ties
        }
        shapes = {Shape(ties).canonical([""] * size)[0] for ties in grown if allowed(ties)}
        yield from shapes


def _cliques(assumptions: Assumptions, shapes: Iterator[Shape], constant_tie: bool) -> list[Parameter]:
    found = []
    for shape in sorted(shapes, key=_order):
        for labels in shape.labellings(constant_tie):
            earlier, later = (
                [tie for tie, label in zip(shape.ties, labels, strict=True) if time in _TIMES[label]]
                for time in (1, 2)
            )
            # Parents of one child are joined in the moral graph, so those pairs need no check.
            parents = all(assumptions.is_parent(parent, child) for parent in earlier for child in later)
            if parents and _mutually_dependent(assumptions, tuple(later)):
                found.append(Parameter(shape, labels))
    return found


def _order(shape: Shape) -> tuple[int, int, int, tuple[Couple, ...]]:
    """The paper's shapes in its order, then the others from the smallest."""
    place = list(SYMBOLS).index(shape.name) if shape.name in SYMBOLS else len(SYMBOLS)
    return place, len(shape.ties), shape.actors, shape.ties
