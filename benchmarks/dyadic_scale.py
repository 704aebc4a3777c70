"""Time and memory of dyadic regressions, small and large: `python -m benchmarks.dyadic_scale [CASE ...]`.

Each case runs in a new process, after a small fit has loaded the compiled code. The simulated networks
have a continuous dyadic predictor, the dearest kind. The run fails if a case passes its limits.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import tiewise as tw

PREDICTORS = {
    "sender": "sex + age",
    "receiver": "sex",
    "density": 'nodematch("office") + absdiff("age")',
    "reciprocity": 'nodematch("office")',
}
LAWYERS = {
    "sender": "status",
    "receiver": "status",
    "density": 'nodematch("office") + nodematch("gender") + nodematch("practice")',
    "reciprocity": 'nodematch("office")',
}
TRUTH = {
    "sender.sex.m": 0.3,
    "sender.age": 0.02,
    "receiver.sex.m": -0.3,
    "density.nodematch.office": 1.0,
    "density.absdiff.age": -0.03,
    "reciprocity": 2.5,
    "reciprocity.nodematch.office": -0.5,
    "sender_variance": 1.0,
    "receiver_variance": 0.5,
    "sender_receiver_covariance": 0.2,
}
CASES = {
    "lazega": ("mcmc", 71, 1, 2),
    "mcmc-500": ("mcmc", 500, 1, 60),
    "laplace-2000": ("laplace", 2000, 1, 60),
    "p1-2000": ("exact", 2000, 1, 60),
    "mcmc-100-classes": ("mcmc", 25, 100, 60),
}
"""Method, actors per group, groups, and the most seconds. Each may take 2 GB."""


def simulated(size, groups, seed):
    random, count = np.random.default_rng(seed), size * groups
    columns = {"sex": random.choice(["f", "m"], count), "office": random.choice(list("abcde"), count)}
    nodes = pd.DataFrame(
        {"id": range(count), "age": random.normal(40, 10, count), "class": np.arange(count) // size}
    )
    roster = tw.read([], nodes=nodes.assign(**columns), groups="class", directed=True)
    truth = TRUTH | {"density": -np.log(size / 5)}
    truth |= {"group_density_variance": 0.2, "group_reciprocity_variance": 0.3} if groups > 1 else {}
    return tw.simulate_dyadic(roster, "j2", truth, **PREDICTORS, seed=seed)[0], pd.Series(truth)


def measure(case, seed):
    method, size, groups, _ = CASES[case]
    lawyers = tw.example("lazega").select(relation="friendship")

    def fitted(network, predictors):
        if method == "exact":
            return tw.p1(network, density=predictors["density"], reciprocity=predictors["reciprocity"])
        return tw.j2(network, **predictors, method=method, seed=seed)

    fitted(lawyers, LAWYERS)
    network, truth = (lawyers, None) if case == "lazega" else simulated(size, groups, seed)
    wall, cpu = time.perf_counter(), time.process_time()
    table = fitted(network, LAWYERS if case == "lazega" else PREDICTORS).table
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    row = {"seconds": time.perf_counter() - wall, "CPU seconds": time.process_time() - cpu, "GB": peak / 1e9}
    if truth is not None and method != "exact":
        print(case, table[["estimate", "std_error"]].assign(true=truth).round(3), sep="\n", end="\n\n")
        row["worst error in SEs"] = ((table["estimate"] - truth) / table["std_error"]).abs().max()
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=1)
    options, rows = parser.parse_args(), {}
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    for case in options.cases or CASES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows[case] = process.submit(measure, case, options.seed).result()
    print(pd.DataFrame(rows).T.round(2).to_string())
    return int(any(row["seconds"] > CASES[case][3] or row["GB"] > 2 for case, row in rows.items()))


if __name__ == "__main__":
    sys.exit(main())
