"""Effects that multiply an actor's rate of opportunities by exp(coefficient · its value)."""

from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import Choice, EffectKernel, Settings, values_of
from tiewise.arrays import Floats
from tiewise.engine.graph import degree


@EffectKernel
def _degree(choice: Choice, settings: Settings, out: Floats) -> None:
    out[0] = degree(choice.graph, settings.ints[0], choice.ego)


@effect("outRate", on="rate")
def out_rate(context: EffectContext) -> Effect:
    return Effect("outRate", "Rate by outdegree" if context.directed else "Rate by degree", _degree, ints=[0])


@effect("inRate", on="rate", suits="directed", instead="outRate")
def in_rate(context: EffectContext) -> Effect:
    return Effect("inRate", "Rate by indegree", _degree, ints=[1])


@EffectKernel
def _value(choice: Choice, settings: Settings, out: Floats) -> None:
    out[0] = values_of(choice, settings.variable)[choice.ego]


@effect('RateX("sex")', on="rate")
def rate_x(context: EffectContext, attr: str) -> Effect:
    variable = context.variable(attr)
    return Effect(f"RateX.{attr}", f"Rate by {variable.words}", _value, variable=variable.row)
