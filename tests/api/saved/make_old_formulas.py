"""How the files of old-formulas/ were made, by tiewise at commit a0486de."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from meaning import meaning

import tiewise as tw

random = np.random.default_rng(1)
ids = random.permutation(20) + 1
nodes = pd.DataFrame(
    {
        "id": ids,
        "grade": [7, 8, 9, 10] * 5,
        "sex": ["F"] * 10 + ["M"] * 10,
        "town": random.permutation(["apple", "Berlin", "cork", "Delft"] * 5),
        "score": random.choice([0.1, 0.2, 0.3], 20),
        "age": random.integers(10, 20, 20),
    }
)
waves = [pd.DataFrame((random.random((20, 20)) < 0.35) * (1 - np.eye(20)), ids, ids) for _ in range(2)]
net, panel = tw.read(waves[0], nodes=nodes), tw.read(waves, nodes=nodes)

FORMULAS = {
    "subgraph": 'S(~nodematch("grade", levels=2), ~grade > 7)'
    ' + S(~nodeofactor("grade", levels=3), ~grade > 8)',
    "older-argument": 'nodeofactor("grade", base=2, levels=1) + nodematch("grade", keep=1, levels=2:3)',
    "offset": 'offset(nodematch("sex", diff=TRUE), 1) + offset(m2star, c(0.01))',
    "all-cells": 'nodemix("grade", base=0, levels=1:2) + nodemix("sex", levels2="M.F")',
    "products": 'nodeocov("age")*nodeicov("grade")*nodematch("sex")'
    ' + (absdiff("age") + nodeicov("age")):(nodeofactor("town") + absdiff("grade"))',
    "repeats": 'nodeifactor("grade", levels=c(3, 2, 3)) + nodematch("sex", levels=I(c(TRUE, FALSE)))',
    "shapes": "triadcensus(-c(1, 2, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)) + cycle(c(4, 3)) + m2star",
    "names": 'sender(nodes=2:4) + absdiffcat("score") + nodematch("town", levels=1:2)',
    "text-order": 'S(~edges, ~town < "b")',
}
folder = Path(__file__).parent / "old-formulas"
folder.mkdir(exist_ok=True)
fits = {
    name: tw.ergm(net, f"edges + {text}", method="mple", errors="naive") for name, text in FORMULAS.items()
}
fits["operators"] = tw.tergm(panel, 'Form(~edges + nodeocov("age")):nodeifactor("grade") + Persist(~edges)')
fits["p2"] = tw.p2(
    net, sender='nodecov("age")*score*sex', density='nodemix("sex", levels2="M.F")', method="laplace", seed=1
)
for name, fit in fits.items():
    fit.save(folder / f"{name}.tiewise")
meanings = {name: meaning(tw.load(folder / f"{name}.tiewise")) for name in fits}
lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(found)}" for name, found in meanings.items())
(folder / "meanings.json").write_text(f"{{\n{lines}\n}}\n")
