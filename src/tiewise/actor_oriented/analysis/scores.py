"""Score-type tests for the method of moments (Schweinberger 2012).

A hypothesis sets some further coefficients to 0. Their statistics h then differ from their mean by chance
alone, but the fit has moved that mean. With g the model's own statistics and J their scores, the slopes of
E h and E g in the parameters are Cov(h, J) and Cov(g, J). So with B = Cov(h, J) Cov(g, J)⁻¹, an error in the
parameters leaves the mean of

    r = (h - E h) - B (g - E g)

at 0, to first order, and r' Cov(r)⁻¹ r follows a chi-square. Periods are independent given their starts, so r
is a sum of one part for each.
"""

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.batches import Batch
from tiewise.arrays import Bools, Floats

_CONSTANT = 1e-9
"""A statistic with a smaller standard deviation does not vary."""


def residual_weights(panel: Panel, batch: Batch, own: Bools, free: Bools, further: Floats) -> Floats:
    """Periods by tests by the batch's columns: what each period's statistics add to r.

    `further` holds the same for h. `own` marks the batch's columns that are the panel's, and `free` those of
    the panel's parameters that were estimated.
    """
    variances = np.diagonal(batch.variance, axis1=1, axis2=2)[:, own]
    spread = np.sqrt(panel.vector(variances))
    used = free & (spread > _CONSTANT)
    slopes = batch.derivative[:, :, own]
    of_own = panel.matrix(slopes[:, own])[np.ix_(used, used)] / np.outer(spread[used], spread[used])
    of_further = np.array([panel.vector(each) for each in (further @ slopes).swapaxes(0, 1)])
    through = np.zeros_like(of_further)
    through[:, used] = np.linalg.lstsq(of_own.T, (of_further[:, used] / spread[used]).T)[0].T / spread[used]
    weights = further.astype(float)
    weights[:, :, own] -= through[:, panel.slots].swapaxes(0, 1)
    return weights


def spread_of(weights: Floats, batch: Batch) -> Floats:
    """The standard deviation of each weighted sum of statistics; infinite for one that is constant."""
    spread = np.sqrt(np.abs(np.sum(weights @ batch.variance * weights, axis=(0, 2))))
    return np.where(spread > _CONSTANT, spread, np.inf)
