"""Many classes that differ: `python -m benchmarks.groups`. The times allowed are CPU seconds."""

import sys

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, apart, measure, precision

FORMULA = 'Form(~edges + mutual + nodematch("sex") + gwesp(0.5)) + Persist(~edges + mutual)'
MEANS = np.array([-3.8, 1.5, 0.6, 0.4, -0.3, 1.0])
SPREADS = np.array([0.3, 0.3, 0.3, 0.05, 0.3, 0.0])
CLASSES, PUPILS = 100, 25


def study(seed):
    """Three waves, the first with three ties for each pupil at random."""
    random, groups = np.random.default_rng(seed), {}
    for number in range(CLASSES):
        nodes = pd.DataFrame({"id": range(1, PUPILS + 1), "sex": np.resize(["f", "m"], PUPILS)})
        first = (random.random((PUPILS, PUPILS)) < 3 / PUPILS) & ~np.eye(PUPILS, dtype=bool)
        start = tw.read([1 * first] * 3, nodes=nodes, directed=True)
        own = random.normal(MEANS, SPREADS)
        (groups[f"c{number}"],) = tw.simulate(start, FORMULA, own, seed=seed + number, n_jobs=1)
    return tw.read(groups, groups=True)


def main():
    board = Scoreboard(__doc__)
    network = study(board.seed)
    tw.tergm(network.select(group="c0"), FORMULA, precision=0.5, seed=1)  # loads the compiled code
    for vary, seconds in ((None, 15), (True, 60)):
        if board.wants(name := f"{CLASSES} classes, vary={vary}"):
            cost = measure(lambda vary=vary: tw.tergm(network, FORMULA, vary=vary, seed=board.seed))
            gap, error = apart(cost.result, MEANS), precision(cost.result)
            facts = f"at most {gap:.1f} SE from the truth, error {error:.3f} SE"
            board.show(name, cost, facts, met=cost.cpu < seconds and gap < 4 and error <= 0.05)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
