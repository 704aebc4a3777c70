"""What an actor-oriented fit says about selection and influence, and about its periods."""

from collections.abc import Sequence

import pandas as pd

from tiewise.actor_oriented.analysis import constancy, shares, tables
from tiewise.actor_oriented.model import ActorOrientedModel
from tiewise.api.fit import Fit
from tiewise.errors import TiewiseError
from tiewise.options import check_count
from tiewise.report.behaviour.results import AutocorrelationShares, InfluenceTable, SelectionTable
from tiewise.running import Run, chosen_seed

_FEWEST_PANELS = 100
"""With fewer, the slopes that the standard errors rest on would be mostly noise."""


def _model(fit: object, function: str, otherwise: str) -> ActorOrientedModel:
    if not isinstance(fit, Fit):
        raise TiewiseError(f"{function} needs a fit, not {type(fit).__name__}. Make one with saom.")
    if not isinstance(fit.model, ActorOrientedModel):
        raise TiewiseError(f"{function} is for fits by saom, and this one is by {fit.family}. {otherwise}")
    return fit.model


def selection_table(
    fit: Fit, *, attribute: str | None = None, values: Sequence[float | str] | None = None
) -> SelectionTable:
    """Show whom actors choose: what a tie adds to the objective function, by the ego's and the alter's value.

    Args:
        fit: A fit by saom.
        attribute: A behaviour or covariate that has effects on ties. By default, the only behaviour.
        values: Those to show. By default all, or five quantiles of a number that has over eleven.
    """
    model = _model(fit, "selection_table", "Use probabilities for kinds of pair.")
    found = tables.selection_table(model.panel, fit.estimate, attribute, values, fit.level)
    return SelectionTable(**vars(found), level=fit.level)


def influence_table(
    fit: Fit, *, behaviour: str | None = None, values: Sequence[float] | None = None
) -> InfluenceTable:
    """Show where actors are drawn: a behaviour's objective function, by the ego's and the alters' value.

    Args:
        fit: A fit by saom.
        behaviour: Which one, if the fit has several.
        values: Those to show. By default all, or five quantiles if there are over eleven.
    """
    model = _model(fit, "influence_table", "Only there does a behaviour have an objective function.")
    found = tables.influence_table(model.panel, fit.estimate, behaviour, values, fit.level)
    return InfluenceTable(**vars(found), level=fit.level, alters=tables.usual_degree(model.panel))


def autocorrelation_shares(
    fit: Fit,
    *,
    behaviour: str | None = None,
    n: int = 1000,
    n_jobs: int | None = None,
    seed: int | None = None,
) -> AutocorrelationShares:
    """Split a behaviour's network autocorrelation into what selection, influence and the rest explain.

    It compares Moran's I in panels simulated with both, either and neither, each with its other coefficients
    fitted again.

    Args:
        fit: A fit by saom, with effects of both selection and influence.
        behaviour: Which one, if the fit has several.
        n: How many panels to simulate from each of the four models.
        n_jobs: The most threads to use; by default, every core.
        seed: Repeats the simulations.
    """
    model = _model(fit, "autocorrelation_shares", "Only there do ties and a behaviour change together.")
    check_count("n", n, _FEWEST_PANELS)
    seed = chosen_seed(seed)
    with Run("Shares of autocorrelation", n_jobs=n_jobs) as run:
        found = shares.autocorrelation_shares(
            model.simulator, fit.estimate, behaviour, n, fit.level, seed, run
        )
    return AutocorrelationShares(**vars(found), simulations=n, level=fit.level, seed=seed)


def constant_coefficients(fit: Fit) -> pd.DataFrame:
    """Test that the coefficients are the same in every period: all together, and each effect's by itself.

    These are score-type tests. An effect's takes the others to be constant, so read the joint test first.

    Args:
        fit: A fit by saom to three waves or more.
    """
    advice = "A temporal fit has the joint test in its summary, and ByWave gives a term for each wave."
    return constancy.constancy_table(_model(fit, "constant_coefficients", advice).panel, fit.estimate)
