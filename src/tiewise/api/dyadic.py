"""The dyadic regressions: p1, j1, p2, j2 and b2."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.api import imputed
from tiewise.api.declaring import carried_out_by, documented
from tiewise.api.fit import Fit
from tiewise.api.imputed import Imputations
from tiewise.dyadic import imputation
from tiewise.dyadic.fitting import fit
from tiewise.dyadic.groups.varying import over_groups
from tiewise.dyadic.model import DyadicModel, bind, specification_of
from tiewise.dyadic.prediction.simulation import from_values
from tiewise.errors import BlankError, DataError, TiewiseError
from tiewise.network import Network
from tiewise.options import check_count, check_level
from tiewise.running import Run, chosen_seed

_WITH_RANDOM_EFFECTS = {"p1": "p2", "j1": "j2"}
_MOST_CHAINS, _MOST_DRAWS = 100, 1_000_000
"""More are taken for a slip of the hand."""
_LEAST_ESS = 200
"""For one imputation, whose Monte Carlo error then adds 0.5% to a variance. They share the rest of `ess`."""

_ARGUMENTS = {
    "family": "The model to draw from.",
    "coefficients": "A value for every parameter, by its name in a fit's table. p1 and j1 also take "
    "sender[id] and receiver[id].",
    "sender": 'Attributes of the actor who sends a tie, such as "status + age".',
    "receiver": "Attributes of the actor who receives a tie.",
    "actor": 'Attributes of the actors, added at both ends of a tie, such as "status + age".',
    "density": 'Predictors of a tie: terms of ergm that depend on no other tie, such as nodematch("office").',
    "reciprocity": "Predictors of reciprocity: such terms that are the same for both ties of a dyad.",
    "lag": "When to read predictors that change: 1 is the wave before, as a test of selection needs, and 0 "
    "is the modelled wave. A term's own lag= comes first.",
    "pool": "Treat several waves as independent, given the actors' effects, where no predictor reads the "
    "earlier tie.",
    "actor_effects": "Give each actor a fixed sender effect and a fixed receiver effect.",
    "group_effects": "With several groups, give each its own random density and reciprocity.",
    "vary": "With several groups, report each coefficient's mean over groups, with errors that allow for "
    "any differences between them. Without it, all groups are taken to have the same slopes.",
    "imputations": f"Impute blank attributes this many times, and pool the fits. {imputed.TABLES}",
    "center": "Centre the predictors, so that the intercepts hold at their means.",
    "method": "Sample the posterior, or maximise Laplace's approximation to the likelihood.",
    "priors": 'Priors that replace the defaults, by name, each written as in "normal(-2, 1)"; or '
    '"published", for those of Zijlstra (2017).',
    "ess": "The effective sample size that every parameter must reach.",
    "chains": "The number of Markov chains.",
    "start": "Values to start from, by name.",
    "n": "How many networks.",
    "n_jobs": "The number of threads; by default every core. The draws do not depend on it.",
    "max_time": "Stop after this many seconds.",
    "level": "The coverage of the intervals.",
    "seed": "The same seed gives the same result.",
}


def _named(option: str, given: Any) -> dict[str, Any]:
    if not hasattr(given, "items") or not all(isinstance(name, str) for name, _ in given.items()):
        raise TiewiseError(f'{option} must be a dict by name, such as {{"density": ...}}, not {given!r}.')
    return dict(given.items())


def _priors(given: Any) -> dict[str, Any] | str:
    if not isinstance(given, str):
        return _named("priors", given)
    if given != "published":
        raise TiewiseError(
            f'priors must be a dict by name, such as {{"density": "normal(-2, 1)"}}, '
            f'or "published", not {given!r}.'
        )
    return given


def _require_memory(model: DyadicModel) -> None:
    if len(model.modelled_waves) > 1 and not model.remembers:
        raise DataError(
            f"{len(model.modelled_waves)} waves would be modelled, and no predictor lets a tie depend on "
            "whether it was there at the wave before. Ties that last would count as new evidence at every "
            "wave, and the standard errors would be too small. Add memory to density=, or choose one wave "
            "with select(waves=...). If the waves really are independent, give pool=True (--pool)."
        )


def _fit_imputed(family: str, network: Network, options: dict[str, Any]) -> Fit:
    if imputed.gives_tables(options["imputations"]):
        networks, options["imputations"] = imputed.from_tables(network, options["imputations"])
    else:
        networks = imputation.drawn_networks(network, specification_of(family, options), options)
    if not networks:
        whole = _fit(family, {**options, "network": network, "imputations": None})
        advice = (*whole.estimate.advice, "Nothing was imputed: the model uses no blank attribute.")
        return replace(whole, options=options, estimate=replace(whole.estimate, advice=advice))
    own = dict(options)
    if "ess" in own:
        own["ess"] = max(own["ess"] // len(networks), min(own["ess"], _LEAST_ESS))
    fits = imputed.fit_each(_fit, family, own, networks)
    models = [each.model for each in fits if isinstance(each.model, DyadicModel)]
    estimate = imputation.pooled(models, [each.estimate for each in fits])
    return imputed.pooled_fit(network, fits[0], estimate, options)


def _fit(family: str, arguments: Mapping[str, Any]) -> Fit:
    options: dict[str, Any] = dict(arguments, seed=chosen_seed(arguments["seed"]))
    network, method = options.pop("network"), options.get("method", "exact")
    chains, ess = options.get("chains", 1), options.get("ess", 1)
    if options.get("start") is not None:
        options["start"] = _named("start", options["start"])
    if options.get("priors") is not None:
        options["priors"] = _priors(options["priors"])
    options = {
        name: value.item() if isinstance(value, np.generic) else value for name, value in options.items()
    }
    check_level(options["level"])
    if not isinstance(options["vary"], bool):
        raise TiewiseError(
            f"In {family}, vary is True or False for all coefficients, not {options['vary']!r}."
        )
    check_count("chains", chains, 1, _MOST_CHAINS)
    check_count("ess", ess, 1, _MOST_DRAWS)
    if "method" in options and method not in ("mcmc", "laplace"):
        raise TiewiseError(f'method must be "mcmc" or "laplace", not {method!r}.')
    if method == "laplace" and options["priors"]:
        raise TiewiseError(
            'method="laplace" maximises the likelihood and uses no priors. Leave out one of the two.'
        )
    if options.get("actor_effects") and (options["sender"] or options["receiver"]):
        raise TiewiseError(
            f"In {family} each actor's own effects leave nothing for sender= or receiver= to explain. "
            f"Use {_WITH_RANDOM_EFFECTS[family]}, or set actor_effects=False."
        )
    if options["imputations"] is not None:
        return _fit_imputed(family, network, options)
    with Run(family, options["max_time"], options.get("n_jobs", 1)) as run:
        try:
            model = bind(family, network, options)
        except BlankError as error:
            error.imputable = True
            raise
        if not options["pool"]:
            _require_memory(model)
        estimate = fit(model, method, options.get("start") or {}, chains, ess, options["seed"], run)
        if options["vary"] and model.specification.group_effects:
            estimate = over_groups(model, estimate, options["level"], run)
    return Fit(family, options, model, estimate)


@documented(_ARGUMENTS)
@carried_out_by(_fit)
def p1(
    network: Network,
    *,
    density: str | None = None,
    reciprocity: str | None = None,
    sender: str | None = None,
    receiver: str | None = None,
    lag: int | None = None,
    pool: bool = False,
    actor_effects: bool = True,
    vary: bool = True,
    imputations: Imputations = None,
    center: bool = False,
    max_time: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Fit:
    """Fit p1 (Holland and Leinhardt 1981) by maximum likelihood.

    A dyad is null, one-way in either direction or mutual with odds 1 : a : b : abR, where log a and
    log b are the two ties' densities and log R is the reciprocity.
    """


@documented(_ARGUMENTS)
@carried_out_by(_fit)
def j1(
    network: Network,
    *,
    density: str | None = None,
    reciprocity: str | None = None,
    sender: str | None = None,
    receiver: str | None = None,
    lag: int | None = None,
    pool: bool = False,
    actor_effects: bool = True,
    vary: bool = True,
    imputations: Imputations = None,
    center: bool = False,
    max_time: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Fit:
    """Fit j1 (Zijlstra 2017) by maximum likelihood.

    Density is the log-odds of a single tie, and reciprocity the log odds ratio of a dyad's two ties.
    """


@documented(_ARGUMENTS)
@carried_out_by(_fit)
def p2(
    network: Network,
    *,
    sender: str | None = None,
    receiver: str | None = None,
    density: str | None = None,
    reciprocity: str | None = None,
    lag: int | None = None,
    pool: bool = False,
    group_effects: bool = True,
    vary: bool = True,
    imputations: Imputations = None,
    center: bool = True,
    method: Literal["mcmc", "laplace"] = "mcmc",
    priors: Mapping[str, str] | Literal["published"] | None = None,
    ess: int = 1000,
    chains: int = 4,
    start: Mapping[str, float] | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Fit:
    """Fit p2 (van Duijn, Snijders and Zijlstra 2004): p1 with random sender and receiver effects.

    Density is the log-odds of a one-way dyad against a null one, so it depends on reciprocity.
    """


@documented(_ARGUMENTS)
@carried_out_by(_fit)
def j2(
    network: Network,
    *,
    sender: str | None = None,
    receiver: str | None = None,
    density: str | None = None,
    reciprocity: str | None = None,
    lag: int | None = None,
    pool: bool = False,
    group_effects: bool = True,
    vary: bool = True,
    imputations: Imputations = None,
    center: bool = True,
    method: Literal["mcmc", "laplace"] = "mcmc",
    priors: Mapping[str, str] | Literal["published"] | None = None,
    ess: int = 1000,
    chains: int = 4,
    start: Mapping[str, float] | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Fit:
    """Fit j2 (Zijlstra 2017): j1 with random sender and receiver effects.

    Density is the log-odds of a single tie, whatever the reciprocity.
    """


@documented(_ARGUMENTS)
@carried_out_by(_fit)
def b2(
    network: Network,
    *,
    actor: str | None = None,
    density: str | None = None,
    lag: int | None = None,
    pool: bool = False,
    group_effects: bool = True,
    vary: bool = True,
    imputations: Imputations = None,
    center: bool = True,
    method: Literal["mcmc", "laplace"] = "mcmc",
    priors: Mapping[str, str] | Literal["published"] | None = None,
    ess: int = 1000,
    chains: int = 4,
    start: Mapping[str, float] | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    level: float = 0.95,
    seed: int | None = None,
) -> Fit:
    """Fit b2: logistic regression of undirected ties, with a random effect for each actor."""


def _simulate(_: str, arguments: Mapping[str, Any]) -> list[Network]:
    model, n = bind(arguments["family"], arguments["network"], arguments), arguments["n"]
    check_count("n", n, 1, _MOST_DRAWS)
    values = _named("coefficients", arguments["coefficients"])
    return list(from_values(model, values, n, chosen_seed(arguments["seed"])))


@documented(_ARGUMENTS)
@carried_out_by(_simulate)
def simulate_dyadic(
    network: Network,
    family: Literal["p1", "j1", "p2", "j2", "b2"],
    coefficients: Mapping[str, float],
    *,
    sender: str | None = None,
    receiver: str | None = None,
    actor: str | None = None,
    density: str | None = None,
    reciprocity: str | None = None,
    lag: int = 0,
    group_effects: bool = True,
    center: bool | None = None,
    n: int = 1,
    seed: int | None = None,
) -> list[Network]:
    """Draw networks on these actors from a dyadic regression with given parameters.

    Each network has new random effects, and each wave follows the simulated one before it. As in
    fitting, p2, j2 and b2 centre their predictors by default.
    """


def predict_dyads(fit: Fit) -> pd.DataFrame:
    """The probability that each dyad is null, one-way from either of its actors, or mutual."""
    if not isinstance(fit, Fit) or not isinstance(fit.model, DyadicModel):
        raise TiewiseError("predict_dyads takes a fit of p1, j1, p2 or j2.")
    if not fit.model.specification.directed:
        raise TiewiseError("An undirected dyad has only one tie. predict gives its probability.")
    return fit.model.dyad_probabilities(fit.estimate)
