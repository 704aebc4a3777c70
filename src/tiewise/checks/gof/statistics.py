"""The families of statistics that goodness of fit compares. Each counts one wave of one relation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Ints
from tiewise.checks.compared_part import ComparedPart
from tiewise.checks.gof import triads
from tiewise.checks.graphs import BOTH, IN, OUT, STATES, Graphs
from tiewise.network import Couples
from tiewise.terms.triad_types import TRIAD_TYPES

DIRECTED_TRANSITIONS = {
    ("null", "null"): [(0, 0)],
    ("null", "one-way"): [(0, OUT), (0, IN)],
    ("null", "mutual"): [(0, BOTH)],
    ("one-way", "null"): [(OUT, 0), (IN, 0)],
    ("one-way", "same way"): [(OUT, OUT), (IN, IN)],
    ("one-way", "other way"): [(OUT, IN), (IN, OUT)],
    ("one-way", "mutual"): [(OUT, BOTH), (IN, BOTH)],
    ("mutual", "null"): [(BOTH, 0)],
    ("mutual", "one-way"): [(BOTH, OUT), (BOTH, IN)],
    ("mutual", "mutual"): [(BOTH, BOTH)],
}
UNDIRECTED_TRANSITIONS = {
    ("no tie", "no tie"): [(0, 0)],
    ("no tie", "tie"): [(0, BOTH)],
    ("tie", "no tie"): [(BOTH, 0)],
    ("tie", "tie"): [(BOTH, BOTH)],
}
ARROW = " → "


@dataclass(frozen=True)
class GofStatistic:
    title: str
    unit: str
    count: Callable[[ComparedPart, Graphs], Array]
    labels: tuple[str, ...] = ()
    """Empty for a distribution over 0, 1, 2, ..., whose counts may stop at their last non-zero one."""
    zero_means: str = ""
    """Where position 0 of a distribution stands for what lies beyond all others."""


def _histograms(values: Ints) -> Ints:
    """How often each row holds 0, 1, 2, ..."""
    width = values.max(initial=0) + 1
    cells = values + width * np.arange(len(values))[:, None]
    return np.bincount(cells.ravel(), minlength=width * len(values)).reshape(-1, width)


def _out_degrees(compared: ComparedPart, graphs: Graphs) -> Ints:
    return _histograms(graphs.degrees(OUT)[:, compared.known_degrees[0]])


def _in_degrees(compared: ComparedPart, graphs: Graphs) -> Ints:
    return _histograms(graphs.degrees(IN)[:, compared.known_degrees[1]])


def _trimmed(counts: Ints) -> Ints:
    return counts[:, : np.flatnonzero(counts.any(axis=0)).max(initial=0) + 1]


def _shared_partners(compared: ComparedPart, graphs: Graphs) -> Ints:
    return _trimmed(graphs.triangles[0]) // (1 if compared.directed else 2)


def _mode_degrees(mode: int, compared: ComparedPart, graphs: Graphs) -> Ints:
    return _histograms(graphs.degrees(OUT)[:, compared.known_degrees[0] & (compared.network.mode == mode)])


def _mode_partners(mode: int, compared: ComparedPart, graphs: Graphs) -> Ints:
    among = compared.actors & (compared.network.mode == mode)
    counts, sizes = _trimmed(graphs.shared_by_pairs(among)), np.bincount(compared.network.group[among])
    counts[:, 0] = sizes @ (sizes - 1) // 2 - counts.sum(axis=1)
    return counts


def _distances(compared: ComparedPart, graphs: Graphs) -> Ints:
    counts = _trimmed(graphs.distances(compared.sources))
    counts[:, 0] = compared.group_size[compared.sources].sum() - counts.sum(axis=1)
    return counts // (1 if compared.directed or compared.sampled else 2)


def _triads(compared: ComparedPart, graphs: Graphs) -> Array:
    return triads.triad_census(graphs, compared.group_size, compared.directed)


def _known_dyads(compared: ComparedPart, graphs: Graphs) -> tuple[Ints, Ints, Ints]:
    """The network, key and state of each dyad that has a tie and was seen whole at both waves."""
    dyads = Couples(graphs.node % graphs.size, graphs.partner % graphs.size)
    known = (graphs.node < graphs.partner) & ~dyads.among(compared.unknown_dyads)
    return graphs.node[known] // graphs.size, dyads.keys[known], graphs.state[known]


def _transitions(compared: ComparedPart, graphs: Graphs) -> Ints:
    _, old_keys, old_states = _known_dyads(compared, compared.graphs([compared.network], lag=1))
    copy, keys, after = _known_dyads(compared, graphs)
    before = pd.Series(old_states, old_keys).reindex(keys, fill_value=0).to_numpy()
    places = (copy * STATES + before) * STATES + after
    cells = np.bincount(places, minlength=graphs.copies * STATES**2).reshape(-1, STATES, STATES)
    started = np.bincount(old_states, minlength=STATES)
    started[0] = compared.size // 2 - len(compared.unknown_dyads) - len(old_states)
    cells[:, :, 0] = started - cells.sum(axis=2)
    kinds = DIRECTED_TRANSITIONS if compared.directed else UNDIRECTED_TRANSITIONS
    return np.column_stack([sum(cells[:, *cell] for cell in alike) for alike in kinds.values()])


def families(directed: bool, temporal: bool, two_mode: bool = False) -> dict[str, GofStatistic]:
    """Those that suit a model, by name. With two modes, there are no triangles to count."""
    if two_mode:
        kinds_of_count = [
            ("b{}degree", "Degree in mode {}", "actors", _mode_degrees),
            ("b{}shared_partners", "Shared partners in mode {}", "pairs", _mode_partners),
        ]
        found = {
            name.format(mode + 1): GofStatistic(title.format(mode + 1), unit, partial(count, mode))
            for name, title, unit, count in kinds_of_count
            for mode in (0, 1)
        }
    elif directed:
        found = {
            "outdegree": GofStatistic("Out-degree", "actors", _out_degrees),
            "indegree": GofStatistic("In-degree", "actors", _in_degrees),
        }
    else:
        found = {"degree": GofStatistic("Degree", "actors", _out_degrees)}
    if not two_mode:
        found["shared_partners"] = GofStatistic("Edgewise shared partners", "ties", _shared_partners)
    found["distance"] = GofStatistic("Geodesic distance", "pairs", _distances, zero_means="no path")
    if not two_mode:
        census = TRIAD_TYPES if directed else triads.UNDIRECTED
        found["triads"] = GofStatistic("Triad census", "triads", _triads, census)
    if temporal:
        kinds = DIRECTED_TRANSITIONS if directed else UNDIRECTED_TRANSITIONS
        found["transitions"] = GofStatistic(
            "Dyad transitions", "dyads", _transitions, tuple(map(ARROW.join, kinds))
        )
    return found
