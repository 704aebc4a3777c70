"""The bias of p1's and j1's coefficients, which stand beside two fixed effects for each actor.

Among n actors the bias and the standard error are both of order 1 / n, so a larger network does not help,
and with more groups only the standard error shrinks. Intervals and tests are centred on the estimate less
its first-order bias.
"""

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.likelihood.curvature import score_bias
from tiewise.dyadic.likelihood.design import Design
from tiewise.errors import listing
from tiewise.model.estimate import Limit
from tiewise.running import Run

_LONE_TIE = 0.83
"""See `lone_tie_bias`."""


def finite_score_bias(design: Design, parameters: Floats, inverse: Floats, finite: Bools, run: Run) -> Floats:
    """As `score_bias`, for the effects that are `finite`. It uses up `inverse`."""
    for group in design.groups:
        size, first = group.stop - group.start, design.address[group.start] + group.start
        block = inverse[first : first + size**2].reshape(size, size)
        block[~finite[group]] = block[:, ~finite[group]] = 0
    return score_bias(design, parameters, inverse, run)


def lone_tie_bias(design: Design) -> Floats:
    """By effect, what the first order misses because density averages the finite effects alone.

    For a Poisson count k of ties with mean m, the first order takes log(k) + 1 / (2k), nearly
    digamma(k + 1), for log(m). Given k > 0, that is too large by p(1) (exp(m) E1(m) + log(m) + 0.577) / m,
    where p(1) is the probability of one tie. The factor is 0.65 to 1.17 for means of 3 to 1, at which most
    lone ties arise. So an effect with one tie is lowered by a constant, and one with one non-tie raised.
    """
    ties, non_ties = design.tie_counts()
    return np.asarray(_LONE_TIE * ((ties == 1).astype(float) - (non_ties == 1)))


def bias_notes(names: tuple[str, ...], corrected: Floats, limit: Limit | None) -> tuple[str, ...]:
    values = [limit.value(unit, corrected) for unit in np.eye(len(names))] if limit else corrected
    finite = [f"{name} {value:.3g}" for name, value in zip(names, values, strict=True) if np.isfinite(value)]
    if not finite:
        return ()
    return (
        "With fixed effects, maximum likelihood is biased. The intervals and p-values are centred on the "
        f"estimates corrected for that: {listing(finite, len(finite))}.",
    )
