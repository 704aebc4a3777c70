"""Listing an actor's options, and calling the effects' kernels on them."""

from typing import Any

from tiewise.actor_oriented.process.choice import OUT, Choice, Far
from tiewise.actor_oriented.process.state import Acts, Period
from tiewise.actor_oriented.process.sums import LANES, padded
from tiewise.compiling import callee, inlined
from tiewise.engine.graph import has
from tiewise.engine.native import call, starting_at, wide


@inlined
def forget_alters(choice: Choice) -> None:
    for c in range(choice.count):
        choice.place[choice.alters[c]] = -1
    choice.count = 0


@inlined
def add_alter(choice: Choice, j: int) -> None:
    """Unless it is listed already. There is no branch, since a processor could not predict it."""
    count, place = choice.count, wide(choice.place[j])
    new = place < 0
    choice.alters[count] = j
    choice.place[j] = count if new else place
    choice.count = count + new


@inlined
def single_out(choice: Choice, i: int, j: int) -> None:
    forget_alters(choice)
    add_alter(choice, j)
    choice.ego = i


@inlined
def clear_gains(choice: Choice, rows: int, length: int) -> None:
    """Each row has some spare places before it, of which the last is its `out[-1]`."""
    stride, gains = padded(length) + LANES, choice.gains
    choice.stride = stride
    for place in range(rows * stride):
        gains[place] = 0.0


@inlined
def gains_of(choice: Choice, row: int) -> Any:
    return starting_at(choice.gains, row * choice.stride + LANES)


@inlined
def evaluate(period: Period, choice: Choice, kernel: int, column: int, length: int) -> Any:
    """One kernel's values."""
    clear_gains(choice, 1, length)
    call(kernel, (choice, period.settings[column], gains_of(choice, 0)))
    return gains_of(choice, 0)


@callee
def tie_gains(period: Period, choice: Choice, distant: bool) -> None:
    """A row for each effect on ties: by alter, the ego's statistic with a tie to it, less that without.

    `distant` promises that no alter is near, which spares some of the work.
    """
    first = period.effect_column[0]
    clear_gains(choice, period.rate_column[1] - first, choice.count)
    for column in range(first, period.rate_column[1]):
        if distant and period.far[column] == Far.ZERO:
            continue
        out = gains_of(choice, column - first)
        call(period.kernel[column], (choice, period.settings[column], out))
        if period.acts[column] != Acts.ALWAYS:
            on_ties = period.acts[column] == Acts.ON_DROPPING
            for c in range(choice.count):
                out[c] *= has(choice.graph, OUT, choice.ego, wide(choice.alters[c])) == on_ties
