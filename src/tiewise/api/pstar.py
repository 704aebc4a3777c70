"""Static and temporal ERGMs."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from tiewise.api import imputed
from tiewise.api.declaring import carried_out_by, documented
from tiewise.api.fit import Fit
from tiewise.api.imputed import Imputations
from tiewise.errors import TiewiseError
from tiewise.model.protocol import Given
from tiewise.network import Network
from tiewise.options import check_choice, check_count, check_level
from tiewise.pstar.bayes.options import check_bayesian
from tiewise.pstar.building import model_of, plain_model
from tiewise.pstar.notes import on_chosen_width
from tiewise.pstar.run import chosen_width, fit_model
from tiewise.pstar.settings import Settings
from tiewise.running import OutOfTime, Run, chosen_seed

MEANINGS = {
    "formula": 'The terms, as in R: "edges + mutual + gwesp(0.5)".',
    "reference": 'Model the values of the ties: "Poisson" or "Geometric" for counts, "Binomial(m)" for '
    'counts out of m, or "DiscUnif(a, b)" for ratings from a to b.',
    "method": '"mle" is maximum likelihood, exact where dyads are independent and by simulation '
    'otherwise; "mple" is pseudolikelihood; "bayes" samples the posterior.',
    "priors": 'For method "bayes": priors that replace the defaults, by name, each written as in '
    '"normal(0, 2)". In a name, * matches any text.',
    "errors": 'For pseudolikelihood: "sandwich" (the default), "naive", "bootstrap" (parametric) or '
    '"waves" (resampling ten or more transitions).',
    "vary": "With groups, the terms whose coefficients differ between them, or True for all. By default each "
    "group has its own density and any other coefficient that clearly differs, and the errors allow for the "
    "rest. False makes the groups alike.",
    "actor_effects": "Give each actor random sender and receiver effects, as p2 does, or one effect if ties "
    "are undirected.",
    "taper": "Fit the tapered model, which cannot run away; a number is its width, and True finds the "
    "widest that holds.",
    "constraints": 'Such as "bd(maxout=5)", "edges" or "degrees"; the manual lists them all.',
    "offset_coef": "The coefficients of offset() terms that have no value of their own.",
    "precision": "The largest Monte Carlo error, in standard errors.",
    "imputations": "Impute blank attributes and unobserved earlier ties this many times, and pool the fits. "
    + imputed.TABLES,
    "resamples": 'The number of resamples for errors "bootstrap" and "waves".',
    "start": "Coefficients to start from, by name.",
    "chains": "The number of Markov chains.",
    "n_jobs": "The most threads to use; by default, one per core.",
    "max_time": "Give up after this many seconds, with the values reached.",
    "seed": "Repeats the fit, on any number of threads.",
    "level": "The coverage of the intervals.",
}


def _fit(family: str, options: dict[str, Any]) -> Fit:
    network = options.pop("network")
    check_level(options["level"])
    options["seed"] = chosen_seed(options["seed"])
    options |= {
        name: plain(options[name])
        for name in ("start", "offset_coef", "actor_effects", "taper", "chains", "precision")
    }
    options["priors"] = plain(options["priors"])
    if imputed.gives_tables(options["imputations"]):
        from tiewise.pstar.imputation.pooling import pooled

        networks, options["imputations"] = imputed.from_tables(network, options["imputations"])
        if options["taper"] is True:
            # The fits must be of one model, so the first imputation chooses the width for all.
            first = options | {"network": networks[0], "imputations": None}
            options["taper"] = _fit(family, first).options["taper"]
        fits = imputed.fit_each(_fit, family, options, networks)
        return imputed.pooled_fit(network, fits[0], pooled([fit.estimate for fit in fits]), options)
    offsets = [] if options["offset_coef"] is None else options["offset_coef"]
    given = {field.name: options[field.name] for field in fields(Settings)}
    given["offset_coef"] = offsets if isinstance(offsets, list) else [offsets]
    settings = Settings(**given)
    model, seed = model_of(family, network, options), options["seed"]
    check_bayesian(network, options)
    with Run("Fitting", options["max_time"], options["n_jobs"]) as run:
        if options["actor_effects"]:
            from tiewise.pstar.actors.model import fit_actor_model

            model, estimate = fit_actor_model(model, settings, seed, run)
        elif settings.taper is True:
            # The fit records the width, so that it is saved and that every refit is of the same model.
            options["taper"] = width = chosen_width(model, settings, options["imputations"], run)
            model, estimate = fit_model(
                model, replace(settings, taper=width), options["imputations"], seed, run
            )
            estimate = replace(estimate, advice=(*estimate.advice, on_chosen_width(width)))
        else:
            model, estimate = fit_model(model, settings, options["imputations"], seed, run)
    return Fit(family, options, model, estimate)


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if hasattr(value, "items"):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


@documented(MEANINGS, pool="Treat several waves as independent networks with the same coefficients.")
@carried_out_by(_fit)
def ergm(
    network: Network,
    formula: str,
    *,
    reference: str | None = None,
    method: Literal["mle", "mple", "bayes"] = "mle",
    priors: Mapping[str, str] | None = None,
    errors: Literal["sandwich", "naive", "bootstrap", "waves"] | None = None,
    vary: bool | str | None = None,
    actor_effects: bool = False,
    taper: bool | float = False,
    constraints: str | None = None,
    offset_coef: float | Sequence[float] | None = None,
    precision: float = 0.05,
    imputations: Imputations = None,
    resamples: int = 500,
    start: Mapping[str, float] | Sequence[float] | None = None,
    chains: int = 2,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    level: float = 0.95,
    pool: bool = False,
) -> Fit:
    """Fit an exponential random graph model to one wave.

    P(y) = exp(θ·g(y)) / κ(θ), where g holds the formula's statistics.
    """


@documented(
    MEANINGS,
    lag="When to read predictors that change: 1 is the wave before, as a test of selection "
    "needs, and 0 is the modelled wave, as in R. A term's own lag= comes first.",
    pool="Allow a formula in which no tie depends on its own past. If no term looks back, the "
    "first wave is modelled too, as in btergm.",
)
@carried_out_by(_fit)
def tergm(
    network: Network,
    formula: str,
    *,
    reference: str | None = None,
    method: Literal["mle", "mple", "bayes"] = "mle",
    priors: Mapping[str, str] | None = None,
    errors: Literal["sandwich", "naive", "bootstrap", "waves"] | None = None,
    vary: bool | str | None = None,
    actor_effects: bool = False,
    taper: bool | float = False,
    constraints: str | None = None,
    offset_coef: float | Sequence[float] | None = None,
    precision: float = 0.05,
    imputations: Imputations = None,
    resamples: int = 500,
    start: Mapping[str, float] | Sequence[float] | None = None,
    chains: int = 2,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    level: float = 0.95,
    lag: int | None = None,
    pool: bool = False,
) -> Fit:
    """Fit a temporal p* model or temporal ERGM to two waves or more.

    P(y | x) = exp(θ·g(x, y)) / κ(θ, x) for each wave y given the wave x before it (Robins & Pattison 2001).
    """


def statistics(network: Network, formula: str, *, lag: int = 0, valued: bool = False) -> pd.Series:
    """Count a formula's statistics. With several waves, they are summed over the transitions.

    Args:
        network: The data. An unobserved tie of a modelled wave counts as absent.
        formula: The terms.
        lag: When to read predictors that change: 0 is the modelled wave, and 1 the wave before.
        valued: Count the terms of values, as a model with a reference does.
    """
    model = plain_model(network, formula, lag)
    if valued:
        from tiewise.pstar.valued.model import valued_statistics

        return valued_statistics(network, formula, lag).sum().rename("statistic")
    return model.statistics(network).sum().rename("statistic")


def change_statistics(network: Network, formula: str, *, lag: int = 0) -> pd.DataFrame:
    """List each observed pair, its tie, and what that tie adds to each statistic.

    Where ties are directed, i→j and j→i have a row each.

    Args:
        network: The data.
        formula: The terms.
        lag: When to read predictors that change: 0 is the modelled wave, and 1 the wave before.
    """
    return plain_model(network, formula, lag).change_table()


def simulate(
    network: Network,
    formula: str,
    coefficients: Mapping[str, float] | Sequence[float],
    n: int = 1,
    *,
    reference: str | None = None,
    given: Literal["simulated", "observed"] = "simulated",
    lag: int = 0,
    constraints: str | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
) -> list[Network]:
    """Draw networks at given coefficients, each wave following the one before it.

    Args:
        network: The actors, their attributes, and the ties that the chain starts from.
        formula: The terms.
        coefficients: One for each statistic, by name or in order. An offset with a value needs none.
        n: How many networks.
        reference: Draw values, by this reference measure, such as "Poisson" or "DiscUnif(0, 4)".
        given: With three waves or more, whether each follows the simulated wave before it, which makes a
            whole panel, or the observed one.
        lag: When to read predictors that change: 0 is the modelled wave, and 1 the wave before.
        constraints: Such as "bd(maxout=5)", "edges" or "degrees".
        n_jobs: The most threads to use.
        max_time: Give up after this many seconds.
        seed: Repeats the simulations.
    """
    check_count("n", n, 1)
    check_choice("given", given, get_args(Given))
    model = plain_model(network, formula, lag, constraints, reference)
    try:
        with Run("Simulating", max_time, n_jobs) as run:
            return model.simulate_at(coefficients, n, given, chosen_seed(seed), run)
    except OutOfTime:
        raise TiewiseError(
            f"The simulation was not done when max_time ({max_time:g} s) ran out. Allow more time."
        ) from None
