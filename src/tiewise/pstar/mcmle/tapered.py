"""The last draws of a tapered fit, whose centre and standard errors have Monte Carlo errors of their own.

With unobserved ties, the centre is the statistics' mean given the observed ones, found by EM. Under the taper
itself, the unobserved ties would make up for any change in the coefficients, and leave the likelihood all but
flat.

The estimate's covariance is a difference, Σ⁻¹ - 2T, which magnifies the noise in Σ where the two are close.
So a jackknife measures the noise of the standard errors, and the draws go on until that is small too.

The constants were chosen by trial.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.linalg import TINY
from tiewise.pstar.mcmle.importance import Draws, Maximum
from tiewise.pstar.mcmle.search import Search
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.tapering import tapered_covariance

_EM_PRECISIONS = (0.2, 0.1)
"""Of the rounds before the last. Each leaves the missing share of the information, seldom over a third."""
_COMPLETIONS, _MOST_COMPLETIONS = 4, 20_000
"""Draws of the unobserved ties, times the squared precision; and their limit."""
_BURN_IN_PARTS = 10
"""One in this many draws of the unobserved ties is dropped, as it remembers the coefficients before."""
_CENTRE_SHARE, _WIDEST_SPACING = 0.4, 64
"""The centre's greatest share of the Monte Carlo variance, and the most sweeps between its draws."""
_PARTS, _STEADY = 10, 0.7
"""The jackknife's parts; and the relative noise of a standard error that is aimed at, over the precision."""
_MOST_MORE = 3
"""The standard errors may take this many times the work of the estimates, on top of it."""


@dataclass(eq=False)
class TaperedSearch:
    search: Search
    taper: Callable[[], Floats]
    """The weights at the present centre."""
    guard: Callable[[], Floats]
    """Those that hold the chains over the unobserved ties."""
    spare_steps: float
    """The most that the standard errors may add."""

    def __post_init__(self) -> None:
        self._given: Draws | None = None
        self._first_step, self._most_steps = self.search.steps, 0.0
        self._mc_variance = np.zeros(len(self.search.values))

    def settle(self, precision: float, settle: Callable[..., Maximum]) -> Maximum:
        """`settle` is the search's, with all but its precision and correction given."""
        search, found = self.search, None
        conditional, search.conditional = search.conditional, None
        for aim in (max(each, precision) for each in (*(_EM_PRECISIONS if conditional else ()), precision)):
            if conditional:
                self._centre(conditional, aim, found)
            search.chains.set_taper(self.taper(), search.observed)
            found = settle(aim, corrected=partial(self._corrected, precision=aim, last=aim == precision))
        assert found is not None
        return replace(found, mc_variance=self._mc_variance)

    def _centre(self, conditional: Chains, precision: float, before: Maximum | None) -> None:
        search, spacing = self.search, 1
        conditional.set(coefficients=search.parameters.effective(search.values))
        conditional.set_taper(self.guard(), search.observed)
        count = min(math.ceil(_COMPLETIONS / precision**2), _MOST_COMPLETIONS)
        while True:
            totals = conditional.draw(count, spacing * conditional.sweep, search.run)
            self._given = Draws.even(totals[:, count // _BURN_IN_PARTS :])
            if before is None or spacing >= _WIDEST_SPACING:
                break
            own = replace(before, mc_variance=self._given.mc_variance(before.covariance))
            if own.relative_error**2 <= _CENTRE_SHARE * precision**2:
                break
            spacing *= 2
        search.observed = self._given.moments(self._given.totals)[0]

    def _covariance(self, draws: Draws) -> Floats:
        basis = self.search.parameters.basis
        unknown = self._given.moments()[1] if self._given else np.zeros((len(basis),) * 2)
        return tapered_covariance(draws.moments(draws.totals)[1], unknown, self.taper(), basis)

    def _corrected(self, found: Maximum, precision: float, last: bool) -> Maximum:
        """With its covariance, and a Monte Carlo variance that will get the draws that it needs."""
        covariance = self._covariance(found.free)
        variances = np.diag(covariance)
        centre = self._given.mc_variance(covariance) if self._given else 0 * variances
        self._mc_variance = found.mc_variance + centre
        # No more draws of the model can lessen the centre's share.
        steering = found.mc_variance + np.minimum(centre, (1 + _CENTRE_SHARE) / 2 * precision**2 * variances)
        if last and np.all(steering <= precision**2 * variances):
            used = self.search.steps - self._first_step
            self._most_steps = self._most_steps or used + min(_MOST_MORE * used, self.spare_steps)
            needed = np.minimum(self._noise(found.free) / _STEADY**2, self._most_steps / used * precision**2)
            steering = np.maximum(steering, needed * variances)
        return replace(found, covariance=covariance, mc_variance=steering)

    def _noise(self, draws: Draws) -> Floats:
        """The variance of each standard error's logarithm."""
        part = np.arange(draws.weights.size).reshape(draws.weights.shape) * _PARTS // draws.weights.size
        kept = (draws.weights * (part != k) for k in range(_PARTS))
        variances = [np.diag(self._covariance(replace(draws, weights=own / own.mean()))) for own in kept]
        return np.asarray((_PARTS - 1) * np.var(np.log(np.add(variances, TINY)) / 2, axis=0))
