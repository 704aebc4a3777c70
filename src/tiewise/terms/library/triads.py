"""The triad census, and paths and cycles that reach beyond three actors."""

from dataclasses import replace
from functools import cache

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import inlined
from tiewise.engine.graph import (
    Graph,
    count_shared,
    degree,
    has,
    incoming,
    neighbour,
    outgoing,
    present,
    step,
)
from tiewise.engine.native import starting_at, wide
from tiewise.engine.statistics import Kernel, Term
from tiewise.formula import Call, Formula
from tiewise.terms.context import Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.derived import symmetrized
from tiewise.terms.levels import Levels, Positions, chosen
from tiewise.terms.library.configurations import from_program, shape_count
from tiewise.terms.registry import alias, term
from tiewise.terms.shape_changes import program
from tiewise.terms.shapes import NAMED
from tiewise.terms.triad_types import TRIAD_CODES, TRIAD_TYPES, types_by_code
from tiewise.terms.weights import whole_numbers

_MAX_CYCLE = 8
"""The work of a toggle grows as the degree to the power of the length less 2."""
_MAX_WALKS = 1e9
"""With more walks than this, even one count of the observed cycles would take many seconds."""

_BITS = [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)]
"""The ties of a triad's code, where 0 and 1 are i and j. The lowest bit is the toggled tie."""
_TOGGLED, _REVERSE, _ONE_WAY_EACH = 0b000001, 0b000010, 0b010101
_FROM_I, _FROM_J = _BITS.index((0, 2)), _BITS.index((1, 2))

# For `_by_triad`, `term.ints` holds the column of each code, or -1, then the size of each node's block.
_BLOCK_SIZES = TRIAD_CODES
# For `_by_cycle`, it holds only the length.
_LENGTH = 0


@cache
def _triad_types(directed: bool) -> Ints:
    """The type of each code. Undirected, it is the number of ties."""
    if not directed:
        return np.array([(code & _ONE_WAY_EACH).bit_count() for code in range(TRIAD_CODES)])
    return types_by_code(_BITS)


@inlined
def _move_triads(term: Term, code: int, number: int, out: Floats) -> None:
    """So many triads leave the type of `code` for the type that has the toggled tie too."""
    for column, sign in ((term.ints[code], -1), (term.ints[code | _TOGGLED], 1)):
        if column >= 0:
            out[column] += sign * number


@inlined
def _sends(graph: Graph, layer: int, i: int, k: int) -> int:
    """Whether there is a tie from i to k. In a large block a list may be searched, so take the shorter."""
    sent, received = outgoing(graph, layer), incoming(graph, layer)
    if graph.words or degree(graph, sent, i) <= degree(graph, received, k):
        return has(graph, sent, i, k)
    return has(graph, received, k, i)


@inlined
def _links(graph: Graph, layer: int, i: int, k: int) -> int:
    """One bit for the tie from i to k, and the next for its reverse."""
    return _sends(graph, layer, i, k) | _sends(graph, layer, k, i) << 1


@inlined
def _mutual_partners(graph: Graph, layer: int, i: int) -> int:
    sent, received = outgoing(graph, layer), incoming(graph, layer)
    if not graph.directed:
        return degree(graph, sent, i)
    if graph.words or not (degree(graph, sent, i) and degree(graph, received, i)):
        return count_shared(graph, sent, i, received, i)
    # Each receiver's rank is noted in scratch space. What an earlier call left there fails the last test.
    ranks, total = starting_at(graph.found, -wide(graph.first[i])), 0
    for rank in range(degree(graph, sent, i)):
        ranks[neighbour(graph, sent, i, rank)] = rank
    for rank in range(degree(graph, received, i)):
        k = neighbour(graph, received, i, rank)
        total += 0 <= ranks[k] < degree(graph, sent, i) and neighbour(graph, sent, i, wide(ranks[k])) == k
    return total


@Kernel
def _by_triad(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """Each third actor makes one triad with i and j.

    Those tied to the one with fewer ties are moved one by one. The others are moved all at once, by how they
    are tied to the `hub`, which its degrees tell.
    """
    layer = term.layers[0]
    sent, received, sign = outgoing(graph, layer), incoming(graph, layer), step(graph, layer)
    hub, other, hub_bit, other_bit = i, j, _FROM_I, _FROM_J
    if degree(graph, sent, i) + degree(graph, received, i) < degree(graph, sent, j) + degree(
        graph, received, j
    ):
        hub, other, hub_bit, other_bit = j, i, _FROM_J, _FROM_I
    reverse, between = _REVERSE * _sends(graph, layer, j, i), _links(graph, layer, hub, other)
    # The hub's ties to third actors that are not yet moved.
    both = _mutual_partners(graph, layer, hub) - (between == 3)
    sends, gets = degree(graph, sent, hub) - (between & 1), degree(graph, received, hub) - (between >> 1)
    left = term.ints[_BLOCK_SIZES + i] - 2
    for side in range(1 + graph.directed):
        view = received if side else sent
        for rank in range(degree(graph, view, other)):
            k = neighbour(graph, view, other, rank)
            own = _links(graph, layer, other, k)
            # A neighbour on both sides counts on the first.
            if k != hub and not side & own:
                links = _links(graph, layer, hub, k)
                _move_triads(term, reverse | links << hub_bit | own << other_bit, sign, out)
                sends, gets, both, left = (
                    sends - (links & 1),
                    gets - (links >> 1),
                    both - (links == 3),
                    left - 1,
                )
    _move_triads(term, reverse, sign * (left - sends - gets + both), out)
    _move_triads(term, reverse | 1 << hub_bit, sign * (sends - both), out)
    _move_triads(term, reverse | 2 << hub_bit, sign * (gets - both), out)
    _move_triads(term, reverse | 3 << hub_bit, sign * both, out)


def _census(context: Context, names: list[str], labels: list[str], column_of_type: list[int]) -> Count:
    frame = context.frame
    sizes = np.bincount(frame.block, context.nodes)[frame.block]
    ints = np.append(np.array(column_of_type)[_triad_types(context.directed)], sizes)

    def empty(sizes: Ints) -> Floats:
        return np.outer(sizes * (sizes - 1.0) * (sizes - 2) / 6, np.arange(len(names)) == column_of_type[0])

    return Count(_by_triad, names, labels, [context.layer], ints, empty=empty, non_negative=True)


def triad_names(directed: bool) -> list[str]:
    return list(TRIAD_TYPES) if directed else list("0123")


@term("triadcensus")
def triadcensus(context: Context, levels: Levels = None) -> Count:
    """Triads of each of the 16 types (Davis & Leinhardt 1972) but the empty one; undirected, by ties.

    `levels` takes the types' names, or their numbers from 0.
    """
    types = triad_names(context.directed)
    if isinstance(levels, Formula):
        raise context.error(f'List the types to keep, as in levels=c("{types[1]}", "{types[2]}") or 1:2.')
    given = levels.arguments[0] if isinstance(levels, Call) and levels.arguments else levels
    numbers = [item for item in (given if isinstance(given, tuple) else [given]) if type(item) is int]
    if numbers and (isinstance(levels, Call) or min(numbers) < 0):
        raise context.error(
            "In R a negative number, or one in I(), means another type of triad than it seems to. List the "
            f'types to keep, as in levels=c("{types[1]}", "{types[2]}") or levels=1:2.'
        )
    if numbers and len(numbers) == np.size(np.array(given, object)):
        levels = tuple(number + 1 for number in numbers)
    kept = chosen(context, types, -1 if levels is None else levels)
    names, labels = [f"triadcensus.{types[k]}" for k in kept], [f"Triads of type {types[k]}" for k in kept]
    return _census(context, names, labels, [kept.index(k) if k in kept else -1 for k in range(len(types))])


@term("balance")
def balance(context: Context) -> Count:
    """Balanced triads: types 102 and 300; undirected, those with one tie or three."""
    balanced = ("102", "300") if context.directed else ("1", "3")
    column_of_type = [0 if name in balanced else -1 for name in triad_names(context.directed)]
    return _census(context, ["balance"], ["Balanced triads"], column_of_type)


@term("nearsimmelian", suits="directed", instead="kstar(2)")
def nearsimmelian(context: Context) -> Count:
    """Triads with five of the six ties: type 210."""
    column_of_type = [0 if name == "210" else -1 for name in TRIAD_TYPES]
    return _census(context, ["nearsimmelian"], ["Triads with five of the six ties"], column_of_type)


@term("transitive", suits="directed", instead="triangle", picture="0>1: 1>2: 0>2:")
def transitive(context: Context) -> Count:
    """Two-paths i→j→k with the tie i→k. As R computes it, it equals `ttriple`: it counts no triads."""
    return replace(shape_count(context, NAMED["ttriple"], None), names=["transitive"])


def _unclosed(context: Context, name: str, label: str, path: str, closed: str, paths_each: int) -> Count:
    """The two-paths, less those in each closed shape."""
    products = program(NAMED[path], [0] * 2)
    products |= {key: -paths_each * weight for key, weight in program(NAMED[closed], [0] * 3).items()}
    return replace(
        from_program(name, label, [context.layer], products, Dependence.NETWORK), non_negative=True
    )


@term("intransitive", suits="directed", instead="opentriad", picture="0>1: 1>2:")
def intransitive(context: Context) -> Count:
    """Two-paths i→j→k between distinct actors, without the tie i→k."""
    return _unclosed(context, "intransitive", "Two-path that no tie closes", "twopath", "ttriple", 1)


@term("opentriad", suits="undirected", instead="intransitive", picture="0-1: 1-2:")
def opentriad(context: Context) -> Count:
    """Triads with exactly two ties."""
    return _unclosed(context, "opentriad", "Two-path that no tie closes", "kstar2", "-triangle", 3)


@Kernel
def _by_cycle(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """Count the simple paths from j back to i, depth first."""
    layer, length = term.layers[0], term.ints[_LENGTH]
    view = outgoing(graph, layer)
    # Later terms have not run yet, so the space after ours is free if we leave it cleared.
    path, ranks = starting_at(out, 1), starting_at(out, 1 + length)
    path[0], depth = j, 0
    while depth >= 0:
        node, rank = int(path[depth]), int(ranks[depth])
        if depth == length - 2 or rank == degree(graph, view, node):
            out[0] += step(graph, layer) * (depth == length - 2) * has(graph, view, node, i)
            path[depth] = ranks[depth] = 0
            depth -= 1
            continue
        ranks[depth] += 1
        k = neighbour(graph, view, node, rank)
        seen = k == i
        for earlier in range(depth):
            seen |= path[earlier] == k
        if not seen:
            depth += 1
            path[depth] = k


def _walks(context: Context, length: int) -> float:
    """The walks of so many ties in the data, which is about the work of counting cycles of one more."""
    ties, walks = context.observed(), np.ones(context.frame.nodes)
    ties = ties if context.directed else ties | ties.reversed()
    for _ in range(length):
        walks = np.bincount(ties.source, walks[ties.target], len(walks)).astype(float)
    return float(walks.sum())


@term("cycle(4)", picture="0>1: 1>2: 2>3: 3>0:")
def cycle(context: Context, k: int | tuple[int, ...], semi: bool = False) -> list[Count]:
    """Cycles through `k` distinct actors, for k up to 8. Time grows as the degree to the power k - 2.

    With `semi=TRUE`, the directions of the ties are ignored.
    """
    if semi and context.directed:
        counts = [symmetrized(count, "weak") for count in cycle(context.undirected("cycle"), k)]
        return [
            replace(own, names=[f"semi{own.names[0]}"], labels=[f"{own.labels[0]}, in any directions"])
            for own in counts
        ]
    lengths = whole_numbers(context, k, 2 if context.directed else 3)
    if list(lengths) != sorted(lengths):
        raise context.error(
            "List the lengths from the shortest. In any other order, R mislabels their counts."
        )
    if max(lengths) > _MAX_CYCLE:
        raise context.error(f"A cycle may have {_MAX_CYCLE} actors at most.")
    if _walks(context, max(lengths) - 1) > _MAX_WALKS:
        raise context.error(
            f"Cycles of {max(lengths)} would take too long to count among so many ties. Use shorter ones, "
            "or gwdsp."
        )
    return [
        Count(
            _by_cycle,
            [f"cycle{length}"],
            [f"Cycle of {length} actors"],
            [context.layer],
            [length],
            dependence=Dependence.DYAD if length == 2 else Dependence.NETWORK,
            increasing=True,
        )
        for length in lengths
    ]


@Kernel
def _by_trail(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    layer = term.layers[0]
    view, held = outgoing(graph, layer), present(graph, layer)
    trails = (degree(graph, view, i) - held) * (degree(graph, view, j) - held)
    for node, other in ((i, j), (j, i)):
        for rank in range(degree(graph, view, node)):
            k = neighbour(graph, view, node, rank)
            trails += (k != other) * (degree(graph, view, k) - 1)
    out[0] += step(graph, layer) * trails


@Kernel
def _by_directed_trail(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """A trail is a middle tie a→b, another tie of a and another of b. `term.ints` says which are sent.

    Their number is the sum over ties of the product of two degrees, each less the middle tie if it has it.
    """
    layer = term.layers[0]
    sent, received, held = outgoing(graph, layer), incoming(graph, layer), present(graph, layer)
    reverse = has(graph, sent, j, i)
    for column in range(term.width):
        a_sends, b_sends = term.ints[2 * column], term.ints[2 * column + 1]
        at_a, at_b = sent if a_sends else received, sent if b_sends else received
        trails = (degree(graph, at_a, i) - held * a_sends) * (degree(graph, at_b, j) - held * (1 - b_sends))
        # As the first tie, it meets each middle tie that leaves its own a; as the last, each that enters b.
        a, b = i if a_sends else j, i if b_sends else j
        for rank in range(degree(graph, sent, a)):
            k = neighbour(graph, sent, a, rank)
            trails += (a != i or k != j) * (degree(graph, at_b, k) - (1 - b_sends) - held * (k == b))
        for rank in range(degree(graph, received, b)):
            k = neighbour(graph, received, b, rank)
            trails += (b != j or k != i) * (degree(graph, at_a, k) - a_sends - held * (k == a))
        # In RRR, the reverse tie gains at both ends, but each of the two loses the trail i→j→i→j.
        trails -= reverse * (b_sends > a_sends)
        out[column] += step(graph, layer) * trails


@term("threetrail", picture="0-1: 1-2: 2-3:")
def threetrail(context: Context, keep: Positions = None, levels: Levels = None) -> Count:
    """Trails of three distinct ties. A triangle holds three of them.

    Directed ones are RRR (i→j→k→l), RRL (i→j→k←l), LRR (i←j→k→l) and LRL (i←j→k←l). `levels` chooses.
    """
    if not context.directed:
        return Count(_by_trail, ["threetrail"], ["Trail of three ties"], [context.layer], increasing=True)
    types = ["RRR", "RRL", "LRR", "LRL"]
    kept = [types[k] for k in chosen(context, types, levels if keep is None else keep)]
    arrows = [["→" if letter == "R" else "←" for letter in name] for name in kept]
    names, labels = (
        [f"threetrail.{name}" for name in kept],
        ["Trail: i{}j{}k{}l".format(*own) for own in arrows],
    )
    sends = [(name[0] == "L", name[2] == "R") for name in kept]
    return Count(_by_directed_trail, names, labels, [context.layer], sends, increasing=True)


alias("threetrail", "threepath")
