"""Small panels, both as tiewise's data and as the dense world of the slow definitions."""

import numpy as np
import pandas as pd

from tests.actor_oriented.definitions import World, mean_similarity, written
from tests.datasets import load
from tests.dense import Study
from tiewise.actor_oriented.model import model_of


def random_study(actors, directed, seed, density=0.25, waves=2, **fields):
    random = np.random.default_rng(seed)
    shape = waves, actors, actors
    ties, pairs = (
        1 * (random.random(shape) < density),
        random.normal(size=shape[1:]) * (random.random(shape[1:]) < density),
    )
    ties, pairs = ties * (1 - np.eye(actors, dtype=int)), pairs * (1 - np.eye(actors))
    if not directed:
        ties, pairs = np.triu(ties) + np.triu(ties).swapaxes(1, 2), np.triu(pairs) + np.triu(pairs).T
    attributes = {
        "v": np.tile(random.choice([0.0, 0.5, 1.0, 3.0], actors), (waves, 1)),
        "z": random.integers(1, 5, (waves, actors)),
    }
    return Study({"ties": ties}, directed, attributes, {"w": np.tile(pairs, (waves, 1, 1))}, **fields)


def first_world(study):
    x, v, z, w = study.ties["ties"][0], study.attributes["v"], study.attributes["z"], study.covariates["w"][0]
    off = ~np.eye(len(x), dtype=bool)
    similarity = {
        name: (np.ptp(own), mean_similarity(own[:-1], np.ptp(own))) for name, own in (("v", v), ("z", z))
    }
    distinct = off[:, :, None] & off[:, None] & off[None]
    balance = abs(x[:, None] - x[None])[distinct].mean()
    return World(x, v[0] - v.mean(), z[0] - z.mean(), w - w[off].mean(), similarity, balance)


def model_with(network, on_ties, on_behaviour, **options):
    """Effects are given by the names of their coefficients."""
    behaviour = {"z": " + ".join(map(written, on_behaviour))} if on_behaviour else None
    return model_of(
        network, {"formula": " + ".join(map(written, on_ties)), "behaviour": behaviour, **options}
    )


def panel_of(case):
    """The data of an actor-oriented case."""
    network = load(case["data"], groups="group" if case["groups"] > 1 else None).select(**case["select"])
    return network if case["directed"] else network.undirected("either")


def options_of(case):
    """The arguments of `saom` that ask for RSiena's fit of a case."""
    return {
        "formula": case["formula"],
        "behaviour": case["behaviour"],
        "pairing": {1: None, 2: "forcing", 3: "confirmation"}[case["options"]["model_type"]],
        "conditional": case["options"]["conditional"],
        "turnover": "midway" if case["absent"] == "composition change" else "waves",
        "vary": False,
    }


def agreement(fit, case):
    """The largest difference from RSiena's estimates, and from its errors, as shares of the tolerance."""
    table, theirs = fit.table, pd.DataFrame(case["effects"]).set_index(fit.table.index)
    allowed = np.where(theirs["shortName"] == "Rate", 0.35, 0.25)
    estimates = abs(table["estimate"] - theirs["estimate"]) / theirs["se"] / 0.3
    return estimates.max(), (abs(table["std_error"] / theirs["se"] - 1) / allowed).max()
