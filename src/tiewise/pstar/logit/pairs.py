"""The pairs of nodes that a likelihood sums over: all of them, or the unusual ones and a sample of the rest.

In a large sparse network, pairs with no tie or shared partner differ only by their attributes and degrees.
They are stratified by the attributes on which they match. Each stratum's size is known exactly, so a sample
has no error at all where its pairs are alike. Where dyads are independent and the attributes have few values,
one pair of each combination is enough.
"""

from collections.abc import Iterator

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.model.binding import with_parts
from tiewise.model.classes import representatives
from tiewise.model.observed import Ties, stacked
from tiewise.network import Couples
from tiewise.pstar.logit.actor_kinds import by_answers
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Dependence

_CHUNK_CELLS = 400_000
"""Change statistics worked out at a time, which bounds the memory and the wait for Ctrl-C."""
_FEW_PAIRS = 2_000
"""Fewer pairs than this are simply listed."""
_MOST_PATHS, _PATHS_PER_NODE = 20_000_000, 40
"""With more two-paths than both of these, listing their ends takes too much memory, and they are sampled."""
_MOST_THREE_PATHS = 1_000_000
"""The same for two modes. Beyond this many, samples meet enough of their ends."""


class _Within:
    """The unordered pairs inside each of some cells, by number."""

    def __init__(self, cell: Ints, members: Ints | None = None) -> None:
        order = np.argsort(cell, kind="stable")
        self.members = order if members is None else members[order]
        sizes = np.bincount(cell)
        self.firsts = np.cumsum(sizes) - sizes
        self.starts = np.append(0, np.cumsum(sizes * (sizes - 1) // 2))
        self.count = int(self.starts[-1])

    def __getitem__(self, numbers: Ints) -> Couples:
        cell = np.searchsorted(self.starts, numbers, side="right") - 1
        numbers = numbers - self.starts[cell]
        later = ((1 + np.sqrt(8 * numbers + 1)) / 2).astype(np.int64)
        earlier = numbers - later * (later - 1) // 2
        return Couples(self.members[self.firsts[cell] + earlier], self.members[self.firsts[cell] + later])

    def drawn(self, size: int, random: np.random.Generator) -> Couples:
        """So many at random, each pair as likely as any other."""
        return self[np.sort(random.integers(self.count, size=size))]

    def chunks(self, size: int) -> Iterator[Couples]:
        return (self[np.arange(first, min(first + size, self.count))] for first in range(0, self.count, size))


class _Across(_Within):
    """The pairs inside each of some cells that join two modes, by number. Mode 0 stands first in each."""

    def __init__(self, cell: Ints, mode: Ints) -> None:
        self.members = np.argsort(2 * cell + mode, kind="stable")
        sizes = np.bincount(2 * cell + mode, minlength=2 * cell.max(initial=0) + 2)
        self.firsts, self._seconds = np.cumsum(sizes) - sizes, sizes[1::2]
        self.starts = np.append(0, np.cumsum(sizes[::2] * self._seconds))
        self.count = int(self.starts[-1])

    def __getitem__(self, numbers: Ints) -> Couples:
        cell = np.searchsorted(self.starts, numbers, side="right") - 1
        first, second = np.divmod(numbers - self.starts[cell], self._seconds[cell])
        return Couples(
            self.members[self.firsts[2 * cell] + first], self.members[self.firsts[2 * cell + 1] + second]
        )

    def drawn(self, size: int, random: np.random.Generator) -> Couples:
        """A Latin hypercube sample, in which each mode's nodes take even turns.

        A far pair's row is mostly a sum of what its two ends bring, and the sample has little error in those.
        """
        rows, columns = (
            np.array([np.arange(size), random.permutation(size)]) + random.random((2, size))
        ) / size
        numbers = np.minimum((rows * self.count).astype(np.int64), self.count - 1)
        cell = np.searchsorted(self.starts, numbers, side="right") - 1
        seconds = self._seconds[cell]
        first = numbers - (numbers - self.starts[cell]) % seconds
        return self[first + np.minimum((columns * seconds).astype(np.int64), seconds - 1)]


def _possible(cell: Ints, mode: Ints | None) -> _Within:
    """The pairs inside these cells that can have a tie."""
    return _Within(cell) if mode is None else _Across(cell, mode)


def _three_path_ends(links: Couples, nodes: int) -> Couples:
    """With two modes, the pairs whose tie would close a cycle of four; or none, if they are many."""
    degrees = links.sent(nodes, directed=False)
    if degrees[links.source] @ degrees[links.target] > _MOST_THREE_PATHS:
        return Couples.none()
    from scipy.sparse import csr_array

    ties = csr_array((np.ones(len(links)), (links.source, links.target)), shape=(nodes, nodes))
    return Couples(*np.array((ties @ ties.T @ ties).nonzero(), np.int64))


def _sees_other_dyads(problem: Problem) -> bool:
    nearby = any(own.given_nearby and not own.within_dyad for own in with_parts(problem.binding.counts))
    return nearby or problem.dependence is Dependence.NETWORK


def _near_pairs(problem: Problem, marks: Ties | None = None) -> Couples:
    """Those with any tie or mark, and where the terms can see it, those with a shared partner."""
    near = [*problem.ties.values(), *(problem.marks if marks is None else marks).values()]
    if _sees_other_dyads(problem):
        links = stacked(problem.ties[base] for base in problem.binding.bases).ascending().distinct()
        paths = _Within(np.append(links.source, links.target), np.append(links.target, links.source))
        if problem.network.two_mode:
            near.append(_three_path_ends(links, problem.frame.nodes))
        elif paths.count <= max(_MOST_PATHS, _PATHS_PER_NODE * problem.frame.nodes):
            near += (ends.ascending().distinct() for ends in paths.chunks(_CHUNK_CELLS))
    return stacked(near).ascending().distinct()


class Pairs:
    """Strata of up to `affordable` pairs are listed whole. Each such pair has its lower node first.

    The far pairs may be `represented` by a few. `width` is the statistics that a row keeps, if not all.
    """

    def __init__(
        self, problem: Problem, affordable: int, random: np.random.Generator, width: int | None = None
    ) -> None:
        self._random = random
        self._size = max(_CHUNK_CELLS // (width or len(problem.binding.names)), 200)
        self._cells = problem.partitions
        mode = problem.frame.mode
        self._within: dict[tuple[int, ...], _Within] = {(): _possible(self._cells[()], mode)}
        self._far: dict[tuple[int, ...], int] = {}
        self._near = None
        self._standing: tuple[Couples, Floats] = Couples.none(), np.zeros(0)
        kinds, marks = problem.kinds, problem.marks
        if combinations := self._few_combinations(problem, kinds, affordable):
            finer, fewer = by_answers(problem)
            if finer is not kinds and (more := self._few_combinations(problem, finer, affordable)):
                kinds, marks, combinations = finer, fewer, more
            self._within, self._near = {}, _near_pairs(problem, marks)
            standing, counts = representatives(kinds, combinations, self._near, random)
            self._standing = standing.ascending(), counts
        elif self._within[()].count > affordable:
            self._within = {subset: _possible(cell, mode) for subset, cell in self._cells.items()}
            self._near = near = _near_pairs(problem)
            for subset, within in self._within.items():
                if within.count > affordable:
                    # Inclusion and exclusion: pairs that match on these attributes and on no other.
                    wider = [
                        (len(other), each.count)
                        for other, each in self._within.items()
                        if set(subset) <= set(other)
                    ]
                    total = sum((-1) ** (length - len(subset)) * count for length, count in wider)
                    self._far[subset] = total - int(self._in_stratum(subset, near).sum())

    def _few_combinations(self, problem: Problem, kinds: Ints, affordable: int) -> Couples | None:
        """The pairs of kinds within blocks, if those decide a far pair's row and save work."""
        frame, pairs = problem.frame, self._within[()].count
        if _sees_other_dyads(problem) or problem.constraints or pairs < _FEW_PAIRS:
            return None
        each, examples = np.unique(kinds, return_index=True)
        unlike = _possible(self._cells[()][examples], None if frame.mode is None else frame.mode[examples])
        if unlike.count > min(affordable, pairs // 4):
            return None
        combinations = unlike[np.arange(unlike.count)].ascending()
        return stacked([Couples(each, each), combinations]) if frame.mode is None else combinations

    def _in_stratum(self, subset: tuple[int, ...], pairs: Couples) -> Bools:
        fits: Bools = self._cells[()][pairs.source] == self._cells[()][pairs.target]
        for single, cell in self._cells.items():
            if len(single) == 1:
                fits &= (cell[pairs.source] == cell[pairs.target]) == (single[0] in subset)
        return fits

    def _far_part(self, subset: tuple[int, ...], pairs: Couples) -> Couples:
        assert self._near is not None
        return pairs[self._in_stratum(subset, pairs)] - self._near

    @property
    def sampled(self) -> bool:
        return any(self._far.values())

    def listed(self) -> Iterator[Couples]:
        """In chunks, the pairs that are not left to `represented` or `sample`."""
        if self._near is None:
            yield from self._within[()].chunks(self._size)
            return
        yield from (self._near[first : first + self._size] for first in range(0, len(self._near), self._size))
        for subset in self._within.keys() - self._far.keys():
            yield from (self._far_part(subset, pairs) for pairs in self._within[subset].chunks(self._size))

    def represented(self) -> Iterator[tuple[Couples, Floats]]:
        """In chunks, pairs that stand exactly for those not `listed`, each with its number of them."""
        pairs, counts = self._standing
        for first in range(0, len(pairs), self._size):
            yield pairs[first : first + self._size], counts[first : first + self._size]

    def sample(self, size: int) -> tuple[Couples, Floats]:
        """About `size` pairs, with weights that make them stand for all that are not `listed`."""
        strata = {subset: count for subset, count in self._far.items() if count}
        parts, weights = [], []
        for subset, count in strata.items():
            within = self._within[subset]
            draws = min(
                max(min(size, self._size) // len(strata), 20 * within.count // count), 10 * self._size
            )
            parts.append(self._far_part(subset, within.drawn(draws, self._random)))
            weights.append(np.full(len(parts[-1]), count / max(len(parts[-1]), 1)))
        return stacked(parts), np.concatenate(weights)
