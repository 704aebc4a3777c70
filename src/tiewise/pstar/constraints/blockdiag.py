"""`blockdiag`: only the couples within one value of an attribute may vary."""

from typing import Literal

import numpy as np

from tiewise.pstar.constraints.fixed_pairs import FixedPairs
from tiewise.terms.context import AttributeName
from tiewise.terms.levels import factor


class BlockDiagonal(FixedPairs):
    name, usage = "blockdiag", 'blockdiag("class")'

    def read(self, attr: AttributeName, noncontig: Literal["merge", "split"] = "merge") -> None:
        """With "split", as in R, each unbroken run of one value on the roster stands alone."""
        self.cells = factor(self.context, attr).cells
        if noncontig == "split":
            if self.nodes.network.two_mode:
                raise self.call.span.error("With two modes, give each block a value of its own instead.")
            self.nodes.require_roster_order()
            self.cells = np.cumsum(np.diff(self.cells, prepend=self.cells[0]) != 0)
