"""The waves after the last observed one, by simulation."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.checks.predictive.behaviour import BehaviourFutures
from tiewise.checks.predictive.prediction import actor_ids
from tiewise.checks.results import Forecast
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.model.valued.protocol import Valued
from tiewise.network import Couples, Network
from tiewise.options import check_count, check_level
from tiewise.running import Run, chosen_seed

_STATISTICS = ("ties", "formed", "kept", "ended")
_BATCH = 1 << 20
"""About how many ties wait to be merged: sorting after every draw is slow, and keeping them all is large."""


@dataclass
class TieFrequencies:
    """What the draws made of one future wave of one relation. It never lists a couple that none tied."""

    changes: list[tuple[int, int, int, int]] = field(default_factory=list)
    """The `_STATISTICS` of each draw."""
    _keys: Ints = field(default_factory=lambda: Couples.none().keys)
    _counts: Floats = field(default_factory=lambda: np.zeros(0))
    _waiting: list[Ints] = field(default_factory=list)
    _backlog: int = 0

    def add(self, draw: Network, wave: int, relation: int) -> None:
        ties, before = draw.tie_couples(wave, relation), draw.tie_couples(wave - 1, relation)
        comparable = ties - draw.unobserved_couples(wave - 1, relation)
        kept = len(comparable & before)
        self.changes.append((len(ties), len(comparable) - kept, kept, len(before) - kept))
        self._waiting.append(ties.keys)
        self._backlog += len(ties)
        if self._backlog > _BATCH + len(self._keys):
            self._merge()

    def _merge(self) -> None:
        self._keys, places = np.unique(np.concatenate([self._keys, *self._waiting]), return_inverse=True)
        self._counts = np.bincount(places, np.r_[self._counts, np.ones(self._backlog)]).astype(float)
        self._waiting, self._backlog = [], 0

    def shares(self) -> tuple[Couples, Floats]:
        """The couples that some draw tied, by ascending key, and the share of the draws that did."""
        self._merge()
        return Couples.from_keys(self._keys), self._counts / len(self.changes)


def tie_frequencies(
    model: Model, estimate: Estimate, steps: int, n: int, seed: int, futures: BehaviourFutures | None = None
) -> dict[tuple[int, int], TieFrequencies]:
    """By step, from 1, and relation. The same draws are added to `futures`."""
    check_count("steps", steps, 1)
    check_count("n", n, 1)
    if not model.temporal:
        raise TiewiseError(
            "This model says nothing of how one wave leads to the next, so it cannot forecast. "
            "Fit a temporal model to two or more waves, or use simulate for other draws of the same wave."
        )
    last = len(model.network.wave_names) - 1
    found = {
        (step, relation): TieFrequencies()
        for step in range(1, steps + 1)
        for relation in model.modelled_relations
    }
    with Run("Forecast", n_jobs=1) as run:
        for done, draw in enumerate(model.forecast(estimate, steps, n, seed)):
            for (step, relation), frequencies in found.items():
                frequencies.add(draw, last + step, relation)
            if futures:
                futures.add(draw)
            run.report(done / n)
    return found


def forecast(
    model: Model,
    estimate: Estimate,
    *,
    steps: int = 1,
    n: int = 1000,
    level: float = 0.95,
    seed: int | None = None,
) -> Forecast:
    """Simulate the next waves, each from the one before it, at the estimated coefficients."""
    check_level(level)
    seed = chosen_seed(seed)
    if isinstance(model, Valued):
        from tiewise.checks.predictive.values import forecast_values

        return forecast_values(model, estimate, steps, n, level, seed)
    network = model.network
    summaries, ties, futures = [], [], BehaviourFutures(model)
    for (step, relation), frequencies in tie_frequencies(model, estimate, steps, n, seed, futures).items():
        place = {"step": step, "relation": network.relation_names[relation]}
        lower, upper = np.quantile(frequencies.changes, [(1 - level) / 2, (1 + level) / 2], axis=0)
        spread = {"mean": np.mean(frequencies.changes, axis=0), "lower": lower, "upper": upper}
        summaries.append(pd.DataFrame({**place, "statistic": _STATISTICS, **spread}))
        couples, probability = frequencies.shares()
        ends = {"source": actor_ids(network, couples.source), "target": actor_ids(network, couples.target)}
        ties.append(pd.DataFrame({**place, **ends, "probability": probability}))
    summary, each = (pd.concat(parts or [pd.DataFrame()], ignore_index=True) for parts in (summaries, ties))
    return Forecast(summary, each, n, seed, futures.summary(level), futures.actors())
