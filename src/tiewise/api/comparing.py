"""Several fits side by side."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from tiewise.api.fit import Fit
from tiewise.errors import TiewiseError, listing
from tiewise.network import Couples
from tiewise.network.description import counted
from tiewise.report.comparison import Column, Comparison
from tiewise.report.inference import is_posterior
from tiewise.report.summary import criteria, modelled_actors, used_pairs


def _outcome(fit: Fit) -> Hashable:
    """What a likelihood is the probability of, whatever the order of the roster."""
    model, network = fit.model, fit.network
    kinds = network.tie_couples, network.unobserved_couples, network.structural_couples, model.held_couples
    ids = np.array(network.ids)
    waves: list[Hashable] = []
    for wave in model.modelled_waves:
        present = model.modelled_actors(wave)
        rank = np.full(len(ids), -1)
        rank[present] = ids[present].argsort().argsort()
        states: list[Hashable] = [frozenset(ids[present])]
        for relation in model.modelled_relations:
            for listed in kinds:
                couples = listed(wave, relation)
                couples = couples[present[couples.source] & present[couples.target]]
                couples = Couples(rank[couples.source], rank[couples.target])
                states.append(np.sort((couples if network.directed else couples.ascending()).keys).tobytes())
        waves.append(tuple(states))
    return network.directed, used_pairs(model, fit.estimate), tuple(waves)


def _comparable(keys: dict[str, Hashable], what: str, notes: list[str]) -> list[str]:
    """The largest set of fits that share a key. The others get a note."""
    if len(set(keys.values())) < 2:
        return list(keys)
    commonest, size = Counter(keys.values()).most_common(1)[0]
    kept = [name for name, key in keys.items() if key == commonest and size > 1]
    notes.append(
        f"No {what} is shown for {listing(name for name in keys if name not in kept)}: "
        "values for different pairs of actors, constraints or tapers are not comparable."
    )
    return kept


def _measures(fits: dict[str, Fit], simulate: bool, notes: list[str]) -> dict[str, dict[str, float]]:
    measures: dict[str, dict[str, float]] = {name: {} for name in fits}
    outcomes = {name: _outcome(fit) for name, fit in fits.items()}
    keys: dict[str, Hashable] = {}
    for name, fit in fits.items():
        if fit.estimate.likelihood or (simulate and fit.estimate.method == "mcmle"):
            try:
                keys[name] = outcomes[name], fit.likelihood.sample_space
            except TiewiseError as error:
                notes.append(f"{name} has no log-likelihood. {error}")
    for name in _comparable(keys, "likelihood", notes):
        found = fits[name].likelihood
        aic, bic = criteria(found)
        measures[name] |= {"log_likelihood": found.value, "aic": aic, "bic": bic}
        measures[name] |= {"log_likelihood_error": found.mc_error} if found.mc_error else {}
    keys = {
        name: (outcomes[name], fit.options.get("constraints"))
        for name, fit in fits.items()
        if fit.estimate.method == "mple"
    }
    for name in _comparable(keys, "pseudo-deviance", notes):
        if (deviance := fits[name].pseudo_deviance) is not None:
            measures[name]["pseudo_deviance"] = deviance
    keys = {name: outcomes[name] for name, fit in fits.items() if simulate and is_posterior(fit.estimate)}
    for name in _comparable(keys, "leave-one-out score", notes):
        score = fits[name].loo()
        measures[name]["elpd"] = score["elpd"]
        if score["unreliable"]:
            dyads = counted(int(score["unreliable"]), "dyad")
            notes.append(f"The leave-one-out score of {name} is unreliable for {dyads}.")
    return measures


def compare(
    fits: Sequence[Fit] | Mapping[str, Fit],
    *,
    names: Sequence[str] | None = None,
    labels: bool = True,
    odds_ratios: bool = False,
    digits: int = 2,
    log_likelihood: bool = True,
) -> Comparison:
    """Set fits side by side in a table for a paper, with their likelihoods where those are comparable.

    Args:
        fits: One fit or more, in a list or by name.
        names: A heading for each fit. By default Model 1, Model 2 and so on.
        labels: Head each row with the coefficient in words, not with its name.
        odds_ratios: Show odds ratios with intervals, not estimates with standard errors.
        digits: The number of decimals.
        log_likelihood: Give log-likelihoods that take simulation, and leave-one-out scores of posteriors.
    """
    if isinstance(fits, Mapping):
        names, fits = list(fits) if names is None else names, list(fits.values())
    if not isinstance(fits, Sequence) or not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise TiewiseError(
            "compare takes a list of fits, as in compare([fit1, fit2]). Open saved ones with load."
        )
    names = [f"Model {k + 1}" for k in range(len(fits))] if names is None else list(map(str, names))
    if len(names) != len(fits) or len(set(names) - {""}) != len(fits):
        raise TiewiseError(f"names must be {len(fits)} different headings, one for each fit, not {names}.")
    if digits not in range(13):
        raise TiewiseError(f"digits must be a whole number from 0 to 12, not {digits!r}.")
    named = dict(zip(names, fits, strict=True))
    notes: list[str] = []
    measures = _measures(named, log_likelihood, notes)
    columns = {}
    for name, fit in named.items():
        sizes = {"actors": modelled_actors(fit.model), "couples": used_pairs(fit.model, fit.estimate)}
        columns[name] = Column(fit.model.title, fit.estimate, fit.level, sizes | measures[name])
    return Comparison(columns, tuple(notes), labels, odds_ratios, digits)
