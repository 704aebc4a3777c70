"""What a user asks for, and its formulas as terms of the p* models."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tiewise.errors import DataError, FormulaError, TiewiseError, listing
from tiewise.formula import Call, Formula, Value, parse
from tiewise.model.timing import deepest_lag
from tiewise.network import Network
from tiewise.network.expressions.functions import OF_COLUMNS, OF_VALUES


class Traits(NamedTuple):
    """What sets a family of dyadic regressions apart."""

    marginal: bool
    """Whether `mu` is the log-odds of a tie whatever the reciprocity, as in the j family."""
    random: bool
    """Whether the actors' effects are random."""
    directed: bool


TRAITS = {
    "p1": Traits(marginal=False, random=False, directed=True),
    "j1": Traits(marginal=True, random=False, directed=True),
    "p2": Traits(marginal=False, random=True, directed=True),
    "j2": Traits(marginal=True, random=True, directed=True),
    "b2": Traits(marginal=False, random=True, directed=False),
}
ACTOR_PARTS = ("sender", "receiver", "actor")
PARTS = (*ACTOR_PARTS, "density", "reciprocity")

_ACTOR_TERMS = {f"node{end}{kind}": kind for end in ("", "o", "i") for kind in ("cov", "factor")}
_GIVE_CATEGORIES = ("factor", "as.factor", "cut", "paste", "paste0", "as.character")
_FEWEST_CODES, _MOST_CODES = 3, 10
"""So many whole numbers may stand for categories. With two, a slope and a factor are the same model."""


@dataclass(frozen=True, eq=False)
class Specification:
    family: str
    texts: Mapping[str, str]
    """The formula of each of the `PARTS` that has one."""
    center: bool
    actor_effects: bool = True
    group_effects: bool = True
    priors: Mapping[str, str] | str = field(default_factory=dict)
    lag: int | None = 0
    """When changing attributes are read, where their terms do not say. With None, such a term asks."""

    @property
    def marginal(self) -> bool:
        return TRAITS[self.family].marginal

    @property
    def random(self) -> bool:
        return TRAITS[self.family].random

    @property
    def directed(self) -> bool:
        return TRAITS[self.family].directed

    @property
    def parts(self) -> tuple[str, ...]:
        return ("sender", "receiver", "density", "reciprocity") if self.directed else ("actor", "density")

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return {part: parse(text) for part, text in self.texts.items()}

    @property
    def reads_earlier_ties(self) -> bool:
        return any(map(_reads_earlier_ties, self.formulas.values()))

    @cached_property
    def depth(self) -> int:
        """How many earlier waves the predictors look back."""
        return max(deepest_lag(tuple(self.formulas.values())), int(self.reads_earlier_ties), self.lag or 0)

    def check(self, network: Network) -> None:
        """Refuse data that the family does not suit."""
        if not isinstance(network, Network):
            raise TiewiseError(
                f"{self.family} takes a Network, not a {type(network).__name__}. Make one with read."
            )
        if len(network.relation_names) > 1:
            raise DataError(
                f"The data have the relations {listing(network.relation_names)}; {self.family} models one. "
                f'Choose it with select(relation="{network.relation_names[0]}") (--relation).'
            )
        network.require_one_mode(self.family)
        network.require_unambiguous([0])
        if network.directed and not self.directed:
            raise DataError(
                'b2 needs undirected ties. Use p2 or j2, or undirected("either") or ("both") first.'
            )
        if self.directed and not network.directed:
            raise DataError(f"{self.family} needs directed ties, and these are undirected. Use b2.")
        if foreign := [part for part in self.texts if part not in self.parts]:
            raise FormulaError(
                f"{self.family} has no {foreign[0]}= predictors. It takes {listing(self.parts)}."
            )


def _reads_earlier_ties(value: Value) -> bool:
    if isinstance(value, Call):
        own = value.name in ("memory", "delrecip") or "ties" in value.keywords
        return own or any(map(_reads_earlier_ties, value.arguments))
    return isinstance(value, Formula) and any(map(_reads_earlier_ties, value.calls))


def as_sender_terms(network: Network, part: str, formula: Formula) -> Formula:
    """A formula of actors' attributes, with each as a term of the tie's sender."""
    return replace(formula, calls=tuple(_sender_term(network, part, call) for call in formula.calls))


def _sender_term(network: Network, part: str, call: Call) -> Call:
    if call.name == ":":
        factors = [
            as_sender_terms(network, part, value) for value in call.arguments if isinstance(value, Formula)
        ]
        return replace(call, arguments=tuple(factors))
    if not call.bare and call.name in (*OF_VALUES, *OF_COLUMNS, "poly"):
        kind = "factor" if call.name in _GIVE_CATEGORIES else "cov"
        return Call(f"nodeo{kind}", call.span, (parse(call.span.text),))
    if not call.bare:
        if call.name not in _ACTOR_TERMS:
            raise call.span.error(
                f'{part}= takes the actors\' attributes: a name, log(name), nodecov("name") or '
                f'nodefactor("name"). A term of pairs, such as {call.name}, belongs in density=.'
            )
        return replace(call, name=f"nodeo{_ACTOR_TERMS[call.name]}")
    attribute = network.attribute(call.name)
    if attribute.numeric:
        values = np.unique(attribute.values[~np.isnan(attribute.values)])
        if _FEWEST_CODES <= len(values) <= _MOST_CODES and np.all(values == values.round()):
            raise call.span.error(
                f"{call.name!r} has the values {listing(values.astype(int), _MOST_CODES)}, which may be "
                f'amounts or codes. Write nodecov("{call.name}") for a slope, or nodefactor("{call.name}") '
                "for categories."
            )
    return Call("nodeocov" if attribute.numeric else "nodeofactor", call.span, (call.name,))
