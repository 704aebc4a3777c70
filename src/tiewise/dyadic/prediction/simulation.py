"""Networks drawn from a dyadic regression. Given the effects, dyads are independent, so draws are exact."""

from collections.abc import Iterator, Mapping
from numbers import Real

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import CELLS, probabilities
from tiewise.errors import TiewiseError, listing
from tiewise.model.actors.variances import RECEIVER, SENDER
from tiewise.model.protocol import Given
from tiewise.network import Network

_INFINITE_EFFECT = 30
"""In log-odds. It stands for ∞, and leaves the other outcome a probability of about 1e-13."""


def drawn_ties(cells: Floats, random: np.random.Generator) -> Bools:
    """Dyads by their two couples."""
    sums = cells.cumsum(axis=0)
    chosen = np.sum(sums[:-1] <= random.random(cells.shape[1]) * sums[-1], axis=0)
    return np.asarray(np.array(CELLS, bool)[chosen])


def _with_ties(network: Network, dyads: Dyads, ties: Bools) -> Network:
    """Ties on couples that the model leaves out stay as they are."""
    drawn = {}
    for wave in dyads.frame.waves:
        others = network.tie_couples(wave) - dyads.couples(wave, dyads.possible)
        drawn[wave, 0] = dyads.couples(wave, ties) | others
    return network.with_ties(drawn)


def drawn_network(
    network: Network, dyads: Dyads, design: Design, parameters: Floats, random: np.random.Generator
) -> Network:
    cells = probabilities(design.marginal, design.odds(parameters), design.outcomes)
    return _with_ties(network, dyads, drawn_ties(cells, random))


def drawn_data(model: Regression, parameters: Floats, given: Given, random: np.random.Generator) -> Network:
    """Every modelled wave, `given` the "observed" waves before it or the "simulated" ones."""
    network = model.network
    if given == "observed" or not model.specification.reads_earlier_ties or len(model.modelled_waves) == 1:
        return drawn_network(network, model.dyads, model.design, parameters, random)
    for dyads in model.dyads_by_wave:
        design = model.design_for(network, dyads, model.effects)
        network = drawn_network(network, dyads, design, parameters, random)
    return network


def _drawn_effects(design: Design, covariance: Floats, random: np.random.Generator) -> Floats:
    sds = np.sqrt(np.maximum(covariance.diagonal(), 0))
    slope = covariance[SENDER, RECEIVER] / covariance[SENDER, SENDER] if sds[SENDER] else 0.0
    sds[RECEIVER] = np.sqrt(max(sds[RECEIVER] ** 2 - (slope * sds[SENDER]) ** 2, 0))
    effects = random.standard_normal(len(design.kind)) * sds[design.kind]
    receivers = np.flatnonzero(design.kind == RECEIVER)
    effects[receivers] += slope * effects[receivers - 1]
    return effects


def _given_effects(model: Regression, given: Mapping[str, float]) -> tuple[Floats, dict[str, float]]:
    """Fixed effects, named as in `sender[id]` and 0 where left out; and the other values."""
    owners = {
        f"{side}[{actor}]": (actor, side) for actor, side in model.effect_names().itertuples(index=False)
    }
    rest = dict(given)
    effects = {name: rest.pop(name, 0.0) for name in owners}
    if wrong := [
        name for name, value in effects.items() if not isinstance(value, Real) or np.isnan(float(value))
    ]:
        raise TiewiseError(f"coefficients gives no number for {listing(wrong)}.")
    infinite = [(name, *owners[name], value) for name, value in effects.items() if np.isinf(value)]
    for name, actor, side, value in infinite:
        if opposed := [
            other
            for other, other_actor, other_side, other_value in infinite
            if other_side != side and other_actor != actor and other_value != value
        ]:
            raise TiewiseError(
                f"The infinite effects {name} and {opposed[0]} pull one tie both ways, so its probability is "
                "not defined. Make one finite, or simulate from the fit that they come from."
            )
    return np.clip(list(effects.values()), -_INFINITE_EFFECT, _INFINITE_EFFECT), rest


def from_values(model: Regression, given: Mapping[str, float], n: int, seed: int) -> Iterator[Network]:
    """Each network has its own random effects. Each modelled wave follows the simulated one before it."""
    design, random = model.design, np.random.default_rng(seed)
    effects, rest = (np.zeros(0), dict(given)) if model.specification.random else _given_effects(model, given)
    values, covariance = model.coefficients.standardised(rest, "coefficients")
    if lacking := [name for name in model.coefficients.all_names if name not in rest]:
        raise TiewiseError(f"coefficients needs a value for {listing(lacking, 30)}.")
    for _ in range(n):
        effects = _drawn_effects(design, covariance, random) if model.specification.random else effects
        yield drawn_data(model, np.append(values, effects), "simulated", random)
