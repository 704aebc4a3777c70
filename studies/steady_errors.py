"""Whether standard errors are the same with any seed: `python -m studies.steady_errors [PATTERN]`.

Each kind of simulated fit is repeated at its defaults. The SD of a standard error between seeds may be 6% of
its mean. A fit fails if its worst is larger than that by more than chance would give one time in twenty.
"""

import argparse
import re
import sys
import time
from functools import partial

import numpy as np
from scipy.stats import chi2

import tiewise as tw

MOST_SPREAD, CHANCE = 0.06, 0.05
CLOSURE = "edges + mutual + gwesp(0.25)"


def cases():
    pupils, schools, boys = map(tw.example, ("simulated_pupils", "simulated_schools", "coleman"))
    lawyers, monks = tw.example("lazega"), tw.example("sampson").select(relation="like", min_value=1)
    friends, first_wave = lawyers.select(relation="friendship"), schools.select(waves=1)
    influence = "density + sender + receiver + contagion"
    offices = 'edges + mutual + nodematch("office") + gwesp(0.5)'
    return {
        "tergm": partial(tw.tergm, boys, f"Form(~{CLOSURE}) + Persist(~{CLOSURE})"),
        "alaam": partial(tw.alaam, pupils.select(waves=3), "drinking >= 3", influence),
        "alaam, lawyers": partial(tw.alaam, friends, 'practice == "litigation"', influence),
        "alaam, groups": partial(tw.alaam, schools, "smoked", "density + previous + contagion"),
        "groups": partial(tw.ergm, first_wave, CLOSURE),
        "groups, vary=True": partial(tw.ergm, first_wave, CLOSURE, vary=True),
        "actor effects, monks": partial(tw.tergm, monks, f"{CLOSURE} + memory", actor_effects=True),
        "actor effects, lawyers": partial(tw.ergm, friends, offices, actor_effects=True),
        "posterior": partial(tw.ergm, monks.select(waves=3), CLOSURE, method="bayes"),
        "j2": partial(tw.j2, friends, density='nodematch("office")'),
        "saom": partial(
            tw.saom, pupils, "density + recip + gwespFF", behaviour={"drinking": "linear + avSim"}
        ),
        "saom, outRate": partial(tw.saom, boys, "outRate + density + recip + transTrip"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="for the names of the fits to repeat")
    parser.add_argument("--seeds", type=int, default=20)
    options, failures = parser.parse_args(), 0
    for name, fit in cases().items():
        if not re.search(options.pattern, name):
            continue
        started = time.process_time()
        tables = [fit(seed=seed, n_jobs=1).table for seed in range(options.seeds)]
        errors = np.array([table["std_error"] for table in tables])
        with np.errstate(invalid="ignore"):  # a coefficient that is held has no error
            spread = errors.std(axis=0, ddof=1) / errors.mean(axis=0)
        worst, freedom = np.nanargmax(spread), options.seeds - 1
        passed = spread[worst] <= MOST_SPREAD * np.sqrt(chi2.isf(CHANCE / len(spread), freedom) / freedom)
        failures += not passed
        seconds = (time.process_time() - started) / options.seeds
        facts = f"{spread[worst]:6.1%} for {tables[0].index[worst]}, {seconds:.1f} CPU s a fit"
        print(f"{name:24}{facts}", "" if passed else "FAILED", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
