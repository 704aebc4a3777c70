"""Chains for a problem."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.chain import branch, draw
from tiewise.engine.native import private_copy
from tiewise.engine.proposals import (
    CLOSE,
    END,
    RETURN,
    REVIVE,
    Proposal,
    with_partitions,
    with_weights,
)
from tiewise.engine.sampler import Sampler
from tiewise.engine.statistics import TrackedGraph
from tiewise.engine.tuning import fitted_weights, list_sizes, returned_share
from tiewise.model.layout import regrouped
from tiewise.pstar.problem import Problem
from tiewise.running import Run
from tiewise.terms.count import Dependence

MAX_TIES = 20_000_000
_WINDOW = 700
_SWEEPS_PER_VISIT = 1.5


class Chains:
    """Chains over the couples that may vary; or, if `conditional` on the data, over the unobserved ones."""

    def __init__(
        self,
        problem: Problem,
        seed: np.random.SeedSequence,
        number: int,
        conditional: bool = False,
        start: TrackedGraph | None = None,
    ) -> None:
        self.problem, self.conditional, self._seed = problem, conditional, seed
        modelled = problem.binding.modelled
        proposal = Proposal(lists=problem.lists[conditional], guide=problem.layout.number(problem.guide))
        self._proposal = with_partitions(
            proposal, [problem.frame.block] if conditional else [*problem.partitions.values()]
        )
        free = sum(self._may_vary(k) << k for k in range(len(modelled)))
        most = problem.constraints.most
        template = Sampler(
            tally=start or problem.tally,
            relations=len(modelled),
            free=free,
            limited=most is not None,
            most=[] if most is None else most,
            ceiling=MAX_TIES,
        )
        self.samplers = [branch(template, own) for own in seed.spawn(number)]
        self.tune()

    def _may_vary(self, number: int) -> Ints:
        """For each state of a couple's bases. The modelled bit is set, since a layer holds only ties."""
        layout, base = self.problem.layout, self.problem.binding.modelled[number]
        holds = self.problem.varying(base, base, self.conditional).holds(layout.states)
        return np.asarray(holds[np.arange(len(holds)) | 1 << number], np.int64)

    def set(self, **fields: object) -> None:
        for sampler in self.samplers:
            for name, value in fields.items():
                setattr(sampler, name, value)

    def set_taper(self, taper: Floats | None, centre: Floats | None = None) -> None:
        self.set(tapered=taper is not None)
        if taper is not None:
            self.set(taper=taper, centre=centre)

    def group_totals(self, unit: Ints) -> None:
        """Keep totals for these units of blocks, which must be unions of the present units."""
        for sampler in self.samplers:
            tally = sampler.tally
            merged = np.zeros(len(tally.totals), np.int64)
            merged[tally.unit] = unit
            tally.totals, tally.unit = private_copy(regrouped(tally.totals, merged)), unit

    def fork(self, number: int) -> None:
        """Go on with this many chains, from the present states."""
        seeds = self._seed.spawn(number)
        self.samplers = [branch(self.samplers[k % len(self.samplers)], seed) for k, seed in enumerate(seeds)]

    @property
    def ties(self) -> int:
        """The first chain's ties that may vary."""
        return int(list_sizes(self._proposal, self.samplers[0].tally.graph)[:REVIVE].sum())

    @property
    def sweep(self) -> int:
        """About how many steps it takes to offer a change to each couple that is apt to change."""
        new, kept, ended = list_sizes(self._proposal, self.samplers[0].tally.graph)
        spare = 0 if self.conditional else self.problem.frame.nodes // 2
        return int(2 * (new + min(kept, ended)) + kept // 4 + spare + 10)

    def tune(self) -> None:
        """Fit the moves to the first chain's state. Never do so between draws that are pooled."""
        problem, graph = self.problem, self.samplers[0].tally.graph
        useful = np.full(self._proposal.moves, 1.0 - self.conditional)
        useful[RETURN] *= problem.network.directed
        useful[CLOSE] *= problem.dependence is Dependence.NETWORK
        useful[REVIVE] = list_sizes(self._proposal, graph)[END:].any()
        proposal = with_weights(self._proposal, fitted_weights(self._proposal, graph, useful))
        self.set(proposal=proposal, kinds=np.cumsum(self._kinds())[:3])
        # Under a fixed number of ties, windows would each keep their own number.
        if problem.frame.nodes > 3 * _WINDOW and not problem.constraints.fixed:
            windows = problem.frame.nodes // _WINDOW
            self.set(windows=windows, stay=int(_SWEEPS_PER_VISIT * self.sweep / windows) + 1)

    def _kinds(self) -> Sequence[float]:
        """The shares of single, dyad, rewiring and swapping moves."""
        constraints, directed = self.problem.constraints, self.problem.network.directed
        if constraints.fixed:
            return (
                [0, 0, 1, 0]
                if constraints.fixed == "odegrees"
                else [0, 0, 0.2 * directed, 1 - 0.2 * directed]
            )
        dyad = 0.0
        if directed and self.problem.dependence:
            dyad = np.clip(
                2 * (returned_share(self._proposal, self.samplers[0].tally.graph) - 0.6), 0.01, 0.7
            )
        rewire = 0.3 * (1 - dyad) * (directed and constraints.most is not None)
        return [1 - dyad - rewire, dyad, rewire, 0]

    def steered(
        self, coefficients: Floats, gain: Floats, target: Floats, count: int, interval: int, run: Run
    ) -> tuple[Floats, Floats]:
        """Draw while each chain pulls its own coefficients toward the target (Robbins & Monro 1951).

        Return the totals, and chains by draws by statistics: how far the coefficients had moved.
        """
        for sampler in self.samplers:
            sampler.coefficients = private_copy(coefficients)
        self.set(steered=True, gain=gain, target=target)
        try:
            totals = self.draw(count, interval, run)
        finally:
            self.set(steered=False, coefficients=coefficients)
        return totals, -np.cumsum(totals.sum(axis=2) - target, axis=1) @ gain

    def draw(self, count: int, interval: int, run: Run) -> Floats:
        """Chains by draws by units by statistics."""
        return draw(self.samplers, count, interval, run)
