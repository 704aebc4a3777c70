"""Resampling the alliances' transitions 500 times, against ergmx: `python -m benchmarks.resampling`.

Each side runs once before it is timed. The run fails unless the two agree, and tiewise takes at most half of
ergmx's CPU time.
"""

import sys
import time

import numpy as np

import tiewise as tw
from benchmarks.harness import available, peer_package
from tests.datasets import load

ergmx = peer_package("ergmx")

FORMULA = 'edges + gwesp(0, fixed=TRUE) + kstar(2) + memory(type="stability")'
RESAMPLES = 500
REPEATS = 5


def panel():
    if available("alliances", "A panel of 20 waves is simulated instead"):
        return load("alliances", directed=False)
    roster = tw.read([np.zeros((150, 150))] * 20, directed=False)
    return tw.simulate(roster, FORMULA, [-2.5, 0.3, -0.02, 2.5], seed=1)[0]


def main() -> int:
    network = panel()
    graphs = [network.to_networkx(wave=wave) for wave in network.waves]
    options = {"method": "mple", "errors": "waves", "resamples": RESAMPLES}
    calls = {
        "tiewise": lambda seed: tw.tergm(network, FORMULA, **options, seed=seed),
        "ergmx": lambda seed: ergmx.btergm(graphs, FORMULA, R=RESAMPLES, seed=seed),
    }
    fits, seconds = {name: call(0) for name, call in calls.items()}, {name: [] for name in calls}
    for seed in range(1, REPEATS + 1):
        for name, call in calls.items():
            started = time.process_time()
            call(seed)
            seconds[name].append(time.process_time() - started)
    ours, theirs = (np.median(seconds[name]) for name in calls)
    table, peer = fits["tiewise"].table, fits["ergmx"]
    apart = np.abs(table["estimate"] - list(peer.coef.values())).max()
    print(f"tiewise {ours:.3f} s of CPU, ergmx {theirs:.3f} s: {theirs / ours:.1f} times as fast.")
    print(f"The estimates differ by at most {apart:.1e}.")
    return int(theirs < 2 * ours or apart > 1e-4)


if __name__ == "__main__":
    sys.exit(main())
