"""Running the periods of a panel: for their statistics and scores, or for their last states."""

import itertools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.process.clock import STREAM_WORDS, Runs, run_period
from tiewise.actor_oriented.process.state import Start, State, new_state, ties_of
from tiewise.arrays import Floats
from tiewise.engine.updates import make_room
from tiewise.errors import DegeneracyError
from tiewise.network import Couples
from tiewise.running import Run

_PIECE = 50_000
"""Ministeps in one compiled call: under 0.1 s, so that Ctrl-C and `max_time` act soon."""
_PIECES_AT_ONCE = 8
_CROWDED, _SPARE_TIES = 5, 10
"""A run with so many times the data's ties, and so many more for each actor, has run away."""
_HURRIED, _SPARE_MINISTEPS = 50, 10_000
"""So has one with that many times the ministeps that its basic rates give, and that many more."""


@dataclass(frozen=True, eq=False)
class Simulations:
    """Panels by periods by columns. The periods are independent, each given its start."""

    statistics: Floats
    scores: Floats
    """The derivatives of a run's log-probability in the coefficients, and in the logs of the basic rates."""
    durations: Floats
    """Panels by periods: 1, unless the runs were conditional."""
    redrawn: int = 0
    """How many runs ran away, and were made again."""


def _remedies(panel: Panel) -> str:
    """For those of the model's effects by which ties breed ties."""
    tamer = {"transTrip": "gwespFF", "transMedTrip": "gwespBF", "transTriads": "gwesp"}
    tamer |= {name: f"{name}Sqrt" for name in ("inPop", "outPop", "inAct", "outAct")}
    names = [column.name for column in panel.columns]
    tries = [f"{tamer[name]} in place of {name}" for name in names if name in tamer]
    tries += [f"the model without {name}" for name in names if name in ("outRate", "inRate")]
    why = "At these coefficients, ties lead to ever more ties."
    return f"{why} Try {'; or '.join(tries) or 'fewer effects, or adding outActSqrt'}."


class Simulator:
    """`coefficients` are by column, or periods by columns, with each basic rate as its logarithm."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self._periods = [period.compiled for period in panel.periods]
        self._own = threading.local()

    def _state(self, number: int) -> State:
        states: dict[int, State] = vars(self._own).setdefault("states", {})
        if number not in states:
            states[number] = new_state(self._periods[number])
        return states[number]

    def _runs(self, number: int, start: Start | None, count: int, random: np.random.Generator) -> Runs:
        """Each run has a stream of its own, so no result depends on how the work is divided."""
        shape = count, len(self.panel.columns)
        return Runs(
            start=start or self.panel.periods[number].start,
            streams=random.bit_generator.random_raw((count, STREAM_WORDS)).view(np.int64),
            measure=True,
            statistics=np.zeros(shape),
            scores=np.zeros(shape),
            durations=np.zeros(count),
        )

    def _ministeps(self, number: int, coefficients: Floats) -> float:
        period = self._periods[number]
        return float(period.actors * (1 + np.exp(coefficients[period.rate_column[:-1]]).sum()))

    def _run(
        self,
        number: int,
        coefficients: Floats,
        runs: Runs,
        span: range,
        duration: float = 1.0,
        distance: int = -1,
        may_redraw: Callable[[], bool] = lambda: False,
    ) -> State:
        state, period = self._state(number), self._periods[number]
        state.coefficients[:] = coefficients
        state.rates[:] = np.exp(coefficients[period.rate_column[:-1]])
        state.duration, state.last_distance = duration, distance
        usual = max(runs.start.ties, self._most_observed[number])
        state.most_ties = _CROWDED * usual + _SPARE_TIES * period.actors if runs.measure else 2**62
        state.most_ministeps = int(_HURRIED * self._ministeps(number, coefficients)) + _SPARE_MINISTEPS
        done = span.start
        while (done := run_period(state, runs, done, span.stop)) < span.stop:
            if state.graph.full:
                make_room(state.graph)
            elif may_redraw():
                stream = runs.streams.reshape(-1, STREAM_WORDS)[done].view(np.uint64)
                stream[:] = np.random.PCG64(stream).random_raw(STREAM_WORDS)
            else:
                raise DegeneracyError(
                    f"The simulation of {self.panel.period_name(self.panel.periods[number])[1]} ran away, "
                    f"with far more ties or changes than the data have. {_remedies(self.panel)}"
                )
        return state

    @cached_property
    def _most_observed(self) -> list[int]:
        return [max(len(each.first_ties), len(each.ties(each.wave + 1))) for each in self.panel.periods]

    def statistics_of(self, number: int, ties: Couples, values: Floats) -> Floats:
        """By column, for one period that ended in this state."""
        runs = self._runs(
            number, self.panel.periods[number].start_from(ties, values), 1, np.random.default_rng(0)
        )
        self._run(number, np.zeros(len(self.panel.columns)), runs, range(1), duration=0.0)
        return np.asarray(runs.statistics[0])

    @cached_property
    def observed(self) -> Floats:
        """Periods by columns: the data's statistics."""
        ends = [(each.ties(each.wave + 1), each.values_at(each.wave + 1)) for each in self.panel.periods]
        return np.array([self.statistics_of(number, *end) for number, end in enumerate(ends)])

    def draw(
        self,
        coefficients: Floats,
        count: int,
        random: np.random.Generator,
        run: Run,
        conditional: bool = False,
        spare: int = 0,
    ) -> Simulations:
        """`count` panels, each period from its observed start.

        A conditional run lasts until as many pairs differ from the start as do in the data. Up to `spare`
        runs that run away are made again.
        """
        every = [self._runs(number, None, count, random) for number in range(len(self._periods))]
        pieces = []
        for number in range(len(every)):
            size = math.ceil(_PIECE / self._ministeps(number, coefficients[number]))
            pieces += [(number, range(first, min(first + size, count))) for first in range(0, count, size)]
        # Undirected, a pair that differs counts at both ends.
        distances = self.observed[:, 0] // (1 if self.panel.network.directed else 2)
        runaways = itertools.count()

        def work(piece: tuple[int, range]) -> None:
            number, span = piece
            until = (math.inf, int(distances[number])) if conditional else (1.0, -1)
            self._run(
                number, coefficients[number], every[number], span, *until, lambda: next(runaways) < spare
            )

        for first in range(0, len(pieces), _PIECES_AT_ONCE):
            run.map(work, pieces[first : first + _PIECES_AT_ONCE])
        parts = ("statistics", "scores", "durations")
        statistics, scores, durations = (
            np.stack([getattr(runs, part) for runs in every], axis=1) for part in parts
        )
        return Simulations(statistics, scores, durations, next(runaways))

    def last_scores(self, number: int) -> Floats:
        """By column, of this thread's latest run of a period."""
        return np.array(self._state(number).scores)

    def last_state(
        self, number: int, coefficients: Floats, random: np.random.Generator, start: Start | None = None
    ) -> tuple[Couples, Floats]:
        """One run's ties, and its behaviours by actors. `Transition.start_from` makes any other start."""
        period, runs = self.panel.periods[number], self._runs(number, start, 1, random)
        runs.measure = False
        state = self._run(number, coefficients, runs, range(1))
        means = np.array([period.group.variable(name).mean for name in self.panel.behaviours])
        centred = state.values.reshape(-1, state.graph.nodes)[: len(means), : period.actors]
        return ties_of(state.graph), np.round(centred + means[:, None])
