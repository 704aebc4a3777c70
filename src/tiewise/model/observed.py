"""The ties of each base, as couples of nodes, with guesses where they were not observed."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np

from tiewise.errors import DataError, listing
from tiewise.model.binding import Binding, with_parts
from tiewise.network import Couples, Network
from tiewise.terms.layers import Base, Cut

Ties = dict[Base, Couples]
Panel = dict[tuple[int, int], Couples]
"""Ties between actors, by wave and relation."""
Held = Literal["dyads", "as read", "none"]
"""The rules of `held_couples`."""


def stacked(parts: Iterable[Couples]) -> Couples:
    return Couples.from_keys(np.concatenate([part.keys for part in (Couples.none(), *parts)]))


def _observed(network: Network, name: str, wave: int) -> tuple[Couples, Couples]:
    """The ties of a relation or covariate, and its unobserved couples."""
    if name in network.relation_names:
        relation = network.relation_names.index(name)
        return network.tie_couples(wave, relation), network.unobserved_couples(wave, relation)
    table = network.covariates[name].at(wave)
    blank = np.isnan(table.value)
    tied = ~blank & (table.value != 0)
    if len(values := np.unique(table.value[tied])) > 1 and not network.values_chosen:
        raise DataError(
            f"{name!r} has the values {listing(values.tolist())}, and a label needs ties. "
            "Say which values count with "
            f'select(min_value=...) before you select the relation, or use the values in edgecov("{name}").'
        )
    return table.couples[tied], table.couples[blank]


def _guess(network: Network, name: str, wave: int, unknown: Couples) -> Couples:
    """The unobserved couples that had a tie at the nearest wave that saw them, or else a reverse tie."""
    guessed = []
    for other in sorted(range(len(network.wave_names)), key=lambda other: (abs(other - wave), -other))[1:]:
        if not len(unknown):
            break
        ties, unobserved = _observed(network, name, other)
        away = network.absent[other, unknown.source] | network.absent[other, unknown.target]
        guessed.append(unknown & ties)
        unknown = unknown[away | unknown.among(unobserved)]
    return stacked([*guessed, unknown & _observed(network, name, wave)[0].reversed()])


def guessed_panel(network: Network, relations: Iterable[int]) -> Panel:
    """Every wave of these relations, with a guess at each unobserved tie."""
    panel = {}
    for relation, wave in product(relations, range(len(network.wave_names))):
        name = network.relation_names[relation]
        ties, unknown = _observed(network, name, wave)
        panel[wave, relation] = stacked([ties, _guess(network, name, wave, unknown)])
    return panel


def _bridged(network: Network, name: str, wave: int, unknown: Couples) -> Couples:
    """The unobserved couples that had a tie at the waves on both sides.

    Ties are rare, so a given tie that is wrongly guessed weakens an effect more than one that is missed.
    """
    if not (len(unknown) and 0 < wave < len(network.wave_names) - 1):
        return Couples.none()
    return unknown & _observed(network, name, wave - 1)[0] & _observed(network, name, wave + 1)[0]


def observed_ties(binding: Binding, network: Network) -> Ties:
    """The modelled bases in `network`, which may be a simulated copy of the binding's own."""
    frame = binding.frame
    if binding.reference:
        from tiewise.model.valued.ties import observed_values

        return {binding.modelled[0]: observed_values(frame, network)}
    return {
        base: stacked(frame.to_nodes(wave, _observed(network, base.name, wave)[0]) for wave in frame.waves)
        for base in binding.modelled
    }


def given_ties(binding: Binding) -> tuple[Ties, Couples]:
    """The bases that are not modelled, with their unobserved couples guessed; and those couples."""
    frame, given, doubtful = binding.frame, {}, []
    for base in binding.bases[len(binding.modelled) :]:
        network, parts = frame.network, []
        if isinstance(base, Cut):
            table = network.tie_table
            network = replace(
                network, tie_table=table[(table.value >= base.low) & (table.value <= base.high)]
            )
        for wave in frame.waves:
            ties, unknown = _observed(network, base.name, wave - base.lag)
            guessed = _bridged(network, base.name, wave - base.lag, unknown)
            parts.append(frame.to_nodes(wave, stacked([ties, guessed])))
            doubtful.append(frame.to_nodes(wave, unknown))
        given[base] = stacked(parts)
    return given, stacked(doubtful)


def held_couples(binding: Binding, unknown: Couples, rule: Held) -> Couples:
    """The couples that are not modelled, because a tie that they are given was not observed.

    So a guess never stands in for the strongest predictor of a modelled tie.

    `unknown` are those unobserved in the bases that the terms read. By the rule "dyads", a dyad is held if
    either of its ties is unknown, or was unobserved at an earlier wave of the transition. That does not
    depend on the terms, so nested models cover the same couples. "as read" is the rule of fits saved in
    format 1. "none" is for earlier waves that have been filled in.
    """
    frame, network = binding.frame, binding.frame.network
    if rule == "none":
        return Couples.none()
    if rule == "dyads":
        unknown |= stacked(
            frame.to_nodes(wave, network.unobserved_couples(wave - lag, relation))
            for wave in frame.waves
            for lag in range(1, binding.depth + 1)
            for relation in binding.relations
        )
    elif not any(count.reads_graph for count in with_parts(binding.counts)):
        return unknown
    return unknown | unknown.reversed() if network.directed else unknown


def unobserved_ties(binding: Binding) -> tuple[Ties, Ties]:
    """The couples of each modelled base whose state is unknown, and those that are guessed to be ties."""
    frame, network = binding.frame, binding.frame.network
    unobserved, guesses = {}, {}
    for base, relation in zip(binding.modelled, binding.relations, strict=True):
        structural = stacked(
            frame.to_nodes(wave, network.structural_couples(wave, relation)) for wave in frame.waves
        )
        unknown = {wave: network.unobserved_couples(wave, relation) for wave in frame.waves}
        unobserved[base] = stacked(frame.to_nodes(*item) for item in unknown.items()) - structural
        guessed = (
            frame.to_nodes(wave, _guess(network, base.name, wave, unknown[wave])) for wave in frame.waves
        )
        guesses[base] = stacked(guessed) - structural
    return unobserved, guesses
