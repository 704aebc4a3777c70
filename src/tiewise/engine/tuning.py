"""Fitting the mixture of moves to the network as it stands.

A removal is accepted when the reverse addition is likely to be proposed. So the weights of the additions are
those under which the present ties are most likely, each given the rest.
"""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import compiled
from tiewise.engine.graph import Graph
from tiewise.engine.native import Float64s, Int64s, Struct
from tiewise.engine.proposals import (
    BUSY_BOTH,
    BUSY_FIRST,
    BUSY_SECOND,
    CLOSE,
    END,
    REMOVE,
    RETURN,
    REVIVE,
    THIN,
    WITHIN,
    Proposal,
    proposal_probabilities,
)
from tiewise.engine.updates import consider, listed_ties

_TIES = 400
"""About how many ties are surveyed. Any weights give a valid chain, so rough ones will do."""
_ITERATIONS = 15
"""Of the EM algorithm for the weights of a mixture."""
_LEAST = 0.02
"""A move with less weight than this is not worth working out at every step."""
_CLOSING_BONUS = 1.5
"""Ties in triangles are the slowest to change, so they repay more than their share. Chosen by trial."""
_MOST_THINNING = 0.5
"""With two modes. It saved a fifth to a third of the steps on a debate of 337 speakers and 54 topics."""
_EXTRA_NEW, _EXTRA_LIKELY, _SHARE_OF_KEPT = 5, 3, 0.05
"""Effort, counted in ties, that keeps a move in use when its list is nearly empty. Chosen by trial."""


class _Survey(Struct):
    ties: int
    ends: Int64s
    probabilities: Float64s


@compiled
def _survey(proposal: Proposal, graph: Graph, survey: _Survey) -> None:
    """For each tie and move: the probability that the move would bring the tie back."""
    for move in range(proposal.moves):
        proposal.weights[move] = 1.0
        kinds = 4 if move == CLOSE and graph.directed else 1
        for tie in range(survey.ties):
            base, i, j = survey.ends[3 * tie], survey.ends[3 * tie + 1], survey.ends[3 * tie + 2]
            consider(graph, base, i, j)
            for sides in range(kinds):
                probability = proposal_probabilities(proposal, graph, base, sides, i, j)[1]
                survey.probabilities[tie * proposal.moves + move] += probability / kinds
        proposal.weights[move] = 0.0


def list_sizes(proposal: Proposal, graph: Graph) -> Ints:
    """The numbers of couples that REMOVE, END and REVIVE draw from."""
    return np.asarray(graph.tie_count[proposal.lists].sum(axis=0))


def fitted_weights(proposal: Proposal, graph: Graph, useful: Floats) -> Floats:
    """Weights for the moves where `useful` is 1.

    Likely couples get effort in proportion to their rarer state: most ties of a stable network stay anyway.
    """
    new, kept, ended = list_sizes(proposal, graph)
    adding = useful * (np.arange(proposal.moves) >= RETURN)
    weights: Floats = np.zeros(proposal.moves)
    if adding.any():
        weights = _addition_weights(proposal, graph, adding / adding.sum())
        weights[REMOVE] = weights.sum()
        weights *= (new + _EXTRA_NEW) / weights[REMOVE]
        if proposal.two_mode and useful[CLOSE]:
            weights = _with_thinning(weights)
    weights[[END, REVIVE]] = useful[REVIVE] * (min(kept, ended) + _SHARE_OF_KEPT * kept + _EXTRA_LIKELY)
    return np.asarray(weights / weights.sum())


def _with_thinning(weights: Floats) -> Floats:
    """Where ties crowd on some nodes, those with few are seldom visited, yet decide the terms of degrees.

    THIN with uniform additions visits them all alike. They get effort as far as the additions follow degrees.
    """
    share = _MOST_THINNING * weights[[BUSY_FIRST, BUSY_SECOND, BUSY_BOTH]].sum() / weights[REMOVE]
    mixed = (1 - share) * weights
    mixed[[THIN, WITHIN]] += share * weights[REMOVE]
    return np.asarray(mixed)


def _addition_weights(proposal: Proposal, graph: Graph, even: Floats) -> Floats:
    lists = [listed_ties(graph, layer) for layer in proposal.lists[:, REMOVE]]
    stride = 1 + sum(map(len, lists)) // _TIES
    ends = np.vstack([np.insert(ties[::stride], 0, base, axis=1) for base, ties in enumerate(lists)])
    survey = _Survey(ties=len(ends), ends=ends, probabilities=np.zeros((len(ends), proposal.moves)))
    _survey(proposal.sharing(weights=np.zeros(proposal.moves)), graph, survey)
    weights = even
    for _ in range(_ITERATIONS):
        credit = weights * ((1 / (survey.probabilities @ weights)) @ survey.probabilities) + even
        weights = credit / credit.sum()
    weights[weights < _LEAST] = 0
    weights[CLOSE] *= 1 if proposal.two_mode else _CLOSING_BONUS
    # Only the first partition reaches every couple, and two-paths may yet come to matter.
    weights[[WITHIN, CLOSE]] += _LEAST * (even[[WITHIN, CLOSE]] > 0)
    return weights


def returned_share(proposal: Proposal, graph: Graph) -> float:
    """The share of the first base's ties that have a reverse, among those of REMOVE and END."""
    ties = np.vstack([listed_ties(graph, layer) for layer in proposal.lists[0, :REVIVE]]).astype(np.int64)
    if not len(ties):
        return 0.0
    keys, reverses = np.sort(ties[:, 0] << 32 | ties[:, 1]), ties[:: 1 + len(ties) // _TIES] @ [1, 1 << 32]
    return float(np.mean(keys.take(np.searchsorted(keys, reverses), mode="clip") == reverses))
