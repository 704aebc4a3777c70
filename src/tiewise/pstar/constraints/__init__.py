"""Limits on the networks that a model can give.

A new constraint is a file with a subclass of `Constraint`, and its name in `reading.REGISTRY`.
"""

from tiewise.pstar.constraints.combined import Constraints
from tiewise.pstar.constraints.reading import read_constraints

__all__ = ["Constraints", "read_constraints"]
