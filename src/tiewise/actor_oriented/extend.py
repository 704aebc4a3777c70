"""What an effect of your own is made from. It is compiled and called exactly as a built-in one is."""

from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import (
    LEVELS,
    OUT,
    Choice,
    EffectKernel,
    Far,
    Settings,
    add_partners,
    add_to_neighbours,
    inward,
    values_of,
)
from tiewise.engine.graph import count_shared, degree, has, neighbour

__all__ = [
    "LEVELS",
    "OUT",
    "Choice",
    "Effect",
    "EffectContext",
    "EffectKernel",
    "Far",
    "Settings",
    "add_partners",
    "add_to_neighbours",
    "count_shared",
    "degree",
    "effect",
    "has",
    "inward",
    "neighbour",
    "values_of",
]
