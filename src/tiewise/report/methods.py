"""The paragraph for a paper's methods section, with the works that it cites."""

import re

from tiewise.checks.coverage import unused_pairs
from tiewise.errors import listing
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import GroupEffects
from tiewise.network.description import counted
from tiewise.report.inference import is_posterior
from tiewise.report.numbers import percent
from tiewise.report.subject import Subject
from tiewise.report.summary import counted_pairs, extent

_WORKS = {
    "Fellows & Handcock, 2017": "Fellows, I. E., & Handcock, M. S. (2017). Removing phase transitions from "
    "Gibbs measures. Proceedings of Machine Learning Research, 54, 289–297.",
    "Geyer & Thompson, 1992": "Geyer, C. J., & Thompson, E. A. (1992). Constrained Monte Carlo maximum "
    "likelihood for dependent data. Journal of the Royal Statistical Society B, 54(3), 657–699.",
    "Handcock & Gile, 2010": "Handcock, M. S., & Gile, K. J. (2010). Modeling social networks from sampled "
    "data. Annals of Applied Statistics, 4(1), 5–25.",
    "Hunter, Goodreau & Handcock, 2008": "Hunter, D. R., Goodreau, S. M., & Handcock, M. S. (2008). Goodness "
    "of fit of social network models. Journal of the American Statistical Association, 103(481), 248–258.",
    "Krivitsky & Handcock, 2014": "Krivitsky, P. N., & Handcock, M. S. (2014). A separable model for dynamic "
    "networks. Journal of the Royal Statistical Society B, 76(1), 29–46.",
    "Strauss & Ikeda, 1990": "Strauss, D., & Ikeda, M. (1990). Pseudolikelihood estimation for social "
    "networks. Journal of the American Statistical Association, 85(409), 204–212.",
    "van Duijn, Snijders & Zijlstra, 2004": "van Duijn, M. A. J., Snijders, T. A. B., & Zijlstra, B. J. H. "
    "(2004). p2: A random effects model with covariates for directed graphs. Statistica Neerlandica, 58(2), "
    "234–254.",
    "Wooldridge, 2005": "Wooldridge, J. M. (2005). Simple solutions to the initial conditions problem in "
    "dynamic, nonlinear panel data models with unobserved heterogeneity. Journal of Applied Econometrics, "
    "20(1), 39–54.",
}
_ESTIMATORS = {"mple": " (Strauss & Ikeda, 1990)", "mcmle": " (Geyer & Thompson, 1992)"}


def _on_groups(groups: GroupEffects, estimate: Estimate, chosen: bool) -> list[str]:
    """`chosen` says that the data decided which coefficients vary."""
    names, sentences = groups.names(estimate.names), []
    if not groups.sampled:
        if names:
            sentences.append(f"Each group had its own {listing(names)}, of which we report the mean.")
        if estimate.degrees_of_freedom is None or "imputations" in estimate.arrays:
            return [*sentences, "Inference is conditional on these groups."]
    elif estimate.method == "moments":
        chosen = False
        sentences.append(
            "Each group had its own rates. The groups' moment equations were linearised, and combined with "
            "normal random effects on every other coefficient."
        )
    elif names:
        sentences.append(
            f"The groups had normal random effects on {listing(names, len(names))}, integrated out "
            "by Laplace's approximation."
        )
    if chosen and groups.sampled:
        sentences.append(
            "Coefficients other than densities varied if a likelihood ratio test at the 5% level said so."
        )
    if estimate.degrees_of_freedom is not None:
        sentences.append(
            "Standard errors were clustered by group, with the CR2 correction and Satterthwaite's degrees of "
            "freedom."
        )
    return sentences


def methods(subject: Subject, simulations: int) -> tuple[str, list[str]]:
    """The paragraph and its references. It tells only of what was done."""
    model, estimate, options = subject.model, subject.estimate, subject.options
    sentences = [f"We fitted {subject.family.cited_as} to the network ({extent(model, estimate)})."]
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
        sentences.append(
            f"The model was tapered around the observed statistics, with the width r = {options['taper']:g} "
            "(Fellows & Handcock, 2017)."
        )
    if groups := GroupEffects.of(estimate):
        sentences += _on_groups(groups, estimate, chosen=options.get("vary") is None)
    estimator = "Markov chain Monte Carlo" if is_posterior(estimate) else estimate.description
    sentences.append(f"Estimation was by {estimator}{_ESTIMATORS.get(estimate.method, '')}.")
    if "priors" in estimate.arrays:
        sentences.append("The coefficients had independent priors, which are tabled with the results.")
    if "networks" in estimate.arrays:
        sentences.append(
            f"The likelihood was approximated by importance sampling (Geyer & Thompson, 1992) from "
            f"{int(estimate.arrays['networks']):,} networks, simulated at draws from the posterior."
        )
    if estimate.method == "variational":
        own = "correlated sender and receiver effects" if model.network.directed else "an effect on its ties"
        sentences.append(
            f"Each actor had {own}, drawn from a normal distribution as in the p2 model (van Duijn, Snijders "
            "& Zijlstra, 2004). Their posterior was approximated by the nearest normal distribution, and "
            "their variances were estimated by restricted likelihood."
        )
    if "loading_count" in estimate.arrays:
        sentences.append("The actors' effects could depend on their first wave's degrees (Wooldridge, 2005).")
    if "bias" in estimate.arrays:
        sentences.append("Intervals and tests were corrected for the first-order bias of the fixed effects.")
    layers = [(wave, relation) for wave in model.modelled_waves for relation in model.modelled_relations]
    if estimate.method != "mple" and any(len(model.network.unobserved_couples(*layer)) for layer in layers):
        sentences.append(
            "Unobserved ties started from their latest observed state, and were left out of the statistics."
            if estimate.method == "moments"
            else "Unobserved ties were taken to be missing at random (Handcock & Gile, 2010)."
        )
    if is_posterior(estimate) and estimate.draws is not None:
        chains, length, _ = estimate.draws.shape
        sentences.append(
            f"We report posterior means, standard deviations and central {percent(subject.level)} intervals "
            f"from {chains} chains of {length:,} draws."
        )
    if simulations:
        source = "posterior predictive distribution" if is_posterior(estimate) else "fitted model"
        drawn = "networks" if model.modelled_relations else "sets of outcomes"
        sentences.append(
            f"Goodness of fit was judged against {simulations:,} {drawn} simulated from the {source} "
            "(Hunter, Goodreau & Handcock, 2008)."
        )
    sentences.append(f"The computations used tiewise {subject.versions.get('tiewise', '')}.")
    paragraph = " ".join(sentences)
    cited = [work for citation, work in _WORKS.items() if citation in paragraph]
    return paragraph, sorted({*subject.family.references, *cited}, key=str.casefold)
