"""The effects worth trying beside a model's own: structure, and each usable attribute and covariate."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.effects.registry import EFFECTS, Effect, EffectContext
from tiewise.actor_oriented.variables import Group
from tiewise.errors import DataError, FormulaError, TiewiseError, listing
from tiewise.formula import parse
from tiewise.pstar.suggestion.candidates import MOST_LEVELS, is_one_wave, quoted, single_terms

_DIRECTED = (
    "density",
    "recip",
    "gwespFF",
    "gwespBB",
    "gwespFF:recip",
    "inPopSqrt",
    "outPopSqrt",
    "outActSqrt",
    "outTrunc",
    "outRate",
)
_UNDIRECTED = ("density", "gwesp", "inPopSqrt", "outTrunc", "outRate")
"""Counts of triplets and plain degrees are left out, since a model with them more often runs away."""
_OF_BEHAVIOUR = ("linear", "quad", "avAlt", "avSim", "outdeg")


class Candidate(NamedTuple):
    behaviour: str
    """The one whose formula it would join, or "" for the ties."""
    text: str
    effects: list[Effect]

    @property
    def term(self) -> str:
        return f"{self.behaviour}~{self.text}" if self.behaviour else self.text

    @property
    def names(self) -> list[str]:
        return [f"{self.behaviour}~{each.name}" if self.behaviour else each.name for each in self.effects]


def _bound(group: Group, behaviour: str, text: str) -> Candidate:
    formula = parse(text)
    return Candidate(behaviour, text, EffectContext(group, 0, behaviour or None, formula.span).bind(formula))


def _spare_group(panel: Panel) -> Group:
    """Binding adds variables to a group, and the fit's own must stay as they are."""
    group = panel.periods[0].group
    return Group(group.network, group.number, group.behaviours, group.own_ranges)


def stated_candidates(panel: Panel, terms: str | Sequence[str]) -> list[Candidate]:
    """`drinking~avAlt + indeg` is about that behaviour. A bare effect on a behaviour is tried on each."""
    group, candidates = _spare_group(panel), []
    for entry in [terms] if isinstance(terms, str) else single_terms(terms):
        if not isinstance(entry, str):
            raise TiewiseError(f'terms holds effects as text, such as "cycle3", not {entry!r}.')
        name, tilde, rest = (part.strip() for part in entry.partition("~"))
        if not (tilde and name in panel.network.attributes):
            name, rest = "", entry
        elif name not in panel.behaviours:
            raise TiewiseError(
                f"{name!r} is not among the model's behaviours ({listing(panel.behaviours) or 'none'}). "
                "Fit it with behaviour= first."
            )
        for text in single_terms(rest):
            first = parse(text).calls[0].name
            on_behaviour = not name and first in EFFECTS and EFFECTS[first][1] == "behaviour"
            outcomes = panel.behaviours if on_behaviour and panel.behaviours else (name,)
            candidates += [_bound(group, outcome, text) for outcome in outcomes]
    return candidates


def _of_attribute(panel: Panel, name: str) -> Iterator[tuple[str, str]]:
    network = panel.network
    attribute = network.attributes[name]
    if name == network.group_column or is_one_wave(network, name):
        return
    values = pd.Series(np.broadcast_to(attribute.values, network.absent.shape)[:-1].ravel()).dropna()
    levels = values.nunique()
    if levels < 2:
        return
    effects = ["simX" if attribute.numeric and levels > 2 else "sameX"]
    if attribute.numeric and 2 < levels <= MOST_LEVELS and name not in panel.behaviours:
        effects.append("sameX")
    if attribute.numeric or levels == 2:
        effects += ["egoX", "altX"] if network.directed else ["egoX"]
        yield from ((each, f"effFrom({quoted(name)})") for each in panel.behaviours if each != name)
    yield from (("", f"{effect}({quoted(name)})") for effect in effects)


def usual_candidates(panel: Panel) -> tuple[list[Candidate], list[str]]:
    """With a note on the attributes and covariates that could not be tried."""
    network, group = panel.network, _spare_group(panel)
    structure = [("", text) for text in (_DIRECTED if network.directed else _UNDIRECTED)]
    own = [*_OF_BEHAVIOUR, *["indeg"] * network.directed]
    sources = {"": structure + [(name, text) for name in panel.behaviours for text in own]}
    sources |= {name: [*_of_attribute(panel, name)] for name in network.attributes}
    for name in network.covariates:
        sources[name] = [*sources.get(name, ()), ("", f"X({quoted(name)})")]
    candidates, unusable = [], set()
    for name, wanted in sources.items():
        for behaviour, text in wanted:
            try:
                candidates.append(_bound(group, behaviour, text))
            except (DataError, FormulaError):
                unusable.add(name)
    faulty = listing(sorted(unusable - {""}))
    notes = [f"Not every effect could be made of {faulty}. Give one in terms= to see why."] if faulty else []
    return candidates, notes
