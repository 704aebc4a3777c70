"""The layout of a table with an entry for each two kinds of node in one cell, and none for two cells."""

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError
from tiewise.network import Couples

MAX_TABLE = 4_000_000
"""Making a table of more entries would take over half a gigabyte."""


def table_entries(cell: Ints, kind: Ints) -> tuple[Couples, Ints, Ints]:
    """The two kinds of each entry of the table, and each node's row and place. Kinds ascend with cells."""
    cell_of = cell[np.unique(kind, return_index=True)[1]]
    kinds = np.bincount(cell_of)
    if kinds @ kinds > MAX_TABLE:
        raise DataError(
            f"The constraints tell {len(cell_of):,} kinds of actor apart, which make {kinds @ kinds:,} "
            f"kinds of pair; the limit is {MAX_TABLE:,}. Use attributes with fewer values, or blockdiag to "
            "keep ties within the values of one."
        )
    width, first = kinds[cell_of], (np.cumsum(kinds) - kinds)[cell_of]
    start, source = np.cumsum(width) - width, np.repeat(np.arange(len(width)), width)
    entries = Couples(source, np.arange(len(source)) - (start - first)[source])
    return entries, start[kind], kind - first[kind]
