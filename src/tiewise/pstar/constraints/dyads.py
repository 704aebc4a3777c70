"""`Dyads` and `blocks`: the couples whose tie would change some terms are fixed, or else they alone vary."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tiewise.arrays import Bools
from tiewise.engine.statistics import outcome_changes
from tiewise.errors import listing
from tiewise.formula import Call, Formula
from tiewise.model.binding import bind, with_parts
from tiewise.model.classes import refined
from tiewise.model.layout import Layout
from tiewise.model.observed import given_ties, stacked
from tiewise.network import Couples
from tiewise.pstar.constraints.fixed_pairs import FixedPairs
from tiewise.terms.context import AttributeName
from tiewise.terms.nodes import Nodes

_CHUNK_CELLS = 1_000_000
"""Change statistics worked out at a time, which bounds the memory."""


class _Terms:
    """Terms that leave ties independent, as a test of couples."""

    def __init__(self, formula: Formula, nodes: Nodes, levels: dict[str, list[Any]]) -> None:
        """The levels that it finds are added to `levels`."""
        relations = nodes.network.relation_names
        # A constraint is the same in each modelled relation, so its terms are read on the first.
        if len(relations) > 1:
            formula = Formula((Call("Relation", formula.span, (formula, relations[0])),), formula.span)
        self.binding = binding = bind(nodes, formula, nodes.waves[0], levels=levels)
        levels |= binding.levels
        for count in binding.counts:
            span, parts = count.span or formula.span, list(with_parts([count]))
            if any(base.lag for part in parts for layer in part.layers for base in layer.bases):
                raise span.error(
                    "This term reads an earlier wave's ties, so the fixed pairs would differ from one "
                    "simulation to the next. Use terms of attributes and covariates."
                )
            if count.reads_graph:
                raise span.error(
                    "This term depends on other ties, so it cannot say which pairs are fixed. Use terms of "
                    "attributes and covariates, such as nodematch and edgecov."
                )
        given = given_ties(binding)[0]
        self._tracked = Layout(binding).track(given)
        valued = (count.likely for count in with_parts(binding.counts) if count.likely is not None)
        self.unusual = stacked([*given.values(), *valued])

    def changed_by(self, couples: Couples) -> Bools:
        size, changed = 1 + _CHUNK_CELLS // len(self.binding.names), np.zeros(len(couples), bool)
        for first in range(0, len(couples), size):
            chunk = couples[first : first + size]
            changes = outcome_changes(self._tracked, chunk.source, chunk.target, [(0, False)])
            changed[first : first + size] = changes.any(axis=(1, 2))
        return changed


class Dyads(FixedPairs):
    name, usage = "Dyads", 'Dyads(fix=~nodematch("class"))'

    def read(self, fix: Formula | None = None, vary: Formula | None = None) -> None:
        """With both, a couple varies if either lets it."""
        if fix is None and vary is None:
            raise self.call.span.error(f"Give terms in fix=, in vary= or in both, as in {self.usage}.")
        self._fix, self._vary = (terms and _Terms(terms, self.nodes, self.levels) for terms in (fix, vary))
        both = [terms for terms in (self._fix, self._vary) if terms]
        self.kinds = reduce(refined, [terms.binding.kinds for terms in both])
        self.unusual = stacked(terms.unusual for terms in both)
        self.labels = tuple(
            label.partition(" (reference: ")[0] for terms in both for label in terms.binding.labels
        )
        # Matches are all that can vary here, so the table needs no entry for two different values.
        if fix is None and vary and [call.name for call in vary.calls] == ["nodematch"]:
            cells = both[0].binding.counts[0].cells
            self.cells = self.cells if cells is None else cells

    def fixes(self, couples: Couples) -> Bools:
        fixed = self._fix.changed_by(couples) if self._fix else np.ones(len(couples), bool)
        return fixed & ~self._vary.changed_by(couples) if self._vary else fixed


class Blocks(Dyads):
    name, usage = "blocks", 'blocks("status", levels2=c(2, 3))'

    def read(  # type: ignore[override]
        self,
        attr: AttributeName,
        *,
        levels: object = None,
        levels2: object = False,
        b1levels: object = None,
        b2levels: object = None,
    ) -> None:
        """It fixes the couples that `nodemix` would count with the same arguments."""
        if levels2 is False:
            raise self.call.span.error(
                "This fixes no pair. Choose cells of the mixing table with levels2=, as nodemix does; "
                f"for example {self.usage}."
            )
        choices = {"levels": levels, "b1levels": b1levels, "b2levels": b2levels}
        keywords = {key: value for key, value in choices.items() if value is not None} | {"levels2": levels2}
        mixing = replace(self.call, name="nodemix", arguments=(attr,), keywords=keywords)  # type: ignore[arg-type]
        super().read(fix=Formula((mixing,), self.call.span))
        assert self._fix
        self.words += f" ({listing(name.split('mix.', 1)[-1] for name in self._fix.binding.names)})"
