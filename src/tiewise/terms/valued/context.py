"""How a formula is bound when ties have values.

A name is looked for among the valued terms. Failing that, a binary term that only describes a pair becomes
the sum of the values, weighted by what it says of each pair. Inside `B()`, terms are binary again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tiewise.errors import suggestion
from tiewise.formula import Call
from tiewise.terms.context import OF_VALUES, Context
from tiewise.terms.count import Count
from tiewise.terms.layers import Base, Cut
from tiewise.terms.registry import REGISTRY, Build, Definition, Suits
from tiewise.terms.valued.references import Reference

VALUED: dict[str, Definition] = {}
PAIR_TERM = "term of a pair"
"""The entry of `VALUED` that takes any call of a binary term."""
_OPERATORS = ("offset", "Offset", "ByWave", "ByGroup", "N", "Sum", "Label", "For", "I", "Passthrough")
"""They rename, scale and add their terms, whatever those count."""


@dataclass(frozen=True, eq=False)
class ValuedContext(Context):
    reference: Reference = field(kw_only=True)
    binary: bool = False
    """Whether terms are binary here. They then count on the ties within `between`."""
    between: tuple[float, float] | None = None
    """None is every value but 0."""

    def base(self, lag: int = 0, relation: str | None = None) -> Base:
        base = super().base(lag, relation)
        if self.between is None or base.name not in self.relations:
            return base
        return Cut(base.name, base.lag, low=self.between[0], high=self.between[1])

    @property
    def values(self) -> Base:
        """The layer that a term of values reads."""
        return Cut(self.base().name, role="values")

    def within(self, between: tuple[float, float] | None = None) -> "ValuedContext":
        return replace(self, binary=True, between=between)

    def require_no_negatives(self, what: str) -> None:
        if self.reference.least < 0:
            raise self.error(f"{what} needs values of 0 or more. Shift the scale so that it starts at 0.")

    def _bind_call(self, call: Call) -> list[Count]:
        if self.binary and call.name in OF_VALUES:
            raise self.error(
                f"{call.name} is a term of values, and B, S, F, Symmetrize, Form and their like take terms "
                "of ties that are present or absent. For the values of some pairs, multiply it by a term of "
                'pairs, as in sum:nodematch("a"). For a threshold, write B(~terms, ~atleast(2)).'
            )
        if self.binary or call.name in _OPERATORS:
            return super()._bind_call(call)
        if call.name == ":":
            call = replace(call, name="interaction", arguments=(call.arguments,))
        if call.name in VALUED:
            return self._built(VALUED[call.name], call)
        if call.name in REGISTRY or call.name in self.frame.network.attributes:
            return self._built(VALUED[PAIR_TERM], Call(call.name, call.span, (call,)))
        advice = suggestion(call.name, [*VALUED, *REGISTRY]) or " See the manual's page on valued ties."
        raise self.error(f"There is no term {call.name!r} for ties with values.{advice}")


def valued_term(
    example: str, *, suits: Suits = "any", temporal: bool = False, instead: str = ""
) -> Callable[[Build], Build]:
    """As `term`, for the registry of valued terms."""

    def register(build: Build) -> Build:
        name = example.partition("(")[0]
        VALUED[name] = Definition(name, build, example, suits, temporal, instead)
        return build

    return register
