"""Time every feature, beside its peers where they have it: `python -m benchmarks [PART ...]`.

Each part runs alone in a new process, and fails if it misses a target. Run nothing else meanwhile.
Whatever lacks its peer or its data is skipped, and says so. The part `quick` needs neither.
"""

import argparse
import secrets
import subprocess
import sys

SEEDED = [
    "fits",
    "kinds",
    "two_mode",
    "features",
    "large",
    "command",
    "gof",
    "bayes",
    "actor_effects",
    "actor_oriented",
    "groups",
    "alaam",
    "costs",
    "drawn",
    "everything",
    "every_command",
]
PARTS = ["quick", *SEEDED, "resampling", "own_term", "reading", "reporting", "dyadic_numpyro", "dyadic_scale"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="for the simulated inputs")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"Seed {options.seed}")
    missed = []
    for part in options.parts or PARTS:
        print(f"\n== {part}", flush=True)
        seed = ["--seed", str(options.seed)] if part in SEEDED else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{part}", *seed]).returncode:
            missed.append(part)
    print(
        f"\nMissed a target or failed: {', '.join(missed)}" if missed else "\nWhatever ran met its targets."
    )
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
