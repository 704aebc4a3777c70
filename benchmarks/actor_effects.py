"""ERGMs with actor effects on Lazega's lawyers: `python -m benchmarks.actor_effects`."""

import sys
from functools import partial

import tiewise as tw
from benchmarks.harness import Scoreboard, measure, precision

SECONDS = 15
FORMULA = 'edges + mutual + nodematch("office") + gwesp(0.5)'


def main():
    board = Scoreboard(__doc__)
    for relation in ("friendship", "advice"):
        if board.wants(name := f"actor effects, {relation}"):
            fit = partial(
                tw.ergm, tw.example("lazega").select(relation=relation), FORMULA, actor_effects=True
            )
            fit(precision=0.5, seed=board.seed)
            own = measure(lambda seed, fit=fit: fit(seed=seed), [board.seed])
            board.show(name, own, f"| error {precision(own.result):.3f} SE", met=own.cpu < SECONDS)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
