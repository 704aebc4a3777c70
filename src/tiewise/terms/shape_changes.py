"""The change statistic of any labelled shape on three actors, or star.

The toggled couple (i, j) takes the place of each tie in turn. Every other actor of the shape is then tied
only to i or j, so the rest is a product of counts of neighbours. A *program* lists those products.

Such a product also counts the ways in which several of the other actors are one node. Inclusion and exclusion
over the partitions of those actors takes them out: each part of m actors is one factor, with the weight
(-1)^(m - 1) (m - 1)!. Dividing by the shape's symmetries then counts each set of ties once.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from tiewise.arrays import Floats
from tiewise.engine.graph import Graph, count_shared, degree, find_shared, has, outgoing, step
from tiewise.engine.native import starting_at, wide
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.shapes import Shape

Condition = tuple[int, int, int]
"""A third actor is a neighbour of i (0) or j (1), in this layer, as receiver (0) or sender (1)."""
Product = tuple[int, int, tuple[tuple[Condition, ...], ...]]
"""The toggled tie's layer, its reverse's layer or -1, and the conditions of each factor."""
Program = dict[Product, float]

# `term.ints` holds the number of products, then each product: these three fields, and its factors.
_PRODUCTS, _FIRST_PRODUCT = range(2)
_TOGGLED, _REVERSE, _LENGTH, _FACTORS = range(4)
# A factor is its number of conditions, then these three fields for each.
_AT_J, _LAYER, _SENDS, _PER_CONDITION = range(4)


def _partitions(items: list[int]) -> Iterator[list[list[int]]]:
    if not items:
        yield []
        return
    for rest in _partitions(items[1:]):
        yield [[items[0]], *rest]
        for k, part in enumerate(rest):
            yield [*rest[:k], [items[0], *part], *rest[k + 1 :]]


def program(shape: Shape, layers: Sequence[int]) -> Program:
    """`layers` gives each tie's position in the term's layers."""
    layer_of = dict(zip(shape.ties, layers, strict=True))
    if not shape.directed:
        layer_of |= {(b, a): layer for (a, b), layer in layer_of.items()}
    products: Counter[Product] = Counter()
    for (a, b), layer in layer_of.items():
        others = [actor for actor in range(shape.actors) if actor not in (a, b)]
        reverse = layer_of.get((b, a), -1) if shape.directed else -1
        # The other actors must be distinct: inclusion and exclusion over the ways that they can coincide.
        for partition in _partitions(others):
            factors = [
                {
                    (end, layer_of[tie], side)
                    for k in part
                    for end, actor in enumerate((a, b))
                    for side, tie in enumerate([(actor, k), (k, actor)] if shape.directed else [(actor, k)])
                    if tie in layer_of
                }
                for part in partition
            ]
            key = layer, reverse, tuple(sorted(tuple(sorted(factor)) for factor in factors))
            products[key] += math.prod(
                (-1) ** (len(part) - 1) * math.factorial(len(part) - 1) for part in partition
            )
    symmetries = shape.symmetries(layers)
    return {product: weight / symmetries for product, weight in products.items() if weight}


def encoded(products: Program) -> tuple[list[int], list[float]]:
    """`term.ints` and `term.floats` for `run_program`."""
    ints = [len(products)]
    for layer, reverse, factors in products:
        body = [
            item
            for factor in factors
            for item in (len(factor), *(n for condition in factor for n in condition))
        ]
        ints += [layer, reverse, len(body), *body]
    return ints, list(products.values())


@Kernel
def run_program(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    code, end = term.ints, _FIRST_PRODUCT
    for number in range(code[_PRODUCTS]):
        ways = step(graph, term.layers[code[end + _TOGGLED]])
        reverse, at = code[end + _REVERSE], end + _FACTORS
        end = at + code[end + _LENGTH]
        if reverse >= 0:
            ways *= has(graph, outgoing(graph, term.layers[reverse]), j, i)
        while ways and at < end:
            conditions, first = code[at], starting_at(code, at + 1)
            at += 1 + _PER_CONDITION * conditions
            a = outgoing(graph, term.layers[first[_LAYER]]) + first[_SENDS]
            u, other = (j, i) if first[_AT_J] else (i, j)
            if conditions == 1:
                ways *= degree(graph, a, u) - has(graph, a, u, other)
                continue
            second = starting_at(first, _PER_CONDITION)
            b = outgoing(graph, term.layers[second[_LAYER]]) + second[_SENDS]
            v = j if second[_AT_J] else i
            if conditions == 2 and u != v:
                ways *= count_shared(graph, a, u, b, v)
                continue
            total = 0
            for rank in range(find_shared(graph, a, u, b, v)):
                k = wide(graph.found[rank])
                fits = int(k != other)
                for rest in range(2 * _PER_CONDITION, conditions * _PER_CONDITION, _PER_CONDITION):
                    view = outgoing(graph, term.layers[first[rest + _LAYER]]) + first[rest + _SENDS]
                    fits &= has(graph, view, j if first[rest + _AT_J] else i, k)
                total += fits
            ways *= total
        out[0] += term.floats[number] * ways
