"""Whether models of the kind that papers fit get one answer: `python -m studies.applied [--only N ...]`.

Each model of ../shared/reference/applied.json is fitted with ten seeds, at default settings. It passes if:

- every seed gives the same verdict: a fit, or degeneracy and then a fit with taper=True at the same width;
- no call takes over 30 seconds;
- every Monte Carlo error is at most 0.05 standard errors, and the estimates spread over the seeds as those
  errors say: 0.7 to 1.3 times as much as a root mean square over coefficients, give or take chance;
- no standard error varies over the seeds by more than 6%, as a standard deviation.

With --record, each fit is added to a file as it ends, and a second run goes on from there.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.stats import chi2

import tiewise as tw
from tests.datasets import SHARED, load, why_absent

SECONDS, PRECISION, VARIATION, HONEST = 30, 0.05, 0.06, (0.7, 1.3)
CHANCE = 0.001
"""How often honest errors may be called too small, or too large, where the coefficients move as one."""
COLUMNS = ("estimate", "mc_error", "std_error")


def cases():
    listed = json.loads((SHARED / "reference" / "applied.json").read_text())
    for case in listed:
        if case["data"] == "alliances":  # an attribute changes, so tergm asks when to read it
            case["options"]["lag"] = 1
    return dict(enumerate(listed, 1))


def network_of(case):
    reading = {"directed": case.get("read_directed"), "groups": case.get("groups")}
    network = load(case["data"], **{key: value for key, value in reading.items() if value is not None})
    network = network.select(**case["select"])
    return network.undirected(case["undirected"]) if "undirected" in case else network


def attempt(network, formula, **options):
    """One call: its verdict, its seconds, and the columns of its finite estimates."""
    function = tw.tergm if len(network.waves) > 1 else tw.ergm
    wall, cpu, columns = time.perf_counter(), time.process_time(), {}
    try:
        fit = function(network, formula, **options)
    except tw.ConvergenceError as error:
        verdict = (
            "degenerate"
            if isinstance(error, tw.DegeneracyError)
            else f'refused ("{str(error).partition(".")[0]}")'
        )
    else:
        verdict = f"fits at width {fit.options['taper']:g}" if options.get("taper") else "fits"
        table = fit.table[np.isfinite(fit.table["std_error"]) & (fit.table["mc_error"] > 0)]
        columns = {key: table[key].to_dict() for key in COLUMNS}
    return {
        "verdict": verdict,
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
    } | columns


def outcome(network, case, **options):
    """The calls that a user would make: the model as it is given, and then tapered if it is degenerate."""
    options = case["options"] | options
    calls = [attempt(network, case["formula"], **options)]
    if calls[0]["verdict"] == "degenerate" and not options.get("taper"):
        calls.append(attempt(network, case["formula"], **options | {"taper": True}))
    return calls


def verdict_of(calls):
    return ", then ".join(call["verdict"] for call in calls)


def judged(outcomes):
    """The figures of one model over the seeds, in words, and the rules that it misses."""
    verdicts = sorted({verdict_of(calls) for calls in outcomes})
    wall, cpu = (max(call[key] for calls in outcomes for call in calls) for key in ("wall", "cpu"))
    fits = [calls[-1] for calls in outcomes if "estimate" in calls[-1]]
    words = f"{' | '.join(verdicts)}; at most {wall:.1f} s ({cpu:.1f} CPU)"
    rules = {"one verdict": len(verdicts) == 1, "a fit": len(fits) == len(outcomes), "time": wall <= SECONDS}
    if len(fits) > 1:
        names = [name for name in fits[0]["estimate"] if all(name in fit["estimate"] for fit in fits)]
        estimates, noise, errors = (
            np.array([[fit[key][name] for name in names] for fit in fits]) for key in COLUMNS
        )
        largest, freedom = np.max(noise / errors), len(fits) - 1
        ratio = np.sqrt(np.mean(estimates.var(axis=0, ddof=1) / np.mean(noise**2, axis=0)))
        low, high = np.sqrt(chi2.ppf([CHANCE, 1 - CHANCE], freedom) / freedom)
        variation = np.max(errors.std(axis=0, ddof=1) / errors.mean(axis=0))
        words += f"; error {largest:.3f} SE; spread / error {ratio:.2f}; SEs vary {variation:.1%}"
        rules |= {
            "precision": largest <= PRECISION,
            "honest errors": min(low, HONEST[0]) <= ratio <= max(high, HONEST[1]),
            "steady standard errors": variation <= VARIATION,
        }
    return words, [rule for rule, kept in rules.items() if not kept]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="the models' places in the file")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--max-time", type=float, default=120, help="give up on a call after this")
    parser.add_argument("--n-jobs", type=int)
    parser.add_argument("--record", type=Path, metavar="FILE")
    options = parser.parse_args()
    lines = options.record.read_text().splitlines() if options.record and options.record.exists() else []
    done = {(number, seed): calls for number, seed, calls in map(json.loads, lines)}
    settings, misses = {"max_time": options.max_time, "n_jobs": options.n_jobs}, 0
    for number, case in cases().items():
        if options.only and number not in options.only:
            continue
        print(f"{number}. {case['data']}: {case['formula']}", flush=True)
        if reason := why_absent(case["data"]):
            print(f"    Skipped: {reason}.")
            continue
        network = network_of(case)
        # So that the times hold little compiling.
        attempt(network, case["formula"], **case["options"], precision=0.5, max_time=1, seed=0, n_jobs=1)
        for seed in range(options.seeds):
            if (number, seed) not in done:
                done[number, seed] = outcome(network, case, seed=seed, **settings)
                if options.record:
                    with options.record.open("a") as file:
                        print(json.dumps([number, seed, done[number, seed]]), file=file)
            calls = done[number, seed]
            seconds = " + ".join(f"{call['cpu']:.1f}" for call in calls)
            print(f"    seed {seed}: {verdict_of(calls)}, {seconds} CPU s", flush=True)
        words, missed = judged([done[number, seed] for seed in range(options.seeds)])
        print(f"    {words}", f"MISSED: {', '.join(missed)}" if missed else "", flush=True)
        misses += bool(missed)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
