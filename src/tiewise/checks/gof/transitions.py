"""The table of dyad transitions, observed and fitted."""

import pandas as pd

from tiewise.checks.gof.run import goodness_of_fit
from tiewise.checks.gof.statistics import ARROW
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.model.valued.protocol import Valued


def transition_table(
    model: Model, estimate: Estimate, n: int, level: float, seed: int | None
) -> pd.DataFrame:
    """Each count, and its share of the dyads that started in the same state."""
    if isinstance(model, Valued):
        raise TiewiseError(
            "A dyad's states are those of ties that are present or absent, and this model is of their "
            'values. Use gof(statistics=["changes"]).'
        )
    if not model.temporal:
        raise TiewiseError("This model has no transitions. Fit tergm to two or more waves.")
    # The Monte Carlo error below is that of independent draws.
    result = goodness_of_fit(
        model, estimate, n=n, statistics=["transitions"], level=level, seed=seed, spacing=1
    )
    table = result.table.rename(columns={"mean": "fitted"})
    table[["before", "after"]] = table["statistic"].str.split(ARROW, expand=True)
    started = table.groupby(["relation", "wave", "before"], sort=False)["observed"].transform("sum")
    table = table.assign(
        mc_error=table["std_dev"] / n**0.5,
        observed_share=table["observed"] / started,
        fitted_share=table["fitted"] / started,
    )
    counts = ["observed", "fitted", "mc_error", "lower", "upper"]
    return table[["wave", "relation", "before", "after", *counts, "observed_share", "fitted_share"]]
