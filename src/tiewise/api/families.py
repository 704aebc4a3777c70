"""The families of models. Loading, the report and the command know a family only by its record here.

`tiewise --help` reads the list, so nothing heavy is imported until a model is wanted.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tiewise.api.saved import migration

if TYPE_CHECKING:
    from tiewise.model.estimate import Estimate
    from tiewise.model.protocol import Model
    from tiewise.network import Network


class Family(NamedTuple):
    name: str
    """That of its fitting function, of its command, and in a saved fit."""
    summary: str
    """Its line in `tiewise --help`."""
    load: Callable[[str, Network, Mapping[str, Any], Estimate], Model]
    """The model of a saved fit, from the family's name, the data, the options and the estimate."""
    specified_by: tuple[str, ...]
    """The options that state the model, which a summary repeats."""
    cited_as: str
    """What follows "We fitted" in a methods section."""
    references: tuple[str, ...]
    """The works that `cited_as` cites."""
    reading: str
    """How to read the coefficients."""
    from_format_1: migration.Upgrade | None = None
    """Only for a family whose defaults have changed since that format."""


def _load_pstar(name: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Model:
    from tiewise.pstar.building import load

    return load(name, network, options, estimate)


def _load_dyadic(name: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Model:
    from tiewise.dyadic.model import bind

    return bind(name, network, options)


def _load_saom(name: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Model:
    from tiewise.actor_oriented.model import model_of

    return model_of(network, options)


def _load_alaam(name: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Model:
    from tiewise.autologistic.model import model_of

    return model_of(network, options)


_FRANK_STRAUSS = (
    "Frank, O., & Strauss, D. (1986). Markov graphs. Journal of the American "
    "Statistical Association, 81(395), 832–842."
)
_WASSERMAN_PATTISON = (
    "Wasserman, S., & Pattison, P. (1996). Logit models and logistic "
    "regressions for social networks: I. An introduction to Markov graphs and p*. Psychometrika, 61(3), "
    "401–425."
)
_ROBINS_PATTISON = (
    "Robins, G., & Pattison, P. (2001). Random graph models for temporal "
    "processes in social networks. Journal of Mathematical Sociology, 25(1), 5–41."
)
_HOLLAND_LEINHARDT = (
    "Holland, P. W., & Leinhardt, S. (1981). An exponential family of "
    "probability distributions for directed graphs. Journal of the American Statistical Association, "
    "76(373), 33–50."
)
_VAN_DUIJN = (
    "van Duijn, M. A. J., Snijders, T. A. B., & Zijlstra, B. J. H. "
    "(2004). p2: A random effects model with covariates for directed graphs. Statistica Neerlandica, 58(2), "
    "234–254."
)
_SNIJDERS = (
    "Snijders, T. A. B. (2001). The statistical evaluation of social network dynamics. Sociological "
    "Methodology, 31(1), 361–395."
)
_ZIJLSTRA = (
    "Zijlstra, B. J. H. (2017). Regression of directed graphs on independent effects for "
    "density and reciprocity. Journal of Mathematical Sociology, 41(4), 185–192."
)

_PSTAR_TERMS = ("formula", "reference", "constraints")
_DYADIC_TERMS = ("actor", "sender", "receiver", "density", "reciprocity")

_PSTAR_READING = (
    "Each coefficient is the change in the log-odds of a tie, given {given}, for each unit that "
    "the tie adds to its statistic. A positive one says that its configuration is commoner than the other "
    "terms would make it."
)
_RECIPROCITY = "Reciprocity is the log odds ratio between the two ties of a dyad."
_P_READING = (
    "Density, sender and receiver coefficients act on the log-odds of a tie that is not returned. "
    + _RECIPROCITY
)
_J_READING = (
    f"Density, sender and receiver coefficients act on the log-odds of a tie, returned or not. {_RECIPROCITY}"
)
_GIVEN_ACTORS = "All hold for given actors, whose own effects are drawn from a normal distribution."

_RECORDS = (
    Family(
        name="ergm",
        summary="exponential random graph model of one wave",
        load=_load_pstar,
        specified_by=_PSTAR_TERMS,
        cited_as="an exponential random graph model (Frank & Strauss, 1986; Wasserman & Pattison, 1996)",
        references=(_FRANK_STRAUSS, _WASSERMAN_PATTISON),
        reading=_PSTAR_READING.format(given="all other ties"),
        from_format_1=migration.groups_as_alike,
    ),
    Family(
        name="tergm",
        summary="temporal model of each wave given the one before",
        load=_load_pstar,
        specified_by=_PSTAR_TERMS,
        cited_as="a temporal exponential random graph model (Robins & Pattison, 2001)",
        references=(_ROBINS_PATTISON,),
        reading=_PSTAR_READING.format(given="all other ties and the wave before"),
        from_format_1=migration.transitions_as_modelled,
    ),
    Family(
        name="saom",
        summary="actor-oriented model of ties and behaviours that change together",
        load=_load_saom,
        specified_by=("formula", "behaviour", "constraints"),
        cited_as="a stochastic actor-oriented model (Snijders, 2001)",
        references=(_SNIJDERS,),
        reading="A rate is an actor's expected number of opportunities for change in a period. At each, the "
        "log-odds of one option against another is the sum of the coefficients, each times the difference "
        "that the options make to the actor's statistic.",
    ),
    Family(
        name="alaam",
        summary="autologistic model of an actor's outcome, given the network",
        load=_load_alaam,
        specified_by=("outcome", "formula"),
        cited_as="an autologistic actor attribute model",
        references=(),
        reading="Each coefficient is the change in the log-odds that an actor has the outcome, given the "
        "ties and all the other outcomes, for each unit that the outcome adds to its statistic.",
    ),
    Family(
        name="p1",
        summary="dyadic regression with fixed actor effects",
        load=_load_dyadic,
        specified_by=_DYADIC_TERMS,
        cited_as="a p1 model (Holland & Leinhardt, 1981)",
        references=(_HOLLAND_LEINHARDT,),
        reading=_P_READING,
        from_format_1=migration.waves_as_pooled,
    ),
    Family(
        name="j1",
        summary="p1 with density and reciprocity kept independent",
        load=_load_dyadic,
        specified_by=_DYADIC_TERMS,
        cited_as="a j1 model (Zijlstra, 2017)",
        references=(_ZIJLSTRA,),
        reading=_J_READING,
        from_format_1=migration.waves_as_pooled,
    ),
    Family(
        name="p2",
        summary="dyadic regression with random actor effects",
        load=_load_dyadic,
        specified_by=_DYADIC_TERMS,
        cited_as="a p2 model (van Duijn, Snijders & Zijlstra, 2004)",
        references=(_VAN_DUIJN,),
        reading=f"{_P_READING} {_GIVEN_ACTORS}",
        from_format_1=migration.waves_and_priors_as_they_were,
    ),
    Family(
        name="j2",
        summary="p2 with density and reciprocity kept independent",
        load=_load_dyadic,
        specified_by=_DYADIC_TERMS,
        cited_as="a j2 model (Zijlstra, 2017)",
        references=(_ZIJLSTRA,),
        reading=f"{_J_READING} {_GIVEN_ACTORS}",
        from_format_1=migration.waves_and_priors_as_they_were,
    ),
    Family(
        name="b2",
        summary="random actor effects for undirected ties",
        load=_load_dyadic,
        specified_by=_DYADIC_TERMS,
        cited_as="a b2 model, the counterpart for undirected ties of p2 "
        "(van Duijn, Snijders & Zijlstra, 2004),",
        references=(_VAN_DUIJN,),
        reading=f"The coefficients act on the log-odds of a tie. {_GIVEN_ACTORS}",
        from_format_1=migration.waves_as_pooled,
    ),
)
FAMILIES = {family.name: family for family in _RECORDS}
