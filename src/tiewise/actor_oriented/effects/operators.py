"""Effects made of others: products, and those that act only when a tie is created or dropped."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product as combinations
from typing import Any

from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import LEVELS, UNIT, Choice, EffectKernel, Far, Settings
from tiewise.actor_oriented.process.state import Acts
from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.native import call, starting_at
from tiewise.formula import Call, Formula, Name

# A product's `settings.ints` holds the number of its factors, and then these addresses for each.
_KERNEL, _STATISTIC, _SETTINGS, _PER_FACTOR = range(4)


@inlined
def _factor(choice: Choice, settings: Settings, factor: int, which: int, length: int) -> Any:
    entry, values = starting_at(settings.ints, 1 + _PER_FACTOR * factor), starting_at(choice.spare, 1)
    for c in range(length):
        values[c] = 0.0
    call(entry[which], (choice, entry[_SETTINGS], values))
    return values


@inlined
def _multiply(choice: Choice, settings: Settings, which: int, out: Floats) -> None:
    for factor in range(settings.ints[0]):
        values = _factor(choice, settings, factor, which, choice.count)
        for c in range(choice.count):
            out[c] = out[c] * values[c] if factor else values[c]


@EffectKernel
def _gains_multiplied(choice: Choice, settings: Settings, out: Floats) -> None:
    _multiply(choice, settings, _KERNEL, out)


@EffectKernel
def _parts_multiplied(choice: Choice, settings: Settings, out: Floats) -> None:
    _multiply(choice, settings, _STATISTIC, out)


@EffectKernel
def _slopes_multiplied(choice: Choice, settings: Settings, out: Floats) -> None:
    """The first factor's statistic, times each other's at the level 1."""
    for factor in range(settings.ints[0]):
        values = _factor(choice, settings, factor, _KERNEL, LEVELS)
        for level in range(LEVELS):
            out[level] = out[level] * values[UNIT] if factor else values[level]


def _far_of_product(factors: Sequence[Effect]) -> Far:
    kinds = [each.far for each in factors if each.depends != "ego"]
    if Far.ZERO in kinds:
        return Far.ZERO
    if set(kinds) <= {Far.CONSTANT}:
        return Far.CONSTANT
    return Far.BOUNDED if kinds == [Far.BOUNDED] else Far.UNKNOWN


def multiplied(context: EffectContext, parts: Sequence[Effect]) -> Effect:
    """Each tie's part of the statistic is the product of its parts in the factors.

    The product of the gains is the gain in that statistic only if no factor depends on the ego's other ties,
    or if all the others depend on the ego alone. RSiena allows the same products.
    """
    name, label = ":".join(each.name for each in parts), " × ".join(each.label for each in parts)
    factors = [factor for each in parts for factor in each.factors or [each]]
    for each in parts:
        if each.part == "rate" or each.of_actor or each.acts != Acts.ALWAYS:
            advice = " Put the product inside the brackets." if each.acts != Acts.ALWAYS else ""
            raise context.error(f"{each.name} cannot be a factor of a product.{advice}")
    others = [each for each in factors if each.depends != "ego"]
    if context.behaviour:
        if len(others) > 1:
            raise context.error(
                f"{others[0].name} and {others[1].name} cannot be multiplied: all factors but one must be "
                "the actor's behaviour times something else, as effFrom, avAlt and indeg are."
            )
        ordered = (*others, *(each for each in factors if each.depends == "ego"))
        return Effect(name, label, _slopes_multiplied, ints=[len(factors)], factors=ordered, part="behaviour")
    if len(others) > 1 and (tangled := [each for each in others if each.depends == "other ties"]):
        raise context.error(
            f"{tangled[0].name} depends on the actor's other ties, so it can be multiplied only by effects "
            "of the actor itself, such as egoX. For triplets with reciprocity, use transRecTrip or "
            "gwespFF:recip."
        )
    return Effect(
        name,
        label,
        _gains_multiplied,
        _parts_multiplied,
        ints=[len(factors)],
        far=_far_of_product(factors),
        paths=tuple(path for each in factors for path in each.paths),
        factors=tuple(factors),
    )


@effect(":", on=None)
def _product(context: EffectContext, sums: tuple[Formula, ...]) -> list[Effect]:
    bound = [context.bind(each) for each in sums]
    return [multiplied(context, factors) for factors in combinations(*bound)]


def _one_sided(context: EffectContext, effects: object, name: str, words: str, acts: Acts) -> list[Effect]:
    if isinstance(effects, Name):
        effects = Call(effects, context.span, bare=True)
    if not isinstance(effects, Call | Formula):
        raise context.error(f"{name} takes an effect, as in {name}(recip), or several after a ~.")
    inner = context.bind(effects)
    for each in inner:
        if each.part == "rate" or each.of_actor or each.acts != Acts.ALWAYS:
            raise context.error(
                f"{each.name} is no sum over an actor's ties, so it cannot stand in {name}()."
            )
    return [
        replace(
            each,
            name=f"{name}.{each.name}",
            label=f"{each.label}, {words}",
            acts=acts,
            far=Far.ZERO if acts == Acts.ON_DROPPING else each.far,
            divisor=-each.divisor if acts == Acts.ON_DROPPING else each.divisor,
        )
        for each in inner
    ]


@effect("creation(recip)")
def _creation(context: EffectContext, effects: object) -> list[Effect]:
    """The effect acts only on adding a tie. Its statistic is the new ties' parts at the last wave."""
    return _one_sided(context, effects, "creation", "in creating a tie", Acts.ON_CREATION)


@effect("endow(recip)")
def _endow(context: EffectContext, effects: object) -> list[Effect]:
    """The effect acts only on dropping. Its statistic is minus the lost ties' parts at the first wave."""
    return _one_sided(context, effects, "endow", "in keeping a tie", Acts.ON_DROPPING)
