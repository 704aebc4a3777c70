"""The terms of an autologistic model. Below, y is the outcome, x the network, and v an attribute."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, triu

from tiewise.arrays import Array, Floats
from tiewise.autologistic.data import ActorData
from tiewise.autologistic.twins import Polynomial
from tiewise.errors import BlankError, DataError, listing, suggestion
from tiewise.formula import Call, Formula, Span
from tiewise.network.names import as_text, natural_order
from tiewise.terms.registry import Definition, Suits

MAX_TWO_PATHS = 20_000_000
"""The terms that follow two-paths keep a table of them."""
MAX_LEVELS = 100
"""Of a factor. Each has a coefficient, and an outcome for each actor cannot support more."""

TERMS: dict[str, Definition] = {}
Build = TypeVar("Build", bound=Callable[..., Any])


def _term(
    example: str, suits: Suits = "any", temporal: bool = False, instead: str = ""
) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        name = example.partition("(")[0]
        TERMS[name] = Definition(name, build, example, suits=suits, temporal=temporal, instead=instead)
        return build

    return register


@dataclass(frozen=True, eq=False)
class Place:
    """What a term is told: the data, and where it stands in the formula."""

    data: ActorData
    span: Span
    levels: dict[str, list[Any]] = field(default_factory=dict)
    """Each factor's levels as first bound, so that a forecast keeps the fit's."""

    def bind(self, formula: Formula) -> list[tuple[Polynomial, Span]]:
        return [
            (each, call.span) for call in formula.calls for each in replace(self, span=call.span)._built(call)
        ]

    def _built(self, call: Call) -> list[Polynomial]:
        network = self.data.network
        if call.name not in TERMS:
            advice = suggestion(call.name, TERMS) or f" It has {listing(TERMS, len(TERMS))}."
            if call.name in network.attributes:
                advice = f' For the attribute, write nodecov("{call.name}") or nodefactor("{call.name}").'
            raise self.span.error(f"alaam has no term {call.name!r}.{advice}")
        definition, actual = TERMS[call.name], "directed" if network.directed else "undirected"
        if definition.suits not in ("any", actual):
            raise self.span.error(
                f"{call.name} needs {definition.suits} ties, not {actual}. Use {definition.instead}."
            )
        if definition.temporal and not self.data.temporal:
            raise self.span.error(
                f"{call.name} needs two waves or more, and the data have one. Leave it out."
            )
        build: Callable[..., Polynomial | list[Polynomial]] = definition.build  # type: ignore[assignment]
        built = build(self, **definition.arguments(call))
        return built if isinstance(built, list) else [built]

    def attribute(self, name: str) -> tuple[Array, str]:
        """By slot, and its name in words. It may be blank only for those whose outcome is not explained."""
        data, network = self.data, self.data.network
        try:
            values = data.attribute(name)
        except DataError as problem:
            raise DataError(f"{self.span.text}: {problem}") from None
        if len(blank := np.flatnonzero(pd.isna(values) & data.explained)):
            actors = listing(network.ids[actor] for actor in np.unique(blank % len(network.ids)))
            raise BlankError(
                f"{self.span.text}: {name!r} is blank for {actors}. Fill in the blanks, in the data or with "
                "with_attribute(), or leave out those actors with select(actors=...), or leave out this term."
            )
        changes = network.attributes[name].changes and data.lag
        return values, f"{name} at the wave before" if changes else name

    def numbers(self, name: str) -> tuple[Floats, str]:
        values, words = self.attribute(name)
        if values.dtype.kind != "f":
            raise self.span.error(f"{name!r} holds text. Use nodefactor for it.")
        return self.data.filled(values), words

    def for_two_paths(self, ties: csr_array) -> csr_array:
        """These ties, unless their two-paths are too many to list."""
        paths = int(np.diff(ties.indptr) @ np.bincount(ties.indices, minlength=ties.shape[0]))
        if paths > MAX_TWO_PATHS:
            raise self.span.error(
                f"The network has {paths:,} two-paths, and the limit for this term is {MAX_TWO_PATHS:,}. "
                "Leave it out."
            )
        return ties

    def once(self, pairs: csr_array) -> csr_array:
        """So that an undirected pair counts once."""
        return pairs if self.data.network.directed else pairs / 2


@_term("density")
def density(place: Place) -> Polynomial:
    """Σ y_i"""
    return Polynomial("density", "has the outcome (intercept)", np.ones(len(place.data.values)))


@_term("activity", "undirected", instead="sender or receiver")
def activity(place: Place) -> Polynomial:
    """Σ y_i x_i+"""
    return Polynomial("activity", "own number of ties", place.data.out_degrees)


@_term("sender", "directed", instead="activity")
def sender(place: Place) -> Polynomial:
    """Σ y_i x_i+"""
    return Polynomial("sender", "own number of ties sent", place.data.out_degrees)


@_term("receiver", "directed", instead="activity")
def receiver(place: Place) -> Polynomial:
    """Σ y_i x_+i"""
    return Polynomial("receiver", "own number of ties received", place.data.ties.sum(axis=0))


@_term("two_stars")
def two_stars(place: Place) -> Polynomial:
    """Σ y_i C(x_i+, 2)"""
    degrees, sent = place.data.out_degrees, " sent" if place.data.network.directed else ""
    return Polynomial("two_stars", f"own pairs of ties{sent}", degrees * np.maximum(degrees - 1, 0) / 2)


@_term('nodecov("age")')
def nodecov(place: Place, attr: str) -> Polynomial:
    """Σ y_i v_i"""
    values, words = place.numbers(attr)
    return Polynomial(f"nodecov.{attr}", f"own {words}", values)


@_term('nodefactor("sex")')
def nodefactor(place: Place, attr: str) -> list[Polynomial]:
    """Σ y_i [v_i = level], for each level but the first."""
    (values, words), data = place.attribute(attr), place.data
    if attr not in place.levels:
        found, order = set(values[data.explained].tolist()), data.network.attributes[attr].order
        levels = sorted(found) if values.dtype.kind == "f" else natural_order(found)
        place.levels[attr] = [level for level in order if level in found] or levels
    first, *others = place.levels[attr]
    if not 0 < len(others) < MAX_LEVELS:
        raise place.span.error(
            f"A factor needs from 2 to {MAX_LEVELS} levels, and {attr!r} has {len(others) + 1:,}."
        )
    return [
        Polynomial(
            f"nodefactor.{attr}.{as_text(level)}",
            f"own {words} is {as_text(level)}, against {as_text(first)}",
            data.filled(np.where(pd.isna(values), np.nan, values == level)),
        )
        for level in others
    ]


@_term('partner_cov("age")')
def partner_cov(place: Place, attr: str) -> Polynomial:
    """Σ x_ij y_i v_j"""
    values, words = place.numbers(attr)
    return Polynomial(f"partner_cov.{attr}", f"sum of the partners' {words}", place.data.ties @ values)


@_term("contagion")
def contagion(place: Place) -> Polynomial:
    """Σ x_ij y_i y_j, over the ties."""
    return Polynomial("contagion", "tie between two who have the outcome", pairs=place.once(place.data.ties))


@_term("reciprocal_contagion", "directed", instead="contagion")
def reciprocal_contagion(place: Place) -> Polynomial:
    """Σ_{i<j} x_ij x_ji y_i y_j"""
    ties, label = place.data.ties, "mutual tie between two who have the outcome"
    return Polynomial("reciprocal_contagion", label, pairs=ties.multiply(ties.T) / 2)


@_term("indirect_contagion")
def indirect_contagion(place: Place) -> Polynomial:
    """Σ x_ih x_hj y_i y_j, over the two-paths."""
    ties, label = place.for_two_paths(place.data.ties), "two-path between two who have the outcome"
    return Polynomial("indirect_contagion", label, pairs=place.once(ties @ ties))


@_term("triangles(1:3)")
def triangles(place: Place, k: int | tuple[int, ...]) -> list[Polynomial]:
    """Over the triangles, whatever the ties' directions: the sets of k members who all have the outcome."""
    sizes = k if isinstance(k, tuple) else (k,)
    if not set(sizes) <= {1, 2, 3}:
        raise place.span.error("triangles: k is the number of members with the outcome, so 1, 2 or 3.")
    ties = place.for_two_paths(csr_array(place.data.ties.maximum(place.data.ties.T)))
    later = csr_array(triu(ties, 1))
    first = later.tocoo()
    third = later[first.row].multiply(later[first.col]).tocoo()
    members = np.column_stack([first.row[third.row], first.col[third.row], third.col]).astype(np.int64)
    weight = third.data * first.data[third.row]
    corners, thrice = members.ravel(), np.repeat(weight, 3)
    sides = csr_array((thrice, (corners, np.roll(members, 1, axis=1).ravel())), shape=ties.shape)
    each = {
        1: Polynomial(
            "triangles1", "own number of triangles", 1.0 * np.bincount(corners, thrice, ties.shape[0])
        ),
        2: Polynomial("triangles2", "two in a triangle have the outcome", pairs=sides),
        3: Polynomial("triangles3", "all three in a triangle have the outcome", triples=(members, weight)),
    }
    return [each[size] for size in sizes]


def _of_earlier(place: Place, name: str, label: str, function: Callable[[Floats], Floats]) -> Polynomial:
    return Polynomial(name, label, function(place.data.earlier), of_earlier=function)


@_term("previous", temporal=True)
def previous(place: Place) -> Polynomial:
    """Σ y_i y_i(t - 1)"""
    # An unknown value is the likelier one. A share of it would be certainty at an infinite coefficient.
    return _of_earlier(place, "previous", "had the outcome at the wave before", np.rint)


@_term("exposure", temporal=True)
def exposure(place: Place) -> Polynomial:
    """Σ x_ij y_i y_j(t - 1)"""
    label = "number of partners who had the outcome at the wave before"
    return _of_earlier(place, "exposure", label, place.data.ties.dot)


@_term("ByWave(~density)", temporal=True)
def by_wave(place: Place, formula: Formula) -> list[Polynomial]:
    """Its terms, with a coefficient for each modelled wave."""
    names, inner = place.data.network.wave_names, [each for each, _ in place.bind(formula)]
    if place.data.waves[-1] >= len(names):
        raise place.span.error("A future wave has no coefficient of its own. To forecast, leave out ByWave.")
    if any(each.wave is not None for each in inner):
        raise place.span.error("ByWave cannot stand inside itself. Remove one.")
    return [
        replace(
            each,
            name=f"wave{names[wave]}~{each.name}",
            label=f"wave {names[wave]}: {each.label}",
            wave=wave,
        )
        for wave in place.data.waves
        for each in inner
    ]
