"""A digest of every kind of seeded result: `python -m tools.seeded_results > before.txt`.

Run it before and after a change that should alter no number, and compare the two outputs with diff. The
digests cover every bit, so they hold for one machine and one set of libraries only.
"""

import hashlib
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw


def digest(result):
    if isinstance(result, list):
        return digest(
            pd.concat([network.ties[["source", "target", "wave"]] for network in result]).map(int_of)
        )
    if isinstance(result, pd.DataFrame):
        result = result.select_dtypes("number").to_numpy(float, na_value=np.nan)
    return hashlib.sha256(np.ascontiguousarray(result, float).tobytes()).hexdigest()[:12]


def int_of(text):
    return int.from_bytes(str(text).encode()[-6:])


def fits():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    last, eies = monks.select(waves=3), tw.example("eies").select(min_value=3)
    waves = [monks.to_matrix(wave=wave).clip(upper=1).astype(float) for wave in monks.waves]
    for wave, silent in zip(waves, (2, 5, 7), strict=True):
        wave.iloc[silent] = np.nan
    age = np.where(np.arange(18) < 2, np.nan, np.arange(18) * 7 % 11)
    survey = (
        tw.read(waves).with_attribute("age", age).with_attribute("mood", np.arange(54).reshape(3, 18) % 5)
    )
    firm = tw.example("lazega")
    lawyers = firm.select(relation="friendship")
    office = lawyers.nodes.set_index("id")["office"]
    inside = lawyers.ties.loc[lambda ties: ties["source"].map(office) == ties["target"].map(office)]
    offices = tw.read(inside[["source", "target"]], nodes=lawyers.nodes, groups="office")
    both, closure = (
        lawyers.undirected("both"),
        "Form(~edges + mutual + gwesp(0.25)) + Persist(~edges + mutual)",
    )
    short, related = {"ess": 100, "chains": 2}, firm.select(relation=["friendship", "advice"])
    two = 'Relation(~edges + mutual, "friendship") + Relation(~edges, "advice")'
    return {
        "exact": partial(tw.tergm, survey, 'dyadic() + absdiff("mood")', lag=1),
        "infinite": partial(tw.tergm, eies, "dyadic(constant_tie=FALSE)"),
        "likelihood": partial(tw.tergm, monks, closure),
        "non-response": partial(tw.tergm, survey, closure),
        "pseudolikelihood": partial(tw.tergm, survey, closure, method="mple"),
        "bootstrap": partial(
            tw.ergm, last, "edges + mutual", method="mple", errors="bootstrap", resamples=20
        ),
        "tapered": partial(tw.ergm, last, "edges + mutual + ttriple", taper=True),
        "decay": partial(tw.ergm, both, 'edges + nodematch("office") + gwesp', method="mple"),
        "limit": partial(tw.ergm, last, "edges + mutual", constraints="bd(maxout=4)"),
        "fixed ties": partial(tw.ergm, last, "mutual + gwesp(0.25)", constraints="edges"),
        "fixed out-degrees": partial(tw.ergm, last, "mutual", constraints="odegrees"),
        "offset": partial(tw.ergm, last, "edges + offset(mutual)", offset_coef=2),
        "pooled": partial(tw.ergm, monks, "edges + mutual", pool=True),
        "imputed": partial(tw.tergm, survey, 'dyadic() + nodeicov("age")', imputations=5),
        "groups": partial(tw.ergm, offices, 'edges + mutual + nodematch("gender")', vary=False),
        "relations": partial(tw.ergm, related, two),
        "p1": partial(tw.p1, last),
        "j1": partial(tw.j1, survey, density="memory", actor_effects=False),
        "p2": partial(tw.p2, survey, density="memory", **short),
        "j2": partial(tw.j2, offices, sender="age", **short),
        "b2": partial(tw.b2, both, actor="age", **short),
        "laplace": partial(tw.p2, lawyers, density='nodematch("office")', method="laplace"),
    }


RESULTS = {
    "table": lambda fit: fit.table,
    "likelihood": lambda fit: fit.log_likelihood,
    "simulate": lambda fit: fit.simulate(3, seed=2),
    "gof": lambda fit: fit.gof(20, seed=2).table,
    "predict": lambda fit: fit.predict(seed=2),
    "forecast": lambda fit: fit.forecast(2, n=10, seed=2).summary,
    "effects": lambda fit: fit.marginal_effects(),
    "log_odds": tw.log_odds,
}


def main():
    for kind, fitting in fits().items():
        fit = fitting(seed=1)
        for name, result in RESULTS.items():
            try:
                print(kind, name, digest(result(fit)), flush=True)
            except tw.TiewiseError as error:
                print(kind, name, type(error).__name__, flush=True)


if __name__ == "__main__":
    main()
