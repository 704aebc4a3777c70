"""Effects on ties of a covariate or behaviour v, which is centred, and of a covariate of pairs."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tiewise.actor_oriented.effects.degrees import fill, recip
from tiewise.actor_oriented.effects.operators import multiplied
from tiewise.actor_oriented.effects.registry import Effect, EffectContext, effect
from tiewise.actor_oriented.process.choice import Choice, EffectKernel, Far, Settings, values_of
from tiewise.actor_oriented.variables import Variable
from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.errors import listing, suggestion

# `settings.floats` of an effect that uses similarity.
PER_RANGE, MEAN_SIMILARITY = range(2)


def similarity_floats(variable: Variable) -> list[float]:
    return [1 / variable.spread, variable.mean_similarity]


@inlined
def _values(choice: Choice, settings: Settings) -> tuple[float, Any, Any]:
    """The ego's value, every actor's, and the alters."""
    values = values_of(choice, settings.variable)
    return values[choice.ego], values, choice.alters


@EffectKernel
def _ego(choice: Choice, settings: Settings, out: Floats) -> None:
    fill(choice, _values(choice, settings)[0], out)


@EffectKernel
def _ego_squared(choice: Choice, settings: Settings, out: Floats) -> None:
    fill(choice, _values(choice, settings)[0] ** 2, out)


@EffectKernel
def _alter(choice: Choice, settings: Settings, out: Floats) -> None:
    _, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = values[alters[c]]


@EffectKernel
def _alter_squared(choice: Choice, settings: Settings, out: Floats) -> None:
    _, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = values[alters[c]] ** 2


@EffectKernel
def _ego_times_alter(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = own * values[alters[c]]


@EffectKernel
def _difference(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = values[alters[c]] - own


@EffectKernel
def _distance(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = abs(values[alters[c]] - own)


@EffectKernel
def _squared_difference(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = (values[alters[c]] - own) ** 2


@EffectKernel
def _similarity(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    per_range, most = settings.floats[PER_RANGE], 1 - settings.floats[MEAN_SIMILARITY]
    for c in range(choice.count):
        out[c] = most - abs(values[alters[c]] - own) * per_range


@EffectKernel
def _same(choice: Choice, settings: Settings, out: Floats) -> None:
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = values[alters[c]] == own


@EffectKernel
def _higher(choice: Choice, settings: Settings, out: Floats) -> None:
    """A half where the two are equal, or one is not known."""
    own, values, alters = _values(choice, settings)
    for c in range(choice.count):
        out[c] = (1 + (own > values[alters[c]]) - (own < values[alters[c]])) / 2


def _register(name: str, label: str, kernel: EffectKernel, far: Far, returned: str = "") -> None:
    """`returned` names the same effect on mutual ties."""
    depends: Literal["ego", "pair"] = "ego" if far == Far.CONSTANT else "pair"

    @effect(f'{name}("sex")')
    def plain(context: EffectContext, attr: str) -> Effect:
        variable = context.variable(attr, ordered=kernel is not _same)
        words = label.format(variable.name if kernel in (_same, _similarity) else variable.words)
        floats = similarity_floats(variable) if kernel is _similarity else []
        return Effect(
            f"{name}.{attr}", words, kernel, variable=variable.row, floats=floats, far=far, depends=depends
        )

    def on_mutual_ties(context: EffectContext, attr: str) -> Effect:
        product = multiplied(context, [plain(context, attr), recip(context)])
        return replace(product, name=f"{returned}.{attr}")

    if returned:
        effect(f'{returned}("sex")', suits="directed", instead=name)(on_mutual_ties)


_register("egoX", "Sender's {}", _ego, Far.CONSTANT)
_register("egoSqX", "Sender's {}, squared", _ego_squared, Far.CONSTANT)
_register("altX", "Receiver's {}", _alter, Far.ALTER)
_register("altSqX", "Receiver's {}, squared", _alter_squared, Far.ALTER)
_register("egoXaltX", "Sender's times receiver's {}", _ego_times_alter, Far.BOUNDED)
_register("diffX", "Receiver's less sender's {}", _difference, Far.BOUNDED)
_register("absDiffX", "Absolute difference in {}", _distance, Far.BOUNDED)
_register("diffSqX", "Squared difference in {}", _squared_difference, Far.BOUNDED)
_register("higher", "Sender is higher in {}", _higher, Far.BOUNDED)
_register("simX", "Similarity in {}", _similarity, Far.BOUNDED, returned="simRecipX")
_register("sameX", "Same {}", _same, Far.BOUNDED, returned="sameXRecip")


@EffectKernel
def _of_pair(choice: Choice, settings: Settings, out: Floats) -> None:
    """A pair that is not listed has the value 0. `settings.floats` holds the mean."""
    pairs, i = settings.pairs, choice.ego
    fill(choice, -settings.floats[0], out)
    for place in range(pairs.starts[i], pairs.starts[i + 1]):
        out[choice.place[pairs.targets[place]]] += pairs.values[place]


@effect('X("primary")')
def of_pair(context: EffectContext, name: str) -> Effect:
    """Centred on its mean over the group's pairs, at all waves but the last. A blank takes that mean."""
    group, network = context.group, context.group.network
    if name not in network.covariates:
        known = listing(network.covariates) or "none"
        raise context.error(
            f"No covariate of pairs {name!r}.{suggestion(name, network.covariates)} The data have {known}."
        )
    tables = [network.covariates[name].at(wave) for wave in range(len(network.wave_names))]
    tables = [table[group.holds(table.couples) & (table.source != table.target)] for table in tables]
    table, tables = tables[context.wave], tables[:-1]  # a forecast starts from the last wave
    listed = np.concatenate([each.value for each in tables])
    pairs = len(tables) * context.actors * (context.actors - 1) // (1 if context.directed else 2)
    mean = np.nansum(listed) / max(pairs - np.isnan(listed).sum(), 1)
    return Effect(
        f"X.{name}",
        f"The pair's {name}",
        _of_pair,
        floats=[mean],
        pairs=group.own(table.couples),
        pair_values=np.where(np.isnan(table.value), mean, table.value),
        far=Far.CONSTANT,
        depends="pair",
    )
