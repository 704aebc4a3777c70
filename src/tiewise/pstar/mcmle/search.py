"""Moving the coefficients until the simulated statistics centre on the observed ones."""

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
from tiewise.running import Run

_FIRST_DRAWS = 64
_FIRST_GAIN = 0.15
_APPROACH_ROUNDS = 7
_MOST_DRAWS = 2000
_MOST_MISSES = 12
_PATIENCE, _PATIENT_STEPS = 5, 4_000_000
"""The most runs and steps that a patient search waits: a few seconds."""
_MOST_SWEEPS = 400_000
_FORESIGHT = 20.0
"""How many times the work so far a forecast of the work needed is trusted to reach."""
_LEAST_EFFECTIVE = 25
_GREATEST_R_HAT = 1.05
_LONGEST_STEP = 2.0
"""Squared, in the pseudolikelihood's standard errors."""
_ASTRAY = 40
"""A squared distance from the data, in standard deviations, that no good start gives."""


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

    def __post_init__(self) -> None:
        self.sweep = self.chains.sweep
        self.interval, self.count = max(self.sweep // 2, 8), _FIRST_DRAWS

    def _draw_given(self, count: int) -> Floats | None:
        if not self.conditional:
            return None
        self.conditional.set(coefficients=self.parameters.effective(self.values))
        return self.conditional.draw(
            count, math.ceil(self.interval * min(1, self.conditional.sweep / self.sweep)), self.run
        )

    def _draw(self, count: int) -> _Round:
        self.chains.set(coefficients=self.parameters.effective(self.values))
        self.steps += count * self.interval * len(self.chains.samplers)
        return _Round(self.values, self.chains.draw(count, self.interval, self.run), self._draw_given(count))

    def _pooled(self, rounds: list[_Round]) -> tuple[Draws, Draws]:
        free = Draws.pooled([(each.free, self.values - each.values) for each in rounds])
        given = [(each.given, self.values - each.values) for each in rounds if each.given is not None]
        return free, Draws.pooled(given) if given else Draws.even(self.observed[None, None])

    def look(self) -> Maximum:
        """One run at the present values, as if they were the maximum."""
        free, given = self._pooled([self._draw(self.count)])
        basis = self.parameters.basis
        covariance = basis @ np.linalg.pinv(basis.T @ free.moments()[1] @ basis) @ basis.T
        return Maximum(np.zeros(len(basis)), covariance, np.zeros(len(basis)), free, given)

    def approach(self, taper: Floats, prior: Floats) -> None:
        """Get roughly to the maximum under a taper, which holds the chains near the data from any start.

        The coefficients follow the chain as it runs, and their mean is the estimate (Polyak & Juditsky 1992).
        `prior` is a guess at the statistics' covariance, in the parameters' basis.
        """
        basis, self.interval, self.count = self.parameters.basis, max(self.sweep // 2, 8), _FIRST_DRAWS
        gain = _FIRST_GAIN * basis @ inverse(prior) @ basis.T
        for _ in range(_APPROACH_ROUNDS):
            self.run.report(0, "finding a start")
            if self.conditional:
                self.conditional.set_taper(taper / 4, self.observed)
            if (given := self._draw_given(self.count // 2)) is not None:
                self.observed = given[:, self.count // 8 :].mean(axis=(0, 1))
            self.chains.set_taper(taper, self.observed)
            coefficients = self.parameters.effective(self.values)
            path = self.chains.steered(
                coefficients, gain, self.observed.sum(axis=0), self.count, self.interval, self.run
            )[1]
            self.steps += self.count * self.interval * len(path)
            late = path[:, self.count // 4 :]
            batches = late.reshape(4 * len(path), -1, len(basis)).mean(axis=1)
            self.values = self.values + batches.mean(axis=0)
            spread = np.linalg.lstsq(basis, (batches - batches.mean(axis=0)).T)[0]
            noise = np.sum(spread * (prior @ spread)) / len(batches) / (len(batches) - 1)
            self.chains.tune()
            if noise < 0.1 + len(prior) / 100:
                return
            self.count, gain = 2 * self.count, gain * 0.7

    def _gaussian_step(self, latest: _Round, prior: Floats) -> tuple[Floats, float, float]:
        """The step if the statistics were normal; the squared distance; and its size from noise alone."""
        whitening = self.parameters.basis @ np.linalg.inv(np.linalg.cholesky(prior)).T
        free, given = self._pooled([latest])
        (mean, spread), (target, unknown) = (
            draws.moments(draws.summed @ whitening) for draws in (free, given)
        )
        variances, axes = np.linalg.eigh(spread)
        effective = np.maximum(effective_size(free.summed @ (whitening @ axes)), 1)
        # A short run understates the variance, most of all along slow axes, and would then overshoot.
        variances = np.maximum(variances, np.minimum(1, 2 * len(mean) / effective))
        information = rescaled(
            np.diag(variances) - axes.T @ unknown @ axes,
            np.diag(variances),
            lambda shares: np.maximum(shares, 0.2),
        )
        away = (mean - target) @ axes
        distance = float(away**2 @ (1 / variances))
        whitened = -inverse(information) @ (away / (1 + 4 / effective))
        step, length = whitening @ axes @ whitened, max(whitened @ whitened, whitened**2 @ variances / 4)
        return step / max(1, np.sqrt(length / _LONGEST_STEP)), distance, float(np.sum(1 / effective))

    def settle(
        self,
        precision: float,
        prior: Floats,
        corrected: Callable[[Maximum], Maximum] | None = None,
        most_steps: float = math.inf,
        patient: bool = False,
    ) -> Maximum:
        """Sample near the maximum until reweighting finds it to within `precision` standard errors.

        `corrected` replaces the covariance, where that is not the inverse of the information. A `patient`
        search has a good start: where its first runs miss the data, it runs on before it moves.
        """
        basis = self.parameters.basis
        first_step, budget = self.steps, _MOST_SWEEPS * self.sweep * max(1, 0.05 / precision) ** 2
        shortfall = _FORESIGHT
        rounds: list[_Round] = []
        count, misses, strays, moved = self.count + 4 * basis.shape[1], 0, 0, True
        while True:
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
                if moved := float(found.step @ free.moments()[1] @ found.step) > 0.05 and shortfall > 1.3:
                    self.values = self.values + found.step
                count = math.ceil(drawn * np.clip(min(1.02 * shortfall - 1, 0.5 * shortfall), 0.06, 2))
            else:
                step, distance, noise = self._gaussian_step(rounds[-1], prior)
                waiting = patient and misses < _PATIENCE and self.steps - first_step < _PATIENT_STEPS
                misses, strays = misses + 1, strays + (distance > _ASTRAY + 10 * noise and not waiting)
                if moved := distance > 3 * noise and not waiting:
                    self.values, rounds = self.values + step, []
                count = math.ceil(1.5 * count)
            needed = (self.steps - first_step) * min(shortfall, _FORESIGHT)
            if strays > 1 or misses > _MOST_MISSES or needed > budget or self.steps - first_step > most_steps:
                raise Unsettled(free.summed - self.observed.sum(axis=0), strays > 1, needed > budget)
            while drawn + count > 2 * _MOST_DRAWS:
                rounds, self.interval = (
                    [each[1::2] for each in rounds if each.free.shape[1] > 8],
                    2 * self.interval,
                )
                drawn, count = drawn // 2, max(count // 2, 16)

    def _after_burn_in(self, latest: _Round) -> _Round:
        """Without the draws that remember the coefficients before the last move."""
        chains, count = latest.free.shape[:2]
        effective = effective_size(latest.free.sum(axis=2) @ self.parameters.basis).min()
        return latest[math.ceil(min(count / 5, chains * count / max(effective, 1) / 2)) :]

    def _mixing_shortfall(self, found: Maximum) -> float:
        """Above 1 while the chains disagree, or some statistic has hardly been explored."""
        statistics = found.free.centred @ self.parameters.basis
        agree = bool(np.all(r_hat(statistics) < _GREATEST_R_HAT))
        return max(_LEAST_EFFECTIVE / max(float(effective_size(statistics).min()), 1), 0 if agree else 1.4)
