"""Markov chains, run from Python in pieces that are short enough for Ctrl-C and a progress bar."""

import time
from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.native import private_copy
from tiewise.engine.sampler import Sampler, advance
from tiewise.engine.scan import copy_tape, lengthen
from tiewise.engine.statistics import copy_tracked
from tiewise.engine.streams import new_stream
from tiewise.engine.updates import focus, make_room
from tiewise.running import Run

_TURN_SECONDS = 0.1
"""How long a chain runs before Python looks for Ctrl-C and moves the progress bar."""
_WORTH_A_THREAD = 3_000
"""Fewer steps than this are run in the calling thread, to save handing them over."""
_FIRST_PIECE = 5_000
"""The steps of a turn's first compiled call. They double while a call takes a small part of a turn."""


class OverCeiling(Exception):
    """A chain gained more ties than its ceiling."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler


def branch(sampler: Sampler, seed: np.random.SeedSequence) -> Sampler:
    """A chain that goes on from the same state, with a random stream of its own."""
    tracked = copy_tracked(sampler.tracked)
    stream, changes = private_copy(new_stream(seed)), private_copy(np.zeros(2 * tracked.size))
    trail = private_copy(np.zeros(2 * sampler.longest_trail, np.int64))
    twin = sampler.sharing(tracked=tracked, stream=stream, changes=changes, trail=trail)
    if sampler.scans:
        twin.tape = copy_tape(sampler.tape)
    return twin


def _drop_tape(sampler: Sampler) -> None:
    """Have it laid afresh, since the listed ties may no longer be those that it holds."""
    if sampler.scans:
        sampler.tape.left = 0


def _enter_window(sampler: Sampler) -> None:
    """A large network is visited a window of nodes at a time, which then stays in the processor's cache."""
    graph = sampler.tracked.graph
    focus(
        graph,
        graph.nodes * sampler.window // sampler.windows,
        graph.nodes * (sampler.window + 1) // sampler.windows,
    )


def _take_turn(sampler: Sampler) -> bool:
    """Advance for about a turn. Return whether the chain has more to do.

    The countdowns live in the sampler, so the draws do not depend on where the pieces end.
    """
    piece, started, graph = _FIRST_PIECE, time.perf_counter(), sampler.tracked.graph
    while left := (len(sampler.records) - sampler.recorded - 1) * sampler.interval + sampler.countdown:
        begun = time.perf_counter()
        if begun - started > _TURN_SECONDS:
            return True
        if sampler.windows > 1 and sampler.stay_left == 0:
            sampler.window, sampler.stay_left = (sampler.window + 1) % sampler.windows, sampler.stay
            _enter_window(sampler)
            _drop_tape(sampler)
        wanted = min(piece, left, sampler.stay_left or left)
        done = advance(sampler, wanted)
        sampler.stay_left = max(sampler.stay_left - done, 0)
        if graph.full:
            make_room(graph)
        elif sampler.scans and sampler.tape.size > sampler.tape.room:
            lengthen(sampler.tape)
        elif done < wanted:
            return False
        if time.perf_counter() - begun < _TURN_SECONDS / 20:
            piece = min(2 * piece, left)
    return False


def draw(samplers: Sequence[Sampler], count: int, interval: int, run: Run) -> Floats:
    """Chains by draws by units by statistics: each chain's totals, `count` times at an interval of steps."""
    shape = samplers[0].tracked.totals.shape
    records = np.empty((len(samplers), count, *shape))
    for sampler, own in zip(samplers, records, strict=True):
        sampler.records, sampler.record_size, sampler.recorded = own, shape[0] * shape[1], 0
        sampler.interval = sampler.countdown = interval
        _drop_tape(sampler)
    windowed = [sampler for sampler in samplers if sampler.windows > 1]
    for sampler in windowed:
        _enter_window(sampler)
    busy = list(samplers)
    while busy:
        busy = [
            sampler
            for sampler, more in zip(
                busy, run.map(_take_turn, busy, count * interval > _WORTH_A_THREAD), strict=True
            )
            if more
        ]
        # Waiting for the chains before it makes the one reported the same on every machine.
        for sampler in samplers:
            if sampler in busy:
                break
            if sampler.recorded < count:
                raise OverCeiling(sampler)
    for sampler in windowed:
        focus(sampler.tracked.graph, 0, sampler.tracked.graph.nodes)
    return records
