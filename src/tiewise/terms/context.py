"""What a term is told when it is bound: the nodes, the layer that it counts on, and its place."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import and_
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Floats, Ints
from tiewise.errors import FormulaError, listing, suggestion
from tiewise.formula import Call, Formula, Span
from tiewise.formula.syntax import is_operator
from tiewise.network import Couples
from tiewise.terms.columns import Column, Reader
from tiewise.terms.count import Count
from tiewise.terms.lacking import LACKING
from tiewise.terms.layers import Base, Layer
from tiewise.terms.modes import unsuited
from tiewise.terms.nodes import Nodes
from tiewise.terms.registry import REGISTRY, Definition

MAX_STATISTICS = 2000
"""A fit inverts matrices of this order, and its work grows with the cube."""
MAX_CELLS = 30_000_000
"""The most numbers in the terms' tables, or in a table of statistics by block."""
AttributeName = str | Formula | Call | tuple[str | Formula, ...]
"""An attribute: `"sex"` or `~sex`; computed, as `~log(age)`; several, in `c()`; or `COLLAPSE_SMALLEST()`."""
TieLabels = str | int | tuple[str | int, ...] | None
"""The argument `ties=`, which says in which wave and relation each tie of a shape is looked for."""

_LARGEST = 1e15
"""Of an attribute or covariate. The square of its tenth power is still a finite float."""
OF_VALUES = {
    *("sum", "nonzero", "atleast", "atmost", "greaterthan", "smallerthan", "equalto", "ininterval", "B"),
    *("CMP", "CMB", "transitiveweights", "cyclicalweights", "nodecovar", "nodeocovar", "nodeicovar"),
    *("nodesqrtcovar", "nodeosqrtcovar", "nodeisqrtcovar"),
}
"""The terms of `valued` that this registry lacks."""
_TIME = re.compile(r"[12c]|lag[1-9]\d?")
_TIME_WORDS = {"1": "before", "2": "now", "c": "kept"}


@dataclass(frozen=True, eq=False)
class Context:
    frame: Nodes
    relations: tuple[str, ...]
    """The relations that can be modelled."""
    depth: int
    """How many earlier waves every modelled wave has."""
    span: Span
    decays: list[float] = field(default_factory=list)
    """The values of the estimated decays that are still to be bound, in the formula's order."""
    levels: dict[str, list[Any]] = field(default_factory=dict)
    """Each factor's levels and each column's population, as first bound. A forecast keeps them."""
    distinctions: list[Array] = field(default_factory=list)
    """Every value per node by which a term has told nodes apart."""
    lag: int | None = 0
    """When a changing attribute is read if its term does not say: so many waves back. None asks the user."""
    relation: str | None = None
    operator: tuple[str, Layer] | None = None
    nodes: Bools | None = None
    scope: tuple[str, Bools] | None = None
    """The name and the nodes of the subgraph among which levels are found, if not the whole network."""
    sides: Ints | None = None
    """Where an operator makes two modes of one: per node 0, 1, or -1 for neither. Ties run from 0 to 1."""
    mode: int | None = None
    """The mode whose attributes are read, if only one's. They may be blank in the other."""

    repetitions: list[int] = field(default_factory=list)
    """How many characters each loop of For() has stood for."""
    derived: bool = False
    """Whether an operator will move the terms to some of the ties, or to undirected ones."""
    variables: Mapping[str, Array] = field(default_factory=dict)
    """Values per node that stand beside the attributes, such as the size `n` of a group in N()."""

    def undirected(self, operator: str) -> "Context":
        """For terms whose counts are then `symmetrized`."""
        frame = replace(self.frame, network=replace(self.frame.network, directed=False))
        return replace(self, frame=frame, operator=(operator, self.layer), derived=True)

    @property
    def modes(self) -> Ints | None:
        """Per node its mode, 0 or 1, if the term counts on two modes."""
        return self.frame.mode if self.sides is None else self.sides

    def of_mode(self, mode: int) -> "Context":
        return replace(self, mode=mode)

    @property
    def described(self) -> Bools:
        """The nodes whose attributes are read."""
        return np.ones(self.frame.nodes, bool) if self.mode is None else np.asarray(self.modes == self.mode)

    @property
    def directed(self) -> bool:
        return self.frame.network.directed

    @property
    def possible_degrees(self) -> int:
        """How many values a degree can take: one more than the largest."""
        return int(self.frame.partners().max()) + 1

    def error(self, message: str) -> FormulaError:
        return self.span.error(message)

    def levels_of(self, name: str, values: Array, order: Callable[[Any], Any] | None = None) -> list[Any]:
        """The distinct values per node within the scope, as first bound under this name."""
        own = self.described
        name = name if self.mode is None else f"b{self.mode + 1}~{name}"
        whole = self.levels.setdefault(name, sorted(pd.unique(values[own]).tolist(), key=order))
        if self.scope is None:
            return whole
        prefix, among = self.scope
        return self.levels.setdefault(
            prefix + name, sorted(pd.unique(values[among & own]).tolist(), key=order)
        )

    def bind(self, formula: Formula) -> list[Count]:
        counts: list[Count] = []
        tables: dict[int, int] = {}
        statistics = 0
        for call in formula.calls:
            context = replace(self, span=call.span)
            for count in context._bind_call(call):
                counts.append(count)
                statistics += len(count.names)
                tables |= {id(table): np.size(table) for table in (count.ints, count.floats)}
            context.limit(statistics, sum(tables.values()))
        return counts

    def limit(self, statistics: int, cells: int = 0) -> None:
        """Refuse a model that is too large, before its tables of so many `cells` are made."""
        if statistics > MAX_STATISTICS:
            raise self.error(
                f"The model has {statistics:,} statistics or more; the limit is {MAX_STATISTICS:,}. "
                "Use fewer levels, or terms that share a coefficient."
            )
        if max(cells, statistics * len(self.frame.block_sizes)) > MAX_CELLS:
            raise self.error(
                f"On these data the terms need tables of more than {MAX_CELLS:,} numbers, the limit. "
                "Use fewer statistics."
            )

    def _bind_call(self, call: Call) -> list[Count]:
        if call.name == ":":
            call = replace(call, name="interaction", arguments=(call.arguments, "R"))
        if call.name not in REGISTRY:
            attribute = f' For the attribute, write nodematch("{call.name}") or nodecov("{call.name}").'
            anagrams = [name for name in REGISTRY if sorted(name) == sorted(call.name)]
            is_attribute = call.name in self.frame.network.attributes
            if call.name in LACKING:
                raise self.error(f"R's {call.name} is not available here. {LACKING[call.name]}")
            if is_operator(call.name):
                raise self.error(f"Terms are joined by +, : or *, not by {call.name}.")
            advice = attribute if is_attribute else suggestion(call.name, anagrams or REGISTRY)
            if call.name in OF_VALUES:
                advice = " It is a term of values. Give reference= (--reference), or valued=True to count it."
            raise self.error(f"There is no term {call.name!r}.{advice or ' See the term reference.'}")
        return self._built(REGISTRY[call.name], call)

    def _built(self, definition: Definition, call: Call) -> list[Count]:
        actual = "directed" if self.directed else "undirected"
        if problem := unsuited(definition, self.modes is not None, self.frame.network):
            raise self.error(problem)
        if definition.suits not in ("any", "two-mode", actual):
            if self.frame.network.direction_doubt:
                self.frame.network.require_unambiguous([])
            advice = f"Use {definition.instead}" if definition.instead else "Leave it out"
            raise self.error(f"{call.name} needs {definition.suits} ties, and these are {actual}. {advice}.")
        if definition.temporal:
            self.need_waves(1, call.name, definition.instead)
        if not definition.built_in:
            self.frame.require_roster_order()
            self.distinctions.append(self.frame.actor)
        built = definition.build(self, **definition.arguments(call))
        counts = built if isinstance(built, list) else [built]
        return [
            replace(
                count, span=count.span or call.span, nodes=self.nodes if count.nodes is None else count.nodes
            )
            for count in counts
        ]

    def need_waves(self, lag: int, what: str, instead: str = "") -> None:
        if lag < 0:
            raise self.error("lag must be 0 or more.")
        if lag > self.depth:
            advice = f", or use {instead}" if instead else ""
            raise self.error(
                f"{what} needs an earlier wave. Fit data of {lag + 1} waves or more with tergm{advice}."
            )

    def base(self, lag: int = 0, relation: str | None = None) -> Base:
        """A relation's ties, `lag` waves before the modelled one."""
        self.need_waves(lag, f"A lag of {lag}" if lag > 1 else "This term")
        relation = relation or self.relation
        if relation is None and len(self.relations) > 1:
            raise self.error(
                f"The data have the relations {listing(self.relations)}, and this term names none. Choose "
                f'one with select(relation="{self.relations[0]}") (--relation), or model several together '
                f'as Relation(~terms, "{self.relations[0]}") + ...'
            )
        known = [*self.relations, *self.frame.network.covariates]
        if relation is not None and relation not in known:
            raise self.error(
                f"No relation {relation!r}.{suggestion(relation, known)} The data have {listing(known)}."
            )
        return Base(self.relations[0] if relation is None else relation, lag)

    @property
    def layer(self) -> Layer:
        """The layer that a term with no labels counts on."""
        return self.operator[1] if self.operator else self.base()

    def observed(self) -> Couples:
        """The observed ties of the relation that a term counts on, as couples of nodes."""
        frame, relation = self.frame, self.frame.network.relation_names.index(self.base().name)
        keys = [frame.to_nodes(wave, frame.network.tie_couples(wave, relation)).keys for wave in frame.waves]
        return Couples.from_keys(np.concatenate(keys))

    def outside_operators(self, what: str) -> None:
        if self.operator:
            raise self.error(
                f"{what} names its own waves, so it cannot stand inside {self.operator[0]}(). Move it out."
            )

    def is_modelled(self, layer: Layer) -> bool:
        return any(base.lag == 0 and base.name in self.relations for base in layer.bases)

    def tie_labels(self, ties: TieLabels, number: int | None) -> tuple[str, ...]:
        """`ties=` as one label per tie."""
        self.outside_operators("ties=")
        if ties is None:
            raise self.error('This term needs labels, as in ties=c("2", "trust:1").')
        if not isinstance(ties, tuple):
            ties = tuple(str(ties)) if set(str(ties)) <= set("12c") else (str(ties),)
        labels = tuple(re.sub(r"(^|:)lag1$", r"\g<1>1", str(label)) for label in ties)
        if len(labels) != (number or len(labels)) or not labels:
            example = "c" * ((number or 2) - 1) + "2"
            raise self.error(
                f'This term takes one label for each of its {number} ties, as in ties="{example}".'
            )
        if not any(self.is_modelled(self.labelled(label)) for label in labels):
            raise self.error(
                "None of these ties is modelled, so the statistic is a constant. Label one 2 or c."
            )
        return labels

    def _split(self, label: str) -> tuple[str | None, str]:
        relation, _, time = label.rpartition(":")
        if _TIME.fullmatch(time):
            return relation or None, time
        if label in self.relations or label in self.frame.network.covariates:
            return label, "2"
        raise self.error(
            f"{label!r} is not a tie's label. Use 1 (the wave before), 2 (the modelled wave), c (both) or "
            'lag2, after a relation if need be, as in "trust:c".'
        )

    def labelled(self, label: str) -> Layer:
        relation, time = self._split(label)
        lags = {"1": [1], "2": [0], "c": [0, 1]}.get(time) or [int(time[3:])]
        return reduce(and_, [self.base(lag, relation) for lag in lags])

    def label_words(self, label: str) -> str:
        relation, time = self._split(label)
        when = _TIME_WORDS.get(time, f"{time[3:]} waves before") if self.depth else ""
        return " ".join(filter(None, [relation, when])) or "present"

    def _reader(self, lag: int | None) -> Reader:
        def lag_of(name: str, changes: bool) -> int:
            own = lag if lag is not None else self.usual_lag(name, "nodematch") if changes else 0
            self.need_waves(own, f"lag={own}")
            return own

        prefix, among = self.scope or ("", True)
        prefix += "" if self.mode is None else f"b{self.mode + 1}~"
        population = prefix, np.broadcast_to(among, self.frame.nodes)
        return Reader(
            self.frame,
            self.span,
            self.depth,
            lag_of,
            self.levels,
            population,
            self.modes,
            self.mode,
            self.variables,
        )

    def column(self, attr: AttributeName, lag: int | None = None) -> Column:
        """An attribute's values, or the combinations of several."""
        column = self._reader(lag).combined(attr)
        self.distinctions.append(column.values)
        return column

    def population(self, column: Column) -> Array:
        """The column's values among the actors in scope, as first bound."""
        return self._reader(None).remembered(column.key, column.values)

    def attribute(self, attr: AttributeName, lag: int | None = None) -> tuple[Array, str, str]:
        """An attribute's value per node, its name for a coefficient, and its name in words."""
        column = self.column(attr, lag)
        return column.values, column.name, column.words

    def usual_lag(self, name: str, example: str) -> int:
        """When to read a predictor that changes, if its term does not say. `example` is a term for it.

        Read after the ties changed, something that the ties brought about looks like a reason for them.
        """
        if self.lag is None and self.depth > 0:
            raise self.error(
                f"{name!r} changes from wave to wave, so say when to read it. lag=1 (--lag 1) reads it at "
                "the wave before, as a test of selection needs. lag=0 reads it at the modelled wave, as R "
                "does, when the ties may have influenced it. Give lag= to the fit, or to one term as in "
                f'{example}("{name}", lag=1).'
            )
        return self.lag or 0

    def numbers(self, attr: AttributeName, lag: int | None = None) -> tuple[Floats, str, str]:
        first, *others = self.each_of_numbers(attr, lag)
        if others:
            raise self.error("This term takes one attribute. Write it once for each.")
        return first

    def each_of_numbers(self, attr: AttributeName, lag: int | None = None) -> list[tuple[Floats, str, str]]:
        """As `numbers`, for each column of `c("a", "b")`, `~cbind(a, b)` or `~poly(a, 2)`."""
        found = []
        for column in self._reader(lag).columns(attr):
            values = column.values
            if column.is_logical:
                values = (values == "TRUE").astype(float)
            if values.dtype.kind != "f" or column.labels:
                raise self.error(
                    f"{column.name!r} holds text, such as {column.label(values[0])!r}. Use nodefactor or "
                    "nodematch for it."
                )
            self.check_size(column.name, values)
            self.distinctions.append(values)
            found.append((values, column.name, column.words))
        return found

    def check_size(self, name: str, values: Floats) -> None:
        """Powers and products of larger numbers would overflow."""
        if (largest := np.abs(values).max(initial=0)) > _LARGEST:
            raise self.error(f"{name!r} reaches {largest:.3g}; the limit is {_LARGEST:g}. Use larger units.")
