"""What a fitted model says about one tie, and about dyads over time."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tiewise.api.fit import Fit
from tiewise.checks.kinds import probabilities as kind_probabilities
from tiewise.errors import TiewiseError
from tiewise.model.behaviour import require_modelled_ties
from tiewise.model.protocol import Model
from tiewise.model.valued.protocol import Valued
from tiewise.pstar.log_odds import log_odds_table
from tiewise.pstar.model import PStarModel
from tiewise.report.questions import Probabilities


def log_odds(
    fit: Fit,
    situation: str | Sequence[str] | None = None,
    *,
    actors: Mapping[str, str] | None = None,
    wave: int | str | None = None,
    relation: str | None = None,
) -> pd.DataFrame:
    """Give the conditional log-odds of the tie i→j in a stated situation, with its interval.

    That is θ·δ, where δ is what the tie adds to each statistic. The rows also give the probability, and
    the sum of coefficients that makes the log-odds. A nomination limit can rule the tie out. For a tapered
    fit the rest of the network has its observed statistics, where the taper pulls neither way.

    Args:
        fit: A fit by ergm or tergm.
        situation: All the other ties, between lettered actors, such as "j>i:c i>k:2 k>j:c". Label 1 is a
            tie at time 1 only, 2 at time 2 only, and c at both; "i>j:1" makes i→j an old tie. By default,
            each state of the dyad.
        actors: Who the letters are, by id, where the model tells actors apart.
        wave: The modelled wave. By default, the last.
        relation: The relation of the tie i→j, where several are modelled.
    """
    model = _model(fit)
    require_modelled_ties(model, "log_odds")
    if isinstance(model, Valued):
        raise TiewiseError(
            "log_odds is for ties that are present or absent, and this model is of their values. Its "
            "predict() gives each pair's mean value."
        )
    if not isinstance(model, PStarModel):
        instead = "selection_table" if fit.family == "saom" else "predict_dyads"
        raise TiewiseError(f"log_odds is for fits by ergm and tergm. For {fit.family}, use {instead}.")
    return log_odds_table(model, fit.estimate, fit.contrast, situation, actors or {}, wave, relation)


def probabilities(fit: Fit, kinds: str | Sequence[str] | Mapping[str, Any]) -> Probabilities:
    """Give the probability of a tie for kinds of pair, with intervals, and the differences between the kinds.

    Each is a mean over all the observed pairs, as if each were of that kind and otherwise as observed. A
    temporal model gives it apart for new ties and for kept ones.

    Args:
        fit: A fit of any family.
        kinds: An attribute such as "smoke", or several, for every kind of sender and receiver. A number with
            many values is taken at its quartiles, or at values stated as {"age": [12, 15]}. Kinds can be
            named, with one value for both actors or the sender's and the receiver's:
            {"two smokers": {"smoke": 1}, "mixed": {"smoke": [1, 0]}}.
    """
    return Probabilities(**vars(kind_probabilities(_model(fit), fit.estimate, kinds, fit.level)))


def _model(fit: object) -> Model:
    if not isinstance(fit, Fit):
        raise TiewiseError(f"This needs a fit, not {type(fit).__name__}. Make one with tergm, or load one.")
    return fit.model


def dyad_transitions(fit: Fit, *, n: int = 1000, seed: int | None = None) -> pd.DataFrame:
    """Count the dyads that went from each state to each other, in the data and under the model.

    Each share is of the dyads that started in the same state. The interval holds the simulated counts.

    Args:
        fit: A fit to two waves or more.
        n: How many networks to simulate.
        seed: Repeats the simulations.
    """
    from tiewise.checks.gof.transitions import transition_table

    require_modelled_ties(_model(fit), "dyad_transitions")
    return transition_table(_model(fit), fit.estimate, n, fit.level, seed)
