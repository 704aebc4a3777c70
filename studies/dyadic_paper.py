"""The simulation study of Zijlstra (2017), in full: `python -m studies.dyadic_paper`.

It fails unless every 95% interval covers its true value in 92% to 98% of the networks.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

import tiewise as tw

SIZES = (20, 40)
SLOPES = (0.05, 1.0, 2.0)
SLOPE = "reciprocity.absdiff.score"
PREDICTORS = {
    "receiver": "flag",
    "density": 'absdiff("score") + edgecov("digraph")',
    "reciprocity": 'absdiff("score")',
}
TRUTH = {
    "density": -1.4,
    "receiver.flag": -0.1,
    "density.absdiff.score": 0.2,
    "density.edgecov.digraph": 0.5,
    "reciprocity": 2.0,
    "sender_variance": 1.5,
    "receiver_variance": 0.75,
    "sender_receiver_covariance": -0.5,
}


def replicate(size, slope, seed):
    """Draw predictors and a network, and fit j2 under the paper's priors."""
    random = np.random.default_rng(seed)
    ids = [str(actor) for actor in range(size)]
    nodes = pd.DataFrame(
        {"id": ids, "flag": random.integers(0, 2, size), "score": random.integers(1, 6, size)}
    )
    digraph = pd.DataFrame((random.random((size, size)) < 0.25) * (1 - np.eye(size)), ids, ids)
    roster = tw.read([], nodes=nodes, covariates={"digraph": digraph}, directed=True)
    truth, (drawing, fitting) = TRUTH | {SLOPE: slope}, random.integers(2**31, size=2)
    (network,) = tw.simulate_dyadic(roster, "j2", truth, **PREDICTORS, seed=drawing)
    estimate = tw.j2(
        network, **PREDICTORS, priors="published", chains=2, ess=400, n_jobs=1, seed=fitting
    ).estimate
    true = np.array([truth[name] for name in estimate.names])
    lower99, lower95, upper95, upper99 = np.quantile(
        estimate.draws, [0.005, 0.025, 0.975, 0.995], axis=(0, 1)
    )
    return {
        "actors": size,
        "slope": slope,
        "name": estimate.names,
        "true": true,
        "mean": estimate.values,
        "sd": np.sqrt(estimate.covariance.diagonal()),
        "95": (lower95 <= true) & (true <= upper95),
        "99": (lower99 <= true) & (true <= upper99),
        "unconverged": any("did not converge" in note for note in estimate.notes),
    }


def run(networks, seed, n_jobs=None):
    """Each network has its own seed, so the table is the same on any joblib back end."""
    cases = [
        (size, slope, (seed, size, k, n))
        for n in range(networks)
        for size in SIZES
        for k, slope in enumerate(SLOPES)
    ]
    results = Parallel(n_jobs, return_as="generator")(delayed(replicate)(*case) for case in cases)
    rows = pd.concat(map(pd.DataFrame, tqdm(results, total=len(cases), unit="fit", disable=None)))
    return rows.groupby(["actors", "slope", "name"], sort=False).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=1000, help="for each size and reciprocity effect")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    options, started = parser.parse_args(), time.monotonic()
    table = run(options.networks, options.seed, options.n_jobs)
    print(table.round(3).to_string())
    low, high = table["95"].min(), table["95"].max()
    print(f"95% intervals covered {low:.3f} to {high:.3f}, in {time.monotonic() - started:.0f} s.")
    return int(low < 0.92 or high > 0.98)


if __name__ == "__main__":
    sys.exit(main())
