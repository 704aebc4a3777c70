"""Slow definitions of the valued terms on dense matrices, and networks made from such matrices."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import comb, gammaln

import tiewise as tw

JOINED = {
    "min": np.minimum,
    "geomean": lambda a, b: np.sqrt(a * b),
    "geometric": lambda a, b: np.sqrt(a * b),
    "product": np.multiply,
    "nabsdiff": lambda a, b: -abs(a - b),
}


def network_of(waves, directed=True, **columns):
    """NaN is unobserved, and no value is 99. Actor k has the `score` k / 2, and one of two of `kind`."""
    ids = [f"a{k}" for k in range(len(waves[0]))]
    nodes = {"id": ids, "score": np.arange(len(ids)) / 2, "kind": np.resize(["x", "y"], len(ids)), **columns}
    frames = [pd.DataFrame(np.nan_to_num(np.array(wave, float), nan=99), ids, ids) for wave in waves]
    groups = "group" if "group" in columns else False
    return tw.read(frames, nodes=pd.DataFrame(nodes), directed=directed, groups=groups, codes={99: "missing"})


def random_values(random, size, directed, least=0, most=4, share=0.7):
    values = random.integers(least, most + 1, (size, size)) * (random.random((size, size)) < share)
    return values * ~np.eye(size, dtype=bool) if directed else np.triu(values, 1) + np.triu(values, 1).T


class Dense:
    """Each statistic of matrices `y`, whose last two axes are the actors."""

    def __init__(self, y, directed):
        self.y, self.directed, self.size = np.array(y, float), directed, np.shape(y)[-1]
        self.pairs = ~np.eye(self.size, dtype=bool) if directed else ~np.tri(self.size, dtype=bool)

    def total(self, cells):
        return np.broadcast_to(cells, self.y.shape)[..., self.pairs].sum(axis=-1)

    def mutual(self, form):
        return self.total(JOINED[form](self.y, self.y.swapaxes(-1, -2))) / 2

    def covariance(self, received=False, center=False, root=False):
        z = np.sqrt(self.y) if root else self.y
        z = z.swapaxes(-1, -2) if received else z
        z = z - center * (self.total(z) / self.pairs.sum())[..., None, None]
        products = sum(z[..., i, j] * z[..., i, k] for i, j, k in permutations(range(self.size), 3))
        return products / (self.size - 2) / (1 if self.directed else 2)

    def closure(self, cyclic=False, twopath="min", combine="max", affect="min"):
        paths = JOINED[twopath](self.y[..., :, :, None], self.y[..., None, :, :])
        support = paths.max(axis=-2) if combine == "max" else paths.sum(axis=-2)
        return self.total(JOINED[affect](self.y, support.swapaxes(-1, -2) if cyclic else support))

    def triples(self, first, second, third):
        """i→j, j→k and i→k in three binary matrices; each triangle once if ties are undirected."""
        return np.einsum("...ij,...jk,...ik->...", 1.0 * first, 1.0 * second, 1.0 * third) / (
            1 if self.directed else 6
        )


def definitions(y, directed, before):
    """By formula, each with one statistic. Values are from 0 to 4."""
    dense, score = Dense(y, directed), np.arange(len(y)) / 2
    total, same = dense.total, np.equal.outer(*[np.arange(len(y)) % 2] * 2)
    strong, was_strong = y >= 2, before >= 2
    found = {
        "sum": total(y),
        "sum(pow=0.5)": total(y**0.5),
        "nonzero": total(y != 0),
        "edges": total(y != 0),
        "atleast(2)": total(y >= 2),
        "atmost(1)": total(y <= 1),
        "greaterthan(2.5)": total(y > 2.5),
        "smallerthan(3)": total(y < 3),
        "equalto(1, tolerance=1)": total(abs(y - 1) <= 1),
        "ininterval(1, 3, open=c(TRUE, FALSE))": total((y > 1) & (y <= 3)),
        "ininterval(lower=2)": total(y > 2),
        "CMP": total(gammaln(y + 1)),
        "CMB(4)": -total(np.log(comb(4, y))),
        'nodematch("kind")': total(y * same),
        'absdiff("score", form="nonzero")': total((y != 0) * abs(score[:, None] - score)),
        'B(~nodecov("score"), "sum")': total(y * (score[:, None] + score)),
        'atleast(3):nodematch("kind")': total((y >= 3) * same),
        "memory": total(y * before),
        'memory(form="nonzero")': total((y != 0) * before),
        'memory:nodematch("kind")': total(y * before * same),
        "memory:timecov()": 2 * total(y * before),
        'B(~edges(ties="c"), ~atleast(2))': total(strong & was_strong),
        "B(~Form(~edges), ~equalto(3))": total((y == 3) | (before == 3)),
        'B(~F(~edges, ~nodematch("kind")), ~atleast(2))': total(strong & same),
        'B(~S(~edges, ~kind == "x"), ~atleast(2))': total(strong & same & (np.arange(len(y)) % 2 == 0)),
        'Sum(list(~sum, ~atleast(2)), "both")': total(y) + total(strong),
        "transitiveties(threshold=1)": total(strong & (1 * strong @ strong > 0)),
        "cyclicalties": total((y > 0) & ((y @ y).T > 0)),
    }
    for twopath, combine, affect in [
        ("min", "max", "min"),
        ("geomean", "sum", "geomean"),
        ("min", "sum", "min"),
    ]:
        for name in ("transitiveweights", "cyclicalweights"):
            ways = twopath, combine, affect
            found[f"{name}{ways}"] = dense.closure(name == "cyclicalweights", *ways)
    for name in ("nodeocovar", "nodeicovar") if directed else ("nodecovar",):
        received = name == "nodeicovar"
        found[name] = dense.covariance(received)
        found[f"{name}(center=TRUE)"] = dense.covariance(received, center=True)
        found[f'{name}(transform="sqrt")'] = dense.covariance(received, root=True)
        found[name.replace("covar", "sqrtcovar")] = dense.covariance(received, center=True, root=True)
    if not directed:
        return found | {"B(~triangle, ~atleast(2))": dense.triples(strong, strong, strong)}
    found |= {f'mutual("{form}")': dense.mutual(form) for form in ("min", "nabsdiff", "product", "geometric")}
    return found | {
        "delrecip": total(y * before.T),
        'B(~ttriple(ties="c12"), ~atleast(2))': dense.triples(strong & was_strong, was_strong, strong),
    }
