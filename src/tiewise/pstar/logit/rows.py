"""Rows of change statistics, in a NumPy array or, from a `SparseOutcomes`, in one of SciPy's CSR arrays."""

from typing import Any, TypeAlias

import numpy as np

from tiewise.arrays import Bools, Floats, Ints

Rows: TypeAlias = Any


def is_sparse(rows: Rows) -> bool:
    return not isinstance(rows, np.ndarray)


def dense(rows: Rows) -> Floats:
    return np.asarray(rows.toarray() if is_sparse(rows) else rows)


def largest(rows: Rows) -> Floats:
    """The largest absolute value in each column."""
    if not is_sparse(rows):
        return np.asarray(np.abs(rows).max(axis=0, initial=0))
    found = np.zeros(rows.shape[1])
    np.maximum.at(found, rows.indices, np.abs(rows.data))
    return found


def scaled(rows: Rows, columns: Bools | Ints, scales: Floats) -> Rows:
    """Some columns, each divided by its entry in `scales`, which has one for every column."""
    if not is_sparse(rows):
        return rows[:, columns] / scales[columns]
    chosen = rows[:, columns]
    chosen.data /= scales[columns][chosen.indices]
    return chosen
