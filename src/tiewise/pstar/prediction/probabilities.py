"""Tie probabilities: given all the other observed ties of the wave, or given none of them."""

from collections.abc import Iterator, Mapping

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.engine.statistics import TrackedGraph, outcome_changes
from tiewise.errors import TiewiseError
from tiewise.model.observed import Ties
from tiewise.model.space import Variable, hidden
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.logit.actor_kinds import averaged
from tiewise.pstar.logit.outcomes import MAX_JOINT, Outcomes, blocked_bits, variables
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import INDEPENDENT, Distribution
from tiewise.running import Run
from tiewise.terms.layers import Base

_WORK = 5_000_000
"""Couples times draws, which take about a second."""
_FEWEST_DRAWS, _MOST_DRAWS = 100, 1000
"""Whatever the work, a tie's probability rests on a number of networks between these."""
_EFFECTIVE_DRAWS = 100
"""For the slowest statistic. Single ties change much faster."""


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


def _toggle_probabilities(
    distribution: Distribution,
    tracked: TrackedGraph,
    ties: Mapping[Base, Couples],
    couples: Couples,
    together: list[Variable],
    observed_stay: bool = False,
    constraints: Constraints | None = None,
) -> Floats:
    """The probability that the first variable is not as in a state, summed over the other variables.

    With `observed_stay`, only over the unobserved ones. `constraints` replace the model's.
    """
    problem = distribution.problem
    stay, unobserved = problem.space.masks(couples, together)
    if observed_stay:
        stay |= ~(unobserved | 1)
    constraints = problem.constraints if constraints is None else constraints
    stay |= blocked_bits(constraints, [ties[base] for base in problem.binding.modelled], couples, together)
    status = (np.arange(1, 1 << len(together)) & stay[:, None] == 0).astype(np.int8)
    changes = outcome_changes(tracked, couples.source, couples.target, together)
    coefficients, blocks = distribution.coefficients, problem.frame.block[couples.source]
    if distribution.taper is not None or distribution.group_effects is not None:
        log_odds = changes @ coefficients + np.sum(
            changes * distribution.added_by_groups(blocks)[:, None], axis=2
        )
        if (taper := distribution.taper) is not None:
            away = (tracked.totals - taper.centre)[blocks, None]
            log_odds -= (taper.weights[blocks, None] * changes * (2 * away + changes)).sum(axis=2)
        changes, coefficients = log_odds[..., None], np.ones(1)
    table = Outcomes(changes, status, np.ones(len(couples)), blocks, blocks)
    return np.asarray(table.probabilities(coefficients)[0][:, ::2].sum(axis=1))


def _of_tie(present: Bools, toggled: Floats) -> Floats:
    return np.where(present, 1 - toggled, toggled)


def given_guesses(
    distribution: Distribution, base: Base, couples: Couples, constraints: Constraints | None = None
) -> Floats:
    """Each tie's probability in the data, with the unobserved ties of its own pair summed out."""
    problem = distribution.problem
    together = _variables(problem, base, problem.space.has_hidden)
    toggled = _toggle_probabilities(
        distribution, problem.tracked, problem.ties, couples, together, True, constraints
    )
    return _of_tie(couples.among(problem.ties[base]), toggled)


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
    require_single_ties(problem, "probabilities given the rest")
    problem.require_known_room("probabilities given the rest", 'Use given="none".')
    if not impute:
        return given_guesses(distribution, base, couples)
    together, present = _variables(problem, base, True), couples.among(problem.ties[base])
    draws, (odds, probabilities) = number_of_draws(len(couples)), np.zeros((2, len(couples)))
    for tracked, ties in completions(distribution, draws, seed, run):
        toggled = _toggle_probabilities(distribution, tracked, ties, couples, together, True)
        odds += toggled / np.maximum(1 - toggled, np.finfo(float).eps) / draws
        probabilities += _of_tie(couples.among(ties[base]), toggled) / draws
    return np.where(
        couples.among(problem.space.hidden(base)), probabilities, _of_tie(present, odds / (1 + odds))
    )


def given_other_pairs(distribution: Distribution, base: Base, couples: Couples) -> Floats:
    """Each tie's probability in the data, with the other ties of its own pair summed out."""
    problem = distribution.problem
    together = _variables(problem, base, True)
    toggled = _toggle_probabilities(distribution, problem.tracked, problem.ties, couples, together)
    return _of_tie(couples.among(problem.ties[base]), toggled)


def given_none(
    distribution: Distribution,
    base: Base,
    couples: Couples,
    independent: bool,
    seed: np.random.SeedSequence,
    run: Run,
) -> Floats:
    """Exact where dyads are `independent`. Otherwise, given the rest of each of many simulated networks."""
    problem = distribution.problem
    if independent and len(variables(problem, True)[0]) <= MAX_JOINT:
        return given_other_pairs(distribution, base, couples)
    draws, together = number_of_draws(len(couples)), _variables(problem, base, False)
    total: Floats = np.zeros(len(couples))
    for tracked in distribution.states(draws, seed, run, spacing=_EFFECTIVE_DRAWS / draws / INDEPENDENT):
        ties = problem.modelled_ties(tracked)
        present = couples.among(ties[base])
        if not problem.constraints.single_toggles:
            total += present
        else:
            total += _of_tie(present, _toggle_probabilities(distribution, tracked, ties, couples, together))
    # With no given tie and no limit, actors whom the terms do not tell apart have the same probabilities.
    modelled = problem.binding.modelled
    if not problem.constraints and {*problem.ties, *problem.marks} <= {*modelled, *map(hidden, modelled)}:
        total = averaged(problem.kinds, couples, total, problem.network.directed)
    return total / draws
