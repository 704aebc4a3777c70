"""Posteriors of ERGMs beside ergmx's, in effective draws per CPU second: `python -m benchmarks.bayes`.

The cases and ergmx's options are those of the reference file. Each rate is that of the worst coefficient, and
tiewise's allows for the noise of its simulated likelihood. A case that tiewise refuses as degenerate cannot
be timed. That is said, and the model that the refusal advises is timed in its place.
"""

import sys
from functools import partial

import numpy as np

import tiewise as tw
from benchmarks.harness import Scoreboard, graphs, measure, peer_package
from tests.datasets import network_of, reference

ergmx = peer_package("ergmx")

TARGET, SEEDS, PRIOR_SD = 20, 3, 10
REMEDY = " + gwidegree(0.5, fixed=TRUE)"


def ours(network, formula, seed):
    priors = {"*": f"normal(0, {PRIOR_SD})"}
    return tw.ergm(network, formula, method="bayes", priors=priors, n_jobs=1, seed=seed)


def theirs(network, formula, size, options, seed):
    options = {name.replace("chains", "nchains"): value for name, value in options.items()}
    prior = {"prior_mean": np.zeros(size), "prior_sigma": PRIOR_SD**2 * np.eye(size)}
    return ergmx.bergm(graphs(network)[0], formula, **prior, **options, seed=seed)


def compare(board, case):
    name, network, formula = case["data"], network_of(case), case["formula"]
    try:
        ours(network, formula, board.seed)
    except tw.DegeneracyError:
        board.show(name, f"Not timed: {formula} is refused as degenerate.")
        name, formula = f"{name}, with gwidegree", formula + REMEDY
        ours(network, formula, board.seed)
    costs = [measure(partial(ours, network, formula, board.seed + k)) for k in range(1, SEEDS + 1)]
    rate = sum(cost.result.table["ess"].min() for cost in costs) / sum(cost.cpu for cost in costs)
    table = costs[-1].result.table
    peer = measure(partial(theirs, network, formula, len(table), case["ergmx"]["options"], board.seed))
    their_rate = min(dict(peer.result.ess).values()) / peer.cpu
    apart = np.max(abs(table["estimate"] - list(dict(peer.result.coef).values())) / table["std_error"])
    board.show(
        name,
        f"{np.mean([cost.cpu for cost in costs]):6.2f} s CPU, {rate:7.1f} effective draws a second",
        f"| ergmx {peer.cpu:6.2f} s, {their_rate:6.1f} | {rate / their_rate:5.1f} times",
        f"means {apart:.2f} SDs apart",
        met=rate >= TARGET * their_rate,
    )


def main() -> int:
    board = Scoreboard(__doc__)
    for case in reference("bayesian"):
        if board.wants(case["data"]):
            compare(board, case)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
