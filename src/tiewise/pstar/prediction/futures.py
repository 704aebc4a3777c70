"""The waves after the last observed one.

A future is drawn from the predictive distribution, in three stages: coefficients from the normal
approximation around the estimate; the unobserved ties of the last waves, given the observed ones; and then
each new wave given the one before it. The intervals thus hold all three uncertainties.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import product, repeat
from operator import and_

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.observed import Panel, guessed_panel
from tiewise.network import Network
from tiewise.pstar.constraints import read_constraints
from tiewise.pstar.prediction.independent import ListedTransitions, can_list
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.pstar.simulation.forecast import continued
from tiewise.pstar.simulation.panels import Transitions
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.nodes import Nodes

_WARMING = 10
"""Passes before the first future, after which ties that last 4 waves in 5 retain a tenth of a guess."""


def futures(
    fitted: Distribution,
    constraints: str | None,
    coefficients: Floats,
    steps: int,
    seed: np.random.SeedSequence,
    run: Run,
) -> Iterator[Network]:
    """A future of `steps` waves for each row of `coefficients`. Its last observed wave is filled in."""
    problem = fitted.problem
    binding, network = problem.binding, problem.network
    problem.constraints.require_steady(binding)
    # Pseudolikelihood can fit a model that is degenerate. One draw may stay near the data all the same, so
    # the first new wave of every future is watched too.
    doubtful = fitted.fitted and fitted.correlation_time is None and problem.dependence is Dependence.NETWORK
    if doubtful:
        next(fitted.states(1, seed, run))
    last = len(network.wave_names) - 1
    new_waves, extended = range(last + 1, last + 1 + steps), continued(network, steps)
    ahead: dict[int, Transitions | ListedTransitions] = {}
    for wave in new_waves:
        frame = Nodes.of(extended, (wave,), binding.depth).ordered_like(binding.frame)
        later = binding.rebound(frame)
        if later.names != binding.names:
            raise TiewiseError(
                "Coefficients that belong to one wave say nothing about the next. Fit without ByWave."
            )
        # The chain starts from the last wave, whose unobserved ties may be needed to meet a lower bound.
        unknown = {
            base: frame.to_nodes(wave, network.unobserved_couples(last, relation))
            for base, relation in zip(later.modelled, later.relations, strict=True)
        }
        kept = read_constraints(constraints, frame, problem.constraints.levels)
        unseen = Problem.of(later, kept, held="none", unknown=unknown)
        unfitted = replace(
            fitted, problem=unseen, fitted=doubtful and wave == last + 1, correlation_time=None
        )
        ahead[wave] = (
            ListedTransitions(unfitted, seed) if can_list(unfitted) else Transitions(unfitted, seed, run)
        )

    start, pasts = guessed_panel(extended, binding.relations), _completed(fitted, coefficients, seed, run)
    size = ahead[last + 1].at_once(len(coefficients))
    for done in range(0, len(coefficients), size):
        rows = [*coefficients[done : done + size]]
        panels = [start | next(pasts) for _ in rows]
        for wave, transitions in ahead.items():
            each = transitions.draw_each([{wave: future} for future in panels], rows)
            panels = [future | drawn for future, drawn in zip(panels, each, strict=True)]
        for future in panels:
            yield extended.with_ties({place: ties for place, ties in future.items() if place[0] >= last})


def _completed(
    fitted: Distribution, coefficients: Floats, seed: np.random.SeedSequence, run: Run
) -> Iterator[Panel]:
    """For each row of `coefficients`, the data with a draw of their unobserved ties.

    Each pass draws a wave given the last pass's wave before it. The first wave has no model, so a tie that
    it lacks is guessed from other answers. Where no wave saw either tie of a dyad, it takes their last draw.
    """
    network, binding = fitted.problem.network, fitted.problem.binding
    panel, waves = guessed_panel(network, binding.relations), binding.frame.waves
    recent = product(waves[-binding.depth :], binding.relations)
    if not any(len(network.unobserved_couples(*place)) for place in recent):
        yield from repeat(panel, len(coefficients))
        return
    unseen = {}
    for relation in binding.relations:
        never = reduce(and_, (network.unobserved_couples(wave, relation) for wave in range(waves[-1] + 1)))
        unseen[relation] = never & never.reversed() if network.directed else never
    transitions = Transitions(replace(fitted, fitted=False), seed, run, conditional=True)
    warming = len(waves) + _WARMING
    for number, row in enumerate([*repeat(fitted.coefficients, warming), *coefficients]):
        panel |= transitions.draw(dict.fromkeys(waves, panel), row)
        for relation, dyads in unseen.items():
            panel[0, relation] = (panel[0, relation] - dyads) | (panel[waves[-1], relation] & dyads)
        if number >= warming:
            yield panel
