"""The same fit for each group of the data, as independent jobs."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from tiewise.errors import TiewiseError, verdict_only
from tiewise.jobs import spread
from tiewise.network import Network
from tiewise.network.names import natural_order
from tiewise.running import SEEDS, Run

Result = TypeVar("Result")


def _fit_group(
    function: Callable[..., Result],
    network: Network,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    run: Run,
) -> Result | TiewiseError:
    run.check()
    try:
        with verdict_only():
            return function(network, *arguments, **options)
    except TiewiseError as error:
        return error


def fit_each_group(
    function: Callable[..., Result],
    network: Network,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    seed: int,
    n_jobs: int | None,
) -> dict[str, Result | TiewiseError]:
    """By group, its fit or why it has none. Each has a seed of its own, and one thread."""
    if "n_jobs" in inspect.signature(function).parameters:
        options = {**options, "n_jobs": 1}
    seeds = np.random.default_rng(seed).integers(SEEDS, size=len(network.group_names)).tolist()
    jobs = [
        (function, network.select(group=name), arguments, {**options, "seed": own})
        for name, own in zip(network.group_names, seeds, strict=True)
    ]
    with Run("Fitting groups", n_jobs=n_jobs) as run:
        outcomes = dict(zip(network.group_names, spread(_fit_group, jobs, run, ""), strict=True))
    return {name: outcomes[name] for name in natural_order(outcomes)}
