"""A dyadic regression bound to data, as checks, reports and `Fit` see it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.build import Effects, coefficients_of, design_of
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.predictors import Columns, FactorLevels, columns_of, require_symmetric
from tiewise.dyadic.binding.specification import Specification
from tiewise.dyadic.likelihood.design import GROUP_DENSITY, Design
from tiewise.dyadic.likelihood.dyad_outcomes import FIXED, TIE, UNOBSERVED
from tiewise.dyadic.posterior.priors import Prior, chosen_priors
from tiewise.dyadic.prediction import forecast as forecasting
from tiewise.dyadic.prediction import probabilities as prediction
from tiewise.dyadic.prediction import simulation
from tiewise.dyadic.prediction.marginal_effects import marginal_effects
from tiewise.errors import DataError, TiewiseError
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.protocol import Given
from tiewise.network import Couples, Network
from tiewise.options import normal_quantile


class DyadicModel:
    modelled_relations = (0,)
    dependent = False

    def __init__(self, network: Network, asked: Specification) -> None:
        asked.check(network)
        self.network, self.asked, self.lag = network, asked, asked.lag
        self.modelled_waves = tuple(range(asked.depth, len(network.wave_names)))
        if not self.modelled_waves:
            raise DataError(
                f"The predictors look back at earlier waves, so they need {asked.depth + 1} waves or more; "
                f"the data have {len(network.wave_names)}. Leave out memory, delrecip and lag=."
            )
        self._levels: FactorLevels = {}
        every = Dyads.of(network, self.modelled_waves, asked.depth)
        self.dyads = every.with_known_past(asked.depth) if asked.reads_earlier_ties else every
        self.left_out = len(every.ends) - len(self.dyads.ends)
        self.effects = Effects.of(asked, self.dyads)
        columns = self._columns(network, self.dyads)
        self.remembers = any(part.remembers for part in columns.values())
        self.coefficients = coefficients_of(asked, columns, self.effects)
        self.design = design_of(asked, self.dyads, columns, self.coefficients, self.effects)

    def _columns(self, network: Network, dyads: Dyads) -> dict[str, Columns]:
        columns = {
            part: columns_of(network, self.asked, part, dyads, self._levels) for part in self.asked.parts
        }
        if self.asked.directed:
            require_symmetric(columns["reciprocity"], dyads)
        return columns

    def design_for(self, network: Network, dyads: Dyads, effects: Effects) -> Design:
        """The same model, with the same coefficients, for other ties or further waves on the same roster."""
        dyads = replace(dyads, frame=replace(dyads.frame, network=network))
        return design_of(self.asked, dyads, self._columns(network, dyads), self.coefficients, effects)

    @cached_property
    def dyads_by_wave(self) -> list[Dyads]:
        """The modelled dyads of each wave that has any, in frames of their own."""
        depth, waves = self.asked.depth, [w for w, rows in self.dyads.rows.items() if rows.stop > rows.start]
        every = [Dyads.of(self.network, (wave,), depth) for wave in waves]
        return [dyads.with_known_past(depth) for dyads in every] if self.asked.reads_earlier_ties else every

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return chosen_priors(self.asked.marginal, self.coefficients, self.asked.priors)

    @property
    def title(self) -> str:
        effects = "fixed actor effects" if self.asked.actor_effects else "no actor effects"
        if self.asked.random:
            effects = f"random actor {'and group ' * (GROUP_DENSITY in self.effects.kind)}effects"
        return f"Dyadic regression {self.asked.family}, with {effects}"

    @property
    def temporal(self) -> bool:
        return self.asked.depth > 0

    @property
    def observations(self) -> int:
        return int(np.count_nonzero(self.dyads.states < UNOBSERVED))

    def modelled_actors(self, wave: int) -> Bools:
        frame = self.dyads.frame
        return np.isin(np.arange(len(self.network.ids)), frame.actor[frame.wave == wave])

    def modelled_couples(self, wave: int, relation: int) -> Couples:
        return self.dyads.couples(wave, self.dyads.modelled)

    def held_couples(self, wave: int, relation: int) -> Couples:
        if not self.left_out:
            return Couples.none()
        every = Dyads.of(self.network, self.modelled_waves, self.asked.depth)
        return every.couples(wave, every.modelled) - self.modelled_couples(wave, relation)

    def describes(self, estimate: Estimate) -> bool:
        own, effects = self.coefficients, len(self.effects.kind)
        widths = {"effects": effects, "effect_errors": effects, "parameters": len(own.names) + effects}
        return estimate.names == own.names + tuple(variance.name for variance in own.variances) and all(
            array.shape[-1:] == (widths[name],) for name, array in estimate.arrays.items() if name in widths
        )

    def statistics(self, network: Network) -> pd.DataFrame:
        """Each predictor, not centred, summed over the ties or the mutual dyads."""
        ties = np.isin(self.dyads.states_in(network).T, (TIE, FIXED))
        found, own = [], self.coefficients
        for rows in self.dyads.rows.values():
            counts = np.zeros((3, ties.shape[1]))
            counts[:, rows] = *ties[:, rows], ties[:, rows].all(axis=0)
            sums = self.design.gradient(counts)[: len(own.names)]
            found.append((sums * own.sds + own.ends * own.means * sums[own.intercepts]).round(8) + 0.0)
        return pd.DataFrame(found, [self.network.wave_names[wave] for wave in self.modelled_waves], own.names)

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        random = np.random.default_rng(seed)
        for parameters in prediction.some_parameters(estimate, n, random):
            yield simulation.drawn_data(self, parameters, given, random)

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        return forecasting.futures(self, estimate, steps, n, np.random.default_rng(seed))

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> Floats:
        return forecasting.tie_probabilities(self, estimate, steps, couples, n, np.random.default_rng(seed))

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        rows = self.dyads.rows[wave]
        cells = prediction.mean_cells(self.design.within(rows), estimate)
        return np.asarray((cells[1:3] + cells[3]).T[self.dyads.modelled[rows]])

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        return prediction.given_reverse(self.dyads, self.design, estimate, wave)

    def marginal_effects(self, estimate: Estimate) -> MarginalEffects:
        return marginal_effects(self, estimate)

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        if estimate.likelihood is None:
            raise TiewiseError(
                'A posterior has no maximised likelihood. Compare fits with loo, or use method="laplace".'
            )
        return estimate.likelihood

    def actor_effects(self, estimate: Estimate, level: float) -> pd.DataFrame | None:
        """The groups' effects follow the actors', with the group's name in the column `actor`."""
        if not len(self.effects.kind):
            return None
        if estimate.draws is None:
            values, errors = estimate.arrays["effects"], estimate.arrays["effect_errors"]
            lower, upper = values + np.outer([-1, 1], normal_quantile(level) * errors)
        else:
            draws = prediction.all_parameters(estimate)[:, self.design.coefficients :].astype(float)
            values, errors = draws.mean(axis=0), draws.std(axis=0, ddof=1)
            lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
        table = self.effect_names().assign(estimate=values, std_error=errors, lower=lower, upper=upper)
        return table.take(np.lexsort([self.effects.owner, self.effects.kind])).reset_index(drop=True)

    def effect_names(self) -> pd.DataFrame:
        """The columns `actor` and `effect`, in the order of the parameters."""
        words = [
            "sender" if self.asked.directed else "actor",
            "receiver",
            "group_density",
            "group_reciprocity",
        ]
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
