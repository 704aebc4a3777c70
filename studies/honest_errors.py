"""Whether reported Monte Carlo errors are the real ones: `python -m studies.honest_errors [NAME ...]`.

Each reference fit, and the tapered Markov model on EIES, is repeated with 40 seeds. The estimates' spread
over the reported error must be 0.7 to 1.3 as a root mean square over coefficients, and every reported error
must be at most 0.05 standard errors.
"""

import argparse
import sys

import numpy as np

import tiewise as tw
from benchmarks.harness import reference_cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a reference fit's data, or markov")
    parser.add_argument("--seeds", type=int, default=40, help="with fewer, the study can fail by chance")
    options = parser.parse_args()

    def wanted(name):
        return not options.names or name in options.names

    cases = [(*case, False) for case in reference_cases(wanted)]
    if wanted("markov"):
        cases.append(("markov", tw.example("eies").select(min_value=3), "markov()", True))
    failures = 0
    for name, network, formula, taper in cases:
        fit = tw.tergm if len(network.waves) > 1 else tw.ergm
        tables = [fit(network, formula, taper=taper, seed=seed).table for seed in range(options.seeds)]
        estimates, noise, errors = (
            np.array([table[key] for table in tables]) for key in ("estimate", "mc_error", "std_error")
        )
        ratio = np.sqrt(np.mean(estimates.var(axis=0, ddof=1) / np.mean(noise**2, axis=0)))
        largest = np.max(noise / errors)
        passed = 0.7 <= ratio <= 1.3 and largest <= 0.05
        failures += not passed
        print(
            f"{name:20} spread / error {ratio:.2f}, largest error {largest:.4f} SE",
            "" if passed else "FAILED",
            flush=True,
        )
    return failures


if __name__ == "__main__":
    sys.exit(main())
