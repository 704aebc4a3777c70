"""Products of terms."""

import itertools
import math
from dataclasses import replace
from functools import partial, reduce
from typing import Literal

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import inlined
from tiewise.engine.graph import Graph, step
from tiewise.engine.native import call, starting_at
from tiewise.engine.statistics import Kernel, Term
from tiewise.formula import Formula
from tiewise.formula.parser import MAX_FACTORS
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.derived import when_empty
from tiewise.terms.levels import Levels, chosen, doubtful_choice, factor
from tiewise.terms.library.attributes import same_level
from tiewise.terms.nodes import Nodes
from tiewise.terms.registry import term

_MOST_LEVELS = 50
"""Each level needs a layer of its own, and the graph has room for only so many."""

# `term.ints` starts with two addresses for each of `Count.parts`. The count's own `ints` follow.
_KERNEL, _TERM, _PER_PART = range(3)
_FIRST_WIDTH, _SECOND_WIDTH = 2 * _PER_PART, 2 * _PER_PART + 1
"""Of `_product`, which has two parts."""
_PART_WIDTH, _WANTED = _PER_PART, _PER_PART + 1
"""Of `_one_column`, which has one."""


@inlined
def _call_part(graph: Graph, term: Term, part: int, i: int, j: int, out: Floats) -> None:
    at = _PER_PART * part
    call(term.ints[at + _KERNEL], (graph, term.ints[at + _TERM], i, j, out))


@Kernel
def _product(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    sign = step(graph, term.layers[0])
    first_width, second_width = term.ints[_FIRST_WIDTH], term.ints[_SECOND_WIDTH]
    # Later terms have not run yet, so the space after ours is free if we leave it cleared.
    first = starting_at(out, term.width)
    second = starting_at(first, first_width)
    _call_part(graph, term, 0, i, j, first)
    _call_part(graph, term, 1, i, j, second)
    for b in range(second_width):
        for a in range(first_width):
            out[b * first_width + a] += sign * first[a] * second[b]
    for k in range(first_width + second_width):
        first[k] = 0.0


def product(context: Context, first: Count, second: Count) -> Count:
    """The term whose change statistics are the products of two terms', the first's varying fastest."""
    context.limit(len(first.names) * len(second.names))
    names = [f"{a}:{b}" for b in second.names for a in first.names]
    labels = [f"{a} × {b[0].lower()}{b[1:]}" for b in second.labels for a in first.labels]
    scale = first.scale * second.scale
    if first.decay is not None or second.decay is not None:
        raise context.error(
            "A term with an estimated decay cannot interact. Fix its decay, as in gwesp(0.5)."
        )
    if first.per_block or second.per_block:
        return replace(
            first if second.per_block else second,
            names=names,
            labels=labels,
            scale=scale,
            operator_scale=first.operator_scale * second.operator_scale,
            factors=[first, second],
        )
    bases = {base for layer in (*first.layers, *second.layers) for base in layer.bases}
    modelled, *others = filter(context.is_modelled, bases)
    if others:
        raise context.error(
            "A product takes the ties of one modelled relation. For several among some of the actors, use "
            "S()."
        )
    return Count(
        _product,
        names,
        labels,
        [context.operator[1] if context.operator else modelled],
        [len(first.names), len(second.names)],
        dependence=max(first.dependence, second.dependence),
        symmetric=first.symmetric and second.symmetric,
        cells=second.cells,
        scale=scale,
        nodes=context.nodes,
        parts=[first, second],
        operator_scale=first.operator_scale * second.operator_scale,
        factors=[first, second],
    )


def is_product(count: Count) -> bool:
    return count.kernel is _product


def within_levels(context: Context, count: Count, attr: AttributeName | None, levels: Levels = None) -> Count:
    """A count of connected shapes, kept to those whose actors all have the same value of `attr`."""
    if attr is None:
        return count
    found = factor(context, attr, only_cells=True)
    doubt = doubtful_choice(found, levels, chosen(context, found.levels, levels))
    names = [f"{name}.{found.name}{doubt}" for name in count.names]
    labels = [f"{label}, all of the same {found.words}" for label in count.labels]
    return replace(same_level(context, count, attr, levels), names=names, labels=labels)


def in_each_level(
    context: Context, count: Count, attr: AttributeName | None, diff: bool, levels: Levels
) -> list[Count]:
    """`within_levels`, or with `diff` the count among the actors of each level."""
    if attr is None or not diff:
        return [within_levels(context, count, attr, levels)]
    found, among = factor(context, attr), True if context.nodes is None else context.nodes
    if len(kept := chosen(context, found.levels, levels)) > _MOST_LEVELS:
        raise context.error(f"{found.name!r} has {len(kept):,} levels; the limit here is {_MOST_LEVELS}.")
    return [
        replace(
            count,
            names=[f"{name}.{found.name}.{found.levels[k]}" for name in count.names],
            labels=[f"{label}, all with {found.words} {found.level_words[k]}" for label in count.labels],
            nodes=(found.codes == k) & among,
            cells=found.cells,
        )
        for k in kept
    ]


def _plain(context: Context, count: Count) -> bool:
    return count.dependence is Dependence.NONE and count.nodes is context.nodes and count.offset is None


def _weights_dyads(context: Context, dyadic: Count, weight: Count) -> bool:
    """A sum over dyads can be weighted by what is the same for both ties, as in `mutual:nodematch("a")`."""
    plain = _plain(context, replace(dyadic, dependence=Dependence.NONE)) and _plain(context, weight)
    return plain and dyadic.dependence is Dependence.DYAD and weight.symmetric and dyadic.empty is None


def _interact(context: Context, first: Count, second: Count) -> Count:
    scaled, plain = first.per_block or second.per_block, _plain(context, first) and _plain(context, second)
    if not (
        scaled or plain or _weights_dyads(context, first, second) or _weights_dyads(context, second, first)
    ):
        raise context.error(
            "Only terms that depend on no other tie can interact, except with timecov() or groupcov(), and "
            "mutual with a term that is the same both ways, such as nodematch or absdiff. "
            'For a shape among some of the actors, write S(~mutual, ~sex == "girl").'
        )
    return product(context, first, second)


@Kernel
def _one_column(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    width, wanted = term.ints[_PART_WIDTH], term.ints[_WANTED]
    every = starting_at(out, 1)
    _call_part(graph, term, 0, i, j, every)
    out[0] += every[wanted]
    for k in range(width):
        every[k] = 0.0


def statistic(count: Count, k: int) -> Count:
    """One statistic of a count with no estimated decay, as a count of its own."""
    if len(count.names) == 1:
        return count
    factors, whole = [], count.empty
    if len(count.factors) == 1:
        factors = [statistic(count.factors[0], k)]
    elif count.factors:
        first, second = count.factors
        factors = [statistic(first, k % len(first.names)), statistic(second, k // len(first.names))]
    return replace(
        count,
        kernel=_one_column,
        names=[count.names[k]],
        labels=[count.labels[k]],
        ints=[len(count.names), k],
        floats=(),
        parts=[count],
        factors=factors,
        excerpt=True,
        empty=whole and (lambda sizes: whole(sizes)[:, [k]]),
        offset=count.offset and count.offset[k : k + 1],
        pictures=count.pictures[k : k + 1],
        passages=[0] if k in count.passages else [],
    )


def _crossed(context: Context, firsts: list[Count], seconds: list[Count]) -> list[Count]:
    """Every product in R's order: all the statistics of the first factor, for each of the second in turn."""
    if len(firsts) > 1 and all(_plain(context, count) and count.decay is None for count in seconds):
        seconds = [statistic(second, k) for second in seconds for k in range(len(second.names))]
    return [_interact(context, first, second) for second in seconds for first in firsts]


@term('interaction(c(~nodematch("discipline"), ~nodecov("citations")))')
def interaction(
    context: Context, factors: tuple[Formula, ...], order: Literal["terms", "R"] = "terms"
) -> list[Count]:
    """Usually written `a:b`: the product of terms that depend on no other tie. `a*b` is `a + b + a:b`.

    One factor may be `mutual` or `asymmetric`, if the others are the same for a tie and its reverse.

    Where a factor is a sum, the products come term by term. `a:b` stands for `order="R"`, in which the first
    factor's statistics vary fastest.
    """
    if len(factors) > MAX_FACTORS:
        raise context.error(f"A product may have {MAX_FACTORS} factors at most.")
    bound = list(map(context.bind, factors))
    context.limit(math.prod(sum(len(count.names) for count in counts) for counts in bound))
    if order == "R":
        return reduce(partial(_crossed, context), bound)
    return [reduce(partial(_interact, context), counts) for counts in itertools.product(*bound)]


# `term.floats` holds the number of parts and of their statistics, then the weights, then each block's scales.
_PARTS, _INPUTS, _WEIGHTS = range(3)


@Kernel
def _weighted_sums(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """After the parts' addresses, `term.ints` holds their widths and each node's block."""
    parts, inputs = int(term.floats[_PARTS]), int(term.floats[_INPUTS])
    widths, weights = starting_at(term.ints, _PER_PART * parts), starting_at(term.floats, _WEIGHTS)
    scales = starting_at(weights, (term.width + widths[parts + i]) * inputs)
    # Later terms have not run yet, so the space after ours is free if we leave it cleared.
    changes, first = starting_at(out, term.width), 0
    for part in range(parts):
        _call_part(graph, term, part, i, j, starting_at(changes, first))
        first += widths[part]
    for k in range(inputs):
        change, changes[k] = scales[k] * changes[k], 0.0
        for column in range(term.width if change else 0):
            out[column] += weights[column * inputs + k] * change


def sums_of(frame: Nodes, parts: list[Count], weights: Floats, names: list[str], labels: list[str]) -> Count:
    """A sum of the parts' statistics for each row of `weights`."""
    blocks = len(frame.block_sizes)
    scales = np.column_stack([np.broadcast_to(part.scale, blocks) for part in parts for _ in part.names])
    positive = bool(np.all(weights >= 0) and np.all(scales >= 0))

    def empty(_: Ints) -> Floats:
        return np.asarray(when_empty(frame, parts) * scales @ weights.T)

    return Count(
        _weighted_sums,
        names,
        labels,
        list(dict.fromkeys(layer for part in parts for layer in part.layers)),
        np.append([len(part.names) for part in parts], frame.block),
        np.concatenate([[len(parts), scales.shape[1]], weights.ravel(), scales.ravel()]),
        max(part.dependence for part in parts),
        reads_block=any(part.reads_block for part in parts),
        symmetric=all(part.symmetric for part in parts),
        empty=empty if any(part.empty for part in parts) else None,
        increasing=positive and all(part.increasing for part in parts),
        non_negative=positive and all(part.increasing or part.non_negative for part in parts),
        parts=parts,
    )
