"""Further kinds of reference fit, such as constrained ones, beside ergmx: `python -m benchmarks.kinds`.

Both packages run at their defaults, without log-likelihood. `--only constraints` runs the cases of one file.
"""

import sys

from benchmarks.fits import compare, show_mean
from benchmarks.harness import Scoreboard, available
from tests.datasets import network_of, reference, valued_network_of

EACH = 4
FILES = (
    "two_mode",
    "valued",
    "constraints",
)


def options_of(case, network):
    """The further options of a case, for tiewise and for ergmx."""
    ours = {key: case[key] for key in ("constraints", "reference") if key in case}
    theirs = dict(ours)
    if case.get("valued"):
        theirs["response"] = "weight"
    if "mode" in network.nodes:
        theirs["bipartite"] = "bipartite"
    return ours, theirs


def main():
    board = Scoreboard(__doc__)
    for file in FILES:
        ratios = []
        for number, case in enumerate(reference(file), 1):
            name = f"{file} {number}, {case['data']}"
            # Where ergmx finds no estimate, there is no time to compare with.
            if board.wants(name) and case.get("ergmx", {}).get("converged") and available(case["data"]):
                network = valued_network_of(case) if case.get("valued") else network_of(case)
                ratios.append(
                    compare(board, name, network, case["formula"], EACH, *options_of(case, network))
                )
        show_mean(board, f"fits of {file}", ratios)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
