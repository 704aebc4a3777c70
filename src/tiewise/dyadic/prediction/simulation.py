"""Networks drawn from a dyadic regression. Given the effects, dyads are independent, so draws are exact."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.likelihood.design import RECEIVER, SENDER, Design
from tiewise.dyadic.likelihood.dyad_outcomes import CELLS, probabilities
from tiewise.errors import TiewiseError, listing
from tiewise.model.protocol import Given
from tiewise.network import Network

if TYPE_CHECKING:
    from tiewise.dyadic.model import DyadicModel


def drawn_ties(cells: Floats, random: np.random.Generator) -> Bools:
    """Dyads by their two couples."""
    sums = cells.cumsum(axis=0)
    chosen = np.sum(sums[:3] <= random.random(cells.shape[1]) * sums[3], axis=0)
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


def drawn_data(
    model: "DyadicModel", parameters: Floats, given: Given, random: np.random.Generator
) -> Network:
    """Every modelled wave, `given` the "observed" waves before it or the "simulated" ones."""
    network = model.network
    if given == "observed" or not model.asked.reads_earlier_ties or len(model.modelled_waves) == 1:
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


def _given_effects(model: "DyadicModel", given: Mapping[str, float]) -> tuple[Floats, dict[str, float]]:
    """Fixed effects, named as in `sender[id]` and 0 where left out; and the other values."""
    names = [f"{effect}[{actor}]" for actor, effect in model.effect_names().itertuples(index=False)]
    rest = dict(given)
    effects = {name: rest.pop(name, 0.0) for name in names}
    if wrong := [
        name for name, value in effects.items() if not isinstance(value, Real) or np.isnan(float(value))
    ]:
        raise TiewiseError(f"coefficients gives no number for {listing(wrong)}.")
    infinite = [(name, *name.split("[", 1), value) for name, value in effects.items() if np.isinf(value)]
    for name, side, actor, value in infinite:
        if opposed := [
            other[0] for other in infinite if other[1] != side and other[2] != actor and other[3] != value
        ]:
            raise TiewiseError(
                f"The infinite effects {name} and {opposed[0]} pull one tie both ways, so its chance is not "
                "defined. Make one finite, or simulate from the fit that they come from."
            )
    return np.clip(list(effects.values()), -30, 30), rest


def from_values(model: "DyadicModel", given: Mapping[str, float], n: int, seed: int) -> Iterator[Network]:
    """Each network has its own random effects. Each modelled wave follows the simulated one before it."""
    design, random = model.design, np.random.default_rng(seed)
    effects, rest = (np.zeros(0), dict(given)) if model.asked.random else _given_effects(model, given)
    values, covariance = model.coefficients.standardised(rest, "coefficients")
    if lacking := [name for name in model.coefficients.all_names if name not in rest]:
        raise TiewiseError(f"coefficients needs a value for {listing(lacking, 30)}.")
    for _ in range(n):
        effects = _drawn_effects(design, covariance, random) if model.asked.random else effects
        yield drawn_data(model, np.append(values, effects), "simulated", random)
