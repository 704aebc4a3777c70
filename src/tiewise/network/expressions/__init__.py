"""Expressions in R's syntax, such as `age < 15 & !is.na(sex)`, evaluated on arrays.

Only the operators and functions listed here exist, and nothing is run as Python or R.
"""

from tiewise.network.expressions.evaluator import Evaluator, evaluate
from tiewise.network.expressions.vectors import Vector

__all__ = ["Evaluator", "Vector", "evaluate"]
