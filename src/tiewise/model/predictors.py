"""Terms as predictors of single ties, for the dyadic regressions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.statistics import outcome_changes
from tiewise.formula import Formula
from tiewise.model.binding import Binding, bind
from tiewise.model.layout import Layout
from tiewise.model.observed import given_ties, stacked
from tiewise.model.timing import waves_given
from tiewise.network import Couples, Network
from tiewise.terms.count import Dependence
from tiewise.terms.nodes import Nodes


@dataclass(frozen=True, eq=False)
class Predictors:
    names: tuple[str, ...]
    labels: tuple[str, ...]
    values: Floats
    """Couples, wave after wave, by predictors."""
    levels: Mapping[str, list[Any]]
    """The factors' levels, to give again when the same predictors are needed for other waves."""
    remembers: bool
    """Whether a predictor reads an earlier tie of the same couple."""


def couple_predictors(
    network: Network,
    formula: Formula,
    waves: Sequence[int],
    couples: Sequence[Couples],
    levels: Mapping[str, list[Any]] | None = None,
    lag: int | None = 0,
) -> Predictors:
    """The change statistics of terms that depend on no other tie of the wave, for a network of one relation.

    Only the actors of `couples` need attributes. Each couple lies within a group.
    """
    binding = couple_binding(network, formula, waves, couples, levels, lag)
    values = couple_changes(binding, couples)
    return Predictors(binding.names, binding.labels, values, binding.levels, bool(binding.remembered))


def couple_binding(
    network: Network,
    formula: Formula,
    waves: Sequence[int],
    couples: Sequence[Couples],
    levels: Mapping[str, list[Any]] | None = None,
    lag: int | None = 0,
) -> Binding:
    absent = np.ones_like(network.absent)
    for wave, own in zip(waves, couples, strict=True):
        absent[wave, own.source] = absent[wave, own.target] = False
    frame = replace(Nodes.of(replace(network, absent=absent), tuple(waves), 0), network=network)
    depth = waves_given(formula, lag, min(waves))
    binding = bind(frame, formula, depth, levels=levels, lag=lag)
    for count in binding.counts:
        if count.dependence is not Dependence.NONE or count.offset is not None:
            raise (count.span or formula.span).error(
                f"{count.names[0]} is not a predictor of single ties: it depends on other ties, or is an "
                "offset. Use terms of attributes, covariates and earlier waves here, or fit it with ergm."
            )
    return binding


def couple_changes(binding: Binding, couples: Sequence[Couples]) -> Floats:
    """For the couples of each of the binding's waves."""
    frame, layout = binding.frame, Layout(binding)
    nodes = stacked(frame.to_nodes(wave, own) for wave, own in zip(frame.waves, couples, strict=True))
    tracked = layout.track(given_ties(binding)[0])
    return outcome_changes(tracked, nodes.source, nodes.target, [(0, False)])[:, 0]
