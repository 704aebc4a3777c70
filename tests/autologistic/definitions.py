"""Every term of an autologistic model as a slow sum over a dense matrix, and small data to count them on."""

from itertools import combinations, permutations, product
from math import comb

import numpy as np
import pandas as pd
from scipy.special import logsumexp

import tiewise as tw
from tests.datasets import load


def statistics(x, y, directed, v, before=None):
    """By name. `v` is the attribute `score`."""
    actors = range(len(y))
    pairs = [*(permutations if directed else combinations)(actors, 2)]
    joined = np.maximum(x, x.T)
    triangles = [t for t in combinations(actors, 3) if all(joined[pair] for pair in combinations(t, 2))]
    found = {
        "density": y.sum(),
        "sender" if directed else "activity": y @ x.sum(axis=1),
        "two_stars": sum(y[i] * comb(int(x[i].sum()), 2) for i in actors),
        "nodecov.score": y @ v,
        "partner_cov.score": y @ x @ v,
        "contagion": sum(x[i, j] * y[i] * y[j] for i, j in pairs),
        "indirect_contagion": sum(x[i] @ x[:, j] * y[i] * y[j] for i, j in pairs),
        **{f"triangles{k}": sum(comb(int(y[list(t)].sum()), k) for t in triangles) for k in (1, 2, 3)},
    }
    if directed:
        found["receiver"] = y @ x.sum(axis=0)
        mutual = (x[i, j] * x[j, i] * y[i] * y[j] for i, j in combinations(actors, 2))
        found["reciprocal_contagion"] = sum(mutual)
    if before is not None:
        found |= {"previous": y @ before, "exposure": y @ x @ before}
    return found


def random_ties(size, share, directed, random):
    x = 1.0 * (random.random((size, size)) < share) * ~np.eye(size, dtype=bool)
    return x if directed else np.triu(x) + np.triu(x).T


def network(ties, outcomes, directed=True, present=None, groups=False, **attributes):
    """From a matrix and a row of outcomes for each wave."""
    ids = np.array([f"a{k}" for k in range(len(ties[0]))])
    present = np.ones((len(ties), len(ids)), bool) if present is None else present
    waves = [pd.DataFrame(x, ids, ids).loc[here, here] for x, here in zip(ties, present, strict=True)]
    found = tw.read(waves, nodes=pd.DataFrame({"id": ids, **attributes}), directed=directed, groups=groups)
    assert found.actors == [*ids]
    return found.with_attribute("y", np.array(outcomes, float))


class Enumeration:
    """All the outcomes of a few actors, with the density, contagion and the sum of `field` as statistics."""

    def __init__(self, x, *fields):
        self.states = np.array([*product((0.0, 1.0), repeat=len(x))])
        pairs = np.sum(self.states @ x * self.states, axis=1)
        self.statistics = np.column_stack(
            [self.states.sum(axis=1), pairs, *(self.states @ f for f in fields)]
        )

    def agreeing(self, y):
        return np.all((self.states == y) | np.isnan(y), axis=1)

    def probabilities(self, theta):
        exponents = self.statistics @ theta
        return np.exp(exponents - logsumexp(exponents))


def influence_case(case):
    """The network and the formula of a reference case."""
    actors = None if case["actors"] == "all" else case["actors"]
    data = load(case["data"]).select(**case["select"], actors=actors, min_value=1)
    terms = [f'nodecov("{name.split()[1]}")' if " " in name else name for name in case["statistics"]]
    return data if case["directed"] else data.undirected("either"), " + ".join(terms)
