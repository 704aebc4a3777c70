"""What the constraints that keep numbers of ties as observed have in common."""

from tiewise.arrays import Ints
from tiewise.errors import DataError
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.protocol import Constraint, log_binomial
from tiewise.terms.layers import Base


class FixedCounts(Constraint):
    """The couples fall into sets, and each set keeps its number of ties."""

    single_toggles = False

    def counts(self, couples: Couples) -> Ints:
        """How many of these are in each set."""
        raise NotImplementedError

    def sizes(self, space: SampleSpace, base: Base) -> Ints:
        """How many free couples are in each set."""
        raise NotImplementedError

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        if space.has_hidden:
            raise DataError(
                f"With unobserved ties, {self.words} would be unknown. Use bd(maxout=), "
                "or remove those who did not answer from the data."
            )
        return ties

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> float | None:
        if conditional:
            return 0.0
        return float(log_binomial(self.sizes(space, base), self.counts(ties - space.frozen(base))).sum())
