"""Effects on a behaviour z, which is centred. A mean over nobody is 0.

Each kernel gives the ego's statistic at each of `Choice.levels`. In statistics, an alter whose value is not
known is left out, but for avAlt, where it counts as 0, as in RSiena.
"""

import math

from tiewise.actor_oriented.effects.covariates import MEAN_SIMILARITY, PER_RANGE, similarity_floats
from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import (
    LEVELS,
    OUT,
    Choice,
    EffectKernel,
    Settings,
    inward,
    values_of,
)
from tiewise.actor_oriented.variables import Variable
from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.graph import degree, has, neighbour
from tiewise.terms.registry import Suits

# `settings.ints` of an effect of the alters' values, and the choices of its divisor.
_RECEIVED, _MUTUAL, _DIVISOR, _BEHAVIOUR = range(4)
_TOTAL, _KNOWN_ALTERS, _ALL_ALTERS = range(3)


@inlined
def _times_level(choice: Choice, slope: float, out: Floats) -> None:
    for level in range(LEVELS):
        out[level] = slope * choice.levels[level]


@EffectKernel
def _level(choice: Choice, settings: Settings, out: Floats) -> None:
    _times_level(choice, 1.0, out)


@effect("linear", on="behaviour")
def linear(context: EffectContext) -> Effect:
    return Effect("linear", "Linear shape", _level, depends="ego")


@EffectKernel
def _level_squared(choice: Choice, settings: Settings, out: Floats) -> None:
    for level in range(LEVELS):
        out[level] = choice.levels[level] ** 2


@effect("quad", on="behaviour")
def quad(context: EffectContext) -> Effect:
    return Effect("quad", "Quadratic shape", _level_squared)


def _other_variable(context: EffectContext, attr: str, instead: str) -> Variable:
    if attr == context.behaviour:
        raise context.error(f"{attr!r} is the behaviour that this formula explains. Use {instead} for it.")
    return context.variable(attr)


@EffectKernel
def _own_value(choice: Choice, settings: Settings, out: Floats) -> None:
    _times_level(choice, values_of(choice, settings.variable)[choice.ego], out)


@effect('effFrom("sex")', on="behaviour")
def eff_from(context: EffectContext, attr: str) -> Effect:
    variable = _other_variable(context, attr, "quad")
    return Effect(
        f"effFrom.{attr}", f"Own {variable.words}", _own_value, variable=variable.row, depends="ego"
    )


@EffectKernel
def _own_degree(choice: Choice, settings: Settings, out: Floats) -> None:
    _times_level(choice, float(degree(choice.graph, settings.ints[0], choice.ego)), out)


@effect("indeg", on="behaviour", suits="directed", instead="outdeg")
def indeg(context: EffectContext) -> Effect:
    return Effect("indeg", "Own indegree", _own_degree, ints=[1], depends="ego")


@effect("outdeg", on="behaviour")
def outdeg(context: EffectContext) -> Effect:
    label = "Own outdegree" if context.directed else "Own degree"
    return Effect("outdeg", label, _own_degree, ints=[0], depends="ego")


@EffectKernel
def _unnamed(choice: Choice, settings: Settings, out: Floats) -> None:
    _times_level(choice, 1.0 * (degree(choice.graph, inward(choice.graph), choice.ego) == 0), out)


@effect("isolate", on="behaviour")
def isolate(context: EffectContext) -> Effect:
    return Effect("isolate", "Being named by nobody", _unnamed, depends="ego")


@EffectKernel
def _alters_values(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i, view = choice.graph, choice.ego, settings.ints[_RECEIVED]
    values, behaviour = values_of(choice, settings.variable), values_of(choice, settings.ints[_BEHAVIOUR])
    total, known = 0.0, 0
    for rank in range(degree(graph, view, i)):
        j = neighbour(graph, view, i, rank)
        if not math.isnan(values[j] + behaviour[j]) and (not settings.ints[_MUTUAL] or has(graph, OUT, j, i)):
            total += values[j]
            known += 1
    divisor = (1, known, degree(graph, view, i))[settings.ints[_DIVISOR]]
    _times_level(choice, total / max(divisor, 1), out)


def _register_alters(name: str, label: str, ints: list[int], suits: Suits = "any") -> None:
    @effect(name, on="behaviour", suits=suits, instead="avAlt")
    def of_alters(context: EffectContext) -> Effect:
        row = context.outcome.row
        return Effect(name, label, _alters_values, variable=row, ints=[*ints, row], depends="ego")


_register_alters("avAlt", "Average of those named", [False, False, _ALL_ALTERS])
_register_alters("totAlt", "Total of those named", [False, False, _TOTAL])
_register_alters("avInAlt", "Average of those who name the actor", [True, False, _KNOWN_ALTERS], "directed")
_register_alters("avRecAlt", "Average over mutual ties", [False, True, _KNOWN_ALTERS], "directed")


@effect('avXAlt("sex")', on="behaviour")
def av_x_alt(context: EffectContext, attr: str) -> Effect:
    variable = _other_variable(context, attr, "avAlt")
    label, ints = (
        f"Average {variable.words} of those named",
        [False, False, _KNOWN_ALTERS, context.outcome.row],
    )
    return Effect(f"avXAlt.{attr}", label, _alters_values, variable=variable.row, ints=ints, depends="ego")


@EffectKernel
def _similarity(choice: Choice, settings: Settings, out: Floats) -> None:
    graph, i, values, known = choice.graph, choice.ego, values_of(choice, settings.variable), 0
    per_range, most = settings.floats[PER_RANGE], 1 - settings.floats[MEAN_SIMILARITY]
    for rank in range(degree(graph, OUT, i)):
        value = values[neighbour(graph, OUT, i, rank)]
        if not math.isnan(value):
            known += 1
            for level in range(LEVELS):
                out[level] += most - abs(choice.levels[level] - value) * per_range
    if settings.ints[0] == _KNOWN_ALTERS and known:
        for level in range(LEVELS):
            out[level] /= known


def _register_similarity(name: str, label: str, divisor: int) -> None:
    @effect(name, on="behaviour")
    def similarity(context: EffectContext) -> Effect:
        own = context.outcome
        return Effect(
            name, label, _similarity, variable=own.row, ints=[divisor], floats=similarity_floats(own)
        )


_register_similarity("avSim", "Average similarity to those named", _KNOWN_ALTERS)
_register_similarity("totSim", "Total similarity to those named", _TOTAL)
