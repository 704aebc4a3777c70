"""From a call's options to its model."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tiewise.errors import DataError, listing
from tiewise.formula import parse
from tiewise.model.estimate import Estimate
from tiewise.model.timing import deepest_lag
from tiewise.network import Network
from tiewise.options import check_count
from tiewise.pstar.model import PStarModel


def _check_network(network: object) -> None:
    if not isinstance(network, Network):
        raise DataError(
            f"The data must be a Network, not {type(network).__name__}. Pass them through tiewise.read first."
        )


def _maker(
    reference: str | None, options: Mapping[str, Any], observed: bool = True
) -> Callable[..., PStarModel]:
    """Of a model of values, if there is a reference and the options go with one."""
    if reference is not None:
        from tiewise.pstar.valued.fitting import check_options
        from tiewise.pstar.valued.model import ValuedModel
        from tiewise.terms.valued.references import read_reference

        if read_reference(reference):
            check_options(options)
            return partial(ValuedModel, reference=reference, observed=observed)
    return PStarModel


def model_of(family: str, network: Network, options: Mapping[str, Any]) -> PStarModel:
    """The model of a fit, from its options."""
    _check_network(network)
    waves = network.wave_names
    if family == "tergm" and len(waves) < 2:
        # A temporal term gets the better message, with its place in the formula.
        plain_model(network, options["formula"], 0, reference=options.get("reference")).statistics(network)
        raise DataError("tergm needs two waves or more, and the data have one. Use ergm.")
    if family == "ergm" and len(waves) > 1 and not options.get("pool"):
        raise DataError(
            f"The data have the waves {listing(waves)}. Choose one with select(waves=...) (--waves), "
            "model their change with tergm, or treat them as independent with pool=True."
        )
    formula, lag = options["formula"], options.get("lag")
    if lag is not None:
        check_count("lag", lag, 0)
    independent = options.get("pool") and not lag and not deepest_lag(parse(formula))
    model = _maker(options.get("reference"), options)(
        network,
        formula,
        temporal=family == "tergm" and not independent,
        constraints=options["constraints"],
        tapered=bool(options["taper"]),
        lag=lag,
        held=options.get("held", "dyads"),
    )
    if options.get("actor_effects", False) is False:
        return model
    # It brings in SciPy, which a plain fit does without.
    from tiewise.pstar.actors.model import ActorModel

    return ActorModel.of(model, options)


def load(family: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> PStarModel:
    """The model of a saved fit, whose statistics depend on its estimated decays."""
    model = model_of(family, network, options).at(estimate.values)
    if options["method"] != "bayes":
        return model
    from tiewise.pstar.bayes.model import with_posterior

    return with_posterior(model, estimate)


def plain_model(
    network: Network, formula: str, lag: int, constraints: str | None = None, reference: str | None = None
) -> PStarModel:
    """For counting and simulating: temporal if the data have several waves."""
    _check_network(network)
    check_count("lag", lag, 0)
    make = _maker(reference, {"constraints": constraints}, observed=False)
    return make(network, formula, len(network.wave_names) > 1, constraints, lag=lag)
