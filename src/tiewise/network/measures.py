"""Descriptive statistics, in time and memory that grow with the ties."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Ints
from tiewise.network.couples import Couples
from tiewise.network.data import NetworkData
from tiewise.network.parts import Attribute

_TRANSITION_COLUMNS = ["relation", "from", "to", "formed", "kept", "ended", "jaccard"]
_PATHS_AT_ONCE = 4_000_000
"""Two-paths looked up in one piece. It bounds the memory, and changes no count."""


def by_wave(network: NetworkData) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of waves, and the actors behind its counts of absent, silent and friendless."""
    rows, states = [], []
    ids, size = np.array(network.ids, dtype=object), len(network.ids)
    relations, waves = enumerate(network.relation_names), enumerate(network.wave_names)
    for (relation, name), (wave, label) in product(relations, waves):
        ties, unobserved = network.tie_couples(wave, relation), network.unobserved_couples(wave, relation)
        present = ~network.absent[wave]
        others = network.partner_counts(present)
        possible = others - _out_degrees(network, network.impossible_couples(wave, relation))
        named, unknown = _out_degrees(network, ties), _out_degrees(network, unobserved)
        # Of an undirected actor who did not answer, only the ties that others reported are known.
        known_anyway = (
            _out_degrees(network, network.fixed_couples(wave, relation)) if network.directed else named
        )
        silent = (unknown > 0) & (unknown + known_anyway == possible)
        who = {"absent": ~present, "silent": silent, "friendless": present & ~silent & (named == 0)}
        sides = 1 if network.directed else 2
        answered = ties - unobserved.reversed()
        rows.append(
            {
                "relation": name,
                "wave": label,
                "actors": int(present.sum()),
                **_by_mode(network, present),
                "ties": len(ties),
                "density": _share(len(ties), possible.sum() / sides - len(unobserved)),
                "reciprocity": (
                    _share(len(ties & ties.reversed()), len(answered)) if network.directed else np.nan
                ),
                "transitivity": np.nan
                if network.two_mode
                else _transitivity(ties, unobserved, size, network.directed),
                **{state: int(mask.sum()) for state, mask in who.items()},
                "unobserved": len(unobserved),
            }
        )
        states += [(actor, name, label, state) for state, mask in who.items() for actor in ids[mask]]
    return pd.DataFrame(rows), pd.DataFrame(states, columns=["id", "relation", "wave", "state"])


def _by_mode(network: NetworkData, present: Bools) -> dict[str, int]:
    if network.mode is None:
        return {}
    return {f"mode {k + 1}": int(present[network.mode == k].sum()) for k in (0, 1)}


def by_transition(network: NetworkData) -> pd.DataFrame:
    rows = []
    for (relation, name), wave in product(
        enumerate(network.relation_names), range(1, len(network.wave_names))
    ):
        before = known_at(network, network.tie_couples(wave - 1, relation), wave, relation)
        after = known_at(network, network.tie_couples(wave, relation), wave - 1, relation)
        fixed = network.fixed_couples(wave, relation)
        before, after = before - fixed, after - fixed
        kept = len(before & after)
        formed, ended = len(after) - kept, len(before) - kept
        names = network.wave_names[wave - 1 : wave + 1]
        rows.append((name, *names, formed, kept, ended, _share(kept, formed + kept + ended)))
    return pd.DataFrame(rows, columns=_TRANSITION_COLUMNS)


def separates(network: NetworkData, attribute: Attribute) -> bool:
    """Whether the attribute divides actors, within any declared groups, and no tie crosses it."""
    ties, values = network.tie_table, attribute.at(0)
    if attribute.changes or not len(ties):
        return False
    level = pd.factorize(values)[0]
    known = level >= 0
    if network.mode is not None and len(set(network.mode[known])) < 2:
        return False
    if ((level[ties.source] != level[ties.target]) & known[ties.source] & known[ties.target]).any():
        return False
    cells = np.unique(network.group[known] * len(level) + level[known])
    return len(cells) > len(np.unique(network.group[known]))


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _out_degrees(network: NetworkData, couples: Couples) -> Ints:
    return couples.sent(len(network.ids), network.directed)


def known_at(network: NetworkData, couples: Couples, wave: int, relation: int) -> Couples:
    """Those of the couples that were possible and observed at a wave."""
    away: Bools = network.absent[wave]
    couples = couples[~(away[couples.source] | away[couples.target])]
    return couples - network.unobserved_couples(wave, relation) - network.impossible_couples(wave, relation)


def _transitivity(ties: Couples, unobserved: Couples, size: int, directed: bool) -> float:
    """The share of two-paths i→j→k that i→k closes, among those whose i→k was observed."""
    from scipy.sparse import csr_array

    def matrix(couples: Couples) -> Any:
        cells = csr_array((np.ones(len(couples)), (couples.source, couples.target)), shape=(size, size))
        return cells if directed else cells + cells.T

    sent = matrix(ties)
    received = sent.T.tocsr()
    paths = sent.sum(axis=0) @ sent.sum(axis=1) - sent.multiply(received).sum()
    hidden = _paths_along(sent, received, matrix(unobserved))
    return _share(_paths_along(sent, received, sent), paths - hidden)


def _paths_along(sent: Any, received: Any, couples: Any) -> float:
    """The two-paths whose ends are one of `couples`.

    Each couple walks the shorter of its two lists of neighbours, so that a hub costs no square.
    """
    source, target = couples.nonzero()
    from_source = np.diff(sent.indptr)[source] <= np.diff(received.indptr)[target]
    forwards = _shared(sent, received, source[from_source], target[from_source])
    backwards = _shared(received, sent, target[~from_source], source[~from_source])
    return forwards + backwards


def _shared(walked: Any, searched: Any, rows: Ints, partners: Ints) -> float:
    """The sum over k of the neighbours that `walked[rows[k]]` and `searched[partners[k]]` share."""
    work = np.cumsum(np.diff(walked.indptr)[rows])
    total = 0.0
    for piece in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(work // _PATHS_AT_ONCE)) + 1):
        lists = walked[rows[piece]]
        if lists.nnz:
            total += searched[np.repeat(partners[piece], np.diff(lists.indptr)), lists.indices].sum()
    return total
