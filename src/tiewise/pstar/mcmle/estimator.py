"""Monte Carlo maximum likelihood (Geyer & Thompson 1992; Hunter & Handcock 2006).

With unobserved ties that are missing at random, the log-likelihood is log κ(θ | observed ties) - log κ(θ)
(Handcock & Gile 2010). So its score is E[g | observed] - E[g], and its information is Cov[g] less
Cov[g | observed]. *Free* chains estimate the plain moments, and *conditional* chains those given the
observed ties. With complete data the latter are the observed statistics and 0.

A fit starts from the pseudolikelihood, gets near the maximum under a taper, which no bad start can derail,
and then samples the model itself until the estimate is precise enough. If those chains run away, it tries
again from the maxima under ever weaker tapers, and only then calls the model degenerate.

The constants were chosen by trial.
"""

import math
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.errors import ConvergenceError, listing
from tiewise.model.layout import regrouped
from tiewise.model.linalg import inverse
from tiewise.pstar.logit.centring import centred_columns
from tiewise.pstar.mcmle.importance import Draws, Maximum, find_maximum
from tiewise.pstar.mcmle.search import Search, Unsettled
from tiewise.pstar.mcmle.start import Start, independent_part
from tiewise.pstar.mcmle.stepping import step_from
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.chains import Chains
from tiewise.pstar.simulation.draws import Distribution, correlation_time
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import DEFAULT_R, taper_weights, tapered_covariance
from tiewise.running import OutOfTime, Run
from tiewise.terms.count import Dependence

WEAKER = (4.0, 10.0, 20.0)
"""The widths of the tapers that are tried before a model is called degenerate."""
_EM_PRECISIONS = (0.2, 0.1)
"""Of the rounds before the last. Each leaves the missing share of the information, seldom over a third."""
_COMPLETIONS, _MOST_COMPLETIONS = 4, 20_000
"""Sweeps over the unobserved ties, times the squared precision; and their limit."""
_USABLE = 0.05
"""The least share of their worth that draws must keep when the taper is undone."""
_CLOSE, _CLOSER_STEPS = 0.1, 4_000_000
"""The precision of a retry under a weaker taper, and the steps that it may take: a few seconds at most."""
_BURN_IN_PARTS = 10
"""One in this many draws of the unobserved ties is dropped, as it remembers the coefficients before."""
_CHECKING_PARTS = 4
"""The check from distant starts may take one step for this many of the fit's."""
_WIDE, _SMALL_COUNT = 5, 4
"""A statistic has left the data at so many Poisson standard deviations, of its count plus a small one."""
_ROUNDING = 1e-9
"""A smaller deviation from an observed statistic is none."""
TRACE_LENGTH = 1000
"""The most draws of each chain that a fit keeps, for plots."""


class MonteCarloFit:
    """`r` is the taper's width, or None for the model itself."""

    def __init__(
        self,
        problem: Problem,
        start: Start,
        r: float | None,
        chains: int,
        seed: np.random.SeedSequence,
        run: Run,
    ) -> None:
        self.problem, self.start, self.r, self.seed = problem, start, r, seed
        self.unit = np.arange(len(problem.totals)) if r else problem.unit_of_block
        free = Chains(problem, seed, chains)
        conditional = Chains(problem, seed, chains, conditional=True) if problem.space.has_hidden else None
        for each in filter(None, [free, conditional]):
            each.group_totals(self.unit)
        observed = regrouped(problem.totals, self.unit)
        self.search = Search(free, conditional, observed, start.parameters, start.values, run)

    def solve(self, precision: float | None) -> Solution:
        """With no `precision`, stop at the rough maximum."""
        try:
            return self._solved(precision)
        except OverCeiling as runaway:
            error: ConvergenceError = degeneracy.ran_away(
                self.problem, runaway.sampler.tracked.totals.sum(axis=0)
            )
        except Unsettled as unsettled:
            error = self._unsettled(unsettled)
        except OutOfTime as late:
            error = ConvergenceError(
                f"The fit had not converged when max_time ({self.search.run.max_time:g} s) ran out. "
                "Allow more time. ergm and tergm can go on from the values reached, given as start=."
            )
            error.__cause__ = late
        except ConvergenceError as failure:
            error = failure
        error.reached = dict(zip(self.problem.binding.names, self.search.values.tolist(), strict=True))
        raise error

    def _solved(self, precision: float | None) -> Solution:
        if self.start.parameters.basis.size:
            self._approach(self.r or DEFAULT_R)
        if precision is None or not self.start.parameters.basis.size:
            return self._solution(self.search.look())
        return self._solution(self._tapered(self.r, precision) if self.r else self._untapered(precision))

    def _taper(self, r: float) -> Floats:
        if self.r:
            return taper_weights(self.search.observed, self.start.parameters.estimated, r)
        return self._guard(r)

    def _guard(self, r: float) -> Floats:
        """A taper that is no part of the model. Unlike the usual one, it is free of the attributes' units."""
        observed, binding = self.search.observed, self.problem.binding
        own_scale = (binding.dependence == Dependence.NONE) | centred_columns(binding)
        # Sums of values are no counts, so their size says nothing of their variance.
        own_scale |= binding.reference is not None
        sizes = np.where(own_scale, self.start.variances / len(observed), observed)
        return taper_weights(sizes, self.start.parameters.estimated, r)

    def _guessed_covariance(self, r: float | None) -> Floats:
        """A guess at the statistics' covariance, in the parameters' basis."""
        basis = self.start.parameters.basis
        if r is None:
            return self.start.information
        pull = 2 * self._taper(r).mean(axis=0) / len(self.search.observed)
        # The penalty is on the statistics themselves, of which the basis takes combinations.
        lift = np.linalg.pinv(basis).T
        return inverse(inverse(self.start.information) + lift.T * pull @ lift)

    def _approach(self, r: float) -> None:
        self.search.approach(self._taper(r), self._guessed_covariance(r))
        if self.problem.binding.reference and not self.r:
            from tiewise.pstar.mcmle.unbounded import require_normalisable

            # Chains can stay near the data for a long time in a model that does not exist.
            parameters = self.start.parameters
            rough = Distribution(self.problem, parameters.effective(self.search.values))
            covariance = parameters.basis @ inverse(self.start.information) @ parameters.basis.T
            require_normalisable(rough, "near its estimates", covariance)

    def _tapered(self, r: float, precision: float) -> Maximum:
        """With unobserved ties, the centre is the statistics' mean given the observed ones, found by EM.

        Under the taper itself, the unobserved ties would make up for any change in the coefficients, and
        leave the likelihood all but flat.
        """
        search, basis = self.search, self.start.parameters.basis
        conditional, search.conditional = search.conditional, None
        unknown: Floats = np.zeros((len(basis),) * 2)

        def corrected(found: Maximum) -> Maximum:
            spreads = found.free.moments(found.free.totals)[1]
            return replace(found, covariance=tapered_covariance(spreads, unknown, self._taper(r), basis))

        for aim in [*_EM_PRECISIONS, precision] if conditional else [precision]:
            aim = max(aim, precision)
            if conditional:
                conditional.set(coefficients=search.parameters.effective(search.values))
                conditional.set_taper(self._guard(2 * r), search.observed)
                count = min(math.ceil(_COMPLETIONS / aim**2), _MOST_COMPLETIONS)
                totals = conditional.draw(count, conditional.sweep, search.run)
                given = Draws.even(totals[:, count // _BURN_IN_PARTS :])
                search.observed, unknown = given.moments(given.totals)[0], given.moments()[1]
            search.chains.set_taper(self._taper(r), search.observed)
            found = search.settle(aim, self._guessed_covariance(r), corrected)
        if conditional:
            # The centre's own Monte Carlo error passes on to the estimate.
            found = replace(found, mc_variance=found.mc_variance + given.mc_variance(found.covariance))
        return found

    def _untapered(self, precision: float) -> Maximum:
        search, chains = self.search, self.search.chains
        chains.hold_near_data(degeneracy.ceiling(self.problem))
        spread = None
        for r in (*WEAKER, None):
            near, values = chains.samplers, search.values
            chains.fork(len(near))
            for each in filter(None, [chains, search.conditional]):
                each.set_taper(None)
            try:
                guessed = self._guessed_covariance(None) if spread is None else spread
                found = search.settle(precision, guessed, patient=spread is not None)
                break
            except (OverCeiling, Unsettled) as failure:
                if self.problem.variable == "outcome":
                    found = self._from_independence(precision, failure)
                    break
                # The weakest taper holds the chains only if they start from the maximum under the last.
                if r is None or (r == WEAKER[-1] and spread is None):
                    raise
                if isinstance(failure, Unsettled) and failure.exhausted:
                    raise
                swinging = isinstance(failure, Unsettled)
            # The start may just have been too rough: come closer under a weaker taper.
            chains.samplers, search.values = near, values
            if spread is None:
                self._approach(r)
            if swinging or spread is not None:
                spread = self._come_closer(r, self._guessed_covariance(r) if spread is None else spread)
        self._check_sound(_deviations(found))
        return found

    def _independent_values(self) -> Floats:
        parameters, random = self.start.parameters, np.random.default_rng(self.seed)
        return parameters.projected(independent_part(self.problem, parameters, random, self.search.run)[2])

    def _from_independence(self, precision: float, failure: Exception) -> Maximum:
        if (spread := step_from(self.search, self._independent_values())) is None:
            raise failure
        return self.search.settle(precision, spread, patient=True)

    def _check_sound(self, deviations: Floats, group_effects: Floats | None = None) -> None:
        search = self.search
        degeneracy.check_one_mode(self.problem, deviations, search.parameters.estimated)
        coefficients = search.parameters.effective(search.values)
        surprise, steps = -self.start.table.fit_at(coefficients)[0], search.steps // _CHECKING_PARTS
        degeneracy.check_distant_starts(
            self.problem, coefficients, surprise, steps, self.seed, search.run, group_effects
        )

    def _come_closer(self, r: float, guessed: Floats) -> Floats | None:
        """Find the maximum under a weak taper, and from its draws that of the model itself, if that is cheap.

        A sound model can swing slowly between sparser and denser networks, and more slowly still a little
        way from its maximum. Steps from runs that saw one side alone then lead further away. Under the taper
        the chains cross often, and weights of exp(penalty) undo it (umbrella sampling).

        Return the statistics' covariance in the parameters' basis, or None if the chains did not settle.
        """
        search, taper, basis = self.search, self._taper(r), self.start.parameters.basis
        near, values = search.chains.samplers, search.values
        search.chains.fork(len(near))
        search.chains.set_taper(taper, search.observed)
        try:
            found = search.settle(_CLOSE, guessed, most_steps=_CLOSER_STEPS, patient=True)
        except (OverCeiling, Unsettled):
            search.chains.samplers, search.values = near, values
            return None
        search.count = max(search.count, found.free.weights.shape[1])
        penalty = np.sum(taper * (found.free.totals - search.observed) ** 2, axis=(2, 3))
        weights = found.free.weights * np.exp(penalty - penalty.max())
        draws = replace(found.free, weights=weights / weights.mean())
        if draws.efficiency > _USABLE and (further := find_maximum(draws, found.given, basis)):
            search.values, found = search.values + further.step, further
        return np.asarray(basis.T @ found.free.moments()[1] @ basis)

    def _unsettled(self, unsettled: Unsettled) -> ConvergenceError:
        problem, deviations = self.problem, unsettled.deviations
        observed, estimated = self.search.observed.sum(axis=0), self.start.parameters.estimated
        mean = deviations.mean(axis=(0, 1))
        far = _WIDE * np.sqrt(_SMALL_COUNT + abs(observed))
        wide = estimated & (np.abs(deviations).mean(axis=(0, 1)) > far)
        if not self.r and (unsettled.astray or wide.any()):
            return degeneracy.ran_away(problem, observed + mean)
        one_sided = self.start.parameters.basis.any(axis=1) & (
            (deviations >= -_ROUNDING).all(axis=(0, 1)) | (deviations <= _ROUNDING).all(axis=(0, 1))
        )
        cause = "The chains mix too slowly, or the likelihood has no maximum."
        if one_sided.any():
            names = listing(np.array(problem.binding.names)[one_sided])
            cause = f"No simulated network went beyond the observed {names}, so an estimate may be infinite."
        taper = f"a narrower taper, such as taper={self.r / 2:g}" if self.r else "taper=True"
        return ConvergenceError(f"The fit did not converge. {cause} {degeneracy.remedies(problem, taper)}")

    def _solution(self, found: Maximum) -> Solution:
        basis = self.start.parameters.basis
        (expected, spread), (observed, unknown) = (
            draws.moments(draws.totals) for draws in (found.free, found.given)
        )
        residuals, trace = observed - expected, _deviations(found)
        steps = correlation_time(found.free.centred, self.search.interval) if basis.size else None
        return Solution(
            self.start.parameters,
            self.search.values,
            found.covariance,
            np.sqrt(found.mc_variance),
            regrouped(residuals, self.problem.wave_of_block) if self.r else residuals,
            None if self.r else basis.T @ (spread - unknown) @ basis,
            trace=trace[:, :: 1 + trace.shape[1] // TRACE_LENGTH],
            centre=self.search.observed if self.r else None,
            correlation_time=steps,
        )


def _deviations(found: Maximum) -> Floats:
    return found.free.summed - found.given.moments()[0]
