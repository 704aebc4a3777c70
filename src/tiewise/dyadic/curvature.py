"""How the effects' information H changes with the parameters.

The gradient of -log|H| / 2 is the term by which Laplace's approximation differs from the maximum over the
effects. It also gives the bias of estimates that stand beside fixed effects.
"""

from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.cells import scored
from tiewise.dyadic.design import Design
from tiewise.running import Run

_SCORE_STEP = 2e-3
"""Of the second differences of the scores, in log-odds: rounding and truncation are both near 1e-7."""


def determinant_gradient(design: Design, parameters: Floats, inverse: Floats, run: Run) -> Floats:
    """Of minus half the log-determinant: the scores' second derivatives, weighed by the covariances."""
    covariances = np.zeros((3, 3, len(design.outcomes)))
    for meeting in design.meetings:
        found = inverse.take(meeting.entries)
        covariances[meeting.predictors] += found
        if meeting.distinct:
            covariances[meeting.predictors[::-1]] += found
    odds, total = design.odds(parameters), np.zeros((3, len(design.outcomes)))
    pairs = list(combinations_with_replacement(range(3), 2))
    steps = np.exp([_SCORE_STEP * np.isin(range(3), pair) for pair in pairs])[:, :, None]
    for piece in design.pieces():
        run.check()
        scores = partial(scored, design.marginal, odds[:, piece], design.outcomes[piece])
        twice, own = 2 * scores()[0], covariances[:, :, piece]
        for (k, m), times in zip(pairs, steps, strict=True):
            weight = 2 * own[k, k] - own[k].sum(axis=0) if k == m else own[k, m]
            if weight.any():
                total[:, piece] += weight * (scores(times)[0] + scores(1 / times)[0] - twice)
    return design.gradient(total) / (2 * _SCORE_STEP**2)
