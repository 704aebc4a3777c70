"""The statistics of a formula, for the data and for networks simulated from them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tiewise.engine.statistics import copy_tracked
from tiewise.formula import parse
from tiewise.model.binding import Binding, bind
from tiewise.model.layout import Layout, regrouped
from tiewise.model.observed import given_ties, observed_ties
from tiewise.model.protocol import Model
from tiewise.model.timing import waves_given
from tiewise.model.valued.protocol import Valued
from tiewise.network import Network
from tiewise.terms.nodes import Nodes

_ROUNDING = 1e-12
"""The relative error that summing many changes can leave."""


def counter(binding: Binding) -> Callable[[Network], pd.DataFrame]:
    """Counts a network's modelled waves, given the binding's earlier ones. An unobserved tie counts 0."""
    frame, layout = binding.frame, Layout(binding)
    start = layout.track(given_ties(binding)[0])
    present, unit = np.unique(frame.wave[frame.block_first], return_inverse=True)
    waves, names = (
        pd.Index([frame.network.wave_names[wave] for wave in present], name="wave"),
        pd.Index(binding.names),
    )

    def count(network: Network) -> pd.DataFrame:
        tracked = copy_tracked(start)
        layout.toggle(tracked, observed_ties(binding, network))
        totals = regrouped(tracked.totals, unit)
        # Sums of thirds and sixths land a few bits from the whole number that they are.
        whole = np.rint(totals)
        return pd.DataFrame(
            np.where(abs(totals - whole) <= _ROUNDING * np.maximum(abs(whole), 1), whole + 0.0, totals),
            waves,
            names,
        )

    return count


def statistics_of(model: Model, formula: str) -> Callable[[Network], pd.DataFrame]:
    """As `Model.statistics`, for any formula on the model's actors and waves."""
    parsed, waves = parse(formula), model.modelled_waves
    depth = waves_given(parsed, model.lag, waves[0]) if model.temporal else 0
    frame, reference = (
        Nodes.of(model.network, waves, depth),
        model.measure if isinstance(model, Valued) else None,
    )
    return counter(bind(frame, parsed, depth, lag=model.lag or 0, reference=reference))
