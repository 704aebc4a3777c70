"""The paragraph for a paper's methods section, with the works that it cites."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.network.description import counted
from tiewise.report.inference import is_posterior
from tiewise.report.numbers import percent
from tiewise.report.summary import counted_pairs, extent, unused_pairs

_WORKS = {
    "Fellows & Handcock, 2017": "Fellows, I. E., & Handcock, M. S. (2017). Removing phase transitions from "
    "Gibbs measures. Proceedings of Machine Learning Research, 54, 289–297.",
    "Frank & Strauss, 1986": "Frank, O., & Strauss, D. (1986). Markov graphs. Journal of the American "
    "Statistical Association, 81(395), 832–842.",
    "Geyer & Thompson, 1992": "Geyer, C. J., & Thompson, E. A. (1992). Constrained Monte Carlo maximum "
    "likelihood for dependent data. Journal of the Royal Statistical Society B, 54(3), 657–699.",
    "Handcock & Gile, 2010": "Handcock, M. S., & Gile, K. J. (2010). Modeling social networks from sampled "
    "data. Annals of Applied Statistics, 4(1), 5–25.",
    "Holland & Leinhardt, 1981": "Holland, P. W., & Leinhardt, S. (1981). An exponential family of "
    "probability distributions for directed graphs. Journal of the American Statistical Association, "
    "76(373), 33–50.",
    "Hunter, Goodreau & Handcock, 2008": "Hunter, D. R., Goodreau, S. M., & Handcock, M. S. (2008). Goodness "
    "of fit of social network models. Journal of the American Statistical Association, 103(481), 248–258.",
    "Krivitsky & Handcock, 2014": "Krivitsky, P. N., & Handcock, M. S. (2014). A separable model for dynamic "
    "networks. Journal of the Royal Statistical Society B, 76(1), 29–46.",
    "Robins & Pattison, 2001": "Robins, G., & Pattison, P. (2001). Random graph models for temporal "
    "processes in social networks. Journal of Mathematical Sociology, 25(1), 5–41.",
    "Strauss & Ikeda, 1990": "Strauss, D., & Ikeda, M. (1990). Pseudolikelihood estimation for social "
    "networks. Journal of the American Statistical Association, 85(409), 204–212.",
    "van Duijn, Snijders & Zijlstra, 2004": "van Duijn, M. A. J., Snijders, T. A. B., & Zijlstra, B. J. H. "
    "(2004). p2: A random effects model with covariates for directed graphs. Statistica Neerlandica, 58(2), "
    "234–254.",
    "Wasserman & Pattison, 1996": "Wasserman, S., & Pattison, P. (1996). Logit models and logistic "
    "regressions for social networks: I. An introduction to Markov graphs and p*. Psychometrika, 61(3), "
    "401–425.",
    "Zijlstra, 2017": "Zijlstra, B. J. H. (2017). Regression of directed graphs on independent effects for "
    "density and reciprocity. Journal of Mathematical Sociology, 41(4), 185–192.",
}
_MODELS = {
    "ergm": "an exponential random graph model (Frank & Strauss, 1986; Wasserman & Pattison, 1996)",
    "tergm": "a temporal exponential random graph model (Robins & Pattison, 2001)",
    "p1": "a p1 model (Holland & Leinhardt, 1981)",
    "j1": "a j1 model (Zijlstra, 2017)",
    "p2": "a p2 model (van Duijn, Snijders & Zijlstra, 2004)",
    "j2": "a j2 model (Zijlstra, 2017)",
    "b2": "a b2 model, the counterpart for undirected ties of p2 (van Duijn, Snijders & Zijlstra, 2004),",
}
_ESTIMATORS = {"mple": " (Strauss & Ikeda, 1990)", "mcmle": " (Geyer & Thompson, 1992)"}

_PSTAR = (
    "Each coefficient is the change in the log-odds of a tie, given all other ties{}, for each unit that "
    "the tie adds to its statistic. A positive one says that its configuration is commoner than the other "
    "terms would make it."
)
_RECIPROCITY = " Reciprocity is the log odds ratio between the two ties of a dyad."
_P = (
    "Density, sender and receiver coefficients act on the log-odds of a tie that is not returned."
    + _RECIPROCITY
)
_J = "Density, sender and receiver coefficients act on the log-odds of a tie, returned or not." + _RECIPROCITY
_RANDOM = " All hold for given actors, whose own effects are drawn from a normal distribution."
READINGS = {
    "ergm": _PSTAR.format(""),
    "tergm": _PSTAR.format(" and the wave before"),
    "p1": _P,
    "j1": _J,
    "p2": _P + _RANDOM,
    "j2": _J + _RANDOM,
    "b2": "The coefficients act on the log-odds of a tie." + _RANDOM,
}
"""How to read the coefficients of each family."""


@dataclass(frozen=True, eq=False)
class Subject:
    """The fit that a page is about."""

    family: str
    options: Mapping[str, Any]
    model: Model
    estimate: Estimate
    level: float
    versions: Mapping[str, str]


def methods(subject: Subject, simulations: int) -> tuple[str, list[str]]:
    """The paragraph and its references. It tells only of what was done."""
    model, estimate, options = subject.model, subject.estimate, subject.options
    sentences = [f"We fitted {_MODELS[subject.family]} to the network ({extent(model, estimate)})."]
    if model.temporal:
        sentences.append("Each wave was modelled given the one before it.")
    if unused := unused_pairs(model, estimate):
        sentences.append(
            f"We conditioned on, and did not model, a further {counted_pairs(unused, model.network)} whose "
            "state was observed, because another tie between the same two actors, at that wave or an "
            "earlier one, was not."
        )
    if fixed := len(model.network.fixed):
        sentences.append(f"The design held {counted(fixed, 'tie')} fixed, and these were not modelled.")
    if options.get("lag") is not None and model.network.has_changing_predictors:
        when = f"{counted(options['lag'], 'wave')} before" if options["lag"] else "at"
        sentences.append(f"Unless stated, predictors that change were measured {when} the modelled wave.")
    if options.get("pool") and len(model.modelled_waves) > 1:
        sentences.append("The waves were treated as independent, given the predictors.")
    if any(re.match(r"(Form|Persist|Diss)~", name) for name in estimate.names):
        sentences.append(
            "Terms for formation and persistence follow the separable model (Krivitsky & Handcock, 2014)."
        )
    if options.get("constraints"):
        sentences.append(f"Networks were constrained by {options['constraints']}.")
    if options.get("taper"):
        sentences.append("The model was tapered around the observed statistics (Fellows & Handcock, 2017).")
    estimator = "Markov chain Monte Carlo" if is_posterior(estimate) else estimate.description
    sentences.append(f"Estimation was by {estimator}{_ESTIMATORS.get(estimate.method, '')}.")
    if "bias" in estimate.arrays:
        sentences.append("Intervals and tests were corrected for the first-order bias of the fixed effects.")
    layers = [(wave, relation) for wave in model.modelled_waves for relation in model.modelled_relations]
    if estimate.method != "mple" and any(len(model.network.unobserved_couples(*layer)) for layer in layers):
        sentences.append("Unobserved ties were taken to be missing at random (Handcock & Gile, 2010).")
    if is_posterior(estimate) and estimate.draws is not None:
        chains, length, _ = estimate.draws.shape
        sentences.append(
            f"We report posterior means, standard deviations and central {percent(subject.level)} intervals "
            f"from {chains} chains of {length:,} draws."
        )
    if simulations:
        source = "posterior predictive distribution" if is_posterior(estimate) else "fitted model"
        sentences.append(
            f"Goodness of fit was judged against {simulations:,} networks simulated from the {source} "
            "(Hunter, Goodreau & Handcock, 2008)."
        )
    sentences.append(f"The computations used tiewise {subject.versions.get('tiewise', '')}.")
    paragraph = " ".join(sentences)
    return paragraph, [work for citation, work in _WORKS.items() if citation in paragraph]
