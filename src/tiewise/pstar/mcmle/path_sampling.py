"""The log-likelihood by path sampling (Gelman & Meng 1998), from a model whose likelihood is known.

Along a path of exponents h_t from that model at t = 0 to the fitted one at t = 1, the log-likelihood has the
slope ḣ_t(y_obs) - E_t[ḣ_t(Y)]. The mean is simulated at Gauss-Legendre points, and the slopes are summed.
With unobserved ties, the first term is a mean too, given the observed ties. The known model is the exact fit
of the terms that leave dyads independent or, under constraints, the uniform distribution.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.legendre import leggauss

from tiewise.arrays import Bools, Floats
from tiewise.engine.chain import OverCeiling
from tiewise.errors import TiewiseError
from tiewise.model.diagnostics import effective_size
from tiewise.pstar.coefficients import CoefficientMap, far_along
from tiewise.pstar.mcmle.start import independent_part
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.chains import NO_CEILING, Chains
from tiewise.pstar.simulation.draws import Distribution, branches_for
from tiewise.running import Run
from tiewise.terms.count import Dependence

_POINTS = 12
_TIMES, _WIDTHS = (leggauss(_POINTS) + np.array([[1], [0]])) / 2
"""The Gauss-Legendre points and weights on [0, 1]. The slope is smooth, so few are needed."""
_PILOT = 72
"""Draws per chain from which a point's variance and correlation time are judged. Chosen by trial."""
_CHEAP_STEPS = 4_000
"""The least per point and chain. A shorter run can miss a rare event, and understate its error."""
_LONGEST_DELAY = 2.0
"""The cap on `_Path.delay`, which is estimated from a short run. Chosen by trial."""
_MOST_SWEEPS = 30_000
"""The budget for one path."""
_ERROR = 0.1
_ERROR_PER_ROOT_TIE = 0.01
"""The Monte Carlo error that is aimed at: the larger of these. Differences in AIC grow with the data too."""
_APPROACH = 3
"""An infinite coefficient grows as -log(1 - t) times this, so what it forbids fades as (1 - t)³."""
_BURN_IN, _FEWEST_DRAWS = 12, 32
"""At each point of the run that counts. Chosen by trial."""


def _uniform_likelihood(problem: Problem) -> float:
    """The log-likelihood when every network that the constraints allow is equally likely."""
    constraints, total = problem.constraints, 0.0
    for base in problem.binding.modelled:
        agreeing = constraints.log_size(problem.space, base, problem.ties[base], conditional=True)
        allowed = constraints.log_size(problem.space, base, problem.ties[base], conditional=False)
        if agreeing is None or allowed is None:
            raise TiewiseError(
                f"The networks with {constraints.words} cannot be counted for these ties, so there is no "
                "log-likelihood. Compare such fits by their goodness of fit."
            )
        total = total + agreeing - allowed
    return total


def log_likelihood(
    target: Distribution,
    parameters: CoefficientMap,
    values: Floats,
    direction: Floats,
    seed: np.random.SeedSequence,
    run: Run,
) -> tuple[float, float]:
    """The value at `values + ∞ · direction`, and its Monte Carlo error. `parameters` holds the offsets."""
    problem = target.problem
    known: Floats = np.zeros(len(values))
    if problem.constraints:
        start, value = known, _uniform_likelihood(problem)
    else:
        table, own, start = independent_part(problem, parameters, np.random.default_rng(seed), run)
        value, known = table.fit_at(own.effective(start))[0], own.direction
        direction = direction * (problem.binding.dependence == Dependence.NETWORK)
    error = max(_ERROR, _ERROR_PER_ROOT_TIE * np.sqrt(problem.tie_count)) / np.sqrt(
        1 + problem.space.has_hidden
    )
    straight = _Path(target, far_along(start, known), values - start, direction)

    def along(path: _Path) -> tuple[float, float]:
        whole, variance = _integrate(path, path.chains(seed), error, run)
        given, more = (
            _integrate(path, path.chains(seed, True), error, run) if problem.space.has_hidden else (0, 0)
        )
        return value + given - whole, float(np.sqrt(variance + more))

    # Only a fit's own start has the data's means, and only the straight path is sure not to run away.
    if not problem.constraints:
        with suppress(OverCeiling):
            return along(straight.bent(seed, run))
    try:
        return along(straight)
    except OverCeiling as runaway:
        raise target.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None


@dataclass(frozen=True, eq=False)
class _Path:
    """From `start` at time 0 to `start + change + ∞ · direction`, with the target's taper, at time 1."""

    target: Distribution
    start: Floats
    change: Floats
    direction: Floats
    delay: float = 0.0
    """How much later than the others the terms that leave dyads independent make their change."""

    @property
    def _delayed(self) -> Bools:
        return self.target.problem.binding.dependence < Dependence.NETWORK

    def chains(self, seed: np.random.SeedSequence, conditional: bool = False) -> Chains:
        chains = self.target.chains(seed, 2, conditional)
        if self.target.problem.constraints:
            chains.set(ceiling=NO_CEILING)
        return chains

    def slopes(self, chains: Chains, time: float, count: int, interval: int, run: Run) -> Floats:
        """Chains by draws by statistics: the exponent's derivative along the path, less that in the data."""
        taper, observed = self.target.taper, self.target.problem.totals
        delay = self.delay * self._delayed
        change = self.change * np.exp(delay * (time - 1))
        chains.set(coefficients=self.start + time * change - _APPROACH * np.log1p(-time) * self.direction)
        if taper is not None:
            chains.set_taper(time * taper.weights, taper.centre)
        if (effects := self.target.group_effects) is not None:
            chains.set_group_effects(time * effects)
        totals = chains.draw(count, interval, run)
        speed = change * (1 + delay * time) + _APPROACH * self.direction / (1 - time)
        slopes: Floats = (totals.sum(axis=2) - observed.sum(axis=0)) * speed
        if effects is not None:
            slopes += ((totals - observed) * effects[self.target.problem.group_of_block]).sum(axis=2)
        if taper is not None:
            squares = (totals - taper.centre) ** 2 - (observed - taper.centre) ** 2
            slopes -= (taper.weights * squares).sum(axis=2)
        return slopes

    def bent(self, seed: np.random.SeedSequence, run: Run) -> "_Path":
        """With the delay that leaves the least variance near the end, where chains mix most slowly."""
        chains = self.chains(seed)
        slopes = self.slopes(chains, _TIMES[-1], 2 * _PILOT, chains.sweep // 2, run)
        slopes = (slopes - slopes.mean(axis=(0, 1))).reshape(-1, len(self.start))
        delayed, whole = slopes @ self._delayed, slopes.sum(axis=1)
        delay = -(delayed @ whole) / max(delayed @ delayed, 1e-9)
        return replace(self, delay=float(np.clip(delay, 0, _LONGEST_DELAY)))


def _integrate(path: _Path, chains: Chains, error: float, run: Run) -> tuple[float, float]:
    """A pilot run at each point finds how much sampling it needs. Only the second run counts."""

    def slopes(time: float, burn_in: int, count: int, interval: int) -> tuple[Floats, float]:
        path.slopes(chains, time, burn_in, interval, run)
        chains.tune()
        number = len(chains.samplers)
        if (branches := branches_for(number, count, interval, _FEWEST_DRAWS)) > 1:
            chains.fork(number * branches)
        draws = path.slopes(chains, time, math.ceil(count / branches), interval, run)
        # Each chain's branches are put end to end, and the first goes on to the next point.
        draws, chains.samplers = draws.sum(axis=2).reshape(number, -1, 1), chains.samplers[::branches]
        return draws, effective_size(draws)[0]

    pilots = []
    for time in _TIMES[::-1]:
        interval = chains.sweep // 2
        draws, size = slopes(time, _PILOT // 4, _PILOT, interval)
        pilots.append((draws.std(), draws.size / max(size, 4) * interval))
    spreads, steps = np.array(pilots[::-1]).T
    # Neyman's allocation: the least work for the error wanted.
    effective = _WIDTHS * spreads / np.sqrt(steps) * (_WIDTHS * spreads @ np.sqrt(steps)) / error**2
    # Along a slow path the error is left larger, and is reported so.
    effective *= min(1, _MOST_SWEEPS * chains.sweep / max(effective @ steps, 1))
    total = variance = 0.0
    for number, (time, width) in enumerate(zip(_TIMES, _WIDTHS, strict=True)):
        run.report(number / _POINTS, "log-likelihood")
        interval = int(steps[number] / 4) + 1
        draws, size = slopes(
            time, _BURN_IN, int(max(2 * effective[number], _FEWEST_DRAWS, _CHEAP_STEPS / interval)), interval
        )
        total += width * draws.mean()
        variance += width**2 * draws.var() / max(size, 1)
    return total, variance
