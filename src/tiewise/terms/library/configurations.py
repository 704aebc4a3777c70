"""Counts of small shapes, whose ties can be labelled by wave and relation (Robins & Pattison 2001)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import and_

from tiewise.arrays import Floats
from tiewise.engine.graph import Graph, step
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import AttributeName, Context, TieLabels
from tiewise.terms.count import Count, Dependence
from tiewise.terms.layers import Layer
from tiewise.terms.levels import Levels, Positions, factor, refuse_pooling
from tiewise.terms.library.attributes import _level_ends, nodematch
from tiewise.terms.library.interactions import in_each_level, product
from tiewise.terms.registry import Suits, alias, term
from tiewise.terms.shape_changes import Program, encoded, program, run_program
from tiewise.terms.shapes import NAMED, Shape, joined

WORDS = {
    "edges": "Tie",
    "mutual": "Reciprocity",
    "twopath": "Two-path",
    "ttriple": "Transitive triple",
    "ctriple": "Cyclic triple",
    "triangle": "Triangle",
    "simmelian": "Fully mutual triad",
    "ostar": "Out-star",
    "istar": "In-star",
    "kstar": "Star",
}
_DYADIC = ("edges", "mutual")
_MARKOV = (*_DYADIC, "ostar2", "istar2", "twopath", "ttriple", "ctriple")

# `term.ints` holds only the number of layers, and `term.floats` the weight of each.
_LAYER_COUNT = 0


@Kernel
def _weighted_ties(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    for k in range(term.ints[_LAYER_COUNT]):
        out[0] += term.floats[k] * step(graph, term.layers[k])


def tie_count(name: str, label: str, weights: dict[Layer, float]) -> Count:
    """The numbers of ties in some layers, weighted and added."""
    return Count(
        _weighted_ties, [name], [label], [*weights], [len(weights)], [*weights.values()], Dependence.NONE
    )


def from_program(
    name: str, label: str, layers: Sequence[Layer], products: Program, dependence: Dependence
) -> Count:
    return Count(run_program, [name], [label], layers, *encoded(products), dependence, given_nearby=True)


def shape_count(context: Context, shape: Shape, ties: TieLabels) -> Count:
    """The number of copies of a labelled shape: sets of ties, however their actors are ordered."""
    given = [""] * len(shape.ties) if ties is None else context.tie_labels(ties, len(shape.ties))
    shape, labels = shape.canonical(given)
    name = shape.name or "configuration." + "_".join(f"{a}{b}" for a, b in shape.ties)
    words = WORDS.get(name.rstrip("2345"), "Configuration")
    layers = [context.layer if ties is None else context.labelled(label) for label in labels]
    if ties is not None or not shape.name:
        arrows = ["ijklmn"[a] + ("→" if shape.directed else "–") + "ijklmn"[b] for a, b in shape.ties]
        states = [context.label_words(label) if label else "" for label in labels]
        words += ": " + ", ".join(
            f"{arrow} {state}".strip() for arrow, state in zip(arrows, states, strict=True)
        )
    if ties is not None:
        name += f".{joined(labels)}"
    modelled = [
        frozenset(tie) for tie, layer in zip(shape.ties, layers, strict=True) if context.is_modelled(layer)
    ]
    if len(set(modelled)) > 1:
        dependence = Dependence.NETWORK
    else:
        dependence = Dependence.DYAD if len(modelled) > 1 else Dependence.NONE
    if len(layers) == 1:
        count = tie_count(name, words, {layers[0]: 1.0})
    else:
        count = from_program(name, words, layers, program(shape, list(map(layers.index, layers))), dependence)
    within_dyad = len(set(map(frozenset, shape.ties))) == 1
    return replace(count, increasing=True, within_dyad=within_dyad, pictures=[shape.picture(labels)])


@term("edges", picture="0>1:")
def edges(context: Context, *, ties: TieLabels = None) -> Count:
    """The number of ties. `ties="c"` counts those that were present at the wave before too."""
    count = shape_count(context, NAMED["edges" if context.directed else "-edges"], ties)
    return replace(count, labels=["Density: any tie"]) if ties is None else count


def _matching(
    context: Context, count: Count, attr: AttributeName, diff: bool, levels: Levels, infix: str
) -> Count:
    """A count of dyads, kept to those that match as in `nodematch`."""
    match = nodematch(context, attr, diff, levels=levels)
    names = [count.names[0] + infix + name.removeprefix("nodematch") for name in match.names]
    kept = product(context, count, match)
    return replace(kept, names=names, increasing=count.increasing, non_negative=count.non_negative)


@term("mutual", suits="directed", instead="edges: every undirected tie is mutual", picture="0>1: 1>0:")
def mutual(
    context: Context,
    same: AttributeName | None = None,
    by: AttributeName | None = None,
    diff: bool = False,
    keep: Positions = None,
    levels: Levels = None,
    *,
    ties: TieLabels = None,
) -> Count:
    """Pairs with a tie each way: i→j, j→i. `same` keeps those that match on an attribute, as `nodematch`.

    `by` counts instead, for each level, how many of those pairs' actors have it.
    """
    count, levels = shape_count(context, NAMED["mutual"], ties), levels if keep is None else keep
    if same is not None and by is not None:
        raise context.error("Give same= or by=, not both.")
    if by is not None:
        found = factor(context, by)
        ends = _level_ends(context, "node", found, levels, f"{count.names[0]}.by.{found.name}.")
        return replace(product(context, count, ends), names=ends.names, increasing=True)
    return count if same is None else _matching(context, count, same, diff, levels, ".same" if diff else "")


@term("asymmetric", suits="directed", picture="0>1:")
def asymmetric(
    context: Context,
    attr: AttributeName | None = None,
    diff: bool = False,
    keep: Positions = None,
    levels: Levels = None,
) -> Count:
    """Pairs with a tie one way only. `attr` keeps those that match on an attribute, as `nodematch`."""
    returned = {key: -2 * weight for key, weight in program(NAMED["mutual"], [0, 0]).items()}
    products = program(NAMED["edges"], [0]) | returned
    count = from_program("asymmetric", "Tie that is not returned", [context.layer], products, Dependence.DYAD)
    count = replace(count, non_negative=True, within_dyad=True)
    return (
        count if attr is None else _matching(context, count, attr, diff, levels if keep is None else keep, "")
    )


def _register(name: str, doc: str, suits: Suits, instead: str) -> None:
    def build(
        context: Context,
        attr: AttributeName | None = None,
        diff: bool = False,
        levels: Levels = None,
        *,
        ties: TieLabels = None,
    ) -> list[Count]:
        refuse_pooling(context, levels)
        return in_each_level(context, shape_count(context, NAMED[name], ties), attr, diff, levels)

    build.__doc__ = f"{doc} `attr` and `diff` are as in `triangle`."
    blank = [""] * len(NAMED[name].ties)
    term(name, suits=suits, instead=instead, picture=NAMED[name].picture(blank))(build)


_register("ostar2", "Pairs of ties with one sender: i→j, i→k.", "directed", "kstar(2)")
_register("istar2", "Pairs of ties with one receiver: j→i, k→i.", "directed", "kstar(2)")
_register("ttriple", "Transitive triples: i→j, j→k, i→k.", "directed", "triangle")
_register("ctriple", "Cyclic triples: i→j, j→k, k→i.", "directed", "triangle")
_register("simmelian", "Triads in which all six ties are present.", "directed", "triangle")


@term("twopath", picture="0>1: 1>2:")
def twopath(context: Context, *, ties: TieLabels = None) -> Count:
    """Two-paths between distinct actors: i→j, j→k. On undirected ties it equals `kstar(2)`."""
    count = shape_count(context, NAMED["twopath" if context.directed else "kstar2"], ties)
    return replace(count, names=[count.names[0].replace("kstar2", "twopath")])


@term("m2star", picture="0>1: 1>2:")
def m2star(context: Context, *, ties: TieLabels = None) -> Count:
    """`twopath` under its other name, the mixed two-star."""
    count = twopath(context, ties=ties)
    return replace(count, names=[count.names[0].replace("twopath", "m2star")])


@term("triangle", picture="0-1: 1-2: 0-2:")
def triangle(
    context: Context,
    attr: AttributeName | None = None,
    diff: bool = False,
    levels: Levels = None,
    *,
    ties: TieLabels = None,
) -> list[Count]:
    """Triangles. On directed ties, transitive plus cyclic triples. It is often degenerate: prefer `gwesp`.

    `attr` keeps those whose actors all have the same value, one of `levels`. `diff=TRUE` counts each apart.
    """
    if not context.directed:
        return in_each_level(context, shape_count(context, NAMED["-triangle"], ties), attr, diff, levels)
    if ties is not None:
        raise context.error("A directed triangle has no one order of ties. Label ttriple or ctriple.")
    products = program(NAMED["ttriple"], [0] * 3) | program(NAMED["ctriple"], [0] * 3)
    count = from_program(
        "triangle", "Transitive or cyclic triple", [context.layer], products, Dependence.NETWORK
    )
    return in_each_level(
        context, replace(count, increasing=True, pictures=["0-1: 1-2: 0-2:"]), attr, diff, levels
    )


alias("ttriple", "ttriad")
alias("ctriple", "ctriad")
alias("triangle", "triangles")


@term('configuration("0>1 1>0 1>2")', picture="0>1: 1>0: 1>2:")
def configuration(context: Context, shape: str, *, ties: TieLabels = None) -> Count:
    """Any shape on three actors, or any star of up to six. Write undirected ties as "0-1 1-2"."""
    try:
        parsed = Shape.parse(shape)
    except ValueError as problem:
        raise context.error(f"This is not a shape: {problem}.") from None
    if parsed.directed != context.directed:
        raise context.error(
            f"Write these {'directed ties as 0>1' if context.directed else 'undirected ties as 0-1'}."
        )
    if parsed.actors > 3 and not parsed.is_star:
        raise context.error(
            "Beyond three actors, all the ties of a shape must share one actor. See also cycle()."
        )
    return shape_count(context, parsed, ties)


@term('multiplex(ties=c("2", "messages:2"))')
def multiplex(context: Context, *, ties: TieLabels) -> Count:
    """Pairs that have all of these ties, of different relations or waves."""
    labels = sorted(context.tie_labels(ties, None))
    words = "One pair with: " + ", ".join(map(context.label_words, labels))
    count = tie_count(
        f"multiplex.{joined(labels)}", words, {reduce(and_, map(context.labelled, labels)): 1.0}
    )
    return replace(count, increasing=True)


def _family(context: Context, shapes: tuple[str, ...], constant_tie: bool) -> list[Count]:
    return [
        shape_count(context, NAMED[name], labels)
        for name in shapes
        for labels in NAMED[name].labellings(constant_tie)
    ]


@term("bernoulli()", temporal=True, instead="edges")
def bernoulli(context: Context, constant_tie: bool = True) -> list[Count]:
    """The temporal Bernoulli model: `edges.2` and `edges.c`."""
    return _family(context, ("edges" if context.directed else "-edges",), constant_tie)


@term(
    "dyadic()",
    suits="directed",
    temporal=True,
    instead="bernoulli() if undirected, or edges + mutual on one wave",
)
def dyadic(context: Context, constant_tie: bool = True) -> list[Count]:
    """`bernoulli()` and each labelling of `mutual`: 5 parameters, or 7 with `constant_tie=FALSE`."""
    return _family(context, _DYADIC, constant_tie)


@term("markov()", temporal=True, instead="its shapes one by one, with no labels")
def markov(context: Context, constant_tie: bool = True) -> list[Count]:
    """Every labelling of the seven shapes: 27 parameters, or 61 without the constant tie assumption.

    On undirected ties the shapes are the tie, the two-star and the triangle.
    """
    return _family(context, _MARKOV if context.directed else ("-edges", "kstar2", "-triangle"), constant_tie)
