"""The outcomes of a row of `outcomes` when ties have values: every value of a couple, or of both of a dyad.

An outcome's log-odds against the one in the data are θ·δ plus the log ratio of their reference weights.
"""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.values import value_changes, values_of
from tiewise.network import Couples
from tiewise.pstar.problem import Problem
from tiewise.terms.valued.references import Reference

_FEW_VALUES, _MOST_OUTCOMES = 11, 4_000_000
"""Dyads are enumerated on any scale up to 0 to 10, and otherwise if that takes about a second or less."""


def dyads_affordable(problem: Problem, reference: Reference) -> bool:
    """Dyads with no tie are alike, but for the kinds of their actors."""
    values, kinds = len(reference.listed), int(problem.binding.kinds.max()) + 1
    dyads = min(problem.space.couples // 2, sum(map(len, problem.ties.values())) + kinds**2)
    return values <= _FEW_VALUES or dyads * values**2 <= _MOST_OUTCOMES


def value_outcomes(
    problem: Problem, reference: Reference, couples: Couples, both_ways: bool
) -> tuple[Floats, Ints, Floats]:
    """By couple and outcome: the changes; the variables that differ, as bits; and the log ratio of weights.

    The outcomes follow `reference.listed`, with the reverse's value varying slowest. For a single couple, the
    step to the next value comes first, since it shows the usual size of each change. Bits of 0 mark an
    outcome to be left out: that in the data, a repeat, or one that the reference does not allow.
    """
    graph, listed = problem.tracked.graph, reference.listed
    own = values_of(graph, couples.source, couples.target)[:, None]
    tried = np.broadcast_to(listed, (len(couples), len(listed)))
    if not both_ways:
        tried = np.hstack([np.where(own < listed[-1], own + 1, own - 1), tried])
    changes = value_changes(problem.tracked, couples.source, couples.target, tried, both_ways)

    def compared(own: Ints) -> tuple[Ints, Floats]:
        allowed = (tried == own) | (tried != 0) | (not reference.nearest_to_zero)
        ratios = reference.log_weights(tried) - reference.log_weights(own)
        return (tried != own).astype(np.int64), np.where(allowed, ratios, np.nan)

    differs, ratios = compared(own)
    if both_ways:
        back_differs, back_ratios = compared(values_of(graph, couples.target, couples.source)[:, None])
        differs = (differs[:, None] | back_differs[..., None] << 1).reshape(changes.shape[:2])
        ratios = (ratios[:, None] + back_ratios[..., None]).reshape(changes.shape[:2])
    else:
        differs[:, 1:] *= tried[:, 1:] != tried[:, :1]
    return changes, np.where(np.isnan(ratios), 0, differs), np.nan_to_num(ratios)
