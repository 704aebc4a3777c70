"""Markov chains of the coefficients, for a log posterior that can be evaluated.

Most posteriors are near normal, and an independence sampler then gives the most for each evaluation. It
proposes from a density q that is fitted to the posterior p by importance sampling, and accepts with
probability min(1, p(θ') q(θ) / (p(θ) q(θ'))). q is a normal density mixed with a wide t, which bounds p / q.

Where no such q comes close, as when several coefficients are bounded on one side only, the chains move by
Hamiltonian Monte Carlo: leapfrog steps from a normal momentum, accepted by the change in energy. The metric
and the step are fitted in a warm-up, whose draws are dropped.
"""

import math

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.pstar.bayes.log_density import LogPosterior
from tiewise.running import Run

DRAWS_SHARE = 0.2
"""Of the Monte Carlo variance allowed, what these draws may take. They are cheaper than networks."""
_MOST_R_HAT = 1.01
"""The customary bound."""
_HEAVY_SHARE, _HEAVY_FREEDOM, _HEAVY_SCALE = 0.15, 3, 1.3
"""The t part of the proposal. Its tails are heavier than those of any default prior."""
_TRIAL_POINTS, _POINTS_PER_COEFFICIENT, _TRIALS = 300, 20, 4
"""The importance samples that fit the proposal."""
_GOOD, _USABLE = 0.7, 0.35
"""Shares of a sample's worth that its weights leave: fitting stops at one, and below the other it has failed.
Chosen by trial."""
_OLD_WEIGHT = 3
"""A new covariance is averaged with the last, which counts as this many draws for each coefficient."""
_WINDOWS, _WINDOW = 3, 50
"""Of the Hamiltonian warm-up, and the iterations in each."""
_ACCEPTANCE, _MOST_LEAPS = 0.85, 100
"""The step is tuned to this rate, which is high because a one-sided likelihood has a steep wall."""
_PIECE = 100
"""Iterations between looks at the clock."""
_MARGIN, _MOST_GROWTH, _MOST_PER_EFFECTIVE = 1.1, 2, 100
"""Chains grow by a little more than seems needed, but at most double, up to so many draws per one wanted."""


class CoefficientChains:
    def __init__(
        self, posterior: LogPosterior, start: Floats, chains: int, random: np.random.Generator, run: Run
    ) -> None:
        self._posterior, self._random, self._run = posterior, random, run
        self._centre, covariance = posterior.normal_approximation(start, run)
        self._root = np.linalg.cholesky(covariance)
        for _ in range(_TRIALS):
            points, log_weights = self._proposed(_TRIAL_POINTS + _POINTS_PER_COEFFICIENT * len(start))
            weights = np.exp(log_weights - log_weights.max())
            weights /= weights.sum()
            efficiency = 1 / (weights @ weights) / len(points)
            if efficiency > _GOOD:
                break
            self._refit(points, weights)
        self._states = points[random.choice(len(points), chains, p=weights)]
        self._independent = efficiency > _USABLE
        self._step = len(start) ** -0.25
        if not self._independent:
            self._warm_up()

    def _refit(self, points: Floats, weights: Floats) -> None:
        effective = 1 / (weights @ weights)
        share = effective / (effective + _OLD_WEIGHT * points.shape[1])
        mean = weights @ points
        spread = (points - mean).T * weights @ (points - mean)
        self._centre = self._centre + share * (mean - self._centre)
        self._root = np.linalg.cholesky(share * spread + (1 - share) * self._root @ self._root.T)

    def _log_weights(self, points: Floats) -> Floats:
        """log(p / q), but for a constant."""
        size, freedom = points.shape[1], _HEAVY_FREEDOM
        squares = np.sum(np.linalg.solve(self._root, (points - self._centre).T) ** 2, axis=0)
        normal = math.log(1 - _HEAVY_SHARE) - squares / 2
        heavy = math.log(_HEAVY_SHARE) + math.lgamma((freedom + size) / 2) - math.lgamma(freedom / 2)
        heavy -= size / 2 * math.log(freedom * _HEAVY_SCALE**2 / 2)
        tails = heavy - (freedom + size) / 2 * np.log1p(squares / freedom / _HEAVY_SCALE**2)
        return np.asarray(self._posterior.value(points) - np.logaddexp(normal, tails))

    def _proposed(self, count: int) -> tuple[Floats, Floats]:
        self._run.check()
        random = self._random
        wide = _HEAVY_SCALE * np.sqrt(_HEAVY_FREEDOM / random.chisquare(_HEAVY_FREEDOM, count))
        scales = np.where(random.random(count) < _HEAVY_SHARE, wide, 1.0)
        errors = random.standard_normal((count, len(self._centre))) * scales[:, None]
        points = self._centre + errors @ self._root.T
        return points, self._log_weights(points)

    def _independent_draws(self, length: int) -> Floats:
        chains = len(self._states)
        points, log_weights = self._proposed(chains * length)
        points = np.vstack([self._states, points])
        log_weights = np.append(self._log_weights(self._states), log_weights)
        lenient = log_weights + self._random.exponential(size=len(points))
        held = np.arange(len(points)).reshape(-1, chains)
        for time in range(1, length + 1):
            held[time] = np.where(
                lenient[held[time]] > log_weights[held[time - 1]], held[time], held[time - 1]
            )
        self._states = points[held[-1]]
        return points[held[1:].T]

    def _hamiltonian_move(self) -> float:
        """Move every chain for about a quarter of a normal density's period. Return the acceptance rate."""
        random, points = self._random, self._states
        leaps = min(math.ceil(random.uniform(1, 3) / self._step), _MOST_LEAPS)
        step = self._step * random.uniform(0.5, 1, (len(points), 1))
        momentum = random.standard_normal(points.shape)
        value, gradient = self._posterior.with_gradient(points)
        before = value - np.sum(momentum**2, axis=1) / 2
        with np.errstate(all="ignore"):
            for _ in range(leaps):
                momentum += step / 2 * gradient @ self._root
                points = points + step * momentum @ self._root.T
                value, gradient = self._posterior.with_gradient(points)
                momentum += step / 2 * gradient @ self._root
            acceptance = np.nan_to_num(
                np.exp(np.minimum(value - np.sum(momentum**2, axis=1) / 2 - before, 0))
            )
        self._states = np.where((random.random(len(points)) < acceptance)[:, None], points, self._states)
        self._run.check()
        return float(acceptance.mean())

    def _warm_up(self) -> None:
        for window in range(_WINDOWS):
            visited = []
            for time in range(_WINDOW):
                self._step *= math.exp((self._hamiltonian_move() - _ACCEPTANCE) / math.sqrt(1 + time / 4))
                visited.append(self._states)
            if window < _WINDOWS - 1:
                points = np.vstack(visited)
                self._refit(points, np.full(len(points), 1 / len(points)))

    def draw(self, length: int) -> Floats:
        """Chains by draws by coefficients."""
        if self._independent:
            lengths = np.diff([*range(0, length, _PIECE), length])
            return np.hstack([self._independent_draws(int(each)) for each in lengths])
        visited = []
        for _ in range(length):
            self._hamiltonian_move()
            visited.append(self._states)
        return np.stack(visited, axis=1)

    def extended(self, draws: Floats, precision: float) -> Floats:
        """These draws and more, until R-hat is good and their error is within its share of `precision`."""
        effective = 1 / (DRAWS_SHARE * precision**2)
        while draws.shape[0] * draws.shape[1] < _MOST_PER_EFFECTIVE * max(effective, _TRIAL_POINTS):
            by_size = effective / max(effective_size(draws).min(), 1)
            shortfall = max(by_size, np.nan_to_num(r_hat(draws) - 1, nan=1).max() / (_MOST_R_HAT - 1))
            if shortfall < 1:
                return draws
            self._run.report(1 / shortfall, "sampling coefficients")
            growth = min(_MARGIN * shortfall, _MOST_GROWTH)
            draws = np.hstack([draws, self.draw(math.ceil((growth - 1) * draws.shape[1]))])
        raise ConvergenceError(
            f"The chains of the coefficients did not reach an R-hat under {_MOST_R_HAT} with enough "
            "effective draws. Try narrower priors, or fewer terms."
        )
