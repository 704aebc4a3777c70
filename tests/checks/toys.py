"""Small networks, and a model whose right answers are known, for testing the checks alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.model.effects import MarginalEffects
from tiewise.network import Couples, Network, TieTable


def couples_of(matrix, directed=True):
    return Couples(*np.nonzero(matrix if directed else np.triu(matrix)))


def table_of(matrices, directed):
    return TieTable.joined([TieTable.of(couples_of(m, directed), w, 0) for w, m in enumerate(matrices)])


def network_of(matrices, directed=True, missing=(), absent=None, group=None, ids=None, waves=None):
    size = len(matrices[0])
    return Network(
        ids=tuple(ids or (f"a{i}" for i in range(size))),
        wave_names=tuple(waves or range(1, len(matrices) + 1)),
        relation_names=("tie",),
        directed=directed,
        tie_table=table_of(matrices, directed),
        missing=table_of(missing, directed),
        impossible=TieTable.joined([]),
        absent=np.zeros((len(matrices), size), bool) if absent is None else np.asarray(absent),
        group=np.zeros(size, int) if group is None else np.asarray(group),
    )


def random_matrix(rng, size, probability, directed=True):
    matrix = np.triu(rng.random((size, size)) < probability, 1)
    return matrix | (np.tril(rng.random((size, size)) < probability, -1) if directed else matrix.T)


def matrix_of(network, wave):
    matrix, ties = np.zeros((len(network.ids),) * 2, bool), network.tie_couples(wave)
    matrix[ties.source, ties.target] = True
    return matrix if network.directed else matrix | matrix.T


@dataclass
class Coins:
    """Independent ties. An estimate is the chance that a tie forms, and that one stays."""

    network: Network
    modelled_relations = (0,)
    lag = None
    dependent = False

    @property
    def temporal(self):
        return len(self.network.waves) > 1

    @property
    def modelled_waves(self):
        return tuple(range(self.temporal, len(self.network.waves)))

    def modelled_actors(self, wave):
        return ~self.network.absent[wave] & ~self.network.absent[wave - self.temporal]

    def modelled_couples(self, wave, relation):
        actors, group = self.modelled_actors(wave), self.network.group
        possible = np.outer(actors, actors) & (group[:, None] == group) & ~np.eye(len(group), dtype=bool)
        return couples_of(possible, self.network.directed)

    def statistics(self, network):
        return pd.DataFrame({"edges": [len(network.tie_couples(wave)) for wave in self.modelled_waves]})

    def _chances(self, estimate, couples, before):
        return np.where(couples.among(before) & self.temporal, estimate[1], estimate[0])

    def tie_probabilities(self, estimate, wave, relation, seed):
        return self._chances(estimate, self.modelled_couples(wave, 0), self.network.tie_couples(wave - 1))

    def _draw(self, estimate, wave, before, rng):
        couples = self.modelled_couples(wave, 0)
        return couples[rng.random(len(couples)) < self._chances(estimate, couples, before)]

    def simulate(self, estimate, n, seed, spacing=1):
        rng, ties = np.random.default_rng(seed), self.network.tie_couples
        for _ in range(n):
            drawn = {(w, 0): self._draw(estimate, w, ties(w - 1), rng) for w in self.modelled_waves}
            yield self.network.with_ties(drawn)

    def forecast(self, estimate, steps, n, seed):
        rng, last = np.random.default_rng(seed), len(self.network.waves) - 1
        absent = np.vstack([self.network.absent, *[self.network.absent[-1]] * steps])
        for _ in range(n):
            draw = replace(self.network, wave_names=tuple(range(1, last + steps + 2)), absent=absent)
            for wave in range(last + 1, last + steps + 1):
                draw = draw.with_ties(
                    {(wave, 0): self._draw(estimate, last, draw.tie_couples(wave - 1), rng)}
                )
            yield draw

    def forecast_probabilities(self, estimate, steps, relation, couples, n, seed):
        chances = 1.0 * couples.among(self.network.tie_couples(len(self.network.waves) - 1))
        for _ in range(steps):
            chances = estimate[0] * (1 - chances) + estimate[1] * chances
        return chances

    def actor_effects(self, estimate, level):
        return None

    def marginal_effects(self, estimate):
        step = np.diff(estimate.values)
        return MarginalEffects(["previous"], step, np.array([[0.01]]), ["step from 0 to 1"], ["6 pairs"])
