"""The command as a process, with a cold compile cache and a warm one: `python -m benchmarks.command`."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.harness import Cost, Scoreboard

EIES = ["tergm", "example:eies", "--min-value", "3"]
LAWYERS = ["example:lazega", "--relation", "friendship"]
SMALL = "Form(~edges + mutual + gwesp(0.5)) + Persist(~edges + mutual)"
JOBS = {
    "--help": (["--help"], 0, 0.5, None),
    "a small likelihood fit": ([*EIES, SMALL], 0, 2, 15),
    "markov(), tapered": ([*EIES, "markov()", "--taper"], 0, 5, 25),
    "markov(), refused": ([*EIES, "markov()"], 1, 10, None),
    "an exact fit": ([*EIES, "dyadic()"], 0, 2, None),
    "pseudolikelihood": ([*EIES, "markov()", "--method", "mple"], 0, 2, None),
    "j2": (["j2", *LAWYERS, "--sender", "status", "--density", 'nodematch("office")'], 0, 3, 25),
    "statistics": (["statistics", *LAWYERS, "edges + triangle"], 0, 2, None),
    "describe": (["describe", *LAWYERS], 0, 2, None),
    "a fit and its report": ([*EIES, SMALL, "--report", "fit.html", "--save", "fit.tiewise"], 0, 10, None),
    "gof": (["gof", "fit.tiewise"], 0, 3, None),
    "predict": (["predict", "fit.tiewise"], 0, 3, None),
}
"""Arguments, whether it should fail, and the most seconds when warm and on first use."""


def run(arguments, fails, folder, cache) -> Cost:
    command, started = [sys.executable, "-m", "tiewise", *arguments], time.perf_counter()
    options = {"cwd": folder, "env": os.environ | {"TIEWISE_CACHE": cache}, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if bool(status) != fails:
        raise SystemExit(f"tiewise {' '.join(arguments)} ended with status {status}.")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def main():
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name, (arguments, fails, warm, first) in JOBS.items():
            if not board.wants(name):
                continue
            if first:
                cost = run(arguments, fails, folder, tempfile.mkdtemp(dir=folder))
                board.show(f"{name}, first use", cost, met=cost.wall < first)
            costs = [run(arguments, fails, folder, f"{folder}/cache") for _ in range(4)][1:]
            middle = median(cost.wall for cost in costs)
            board.show(name, next(cost for cost in costs if cost.wall == middle), met=middle < warm)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
