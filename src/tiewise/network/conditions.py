"""Conditions on the actors' attributes, such as `age < 15` or `status{wave} == "left"`."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.errors import DataError, listing
from tiewise.network.data import NetworkData
from tiewise.network.expressions import Vector, evaluate
from tiewise.network.names import WAVE, as_text, find
from tiewise.network.parts import Attribute


def truth_of(network: NetworkData, condition: str, aliases: Mapping[str, str] | None = None) -> Floats:
    """1, 0 or NaN for each actor: in one row, or in a row per wave if the condition reads what changes.

    `aliases` are other names for attributes.
    """
    result = evaluate(condition, partial(_values, network, aliases or {}))
    if result.kind != "logical":
        raise DataError(f"{condition!r} is not true or false. Compare it with a value, with == or <.")
    rows = len(result.values) if result.values.ndim else 1
    return np.broadcast_to(result.values, (rows, len(network.ids)))


def computed(network: NetworkData, expression: str) -> Attribute:
    """An expression of the attributes as another. True and false are 1 and 0."""
    result = evaluate(expression, partial(_values, network, {}))
    values = result.texts if result.is_text else result.values
    if values.ndim < 2:
        raise DataError(f"{expression!r} reads no attribute, so it is the same for all actors.")
    if not result.is_text and (infinite := np.isinf(values).any(axis=0)).any():
        actors = listing(network.ids[actor] for actor in np.flatnonzero(infinite))
        raise DataError(f"{expression!r} is infinite for {actors}. Write one that is finite for all.")
    return Attribute(values, order=result.labels)


def names_in(network: NetworkData, condition: str) -> set[str]:
    """The attributes that a condition reads, as it spells them."""
    names = set()

    def read(name: str) -> Array:
        names.add(name)
        return _values(network, {}, name)

    evaluate(condition, read)
    return names


def _values(network: NetworkData, aliases: Mapping[str, str], name: str) -> Array:
    """An attribute; `id`; `smoked_2` for one wave of `smoked`; `left{wave}` for a column per wave."""
    name = aliases.get(name, name)
    if name in network.attributes:
        return network.attribute(name).values
    if name == "id":
        return np.array([network.ids], dtype=object)
    if name == WAVE:
        return np.array([[as_text(wave)] for wave in network.wave_names], dtype=object)
    if WAVE in name:
        rows = [_values(network, {}, name.replace(WAVE, str(wave)))[0] for wave in network.wave_names]
        numeric = all(row.dtype.kind == "f" for row in rows)
        return np.array(
            rows if numeric else [row if row.dtype == object else Vector.of(row).texts for row in rows]
        )
    for stem, attribute in network.attributes.items():
        if attribute.changes and name.startswith(stem):
            wave = find(name.removeprefix(stem).removeprefix("_"), network.wave_names)
            if wave is not None:
                return network.attribute(stem).values[[wave]]
    alike = [known for known in network.attributes if _plain(known) == _plain(name)]
    return network.attribute(alike[0] if len(alike) == 1 else name).values


def _plain(name: str) -> str:
    """`Last Wave` as `last_wave`."""
    return name.casefold().replace(" ", "_")
