"""Where counts have no upper bound, the likelihood's sums stop at a value whose weight is nil."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tiewise.errors import ConvergenceError
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import can_join
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run
from tiewise.terms.count import Dependence

_NIL = 1e-6
"""What the last value may add to the sum over pairs of the squared values. Later ones add about as little."""
_WIDENINGS = 4
"""The last value can grow to 16 times the first choice, which is already well past the data."""


def sums_far_enough(distribution: Distribution, run: Run) -> bool:
    """Whether the last value of the likelihood's sums has no weight to speak of."""
    problem, reference = distribution.problem, distribution.problem.binding.reference
    if reference is None or reference.most is not None:
        return True
    joint = problem.dependence is Dependence.DYAD and can_join(problem)
    table = outcomes_of(replace(problem, by_block=True), joint, np.random.default_rng(0), run)
    logits = table.changes @ (distribution.coefficients + distribution.added_by_groups(table.wave))[..., None]
    probabilities = replace(table, changes=logits).probabilities(np.ones(1))[0]
    last = probabilities[:, -1]
    if joint:
        square = probabilities.reshape(len(last), len(reference.listed), -1)
        last = square[:, -1].sum(axis=1) + square[:, :, -1].sum(axis=1)
    return bool(table.weight @ last * reference.last**2 < _NIL)


def wider_problems(problem: Problem) -> Iterator[Problem]:
    """The problem, and then the same with sums that go ever further."""
    binding, reference = problem.binding, problem.binding.reference
    assert reference is not None
    yield problem
    for times in range(1, _WIDENINGS + 1):
        yield replace(problem, binding=replace(binding, reference=replace(reference, reach=2**times)))
    raise ConvergenceError(
        f"The model gives weight to values of over {reference.last << _WIDENINGS:,}, where the data have "
        f"{reference.highest:,} at most, so its sums do not end. If the values have a highest possible "
        "one, use a Binomial or DiscUnif reference. Otherwise count in larger units, or use fewer terms."
    )
