"""Many classes that differ: `python -m benchmarks.groups`. The times allowed are CPU seconds."""

import sys

import numpy as np

import tiewise as tw
from benchmarks.harness import Scoreboard, apart, measure, precision
from studies.calibration.groups import Classes
from studies.calibration.pstar_models import PStar

FORM, PERSIST = (
    {"edges": -3.8, "mutual": 1.5, "nodematch.sex": 0.6, "gwesp": 0.4},
    {"edges": -0.3, "mutual": 1},
)
MODEL = PStar({"Form": FORM, "Persist": PERSIST}, PStar({"": {"edges": -2}}))
FORMULA, MEANS = MODEL.formula, [*FORM.values(), *PERSIST.values()]
SPREADS = {"edges": 0.3, "mutual": 0.3, "nodematch.sex": 0.3, "gwesp": 0.05}
CLASSES, PUPILS = 100, 25


def study(seed):
    return Classes(MODEL, (PUPILS,) * CLASSES, SPREADS).network(np.random.default_rng(seed), transitions=2)


def main():
    board = Scoreboard(__doc__)
    network = study(board.seed)
    tw.tergm(network.select(group="g0"), FORMULA, precision=0.5, seed=1)  # loads the compiled code
    for vary, seconds in ((None, 15), (True, 60)):
        if board.wants(name := f"{CLASSES} classes, vary={vary}"):
            cost = measure(lambda vary=vary: tw.tergm(network, FORMULA, vary=vary, seed=board.seed))
            gap, error = apart(cost.result, MEANS), precision(cost.result)
            facts = f"at most {gap:.1f} SE from the truth, error {error:.3f} SE"
            board.show(name, cost, facts, met=cost.cpu < seconds and gap < 4 and error <= 0.05)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
