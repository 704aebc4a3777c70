"""Goodness of fit with 100 simulations, beside ergmx and at scale: `python -m benchmarks.gof`.

Each package checks its own fit with its own defaults. Ours add the triad census and the overall tests.
`ess` is the effective number among the 100 draws, for the worst of the model's statistics. The target is
per effective draw.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import CLASSES, available, effective_draws, measure, school
from tiewise.model.diagnostics import effective_size

TARGET, SIMULATIONS, REPEATS = 5, 100, 10
MOST_SECONDS_PER_ACTOR = 60 / 100_000
FORMULAS = {
    "faux.mesa.high": (
        "edges + nodefactor('Sex') + nodematch('Grade') + nodematch('Race') + gwesp(0.5, fixed=TRUE)"
    ),
    "faux.magnolia.high": (
        "edges + nodematch('Grade') + nodematch('Race') + nodematch('Sex') + gwesp(0.25, fixed=TRUE)"
    ),
    "faux.dixon.high": (
        "edges + mutual + nodematch('grade') + nodematch('race') + nodematch('sex') + gwesp(0.1, fixed=TRUE)"
    ),
}


def timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def beside_ergmx(name, seed):
    import ergmx

    graph = ergmx.datasets.load(name)
    ours = tw.ergm(tw.read(graph), FORMULAS[name], seed=seed)
    theirs = ergmx.ergm(graph, FORMULAS[name], seed=seed, eval_loglik=False)
    ours.gof(n=20, seed=seed)
    times, our_draws, their_draws = [], [], []
    for repeat in range(seed, seed + REPEATS):
        our_time, our_result = timed(ours.gof, n=SIMULATIONS, seed=repeat)
        their_time, their_result = timed(ergmx.gof, theirs, nsim=SIMULATIONS, seed=repeat)
        found = {each.family: each for each in our_result.overall}
        partners = found["shared_partners"].observed
        if not np.array_equal(partners, np.asarray(their_result["espartners"].observed)[: len(partners)]):
            raise SystemExit(f"The two packages count different shared partners in {name}.")
        times.append([our_time, their_time])
        our_draws.append(found["model"].simulated)
        their_draws.append(their_result["model"].simulated)
    # One run is too short to show its own effective size, so the repeats are taken as chains.
    sizes = effective_draws(our_draws), effective_size(np.asarray(their_draws, float)).min()
    values = [*np.median(times, axis=0), *np.divide(sizes, REPEATS)]
    row = dict(zip(["tiewise_s", "ergmx_s", "tiewise_ess", "ergmx_ess"], values, strict=True))
    ratio = row["ergmx_s"] / row["tiewise_s"]
    return {**row, "ratio": ratio, "per_effective_draw": ratio * row["tiewise_ess"] / row["ergmx_ess"]}


def at_scale(actors, seed):
    roster, truth = school(actors, seed)
    (network,) = tw.simulate(roster, CLASSES, truth, seed=seed)
    fit = tw.ergm(network, CLASSES, seed=seed)
    cost = measure(lambda: fit.gof(n=SIMULATIONS, seed=seed))
    return {"ties": len(network.ties), "cpu_s": cost.cpu, "wall_s": cost.wall, "peak_mb": cost.megabytes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--data", nargs="*", default=list(FORMULAS), choices=FORMULAS)
    parser.add_argument("--actors", nargs="*", type=int, default=[10_000, 100_000])
    options = parser.parse_args()
    peers = {name: beside_ergmx(name, options.seed) for name in options.data if available(name)}
    sizes = {actors: at_scale(actors, options.seed) for actors in options.actors}
    for rows in filter(None, [peers, sizes]):
        print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string())
    quick = all(row["per_effective_draw"] >= TARGET for row in peers.values())
    in_time = all(row["wall_s"] < MOST_SECONDS_PER_ACTOR * actors for actors, row in sizes.items())
    return 0 if quick and in_time else 1


if __name__ == "__main__":
    sys.exit(main())
