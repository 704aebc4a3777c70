"""What the futures of a forecast make of a model's behaviours."""

from collections import defaultdict

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.model.behaviour import behaviours_of
from tiewise.model.protocol import Model
from tiewise.network import Network

_STATISTICS = ("mean", "down", "up")
"""The mean over the actors, and how many lie below and above their value at the wave before."""


class BehaviourFutures:
    """Sums over the draws, by step and behaviour."""

    def __init__(self, model: Model) -> None:
        self._model, self._last = model, len(model.network.wave_names) - 1
        self._summaries: dict[tuple[int, str], list[Floats]] = defaultdict(list)
        self._totals: dict[tuple[int, str], Floats] = {}

    def add(self, draw: Network) -> None:
        for name, values in behaviours_of(self._model, draw).items():
            for wave in range(self._last + 1, len(values)):
                now, place = np.where(draw.absent[wave], np.nan, values[wave]), (wave - self._last, name)
                before = values[wave - 1]
                self._summaries[place].append(
                    np.r_[np.nanmean(now), np.sum(now < before), np.sum(now > before)]
                )
                self._totals[place] = self._totals.get(place, 0) + now

    def summary(self, level: float) -> pd.DataFrame | None:
        """Columns step, behaviour, statistic, mean, lower, upper. None for a model of ties alone."""
        parts = []
        for (step, name), rows in self._summaries.items():
            lower, upper = np.quantile(rows, [(1 - level) / 2, (1 + level) / 2], axis=0)
            spread = {"mean": np.mean(rows, axis=0), "lower": lower, "upper": upper}
            parts.append(pd.DataFrame({"step": step, "behaviour": name, "statistic": _STATISTICS, **spread}))
        return pd.concat(parts, ignore_index=True) if parts else None

    def actors(self) -> pd.DataFrame | None:
        """Columns step, behaviour, actor, mean."""
        parts = []
        for (step, name), total in self._totals.items():
            means = {"actor": self._model.network.ids, "mean": total / len(self._summaries[step, name])}
            parts.append(pd.DataFrame({"step": step, "behaviour": name, **means}).dropna())
        return pd.concat(parts, ignore_index=True) if parts else None
