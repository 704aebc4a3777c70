"""Tie probabilities: given all the other observed ties of the wave, or given none of them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.engine.statistics import TrackedGraph, outcome_changes
from tiewise.errors import TiewiseError
from tiewise.model.observed import Ties
from tiewise.model.space import Variable
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.logit.outcomes import MAX_JOINT, variables
from tiewise.pstar.prediction.choices import Choices, InState
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run
from tiewise.terms.layers import Base

_WORK = 5_000_000
"""Couples times draws, which take about a second."""
_FEWEST_DRAWS, _MOST_DRAWS = 100, 1000
"""Whatever the work, the networks allowed for a tie's probability are between these."""


def tie_changes(problem: Problem, base: Base, couples: Couples) -> Floats:
    """Couples by statistics: the change when each tie goes from absent to present."""
    variable = problem.binding.modelled.index(base), False
    changes = outcome_changes(problem.tracked, couples.source, couples.target, [variable])[:, 0]
    return np.where(couples.among(problem.ties[base])[:, None], -changes, changes) + 0.0


def require_single_ties(problem: Problem, wanted: str) -> None:
    if not problem.constraints.single_toggles:
        raise TiewiseError(
            f"With {problem.constraints.words}, a tie can only take the place of another, so the other ties "
            f"decide it and there are no {wanted}. A coefficient is the log odds ratio of such an exchange: "
            "see summary(odds_ratios=True). Or fit again with edges in the formula and no constraint but "
            "bd(maxout=)."
        )


def require_known_rest(problem: Problem) -> None:
    require_single_ties(problem, "probabilities given the rest")
    problem.require_known_room("probabilities given the rest", 'Use given="none".')


def number_of_draws(couples: int) -> int:
    return int(np.clip(_WORK // max(couples, 1), _FEWEST_DRAWS, _MOST_DRAWS))


def completions(
    distribution: Distribution, n: int, seed: np.random.SeedSequence, run: Run
) -> Iterator[tuple[TrackedGraph, Ties]]:
    """The data with their unobserved ties drawn from the model, given the observed ones."""
    for tracked in distribution.states(n, seed, run, conditional=True):
        yield tracked, distribution.problem.modelled_ties(tracked)


def _variables(problem: Problem, base: Base, joint: bool) -> list[Variable]:
    """A tie, and if `joint` the other ties of its pair after it, where they are few enough to enumerate."""
    own, every = (problem.binding.modelled.index(base), False), variables(problem, True)[0]
    return [own, *(other for other in every if other != own and joint and len(every) <= MAX_JOINT)]


class GivenOtherPairs:
    """The probabilities of some couples' ties, with the other ties of each one's pair summed out.

    `summed` can leave out those of other relations, as it does if they are too many to enumerate, or all.
    """

    def __init__(
        self,
        problem: Problem,
        base: Base,
        couples: Couples,
        summed: Literal["pair", "reverse", "none"] = "pair",
    ) -> None:
        number, together = problem.binding.modelled.index(base), variables(problem, True)[0]
        if summed == "reverse" or len(together) > MAX_JOINT:
            together = [variable for variable in together if variable[0] == number]
        if summed == "none":
            self._choices, self._places = (
                Choices(problem, couples, [(number, False)]),
                np.arange(len(couples)),
            )
        else:
            keys, rows = np.unique(couples.ascending().keys, return_inverse=True)
            self._choices = Choices(problem, Couples.from_keys(keys), together)
            reverse = (couples.source > couples.target) & problem.network.directed
            self._places = (together.index((number, False)) + reverse) * len(keys) + rows
        self.given, self.given_data = self._choices.given, self._choices.given_data

    def by_couple(self, values: Array) -> Array:
        """From variables by pairs."""
        return values.ravel().take(self._places)

    def probabilities(self, given: InState, distribution: Distribution) -> Floats:
        return self.by_couple(given.tied(distribution))


def rest_choices(
    problem: Problem, base: Base, couples: Couples, constraints: Constraints | None = None
) -> Choices:
    """Each couple's tie as the first variable, with the unobserved ties of its own pair."""
    return Choices(problem, couples, _variables(problem, base, problem.space.has_hidden), True, constraints)


def given_guesses(
    distribution: Distribution, base: Base, couples: Couples, constraints: Constraints | None = None
) -> Floats:
    """Each tie's probability in the data, with the unobserved ties of its own pair summed out."""
    given = rest_choices(distribution.problem, base, couples, constraints).given_data()
    return np.asarray(given.tied(distribution)[0])


def given_rest(
    distribution: Distribution,
    base: Base,
    couples: Couples,
    impute: bool,
    seed: np.random.SeedSequence,
    run: Run,
) -> Floats:
    """Each tie's probability given the other observed ties: expit(θ·δ), where none is unobserved.

    The unobserved ties of its own pair are summed out. With `impute`, so are the others, by simulation: the
    odds of toggling an observed tie are the mean of those odds over draws of the unobserved ties, given all
    the observed ones. Without it they keep the guesses that pseudolikelihood was fitted to.
    """
    problem = distribution.problem
    require_known_rest(problem)
    if not impute:
        return given_guesses(distribution, base, couples)
    choices, present = rest_choices(problem, base, couples), couples.among(problem.ties[base])
    draws = number_of_draws(len(couples) // len(problem.frame.waves))
    odds, probabilities = np.zeros((2, len(couples)))
    for tracked, ties in completions(distribution, draws, seed, run):
        given = choices.given(tracked, ties)
        toggled = given.toggled(distribution)[0]
        odds += toggled / np.maximum(1 - toggled, np.finfo(float).eps) / draws
        probabilities += np.where(given.present[0], 1 - toggled, toggled) / draws
    observed = np.where(present, 1, odds) / (1 + odds)
    return np.where(couples.among(problem.space.hidden(base)), probabilities, observed)
