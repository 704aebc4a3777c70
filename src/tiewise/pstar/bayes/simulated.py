"""The posterior of a model whose likelihood takes simulation.

The log-likelihood is K(θ | observed ties) - K(θ) (Handcock & Gile 2010), and `surrogate.py` estimates each K
from runs of the network sampler. The work goes in rounds: draw coefficients from the present posterior, run
the sampler at each, and pool all runs into a better likelihood. The runs thus lie where the posterior does.

The likelihood's own noise is measured by a jackknife. Each fold leaves out some of the runs, estimates the
likelihood again, and reweights the posterior's draws by the difference. The rounds end when

- the posterior means are precise enough;
- the log-likelihood's error is small over the posterior's mass;
- nearly every draw has enough networks that bear on it, which a jackknife cannot tell; and
- the posterior has stopped moving away from the runs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError, listing
from tiewise.model.diagnostics import spaced
from tiewise.model.priors import Prior
from tiewise.pstar.bayes.log_density import LogPosterior, Part
from tiewise.pstar.bayes.runs import DRAWS_PER_TIME, Runner, Simulated
from tiewise.pstar.bayes.sampler import DRAWS_SHARE, CoefficientChains
from tiewise.pstar.bayes.surrogate import Surrogate, surrogate, to_weight
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import PIECES, Run

_RUNS, _SHORTEST_RUN = 32, 12 * DRAWS_PER_TIME
"""A round's runs, and the fewest draws of each. Shorter ones would mostly be spent on their start."""
_ROUND_DRAWS = 400
"""Of the coefficients. A round's runs and its jackknife take theirs from these."""
_FOLDS = 16
"""A Monte Carlo error from so many is itself known to about a sixth."""
_LIKELIHOOD_ERROR, _ERROR_PER_COEFFICIENT = 0.2, 0.02
"""The root mean square error allowed in the log-likelihood. Noise of 0.2 biases a density by 2%."""
_LEAST_WORTH, _OUTSIDE = 15, 0.05
"""All but this share of the draws must have so many networks in effect."""
_MOVED, _STILL_MOVING = 0.5, 1.5
"""A posterior mean that moves by this many SDs in a round counts as this shortfall."""
_MARGIN, _MOST_GROWTH = 1.25, 3
"""The draws grow by more than seems needed, so that the rounds seldom end on a lucky jackknife."""
_MOST_ROUNDS, _MOST_DRAWS, _DRAWS_PER_EFFECTIVE = 14, 60_000, 20
"""Where the rounds give up: at the larger of the last two."""
_MOST_STRAYED = 0.25
"""With a larger share of runs that leave the data, the posterior is that of a degenerate model."""
_MOST_SKEWNESS = 1.0
"""Of a statistic that is taken to be normal. The ends of its 95% interval would be off by half an SD."""


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Of a simulated likelihood."""

    mean_variance: Floats
    """What its noise adds to the variance of each posterior mean."""
    error: float
    """The log-likelihood's root mean square error over the posterior, apart from a constant."""
    worth: float
    """The networks in effect at the worst of nearly all draws."""
    networks: int
    runs: int
    strayed: int
    normal: int
    """The number of statistics that were taken to be normal."""
    skewness: Floats
    correlation_time: float
    """In steps of the network sampler."""


class SimulatedPosterior:
    def __init__(
        self,
        problem: Problem,
        parameters: CoefficientMap,
        priors: Sequence[Prior],
        chains: int,
        seed: np.random.SeedSequence,
        run: Run,
    ) -> None:
        self._problem, self._parameters, self._priors = problem, parameters, priors
        self._chains, self._seed, self._run = chains, seed, run
        self._random = np.random.default_rng(seed.spawn(1)[0])
        self._runs: dict[float, list[Simulated]] = {-1: [], 1: []} if problem.space.has_hidden else {-1: []}
        """By the sign of their K: those of all the ties, and those of the unobserved ones."""

    def _sample(self, parts: Sequence[Part], start: Floats) -> tuple[CoefficientChains, Floats, Floats]:
        """The chains, their first draws, and those as rows."""
        posterior = LogPosterior(parts, self._priors)
        chains = CoefficientChains(posterior, start, self._chains, self._random, self._run)
        draws = chains.draw(max(_ROUND_DRAWS // self._chains, _RUNS))
        return chains, draws, draws.reshape(-1, len(start))

    def _effective(self, points: Floats) -> Floats:
        return np.asarray(
            self._parameters.effective(self._parameters.given + points @ self._parameters.basis.T)
        )

    def solve(
        self, guess: Sequence[Part], start: Floats, correlation_time: float | None, precision: float
    ) -> tuple[Floats, Accuracy]:
        """Draws whose means are good to `precision` SDs, and the accuracy of their likelihood.

        `guess` is a rough log-likelihood, which only places the first runs.
        """
        points = self._sample(guess, start)[2]
        middle = Distribution(
            self._problem, self._effective(points.mean(axis=0)), correlation_time=correlation_time
        )
        runners = {sign: Runner(middle, self._seed, self._run, conditional=sign > 0) for sign in self._runs}
        length, estimated = _SHORTEST_RUN, self._parameters.estimated
        allowed = (1 - DRAWS_SHARE) * precision**2
        for number in range(_MOST_ROUNDS):
            design = self._effective(spaced(points, _RUNS))
            for sign, runner in runners.items():
                self._runs[sign] += runner.runs(design, estimated, length, max(self._chains, PIECES))
            weighted, before = to_weight(self._runs[-1]), points.mean(axis=0)
            found = {sign: surrogate(runs, weighted, sign) for sign, runs in self._runs.items()}
            chains, draws, points = self._sample(
                [part for one in found.values() for part in one.parts], before
            )
            networks = sum(len(run.deviations) for run in self._runs[-1])
            if number == 0:
                continue
            accuracy, variances = (
                self._accuracy(found, weighted, points, runners[-1].time),
                points.var(axis=0),
            )
            shortfall = max(
                np.max(accuracy.mean_variance / variances) / allowed,
                (accuracy.error / max(_LIKELIHOOD_ERROR, _ERROR_PER_COEFFICIENT * len(start))) ** 2,
                _LEAST_WORTH / accuracy.worth,
                _STILL_MOVING if np.any((points.mean(axis=0) - before) ** 2 > _MOVED**2 * variances) else 0,
            )
            if shortfall <= 1:
                self._check_strays()
                self._check_skewness(accuracy)
                draws = chains.extended(draws, precision)
                # The SDs are better known by now, and may be smaller.
                if np.all(accuracy.mean_variance <= allowed * draws.var(axis=(0, 1))):
                    return draws, accuracy
            if networks > max(_MOST_DRAWS, _DRAWS_PER_EFFECTIVE / precision**2):
                break
            self._run.report(1 / shortfall, "simulating the likelihood")
            more = networks * (min(_MARGIN * shortfall, _MOST_GROWTH) - 1)
            length = max(math.ceil(more / _RUNS), _SHORTEST_RUN)
        self._check_strays()
        raise ConvergenceError(
            "The likelihood could not be simulated precisely over the whole posterior. Try fewer terms, "
            "narrower priors, or a larger precision=."
        )

    def _accuracy(
        self, found: dict[float, Surrogate], weighted: Bools, points: Floats, time: float
    ) -> Accuracy:
        free = self._runs[-1]
        whole = sum(part.value(points) for one in found.values() for part in one.parts)
        changes = np.zeros((_FOLDS, len(points)))
        for fold in range(_FOLDS):
            self._run.check()
            kept = np.flatnonzero(np.arange(len(free)) % _FOLDS != fold)
            for sign, runs in self._runs.items():
                without = surrogate([runs[k] for k in kept], weighted, sign, found[sign].constants[kept])
                changes[fold] += sum(part.value(points) for part in without.parts)
        changes -= whole
        changes -= np.median(changes, axis=1, keepdims=True)
        weights = np.exp(changes - changes.max(axis=1, keepdims=True))
        means = weights @ points / weights.sum(axis=1, keepdims=True)
        errors = (_FOLDS - 1) * changes.var(axis=0)
        return Accuracy(
            mean_variance=(_FOLDS - 1) * means.var(axis=0),
            error=math.sqrt(errors[errors <= np.quantile(errors, 1 - _OUTSIDE)].mean()),
            worth=min(float(np.quantile(one.worth(points), _OUTSIDE)) for one in found.values()),
            networks=sum(len(run.deviations) for run in free),
            runs=len(free),
            strayed=sum(run.strayed for run in free),
            normal=int(np.sum(~weighted)),
            skewness=found[-1].skewness,
            correlation_time=time,
        )

    def _check_strays(self) -> None:
        strayed = [run for run in self._runs[-1][-_RUNS:] if run.strayed]
        if len(strayed) > _MOST_STRAYED * _RUNS:
            reached = self._problem.totals.sum(axis=0) + self._parameters.basis @ strayed[0].deviations[-1]
            raise degeneracy.ran_away(self._problem, reached, "at coefficients from the posterior")

    def _check_skewness(self, accuracy: Accuracy) -> None:
        if (skewed := abs(accuracy.skewness) > _MOST_SKEWNESS).any():
            names = np.array(self._problem.binding.names)[self._parameters.estimated][skewed]
            raise ConvergenceError(
                "Too many terms count something rare for their joint likelihood to be simulated, among them "
                f"{listing(names)}. Merge rare levels, or use fewer terms."
            )
