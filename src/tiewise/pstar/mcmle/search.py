"""Moving the coefficients until the simulated statistics centre on the observed ones.

The maximum likelihood estimate solves E_θ g(Y) = t. The target t is the observed statistics, or their mean
given the observed ties where some are unobserved. There are two stages.

`approach` is stochastic approximation (Robbins & Monro 1951). After each draw, θ ← θ - a Σ₀⁻¹ (g(Y) - t),
where Σ₀ is a guess at the statistics' covariance and a is the gain. The mean of the path is the estimate
(Polyak & Juditsky 1992).

`settle` draws at a fixed θ. Where the draws cover t, importance sampling finds the maximum and its Monte
Carlo error, which says how many more draws are needed. Where they do not, it takes a damped Newton step,
θ ← θ + (Σ - Σ_obs)⁻¹ (t - mean), as if the statistics were normal. Σ is their covariance, and Σ_obs their
covariance given the observed ties.

A sweep is about one proposal for each couple that is apt to change. The constants were chosen by trial. They
govern the time taken and when the search gives up; an estimate is returned only at the precision asked for.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.model.linalg import inverse, rescaled
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.mcmle.importance import Draws, Maximum, find_maximum
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.simulation.draws import branches_for
from tiewise.running import Run

# The approach.
_FIRST_DRAWS = 64
"""Per chain. It must divide into the batches below."""
_LEAST_INTERVAL = 8
"""The steps between draws are half a sweep, but no fewer than this, since recording a draw has a cost."""
_FIRST_GAIN, _GAIN_DECAY = 0.15, 0.7
"""A round that is too noisy is followed by one of twice the length and about 1/√2 of the gain."""
_APPROACH_ROUNDS = 7
"""The last is then 64 times as long as the first."""
_BATCHES = 4
"""Per chain. The spread of their means measures the noise of the path's mean."""
_WARM_UP = 4
"""One in this many draws of a round is dropped, as it remembers the round before."""
_QUIET, _COEFFICIENTS_PER_UNIT = 0.1, 100
"""The noise that ends the approach, in squared standard errors: the first, plus 1 per so many terms."""
_CONDITIONAL_TAPER = 4
"""Chains over the unobserved ties get the taper's weights divided by this, since the data hold them too."""

# Newton steps, where the draws do not cover the target.
_SLOW_AXIS = 2
"""With under this many effective draws per coefficient, an axis keeps at least its guessed variance."""
_LEAST_OBSERVED_SHARE = 0.2
"""Of the information. Σ - Σ_obs is a difference of two noisy matrices, and need not be positive."""
_SHRINKAGE = 4
"""A step along an axis with n effective draws is shrunk by n / (n + this), since its mean is noisy."""
_LONGEST_STEP = 2.0
"""Squared, in the pseudolikelihood's standard errors."""
_SIMULATED_SLACK = 4
"""In the draws' own standard errors, the squared step may be this many times as long."""
_BEYOND_NOISE = 3
"""No step is taken unless the squared distance is this many times what noise alone would give."""
_ASTRAY, _ASTRAY_NOISE = 40, 10
"""A squared distance from the data that no good start gives: so many variances, plus so many noises."""
_GROWTH = 1.5
"""A run that missed the target is followed by one this many times as long."""
_MOST_MISSES = 12
"""By then the runs are over a hundred times as long as the first."""
_PATIENCE, _PATIENT_STEPS = 5, 4_000_000
"""The most runs and steps that a patient search waits: a few seconds."""

# Sampling to a precision. The shortfall is the draws needed over the draws in hand.
_DRAWS_PER_COEFFICIENT = 4
"""Added to the first run, so that the statistics' covariance can be inverted."""
_WORTH_MOVING, _MUCH_TO_COME = 0.05, 1.3
"""The chains move to the maximum if it is this far, in squared standard errors, at this shortfall or more."""
_MARGIN = 1.02
"""A run aims a little past the draws needed, so as not to fall just short."""
_CAUTION = 0.5
"""A run takes at most this share of the draws forecast, since an early forecast is rough."""
_RUN_LENGTHS = (0.06, 2)
"""The shortest and the longest run, over the draws in hand."""
_MOST_DRAWS = 4000
"""Per chain. Beyond it, every second draw is dropped, which bounds the memory and the cost of weighting."""
_DRAWS_PER_EFFECTIVE = 2.5
"""A great precision needs 1 / precision² effective draws, so a chain then keeps this many times that."""
_TOO_SHORT_TO_THIN, _SHORTEST_RUN = 8, 16
"""In draws. An effective size needs a few from each half of each chain."""
_BURN_IN_PARTS = 5
"""At most one in this many draws of a run is dropped as burn-in."""
_MOST_SWEEPS, _USUAL_PRECISION = 400_000, 0.05
"""The budget at the default precision. It grows with the square of any greater precision."""
_FORESIGHT = 20.0
"""How many times the work so far a forecast of the work needed is trusted to reach."""
_LEAST_EFFECTIVE = 25
"""Draws of the slowest statistic. With fewer, the Monte Carlo error is itself too uncertain to stop on."""
_GREATEST_R_HAT, _DISAGREEING = 1.05, 1.4
"""Chains disagree beyond this split R-hat, and that counts as this shortfall."""


class Unsettled(Exception):
    """The search gave up: `astray` if the chains left the data, `exhausted` if it took too long."""

    def __init__(self, deviations: Floats, astray: bool, exhausted: bool) -> None:
        self.deviations, self.astray, self.exhausted = deviations, astray, exhausted


@dataclass(frozen=True, eq=False)
class _Round:
    """Chains by draws by units by statistics, at one value of the coefficients."""

    values: Floats
    free: Floats
    given: Floats | None

    def __getitem__(self, draws: slice) -> "_Round":
        return replace(
            self, free=self.free[:, draws], given=None if self.given is None else self.given[:, draws]
        )


@dataclass
class Search:
    chains: Chains
    conditional: Chains | None
    observed: Floats
    """Units by statistics; their expectation if some ties are unobserved."""
    parameters: CoefficientMap
    values: Floats
    run: Run
    steps: int = 0
    branches: int = 1
    """Of each chain. Long work has several, so that it can use more cores than it has chains."""

    def __post_init__(self) -> None:
        self.sweep = self.chains.sweep
        self.interval, self.count = max(self.sweep // 2, _LEAST_INTERVAL), _FIRST_DRAWS

    def _draw_given(self, count: int) -> Floats | None:
        if not self.conditional:
            return None
        self.conditional.set(coefficients=self.parameters.effective(self.values))
        return self.conditional.draw(
            count, math.ceil(self.interval * min(1, self.conditional.sweep / self.sweep)), self.run
        )

    def _draw(self, count: int) -> _Round:
        count = math.ceil(count / self.branches)
        self.chains.set(coefficients=self.parameters.effective(self.values))
        self.steps += count * self.interval * len(self.chains.samplers)
        return _Round(self.values, self.chains.draw(count, self.interval, self.run), self._draw_given(count))

    def _pooled(self, rounds: list[_Round]) -> tuple[Draws, Draws]:
        chains = len(self.chains.samplers) // self.branches
        free = Draws.pooled([(each.free, self.values - each.values) for each in rounds], chains)
        given = [(each.given, self.values - each.values) for each in rounds if each.given is not None]
        return free, Draws.pooled(given, chains) if given else Draws.even(self.observed[None, None])

    def branch_for(self, count: int, interval: int) -> None:
        """Branch the chains, if so many draws from each are long work."""
        chains = len(self.chains.samplers)
        if (branches := branches_for(chains, count, interval, _SHORTEST_RUN)) > 1:
            self.branches = branches
            for each in filter(None, [self.chains, self.conditional]):
                each.fork(chains * branches)

    def prune(self) -> None:
        """Go on with one branch of each chain."""
        for each in filter(None, [self.chains, self.conditional]):
            each.samplers = each.samplers[:: self.branches]
        self.branches = 1

    def look(self) -> Maximum:
        """One run at the present values, as if they were the maximum."""
        free, given = self._pooled([self._draw(self.count)])
        basis = self.parameters.basis
        covariance = basis @ np.linalg.pinv(basis.T @ free.moments()[1] @ basis) @ basis.T
        return Maximum(np.zeros(len(basis)), covariance, np.zeros(len(basis)), free, given)

    def approach(self, taper: Floats, guessed: Floats) -> None:
        """Get roughly to the maximum under a taper, which holds the chains near the data from any start.

        `guessed` is a guess at the statistics' covariance, in the parameters' basis.
        """
        basis = self.parameters.basis
        self.interval, self.count = max(self.sweep // 2, _LEAST_INTERVAL), _FIRST_DRAWS
        gain = _FIRST_GAIN * basis @ inverse(guessed) @ basis.T
        for _ in range(_APPROACH_ROUNDS):
            self.run.report(0, "finding a start")
            if self.conditional:
                self.conditional.set_taper(taper / _CONDITIONAL_TAPER, self.observed)
            if (given := self._draw_given(self.count // 2)) is not None:
                self.observed = given[:, given.shape[1] // _WARM_UP :].mean(axis=(0, 1))
            self.chains.set_taper(taper, self.observed)
            coefficients = self.parameters.effective(self.values)
            path = self.chains.steered(
                coefficients, gain, self.observed.sum(axis=0), self.count, self.interval, self.run
            )[1]
            self.steps += self.count * self.interval * len(path)
            late = path[:, self.count // _WARM_UP :]
            batches = late.reshape(_BATCHES * len(path), -1, len(basis)).mean(axis=1)
            self.values = self.values + batches.mean(axis=0)
            spread = np.linalg.lstsq(basis, (batches - batches.mean(axis=0)).T)[0]
            noise = np.sum(spread * (guessed @ spread)) / len(batches) / (len(batches) - 1)
            self.chains.tune()
            if noise < _QUIET + len(guessed) / _COEFFICIENTS_PER_UNIT:
                return
            self.count, gain = 2 * self.count, gain * _GAIN_DECAY

    def _gaussian_step(self, latest: _Round, guessed: Floats) -> tuple[Floats, float, float]:
        """The step if the statistics were normal; the squared distance; and its size from noise alone."""
        whitening = self.parameters.basis @ np.linalg.inv(np.linalg.cholesky(guessed)).T
        free, given = self._pooled([latest])
        (mean, spread), (target, unknown) = (
            draws.moments(draws.summed @ whitening) for draws in (free, given)
        )
        variances, axes = np.linalg.eigh(spread)
        effective = np.maximum(effective_size(free.summed @ (whitening @ axes)), 1)
        # A short run understates the variance, most of all along slow axes, and would then overshoot.
        variances = np.maximum(variances, np.minimum(1, _SLOW_AXIS * len(mean) / effective))
        information = rescaled(
            np.diag(variances) - axes.T @ unknown @ axes,
            np.diag(variances),
            lambda shares: np.maximum(shares, _LEAST_OBSERVED_SHARE),
        )
        away = (mean - target) @ axes
        distance = float(away**2 @ (1 / variances))
        whitened = -inverse(information) @ (away / (1 + _SHRINKAGE / effective))
        step = whitening @ axes @ whitened
        length = max(whitened @ whitened, whitened**2 @ variances / _SIMULATED_SLACK)
        return step / max(1, np.sqrt(length / _LONGEST_STEP)), distance, float(np.sum(1 / effective))

    def settle(
        self,
        precision: float,
        guessed: Floats,
        corrected: Callable[[Maximum], Maximum] | None = None,
        most_steps: float = math.inf,
        patient: bool = False,
    ) -> Maximum:
        """Sample near the maximum until reweighting finds it to within `precision` standard errors.

        `corrected` replaces the covariance, where that is not the inverse of the information. A `patient`
        search has a good start: where its first runs miss the data, it runs on before it moves.
        """
        try:
            return self._settled(precision, guessed, corrected, most_steps, patient)
        finally:
            self.prune()

    def _settled(
        self,
        precision: float,
        guessed: Floats,
        corrected: Callable[[Maximum], Maximum] | None,
        most_steps: float,
        patient: bool,
    ) -> Maximum:
        basis = self.parameters.basis
        first_step = self.steps
        budget = _MOST_SWEEPS * self.sweep * max(1, _USUAL_PRECISION / precision) ** 2
        most_draws = max(_MOST_DRAWS, _DRAWS_PER_EFFECTIVE / precision**2)
        shortfall = _FORESIGHT
        rounds: list[_Round] = []
        count = self.count + _DRAWS_PER_COEFFICIENT * basis.shape[1]
        misses, strays, moved = 0, 0, True
        while True:
            self.branch_for(count, self.interval)
            latest = self._draw(count)
            rounds.append(self._after_burn_in(latest) if moved else latest)
            free, given = self._pooled(rounds)
            found, drawn = find_maximum(free, given, basis), free.weights.shape[1]
            if found:
                found = corrected(found) if corrected else found
                shortfall = (found.relative_error / precision) ** 2
                shortfall = shortfall if shortfall > 1 else self._mixing_shortfall(found)
                if shortfall <= 1:
                    self.values = self.values + found.step
                    return found
                self.run.report(1 / shortfall, "sampling")
                distance = float(found.step @ free.moments()[1] @ found.step)
                moved = distance > _WORTH_MOVING and shortfall > _MUCH_TO_COME
                if moved:
                    self.values = self.values + found.step
                more = min(_MARGIN * shortfall - 1, _CAUTION * shortfall)
                count = math.ceil(drawn * np.clip(more, *_RUN_LENGTHS))
            else:
                step, distance, noise = self._gaussian_step(rounds[-1], guessed)
                waiting = patient and misses < _PATIENCE and self.steps - first_step < _PATIENT_STEPS
                misses += 1
                if distance > _ASTRAY + _ASTRAY_NOISE * noise and not waiting:
                    strays += 1
                moved = distance > _BEYOND_NOISE * noise and not waiting
                if moved:
                    self.values, rounds = self.values + step, []
                count = math.ceil(_GROWTH * count)
            needed = (self.steps - first_step) * min(shortfall, _FORESIGHT)
            if strays > 1 or misses > _MOST_MISSES or needed > budget or self.steps - first_step > most_steps:
                raise Unsettled(free.summed - self.observed.sum(axis=0), strays > 1, needed > budget)
            while drawn + count > most_draws:
                rounds = [each[1::2] for each in rounds if each.free.shape[1] > _TOO_SHORT_TO_THIN]
                self.interval *= 2
                drawn, count = drawn // 2, max(count // 2, _SHORTEST_RUN)

    def _after_burn_in(self, latest: _Round) -> _Round:
        """Without the draws that remember the coefficients before the last move."""
        chains, count = latest.free.shape[:2]
        effective = effective_size(latest.free.sum(axis=2) @ self.parameters.basis).min()
        return latest[math.ceil(min(count / _BURN_IN_PARTS, chains * count / max(effective, 1) / 2)) :]

    def _mixing_shortfall(self, found: Maximum) -> float:
        """Above 1 while the chains disagree, or some statistic has hardly been explored."""
        statistics = found.free.centred @ self.parameters.basis
        agree = bool(np.all(r_hat(statistics) < _GREATEST_R_HAT))
        shortfall = _LEAST_EFFECTIVE / max(float(effective_size(statistics).min()), 1)
        return shortfall if agree else max(shortfall, _DISAGREEING)
