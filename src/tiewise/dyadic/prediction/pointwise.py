"""Each observed dyad's own log-likelihood, for cross-validation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED, scored

_VALUES_PER_PIECE = 3_000_000
"""24 MB. Each piece takes a call for every draw, so smaller ones are slower."""
_VALUES_PER_BLOCK = 100_000
"""A piece is handed on in blocks, whose working copies then stay in the processor's cache."""


def _observed(model: Regression) -> Bools:
    return np.asarray(np.any(model.dyads.states < UNOBSERVED, axis=1))


def observed_dyads(model: Regression) -> pd.DataFrame:
    """In an order that does not depend on the roster's, and indexed by their position in the model's."""
    table, states = model.dyad_names(), model.dyads.states
    turned = (table["first"] > table["second"]).to_numpy()
    table.loc[turned, ["first", "second"]] = table.loc[turned, ["second", "first"]].to_numpy()
    table[["there", "back"]] = np.where(
        turned[:, None] & model.specification.directed, states[:, ::-1], states
    )
    table = table[_observed(model)].reset_index(drop=True)
    return table.astype({"wave": str}).sort_values(["wave", "first", "second"])


def log_likelihoods(model: Regression, draws: Floats) -> Iterator[Floats]:
    """Observed dyads by draws, for some of the dyads at a time."""
    observed, width = _observed(model), max(_VALUES_PER_PIECE // len(draws), 1)
    for start in range(0, len(observed), width):
        if len(kept := start + np.flatnonzero(observed[start : start + width])):
            part, cells = model.design.within(kept), np.empty((len(draws), len(kept)))
            for row, own in zip(draws, cells, strict=True):
                own[:] = scored(part.marginal, part.odds(row.astype(float)), part.outcomes)[1]
            blocks = np.array_split(cells.T, min(1 + cells.size // _VALUES_PER_BLOCK, len(kept)))
            yield from (np.log(block, order="C") for block in blocks)
