"""Weighted sums and weighted draws."""

from typing import Any

from numba import types

from tiewise.arrays import Floats
from tiewise.compiling import inlined, intrinsic

LANES = 8
"""Rows are padded to a multiple of this many numbers, which the processor handles at once."""
_LARGEST_POWER = 300.0
"""Beside the option to change nothing, whose weight is 1, exp(-300) is 0 and exp(300) is certainty."""
_HALVINGS = 10
_TAYLOR = (1 / 5040, 1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0)


@inlined
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@inlined
def exponential(power: float) -> float:
    """exp(x) as exp(x / 1024) squared ten times, to 1 part in 1e12 for |x| < 40.

    Unlike a call of the C library, this compiles to vector instructions, which are several times quicker.
    """
    small = min(max(power, -_LARGEST_POWER), _LARGEST_POWER) * 0.5**_HALVINGS
    value = 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(_HALVINGS):
        value *= value
    return value


def _plus(_: Any, total: Any, part: Any) -> Any:
    signature = types.float64(types.float64, types.float64)
    return signature, lambda context, builder, s, values: builder.fadd(*values, flags=("reassoc",))


plus: Any = intrinsic(_plus)
"""An addition that the compiler may reorder, so that a long sum can use vector instructions."""


@inlined
def dot(first: Floats, second: Floats, length: int) -> float:
    total = 0.0
    for c in range(length):
        total = plus(total, first[c] * second[c])
    return total


@inlined
def pick(weights: Floats, count: int, mark: float, otherwise: int) -> int:
    """The place at which the running sum of the weights passes `mark`. Rounding can leave none."""
    for c in range(count):
        mark -= weights[c]
        if mark < 0:
            return c
    return otherwise


# A sum tree has its total at 1, the two parts of node k at 2k and 2k + 1, and its weights from `leaves` on.


@inlined
def set_leaf(tree: Floats, leaves: int, leaf: int, weight: float) -> None:
    node = leaves + leaf
    tree[node] = weight
    while node > 1:
        weight += tree[node ^ 1]
        node >>= 1
        tree[node] = weight


@inlined
def find_leaf(tree: Floats, leaves: int, share: float) -> int:
    """A leaf with probability in proportion to its weight, if `share` is uniform. Never one of weight 0."""
    node, mark = 1, share * tree[1]
    while node < leaves:
        left = tree[2 * node]
        right = (mark >= left) & (tree[2 * node + 1] > 0)
        mark -= left * right
        node = 2 * node + right
    return node - leaves
