"""From the attributes that a user names to kinds of pair, and from their probabilities to tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.kinds import HISTORIES, Kind, KindProbabilities, TellsKinds
from tiewise.model.protocol import Model
from tiewise.network import Network
from tiewise.terms.levels import spelled

Kinds = str | Sequence[str] | Mapping[str, Any]

_MOST_NUMBERS = 10
"""So many numbers may be codes, grades or a scale. One with more values is taken at its quartiles."""
_MOST_KINDS = 100
"""Those of ten levels. More would be no table to read."""
_ROUNDING = 1e-6
"""A difference with a smaller share of its parts' standard errors is 0 by the model's form."""


@dataclass(frozen=True, eq=False)
class Probabilities:
    """The probability of a tie for kinds of pair."""

    table: pd.DataFrame
    """Columns kind, relation (of several), tie (new or kept, if temporal), probability, std_error, lower,
    upper and pairs."""
    differences: pd.DataFrame
    """Between every two kinds: kind, minus, relation, tie, difference, std_error, lower, upper, p_value."""
    given: str
    level: float


def probabilities(model: Model, estimate: Estimate, stated: Kinds, level: float) -> Probabilities:
    if not isinstance(model, TellsKinds):
        raise TiewiseError(f"{model.title}: this model gives no probabilities for kinds of pair.")
    kinds = _kinds(model, stated)
    found = model.kind_probabilities(estimate, [*kinds.values()])
    alike = np.isclose(found.values, found.values[0], rtol=1e-12, atol=0, equal_nan=True).all()
    if alike and len({tuple(kind.items()) for kind in kinds.values()}) > 1:
        names = [*dict.fromkeys(name for kind in kinds.values() for name in kind)]
        example = "b1factor" if model.network.two_mode else "nodematch"
        raise TiewiseError(
            f"The model gives all these kinds the same probability: no term tells them apart by "
            f'{listing(map(repr, names))}. Fit it with one that does, such as {example}("{names[0]}").'
        )
    return _tables(model, estimate, [*kinds], found, level)


def _kinds(model: Model, stated: Kinds) -> dict[str, Kind]:
    network = model.network
    if isinstance(stated, str):
        stated = [stated]
    if isinstance(stated, list | tuple) and all(isinstance(name, str) for name in stated):
        stated = {name: _usual_values(model, name) for name in stated}
    if not isinstance(stated, Mapping) or not stated:
        raise TiewiseError(
            'Name an attribute, as in probabilities(fit, "smoke"); or its values, as in {"age": [12, 15]}; '
            'or the kinds, as in {"two smokers": {"smoke": 1}, "mixed": {"smoke": (1, 0)}}.'
        )
    if all(isinstance(kind, Mapping) for kind in stated.values()):
        return {
            str(label): {name: _ends(network, name, ends) for name, ends in kind.items()}
            for label, kind in stated.items()
        }
    every = _two_mode_kinds if network.two_mode else _every_kind
    return every(network, {name: _values(network, name, values) for name, values in stated.items()})


def _observed(network: Network, name: str) -> np.ndarray:
    values = network.attribute(name).values.ravel()
    return np.asarray(values[~pd.isna(values)])


def _usual_values(model: Model, name: str) -> list[Any]:
    """Those of the modelled actors, at the waves where the model may read them."""
    attribute, waves = model.network.attribute(name), model.modelled_waves
    lags = [model.lag] if model.lag is not None else range(1 + model.temporal)
    values = np.concatenate([attribute.at(w - lag)[model.modelled_actors(w)] for w in waves for lag in lags])
    values = values[~pd.isna(values)]
    distinct = sorted(set(values.tolist()))
    if not attribute.numeric:
        return [level for level in dict.fromkeys([*attribute.order, *distinct]) if level in distinct]
    if len(distinct) <= _MOST_NUMBERS:
        return distinct
    low, high = np.quantile(values, [0.25, 0.75], method="nearest").tolist()
    return [low, high] if low < high else [distinct[0], distinct[-1]]


def _values(network: Network, name: str, stated: Any) -> list[Any]:
    """As the attribute holds them."""
    observed = _observed(network, name)
    found: list[Any] = []
    if not len(observed):
        raise TiewiseError(f"{name!r} is blank for every actor. Name another attribute.")
    for value in stated if isinstance(stated, list | tuple | range | np.ndarray) else [stated]:
        if network.attribute(name).numeric:
            number = pd.to_numeric(str(int(value) if isinstance(value, bool) else value), errors="coerce")
            if not observed.min() <= number <= observed.max():
                raise TiewiseError(
                    f"{name!r} runs from {observed.min():g} to {observed.max():g}. State a number in that "
                    f"range, not {value!r}."
                )
            found.append(float(number))
        elif str(value) in observed:
            found.append(str(value))
        else:
            raise TiewiseError(f"{name!r} has the values {listing(sorted(set(observed)))}, not {value!r}.")
    if not found:
        raise TiewiseError(f"State at least one value of {name!r}.")
    return found


def _ends(network: Network, name: str, stated: Any) -> tuple[Any, Any]:
    values = _values(network, name, stated)
    if len(values) > 2:
        raise TiewiseError(
            f"A kind gives {name!r} one value for both actors, or the sender's and the receiver's, "
            f"not {stated}."
        )
    for mode, value in enumerate((values[0], values[-1]) if network.two_mode else ()):
        if _within_mode(network, name, [value], mode) == []:
            raise TiewiseError(
                f"Nobody of mode {mode + 1} has {name!r} near {spelled(value)}. Give a value for each mode, "
                "the first mode's first."
            )
    return values[0], values[-1]


def _within_mode(network: Network, name: str, values: list[Any], mode: int) -> list[Any] | None:
    """Those of the values that occur in a mode, or lie in its range. None if it lacks the attribute."""
    own = network.attribute(name).values[:, network.mode == mode]
    if not len(own := own[~pd.isna(own)]):
        return None
    if network.attribute(name).numeric:
        return [value for value in dict.fromkeys(values) if own.min() <= value <= own.max()]
    return [value for value in dict.fromkeys(values) if value in own]


def _two_mode_kinds(network: Network, values: Mapping[str, list[Any]]) -> dict[str, Kind]:
    """Each kind of actor of the first mode with each of the second."""
    choices = []
    for name, own in values.items():
        first, second = (_within_mode(network, name, own, mode) for mode in (0, 1))
        if first is None or second is None or _of_whole_groups(network, name):
            choices.append({f"{name} {spelled(value)}": (value, value) for value in own})
        elif first and second:
            pairs = product(first, second)
            choices.append({f"{name} {' with '.join(map(spelled, ends))}": ends for ends in pairs})
        else:
            raise TiewiseError(f"{name!r} describes both modes. State at least one of its values in each.")
    if (count := math.prod(map(len, choices))) > _MOST_KINDS:
        raise TiewiseError(
            f"That makes {count:,} kinds of pair; the limit is {_MOST_KINDS}. State fewer values."
        )
    return {
        ", ".join(words): {name: own[label] for name, own, label in zip(values, choices, words, strict=True)}
        for words in product(*choices)
    }


def _of_whole_groups(network: Network, name: str) -> bool:
    rows = network.attribute(name).values
    return all(pd.Series(row).groupby(network.group).nunique().max() <= 1 for row in rows)


def _every_kind(network: Network, values: Mapping[str, list[Any]]) -> dict[str, Kind]:
    """Each kind of actor with each, but for those that no group can hold together."""
    if (count := np.prod([len(set(own)) for own in values.values()])) ** 2 > _MOST_KINDS:
        name = max(values, key=lambda name: len(values[name]))
        raise TiewiseError(
            f"That makes {count:,} kinds of actor and {count**2:,} of pair; the limit is {_MOST_KINDS}. "
            f"State fewer values, as in {{{name!r}: {values[name][:2]}}}."
        )
    actors = [*product(*map(dict.fromkeys, values.values()))]
    shared = [name for name in values if _of_whole_groups(network, name)]
    pairs = product(actors, actors) if network.directed else combinations_with_replacement(actors, 2)
    link = " to " if network.directed else " with "
    kinds: dict[str, Kind] = {}
    for sender, receiver in pairs:
        kind = dict(zip(values, zip(sender, receiver, strict=True), strict=True))
        if all(kind[name][0] == kind[name][1] for name in shared):
            words = (f"{name} {link.join(map(spelled, ends))}" for name, ends in kind.items())
            kinds[", ".join(words)] = kind
    return kinds


def _tables(
    model: Model, estimate: Estimate, labels: list[str], found: KindProbabilities, level: float
) -> Probabilities:
    """A probability's interval is normal on the logit scale, so that it stays between 0 and 1."""
    quantile, rows, differences = estimate.quantile(level), [], []
    values, position = found.values.ravel(), np.arange(found.values.size).reshape(found.values.shape)
    variances = np.maximum(np.diag(found.covariance), 0)
    errors = np.where((variances > 0) & np.isfinite(values), np.sqrt(variances), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        half = quantile * errors / (values * (1 - values))
        lower, upper = expit(logit(values) - half), expit(logit(values) + half)
    for relation, history in np.argwhere(found.pairs > 0):
        place = {}
        if len(model.modelled_relations) > 1:
            place["relation"] = model.network.relation_names[model.modelled_relations[relation]]
        if model.temporal:
            place["tie"] = HISTORIES[history]
        own = dict(zip(labels, position[:, relation, history], strict=True))
        for label, k in own.items():
            numbers = {"probability": values[k], "std_error": errors[k], "lower": lower[k], "upper": upper[k]}
            rows.append({"kind": label, **place, **numbers, "pairs": round(found.pairs[relation, history])})
        for (first, a), (second, b) in combinations(own.items(), 2):
            variance = variances[a] + variances[b] - 2 * found.covariance[a, b]
            varies = variance > _ROUNDING**2 * (variances[a] + variances[b])
            # An infinite coefficient gives one of the two a probability whose error is unknown.
            error = np.sqrt(variance) if varies and np.isfinite(errors[[a, b]]).all() else np.nan
            difference = 0.0 if np.isclose(values[a], values[b], 1e-12, 0) else values[a] - values[b]
            differences.append(
                {"kind": first, "minus": second, **place, "difference": difference, "std_error": error}
                | {"lower": difference - quantile * error, "upper": difference + quantile * error}
                | ({} if estimate.method == "mcmc" else {"p_value": estimate.p_value(difference / error)})
            )
    return Probabilities(pd.DataFrame(rows), pd.DataFrame(differences), found.given, level)
