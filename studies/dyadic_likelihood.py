"""Bias and coverage of the likelihood fits of dyadic regression: `python -m studies.dyadic_likelihood`.

For p1 and j1 it sets the intervals beside those about the uncorrected maximum. For Laplace's approximation it
lifts the rule that refuses sparse data, to show what the rule keeps out. It only reports.
"""

import argparse
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

import tiewise as tw

MATCH = 'nodematch("sex")'
FIXED = [
    (family, size, groups, density)
    for family in ("p1", "j1")
    for size, groups, density in [(25, 1, -2.8), (60, 1, -2.8), (20, 6, -2.3)]
]
LAPLACE = [("p2", 20, 1, -2.0), ("j2", 25, 4, -2.0), ("j2", 20, 20, -2.3), ("j2", 25, 100, -2.3)]
"""Family, actors per group, groups and density."""
SPREAD = {"sender_variance": 1.0, "receiver_variance": 0.5, "sender_receiver_covariance": 0.0}
GROUP_SPREAD = {"group_density_variance": 0.2, "group_reciprocity_variance": 0.3}


def replicate(family, size, groups, density, seed):
    random, actors = np.random.default_rng(seed), np.arange(size * groups)
    nodes = pd.DataFrame({"id": actors, "sex": actors % 2, "class": actors // size})
    roster = tw.read([], nodes=nodes, groups="class" if groups > 1 else False, directed=True)
    truth, effects = {"density": density, "density.nodematch.sex": 0.8, "reciprocity": 2.0}, {}
    if family in ("p1", "j1"):
        effects = {f"{end}[{k}]": random.normal(0, 0.6) for end in ("sender", "receiver") for k in actors}
    else:
        truth |= SPREAD | (GROUP_SPREAD if groups > 1 else {})
    (network,) = tw.simulate_dyadic(
        roster, family, truth | effects, density=MATCH, seed=random.integers(2**31)
    )
    options = {} if effects else {"method": "laplace", "n_jobs": 1}
    try:
        with patch("tiewise.dyadic.maximum.laplace._require_enough_ties"):
            fit = getattr(tw, family)(network, density=MATCH, vary=False, **options)
    except tw.ConvergenceError:
        return None
    if effects:  # Density holds for the actors whose effects are finite.
        finite = fit.actor_effects[np.isfinite(fit.actor_effects["estimate"])]
        true = (finite["effect"] + "[" + finite["actor"] + "]").map(effects)
        truth["density"] += true.groupby(finite["effect"]).mean().sum()
    table = fit.table.assign(true=pd.Series(truth)).dropna(subset="std_error")
    return table.assign(
        case=f"{family}, {groups} x {size}",
        ties=len(network.ties) / len(actors),
        error=table["estimate"] - table["true"],
        normal=(table["estimate"] - table["true"]).abs() < 1.96 * table["std_error"],
        covered=table["true"].between(table["lower"], table["upper"]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=200, help="for each case; a tenth from 20 groups on")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    options = parser.parse_args()
    cases = [
        (*case, (options.seed, k, n))
        for k, case in enumerate(FIXED + LAPLACE)
        for n in range(options.networks // 10 if case[2] >= 20 else options.networks)
    ]
    results = Parallel(options.n_jobs, return_as="generator")(delayed(replicate)(*case) for case in cases)
    rows = pd.concat(tqdm(results, total=len(cases), unit="fit", disable=None)).groupby(
        ["case", "name"], sort=False
    )
    table = rows[["ties", "error", "normal", "covered"]].mean().assign(fits=rows.size())
    table["bias_in_errors"] = table.pop("error") / rows["std_error"].median()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
