"""The predictors' values, with equal rows merged into classes."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.specification import ACTOR_PARTS, Specification, as_sender_terms
from tiewise.errors import FormulaError
from tiewise.model.classes import refined
from tiewise.model.predictors import couple_predictors
from tiewise.network import Network

FactorLevels = dict[str, list[Any]]
"""Each factor's levels as first bound, so that a forecast keeps the fit's."""


@dataclass(frozen=True, eq=False)
class PartPredictors:
    """The predictors of one part of the model."""

    names: tuple[str, ...]
    labels: tuple[str, ...]
    values: Floats
    """A row for each of the dyads' `nodes`, or for each possible couple."""
    remembers: bool = False
    """Whether a predictor reads an earlier tie of the same couple."""

    def by_couple(self, dyads: Dyads) -> Floats:
        """Dyads by their two couples by predictors; 0 for an impossible couple."""
        if dyads.possible.all():
            return self.values.reshape(*dyads.ends.shape, len(self.names))
        table = np.zeros((*dyads.ends.shape, len(self.names)))
        table[dyads.possible] = self.values
        return table


def part_predictors(
    network: Network, specification: Specification, part: str, dyads: Dyads, levels: FactorLevels
) -> PartPredictors:
    waves, of_actors = dyads.frame.waves, part in ACTOR_PARTS
    if part not in specification.formulas:
        return PartPredictors((), (), np.zeros((len(dyads.nodes) if of_actors else dyads.possible.sum(), 0)))
    formula = specification.formulas[part]
    if of_actors:
        network, formula = replace(network, directed=True), as_sender_terms(network, part, formula)
    couples = [
        dyads.with_partners(wave) if of_actors else dyads.couples(wave, dyads.possible) for wave in waves
    ]
    found = couple_predictors(network, formula, waves, couples, levels, specification.lag)
    levels.update(found.levels)
    names, labels = list(found.names), list(found.labels)
    if of_actors:
        names = [re.sub(r"(^|:)nodeo(cov|factor)\.", r"\1", name) for name in names]
        labels = [re.sub(r"(^|× )[Ss]ender: ", r"\1", label) for label in labels]
    return PartPredictors(
        tuple(f"{part}.{name}" for name in names),
        tuple(
            f"{part.capitalize()}: {label if of_actors else label[0].lower() + label[1:]}" for label in labels
        ),
        np.asarray(found.values, float),
        found.remembers,
    )


def require_symmetric(predictors: PartPredictors, dyads: Dyads) -> None:
    table, both = predictors.by_couple(dyads), dyads.possible[:, :1] & dyads.possible[:, 1:]
    differs = both & ~np.isclose(table[:, 0], table[:, 1], rtol=1e-9, atol=0)
    if differs.any():
        dyad, column = np.argwhere(differs)[0]
        first, second = (dyads.frame.network.ids[actor] for actor in dyads.frame.actor[dyads.ends[dyad]])
        there, back = table[dyad, :, column]
        raise FormulaError(
            "A predictor of reciprocity must be the same for both ties of a dyad, but "
            f"{predictors.names[column]} is {there:g} from {first} to {second} and {back:g} back. "
            "Use it in density=, or take a symmetric term such as nodematch, absdiff or nodecov."
        )


def classes(group: Ints, values: Floats) -> tuple[Ints, Ints]:
    """Each row's class among the distinct rows of each group, and one row of each class."""
    codes: Ints = reduce(refined, values.T, pd.factorize(group)[0])
    examples = np.zeros(codes.max(initial=-1) + 1, int)
    examples[codes] = np.arange(len(codes))
    return codes, examples
