"""What a model of values expects of each pair, in the modelled waves and in those to come."""

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.checks.results import Forecast
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.model.valued.protocol import Valued
from tiewise.model.valued.ties import values_at
from tiewise.network import Couples, Network
from tiewise.options import check_count

_STATISTICS = ("ties", "sum", "rose", "fell")
"""The pairs whose value is not 0, the sum of the values, and the pairs above and below the wave before."""


def _ends(network: Network, couples: Couples) -> dict[str, object]:
    ids = np.array(network.ids, object)
    return {"source": ids[couples.source], "target": ids[couples.target]}


def _known_values(network: Network, wave: int, couples: Couples) -> pd.arrays.IntegerArray:
    unknown = couples.among(network.unobserved_couples(wave))
    return pd.arrays.IntegerArray(values_at(network, wave).at(couples), unknown)


def expected_values(model: Model, estimate: Estimate, given_rest: bool, seed: int) -> pd.DataFrame:
    """By modelled pair: its value, the `expected` one, and the `probability` that it is not 0."""
    assert isinstance(model, Valued)
    network, parts = model.network, []
    for wave in model.modelled_waves:
        couples = model.modelled_couples(wave, 0)
        columns = {"wave": network.wave_names[wave], "relation": network.relation_names[0]}
        columns |= _ends(network, couples)  # type: ignore[arg-type]
        previous = {"previous": _known_values(network, wave - 1, couples)} if model.temporal else {}
        expected, probability = model.expected_values(estimate, wave, given_rest, seed).T
        found = {"observed": _known_values(network, wave, couples), "expected": expected}
        parts.append(pd.DataFrame({**columns, **previous, **found, "probability": probability}))
    return pd.concat(parts, ignore_index=True)


def forecast_values(
    model: Model, estimate: Estimate, steps: int, n: int, level: float, seed: int
) -> Forecast:
    check_count("steps", steps, 1)
    check_count("n", n, 1)
    network, last = model.network, len(model.network.wave_names) - 1
    rows: Floats = np.zeros((steps, n, len(_STATISTICS)))
    # By step: the couples that some draw tied, with the sum of their values and the number of those draws.
    tied, sums = [Couples.none()] * steps, [np.zeros((0, 2))] * steps
    for done, draw in enumerate(model.forecast(estimate, steps, n, seed)):
        for step in range(steps):
            before, now = values_at(draw, last + step), values_at(draw, last + step + 1)
            change = now.at(either := now | before) - before.at(either)
            rows[step, done] = len(now), now.value.sum(), np.sum(change > 0), np.sum(change < 0)
            wider = tied[step] | now
            values = now.at(wider)
            added = np.column_stack([values, values != 0]).astype(float)
            added[wider.among(tied[step])] += sums[step]
            tied[step], sums[step] = wider, added
    summaries, ties = [], []
    for step in range(steps):
        place = {"step": step + 1, "relation": network.relation_names[0]}
        lower, upper = np.quantile(rows[step], [(1 - level) / 2, (1 + level) / 2], axis=0)
        spread = {"mean": rows[step].mean(axis=0), "lower": lower, "upper": upper}
        summaries.append(pd.DataFrame({**place, "statistic": _STATISTICS, **spread}))
        means = dict(zip(("expected", "probability"), sums[step].T / n, strict=True))
        ties.append(pd.DataFrame({**place, **_ends(network, tied[step]), **means}))
    return Forecast(pd.concat(summaries, ignore_index=True), pd.concat(ties, ignore_index=True), n, seed)
