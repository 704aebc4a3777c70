"""Autologistic models beside ALAAMEE's stored times, and at scale: `python -m benchmarks.alaam`."""

import sys
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, measure, precision
from tests.autologistic.definitions import influence_case
from tests.datasets import reference, why_absent

TIMES, NEAR = 100, 0.15
"""The targets: how many times less CPU time than ALAAMEE, and how many standard errors from the reference."""
LARGE, GROWTH = (5_000, 50_000), 2
"""Two numbers of actors, and how many times as much an actor may cost at the larger."""
FORMULA = "density + sender + receiver + contagion"


def ring(actors, seed):
    """Each actor names about four of the twenty nearest. The outcome is drawn without contagion."""
    random = np.random.default_rng(seed)
    source = random.integers(actors, size=4 * actors)
    target = (source + random.choice([-1, 1], len(source)) * random.integers(1, 11, len(source))) % actors
    ties = pd.DataFrame({"source": source, "target": target}).drop_duplicates()
    nodes = pd.DataFrame({"id": range(actors), "smokes": 1 * (random.random(actors) < 0.3)})
    return tw.read(ties, nodes=nodes, directed=True)


def main():
    board = Scoreboard(__doc__)
    tw.alaam(ring(100, board.seed), "smokes", FORMULA, seed=board.seed)
    for case in reference("influence"):
        if reason := why_absent(case["data"]):
            print(f"Skipped {case['name']}: {reason}")
        elif board.wants(case["name"]):
            network, formula = influence_case(case)
            fit = partial(tw.alaam, network, case["outcome"], formula)
            own = measure(lambda seed, fit=fit: fit(seed=seed), range(board.seed, board.seed + 5))
            estimate, error = (np.array([*case["mle"][key].values()]) for key in ("estimate", "se"))
            apart = np.max(abs(own.result.table["estimate"] - estimate) / error)
            times = case["alaamee"]["cpu_seconds"] / own.cpu
            facts = f"| {times:.0f} times ALAAMEE's stored time | {apart:.3f} SE from the reference"
            board.show(case["name"], own, facts, met=times >= TIMES and apart < NEAR)
    each = []
    for actors in LARGE:
        if board.wants(name := f"{actors:,} actors"):
            own = measure(partial(tw.alaam, ring(actors, board.seed), "smokes", FORMULA, seed=board.seed))
            each.append(own.cpu / actors)
            board.show(name, own, f"| error {precision(own.result):.3f} SE", met=each[-1] < GROWTH * each[0])
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
