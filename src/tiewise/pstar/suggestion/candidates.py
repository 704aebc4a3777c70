"""The terms worth trying beside a model's own: structure, and each usable attribute and covariate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.arrays import Ints
from tiewise.errors import BlankError, DataError, FormulaError, TiewiseError, listing
from tiewise.formula import Call, Formula, Value, parse
from tiewise.formula.writer import written
from tiewise.model.binding import Binding, bind
from tiewise.model.timing import deepest_lag
from tiewise.network import Network
from tiewise.terms.count import Count

_DIRECTED = (
    "edges",
    "mutual",
    "gwesp(0.5)",
    'gwesp(0.5, type="ITP")',
    "gwdsp(0.5)",
    "gwidegree(0.5)",
    "gwodegree(0.5)",
    "idegree1.5",
    "odegree1.5",
)
_UNDIRECTED = ("edges", "gwesp(0.5)", "gwdsp(0.5)", "gwdegree(0.5)", "degree1.5")
"""Stars and triangles are left out, since a model with them is seldom one that can be fitted."""
_TWO_MODE = ("edges", "gwb1degree(0.5)", "gwb2degree(0.5)", "gwb1dsp(0.5)", "gwb2dsp(0.5)")
_OPERATORS = ("Form", "Persist", "Diss", "Change")
MOST_LEVELS = 10
"""A number with more values is an amount. Text with more gets no coefficient for each level."""
_DECAY = re.compile(r"\.fixed\.[\d.]+$")


class Candidate(NamedTuple):
    term: str
    """As it would be added to the formula."""
    counts: tuple[Count, ...]

    @property
    def labels(self) -> list[str]:
        return [label for count in self.counts for label in count.labels]


def single_terms(terms: str | Sequence[str]) -> list[str]:
    """Each term of a formula, or each formula of a list."""
    if not isinstance(terms, str | list | tuple) or not terms:
        raise TiewiseError(
            f'terms is a formula, such as "triangle + isolates", or a list of them, not {terms!r}.'
        )
    if isinstance(terms, str):
        formula = parse(terms)
        terms = [written(replace(formula, calls=(call,)), as_typed=True) for call in formula.calls]
    return [*dict.fromkeys(terms)]


def stated_candidates(binding: Binding, terms: str | Sequence[str]) -> list[Candidate]:
    candidates = [_bound(binding, term) for term in single_terms(terms)]
    for candidate in candidates:
        own = replace(binding, counts=binding.counts + candidate.counts)
        if own.modelled != binding.modelled:
            raise TiewiseError(
                f"{candidate.term} is of a relation that the fit does not model. Leave it out."
            )
        if any(count.decay is not None or count.offset for count in candidate.counts):
            raise TiewiseError(f"{candidate.term} cannot be tested: fix its decay, and leave out offset().")
    return candidates


def usual_candidates(binding: Binding) -> tuple[list[Candidate], list[str]]:
    """With notes on the attributes and covariates that could not be tried."""
    network, candidates, unusable = binding.frame.network, [], {}
    sources = {"": [*(_TWO_MODE if network.two_mode else _DIRECTED if network.directed else _UNDIRECTED)]}
    if len(network.group_names) > 1 and np.ptp(binding.frame.block_sizes):
        sources[""].append("logsize")
    if len(binding.frame.waves) > 1:
        sources[""].append("timecov()")
    sources |= {name: [*_attribute_terms(binding, name)] for name in network.attributes}
    for name in network.covariates:
        lag = _lag(binding, network.covariate_changes(name))
        sources[name] = [*sources.get(name, ()), f"edgecov({quoted(name)}{lag})"]
    wanted = [
        (name, placed) for name, own in sources.items() for term in own for placed in _placed(binding, term)
    ]
    if binding.depth:
        remembering = ["memory", "delrecip"] if network.directed else ["memory"]
        wanted += [("", placed) for term in remembering for placed in _in_relations(binding, term)]
    present = {_DECAY.sub("", name) for name in binding.names}
    for name, term in wanted:
        try:
            candidate = _bound(binding, term)
        except (DataError, FormulaError) as error:
            unusable[name] = isinstance(error, BlankError)
            continue
        if not any(_DECAY.sub("", own) in present for count in candidate.counts for own in count.names):
            candidates.append(candidate)
    notes = []
    if blank := [name for name, has_blanks in unusable.items() if has_blanks]:
        notes.append(f"Not tried, for their blanks: {listing(blank)}. Add such a term with imputations=20.")
    if faulty := [name for name, has_blanks in unusable.items() if name and not has_blanks]:
        notes.append(f"Not every term could be made of {listing(faulty)}. Give one in terms= to see why.")
    return candidates, notes


def _bound(binding: Binding, term: str) -> Candidate:
    formula = parse(term)
    if deepest_lag(formula) > binding.depth > 0:
        raise formula.span.error("This term looks back further than the model. Fit a model with it instead.")
    return Candidate(term, bind(binding.frame, formula, binding.depth, lag=binding.lag).counts)


def quoted(name: str) -> str:
    return f"'{name}'" if '"' in name else f'"{name}"'


def _lag(binding: Binding, changes: bool) -> str:
    """Where the fit was not told, what changes is read before the ties do, as a test of selection needs."""
    return ", lag=1" if changes and binding.depth and binding.lag is None else ""


def is_one_wave(network: Network, name: str) -> bool:
    """As `smoke_3` is of `smoke`. It would explain the earlier waves' ties by what came after them."""
    own = network.attributes[name]
    rows = (row for other in network.attributes.values() if other.changes for row in other.values)
    return not own.changes and any(map(pd.Series(own.at(0)).equals, map(pd.Series, rows)))


def _attribute_terms(binding: Binding, name: str) -> Iterator[str]:
    frame, attribute = binding.frame, binding.frame.network.attributes[name]
    if name == frame.network.group_column or is_one_wave(frame.network, name):
        return
    lag = _lag(binding, attribute.changes)
    values = pd.Series(frame.values(attribute, 1 if lag else binding.lag or 0))
    distinct = values.dropna().unique()
    if len(distinct) < 2:
        return
    few = len(distinct) <= MOST_LEVELS
    if values.groupby(frame.block).nunique().max() <= 1:
        if (attribute.numeric or few) and not attribute.changes:
            yield f"groupcov({quoted(name)})"
        return
    if frame.mode is not None:
        yield from (
            f"{term}({quoted(name)}{more}{lag})" for term, more in _two_mode_terms(values, frame.mode)
        )
        return
    amount = attribute.numeric and len(distinct) > 2
    ends = ["nodeo", "nodei"] if frame.network.directed else ["node"]
    terms = []
    if few or not attribute.numeric:
        terms.append("nodematch")
    if amount:
        terms += ["absdiff", *(f"{end}cov" for end in ends)]
    elif few:
        terms += [f"{end}factor" for end in ends]
    yield from (f"{term}({quoted(name)}{lag})" for term in terms)


def _two_mode_terms(values: pd.Series, mode: Ints) -> Iterator[tuple[str, str]]:
    """Each with its further arguments: for the modes that an attribute tells apart, and then across them."""
    numeric, distinct = values.dtype.kind == "f", [set(values[mode == k].dropna()) for k in (0, 1)]
    for prefix, own in zip(("b1", "b2"), distinct, strict=True):
        few = len(own) <= MOST_LEVELS
        if len(own) > 1 and (few or numeric):
            yield prefix + ("cov" if numeric and len(own) > 2 else "factor"), ""
        if len(own) > 1 and (few or not numeric):
            yield f"{prefix}nodematch", ", beta=0.5"
    if len(distinct[0] & distinct[1]) > 1:
        yield "absdiff" if numeric and len(distinct[0]) > 2 else "nodematch", ""


def _operators(value: Value) -> set[str]:
    if isinstance(value, Formula):
        return {name for call in value.calls for name in _operators(call)}
    if not isinstance(value, Call):
        return set()
    inner = {
        name for argument in (*value.arguments, *value.keywords.values()) for name in _operators(argument)
    }
    return inner | ({value.name} & set(_OPERATORS))


def _placed(binding: Binding, term: str) -> list[str]:
    """Inside each of the model's operators. One for new ties brings one for kept ties, and the reverse."""
    used = _operators(binding.formula)
    if "Form" in used and not used & {"Persist", "Diss"}:
        used.add("Persist")
    elif used & {"Persist", "Diss"}:
        used.add("Form")
    inside = [f"{operator}(~{term})" for operator in _OPERATORS if operator in used] or [term]
    return [placed for own in inside for placed in _in_relations(binding, own)]


def _in_relations(binding: Binding, term: str) -> list[str]:
    if len(binding.frame.network.relation_names) == 1:
        return [term]
    return [f"Relation(~{term}, {quoted(base.name)})" for base in binding.modelled]
