"""A large two-mode network, whose memory must follow its ties: `python -m benchmarks.two_mode`.

It has 50,000 people, 10,000 clubs and about 150,000 ties. One with a quarter of each has a sixteenth of the
pairs. The reference fits of two modes are timed in `benchmarks.kinds`.
"""

import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, apart, measure, precision

FORMULA = 'edges + b1factor("sex") + b2cov("fee") + gwb1degree(0.5) + b1nodematch("sex", beta=0.5)'
PEOPLE, CLUBS, SHRUNK = 50_000, 10_000, 4
MOST_GROWTH = 1.25 * SHRUNK
"""Memory in proportion to the ties grows by `SHRUNK`, and in proportion to the pairs by its square."""


def clubs(people, number, seed):
    """A roster with no ties, and coefficients of FORMULA that give each person about three."""
    random = np.random.default_rng(seed)
    nodes = pd.DataFrame({"id": np.arange(people + number), "mode": np.repeat([1, 2], [people, number])})
    nodes["sex"] = pd.Series(random.choice(["f", "m"], people))
    nodes["fee"] = pd.Series(random.normal(size=number), people + np.arange(number))
    return tw.read([], nodes=nodes, mode="mode"), [np.log(1.36 / number), 0.2, -0.3, 0.5, 0.25]


def with_peak(job):
    """A job's result, and the most megabytes that it held at once, beyond those in use before it."""
    tracemalloc.start()
    try:
        return job(), tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def peaks(board, people, number):
    roster, truth = clubs(people, number, board.seed)
    name, found = f"{people:,} by {number:,}", {}

    def run(step, job):
        cost = measure(partial(with_peak, job))
        result, found[step] = cost.result
        return result, (f"{name}: {step}", cost, f"held {found[step]:.0f} MB")

    (network,), facts = run("simulation", lambda: tw.simulate(roster, FORMULA, truth, seed=board.seed))
    board.show(*facts, f"{len(network.tie_table):,} ties")
    for method in filter(board.wants, ("mple", "mle")):
        fit, facts = run(method, partial(tw.ergm, network, FORMULA, method=method, seed=board.seed))
        gap, error = apart(fit, truth), precision(fit)
        accuracy = f"at most {gap:.1f} SE from the truth, error {error:.3f} SE"
        board.show(*facts, accuracy, met=gap < 4 and error <= 0.05)
    return found


def main():
    board = Scoreboard(__doc__)
    roster, truth = clubs(200, 40, board.seed)
    (small,) = tw.simulate(roster, FORMULA, truth, seed=board.seed)
    for method in ("mple", "mle"):
        tw.ergm(small, FORMULA, method=method, precision=0.3)
    smaller, whole = peaks(board, PEOPLE // SHRUNK, CLUBS // SHRUNK), peaks(board, PEOPLE, CLUBS)
    for step in whole:
        growth = whole[step] / smaller[step]
        facts = f"{growth:.1f} times the memory for {SHRUNK} times the ties"
        board.show(f"growth: {step}", facts, met=growth <= MOST_GROWTH)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
