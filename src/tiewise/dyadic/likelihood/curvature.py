"""Third derivatives of the likelihood, weighed by the covariance of the effects, whose information is H.

The gradient of -log|H| / 2 is the term by which Laplace's approximation differs from the maximum over the
effects. A like sum gives the bias of estimates that stand beside fixed effects.
"""

from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import observable_outcomes, observed_information, scored
from tiewise.running import Run

_SCORE_STEP = 2e-3
"""Of the second differences of the scores, in log-odds: rounding and truncation are both near 1e-7."""


def _predictor_covariances(design: Design, inverse: Floats) -> Floats:
    """Among each dyad's three linear predictors, from the effects' covariance: 3 by 3 by dyads."""
    covariances = np.zeros((3, 3, len(design.outcomes)))
    for meeting in design.meetings:
        found = inverse.take(meeting.entries)
        covariances[meeting.predictors] += found
        if meeting.distinct:
            covariances[meeting.predictors[::-1]] += found
    return covariances


def determinant_gradient(design: Design, parameters: Floats, inverse: Floats, run: Run) -> Floats:
    """Of minus half the log-determinant: the scores' second derivatives, weighed by the covariances."""
    covariances = _predictor_covariances(design, inverse)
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


def score_bias(design: Design, parameters: Floats, inverse: Floats, run: Run) -> Floats:
    """The vector a for which the bias of maximum likelihood is -inverse(information) a, to first order.

    A dyad whose linear predictors are estimated with the covariance C adds the sum over its outcomes of
    s p trace(C (s s' - J)) / 2, where p is the outcome's probability, s its scores and J its observed
    information. C holds the errors of the effects alone: they are many, and the coefficients few.
    """
    covariances, odds = _predictor_covariances(design, inverse), design.odds(parameters)
    total = np.zeros((3, len(design.outcomes)))
    for piece in design.pieces():
        run.check()
        for outcomes, applies in observable_outcomes(design.outcomes[piece]):
            scores, probability = scored(design.marginal, odds[:, piece], outcomes)
            bend = scores[:, None] * scores - observed_information(design.marginal, odds[:, piece], outcomes)
            trace = np.einsum("ijd,ijd->d", covariances[:, :, piece], bend)
            total[:, piece] += scores * (applies * probability * trace / 2)
    return design.gradient(total)
