"""The power of a study that is planned."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd

from tiewise.api import dyadic, pstar
from tiewise.api.fit import Fit
from tiewise.checks import power as simulation
from tiewise.dyadic.model import bind
from tiewise.errors import TiewiseError, verdict_only
from tiewise.network import Network
from tiewise.options import check_choice, check_count, check_level
from tiewise.pstar.building import model_of, plain_model
from tiewise.pstar.coefficients import Values, true_values
from tiewise.report.questions import Power
from tiewise.running import Run, chosen_seed

_PRECISION = 0.15
"""A Monte Carlo error of this many standard errors adds 2% to a variance, and takes a ninth of the draws."""
_FEWEST_DATA_SETS = 10
_DYADIC = ("p2", "j2", "b2")
"""p1 and j1 would need a stated effect for every actor of the planned study."""


def _table(function: Callable[..., Fit], network: Network, **options: Any) -> pd.DataFrame:
    with verdict_only():
        return function(network, **options).table


def power(
    network: Network,
    formula: str,
    coefficients: Mapping[str, float] | Sequence[float],
    *,
    n_groups: int | None = None,
    n_actors: int | None = None,
    n_waves: int | None = None,
    n: int = 200,
    alpha: float = 0.05,
    method: Literal["mle", "mple"] = "mle",
    reference: str | None = None,
    constraints: str | None = None,
    lag: int | None = None,
    family: Literal["p2", "j2", "b2", "saom"] | None = None,
    sender: str | None = None,
    receiver: str | None = None,
    actor: str | None = None,
    reciprocity: str | None = None,
    outcome: str | None = None,
    behaviour: Mapping[str, str] | None = None,
    pairing: Literal["confirmation", "forcing"] | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
) -> Power:
    """Find by simulation how often a study would find each coefficient significant.

    Each data set is drawn at the coefficients and fitted by ergm, or by tergm if it has several waves. It has
    the data's attributes, absences and non-response, and starts from their first wave.

    Args:
        network: A pilot study, or data like those that are planned.
        formula: The terms.
        coefficients: The true value of each, by name or in order.
        n_groups: Plan for this many groups, such as classes, which are copies of the data's.
        n_actors: Plan for this many actors in each group, who are copies of its own.
        n_waves: Plan for this many waves.
        n: How many data sets to simulate and fit.
        alpha: The level of the two-sided tests.
        method: How each is fitted: by maximum likelihood, or by pseudolikelihood, which is quicker.
        reference: Plan a model of values, with this reference measure, such as "Poisson".
        constraints: Such as "bd(maxout=5)", "edges" or "degrees".
        lag: When to read predictors that change: 1 is the wave before, and 0 the modelled wave.
        family: Plan a dyadic regression instead, fitted by Laplace's method. The formula then holds its
            predictors of density, and the coefficients include its variances. Or plan a saom, whose
            coefficients include its rates.
        sender: With a family, attributes of the actor who sends a tie.
        receiver: With a family, attributes of the actor who receives a tie.
        actor: With b2, attributes of the actors at both ends.
        reciprocity: With a family, predictors of reciprocity.
        outcome: Plan an alaam of this outcome instead, on the data's ties. The formula then holds its terms.
        behaviour: With saom, the effects of each attribute that changes with the ties.
        pairing: With saom, how undirected ties are made.
        n_jobs: The most data sets to fit at a time; by default, one per core.
        max_time: Give up after this many seconds.
        seed: Repeats the result, on any number of cores.
    """
    check_count("n", n, _FEWEST_DATA_SETS)
    check_level(alpha, "alpha", 0.05)
    check_choice("family", family, (None, *_DYADIC, "saom"))
    check_choice("method", method, ("mle", "mple"))
    if family != "saom":
        if behaviour or pairing:
            raise TiewiseError('behaviour= and pairing= are for an actor-oriented model. Give family="saom".')
        plain_model(network, formula, lag or 0)
    elif not isinstance(network, Network):
        raise TiewiseError(f"power takes the result of tiewise.read, not a {type(network).__name__}.")
    design = simulation.planned(network, n_groups, n_actors, n_waves, constraints)
    parts = {"sender": sender, "receiver": receiver, "actor": actor, "reciprocity": reciprocity}
    if outcome is not None:
        others: dict[str, object] = {
            "n_actors": n_actors,
            "constraints": constraints,
            "family": family,
            "reference": reference,
        }
        others |= parts
        if given := [name for name, value in others.items() if value is not None]:
            raise TiewiseError(f"alaam takes the ties as given, so leave out {given[0]}=.")
        if len(design.wave_names) > len(network.wave_names):
            raise TiewiseError("alaam takes the ties as given, so it cannot plan further waves.")
        study = _alaam_study(design, outcome, formula, coefficients, method, 1 if lag is None else lag)
    elif family == "saom":
        others = {"lag": lag, "method": None if method == "mle" else method, **parts}
        if given := [name for name, value in others.items() if value is not None]:
            raise TiewiseError(f"saom has no option {given[0]}=. Leave it out.")
        options = {"formula": formula, "behaviour": behaviour, "pairing": pairing, "constraints": constraints}
        study = _saom_study(design, options, coefficients)
    elif family is None:
        if given := [name for name, text in parts.items() if text is not None]:
            raise TiewiseError(f'{given[0]}= is for a dyadic regression. Name one, as in family="p2".')
        study = _pstar_study(design, formula, coefficients, method, constraints, lag, reference)
    elif reference:
        raise TiewiseError(
            f"{family} is for ties that are present or absent. Leave out family= or reference=."
        )
    elif constraints or method != "mle":
        raise TiewiseError(f"{family} takes no constraints, and is fitted by likelihood. Leave out family=.")
    else:
        study = _dyadic_study(design, family, parts | {"density": formula or None}, coefficients, lag)
    with Run("Power", max_time, n_jobs) as run:
        return Power(**vars(simulation.power(network, study, n, alpha, chosen_seed(seed), run)))


def _pstar_study(
    design: Network,
    formula: str,
    coefficients: Values,
    method: str,
    constraints: str | None,
    lag: int | None,
    reference: str | None,
) -> simulation.Study:
    function: Callable[..., Fit] = pstar.ergm
    options: dict[str, Any] = {"formula": formula, "constraints": constraints, "taper": False}
    options |= {"reference": reference, "method": method}
    if len(design.wave_names) > 1:
        function, options["lag"] = pstar.tergm, lag
    binding = model_of(function.__name__, design, options).problem.binding
    values, estimated, offsets = true_values(binding, coefficients)
    draw = partial(
        pstar.simulate,
        design,
        formula,
        values,
        lag=lag or 0,
        constraints=constraints,
        reference=reference,
        n_jobs=1,
    )
    options |= {"offset_coef": offsets, "precision": _PRECISION, "n_jobs": 1}
    return simulation.Study(design, draw, partial(_table, function, **options), estimated)


def _alaam_study(
    design: Network, outcome: str, formula: str, coefficients: Values, method: str, lag: int
) -> simulation.Study:
    # They bring in SciPy, which the other studies may do without.
    from tiewise.api.alaam import alaam
    from tiewise.autologistic.model import model_of as autologistic_model

    options: dict[str, Any] = {"outcome": outcome, "formula": formula, "lag": lag}
    model = autologistic_model(design, options)
    values = true_values(model.bound.binding, coefficients)[0]
    analyse = partial(_table, alaam, method=method, precision=_PRECISION, n_jobs=1, **options)
    return simulation.Study(design, partial(model.simulate_at, values), analyse, values)


def _saom_study(design: Network, options: dict[str, Any], coefficients: Values) -> simulation.Study:
    from tiewise.actor_oriented.analysis.truth import stated_coefficients
    from tiewise.actor_oriented.model import model_of as actor_oriented_model
    from tiewise.actor_oriented.model import simulate_at
    from tiewise.api.actor_oriented import saom

    panel = actor_oriented_model(design, options).panel
    panel.specification.require_pairing(design)
    values = stated_coefficients(panel, coefficients)
    truth = {
        each.name: value for each, value in zip(panel.columns, values[0], strict=True) if not each.is_rate
    }
    analyse = partial(_table, saom, precision=_PRECISION, n_jobs=1, **options)
    return simulation.Study(design, partial(simulate_at, design, options, values), analyse, truth)


def _dyadic_study(
    design: Network, family: Any, parts: Mapping[str, str | None], coefficients: Any, lag: int | None
) -> simulation.Study:
    texts: dict[str, Any] = {name: text for name, text in parts.items() if text is not None}
    draw = partial(dyadic.simulate_dyadic, design, family, coefficients, lag=lag or 0, **texts)
    draw()  # refuses wrong coefficients before any job starts
    names = bind(family, design, texts | {"lag": lag, "center": None}).coefficients.names
    analyse = partial(_table, getattr(dyadic, family), method="laplace", lag=lag, n_jobs=1, **texts)
    return simulation.Study(design, draw, analyse, {name: coefficients[name] for name in names})
