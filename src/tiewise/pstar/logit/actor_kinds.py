"""Nodes that no term tells apart. One pair of two such kinds can stand for all the others."""

from collections.abc import Callable

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.model.classes import of_kinds, refined
from tiewise.model.observed import Ties
from tiewise.network import Couples
from tiewise.pstar.problem import Problem

_MOST_KINDS = 2_000
"""A table of more kinds by kinds would cost more than it saves."""


def by_answers(problem: Problem) -> tuple[Ints, Ties]:
    """The kinds with non-respondents set apart, and the marks on those couples that kinds do not explain.

    A non-respondent's couples are all hidden or all frozen, so they too are alike within two kinds.
    """
    frame, kinds, directed = problem.frame, problem.kinds, problem.network.directed
    for couples in problem.space.marks.values():
        sent = couples.sent(frame.nodes, directed)
        # Those who skipped a few questions would each make a kind.
        if (silent := 4 * sent > frame.partners()).any():
            kinds = refined(kinds, sent * silent)
    sizes, marks = np.bincount(kinds), dict(problem.marks)
    if kinds is problem.kinds or len(sizes) > _MOST_KINDS:
        return problem.kinds, marks
    for mark, couples in problem.space.marks.items():
        cell = (kinds * len(sizes))[couples.source] + kinds[couples.target]
        marked = np.bincount(cell, minlength=len(sizes) ** 2).reshape(len(sizes), -1)
        whole = (marked if directed else marked + marked.T) == np.outer(sizes, sizes) - np.diag(sizes)
        marks[mark] = couples[~whole.ravel()[cell]]
    return kinds, marks


def averager(kinds: Ints, couples: Couples, directed: bool) -> Callable[[Floats], Floats]:
    """What replaces each couple's value by the mean over the couples of the same two kinds."""
    combinations = of_kinds(kinds, couples)
    alike = np.unique((combinations if directed else combinations.ascending()).keys, return_inverse=True)[1]
    return lambda values: np.asarray((np.bincount(alike, values) / np.bincount(alike))[alike])
