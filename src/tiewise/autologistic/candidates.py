"""The terms that `suggest` tries beside a model's own."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from tiewise.autologistic.binding import Bound
from tiewise.autologistic.data import ActorData
from tiewise.errors import BlankError, DataError, FormulaError, listing
from tiewise.network.conditions import names_in
from tiewise.pstar.suggestion.candidates import MOST_LEVELS, Candidate, is_one_wave, quoted, single_terms

_STRUCTURE = (
    *("density", "activity", "sender", "receiver", "two_stars", "contagion", "reciprocal_contagion"),
    *("indirect_contagion", "triangles(1)", "triangles(2)", "triangles(3)", "exposure"),
)
_WAVE_SUFFIX = re.compile(r"_?(\d+|\{wave\})$")
"""As in `smoking_3`, which is one wave of `smoking`."""


def _attribute_terms(data: ActorData, outcome: str) -> Iterator[tuple[str, str]]:
    """What the outcome is made from is no explanation of it, unless it is read at the wave before."""
    network = data.network
    names = {outcome} if outcome in network.attributes else names_in(network, outcome)
    sources = {_WAVE_SUFFIX.sub("", name) for name in names}
    for name, attribute in network.attributes.items():
        is_source = _WAVE_SUFFIX.sub("", name) in sources and not (data.lag and attribute.changes)
        if name == network.group_column or is_one_wave(network, name) or is_source:
            continue
        if attribute.numeric:
            yield from ((name, f"{term}({quoted(name)})") for term in ("nodecov", "partner_cov"))
        elif pd.Series(data.attribute(name)).nunique() <= MOST_LEVELS:
            yield name, f"nodefactor({quoted(name)})"


def candidates(
    bound: Bound, outcome: str, terms: str | Sequence[str] | None
) -> tuple[list[Candidate], list[str]]:
    """Those stated, or else all that suit the data; with notes on attributes that could not be tried."""

    def candidate(term: str) -> Candidate:
        return Candidate(term, bound.with_formula(term).binding.counts)

    if terms is not None:
        return [*map(candidate, single_terms(terms))], []
    found, blank = [], {}
    for name, term in [*(("", term) for term in _STRUCTURE), *_attribute_terms(bound.data, outcome)]:
        try:
            found.append(candidate(term))
        except BlankError:
            blank[name] = True
        except (DataError, FormulaError):
            continue
    new = [each for each in found if each.counts[0].names[0] not in bound.binding.names]
    return new, [f"Not tried, for their blanks: {listing(blank)}."] if blank else []
