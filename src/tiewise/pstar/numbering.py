"""Numbering the nodes of large blocks so that those who are likely to be tied lie together.

A chain visits a large network a window of consecutive nodes at a time. It is quick when both ends of most
ties lie in one window, which then stays in the processor's cache. A roster need not be in such an order.

Only `Nodes.actor` changes, so whatever goes through `Nodes` to and from actors is as it was. A term or a
constraint that reads the roster's order calls `Nodes.require_roster_order`, and the order is then kept.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.model.classes import refined
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Dependence
from tiewise.terms.nodes import Nodes, OrderMatters

_LARGE_BLOCK = 1500
"""Smaller blocks fit the cache in any order."""
_NEAR = 200
"""Two nodes whose numbers differ by less are mostly in one window."""
_ENOUGH, _WORTHWHILE = 0.7, 0.1
"""With this share of the ties between near nodes no other order is tried, and one must add this much."""


def well_numbered(frame: Nodes, problem_on: Callable[[Nodes], Problem]) -> Problem:
    """The problem on these nodes, renumbered if that speeds up its chains. Two modes have no windows."""
    problem = problem_on(frame)
    if frame.block_sizes.max() <= _LARGE_BLOCK or frame.network.two_mode:
        return problem
    if (order := _best_order(problem)) is None:
        return problem
    try:
        return problem_on(frame.reordered(order))
    except OrderMatters:
        return problem


def _best_order(problem: Problem) -> Ints | None:
    """The nodes, block by block; or None if they are as well left."""
    links = stacked([*problem.ties.values(), *filter(None, [problem.likely])])
    roster = np.arange(problem.frame.nodes)
    if len(links) < problem.frame.nodes // 10:
        # Too few ties to tell, as where a simulation starts from none.
        order = _by_attributes(problem)
        return None if np.array_equal(order, roster) else order

    def by_ties(problem: Problem) -> Ints:
        from tiewise.pstar.communities import by_communities

        return by_communities(links, problem.frame.block)

    best, share = None, _share_near(roster, links)
    # Where dyads are independent the fit is exact, and finding communities would take far longer.
    dependent = problem.dependence is Dependence.NETWORK or problem.constraints
    for ordering in (_by_attributes, by_ties) if dependent else (_by_attributes,):
        if share >= _ENOUGH:
            break
        if (own := _share_near(order := ordering(problem), links)) > share + _WORTHWHILE:
            best, share = order, own
    return best


def _share_near(order: Ints, links: Couples) -> float:
    number = np.empty_like(order)
    number[order] = np.arange(len(order))
    return float(np.mean(abs(number[links.source] - number[links.target]) < _NEAR))


def _by_attributes(problem: Problem) -> Ints:
    """By the matched attribute with most values, such as class, within any that holds it, such as school."""
    cells = sorted((cell for subset, cell in problem.partitions.items() if len(subset) <= 1), key=np.max)
    finest = cells[-1]
    nested = [cell for cell in cells if refined(finest, cell).max() == finest.max()]
    # Cells are taken as they first appear, so a roster that lists them one by one stays as it is.
    return np.lexsort([*(pd.factorize(cell)[0] for cell in reversed(nested)), problem.frame.block])
