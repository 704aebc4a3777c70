"""The verdict on a model that did not fit at once.

The examination widens a taper step by step, and walks to the maximum under each. A taper *holds* if

- the chains reach its maximum without running away, and still cross their distribution often;
- the model undoes at most half of its pull, as the swelling of `stability` measures;
- a pushed chain comes back;
- no empty or crowded network that traps a chain outweighs all those like the data.

The model itself is the last step. All four are properties of the model, but any line has models so close to
it that noise decides. So the examination has random streams of its own, and takes no account of the user's
seed, start, chains or precision. Only the draws that give the estimate come from the seed.

The constants were chosen by trial.
"""

import math
from functools import partial

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.chain import OverCeiling
from tiewise.engine.statistics import TrackedGraph
from tiewise.errors import DegeneracyError, TiewiseError
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.mcmle import failures
from tiewise.pstar.mcmle.estimator import MonteCarloFit
from tiewise.pstar.mcmle.importance import Draws, find_maximum
from tiewise.pstar.mcmle.path_sampling import log_likelihood
from tiewise.pstar.mcmle.search import Unsettled
from tiewise.pstar.mcmle.stability import Push, swelling
from tiewise.pstar.mcmle.stepping import Look, walk
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import DEFAULT_R, WIDTHS, Taper

_MOST_SWELLING, _MOST_TO_WIDEN = 2.0, 1.5
"""A taper holds while the model undoes at most half its pull. One that is wider than usual is chosen only
where that share is a third, since nothing is lost by stopping short."""
_SLACK = 0.5
"""At this swelling a taper does so little that the walk goes straight to the last step."""
_VALLEY, _LEAST_PATIENCE = 1.3, 0.1
"""Beyond the first swelling, a walk's budget falls in proportion, down to the second share. So a model whose
chains cross a valley often is fitted all the same, and one whose chains do not is soon refused."""
_SURE, _MOST_EFFECTIVE = 1.5, 300
"""The swelling is measured until it is so many errors from its limit, or from so many effective draws."""
_UNDER_A_TAPER, _UNTAPERED = 20, 50
"""The effective draws that end a walk."""
_NARROW = 1.0
"""A width that holds the chains at nearly any trial value of a decay."""
_EDGE_SIGHTINGS = 2
"""The runs in a row that must show the data at an edge of the statistics."""
_SLOW_SAMPLER, _SLOWER = 5, 6
"""Chains that are slow under the first taper too are not so by degeneracy. They may take the first number of
budgets. Under a wider taper they may then take the second number times their last run."""
_SPARE, _SHORTER = 0.4, 4
"""A taper is chosen over a narrower one only if it holds within this share of the budget. Its first run is
this many times shorter than the other's last."""
_LAST_STEP = 2
"""The budgets of the last walk, which must have more effective draws."""
_RETURN = 0.04
"""The share of the budget in which a pushed chain must come back: a few of the longest correlation times."""
_CHECKING = 0.1
"""The share of the budget in which a chain may leave an empty start."""
_FROM_INDEPENDENCE, _WELL_MIXED = 150_000_000, 100
"""In steps, which take some ten seconds; and in effective draws."""


class Examination:
    def __init__(self, fit: MonteCarloFit) -> None:
        self.fit, self.search, self.problem = fit, fit.search, fit.problem
        self._budget, self._first = fit.budget, fit.first_width
        self._sightings = 0

    def nearly(self, rough: bool) -> Solution:
        """The maximum under a narrow taper, near enough to settle the decays. It gives no verdict."""
        r = min(self._first, _NARROW)
        with failures.explained(self.search, self.fit.r):
            self.fit.approach(r)
            if not rough:
                walk(self.search, partial(self.fit.look, r), _LEAST_PATIENCE * self._budget, _UNDER_A_TAPER)
            return self.fit.roughly()

    def require_sound(self) -> None:
        """Leave the fit near its maximum, or refuse it. A taper that the user chose need only be reached."""
        with failures.explained(self.search, self.fit.r):
            if self.problem.several_modes:
                self._from_independence()
                return
            seen, r, last = self._first_taper(), self._first, self.fit.r
            for wider in (width for width in WIDTHS if self._first < width < (last or math.inf)):
                if swelling(seen.deviations, self.fit.taper(r)) > _SLACK:
                    seen, r = self._reach(wider, self._budget), wider
            if r != last:
                seen = self._reach(last, _LAST_STEP * self._budget)
            if self.fit.widened(last):
                seen = self._reach(last, _LAST_STEP * self._budget)
            if not self.fit.r:
                self._require_no_trap(None, seen)

    def widest(self, or_wider: bool = True) -> float:
        """The widest taper that holds, from the fit's own on. If that one does not, the model is refused."""
        with failures.explained(self.search, self.fit.r):
            seen, r = self._first_taper(judged=True), self._first
            self._require_no_trap(r, seen)
            # A narrower one than usual is tried only after the usual one has failed.
            for wider in WIDTHS[WIDTHS.index(r) + 1 :] if or_wider and r == DEFAULT_R else ():
                # A short run is often enough to show that a taper does not hold.
                self.search.interval = max(self.search.interval // _SHORTER, self.search.sweep // 2 + 1)
                try:
                    self._require_no_trap(wider, self._reach(wider, _SPARE * self._budget, judged=True))
                except (DegeneracyError, OverCeiling):
                    break
                r = wider
            return r

    def _first_taper(self, judged: bool = False) -> Look:
        self.fit.approach(self._first)
        self.search.chains.hold_near_data(degeneracy.ceiling(self.problem))
        seen = self._reach(self._first, _SLOW_SAMPLER * self._budget, judged)
        self._budget = max(self._budget, _SLOWER * seen.deviations[..., 0, 0].size * self.search.interval)
        return seen

    def _reach(self, r: float | None, most_steps: float, judged: bool = False) -> Look:
        """Walk to the maximum under a taper, or under none. If `judged`, its swelling must be small."""
        search, taper, begun = self.search, None if r is None else self.fit.taper(r), self.search.steps

        def enough(seen: Look) -> float:
            least = math.inf if r == self._first and self._may_be_at_an_edge(seen) else 0
            if taper is None:
                return least
            swollen = max(swelling(seen.deviations, taper), _SLACK)
            excess = math.log(swollen / (_MOST_SWELLING if r == self._first else _MOST_TO_WIDEN))
            # The logarithm of a variance from n effective draws has the variance 2 / n.
            needed = 2 * _SURE**2 / max(excess**2, 2 * _SURE**2 / _MOST_EFFECTIVE) if judged else 0
            patience = self._budget * (_SPARE if judged else 1) * max(_VALLEY / swollen, _LEAST_PATIENCE)
            overdue = swollen > _VALLEY and search.steps - begun > patience
            if overdue or (judged and excess > 0 and seen.effective >= needed):
                raise self._ran_away(r, seen)
            return max(least, needed)

        effective = _UNDER_A_TAPER if r else _UNTAPERED
        seen, arrived = walk(
            search, partial(self.fit.look, r), most_steps, effective, enough, r != self._first
        )
        if not arrived and r == self._first:
            raise Unsettled(seen.deviations.sum(axis=2), False, True)
        if not arrived:
            raise self._ran_away(r, seen)
        return seen

    def _may_be_at_an_edge(self, seen: Look) -> bool:
        """Whether the walk must go on to show that a maximum exists. It raises the refusal if none does."""
        if self.fit.start.surrounded or _surround(seen, self.search.parameters.basis):
            self._sightings = 0
            return False
        edge = failures.at_an_edge(self.search, seen.deviations) if seen.distance < 1 + seen.noise else None
        self._sightings = self._sightings + 1 if edge else 0
        if edge and self._sightings >= _EDGE_SIGHTINGS:
            raise edge
        return bool(edge) or seen.distance < seen.noise

    def _ran_away(self, r: float | None, seen: Look) -> DegeneracyError:
        summed = seen.deviations.sum(axis=2).reshape(-1, seen.deviations.shape[-1])
        reached = self.search.observed.sum(axis=0) + summed[np.argmax(abs(seen.axes.scores[..., -1]))]
        how = "in simulation" if r is None else f"even under a taper of width {r:g}"
        error = degeneracy.ran_away(self.problem, reached, how, failures.remedies(self.search, self.fit.r))
        error.width = r
        return error

    def _require_no_trap(self, r: float | None, seen: Look) -> None:
        fit, search, problem = self.fit, self.search, self.problem
        degeneracy.check_one_mode(problem, seen.deviations.sum(axis=2), search.parameters.estimated)
        time = seen.deviations[..., 0, 0].size * search.interval / seen.axes.effective[-1]
        if (trapped := Push(search, seen.axes, time).trap(_RETURN * self._budget)) is not None:
            raise degeneracy.ran_away(problem, trapped, "after a small push, and did not come back")
        taper = None if r is None else Taper(fit.taper(r), search.observed, r)
        coefficients = search.parameters.effective(search.values)
        model = Distribution(problem, coefficients, taper, fitted=True, group_effects=fit.group_effects)
        degeneracy.check_distant_starts(
            problem,
            coefficients,
            fit.surprise,
            int(_CHECKING * self._budget),
            fit.seed,
            search.run,
            fit.group_effects,
            taper,
            partial(self._outweighs, model),
        )

    def _outweighs(self, model: Distribution, sparse: TrackedGraph, excess: float) -> bool:
        """Whether the networks like a sparse one, whose exponent exceeds the data's so much, outweigh them.

        The networks like y weigh 1 / P(y | its mode) times as much as y. For the data that is found by path
        sampling: the pseudolikelihood can be out by hundreds on the log scale. A sparse network's dyads are
        all but independent, so there the pseudolikelihood of the dyads serves.
        """
        problem, search, parameters = self.problem, self.search, self.search.parameters
        try:
            data = log_likelihood(
                model, parameters.offsets, search.values, parameters.direction, self.fit.seed, search.run
            )[0]
        except TiewiseError:  # the constraints leave it unknown
            data = -self.fit.surprise
        if problem.binding.reference:
            return excess + data > 0
        coefficients, other = model.coefficients, problem.with_ties(problem.modelled_ties(sparse))
        if model.taper:
            coefficients = coefficients - 2 * np.mean(
                model.taper.weights * (sparse.totals - model.taper.centre), 0
            )
        table = outcomes_of(other, can_join(other), np.random.default_rng(self.fit.seed), search.run)
        return excess + data - table.fit_at(coefficients)[0] > 0

    def _from_independence(self) -> None:
        """For a sound model with several modes, as where whole clusters of actors change outcome together.

        A taper keeps only the middle of that spread, so its maximum has far too much dependence, and chains
        that start there stick in one mode. From independence, each step leads to a model whose draws overlap
        those of the last, so the chains mix freely all the way if they do at the maximum.
        """
        self.fit.make_independent()
        self.search.interval = self.search.sweep
        seen, arrived = walk(self.search, partial(self.fit.look, None), _FROM_INDEPENDENCE, _WELL_MIXED)
        if not arrived:
            raise Unsettled(seen.deviations.sum(axis=2), False, True)
        self.fit.widened(None)
        self.fit.check_quickly(seen.deviations.sum(axis=2))


def _surround(seen: Look, basis: Floats) -> bool:
    """Whether reweighting can centre the draws on the data, which shows that a maximum exists."""
    centre = Draws.even(np.zeros((1, 1, *seen.deviations.shape[2:])))
    return find_maximum(Draws.even(seen.deviations), centre, basis) is not None
