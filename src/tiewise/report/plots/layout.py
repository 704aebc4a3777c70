"""Where each actor stands in a drawing of the network."""

from functools import lru_cache

import networkx as nx
import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.network import Network

_MOST_SPACED = 200
"""Among more actors, keeping every two apart is slow and leaves no shape."""
_SPACING = 1.15
"""The least distance between n actors, in units of 1/√n. An even grid would give 2."""
_PUSHES = 40


def _spaced(places: Floats) -> Floats:
    """Push apart any two actors who would hide each other, or the tie between them."""
    least = _SPACING / np.sqrt(len(places))
    for _ in range(_PUSHES):
        offsets = places[:, None] - places
        distances = np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-9)
        pushes = offsets / distances * np.maximum(least - distances, 0) / 2
        places = np.clip(places + pushes.sum(axis=1), -1, 1)
    return places


def _group_places(actors: Ints, graph: nx.Graph) -> Floats:
    """Actors who never have a tie go in rows below the others."""
    places = np.zeros((len(actors), 2))
    if len(graph):
        found = np.array(list(nx.spring_layout(graph, seed=0, method="energy", iterations=60).values()))
        # Pendants would squeeze the core into a blot, so distances from the centre are evened out.
        found /= np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-9) ** 0.35
        found = 2 * (found - found.min(axis=0)) / np.maximum(np.ptp(found, axis=0), 1e-9) - 1
        places[np.searchsorted(actors, list(graph))] = _spaced(found) if len(found) <= _MOST_SPACED else found
    if (alone := ~np.isin(actors, list(graph))).any():
        across = max(12, int(2 * np.sqrt(len(actors))))
        rows, columns = np.divmod(np.arange(alone.sum()), across)
        places[alone] = np.column_stack([2 * columns / (across - 1) - 1, -1 - 2.4 * (rows + 1) / across])
        places[:, 1] = 1 - 2 * (1 - places[:, 1]) / (1 - places[:, 1].min())
    return places


@lru_cache(maxsize=128)
def places_in(network: Network, relations: tuple[int, ...], group: int) -> Floats:
    """A group's places between -1 and 1, from the ties of all waves, so that actors stay where they are."""
    ties = network.tie_table
    ties = ties[np.isin(ties.relation, relations) & (network.group[ties.source] == group)]
    graph = nx.Graph(zip(ties.source.tolist(), ties.target.tolist(), strict=True))
    return _group_places(np.flatnonzero(network.group == group), graph)
