"""Effects of shared partners. P_ij is the number of two-paths i→h→j."""

import math

import numpy as np

from tiewise.actor_oriented.effects.degrees import fill
from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import (
    OUT,
    Choice,
    EffectKernel,
    Far,
    Settings,
    add_partners,
    add_to_neighbours,
    inward,
    is_among,
)
from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.graph import count_shared, degree, find_shared, has, neighbour
from tiewise.engine.native import wide
from tiewise.terms.registry import Suits
from tiewise.terms.weights import MAX_DECAY

USUAL_DECAY = 0.69
"""RSiena's default, about log 2: each further partner adds half as much as the one before."""


@EffectKernel
def _partners(choice: Choice, settings: Settings, out: Floats) -> None:
    """`settings.ints` holds the views of the ego and of the alter, and `settings.floats` the ratio."""
    add_partners(choice, settings.ints[0], settings.ints[1], settings.floats[0], out)


def _by_partners(
    context: EffectContext, name: str, label: str, path: str, ratio: float, **rest: object
) -> Effect:
    """A tie's part is a function of its two-paths of one kind. `rest` replaces any field."""
    views = [context.directed and path[0] == "B", context.directed and path[1] == "F"]
    fields = {"kernel": _partners, "far": Far.ZERO, "paths": (path,), "depends": "pair"} | rest
    return Effect(name, label, statistic=_partners, ints=views, floats=[ratio], **fields)  # type: ignore[arg-type]


_CLOSING = {"paths": ("FF", "FB"), "depends": "other ties"}
"""For an effect in which a tie can close a two-path, or be its first step."""


@EffectKernel
def _triplets_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    add_partners(choice, OUT, inward(choice.graph), 1.0, out)
    add_partners(choice, OUT, OUT, 1.0, out)


@effect("transTrip", suits="directed", instead="transTriads")
def trans_trip(context: EffectContext) -> Effect:
    return _by_partners(
        context, "transTrip", "Transitive triplets", "FF", 1, kernel=_triplets_gain, **_CLOSING
    )


@effect("transTriads", suits="undirected", instead="transTrip")
def trans_triads(context: EffectContext) -> Effect:
    return _by_partners(context, "transTriads", "Triangles", "FF", 1, depends="other ties", divisor=6)


@effect("transMedTrip", suits="directed", instead="transTriads")
def trans_med_trip(context: EffectContext) -> Effect:
    return _by_partners(context, "transMedTrip", "Transitive triplets, as the go-between", "BF", 1)


@effect("cycle3", suits="directed", instead="transTriads")
def cycle3(context: EffectContext) -> Effect:
    return _by_partners(context, "cycle3", "Three-cycles", "BB", 1, divisor=3)


@EffectKernel
def _returned_triplets(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    for rank in range(degree(graph, inward(graph), i)):
        j = neighbour(graph, inward(graph), i, rank)
        out[choice.place[j]] += count_shared(graph, OUT, i, inward(graph), j)


@EffectKernel
def _returned_triplets_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    for rank in range(degree(graph, inward(graph), i)):
        j = neighbour(graph, inward(graph), i, rank)
        out[choice.place[j]] += count_shared(graph, OUT, i, inward(graph), j)
        if has(graph, OUT, i, j):
            add_to_neighbours(choice, inward(graph), j, 1.0, out)


@effect("transRecTrip", suits="directed", instead="transTriads")
def trans_rec_trip(context: EffectContext) -> Effect:
    label = "Transitive triplets closed by a mutual tie"
    return Effect(
        "transRecTrip", label, _returned_triplets_gain, _returned_triplets, far=Far.ZERO, paths=("FB",)
    )


@EffectKernel
def _transitive_ties_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    """A tie counts if it has a two-path, and for each of the ego's ties whose only two-path it starts."""
    graph, i = choice.graph, choice.ego
    add_partners(choice, OUT, inward(graph), 0.0, out)
    for rank in range(degree(graph, OUT, i)):
        h = neighbour(graph, OUT, i, rank)
        paths = count_shared(graph, OUT, i, inward(graph), h)
        if paths == 0:
            add_to_neighbours(choice, inward(graph), h, 1.0, out)
        elif paths == 1:
            find_shared(graph, OUT, i, inward(graph), h)
            out[choice.place[graph.found[0]]] += 1


@effect("transTies")
def trans_ties(context: EffectContext) -> Effect:
    return _by_partners(
        context, "transTies", "Transitive ties", "FF", 0, kernel=_transitive_ties_gain, **_CLOSING
    )


@EffectKernel
def _mutual_partners(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    for rank in range(degree(graph, OUT, i)):
        h = neighbour(graph, OUT, i, rank)
        if has(graph, OUT, h, i):
            for further in range(find_shared(graph, OUT, h, inward(graph), h)):
                c = choice.place[graph.found[further]]
                out[c] = 1 + settings.floats[0] * out[c]


def _register_weighted(name: str, path: str, words: str, suits: Suits, instead: str) -> None:
    """As in RSiena, a ministep weighs the toggled tie's own partners, and not its effect on other ties'."""

    @effect(name, suits=suits, instead=instead)
    def weighted(context: EffectContext, decay: float = USUAL_DECAY) -> Effect:
        if not 0 <= decay <= MAX_DECAY:
            raise context.error(
                f"The decay must be from 0 to {MAX_DECAY:g}. RSiena's parameter 69 is 0.69 here."
            )
        own = name if decay == USUAL_DECAY else f"{name}.{decay:g}"
        label, ratio = f"{words}, geometrically weighted (decay {decay:.3g})", -math.expm1(-decay)
        if path == "RR":
            return Effect(
                own, label, _mutual_partners, floats=[ratio], far=Far.ZERO, paths=("FF",), depends="pair"
            )
        return _by_partners(context, own, label, path, ratio)


_register_weighted("gwesp", "FF", "Shared partners", "undirected", "gwespFF")
for _path, _words in {
    "FF": "Transitive closure",
    "BB": "Cyclic closure",
    "FB": "Shared targets",
    "BF": "Shared sources",
    "RR": "Shared mutual partners",
}.items():
    _register_weighted(f"gwesp{_path}", _path, _words, "directed", "gwesp")


@EffectKernel
def _brokered(choice: Choice, settings: Settings, out: Floats) -> None:
    """The actors who name the ego, and are known not to name the alter."""
    graph, i, unobserved = choice.graph, choice.ego, choice.unobserved
    fill(choice, float(degree(graph, inward(graph), i)), out)
    for rank in range(degree(graph, inward(graph), i)):
        h = neighbour(graph, inward(graph), i, rank)
        out[choice.place[h]] -= 1
        add_to_neighbours(choice, OUT, h, -1.0, out)
        for place in range(unobserved.starts[h], unobserved.starts[h + 1]):
            out[choice.place[unobserved.targets[place]]] -= 1


@effect("between", suits="directed", instead="transTriads")
def between(context: EffectContext) -> Effect:
    label = "Brokerage between unconnected actors"
    return Effect("between", label, _brokered, far=Far.CONSTANT, paths=("BF",), depends="pair")


@inlined
def _agreement(choice: Choice, j: int, expected: float) -> float:
    """Σ (expected - |x_ih - x_jh|), over the third actors h about whom both have answered."""
    graph, i, unobserved = choice.graph, choice.ego, choice.unobserved
    differences = (
        degree(graph, OUT, i) - has(graph, OUT, i, j) + degree(graph, OUT, j) - has(graph, OUT, j, i)
    )
    total = (choice.actors - 2) * expected - differences + 2 * count_shared(graph, OUT, i, OUT, j)
    for one, other in ((i, j), (j, i)):
        for place in range(unobserved.starts[one], unobserved.starts[one + 1]):
            h = wide(unobserved.targets[place])
            if h != other and (one == i or not is_among(unobserved, i, h)):
                total -= expected - has(graph, OUT, other, h)
    return total


@EffectKernel
def _balance_part(choice: Choice, settings: Settings, out: Floats) -> None:
    for c in range(choice.count):
        out[c] = _agreement(choice, wide(choice.alters[c]), settings.floats[0])


@EffectKernel
def _balance_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    """A tie to j also makes the ego agree with its other alters who name j, and differ from the rest."""
    graph, i = choice.graph, choice.ego
    add_partners(choice, OUT, inward(graph), 1.0, out)
    for c in range(choice.count):
        j = wide(choice.alters[c])
        others = degree(graph, OUT, i) - has(graph, OUT, i, j)
        out[c] = 2 * out[c] - others + _agreement(choice, j, settings.floats[0])


@effect("balance")
def balance(context: EffectContext) -> Effect:
    group, network, size = context.group, context.group.network, context.actors
    differing = pairs = 0
    for wave in range(len(network.wave_names) - 1):
        named, unobserved = (
            group.own(couples).reversed().sent(size, network.directed)
            for couples in (network.tie_couples(wave), network.unobserved_couples(wave))
        )
        answers = size - 1 - unobserved
        differing += 2 * np.sum(named * (answers - named))
        pairs += np.sum(answers * (answers - 1))
    label = "Balance: naming those who choose alike"
    return Effect("balance", label, _balance_gain, _balance_part, floats=[differing / max(pairs, 1)])


@EffectKernel
def _distance_two_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    """The alter may cease to be two steps away, and brings those whom only it leads to."""
    graph, i = choice.graph, choice.ego
    for c in range(choice.count):
        j = wide(choice.alters[c])
        out[c] = -min(count_shared(graph, OUT, i, inward(graph), j), 1)
        for rank in range(degree(graph, OUT, j)):
            h = neighbour(graph, OUT, j, rank)
            if h != i and not has(graph, OUT, i, h):
                out[c] += count_shared(graph, OUT, i, inward(graph), h) == has(graph, OUT, i, j)


@EffectKernel
def _at_distance_two(choice: Choice, settings: Settings, out: Floats) -> None:
    """An actor at the end of k two-paths gets 1 / k from each."""
    graph, i = choice.graph, choice.ego
    for rank in range(degree(graph, OUT, i)):
        j = neighbour(graph, OUT, i, rank)
        for further in range(degree(graph, OUT, j)):
            h = neighbour(graph, OUT, j, further)
            if h != i and not has(graph, OUT, i, h) and not is_among(choice.unobserved, i, h):
                out[0] += 1 / count_shared(graph, OUT, i, inward(graph), h)
    out[0] = round(out[0])


@effect("nbrDist2")
def nbr_dist2(context: EffectContext) -> Effect:
    return Effect("nbrDist2", "Actors at distance two", _distance_two_gain, _at_distance_two, of_actor=True)
