"""What a term of your own is made from. It is compiled and called exactly as a built-in one is."""

from tiewise.engine.graph import (
    Graph,
    count_shared,
    degree,
    find_shared,
    has,
    incoming,
    neighbour,
    outgoing,
    present,
    step,
)
from tiewise.engine.statistics import Kernel, Term
from tiewise.terms.context import Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.levels import factor
from tiewise.terms.registry import term

__all__ = [
    "Context",
    "Count",
    "Dependence",
    "Graph",
    "Kernel",
    "Term",
    "count_shared",
    "degree",
    "factor",
    "find_shared",
    "has",
    "incoming",
    "neighbour",
    "outgoing",
    "present",
    "step",
    "term",
]
