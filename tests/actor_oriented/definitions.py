"""Each effect from its definition, on a dense matrix. Variables are centred by the caller."""

from typing import NamedTuple

import numpy as np


class World(NamedTuple):
    x: np.ndarray
    v: np.ndarray
    """A covariate."""
    z: np.ndarray
    """The behaviour."""
    w: np.ndarray
    """A covariate of pairs."""
    similarity: dict
    """For "v" and "z": the range, and the mean similarity."""
    balance: float = 0.0

    def sim(self, name):
        values, (spread, mean) = getattr(self, name), self.similarity[name]
        return 1 - abs(values[:, None] - values) / spread - mean


def mean_similarity(waves, spread):
    off = ~np.eye(waves.shape[1], dtype=bool)
    return np.mean([1 - abs(wave[:, None] - wave)[off] / spread for wave in waves])


def _weighted(partners):
    return np.exp(0.69) * (1 - (1 - np.exp(-0.69)) ** partners)


def _balance(s):
    third = ~np.eye(len(s.x), dtype=bool)
    return ((s.balance - abs(s.x[:, None] - s.x[None])) * third[:, None] * third[None]).sum(axis=2)


def _out(s):
    return s.x.sum(axis=1)


def _in(s):
    return s.x.sum(axis=0)


OF_TIE = {
    "density": lambda s: 1.0,
    "recip": lambda s: s.x.T,
    "transTrip": lambda s: s.x @ s.x,
    "transTriads": lambda s: s.x @ s.x / 2,
    "transRecTrip": lambda s: s.x.T * (s.x @ s.x),
    "transTies": lambda s: s.x @ s.x > 0,
    "transMedTrip": lambda s: s.x.T @ s.x,
    "cycle3": lambda s: (s.x @ s.x).T,
    "between": lambda s: s.x.T @ (1 - s.x - np.eye(len(s.x))),
    "balance": _balance,
    "gwesp": lambda s: _weighted(s.x @ s.x),
    "gwespFF": lambda s: _weighted(s.x @ s.x),
    "gwespBB": lambda s: _weighted((s.x @ s.x).T),
    "gwespFB": lambda s: _weighted(s.x @ s.x.T),
    "gwespBF": lambda s: _weighted(s.x.T @ s.x),
    "gwespRR": lambda s: _weighted((s.x * s.x.T) @ (s.x * s.x.T)),
    "inPop": _in,
    "inPopSqrt": lambda s: _in(s) ** 0.5,
    "outPop": _out,
    "outPopSqrt": lambda s: _out(s) ** 0.5,
    "inAct": lambda s: _in(s)[:, None],
    "inActSqrt": lambda s: _in(s)[:, None] ** 0.5,
    "outAct": lambda s: _out(s)[:, None],
    "outActSqrt": lambda s: _out(s)[:, None] ** 0.5,
    "reciAct": lambda s: (s.x * s.x.T).sum(axis=1)[:, None],
    "egoX.v": lambda s: s.v[:, None],
    "egoSqX.v": lambda s: s.v[:, None] ** 2,
    "altX.v": lambda s: s.v,
    "altX.z": lambda s: s.z,
    "altSqX.v": lambda s: s.v**2,
    "egoXaltX.v": lambda s: np.outer(s.v, s.v),
    "diffX.v": lambda s: s.v - s.v[:, None],
    "absDiffX.v": lambda s: abs(s.v - s.v[:, None]),
    "diffSqX.v": lambda s: (s.v - s.v[:, None]) ** 2,
    "higher.v": lambda s: (s.v[:, None] > s.v) + (s.v[:, None] == s.v) / 2,
    "simX.v": lambda s: s.sim("v"),
    "simX.z": lambda s: s.sim("z"),
    "simRecipX.v": lambda s: s.sim("v") * s.x.T,
    "sameX.v": lambda s: s.v[:, None] == s.v,
    "sameXRecip.v": lambda s: (s.v[:, None] == s.v) * s.x.T,
    "X.w": lambda s: s.w,
}
"""t_ij, where s_i = Σ x_ij t_ij."""

OF_ACTOR = {
    "nbrDist2": lambda s: ((s.x @ s.x > 0) * (1 - s.x - np.eye(len(s.x)))).sum(axis=1),
    "outTrunc": lambda s: np.minimum(_out(s), 1),
    "outTrunc.2": lambda s: np.minimum(_out(s), 2),
    "outIso": lambda s: 1.0 * (_out(s) == 0),
    "isolateNet": lambda s: 1.0 * (_out(s) + _in(s) == 0),
}


def _mean(ties, values):
    return (ties * values).sum(axis=1) / np.maximum(ties.sum(axis=1), 1)


OF_BEHAVIOUR = {
    "linear": lambda s: s.z,
    "quad": lambda s: s.z**2,
    "effFrom.v": lambda s: s.z * s.v,
    "avAlt": lambda s: s.z * _mean(s.x, s.z),
    "totAlt": lambda s: s.z * (s.x @ s.z),
    "avInAlt": lambda s: s.z * _mean(s.x.T, s.z),
    "avRecAlt": lambda s: s.z * _mean(s.x * s.x.T, s.z),
    "avXAlt.v": lambda s: s.z * _mean(s.x, s.v),
    "avSim": lambda s: _mean(s.x, s.sim("z")),
    "totSim": lambda s: (s.x * s.sim("z")).sum(axis=1),
    "indeg": lambda s: s.z * _in(s),
    "outdeg": lambda s: s.z * _out(s),
    "isolate": lambda s: s.z * (_in(s) == 0),
    "effFrom.v:avSim": lambda s: s.v * _mean(s.x, s.sim("z")),
    "avAlt:indeg": lambda s: s.z * _mean(s.x, s.z) * _in(s),
}
OF_RATE = {"outRate": _out, "inRate": _in, "RateX.v": lambda s: s.v, "RateX.z": lambda s: s.z}


def written(name):
    """A coefficient's name as a formula spells it."""
    if name.startswith(("creation.", "endow.")):
        return "{}(~{})".format(*(written(part) for part in name.split(".", 1)))
    parts = (part.partition(".") for part in name.split(":"))
    return ":".join(
        f"{call}({own if own.isdigit() else repr(own)})" if own else call for call, _, own in parts
    )


def tie_parts(name, world):
    parts = np.ones(world.x.shape)
    for factor in name.split(":"):
        parts = parts * OF_TIE[factor](world)
    return parts


def of_actors(name, world):
    return OF_ACTOR[name](world) if name in OF_ACTOR else (world.x * tie_parts(name, world)).sum(axis=1)


def with_tie(world, i, j, value, directed):
    x = world.x.copy()
    x[i, j] = value
    if not directed:
        x[j, i] = value
    return world._replace(x=x)


def gain(name, world, i, j, directed):
    """What i has with a tie to j, less what it has without."""
    kind, _, inner = name.partition(".")
    if kind in ("creation", "endow"):
        return gain(inner, world, i, j, directed) * (world.x[i, j] == (kind == "endow"))
    tied, untied = (with_tie(world, i, j, value, directed) for value in (1, 0))
    if "gwesp" in name:
        return tie_parts(name, tied)[i, j]
    return of_actors(name, tied)[i] - of_actors(name, untied)[i]


def moved(world, i, step):
    return world._replace(z=world.z + step * (np.arange(len(world.z)) == i))
