"""The probability of a tie for kinds of pair, given the actors' effects but not the reverse tie.

It is as `model.kinds` defines it: over a posterior's draws, or at a maximum with the delta method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import TIE, UNOBSERVED, outcomes_of, scored
from tiewise.dyadic.prediction.delta_method import delta_covariance
from tiewise.dyadic.prediction.probabilities import uncertain_parameters
from tiewise.model.estimate import Estimate
from tiewise.model.kinds import (
    HISTORIES,
    Kind,
    KindProbabilities,
    earlier_ties,
    require_known_levels,
    stagings,
)
from tiewise.network import Couples
from tiewise.running import Run


@dataclass(frozen=True, eq=False)
class _Part:
    """The ties that one staging serves, each with its dyad's predictors."""

    design: Design
    shares: Floats
    """Histories by ties: the weights of a mean."""

    def means(self, parameters: Floats) -> Floats:
        design = self.design
        return self.shares @ scored(design.marginal, design.odds(parameters), design.outcomes)[1]

    def gradients(self, parameters: Floats) -> Floats:
        design = self.design
        scores, probabilities = scored(design.marginal, design.odds(parameters), design.outcomes)
        return np.array([design.gradient(scores * probabilities * own) for own in self.shares])


def kind_probabilities(model: Regression, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities:
    require_known_levels(kinds, model.levels)
    dyads, directed = model.dyads, model.specification.directed
    # An undirected tie is seen from both ends.
    dyad, end = np.nonzero((dyads.states if directed else dyads.states[:, [0, 0]]) < UNOBSERVED)
    couples = Couples(dyads.ends[dyad, end], dyads.ends[dyad, 1 - end])
    earlier = earlier_ties(dyads.frame, 0, model.specification.depth > 0)
    kept = (couples if directed else couples.ascending()).among(earlier)
    histories = np.array([~kept, kept], float)
    counts = histories.sum(axis=1)
    shares = histories / np.maximum(counts, 1)[:, None]
    # The outcome whose probability is wanted: this tie, whatever the reverse is.
    states = np.maximum(dyads.states[dyad], UNOBSERVED)
    states[np.arange(len(dyad)), end if directed else 0] = TIE
    outcomes = outcomes_of(*states.T)

    draws = uncertain_parameters(estimate)
    found = np.zeros((len(draws), len(kinds), len(HISTORIES)))
    jacobian = np.zeros((len(kinds), len(HISTORIES), model.design.size))
    with Run("Probabilities", n_jobs=1) as run:
        for k, kind in enumerate(kinds):
            for staging in stagings(model.network, kind):
                run.report(k / len(kinds))
                if not len(rows := np.flatnonzero(staging.serves(dyads.frame, couples))):
                    continue
                design = model.design_for(staging.network, dyads, model.effects).within(dyad[rows])
                part = _Part(replace(design, outcomes=outcomes[rows]), shares[:, rows])
                found[:, k] += [*map(part.means, draws)]
                if estimate.draws is None:
                    jacobian[k] += part.gradients(draws[0])
        if estimate.draws is None:
            covariance = delta_covariance(model, estimate, jacobian.reshape(found[0].size, -1), run)
        else:
            covariance = np.cov(found.reshape(len(draws), -1), rowvar=False)
    values = np.where(counts > 0, found.mean(axis=0), np.nan)
    given = "the two actors' own effects" if len(model.design.kind) else ""
    return KindProbabilities(values[:, None], covariance, counts[None] / (1 if directed else 2), given)
