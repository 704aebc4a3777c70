"""What a problem's constraints ask of its sampler."""

import numpy as np

from tiewise.engine.cycles import cycle_step_address
from tiewise.engine.sampler import Sampler
from tiewise.engine.trails import longest_trail, trail_step_address
from tiewise.model.region import RELEASED
from tiewise.pstar.constraints.protocol import Moves
from tiewise.pstar.problem import Problem


def constrained(sampler: Sampler, problem: Problem) -> Sampler:
    """With the bounds on degrees, and the region of free couples."""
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
    if region is not None:
        sampler = sampler.sharing(
            confined=True,
            region=np.column_stack([region.cell, region.row, region.place]),
            region_table=region.table,
            released=1 << problem.layout.number(RELEASED) if RELEASED in problem.marks else 0,
        )
    return sampler


def step_fields(moves: Moves) -> dict[str, object]:
    """The sampler's fields that make it take these steps."""
    fields: dict[str, object] = {
        "kinds": np.cumsum([moves.single, moves.dyad, moves.rewire]),
        "at_target": moves.at_target,
    }
    if moves.cycle:
        fields |= {"other_share": moves.cycle, "other_step": cycle_step_address()}
    elif moves.trail:
        fields |= {"other_share": moves.trail, "other_step": trail_step_address(), "even_trails": moves.even}
    return fields
