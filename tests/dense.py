"""Small studies held as dense matrices, and formulas counted on them by the slow definitions.

Modelled ties carry a leading axis, so that one call counts many candidate networks.
"""

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import pandas as pd

import tiewise as tw
from tests.terms.definitions import Block
from tiewise.formula import parse


@dataclass
class Study:
    """Relations and covariates are waves by actors by actors, and attributes waves by actors."""

    ties: dict
    directed: bool = True
    attributes: dict = field(default_factory=dict)
    covariates: dict = field(default_factory=dict)
    group: np.ndarray | None = None
    absent: tuple = ()
    """Pairs of wave and actor, from 0."""
    missing: tuple = ()
    """Triples of wave, source and target, from 0; so is `impossible`."""
    impossible: tuple = ()
    mode: np.ndarray | None = None
    """0 or 1 for each actor, in order, if there are two modes."""

    @property
    def shape(self):
        return next(iter(self.ties.values())).shape[:2]

    def _rows(self, values):
        wave, source, target = np.nonzero(values if self.directed else np.triu(values))
        columns = {"source": source, "target": target, "wave": wave + 1}
        return pd.DataFrame(columns | {"value": values[wave, source, target]})

    def network(self):
        waves, actors = self.shape
        nodes = pd.DataFrame({"id": range(actors), "school": 0 if self.group is None else self.group})
        for name, values in self.attributes.items():
            if (values == values[0]).all():
                nodes[name] = values[0]
            else:
                nodes = nodes.assign(**{f"{name}_{wave + 1}": values[wave] for wave in range(waves)})
        if self.mode is not None:
            nodes["mode"] = self.mode + 1
        ties = []
        for name, values in self.ties.items():
            nothing = pd.DataFrame({"source": 0, "target": 1, "wave": range(1, waves + 1), "value": 0})
            nothing = nothing[values[:, 0, 1] == 0]
            ties.append(pd.concat([self._rows(values), nothing]).assign(relation=name))
        marks = {
            name: pd.DataFrame(rows, columns=["wave", *ends]).eval("wave = wave + 1")
            for name, ends in [
                ("absent", ["id"]),
                ("missing", ["source", "target"]),
                ("impossible", ["source", "target"]),
            ]
            if len(rows := getattr(self, name))
        }
        return tw.read(
            pd.concat(ties),
            nodes=nodes,
            covariates={name: self._rows(values) for name, values in self.covariates.items()},
            directed=self.directed,
            two_mode=self.mode is not None,
            mode=None if self.mode is None else "mode",
            groups=self.group is not None and "school",
            **marks,
        )

    def blocks(self, depth):
        """The wave and the actors of each group at each modelled wave."""
        waves, actors = self.shape
        group = np.zeros(actors, int) if self.group is None else self.group
        for wave, own in product(range(depth, waves), np.unique(group)):
            away = [actor for when, actor in self.absent if wave - depth <= when <= wave]
            yield wave, np.setdiff1d(np.flatnonzero(group == own), away)

    def depth(self, depth=None):
        return min(self.shape[0] - 1, 1) if depth is None else depth

    def couples(self, depth=None):
        """The relation, wave, source and target of every modelled couple."""
        return [
            (relation, wave, i, j)
            for wave, actors in self.blocks(self.depth(depth))
            for relation, i, j in product(self.ties, actors, actors)
            if (i != j if self.directed else i < j) and (wave, i, j) not in self.impossible
            if self.mode is None or self.mode[i] != self.mode[j]
        ]

    def state(self, couples):
        return np.array([self.ties[relation][wave, i, j] for relation, wave, i, j in couples])

    def with_states(self, couples, states):
        """Per relation, states by waves by actors by actors."""
        ties = {name: np.repeat(values[None], len(states), axis=0) for name, values in self.ties.items()}
        for (relation, wave, i, j), column in zip(couples, np.transpose(states), strict=True):
            ties[relation][:, wave, i, j] = column
            if not self.directed:
                ties[relation][:, wave, j, i] = column
        return ties

    def count(self, formula, candidates=None, depth=None):
        """Blocks by candidates by statistics. Earlier waves always come from the study itself."""
        candidates = candidates or {name: values[None] for name, values in self.ties.items()}
        blocks = [Block(self, candidates, wave, actors) for wave, actors in self.blocks(self.depth(depth))]
        blocks = [replace(block, every=blocks) for block in blocks]
        size = len(next(iter(candidates.values())))
        counted = [block.count(parse(formula)) for block in blocks]
        return np.array([[np.broadcast_to(value, size) for value in row] for row in counted]).swapaxes(1, 2)

    def changes(self, formula, couples, depth=None):
        """Couples by statistics: the count with the tie less the count without it."""
        own, observed = np.eye(len(couples), dtype=int), self.state(couples)
        states = np.vstack([observed | own, observed & ~own])
        counts = self.count(formula, self.with_states(couples, states), depth).sum(axis=0)
        return counts[: len(couples)] - counts[len(couples) :]


def random_study(seed, actors, waves=1, directed=True, relations=("tie",), density=0.4, **structure):
    """With attributes `sex`, `form`, `age` and the changing `mood`, and covariates `near` and `kin`."""
    random, blank = np.random.default_rng(seed), Study({}, directed, **structure)
    group = np.zeros(actors) if blank.group is None else blank.group
    possible = np.repeat([(group[:, None] == group) & ~np.eye(actors, dtype=bool)], waves, axis=0)
    if blank.mode is not None:
        possible &= blank.mode[:, None] != blank.mode
    for wave, actor in blank.absent:
        possible[wave, actor] = possible[wave, :, actor] = False

    def drawn(values, share, without=()):
        values = values * possible * (random.random(possible.shape) < share)
        for place in without:
            values[place] = 0
        return values if directed else np.triu(values) + np.triu(values).swapaxes(1, 2)

    def fixed(values):
        return np.tile(random.permutation(np.resize(values, actors)), (waves, 1))

    return replace(
        blank,
        ties={name: drawn(1, density, [*blank.missing, *blank.impossible]) for name in relations},
        attributes={
            "sex": fixed(["f", "m"]),
            "form": fixed([10, 9, 8]),
            "age": fixed([1.5, -1.0, 0.25, 2.0, 0.0]),
            "mood": np.array([fixed([1, 2, 3])[0] for _ in range(waves)]),
        },
        covariates={
            "near": drawn(random.normal(size=possible.shape).round(2), 0.6),
            "kin": drawn(1, density),
        },
    )
