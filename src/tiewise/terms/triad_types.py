"""The 16 types of directed triad (Davis & Leinhardt 1972).

A name gives the numbers of mutual, one-way and null dyads, then a letter where those leave a doubt: Down, Up,
Cyclic or Transitive.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from tiewise.arrays import Ints
from tiewise.terms.shapes import Shape, Tie

_EXAMPLES = {
    "003": "",
    "012": "0>1",
    "102": "0>1 1>0",
    "021D": "0>1 0>2",
    "021U": "1>0 2>0",
    "021C": "0>1 1>2",
    "111D": "0>1 1>0 2>1",
    "111U": "0>1 1>0 1>2",
    "030T": "0>1 1>2 0>2",
    "030C": "0>1 1>2 2>0",
    "201": "0>1 1>0 1>2 2>1",
    "120D": "0>1 1>0 2>0 2>1",
    "120U": "0>1 1>0 0>2 1>2",
    "120C": "0>1 1>0 0>2 2>1",
    "210": "0>1 1>0 1>2 2>1 0>2",
    "300": "0>1 1>0 1>2 2>1 0>2 2>0",
}
TRIAD_TYPES = tuple(_EXAMPLES)
TRIAD_CODES = 2**6
"""Each of a triad's six ties is one bit of its code."""


def types_by_code(bits: Sequence[Tie]) -> Ints:
    """The position in `TRIAD_TYPES` of each code. `bits` lists the ties of 0, 1 and 2, lowest bit first."""
    types = np.zeros(TRIAD_CODES, np.int64)
    for position, example in enumerate(_EXAMPLES.values()):
        ties = Shape.parse(example).ties if example else ()
        for to in permutations(range(3)):
            types[sum(1 << bits.index((to[a], to[b])) for a, b in ties)] = position
    return types
