"""Proposals of a new spread, from a multivariate t that is fitted during warm-up.

The t is over *coordinates*: the log SD of each kind of effect, and Fisher's z of the correlation between
sender and receiver effects. In the spread itself the slope has no bound as the sender variance nears 0,
which makes a funnel that no t fits. The density of the coordinates is that of the spread times the
Jacobian, receiver SD / sender SD.
"""

import math
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats
from tiewise.compiling import callee, compiled
from tiewise.dyadic.posterior.log_density import SLOPE
from tiewise.model.actors.variances import RECEIVER, SENDER

PROPOSAL_FREEDOM = 5.0
"""Tails heavy enough for the log of an SD that may be 0."""
_LOCAL_SCALE = 1.7
"""Of a random-walk step, over the root of the dimensions: with the t's variance, near the usual 2.4."""


class SpreadProposal(NamedTuple):
    """That multivariate t."""

    centre: Floats
    precision: Floats
    dimensions: int
    paired: bool
    """Whether there are receiver effects."""


@compiled
def coordinates_of(spread: Floats) -> Floats:
    found = np.empty(len(spread))
    for k in range(len(spread)):
        found[k] = spread[k]
    found[SLOPE] = math.asinh(spread[SLOPE] * math.exp(spread[SENDER] - spread[RECEIVER]))
    found[RECEIVER] += math.log(math.cosh(found[SLOPE]))
    return found


@callee
def _log_density(proposal: SpreadProposal, point: Floats) -> float:
    distance = 0.0
    for a in range(len(point)):
        for b in range(len(point)):
            distance += (
                (point[a] - proposal.centre[a]) * proposal.precision[a, b] * (point[b] - proposal.centre[b])
            )
    return -(PROPOSAL_FREEDOM + proposal.dimensions) / 2 * math.log1p(distance / PROPOSAL_FREEDOM)


@callee
def propose(proposal: SpreadProposal, spread: Floats, drawn: Floats, local: bool) -> float:
    """Turn a draw of the t into a proposed spread, in place. Returns the log of Hastings' correction.

    A `local` proposal is centred on the present spread, in case the t was fitted badly.
    """
    present, correction = coordinates_of(spread), 0.0
    if local:
        for k in range(len(drawn)):
            drawn[k] = present[k] + (drawn[k] - proposal.centre[k]) * _LOCAL_SCALE / math.sqrt(
                proposal.dimensions
            )
    else:
        correction = _log_density(proposal, present) - _log_density(proposal, drawn)
    if proposal.paired:
        log_ratio, z = drawn[RECEIVER] - drawn[SENDER], drawn[SLOPE]
        correction += log_ratio - (present[RECEIVER] - present[SENDER])
        drawn[SLOPE] = math.tanh(z) * math.exp(log_ratio)
        drawn[RECEIVER] -= math.log(math.cosh(z))
    return correction
