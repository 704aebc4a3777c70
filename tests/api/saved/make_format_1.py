"""How the files of format-1/ were made, by tiewise at commit a0486de. Later versions cannot make them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from meaning import meaning

import tiewise as tw

monks = tw.example("sampson").select(relation="like", min_value=1)
last = monks.select(waves=[3])
random = np.random.default_rng(1)
waves = [monks.to_matrix(wave=wave).clip(upper=1).astype(float) for wave in monks.waves]
ids = list(waves[0].index)
nodes = pd.DataFrame({"id": ids, "side": ["a", "b"] * 9, "age": random.integers(20, 40, 18) * 1.0})
nodes = nodes.assign(**{f"mood_{wave}": random.integers(1, 5, 18) for wave in (1, 2, 3)})
changing = tw.read(waves, nodes=nodes)
quiet = [wave.copy() for wave in waves]
quiet[0].iloc[2], quiet[1].iloc[5], quiet[2].iloc[7] = np.nan, np.nan, np.nan
silent = tw.read(quiet, nodes=nodes.assign(age=nodes["age"].mask(nodes.index < 2)))
lawyers = tw.example("lazega").select(relation="friendship")
office = lawyers.nodes.set_index("id")["office"]
inside = lawyers.ties.loc[lambda ties: office[ties["source"]].to_numpy() == office[ties["target"]].to_numpy()]
offices = tw.read(inside[["source", "target"]], nodes=lawyers.nodes, groups="office")
marriages = tw.example("florentine").select(relation="marriage")
short = {"ess": 100, "chains": 2}

FITS = {
    "exact": (tw.ergm, last, {"formula": "edges + mutual"}),
    "infinite": (tw.tergm, tw.example("eies").select(min_value=3), {"formula": "dyadic(constant_tie=FALSE)"}),
    "likelihood": (tw.tergm, monks, {"formula": "Form(~edges + mutual + gwesp(0.5)) + Persist(~edges)"}),
    "pseudolikelihood": (tw.tergm, monks, {"formula": "dyadic() + gwesp(0.5)", "method": "mple"}),
    "bootstrap": (
        tw.ergm,
        last,
        {"formula": "edges + mutual", "method": "mple", "errors": "bootstrap", "resamples": 20},
    ),
    "tapered": (tw.ergm, last, {"formula": "edges + mutual + ttriple", "taper": True}),
    "decay": (tw.ergm, lawyers.undirected("both"), {"formula": "edges + gwesp", "method": "mple"}),
    "constrained": (tw.ergm, last, {"formula": "edges + mutual", "constraints": "bd(maxout=4)"}),
    "offset": (tw.ergm, last, {"formula": "edges + offset(mutual)", "offset_coef": 2}),
    "pooled": (tw.ergm, monks, {"formula": "edges + mutual", "pool": True}),
    "imputed": (tw.tergm, silent, {"formula": 'dyadic() + nodeicov("age")', "imputations": 5}),
    "groups": (tw.ergm, offices, {"formula": 'edges + mutual + nodematch("gender")'}),
    "non-response": (tw.tergm, silent, {"formula": "bernoulli()"}),
    "non-response-dyadic": (tw.tergm, silent, {"formula": "dyadic()"}),
    "no-earlier-tie": (tw.tergm, silent, {"formula": "edges + mutual"}),
    "changing-attribute": (tw.tergm, changing, {"formula": 'bernoulli() + absdiff("mood")'}),
    "p1": (tw.p1, last, {}),
    "j1": (tw.j1, changing, {"density": 'memory + absdiff("mood")', "actor_effects": False}),
    "p2": (tw.p2, last, short),
    "p2-waves": (tw.p2, changing, {"density": 'nodematch("side")', **short}),
    "j2": (tw.j2, silent, {"density": "memory", "priors": {"density": "normal(-2, 1)"}, **short}),
    "j2-groups": (tw.j2, offices, {"sender": "age", **short}),
    "b2": (tw.b2, marriages, {"actor": "wealth", **short}),
    "laplace": (tw.p2, lawyers, {"density": 'nodematch("office")', "method": "laplace"}),
    "laplace-groups": (tw.j2, offices, {"method": "laplace"}),
}
folder, meanings = Path(__file__).parent / "format-1", {}
for name, (function, network, options) in FITS.items():
    fit = function(network, **options, seed=1)
    if name == "likelihood":
        fit.log_likelihood  # noqa: B018
    fit.save(folder / f"{name}.tiewise")
for path in sorted(folder.glob("*.tiewise")):
    meanings[path.stem] = meaning(tw.load(path))
lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(found)}" for name, found in meanings.items())
(folder / "meanings.json").write_text(f"{{\n{lines}\n}}\n")
