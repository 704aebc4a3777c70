"""Fixed effects with no observed tie, such as a non-respondent's as a sender.

In p1 such an effect touches the likelihood through reciprocity alone. Left free, it fits the noise in the
ties that its actor receives, mostly runs to infinity, and biases reciprocity. So it is not estimated. It is
held at the mean of its group's finite effects of that kind, which does not depend on the roster's order.
"""

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.model.actors.variances import RECEIVER, SENDER

_TOLERANCE = 0.02
"""The standard deviation of such an effect around that mean. With less, rounding would swamp the ridge."""


def unseen_effects(design: Design) -> Bools:
    return np.asarray(np.add(*design.tie_counts()) == 0)


def from_average(design: Design) -> dict[int, Floats]:
    """The contrasts of a `Penalty` that holds them."""
    unseen, finite = unseen_effects(design), np.minimum(*design.tie_counts()) > 0
    contrasts = {}
    for group in design.groups:
        parts = []
        for of_kind in (design.kind[group] == kind for kind in (SENDER, RECEIVER)):
            held, peers = np.flatnonzero(unseen[group] & of_kind), finite[group] & of_kind
            if len(held) and peers.any():
                parts.append((held[:, None] == np.arange(len(peers))) - peers / peers.sum())
        if parts:
            contrasts[group.start] = np.vstack(parts) / _TOLERANCE
    return contrasts
