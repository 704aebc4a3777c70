"""Reaching a maximum by short Newton steps, where longer ones overshoot.

Near degeneracy, a run that saw one side of a wide distribution understates its variance, and a full Newton
step then throws the chains to the other side. So each step here is short, a step that makes matters worse is
halved, and the runs grow until they have crossed the distribution often. Every run starts from states near
the data, so that no earlier mistake is remembered.

The constants were chosen by trial.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.model.diagnostics import effective_size
from tiewise.pstar.mcmle.search import Search

DRAWS, BURN_IN = 200, 25
"""Per chain and run."""
_WIDE = 0.6
"""An axis is wide if it has this share of the widest's variance."""
_FIRST_STEP, _LONGEST_STEP, _ARRIVED, _WORSE = 0.7, 2.0, 0.25, 0.5
"""In standard errors: two limits on a step, the distance that ends the walk, and the most a step may add."""
_BOLDER = 1.5
"""After a step that helped, the next may be this many times as long."""
_NOISE = 1.3
"""The distance that noise alone can give, over its root mean square."""
_SHRINKAGE = 8
"""A step along an axis with n effective draws is shrunk by n / (n + this), since its mean is noisy. Each
counts z² times where the mean is z > 1 standard deviations out."""
_LEAST_VARIANCE = 1e-4
"""Of an axis, as a share of the guess. It matters only for one that did not vary."""
_SLOWER = (1.25, 2.0)
"""The least and the most by which a run that did not arrive spaces the next one's draws further."""
_REWEIGHTING = 1.5
"""The most by which a step lowers the log-weight of a mode in which the chains were caught."""
_PLAIN = 3
"""In standard errors, or in units of noise if those are larger: a distance that shows the way to go."""
_MOST_RUNAWAYS = 3


@dataclass(frozen=True, eq=False)
class Axes:
    """Uncorrelated combinations of the statistics, from the narrowest to the widest against a guess."""

    loadings: Floats
    """Statistics by axes."""
    scores: Floats
    """Chains by draws by axes."""
    variances: Floats
    """As multiples of the guess."""

    @classmethod
    def of(cls, deviations: Floats, basis: Floats, guessed: Floats) -> "Axes":
        whitening = basis @ np.linalg.inv(np.linalg.cholesky(guessed)).T
        flat = (deviations @ whitening).reshape(-1, len(guessed))
        variances, rotation = np.linalg.eigh(np.atleast_2d(np.cov(flat.T)))
        loadings = whitening @ rotation
        return cls(loadings, deviations @ loadings, np.maximum(variances, _LEAST_VARIANCE))

    @cached_property
    def effective(self) -> Floats:
        return np.maximum(effective_size(self.scores), 1)

    def newton(self) -> tuple[Floats, float]:
        """The step toward the maximum, and the distance to it in standard errors."""
        mean = self.scores.mean(axis=(0, 1))
        evidence = self.effective * np.maximum(1, mean**2 / self.variances)
        step = -self.loadings @ (mean / self.variances / (1 + _SHRINKAGE / evidence))
        return step, math.sqrt(mean**2 @ (1 / self.variances))


@dataclass(frozen=True, eq=False)
class Look:
    """What one run shows."""

    deviations: Floats
    """Chains by draws by units by statistics: the totals, less their target."""
    axes: Axes
    distance: float
    """To the maximum, in standard errors."""
    move: Callable[[float], None]
    """Sets the coefficients at this share of the way from those of the run to the maximum."""
    parts: int = 1
    """The number of groups, if the distance is the greatest of theirs."""

    @property
    def effective(self) -> float:
        """Of the wide axes. A narrow one that is slow shows a slow sampler, and no degeneracy."""
        return float(self.axes.effective[self.axes.variances >= _WIDE * self.axes.variances[-1]].min())

    @property
    def noise(self) -> float:
        """The distance that these draws might show at the maximum itself."""
        of_greatest = math.sqrt(2 * math.log(self.parts) / self.effective)
        return _NOISE * math.sqrt(np.sum(1 / self.axes.effective)) + of_greatest

    def overshot(self, before: "Look") -> bool:
        """Whether the step from the run before went too far. A longer run may only have drifted further."""
        passed = before.axes.newton()[0] @ self.deviations.sum(axis=2).mean(axis=(0, 1)) > 0
        return (passed or self.parts > 1) and self.distance > before.distance + _WORSE + self.noise


def walk(
    search: Search,
    look: Callable[[], Look],
    most_steps: float,
    effective: float,
    enough: Callable[[Look], float] = lambda _: 0,
    centred: bool = False,
) -> tuple[Look, bool]:
    """Move the coefficients to the maximum. Return the last run, and whether they arrived in `most_steps`.

    That run has `effective` draws at least. `enough` sees each run, and may ask for more.

    The chains are `centred` if they begin at the maximum under a narrower taper. A run far from the data is
    then caught in another mode, and a step need only take a little of that mode's weight.
    """
    chains, near, limit = search.chains, search.chains.samplers, search.steps + most_steps
    safe: Look | None = None
    longest, share, runaways = _FIRST_STEP, 0.0, 0
    while True:
        search.run.report(0, "finding a start")
        chains.samplers = near
        chains.fork(len(near))
        try:
            seen = look()
        except OverCeiling:
            runaways += 1
            if runaways >= _MOST_RUNAWAYS:
                raise
            if safe:
                safe.move(share := share / 2)
            continue
        lacking = max(effective, enough(seen)) / seen.effective
        if safe and seen.overshot(safe):
            # A step too far, or else the last run saw too little. So the next is measured against this one.
            safe.move(share := share / 2)
            longest = max(share * safe.distance, _ARRIVED)
            safe = None
        else:
            longest = min(_BOLDER * longest, _LONGEST_STEP) if safe else longest
            safe, share = seen, longest / max(seen.distance, longest)
            if centred:
                share = min(share, _REWEIGHTING / max(seen.distance**2, 1))
            seen.move(share)
            if lacking <= 1 and seen.distance < _ARRIVED + seen.noise:
                return seen, True
        if lacking > 1 or safe is None or (centred and seen.distance > _PLAIN):
            # While the way is plain, more steps are worth more than longer runs.
            plain = safe and not centred and seen.distance > _PLAIN * max(seen.noise, 1)
            slower = _SLOWER[0] if plain else np.clip(_SLOWER[0] * max(lacking, seen.distance), *_SLOWER)
            search.interval = math.ceil(search.interval * slower)
        if search.steps + DRAWS * search.interval * len(near) > limit:
            return seen, False
