"""Each observed dyad's own log-likelihood, for cross-validation where dyads are independent."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.bayes.log_density import log_sums
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import COMPATIBLE, OPEN, table_of, variables
from tiewise.pstar.problem import Problem

_UNOBSERVED, _IMPOSSIBLE, _FIXED = 2, 3, 4
"""The states of a tie after 0 and 1, as the dyadic models number them, so that `loo` can compare the two."""
_VALUES_PER_PIECE = 2_000_000
"""Dyads times draws."""


def observed_pairs(problem: Problem) -> Couples:
    """Those with a tie that was observed and could have been otherwise. Each has its lower node first."""
    space = problem.space
    known = (
        space.listed(wave, base) - space.hidden(base)
        for wave in problem.frame.waves
        for base in problem.binding.modelled
    )
    return stacked(known).ascending().distinct()


def observed_dyads(problem: Problem, pairs: Couples) -> pd.DataFrame:
    """In an order that does not depend on the roster's, and indexed by their position in `pairs`."""
    frame, network = problem.frame, problem.network
    ends, ids = np.array([pairs.source, pairs.target]), np.array(network.ids, object)
    turned = ids[frame.actor[ends[0]]] > ids[frame.actor[ends[1]]]
    named = Couples(*np.where(turned, ends[::-1], ends))
    table = pd.DataFrame(
        {
            "wave": pd.Index(network.wave_names)[frame.wave[pairs.source]].astype(str),
            "first": ids[frame.actor[named.source]],
            "second": ids[frame.actor[named.target]],
        }
    )
    for base in problem.binding.modelled:
        sides = (named, named.reversed()) if network.directed else (pairs, pairs)
        for side, couples in zip(("there", "back"), sides, strict=True):
            tied = couples.among(problem.ties[base])
            table[f"{base.name} {side}"] = np.select(
                [problem.space.keeps(base, couples), couples.among(problem.space.hidden(base))],
                [np.where(tied, _FIXED, _IMPOSSIBLE), _UNOBSERVED],
                tied.astype(int),
            )
    return table.sort_values(["wave", "first", "second"])


def log_likelihoods(
    problem: Problem, pairs: Couples, parameters: CoefficientMap, points: Floats
) -> Iterator[Floats]:
    """Dyads by draws, for some of the dyads at a time."""
    width = max(_VALUES_PER_PIECE // len(points) >> len(variables(problem, True)[0]), 1)
    for first in range(0, len(pairs), width):
        table = table_of(problem, pairs[first : first + width], joint=True)
        seen, every = (
            log_sums(table, parameters, least, 1).softmax(points)[2] for least in (COMPATIBLE, OPEN)
        )
        yield (seen - every).T
