"""Drawing a design's data sets and analysing each."""

import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import tiewise as tw
from studies.calibration.rule import Outcome


@dataclass(frozen=True)
class Analysis:
    estimator: str
    fit: Callable
    """`fit(network, seed=...)`. All the numbers share its result."""
    numbers: Sequence[Callable]
    """Each is `number(fit, truth, seed)`, and yields outcomes."""


@dataclass(frozen=True)
class Design:
    name: str
    draw: Callable
    """`draw(random)` gives the network that a researcher would have, and the truth behind it."""
    analyses: Sequence[Analysis]


def data_set(design, index, seed):
    """The network, its truth and a seed for its analyses. They depend on no other design or data set."""
    random = np.random.default_rng([seed, zlib.crc32(design.name.encode()), index])
    return *design.draw(random), int(random.integers(2**30))


def _unanswered(error):
    """A crash is recorded like a refusal, so that a long run goes on, but one is enough to miss."""
    reason = f"{type(error).__name__}: {error}"
    crashed = not isinstance(error, tw.TiewiseError)
    return [Outcome("", "", np.nan)._asdict() | {"reason": reason, "crashed": crashed}]


def _analysed(analysis, network, truth, seed):
    """Each number's name and rows."""
    try:
        fit = analysis.fit(network, seed=seed)
    except Exception as error:
        yield from ((number.__name__, _unanswered(error)) for number in analysis.numbers)
        return
    for place, number in enumerate(analysis.numbers, 1):
        try:
            yield number.__name__, [outcome._asdict() for outcome in number(fit, truth, seed + place)]
        except Exception as error:
            yield number.__name__, _unanswered(error)


def _replicate(design, index, seed):
    started = time.process_time()
    with threadpool_limits(1):
        network, truth, seed = data_set(design, index, seed)
        rows = [
            {"estimator": analysis.estimator, "number": number, "reason": "", "crashed": False} | row
            for analysis in design.analyses
            for number, found in _analysed(analysis, network, truth, seed)
            for row in found
        ]
    return pd.DataFrame(rows).assign(
        design=design.name, data_set=index, seconds=time.process_time() - started
    )


def run(design, data_sets, seed, n_jobs=None):
    """A row for each outcome of each data set, with that data set's CPU seconds."""
    jobs = (delayed(_replicate)(design, index, seed) for index in range(data_sets))
    results = Parallel(n_jobs, return_as="generator")(jobs)
    return pd.concat(tqdm(results, design.name, data_sets, leave=False, disable=None), ignore_index=True)
