"""How a numeric attribute changes between waves, and how alike the actors are whom a tie joins.

With z an actor's value less the mean of its group, n actors in g groups, and W ties among them,

    Moran's I = (n / W) Σ x_ij z_i z_j / Σ z_i²                  about 0 by chance, and higher if alike;
    Geary's c = ((n - g) / 2W) Σ x_ij (z_i - z_j)² / Σ z_i²      1 by chance, and lower if alike.

Both leave out actors with no value. Centring by group keeps differences between groups out of them.
"""

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.network.couples import Couples
from tiewise.network.data import NetworkData

MOVES = ("down", "same", "up")
_ROUNDING = 1e-12
"""A smaller share of the values' size is the rounding of their mean."""


def autocorrelation(values: Floats, ties: Couples, group: Ints) -> tuple[float, float]:
    """Moran's I and Geary's c. NaN where no tie joins two actors with values, or the values do not vary."""
    known = ~np.isnan(values)
    ties, filled = ties[known[ties.source] & known[ties.target]], np.where(known, values, 0.0)
    sizes = np.bincount(group, known)
    centred = (filled - (np.bincount(group, filled) / np.maximum(sizes, 1))[group]) * known
    if not len(ties) or np.abs(centred).max() <= _ROUNDING * np.abs(filled).max():
        return np.nan, np.nan
    ego, alter, squares = centred[ties.source], centred[ties.target], centred @ centred
    moran = known.sum() * np.mean(ego * alter) / squares
    geary = (known.sum() - np.count_nonzero(sizes)) * np.mean((ego - alter) ** 2) / (2 * squares)
    return float(moran), float(geary)


def by_wave(network: NetworkData, names: list[str]) -> pd.DataFrame:
    """A row per attribute, relation and wave. The changes are since the wave before, where both are known."""
    rows = []
    for name in names:
        values = np.where(network.absent, np.nan, network.attributes[name].values)
        for relation, relation_name in enumerate(network.relation_names):
            for wave, label in enumerate(network.wave_names):
                known = values[wave][~np.isnan(values[wave])]
                change = values[wave] - values[wave - 1]
                moves = [np.sum(kind) if wave else None for kind in (change < 0, change == 0, change > 0)]
                alike = autocorrelation(values[wave], network.tie_couples(wave, relation), network.group)
                mean = known.mean() if len(known) else np.nan
                rows.append((name, relation_name, label, len(known), mean, *moves, *alike))
    columns = ["attribute", "relation", "wave", "actors", "mean", *MOVES, "moran_i", "geary_c"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(MOVES, "Int64"))
