"""Short runs of the network sampler, each at coefficients of its own.

Every run starts from one *home* network, drawn at the centre of the posterior, and first forgets it. So the
runs are independent, and one that runs away to networks unlike the data cannot lead the next astray.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.chain import branch, draw
from tiewise.engine.native import private_copy
from tiewise.engine.sampler import Sampler
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.draws import Distribution, burn_in
from tiewise.running import Run

DRAWS_PER_TIME = 2
"""Draws in one correlation time of the slowest statistic."""
_FORGETTING = 4
"""The correlation times that a run drops at its start."""
_SETTLING = 20
"""The correlation times that take the home network from the data to the model."""
_CHEAP_STEPS = 300
"""The least correlation time assumed. A tiny network mixes far more slowly in the posterior's tails."""
_COLLAPSED_SHARE, _COLLAPSED_MARGIN = 0.25, 30
"""A run has collapsed if it keeps this many ties fewer than this share, as for a likelihood fit."""
_ROUNDING = 1e-12
"""A smaller variance within a run is that of a statistic which did not change."""


@dataclass(frozen=True, eq=False)
class Simulated:
    """One run."""

    point: Floats
    """The estimated coefficients."""
    deviations: Floats
    """Draws by estimated coefficients: their statistics, less those of the data."""
    strayed: bool


class Runner:
    """If `conditional`, only the unobserved ties are drawn."""

    def __init__(
        self, centre: Distribution, seed: np.random.SeedSequence, run: Run, conditional: bool = False
    ) -> None:
        self._problem, self._seed, self._run = centre.problem, seed, run
        problem, chains = centre.problem, centre.chains(seed, 1, conditional)
        self._ceiling, self._ties = degeneracy.ceiling(problem), int(problem.tracked.graph.tie_count[0])
        data = branch(chains.samplers[0], seed.spawn(1)[0])
        time = None if conditional else centre.correlation_time
        # Unobserved couples are proposed uniformly, so finding a likely tie among them takes their number.
        hidden = sum(len(problem.space.hidden(base)) for base in problem.binding.modelled if conditional)
        self.time = max(time or burn_in(chains, run, wanted=1, to_come=0), chains.sweep, hidden, _CHEAP_STEPS)
        chains.draw(1, math.ceil(_SETTLING * self.time), run)
        self._home = data if self._strayed(chains.samplers[0]) else chains.samplers[0]

    def _strayed(self, sampler: Sampler) -> bool:
        ties = int(sampler.tracked.graph.tie_count[0])
        return not self._ties * _COLLAPSED_SHARE - _COLLAPSED_MARGIN <= ties <= self._ceiling

    def started(self, coefficients: Floats, at_once: int) -> Iterator[list[Sampler]]:
        """For each row of the engine's coefficients, a chain that has forgotten its start; some at a time."""
        for first in range(0, len(coefficients), at_once):
            rows = coefficients[first : first + at_once]
            samplers = [branch(self._home, seed) for seed in self._seed.spawn(len(rows))]
            for sampler, row in zip(samplers, rows, strict=True):
                sampler.coefficients = private_copy(row)
            draw(samplers, 1, math.ceil(_FORGETTING * self.time), self._run)
            yield samplers

    def runs(self, coefficients: Floats, estimated: Bools, length: int, at_once: int) -> list[Simulated]:
        """Of `length` draws each. If they prove too close together, they are made again further apart."""
        observed = self._problem.totals.sum(axis=0)
        while True:
            records: list[Floats] = []
            strayed: list[bool] = []
            for samplers in self.started(coefficients, at_once):
                totals = draw(samplers, length, math.ceil(self.time / DRAWS_PER_TIME), self._run)
                records.append((totals.sum(axis=2) - observed)[..., estimated])
                strayed += map(self._strayed, samplers)
            deviations = np.vstack(records)
            if _slowest(deviations[np.logical_not(strayed)]) < 2 * DRAWS_PER_TIME:
                return list(map(Simulated, coefficients[:, estimated], deviations, strayed))
            self.time *= 2


def _slowest(runs: Floats) -> float:
    """The worst correlation time t, in draws. Two means of m draws differ with a variance of 2σ²t / m."""
    batch = 6 * DRAWS_PER_TIME
    pairs = runs.shape[1] // (2 * batch)
    pieces = runs[:, : 2 * batch * pairs].reshape(-1, 2, batch, runs.shape[2])
    if not len(pieces):
        return 0.0
    differences = np.diff(pieces.mean(axis=2), axis=1)[:, 0]
    return float(np.mean(differences**2 / (pieces.var(axis=(1, 2)) + _ROUNDING), axis=0).max() * batch / 2)
