"""Small random networks with every kind of attribute, as plain values that R and tiewise both build from."""

import numpy as np
import pandas as pd

import tiewise as tw

RANKS = ["low", "medium", "high"]
POOLS = {
    "grade": [7, 8, 9, 10, 12],
    "score": [-1.5, 0, 0.1, 0.2, 0.3, 2, 100000],
    "sex": ["F", "M"],
    "txt": ["7", "8", "10", "11"],
    "town": ["apple", "Berlin", "cork", "Delft"],
    "odd": ["a b", "ab", "a-c", "_z", "école", "zoo"],
    "flag": [True, False],
    "rank": RANKS,
}
"""Numbers; text that is plain, numeric, in mixed case or sorted apart by locales; logical; a factor."""


def random_network(rng, directed, waves):
    size = int(rng.integers(7, 13))
    ties = rng.random((waves, size, size)) < rng.uniform(0.15, 0.6)
    near = rng.integers(0, 4, (size, size)) / 2
    if not directed:
        ties, near = np.triu(ties) | np.triu(ties).transpose(0, 2, 1), np.triu(near) + np.triu(near).T
    apart = 1 - np.eye(size, dtype=int)
    ids = [np.arange(1, size + 1), rng.permutation(size) + 1, rng.permutation(list("abcdefghijkl"))[:size]]
    return {
        "directed": directed,
        "ids": list(map(str, ids[rng.integers(3)])),
        "ties": (ties * apart).tolist(),
        "near": (near * apart).tolist(),
        "ranks": RANKS,
        "attributes": {name: rng.choice(pool, size).tolist() for name, pool in POOLS.items()},
    }


def read_both_ways(data, rds):
    """The network from R's own file, and from data frames."""

    def labelled(matrix):
        return pd.DataFrame(matrix, data["ids"], data["ids"])

    nodes = pd.DataFrame({"id": data["ids"], **data["attributes"]})
    nodes["rank"] = pd.Categorical(nodes["rank"], data["ranks"])
    if "first_mode" in data:
        nodes["mode"] = 1 + (nodes.index >= data["first_mode"])
    waves = [labelled(ties) for ties in data["ties"]]
    near = np.array(data["near"])
    covariates = {"near": labelled(near), "kin": labelled(1 * (near + near.T >= 1.5))}
    shared = {"covariates": covariates, "groups": False}
    source = waves if len(waves) > 1 else waves[0]
    return {
        "rds": tw.read(rds, **shared),
        "frames": tw.read(
            source,
            nodes=nodes,
            directed=data["directed"],
            factors=["txt"],
            mode="mode" if "mode" in nodes else None,
            **shared,
        ),
    }
