"""What a problem's constraints ask of its sampler."""

import numpy as np

from tiewise.arrays import Floats
from tiewise.engine.cycles import cycle_step_address
from tiewise.engine.proposals import END, REMOVE, THIN
from tiewise.engine.sampler import Sampler
from tiewise.engine.trails import longest_trail, trail_step_address
from tiewise.model.region import RELEASED
from tiewise.pstar.constraints.protocol import Moves
from tiewise.pstar.problem import Problem

_FEWEST_TRAILS = 0.2
"""The part of their share that trails keep where no actor is at a bound. Chosen by trial."""


def constrained(sampler: Sampler, problem: Problem) -> Sampler:
    """With the bounds on degrees, the steps that get round them, and the region of free couples."""
    frame, region = problem.frame, problem.space.region
    sampler = sampler.sharing(block_sizes=frame.block_sizes)
    if problem.constraints:
        bounds = problem.constraints.bounds(frame)
        sampler = sampler.sharing(
            limited=problem.constraints.bounded,
            least_sent=bounds.sent.least,
            most_sent=bounds.sent.most,
            receivers_limited=bounds.on_receivers,
            least_received=bounds.received.least,
            most_received=bounds.received.most,
            longest_trail=longest_trail(frame.block_sizes.max()),
        )
        moves = problem.constraints.moves(0.0)
        if moves.cycle:
            sampler = sampler.sharing(other_share=moves.cycle, other_step=cycle_step_address())
        elif moves.trail:
            share = moves.trail * max(_share_at_bounds(problem, moves), _FEWEST_TRAILS)
            sampler = sampler.sharing(
                other_share=share, other_step=trail_step_address(), even_trails=moves.even
            )
    if region is not None:
        sampler = sampler.sharing(
            confined=True,
            region=np.column_stack([region.cell, region.row, region.place]),
            region_table=region.table,
            released=1 << problem.layout.number(RELEASED) if RELEASED in problem.marks else 0,
        )
    return sampler


def _share_at_bounds(problem: Problem, moves: Moves) -> float:
    """The share of the data's ties that have a bound at the end that rewiring changes. Those need trails."""
    bounds, tight = problem.constraints.bounds(problem.frame), []
    for base in problem.binding.modelled:
        ties = problem.ties[base]
        ends = [
            room.tight[end] for room, end in zip(bounds.room(ties), (ties.source, ties.target), strict=True)
        ]
        tight.append(ends[not moves.at_target] if moves.rewire else ends[0] | ends[1])
    found = np.concatenate(tight)
    return float(found.mean()) if len(found) else 0.0


def step_fields(moves: Moves) -> dict[str, object]:
    """The sampler's fields that make it take these steps of one or two toggles."""
    return {"kinds": np.cumsum([moves.single, moves.dyad, moves.rewire]), "at_target": moves.at_target}


def weights_for(moves: Moves, weights: Floats, two_mode: bool) -> Floats:
    """Where every step begins with a new tie, to propose a present one would waste the step."""
    if moves.single or moves.trail:
        return weights
    adding = weights.copy()
    adding[[REMOVE, END, THIN] if two_mode else [REMOVE, END]] = 0
    return np.asarray(adding / adding.sum())
