"""Solving the moment equations E S = s (Snijders 2001), by Newton's method on batches of simulated panels.

The *search* takes damped steps (D + μG) δ = s - E S on small batches. G is the geometric mean of V = Cov(S)
and of Cov(J). It is positive definite, and it is what D would be if the statistics held all that the path
knows, so μG is on the scale of the noise in D. μ grows until the step changes the actors' choices by no more
than a set amount. A step after which the simulations are much further from the data is halved.

The *refinement* pools all batches that were near the solution, and steps from their mean. It ends when a new
batch, at the solution of those before it, meets RSiena's criteria of convergence, and the pooled solution's
Monte Carlo error is small enough, as is that of its standard errors (`covariance`).
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from tiewise.actor_oriented.estimation import identification
from tiewise.actor_oriented.estimation.batches import Batch
from tiewise.actor_oriented.estimation.covariance import Moments, RateDerivative
from tiewise.actor_oriented.estimation.start import Bounded
from tiewise.actor_oriented.simulator import Simulations, Simulator
from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.model.linalg import rescaled
from tiewise.running import Run

MOST_T_RATIO, MOST_OVERALL_RATIO = 0.1, 0.25
"""RSiena's criteria for a published fit."""

_SEARCH_PANELS, _PANELS_PER_COLUMN = 30, 2
_SEARCH_STEPS, _REFINEMENTS, _HALVINGS = 60, 25, 6
"""Several times what any reference case needs."""
_STEP = 0.6
"""The largest root mean square change, in one step, of the log-odds of the options in a ministep."""
_DAMPING = 0.5
"""μ is at least this times √(columns / panels), which is about the noise in D in units of G."""
_MEMORY = 0.6
"""The share of the earlier batches that the search keeps in its covariances."""
_ARRIVED, _POOLED = 0.4, 0.2
"""The root mean square deviation, in SDs, that ends the search; and that of a pooled batch."""
_WORSE = 2.0
_RUN_OFF = 10.0
"""An effect that changes the log-odds of a usual option by so much leaves nothing to chance."""
_RIDGE = 1e-6
"""Added to the correlations, for an effect that a small batch never meets."""
_FIRST_REFINEMENT, _CHECK, _CHECK_PER_STATISTIC = 150, 700, 35
"""A check's own noise is then about 0.035 in a t-ratio, and up to 0.16 in the overall ratio."""
_LARGEST_BATCH = 5000
_PANELS_PER_RUNAWAY = 300
"""Runs that run away more rarely than this are made again, or a long fit would be sure to fail on one."""
_ERROR_NOISE, _ROUGH_ERROR_NOISE = 0.055, 0.12
"""The relative Monte Carlo error sought in a standard error: about `precision`, but between these."""
_PANELS_FOR_ERRORS, _RUNS_FOR_RATES = 30_000, 40_000
"""A standard error that would take more is left noisy, with a note. A run is one period of a panel: among
many small groups, some rate is always vague."""
_PANELS_TO_IDENTIFY, _WORST_ERROR_NOISE = 6000, 0.25
"""If an effect's standard error is noisier than this after so many panels, D cannot be told from singular."""
_PANELS_PER_SHIFTED = 4
"""While a rate's standard error is noisy, a panel with shifted rates is added for so many of the others."""


@dataclass(frozen=True, eq=False)
class Solution:
    """By parameter."""

    parameters: Floats
    free: Bools
    covariance: Floats
    mc_error: Floats
    t_ratios: Floats
    overall_ratio: float
    pooled: Batch
    checked_on: int
    """The panels that the ratios come from."""
    error_noise: Floats
    """By row of the table, the relative Monte Carlo error of its standard error."""
    runaway_share: float
    """Of the panels near the solution."""


class Solver:
    def __init__(self, simulator: Simulator, bounds: Bounded, random: np.random.Generator, run: Run) -> None:
        self.simulator, self.panel, self.bounds = simulator, simulator.panel, bounds
        self.random, self.run = random, run
        self.parameters = bounds.start
        self.conditional = False
        self.panels = 0
        """How many have been simulated."""
        self._reach = np.zeros(self.panel.size)
        """By parameter: the root mean square change of its statistic in a ministep, at the start."""
        self._drawn: WeakKeyDictionary[Batch, Simulations] = WeakKeyDictionary()
        """The panels of each batch that is still in use."""
        self._differences: list[RateDerivative] = []
        self._rate_rows = np.bincount(self.panel.row_of, self.panel.is_rate) > 0

    @property
    def reached(self) -> dict[str, float]:
        """By name, as a table would show them."""
        panel = self.panel
        values = np.where(panel.is_rate, np.exp(self.parameters * panel.is_rate), self.parameters)
        means = np.bincount(panel.row_of, values) / np.bincount(panel.row_of)
        return dict(zip(panel.rows, means.tolist(), strict=True))

    def _simulate(self, count: int) -> Batch:
        coefficients, observed = self.parameters[self.panel.slots], self.simulator.observed
        simulations = self.simulator.draw(
            coefficients, count, self.random, self.run, self.conditional, count // _PANELS_PER_RUNAWAY
        )
        self.panels += count
        if count >= _FIRST_REFINEMENT:
            identification.require_finite(self.panel, simulations, observed, self.conditional)
        batch = Batch.of(self.parameters, simulations, observed)
        self._drawn[batch] = simulations
        return batch

    def _simulate_or_retreat(self, count: int, safe: Floats) -> Batch:
        """If a simulation runs away, try again halfway back to `safe`."""
        for _ in range(_HALVINGS):
            with suppress(DegeneracyError):
                return self._simulate(count)
            self.parameters = (safe + self.parameters) / 2
        try:
            return self._simulate(count)
        except DegeneracyError as runaway:
            raise DegeneracyError(str(runaway), self.reached) from None

    def _free(self, deviation: Floats) -> Bools:
        """A parameter at a bound is held there while its statistic would push it further."""
        bounds, parameters = self.bounds, self.parameters
        pressed = np.where(deviation <= 0, parameters >= bounds.highest, False)
        pressed |= np.where(deviation >= 0, parameters <= bounds.lowest, False)
        return np.asarray(~bounds.idle & ~pressed & ~(self.conditional & self.panel.is_rate))

    def _matrix(self, by_period: Floats, free: Bools, ridged: bool = True) -> Floats:
        matrix = self.panel.matrix(by_period)[np.ix_(free, free)]
        return np.asarray(matrix + ridged * _RIDGE * np.diag(np.diag(matrix) + _RIDGE))

    def _distance(self, deviation: Floats, batch: Batch, free: Bools) -> float:
        """The root mean square of the deviations, made uncorrelated with variance 1."""
        return math.sqrt(
            deviation[free]
            @ np.linalg.solve(self._matrix(batch.variance, free), deviation[free])
            / free.sum()
        )

    def _stride(self, step: Floats, batch: Batch) -> float:
        """The largest root mean square change of log-odds per ministep, in any process and period."""
        panel, largest = self.panel, 0.0
        for process in range(1 + len(panel.behaviours)):
            own = np.array([column.process == process for column in panel.columns])
            change, rate = step[panel.slots] * own, int(own.argmax())
            squares = np.einsum("pk,pkl,pl->p", change, batch.information, change)
            largest = max(largest, float(np.max(squares / np.maximum(batch.information[:, rate, rate], 1))))
        return math.sqrt(largest)

    def _step(self, deviation: Floats, batch: Batch, free: Bools, damping: float) -> Floats:
        derivative, step = self._matrix(batch.derivative, free, False), np.zeros(len(free))
        variance, information = self._matrix(batch.variance, free), self._matrix(batch.information, free)
        mean = rescaled(variance, information, lambda values: np.sqrt(np.abs(values)))
        while True:
            step[free] = -np.linalg.solve(derivative + (damping + _RIDGE) * mean, deviation[free])
            if self._stride(step, batch) <= _STEP and np.abs(step[self.panel.is_rate]).max() <= _STEP:
                return step
            damping = 1.3 * damping + 0.01

    def _moved(self, parameters: Floats) -> Floats:
        return np.clip(parameters, self.bounds.lowest, self.bounds.highest)

    def _require_varying(self, batch: Batch, free: Bools) -> None:
        """Effects that could be told apart at the start, and no longer can, have left nothing to chance."""
        if (which := self._without_bearing(batch, free)).any():
            raise self._ran_off() or identification.unattained(self.panel, which, self.reached)
        # Groups' own parameters are left to their bounds.
        among = free & ~self.panel.is_own
        if (which := identification.dependent(self.panel.matrix(batch.variance), among)).any():
            raise identification.unidentified(self.panel, which)

    def _without_bearing(self, batch: Batch, free: Bools) -> Bools:
        """The effects of which some sum changes no actor's choice."""
        return identification.dependent(self.panel.matrix(batch.information), free & ~self.panel.is_rate)

    def _first_batch(self, size: int) -> Batch:
        for count in (size, _CHECK):  # a small batch may miss a rare configuration
            batch = self._simulate(count)
            if not (which := self._without_bearing(batch, ~self.bounds.idle)).any():
                return batch
        raise identification.unidentified(self.panel, which)

    def search(self) -> Batch:
        """Move to the neighbourhood of the solution, and return the recent covariances."""
        columns = len(self.panel.columns)
        size = _SEARCH_PANELS + _PANELS_PER_COLUMN * columns
        batch = recent = self._first_batch(size)
        squares = np.diagonal(batch.information, axis1=1, axis2=2)
        processes = np.array([column.process for column in self.panel.columns])
        ministeps = squares[:, np.searchsorted(processes, processes)]
        self._reach = np.sqrt(self.panel.vector(squares) / np.maximum(self.panel.vector(ministeps), 1))
        for number in range(_SEARCH_STEPS):
            self.run.report(0.25 * (1 - 0.85**number), "searching")
            deviation = self.panel.vector(batch.deviation)
            free, last = self._free(deviation), self.parameters
            distance = self._distance(deviation, recent, free)
            step = self._step(deviation, recent, free, _DAMPING * math.sqrt(columns / recent.count))
            self.parameters = self._moved(last + step)
            if distance < _ARRIVED:
                break
            batch = self._simulate_or_retreat(size, last)
            for _ in range(_HALVINGS):
                if self._distance(self.panel.vector(batch.deviation), recent, free) < _WORSE * distance + 1:
                    break
                self.parameters = (last + self.parameters) / 2
                batch = self._simulate_or_retreat(size, last)
            recent = Batch.pooled([recent, batch], [_MEMORY, 1])
        return recent

    def _ratios(self, deviation: Floats, pooled: Batch, free: Bools) -> tuple[Floats, Floats]:
        """For the statistics summed over the groups: the t-ratios, and the same made uncorrelated."""
        panel, keys = self.panel, np.zeros(self.panel.size, np.int64)
        waves = np.array([period.wave for period in panel.periods])
        keys[panel.slots] = (
            np.arange(len(panel.columns)) + len(panel.columns) * waves[:, None] * panel.is_rate[panel.slots]
        )
        sums = 1.0 * (np.unique(keys[free])[:, None] == keys[free])
        variance, totals = sums @ self._matrix(pooled.variance, free) @ sums.T, sums @ deviation[free]
        ratios = np.zeros(len(free))
        ratios[free] = (totals / np.sqrt(np.diag(variance))) @ sums
        return ratios, np.linalg.solve(np.linalg.cholesky(variance), totals)

    def _solution(self, kept: list[Batch], free: Bools) -> Solution:
        """From these batches, of which the last is the check."""
        panel, pooled, check = self.panel, Batch.pooled(kept), kept[-1]
        drawn = [self._drawn[each] for each in kept if each in self._drawn]
        moments, inverse = Moments(panel, drawn, self._differences), np.zeros((len(free), len(free)))
        inverse[np.ix_(free, free)] = np.linalg.inv(self._matrix(moments.derivative, free))
        covariance = inverse @ panel.matrix(moments.variance) @ inverse.T
        mc_variance = (
            np.sum(inverse @ panel.matrix(pooled.residual_variance) * inverse, axis=1) / pooled.count
        )
        ratios, whitened = self._ratios(panel.vector(check.controlled(pooled.slopes)), pooled, free)
        rows = np.arange(len(panel.rows))[:, None] == panel.row_of
        return Solution(
            parameters=self.parameters,
            free=free,
            covariance=(covariance + covariance.T) / 2,
            mc_error=np.sqrt(np.maximum(mc_variance, 0)),
            t_ratios=ratios,
            overall_ratio=float(np.linalg.norm(whitened)),
            pooled=replace(pooled, variance=moments.variance, derivative=moments.derivative),
            checked_on=int(check.count),
            error_noise=moments.noise(inverse, covariance, 1.0 * rows),
            runaway_share=sum(each.redrawn for each in drawn) / moments.count,
        )

    def _shift_rates(self, pooled: Batch) -> None:
        """Bring the panels with shifted rates up to their share. If one runs away, the scores must do."""
        count = int(pooled.count / _PANELS_PER_SHIFTED) - sum(each.count for each in self._differences)
        coefficients = pooled.parameters[self.panel.slots]
        with suppress(DegeneracyError):
            if count > 0:
                found = RateDerivative.simulated(self.simulator, coefficients, count, self.random, self.run)
                self._differences.append(found)
                self.panels += found.count

    def _panels_for_errors(self, solution: Solution, precision: float) -> float:
        """The pooled panels that would steady the standard errors, but for those that would take too many."""
        needed = solution.pooled.count * (solution.error_noise / error_noise_sought(precision)) ** 2
        for_rates, for_effects = (needed[rows].max(initial=0) for rows in (self._rate_rows, ~self._rate_rows))
        if not for_rates <= min(_RUNS_FOR_RATES / len(self.panel.periods), _PANELS_FOR_ERRORS):
            for_rates = 0
        return float(
            max(for_rates, for_effects if for_effects <= _PANELS_FOR_ERRORS else _PANELS_TO_IDENTIFY)
        )

    def _weak(self, solution: Solution) -> Bools:
        """By parameter, whether it is an effect whose statistics hardly respond to it."""
        panel = self.panel
        return (solution.error_noise > _WORST_ERROR_NOISE)[panel.row_of] & ~panel.is_rate & ~panel.is_own

    def _forget_old_panels(self, kept: list[Batch]) -> None:
        """The standard errors need no more than the latest, so a fine `precision` takes no more memory."""
        later = np.cumsum([each.count for each in kept[::-1]])[::-1]
        for batch, count in zip(kept, later, strict=True):
            if count - batch.count >= _PANELS_FOR_ERRORS:
                self._drawn.pop(batch, None)

    def refine(self, recent: Batch, precision: float) -> Solution:
        panel, size = self.panel, _FIRST_REFINEMENT + _PANELS_PER_COLUMN * len(self.panel.columns)
        waves = len(panel.network.wave_names) - 1
        statistics = sum(waves if column.is_rate else 1 for column in panel.columns)
        check = max(_CHECK, _CHECK_PER_STATISTIC * statistics)
        kept: list[Batch] = []
        for number in range(_REFINEMENTS + int(max(precision**-2, _PANELS_FOR_ERRORS) / _LARGEST_BATCH)):
            self.run.report(1 - 0.75 * 0.6**number, "refining")
            batch = self._simulate_or_retreat(size, recent.parameters)
            recent = Batch.pooled([recent, batch], [_MEMORY, 1])
            deviation = panel.vector(batch.controlled(recent.slopes))
            free = self._free(deviation)
            if size >= check:
                self._require_varying(batch, free)
            # A batch is near if the recent derivative predicts a small change between it and the newest.
            derivative = panel.matrix(recent.derivative)
            kept = [
                each
                for each in (*kept, batch)
                if self._distance(derivative @ (each.parameters - batch.parameters), recent, free) < _POOLED
                and np.array_equal(each.parameters[~free], batch.parameters[~free])
            ]
            pooled = Batch.pooled(kept)
            guide = pooled if pooled.count > recent.count else recent
            damping = _DAMPING * len(panel.columns) / guide.count
            step = self._step(panel.vector(pooled.controlled(guide.slopes)), guide, free, damping)
            self.parameters = self._moved(np.where(free, pooled.parameters + step, batch.parameters))
            if size >= check:
                self._forget_old_panels(kept)
                solution = self._solution(kept, free)
                noisy = solution.error_noise > error_noise_sought(precision)
                if converged(solution) and noisy[self._rate_rows].any():
                    self._shift_rates(pooled)
                    solution = self._solution(kept, free)
                if pooled.count >= _PANELS_TO_IDENTIFY and self._weak(solution).any():
                    break
                errors = np.sqrt(np.diag(solution.covariance))
                needed = pooled.count * float(np.max(solution.mc_error[free] / errors[free]) / precision) ** 2
                for_errors = self._panels_for_errors(solution, precision)
                if converged(solution) and max(needed, for_errors) <= pooled.count:
                    return solution
                # The noise is itself measured roughly, so the panels at most double for its sake.
                needed = max(needed, min(for_errors, 2 * pooled.count))
                size = int(np.clip(1.05 * needed - pooled.count, check, max(check, _LARGEST_BATCH)))
            elif self._distance(deviation, recent, free) < _ARRIVED or number > _REFINEMENTS // 4:
                size = check if 4 * size > check else 3 * size
        raise self._ran_off() or self._failure(self._solution(kept, free))

    def _ran_off(self) -> ConvergenceError | None:
        """One effect with no finite estimate drags the others after it, so only the furthest is named."""
        moved = np.abs(self.parameters - self.bounds.start) * self._reach * ~self.panel.is_rate
        if moved.max() < _RUN_OFF:
            return None
        return identification.ran_off(self.panel, int(moved.argmax()), self.reached)

    def _failure(self, solution: Solution) -> ConvergenceError:
        panel = self.panel
        if (weak := self._weak(solution)).any():
            return identification.unattained(panel, weak, self.reached)
        worst = int(np.abs(solution.t_ratios).argmax())
        return ConvergenceError(
            f"The fit did not converge in {self.panels:,} simulated panels: the overall convergence ratio is "
            f"{solution.overall_ratio:.2f}, and the t-ratio of {panel.name_of(worst)} is "
            f"{solution.t_ratios[worst]:.2f}. The model may be unable to reproduce the data. Try a simpler "
            "one.",
            self.reached,
        )

    def solve(self, precision: float, conditional: bool) -> Solution:
        """A conditional fit takes each rate from the time that the observed amount of change needs."""
        recent = self.search()
        if not conditional:
            return self.refine(recent, precision)
        self.conditional = True
        solution = self.refine(self._simulate(_FIRST_REFINEMENT), precision)
        pooled, rates = solution.pooled, self.panel.slots[:, 0]
        moving = ~self.bounds.idle[rates]
        rates, mean = rates[moving], pooled.duration[moving]
        relative_variance = pooled.squared_duration[moving] / mean**2 - 1
        parameters, covariance, mc_error = solution.parameters.copy(), solution.covariance, solution.mc_error
        parameters[rates] += np.log(mean)
        covariance[rates, rates], mc_error[rates] = (
            relative_variance,
            np.sqrt(relative_variance / pooled.count),
        )
        return replace(solution, parameters=parameters, free=~self.bounds.idle)


def error_noise_sought(precision: float) -> float:
    return min(max(precision, _ERROR_NOISE), _ROUGH_ERROR_NOISE)


def converged(solution: Solution) -> bool:
    return bool(
        np.abs(solution.t_ratios).max() < MOST_T_RATIO and solution.overall_ratio < MOST_OVERALL_RATIO
    )
