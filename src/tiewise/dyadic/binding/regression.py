"""A specification bound to data: all that estimation and prediction read."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.dyadic.binding.build import EffectIndex, coefficients_of, design_of
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.predictors import FactorLevels, PartPredictors, part_predictors, require_symmetric
from tiewise.dyadic.binding.specification import Specification
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED
from tiewise.errors import DataError
from tiewise.model.actors.variances import GROUP_DENSITY
from tiewise.network import Network


class Regression:
    def __init__(self, network: Network, specification: Specification) -> None:
        specification.check(network)
        self.network, self.specification, self.lag = network, specification, specification.lag
        self.modelled_waves = tuple(range(specification.depth, len(network.wave_names)))
        if not self.modelled_waves:
            raise DataError(
                "The predictors look back at earlier waves, so they need "
                f"{specification.depth + 1} waves or more; the data have {len(network.wave_names)}. "
                "Leave out memory, delrecip and lag=."
            )
        self.levels: FactorLevels = {}
        every = Dyads.of(network, self.modelled_waves, specification.depth)
        self.dyads = every.with_known_past(specification.depth) if specification.reads_earlier_ties else every
        self.left_out = len(every.ends) - len(self.dyads.ends)
        self.effects = EffectIndex.of(specification, self.dyads)
        predictors = self._predictors(network, self.dyads)
        self.remembers = any(part.remembers for part in predictors.values())
        self.coefficients = coefficients_of(specification, predictors, self.effects)
        self.design = design_of(specification, self.dyads, predictors, self.coefficients, self.effects)

    def _predictors(self, network: Network, dyads: Dyads) -> dict[str, PartPredictors]:
        predictors = {
            part: part_predictors(network, self.specification, part, dyads, self.levels)
            for part in self.specification.parts
        }
        if self.specification.directed:
            require_symmetric(predictors["reciprocity"], dyads)
        return predictors

    def design_for(self, network: Network, dyads: Dyads, effects: EffectIndex) -> Design:
        """The same model, with the same coefficients, for other ties or further waves on the same roster."""
        dyads = replace(dyads, frame=replace(dyads.frame, network=network))
        return design_of(
            self.specification, dyads, self._predictors(network, dyads), self.coefficients, effects
        )

    @cached_property
    def dyads_by_wave(self) -> list[Dyads]:
        """The modelled dyads of each wave that has any, in frames of their own."""
        depth, waves = (
            self.specification.depth,
            [w for w, rows in self.dyads.rows.items() if rows.stop > rows.start],
        )
        every = [Dyads.of(self.network, (wave,), depth) for wave in waves]
        return (
            [dyads.with_known_past(depth) for dyads in every]
            if self.specification.reads_earlier_ties
            else every
        )

    @property
    def observations(self) -> int:
        return int(np.count_nonzero(self.dyads.states < UNOBSERVED))

    def effect_names(self) -> pd.DataFrame:
        """The columns `actor` and `effect`, in the order of the parameters."""
        own = "sender" if self.specification.directed else "actor"
        words = own, "receiver", "group_density", "group_reciprocity"
        rows = [
            ((self.network.ids if kind < GROUP_DENSITY else self.network.group_names)[owner], words[kind])
            for kind, owner in zip(self.effects.kind, self.effects.owner, strict=True)
        ]
        return pd.DataFrame(rows, columns=["actor", "effect"])

    def dyad_names(self) -> pd.DataFrame:
        """The columns `wave`, `first` and `second`, in the order of the dyads."""
        frame, ends, ids = self.dyads.frame, self.dyads.ends, pd.Index(self.network.ids)
        waves = pd.Index(self.network.wave_names)[frame.wave[ends[:, 0]]]
        return pd.DataFrame(
            {"wave": waves, "first": ids[frame.actor[ends[:, 0]]], "second": ids[frame.actor[ends[:, 1]]]}
        )
