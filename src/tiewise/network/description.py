"""What a network holds, in numbers and in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import listing
from tiewise.network import behaviour, measures
from tiewise.network.ambiguity import open_questions
from tiewise.network.data import NetworkData
from tiewise.network.names import as_text, natural_order
from tiewise.network.parts import Attribute

_MOST_IN_HEADLINE = 6
"""Relations or waves whose ties are counted one by one. More would not fit on a line."""


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """The result of `describe`."""

    headline: str
    """The data in one line."""
    table: pd.DataFrame
    """A row per relation and wave."""
    transitions: pd.DataFrame
    """A row per relation and two successive waves, over the pairs of actors observed at both."""
    actors: pd.DataFrame
    """A row per actor who at a wave was absent, did not answer (silent) or named nobody (friendless)."""
    attributes: pd.DataFrame
    """A row per attribute and dyadic covariate."""
    notes: tuple[str, ...]
    """What reading found, assumed and dropped, and what must be settled before a model is fitted."""
    behaviour: pd.DataFrame
    """A row per numeric attribute that changes, relation and wave: its changes and its autocorrelation."""

    @property
    def shown_tables(self) -> list[pd.DataFrame]:
        """The waves and any changes of ties and attributes, without the columns that say nothing."""
        constant = [] if self.table["relation"].nunique() > 1 else ["relation"]
        moves = {name: self.behaviour[name].astype("string").fillna("-") for name in behaviour.MOVES}
        frames = [self.table.dropna(axis=1, how="all"), self.transitions, self.behaviour.assign(**moves)]
        return [frame.drop(columns=constant) for frame in frames if len(frame)]

    def __repr__(self) -> str:
        tables = [
            frame.to_string(index=False, float_format="{:.3g}".format, na_rep="-")
            for frame in self.shown_tables
        ]
        away = self.actors[self.actors["state"] != "friendless"]
        who = [
            f"{state.capitalize()} at wave {wave}: {listing(rows['id'].unique())}."
            for (state, wave), rows in away.groupby(["state", "wave"], sort=False)
        ]
        predictors = [
            f"{row.name} ({row.kind}): {row.values}" + (f"; {row.blank:,} blank" if row.blank else "")
            for row in self.attributes.itertuples()
        ]
        blocks = [self.headline, *tables, *("\n".join(lines) for lines in (who, predictors, self.notes))]
        return "\n\n".join(filter(None, blocks))


def description_of(network: NetworkData) -> Description:
    problems = [attribute.problem for attribute in _attributes(network).values() if attribute.problem]
    questions = open_questions(network, range(len(network.relation_names)))
    table, actors = measures.by_wave(network)
    changing = [name for name, own in _attributes(network).items() if own.numeric and own.changes]
    return Description(
        headline=headline(network),
        table=table,
        transitions=measures.by_transition(network),
        actors=actors,
        attributes=_predictors(network),
        notes=tuple(
            filter(
                None,
                [
                    *network.notes,
                    _modes(network),
                    _uncrossed(network),
                    *problems,
                    *questions,
                    network.citation,
                ],
            )
        ),
        behaviour=behaviour.by_wave(network, changing),
    )


def headline(network: NetworkData) -> str:
    """The data in one line, which costs one pass over the ties."""
    waves, ties = network.wave_names, network.tie_table
    parts = [counted(len(network.ids), "actor")]
    if network.mode is not None:
        parts[0] = "{:,} + {:,} actors of two modes".format(*np.bincount(network.mode, minlength=2))
    if len(network.group_names) > 1:
        parts[0] += f" in {len(network.group_names):,} groups"
    if len(waves) > 1:
        parts.append(f"{len(waves)} waves ({waves[0]} to {waves[-1]})")
    direction = "directed" if network.directed else "undirected"
    for relation, name in enumerate(network.relation_names[:_MOST_IN_HEADLINE]):
        counts = np.bincount(ties.wave[ties.relation == relation], minlength=len(waves))
        sizes = listing(f"{count:,}" for count in counts)
        if len(waves) > _MOST_IN_HEADLINE:
            sizes = f"{counts.min():,} to {counts.max():,}"
        kind = [word for word in ("" if network.two_mode else direction, name) if word not in ("", "tie")]
        parts.append(" ".join([sizes, *kind, "tie" if sizes == "1" else "ties"]))
    others = {
        "more relation": max(len(network.relation_names) - _MOST_IN_HEADLINE, 0),
        "absence": int(network.absent.sum()),
        f"unobserved {_pair(network)}": len(network.missing),
        f"impossible {_pair(network)}": len(network.impossible),
        "fixed tie": len(network.fixed),
    }
    return "; ".join(parts + [counted(count, noun) for noun, count in others.items() if count])


def _pair(network: NetworkData) -> str:
    return "ordered pair" if network.directed else "pair"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _attributes(network: NetworkData) -> dict[str, Attribute]:
    """Without `alcohol_2` where `alcohol` stands for it."""
    known = network.attributes
    return {
        name: attribute
        for name, attribute in known.items()
        if not (name[-1:].isdecimal() and name.rpartition("_")[0] in known)
    }


def _predictors(network: NetworkData) -> pd.DataFrame:
    rows = []
    for name, attribute in _attributes(network).items():
        blank = pd.isna(attribute.values)
        filled = attribute.values[~blank]
        kind = ("number" if attribute.numeric else "text") + (", by wave" if attribute.changes else "")
        shown = _span(filled) if attribute.numeric else listing(natural_order(set(filled)))
        described = set() if network.mode is None else set(network.mode[~blank.all(axis=0)])
        if len(described) == 1:
            kind, blank = f"{kind}, of mode {min(described) + 1}", blank[:, network.mode == min(described)]
        rows.append((name, kind, shown or "none", int(blank.sum())))
    for name, table in network.covariates.items():
        blank = np.isnan(table.value)
        shown = f"{counted(len(table), _pair(network))} listed, {_span(table.value[~blank]) or 'no value'}"
        rows.append((name, "dyadic covariate", shown, int(blank.sum())))
    return pd.DataFrame(rows, columns=["name", "kind", "values", "blank"])


def _span(values: Floats) -> str:
    ends = [values.min(), values.max()] if len(values) else []
    return " to ".join(dict.fromkeys(as_text(float(f"{end:.6g}")) for end in ends))


def _modes(network: NetworkData) -> str:
    if network.mode is None:
        return ""
    first, second = (
        listing((network.ids[k] for k in np.flatnonzero(network.mode == mode)), 3) or "nobody"
        for mode in (0, 1)
    )
    return f"Mode 1, that of the b1 terms, has {first}. Mode 2 has {second}."


def _uncrossed(network: NetworkData) -> str:
    names = [name for name, column in _attributes(network).items() if measures.separates(network, column)]
    names = [name for name in names if name != network.group_doubt]
    if not names:
        return ""
    return (
        f"No tie crosses {listing(map(repr, names))}: all ties join actors with the same value. "
        f'If other ties were impossible, read with groups="{names[0]}".'
    )
