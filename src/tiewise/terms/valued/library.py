"""Importing this registers every valued term."""

from tiewise.terms.valued import pairs, structure, sums, thresholds  # noqa: F401
from tiewise.terms.valued.context import VALUED, ValuedContext

__all__ = ["VALUED", "ValuedContext"]
