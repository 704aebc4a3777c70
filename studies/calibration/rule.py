"""What the study demands of each number. The limits were fixed before it was first run."""

from typing import NamedTuple

import numpy as np
import pandas as pd

ALPHA = 0.05
DATA_SETS = 500
ERROR_RATES = 0.02, 0.08
"""Of a 5% test, and of a 95% interval alike. With 500 data sets they lie three standard errors from 5%."""
MOST_REFUSED = 0.02
CELL = ["design", "estimator", "number", "name"]


class Outcome(NamedTuple):
    """What one test or interval made of one data set."""

    name: str
    kind: str
    """`test` or `interval`."""
    erred: float
    """1 if it rejected a true null or missed the truth, 0 if not, and NaN if it gave no answer."""
    z: float = np.nan
    """The estimate less the truth, in standard errors. It helps to explain a miss, and has no limit."""
    conservative: str = ""
    """Why, by design, it may err less often than its level says."""


def tested(name, p_value, conservative=""):
    erred = np.nan if np.isnan(p_value) else float(p_value <= ALPHA)
    return Outcome(name, "test", erred, conservative=conservative)


def covered(name, truth, lower, upper, estimate=np.nan, std_error=np.nan):
    erred = np.nan if np.isnan([lower, upper]).any() else float(not lower <= truth <= upper)
    return Outcome(name, "interval", erred, (estimate - truth) / std_error if std_error > 0 else np.nan)


def cells(outcomes):
    """A row for each number of each estimator in one design, with its rate and what it misses, if anything.

    `rate` is a test's share of rejections, or an interval's coverage, among the data sets that it answered.
    """
    data_sets, rows = outcomes["data_set"].nunique(), []
    for _, number in outcomes.groupby(CELL[:-1], sort=False):
        # A refusal has no name. It stands as a cell only if no data set was answered.
        named = number[number["name"] != ""]
        for place, cell in (named if len(named) else number).groupby(CELL, sort=False):
            kind, conservative = cell.iloc[0][["kind", "conservative"]]
            errors, refused = cell["erred"].mean(), (data_sets - cell["erred"].count()) / data_sets
            row = dict(zip(CELL, place, strict=True), kind=kind, data_sets=data_sets)
            row |= {"rate": 1 - errors if kind == "interval" else errors, "refused": refused}
            row |= {"bias": cell["z"].mean(), "spread": cell["z"].std(), "conservative": conservative}
            rows.append(row | {"miss": _miss(errors, refused, conservative, number["crashed"].any())})
    return pd.DataFrame(rows)


def _miss(errors, refused, conservative, crashed):
    faults = {
        "errs too often": errors > ERROR_RATES[1],
        "errs too seldom": errors < ERROR_RATES[0] and not conservative,
        "refused too often": refused >= MOST_REFUSED,
        "crashed": crashed,
    }
    return ", ".join(fault for fault, found in faults.items() if found)
