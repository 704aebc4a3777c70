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

    def sizes(self) -> Ints:
        """How many couples are in each set."""
        raise NotImplementedError

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        if space.has_hidden:
            raise DataError(
                f"With unobserved ties, {self.words} would be unknown. Use bd(maxout=), "
                "or remove those who did not answer from the data."
            )
        return ties

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> float:
        if conditional:
            return 0.0
        frozen = space.frozen(base)
        return float(log_binomial(self.sizes() - self.counts(frozen), self.counts(ties - frozen)).sum())
