"""Chains for a problem."""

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
from tiewise.engine.scan import copy_tape, new_tape
from tiewise.engine.statistics import TrackedGraph
from tiewise.engine.tuning import fitted_weights, list_sizes, returned_share
from tiewise.model.layout import regrouped
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.constrained import constrained, step_fields, weights_for
from tiewise.running import Run
from tiewise.terms.count import Dependence

MAX_TIES = 20_000_000
"""A chain stops here, before it fills the memory."""
NO_CEILING = 2**62
_WINDOW, _FEWEST_WINDOWS = 700, 3
"""The nodes of a window, which should fit the processor's cache. A smaller network is visited whole."""
_SWEEPS_PER_VISIT = 1.5
"""Long enough to repay bringing a window into the cache. Chosen by trial."""
_TIMES_HIGHEST = 40
"""A geometric count, whose tail is the longest, exceeds this many times its mean once in e⁴⁰ draws."""
_MOSTLY_RETURNED, _DYAD_SHARES = 0.6, (0.01, 0.7)
"""Above this share of returned ties, steps on whole dyads rise between these shares. Chosen by trial."""
_MOST_LAPS, _PAUSE = 24, 0.25
"""A tape lasts so many laps, or until this share of a lap is owed to steps of two toggles."""
_LONGEST_LAP = 1.5
"""In sweeps. Where nearly all the likely couples are in one state, visiting each of them wastes steps."""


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
        proposal = Proposal(lists=problem.lists(conditional), visible=problem.layout.number(problem.visible))
        self._proposal = with_partitions(
            proposal,
            [problem.frame.block] if conditional else [*problem.partitions.values()],
            problem.frame.mode,
        )
        template = Sampler(
            tracked=start or problem.tracked,
            relations=len(modelled),
            free=problem.space.may_vary(problem.layout.states, conditional),
            ceiling=MAX_TIES,
        )
        template = constrained(template, problem)
        if problem.binding.reference:
            from tiewise.engine.value_steps import value_step_address

            template = template.sharing(other_share=1.0, other_step=value_step_address())
        self.samplers = [branch(template, own) for own in seed.spawn(number)]
        self.tune()

    def set(self, **fields: object) -> None:
        for sampler in self.samplers:
            for name, value in fields.items():
                setattr(sampler, name, value)

    def hold_near_data(self, ceiling: int) -> None:
        """Stop at this many ties, and at a value that no model which fits the data would give."""
        self.set(ceiling=ceiling)
        if reference := self.problem.binding.reference:
            for values in (sampler.tracked.graph.values for sampler in self.samplers):
                values.moves = values.moves.sharing(ceiling=_TIMES_HIGHEST * (abs(reference.highest) + 2))

    def set_taper(self, taper: Floats | None, centre: Floats | None = None) -> None:
        self.set(tapered=taper is not None)
        if taper is not None:
            self.set(taper=taper, centre=centre)

    def set_group_effects(self, effects: Floats | None) -> None:
        """Groups by statistics: what each of the network's groups adds to the coefficients."""
        self.set(blocks_differ=effects is not None)
        if effects is not None:
            self.set(block_effects=effects[self.problem.group_of_block])

    def set_actor_effects(self, effects: Floats | None) -> None:
        """Modelled relations by actors by two: what a tie gains from its sender, and from its receiver.

        Where ties are undirected, the two must be equal.
        """
        self.set(nodes_differ=effects is not None)
        if effects is not None:
            self.set(node_effects=effects[:, self.problem.frame.actor])

    def group_totals(self, unit: Ints) -> None:
        """Keep totals for these units of blocks, which must be unions of the present units."""
        for sampler in self.samplers:
            tracked = sampler.tracked
            merged = np.zeros(len(tracked.totals), np.int64)
            merged[tracked.unit] = unit
            tracked.totals, tracked.unit = private_copy(regrouped(tracked.totals, merged)), unit

    def fork(self, number: int) -> None:
        """Go on with this many chains, from the present states. Those from one state are consecutive."""
        seeds, before = self._seed.spawn(number), self.samplers
        self.samplers = [branch(before[k * len(before) // number], seed) for k, seed in enumerate(seeds)]

    @property
    def ties(self) -> int:
        """The first chain's ties that may vary."""
        return int(list_sizes(self._proposal, self.samplers[0].tracked.graph)[:REVIVE].sum())

    @property
    def sweep(self) -> int:
        """About how many steps it takes to offer a change to each couple that is apt to change."""
        new, kept, ended = list_sizes(self._proposal, self.samplers[0].tracked.graph)
        spare = 0 if self.conditional else self.problem.frame.nodes // 2
        # A tie that lasts can still change its value.
        ended = kept if self.problem.binding.reference else ended
        return int(2 * (new + min(kept, ended)) + kept // 4 + spare + 10)

    def tune(self) -> None:
        """Fit the moves to the first chain's state. Never do so between draws that are pooled."""
        problem, graph = self.problem, self.samplers[0].tracked.graph
        useful = np.full(self._proposal.moves, 0.0 if self.conditional else 1.0)
        if not problem.network.directed:
            useful[RETURN] = 0
        if problem.dependence is not Dependence.NETWORK:
            useful[CLOSE] = 0
        useful[REVIVE] = list_sizes(self._proposal, graph)[END:].any()
        weights = fitted_weights(self._proposal, graph, useful)
        if problem.binding.reference:
            weights = self._tuned_to_values(weights)
        moves = problem.constraints.moves(self._dyad_share())
        proposal = with_weights(self._proposal, weights_for(moves, weights, problem.network.two_mode))
        self.set(proposal=proposal, **step_fields(moves))
        # Windows would each keep their own number of ties if that is fixed, and would cut trails short.
        # With two modes, no window would hold both ends of a tie.
        large = problem.frame.nodes > _FEWEST_WINDOWS * _WINDOW and not problem.network.two_mode
        if large and moves.single and not moves.trail:
            windows = problem.frame.nodes // _WINDOW
            self.set(windows=windows, stay=int(_SWEEPS_PER_VISIT * self.sweep / windows) + 1)
        self._choose_scan(moves.single)

    def _choose_scan(self, single: float) -> None:
        """Take the ties in turn where that pays. `single` is the share of steps that make one toggle."""
        first = self.samplers[0]
        new, kept, ended = list_sizes(self._proposal, first.tracked.graph)
        laps = int(_PAUSE * single / max(1 - single, _PAUSE / _MOST_LAPS))
        plain = first.relations == 1 and not first.other_step and not self.conditional
        self.set(scans=plain and laps > 0 and 2 * new + kept + ended < _LONGEST_LAP * self.sweep)
        if first.scans:
            tape = new_tape(first.proposal, first.windows, laps)
            for sampler in self.samplers:
                sampler.tape = copy_tape(tape)

    def _tuned_to_values(self, weights: Floats) -> Floats:
        """Let values jump to those of the first chain, and give lasting ties their share of the steps."""
        from tiewise.engine.value_steps import with_usual_values

        tracked = self.samplers[0].tracked
        moves = with_usual_values(tracked.graph.values.moves, self.problem.values(tracked).value)
        for sampler in self.samplers:
            sampler.tracked.graph.values.moves = moves
        weights[END] += list_sizes(self._proposal, tracked.graph)[END] / self.sweep
        return np.asarray(weights / weights.sum())

    def _dyad_share(self) -> float:
        """Where most ties are returned, they hardly come or go except both at once."""
        if not (self.problem.network.directed and self.problem.dependence):
            return 0.0
        returned = returned_share(self._proposal, self.samplers[0].tracked.graph)
        return float(np.clip(2 * (returned - _MOSTLY_RETURNED), *_DYAD_SHARES))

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
