"""What checks may ask of a model of values, besides what they ask of any model."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

from tiewise.arrays import Floats
from tiewise.model.estimate import Estimate

if TYPE_CHECKING:
    from tiewise.terms.valued.references import Reference


@runtime_checkable
class Valued(Protocol):
    """It models one relation."""

    @property
    def measure(self) -> "Reference": ...

    def expected_values(self, estimate: Estimate, wave: int, given_rest: bool, seed: int) -> Floats:
        """For `modelled_couples`, by two: the mean value, and the probability that it is not 0.

        Each is given no other value of its wave or, if `given_rest`, all the other observed ones.
        """
