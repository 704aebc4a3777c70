"""What a saved fit means, as plain values that no later default may change."""

import numpy as np


def meaning(fit):
    model, table = fit.model, fit.table
    couples = [
        len(model.modelled_couples(wave, relation))
        for wave in model.modelled_waves
        for relation in model.modelled_relations
    ]
    found = {
        "family": fit.family,
        "names": list(table.index),
        "labels": list(table["label"]),
        "notes": list(fit.estimate.notes),
        "waves": list(model.modelled_waves),
        "couples": couples,
        "observations": model.observations,
        "numbers": {name: table[name].tolist() for name in ("estimate", "std_error", "lower", "upper")},
    }
    found["numbers"]["statistics"] = model.statistics(fit.network).to_numpy().ravel().tolist()
    if fit.estimate.likelihood is not None:
        found["numbers"]["criteria"] = [fit.log_likelihood, fit.aic, fit.bic]
    if fit.estimate.method in ("exact", "laplace", "mcmc") and "imputations" not in fit.estimate.arrays:
        probability = fit.predict(seed=1)["probability"].to_numpy()
        found["numbers"]["predicted"] = [probability.sum(), np.square(probability).sum()]
    if fit.actor_effects is not None:
        found["numbers"]["actor_effects"] = fit.actor_effects["estimate"].tolist()
    if fit.estimate.method == "mcmc":
        found["priors"] = fit.priors.to_csv()
    return found
