"""Simulation-based calibration of the sampler (Talts et al. 2018): `python -m studies.dyadic_calibration`.

Parameters are drawn from their priors, a network from them, and draws from its posterior. If the sampler
is right, each true value's rank among the draws is uniform. The study fails if any test of that has
p under 0.01 divided by the number of tests.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from tqdm import tqdm

import tiewise as tw

DRAWS, BINS = 99, 10
SCENARIOS = {
    "j2, default priors": ("j2", 12, 1, 1),
    "j2, groups, waves and gaps": ("j2", 6, 3, 2),
    "p2, groups, waves and gaps": ("p2", 6, 3, 2),
    "b2, groups, waves and gaps": ("b2", 7, 4, 2),
}
"""Family, actors per group, groups and waves."""


def roster(family, size, groups, waves, random):
    """With several groups, a tenth of the pairs are unobserved and one actor leaves."""
    count = size * groups
    ids = [str(actor) for actor in range(count)]
    nodes = pd.DataFrame({"id": ids, "x": random.normal(size=count), "class": np.arange(count) % groups})
    if groups == 1:
        return tw.read([], nodes=nodes, directed=True)
    gaps = random.random((waves, count, count)) < 0.1
    gaps = np.triu(gaps) | np.triu(gaps).transpose(0, 2, 1) if family == "b2" else gaps
    matrices = [pd.DataFrame(np.where(wave, np.nan, 0), ids, ids) for wave in gaps]
    return tw.read(matrices, nodes=nodes, groups="class", absent={2: ["0"]}, directed=family != "b2")


def prior_draw(family, network, random):
    """The predictors, the priors to fit with, and parameters drawn from those priors."""
    distance, x = 'absdiff("x")', network.nodes["x"].to_numpy()
    names = ["density", "density.absdiff.x"]
    if family == "b2":
        predictors, names = {"actor": "x", "density": distance}, [*names, "actor.x"]
        truth = {"actor_variance": random.standard_t(3) ** 2}
    else:
        predictors = {"sender": "x", "density": distance, "reciprocity": distance}
        names += ["sender.x", "reciprocity", "reciprocity.absdiff.x"]
        # Huang and Wand's prior, with 2 degrees of freedom and scales of 1.
        mixing = stats.invgamma(0.5).rvs(2, random)
        covariance = stats.invwishart(3, np.diag(4 / mixing)).rvs(random_state=random)
        entries = ["sender_variance", "receiver_variance", "sender_receiver_covariance"]
        truth = dict(zip(entries, covariance[[0, 1, 0], [0, 1, 1]], strict=True))
    if not network.group_names:
        apart = np.abs(x[:, None] - x)[~np.eye(len(x), dtype=bool)].std(ddof=1)
        scales = np.array([2.5, 2.5 / apart, 2.5 / x.std(ddof=1), 2, 2 / apart])
        return predictors, {}, truth | dict(zip(names, scales * random.standard_t(7, 5), strict=True))
    truth |= {
        f"group_{part}_variance": random.standard_t(3) ** 2
        for part in ("density", "reciprocity")
        if part in names
    }
    truth |= dict(zip(names, random.normal(size=len(names)), strict=True))
    return predictors, dict.fromkeys(names, "normal(0, 1)"), truth


def replicate(scenario, seed):
    random, family = np.random.default_rng(seed), SCENARIOS[scenario][0]
    actors = roster(*SCENARIOS[scenario], random)
    predictors, priors, truth = prior_draw(family, actors, random)
    drawing, fitting = random.integers(2**31, size=2)
    (network,) = tw.simulate_dyadic(actors, family, truth, **predictors, seed=drawing)
    fit = getattr(tw, family)(
        network, **predictors, priors=priors, pool=True, chains=2, ess=300, n_jobs=1, seed=fitting
    )
    spaced = fit.draws.iloc[np.linspace(0, len(fit.draws) - 1, DRAWS).astype(int)]
    unconverged = any("did not converge" in note for note in fit.estimate.notes)
    return [(scenario, name, np.sum(spaced[name] < value), unconverged) for name, value in truth.items()]


def uniformity(ranks):
    return stats.chisquare(np.bincount(ranks * BINS // (DRAWS + 1), minlength=BINS)).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=1000, help="for each scenario")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    options = parser.parse_args()
    cases = [
        (name, (options.seed, k, n)) for n in range(options.networks) for k, name in enumerate(SCENARIOS)
    ]
    results = Parallel(options.n_jobs, return_as="generator")(delayed(replicate)(*case) for case in cases)
    rows = [row for result in tqdm(results, total=len(cases), unit="fit", disable=None) for row in result]
    ranks = pd.DataFrame(rows, columns=["scenario", "name", "rank", "unconverged"]).groupby(
        ["scenario", "name"]
    )
    table = ranks.agg(
        mean_rank=("rank", "mean"), p_value=("rank", uniformity), unconverged=("unconverged", "sum")
    )
    print(table.round(4).to_string())
    smallest, least = table["p_value"].min(), 0.01 / len(table)
    print(f"The smallest of {len(table)} p-values is {smallest:.4f}; under {least:.5f} would fail.")
    return int(smallest < least)


if __name__ == "__main__":
    sys.exit(main())
