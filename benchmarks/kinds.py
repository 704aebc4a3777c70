"""Further kinds of reference fit, such as constrained ones, beside ergmx: `python -m benchmarks.kinds`.

Both packages run at their defaults, without log-likelihood. `--only constraints` runs the cases of one file.
"""

import re
import sys
from dataclasses import replace

import numpy as np

from benchmarks.fits import EACH, compare, show_mean
from benchmarks.harness import Scoreboard, available
from tests.datasets import network_of, reference, valued_network_of
from tiewise.network import Couples, TieTable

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


def without_power(network, formula):
    """ergmx's valued absdiff takes no `pow`, so both packages get the squared differences as a covariate."""
    if not (found := re.search(r"absdiff\('([\w.]+)', pow=2\)", formula)):
        return network, formula
    values = network.nodes[found[1]].to_numpy()
    pairs = Couples(*np.triu_indices(len(values), 1))
    table = replace(TieTable.of(pairs), value=(values[pairs.source] - values[pairs.target]) ** 2.0)
    return replace(network, covariates={"squares": table}), formula.replace(found[0], "edgecov('squares')")


def main():
    board = Scoreboard(__doc__)
    for file in FILES:
        ratios = []
        for number, case in enumerate(reference(file), 1):
            name = f"{file} {number}, {case['data']}"
            # Where ergmx finds no estimate, there is no time to compare with.
            if board.wants(name) and case.get("ergmx", {}).get("converged") and available(case["data"]):
                if case.get("valued"):
                    network, formula = without_power(valued_network_of(case), case["formula"])
                else:
                    network, formula = network_of(case), case["formula"]
                ratios.append(compare(board, name, network, formula, EACH, *options_of(case, network)))
        show_mean(board, f"fits of {file}", ratios)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
