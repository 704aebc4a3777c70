"""Measures of whether a model stays near the data, which do not wait for a chain to escape by chance.

*The swelling.* A taper with the weights T would alone give the statistics the covariance (2T)⁻¹. With the
model they have Σ, and the swelling λ is the largest eigenvalue of 2TΣ. Where the model's own density falls
away from the data, λ < 1. Where it rises, the data lie in a valley between other kinds of network and λ > 1:
the model then undoes a share 1 - 1/λ of the taper's pull.

*The push.* Along the widest axis u of the statistics, with the standard deviation σ, adding ±h u / σ to the
coefficients moves a normal distribution by h standard deviations. If instead a barrier of height B, on the
log scale, is all that parts the data from another mode, the push removes it at about h = √(6B) / 4, which is
exact for a cubic. An escape that would take e^B correlation times then happens at once. A chain that does
not come back when the push ends has found a trap.

The constants were chosen by trial.
"""

import math
from copy import copy

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.pstar.mcmle.search import Search
from tiewise.pstar.mcmle.stepping import Axes
from tiewise.pstar.simulation.chains import Chains

_HARD_PUSH, _PUSH = 2.5, 1.5
"""They remove barriers of 17 and of 6. A model that the first leaves alone is far from failing the second."""
_OVERSHOOT = 2.0
"""As a cubic's barrier vanishes, its mode has moved this many times as far as a normal distribution would."""
_DRAWS, _PUSH_TIMES = 24, 9
"""A push is watched in so many draws, and lasts so many correlation times."""
_REPEATS = 2
"""Chains in each direction, where the verdict depends on them."""
_ROOM = 1.25
"""A chain that was pushed to its ceiling gets this many times as much, to come back in."""


def swelling(deviations: Floats, taper: Floats) -> float:
    """The greatest λ of any unit, from chains by draws by units by statistics.

    The largest eigenvalue of a sample is too large. So each half of the run measures the other's widest axis.
    """
    scaled = (deviations - deviations.mean(axis=(0, 1))) * np.sqrt(2 * taper)
    halves = [half.reshape(-1, *taper.shape).swapaxes(0, 1) for half in np.array_split(scaled, 2, axis=1)]
    spreads = np.array([half.swapaxes(1, 2) @ half / half.shape[1] for half in halves])
    widest = np.linalg.eigh(spreads[::-1])[1][..., -1]
    return float(np.einsum("hui,huij,huj->u", widest, spreads, widest).max() / 2)


class Push:
    """Of the search's chains, at its present values. `time` is their correlation time, in steps."""

    def __init__(self, search: Search, axes: Axes, time: float) -> None:
        self._search, self._axis = search, axes.loadings[:, -1] / math.sqrt(axes.variances[-1])
        self._coefficients = np.array(search.chains.samplers[0].coefficients)
        self._interval = math.ceil(_PUSH_TIMES * max(time, search.sweep) / _DRAWS)

    def _run(self, chains: Chains, push: float) -> tuple[Floats, Floats]:
        """By chain and draw: the statistics, and their place on the axis in standard deviations."""
        chains.set(coefficients=self._coefficients + push * self._axis)
        totals = chains.draw(_DRAWS, self._interval, self._search.run).sum(axis=2)
        return totals, (totals - self._search.observed.sum(axis=0)) @ self._axis

    def _one_chain(self) -> Chains:
        chains = copy(self._search.chains)
        chains.fork(1)
        return chains

    def overshoots(self) -> bool:
        """Whether a hard push moves the networks much further than it would move a normal distribution."""
        try:
            places = [self._run(self._one_chain(), push)[1] for push in (_HARD_PUSH, -_HARD_PUSH)]
        except OverCeiling:
            return True
        return any(abs(place[:, _DRAWS // 2 :].mean()) > _OVERSHOOT * _HARD_PUSH for place in places)

    def trap(self, patience: float) -> Floats | None:
        """The statistics of a pushed chain that does not come back within `patience` steps; or None."""
        for push in _REPEATS * (_PUSH, -_PUSH):
            chains = self._one_chain()
            try:
                self._run(chains, push)
            except OverCeiling as runaway:
                chains.set(ceiling=int(_ROOM * runaway.sampler.ceiling))
            for _ in range(math.ceil(patience / (_DRAWS * self._interval))):
                totals, places = self._run(chains, 0)
                if np.any(np.sign(push) * places < 1):
                    break
            else:
                return np.asarray(totals[0, -1])
        return None
