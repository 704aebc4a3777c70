"""One fitting function on several completed data sets, which may be the user's own."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tiewise.api.families import FAMILIES
from tiewise.api.fit import Fit
from tiewise.errors import BlankError, ConvergenceError, DataError
from tiewise.model.estimate import Estimate
from tiewise.network import Network
from tiewise.network.description import counted
from tiewise.report.files import PathLike
from tiewise.running import SEEDS, OutOfTime, Run

# Every fit imports this file, so what only imputations need is imported where it is used.

Imputations: TypeAlias = int | PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame] | None
TABLES = (
    "Or pool over imputations of your own: tables of completed attributes with the column id, one for each "
    "imputation or all in one with the column .imp."
)
Work = Callable[[str, dict[str, Any]], Fit]


def gives_tables(imputations: object) -> bool:
    return isinstance(imputations, str | os.PathLike | list | tuple) or hasattr(imputations, "columns")


def from_tables(network: Network, imputations: Any) -> tuple[list[Network], list[str]]:
    """The completed data, and the tables as a fit records them."""
    from tiewise.io.imputed import completed_networks
    from tiewise.model.imputation import rubin

    if not isinstance(network, Network):
        raise DataError(f"The data must be a Network, not {type(network).__name__}. Make one with read.")
    sources = imputations if isinstance(imputations, list | tuple) else [imputations]
    networks = completed_networks(network, sources)
    if not rubin.FEWEST <= len(networks) <= rubin.MOST:
        raise DataError(
            f"Pooling takes {rubin.FEWEST} to {rubin.MOST:,} imputations, and the tables hold "
            f"{len(networks)}. Give a list of tables, or one whose column `.imp` numbers them."
        )
    return networks, [os.fspath(x) if isinstance(x, str | os.PathLike) else "<data frame>" for x in sources]


def _one_fit(work: Work, family: str, options: dict[str, Any], run: Run) -> Fit:
    run.check()
    try:
        return work(family, options)
    except BlankError as error:
        error.imputable = False
        raise


def fit_each(work: Work, family: str, options: Mapping[str, Any], networks: Sequence[Network]) -> list[Fit]:
    """`work` on each completed data set, with a seed of its own and one thread."""
    from tiewise.jobs import spread

    seeds = np.random.default_rng(options["seed"]).integers(SEEDS, size=len(networks)).tolist()
    plain = {**options, "imputations": None} | ({"n_jobs": 1} if "n_jobs" in options else {})
    jobs = [
        (work, family, plain | {"network": network, "seed": seed})
        for network, seed in zip(networks, seeds, strict=True)
    ]
    try:
        with Run("Fitting imputations", options["max_time"], options.get("n_jobs")) as run:
            return list(spread(_one_fit, jobs, run, ""))
    except OutOfTime:
        raise ConvergenceError("The fits were not all done when max_time ran out. Allow more time.") from None


def pooled_fit(network: Network, first: Fit, estimate: Estimate, options: Mapping[str, Any]) -> Fit:
    """The pooled estimate as a fit of the first imputation. `network` has the blanks."""
    from tiewise.io.imputed import filled_cells
    from tiewise.model.imputation import rubin
    from tiewise.model.imputation.attributes import FIRST_IMPUTATION, marked_as_imputed

    filled = filled_cells(network, first.network)
    what = [f"{counted(count, 'missing value')} of {name}" for name, count in filled.items()]
    drawn = not gives_tables(options["imputations"])
    estimate = rubin.described(estimate, what, [FIRST_IMPUTATION], drawn=drawn)
    model = FAMILIES[first.family].load(
        first.family, marked_as_imputed(first.network, filled), options, estimate
    )
    return replace(first, options=options, model=model, estimate=estimate)
