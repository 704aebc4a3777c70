"""Likelihoods, information criteria and scores, and which fits they can be compared between."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tiewise.checks.coverage import modelled_actors, modelled_outcome, used_pairs
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.posterior import PointwisePosterior
from tiewise.model.protocol import Model
from tiewise.network.description import counted


class FitLike(Protocol):
    """What a comparison asks of a `Fit`, which keeps a likelihood once it has been simulated."""

    @property
    def model(self) -> Model: ...

    @property
    def estimate(self) -> Estimate: ...

    @property
    def options(self) -> Mapping[str, Any]: ...

    @property
    def likelihood(self) -> Likelihood: ...

    def loo(self) -> pd.Series: ...


def criteria(likelihood: Likelihood) -> tuple[float, float]:
    """AIC and BIC. As in R's ergm, the sample size is the number of observed, modelled couples."""
    deviance, size = -2 * likelihood.value, likelihood.parameters
    return deviance + 2 * size, deviance + size * float(np.log(likelihood.observations))


def _comparable(keys: dict[str, Hashable], what: str, notes: list[str]) -> list[str]:
    """The largest set of fits that share a key. The others get a note."""
    if len(set(keys.values())) < 2:
        return list(keys)
    commonest, size = Counter(keys.values()).most_common(1)[0]
    kept = [name for name, key in keys.items() if key == commonest and size > 1]
    which = f" for {listing(name for name in keys if name not in kept)}" if kept else ""
    notes.append(
        f"No {what} is shown{which}: "
        "values for different pairs of actors, constraints or tapers are not comparable, nor are those "
        "for binary and valued ties."
    )
    return kept


def comparable_measures(
    fits: Mapping[str, FitLike], simulate: bool
) -> tuple[dict[str, dict[str, float]], list[str]]:
    """By fit, its sizes and those measures that can be compared; and notes on those that cannot."""
    notes: list[str] = []
    measures: dict[str, dict[str, float]] = {
        name: {
            "actors": modelled_actors(fit.model),
            "couples" if fit.model.modelled_relations else "outcomes": used_pairs(fit.model, fit.estimate),
        }
        for name, fit in fits.items()
    }
    outcomes = {name: modelled_outcome(fit.model, fit.estimate) for name, fit in fits.items()}
    keys: dict[str, Hashable] = {}
    wanted = {
        name: outcomes[name]
        for name, fit in fits.items()
        if fit.estimate.likelihood or (simulate and fit.estimate.method == "mcmle")
    }
    uses, lacking = Counter(wanted.values()), defaultdict(list)
    for name, outcome in wanted.items():
        # The likelihood of ties that no other fit has, such as a group's, would be simulated for nothing.
        alone = uses[outcome] == 1 and len(wanted) > 1
        try:
            keys[name] = outcome, None if alone else fits[name].likelihood.sample_space
        except TiewiseError as error:
            lacking[str(error)].append(name)
    for reason, names in lacking.items():
        notes.append(f"{listing(names)} {'has' if len(names) == 1 else 'have'} no log-likelihood. {reason}")
    for name in _comparable(keys, "likelihood", notes):
        found = fits[name].likelihood
        aic, bic = criteria(found)
        measures[name] |= {"log_likelihood": found.value, "aic": aic, "bic": bic}
        if found.mc_error:
            measures[name]["log_likelihood_error"] = found.mc_error
    keys = {
        name: (outcomes[name], fit.options.get("constraints"))
        for name, fit in fits.items()
        if fit.estimate.method == "mple"
    }
    for name in _comparable(keys, "pseudo-deviance", notes):
        if (deviance := fits[name].estimate.pseudo_deviance) is not None:
            measures[name]["pseudo_deviance"] = deviance
    posteriors = [name for name, fit in fits.items() if simulate and fit.estimate.method == "mcmc"]
    keys = {name: outcomes[name] for name in posteriors if isinstance(fits[name].model, PointwisePosterior)}
    if dependent := [name for name in posteriors if name not in keys]:
        notes.append(f"No leave-one-out score is shown for {listing(dependent)}, whose dyads are dependent.")
    for name in _comparable(keys, "leave-one-out score", notes):
        score = fits[name].loo()
        measures[name]["elpd"] = score["elpd"]
        if score["unreliable"]:
            dyads = counted(int(score["unreliable"]), "dyad")
            notes.append(f"The leave-one-out score of {name} is unreliable for {dyads}.")
    return measures, notes
