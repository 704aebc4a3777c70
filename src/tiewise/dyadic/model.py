"""A dyadic regression bound to data, as checks, reports and `Fit` see it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.binding.specification import PARTS, TRAITS, Specification
from tiewise.dyadic.likelihood.dyad_outcomes import FIXED, TIE, tie_margins
from tiewise.dyadic.posterior.priors import chosen_priors
from tiewise.dyadic.prediction import forecast, pointwise, probabilities, simulation
from tiewise.dyadic.prediction.kinds import kind_probabilities
from tiewise.dyadic.prediction.marginal_effects import marginal_effects
from tiewise.errors import TiewiseError, listing
from tiewise.model.actors.variances import GROUP_DENSITY
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.kinds import Kind, KindProbabilities
from tiewise.model.posterior import EffectDraws
from tiewise.model.priors import Prior
from tiewise.model.protocol import Given
from tiewise.network import Couples, Network
from tiewise.options import check_count, normal_quantile

_DECIMALS = 8
"""Rounding to these makes a count whole again after its predictor was standardised."""


def _require_one_data_set(estimate: Estimate) -> None:
    if "imputations" in estimate.arrays:
        raise TiewiseError("A fit pooled over imputations has no single likelihood. Test terms with test().")


class DyadicModel(Regression):
    """It meets the protocols `Model` and `PointwisePosterior`."""

    modelled_relations = (0,)
    dependent = False

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return chosen_priors(self.specification.marginal, self.coefficients, self.specification.priors)

    @property
    def fixed_actor_effects(self) -> bool:
        return not self.specification.random and self.specification.actor_effects

    @property
    def title(self) -> str:
        if not self.specification.random:
            effects = "fixed actor effects" if self.fixed_actor_effects else "no actor effects"
        elif GROUP_DENSITY in self.effects.kind:
            effects = "random actor and group effects"
        else:
            effects = "random actor effects"
        return f"Dyadic regression {self.specification.family}, with {effects}"

    @property
    def temporal(self) -> bool:
        return self.specification.depth > 0

    def modelled_actors(self, wave: int) -> Bools:
        frame = self.dyads.frame
        return np.isin(np.arange(len(self.network.ids)), frame.actor[frame.wave == wave])

    def modelled_couples(self, wave: int, relation: int) -> Couples:
        return self.dyads.couples(wave, self.dyads.modelled)

    def held_couples(self, wave: int, relation: int) -> Couples:
        if not self.left_out:
            return Couples.none()
        every = Dyads.of(self.network, self.modelled_waves, self.specification.depth)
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
            in_own_units = sums * own.sds + own.ends * own.means * sums[own.intercepts]
            found.append(in_own_units.round(_DECIMALS) + 0.0)  # adding 0 turns -0 into 0
        return pd.DataFrame(found, [self.network.wave_names[wave] for wave in self.modelled_waves], own.names)

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        random = np.random.default_rng(seed)
        for parameters in probabilities.some_parameters(estimate, n, random):
            yield simulation.drawn_data(self, parameters, given, random)

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        return forecast.futures(self, estimate, steps, n, np.random.default_rng(seed))

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> Floats:
        return forecast.tie_probabilities(self, estimate, steps, couples, n, np.random.default_rng(seed))

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        rows = self.dyads.rows[wave]
        cells = probabilities.mean_cells(self.design.within(rows), estimate)
        return tie_margins(cells)[self.dyads.modelled[rows]]

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        return probabilities.given_reverse(self.dyads, self.design, estimate, wave)

    def marginal_effects(self, estimate: Estimate) -> MarginalEffects:
        return marginal_effects(self, estimate)

    def kind_probabilities(self, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities:
        return kind_probabilities(self, estimate, kinds)

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        _require_one_data_set(estimate)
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
            draws = probabilities.all_parameters(estimate)[:, self.design.coefficients :].astype(float)
            values, errors = draws.mean(axis=0), draws.std(axis=0, ddof=1)
            lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
        table = self.effect_names().assign(estimate=values, std_error=errors, lower=lower, upper=upper)
        return table.take(np.lexsort([self.effects.owner, self.effects.kind])).reset_index(drop=True)

    def dyad_probabilities(self, estimate: Estimate) -> pd.DataFrame:
        """Of each dyad's four outcomes."""
        null, first, second, mutual = probabilities.mean_cells(self.design, estimate)
        return self.dyad_names().assign(null=null, from_first=first, from_second=second, mutual=mutual)

    def effect_draws(self, estimate: Estimate) -> dict[str, EffectDraws]:
        draws, found = estimate.arrays["parameters"][..., self.design.coefficients :], {}
        for effect, rows in self.effect_names().groupby("effect", sort=False):
            owner = "actor" if self.effects.kind[rows.index[0]] < GROUP_DENSITY else "group"
            found[f"{effect}_effect"] = EffectDraws(draws[..., rows.index], owner, list(rows["actor"]))
        return found

    def kept_draws(self, estimate: Estimate) -> Floats:
        assert estimate.draws is not None
        return estimate.draws[:, :: estimate.arrays["stride"][0]]

    def observed_dyads(self) -> pd.DataFrame:
        return pointwise.observed_dyads(self)

    def log_likelihoods(self, estimate: Estimate) -> Iterator[Floats]:
        _require_one_data_set(estimate)
        return pointwise.log_likelihoods(self, probabilities.all_parameters(estimate))


def specification_of(family: str, options: Mapping[str, Any]) -> Specification:
    if family not in TRAITS:
        raise TiewiseError(f"There is no dyadic model {family!r}. The models are {listing(TRAITS)}.")
    if options.get("lag") is not None:
        check_count("lag", options["lag"], 0)
    return Specification(
        family,
        {part: options[part] for part in PARTS if options.get(part) is not None},
        center=TRAITS[family].random if options["center"] is None else options["center"],
        actor_effects=options.get("actor_effects", True),
        group_effects=options.get("group_effects", True),
        priors=options.get("priors") or {},
        lag=options.get("lag"),
    )


def bind(family: str, network: Network, options: Mapping[str, Any]) -> DyadicModel:
    """The model that a fit's options describe."""
    return DyadicModel(network, specification_of(family, options))
