"""Effects of single ties and of degrees. Actor i sends o_i ties and receives d_i."""

import math
from functools import partial

import numpy as np

from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import (
    OUT,
    Choice,
    EffectKernel,
    Far,
    Settings,
    add_to_neighbours,
    inward,
)
from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.graph import count_shared, degree, has
from tiewise.engine.native import wide

# `settings.ints` of a popularity or activity effect.
_RECEIVED, _ROOT = range(2)


@inlined
def fill(choice: Choice, value: float, out: Floats) -> None:
    for c in range(choice.count):
        out[c] = value


@EffectKernel
def _one(choice: Choice, settings: Settings, out: Floats) -> None:
    fill(choice, 1.0, out)


@effect("density")
def density(context: EffectContext) -> Effect:
    label, divisor = ("Outdegree (density)", 1) if context.directed else ("Degree (density)", 2)
    return Effect("density", label, _one, far=Far.CONSTANT, depends="ego", divisor=divisor)


@EffectKernel
def _returned(choice: Choice, settings: Settings, out: Floats) -> None:
    add_to_neighbours(choice, inward(choice.graph), choice.ego, 1.0, out)


@effect("recip", suits="directed")
def recip(context: EffectContext) -> Effect:
    return Effect("recip", "Reciprocity", _returned, far=Far.ZERO, depends="pair")


@EffectKernel
def _alter_degree(choice: Choice, settings: Settings, out: Floats) -> None:
    """The alter's degree once it has the ego's tie."""
    graph, alters, received = choice.graph, choice.alters, settings.ints[_RECEIVED]
    view = inward(graph) * received
    for c in range(choice.count):
        out[c] = degree(graph, view, wide(alters[c])) + received
    if received:
        add_to_neighbours(choice, OUT, choice.ego, -1.0, out)
    if settings.ints[_ROOT]:
        for c in range(choice.count):
            out[c] = math.sqrt(out[c])


def _rooted(name: str, label: str, root: bool) -> tuple[str, str]:
    return (f"{name}Sqrt", f"{label} (square root)") if root else (name, label)


def _register_popularity(name: str, received: bool, root: bool) -> None:
    @effect(_rooted(name, "", root)[0], suits="any" if received else "directed", instead="inPop")
    def popularity(context: EffectContext) -> Effect:
        kind = ("Indegree" if received else "Outdegree") if context.directed else "Degree"
        named = _rooted(name, f"{kind} popularity", root)
        return Effect(*named, _alter_degree, ints=[received, root], far=Far.ALTER, depends="pair")


@EffectKernel
def _ego_indegree(choice: Choice, settings: Settings, out: Floats) -> None:
    received = float(degree(choice.graph, inward(choice.graph), choice.ego))
    fill(choice, math.sqrt(received) if settings.ints[_ROOT] else received, out)


# A function f of the ego's outdegree has its values in `settings.floats`.


@EffectKernel
def _outdegree_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    sent, f = degree(choice.graph, OUT, choice.ego), settings.floats
    fill(choice, f[sent + 1] - f[sent], out)
    if sent:
        add_to_neighbours(choice, OUT, choice.ego, 2 * f[sent] - f[sent - 1] - f[sent + 1], out)


@EffectKernel
def _outdegree_part(choice: Choice, settings: Settings, out: Floats) -> None:
    sent = degree(choice.graph, OUT, choice.ego)
    fill(choice, settings.floats[sent] / sent, out)


@EffectKernel
def _outdegree_whole(choice: Choice, settings: Settings, out: Floats) -> None:
    out[0] = settings.floats[degree(choice.graph, OUT, choice.ego)]


_of_outdegree = partial(Effect, kernel=_outdegree_gain, far=Far.CONSTANT)


def _register_activity(root: bool) -> None:
    @effect(_rooted("inAct", "", root)[0], suits="directed", instead="outAct")
    def in_activity(context: EffectContext) -> Effect:
        named = _rooted("inAct", "Indegree activity", root)
        return Effect(*named, _ego_indegree, ints=[True, root], far=Far.CONSTANT, depends="ego")

    @effect(_rooted("outAct", "", root)[0])
    def out_activity(context: EffectContext) -> Effect:
        named = _rooted("outAct", "Outdegree activity" if context.directed else "Degree activity", root)
        values = np.arange(context.actors + 1.0) ** (1.5 if root else 2)
        return _of_outdegree(*named, statistic=_outdegree_part, floats=values)


for _root in (False, True):
    _register_popularity("inPop", True, _root)
    _register_popularity("outPop", False, _root)
    _register_activity(_root)


@effect("outTrunc(1)")
def out_trunc(context: EffectContext, at: int = 1) -> Effect:
    if at < 1:
        raise context.error("outTrunc needs a number of ties that is 1 or more.")
    name, values = "outTrunc" if at == 1 else f"outTrunc.{at}", np.minimum(np.arange(context.actors + 1), at)
    label = f"Ties sent, counted up to {at}"
    return _of_outdegree(name, label, statistic=_outdegree_whole, floats=values, of_actor=True)


@effect("outIso")
def out_iso(context: EffectContext) -> Effect:
    values = np.arange(context.actors + 1) == 0
    return _of_outdegree(
        "outIso", "Sending no ties", statistic=_outdegree_whole, floats=values, of_actor=True
    )


@EffectKernel
def _isolation_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    if graph.directed and degree(graph, inward(graph), i):
        return
    if degree(graph, OUT, i) == 0:
        fill(choice, -1.0, out)
    elif degree(graph, OUT, i) == 1:
        add_to_neighbours(choice, OUT, i, -1.0, out)


@EffectKernel
def _is_isolated(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    out[0] = degree(graph, OUT, i) + degree(graph, inward(graph), i) == 0


@effect("isolateNet")
def isolate_net(context: EffectContext) -> Effect:
    return Effect(
        "isolateNet", "Being isolated", _isolation_gain, _is_isolated, far=Far.CONSTANT, of_actor=True
    )


@EffectKernel
def _mutual_activity_gain(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i = choice.graph, choice.ego
    mutual, sent = count_shared(graph, OUT, i, inward(graph), i), degree(graph, OUT, i)
    for c in range(choice.count):
        j = wide(choice.alters[c])
        out[c] = mutual + has(graph, OUT, j, i) * (sent + 1 - 2 * has(graph, OUT, i, j))


@EffectKernel
def _mutual_ties(choice: Choice, settings: Settings, out: Floats) -> None:
    fill(choice, float(count_shared(choice.graph, OUT, choice.ego, inward(choice.graph), choice.ego)), out)


@effect("reciAct", suits="directed", instead="outAct")
def reci_act(context: EffectContext) -> Effect:
    label = "Activity by number of mutual ties"
    return Effect("reciAct", label, _mutual_activity_gain, _mutual_ties, far=Far.CONSTANT)
