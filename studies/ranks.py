"""Simulation-based calibration (Talts et al. 2018), for any posterior.

Parameters are drawn from their priors, a network from them, and draws from its posterior. If the sampler
is right, each true value's rank among the draws is uniform. A study fails if any test of that has
p under 0.01 divided by the number of tests.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from tqdm import tqdm

DRAWS, BINS = 99, 10


def ranked(fit, truth):
    """A row for each true value, with its rank among evenly spaced draws."""
    spaced = fit.draws.iloc[np.linspace(0, len(fit.draws) - 1, DRAWS).astype(int)]
    return [{"name": name, "rank": np.sum(spaced[name] < value)} for name, value in truth.items()]


def replicated(description, scenarios, replicate, networks):
    """The rows that `replicate(scenario, seed)` gives, for as many networks as the command line asks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--networks", type=int, default=networks, help="for each scenario")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    options = parser.parse_args()
    cases = [
        (name, (options.seed, k, n)) for n in range(options.networks) for k, name in enumerate(scenarios)
    ]
    results = Parallel(options.n_jobs, return_as="generator")(delayed(replicate)(*case) for case in cases)
    progress = tqdm(zip(cases, results, strict=True), total=len(cases), unit="fit", disable=None)
    return pd.DataFrame([{"scenario": case[0], **row} for case, rows in progress for row in rows])


def uniformity(ranks):
    return stats.chisquare(np.bincount(ranks.astype(int) * BINS // (DRAWS + 1), minlength=BINS)).pvalue


def are_uniform(rows, **columns):
    """Print the test of each parameter, with any further aggregated `columns`, and say if all pass."""
    table = rows.groupby(["scenario", "name"]).agg(
        mean_rank=("rank", "mean"), p_value=("rank", uniformity), **columns
    )
    print(table.round(4).to_string())
    smallest, least = table["p_value"].min(), 0.01 / len(table)
    print(f"The smallest of {len(table)} p-values is {smallest:.4f}; under {least:.5f} would fail.")
    return smallest >= least
